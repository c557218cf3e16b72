"""The perceptron on blocks of rows equals the unrolled loop, also where 64-bit integers would overflow."""

from fractions import Fraction
from random import Random

import pytest

import derive
from derive.families.feedforward.training import evaluators
from derive.families.feedforward.training.run import train_network

INPUT_COUNT, ROW_COUNT = 16, 203


def generate_data(class_count=2, max_input=9):
    random = Random(class_count)
    inputs = [[random.randint(-max_input, max_input) for _ in range(INPUT_COUNT)] for _ in range(ROW_COUNT)]
    labels = [row.index(max(row[:class_count])) if random.random() < 0.9 else 0 for row in inputs]
    return {"inputs": inputs, "targets": ["abc"[label] for label in labels]}


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (generate_data(), {}),
        (generate_data(), {"rate": "1/3", "worked_steps": 5, "weights": 0, "at_threshold": 1}),
        (generate_data(), {"activation": "sign", "signal": "target", "dead_zone": 2}),
        (generate_data(), {"bias": False, "threshold": 1, "train_threshold": True}),
        (generate_data(3), {"activation": "step"}),
        (generate_data(3), {"activation": "argmax"}),
        *((generate_data(max_input=10**digit_count), {"rate": 1, "weights": 0}) for digit_count in (7, 10, 20)),
    ],
)
def test_blocks_equal_the_unrolled_loop(data, keys, monkeypatch):
    problem = derive.load({"data": data}, **{"rule": "perceptron", "epochs": 6, "worked_steps": 0, **keys})
    assert type(evaluators.create_evaluator(problem, problem.data)) is evaluators.BlockEvaluator
    block_run = train_network(problem)
    monkeypatch.setattr(evaluators, "BlockEvaluator", evaluators.IntegerEvaluator)
    unrolled_run = train_network(problem)
    assert block_run.epochs[-1].mistake_count > 0
    assert (block_run.epochs, block_run.snapshots) == (unrolled_run.epochs, unrolled_run.snapshots)


def test_blocks_equal_the_textbook_rule():
    data, rate = generate_data(), Fraction(1, 10)
    data["targets"] = [int(label == "b") for label in data["targets"]]
    weights = [0] * (INPUT_COUNT + 1)
    for row, target in list(zip(data["inputs"], data["targets"], strict=True)) * 3:
        error = target - (sum(w * x for w, x in zip(weights, [*row, 1], strict=True)) > 0)
        weights = [w + rate * error * x for w, x in zip(weights, [*row, 1], strict=True)]
    problem = derive.load({"data": data}, rate=rate, epochs=3, weights=0, bias=0, at_threshold=0, worked_steps=0)
    last_numbers = train_network(problem).snapshots[3]
    assert [last_numbers[ref] for ref in problem.network.output.list_unit_parameters(1)] == weights
