"""Compare the trace with published numbers. The .json file beside a problem names its source."""

import json
import tomllib
from fractions import Fraction
from pathlib import Path

import numpy
import pytest

import derive
from derive.cli import run_command

DIRECTORY = Path(__file__).parents[2] / "published"
NAMES = sorted(path.stem for path in DIRECTORY.glob("*.toml"))
TUTORIAL = DIRECTORY / "tutorial-perceptron-and.toml"


def get_trace_quantity(trace, entry):
    name = entry["quantity"]
    if name.startswith("epoch_"):
        sse = Fraction(trace["epochs"][entry["epoch"] - 1]["sse"])
        return sse / len(trace["data"]["inputs"]) if name == "epoch_mse" else sse
    (step,) = (s for s in trace["steps"] if (s["epoch"], s["sample"]) == (entry["epoch"], entry["sample"]))
    if name == "squared_error":
        return sum(Fraction(error) ** 2 for error in step["error"])
    return step[name] if name in ("error", "loss") else step["layers"][entry["layer"] - 1][name]


def test_every_example_is_found():
    assert len(NAMES) == 23


@pytest.mark.parametrize("name", NAMES)
def test_trace_has_the_published_numbers(name, tmp_path):
    problem = DIRECTORY / f"{name}.toml"
    assert run_command(["solve", str(problem), "--format", "json", "--out", str(tmp_path)]) == 0
    trace = json.loads((tmp_path / f"{name}.json").read_text("utf-8"))
    uses_floats = tomllib.loads(problem.read_text("utf-8")).get("arithmetic") == "full"
    source = json.loads(problem.with_suffix(".json").read_text("utf-8"))
    if "learned_in_epoch" in source:
        outcome = derive.solve(problem, epochs=20).trace["outcome"]
        assert (outcome["status"], outcome["epoch"]) == ("learned", source["learned_in_epoch"])
    assert source["printed"]
    for entry in source["printed"]:
        actual, expected = (numpy.array(value, object) for value in (get_trace_quantity(trace, entry), entry["value"]))
        tolerance = Fraction(entry["tolerance"]) + Fraction(uses_floats, 10**9)
        assert actual.shape == expected.shape, entry
        for actual_entry, expected_entry in zip(actual.flat, expected.flat, strict=True):
            assert expected_entry is None or abs(Fraction(actual_entry) - Fraction(expected_entry)) <= tolerance, (
                entry,
                actual_entry,
            )


def test_the_tutorials_and_cannot_be_learned_without_a_bias():
    solution = derive.solve(TUTORIAL)
    assert solution.trace["outcome"] == {"status": "cycle", "epoch": 1, "learnable": False}
    assert solution.trace["epochs"] == [{"epoch": 1, "mistakes": 3, "sse": "3"}]
    # w2 ≤ 0 and w1 ≤ 0, yet w1 + w2 > 0.
    assert [constraint["row"] for constraint in solution.trace["verdicts"][0]["contradiction"]] == [2, 3, 4]
    assert [diagnosis.evidence for diagnosis in solution.result.diagnoses] == ["needs_bias"]
    assert solution.result.training_evaluation.correct_count == 2


def test_the_tutorials_and_is_learned_with_a_bias():
    trace = derive.solve(TUTORIAL, bias=0, epochs=10).trace
    assert trace["outcome"] == {"status": "learned", "epoch": 8, "learnable": True}
    assert trace["final"] == [{"weights": [["1.1", "0.8"]], "bias": ["-1.5"]}]
