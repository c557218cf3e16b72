"""The truth table, its inequalities, a network's weights and its check, as tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from derive.document.localizer import Localizer
from derive.document.nodes import Latex, Table, TableStyle
from derive.document.tables import CellContent, Column, build_tables, create_index_column
from derive.engine.interpreter import Step
from derive.engine.sections.equations import format_expression
from derive.engine.sections.steps import build_value_columns
from derive.families.design.formulas import OUTPUT, TOTAL, Network, create_linear_form
from derive.families.design.plans import get_output
from derive.families.design.synthesis import TruthTable
from derive.symbolic.quantity import Quantity, QuantityRef

_MAX_ROW_COUNT, _MAX_HIDDEN_COLUMNS = 32, 8


def format_condition(coefficients: Sequence[int], target: int, localizer: Localizer) -> Latex:
    """Format the condition on one unit whose weights and bias have `coefficients`."""
    form = create_linear_form(coefficients, Network(len(coefficients) - 1, 0).output_refs)
    return _format_comparison(format_expression(form, localizer.notation), target)


def _format_comparison(left: str, target: int) -> Latex:
    return Latex(f"{left} > 0" if target else rf"{left} \le 0")


def _select_rows(table: TruthTable, required_indices: Sequence[int] = ()) -> list[int]:
    """Select the indices of all rows, or of evenly spaced ones and `required_indices`."""
    # An odd stride varies every input.
    stride = -(-len(table.inputs) // _MAX_ROW_COUNT) | 1
    return sorted({*range(0, len(table.inputs), stride), *required_indices})


def _build_row_tables(
    table: TruthTable, indices: Sequence[int], columns: Sequence[Column], caption_key: str | None, localizer: Localizer
) -> list[Table]:
    """Build the rows at `indices`: their inputs, their target and then `columns`."""
    format_message = localizer.format_message
    inputs = [
        Column(Latex(f"x_{{{number}}}"), [Latex(column[index]) for index in indices], format_message("column.inputs"))
        for number, column in enumerate(zip(*table.inputs, strict=True), 1)
    ]
    targets = Column(Latex("t"), [Latex(table.targets[index]) for index in indices], format_message("column.target"))
    key = caption_key if len(indices) == len(table.inputs) else "caption.some_rows"
    caption = format_message(key, shown=len(indices), rows=len(table.inputs)) if key else ()
    key_column = create_index_column(format_message("design.column.row"), (index + 1 for index in indices))
    return build_tables(key_column, [*inputs, targets, *columns], caption)


def build_truth_tables(table: TruthTable, localizer: Localizer, is_complete: bool) -> list[Table]:
    indices = range(len(table.inputs)) if is_complete else _select_rows(table)
    return _build_row_tables(table, indices, [], "design.caption.table", localizer)


def build_condition_tables(
    table: TruthTable, checks: Sequence[Step], conflicting_indices: Sequence[int], localizer: Localizer
) -> list[Table]:
    """Build each row's inequality. With the `checks` of a single unit, show that it holds."""
    indices = _select_rows(table, conflicting_indices)
    conditions = [format_condition((*table.inputs[index], 1), table.targets[index], localizer) for index in indices]
    highlights = [index in conflicting_indices for index in indices]
    columns = [Column(localizer.format_message("column.condition"), conditions, highlights=highlights)]
    if checks:
        cells = [_format_comparison(checks[n].after[TOTAL.get_ref()].text, get_output(checks[n])) for n in indices]
        columns.append(Column(localizer.format_message("design.column.substituted"), cells))
    return _build_row_tables(table, indices, columns, None, localizer)


def _build_step_columns(quantity: Quantity, steps: Sequence[Step], key: str, localizer: Localizer) -> list[Column]:
    rows, heading = [step.after for step in steps], localizer.format_message(key)
    return build_value_columns(quantity.refs, rows, heading, localizer.notation, _MAX_HIDDEN_COLUMNS)


def build_hidden_tables(
    table: TruthTable, network: Network, checks: Sequence[Step], localizer: Localizer
) -> list[Table]:
    indices = _select_rows(table)
    columns = _build_step_columns(network.hidden_outputs, [checks[n] for n in indices], "column.hidden", localizer)
    return _build_row_tables(table, indices, columns, "design.caption.hidden", localizer)


def build_check_tables(
    table: TruthTable, network: Network, checks: Sequence[Step], localizer: Localizer
) -> list[Table]:
    """Build the outputs for the rows. Wrong ones are highlighted."""
    wrong_indices = [index for index, step in enumerate(checks) if get_output(step) != table.targets[index]]
    indices = _select_rows(table, wrong_indices[:_MAX_ROW_COUNT])
    steps = [checks[index] for index in indices]
    (outputs,) = _build_step_columns(OUTPUT, steps, "column.output", localizer)
    columns = [
        *_build_step_columns(network.hidden_outputs, steps, "column.hidden", localizer),
        *_build_step_columns(TOTAL, steps, "column.sum", localizer),
        replace(outputs, highlights=[index in wrong_indices for index in indices]),
    ]
    return _build_row_tables(table, indices, columns, "design.caption.check", localizer)


def build_hidden_weight_tables(
    network: Network, format_cell: Callable[[QuantityRef], CellContent], localizer: Localizer, field_width: float = 0
) -> list[Table]:
    """Build a row for each hidden unit. `field_width` is not 0 if the cells are to be written in."""
    units = range(1, network.hidden_count + 1)
    headers = [*(f"w_{{j{number}}}" for number in range(1, network.input_count + 1)), "b_{j}"]
    columns = [
        Column(Latex(header), list(map(format_cell, refs)), min_width=field_width)
        for header, refs in zip(headers, zip(*map(network.list_hidden_refs, units), strict=True), strict=True)
    ]
    key_column = Column(Latex("j"), list(map(Latex, units)))
    style = TableStyle.FIELDS if field_width else TableStyle.GRID
    return build_tables(key_column, columns, localizer.format_message("design.caption.weights"), style, False)


def build_weight_tables(
    network: Network, format_cell: Callable[[QuantityRef], CellContent], localizer: Localizer, field_width: float = 0
) -> list[Table]:
    """Build the weights of the hidden units, if there are any, and of the output unit."""
    columns = [
        Column(localizer.notation.format_symbol(ref), [format_cell(ref)], min_width=field_width)
        for ref in network.output_refs
    ]
    key_column = Column((), [localizer.format_message("design.heading.output")])
    style = TableStyle.FIELDS if field_width else TableStyle.GRID
    hidden = build_hidden_weight_tables(network, format_cell, localizer, field_width) if network.hidden_count else []
    return [*hidden, *build_tables(key_column, columns, style=style, is_mirrored=False)]
