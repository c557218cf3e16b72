"""A formula or a worked line as LaTeX, in the reader's notation."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from derive.document.latex_values import convert_number_text
from derive.document.nodes import EquationRow, Latex
from derive.document.notation import Notation
from derive.engine.interpreter import Line
from derive.symbolic.formula import Formula
from derive.symbolic.printers.base import Slots
from derive.symbolic.printers.latex import LatexMode, LatexPrinter
from derive.symbolic.printers.python import TemplateFunction, compile_template
from derive.symbolic.program import Branch, Equation, compile_formula
from derive.symbolic.quantity import Expr, Quantity, get_quantity, get_ref, is_quantity

_MAX_UNROLLED_OPERANDS = 7  # a formula with more keeps its Σ when it is stated in general
_RESULT_SIGNS = {True: "= ", False: r"\approx "}  # by whether the result is exact


class LatexOperand(NamedTuple):
    """What fills a placeholder: alone, as a term or factor, and as the base of a power."""

    text: str
    term: str
    base: str

    @property
    def negated(self) -> str:
        return "(0)" if self.text == "0" else self.term


@lru_cache(maxsize=4096)
def create_number_operand(text: str) -> LatexOperand:
    latex, is_negative = convert_number_text(text), text[0] == "-"
    return LatexOperand(
        latex, f"({latex})" if is_negative else latex, f"({latex})" if is_negative or "/" in text else latex
    )


@lru_cache(maxsize=4096)
def create_symbol_operand(symbol: str) -> LatexOperand:
    return LatexOperand(symbol, symbol, f"({symbol})" if "^" in symbol or r"\frac" in symbol else symbol)


@lru_cache(maxsize=1024)
def get_assignment_sign(formula: Formula) -> str:
    """Return ← for a formula that reads its own target, which is no equation, and = otherwise."""
    return r"\leftarrow" if any(case.value.has(formula.target) for case in formula.cases) else "="


def format_result(latex: str, is_exact: bool) -> str:
    return _RESULT_SIGNS[is_exact] + latex


@lru_cache(maxsize=1024)
def _build_templates(formula: Formula, branch: Branch, negated: frozenset[Quantity]) -> tuple[str, TemplateFunction]:
    """Build the templates of a line in symbols and in numbers."""
    symbols, numbers = (
        LatexPrinter(branch.slots, mode, branch.index_values, negated)
        for mode in (LatexMode.SYMBOLS, LatexMode.NUMBERS)
    )
    case, negate = branch.case, formula.quantity in negated
    expression = formula.function_form if case.condition and formula.function_form is not None else case.value
    condition = rf" \quad [{numbers.print_condition(case.condition)}]" if case.condition else ""
    number_template = numbers.print_expression(expression, negate) + condition
    return symbols.print_expression(expression, negate), compile_template(number_template)


@lru_cache(maxsize=2048)
def _format_symbolic_parts(
    equation: Equation, branch: Branch, notation: Notation
) -> tuple[str, str, TemplateFunction, bool]:
    """Format what is the same at every step: the left side, the formula, and the template for the numbers.

    Also return whether the line is a constant with its condition, which then stands in place of the result.
    """
    formula, case = equation.formula, branch.case
    symbol_template, fill_numbers = _build_templates(formula, branch, notation.negated)
    right = symbol_template.format(*[create_symbol_operand(notation.format_symbol(ref)) for ref in equation.operands])
    left = notation.format_symbol(equation.target)
    is_constant_case = bool(case.condition) and case.value.is_Integer and formula.function_form is None
    is_redundant = right == left or not equation.operands
    return left, "" if is_redundant else f"{get_assignment_sign(formula)} {right}", fill_numbers, is_constant_case


def format_line(line: Line, notation: Notation, is_highlighted: bool = False) -> EquationRow:
    """Format symbol = formula = numbers = result."""
    left, formula, fill_numbers, is_constant_case = _format_symbolic_parts(line.equation, line.branch, notation)
    substituted, result = fill_numbers(line.operands), line.result.text
    # A decimal is the same in LaTeX; a fraction or a changed sign is not.
    if notation.negated or "/" in substituted or "/" in result:
        texts = map(notation.format_value_text, line.equation.operands, line.operands)
        substituted = fill_numbers(list(map(create_number_operand, texts)))
        result = notation.format_value(line.equation.target, line.result)
    if is_constant_case:
        return EquationRow(left, "", "", "= " + substituted, is_highlighted)
    substituted = "" if substituted == result else "= " + substituted
    parts = (left, formula, substituted, _RESULT_SIGNS[line.is_exact] + result, is_highlighted)
    return tuple.__new__(EquationRow, parts)  # in a third of the time of EquationRow(...)


def _fill_symbols(template: str, slots: Slots, notation: Notation) -> Latex:
    return Latex(template.format(*(create_symbol_operand(notation.format_symbol(ref)) for ref in slots)))


def format_expression(expression: Expr, notation: Notation, negate: bool = False) -> Latex:
    """Format `expression` in symbols. A sum keeps its Σ."""
    printer = LatexPrinter({}, LatexMode.GENERAL, negated=notation.negated)
    return _fill_symbols(printer.print_expression(expression, negate), printer.slots, notation)


def format_equality_chain(expressions: Sequence[Expr], notation: Notation) -> Latex:
    """Format a = b = c in symbols. If the first is shown with the opposite sign, so are the others."""
    negate = is_quantity(expressions[0]) and get_quantity(expressions[0]) in notation.negated
    return Latex(" = ".join(dict.fromkeys(format_expression(part, notation, negate) for part in expressions)))


def format_general_formula(formula: Formula, notation: Notation) -> Latex:
    """Format `formula` with its target's indices free."""
    is_long = compile_formula(formula).operand_count > _MAX_UNROLLED_OPERANDS
    printer = LatexPrinter({}, LatexMode.GENERAL if is_long else LatexMode.SYMBOLS, negated=notation.negated)
    left, negate = notation.format_symbol(get_ref(formula.target)), formula.quantity in notation.negated
    if not formula.cases[0].condition:
        right = _fill_symbols(printer.print_expression(formula.cases[0].value, negate), printer.slots, notation)
        return Latex(f"{left} {get_assignment_sign(formula)} {right}")
    rows = (
        f"{printer.print_expression(case.value, negate)} & {printer.print_condition(case.condition)}"
        for case in formula.cases
    )
    cases = rf"\begin{{cases}} {_fill_symbols(r' \\ '.join(rows), printer.slots, notation)} \end{{cases}}"
    function_form = left if formula.function_form is None else format_expression(formula.function_form, notation)
    right_parts = [*([function_form] if function_form != left else []), cases]
    return Latex(f"{left} {get_assignment_sign(formula)} {' = '.join(right_parts)}")
