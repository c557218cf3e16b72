"""The statement of a design problem, and its conventions."""

import re
from collections.abc import Iterator, Sequence

from derive.document.localizer import Localizer
from derive.document.nodes import Block, DisplayMath, Latex, Paragraph, ParagraphStyle, RichText, join_sentences
from derive.engine.family import Convention
from derive.engine.sections.data import build_preparation_blocks, describe_assumptions, describe_input_names
from derive.families.design.expressions import (
    Operation,
    format_expression,
    get_operator_latex,
    parse_expression,
    walk_expression,
)
from derive.families.design.problem import DesignProblem
from derive.families.design.tables import build_truth_tables

_INPUT_SYMBOL = re.compile(r"[xX]_?(\d+)")


def _describe_names(names: Sequence[str], symbols: Sequence[Latex], localizer: Localizer) -> RichText:
    """Say which symbol stands for each name, unless the names are x1, x2, … already."""
    numbers = [match and match[1] for match in map(_INPUT_SYMBOL.fullmatch, names)]
    if numbers == [str(number) for number in range(1, len(names) + 1)]:
        return ()
    return describe_input_names(symbols, names, localizer)


def _list_input_symbols(problem: DesignProblem, localizer: Localizer) -> list[Latex]:
    return list(map(localizer.notation.format_symbol, problem.network.inputs.refs))


def build_expression(problem: DesignProblem, localizer: Localizer) -> DisplayMath:
    """Build the expression: in its own variables if each is a Latin capital, and otherwise in the inputs' symbols."""
    assert problem.expression is not None and problem.names is not None
    has_letters = all(re.fullmatch("[A-Z]", name) for name in problem.names)
    symbols = dict(
        zip(problem.names, problem.names if has_letters else _list_input_symbols(problem, localizer), strict=True)
    )
    latex = format_expression(parse_expression(problem.expression), symbols.__getitem__, get_operator_latex)
    return DisplayMath(f"t = {latex}")


def _describe_operators(text: str, localizer: Localizer) -> RichText:
    operations = (node for node in walk_expression(parse_expression(text)) if isinstance(node, Operation))
    entries = [
        localizer.format_message("design.operator", symbol=Latex(get_operator_latex(key)), name=key.name)
        for key in dict.fromkeys(operation.operator for operation in operations)
        if key.name not in get_operator_latex(key)
    ]
    return localizer.format_message("design.operators", operators=entries) if entries else ()


def build_statement(problem: DesignProblem, localizer: Localizer, is_complete: bool) -> Iterator[Block]:
    symbols, source = _list_input_symbols(problem, localizer), problem.source
    names = _describe_names(problem.names or (), symbols, localizer)
    if problem.expression is not None:
        false = -1 if problem.is_bipolar else 0
        yield Paragraph(localizer.format_message("design.task.expression", false=false), ParagraphStyle.LEAD)
        yield build_expression(problem, localizer)
        yield Paragraph(join_sentences(_describe_operators(problem.expression, localizer), names))
        return
    assumptions = describe_assumptions(source.assumptions, localizer) if source else None
    task = localizer.format_message("design.task.table")
    yield Paragraph(join_sentences(task, names, assumptions))
    yield from build_preparation_blocks(source.preparation, symbols, localizer) if source else ()
    yield from build_truth_tables(problem.table, localizer, is_complete)


def generate_conventions(problem: DesignProblem, localizer: Localizer) -> Iterator[Convention]:
    bipolar = localizer.format_message("design.conventions.bipolar") if problem.is_bipolar else None
    yield Convention("term.activation", join_sentences(localizer.format_message("design.conventions.step"), bipolar))
    yield Convention("term.bias", localizer.format_message("design.conventions.bias"))
    yield Convention("design.term.answer", localizer.format_message("design.conventions.many"))
