from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from derive.tabular.numbers import NumberError, clean_text, fold_text, parse_number


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0.1", "1/10"),
        (0.1, "1/10"),
        (np.float32(0.1), "1/10"),
        (np.float64(1e-7), "1/10000000"),
        (np.int8(-3), "-3"),
        (Decimal("2.50"), "5/2"),
        (Fraction(1, 3), "1/3"),
        (" +.5 ", "1/2"),
        ("5.", "5"),
        ("-0", "0"),
        ("1 / -3", "-1/3"),
        ("2.5E+2", "250"),
        ("12.5%", "1/8"),
        ("\u200f−٠٫٢٥\u200e", "-1/4"),
        ("۱۲/۵", "12/5"),
        ("３．１", "31/10"),
        ("1,234.5", "2469/2"),
        ("١٬٢٣٤", "1234"),
        ("1\u202f234", "1234"),
    ],
)
def test_reads_exactly(value, expected):
    assert parse_number(value) == Fraction(expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0,5", "0.5"),
        ("٠،٥", "0.5"),
        ("1,234", "1.234"),
        ("1.234,5", "1234.5"),
        ("0.5", "0.5"),
        (1.234, "1.234"),
    ],
)
def test_decimal_comma(value, expected):
    assert parse_number(value, decimal_comma=True) == Fraction(expected)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (float("nan"), "NaN"),
        (Decimal("sNaN"), "NaN"),
        ("-Infinity", "infinity"),
        (np.float32("inf"), "infinity"),
        ("1" * 61, "at most 60"),
        pytest.param(10**5000, "at most 60", id="huge integer"),
        pytest.param(Fraction(1, 10**5000), "at most 60", id="huge fraction"),
        ("1e999999999", "exponent"),
        (Decimal("1e-999999999"), "exponent"),
        ("1/0", "zero denominator"),
        ("1,234", "could mean 1234 or 1.234"),
        ("0,5", "decimal mark"),
        (True, "not a number"),
        (np.True_, "a number is needed"),
        (None, "a number is needed"),
        (1j, "a number is needed"),
        *[(text, "not a number") for text in ("", ".", "-", "e5", "1_0", "2²", "1½", "1 2", "0x10", "1.2.3")],
    ],
)
def test_refusals_name_the_cause(value, cause):
    with pytest.raises(NumberError, match=cause):
        parse_number(value)


@given(st.decimals(-(10**9), 10**9, places=9), st.sampled_from(["0123456789.-", "٠١٢٣٤٥٦٧٨٩٫−", "۰۱۲۳۴۵۶۷۸۹٫-"]))
def test_agrees_with_decimal_in_every_script(number, script):
    assert parse_number(str(number).translate(str.maketrans("0123456789.-", script))) == Fraction(number)


@given(st.text("0123456789٣.,٫٬+-−eE/% \u200f", max_size=12), st.booleans())
def test_any_text_gives_a_number_or_a_number_error(text, comma):
    try:
        assert isinstance(parse_number(text, decimal_comma=comma), Fraction)
    except NumberError as error:
        assert str(error).isprintable()


def test_clean_text_keeps_joiners_and_vowel_marks():
    assert clean_text("\ufeff \u202bعبد\u00a0 الإله\u202c\t") == "عبد الإله"
    assert clean_text("علی\u200cرضا جُمانة") == "علی\u200cرضا جُمانة"


def test_fold_text():
    assert fold_text(" Class  ١") == fold_text("class1")
    assert fold_text("نـاجِح") == fold_text("ناجح")
    assert fold_text("A+") != fold_text("A-")
