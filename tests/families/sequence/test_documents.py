import re

import numpy as np
import pytest

from derive.assessment.questions.protocol import PromptOptions
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, MathLabel, walk_blocks
from derive.document.style import Style
from derive.loading import read_toml
from tests.families.helpers import (
    EXAMPLES,
    build_document,
    create_question,
    list_equation_rows,
    render_prose,
    solve_problem,
)
from tests.families.sequence.problems import draw_problem, draw_training_problem
from tests.families.sequence.reference import run_attention, run_sequence

RNN, LSTM, ATTENTION = (read_toml(EXAMPLES / f"{rule}.toml") for rule in ("rnn", "lstm", "attention"))
SOURCES = [RNN, LSTM, ATTENTION, ATTENTION | {"causal": True}, draw_problem("attention", 0)]
SOURCES += [draw_problem("rnn", 3, ["step"]), draw_problem("lstm", 3), *map(draw_training_problem, (0, 6, 11))]
_TERMS = "RNN LSTM ReLU softmax hidden state cell candidate self attention token query keys values causal cross entropy"


@pytest.mark.parametrize("layout", ["narrative", "table", "matrix"])
@pytest.mark.parametrize("keys", SOURCES, ids=range(len(SOURCES)))
def test_arabic_solution_has_no_english_prose(keys, layout):
    text = render_prose(keys, "ar", layout=layout)
    assert "النتيجة" in text
    assert set(re.findall("[A-Za-z]{3,}", text)) <= set(_TERMS.split())


def test_symbols_carry_their_time_step():
    rows = [row.latex for row in list_equation_rows(build_document(RNN))]
    expected_starts = [
        r"z_{2}^{(3)} = w_{21} x_{1}^{(3)} + u_{21} h_{1}^{(2)} + u_{22} h_{2}^{(2)} + b_{2} ",
        r"\frac{\partial E}{\partial h_{2}^{(1)}} = w_{y,12} \delta_{y,1}^{(1)} + u_{12} \delta_{1}^{(2)} + ",
        r"\frac{\partial E}{\partial u_{12}} = \delta_{1}^{(1)} h_{2}^{(0)} + \delta_{1}^{(2)} h_{2}^{(1)} + ",
    ]
    for start in expected_starts:
        assert any(row.startswith(start) for row in rows)


def list_figure_numbers(keys, step_index):
    family, result = solve_problem(keys)
    (figure,) = family.build_step_figures(result, result.trace.steps[step_index], Localizer("en", Style()))
    return [float(s.latex) for s in figure.shapes if isinstance(s, MathLabel) and re.fullmatch(r"[-\d.]+", s.latex)]


def test_unrolled_figure_shows_only_the_time_steps_so_far():
    first = run_sequence(RNN)[0]
    assert list_figure_numbers(RNN, 0) == pytest.approx([0, 0, 1, *first["h"], *first["y"], 0, -1], abs=2e-4)


def test_attention_figure_omits_masked_cells():
    keys = ATTENTION | {"causal": True}
    assert list_figure_numbers(keys, 2) == pytest.approx(run_attention(keys)["a"][np.tri(3, dtype=bool)], abs=2e-4)


@pytest.mark.parametrize("keys", [RNN, LSTM, ATTENTION], ids=["rnn", "lstm", "attention"])
def test_closed_book_sheet_has_no_formula_and_no_figure(keys):
    blocks = list(create_question(keys).build_prompt(Localizer("en", Style()), PromptOptions(shows_formulas=False)))
    assert not any(isinstance(block, Figure) for block in walk_blocks(blocks))
    assert not re.search(r"\\(sqrt|tanh|exp|sum)", repr(blocks))


def test_long_sequence_is_summarised():
    keys = RNN | {"data": {"inputs": [1, -1] * 50, "targets": [0, 1] * 50}, "worked_steps": 2}
    document = build_document(keys)
    assert len(list_equation_rows(document)) == 10
    assert all(block.width <= 490 for block in document.blocks if isinstance(block, Figure))
    assert "are not shown" in render_prose(keys)
