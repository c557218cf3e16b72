"""Recognise the columns that only identify or describe a row, and so are not inputs."""

import re
from collections.abc import Sequence

from derive.errors import InputError
from derive.tabular import column_headings as headings
from derive.tabular import column_profile as profile
from derive.tabular.cell_keywords import find_opposite_labels, fold_label, is_total, is_value
from derive.tabular.grid import Grid
from derive.tabular.numbers import looks_numeric, quote_text
from derive.tabular.options import format_option

MAX_CATEGORY_COUNT = 50
_INDEX_LETTERS = ("i", "k", "n", "N")
_SEPARATOR_CELLS = ("->", "-->", "=>", "→", "|", ":", "=")  # as in: 0 1 -> 1
# Shorter runs of 1, 2, 3 … are as likely to be a textbook's x.
_MIN_HEADED_COUNTER_LENGTH, _MIN_UNHEADED_COUNTER_LENGTH = 5, 10
_MIN_COUNTER_LENGTH_BESIDE_INPUTS = 4


def is_notes_column(grid: Grid, column: int) -> bool:
    return headings.is_note_heading(grid.get_heading(column)) and not all(map(is_value, grid.get_cells(column)))


def _reject_summary_row(grid: Grid, column: int, cells: Sequence[str]) -> None:
    """Refuse a row of totals. Among recurring words, "average" is an ordinary category."""
    are_distinct = len(set(cells)) == len(cells)
    for row, cell in zip(grid.rows, cells, strict=True) if are_distinct else [(grid.rows[-1], cells[-1])]:
        is_category = not are_distinct and (cells.count(cell) > 1 or fold_label(cell) in ("average", "mean", "المتوسط"))
        if is_total(cell) and not is_category:
            raise grid.create_error(row, column, f"{quote_text(cell)} marks a summary, not a sample", "Delete the row.")


def _is_free_text(grid: Grid, column: int, cells: Sequence[str]) -> bool:
    """Return whether a column that holds words has too few repetitions to be a set of categories."""
    present_cells = profile.list_present_cells(cells)
    words = {cell for cell in set(present_cells) if not profile.is_number_cell(cell)}
    distinct_count = len(set(present_cells))
    if not words or find_opposite_labels(words) or profile.holds_quantities_with_unit(words):
        return False
    if profile.holds_bit_strings(present_cells) or all(map(profile.is_pixel_string, words)):
        return False
    if len(words) < distinct_count:  # codes such as ticket numbers, of which only some have letters
        are_codes = all(len(cell) > 3 and cell.strip().isdecimal() for cell in set(present_cells) - words)
        code_count = sum(re.search(r"^\D+\d{3}", word) is not None for word in words)
        return are_codes and 8 * code_count >= distinct_count > len(present_cells) // 2
    if distinct_count < len(present_cells):
        return distinct_count > min(MAX_CATEGORY_COUNT, max(12, len(present_cells) // 2))
    heading = grid.get_heading(column)
    if len(present_cells) > 4 or 2 * len(present_cells) <= len(cells) or headings.is_name_heading(heading):
        return True
    are_named = headings.is_counter_heading(heading) or all(map(headings.find_stem, words))
    return column == grid.columns[0] and (len(cells) > 3 or not heading or are_named)


def _is_row_counter(grid: Grid, column: int, cells: Sequence[str], other_columns: Sequence[int]) -> bool:
    """Decide about a column of numbers under a heading that does not settle it. Raises InputError if ambiguous."""
    heading, start = grid.get_heading(column), profile.find_counter_start(cells)
    if start is not None and headings.is_counter_heading(heading):
        return True
    if start == 1 and column == grid.columns[0] and len(other_columns) > 1:
        if heading == "X":  # the name that R's read.csv gives to row names
            return all(len(grid.get_heading(other)) > 2 for other in other_columns)
        if heading in _INDEX_LETTERS:
            return True
    if column != grid.columns[0] or headings.is_counted_quantity(heading):
        return False
    if start in (0, 1) and len(cells) > 3 and len(other_columns) > 1:
        samples = [grid.get_sample(other) for other in other_columns]
        if all(profile.holds_words(sample) or profile.holds_bits(sample) for sample in samples):
            return True
    min_length = _MIN_HEADED_COUNTER_LENGTH if heading else _MIN_UNHEADED_COUNTER_LENGTH
    if start in (0, 1) and len(other_columns) > 1:
        min_length = _MIN_COUNTER_LENGTH_BESIDE_INPUTS + (not heading)
    if len(cells) < min_length:
        return False
    is_shuffled_index = len(other_columns) > 1 and len(cells) >= _MIN_UNHEADED_COUNTER_LENGTH and _is_permutation(cells)
    if is_shuffled_index or (start is not None and (heading or start in (0, 1))):
        cause = "counts the rows"
    elif not heading and _holds_record_numbers(grid.get_sample(column)):
        cause = f"looks like an ID, or like a quantity to predict with {format_option('target', str(column + 1))}"
    else:
        return False
    numbers = [other + 1 for other in other_columns]
    raise InputError(
        f"{grid.source}: column {grid.format_column(column)} {cause}. Set {format_option('features', str(numbers))} "
        f"to leave it out, or features = {[column + 1, *numbers]} if it is an input.",
        ("features",),
    )


def _is_permutation(cells: Sequence[str]) -> bool:
    """Return whether the cells are the row numbers, from 0 or 1, in any order."""
    integers = sorted(profile.parse_integers(cells) or ())
    return any(integers == list(range(start, start + len(cells))) for start in (0, 1))


def _holds_record_numbers(cells: Sequence[str]) -> bool:
    """Return whether nearly all cells are distinct whole numbers of five digits or more that are not round."""
    integers = set(profile.parse_integers(cells) or ())
    return 10 * sum(integer > 9999 and integer % 100 > 0 for integer in integers) >= 8 * len(cells)


def is_identifier_column(grid: Grid, column: int, candidates: Sequence[int]) -> bool:
    """Return whether the column holds IDs, row numbers, names or notes. `candidates` are all possible inputs."""
    heading, sample = grid.get_heading(column), grid.get_sample(column)
    if is_notes_column(grid, column) or (len(set(sample)) == 1 and sample[0].strip() in _SEPARATOR_CELLS):
        return True
    is_index = grid.header is not None and headings.is_index_heading(heading) and (heading or column == grid.columns[0])
    is_id, is_serial = headings.is_id_heading(heading), headings.is_serial_heading(heading)
    has_words = not profile.holds_only_numbers(sample)
    if not (
        is_index or is_id or is_serial or has_words or column == grid.columns[0] or headings.is_counter_heading(heading)
    ):
        return False
    if not (is_index or is_id or has_words) and profile.parse_integers(sample) is None:
        return False
    cells = grid.get_cells(column)
    if has_words or is_id:
        _reject_summary_row(grid, column, cells)
    if is_id or (is_index and profile.parse_integers(cells) is not None):
        return True
    if (is_index or is_serial) and len(set(cells)) == len(cells):
        return all(profile.parse_integers([cell]) or not looks_numeric(cell) for cell in cells)
    if has_words:
        return _is_free_text(grid, column, cells)
    return _is_row_counter(grid, column, cells, [other for other in candidates if other != column])
