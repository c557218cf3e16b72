"""A row of text cells, and the limits on the size of a table."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from derive import limits
from derive.errors import InputError
from derive.tabular.numbers import convert_to_ascii, is_blank

CELL_SEPARATOR = "\0"  # between the cells of a packed row; no accepted table contains it

_COMMA_NUMBER = re.compile(r"(?:^|\0) *[-+]?([\d. ]*),(\d+)(?:[eE][-+]?\d+)? *%? *(?=\0|$)", re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}")


class Row(NamedTuple):
    """The cells are packed into one string, which takes a sixth of the memory of one string per cell."""

    line: int
    packed: str

    @property
    def cells(self) -> list[str]:
        """The cells as stored. Blank columns are kept, so `cells[0]` is always column 1."""
        return self.packed.split(CELL_SEPARATOR)


def collect_rows(source: str, records: Iterable[tuple[int, Sequence[str]]]) -> tuple[Row, ...]:
    """Pack the numbered records that are not blank. Raises InputError as soon as a limit is exceeded."""
    rows: list[Row] = []
    cell_count = 0
    for line_number, record in records:
        packed = CELL_SEPARATOR.join(record)
        if is_blank(packed):
            continue
        rows.append(Row(line_number, packed))
        cell_count += len(record)
        check_size(source, row_count=len(rows), column_count=len(record), cell_count=cell_count)
    return tuple(rows)


def check_size(source: str, *, row_count: int = 0, column_count: int = 0, cell_count: int = 0) -> None:
    # A table of exactly the limit may also have a header.
    if row_count > limits.ROWS + 1:
        raise InputError(f"{source} has more than {limits.ROWS:,} rows. Keep a sample of them.")
    if column_count > limits.COLUMNS:
        raise InputError(f"{source} has more than {limits.COLUMNS:,} columns. Keep only those you need.")
    if cell_count > limits.CELLS + limits.COLUMNS:
        raise InputError(f"{source} has more than {limits.CELLS:,} cells. Keep fewer rows or columns.")


def has_decimal_commas(rows: Iterable[Row], delimiter: str | None) -> bool:
    """Return whether some number must have a decimal comma. 1,234 may be thousands, except between semicolons."""
    for row in rows:
        if "," in row.packed or "،" in row.packed:
            for whole, decimals in _COMMA_NUMBER.findall(convert_to_ascii(row.packed)):
                if delimiter in (";", "؛") or len(decimals) != 3 or not _THOUSANDS.fullmatch(whole):
                    return True
    return False
