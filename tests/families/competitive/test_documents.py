import re

import numpy as np
import pytest

from derive.document.localizer import Localizer
from derive.document.nodes import MathLabel
from derive.document.style import Style
from tests.families.helpers import EXAMPLES, build_document, list_equation_rows, render_prose, solve_problem

GRID = {"rule": "kohonen", "grid": [3, 5], "radius": 1, "data": {"inputs": [[1, 2, 3], [-4, 0, 9]], "scale": "max"}}
LINE = {"rule": "kohonen", "radius": 1, "data": {"inputs": [[-1], [3]]}, "layer": [{"weights": [[-2], [0], [4]]}]}
SOURCES = [EXAMPLES / "kohonen.toml", EXAMPLES / "lvq.toml", GRID, LINE]


@pytest.mark.parametrize("layout", ["narrative", "table", "matrix"])
@pytest.mark.parametrize("source", SOURCES, ids=range(len(SOURCES)))
def test_solution_has_no_english_prose_in_arabic(source, layout):
    text = render_prose(source, "ar", layout=layout)
    assert "الفائزة" in text
    assert set(re.findall("[A-Za-z]{3,}", text)) <= {"Kohonen", "LVQ", "epoch", "mint", "sage"}


def evaluate_vectors(latex):
    source = re.sub(r"\(([-\d.]+(?:,\\ [-\d.]+)+)\)", r"array([\1])", latex).replace(r"\times", "*").replace("\\ ", "")
    return eval(re.sub(r"^(=|\\approx)", "", source), {"array": np.array})


@pytest.mark.parametrize("source", SOURCES, ids=range(len(SOURCES)))
def test_printed_vector_updates_hold(source):
    rows = [row for row in list_equation_rows(build_document(source, layout="matrix")) if "mathbf{w}" in row.left]
    assert len(rows) >= 4
    for row in rows:
        error = np.abs(evaluate_vectors(row.substituted) - evaluate_vectors(row.result)).max()
        assert error < (1e-12 if row.result.startswith("=") else 0.0000501)


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        (EXAMPLES / "lvq.toml", "Unit 2 wins, but its class, sage, is not the example"),
        (EXAMPLES / "lvq.toml", "get 3 of 4 training examples right"),
        (LINE, "Several units are equally near"),
        (LINE, "So does its neighbourhood: 2."),
    ],
)
def test_reason_is_stated(source, sentence):
    assert sentence in render_prose(source)


def test_step_figure_shows_units_after_the_step():
    family, result = solve_problem(LINE)
    (figure,) = family.build_step_figures(result, result.trace.steps[0], Localizer("en", Style()))
    first, second, third = (s.x for s in figure.shapes if isinstance(s, MathLabel) and "mathbf" in s.latex)
    assert (second - first) / (third - first) == pytest.approx((-0.5 + 1.5) / (4 + 1.5), abs=0.01)


def test_accuracy_with_one_wrong_row_is_not_rounded_to_100():
    test = {"inputs": [[0]] * 250, "targets": ["a"] * 249 + ["b"]}
    document = build_document({"rule": "lvq", "data": {"inputs": [[0], [10]], "targets": ["a", "b"]}, "test": test})
    assert r"99.6\%" in [getattr(node, "latex", None) for node in document.blocks[-1].text]
