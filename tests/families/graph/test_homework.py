from math import tanh

import pytest

from derive.assessment.questions.protocol import GradingOptions
from derive.loading import read_toml
from tests.families.graph.reference import generate_descent_steps
from tests.families.helpers import EXAMPLES, create_question, draw_variants, grade_values

ADAM = read_toml(EXAMPLES / "adam.toml") | {"iterations": 2}


def compute_answers(variables, slip=0, adds_gradients=True, swaps_factors=True):
    """Work (x*y + max(y, z))^2 - 3*x by hand."""
    x, y, z = (variables[name] for name in "xyz")
    product, larger = x * y + slip, max(y, z)
    total = product + larger
    upstream = 2 * total
    by_x, by_y = (y, x) if swaps_factors else (x, y)
    forward = {"node1": product, "node2": larger, "node3": total, "node4": total**2, "node5": 3 * x}
    backward = {"node5": -1, "node4": 1, "node3": upstream, "node2": upstream, "node1": upstream}
    backward["var_x"] = upstream * by_x - 3 * adds_gradients
    backward["var_y"] = upstream * by_y + upstream * (y > z) * adds_gradients
    backward["var_z"] = upstream * (z > y)
    answers = {f"s1_{name}": value for name, value in (forward | {"f": total**2 - 3 * x}).items()}
    return answers | {f"s2_grad_{name}": value for name, value in backward.items()}


def compute_descent_answers(keys, **options):
    rows = enumerate(generate_descent_steps(keys["expression"], keys["variables"], keys, **options), 1)
    return {f"s{number}_{name}": value for number, row in rows for name, value in row.items()}


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    return draw_variants(EXAMPLES / "homework-graph.toml", tmp_path_factory.mktemp("class"))


def test_variants_are_distinct_tie_free_and_keyed_correctly(variants):
    sheets = [compute_answers(keys["variables"]) for keys in variants]
    assert len({tuple(sheet.values()) for sheet in sheets}) == 30
    for keys, sheet in zip(variants, sheets, strict=True):
        question = create_question(keys)
        assert keys["variables"]["y"] != keys["variables"]["z"]
        assert {name: int(text) for name, text in question.get_answers().items()} == sheet
        assert grade_values(question, sheet).mark == 10


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"adds_gradients": False}, "gradients_not_added"), ({"swaps_factors": False}, "product_own_factor")],
)
def test_backward_mistake_is_diagnosed(variants, options, cause):
    keys = variants[0] | {"variables": {"x": 2, "y": 3, "z": -1}}
    grade = grade_values(create_question(keys), compute_answers(keys["variables"], **options))
    assert grade.causes == (cause,)
    assert 5 <= grade.mark < 10


@pytest.mark.parametrize(
    ("expression", "value", "local_derivative", "cause"),
    [
        ("3 * (y - x)", -1, 1, "derivative_sign"),
        ("3 * (y / x)", 0.5, 0.25, "derivative_sign"),
        ("3 * x^3", 8, 4, "power_rule"),
        ("3 * x^3", 8, 24, "power_rule"),
        ("3 * min(x, y)", 1, 1, "gate_ignored"),
        ("3 * tanh(x)", tanh(2), 1, "no_derivative"),
        ("3 * tanh(x)", tanh(2), 1 - 2**2, "derivative_at_input"),
    ],
)
def test_wrong_local_derivative_is_diagnosed(expression, value, local_derivative, cause):
    keys = {"rule": "graph", "expression": expression, "variables": {"x": 2}, "constants": {"y": 1}}
    values = {"s1_node1": value, "s1_f": 3 * value, "s2_grad_node1": 3, "s2_grad_var_x": 3 * local_derivative}
    assert cause in grade_values(create_question(keys), values).causes


def test_missing_upstream_gradient_is_diagnosed():
    keys = {"rule": "graph", "expression": "5 * (x * y)^2", "variables": {"x": 2, "y": 3}}
    forward = {"s1_node1": 6, "s1_node2": 36, "s1_f": 180}
    backward = {"s2_grad_node2": 5, "s2_grad_node1": 12, "s2_grad_var_x": 3, "s2_grad_var_y": 2}
    assert grade_values(create_question(keys), forward | backward).causes == ("no_upstream_gradient",)


def test_slip_is_followed_through(variants):
    grade = grade_values(create_question(variants[0]), compute_answers(variants[0]["variables"], slip=20))
    assert grade.first_wrong_field == "s1_node1"
    assert 9 <= grade.mark < 10


@pytest.mark.parametrize(
    ("settings", "student_settings", "options", "causes"),
    [
        ({}, {}, {}, ()),
        ({}, {}, {"corrects_bias": False}, ("no_bias_correction",)),
        ({"weight_decay": 0.5}, {"weight_decay": 0}, {}, ("no_weight_decay",)),
        ({"optimizer": "rmsprop"}, {"beta2": 0.1}, {}, ("moment_factors_swapped",)),
        ({"optimizer": "sgd", "rate": 0.1}, {"rate": -0.1}, {}, ("gradient_ascent",)),
        ({"optimizer": "sgd", "rate": 0.1}, {"rate": 1}, {}, ("no_rate",)),
    ],
)
def test_optimizer_mistake_is_diagnosed(settings, student_settings, options, causes):
    question = create_question(ADAM | settings)
    values = compute_descent_answers(ADAM | settings | student_settings, **options)
    answers = {name: f"{values[name]:.10f}" for name in question.get_answers() if name in values}
    answers |= {name: answers[name.replace("_g_", "_grad_")] for name in question.get_answers() if "_g_" in name}
    grade = question.grade_response(answers, GradingOptions())
    assert grade.causes == causes
    assert (grade.mark == 10) == (not causes)


@pytest.mark.parametrize("keys", [ADAM, read_toml(EXAMPLES / "graph.toml")], ids=["adam", "graph"])
def test_empty_vary_table_gives_variants(keys, tmp_path):
    assert len({str(problem["variables"]) for problem in draw_variants(keys | {"vary": {}}, tmp_path, 8)}) == 8
