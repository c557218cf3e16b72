from random import Random

import pytest

from derive.document.nodes import Figure, walk_blocks
from derive.errors import InputError
from tests.families.graph.helpers import convert_to_floats, render_html
from tests.families.graph.reference import compute_gradient, draw_expression, evaluate_expression
from tests.families.helpers import (
    assert_lines_hold,
    assert_round_trip,
    build_document,
    compute_trace,
    list_equation_rows,
)


def create_keys(expression, keys=frozendict(), **variables):
    return {"rule": "graph", "expression": expression, "variables": variables or {"x": 3}, **keys}


@pytest.mark.parametrize("seed", range(40))
def test_random_expression_matches_central_differences(seed):
    rng = Random(seed)
    expression, point = draw_expression(rng, 4), {name: round(rng.uniform(-2, 2), 3) for name in "xyz"}
    keys = create_keys(expression, **point)
    for arithmetic, tolerance in (("full", 1e-9), ("auto", 5e-4)):
        trace = compute_trace(keys, arithmetic=arithmetic)
        result = convert_to_floats(trace["result"])
        assert result["value"] == pytest.approx(float(evaluate_expression(expression, point)), tolerance, tolerance)
        assert result["gradient"] == pytest.approx(compute_gradient(expression, point), tolerance, tolerance)
        assert_lines_hold(trace)
    assert_round_trip(keys)
    assert list_equation_rows(build_document(keys, "ar"))


@pytest.mark.parametrize(
    ("expression", "value", "gradient"),
    [
        ("-x^2", "-9", "-6"),
        ("2*x^2+1", "19", "12"),
        ("x^2^0", "3", "1"),
        ("x^-1", "1/3", "-1/9"),
        ("x - 1 - 1", "1", "1"),
        ("12/x/2", "2", "-2/3"),
        ("0.1*x + 0.2", "0.5", "0.1"),
        ("1e-2*x", "0.03", "0.01"),
        ("x*x*x", "27", "27"),
        ("x/x + x - x", "1", "0"),
        ("x", "3", "1"),
        ("7", "7", "0"),
        ("0*x + x^0", "1", "0"),
        ("\u200f−٢٫٥ × x² ÷ [1 + 04]", "-4.5", "-3"),
        ("L(x) = MAX(x, 1,\n 2)", "3", "1"),
        ("e^(x - 3)", "1", "1"),
        ("relu(x - 3)", "0", "0"),
        ("abs(x - 3)", "0", "0"),
        ("max(2*x, x + 3)", "6", "2"),
        ("min(x + 3, 2*x)", "6", "1"),
        ("max(3, x)", "3", "0"),
        ("max(x, x)", "3", "1"),
        ("1/(" * 44 + "x" + ")" * 44, "3", "1"),
    ],
)
def test_expression_has_exact_value_and_gradient(expression, value, gradient):
    trace = compute_trace(create_keys(expression), arithmetic="exact")
    assert (trace["result"]["value"], trace["result"]["gradient"]) == (value, {"x": gradient})
    assert_lines_hold(trace)
    assert render_html(create_keys(expression))


def test_default_decimals_keep_a_small_local_derivative():
    # -1/(1 + e^6)^2 is 0 at four decimals, but the gradient is 0.0025.
    result = compute_trace(create_keys("1/(1 + exp(-x))", x=-6))["result"]
    assert float(result["gradient"]["x"]) == pytest.approx(0.0024665, abs=5e-4)


def test_any_name_is_only_a_name():
    keys = create_keys("lambda*X + x*w₁ + import", **{"lambda": 2, "X": 3, "x": 5, "w1": 7, "import": 1})
    assert compute_trace(keys)["result"]["gradient"] == {"lambda": "3", "X": "2", "x": "7", "w1": "5", "import": "1"}


def test_constants_have_no_gradient_and_stay_fixed():
    keys = create_keys("(w*x - t)^2", {"constants": {"x": 2, "t": 1}, "iterations": 1, "rate": 0.1}, w=1)
    assert compute_trace(keys)["result"] == {"value": "1", "gradient": {"w": "4"}, "variables": {"w": "0.6"}}
    assert_round_trip(keys)


def test_rows_keep_the_argument_order_and_add_shared_gradients():
    rows = [row.latex for row in list_equation_rows(build_document(create_keys("max(y, x) * x", x=2, y=5)))]
    assert rows[0] == r"u_{1} = \max(y,\, x) = \max(5,\, 2) = 5"
    assert rows[-2].endswith(r"= 2 \times 0 + 1 \times 5 = 5")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (create_keys("2x"), '"2x" has no operator'),
        (create_keys("(x + 1)(x - 1)"), "has no operator"),
        (create_keys("x(x + 1)"), r"Write a product as x\*"),
        (create_keys("sin(x)"), '"sin" is not a function'),
        (create_keys("x + y"), '"y" has no value'),
        (create_keys("log(x, 2)"), "takes 1 argument, but has 2"),
        (create_keys("0,5*x"), "decimal mark is a point"),
        (create_keys("(x + 1"), "is malformed"),
        (create_keys("x // 2"), "is malformed"),
        (create_keys("exp(*x)"), "is malformed"),
        (create_keys("x.real"), "is not allowed"),
        (create_keys("open('name')"), "is not allowed"),
        (create_keys(""), "Give an expression"),
        (create_keys("x+" * 600 + "x"), "limit is 1,000"),
        (create_keys("-" * 900 + "x"), "nested more than 60"),
        (create_keys("x^9^9^9"), "too large|over 60 digits"),
        (create_keys("x + 1/0"), "divides a number by 0"),
        (create_keys("x/0"), "A divisor must not be 0"),
        (create_keys("log(x - 4)"), r"no value at x = 3: log\(-1\) is undefined"),
        (create_keys("sqrt(x - 3)"), "derivative does not exist at x = 3"),
        (create_keys("(x - 4)^0.5"), "no value at x = 3"),
        (create_keys("(x - 3)^-0.5"), "no value at x = 3"),
        (create_keys("(x - 3)^-1.5"), "no value at x = 3"),
        (create_keys("(-2)^x"), "derivative does not exist"),
        (create_keys("exp(exp(exp(x)))"), r"exceeds 10\^100"),
        (create_keys("log(x)", {"iterations": 3, "rate": 12}), "in iteration 2, it has no value at x = -"),
        (create_keys("x^2", {"iterations": 3}), "rate: `iterations` is given"),
        (create_keys("x^2", {"layout": "matrix"}), "layout: "),
        (create_keys("x", **{"x": 1, r"\input{x}": 1}), "cannot be a name"),
        (create_keys("w1 + w_1", w1=1, w_1=2), 'same symbol as "w1"'),
        (create_keys("x", x="three"), "variables x: "),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_invalid_problem_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        compute_trace(keys)


@pytest.mark.parametrize("layout", ["narrative", "table"])
@pytest.mark.parametrize("expression", ["x^2", "x^2 + 1/y", "x*y*z - log(x)", "x - x + y - y"])
def test_minimisation_draws_the_graph_and_the_path(expression, layout):
    variables = {name: 2 for name in "xyz" if name in expression}
    keys = create_keys(expression, {"iterations": 40, "rate": 0.01, "momentum": 0.5, "layout": layout}, **variables)
    names = [block.name for block in walk_blocks(build_document(keys).blocks) if isinstance(block, Figure)]
    assert names == ["graph_values", "descent"]
