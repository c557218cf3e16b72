"""Decide which of a table's first rows are titles, which is the header, and where the data starts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from derive.tabular.cell_keywords import find_opposite_labels, is_missing, is_value, parse_boolean
from derive.tabular.column_headings import is_target_heading
from derive.tabular.column_profile import (
    find_counter_start,
    get_vocabulary,
    holds_bits,
    is_pixel_string,
    parse_integers,
)
from derive.tabular.numbers import NumberError, fold_text, looks_numeric, parse_number

COMMENT_PREFIXES = ("#", "%", "//", "@")
_LOOKALIKE_DIGITS = str.maketrans("OoIlS", "00115", "'`’")  # an apostrophe marks text in a spreadsheet

type FilledCells = dict[int, str]  # the cells of a row that are not blank, by column


class TableTop(NamedTuple):
    header_index: int | None
    data_index: int
    is_ambiguous: bool = False  # the row at `data_index` could as well be the header


def find_mode(values: Iterable[int]) -> int:
    """Return the most frequent value. A tie goes to the largest."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))


def is_comment(row: FilledCells) -> bool:
    first_cell = next(iter(row.values()))
    return first_cell.startswith(COMMENT_PREFIXES) and not is_missing(first_cell) and not is_pixel_string(first_cell)


def _list_column(rows: Sequence[FilledCells], column: int) -> list[str]:
    return [row[column] for row in rows if column in row]


def could_be_row_names(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and (parse_integers(cells) is not None or not any(map(is_value, cells)))


def _are_mistyped_numbers(cells: Sequence[str]) -> bool:
    """Return whether all `cells` are numbers with letters for digits, such as 5.l. Distinct I1, I2, O are headings."""
    are_names = len(set(cells)) == len(cells) and all(re.fullmatch(r"[A-Za-z]+\d*", cell) for cell in cells)
    return not are_names and all(looks_numeric(cell.translate(_LOOKALIKE_DIGITS)) for cell in cells)


@dataclass(frozen=True)
class _BodyProfile:
    """The kinds of column in the rows that hold values."""

    rows: Sequence[FilledCells]
    width: int
    numeric_columns: set[int]
    boolean_columns: set[int]
    word_columns: set[int]

    @classmethod
    def from_sample(cls, sample: Sequence[FilledCells]) -> _BodyProfile:
        distinct_cells = {cell for row in sample for cell in row.values()}
        number_cells = set(filter(looks_numeric, distinct_cells))
        boolean_cells = {cell for cell in distinct_cells - number_cells if parse_boolean(cell) is not None}
        is_value_cell = (number_cells | boolean_cells).__contains__
        rows = [row for row in sample if 2 * sum(map(is_value_cell, row.values())) >= len(row)]
        if 4 * len(rows) < len(sample):  # a table that is mostly words
            with_values = [row for row in sample if any(map(is_value_cell, row.values()))]
            rows = with_values if 2 * len(with_values) >= len(sample) else rows or with_values
        cells = [(column, cell) for row in rows for column, cell in row.items()]
        numbers = Counter(column for column, cell in cells if cell in number_cells)
        booleans = Counter(column for column, cell in cells if cell in boolean_cells)
        filled = Counter(column for column, _ in cells)
        numeric_columns = {column for column, count in numbers.items() if 2 * count >= len(rows)}
        return cls(
            rows,
            find_mode(map(len, rows or sample)),
            numeric_columns,
            {column for column, count in booleans.items() if 2 * count >= len(rows)},
            {column for column, count in filled.items() if 2 * count > len(rows)} - numeric_columns,
        )

    def is_data(self, row: FilledCells) -> bool:
        first_column, first_cell = next(iter(row.items()))
        if is_comment(row):
            return False
        starts_with_word = not (is_value(first_cell) or is_missing(first_cell))
        if starts_with_word and first_column not in self.word_columns and len(row) != self.width:
            return False  # "Year, 2026"
        if self.width > 2 and [row.get(c) for c in range(self.width)] == [None, *map(str, range(self.width - 1))]:
            return False  # the header of a data frame with an index and without column names
        if any(looks_numeric(row.get(column, "")) for column in self.numeric_columns):
            return True
        if _are_mistyped_numbers([row.get(column, "") for column in self.numeric_columns]):
            return True
        if any(parse_boolean(row.get(column, "")) is not None for column in self.boolean_columns):
            return True
        # A row that has lost all its numbers is data with missing values, not a header or a title.
        has_no_values = all(is_missing(row.get(column, "")) for column in self.numeric_columns | self.boolean_columns)
        matches = (fold_text(other.get(column, "")) == fold_text(row[column]) for column in row for other in self.rows)
        return has_no_values and (not self.numeric_columns.isdisjoint(row) or any(matches))


def _could_start_word_table(row: FilledCells, body: Sequence[FilledCells], width: int) -> bool:
    is_wide = len(row) >= max(width - 1, min(width, 2))
    return not is_comment(row) and (is_wide or _count_recurring_cells(row, body) > 0)


def _find_word_table_top(sample: Sequence[FilledCells]) -> TableTop:
    """Find the top of a table without numeric columns. A header's cells do not recur in their columns."""
    width = find_mode(map(len, sample))
    index = next((i for i, row in enumerate(sample) if _could_start_word_table(row, sample[i + 1 :], width)), 0)
    row, body = sample[index], sample[index + 1 :]
    recurring_count = _count_recurring_cells(row, body)
    has_foreign_cell = any(
        len(cells := set(_list_column(body, column))) > 1
        and find_opposite_labels(cells)
        and not (is_missing(cell) or find_opposite_labels({*cells, cell}))
        for column, cell in row.items()
    )
    if 2 * recurring_count > len(row) or (2 * recurring_count == len(row) and not has_foreign_cell):
        return TableTop(None, index)
    return TableTop(None, index, True) if recurring_count and not has_foreign_cell else TableTop(index, index + 1)


def _count_recurring_cells(row: FilledCells, body: Sequence[FilledCells]) -> int:
    """Count the cells that occur below, or that belong to the same series (T and F; D1 and D2)."""
    count = 0
    for column, cell in row.items():
        cells_below = _list_column(body, column)
        patterns = {re.sub(r"\d+", "0", other) for other in cells_below}
        has_same_case = any(cell.isupper() == other.isupper() for other in cells_below)
        is_opposite = has_same_case and find_opposite_labels([cell, *cells_below])
        count += bool(re.sub(r"\d+", "0", cell) in patterns or is_pixel_string(cell) or is_opposite)
    return count


def _is_outlier(cell: str, cells_below: Sequence[str], has_unique_label: bool) -> bool:
    """Return whether `cell` lies outside the range of the numbers below it: far outside, without a unique label."""
    try:
        value, values = parse_number(cell), [parse_number(other) for other in cells_below if not is_missing(other)]
    except NumberError:
        return False
    if not values or (value.denominator > 1 and not has_unique_label):
        return False
    margin = 0 if has_unique_label else 3 * max(max(values) - min(values), Fraction(1))
    return not min(values) - margin <= value <= max(values) + margin


def _is_foreign_integer(cell: str, cells_below: Sequence[str]) -> bool:
    """Return whether the whole number `cell` stands above decimals only, or above a column of bits."""
    vocabulary = get_vocabulary(cells_below)
    is_two_valued = len(vocabulary) == 2 and len(cells_below) > 2 and holds_bits(cells_below)
    return cell not in vocabulary and (is_two_valued or not any(parse_integers([other]) for other in vocabulary))


def _check_numeric_header(sample: Sequence[FilledCells], index: int) -> TableTop:
    """Decide whether the first row that holds numbers is a header: 400, 500, class, or pandas' 0, 1, 2."""
    row, body = sample[index], sample[index + 1 :]
    as_header, as_data, as_either = TableTop(index, index + 1), TableTop(None, index), TableTop(None, index, True)
    if len(body) < 2:
        return as_data
    cells_below = {column: _list_column(body, column) for column in row}
    numbers = {column: cell for column, cell in row.items() if looks_numeric(cell)}
    unique_words = [cell for c, cell in row.items() if c not in numbers and cell not in cells_below[c]]
    if any(is_target_heading(word) for word in unique_words):
        return as_header
    if len(unique_words) < len(row) - len(numbers):
        return as_data
    start = find_counter_start(list(numbers.values()))
    counter_cells = numbers.items() if start in (0, 1) else ()
    has_word_above_numbers = any(cells_below[c] and all(map(is_value, cells_below[c])) for c in row.keys() - numbers)
    if start in (0, 1) and len(numbers) > 1 and unique_words and has_word_above_numbers:
        return as_header
    foreign_count = sum(_is_foreign_integer(cell, cells_below[column]) for column, cell in counter_cells)
    if start in (0, 1) and len(numbers) > 2 and find_counter_start([body[0].get(c, "") for c in numbers]) is None:
        if len(numbers) > 5 or (start == 0 and foreign_count and not unique_words):
            return as_header
        if foreign_count or len(numbers) > 3 or (start == 0 and len(body) > 4):
            return as_either
    if start == 0 and foreign_count == len(row) == 2:
        return as_either
    if list(row.values())[:2] == ["0", "1"] and all(
        "." in cell for cells in [*cells_below.values()][:2] for cell in cells
    ):
        return as_either
    label_counts = Counter(cell for column in row.keys() - numbers for cell in cells_below[column])
    has_unique_label = len(label_counts) > 1 and min(label_counts.values()) > 1
    if has_unique_label and min(label_counts.values()) > 2:
        return as_either
    outlier_flags = (_is_outlier(cell, cells_below[column], has_unique_label) for column, cell in numbers.items())
    return as_either if len(numbers) > 1 and len(body) > 2 and all(outlier_flags) else as_data


def _is_recurring_row(row: FilledCells, body: Sequence[FilledCells]) -> bool:
    """Return whether each cell of a row of words occurs repeatedly below it, as in: low, 5more, small."""
    return len(row) > 2 and all(_list_column(body, column).count(cell) > 2 for column, cell in row.items())


def find_table_top(sample: Sequence[FilledCells], is_space_delimited: bool) -> TableTop:
    """Find the header and the first row of data among a table's first rows."""
    profile = _BodyProfile.from_sample(sample)
    if not profile.numeric_columns:
        return _find_word_table_top(sample)
    start = next(
        (i for i, row in enumerate(sample) if profile.is_data(row) or _is_recurring_row(row, sample[i + 1 :])), 0
    )
    width = profile.width

    def could_be_header(row: FilledCells) -> bool:
        if is_comment(row):
            return len(row) == width and not any(looks_numeric(cell) or cell.endswith(":") for cell in row.values())
        if is_space_delimited:  # any sentence splits into several words
            has_row_names = len(row) == width - 1 > 1 and could_be_row_names(_list_column(sample[start:], 0))
            return len(row) == width or has_row_names
        return len(row) > 1 or width == 1 or (width == 2 and min(row) > min(sample[start]))

    def count_headings(index: int) -> int:
        has_blank_corner = min(sample[index]) > min(sample[start])  # above the row names
        return min(len(sample[index]) + has_blank_corner, width)

    if candidates := [index for index in range(start) if could_be_header(sample[index])]:
        return TableTop(max(candidates, key=lambda index: (count_headings(index), index)), start)
    return _check_numeric_header(sample, start)
