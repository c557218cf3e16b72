"""Load problems as users write them: in any spelling, with flags, and from Python objects."""

import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy
import pandas
import pytest

import derive
from tests.loading.helpers import (
    BACKPROP,
    LAYER,
    ROOT,
    assert_dump_round_trips,
    format_data_table,
    solve_text,
)

CANONICAL_PROBLEM = """rule = "perceptron"
rate = 0.1
epochs = 2
title = "بوابة"
[data]
gate = "AND"
bipolar = true
[[layer]]
activation = "sign"
weights = [[0.25, -0.5]]
bias = false
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encoding_and_line_ends_do_not_change_the_trace(encoding, line_end):
    assert solve_text(CANONICAL_PROBLEM.replace("\n", line_end), encoding=encoding) == solve_text(CANONICAL_PROBLEM)


@pytest.mark.parametrize(
    ("canonical", "alternative"),
    [
        ('"perceptron"', '" Perceptron "'),
        ('"AND"', '"and"'),
        ('"sign"', '"SIGN"'),
        ("true", '"Yes"'),
        ("true", '"نعم"'),
        ("false", '"FALSE"'),
        ("false", '"none"'),
        ("0.1", '"0.1"'),
        ("0.1", '"1/10"'),
        ("0.1", "1e-1"),
        ("0.1", '"٠٫١"'),
        ("0.1", '"۰.۱"'),
        ("= 2", '= "٢"'),
        ("-0.5", '"\u200f−٠٫٥"'),
        ("[[0.25, -0.5]]", "[0.25, -0.5]"),
        ("[[layer]]", "[layer]"),
        ('"بوابة"', '\u200f"بوابة"\u200e'),
        (" = ", "\xa0=\xa0"),
    ],
)
def test_alternative_spelling_gives_the_same_trace(canonical, alternative):
    assert solve_text(CANONICAL_PROBLEM.replace(canonical, alternative)) == solve_text(CANONICAL_PROBLEM)


def test_a_problem_pasted_with_its_code_fence_gives_the_same_trace():
    assert solve_text(f"```toml\n{CANONICAL_PROBLEM}```\n") == solve_text(CANONICAL_PROBLEM)


def test_solving_an_assignment_without_data_names_the_homework_command():
    with pytest.raises(derive.InputError, match="derive homework"):
        derive.solve({"vary": {"gate": ["AND", "OR"]}})


def test_numbers_are_read_from_their_text():
    trace = solve_text(LAYER + "weights = [0.1, 0.2]\nthreshold = 0.30000000000000000001")
    assert trace["start"][0]["weights"] == [["0.1", "0.2"]]
    assert trace["start"][0]["threshold"] == ["0.30000000000000000001"]


def test_a_data_file_is_found_beside_the_problem():
    name = "\u200fنسخة.csv"  # as Arabic Windows names a copy
    Path("week").mkdir()
    Path("week", name).write_text("a,b,kind\n1,2,x\n3,4,y\n5,6,z\n7,8,y\n")
    Path("week/p.toml").write_text(f'[data]\nfile = "{name}"\nclasses = ["Z", "y"]\nrows = "1-3"', "utf-8")
    data = derive.solve("week/p.toml").trace["data"]
    assert data == {"inputs": [["3", "4"], ["5", "6"]], "labels": ["y", "z"], "targets": [["1"], ["0"]]}


def test_flags_override_the_file():
    trace = solve_text(CANONICAL_PROBLEM, "--rate", "1/3", "--epochs", "5", "--weights", "1,2")
    assert (trace["settings"]["rate"], len(trace["epochs"])) == ("1/3", 5)
    assert trace["start"][0]["weights"] == [["1", "2"]]
    assert len(solve_text(CANONICAL_PROBLEM, "--max-epochs", "1")["epochs"]) == 1


def test_a_tie_of_minus_one_implies_a_sign_unit():
    assert solve_text(LAYER + "at_threshold = -1")["data"]["targets"] == [["-1"], ["-1"], ["-1"], ["1"]]


INPUTS, LABELS = [[0.1, 2], [-0.3, 4]], ["cat", "dog"]
FRAME = pandas.DataFrame(INPUTS, columns=["a", "b"])


@pytest.mark.parametrize(
    "keys",
    [
        {"inputs": INPUTS, "targets": LABELS},
        {"inputs": (("1/10", Fraction(2)), ("-0.3", 4)), "targets": tuple(LABELS)},
        {"inputs": numpy.array(INPUTS), "targets": numpy.array(LABELS)},
        {"inputs": numpy.array(INPUTS, "float32"), "targets": numpy.array([LABELS]).T},
        {"inputs": FRAME, "targets": pandas.Series(LABELS)},
        {"inputs": FRAME.assign(kind=LABELS)},
        {"inputs": FRAME.assign(kind=LABELS, c=1), "target": "kind", "features": ["a", "b"]},
    ],
)
def test_rows_from_python(keys):
    assert derive.solve(**keys).trace["data"] == {
        "inputs": [["0.1", "2"], ["-0.3", "4"]],
        "labels": LABELS,
        "targets": [["0"], ["1"]],
    }


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_keys_from_numpy(dtype):
    weights = numpy.array([[0.1, 0.3]], dtype)
    keys = {"rate": weights[0, 0], "epochs": numpy.int64(2), "bipolar": numpy.True_, "rows": numpy.int64(3)}
    trace = derive.solve("AND", weights=weights, bias=weights[:, 1], **keys).trace
    assert derive.solve("AND", weights=list(weights), bias=[weights[0, 1]], **keys).trace == trace
    assert trace["start"] == [{"weights": [["0.1", "0.3"]], "bias": ["0.3"]}]
    assert trace["data"]["inputs"] == [["-1", "-1"], ["-1", "1"], ["1", "-1"]]
    assert (trace["settings"]["rate"], len(trace["epochs"])) == ("0.1", 2)


def test_the_trace_does_not_depend_on_the_locale_or_hash_seed():
    problem = BACKPROP + "epochs = 3\n[test]\nshare = 0.3" + format_data_table(list(range(9)), ["ب", "a", "İ"] * 3)
    expected = solve_text(problem)
    environment = os.environ | {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "derive", "solve", "p.toml", "--format", "json", "--out", "again"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert json.loads(Path("again/p.json").read_text("utf-8")) == expected


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted([*ROOT.glob("tests/published/*.toml"), *ROOT.glob("examples/*.toml")])
        if not path.stem.startswith(("homework", "exam"))
    ],
    ids=lambda path: path.stem,
)
def test_a_dumped_problem_has_the_same_trace(path):
    assert_dump_round_trips(derive.solve(path))
