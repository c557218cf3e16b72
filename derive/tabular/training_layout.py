"""Match the columns of test rows to those of the training data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from derive.tabular.column_roles import ColumnRoles
from derive.tabular.grid import Grid
from derive.tabular.input_columns import InputColumn
from derive.tabular.numbers import fold_text
from derive.tabular.options import ReadOptions
from derive.tabular.preparation import MissingPolicy


@dataclass(frozen=True)
class TrainingLayout:
    """How a data set's source was read, so that test rows can be read in the same way."""

    columns: tuple[int, ...] = ()
    header: tuple[str, ...] | None = None
    roles: ColumnRoles = field(default_factory=ColumnRoles)
    input_columns: tuple[InputColumn, ...] = ()
    missing: MissingPolicy | None = None
    target_bit_count: int = 0  # if the target column holds bit strings

    def is_example(self, cells: Sequence[str]) -> bool:
        """Return whether the row holds one of the categories and none of the headings."""
        keys = set(map(fold_text, cells))
        categories = (fold_text(category) for column in self.input_columns for category in column.categories)
        return not keys.isdisjoint(categories) and keys.isdisjoint(map(fold_text, self.header or ()))

    def restore_blank_columns(self, grid: Grid) -> Grid:
        """Count a column without a heading or any value as missing values, if the training data uses it."""
        is_subset = grid.header is None and set(grid.columns) < set(self.columns)
        return replace(grid, columns=self.columns) if is_subset and grid.columns[-1] == self.columns[-1] else grid

    def _match_headings(self, grid: Grid) -> dict[int, int] | None:
        if self.header is None or grid.header is None:
            return None
        columns_by_heading = {fold_text(grid.get_heading(column)): column for column in grid.columns}
        keys = {column: fold_text(self.header[column]) for column in self.columns}
        matches = {column: columns_by_heading[key] for column, key in keys.items() if key in columns_by_heading}
        if len(set(keys.values())) < len(keys) or not matches.keys() >= set(self.roles.inputs):
            return None
        unmatched_columns = [column for column in grid.columns if column not in matches.values()]
        absent_targets = [column for column in self.roles.targets if column not in matches]
        if len(grid.columns) == len(self.columns) and len(unmatched_columns) == len(absent_targets):
            matches |= dict(zip(absent_targets, unmatched_columns, strict=True))  # a target under another heading
        return matches

    def _match_positions(self, grid: Grid) -> dict[int, int] | None:
        without_targets = [column for column in self.columns if column not in self.roles.targets]
        for columns in (self.columns, without_targets):
            if len(columns) == len(grid.columns):
                return dict(zip(columns, grid.columns, strict=True))
        return None

    def inherit_options(self, grid: Grid, options: ReadOptions) -> ReadOptions:
        """Fill the omitted options from the training data. Columns match by heading, or else by position."""
        options = replace(options, missing=options.missing or self.missing)
        matches = self._match_headings(grid)
        if matches is None and options.target is None:
            matches = self._match_positions(grid)
        if matches is None:
            return options
        if options.features is None:
            options = replace(options, features=tuple(matches[column] + 1 for column in self.roles.inputs))
        if options.target is None and (self.roles.targets or len(grid.columns) == len(self.columns)):
            options = replace(options, target=tuple(matches[c] + 1 for c in self.roles.targets if c in matches))
        return options
