from fractions import Fraction
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from derive.errors import InputError
from derive.families.associative.formulas import ENERGY_CHANGE
from tests.families.associative import reference
from tests.families.helpers import (
    assert_lines_hold,
    assert_round_trip,
    compute_trace,
    parse_numbers,
    solve_problem,
)


def draw_states(rng, count, size, levels):
    return [[rng.choice(levels) for _ in range(size)] for _ in range(count)]


def draw_hopfield(seed):
    rng = Random(seed)
    size, states = rng.randint(1, 7), rng.choice(["bipolar", "bipolar", "binary"])
    levels = (1, -1) if states == "bipolar" else (1, 0)
    keys = {
        "rule": "hopfield",
        "states": states,
        "external_input": rng.random() < 0.3,
        "test": {"inputs": draw_states(rng, 2, size, (*levels, *levels, 0))},
        "layer": [{"at_threshold": rng.choice(["keep", 1, -1])}],
    } | rng.choice([{"update": "synchronous"}, {"order": rng.sample(range(1, size + 1), size)}, {}])
    if seed % 4 == 0:
        keys["layer"][0]["weights"] = draw_states(rng, size, size, range(-2, 3))
        return keys, np.array(keys["layer"][0]["weights"]) * Fraction(1)
    keys |= {
        "data": {"inputs": draw_states(rng, rng.randint(1, 4), size, levels)},
        "weight_scale": rng.choice([1, "1/n"]),
        "diagonal": rng.choice(["zero", "keep"]),
    }
    return keys, reference.store_patterns(keys)


@pytest.mark.parametrize("seed", range(48))
def test_hopfield_matches_reference(seed):
    keys, weights = draw_hopfield(seed)
    trace = compute_trace(keys)
    assert parse_numbers(trace["result"]["weights"]) == weights.tolist()
    for probe, result in zip(keys["test"]["inputs"], trace["result"]["probes"], strict=True):
        states, energy = reference.recall_hopfield(keys, weights, probe)
        assert parse_numbers([result["sum"], result["state"], result["energy"]]) == [
            list(weights @ probe),
            states[-1],
            energy,
        ]
        assert (result["sweeps"], result["ending"] == "cycle") == (len(states) - 1, states[-1] != states[-2])
    assert_lines_hold(trace)
    assert_round_trip(keys)


@pytest.mark.parametrize("seed", range(16))
def test_bam_matches_reference_from_both_sides(seed):
    rng = Random(seed)
    sizes, count = {"inputs": rng.randint(1, 6), "targets": rng.randint(1, 5)}, rng.randint(1, 4)
    levels = (1, -1) if seed % 3 else (1, 0)
    keys = {
        "rule": "bam",
        "states": "bipolar" if seed % 3 else "binary",
        "data": {side: draw_states(rng, count, size, levels) for side, size in sizes.items()},
        "test": {side: draw_states(rng, 1, size, (*levels, 0)) for side, size in sizes.items()},
        "layer": [{"at_threshold": rng.choice(["keep", 1, -1])}],
    }
    trace, weights = compute_trace(keys), reference.store_patterns(keys)
    assert parse_numbers(trace["result"]["weights"]) == weights.tolist()
    for side, matrix, result in zip(sizes, (weights, weights.T), trace["result"]["probes"], strict=True):
        probe = keys["test"][side][0]
        probe_state, opposite_state = reference.recall_bam(keys, matrix, probe)
        assert parse_numbers([result[key] for key in ("sum", side, "state", "energy")]) == [
            list(matrix @ probe),
            probe_state,
            opposite_state,
            -(opposite_state @ matrix @ probe_state),
        ]
    assert_lines_hold(trace)
    assert_round_trip(keys)


def test_binary_patterns_are_stored_in_bipolar_form():
    """Fausett, Fundamentals of Neural Networks: store (1, 1, 1, 0), and recall it from (0, 0, 1, 0)."""
    keys = {"rule": "hopfield", "data": {"inputs": [1, 1, 1, 0]}, "test": {"inputs": [0, 0, 1, 0]}}
    result = compute_trace(keys, order=[1, 4, 3, 2], external_input=True)["result"]
    assert parse_numbers(result["weights"]) == [[0, 1, 1, -1], [1, 0, 1, -1], [1, 1, 0, -1], [-1, -1, -1, 0]]
    assert parse_numbers(result["probes"][0]["state"]) == [1, 1, 1, 0]


def test_changes_of_energy_add_up_to_its_fall():
    rng = Random(3)
    patterns, probes = draw_states(rng, 3, 8, (1, -1)), draw_states(rng, 6, 8, (1, -1, 0))
    family, result = solve_problem({"rule": "hopfield", "data": {"inputs": patterns}, "test": {"inputs": probes}})
    falls = []
    for earlier, step in pairwise(result.trace.steps):
        if "sweep" in step.plan.position:
            old, new = (Fraction(family.export_step_values(result, each)["energy"]) for each in (earlier, step))
            changes = [line.result.number for line in step.lines if line.equation.formula.stage == ENERGY_CHANGE]
            assert sum(changes) == new - old <= 0
            falls.append(old - new)
    assert max(falls) > 0


# The rows are orthogonal, and their majority is a stable mixture.
ORTHOGONAL = ["########........", "####....####....", "##..##..##..##.."]


@pytest.mark.parametrize(
    ("probe", "options", "ending", "pattern"),
    [
        (".###....####....", {}, "stored", 2),
        ("??##....####??..", {}, "stored", 2),
        ("#.##..##..##..##", {}, "reversed", 3),
        ("######..##......", {}, "spurious", None),
        ("????????????????", {}, "undecided", None),
        (".###....####....", {"sweeps": 1}, "unfinished", 2),
    ],
)
def test_ending_is_classified(probe, options, ending, pattern):
    keys = {"rule": "hopfield", "data": {"inputs": ORTHOGONAL}, "test": {"inputs": [probe]}, **options}
    (result,) = compute_trace(keys)["result"]["probes"]
    assert (result["ending"], result["pattern"]) == (ending, pattern)


@pytest.mark.parametrize(
    ("weights", "update"), [([[0, 1], [-1, 0]], "asynchronous"), ([[0, -1], [-1, 0]], "synchronous")]
)
def test_cycle_terminates(weights, update):
    keys = {"rule": "hopfield", "update": update, "layer": [{"weights": weights}], "test": {"inputs": [1, 1]}}
    assert compute_trace(keys)["result"]["probes"][0]["ending"] == "cycle"


@pytest.mark.parametrize(
    "pattern",
    [["#.#", ".##"], "#.#\n.##\n", "#.#/.##", "#.# .##", ["# . #", ". # #"], [[1, -1, 1], [-1, 1, 1]], "#.#\r\n.##"],
)
def test_drawn_pattern_equals_its_list(pattern):
    expected = compute_trace({"rule": "hopfield", "data": {"inputs": [["١", "−١", 1, -1, "1.0", 1]]}})
    assert compute_trace({"rule": "hopfield", "data": {"inputs": [pattern]}}) == expected


GIVEN = {"layer": [{"weights": [[0, 1], [1, 0]]}], "test": {"inputs": [1, 1]}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "data inputs: give the patterns"),
        ({"data": {"inputs": [[]]}}, "0 entries"),
        ({"data": {"inputs": [[1, 1], [1]]}}, "has 1 entries, but its layer has 2"),
        ({"data": {"inputs": [1, 0, -1]}}, "holds 0"),
        ({"data": {"inputs": [1, "0.5"]}}, "0.5 is not a unit's state"),
        ({"data": {"inputs": [1, 0]}, "test": {"inputs": [1, -1]}}, "holds -1, but the states are binary"),
        ({"data": {"inputs": ["#?"]}}, r"holds \?"),
        ({"data": {"inputs": ["#x"]}}, "Draw with #"),
        ({"data": {"inputs": [["##", "#"]]}}, "row 2 of the pattern has 1 cells"),
        ({"data": {"inputs": ["###/###", "##/##/##"]}}, "its rows have 2 cells"),
        ({"data": {"inputs": ["#" * 151]}}, "151 entries"),
        ({"data": {"inputs": [[1, 1]] * 31}}, "the limit is 30"),
        ({"data": {"inputs": [1, 1]}, "order": [1, 1]}, "order: list each unit from 1 to 2 once"),
        ({"data": {"inputs": [1, 1]}, "layer": [{"at_threshold": 0}]}, 'Give "keep", 1'),
        ({"data": {"inputs": [1, 1]}, **GIVEN}, "the patterns or the weights"),
        ({**GIVEN, "test": {}}, "at least one probe"),
        ({**GIVEN, "weight_scale": "1/n"}, "used as they are"),
        ({**GIVEN, "layer": [{"weights": [[0, 1]]}]}, "must be square"),
        ({**GIVEN, "layer": [{"weights": []}]}, "layer 1 weights"),
        ({"rule": "bam", "data": {"inputs": [[1], [1]], "targets": [[1]]}}, "data targets: give 2"),
    ],
)
def test_invalid_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message) as error:
        compute_trace({"rule": "hopfield", **keys})
    assert error.value.key_path
