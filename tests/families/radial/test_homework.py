"""RBF homework, marked against students who are simulated in NumPy."""

import numpy
import pytest

from derive.assessment.questions.protocol import GradingOptions
from derive.document.localizer import Localizer
from derive.document.style import Style
from derive.errors import InputError
from tests.families.helpers import EXAMPLES, create_question, draw_variants, grade_values
from tests.families.radial.reference import work_sheet

ASSIGNMENT = 'rule = "rbf"\n[data]\ngate = "XOR"\n[[layer]]\ncenters = [[1, 1], [0, 0]]\ngamma = 1\n[vary]\n'


def round_values(values):
    return numpy.round(values, 4)


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    return draw_variants(EXAMPLES / "homework-rbf.toml", tmp_path_factory.mktemp("rbf"))


def test_variants_are_distinct_and_their_keys_earn_full_marks(variants):
    questions = list(map(create_question, variants))
    assert all(len(set(map(tuple, keys["data"]["inputs"]))) == 4 for keys in variants)
    assert len({tuple(question.get_answers().values()) for question in questions}) == 30
    assert {question.grade_response(question.get_answers(), GradingOptions()).mark for question in questions} == {10}


@pytest.mark.parametrize("rounding", [round_values, numpy.asarray])
def test_a_solve_on_a_calculator_earns_full_marks(variants, rounding):
    assert {grade_values(create_question(keys), work_sheet(keys, rounding)).mark for keys in variants} == {10}


def test_moodle_accepts_a_solve_on_a_calculator(variants):
    for keys in variants:
        answers = work_sheet(keys, round_values)
        for blank in create_question(keys).list_cloze_blanks(Localizer("en", Style())):
            assert answers[blank.name] == pytest.approx(float(blank.answer), abs=float(blank.tolerance) + 1e-9), blank


@pytest.mark.parametrize(
    ("cause", "gaussian"),
    [
        ("rbf_two_omitted", lambda distances, layer: numpy.exp(-distances / float(layer["width"]) ** 2)),
        ("rbf_width_not_squared", lambda distances, layer: numpy.exp(-distances / (2 * float(layer["width"])))),
        ("rbf_distance_not_squared", lambda d, layer: numpy.exp(-numpy.sqrt(d) / (2 * float(layer["width"]) ** 2))),
    ],
)
def test_a_wrong_gaussian_is_named_and_followed_through(variants, cause, gaussian):
    for keys in variants[:5]:
        grade = grade_values(create_question(keys), work_sheet(keys, round_values, gaussian))
        assert cause in grade.causes
        assert "unexplained" not in grade.causes
        assert 6 <= grade.mark < 10


def test_one_slip_costs_little(variants):
    for keys in variants[:5]:
        grade = grade_values(create_question(keys), work_sheet(keys, round_values, slips={"s2_phi1": 0.1}))
        assert grade.first_wrong_field == "s2_phi1"
        assert 9 <= grade.mark < 10


def test_an_empty_vary_table_draws_the_centers(tmp_path):
    (path := tmp_path / "xor.toml").write_text(ASSIGNMENT)
    variants = draw_variants(path, tmp_path / "class")
    assert len({str(keys["layer"]) for keys in variants}) == 30
    assert {keys["decimals"] for keys in variants} == {4}


def test_varying_the_width_of_a_layer_with_gamma_is_refused(tmp_path):
    (path := tmp_path / "xor.toml").write_text(ASSIGNMENT + "width = [1, 2]")
    with pytest.raises(InputError, match="vary width: the layer has `gamma`"):
        draw_variants(path, tmp_path / "class")
