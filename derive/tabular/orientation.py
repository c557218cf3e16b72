"""Recognise a table that has one example in each column, and transpose it."""

import re
from collections.abc import Sequence
from itertools import product

from derive.errors import InputError
from derive.tabular.cell_keywords import is_value
from derive.tabular.column_headings import find_stem, is_target_heading
from derive.tabular.column_profile import find_counter_start, get_vocabulary, holds_classes, holds_words
from derive.tabular.options import ReadOptions, format_option
from derive.tabular.rows import Row, collect_rows

_MAX_VARIABLE_COUNT = 100  # a longer table is transposed only on request
_MIN_EXAMPLE_COUNT = 3
_INPUT_NAME = r"(?i)x_?\d*|bias|b|[pi]_?\d+"


def drop_title_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """Drop the leading rows that have one filled cell."""
    start = next((index for index, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    return rows[start:]


def transpose_rows(source: str, rows: Sequence[Row]) -> tuple[Row, ...]:
    """Exchange rows and columns. Each new row is numbered by its column in the file."""
    cells = [row.cells for row in rows]
    for row, row_cells in zip(rows, cells, strict=True):
        if len(row_cells) != len(cells[0]):
            raise InputError(
                f"{source}: line {row.line} has {len(row_cells)} values but line {rows[0].line} has {len(cells[0])}. "
                "Give every line of a transposed table the same number."
            )
    return collect_rows(source, enumerate(zip(*cells, strict=True), 1))


def _is_truth_table(series: Sequence[Sequence[str]]) -> bool:
    """Return whether the columns of `series` list every combination of two values.

    Four columns often do so by chance, so they must be in counting order.
    """
    levels = sorted({cell for cells in series for cell in cells})
    if len(levels) != 2 or len(series) < 2 or len(series[0]) != 2 ** len(series):
        return False
    expected = list(product(levels, repeat=len(series)))
    if len(series) > 2:
        return sorted(zip(*series, strict=True)) == expected
    return any(list(zip(*order, strict=True)) in (expected, expected[::-1]) for order in (series, series[::-1]))


def _starts_with_truth_table(series: Sequence[Sequence[str]]) -> bool:
    """Return whether the first of `series` form a truth table, apart from a constant bias, and another follows."""
    input_count = len(series[0]).bit_length() - 1
    return _is_truth_table([cells for cells in series[:-1] if len(set(cells)) > 1][:input_count])


def _names_variables(names: Sequence[str]) -> bool:
    """Return whether the first column reads like a header: inputs, and then a target."""
    are_inputs_numbered = all(re.fullmatch(_INPUT_NAME, name) for name in names[:-1])
    is_target_letter = names[-1] in ("t", "d", "y") or (names[-1] in ("T", "D", "Y") and names[0][-1:].isdigit())
    return is_target_heading(names[-1]) or (are_inputs_numbered and is_target_letter)


def _names_examples(cells: Sequence[str]) -> bool:
    return find_counter_start(cells) in (0, 1) or (holds_words(cells) and len(set(cells)) == len(cells))


def _could_be_transposed(series: Sequence[Sequence[str]], has_names: bool) -> bool:
    """Return whether the last of a wide table's rows is more like a target than its last column is."""
    *inputs, targets = series
    last_cells = [cells[-1] for cells in series]
    if len(inputs) < 2 or len(targets) <= len(series) or not is_value(last_cells[0]):
        return False
    class_count = len(get_vocabulary(targets))
    has_class_row = class_count <= 3 and all(len(get_vocabulary(cells)) > class_count > 1 for cells in inputs)
    return (has_class_row or has_names) and len(get_vocabulary(last_cells)) == len(series)


def _is_wide_table_of_quantities(series: Sequence[Sequence[str]]) -> bool:
    """Return whether a few long rows of numbers end in a column that cannot be numbered classes."""
    last_cells = [cells[-1] for cells in series]
    if len(series[0]) < 2 * len(series) + 1 or not all(is_value(cell) for cells in series for cell in cells):
        return False
    return not get_vocabulary(last_cells) <= {"-1", *map(str, range(len(series) + 1))}


def has_examples_in_columns(source: str, rows: Sequence[Row], options: ReadOptions) -> bool:
    """Infer the orientation. Raises InputError if both orientations are plausible."""
    if not 2 <= len(rows) <= _MAX_VARIABLE_COUNT:
        return False
    table = [[cell.strip() for cell in row.cells] for row in rows]
    if len(set(map(len, table))) > 1:
        return False
    names = [cells[0] for cells in table]
    has_names = len(set(names)) == len(names) and not any(map(is_value, names))
    series = [cells[has_names:] for cells in table]
    has_header = len(series) > 2 and not re.fullmatch(_INPUT_NAME, names[0]) and _names_examples(series[0])
    names, series = names[has_header:], series[has_header:]
    *inputs, targets = series
    are_inputs_values = all(is_value(cell) or len(cell) == 1 for cells in inputs for cell in cells)
    if len(targets) < _MIN_EXAMPLE_COUNT or not are_inputs_values:
        return False
    has_label_row = holds_words(targets) and holds_classes(targets) and not any(map(holds_words, inputs))
    if has_label_row and len(targets) > len(series):
        return True
    if has_names and (_names_variables(names) or (_is_truth_table(inputs) and not find_stem(names[-1]))):
        return True
    are_names_words = has_names and not any(find_stem(name) for name in names)
    is_plausible = (
        (_starts_with_truth_table(series) and not _starts_with_truth_table(list(zip(*series, strict=True))))
        or _could_be_transposed(series, are_names_words)
        or _is_wide_table_of_quantities(series)
    )
    if is_plausible and not has_header and options.target is None and options.features is None:
        raise InputError(
            f"{source}: each column could be one example, with the targets in the last row. "
            f"Set {format_option('transpose', 'true')} if so, or transpose = false if each row is one example.",
            ("transpose",),
        )
    return False
