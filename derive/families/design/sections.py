"""The sections of a solution, from the theory onwards."""

from collections.abc import Callable, Iterator, Mapping

from derive.document.latex_values import elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    EquationBlock,
    Heading,
    Latex,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    join_sentences,
)
from derive.engine.family import SectionName
from derive.engine.interpreter import Step
from derive.engine.problem import Layout
from derive.engine.sections.matrices import format_vector_values
from derive.engine.sections.steps import build_equation_block, build_formula_list
from derive.families.design import tables
from derive.families.design.figures import draw_network
from derive.families.design.formulas import Network, build_program
from derive.families.design.plans import DesignResult, get_output
from derive.families.design.problem import DesignProblem
from derive.families.design.synthesis import TruthTable
from derive.symbolic.inequalities import Contradiction

_MAX_LISTED_WEIGHTS = 10


def _list_output_weights(result: DesignResult, localizer: Localizer) -> list[Latex]:
    assignments = localizer.notation.format_assignments(result.problem.network.output_refs, result.trace.final_values)
    return [latex or Latex(r"\ldots") for latex in elide_items(assignments, _MAX_LISTED_WEIGHTS)]


def build_step(problem: DesignProblem, network: Network, step: Step, localizer: Localizer) -> EquationBlock:
    inputs = Latex(rf"\mathbf{{x}} = {format_vector_values(network.inputs, step.before, localizer.notation)}")
    target = Latex(f"t = {problem.table.targets[step.plan.position['sample'] - 1]}")
    given = localizer.format_message("step.given", inputs=inputs, target=target)
    return build_equation_block(step, localizer, problem.layout, given)


def _describe_contradiction(table: TruthTable, contradiction: Contradiction, localizer: Localizer) -> RichText:
    multipliers = dict(sorted(contradiction.multipliers.items()))

    def format_condition_sum(target: int) -> Latex:
        indices = (index for index in multipliers if table.targets[index] == target)
        rows = [[multipliers[index] * entry for entry in (*table.inputs[index], 1)] for index in indices]
        return tables.format_condition(list(map(sum, zip(*rows, strict=True))), target, localizer)

    factors = list(multipliers.values())
    return join_sentences(
        localizer.format_message("design.contradiction", rows=[index + 1 for index in multipliers]),
        localizer.format_message("design.multiplied", multipliers=factors) if max(factors) > 1 else None,
        localizer.format_message("design.sides", high=format_condition_sum(1), low=format_condition_sum(0)),
    )


def _generate_theory(result: DesignResult, localizer: Localizer) -> Iterator[Block]:
    yield Heading(localizer.format_message("design.heading.method"))
    yield Paragraph(localizer.format_message("design.idea"))
    yield build_formula_list(build_program(Network(result.problem.input_count, 0)).formulas, localizer)


def _generate_layers(result: DesignResult, localizer: Localizer) -> Iterator[Block]:
    problem, values, format_message = result.problem, result.trace.final_values, localizer.format_message
    network, construction = problem.network, problem.design.construction
    yield Heading(format_message("design.heading.hidden"))
    yield Paragraph(format_message(f"design.hidden.{construction}", units=network.hidden_count))
    yield build_formula_list(build_program(network).formulas, localizer)
    yield from tables.build_hidden_tables(problem.table, network, result.checks, localizer)
    yield Paragraph(format_message("design.hidden.weights"), ParagraphStyle.LEAD)
    yield from tables.build_hidden_weight_tables(network, lambda ref: Latex(values[ref].text), localizer)
    yield Heading(format_message("design.heading.output"))
    yield Paragraph(format_message(f"design.output.{construction}", weights=_list_output_weights(result, localizer)))


def _generate_steps(result: DesignResult, localizer: Localizer) -> Iterator[Block]:
    problem, contradiction = result.problem, result.problem.design.contradiction
    yield Heading(localizer.format_message("design.heading.conditions"))
    yield Paragraph(localizer.format_message("design.conditions"), ParagraphStyle.LEAD)
    if contradiction:
        yield from tables.build_condition_tables(problem.table, (), list(contradiction.multipliers), localizer)
        yield Paragraph(_describe_contradiction(problem.table, contradiction, localizer))
        yield from _generate_layers(result, localizer)
    else:
        yield from tables.build_condition_tables(problem.table, result.checks, (), localizer)
        yield Paragraph(localizer.format_message("design.chosen", weights=_list_output_weights(result, localizer)))
    yield Heading(localizer.format_message("design.heading.check"))
    for step in result.trace.steps[: 1 if problem.layout is Layout.TABLE else None]:
        yield build_step(problem, problem.network, step, localizer)
    yield from tables.build_check_tables(problem.table, problem.network, result.checks, localizer)


def describe_outcome(result: DesignResult, localizer: Localizer) -> RichText:
    hidden_count, targets = result.problem.network.hidden_count, result.problem.table.targets
    right_count = sum(get_output(step) == target for step, target in zip(result.checks, targets, strict=True))
    key = f"design.outcome.{'two' if hidden_count else 'one'}"
    return join_sentences(
        localizer.format_message(key, units=hidden_count, weights=_list_output_weights(result, localizer)),
        localizer.format_message("design.outcome.checked", right=right_count, rows=len(targets)),
    )


def _generate_outcome(result: DesignResult, localizer: Localizer) -> Iterator[Block]:
    yield Heading(localizer.format_message("heading.outcome"))
    yield Panel(PanelStyle.RESULT, [Paragraph(describe_outcome(result, localizer))])
    yield draw_network(result.problem.network, result.trace.final_values, localizer)


SECTION_BUILDERS: Mapping[SectionName, Callable[[DesignResult, Localizer], Iterator[Block]]] = {
    SectionName.THEORY: _generate_theory,
    SectionName.STEPS: _generate_steps,
    SectionName.OUTCOME: _generate_outcome,
}
