"""Recognise the targets that fill several columns: numbered, one-hot, or set apart by their headings."""

import re
from itertools import takewhile

from derive.errors import InputError
from derive.tabular import column_headings as headings
from derive.tabular import column_profile as profile
from derive.tabular import target_evidence as evidence
from derive.tabular.grid import Grid
from derive.tabular.options import format_option
from derive.tabular.target_evidence import Columns, create_ambiguity_error


def _find_series_stem(heading: str) -> str | None:
    """Return the part that a series of headings shares: "t" for t1, and "target" for target_x."""
    match = re.fullmatch(r"([^\W_]+)[_ ]\w+", heading.casefold())
    return headings.find_stem(heading) or (match[1] if match and len(match[1]) > 1 else None)


def find_numbered_targets(grid: Grid, columns: Columns) -> Columns:
    """Find a run such as t1, t2 at either end of the table."""
    stems = [_find_series_stem(grid.get_heading(column)) for column in columns]
    for stem in (stems[-1], stems[0]):
        run = [column for column, other in zip(columns, stems, strict=True) if other == stem]
        is_at_end = run in (columns[: len(run)], columns[-len(run) :])
        is_rivalled = stem != stems[-1] and stems[-1] not in headings.INPUT_STEMS
        if stem in headings.TARGET_STEMS and 1 < len(run) < len(columns) and is_at_end and not is_rivalled:
            return run
    return []


def find_unmarked_targets(grid: Grid, columns: Columns) -> Columns:
    """Find several last columns whose headings set them apart from the inputs, but do not name them as targets."""
    names = {column: grid.get_heading(column).casefold() for column in columns}
    last_word = names[columns[-1]].rpartition(" ")[2]
    if last_word in headings.TARGET_STEMS:  # left output, right output
        run = list(takewhile(lambda column: names[column].endswith(f" {last_word}"), columns[::-1]))
        if len(run) > 1:
            return run[::-1]
    stem = headings.find_stem(names[columns[0]])
    input_count = len(list(takewhile(lambda column: headings.find_stem(names[column]) == stem, columns)))
    if not stem or stem in headings.TARGET_STEMS or input_count < 2:
        return []
    run = [column for column in columns[input_count:] if len(set(grid.get_sample(column))) > 1]  # without a bias
    if len(run) < 2 or [column for column in run if names[column] in headings.TARGET_LETTERS] == run[-1:]:
        return []
    stems = {headings.find_stem(names[column]) for column in run}
    is_series = len(stems) == 1 and stems.isdisjoint({None, *headings.INPUT_STEMS})  # x1, x2, z1, z2
    return run if is_series or all(len(names[column]) == 1 for column in run) else []  # x1, x2, u, v


def find_one_hot_targets(grid: Grid, columns: Columns) -> Columns:
    """Find one-hot targets at the end of the table. Raises InputError where they could be a coincidence."""
    run, row_count = evidence.find_one_hot_run(grid, columns[::-1]), len(grid.rows)
    if not run:
        return []
    has_bit_inputs = all(profile.holds_bits(grid.get_sample(column)) for column in columns[: -len(run)])
    if len(run) == 2 and (row_count < 4 or (has_bit_inputs and row_count < 8)):
        return []
    if len(columns) - len(run) < 2 and has_bit_inputs:
        return []
    if (row_count < 8 and has_bit_inputs) or (len(run) == 2 and row_count < 6):
        raise create_ambiguity_error(grid, run, columns[-1])
    return run


def reject_dummy_inputs(grid: Grid, columns: Columns, one_hot_run: Columns) -> None:
    """Refuse last columns that could be the dummy inputs which pandas appends, if a target could precede them."""
    stem = _find_series_stem(grid.get_heading(columns[-1]))
    series = [column for column in columns if stem and _find_series_stem(grid.get_heading(column)) == stem]
    run = one_hot_run or (series if series == columns[-len(series) :] else [])  # drop_first omits one category
    others = columns[: -len(run)]
    if grid.header is None or len(run) < 2 or all(profile.holds_bits(grid.get_sample(column)) for column in others):
        return
    if not one_hot_run and not evidence.are_mutually_exclusive(grid, run):
        return
    rivals = [
        column
        for column in (others if set(run) <= set(series) else others[-1:])
        if len(profile.get_vocabulary(grid.get_sample(column))) == 2
        or headings.is_predicted_quantity(grid.get_heading(column))
    ]
    if rivals:
        raise InputError(
            f"{grid.source}: columns {grid.format_columns(run)} could be dummy inputs, after the target. Set "
            f"{format_option('target', grid.format_column(rivals[-1]))} if so, "
            f"or target = {grid.format_columns(one_hot_run or columns[-1:])}.",
            ("target",),
        )
