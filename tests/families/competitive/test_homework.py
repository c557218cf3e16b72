from fractions import Fraction

import numpy as np
import pytest

from derive.document.localizer import Localizer
from derive.document.nodes import Figure, walk_blocks
from derive.document.style import Style
from derive.loading import read_toml
from tests.families.competitive.reference import train_network, work_sheet
from tests.families.helpers import EXAMPLES, create_question, draw_variants, grade_values

KOHONEN, LVQ = (read_toml(EXAMPLES / f"{rule}.toml") for rule in ("kohonen", "lvq"))


@pytest.mark.parametrize("rule", ["kohonen", "lvq"])
def test_variants_are_distinct_tie_free_and_keyed_correctly(rule, tmp_path):
    variants = draw_variants(EXAMPLES / f"homework-{rule}.toml", tmp_path)
    sheets = list(map(work_sheet, variants))
    assert len({tuple(sheet.values()) for sheet in sheets}) == 30
    for keys, sheet in zip(variants, sheets, strict=True):
        question = create_question(keys)
        assert {name: Fraction(text) for name, text in question.get_answers().items()} == sheet
        assert all(len(set(step["distance"])) == 2 for step in train_network(keys))
        assert grade_values(question, sheet).mark == 10


@pytest.mark.parametrize("keys", [KOHONEN, KOHONEN | {"distance": "euclidean", "radius": 1}, LVQ])
def test_unrounded_work_earns_full_marks(keys):
    assert grade_values(create_question(keys), work_sheet(keys)).mark == 10


@pytest.mark.parametrize(
    ("keys", "mistake"),
    [
        (KOHONEN, "competition_farthest"),
        (KOHONEN, "competition_all_updated"),
        (KOHONEN, "competition_direction"),
        (KOHONEN, "competition_no_difference"),
        (KOHONEN, "rate_not_decayed"),
        (KOHONEN, "distance_root_taken"),
        (KOHONEN, "distance_absolute"),
        (KOHONEN | {"distance": "euclidean"}, "distance_root_omitted"),
        (KOHONEN | {"radius": 1}, "kohonen_no_neighbours"),
        (LVQ, "lvq_no_repulsion"),
        (LVQ, "competition_direction"),
        (LVQ, "no_rate"),
    ],
)
def test_mistake_is_diagnosed(keys, mistake):
    grade = grade_values(create_question(keys), work_sheet(keys, mistake))
    assert grade.causes == (mistake,)
    assert 3 <= grade.mark < 10


def test_slip_that_changes_later_winners_is_followed_through():
    slip = np.array([[0, 3], [0, 0]])
    assert [step["winner"] for step in train_network(LVQ, slip=slip)] != [step["winner"] for step in train_network(LVQ)]
    grade = grade_values(create_question(LVQ), work_sheet(LVQ, slip=slip))
    assert grade.first_wrong_field == "s1_w1_2"
    assert 9 <= grade.mark < 10


@pytest.mark.parametrize("keys", [KOHONEN, LVQ], ids=["kohonen", "lvq"])
def test_empty_vary_table_gives_variants(keys, tmp_path):
    problems = draw_variants({**keys, "vary": {}}, tmp_path, 4)
    assert len({str(problem["layer"]) for problem in problems}) == 4


def test_vary_draws_rows_and_rates(tmp_path):
    vary = {"inputs": {"min": 10, "max": 20, "step": 1}, "rate": ["0.1", "0.4"]}
    problems = draw_variants({**LVQ, "vary": vary}, tmp_path, 8)
    assert {problem["rate"] for problem in problems} == {"0.1", "0.4"}
    assert all(np.min(problem["data"]["inputs"]) >= 10 for problem in problems)
    assert all(problem["data"]["targets"] == LVQ["data"]["targets"] for problem in problems)


def test_sheet_has_no_figure_that_shows_the_nearest_unit():
    question = create_question(LVQ)
    blocks = list(question.family.build_statement(question.problem, Localizer("en", Style()), True))
    assert blocks and not any(isinstance(block, Figure) for block in walk_blocks(blocks))
