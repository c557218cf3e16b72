"""What a solution and a sheet share: the statement, the conventions and the formulas in symbols."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from sympy import evaluate

from derive.document.latex_values import format_latex_number
from derive.document.localizer import Localizer
from derive.document.math_parser import MathSyntaxError
from derive.document.matrix_displays import MAX_DISPLAY_WIDTH
from derive.document.nodes import Block, DisplayMath, Latex, Paragraph, ParagraphStyle, join_sentences
from derive.document.plain_text import measure_math
from derive.engine.family import Convention
from derive.engine.optimizers.formulas import generate_update_formulas
from derive.engine.sections.equations import format_general_formula
from derive.engine.sections.optimizers import list_optimizer_conventions
from derive.engine.sections.steps import build_formula_list
from derive.families.graph.diagram import draw_graph
from derive.families.graph.formulas import (
    OPTIMIZER_STAGES,
    build_forward_program,
    create_optimizer_symbols,
    create_update_target,
)
from derive.families.graph.notation import choose_letter, format_name, format_tree
from derive.families.graph.problem import GraphProblem
from derive.families.graph.syntax import Operation
from derive.symbolic.quantity import Quantity

_CONVENTION_KEYS = {
    Operation.SIGMOID: "sigmoid",
    Operation.LOG: "log",
    Operation.RELU: "relu",
    Operation.ABS: "abs",
    Operation.MAX: "tie",
    Operation.MIN: "tie",
}


def _format_assignments(numbers: Mapping[str, Fraction]) -> list[Latex]:
    return [Latex(f"{format_name(name)} = {format_latex_number(number)}") for name, number in numbers.items()]


def _fits_line(latex: str) -> bool:
    try:
        return measure_math(latex) <= MAX_DISPLAY_WIDTH
    except MathSyntaxError:  # it is nested too deeply to be typeset
        return False


def build_statement(problem: GraphProblem, localizer: Localizer[Any], is_complete: bool) -> Iterator[Block]:
    graph, format_message = problem.graph, localizer.format_message
    definition = f"{graph.output.latex} = {format_tree(graph.definition.tree)}"
    is_displayed = _fits_line(definition)
    if is_displayed:
        yield Paragraph(format_message("graph.problem.function"), ParagraphStyle.LEAD)
        yield DisplayMath(definition)
    point = _format_assignments(problem.variables)
    formulas = build_forward_program(graph).formulas
    yield Paragraph(
        join_sentences(
            format_message(
                "graph.problem.nodes" if is_displayed else "graph.problem.only_nodes",
                nodes=[format_general_formula(f, localizer.notation) for f in formulas],
            ),
            format_message("graph.problem.constants", values=_format_assignments(problem.constants))
            if problem.constants
            else (),
            format_message("graph.problem.minimise", point=point, count=problem.iteration_count)
            if problem.iteration_count
            else format_message("graph.problem.point", point=point),
        )
    )
    if is_complete and not problem.iteration_count:
        yield from draw_graph(graph, None, localizer)


def list_conventions(problem: GraphProblem, localizer: Localizer[Any]) -> Iterator[Convention]:
    format_message, operations = localizer.format_message, {node.operation for node in problem.graph.nodes}
    keys = dict.fromkeys(key for operation, key in _CONVENTION_KEYS.items() if operation in operations)
    if keys:
        yield Convention(
            "graph.term.functions", join_sentences(*(format_message(f"graph.convention.{key}") for key in keys))
        )
    if problem.iteration_count:
        yield Convention("term.rate", format_message("graph.convention.rate", value=problem.rate))
        yield Convention("term.update", format_message("graph.convention.update"))
        yield from list_optimizer_conventions(problem.optimizer, localizer, create_optimizer_symbols(problem.graph))


def build_chain_rule(problem: GraphProblem, localizer: Localizer[Any]) -> Iterator[Block]:
    graph = problem.graph
    names = [*graph.variables, *graph.constants]
    output, value, consumer = graph.output.latex, choose_letter("acr", names), choose_letter("bds", names)
    introduction = localizer.format_message("graph.theory.chain_rule", a=Latex(value), b=Latex(consumer))
    yield Paragraph(introduction, ParagraphStyle.LEAD)
    yield DisplayMath(
        rf"\frac{{\partial {output}}}{{\partial {value}}} = \sum_{{{consumer}}} "
        rf"\frac{{\partial {output}}}{{\partial {consumer}}} \frac{{\partial {consumer}}}{{\partial {value}}}"
    )


def build_update_formulas(problem: GraphProblem, localizer: Localizer[Any]) -> Iterator[Block]:
    graph = problem.graph
    parameter = Quantity("parameter", latex=r"\theta")
    with evaluate(False):
        targets, symbols = [create_update_target(graph, parameter)], create_optimizer_symbols(graph)
        formulas = list(generate_update_formulas(problem.optimizer.update_rule, targets, symbols, OPTIMIZER_STAGES))
    yield Paragraph(localizer.format_message("graph.theory.update"), ParagraphStyle.LEAD)
    yield build_formula_list(formulas, localizer)
