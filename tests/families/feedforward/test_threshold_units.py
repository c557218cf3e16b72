"""Compare the perceptron, Hebb and forward rules with the reference loop."""

import math
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest

import derive
from tests.families.feedforward.threshold_reference import (
    TrainingCase,
    Unit,
    compute_dot_product,
    create_layer_keys,
    draw_case,
    draw_units,
    get_parameters,
    parse_fractions,
    parse_parameters,
    parse_steps,
)


def assert_matches_reference(case, epochs, worked_step_count):
    trace = case.compute_trace(epochs=epochs, worked_steps=worked_step_count)
    steps, summary, outcome, units = case.train_reference(epochs)
    assert parse_steps(trace) == steps[:worked_step_count]
    assert trace["epochs"] == summary
    assert parse_parameters(trace["final"][0]) == get_parameters(units)
    assert (trace["outcome"]["status"], trace["outcome"]["epoch"]) == outcome


@pytest.mark.parametrize("batch", range(6))
def test_every_convention_matches_the_reference(batch):
    for seed in range(30 * batch, 30 * batch + 30):
        case = draw_case(seed)
        # The generated loop starts at step 1, within an epoch, or never.
        for worked_step_count in (0, seed % 11, 1000):
            assert_matches_reference(case, 8, worked_step_count)


def test_without_epochs_the_run_ends_at_its_outcome():
    statuses = set()
    for case in map(draw_case, range(60)):
        trace, (status, epoch) = case.compute_trace(max_epochs=12), case.train_reference(12)[2]
        assert (trace["outcome"]["status"], trace["outcome"]["epoch"]) == (status, epoch)
        assert len(trace["epochs"]) == epoch
        statuses.add(status)
    assert statuses == {"learned", "cycle", "stopped"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("size", "denominator"), [(9, 10), (10**25, 10**7)])
def test_wide_and_long_tables(seed, size, denominator):
    case = draw_case(seed, rows=200, inputs=30, size=size, denominator=denominator)
    assert_matches_reference(case, 2, 3)


def test_unchanged_weights_are_not_convergence():
    trace = derive.solve("XOR", weights=[0, 0], rate=1).trace
    assert trace["outcome"]["status"] == "cycle"
    assert trace["epochs"][-1]["mistakes"] == 4


@pytest.mark.parametrize("low", [0, -1])
@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        (["نعناع", "ريحان", "نعناع", "ريحان"], [[0], [1], [0], [1]]),
        (["yes", "No", "NO", "Yes"], [[1], [0], [0], [1]]),
        (["b", "a", "c", "A"], [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 0]]),
    ],
)
def test_text_labels_train_as_their_codes(low, labels, codes):
    rows, targets = [[0, 1], [2, 1], [-1, 3], [1, 1]], [[bit or low for bit in code] for code in codes]
    case = TrainingCase([Unit(low, [0, 1], 0, True) for _ in codes[0]], rows, targets)
    trace = case.compute_trace(data={"inputs": rows, "targets": labels}, epochs=3, worked_steps="all")
    assert parse_fractions(trace["data"]["targets"]) == targets
    assert [label.lower() for label in trace["data"]["labels"]] == [label.lower() for label in labels]
    assert parse_steps(trace) == case.train_reference(3)[0]


def test_drawn_weights_are_short_in_range_and_set_by_the_seed():
    def get_initial_weights(seed):
        (layer,) = derive.solve("AND", seed=seed, weight_range=[1, 2], epochs=1).trace["start"]
        return (*layer["weights"][0], *layer["bias"])

    starts = [get_initial_weights(seed) for seed in range(10)]
    assert get_initial_weights(3) == starts[3]
    assert len(set(starts)) > 5
    assert all(1 <= Fraction(text) <= 2 and len(text) <= 3 for texts in starts for text in texts)


def test_the_test_phase_changes_nothing():
    for seed in range(20):
        case = draw_case(seed)
        # Finer than the training rows, and more of them than are worked one by one.
        rows = draw_case(seed + 1, rows=80, inputs=len(case.rows[0]), size=20, denominator=13).rows
        trace, units = case.compute_trace(epochs=3, test={"inputs": rows}), case.train_reference(3)[3]
        assert parse_fractions(trace["test"]["outputs"]) == [
            [unit.compute_output(row) for unit in units] for row in rows
        ]
        assert parse_parameters(trace["final"][0]) == get_parameters(units)


@pytest.mark.parametrize("signal", ["target", "output"])
def test_hebb(signal):
    for seed in range(40):
        for worked_step_count in (seed % 5, 1000):
            assert_matches_reference(replace(draw_case(seed), rule="hebb", signal=signal), 3, worked_step_count)


@pytest.mark.parametrize("worked_step_count", [0, 1, "all"])
def test_hebb_without_targets_on_a_smooth_unit(worked_step_count):
    rows, weights = [[1, -2], [0.5, 1], [0, 1.5]], [1, -1]
    keys = {"rule": "hebb", "signal": "output", "activation": "tanh", "bias": False, "arithmetic": "full"}
    trace = derive.solve(inputs=rows, weights=weights, epochs=2, worked_steps=worked_step_count, **keys).trace
    for row in rows * 2:
        output = math.tanh(compute_dot_product(weights, row))
        weights = [w + output * x for w, x in zip(weights, row, strict=True)]
    assert list(map(float, trace["final"][0]["weights"][0])) == pytest.approx(weights)


def test_forward_through_layers():
    for seed in range(40):
        rng, rows = Random(seed), draw_case(seed, inputs=2).rows
        layers = [draw_units(rng, *size) for size in [(2, 3), (3, 2), (2, 1)][: 1 + seed % 3]]
        problem = {"rule": "forward", "data": {"inputs": rows}, "layer": list(map(create_layer_keys, layers))}
        trace = derive.solve(problem, worked_steps="all").trace
        assert trace["final"] == trace["start"]
        for row, step in zip(rows, trace["steps"], strict=True):
            for units, layer in zip(layers, step["layers"], strict=True):
                assert parse_fractions(layer["sum"]) == [unit.compute_sum(row) for unit in units]
                row = [unit.compute_output(row) for unit in units]
                assert parse_fractions(layer["output"]) == row


def test_xor_from_threshold_units():
    layers = [{"weights": [[1, 1], [1, 1]], "threshold": [0.5, 1.5]}, {"weights": [1, -1], "threshold": 0.5}]
    trace = derive.solve("XOR", rule="forward", layer=layers).trace
    assert [step["layers"][1]["output"] for step in trace["steps"]] == [["0"], ["1"], ["1"], ["0"]]
    assert trace["outcome"]["learnable"] is None
