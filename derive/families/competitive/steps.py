"""The worked steps, and the table of each epoch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from derive.document.latex_values import elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    EquationBlock,
    EquationRow,
    Heading,
    Latex,
    Paragraph,
    ParagraphStyle,
    RichText,
    Table,
    Text,
)
from derive.document.tables import Column, build_tables, create_index_column
from derive.engine.interpreter import Line, Step
from derive.engine.problem import Layout
from derive.engine.sections.equations import LatexOperand, create_number_operand, create_symbol_operand, format_result
from derive.engine.sections.matrices import format_vector_values
from derive.engine.sections.steps import build_value_columns, format_step_title, group_step_lines
from derive.families.competitive.formulas import COMPETITION, DECAY, DISTANCE, TARGET, UPDATE, WINNER, Network
from derive.families.competitive.plans import TRAINING, CompetitiveResult, get_winner
from derive.families.competitive.problem import CompetitiveProblem
from derive.families.competitive.tables import MAX_ENTRY_COUNT, format_label, format_unit_symbol, format_unit_vector
from derive.symbolic.printers.latex import LatexMode, LatexPrinter

_MAX_MOVED_UNIT_COUNT = 9  # whose updates are shown as vectors
_MAX_TABULATED_UNIT_COUNT = 4  # whose weights each have a column


def _group_updates(step: Step) -> dict[int, list[Line]]:
    """Group the update's lines by unit."""
    lines = (line for line in step.lines if line.equation.formula.stage == UPDATE)
    return {unit: list(group) for unit, group in groupby(lines, lambda line: line.equation.target.indices[0])}


def _format_vector_update(network: Network, unit: int, line: Line, step: Step, localizer: Localizer) -> EquationRow:
    """Format the update of one unit from the formula of its `line`, with a vector in place of each element."""
    notation, symbols, numbers = localizer.notation, [], []
    for ref, value in zip(line.equation.operands, line.operands, strict=True):
        if ref.quantity is network.weights:
            symbol, vector = format_unit_symbol(unit), format_unit_vector(network, unit, step.before)
        elif ref.quantity is network.inputs:
            symbol = notation.format_array_symbol(network.inputs)
            vector = format_vector_values(network.inputs, step.before, notation, MAX_ENTRY_COUNT)
        else:
            symbol, vector = notation.format_symbol(ref), None
        symbols.append(create_symbol_operand(symbol))
        is_scalar = vector is None or network.input_count == 1
        numbers.append(create_number_operand(value.text) if is_scalar else LatexOperand(*[str(vector)] * 3))
    formula, substituted = (
        LatexPrinter(line.branch.slots, mode).print_expression(line.branch.case.value).format(*operands)
        for mode, operands in ((LatexMode.SYMBOLS, symbols), (LatexMode.NUMBERS, numbers))
    )
    is_exact = all(own_line.is_exact for own_line in _group_updates(step)[unit])
    result = format_result(format_unit_vector(network, unit, step.after), is_exact)
    return EquationRow(format_unit_symbol(unit), rf"\leftarrow {formula}", f"= {substituted}", result, True)


def _explain_update(problem: CompetitiveProblem, step: Step, localizer: Localizer) -> RichText:
    network, winner, labels = problem.network, get_winner(step.after), problem.prototypes.labels
    if labels:
        is_match = step.after[network.unit_classes.get_ref(winner)].number == step.after[TARGET.get_ref()].number
        key = f"competitive.why.{'attract' if is_match else 'repel'}"
        return localizer.format_message(key, unit=winner, label=format_label(labels[winner - 1], localizer))
    neighbours = [unit for unit in _group_updates(step) if unit != winner]
    shown_units = [unit or (Text("…"),) for unit in elide_items(neighbours, _MAX_MOVED_UNIT_COUNT)]
    key = f"competitive.why.{'neighbours' if neighbours else 'alone'}"
    return localizer.format_message(key, unit=winner, units=shown_units)


def _describe_tie(network: Network, step: Step, localizer: Localizer) -> RichText:
    distances = [value.number for value in network.distances.collect_values(step.after)]
    return localizer.format_message("competitive.why.tie") if distances.count(min(distances)) > 1 else ()


def _describe_row(problem: CompetitiveProblem, step: Step, localizer: Localizer) -> RichText:
    vector = format_vector_values(problem.network.inputs, step.before, localizer.notation, MAX_ENTRY_COUNT)
    inputs, labels = Latex(rf"\mathbf{{x}} = {vector}"), problem.data.labels
    if labels and problem.network.is_supervised and step.plan.phase is TRAINING:
        label = format_label(labels[step.plan.position["sample"] - 1], localizer)
        return localizer.format_message("competitive.step.given", inputs=inputs, label=label)
    return localizer.format_message("step.inputs", inputs=inputs)


def build_step(problem: CompetitiveProblem, step: Step, localizer: Localizer) -> EquationBlock:
    """Build one step. The update is in vectors in the matrix layout, and where several units move."""
    network, groups = problem.network, []
    for stage, group in group_step_lines(step, localizer):
        if stage == COMPETITION:
            group = replace(group, remark=_describe_tie(network, step, localizer))
        elif stage == DECAY:
            group = replace(group, remark=localizer.format_message("competitive.why.decay"))
        elif stage == UPDATE:
            updates = _group_updates(step)
            if problem.layout is Layout.MATRIX or len(updates) > 1:
                rows = [
                    _format_vector_update(network, unit, updates[unit][0], step, localizer)
                    if unit
                    else EquationRow(r"\vdots")
                    for unit in elide_items(updates, _MAX_MOVED_UNIT_COUNT)
                ]
                group = replace(group, rows=rows)
            group = replace(group, remark=_explain_update(problem, step, localizer))
        groups.append(group)
    return EquationBlock(groups, format_step_title(step.plan, localizer), _describe_row(problem, step, localizer))


def _build_weight_columns(network: Network, steps: Sequence[Step], localizer: Localizer) -> list[Column]:
    heading = localizer.format_message("column.new_weights")
    if network.unit_count > _MAX_TABULATED_UNIT_COUNT:
        vectors = [format_unit_vector(network, get_winner(step.after), step.after) for step in steps]
        return [Column(Latex(r"\mathbf{w}_{J}"), vectors, heading)]
    return [
        Column(
            format_unit_symbol(unit),
            [format_unit_vector(network, unit, step.after) for step in steps],
            heading,
            [unit in _group_updates(step) for step in steps],
        )
        for unit in range(1, network.unit_count + 1)
    ]


def _build_epoch_tables(network: Network, epoch: int, steps: Sequence[Step], localizer: Localizer) -> list[Table]:
    values, notation = [step.after for step in steps], localizer.notation
    columns = [
        *build_value_columns(network.distances.refs, values, localizer.format_message(DISTANCE.label_key), notation),
        *build_value_columns(WINNER.refs, values, localizer.format_message(COMPETITION.label_key), notation),
        *_build_weight_columns(network, steps, localizer),
    ]
    samples = (step.plan.position["sample"] for step in steps)
    key_column = create_index_column(localizer.format_message("column.example"), samples)
    return build_tables(key_column, columns, localizer.format_message("caption.epoch", epoch=epoch))


def generate_steps_section(result: CompetitiveResult, localizer: Localizer) -> Iterator[Block]:
    problem = result.problem
    for epoch, group in groupby(result.trace.steps, lambda step: step.plan.position["epoch"]):
        steps = list(group)
        yield Heading(localizer.format_message("heading.epoch", epoch=epoch))
        if problem.layout is not Layout.TABLE:
            yield from (build_step(problem, step, localizer) for step in steps)
        yield from _build_epoch_tables(problem.network, epoch, steps, localizer)
        if problem.layout is Layout.TABLE and (epoch == 1 or problem.rate_decay != 1):
            yield Paragraph(localizer.format_message("step.in_full"), ParagraphStyle.LEAD)
            yield build_step(problem, steps[-1 if problem.rate_decay != 1 else 0], localizer)
