"""The theory, the worked steps, the summary and the outcome of a graph problem."""

from collections.abc import Iterator, Sequence
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    EquationBlock,
    EquationGroup,
    EquationRow,
    Heading,
    Latex,
    Panel,
    PanelStyle,
    Paragraph,
    RichText,
    Table,
    join_sentences,
)
from derive.document.tables import Column, build_tables
from derive.engine.interpreter import Line, Step
from derive.engine.plan import Values
from derive.engine.problem import Layout
from derive.engine.sections.optimizers import describe_optimizer
from derive.engine.sections.steps import format_step_title, group_step_lines
from derive.engine.sections.trends import describe_change
from derive.families.graph.descent_plot import plot_descent
from derive.families.graph.diagram import draw_graph
from derive.families.graph.formulas import GRADIENT, LOCAL, OPTIMIZER_STAGES, SEED, VALUE, create_optimizer_symbols
from derive.families.graph.graph import Graph
from derive.families.graph.operations import has_corner
from derive.families.graph.problem import GraphProblem
from derive.families.graph.solver import GraphResult, list_corner_nodes
from derive.families.graph.statement import build_chain_rule, build_update_formulas
from derive.symbolic.formula import Stage
from derive.symbolic.quantity import Quantity

_MAX_TABLE_ROWS = 30


def build_theory(problem: GraphProblem, localizer: Localizer[Any]) -> Iterator[Block]:
    yield Heading(localizer.format_message("graph.heading.theory"))
    yield Paragraph(localizer.format_message("graph.theory.idea"))
    yield from build_chain_rule(problem, localizer)
    if problem.iteration_count:
        idea = describe_optimizer(problem.optimizer, localizer, create_optimizer_symbols(problem.graph))
        yield Paragraph(join_sentences(localizer.format_message("graph.theory.descent"), idea))
        yield from build_update_formulas(problem, localizer)


def _remove_repeated_parts(row: EquationRow) -> EquationRow:
    """Remove a part that only repeats the next, as the formula does where a derivative is a number."""
    substituted = "" if row.substituted == row.result else row.substituted
    is_repeated = row.formula in (row.substituted, row.result)
    return row._replace(formula="" if is_repeated else row.formula, substituted=substituted)


def _explain_stage(graph: Graph, stage: Stage, step: Step, localizer: Localizer[Any]) -> RichText:
    """Say why a stage's lines are as they are. After the first iteration only a corner is remarked on."""
    format_message, is_first = localizer.format_message, step.plan.position.get("iteration", 1) == 1
    if stage is LOCAL:
        corners = [Latex(node.quantity.latex) for node in list_corner_nodes(graph, step)]
        return join_sentences(
            format_message("graph.why.local") if is_first else (),
            format_message("graph.why.gate") if is_first and any(map(has_corner, graph.nodes)) else (),
            format_message("graph.why.corner", nodes=corners) if corners else (),
        )
    if not is_first or stage not in (SEED, GRADIENT):
        return ()
    values = [q for q in graph.differentiable_values if (q in graph.variables.values()) == (stage is GRADIENT)]
    shared = [Latex(quantity.latex) for quantity in values if len(graph.list_outgoing_edges(quantity)) > 1]
    return join_sentences(
        format_message("graph.why.backward") if stage is SEED else (),
        format_message("graph.why.shared", values=shared) if shared else (),
    )


def _format_point(graph: Graph, values: Values, localizer: Localizer[Any]) -> list[Latex]:
    assignments: list[Latex] = localizer.notation.format_assignments(
        (variable.get_ref() for variable in graph.variables.values()), values
    )
    return assignments


def _summarize_passes(step: Step, localizer: Localizer[Any]) -> Iterator[EquationGroup]:
    """State the results of the two passes without their lines, and then work the update."""
    refs = [line.equation.target for line in step.lines if line.equation.formula.stage in (VALUE, GRADIENT)]
    results = localizer.notation.format_assignments(refs, step.after)
    yield EquationGroup(remark=localizer.format_message("graph.why.passes", results=results))
    yield from (group for stage, group in group_step_lines(step, localizer) if stage in OPTIMIZER_STAGES)


def _generate_pass_groups(graph: Graph, step: Step, localizer: Localizer[Any]) -> Iterator[EquationGroup]:
    for stage, group in group_step_lines(step, localizer):
        rows = list(map(_remove_repeated_parts, group.rows))
        yield EquationGroup(group.label, rows, _explain_stage(graph, stage, step, localizer))


def build_step_block(graph: Graph, step: Step, localizer: Localizer[Any], is_brief: bool = False) -> EquationBlock:
    groups = list(_summarize_passes(step, localizer) if is_brief else _generate_pass_groups(graph, step, localizer))
    given = localizer.format_message("graph.step.given", point=_format_point(graph, step.before, localizer))
    return EquationBlock(groups, format_step_title(step.plan, localizer), given)


def _build_node_tables(result: GraphResult, localizer: Localizer[Any]) -> list[Table]:
    graph, values, format_message = result.problem.graph, result.initial_values, localizer.format_message
    quantities = [*graph.variables.values(), *(node.quantity for node in graph.nodes)]

    def format_value(quantity: Quantity) -> Latex:
        ref = quantity.get_ref()
        return localizer.notation.format_value(ref, values[ref]) if ref in values else Latex("")

    columns = [
        Column(format_message("graph.column.value"), list(map(format_value, quantities))),
        Column(format_message("graph.column.gradient"), [format_value(graph.get_gradient(q)) for q in quantities]),
    ]
    key_column = Column(format_message("graph.column.node"), [Latex(quantity.latex) for quantity in quantities])
    return build_tables(key_column, columns, format_message("graph.caption.nodes"))


def _build_iteration_tables(steps: Sequence[Step], stages: Sequence[Stage], localizer: Localizer[Any]) -> list[Table]:
    """Build a row for each of `steps`, or for an even selection, with the lines of `stages` as columns."""
    stride = -(-len(steps) // _MAX_TABLE_ROWS)
    rows = [step for index, step in enumerate(steps) if index % stride == 0 or step is steps[-1]]

    def build_column(line: Line) -> Column:
        ref, stage = line.equation.target, line.equation.formula.stage
        heading = localizer.format_message(stage.heading_key or stage.label_key)
        cells = [localizer.notation.format_value(ref, step.after[ref]) for step in rows]
        return Column(localizer.notation.format_symbol(ref), cells, heading)

    numbers = [Latex(step.plan.position["iteration"]) for step in rows]
    return build_tables(
        Column(localizer.format_message("graph.column.iteration"), numbers),
        [build_column(line) for line in steps[0].lines if line.equation.formula.stage in stages],
        localizer.format_message("graph.caption.iterations" if stride == 1 else "graph.caption.some_iterations"),
    )


def build_steps(result: GraphResult, localizer: Localizer[Any]) -> Iterator[Block]:
    problem, steps = result.problem, result.trace.steps
    if not steps:
        return
    yield Heading(localizer.format_message("graph.heading.steps"))
    figures = draw_graph(problem.graph, result.initial_values, localizer)
    if problem.layout is Layout.TABLE and not problem.iteration_count:
        yield from _build_node_tables(result, localizer)
        yield from figures
        return
    opening_count = 1 if problem.iteration_count else 2
    yield from (build_step_block(problem.graph, step, localizer) for step in steps[:opening_count])
    yield from figures or _build_node_tables(result, localizer)
    if problem.layout is Layout.NARRATIVE:
        yield from (build_step_block(problem.graph, step, localizer, True) for step in steps[opening_count:])


def build_summary(result: GraphResult, localizer: Localizer[Any]) -> Iterator[Block]:
    problem = result.problem
    if problem.iteration_count:
        shown_stages = OPTIMIZER_STAGES if problem.layout is Layout.TABLE else [OPTIMIZER_STAGES.update]
        yield Heading(localizer.format_message("graph.heading.summary"))
        yield from _build_iteration_tables(result.all_steps, [VALUE, GRADIENT, *shown_stages], localizer)
        yield plot_descent(problem.graph, result.all_steps, localizer)


def describe_outcome(result: GraphResult, localizer: Localizer[Any]) -> RichText:
    problem, values, notation = result.problem, result.initial_values, localizer.notation
    graph, output = problem.graph, problem.graph.output.get_ref()
    if not problem.iteration_count:
        gradient_refs = (graph.get_gradient(variable).get_ref() for variable in graph.variables.values())
        value, gradients = (notation.format_assignments(refs, values) for refs in ([output], gradient_refs))
        return localizer.format_message("graph.outcome.gradient", value=value, gradients=gradients)
    point = _format_point(graph, result.trace.final_values, localizer)
    reached = localizer.format_message("graph.outcome.reached", count=problem.iteration_count, point=point)
    if result.final_value is None:
        return join_sentences(reached, localizer.format_message("graph.outcome.undefined"))
    change = describe_change("graph.outcome", output, values[output], result.final_value, localizer)
    return join_sentences(reached, change)


def build_outcome(result: GraphResult, localizer: Localizer[Any]) -> Iterator[Block]:
    yield Heading(localizer.format_message("heading.outcome"))
    yield Panel(PanelStyle.RESULT, [Paragraph(describe_outcome(result, localizer))])
