import math
import re

import numpy as np
import pytest

from derive.errors import InputError
from derive.loading import read_toml
from tests.families.helpers import EXAMPLES, assert_lines_hold, assert_round_trip, compute_trace
from tests.families.sequence import reference
from tests.families.sequence.problems import draw_problem, draw_training_problem

RNN, LSTM, ATTENTION = (read_toml(EXAMPLES / f"{rule}.toml") for rule in ("rnn", "lstm", "attention"))


def assert_close(texts, expected, tolerance=1e-10):
    np.testing.assert_allclose(np.array(texts, float), expected, rtol=0, atol=tolerance)


def replace_layer(keys, index, **changes):
    return keys | {"layer": [layer | changes if n == index else layer for n, layer in enumerate(keys["layer"])]}


def replace_data(keys, **changes):
    return keys | {"data": keys["data"] | changes}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("rule", ["rnn", "lstm"])
def test_forward_pass_matches_reference(rule, seed):
    keys = draw_problem(rule, seed, ["step", "tanh", "sign", "relu", "sigmoid"])
    result, rows = compute_trace(keys, arithmetic="full")["result"], reference.run_sequence(keys)
    for key, name in {"hidden": "h", "outputs": "y", **({"cell": "c"} if rule == "lstm" else {})}.items():
        assert_close(result[key], [row[name] for row in rows])


@pytest.mark.parametrize("seed", range(12))
def test_attention_matches_reference(seed):
    keys = draw_problem("attention", seed)
    result, expected = compute_trace(keys, arithmetic="full")["result"], reference.run_attention(keys)
    for key, name in {"scores": "s", "attention": "a", "outputs": "y"}.items():
        assert_close(result[key], expected[name])


@pytest.mark.parametrize("seed", range(28))
def test_gradients_match_derivative_of_whole_loss(seed):
    keys = draw_training_problem(seed)
    result = compute_trace(keys, arithmetic="full")["result"]
    assert_close(result["loss"], reference.compute_loss(keys))
    for index, layer in enumerate(keys["layer"]):
        for key in layer.keys() & {"weights", "recurrent_weights", "bias"}:
            gradient = reference.differentiate_loss(keys, index, key)
            assert_close(result["gradients"][index][key], gradient)
            assert_close(result["layers"][index][key], layer[key] - 0.3 * gradient)


@pytest.mark.parametrize(
    "keys", [*map(draw_training_problem, range(7)), *(draw_problem(r, 7) for r in ("lstm", "attention")), ATTENTION]
)
def test_lines_hold_and_keys_round_trip(keys):
    assert_lines_hold(compute_trace(keys))
    assert_round_trip(keys)


def test_given_values_are_not_rounded_and_exact_arithmetic_stays_exact():
    layer = {"activation": "linear", "weights": 3, "recurrent_weights": 3, "state": "1/3"}
    keys = {"rule": "rnn", "data": {"inputs": ["1/3", "٢"], "targets": [11]}, "layer": [layer]}
    for arithmetic in ("hand", "exact"):
        result = compute_trace(keys, arithmetic=arithmetic)["result"]
        assert result["hidden"] == [["2"], ["12"]]
        assert result["gradients"] == [{"weights": [["3"]], "recurrent_weights": [["3"]], "bias": ["4"]}]
        assert result["layers"][0]["weights"] == [["3"]]


def test_cross_entropy_is_defined_where_an_output_rounds_to_zero():
    layers = [{"activation": "linear", "weights": 1, "recurrent_weights": 0}]
    layers.append({"activation": "softmax", "weights": [[20], [0]]})
    result = compute_trace({"rule": "rnn", "data": {"inputs": [1], "targets": [[0, 1]]}, "layer": layers})["result"]
    assert_close(result["loss"], math.log(1 + math.exp(20)), 1e-4)


def test_large_scores_do_not_overflow():
    keys = {"rule": "attention", "data": {"inputs": [100, -100]}, "layer": [{"query": 1, "key": 1, "value": 1}]}
    for arithmetic in ("hand", "full"):
        assert_close(compute_trace(keys, arithmetic=arithmetic)["result"]["attention"], np.eye(2))


def test_attention_options_may_stand_in_the_layer():
    keys = {key: ATTENTION[key] for key in ("rule", "data", "layer")}
    options = {"causal": True, "scaled": False}
    assert compute_trace(replace_layer(keys, 0, **options)) == compute_trace(keys | options) != compute_trace(keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (replace_data(RNN, inputs=[]), "data inputs: expected from 1 to 64 numbers in a row, but got 0"),
        (replace_data(RNN, inputs=[1] * 101), "but got 101"),
        (replace_data(LSTM, inputs=[[1, 2], [3]]), "data inputs: expected rows of length 2"),
        (replace_data(RNN, targets=[1, 2]), "data targets: expected one row for the last time step, or a row for"),
        (replace_data(RNN, targets=[[1, 2]]), "data targets: expected rows of length 1"),
        (RNN | {"data": {"inputs": [1]}}, "rate: it is for training"),
        (RNN | {"layer": []}, "layer: expected at least one"),
        (RNN | {"loss": "cross-entropy"}, "loss: cross-entropy needs a last dense layer"),
        (RNN | {"arithmetic": "exact"}, "has no exact value"),
        (replace_layer(RNN, 0, weights=[[1, 2], [3, 4]]), "layer 1 weights: expected rows of length 1"),
        (replace_layer(RNN, 0, recurrent_weights=None), "layer 1 recurrent_weights: expected a row for each unit, 2"),
        (replace_layer(RNN, 0, bias=[1, 2, 3]), "layer 1 bias: expected a number for each unit, 2 in all, but got 3"),
        (replace_layer(RNN, 0, state=[1, 2, 3]), "layer 1 state: expected a number for each unit"),
        (replace_layer(RNN, 0, activation="softmax"), "softmax is allowed only in the last layer"),
        (replace_layer(RNN, 0, activation="step"), "step has no gradient"),
        (replace_layer(RNN, 1, activation="argmax"), '"argmax" is not known'),
        (replace_layer(RNN, 1, activation="softmax"), "data targets: cross-entropy needs numbers from 0 to 1"),
        (replace_layer(RNN, 1, state=[0]), "layer 2 state: each layer after the first is a dense layer"),
        (replace_layer(LSTM, 0, forget=None), "layer 1 forget: give it as"),
        (replace_layer(LSTM, 0, activation="relu"), "layer 1 activation: the first layer is the LSTM"),
        (replace_layer(LSTM, 0, output={"weights": [[1, 2]]}), "layer 1 output weights: expected a row for each unit"),
        (replace_data(LSTM, targets=[1, 2]), 'unknown key "targets"'),
        (replace_layer(ATTENTION, 0, key=[[1, 2, 3]]), "layer 1 key: expected a row for each row of `query`, 2"),
        (replace_layer(ATTENTION, 0, value=[[1, 2]]), "layer 1 value: expected rows of length 3"),
        (replace_layer(ATTENTION, 0, causal=True), "causal: it has one value at the top"),
        (ATTENTION | {"layer": ATTENTION["layer"] * 2}, "expected one [[layer]], but got 2"),
        (replace_data(ATTENTION, inputs=[[1, 2, 3]] * 33), "expected from 1 to 32 rows, but got 33"),
        (
            {
                "rule": "rnn",
                "data": {"inputs": [1] * 100},
                "layer": [{"weights": [[1]] * 60, "recurrent_weights": [[0] * 60] * 60}],
            },
            "the limit is 300,000",
        ),
    ],
)
def test_invalid_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compute_trace(keys)
