"""Round numbers, and format exact numbers as text."""

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache


def round_ratio(numerator: int, denominator: int) -> int:
    """Return the nearest integer, halves away from zero as taught at school. All rounding goes through here."""
    magnitude = (2 * abs(numerator) + denominator) // (2 * denominator)
    return magnitude if numerator >= 0 else -magnitude


def convert_to_ratio(number: Fraction | float | Decimal) -> tuple[int, int]:
    """Return the numerator and the denominator. A double counts as it reads: 2.675 is stored a little below 2.675."""
    return (Decimal(str(number)) if isinstance(number, float) else number).as_integer_ratio()


def round_decimals(number: Fraction | float | Decimal, decimals: int) -> Fraction:
    numerator, denominator = convert_to_ratio(number)
    return Fraction(round_ratio(numerator * 10**decimals, denominator), 10**decimals)


@lru_cache(maxsize=1024)
def _find_decimal_expansion(denominator: int) -> tuple[int, int] | None:
    """Return the number of decimals that `denominator` needs, and the factor that makes it a power of ten."""
    for decimal_count in range(denominator.bit_length() + 1):
        if 10**decimal_count % denominator == 0:
            return decimal_count, 10**decimal_count // denominator
    return None


def format_number(number: Fraction | float) -> str:
    """Format as a decimal without an exponent if that terminates, and otherwise as p/q. Never gives −0."""
    return format_ratio(*convert_to_ratio(number))


def format_ratio(numerator: int, denominator: int) -> str:
    """Format a ratio in lowest terms, as `format_number` does."""
    if denominator == 1:
        return str(numerator)
    expansion = _find_decimal_expansion(denominator)
    if expansion is None:
        return f"{numerator}/{denominator}"
    decimal_count, factor = expansion
    digits = str(abs(numerator) * factor).zfill(decimal_count + 1)
    return f"{'-' if numerator < 0 else ''}{digits[:-decimal_count]}.{digits[-decimal_count:]}"


def find_leading_digit(number: Fraction | float) -> int:
    """Return the decimal place of the first digit that is not 0: 2 for 0.03, 0 for 4, −1 for 25."""
    numerator, denominator = number.as_integer_ratio()
    return -(Decimal(numerator) / denominator).adjusted()


def round_down_to_125(number: Fraction | float) -> Fraction:
    """Return the largest of 1, 2 or 5 times a power of ten that is no more than the number."""
    number = round_decimals(number, find_leading_digit(number) + 12 if number < 1 else 12)
    unit = Fraction(10) ** -find_leading_digit(number)
    return next(unit * digit for digit in (5, 2, 1) if unit * digit <= number)
