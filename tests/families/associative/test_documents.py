import re
from random import Random

import numpy as np
import pytest

from derive.document.canvas import BLUE
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, walk_blocks
from derive.document.style import Style
from tests.families.helpers import EXAMPLES, build_document, list_equation_rows, render_prose, solve_problem

BINARY = {
    "rule": "hopfield",
    "update": "synchronous",
    "weight_scale": "1/n",
    "external_input": True,
    "data": {"inputs": [[1, 1, 0], [0, 1, 1]]},
    "test": {"inputs": [[1, 0, 0], [0, 0, 1], [1, 1, 1]]},
}
CYCLE = {"rule": "hopfield", "layer": [{"weights": [[0, 1], [-1, 0]]}], "test": {"inputs": [1, 1]}}
STORAGE_ONLY = {"rule": "hopfield", "data": {"inputs": ["###", "##.", "#.#", ".##"]}}
SOURCES = [EXAMPLES / "hopfield.toml", EXAMPLES / "bam.toml", BINARY, CYCLE, STORAGE_ONLY]


@pytest.mark.parametrize("layout", ["narrative", "table", "matrix"])
@pytest.mark.parametrize("source", SOURCES, ids=range(len(SOURCES)))
def test_solution_has_no_english_prose_in_arabic(source, layout):
    text = render_prose(source, "ar", layout=layout)
    assert "الطاقة" in text or source is STORAGE_ONLY
    assert set(re.findall("[A-Za-z]{3,}", text)) <= {"Hopfield", "BAM"}


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        (EXAMPLES / "hopfield.toml", "Probe 1 ends in stored pattern 1"),
        (EXAMPLES / "bam.toml", "Probe 2 ends in stored pair 2"),
        (CYCLE, "a cycle of 2 sweeps"),
        (CYCLE | {"layer": [{"weights": [[0, -1], [-1, 0]]}]}, "The energy fell"),  # from 1 to −1
        (CYCLE, "does not meet all three conditions"),
        (STORAGE_ONLY, "Every stored pattern is a stable state"),  # its weights are all 0, and a tie keeps the state
        ({**STORAGE_ONLY, "layer": [{"at_threshold": 1}]}, "A sweep changes these: 2, 3 and 4"),
    ],
)
def test_outcome_is_stated(source, sentence):
    assert sentence in render_prose(source)


def test_printed_outer_products_hold():
    rows = [row for row in list_equation_rows(build_document(EXAMPLES / "bam.toml")) if "^{T}" in row.left]
    products = []
    for row in rows:
        bodies = re.findall(r"\\begin\{bmatrix\}(.*?)\\end", row.latex)
        column, row_vector, product = (np.array([r.split("&") for r in body.split(r"\\")], int) for body in bodies)
        assert (column @ row_vector == product).all()
        products.append(product)
    assert sum(products).tolist() == [[0, -2, 2, 0, 2], [2, 0, 0, -2, 0], [0, 2, -2, 0, -2]]


def test_letter_grids_are_recalled_and_summarised():
    rng = Random(1)
    letters = [["".join(rng.choices("#.", k=10)) for _ in range(10)] for _ in range(3)]
    keys = {"rule": "hopfield", "data": {"inputs": letters}, "test": {"inputs": [["." * 10] * 3 + letters[1][3:]]}}
    family, result = solve_problem(keys)
    assert family.export_result(result)["probes"][0]["pattern"] == 2
    steps = [
        family.build_step(result, step, Localizer("en", Style(), family.create_notation(result.problem)))
        for step in result.trace.steps
    ]
    assert all(sum(len(group.rows) for group in blocks[0].groups) < 20 for blocks in steps)
    (figure,) = family.build_step_figures(result, result.trace.steps[0], Localizer("en", Style()))
    filled_counts = [shape.data.count("M") for shape in figure.shapes if getattr(shape, "fill", None) == BLUE]
    assert filled_counts == ["".join(letter).count("#") for letter in letters]


def test_figures_have_distinct_names():
    figures = [block.name for block in walk_blocks(build_document(BINARY).blocks) if isinstance(block, Figure)]
    assert figures == ["patterns", "recall-1", "recall-2", "recall-3"]
