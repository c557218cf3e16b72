from fractions import Fraction

import pytest

from derive.assessment.grading.typed_answers import is_ditto, parse_typed_number

SPELLINGS = {
    "0.0123": [
        "1.23*10^-2",
        "1.23 × 10^(-2)",
        "1.23x10⁻²",
        "1,23·10^{−2}",
        "1.23E-2",
        "1.23 * 10**-2",
        "0.012 3",
        ".0123",
    ],
    "1.5": ["1 1/2", "1½", "3/2", "1,5", "١٫٥", "+1.5", "'1.5", "0.5 × 3 = 1.5", "≈ 1.5…", "١ ١/٢"],
    "-1.5": ["-1 1/2", "−1½", "(-1.5)", "( −1.5 )", "[-1.5]", "-(1.5)", "(-3/2)", "1.5-", "- 1.5", "\u200f-1.5"],
    "-0.5": ["-½", "-1/2", "- 1/2"],
    "0.679178699": ["0.679 178 699", "0,679\u202f178\u202f699"],
    "1.234": ["1,234"],
}


@pytest.mark.parametrize(("text", "expected"), [(text, key) for key, texts in SPELLINGS.items() for text in texts])
def test_a_spelling_is_read_as_its_number(text, expected):
    assert parse_typed_number(text) == Fraction(expected)


@pytest.mark.parametrize(
    "text", ["", "abc", "(0.5)", "1 2", "0.5 0.7", "1/0", "1 1/0", "1*10^999", "9" * 10_000, "nan", "2²"]
)
def test_an_ambiguous_or_invalid_cell_is_not_read(text):
    assert parse_typed_number(text) is None


@pytest.mark.parametrize("text", ["34,944", "34 944", "٣٤٬٩٤٤", "34944"])
def test_an_integer_cell_may_group_thousands(text):
    assert parse_typed_number(text, is_integer=True) == 34_944


@pytest.mark.parametrize(
    "text", ['"', "''", "〃", "”", "-", "—", "--", "//", "Same", "same.", "no change", "نفسه", "كما هي"]
)
def test_a_ditto_mark_is_recognised(text):
    assert is_ditto(text)
    assert parse_typed_number(text) is None


@pytest.mark.parametrize("text", ["?", "x", "-1", "unknown", "لا أعرف"])
def test_other_text_is_no_ditto_mark(text):
    assert not is_ditto(text)
