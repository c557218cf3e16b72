"""The theory, the worked steps, the summary and the outcome of a convolution problem."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from derive.document.latex_values import elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    EquationBlock,
    EquationGroup,
    EquationRow,
    Figure,
    Heading,
    Latex,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    join_sentences,
)
from derive.document.notation import Notation
from derive.document.tables import Column, build_tables
from derive.engine.interpreter import Line, Step
from derive.engine.plan import Values
from derive.engine.problem import Layout
from derive.engine.sections.equations import format_line
from derive.engine.sections.steps import format_stage_label, format_step_title, group_step_lines
from derive.engine.sections.trends import describe_loss_change
from derive.families.convolution.arrays import build_array_blocks, format_entries
from derive.families.convolution.backward import ERROR, LOSS, WINNER
from derive.families.convolution.figures import draw_window
from derive.families.convolution.layers import Layer, LayerType
from derive.families.convolution.plans import (
    BACKWARD_PHASE,
    FORWARD_PHASE,
    LOSS_PHASE,
    SIZE_PHASE,
    TOTAL_PHASE,
    generate_size_plans,
    generate_value_plans,
)
from derive.families.convolution.problem import ConvolutionProblem, ConvolutionResult
from derive.families.convolution.statement import (
    build_formulas,
    build_layer_columns,
    format_layer_type,
    format_shape_latex,
)
from derive.symbolic.quantity import Quantity

_MAX_LINES = 25  # of one quantity; more are elided
_MAX_TERMS = 30  # in a line; more are elided
_MAX_SYMBOL_COUNT, _MAX_FIRST_SYMBOL_COUNT = 4, 19  # past which a line, or a quantity's first, has only numbers


def build_theory(problem: ConvolutionProblem, localizer: Localizer[Any]) -> Iterator[Block]:
    types = dict.fromkeys(layer.type for layer in problem.layers)
    ideas = [f"convolution.idea.{name}" for name in (*types, *["gradient"] * bool(problem.loss))]
    yield Heading(localizer.format_message("convolution.heading.theory"))
    yield Paragraph(join_sentences(*map(localizer.format_message, ideas)))
    yield from build_formulas(list(generate_size_plans(problem)), localizer)
    if problem.has_image:
        yield Paragraph(localizer.format_message("convolution.theory.values"), ParagraphStyle.LEAD)
        yield from build_formulas(list(generate_value_plans(problem)), localizer)


def _format_row(line: Line, is_first: bool, notation: Notation, step: Step) -> EquationRow:
    target, operand_count = line.equation.target, len(line.operands)
    row = format_line(line, notation, target in step.before and step.before[target].text != line.result.text)
    if operand_count > (_MAX_FIRST_SYMBOL_COUNT if is_first else _MAX_SYMBOL_COUNT) or not line.branch.case.value:
        row = row._replace(formula="")
    if len(terms := row.substituted.split(" + ")) <= _MAX_TERMS:
        return row
    shown_terms = () if line.equation.formula.stage is LOSS else elide_items(terms, _MAX_TERMS)
    return row._replace(substituted=" + ".join(term or r"\cdots" for term in shown_terms))


def _group_lines(step: Step, localizer: Localizer[Any], max_line_count: int) -> Iterator[EquationGroup]:
    """Group the lines by stage, and elide them by quantity, since a max-pool has a formula for each cell."""
    for stage, stage_lines in groupby(step.lines, lambda line: line.equation.formula.stage):
        rows = []
        for _, members in groupby(stage_lines, lambda line: line.equation.target.quantity):
            lines = sorted(members, key=lambda line: line.equation.target.indices[:1])
            rows += [
                _format_row(line, line is lines[0], localizer.notation, step) if line else EquationRow(r"\vdots")
                for line in (elide_items(lines, max_line_count) if max_line_count > 1 else lines[:1])
            ]
        yield EquationGroup(format_stage_label(stage, localizer), rows)


def _get_layer(problem: ConvolutionProblem, step: Step) -> Layer | None:
    return problem.layers[step.plan.position["layer"] - 1] if step.plan.position else None


def _build_arrays(quantities: Sequence[Quantity], values: Values, notation: Notation) -> Iterator[Block]:
    return build_array_blocks(((array, format_entries(array, values, notation)) for array in quantities), notation)


def build_step(problem: ConvolutionProblem, step: Step, localizer: Localizer[Any]) -> Iterator[Block]:
    layer, title = _get_layer(problem, step), format_step_title(step.plan, localizer)
    given = format_layer_type(layer, localizer) if layer else ()
    if step.plan.phase in (SIZE_PHASE, TOTAL_PHASE):
        yield EquationBlock([rows.group for rows in group_step_lines(step, localizer)], title, given)
        return
    if layer and step.plan.phase is FORWARD_PHASE and layer.input is not layer.source:
        key = "convolution.why.flatten" if layer.type is LayerType.DENSE else "convolution.why.pad"
        yield Paragraph(localizer.format_message(key, layer=layer.number), ParagraphStyle.LEAD)
        yield from _build_arrays([layer.input], step.after, localizer.notation)
    groups = list(_group_lines(step, localizer, _MAX_LINES if problem.layout is Layout.NARRATIVE else 1))
    if layer and step.plan.phase is BACKWARD_PHASE:
        groups.insert(0, EquationGroup(remark=localizer.format_message(f"convolution.why.{layer.type}")))
    yield EquationBlock(groups, title, given)
    results = (line.equation.target.quantity for line in step.lines if line.equation.formula.stage is not WINNER)
    arrays = [quantity for quantity in dict.fromkeys(results) if len(quantity.refs) > 1]
    yield from _build_arrays(arrays, step.after, localizer.notation)


def draw_step(problem: ConvolutionProblem, step: Step, localizer: Localizer[Any]) -> list[Figure]:
    layer = _get_layer(problem, step)
    if layer and step.plan.phase is FORWARD_PHASE and layer.type is not LayerType.DENSE:
        return [draw_window(layer, step.after, localizer)]
    return []


def build_steps(result: ConvolutionResult, localizer: Localizer[Any]) -> Iterator[Block]:
    problem = result.problem
    heading_keys = {SIZE_PHASE: "sizes", TOTAL_PHASE: "sizes", FORWARD_PHASE: "forward"}
    for key, steps in groupby(result.trace.steps, lambda step: heading_keys.get(step.plan.phase, "gradient")):
        if key != "sizes" or problem.layout is Layout.NARRATIVE:
            yield Heading(localizer.format_message(f"convolution.heading.{key}"))
            for step in steps:
                yield from build_step(problem, step, localizer)
                yield from draw_step(problem, step, localizer)


def build_summary(problem: ConvolutionProblem, localizer: Localizer[Any]) -> Iterator[Block]:
    layers = problem.layers
    if len(layers) > 1 or problem.layout is not Layout.NARRATIVE:
        key_column, type_column = build_layer_columns(layers, localizer)
        cells = {
            "shape": [format_shape_latex(layer.shape) for layer in layers],
            "parameters": [Latex(layer.parameter_count) for layer in layers],
        }
        columns = [Column(localizer.format_message(f"convolution.stage.{key}"), cells[key]) for key in cells]
        yield Heading(localizer.format_message("convolution.heading.summary"))
        yield from build_tables(key_column, [type_column, *columns])


def describe_outcome(result: ConvolutionResult, localizer: Localizer[Any]) -> RichText:
    problem = result.problem
    shape = format_shape_latex(problem.layers[-1].shape)
    sizes = localizer.format_message("convolution.outcome.sizes", shape=shape, count=problem.parameter_count)
    if not problem.loss:
        return sizes
    plans = (plan for plan in generate_value_plans(problem) if plan.phase in (FORWARD_PHASE, LOSS_PHASE))
    return join_sentences(
        sizes, describe_loss_change(problem, plans, ERROR.get_ref(), result.trace.final_values, localizer)
    )


def build_outcome(result: ConvolutionResult, localizer: Localizer[Any]) -> Iterator[Block]:
    problem = result.problem
    blocks: list[Block] = [Paragraph(describe_outcome(result, localizer))]
    if problem.has_image:
        quantities = [*layer.parameters for layer in problem.layers] if problem.loss else [problem.layers[-1].output]
        blocks += _build_arrays(quantities, result.trace.final_values, localizer.notation)
    yield Heading(localizer.format_message("heading.outcome"))
    yield Panel(PanelStyle.RESULT, blocks)
