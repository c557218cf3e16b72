"""Printers from a formula to Python source with a `{0}` placeholder for each operand.

The source holds only operand placeholders, integers and the names of `FUNCTION_NAMES`, never a user's text.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from string import Formatter
from typing import Any

from sympy import S

from derive.symbolic.indices import IndexValues, UnsupportedExpressionError
from derive.symbolic.printers.base import Form, FormulaPrinter, Slots, Term
from derive.symbolic.quantity import Expr

type NumberType = Callable[[int], Any]  # Fraction, Decimal, float, or a hashable constructor of a similar type
type TemplateFunction = Callable[[Sequence[Any]], str]  # takes the operands, by slot

MAX_EXPONENT = 700  # exp of this still fits a double
_MAX_CHAIN_LENGTH = 100  # Python's compiler recurses once for each term of a sum


def _find_position(select: Callable[..., int], arguments: Sequence[Any]) -> int:
    return select(range(len(arguments)), key=arguments.__getitem__) + 1


def _compute_logarithm(argument: Any) -> Any:
    if argument <= 0:
        raise ValueError(f"log({argument}) is undefined.")
    return argument.ln()


def create_namespace(number_type: NumberType) -> dict[str, Any]:
    """Create the functions that PythonPrinter's source calls. Irrational ones need the methods of Decimal."""
    return {
        "exp": lambda argument: argument.exp(),
        "log": _compute_logarithm,
        "sqrt": lambda argument: argument.sqrt(),
        "tanh": lambda argument: 1 - 2 / ((2 * argument).exp() + 1),
        "floor": lambda argument: number_type(math.floor(argument)),
        "argmin": lambda *arguments: number_type(_find_position(min, arguments)),
        "argmax": lambda *arguments: number_type(_find_position(max, arguments)),
    }


def define_function(header: str, body: Iterable[str], namespace: Mapping[str, Any]) -> Any:
    scope = dict(namespace)
    exec("\n    ".join([f"def function({header}):", *body]), scope)
    return scope["function"]


def compile_template(template: str) -> TemplateFunction:
    """Compile a printer's template into an f-string, which is filled three times as fast as by `str.format`."""
    parts = []
    for literal, field, _, _ in Formatter().parse(template):
        parts.append(repr(literal))
        if field:
            slot, attribute = field.split(".")
            parts.append(f"f'{{operands[{slot}].{attribute}}}'")
    function: TemplateFunction = define_function("operands", [f"return {' '.join(parts)}"], {})
    return function


FLOAT_NAMESPACE = create_namespace(float) | {
    name: getattr(math, name) for name in ("exp", "log", "sqrt", "tanh", "pow")
}


class SourcePrinter(FormulaPrinter):
    def print_placeholder(self, symbol: Expr, form: Form) -> str:
        return f"{{{self.get_slot(symbol)}}}"

    def join_terms(self, terms: Sequence[Term]) -> str:
        if len(terms) <= _MAX_CHAIN_LENGTH:
            return super().join_terms(terms)
        starts = range(0, len(terms), _MAX_CHAIN_LENGTH)
        return self.join_terms([Term(False, f"({self.join_terms(terms[n : n + _MAX_CHAIN_LENGTH])})") for n in starts])

    def print_power(self, base: Expr, exponent: Expr) -> str:
        if exponent.is_Integer:
            return f"{self.print_power_operand(base)}**{exponent.p}" if exponent.p else self.print_integer(1)
        return super().print_power(base, exponent)


class PythonPrinter(SourcePrinter):
    """Prints source for any number type. The integer 3 is the name `c3`, so that 1/3 is never a float."""

    def __init__(self, slots: Slots, index_values: IndexValues = frozendict()) -> None:
        super().__init__(slots, index_values)
        self.constants: dict[str, int] = {}

    def print_integer(self, number: int) -> str:
        self.constants[name := f"c{number}"] = number
        return name

    def print_comparison(self, comparison: Expr) -> str:
        if comparison.is_Relational and comparison.rhs.is_Integer:  # a Fraction compares faster with an int
            return f"{self.print_expression(comparison.lhs)} {comparison.rel_op} {comparison.rhs}"
        return super().print_comparison(comparison)


class IntegerPrinter(SourcePrinter):
    """Prints source that is exact on Python integers, and raises for any operation that is not."""

    def print_product(self, numerator: list[Expr], denominator: list[Expr]) -> str:
        if denominator:
            raise UnsupportedExpressionError(f"Division by {denominator} is not exact on integers.")
        return super().print_product(numerator, denominator)

    def print_power(self, base: Expr, exponent: Expr) -> str:
        if not exponent.is_Integer:
            raise UnsupportedExpressionError(f"The exponent {exponent} is not exact on integers.")
        return super().print_power(base, exponent)

    def print_call(self, name: str, arguments: Sequence[str]) -> str:
        if name in ("exp", "log", "tanh"):
            raise UnsupportedExpressionError(f"The function {name} is not exact on integers.")
        return super().print_call(name, arguments)


class FloatPrinter(SourcePrinter):
    """Prints source for `FLOAT_NAMESPACE`. The argument of exp is capped, so that a saturated unit cannot overflow."""

    def print_integer(self, number: int) -> str:
        return f"{number}.0"

    def print_power(self, base: Expr, exponent: Expr) -> str:
        if exponent.is_Integer or exponent == S.Half:
            return super().print_power(base, exponent)
        # `**` would return a complex number for a negative base.
        return self.print_call("pow", [self.print_expression(base), self.print_expression(exponent)])

    def print_call(self, name: str, arguments: Sequence[str]) -> str:
        if name == "exp":
            return f"exp(z if (z := {arguments[0]}) < {MAX_EXPONENT}.0 else {MAX_EXPONENT}.0)"
        return super().print_call(name, arguments)
