"""The printers from a formula to the LaTeX that a reader sees. Literal braces are doubled for `str.format`."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sympy import Add, Indexed, S, Sum
from sympy.core.function import AppliedUndef

from derive.symbolic.indices import IndexValues, evaluate_index
from derive.symbolic.printers.base import Form, FormulaPrinter, Slots, Term, split_outer_limit
from derive.symbolic.quantity import Expr, Index, Quantity, QuantityRef, get_ref

MAX_UNROLLED_TERMS = 12  # a longer sum shows its first three terms and its last
_MAX_DENOMINATOR_TERMS = 5  # a longer sum follows a slash, because a fraction cannot wrap
_RELATIONS = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne"}
_CALL_TEMPLATES = {
    "sqrt": r"\sqrt{{%s}}",
    "abs": r"\left|%s\right|",
    "floor": r"\left\lfloor %s\right\rfloor",
    "log": r"\ln(%s)",
    "argmin": r"\arg\min(%s)",
    "argmax": r"\arg\max(%s)",
}


class LatexMode(Enum):
    SYMBOLS = auto()  # factors stand side by side, and sums are written out
    NUMBERS = auto()  # factors have a × between them
    GENERAL = auto()  # as SYMBOLS, but a sum of several terms keeps its Σ


def format_index(index: Index) -> str:
    """Print an integer or an expression of index symbols."""
    if isinstance(index, int):
        return str(index)
    ordered_index = Add(*index.as_ordered_terms(), evaluate=False)
    return LatexPrinter({}, LatexMode.SYMBOLS).print_expression(ordered_index)


class LatexPrinter(FormulaPrinter):
    def __init__(
        self,
        slots: Slots,
        mode: LatexMode,
        index_values: IndexValues = frozendict(),
        negated: Collection[Quantity] = (),
    ) -> None:
        super().__init__(slots, index_values, negated)
        self.mode = mode

    def _keeps_sigma(self, total: Expr) -> bool:
        _, *bounds = total.limits[-1]
        lower, upper = (evaluate_index(bound, self.index_values) for bound in bounds)
        is_numeric = isinstance(lower, int) and isinstance(upper, int)
        return not is_numeric or (self.mode is LatexMode.GENERAL and upper > lower)

    def list_sum_terms(self, total: Expr, negate: bool) -> list[Term]:
        limit, summand = split_outer_limit(total)
        if self._keeps_sigma(total):
            return [self._print_sigma(limit, summand, negate)]
        values = self.get_sum_range(limit)
        if len(values) <= MAX_UNROLLED_TERMS:
            return super().list_sum_terms(total, negate)
        *opening, last = (
            self.list_summand_terms(summand, limit[0], value, negate) for value in (*values[:3], values[-1])
        )
        return [*(term for terms in opening for term in terms), Term(False, r"\cdots"), *last]

    def _print_sigma(self, limit: Expr, summand: Expr, negate: bool) -> Term:
        """The limits are printed unless the index covers a whole axis of the arrays that it indexes."""
        index, lower, upper = limit
        sizes = {
            size
            for array in summand.atoms(Indexed)
            for own_index, size in zip(array.indices, array.shape, strict=True)
            if own_index == index
        }
        lower, upper = (evaluate_index(bound, self.index_values) for bound in (lower, upper))
        scripts = f"_{{{{{index.name}}}}}"
        if lower != 1 or sizes != {upper}:
            scripts = f"_{{{{{index.name} = {format_index(lower)}}}}}^{{{{{format_index(upper)}}}}}"
        outer_values = self.index_values
        self.index_values = {symbol: value for symbol, value in outer_values.items() if symbol != index}
        terms = self.list_terms(summand, negate)
        self.index_values = outer_values
        is_negative, text = terms[0] if len(terms) == 1 else (False, f"[{self.join_terms(terms)}]")
        return Term(is_negative, rf"\sum{scripts} {text}")

    def print_product(self, numerator: list[Expr], denominator: list[Expr]) -> str:
        if not denominator:
            return self._join_factors(numerator)
        if all(factor.is_Integer for factor in denominator) and not any(factor.is_Integer for factor in numerator):
            coefficient = self._print_fraction([], denominator)
            return (
                f"{coefficient}{self._get_separator(numerator[0])}{self._join_factors(numerator)}"
                if numerator
                else coefficient
            )
        return self._print_fraction(numerator, denominator)

    def _get_separator(self, factor: Expr) -> str:
        """Return the sign before `factor`. Juxtaposition is not used where a digit could follow."""
        while factor.is_Pow or isinstance(factor, Sum):
            if isinstance(factor, Sum) and self._keeps_sigma(factor):
                break
            factor = factor.base if factor.is_Pow else factor.function
        starts_with_digit = factor.is_Rational or factor in self.index_values
        is_product_with_number = factor.is_Mul and any(not part.is_Indexed for part in factor.args)
        return r" \times " if self.mode is LatexMode.NUMBERS or starts_with_digit or is_product_with_number else " "

    def _join_factors(self, factors: list[Expr]) -> str:
        text = ""
        for position, factor in enumerate(factors, 1):
            printed = self.print_factor(factor)
            if isinstance(factor, Sum) and position < len(factors) and r"\sum" in printed and printed[0] != "(":
                printed = self.add_brackets(printed)
            text += (self._get_separator(factor) if text else "") + printed
        return text or "1"

    def _is_long_sum(self, factor: Expr) -> bool:
        if not isinstance(factor, Sum) or self._keeps_sigma(factor):
            return False
        return _MAX_DENOMINATOR_TERMS < len(self.get_sum_range(factor.limits[-1])) <= MAX_UNROLLED_TERMS

    def _print_fraction(self, numerator: list[Expr], denominator: list[Expr]) -> str:
        if len(denominator) == 1 and self._is_long_sum(denominator[0]):
            return f"{self._join_factors(numerator)} / {self.print_factor(denominator[0])}"
        return rf"\frac{{{{{self.print_divisor(numerator)}}}}}{{{{{self.print_divisor(denominator)}}}}}"

    def print_factor(self, factor: Expr) -> str:
        if factor.is_Derivative and factor.derivative_count == 1:
            top, bottom = (self.print_placeholder(part, Form.TEXT) for part in (factor.expr, factor.variables[0]))
            return rf"\frac{{{{\partial {top}}}}}{{{{\partial {bottom}}}}}"
        if isinstance(factor, AppliedUndef):
            return f"{factor.name}({self.print_expression(*factor.args)})"
        return super().print_factor(factor)

    def print_power(self, base: Expr, exponent: Expr) -> str:
        if exponent == S.Half:
            return super().print_power(base, exponent)
        power = (
            f"{exponent.p}/{exponent.q}" if exponent.is_Rational and exponent.q > 1 else self.print_expression(exponent)
        )
        return "{{" + self.print_power_operand(base, exponent) + "}}^{{" + power + "}}"

    def print_index(self, index: Expr) -> str:
        return super().print_index(index) if index in self.index_values else str(index.name)

    def print_relation(self, operator: str) -> str:
        return _RELATIONS.get(operator, operator)

    def print_conjunction(self) -> str:
        return r",\quad "

    def print_call(self, name: str, arguments: Sequence[str]) -> str:
        if len(arguments) > MAX_UNROLLED_TERMS:
            arguments = [*arguments[:3], r"\ldots", arguments[-1]]
        return _CALL_TEMPLATES.get(name, rf"\{name}(%s)") % r",\, ".join(arguments)


class ArrayOperand(NamedTuple):
    ref: QuantityRef
    is_transposed: bool


class MatrixPrinter(LatexPrinter):
    """Prints a formula for a whole vector or matrix, in which a sum over an index is a matrix product.

    `supports_expression` says whether a formula has such a form. Vectors are columns.
    """

    def __init__(
        self, slots: Slots, mode: LatexMode, axes: tuple[Index, ...], negated: Collection[Quantity] = ()
    ) -> None:
        super().__init__(slots, mode, negated=negated)
        self.axes = axes

    def _is_matrix_product(self, total: Expr) -> bool:
        (index, *_), *other_limits = total.limits
        _, factors, denominator = self.split_product(total.function)
        if other_limits or denominator or len(factors) != 2 or not all(factor.is_Indexed for factor in factors):
            return False
        (left, right), row = (factor.indices for factor in factors), self.axes[0]
        is_whole = total.limits[0][1:] == (1, factors[0].shape[left.index(index)]) if index in left else False
        return (
            is_whole
            and set(left) == {row, index}
            and sorted(right, key=str) == sorted((index, *self.axes[1:]), key=str)
        )

    def _is_elementwise(self, expression: Expr) -> bool:
        if isinstance(expression, Sum):
            return self._is_matrix_product(expression)
        if expression.is_Indexed:
            return bool(expression.indices == self.axes)
        if expression.is_Mul and len(self.axes) == 2:
            _, factors, denominator = self.split_product(expression)
            arrays = [factor for factor in factors if factor.has(Indexed)]
            if [getattr(array, "indices", None) for array in arrays] == [self.axes[:1], self.axes[1:]]:
                return not any(factor.has(Indexed) for factor in denominator)
        if expression.is_Add and not all(term.has(Indexed) for term in expression.args) and len(self.axes) == 2:
            return False  # a scalar added to a matrix could be read as a multiple of the identity
        if expression.is_Pow and len(self.axes) == 2 and expression.has(Indexed):
            return False  # it would be read as a matrix power
        return expression not in self.axes and all(map(self._is_elementwise, expression.args))

    def supports_expression(self, expression: Expr) -> bool:
        has_free_axes = 1 <= len(self.axes) <= 2 and not any(isinstance(axis, int) for axis in self.axes)
        return has_free_axes and self._is_elementwise(expression)

    def list_operands(self) -> list[ArrayOperand]:
        """List the operand of each placeholder that has been printed."""
        row, column = self.axes[0], self.axes[1:]
        return [
            ArrayOperand(ref, ref.indices[1:] == (row,) or (bool(column) and ref.indices[:1] == column))
            for ref in self.slots
        ]

    def list_sum_terms(self, total: Expr, negate: bool) -> list[Term]:
        is_negative, factors, _ = self.split_product(total.function)
        return [Term(is_negative ^ negate, " ".join(map(self.print_factor, factors)))]

    def print_product(self, numerator: list[Expr], denominator: list[Expr]) -> str:
        arrays = [factor for factor in numerator if factor.has(Indexed)]
        if not arrays or any(factor.has(Indexed) for factor in denominator):
            return (
                super().print_product(numerator, denominator)
                if not arrays
                else self._print_fraction(numerator, denominator)
            )
        scalars = [factor for factor in numerator if not factor.has(Indexed)]
        is_outer = len(self.axes) == 2 and all(
            array.is_Indexed and len(get_ref(array).indices) == 1 for array in arrays
        )
        joined = (" " if is_outer else r" \odot ").join(
            f"({self.print_factor(array)})" if isinstance(array, Sum) and len(arrays) > 1 else self.print_factor(array)
            for array in arrays
        )
        return f"{super().print_product(scalars, denominator)} {joined}" if scalars or denominator else joined
