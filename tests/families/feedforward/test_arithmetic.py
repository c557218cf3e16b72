"""Recompute each line of the trace from its printed operands, in every arithmetic."""

import json
import re
from functools import cache

import mpmath
import pytest

import derive
from derive.families.feedforward.notation_presets import PRESETS
from tests.families.feedforward.gradient_reference import (
    OUTPUTS,
    SEEDS,
    draw_problem,
)

NUMBER = re.compile(r"\d+(?:\.\d+)?")


def evaluate_calculator_text(line):
    """Evaluate `line` in mpmath, where 200 digits distinguish a saturated unit from its limit."""
    assert re.fullmatch(r"(?:[-+*/(),.<>= \d]|exp|log|tanh|max|min)+", line), line
    names = {name: getattr(mpmath, name) for name in ("mpf", "exp", "log", "tanh")}
    return eval(NUMBER.sub(r"mpf('\g<0>')", line), names)


def assert_lines_are_correct(trace):
    settings = trace["settings"]
    # The formulas' own constants, and what the problem gives.
    printed_numbers = {"0", "1", "2", "100", str(len(trace["data"]["inputs"])), "0.5", "0.9"}
    printed_numbers |= set(NUMBER.findall(json.dumps([settings["rate"], trace["data"], trace["start"]])))
    with mpmath.workdps(200):
        half = mpmath.mpf(10) ** -settings["decimals"] / 2
        for line in (line for step in trace["steps"] for line in step["lines"]):
            assert not re.search(r"(?<![\d.)] )-0(?![.\d])|[-+*/] ?-", f"{line['substituted']} {line['result']}")
            value, result = evaluate_calculator_text(line["substituted"]), evaluate_calculator_text(line["result"])
            if isinstance(value, bool):
                assert value and (line["exact"] or settings["decimals"] < 2), line  # leaky ReLU's slope is 0.01
            elif settings["arithmetic"] == "full":
                assert abs(value - result) < (1e-150 if line["exact"] else 1e-11 * (1 + abs(value))), line
            else:
                assert line["exact"] == (abs(value - result) < 1e-150), line
                assert line["exact"] or settings["arithmetic"] == "hand", line
                # Halves go away from zero.
                assert abs(value * (1 + mpmath.mpf("1e-150")) - result) < half, line
            if settings["arithmetic"] != "full":
                assert set(NUMBER.findall(line["substituted"])) <= printed_numbers, line
                printed_numbers |= set(NUMBER.findall(line["result"]))
    assert trace["steps"]
    assert '"-0"' not in json.dumps(trace)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_line_is_correct(seed):
    problem = draw_problem(seed, digits=1 + seed % 2)
    for keys in ({}, {"decimals": seed % 4}, {"arithmetic": "full"}):
        assert_lines_are_correct(derive.solve(problem, **keys).trace)


@pytest.mark.parametrize("arithmetic", ["exact", "hand", "full"])
@pytest.mark.parametrize(
    "keys",
    [
        {"rule": "perceptron", "threshold": "-1/3"},
        {"rule": "perceptron", "dead_zone": 0.5, "bipolar": True, "train_threshold": True},
        {"rule": "hebb", "bipolar": True, "at_threshold": 0},
        {"rule": "delta", "update": "batch-mean", "momentum": 0.5},
        {"rule": "backprop", "hidden": 2, "activation": ["relu", "ramp"], "rows": 2, "epochs": 1},
    ],
)
def test_lines_with_fractions_are_correct(keys, arithmetic):
    assert_lines_are_correct(derive.solve("AND", **{"epochs": 2} | keys, rate="1/3", arithmetic=arithmetic).trace)


@pytest.mark.parametrize("arithmetic", ["hand", "full"])
@pytest.mark.parametrize("total", [0, 30, -30, 150])
@pytest.mark.parametrize(("activation", "loss"), [pair for pair in OUTPUTS if pair[1] != "squared"][3:])
def test_lines_of_saturated_units_are_correct(activation, loss, total, arithmetic):
    layer = {"activation": activation, "weights": [[0], [0], [-total]], "bias": False}
    keys = {"rule": "delta", "loss": loss, "rate": 0.1, "epochs": 1, "arithmetic": arithmetic}
    assert_lines_are_correct(derive.solve(inputs=[[1]], targets=[[0, 0, 1]], layer=layer, **keys).trace)


def solve_one_step(weight, x, **keys):
    keys |= {"rule": "delta", "epochs": 1, "bias": False, "activation": "linear"}
    return derive.solve(inputs=[[x]], targets=[1], weights=[weight], **keys).trace["steps"][0]


@pytest.mark.parametrize(("weight", "expected_text"), [("2.675", "2.68"), ("-0.125", "-0.13"), ("-0.004", "0")])
def test_halves_round_away_from_zero(weight, expected_text):
    assert solve_one_step(weight, 1, decimals=2)["layers"][0]["sum"] == [expected_text]


def test_a_given_value_is_printed_as_given():
    assert solve_one_step("0.00000012", "1/3", decimals=2)["lines"][0]["substituted"] == "0.00000012*(1/3)"


def test_decimals_grow_until_an_update_shows():
    assert solve_one_step(0, "0.001", rate="0.001")["layers"][0]["weights"] == [["0.000001"]]


def test_exact_arithmetic_shows_fractions():
    # 1/2 + 1/7 × (1 − 1/6) × 1/3
    assert solve_one_step(0.5, "1/3", rate="1/7", arithmetic="exact")["layers"][0]["weights"] == [["34/63"]]


@cache
def render_default_trace(rule):
    return derive.solve("OR", rule=rule, epochs=3).render("json")


@pytest.mark.parametrize("rule", ["perceptron", "backprop"])
@pytest.mark.parametrize(
    "keys",
    [
        *({"notation": preset} for preset in PRESETS),
        {"notation": {"preset": "hagan", "rate": "λ", "order": "source-first"}},
        {"layout": "table"},
        {"layout": "matrix"},
    ],
)
def test_notation_and_layout_never_change_the_trace(rule, keys):
    assert derive.solve("OR", rule=rule, epochs=3, **keys).render("json") == render_default_trace(rule)
