"""The sections of a solution, from the theory onwards."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

from derive.document.latex_values import elide_items, format_latex_number, format_matrix
from derive.document.localizer import Localizer
from derive.document.matrix_displays import MAX_DISPLAY_WIDTH
from derive.document.nodes import (
    Block,
    DisplayMath,
    Heading,
    Latex,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    join_sentences,
)
from derive.document.plain_text import measure_math
from derive.engine.family import SectionName
from derive.engine.interpreter import Step
from derive.engine.plan import Values
from derive.engine.problem import Layout
from derive.engine.sections.matrices import format_vector_values
from derive.engine.sections.steps import build_equation_block
from derive.families.radial import plans
from derive.families.radial.figures import draw_feature_space, draw_input_space
from derive.families.radial.formulas import TOTAL_ERROR, Network
from derive.families.radial.plans import RadialResult
from derive.families.radial.precision import measure_parameter_error
from derive.families.radial.problem import RadialProblem
from derive.families.radial.statement import build_formulas
from derive.families.radial.tables import (
    MAX_ENTRY_COUNT,
    build_feature_tables,
    build_output_tables,
    build_weight_tables,
)
from derive.symbolic.quantity import QuantityRef
from derive.symbolic.value import Value
from derive.tabular.decimals import round_decimals
from derive.tabular.matrix import Matrix

_MAX_SYSTEM_ROWS, _MAX_PIVOT_STEPS, _MAX_LISTED_PARAMETERS = 8, 5, 12
_MAX_ROUNDING_UNITS = 10  # of the last decimal, in an output of an exact fit


def _format_system(network: Network, values: Values, localizer: Localizer) -> DisplayMath:
    """Format the equations as A w = r. With several output units, w and r have a column for each."""
    notation, units = localizer.notation, network.output_units
    texts = {ref: notation.format_value(ref, values[ref]) for ref in network.coefficients.refs}
    unknowns = [map(notation.format_symbol, network.list_unknowns(unit)) for unit in units]
    right_sides = [[notation.format_value(ref, values[ref]) for ref in unit.right_side.refs] for unit in units]
    matrices = [
        network.coefficients.collect_values(texts),
        *(list(zip(*m, strict=True)) for m in (unknowns, right_sides)),
    ]
    for max_column_count in (_MAX_SYSTEM_ROWS, 4, 3):
        latex = "{} {} = {}".format(*(format_matrix(rows, _MAX_SYSTEM_ROWS, max_column_count) for rows in matrices))
        if measure_math(latex) <= MAX_DISPLAY_WIDTH:
            return DisplayMath(latex)
    return DisplayMath(format_matrix(matrices[0], _MAX_SYSTEM_ROWS, 3))


def _describe_step(problem: RadialProblem, step: Step, localizer: Localizer) -> RichText:
    network, phase, notation = problem.network, step.plan.phase, localizer.notation
    if phase in (plans.FEATURES, plans.PREDICTION):
        vector = format_vector_values(network.inputs, step.before, notation, MAX_ENTRY_COUNT)
        return localizer.format_message("step.inputs", inputs=Latex(rf"\mathbf{{x}} = {vector}"))
    if phase is plans.PIVOT:
        pivot = step.plan.position["pivot"]
        unknown = notation.format_symbol(network.output_units[0].weights.get_ref(pivot))
        return localizer.format_message("radial.why.pivot", unknown=unknown, pivot=pivot)
    return localizer.format_message("radial.why.substitution") if phase is plans.SUBSTITUTION else ()


def build_step(problem: RadialProblem, step: Step, localizer: Localizer) -> list[Block]:
    network, phase = problem.network, step.plan.phase
    remark: RichText = ()
    if phase is plans.SUBSTITUTION and problem.free_unknowns:
        unknowns = network.list_unknowns(network.output_units[0])
        symbols = [localizer.notation.format_symbol(unknowns[number - 1]) for number in sorted(problem.free_unknowns)]
        remark = localizer.format_message("radial.why.free", unknowns=symbols)
    given = _describe_step(problem, step, localizer)
    block = build_equation_block(step, localizer, problem.layout, given, remark)
    has_system = phase in (plans.EQUATIONS, plans.PIVOT)
    return [block, _format_system(network, step.after, localizer)] if has_system else [block]


def _build_row_steps(problem: RadialProblem, steps: Sequence[Step], localizer: Localizer) -> list[Block]:
    return [*build_step(problem, step, localizer) for step in (steps[:1] if problem.layout is Layout.TABLE else steps)]


def _generate_theory(result: RadialResult, localizer: Localizer) -> Iterator[Block]:
    yield Heading(localizer.format_message("radial.heading.method"))
    yield Paragraph(localizer.format_message("radial.idea"))
    yield Paragraph(localizer.format_message("radial.derivation"), ParagraphStyle.LEAD)
    yield from build_formulas(result.problem, localizer)


def _generate_steps(result: RadialResult, localizer: Localizer) -> Iterator[Block]:
    problem = result.problem
    yield Heading(localizer.format_message("radial.heading.features"))
    yield from _build_row_steps(problem, result.list_steps(plans.FEATURES), localizer)
    yield from build_feature_tables(result, localizer)
    yield Heading(localizer.format_message("radial.heading.solve"))
    pivot_steps: list[Step | None] = [*result.list_steps(plans.PIVOT)]
    if len(pivot_steps) > _MAX_PIVOT_STEPS:
        pivot_steps[1:-1] = [None]
    for step in [
        *result.list_steps(plans.EQUATIONS),
        *pivot_steps,
        *result.list_steps(plans.SUBSTITUTION, plans.OUTPUTS),
    ]:
        yield from (
            build_step(problem, step, localizer) if step else [Paragraph(localizer.format_message("radial.why.rest"))]
        )


def _list_assignments(pairs: Sequence[tuple[QuantityRef, str]], localizer: Localizer) -> list[Latex]:
    assignments = [f"{localizer.notation.format_symbol(ref)} = {text}" for ref, text in pairs]
    return [Latex(latex or r"\ldots") for latex in elide_items(assignments, _MAX_LISTED_PARAMETERS)]


def describe_weights(network: Network, values: Values, localizer: Localizer) -> RichText:
    pairs = [(ref, localizer.notation.format_value(ref, values[ref])) for ref in network.parameter_refs]
    return localizer.format_message("radial.outcome.weights", weights=_list_assignments(pairs, localizer))


def _describe_accuracy(
    result: RadialResult, outputs: Sequence[Sequence[Value]], targets: Matrix | None, localizer: Localizer
) -> RichText:
    if not result.problem.has_classes or targets is None:
        return ()
    right_count = sum(result.list_verdicts(outputs, list(targets)))
    return localizer.format_message("radial.outcome.right", right=right_count, rows=len(targets))


def _format_total_error(result: RadialResult, localizer: Localizer) -> Latex:
    """Format the sum of squared errors. It is printed as 0 only if rounding explains every error."""
    total_error, problem = result.values[TOTAL_ERROR.get_ref()], result.problem
    errors = [
        float(target - output.number)
        for targets, outputs in zip(problem.targets, result.outputs, strict=True)
        for target, output in zip(targets, outputs, strict=True)
    ]
    if total_error.text == "0" and max(map(abs, errors)) > _MAX_ROUNDING_UNITS * 10.0**-problem.decimals:
        return format_latex_number(sum(error**2 for error in errors), 3)
    return localizer.notation.format_value(TOTAL_ERROR.get_ref(), total_error)


def describe_outcome(result: RadialResult, localizer: Localizer) -> RichText:
    return join_sentences(
        describe_weights(result.problem.network, result.values, localizer),
        localizer.format_message("radial.outcome.error", error=_format_total_error(result, localizer)),
        _describe_accuracy(result, result.outputs, result.problem.targets, localizer),
    )


def _generate_outcome(result: RadialResult, localizer: Localizer) -> Iterator[Block]:
    problem = result.problem
    yield Heading(localizer.format_message("heading.outcome"))
    yield Panel(PanelStyle.RESULT, [Paragraph(describe_outcome(result, localizer))])
    if measure_parameter_error(problem, result.values) > Fraction(1, 10**problem.decimals):
        texts = (format_latex_number(round_decimals(n, problem.decimals)) for n in problem.unrounded_parameters)
        weights = _list_assignments(list(zip(problem.network.parameter_refs, texts, strict=True)), localizer)
        yield Paragraph(localizer.format_message("radial.outcome.unrounded", weights=weights), ParagraphStyle.NOTE)
    if len(problem.network.parameter_refs) > _MAX_LISTED_PARAMETERS:
        yield from build_weight_tables(result, localizer)
    yield from build_output_tables(result, problem.rows.data, result.outputs, localizer)
    feature_space = draw_feature_space(result, localizer, problem.network.row_count, True)
    yield Panel(PanelStyle.ROW, [draw_input_space(problem, localizer), feature_space])


def _generate_test(result: RadialResult, localizer: Localizer) -> Iterator[Block]:
    if test := result.problem.rows.test:
        yield Heading(localizer.format_message("heading.test"))
        accuracy = _describe_accuracy(result, result.test_outputs, test.targets, localizer)
        yield Paragraph(join_sentences(localizer.format_message("test.new_rows"), accuracy))
        yield from _build_row_steps(result.problem, result.list_steps(plans.PREDICTION), localizer)
        yield from build_output_tables(result, test, result.test_outputs, localizer)


SECTION_BUILDERS: Mapping[SectionName, Callable[[RadialResult, Localizer], Iterator[Block]]] = {
    SectionName.THEORY: _generate_theory,
    SectionName.STEPS: _generate_steps,
    SectionName.OUTCOME: _generate_outcome,
    SectionName.TEST: _generate_test,
}
