"""Assign each column a role: input, target, or left out."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from derive.errors import InputError
from derive.tabular.grid import Grid
from derive.tabular.identifier_detection import is_identifier_column
from derive.tabular.numbers import fold_text, quote_text
from derive.tabular.options import ColumnChoices, ReadOptions, format_option
lazy from derive.tabular.target_detection import find_targets


@dataclass(frozen=True)
class ColumnRoles:
    inputs: tuple[int, ...] = ()
    targets: tuple[int, ...] = ()
    dropped: tuple[int, ...] = ()


def assign_roles(grid: Grid, options: ReadOptions, *, drops_identifiers: bool) -> ColumnRoles:
    inputs = None if options.features is None else find_columns(grid, "features", options.features)
    targets = (
        find_columns(grid, "target", options.target)
        if options.target is not None
        else tuple(find_targets(grid, inputs))
    )
    dropped: tuple[int, ...] = ()
    if inputs is None:
        candidates = [column for column in grid.columns if column not in targets]
        if drops_identifiers and len(candidates) > 1:
            kept = find_columns(grid, "categorical", options.categorical or ())
            dropped = tuple(c for c in candidates if c not in kept and is_identifier_column(grid, c, candidates))
        inputs = tuple(column for column in candidates if column not in dropped)
    if shared_columns := [column for column in inputs if column in targets]:
        raise InputError(
            f"{grid.source}: column {grid.format_column(shared_columns[0])} is both the target and an input. Take it "
            f"out of {format_option('features')}, or set {format_option('target')} to another column ([] for none).",
            ("features",),
        )
    if not inputs:
        raise InputError(
            f"{grid.source} has no input column beside the target. Name the inputs with {format_option('features')}, "
            f"set target = [] if there is no target, or set {format_option('delimiter')} if the cells were not split."
        )
    return ColumnRoles(inputs, targets, dropped)


def find_columns(grid: Grid, key: str, choices: ColumnChoices) -> tuple[int, ...]:
    """Find the columns that the option `key` names."""
    columns = tuple(_find_column(grid, key, choice) for choice in choices)
    if len(set(columns)) < len(columns):
        raise InputError(f"{grid.source}: {key} names one column twice. Name each once.", (key,))
    return columns


def _find_column(grid: Grid, key: str, choice: str | int) -> int:
    if isinstance(choice, str):
        matches = [column for column in grid.columns if grid.get_heading(column) == choice]
        matches = matches or [c for c in grid.columns if fold_text(grid.get_heading(c)) == fold_text(choice)]
        if len(matches) > 1:
            raise InputError(
                f"{grid.source}: columns {matches[0] + 1} and {matches[1] + 1} are both called {quote_text(choice)}. "
                f"Give {key} the column's number.",
                (key,),
            )
        if matches:
            return matches[0]
        if not re.fullmatch(r"[0-9]{1,9}", fold_text(choice)):
            suggestion = _suggest_column(grid, key, choice)
            raise InputError(f"{grid.source} has no column {quote_text(choice)}. {suggestion}", (key,))
        choice = int(fold_text(choice))
    if choice - 1 not in grid.columns:
        raise InputError(
            f"{grid.source} has nothing in column {choice}. Give {key} the number of a column in use, "
            f"from {grid.columns[0] + 1} to {grid.columns[-1] + 1}.",
            (key,),
        )
    return choice - 1


def _suggest_column(grid: Grid, key: str, choice: str) -> str:
    if grid.header is None:
        return f"It has no header: give {key} the column's number, or set {format_option('header', 'true')}."
    names = get_close_matches(choice, grid.header) or [grid.get_name(column) for column in grid.columns[:20]]
    return f"Set {key} to one of: {', '.join(map(quote_text, names))}."
