"""Read the training and test rows, and code their targets as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from derive.engine.data_loading import encode_labels, normalize_label, read_data
from derive.engine.problem import DEFAULT_DECIMALS
from derive.engine.row_selection import check_table_keys, split_dataset
from derive.engine.scaling import AppliedScaling, scale_datasets
from derive.engine.schema_fields import create_key_error
from derive.families.radial.schema import RadialSpec
from derive.tabular.cell_keywords import sort_labels
from derive.tabular.dataset import Dataset

MAX_OUTPUT_COUNT = 10

type ClassCodes = Mapping[str, tuple[int, ...]]


class Rows(NamedTuple):
    """Scaled inputs and numeric targets."""

    data: Dataset
    test: Dataset | None
    scaling: AppliedScaling | None
    class_codes: ClassCodes  # empty if the targets are used as given


def _choose_class_codes(data: Dataset, named_classes: Sequence[str] | None) -> ClassCodes:
    """Code two classes as 0 and 1, and more as one output each. Numbers are classes only if `classes` names them."""
    if data.labels is None:
        raise create_key_error(("data", "targets"), "least squares needs a target for each row, but none is given.")
    if data.targets is not None and named_classes is None:
        return {}
    spellings = named_classes or sort_labels(dict.fromkeys(data.labels))
    labels = list({normalize_label(label): label for label in spellings}.values())
    if not 2 <= len(labels) <= MAX_OUTPUT_COUNT:
        message = f"expected 2 to {MAX_OUTPUT_COUNT} classes, but the targets have {len(labels):,}. Check `target`."
        raise create_key_error(("data",), message)
    if len(labels) == 2:
        return {label: (index,) for index, label in enumerate(labels)}
    return {label: tuple(int(label == other) for other in labels) for label in labels}


def _encode_targets(data: Dataset, class_codes: ClassCodes, table_name: str) -> Dataset:
    if not class_codes or data.labels is None:
        return data
    return replace(data, targets=encode_labels(data.labels, class_codes, table_name))


def _check_test_targets(data: Dataset, test: Dataset) -> None:
    assert data.targets is not None
    if test.labels and (test.targets is None or test.targets.width != data.targets.width):
        found = test.targets.width if test.targets else "words"
        message = f"expected {data.targets.width} number(s) for each row, as in the training data, but got {found}."
        raise create_key_error(("test", "targets"), message)


def read_rows(spec: RadialSpec, base_directory: Path) -> Rows:
    for table_name, table in (("data", spec.data), ("test", spec.test)):
        if table and table.shuffle:
            message = "least squares does not depend on the order of the rows. Remove this key."
            raise create_key_error((table_name, "shuffle"), message)
    check_table_keys(spec.data, spec.test)
    data = read_data(spec.data, base_directory, "data")
    class_codes = _choose_class_codes(data, spec.data.classes)
    data, test = split_dataset(data, spec.data, spec.test, spec.seed, base_directory)
    data = _encode_targets(data, class_codes, "data")
    if test:
        test = _encode_targets(test, class_codes, "test")
        _check_test_targets(data, test)
    return Rows(*scale_datasets(data, test, spec.data.scale, DEFAULT_DECIMALS), class_codes)
