"""The printer that the others extend. By itself it prints calculator syntax.

It walks a tree in its author's order, unrolls sums, and leaves a numbered `str.format` placeholder for each
quantity. Numbers are put into the placeholders, never into the tree, where SymPy would reorder and merge them.
"""

import re
from collections.abc import Collection, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from sympy import Abs, Add, Integer, Max, Min, Mul, Pow, S, Sum, exp, floor, log, tanh

from derive.symbolic.functions import ArgMax, ArgMin
from derive.symbolic.indices import IndexValues, UnsupportedExpressionError, bind_ref, evaluate_index
from derive.symbolic.quantity import Expr, Quantity, QuantityRef, get_quantity, get_ref, is_quantity

type Slots = dict[QuantityRef, int]  # each operand's placeholder number

FUNCTION_NAMES = {
    exp: "exp",
    log: "log",
    tanh: "tanh",
    Abs: "abs",
    floor: "floor",
    Max: "max",
    Min: "min",
    ArgMin: "argmin",
    ArgMax: "argmax",
}
_LEADING_PLACEHOLDER = re.compile(r"^(\{\d+\.)term\}")


class Form(StrEnum):
    """The attribute of an operand that fills a placeholder."""

    TEXT = "text"  # the bare number
    TERM = "term"  # in brackets if negative; after a leading minus, the attribute `negated` brackets 0 too
    BASE = "base"  # the base of a power


class Term(NamedTuple):
    is_negative: bool
    text: str


class Product(NamedTuple):
    is_negative: bool
    numerator: list[Expr]
    denominator: list[Expr]


def split_outer_limit(total: Expr) -> tuple[Expr, Expr]:
    """Return a Sum's outermost limit, and the expression that is summed over it."""
    *inner_limits, outer_limit = total.limits
    return outer_limit, Sum(total.function, *inner_limits) if inner_limits else total.function


class FormulaPrinter:
    def __init__(
        self, slots: Slots, index_values: IndexValues = frozendict(), negated: Collection[Quantity] = ()
    ) -> None:
        """`index_values` binds free indices. A quantity in `negated` is printed as minus its opposite."""
        self.slots, self.index_values, self.negated = slots, dict(index_values), negated

    def print_expression(self, expression: Expr, negate: bool = False) -> str:
        is_negative, numerator, denominator = self.split_product(expression)
        if is_negative == negate and not denominator and len(numerator) == 1 and is_quantity(numerator[0]):
            return self.print_placeholder(numerator[0], Form.TEXT)
        return self.join_terms(self.list_terms(expression, negate))

    def print_condition(self, comparisons: Sequence[Expr]) -> str:
        """Print comparisons that must all hold. Those that share an operand are chained: 0 < z < 1."""
        text = self.print_comparison(comparisons[0]) if comparisons else ""
        for previous, comparison in pairwise(comparisons):
            if previous.rhs == comparison.lhs:
                text += f" {self.print_relation(comparison.rel_op)} {self.print_expression(comparison.rhs)}"
            else:
                text += self.print_conjunction() + self.print_comparison(comparison)
        return text

    def print_comparison(self, comparison: Expr) -> str:
        if not comparison.is_Relational:
            raise UnsupportedExpressionError(f"The condition {comparison} is not a comparison.")
        left, right = map(self.print_expression, comparison.args)
        return f"{left} {self.print_relation(comparison.rel_op)} {right}"

    def list_terms(self, expression: Expr, negate: bool = False) -> list[Term]:
        is_negative, numerator, denominator = self.split_product(expression)
        is_negative ^= negate
        if len(numerator) == 1 and not denominator:
            factor = numerator[0]
            # A minus before a bracket stays there, but a change of sign convention goes inside.
            if not is_negative or expression is factor or self.has_outer_sign(factor):
                if isinstance(factor, Add):
                    return [term for part in factor.args for term in self.list_terms(part, is_negative)]
                if isinstance(factor, Sum):
                    return self.list_sum_terms(factor, is_negative ^ self.has_outer_sign(factor))
        return [Term(is_negative, self.print_product(numerator, denominator))]

    def get_sum_range(self, limit: Expr) -> range:
        lower, upper = (evaluate_index(bound, self.index_values) for bound in limit[1:])
        if not isinstance(lower, int) or not isinstance(upper, int) or upper < lower - 1:
            raise UnsupportedExpressionError(f"The limits {limit} of a sum are not an increasing range of integers.")
        return range(lower, upper + 1)

    def list_sum_terms(self, total: Expr, negate: bool) -> list[Term]:
        limit, summand = split_outer_limit(total)
        terms = [*self.list_summand_terms(summand, limit[0], value, negate) for value in self.get_sum_range(limit)]
        return terms or [Term(False, self.print_integer(0))]

    def list_summand_terms(self, summand: Expr, index: Expr, value: int, negate: bool) -> list[Term]:
        outer_values, self.index_values = self.index_values, self.index_values | {index: value}
        terms = self.list_terms(summand, negate)
        self.index_values = outer_values
        return terms

    def has_outer_sign(self, factor: Expr) -> bool:
        """Test whether `factor` is printed as its opposite, which moves a minus to the enclosing product."""
        if isinstance(factor, Sum):
            return self.split_product(factor.function).is_negative
        if factor.is_Derivative:
            return self.has_outer_sign(factor.expr) != self.has_outer_sign(factor.variables[0])
        return is_quantity(factor) and get_quantity(factor) in self.negated

    def split_product(self, expression: Expr) -> Product:
        if isinstance(expression, Mul):
            parts = [self.split_product(factor) for factor in expression.args]
            return Product(
                sum(part.is_negative for part in parts) % 2 == 1,
                [*part.numerator for part in parts],
                [*part.denominator for part in parts],
            )
        if expression.is_Rational:
            numerator, denominator = ([Integer(n)] if n != 1 else [] for n in (abs(expression.p), expression.q))
            return Product(expression.p < 0, numerator, denominator)
        if expression.is_Pow and expression.exp.is_Rational and expression.exp.p < 0:
            if expression.exp is not S.NegativeOne:
                return Product(False, [], [Pow(expression.base, -expression.exp, evaluate=False)])
            divisor = self.split_product(expression.base)
            if not divisor.denominator:
                return Product(divisor.is_negative, [], divisor.numerator)
            return Product(False, [], [expression.base])
        return Product(self.has_outer_sign(expression), [expression], [])

    def join_terms(self, terms: Sequence[Term]) -> str:
        text = "".join((" - " if term.is_negative else " + ") + term.text for term in terms)[3:]
        return "-" + _LEADING_PLACEHOLDER.sub(r"\1negated}", text) if terms[0].is_negative else text

    def print_product(self, numerator: list[Expr], denominator: list[Expr]) -> str:
        text = "*".join(map(self.print_factor, numerator)) or self.print_integer(1)
        if not denominator:
            return text
        if len(denominator) == 1 and not isinstance(denominator[0], Sum):
            return f"{text}/{self.print_factor(denominator[0])}"
        return f"{text}/({self.print_divisor(denominator)})"

    def print_divisor(self, factors: list[Expr]) -> str:
        """Print `factors` without enclosing brackets."""
        if len(factors) == 1:
            return self.print_expression(factors[0], self.has_outer_sign(factors[0]))
        return self.print_product(factors, [])

    def print_factor(self, factor: Expr) -> str:
        """Print an element of a `Product`, whose outer sign has been taken."""
        if is_quantity(factor):
            return self.print_placeholder(factor, Form.TERM)
        if isinstance(factor, Add | Sum):
            terms = self.list_terms(factor, self.has_outer_sign(factor))
            is_single = isinstance(factor, Sum) and len(terms) == 1 and not terms[0].is_negative
            return terms[0].text if is_single else self.add_brackets(self.join_terms(terms))
        if factor.is_Integer:
            return self.print_integer(factor.p)
        if factor.is_Symbol:
            return self.print_index(factor)
        if factor.is_Mul or factor.is_Rational or (factor.is_Pow and self.split_product(factor).denominator):
            return self.add_brackets(self.print_expression(factor))
        if factor.is_Pow:
            return self.print_power(factor.base, factor.exp)
        if factor is S.Exp1:
            return self.print_call("exp", [self.print_integer(1)])
        if factor.func in FUNCTION_NAMES and (len(factor.args) == 1 or factor.func is not log):
            return self.print_call(FUNCTION_NAMES[factor.func], list(map(self.print_expression, factor.args)))
        raise UnsupportedExpressionError(f"{type(self).__name__} cannot print {type(factor).__name__}: {factor}.")

    def print_power(self, base: Expr, exponent: Expr) -> str:
        if exponent == S.Half:
            return self.print_call("sqrt", [self.print_expression(base)])
        return f"{self.print_power_operand(base, exponent)}**{self.print_power_operand(exponent)}"

    def print_power_operand(self, operand: Expr, exponent: Expr = S.One) -> str:
        """Print the base of a power to `exponent`, or an exponent, so that it binds as one operand."""
        if is_quantity(operand) and (not self.has_outer_sign(operand) or (exponent.is_Integer and exponent.is_even)):
            return self.print_placeholder(operand, Form.BASE)
        if (operand.is_Integer and operand.p >= 0) or (operand.is_Symbol and not is_quantity(operand)):
            return self.print_factor(operand)
        return self.add_brackets(self.print_expression(operand))

    def print_index(self, index: Expr) -> str:
        if index not in self.index_values:
            raise UnsupportedExpressionError(f"The symbol {index} is neither a quantity nor a bound index.")
        value = self.index_values[index]
        return self.print_integer(value) if value >= 0 else self.add_brackets("-" + self.print_integer(-value))

    def get_slot(self, symbol: Expr) -> int:
        return self.slots.setdefault(bind_ref(get_ref(symbol), self.index_values), len(self.slots))

    def print_placeholder(self, symbol: Expr, form: Form) -> str:
        return f"{{{self.get_slot(symbol)}.{form}}}"

    def print_integer(self, number: int) -> str:
        return str(number)

    def print_relation(self, operator: str) -> str:
        return operator

    def print_conjunction(self) -> str:
        return " and "

    def print_call(self, name: str, arguments: Sequence[str]) -> str:
        return f"{name}({', '.join(arguments)})"

    def add_brackets(self, text: str) -> str:
        return f"({text})"
