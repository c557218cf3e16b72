"""The ways of carrying numbers from one printed line to the next."""

import decimal
from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from math import gcd
from typing import Any

from sympy import exp, log, tanh

from derive import limits
from derive.engine.schema_fields import create_key_error
from derive.symbolic.printers.python import NumberType
from derive.symbolic.program import Branch
from derive.symbolic.value import Number, Value
from derive.tabular.decimals import convert_to_ratio, format_number, format_ratio, round_decimals, round_ratio

MAX_MAGNITUDE = 10**100  # a larger result raises OverflowError
_MAX_EXACT_TERM = 10**limits.EXACT_DIGITS
_MAX_PRINTABLE_TERM = 10**1000  # Python refuses to print a much longer integer
_PRECISE_CONTEXT = decimal.Context(
    prec=60, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN, traps=[decimal.InvalidOperation, decimal.DivisionByZero]
)
_DECIMAL_NOISE = Decimal("1e-55")


class ArithmeticMode(StrEnum):
    AUTO = "auto"  # only in a problem file; the family resolves it
    EXACT = "exact"
    HAND = "hand"
    FULL = "full"


@lru_cache(maxsize=4096)  # the variants of a class repeat their exponentials
def _evaluate_irrational(branch: Branch, numbers: tuple[Number, ...]) -> tuple[Decimal, bool]:
    """Return the value of `branch` to 60 digits, and whether it is exact."""
    with decimal.localcontext(_PRECISE_CONTEXT) as context:
        operands = [Decimal(n.numerator) / n.denominator if isinstance(n, Fraction) else Decimal(n) for n in numbers]
        result: Decimal = branch.functions[Decimal](*operands)
        if not abs(result) < MAX_MAGNITUDE:
            raise OverflowError
        # 0 / √2 is exactly 0, whereas a transcendental function may merely have saturated.
        is_exact = not context.flags[decimal.Inexact] or not (result or branch.case.value.has(exp, log, tanh))
        short_result = round(result, 20) if abs(result) < 10**30 else result
        if abs(result - short_result) < _DECIMAL_NOISE:
            # Exponentials cancel only in a softmax of n equal sums, to 1/n. Otherwise a function has saturated.
            sum_count = branch.calculator_template.count("exp") - 1
            return short_result, is_exact or (sum_count > 1 and short_result * sum_count == 1)
        return result, is_exact


def _check_digit_count(numerator: int, denominator: int) -> None:
    is_printable = abs(numerator) + denominator < _MAX_PRINTABLE_TERM
    if not is_printable or len(format_ratio(numerator, denominator)) > limits.EXACT_DIGITS:
        raise create_key_error(
            ("arithmetic",),
            f"the exact numbers have grown past {limits.EXACT_DIGITS} digits. "
            'Ask for fewer steps, or use arithmetic = "hand".',
        )


class RationalArithmetic:
    """Exact rationals throughout."""

    number_type: NumberType = Fraction

    def create_given_value(self, number: Number) -> Value:
        """Wrap a number that the problem states. It is printed as given."""
        ratio = numerator, denominator = convert_to_ratio(number)
        return Value(None, format_ratio(numerator, denominator), ratio)

    def create_carried_value(self, number: Number) -> Value:
        """Wrap a number that was computed elsewhere."""
        return self.create_given_value(number)

    def convert_operands(self, operands: Sequence[Value]) -> tuple[NumberType, Sequence[Any]]:
        """Return the type in which a line's conditions and value are computed, and `operands` in that type."""
        return self.number_type, [operand.number for operand in operands]

    def evaluate_branch(self, branch: Branch, operands: Sequence[Value], numbers: Sequence[Any]) -> tuple[Value, bool]:
        """Return a line's result, and whether it is printed with = rather than ≈. `numbers` are those of `operands`."""
        if branch.is_irrational:
            result, is_exact = _evaluate_irrational(branch, tuple(numbers))
            if not is_exact:
                expression = branch.calculator_template.format(*operands)
                raise create_key_error(("arithmetic",), f'{expression} has no exact value. Use "hand" or "full".')
        else:
            result = branch.functions[Fraction](*numbers)
        return self.create_result(*result.as_integer_ratio())

    def create_result(self, numerator: int, denominator: int) -> tuple[Value, bool]:
        """Wrap a line's exact value. Also return whether the wrapped number equals it."""
        divisor = gcd(numerator, denominator)
        ratio = numerator, denominator = numerator // divisor, denominator // divisor
        if abs(numerator) > _MAX_EXACT_TERM or denominator > _MAX_EXACT_TERM:
            _check_digit_count(numerator, denominator)
        return Value(None, format_ratio(numerator, denominator), ratio), True


class RoundedArithmetic(RationalArithmetic):
    """Each line is exact in its printed operands, is rounded once, and is carried on as printed."""

    def __init__(self, decimals: int) -> None:
        self.decimals = decimals

    def create_carried_value(self, number: Number) -> Value:
        return self.create_given_value(round_decimals(number, self.decimals))

    def evaluate_branch(self, branch: Branch, operands: Sequence[Value], numbers: Sequence[Any]) -> tuple[Value, bool]:
        if not branch.is_irrational:
            return super().evaluate_branch(branch, operands, numbers)
        result, is_exact = _evaluate_irrational(branch, tuple(numbers))
        if result.adjusted() < -self.decimals - 1:  # the ratio of exp(-10^9) would fill the memory
            return self.create_given_value(Fraction(0)), is_exact and not result
        value, is_unrounded = self.create_result(*result.as_integer_ratio())
        return value, is_exact and is_unrounded

    def create_result(self, numerator: int, denominator: int) -> tuple[Value, bool]:
        if abs(numerator) > MAX_MAGNITUDE * denominator:
            raise OverflowError
        scale = 10**self.decimals
        rounded = round_ratio(numerator * scale, denominator)
        divisor = gcd(rounded, scale)
        ratio = rounded // divisor, scale // divisor
        return Value(None, format_ratio(*ratio), ratio), rounded * denominator == numerator * scale


def get_precise_number(value: Value) -> Number:
    """Return the rational that a double stands for, if it is known, and otherwise `value.number`."""
    return Fraction(*value.ratio) if value.ratio and isinstance(value.number, float) else value.number


class FloatArithmetic(RoundedArithmetic):
    """Doubles throughout, rounded for display only.

    A value also keeps its exact `ratio` while that is short, so that 0.1 + 0.2 - 0.3 is 0 and a tie stays a tie.
    """

    number_type = float

    def _create_value(self, number: Number, text: str) -> Value:
        is_short = not isinstance(number, float) and number.denominator < _MAX_EXACT_TERM
        return Value(float(number), text, number.as_integer_ratio() if is_short else None)

    def create_given_value(self, number: Number) -> Value:
        return self._create_value(number, format_number(number))

    def create_carried_value(self, number: Number) -> Value:
        return self._create_value(number, format_number(round_decimals(number, self.decimals)))

    def convert_operands(self, operands: Sequence[Value]) -> tuple[NumberType, Sequence[Any]]:
        if all(operand.ratio for operand in operands):  # in doubles, 0.4 - 0.1 > 0.3
            return Fraction, list(map(get_precise_number, operands))
        return super().convert_operands(operands)

    def _compute_number(self, branch: Branch, operands: Sequence[Value], numbers: Sequence[Any]) -> Number:
        is_rational = all(operand.ratio for operand in operands)
        if branch.is_irrational:
            result, is_exact = _evaluate_irrational(branch, tuple(numbers))
            is_short = is_rational and is_exact and result.adjusted() > -limits.EXACT_DIGITS
            return Fraction(result) if is_short else float(result)
        return (
            Fraction(branch.functions[Fraction](*numbers)) if is_rational else float(branch.functions[float](*numbers))
        )

    def evaluate_branch(self, branch: Branch, operands: Sequence[Value], numbers: Sequence[Any]) -> tuple[Value, bool]:
        number = self._compute_number(branch, operands, numbers)
        if not -MAX_MAGNITUDE < number < MAX_MAGNITUDE:
            raise OverflowError
        value = self.create_carried_value(number)
        if abs(number - float(value.text)) > 1e-12 * abs(float(number)):
            return value, False
        # = is printed only where the line, as it is printed, holds to the last digit.
        try:
            printed_numbers = [Fraction(operand.text) for operand in operands]
            printed_result, is_exact = super().evaluate_branch(branch, operands, printed_numbers)
        except ArithmeticError, ValueError:
            return value, False
        return value, is_exact and printed_result.text == value.text


def create_arithmetic(mode: ArithmeticMode, decimals: int) -> RationalArithmetic:
    if mode is ArithmeticMode.EXACT:
        return RationalArithmetic()
    return RoundedArithmetic(decimals) if mode is ArithmeticMode.HAND else FloatArithmetic(decimals)
