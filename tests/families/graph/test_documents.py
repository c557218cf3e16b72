"""The statement and the figures of a graph problem."""

import pytest

import derive
from derive.document.nodes import DisplayMath
from tests.families.helpers import build_document


def list_displayed_formulas(expression):
    document = build_document({"rule": "graph", "expression": expression, "variables": {"x": 1, "y": 2, "z": 4}})
    return [block.latex for block in document.blocks if isinstance(block, DisplayMath)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x - (y - z)", r"x - \left(y - z\right)"),
        ("(x - y) - z", "x - y - z"),
        ("-(x + y)", r"-\left(x + y\right)"),
        ("(x + y) * -z", r"\left(x + y\right)\, \left(-z\right)"),
        ("x * 2", r"x \times 2"),
        ("(-x)^2", r"{\left(-x\right)}^{2}"),
        ("-x^2", "-{x}^{2}"),
        ("(x / y)^2", r"{\left(\frac{x}{y}\right)}^{2}"),
    ],
)
def test_statement_has_the_brackets_that_the_expression_needs(expression, expected):
    assert list_displayed_formulas(expression)[0] == f"f = {expected}"


def test_theory_states_the_chain_rule():
    expected = r"\frac{\partial f}{\partial a} = \sum_{b} \frac{\partial f}{\partial b} \frac{\partial b}{\partial a}"
    assert expected in list_displayed_formulas("x * y")


@pytest.mark.parametrize("expression", ["1e30", "x + sqrt(1e30)", "x^2 + log(1e25)"])
@pytest.mark.parametrize("variables", [{"x": 1}, {"x": 1, "y": 2}])
def test_a_constant_beyond_64_bits_is_plotted(expression, variables):
    solution = derive.solve(rule="graph", expression=expression, variables=variables, iterations=2, rate="0.1")
    assert b"<svg" in solution.figures["descent"].render("svg")
