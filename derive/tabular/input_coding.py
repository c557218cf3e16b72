"""Build the matrix of inputs: code categories, split digit strings, and drop or fill missing values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import lcm

from derive.errors import InputError
from derive.tabular.cell_keywords import is_missing
from derive.tabular.cell_values import NumberSeparators, create_missing_error, read_matrix
from derive.tabular.column_profile import list_present_cells, split_digits
from derive.tabular.decimals import find_leading_digit, round_decimals
from derive.tabular.grid import Grid
from derive.tabular.input_columns import InputColumn, fold_category
from derive.tabular.matrix import Matrix
from derive.tabular.numbers import quote_text
from derive.tabular.preparation import CategoryFill, MeanFill, Preparation
from derive.tabular.rows import check_size

_MEAN_DECIMALS = 4


def drop_incomplete_rows(grid: Grid, columns: Sequence[int]) -> tuple[Grid, tuple[int, ...]]:
    """Return the grid without the rows that have a missing value in `columns`, and those rows' line numbers."""
    suspects: dict[int, set[tuple[int, str]]] = {}
    for index, row in enumerate(grid.rows):
        cells = row.cells
        for column in columns:
            if not cells[column][-1:].isdigit() and is_missing(cells[column]):
                suspects.setdefault(column, set()).add((index, cells[column]))
    dropped_indices: set[int] = set()
    for column, entries in suspects.items():
        present_cells = set(list_present_cells(grid.get_cells(column)))
        dropped_indices.update(index for index, cell in entries if cell not in present_cells)
    if len(dropped_indices) == len(grid.rows):
        column = max(suspects, key=lambda column: len(suspects[column]))
        raise InputError(
            f"{grid.source}: every row has a missing value, most often in column {grid.format_column(column)}. "
            "Choose other columns with features and target.",
            ("missing",),
        )
    rows = [row for index, row in enumerate(grid.rows) if index not in dropped_indices]
    return replace(grid, rows=rows), tuple(grid.rows[index].line for index in sorted(dropped_indices))


def read_digit_strings(grid: Grid, column: int, digit_count: int) -> list[tuple[int, ...]]:
    """Read the digits of each cell, padded to `digit_count` with the leading zeros that a spreadsheet removes."""
    patterns = []
    for row, cell in zip(grid.rows, grid.get_cells(column), strict=True):
        digits = split_digits(cell)
        if digits is None or len(digits) > digit_count:
            cause = f"{quote_text(cell)} is not a pattern of {digit_count} digits"
            raise grid.create_error(row, column, cause, 'Correct it. If it is missing, set missing = "drop".')
        patterns.append(tuple(map(int, digits.zfill(digit_count))))
    return patterns


def round_mean(mean: Fraction) -> Fraction:
    """Round to four decimals, or a small mean to four significant digits."""
    return round_decimals(mean, max(_MEAN_DECIMALS, find_leading_digit(mean) + 3 if mean else 0))


def _compute_mean(column: InputColumn, matrix: Matrix, index: int, gap_count: int) -> MeanFill:
    """Compute the mean of column `index`, whose `gap_count` missing values are 0."""
    total = Fraction(sum(row[index] for row in matrix.numerators), matrix.denominator)
    value_count = len(matrix) - gap_count
    return MeanFill(column.name, column.first_input_index, (), total, value_count, round_mean(total / value_count))


@dataclass(frozen=True)
class TrainingRows:
    """The source of the values that fill the gaps of test rows."""

    inputs: Matrix
    preparation: Preparation

    def get_mean(self, column: InputColumn) -> MeanFill:
        fills = (fill for fill in self.preparation.mean_fills if fill.input_index == column.first_input_index)
        return next(fills, None) or _compute_mean(column, self.inputs, column.first_input_index, 0)


@dataclass
class InputCoder:
    """Reads the input columns of `grid`, and records the values that it fills in."""

    grid: Grid
    separators: NumberSeparators
    fills_gaps: bool
    training: TrainingRows | None = None
    mean_fills: list[MeanFill] = field(default_factory=list)
    category_fills: list[CategoryFill] = field(default_factory=list)

    def read_inputs(self, columns: dict[int, InputColumn]) -> Matrix:
        """Read `columns`, which maps each column of the grid to its coding."""
        input_count = sum(column.input_count for column in columns.values())
        check_size(
            f"{self.grid.source}, once coded,", column_count=input_count, cell_count=input_count * len(self.grid.rows)
        )
        numeric_indices = [index for index, column in columns.items() if column.is_numeric]
        gaps: dict[int, list[int]] = {}
        numbers = Matrix(())
        if numeric_indices:
            numbers = read_matrix(self.grid, numeric_indices, self.separators, gaps if self.fills_gaps else None)
        if len(numeric_indices) == len(columns) and not gaps:
            return numbers
        positions = {index: position for position, index in enumerate(numeric_indices)}
        means = {i: self._fill_mean(i, columns[i], numbers, positions[i], gaps[i]) for i in columns if i in gaps}
        denominator = lcm(numbers.denominator, *(mean.denominator for mean in means.values()))
        factor = denominator // numbers.denominator
        series: list[Sequence[int]] = []
        for index, column in columns.items():
            if column.is_numeric:
                values = [row[positions[index]] * factor for row in numbers.numerators]
                for row_index in gaps.get(index, ()):
                    values[row_index] = int(means[index] * denominator)
                series.append(values)
            else:
                codes = (
                    self._code_categories(index, column)
                    if column.categories
                    else read_digit_strings(self.grid, index, column.digit_count)
                )
                series += ([digit * denominator for digit in digits] for digits in zip(*codes, strict=True))
        return Matrix(tuple(zip(*series, strict=True)), denominator)

    def _fill_mean(self, index: int, column: InputColumn, numbers: Matrix, position: int, gaps: list[int]) -> Fraction:
        if self.training is None and len(gaps) == len(numbers):
            raise InputError(
                f"{self.grid.source}: column {self.grid.format_column(index)} has no value, and so no mean. "
                "Leave it out with features.",
                ("missing",),
            )
        fill = self.training.get_mean(column) if self.training else _compute_mean(column, numbers, position, len(gaps))
        self.mean_fills.append(replace(fill, line_numbers=tuple(self.grid.rows[gap].line for gap in gaps)))
        return fill.mean

    def _code_categories(self, index: int, column: InputColumn) -> list[tuple[int, ...]]:
        grid, cells = self.grid, self.grid.get_cells(index)
        known_indices = {"0": 0, "1": 1} if self.training and len(column.categories) == 2 else {}
        if not known_indices.keys().isdisjoint(map(fold_category, column.categories)):
            known_indices = {}
        known_indices |= {fold_category(category): position for position, category in enumerate(column.categories)}
        category_indices = {cell: known_indices.get(fold_category(cell)) for cell in dict.fromkeys(cells)}
        for cell in (cell for cell, category_index in category_indices.items() if category_index is None):
            row = grid.rows[cells.index(cell)]
            if not is_missing(cell):
                remedy = f"Use one of: {', '.join(map(quote_text, column.categories[:20]))}."
                raise grid.create_error(row, index, f"{quote_text(cell)} does not occur in the training data", remedy)
            if not self.fills_gaps:
                raise create_missing_error(grid, row, index, cell)
        row_categories = [category_indices[cell] for cell in cells]
        mode_index = 0
        if None in row_categories:
            mode_index = max(range(len(column.categories)), key=row_categories.count)
            if self.training:
                mode_index = column.word_coding.find_mode_index(self.training.inputs.numerators)
            lines = tuple(row.line for row, category in zip(grid.rows, row_categories, strict=True) if category is None)
            self.category_fills.append(CategoryFill(column.name, lines, column.categories[mode_index]))
        codes = [column.word_coding.get_code(position) for position in range(len(column.categories))]
        return [codes[mode_index if category is None else category] for category in row_categories]
