"""Compare each family's trace with published numbers. The .json file beside a problem names its source."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import derive

PROBLEM_PATHS = sorted((Path(__file__).parents[1] / "published" / "families").glob("*.toml"))


def get_trace_entry(trace, path):
    for key in path.split("."):
        trace = trace[int(key)] if isinstance(trace, list) else trace[key]
    return trace


def assert_close(actual, expected, tolerance):
    """Compare nested values. None stands for a value that the source does not print."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        actual, expected = [actual[key] for key in expected], list(expected.values())
    if isinstance(expected, list):
        for actual_entry, expected_entry in zip(actual, expected, strict=True):
            assert_close(actual_entry, expected_entry, tolerance)
    elif expected is not None:
        assert abs(Fraction(actual) - Fraction(expected)) <= tolerance


def test_every_example_is_collected():
    assert len(PROBLEM_PATHS) == 14


@pytest.mark.parametrize("path", PROBLEM_PATHS, ids=lambda path: path.stem)
def test_trace_has_the_published_numbers(path):
    trace = derive.solve(path).trace
    entries = json.loads(path.with_suffix(".json").read_text("utf-8"), parse_float=Fraction)["printed"]
    assert entries
    for entry in entries:
        assert_close(get_trace_entry(trace, entry["path"]), entry["value"], entry["tolerance"])
