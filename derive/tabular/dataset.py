"""Read a table as inputs and targets, with a record of what was assumed and prepared."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from derive.errors import InputError
from derive.tabular.arrays import convert_to_grid, is_data_frame
from derive.tabular.assumptions import Assumption, AssumptionKind
from derive.tabular.cell_values import NumberSeparators, read_targets, reject_ambiguous_points
from derive.tabular.column_roles import ColumnRoles, assign_roles, find_columns
from derive.tabular.grid import Grid
from derive.tabular.input_coding import InputCoder, TrainingRows, drop_incomplete_rows, read_digit_strings
from derive.tabular.input_columns import InputColumn, count_target_bits, plan_input_columns
from derive.tabular.matrix import Matrix
from derive.tabular.numbers import DecimalSeparator, quote_text
from derive.tabular.options import ReadOptions, format_option
from derive.tabular.preparation import MissingPolicy, Preparation
from derive.tabular.rows import Row, has_decimal_commas
from derive.tabular.table import Table, read_table
from derive.tabular.training_layout import TrainingLayout
lazy from derive.tabular import orientation
lazy from derive.tabular.table_layout import find_layout, list_table_rows

__all__ = ["Dataset", "ReadOptions", "build_dataset", "read_dataset"]

_NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Dataset:
    inputs: Matrix
    labels: tuple[str, ...] | None  # the target as text, with one spelling for each class
    targets: Matrix | None  # only if the targets are all numbers
    names: tuple[str, ...] | None
    target_name: str | None
    assumptions: tuple[Assumption, ...]
    preparation: Preparation = field(default_factory=Preparation)
    layout: TrainingLayout = field(default_factory=TrainingLayout)
    line_numbers: tuple[int, ...] = field(default=(), compare=False)  # of each row, if missing values were filled

    def take_rows(self, indices: Sequence[int]) -> Dataset:
        return replace(
            self,
            inputs=self.inputs.take_rows(indices),
            labels=self.labels and tuple(self.labels[index] for index in indices),
            targets=self.targets and self.targets.take_rows(indices),
            line_numbers=self.line_numbers and tuple(self.line_numbers[index] for index in indices),
        )


def read_dataset(path: Path, options: ReadOptions = _NO_OPTIONS, training: Dataset | None = None) -> Dataset:
    """Read a data file. With `training`, its rows take that data set's columns, word codings and means."""
    table = read_table(
        path, encoding=options.encoding, sheet=options.sheet, delimiter=options.delimiter, transpose=options.transpose
    )
    try:
        return _read_table_dataset(table, options, training)
    except InputError as error:
        if options.sheet is not None or table.sheet is None or len(table.sheets) < 2:
            raise
        hint = f"This is sheet {quote_text(table.sheet)}; to read another, set {format_option('sheet')}."
        raise InputError(f"{error} {hint}", error.key_path) from None


def _orient_table(table: Table, options: ReadOptions) -> tuple[Table, Sequence[Row], Sequence[Row]]:
    """Return the table, its rows with one example in each, and the title rows that transposition dropped."""
    rows, structure = list_table_rows(table, options.skip), table.structure
    if structure.has_header is not None or options.transpose is False:
        return table, rows, []
    body = orientation.drop_title_rows(rows)
    if not (options.transpose or orientation.has_examples_in_columns(table.source, body, options)):
        return table, rows, []
    table = replace(table, structure=replace(structure, is_transposed=True, row_unit="transposed row"))
    return table, orientation.transpose_rows(table.source, body), rows[: len(rows) - len(body)]


def _list_file_assumptions(table: Table, options: ReadOptions) -> list[Assumption]:
    assumptions = []
    if options.sheet is None and table.sheet is not None and len(table.sheets) > 1:
        assumptions.append(Assumption(AssumptionKind.SHEET, (table.sheet,)))
    if table.structure.variable_names:
        assumptions.append(Assumption(AssumptionKind.VARIABLES, table.structure.variable_names))
    if table.detected_encoding:
        assumptions.append(Assumption(AssumptionKind.ENCODING, (table.detected_encoding,)))
    if table.structure.is_transposed and options.transpose is None:
        assumptions.append(Assumption(AssumptionKind.TRANSPOSED))
    return assumptions


def _read_table_dataset(table: Table, options: ReadOptions, training: Dataset | None) -> Dataset:
    table, rows, dropped_titles = _orient_table(table, options)
    states_header = options.header is not None or table.structure.has_header is not None
    if training and not states_header and training.layout.is_example(rows[0].cells):
        options = replace(options, header=False)
    grid, title_rows = find_layout(table, rows, options)
    assumptions = _list_file_assumptions(table, options)
    if title_lines := tuple(str(row.line) for row in (*dropped_titles, *title_rows)):
        assumptions.append(Assumption(AssumptionKind.TITLE, title_lines))
    if not states_header:
        assumptions.append(Assumption(AssumptionKind.NO_HEADER if grid.header is None else AssumptionKind.HEADER))
    separators = replace(_get_separators(options), grouped_texts=table.grouped_texts)
    if options.decimal is None:
        if table.decimal_comma and has_decimal_commas(grid.rows, table.delimiter):
            separators = replace(separators, decimal_comma=True)
            assumptions.append(Assumption(AssumptionKind.DECIMAL_COMMA))
        elif table.delimiter == ";":
            reject_ambiguous_points(grid)
        separators = separators.detect_grouping(grid.rows)
    target_count = table.structure.target_count
    if target_count is not None and options.target is None:
        options = replace(
            options, target=tuple(column + 1 for column in grid.columns[len(grid.columns) - target_count :])
        )
    dataset = _read_grid(grid, options, separators, training, drops_identifiers=target_count is None)
    return replace(dataset, assumptions=(*assumptions, *dataset.assumptions))


def build_dataset(
    inputs: object, targets: object | None = None, options: ReadOptions = _NO_OPTIONS, training: Dataset | None = None
) -> Dataset:
    """Read lists, arrays or data frames. Without `targets`, only a frame has a target column by default."""
    grid, is_frame = convert_to_grid("inputs", inputs), is_data_frame(inputs)
    if targets is not None and options.target:
        raise InputError("Both targets and a target column are given. Remove one of them.", ("target",))
    if targets is not None or (options.target is None and not is_frame):
        options = replace(options, target=())
    target_grid = None if targets is None else convert_to_grid("targets", targets)
    if target_grid and len(target_grid.rows) != len(grid.rows):
        raise InputError(
            f"The number of targets ({len(target_grid.rows)}) is not the number of rows of inputs "
            f"({len(grid.rows)}). Give one target for each row.",
            ("targets",),
        )
    drops_identifiers = is_frame and grid.header is not None
    return _read_grid(grid, options, _get_separators(options), training, drops_identifiers, target_grid)


def _get_separators(options: ReadOptions) -> NumberSeparators:
    if options.decimal is not None and options.decimal not in DecimalSeparator:
        raise InputError(f'decimal must be "point" or "comma", not {quote_text(str(options.decimal))}.', ("decimal",))
    return NumberSeparators(options.decimal == DecimalSeparator.COMMA, groups_thousands=options.decimal is not None)


def _drop_rows(
    grid: Grid,
    input_columns: Sequence[int],
    target_grid: Grid,
    target_columns: Sequence[int],
    policy: MissingPolicy | None,
) -> tuple[Grid, Grid, tuple[int, ...]]:
    """Drop the rows that `policy` does not keep from both grids. A missing target is never filled in."""
    if policy not in (MissingPolicy.DROP, MissingPolicy.MEAN):
        return grid, target_grid, ()
    target_grid, dropped_lines = drop_incomplete_rows(target_grid, target_columns)
    kept_lines = {row.line for row in target_grid.rows}
    grid = replace(grid, rows=[row for row in grid.rows if row.line in kept_lines])
    grid, input_lines = drop_incomplete_rows(grid, input_columns if policy == MissingPolicy.DROP else ())
    kept_lines.difference_update(input_lines)
    target_grid = replace(target_grid, rows=[row for row in target_grid.rows if row.line in kept_lines])
    return grid, target_grid, tuple(sorted(dropped_lines + input_lines))


def _choose_input_columns(
    grid: Grid, roles: ColumnRoles, options: ReadOptions, training: Dataset | None
) -> tuple[InputColumn, ...]:
    if training and len(training.layout.input_columns) == len(roles.inputs):
        return training.layout.input_columns
    categorical_columns = find_columns(grid, "categorical", options.categorical or ())
    input_columns = plan_input_columns(grid, roles.inputs, categorical_columns, options.split_digits)
    if training and any(column.categories for column in input_columns):
        names = ", ".join(column.name for column in training.layout.input_columns[:20])
        raise InputError(f"{grid.source}: the input columns differ from the training data's. Give these: {names}.")
    return input_columns


def _count_target_bits(grid: Grid, roles: ColumnRoles, options: ReadOptions, training: Dataset | None) -> int:
    """Return the length of the target column's bit strings, or 0. Targets that are given separately are not split."""
    if training:
        return training.layout.target_bit_count
    if not roles.targets or roles.targets[0] in find_columns(grid, "categorical", options.categorical or ()):
        return 0
    return count_target_bits(grid, roles.targets[0], options.split_digits)


def _read_bit_targets(grid: Grid, column: int, bit_count: int) -> tuple[tuple[str, ...], Matrix]:
    patterns = read_digit_strings(grid, column, bit_count)
    return tuple("".join(map(str, bits)) for bits in patterns), Matrix(tuple(patterns))


def _list_column_assumptions(
    grid: Grid, roles: ColumnRoles, input_columns: Sequence[InputColumn], target_bit_count: int, options: ReadOptions
) -> tuple[Assumption, ...]:
    target_kind = AssumptionKind.TARGETS if len(roles.targets) > 1 else AssumptionKind.TARGET
    split_columns = [column.name for column in input_columns if column.digit_count]
    split_columns += [grid.get_name(column) for column in roles.targets if target_bit_count]
    names = {
        target_kind: [grid.get_name(column) for column in roles.targets if options.target is None],
        AssumptionKind.DROPPED: [grid.get_name(column) for column in roles.dropped],
        AssumptionKind.SPLIT_DIGITS: split_columns if options.split_digits is None else [],
    }
    return tuple(Assumption(kind, tuple(values)) for kind, values in names.items() if values)


def _read_grid(
    grid: Grid,
    options: ReadOptions,
    separators: NumberSeparators,
    training: Dataset | None,
    drops_identifiers: bool,
    target_grid: Grid | None = None,
) -> Dataset:
    """Read the inputs from `grid`, and the targets from `target_grid` if they were given separately."""
    if training:
        grid = training.layout.restore_blank_columns(grid)
        options = training.layout.inherit_options(grid, options)
    roles = assign_roles(grid, options, drops_identifiers=drops_identifiers)
    target_columns = target_grid.columns if target_grid else roles.targets
    grid, target_grid, dropped_lines = _drop_rows(
        grid, roles.inputs, target_grid or grid, target_columns, options.missing
    )
    input_columns = _choose_input_columns(grid, roles, options, training)
    training_rows = TrainingRows(training.inputs, training.preparation) if training else None
    has_training_width = not training or sum(column.input_count for column in input_columns) == training.inputs.width
    coder = InputCoder(grid, separators, options.missing == MissingPolicy.MEAN and has_training_width, training_rows)
    inputs = coder.read_inputs(dict(zip(roles.inputs, input_columns, strict=True)))
    labels, targets = None, None
    target_bit_count = _count_target_bits(grid, roles, options, training) if len(target_columns) == 1 else 0
    if target_bit_count:
        labels, targets = _read_bit_targets(target_grid, target_columns[0], target_bit_count)
    elif target_columns:
        labels, targets = read_targets(target_grid, target_columns, separators)
    header = None if grid.header is None else tuple(grid.header)
    codings = tuple(column.word_coding for column in input_columns if column.categories and not training)
    return Dataset(
        inputs,
        labels,
        targets,
        None if grid.header is None else tuple(name for column in input_columns for name in column.list_input_names()),
        ", ".join(filter(None, map(target_grid.get_heading, target_columns))) or None,
        _list_column_assumptions(grid, roles, input_columns, target_bit_count, options),
        Preparation(
            codings,
            dropped_lines,
            tuple(coder.mean_fills),
            tuple(coder.category_fills),
            drops_only_missing_targets=bool(dropped_lines) and options.missing == MissingPolicy.MEAN,
        ),
        TrainingLayout(grid.columns, header, roles, input_columns, options.missing, target_bit_count),
        tuple(row.line for row in grid.rows) if coder.mean_fills or coder.category_fills else (),
    )
