import pytest
from sympy import evaluate

from derive.document.notation import Notation
from derive.engine.optimizers.formulas import UpdateTarget, generate_update_formulas
from derive.engine.optimizers.settings import Optimizer, UpdateRule
from derive.engine.sections.equations import format_general_formula
from derive.errors import InputError
from derive.symbolic.quantity import Quantity, i, j
from tests.families.graph.helpers import render_html
from tests.families.graph.reference import generate_descent_steps
from tests.families.helpers import assert_lines_hold, assert_round_trip, compute_trace

PROBLEM = {"rule": "graph", "expression": "x^2 + 3*y^2 - x*y", "variables": {"x": 3, "y": -2}, "rate": 0.1}
PROBLEM |= {"iterations": 6}


def assert_path_matches(keys, tolerance):
    trace = compute_trace(keys)
    for step, expected in zip(
        trace["steps"], generate_descent_steps(keys["expression"], keys["variables"], keys), strict=True
    ):
        for name, text in step["values"]["variables"].items():
            assert float(text) == pytest.approx(expected[f"var_{name}"], tolerance, tolerance)
    assert_lines_hold(trace)


@pytest.mark.parametrize("weight_decay", [0, 0.2])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"momentum": 0.9},
        {"momentum": 0.5, "nesterov": True},
        {"optimizer": "adagrad", "epsilon": 0.1},
        {"optimizer": "rmsprop"},
        {"optimizer": "rmsprop", "momentum": 0.5, "beta2": 0.99},
        {"optimizer": "adam"},
        {"optimizer": "adam", "beta1": 0, "beta2": 0.5, "epsilon": 0},
    ],
    ids=str,
)
def test_path_matches_the_reference(settings, weight_decay):
    keys = PROBLEM | settings | {"weight_decay": weight_decay}
    assert_path_matches(keys | {"arithmetic": "full"}, 1e-10)
    assert_path_matches(keys, 5e-4)
    assert_round_trip(keys)
    assert all("0.1" in render_html(keys, language, iterations=1) for language in ("ar", "en"))


@pytest.mark.parametrize("scale", ["0.01", "0.0001", "1e-9"])
def test_default_precision_keeps_small_second_moments(scale):
    assert_path_matches(PROBLEM | {"optimizer": "adam", "expression": f"{scale}*(x^2 + y^2)"}, 5e-4)


def test_default_precision_holds_over_a_long_run():
    assert_path_matches(PROBLEM | {"optimizer": "adam", "iterations": 120, "worked_steps": "all"}, 5e-4)


def test_second_moment_rounded_to_zero_is_refused():
    with pytest.raises(InputError, match=r"decimals: the second moment .* is rounded to 0"):
        compute_trace(PROBLEM | {"optimizer": "adam", "expression": "0.01*x^2 + y", "decimals": 4})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": "adam", "momentum": 0.9}, 'momentum: the optimizer "adam" does not use it'),
        ({"beta2": 0.5}, 'use "rmsprop" or "adam"'),
        ({"nesterov": True}, "needs a `momentum`"),
        ({"optimizer": "adam", "beta1": 1}, "below 1"),
        ({"optimizer": "adagrad", "epsilon": 0, "expression": "x"}, "Set `epsilon` above 0"),
    ],
)
def test_invalid_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        compute_trace(PROBLEM | settings)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (UpdateRule(), r"w_{ji} \leftarrow w_{ji} + \eta d_{j} x_{i}"),
        (UpdateRule(has_momentum=True), r"change_{ji} \leftarrow \eta d_{j} x_{i} + \mu change_{ji}"),
        (UpdateRule(Optimizer.ADAM), "g_{ji} = -d_{j} x_{i}"),
    ],
)
def test_negated_gradient_is_printed_as_a_direction(rule, expected):
    weights, deltas, inputs = Quantity("w", (2, 3)), Quantity("d", (2,)), Quantity("x", (3,))
    with evaluate(False):
        target = UpdateTarget(weights[j, i], -(deltas[j] * inputs[i]), lambda name: Quantity(str(name), (2, 3))[j, i])
        first_formula = next(generate_update_formulas(rule, [target]))
    assert format_general_formula(first_formula, Notation()) == expected
