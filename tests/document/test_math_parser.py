"""The LaTeX subset is parsed as TeX reads it, and anything else raises MathSyntaxError."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derive.document.digits import DigitFormat
from derive.document.math_parser import (
    Atom,
    AtomKind,
    Delimited,
    MathSyntaxError,
    Quotient,
    Scripts,
    parse_math,
)
from derive.document.math_structure import count_lines, pair_brackets
from derive.document.plain_text import convert_math_to_text, measure_math
from derive.writers.html.math import convert_math_to_html

X = Atom(AtomKind.LETTER, "x")
ONE, TWO = (Atom(AtomKind.NUMBER, digit) for digit in "12")
TOKENS = r"x 1 2.5 - + = , ( ) [ | _ ^ { } & \\ \frac \sqrt \hat \sum \tanh \left \right \quad \mathbf"


def test_an_argument_without_braces_is_one_digit():
    assert parse_math("x^12") == (Scripts((X,), (), (ONE,)), TWO)
    assert parse_math(r"\frac12") == (Quotient((ONE,), (TWO,)),)


def test_scripts_attach_in_either_order():
    assert parse_math("x_1^2") == parse_math("x^{2}_{1}") == (Scripts((X,), (ONE,), (TWO,)),)


def test_a_minus_is_binary_only_after_an_operand():
    signs = [node.kind for node in parse_math(r"-1 - (-2) = -3") if node.text == "−"]
    assert signs == [AtomKind.SYMBOL, AtomKind.ADDITION, AtomKind.SYMBOL, AtomKind.SYMBOL]


def test_a_bracket_pair_takes_the_exponent_and_the_height_of_its_body():
    assert pair_brackets(parse_math("(x)^2")) == (Scripts((Delimited("(", (X,), ")"),), (), (TWO,)),)
    assert count_lines(parse_math(r"(\begin{bmatrix} 1 \\ 2 \\ 3 \end{bmatrix})")) == 3


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\frac{1}{3}x", "(1/3)x"),
        (r"\frac{D}{2\eta^2}", "D/(2η²)"),
        (r"\frac{a + b}{c}", "(a + b)/c"),
        (r"\frac{\frac{a}{b}}{c}", "(a/b)/c"),
        (r"2\frac{1}{2}", "2(1/2)"),
        (r"-\frac{1}{3} + x", "−1/3 + x"),
        (r"{\frac{a}{b}}^2", "(a/b)²"),
        (r"(a + b)^2", "(a + b)²"),
        (r"\frac{\partial E}{\partial w_1}", "∂E/∂w₁"),
        (r"e^{2x}", "e^(2x)"),
        (r"e^{x} y", "e^(x)y"),
        (r"\tanh x + \exp(y)", "tanh x + exp(y)"),
        (r"\displaystyle\sum\limits_{i=1}^{3} x_i", "∑ᵢ₌₁³ xᵢ"),
        (r"x \in \mathbb{R}^2,~\mathcal{L} \propto \lVert w \rVert", "x ∈ ℝ², ℒ ∝ ‖w‖"),
        (r"\operatorname*{argmax}_k \big(y_k\big)", "argmaxₖ(yₖ)"),
    ],
)
def test_plain_text_is_unambiguous(latex, expected):
    assert convert_math_to_text(latex) == expected


@pytest.mark.parametrize(
    ("latex", "message"),
    [
        (r"\input{secret}", r"\\input"),
        ("x_", "ends before"),
        ("x}", "nothing to close"),
        (r"\left( x", "ends before"),
        (r"\begin{bmatrix} 1 \end{cases}", "not closed"),
        (r"\sqrt[3]{x}", r"\\sqrt"),
        ("{" * 500 + "}" * 500, "nested"),
        (r"\left(" * 100 + r"\right)" * 100, "nested"),
        ("(" * 500 + ")" * 500, "nested"),
        ("x" + "^2" * 500, "nested"),
    ],
    ids=range(10),
)
def test_an_invalid_formula_names_its_fault(latex, message):
    with pytest.raises(MathSyntaxError, match=message):
        parse_math(latex)


@given(st.lists(st.sampled_from([*TOKENS.split(), r"\begin{cases}", r"\end{cases}"]), max_size=8).map(" ".join))
def test_every_formula_that_parses_can_be_printed(latex):
    with contextlib.suppress(MathSyntaxError):
        html = convert_math_to_html(latex, DigitFormat(), True)
        assert html.count("<span") == html.count("</span>")
        assert convert_math_to_text(latex).count("2.5") == html.count("2.5")
        assert measure_math(latex) >= 0
