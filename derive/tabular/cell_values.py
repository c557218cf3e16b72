"""Read the cells of chosen columns as exact numbers or as labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import gcd, lcm

from derive import limits
from derive.errors import InputError
from derive.tabular.cell_keywords import fold_label, is_missing
from derive.tabular.column_profile import (
    holds_bit_strings,
    holds_quantities_with_unit,
    is_number_cell,
    list_present_cells,
)
from derive.tabular.decimals import format_number
from derive.tabular.grid import Grid
from derive.tabular.matrix import Matrix
from derive.tabular.numbers import (
    NumberError,
    SeparatorError,
    clean_text,
    convert_to_ascii,
    fold_text,
    parse_ratio,
    quote_text,
)
from derive.tabular.options import format_option
from derive.tabular.rows import CELL_SEPARATOR, Row

_PLAIN_NUMBER = r" *+-?[0-9]{1,25}+(?:\.[0-9]{1,25}+)?+"
_PLAIN_ROW = re.compile(rf"{_PLAIN_NUMBER}(?:\0{_PLAIN_NUMBER})*+")
_PLAIN_COMMA_ROW = re.compile(_PLAIN_ROW.pattern.replace(r"\.", ","))
_POINT_GROUPED_NUMBER = re.compile(r" *-?[1-9][0-9]{0,2}(?:\.[0-9]{3})+ *")
_MAX_DENOMINATOR = 10**limits.DENOMINATOR_DIGITS


@dataclass(frozen=True)
class NumberSeparators:
    """How a table writes its numbers."""

    decimal_comma: bool = False
    groups_thousands: bool = False  # the other separator is known to group digits
    grouped_texts: frozenset[str] | None = None  # see `Table.grouped_texts`

    def parse_cell(self, cell: str) -> tuple[int, int]:
        is_numeric_cell = self.grouped_texts is not None and not (
            "," in convert_to_ascii(cell) or cell in self.grouped_texts
        )
        decimal_comma = self.decimal_comma and not is_numeric_cell and "٫" not in cell
        return parse_ratio(cell, decimal_comma=decimal_comma, thousands=self.groups_thousands)

    def detect_grouping(self, rows: Sequence[Row]) -> NumberSeparators:
        """Note whether some number proves that the other separator groups thousands, as 1.200,5 does."""
        group, decimal = (".", ",") if self.decimal_comma else (",", ".")
        proof = re.compile(rf"(?:^|\0) *-?[1-9]\d{{0,2}}[{group}]\d{{3}}(?:[{decimal}]\d|[{group}]\d{{3}})")
        return replace(self, groups_thousands=any(group in row.packed and proof.search(row.packed) for row in rows))


def reject_ambiguous_points(grid: Grid) -> None:
    """Refuse a table whose every point could group thousands. Call it where semicolons suggest a decimal comma."""
    first_match = None
    for row in grid.rows:
        for column, cell in enumerate(row.cells if "." in row.packed else ()):
            if _POINT_GROUPED_NUMBER.fullmatch(cell):
                first_match = first_match or (row, column, cell)
            elif "." in cell and is_number_cell(cell):
                return
    if first_match:
        row, column, cell = first_match
        remedy = f"""Set {format_option("decimal", '"comma"')} if so, or decimal = "point" if it is a decimal point."""
        raise grid.create_error(row, column, f"the point in {quote_text(cell)} could group thousands", remedy)


def read_matrix(
    grid: Grid, columns: Sequence[int], separators: NumberSeparators, gaps: dict[int, list[int]] | None = None
) -> Matrix:
    """Read numeric columns. With `gaps`, a missing value is read as 0 and its row index is added under its column."""
    plain_row, separator = (_PLAIN_COMMA_ROW, ",") if separators.decimal_comma else (_PLAIN_ROW, ".")
    numerators: list[tuple[int, ...]] = []
    denominators: list[int] = []
    common_denominator = 1
    for row_index, row in enumerate(grid.rows):
        cells = row.cells
        text = convert_to_ascii(CELL_SEPARATOR.join([cells[column] for column in columns]))
        if plain_row.fullmatch(text):  # nearly every row, and three times as fast
            parts = [cell.partition(separator) for cell in text.split(CELL_SEPARATOR)]
            decimal_count = max([len(part[2]) for part in parts])
            values = [int(whole + decimals.ljust(decimal_count, "0")) for whole, _, decimals in parts]
            denominator = 10**decimal_count
        else:
            if gaps is not None:
                for column in columns:
                    if is_missing(cells[column]):
                        gaps.setdefault(column, []).append(row_index)
                        cells[column] = "0"
            ratios = [_read_number(grid, row, column, cells[column], separators) for column in columns]
            denominator = lcm(*{divisor for _, divisor in ratios})
            values = [dividend * (denominator // divisor) for dividend, divisor in ratios]
        common_denominator = lcm(common_denominator, denominator // gcd(denominator, *values))
        if common_denominator > _MAX_DENOMINATOR:
            raise InputError(
                f"{grid.source}, {grid.row_unit} {row.line}: the fractions up to here need a common denominator "
                f"of more than {limits.DENOMINATOR_DIGITS} digits. Write them as rounded decimals."
            )
        numerators.append(tuple(values))
        denominators.append(denominator)
    for index, denominator in enumerate(denominators):
        if denominator != common_denominator:
            numerators[index] = tuple([value * common_denominator // denominator for value in numerators[index]])
    return Matrix(tuple(numerators), common_denominator)


def _read_number(grid: Grid, row: Row, column: int, cell: str, separators: NumberSeparators) -> tuple[int, int]:
    try:
        return separators.parse_cell(cell)
    except NumberError as error:
        if is_missing(cell):
            raise create_missing_error(grid, row, column, cell) from None
        raise grid.create_error(row, column, error, _suggest_remedy(grid, row, cell, error)) from None


def _suggest_remedy(grid: Grid, row: Row, cell: str, error: NumberError) -> str:
    if isinstance(error, SeparatorError):
        return f"""Name the decimal separator: {format_option("decimal", '"point" or "comma"')}."""
    if is_number_cell(cell):
        return ""
    if row is grid.rows[0] and grid.header is None and grid.row_unit == "line":
        return f"Correct it, or set {format_option('header', 'true')} if this line names the columns."
    return f"Correct it or delete the row. If the column holds categories, name it in {format_option('categorical')}."


def create_missing_error(grid: Grid, row: Row, column: int, cell: str) -> InputError:
    shown_cell = "NaN" if fold_text(cell) == "nan" else quote_text(cell) if clean_text(cell) else "(an empty cell)"
    return InputError(
        f"{grid.source}: missing value {shown_cell} at {grid.format_location(row, column)}. Fill it in, or set "
        f"""{format_option("missing", '"drop"')} to leave out such rows, or missing = "mean" to fill in the column's """
        "mean.",
        ("missing",),
    )


def reject_units(grid: Grid, column: int, cells: Sequence[str]) -> None:
    """Refuse numbers with a unit, which would otherwise be read as words."""
    if holds_quantities_with_unit(cells):
        row = next(row for row in grid.rows if row.cells[column] == cells[0])
        cause = f"{quote_text(cells[0])} is a number with a unit or a currency sign"
        raise grid.create_error(row, column, cause, "Remove it from the column's cells.")


def read_targets(
    grid: Grid, columns: Sequence[int], separators: NumberSeparators
) -> tuple[tuple[str, ...], Matrix | None]:
    """Return the label of each row, and the targets if they are all numbers."""
    label_columns, numeric_flags = zip(*(_read_labels(grid, column, separators) for column in columns), strict=True)
    labels = tuple(map(", ".join, zip(*label_columns, strict=True)))
    return labels, read_matrix(grid, columns, separators) if all(numeric_flags) else None


def _read_labels(grid: Grid, column: int, separators: NumberSeparators) -> tuple[list[str], bool]:
    """Return the column's labels with one spelling for each class, and whether they are numbers."""
    cells = grid.get_cells(column)
    first_rows: dict[str, Row] = {}
    for cell, row in zip(cells, grid.rows, strict=True):
        first_rows.setdefault(cell, row)
    present_cells = set(list_present_cells(list(first_rows)))
    for cell, row in first_rows.items():
        if cell not in present_cells:
            raise create_missing_error(grid, row, column, cell)
    are_codes = holds_bit_strings(list(first_rows)) and any(cell.strip().startswith("0") for cell in first_rows)
    numbers = set() if are_codes else set(filter(is_number_cell, first_rows))  # 010 names a class, and is not ten
    if 2 * sum(cell in numbers for cell in cells) >= len(cells):
        ratios = {cell: _read_number(grid, row, column, cell, separators) for cell, row in first_rows.items()}
        labels = {cell: format_number(Fraction(*ratio)) for cell, ratio in ratios.items()}
        return [labels[cell] for cell in cells], True
    if len(first_rows) > max(4, len(cells) // 2):
        reject_units(grid, column, list(first_rows))
    spellings: dict[str, str] = {}
    labels = {}
    for cell, row in first_rows.items():
        if cell in numbers:
            cause = f"{quote_text(cell)} is a number, but the other targets are words"
            raise grid.create_error(row, column, cause, f"Use one kind, or choose another {format_option('target')}.")
        check_label(grid, row, column, cell)
        labels[cell] = spellings.setdefault(fold_label(cell), clean_text(cell))
    return [labels[cell] for cell in cells], False


def check_label(grid: Grid, row: Row, column: int, cell: str) -> None:
    if len(cell) > limits.TEXT_LENGTH:
        raise grid.create_error(row, column, f"a label has over {limits.TEXT_LENGTH} characters", "Shorten it.")
    if re.search(r"[\r\n]", cell.strip()):
        raise grid.create_error(row, column, "a label runs over several lines", "Check its quotation marks.")
