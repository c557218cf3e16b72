"""Parse numbers exactly and normalise words, in the forms that people type."""

import re
import unicodedata
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from numbers import Integral, Real

from derive import limits

_ZEROS = (0x660, 0x6F0, 0xFF10)  # Arabic-Indic, Persian, full-width
_DIGITS = {zero + digit: str(digit) for zero in _ZEROS for digit in range(10)}
# The two joiners are not here: they decide how a Persian name is shaped.
_INVISIBLE = dict.fromkeys(
    [0xAD, 0x61C, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
)
_JOINERS = dict.fromkeys([0x200C, 0x200D])
_SIGNS = str.maketrans("٫．،٪⁄−–‐‑－\u00a0\u202f\u2009", "..,%/-----   ")
_TO_ASCII = _DIGITS | _INVISIBLE | _JOINERS | _SIGNS
_TO_KEY = _DIGITS | _JOINERS | dict.fromkeys([0x640, *range(0x64B, 0x653)])  # tatweel and vowel marks

_VISIBLE = re.compile(rf"[^\s\0{''.join(map(chr, _INVISIBLE))}]")
_DECIMAL = re.compile(r"([-+]?) ?(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?( ?%)?", re.ASCII)
_FRACTION = re.compile(r"([-+]?\d+) ?/ ?([-+]?\d+)", re.ASCII)
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([ ,.'’٬])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)?", re.ASCII)
_NUMBER_LIKE = re.compile(r"[-+]? ?[.,]?\d(?:[\d.,/'’٬]| \d{3})*(?:[eE][-+]?\d+)? ?%?", re.ASCII)
_TOO_LONG_MESSAGE = f"a number may have at most {limits.NUMBER_LENGTH} characters; round this one"


class DecimalSeparator(StrEnum):
    POINT = "point"
    COMMA = "comma"


class NumberError(ValueError):
    """A value that is not a usable number. The caller adds where it was found."""


class SeparatorError(NumberError):
    """A number whose value depends on whether the point or the comma is the decimal mark."""


def clean_text(text: str) -> str:
    """Return a label or name without invisible marks, outer spaces or runs of spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def is_blank(text: str) -> bool:
    return _VISIBLE.search(text) is None


def fold_text(text: str) -> str:
    """Return the key that two spellings share if they differ only in case, spacing, digits or Arabic vowel marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", clean_text(text)).translate(_TO_KEY)
    return "".join(text.casefold().split())


def convert_to_ascii(text: str) -> str:
    """Return the text with its digits, signs and decimal marks in ASCII."""
    return text if text.isascii() else text.translate(_TO_ASCII)


def looks_numeric(text: str) -> bool:
    """Return whether the text was meant as a number, in any convention, even one that would be refused."""
    return _NUMBER_LIKE.fullmatch(convert_to_ascii(text).strip()) is not None


def quote_text(text: str) -> str:
    """Quote a user's text for a message: short, on one line, and without terminal controls."""
    shown = "".join(c if c.isprintable() else "\ufffd" for c in clean_text(text[:200]))
    return f'"{shown}"' if len(shown) <= 40 else f'"{shown[:39]}…"'


def parse_number(value: object, *, decimal_comma: bool = False) -> Fraction:
    """Return the exact value of a number or its text. A float counts as its shortest decimal: 0.1 is 1/10."""
    if isinstance(value, Fraction):
        if max(abs(value.numerator), value.denominator) > 10**limits.DENOMINATOR_DIGITS:
            raise NumberError(_TOO_LONG_MESSAGE)
        return value
    if isinstance(value, str):
        return Fraction(*parse_ratio(value, decimal_comma=decimal_comma))
    if isinstance(value, bool):
        raise NumberError(f"{str(value).lower()} is not a number; write {int(value)}")
    if isinstance(value, Integral):
        if abs(int(value)) >= 10**limits.NUMBER_LENGTH:
            raise NumberError(_TOO_LONG_MESSAGE)
        return Fraction(int(value))
    if isinstance(value, Real | Decimal):
        return Fraction(*parse_ratio(str(value)))
    raise NumberError(f"a number is needed here, not a value of type {type(value).__name__}")


def parse_ratio(text: str, *, decimal_comma: bool = False, thousands: bool = False) -> tuple[int, int]:
    """Return a numerator and a positive denominator, unreduced: a Fraction per cell is too slow for a large table.

    `thousands` says that the decimal mark is known, so the other mark in 1,234 groups digits.
    """
    ascii_text = convert_to_ascii(text).strip()
    if len(ascii_text) > limits.NUMBER_LENGTH:
        raise NumberError(_TOO_LONG_MESSAGE) if looks_numeric(ascii_text) else _create_number_error(text, ascii_text)
    match = None if decimal_comma else _DECIMAL.fullmatch(ascii_text)
    if match is None:
        match = _DECIMAL.fullmatch(_normalize_separators(ascii_text, decimal_comma, thousands))
    if match:
        sign, whole, decimals, exponent, percent = match.groups("")
        power = int(exponent or 0)
        if abs(power) > limits.NUMBER_EXPONENT:
            raise NumberError(
                f"the exponent of {quote_text(text)} is too large: the limit is ±{limits.NUMBER_EXPONENT}; "
                "round the number or change its unit"
            )
        power -= len(decimals) + (2 if percent else 0)
        digits = int(sign + whole + decimals)
        return (digits * 10**power, 1) if power >= 0 else (digits, 10**-power)
    if match := _FRACTION.fullmatch(ascii_text):
        numerator, denominator = int(match[1]), int(match[2])
        if denominator == 0:
            raise NumberError(f"{quote_text(text)} has a zero denominator")
        return (numerator, denominator) if denominator > 0 else (-numerator, -denominator)
    raise _create_number_error(text, ascii_text)


def _normalize_separators(ascii_text: str, decimal_comma: bool, thousands: bool) -> str:
    """Return the number without thousands separators, and with a point as its decimal mark."""
    mark, other = (",", ".") if decimal_comma else (".", ",")
    if (match := _GROUPED.fullmatch(ascii_text)) and match[2] != mark:
        whole, separator, decimals = match.groups("")
        if separator == other and whole.count(other) == 1 and not decimals and not thousands:
            raise SeparatorError(
                f"{quote_text(ascii_text)} could mean {whole.replace(other, '')} or {whole.replace(other, '.')}"
            )
        ascii_text = whole.replace(separator, "") + decimals
    return ascii_text.replace(",", ".") if decimal_comma else ascii_text


def _create_number_error(text: str, ascii_text: str) -> NumberError:
    word = ascii_text.lower().lstrip("+-")
    if word in ("nan", "snan"):
        return NumberError("NaN (not a number) cannot be calculated with; give a value")
    if word in ("inf", "infinity", "∞"):
        return NumberError("infinity cannot be calculated with; give a finite number")
    if "," in ascii_text and _DECIMAL.fullmatch(ascii_text.replace(",", ".")):
        return SeparatorError(f"{quote_text(text)} is not a number here: the decimal mark is a point")
    return NumberError(f"{quote_text(text)} is not a number")
