"""Convert lists, NumPy arrays and data frames to a grid of text, so that the rules for files apply to them."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from decimal import Decimal
from fractions import Fraction
from functools import cache
from numbers import Integral
from typing import Any

from derive import limits
from derive.errors import InputError
from derive.tabular.grid import Grid
from derive.tabular.numbers import NumberError, clean_text, parse_number
from derive.tabular.rows import CELL_SEPARATOR, Row, check_size


def is_data_frame(value: object) -> bool:
    return hasattr(value, "iloc") and hasattr(value, "columns")


def convert_to_grid(source: str, value: Any) -> Grid:
    """Convert `value` to a grid. A flat list is one column."""
    if not _is_list(value):
        raise InputError(f"{source} must be a list with one entry for each row, an array or a data frame.")
    if len(value) == 0:
        raise InputError(f"{source} is empty. Give at least one row.")
    check_size(source, row_count=len(value) + 1)
    names: list[object] = []
    records: Iterable[Any] = value
    if is_data_frame(value):
        check_size(source, column_count=value.shape[1], cell_count=value.size)
        names = list(value.columns)
        # Column by column, because a whole frame would be cast to one type.
        records = zip(*(_convert_series(value.iloc[:, index]) for index in range(len(names))), strict=True)
    elif hasattr(value, "iloc"):
        names, records = [value.name], _convert_series(value)
    elif hasattr(value, "mask"):
        records = value.tolist()  # masked values become None; as an array they would pass for data
    elif hasattr(value, "__array__"):
        records = value.__array__()  # the rows of a numpy.matrix are themselves matrices
    rows = list(_pack_rows(source, records, len(value)))
    if not rows:
        raise InputError(f"{source} has no columns.")
    has_names = any(isinstance(name, str) for name in names)
    header = [clean_text(str(name))[: limits.TEXT_LENGTH] for name in names] if has_names else None
    return Grid(source, rows, tuple(range(len(rows[0].cells))), header, row_unit="row")


def _convert_series(series: Any) -> Any:
    # A nullable column with a gap would otherwise turn its whole numbers into floats.
    return series.to_numpy(dtype=object) if series.hasnans else series.to_numpy()


def _is_list(value: object) -> bool:
    value_type: type = type(value)
    return _is_list_type(value_type) and getattr(value, "ndim", 1) != 0


@cache
def _is_list_type(value_type: type) -> bool:
    is_collection = issubclass(value_type, Sized) and issubclass(value_type, Iterable)
    return is_collection and not issubclass(value_type, str | bytes | Mapping | set | frozenset)


def _pack_rows(source: str, records: Iterable[Any], row_count: int) -> Iterator[Row]:
    width = 0
    for row_number, record in enumerate(records, 1):
        cells = record if _is_list(record) else [record]
        if len(cells) == 0:
            raise InputError(f"{source}: row {row_number} is empty. Fill it in or delete it.")
        if row_number == 1:
            width = len(cells)
            check_size(source, column_count=width, cell_count=width * row_count)
        if len(cells) != width:
            raise InputError(
                f"{source}: row {row_number} has {len(cells)} value{'s' * (len(cells) > 1)} but row 1 has {width}. "
                "Give every row the same number."
            )
        yield Row(row_number, CELL_SEPARATOR.join(_format_cells(source, row_number, cells)))


def _format_cells(source: str, row_number: int, cells: Any) -> Iterable[str]:
    if getattr(cells, "dtype", None) == "float64" and cells.ndim == 1:
        cells = cells.tolist()  # Python's own floats print twice as fast
    if set(map(type, cells)) == {float}:
        return map(repr, cells)
    texts: list[str] = []
    for cell in cells:
        try:
            texts.append(_format_cell(cell))
        except NumberError as error:
            raise InputError(f"{source}, row {row_number}, column {len(texts) + 1}: {error}.") from None
    return texts


def _format_cell(cell: object) -> str:
    if isinstance(cell, float | Decimal):
        return str(cell)
    if isinstance(cell, str):
        return cell.replace(CELL_SEPARATOR, "\ufffd")
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, Integral | Fraction):
        return str(parse_number(cell))  # bounded first: printing a huge integer is slow
    if isinstance(cell, Mapping | set | bytes) or _is_list(cell):
        raise NumberError(f"a number or a label is needed here, not a value of type {type(cell).__name__}")
    return str(cell).replace(CELL_SEPARATOR, "\ufffd")
