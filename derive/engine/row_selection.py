"""Which rows of a table are trained on, in which order, and which are tested or listed."""

from fractions import Fraction
from pathlib import Path
from random import Random

from derive.engine.data_loading import read_data
from derive.engine.data_schema import DataSpec
from derive.engine.schema_fields import create_key_error
from derive.tabular.dataset import Dataset
from derive.tabular.gap_refill import refill_gaps

MAX_LISTED_ROWS = 16


def shuffle_row_indices(row_count: int, seed: int) -> list[int]:
    rng = Random(seed)
    # random() is the one method whose sequence Python keeps from release to release.
    return sorted(range(row_count), key=lambda _: rng.random())


def select_row_indices(row_count: int, max_count: int = MAX_LISTED_ROWS) -> list[int]:
    """Select the rows that a table lists: all, or evenly spaced ones, since files are often sorted by class."""
    if row_count <= max_count:
        return list(range(row_count))
    selected_count = max_count * 2 // 3
    return [index * (row_count - 1) // (selected_count - 1) for index in range(selected_count)]


def check_table_keys(data_spec: DataSpec, test_spec: DataSpec | None) -> None:
    """Raise InputError for a key of `[data]` that is under `[test]`, or the reverse."""
    if data_spec.share is not None:
        raise create_key_error(("data", "share"), "this key belongs under [test].")
    if test_spec is None:
        return
    if test_spec.shuffle:
        raise create_key_error(("test", "shuffle"), "only training rows are shuffled. Put this key under [data].")
    if test_spec.scale is not None:
        raise create_key_error(
            ("test", "scale"), "test rows are scaled as the training rows are. Put this key under [data]."
        )
    if test_spec.share is not None and test_spec.model_fields_set != {"share"}:
        raise create_key_error(
            ("test", "share"), "this key takes rows from the training data. Remove the other keys of [test]."
        )


def list_data_files(base_directory: Path, *specs: DataSpec | None) -> tuple[Path, ...]:
    return tuple(base_directory / spec.file for spec in specs if spec and spec.file)


def _hold_out_rows(data: Dataset, share: Fraction, seed: int) -> tuple[Dataset, Dataset]:
    """Return the training rows and the held-out rows, with missing values filled from the training rows alone."""
    row_count = len(data.inputs)
    test_count = round(row_count * share)
    if not 0 < test_count < row_count:
        raise create_key_error(("test", "share"), "this leaves no test row or no training row. Change the share.")
    order = shuffle_row_indices(row_count, seed)
    training_indices, test_indices = sorted(order[test_count:]), sorted(order[:test_count])
    data = refill_gaps(data, training_indices)
    return data.take_rows(training_indices), data.take_rows(test_indices)


def _read_test_data(test_spec: DataSpec, data_spec: DataSpec, training: Dataset, base_directory: Path) -> Dataset:
    """Read `[test]`. Its rows have the training data's source and read options, unless it gives its own."""
    if test_spec.file or test_spec.gate:
        inherited_keys = ["classes"] if test_spec.file else ["bipolar", "input_count"]
    else:
        inherited_keys = [
            key
            for key in data_spec.model_fields_set & type(test_spec).model_fields.keys()
            if key != "rows" and test_spec.inputs is None
        ]
    inherited = {key: getattr(data_spec, key) for key in inherited_keys if getattr(test_spec, key) is None}
    test = read_data(test_spec.model_copy(update=inherited), base_directory, "test", training)
    if test.inputs.width != training.inputs.width:
        remedy = (
            "Give the same columns; for a file without targets set `target = []`."
            if test_spec.file
            else "Give one list for each row, as in inputs = [[0, 1], [1, 1]]."
        )
        raise create_key_error(
            ("test",),
            f"the rows have {test.inputs.width} input(s), but the training rows have {training.inputs.width}. {remedy}",
        )
    return test


def split_dataset(
    data: Dataset, data_spec: DataSpec, test_spec: DataSpec | None, seed: int, base_directory: Path
) -> tuple[Dataset, Dataset | None]:
    """Return the training rows and the test rows. `data` holds the rows that `data_spec` describes."""
    if test_spec is None:
        return data, None
    if test_spec.share is None:
        return data, _read_test_data(test_spec, data_spec, data, base_directory)
    return _hold_out_rows(data, test_spec.share, seed)
