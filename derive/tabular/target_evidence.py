"""Evidence, from the cells alone, that the targets of a table are not just its last column."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

lazy import numpy as np

from derive.errors import InputError
from derive.tabular import column_profile as profile
from derive.tabular.cell_keywords import find_opposite_labels, parse_boolean
from derive.tabular.column_headings import find_stem
from derive.tabular.grid import Grid
from derive.tabular.numbers import NumberError, parse_number
from derive.tabular.options import format_option

type Columns = Sequence[int]

_HIGH_LEVELS: dict[tuple[str, ...], str] = {
    ("0", "1"): "1",
    ("-1", "1"): "1",
    ("0.1", "0.9"): "0.9",
    ("false", "true"): "true",
}
_MIN_RESIDUAL_RATIO = 3


def create_ambiguity_error(
    grid: Grid, rival_columns: Columns, last_column: int, objection: str = "the default is the last column"
) -> InputError:
    rivals = grid.format_columns(rival_columns)
    subject = (
        f"column {rivals} looks like the target" if len(rival_columns) == 1 else f"columns {rivals} look like targets"
    )
    return InputError(
        f"{grid.source}: {subject}, but {objection}. "
        f"Set {format_option('target', rivals)} or target = {grid.format_column(last_column)} ([] for none).",
        ("target",),
    )


def find_one_hot_run(grid: Grid, columns: Columns) -> Columns:
    """Find the first few of `columns` of which exactly one is high in every row."""
    high_counts = [0] * len(grid.get_sample(columns[0]))
    for length, column in enumerate(columns[:-1], 1):
        sample = grid.get_sample(column)
        values = {cell: profile.get_vocabulary([cell]) for cell in set(sample)}
        high_level = _HIGH_LEVELS.get(tuple(sorted(set().union(*values.values()))))
        if high_level is None:
            break
        high_counts = [count + (high_level in values[cell]) for count, cell in zip(high_counts, sample, strict=True)]
        if set(high_counts) == {1}:
            return sorted(columns[:length]) if length > 1 else []
    return []


def are_mutually_exclusive(grid: Grid, columns: Columns) -> bool:
    """Return whether `columns` hold 0 and 1, or false and true, and at most one of them is high in each row."""
    samples = [grid.get_sample(column) for column in columns]
    if not all(map(holds_booleans, samples)):
        return False
    high_cells = {cell for cell in set().union(*samples) if profile.get_vocabulary([cell]) & {"1", "true"}}
    return {sum(cell in high_cells for cell in cells) for cells in zip(*samples, strict=True)} == {0, 1}


def find_truth_table_outputs(grid: Grid, columns: Columns) -> Columns:
    """Find the varying columns after those that enumerate every combination of bits, in a table of bits."""
    input_count = len(grid.rows).bit_length() - 1
    if input_count < 2 or len(grid.rows) != 2**input_count or len(columns) > 4 * input_count:
        return []
    samples = [grid.get_sample(column) for column in columns]
    if not all(map(profile.holds_bits, samples)) or len(set(zip(*samples[:input_count], strict=True))) < len(grid.rows):
        return []
    return [column for column in columns[input_count:] if len(set(grid.get_sample(column))) > 1]


def count_runs(cells: Sequence[object]) -> int:
    """Count the runs of equal consecutive cells."""
    return 1 + sum(before != after for before, after in pairwise(cells))


def is_sorted_by_first_column(grid: Grid, columns: Columns) -> bool:
    """Return whether the rows are grouped by the first column and not by the last. A factorial design is excluded."""
    first, last = grid.get_sample(columns[0]), grid.get_sample(columns[-1])
    class_count = len(set(first))
    if len(columns) < 3 or not 2 <= class_count == count_runs(first) <= min(10, len(first) // 5):
        return False
    if profile.holds_words(last) or count_runs(last) <= len(set(last)) + 1:
        return False
    if len(columns) < 10 and all(profile.holds_bits(grid.get_sample(column)) for column in columns):
        return False  # part of a truth table
    pair_counts = Counter(zip(grid.get_cells(columns[0]), grid.get_cells(columns[1]), strict=True))
    is_factorial = len(pair_counts) == class_count * len({second for _, second in pair_counts})
    return not (is_factorial and len(set(pair_counts.values())) == 1)


def ends_with_input_series(grid: Grid, columns: Columns) -> bool:
    """Return whether the last column resembles the inputs before it, and the first column does not."""
    first, last = grid.get_sample(columns[0]), grid.get_sample(columns[-1])
    first_values, last_values = profile.get_vocabulary(first), profile.get_vocabulary(last)
    if not profile.holds_words(first):  # a corner pixel is nearly constant
        is_nearly_constant = len(last_values) != 2 and 5 * max(Counter(last).values()) > 4 * len(last)
        return len(columns) > 15 and is_nearly_constant and profile.holds_classes(first)
    if len(columns) > 6 and profile.holds_words(last) and len(first_values) == 2 < len(last_values) - 1:
        return True
    middle_values = {
        value for column in columns[1:-1][-30:] for value in profile.get_vocabulary(grid.get_sample(column))
    }
    is_series = len(middle_values) <= 30 and last_values <= middle_values and first_values.isdisjoint(middle_values)
    are_row_names = all(map(find_stem, first)) or (len(first_values) == len(first) and len(columns) < 7)
    return is_series and not are_row_names and (len(columns) > 6 or not profile.holds_bits(last))


def ends_with_row_names(grid: Grid, columns: Columns) -> bool:
    """Return whether the last column holds words that almost never repeat, over 20 rows or more."""
    last = grid.get_sample(columns[-1])
    has_names = profile.holds_words(last) and 2 * sum(len(cell) > 5 for cell in last) > len(last)
    return len(last) >= 20 and 4 * len(set(last)) > 3 * len(last) and has_names


def holds_booleans(cells: Sequence[str]) -> bool:
    """Return whether the column holds both 0 and 1, −1 and 1, or yes and no."""
    vocabulary = profile.get_vocabulary(cells)
    return len(vocabulary) == 2 and (profile.holds_bits(cells) or None not in map(parse_boolean, vocabulary))


def starts_with_only_boolean(grid: Grid, columns: Columns) -> bool:
    """Return whether, in a table of words, only the first column holds yes and no."""
    vocabularies = [profile.get_vocabulary(grid.get_sample(column)) for column in columns[:20]]
    if len(columns) < 4 or not all(profile.holds_words(list(vocabulary)) for vocabulary in vocabularies):
        return False
    first, *others = vocabularies
    return holds_booleans(list(first)) and not any(map(find_opposite_labels, others))


def measure_linear_fits(series: Sequence[Sequence[float]]) -> list[float]:
    """Return the R² of a linear fit of each series on the others. A constant series has 0."""
    with np.errstate(all="ignore"):
        correlations = np.atleast_2d(np.nan_to_num(np.corrcoef(series)))
    np.fill_diagonal(correlations, 1 + 1e-6)  # the ridge keeps an exact fit invertible
    return [1 - 1 / float(inflation) for inflation in np.linalg.inv(correlations).diagonal()]


def is_first_column_dependent(grid: Grid, columns: Columns, must_fit_best: bool) -> bool:
    """Return whether the other columns explain the first far better than they explain the last."""
    if not 3 <= len(columns) <= 8 or len(grid.rows) < 4 * len(columns):
        return False
    try:
        fits = measure_linear_fits([[float(parse_number(cell)) for cell in grid.get_sample(c)] for c in columns])
    except NumberError, OverflowError:
        return False
    return 1 - fits[-1] > _MIN_RESIDUAL_RATIO * (1 - fits[0]) and not (must_fit_best and fits[0] < max(fits))
