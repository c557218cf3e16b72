"""Check each separability verdict from the definition of the unit."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

import derive
from tests.families.feedforward.threshold_reference import TrainingCase, Unit, draw_case, parse_fractions


def assert_valid_verdicts(case, trace):
    """Check each certificate from the unit's own definition."""
    for n, (unit, verdict) in enumerate(zip(case.units, trace["verdicts"], strict=True)):
        if verdict["learnable"]:
            solution = {
                key: parse_fractions(verdict[key]) for key in ("weights", "bias", "threshold") if key in verdict
            }
            assert ("bias" in solution, "threshold" in solution) == (unit.train_bias, unit.train_threshold)
            assert [replace(unit, **solution).compute_output(row) for row in case.rows] == [t[n] for t in case.targets]
            continue
        assert verdict["learnable"] is False
        fixed = (0 if unit.train_bias else unit.bias or 0) - (0 if unit.train_threshold else unit.threshold or 0)
        tie = 0 if unit.zone is not None else unit.low if unit.tie is None else unit.tie
        left, right, is_strict = [0] * (len(unit.weights) + 1), 0, False
        for constraint in verdict["contradiction"]:
            row, target = case.rows[constraint["row"] - 1], case.targets[constraint["row"] - 1][n]
            side, multiplier = 1 if constraint["above"] else -1, int(constraint["multiplier"])
            is_middle_level = unit.low < target < 1
            assert multiplier > 0
            assert is_middle_level or constraint["above"] == (target == 1)
            # side × (trained part + fixed part) must pass the dead zone's far edge, or reach its near one.
            coefficients = [*row, unit.train_bias or unit.train_threshold]
            left = [total + multiplier * side * x for total, x in zip(left, coefficients, strict=True)]
            right += multiplier * ((unit.zone or 0) * (-1 if is_middle_level else 1) - side * fixed)
            is_strict |= target != tie
        assert not any(left)
        assert right > 0 or (right == 0 and is_strict)
    assert trace["outcome"]["learnable"] == all(verdict["learnable"] for verdict in trace["verdicts"])


@pytest.mark.parametrize(("rows", "inputs"), [(300, 30), (40, 30), (500, 3)])
@pytest.mark.parametrize("separable", [True, False])
@pytest.mark.parametrize("size", [9, 10**25])
def test_large_tables_get_a_proof(rows, inputs, separable, size):
    rng = Random(rows)
    table = [[Fraction(rng.randint(-size, size), 10) for _ in range(inputs)] for _ in range(rows)]
    teacher = Unit(0, [rng.randint(-9, 9) for _ in range(inputs)], 1)
    targets = [[teacher.compute_output(row)] for row in table]
    if not separable:
        first, second = [row for row, target in zip(table, targets, strict=True) if target == [1]][:2]
        table.append([(a + b) / 2 for a, b in zip(first, second, strict=True)])
        targets.append([0])
    case = TrainingCase([Unit(0, [0] * inputs, 0, True)], table, targets)
    trace = case.compute_trace(epochs=1, worked_steps=0)
    assert trace["outcome"]["learnable"] is separable
    assert_valid_verdicts(case, trace)


@pytest.mark.parametrize(("inputs", "learnable"), [(60, False), (250, None)])
def test_random_classes_of_a_wide_table(inputs, learnable):
    """By Cover's theorem they are almost never separable. Past the operation budget the verdict is None."""
    rng = Random(0)
    table = [[rng.randint(-9999, 9999) for _ in range(inputs)] for _ in range(inputs * 5 // 2)]
    case = TrainingCase([Unit(0, [0] * inputs, 0, True)], table, [[rng.randint(0, 1)] for _ in table])
    trace = case.compute_trace(epochs=1, worked_steps=0)
    assert trace["outcome"]["learnable"] is learnable
    if learnable is False:
        assert_valid_verdicts(case, trace)


@pytest.mark.parametrize(("inputs", "count"), [(2, 14), (3, 104)])
def test_the_known_counts_of_separable_gates(inputs, count):
    rows, separable_count = [list(row) for row in product((0, 1), repeat=inputs)], 0
    for targets in product(([0], [1]), repeat=len(rows)):
        case = TrainingCase([Unit(0, [0] * inputs, 0, True)], rows, list(targets))
        trace = case.compute_trace(epochs=1, worked_steps=0)
        assert_valid_verdicts(case, trace)
        separable_count += trace["outcome"]["learnable"]
    assert separable_count == count


@pytest.mark.parametrize(
    ("gate", "tie", "learnable"), [("OR", 0, True), ("AND", 0, False), ("OR", 1, False), ("NOR", 1, True)]
)
def test_without_a_bias_the_verdict_depends_on_the_tie(gate, tie, learnable):
    assert derive.solve(gate, bias=False, at_threshold=tie).trace["outcome"]["learnable"] is learnable


def test_every_convention_has_a_valid_verdict():
    for case in map(draw_case, range(200)):
        assert_valid_verdicts(case, case.compute_trace(epochs=1, worked_steps=0))


def test_target_that_the_unit_never_outputs_cannot_be_learned():
    data = {"inputs": [[1, 1], [1, 0], [0, 1]], "targets": [1, 0, 0]}
    solution = derive.solve({"data": data}, rule="hebb", activation="sign")  # whose outputs are -1 and 1
    assert solution.trace["verdicts"] == [{"unit": 1, "learnable": False, "unreachable_row": 2}]
    text = solution.render("md").decode()
    assert "The target of example 2 is $0$, and this unit never gives that output." in text
    assert "hidden layer" not in text
