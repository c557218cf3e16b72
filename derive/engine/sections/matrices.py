"""Whole vectors and matrices: their values, and the lines of one formula as a single equation."""

from collections.abc import Sequence

from derive.document.latex_values import NO_LIMIT, format_matrix, format_vector
from derive.document.nodes import EquationRow, Latex
from derive.document.notation import Notation
from derive.document.plain_text import measure_math
from derive.engine.interpreter import Line
from derive.engine.plan import Values
from derive.engine.sections.equations import (
    LatexOperand,
    create_number_operand,
    create_symbol_operand,
    format_result,
    get_assignment_sign,
)
from derive.symbolic.printers.base import Slots
from derive.symbolic.printers.latex import LatexMode, MatrixPrinter
from derive.symbolic.quantity import Quantity, get_ref

_MAX_MATRIX_WIDTH = 30  # ems
_MAX_ROW_COUNT, _MAX_COLUMN_COUNT = 10, 10


def format_vector_values(quantity: Quantity, values: Values, notation: Notation, max_count: int = 10) -> Latex:
    """Format a vector on one line: (1, 0, 1)."""
    return format_vector((notation.format_value(ref, values[ref]) for ref in quantity.refs), max_count)


def format_matrix_values(
    quantity: Quantity, values: Values, notation: Notation, is_transposed: bool = False, is_complete: bool = False
) -> Latex:
    """Format a matrix, or a vector as a column. Unless `is_complete`, one that does not fit is elided."""
    entries = quantity.collect_values({ref: notation.format_value(ref, values[ref]) for ref in quantity.refs})
    rows = entries if len(quantity.shape) == 2 else [[entry] for entry in entries]
    rows = list(zip(*rows, strict=True)) if is_transposed else rows
    if is_complete:
        return format_matrix(rows, NO_LIMIT, NO_LIMIT)
    latex = format_matrix(rows, _MAX_ROW_COUNT, _MAX_COLUMN_COUNT)
    return latex if measure_math(latex) <= _MAX_MATRIX_WIDTH else format_matrix(rows, _MAX_ROW_COUNT, 5)


def format_matrix_equation(lines: Sequence[Line], before: Values, notation: Notation) -> EquationRow | None:
    """Format the consecutive `lines` of one formula as one equation, or return None if it has no such form.

    `before` holds the values just before the first of the lines.
    """
    formula = lines[0].equation.formula
    quantity, axes = get_ref(formula.target)
    has_conditions = any(case.condition for case in formula.cases)
    expression = lines[0].branch.case.value if formula.function_form is None else formula.function_form
    if formula.function_form is None and (has_conditions or len({line.branch.case for line in lines}) > 1):
        return None
    # Elements that a guard skipped cannot appear in the equation, unless the guard tests one of its factors for 0.
    is_zero_guarded = all(test.rel_op == "!=" and test.rhs == 0 and expression.has(test.lhs) for test in formula.guard)
    if len(lines) < len(quantity.refs) and not (formula.guard and is_zero_guarded):
        return None
    slots: Slots = {}
    printers = [MatrixPrinter(slots, mode, axes, notation.negated) for mode in (LatexMode.SYMBOLS, LatexMode.NUMBERS)]
    if not printers[0].supports_expression(expression):
        return None
    templates = [printer.print_expression(expression, quantity in notation.negated) for printer in printers]
    symbols, numbers = [], []
    for ref, is_transposed in printers[0].list_operands():
        symbol = create_symbol_operand(notation.format_array_symbol(ref.quantity))
        symbols.append(create_symbol_operand(f"{{{symbol.base}}}^{{T}}") if is_transposed else symbol)
        if ref.indices:
            numbers.append(LatexOperand(*[format_matrix_values(ref.quantity, before, notation, is_transposed)] * 3))
        else:
            numbers.append(create_number_operand(notation.format_value_text(ref, before[ref])))
    result = format_matrix_values(
        quantity, {**before, **{line.equation.target: line.result for line in lines}}, notation
    )
    if max(map(measure_math, [result, *(operand.text for operand in numbers)])) > _MAX_MATRIX_WIDTH:
        return None
    left = notation.format_array_symbol(quantity)
    right, substituted = templates[0].format(*symbols), templates[1].format(*numbers)
    return EquationRow(
        left,
        "" if right == left else f"{get_assignment_sign(formula)} {right}",
        "" if substituted == result else f"= {substituted}",
        format_result(result, all(line.is_exact for line in lines)),
    )
