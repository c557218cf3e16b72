"""Compare optimizers, gains, Adaline and the batch and multi-class perceptrons with independent NumPy code."""

from itertools import pairwise

import numpy
import pytest

import derive
from derive.loading import format_problem, parse_toml
from tests.families.feedforward.optimizer_reference import (
    convert_numbers,
    flatten_layers,
    generate_perceptron_steps,
    generate_updates,
)

UPDATE_MODES = ["online", "batch-sum", "batch-mean"]
OPTIMIZER_KEYS = [
    {"weight_decay": 0.2},
    {"show_gradient": True, "momentum": 0.5, "weight_decay": 0.1},
    {"momentum": 0.8, "nesterov": True},
    {"momentum": 0.5, "nesterov": True, "weight_decay": 0.1},
    {"optimizer": "adagrad"},
    {"optimizer": "adagrad", "epsilon": 0.1, "weight_decay": 0.1},
    {"optimizer": "rmsprop"},
    {"optimizer": "rmsprop", "beta2": 0.7, "momentum": 0.5, "weight_decay": 0.1},
    {"optimizer": "adam"},
    {"optimizer": "adam", "beta1": 0.6, "beta2": 0.8, "epsilon": 0.01, "weight_decay": 0.1},
]
UNIT_KEYS = [
    {"activation": "sigmoid", "gain": 2.5},
    {"activation": "leaky-relu"},
    {"activation": "bipolar-sigmoid", "gain": 0.5},
    {"activation": "linear"},
    {"activation": "tanh"},
]


def draw_network(seed, sizes):
    rng = numpy.random.default_rng(seed)

    def draw_numbers(*shape, low=-1):
        return rng.uniform(low, 1, shape).round(3).tolist()

    layers = [
        UNIT_KEYS[(seed + index) % len(UNIT_KEYS)]
        | {"weights": draw_numbers(units, inputs), "bias": draw_numbers(units)}
        for index, (inputs, units) in enumerate(pairwise(sizes))
    ]
    data = {"inputs": draw_numbers(3, sizes[0]), "targets": draw_numbers(3, sizes[-1], low=0)}
    return {
        "rule": "backprop" if len(layers) > 1 else "delta",
        "rate": 0.05,
        "epochs": 3,
        "data": data,
        "layer": layers,
    }


@pytest.mark.parametrize("sizes", [(2, 2), (2, 2, 1), (24, 12, 2)], ids=["delta", "backprop", "arrays"])
@pytest.mark.parametrize("index", range(len(OPTIMIZER_KEYS)))
def test_optimizer_matches_the_reference(index, sizes):
    keys = draw_network(index, sizes) | OPTIMIZER_KEYS[index] | {"update": UPDATE_MODES[(index + len(sizes)) % 3]}
    updates = list(generate_updates(keys))
    # The generated loop takes over the optimizer's state at the start, within an epoch, or never.
    for worked_step_count in (0, 1) if sizes[0] > 2 else (0, 4, 9):
        trace = derive.solve(keys, arithmetic="full", worked_steps=worked_step_count).trace
        assert flatten_layers(trace["final"]) == pytest.approx(updates[-1][2], abs=1e-8)
    if sizes[0] == 2:
        steps = derive.solve(keys, arithmetic="hand", decimals=15, worked_steps="all").trace["steps"]
        for step_number, _, parameters in updates:
            assert flatten_layers(steps[step_number - 1]["layers"]) == pytest.approx(parameters, abs=1e-5)
        solution = derive.solve(keys)
        assert derive.solve(parse_toml(format_problem(solution.problem))).trace == solution.trace


@pytest.mark.parametrize("optimizer", ["adagrad", "rmsprop", "adam"])
@pytest.mark.parametrize("worked_step_count", [1, 3, "all"])
def test_default_decimals_keep_small_moments(optimizer, worked_step_count):
    """A squared gradient that is rounded to 0 would make the step rate × gradient / ε."""
    for seed in (0, 2):
        keys = draw_network(seed, (2, 2, 1)) | {"optimizer": optimizer, "epochs": 2}
        *_, (_, _, expected) = generate_updates(keys)
        final = derive.solve(keys, worked_steps=worked_step_count).trace["final"]
        assert flatten_layers(final) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("optimizer", ["adagrad", "rmsprop", "adam"])
@pytest.mark.parametrize("worked_step_count", [0, "all"])
def test_a_zero_gradient_leaves_its_weight_unchanged(optimizer, worked_step_count):
    keys = {"rule": "delta", "inputs": [[0, 1]], "targets": [1], "weights": [0.5, 0], "epochs": 2}
    trace = derive.solve(**keys, optimizer=optimizer, worked_steps=worked_step_count).trace
    assert trace["final"][0]["weights"][0][0] == "0.5"


def test_the_gradient_lines_hold_the_derivative_of_the_loss():
    keys = draw_network(0, (2, 2, 1)) | {"show_gradient": True, "arithmetic": "full", "epochs": 1}
    for step, (_, gradient, _) in zip(derive.solve(keys).result.trace.steps, generate_updates(keys), strict=True):
        values = {ref.field_name: value.number for ref, value in step.after.items()}
        names = [
            "L1_g_w1_1",
            "L1_g_w1_2",
            "L1_g_w2_1",
            "L1_g_w2_2",
            "L1_g_b1",
            "L1_g_b2",
            "L2_g_w1",
            "L2_g_w2",
            "L2_g_b",
        ]
        assert [values[name] for name in names] == pytest.approx(gradient)


def test_adaline_is_the_delta_rule_on_a_linear_unit():
    keys = draw_network(3, (3, 1))
    *_, (_, _, expected) = generate_updates(keys)
    del keys["layer"][0]["activation"]
    assert flatten_layers(derive.solve(keys, rule="adaline", arithmetic="full").trace["final"]) == pytest.approx(
        expected
    )
    with pytest.raises(derive.InputError, match="linear"):
        derive.solve(keys, rule="adaline", activation="sigmoid")


def draw_perceptron(seed, activation, row_count, input_count):
    """Draw small integers, so that sums often tie."""
    rng = numpy.random.default_rng(seed)
    targets = numpy.eye(3, dtype=int)[[0, 1, 2, *rng.integers(3, size=row_count - 3)]].tolist()
    layer = {"weights": rng.integers(-1, 2, (3, input_count)).tolist(), "bias": rng.integers(-1, 2, 3).tolist()}
    data = {"inputs": (rng.integers(-2, 3, (row_count, input_count)) / 2).tolist(), "targets": targets}
    return {"rule": "perceptron", "rate": 0.5, "epochs": 3, "data": data, "layer": [layer | {"activation": activation}]}


@pytest.mark.parametrize("update", UPDATE_MODES)
@pytest.mark.parametrize("activation", ["step", "argmax"])
@pytest.mark.parametrize(("row_count", "input_count", "seeds"), [(6, 2, range(8)), (400, 20, [0])])
def test_perceptron_matches_the_reference(activation, update, row_count, input_count, seeds):
    for seed in seeds:
        keys = draw_perceptron(seed, activation, row_count, input_count) | {"update": update}
        expected_steps = list(generate_perceptron_steps(keys))
        is_wrong = [
            (step[1] != row).any() for step, row in zip(expected_steps, keys["data"]["targets"] * 3, strict=True)
        ]
        for worked_step_count in (0, 4, 18):
            trace = derive.solve(keys, worked_steps=worked_step_count).trace
            for step, (sums, outputs, _) in zip(trace["steps"], expected_steps, strict=False):
                assert convert_numbers([step["layers"][0][key] for key in ("sum", "output")]) == pytest.approx(
                    numpy.array([sums, outputs])
                )
            weights = expected_steps[-1][2]
            assert flatten_layers(trace["final"]) == pytest.approx([*weights[:, :-1].flat, *weights[:, -1]])
            assert [epoch["mistakes"] for epoch in trace["epochs"]] == numpy.reshape(is_wrong, (3, -1)).sum(1).tolist()
