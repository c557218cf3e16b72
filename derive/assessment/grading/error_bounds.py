"""Numbers that carry a bound on how far a careful student's rounding could have moved them."""

import math
from collections.abc import Sequence
from functools import total_ordering
from typing import Any

from derive.engine.arithmetic import MAX_MAGNITUDE, RationalArithmetic
from derive.symbolic.printers.python import MAX_EXPONENT
from derive.symbolic.program import Branch
from derive.symbolic.value import Number, Value
from derive.tabular.decimals import format_number

_RELATIVE_NOISE = 1e-11


def is_near(first: float, second: float, tolerance: float = 0) -> bool:
    """Test whether two floats differ by at most `tolerance`, apart from floating-point error."""
    return abs(first - second) <= tolerance + _RELATIVE_NOISE * (1 + abs(second))


@total_ordering
class BoundedNumber:
    """A float and a first-order bound on its error, counted in roundings: halves of the last decimal place.

    Every product, quotient and function may be rounded. Comparisons ignore floating-point error, so a tie stays one.
    """

    __slots__ = ("error", "value")

    def __init__(self, value: float, error: float = 0) -> None:
        self.value, self.error = value, error

    def __add__(self, other: Operand) -> BoundedNumber:
        other = _convert_operand(other)
        return BoundedNumber(self.value + other.value, self.error + other.error)

    def __mul__(self, other: Operand) -> BoundedNumber:
        other = _convert_operand(other)
        error = abs(other.value) * self.error + abs(self.value) * other.error
        return BoundedNumber(self.value * other.value, error + 1)

    def __truediv__(self, other: Operand) -> BoundedNumber:
        other = _convert_operand(other)
        quotient = self.value / other.value
        return BoundedNumber(quotient, (self.error + abs(quotient) * other.error) / abs(other.value) + 1)

    def __pow__(self, other: Operand) -> BoundedNumber:
        exponent = _convert_operand(other).value
        slope = abs(exponent) * abs(self.value) ** (exponent - 1) if self.value else 0
        return BoundedNumber(math.pow(self.value, exponent), slope * self.error + 1)

    def __neg__(self) -> BoundedNumber:
        return BoundedNumber(-self.value, self.error)

    def __abs__(self) -> BoundedNumber:
        return BoundedNumber(abs(self.value), self.error)

    def __sub__(self, other: Operand) -> BoundedNumber:
        return self + -other

    def __rsub__(self, other: Operand) -> BoundedNumber:
        return -self + other

    def __rtruediv__(self, other: Operand) -> BoundedNumber:
        return _convert_operand(other) / self

    __radd__, __rmul__ = __add__, __mul__

    def __floor__(self) -> int:
        return math.floor(self.value + _RELATIVE_NOISE)

    def __float__(self) -> float:
        return float(self.value)

    def exp(self) -> BoundedNumber:
        value = math.exp(min(self.value, MAX_EXPONENT))
        return BoundedNumber(value, value * self.error + 1)

    def ln(self) -> BoundedNumber:
        return BoundedNumber(math.log(self.value), self.error / self.value + 1)

    def sqrt(self) -> BoundedNumber:
        return self**0.5

    def __eq__(self, other: Any) -> bool:
        return is_near(self.value, float(other))

    def __lt__(self, other: Operand) -> bool:
        return self.value < float(other) and self != other


type Operand = BoundedNumber | float


def _convert_operand(operand: Operand) -> BoundedNumber:
    return operand if isinstance(operand, BoundedNumber) else BoundedNumber(operand)


def get_error_bound(value: Value) -> float:
    """Return the bound of a value that BoundedArithmetic computed, in roundings."""
    number: Any = value.number
    return float(number.error)


def _create_bounded_value(number: Any, text: str) -> Value:
    """Wrap a BoundedNumber, which the type of `Value.number` does not admit."""
    return Value(number, text)


class BoundedArithmetic(RationalArithmetic):
    """Nothing is rounded, except in the printed text, and each number is a BoundedNumber."""

    number_type = BoundedNumber

    def __init__(self, decimals: int) -> None:
        self.decimals = decimals

    def create_given_value(self, number: Number) -> Value:
        return _create_bounded_value(BoundedNumber(float(number)), format_number(number))

    def create_carried_value(self, number: Number) -> Value:
        """Wrap what a student wrote, who may have kept more digits in the calculator."""
        return _create_bounded_value(BoundedNumber(float(number), 1), format_number(number))

    def evaluate_branch(self, branch: Branch, operands: Sequence[Value], numbers: Sequence[Any]) -> tuple[Value, bool]:
        result = branch.functions[BoundedNumber](*numbers)
        if not abs(result.value) < MAX_MAGNITUDE:
            raise OverflowError
        text = f"{result.value * (1 + 1e-14):z.{self.decimals}f}"  # the factor rounds a half away from zero
        text = text.rstrip("0").rstrip(".") if self.decimals else text
        return _create_bounded_value(result, text), is_near(float(text), result.value)


UNDEFINED_VALUE = _create_bounded_value(BoundedNumber(math.nan), "?")


class PartialArithmetic(BoundedArithmetic):
    """A line that has no value, such as a division by 0, gives UNDEFINED_VALUE, as does each line that uses it."""

    def evaluate_branch(self, branch: Branch, operands: Sequence[Value], numbers: Sequence[Any]) -> tuple[Value, bool]:
        try:
            return super().evaluate_branch(branch, operands, numbers)
        except ZeroDivisionError, ValueError:
            return UNDEFINED_VALUE, False
        except OverflowError:  # which a NaN raises too
            if any(operand is UNDEFINED_VALUE for operand in operands):
                return UNDEFINED_VALUE, False
            raise
