"""Decide how each input column becomes numbers: as it is, as coded categories, or digit by digit."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from derive import limits
from derive.errors import InputError
from derive.tabular import column_profile as profile
from derive.tabular.cell_keywords import find_opposite_labels, fold_label, parse_boolean, sort_labels
from derive.tabular.cell_values import check_label, reject_units
from derive.tabular.decimals import format_number
from derive.tabular.grid import Grid
from derive.tabular.identifier_detection import MAX_CATEGORY_COUNT
from derive.tabular.numbers import NumberError, clean_text, convert_to_ascii, parse_number, quote_text
from derive.tabular.options import format_option
from derive.tabular.preparation import WordCoding

_OPEN_RANGE = re.compile(r"(?i)[<>≤≥]=? ?\d+|\d+ ?(?:\+|more)|more|\d+ ?(?:-|\.\.+|to) ?\d+")


@dataclass(frozen=True)
class InputColumn:
    """One column of the source, which gives `input_count` inputs from `first_input_index` on."""

    name: str
    first_input_index: int
    categories: tuple[str, ...] = ()
    digit_count: int = 0

    @property
    def word_coding(self) -> WordCoding:
        return WordCoding(self.name, self.first_input_index, self.categories)

    @property
    def is_numeric(self) -> bool:
        return not self.categories and not self.digit_count

    @property
    def input_count(self) -> int:
        return self.word_coding.input_count if self.categories else self.digit_count or 1

    def list_input_names(self) -> list[str]:
        if self.digit_count:
            return [f"{self.name} {number}" for number in range(1, self.digit_count + 1)]
        return [self.name] if self.input_count == 1 else [f"{self.name} = {word}" for word in self.categories]


def fold_category(cell: str) -> str:
    """Return the key that all spellings of a category share: yes and true, or 1 and 1.0."""
    if (truth := parse_boolean(cell)) is not None:
        return ("no", "yes")[truth]
    try:
        return format_number(parse_number(cell))
    except NumberError:
        return fold_label(cell)


def _list_categories(grid: Grid, column: int, cells: Sequence[str], max_count: int) -> tuple[str, ...]:
    """List the categories in the order of their first rows; numbers ascend, and of two the high one is last."""
    spellings: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        spellings.setdefault(fold_category(cell), clean_text(cell))
        if len(spellings) > max_count:
            raise InputError(
                f"{grid.source}: column {grid.format_column(column)} has more than {max_count} different values, "
                f"too many to code as categories. Leave it out with {format_option('features')}.",
                ("features",),
            )
        if len(cell) > limits.TEXT_LENGTH or not cell.isprintable():
            check_label(grid, next(row for row in grid.rows if row.cells[column] == cell), column, cell)
    categories = list(spellings.values())
    if len(categories) == 1 and (pair := find_opposite_labels(categories)):
        return tuple(categories[0] if label == fold_label(categories[0]) else label for label in pair)
    try:
        return tuple(sorted(categories, key=parse_number))
    except NumberError:
        return tuple(sort_labels(categories) if len(categories) == 2 else categories)


def _find_digit_count(grid: Grid, column: int, split_digits: bool | None) -> int:
    """Return the length of the column's digit strings, or 0 if it is not split. Raises InputError if ambiguous."""
    sample = grid.get_sample(column)
    if split_digits is False or (not split_digits and re.search(r"[2-9]", "".join(sample))):
        return 0
    if not any(len(profile.split_digits(cell) or "") > 1 for cell in set(sample)):
        return 0
    cells = profile.list_present_cells(grid.get_cells(column))
    strings = [profile.split_digits(cell) or "x" for cell in cells]
    length, characters = max(map(len, strings)), set("".join(strings))
    are_bits = characters <= {"0", "1"}
    if profile.holds_bit_strings(cells):
        return length
    if split_digits:
        return length if "x" not in characters and (are_bits or len(set(map(len, strings))) == 1) else 0
    has_leading_zero = any(len(string) > 1 and string[0] == "0" for string in strings)
    are_long = 2 * sum(len(string) > 2 for string in strings) > len(strings)
    has_inner_one = any("1" in string[1:] for string in strings)
    if are_bits and (has_leading_zero or (are_long and has_inner_one and len(set(strings)) > 2)):
        raise InputError(
            f"{grid.source}: column {grid.format_column(column)} could hold numbers or bit patterns. Set "
            f"{format_option('split_digits', 'true')} for one value per digit, with shorter patterns padded by "
            "leading zeros, or split_digits = false for numbers.",
            ("split_digits",),
        )
    return 0


def count_target_bits(grid: Grid, column: int, split_digits: bool | None) -> int:
    """Return the length of a target column's bit strings, or 0 if it holds none. Raises InputError if ambiguous."""
    has_other_digits = re.search(r"[2-9]", convert_to_ascii("".join(grid.get_sample(column))))
    return 0 if has_other_digits else _find_digit_count(grid, column, split_digits)


def _holds_categories(grid: Grid, column: int, cells: Sequence[str]) -> bool:
    """Return whether a column with some words holds categories. If not, its words are errors among numbers."""
    counts = Counter(cells)
    words = [cell for cell in counts if not profile.is_number_cell(cell)]
    if len(words) == len(counts):
        reject_units(grid, column, words)
        return bool(words)
    if words and len(counts) <= 8 and all(_OPEN_RANGE.fullmatch(word.strip()) for word in words):
        return True  # 2, 3, 4, 5more
    if 2 * sum(counts[word] for word in words) > len(cells):
        row = next(row for row in grid.rows if profile.is_number_cell(row.cells[column]))
        kind = "yes and no" if find_opposite_labels(words) else "words"
        remedy = f"Correct it, or name the column in {format_option('categorical')}."
        raise grid.create_error(row, column, f"{quote_text(row.cells[column])} is in a column of {kind}", remedy)
    return False


def plan_input_columns(
    grid: Grid, columns: Sequence[int], categorical_columns: Collection[int], split_digits: bool | None
) -> tuple[InputColumn, ...]:
    input_columns: list[InputColumn] = []
    input_index = 0
    for column in columns:
        is_categorical = column in categorical_columns
        digit_count = 0 if is_categorical else _find_digit_count(grid, column, split_digits)
        categories: tuple[str, ...] = ()
        if is_categorical or not (digit_count or profile.holds_only_numbers(grid.get_sample(column))):
            cells = profile.list_present_cells(grid.get_cells(column))
            if is_categorical or _holds_categories(grid, column, cells):
                categories = _list_categories(
                    grid, column, cells, limits.CLASSES if is_categorical else MAX_CATEGORY_COUNT
                )
        input_columns.append(InputColumn(grid.get_name(column), input_index, categories, digit_count))
        input_index += input_columns[-1].input_count
    return tuple(input_columns)
