"""Test that neither floating-point error nor the default decimals change an answer."""

from fractions import Fraction

import pytest

import derive
from tests.families.helpers import (
    assert_round_trip,
    build_document,
    compute_trace,
    list_equation_rows,
    parse_numbers,
)

SMALL_IMAGE = {
    "rule": "convolution",
    "data": {"image": [[0.001, 0.002]]},
    "layer": {"type": "convolution", "kernels": [[0.01, 0.01]]},
}


def render_outcome(keys, sections="outcome"):
    return derive.solve(keys).render("md", "en", sections=sections).decode()


@pytest.mark.parametrize("distance", ["squared", "euclidean"])
def test_full_arithmetic_gives_a_tie_in_distance_to_the_lowest_unit(distance):
    keys = {"rule": "kohonen", "data": {"inputs": [[0.2]]}, "layer": {"weights": [[0.1], [0.3]]}}
    result = compute_trace(keys, arithmetic="full", distance=distance)["result"]
    assert result["weights"] == [["0.15"], ["0.3"]]


@pytest.mark.parametrize("worked_steps", [0, 2, "all"])
def test_full_arithmetic_keeps_a_sum_on_the_threshold(worked_steps):
    # Row (1, 1) has the sum 0.1 + 0.2 - 0.3 = 0, so it is the one mistake, and each parameter gains 0.1.
    keys = {"rate": 0.1, "epochs": 1, "weights": [[0.1, 0.2]], "bias": -0.3, "worked_steps": worked_steps}
    (layer,) = compute_trace("AND", arithmetic="full", **keys)["final"]
    assert (layer["weights"], layer["bias"]) == ([["0.2", "0.3"]], ["-0.2"])


def test_full_arithmetic_gives_relu_no_slope_at_a_sum_of_zero():
    layer = {"type": "convolution", "kernels": [[0.1, 0.2]], "bias": -0.3, "activation": "relu"}
    keys = {"rule": "convolution", "data": {"image": [[1, 1]], "targets": 1}, "layer": layer}
    assert compute_trace(keys, arithmetic="full")["result"]["layers"][0]["bias"] == ["-0.3"]


def test_full_arithmetic_sends_a_pooling_gradient_to_the_first_equal_cell():
    # Both windows sum to 0.3. The first is (0, 1), so its error of 0.3 reaches the second weight alone.
    layers = [{"type": "convolution", "kernels": [[0.1, 0.3]]}, {"type": "max-pool", "size": [1, 2]}]
    keys = {"rule": "convolution", "data": {"image": [[0, 1, "2/3"]], "targets": 0}, "layer": layers}
    gradient = compute_trace(keys, arithmetic="full")["result"]["layers"][0]["gradient"]
    assert gradient["kernels"] == [[[["0", "0.3"]]]]


def test_a_small_convolution_output_is_not_rounded_to_zero():
    assert compute_trace(SMALL_IMAGE)["result"]["layers"][0]["output"] == [[["0.00003"]]]
    assert compute_trace(SMALL_IMAGE, decimals=4)["result"]["layers"][0]["output"] == [[["0"]]]
    assert_round_trip(SMALL_IMAGE)


def test_a_small_forward_pass_is_not_rounded_to_zero():
    layer = {"activation": "linear", "weights": [[0.01, 0.01]]}
    trace = compute_trace({"rule": "forward", "data": {"inputs": [[0.001, 0.002]]}, "layer": layer})
    assert trace["steps"][0]["layers"][0]["output"] == ["0.00003"]


def test_a_small_graph_value_and_gradient_are_not_rounded_to_zero():
    result = compute_trace({"rule": "graph", "expression": "x*y", "variables": {"x": 0.001, "y": 0.00002}})["result"]
    assert (result["value"], result["gradient"]["x"]) == ("0.00000002", "0.00002")


def test_a_small_recurrent_update_is_not_rounded_away():
    # h = 0.005, so the gradient is (0.005 - 0.01) × 0.01 and w gains 0.1 × 0.00005.
    layer = {"weights": 0.5, "recurrent_weights": 0.8, "activation": "linear"}
    keys = {"rule": "rnn", "rate": 0.1, "data": {"inputs": [0.01], "targets": [0.01]}, "layer": layer}
    assert parse_numbers(compute_trace(keys)["result"]["layers"][0]["weights"]) == [[Fraction("0.500005")]]


def test_a_zero_score_divided_by_a_root_is_exact():
    identity = [[1, 0], [0, 1]]
    layer = dict.fromkeys(("query", "key", "value"), identity)
    trace = compute_trace({"rule": "attention", "data": {"inputs": identity}, "layer": layer})
    assert {line["exact"] for step in trace["steps"] for line in step["lines"] if line["result"] == "0"} == {True}


def test_an_inexact_radial_fit_is_not_said_to_have_no_error():
    # The rows at -1 and 1 share their feature, so each misses their mean by 0.00001.
    data = {"inputs": [-1, 0, 1], "targets": [0.00001, 0.00005, 0.00003]}
    assert r"add up to $2 \times 10^{-10}$" in render_outcome(
        {"rule": "rbf", "data": data, "layer": {"centers": [[0]]}}
    )


def test_an_interrupted_epoch_is_not_listed_with_end_weights():
    keys = {"rule": "adaline", "rate": 1, "data": {"inputs": [[10, 3], [15, 4]], "targets": [2, 3]}}
    summary = render_outcome(keys, "summary")
    assert compute_trace(keys)["outcome"]["epoch"] == 3
    assert "| $2$ |" in summary
    assert "| $3$ |" not in summary


def test_drawn_kohonen_units_start_at_distinct_points():
    for seed in range(10):
        keys = {"rule": "kohonen", "seed": seed, "data": {"inputs": [[1], [2]]}, "layer": {"units": 4}}
        assert len(set(derive.load(keys).prototypes.weights)) == 4


def test_a_constant_case_is_printed_once_before_its_condition():
    rows = list_equation_rows(build_document({"rule": "graph", "expression": "relu(x)", "variables": {"x": 2}}))
    assert ("", "", r"= 1 \quad [2 > 0]") in [tuple(row[1:4]) for row in rows]


def test_full_arithmetic_keeps_a_sum_on_the_edge_of_a_dead_zone():
    layer = {"activation": "sign", "weights": [[0.4]], "threshold": 0.1, "dead_zone": 0.3}
    trace = compute_trace({"data": {"inputs": [[1]], "targets": [1]}, "layer": layer}, arithmetic="full", epochs=1)
    assert trace["steps"][0]["layers"][0]["output"] == ["0"]
