"""Read the training and test rows, whose classes are optional in a Kohonen map."""

from pathlib import Path

from derive.engine.data_loading import read_data
from derive.engine.data_schema import DataSpec
from derive.engine.problem import DEFAULT_DECIMALS
from derive.engine.row_selection import check_table_keys, split_dataset
from derive.engine.scaling import AppliedScaling, scale_datasets
from derive.engine.schema_fields import create_key_error
from derive.families.competitive.schema import KohonenSpec, LvqSpec
from derive.tabular.column_headings import is_target_heading
from derive.tabular.dataset import Dataset

_MAX_NUMBERED_CLASS_COUNT = 10
_MIN_ROWS_PER_CLASS = 5


def _has_class_column(data: Dataset) -> bool:
    """Test whether the column that the reader took as the target holds classes, and not one more measurement."""
    targets = data.targets
    if targets is None or is_target_heading(data.target_name or ""):
        return True
    max_class_count = min(_MAX_NUMBERED_CLASS_COUNT, len(targets) // _MIN_ROWS_PER_CLASS)
    has_few_integers = targets.denominator == 1 and len(targets.get_distinct_values()) <= max_class_count
    return has_few_integers and data.inputs.denominator > 1


def _read_training_data(spec: KohonenSpec, base_directory: Path) -> tuple[DataSpec, Dataset]:
    """Return the keys that read `[data]`, and its rows."""
    data_spec = spec.data
    data = read_data(data_spec, base_directory, "data")
    if isinstance(spec, LvqSpec):
        if data.labels is None:
            raise create_key_error(("data", "targets"), "LVQ needs the class of each row. Give them, or use `kohonen`.")
    elif data_spec.file and data_spec.target is None and data_spec.classes is None and not _has_class_column(data):
        data_spec = data_spec.model_copy(update={"target": ()})
        data = read_data(data_spec, base_directory, "data")
    return data_spec, data


def read_rows(spec: KohonenSpec, base_directory: Path) -> tuple[Dataset, Dataset | None, AppliedScaling | None]:
    """Return the training rows and the test rows, both scaled, and the scaling."""
    check_table_keys(spec.data, spec.test)
    data_spec, data = _read_training_data(spec, base_directory)
    data, test = split_dataset(data, data_spec, spec.test, spec.seed, base_directory)
    return scale_datasets(data, test, data_spec.scale, DEFAULT_DECIMALS if spec.decimals is None else spec.decimals)
