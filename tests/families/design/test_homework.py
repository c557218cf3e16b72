"""Design homework: any weights that work earn full marks, on paper and in Moodle."""

import csv
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from derive.assessment.grading.copy_detection import find_copied_work
from derive.assessment.homework_api import homework
from derive.assessment.marking.command import mark
from derive.assessment.questions.protocol import GradingOptions
from derive.document.localizer import Localizer
from derive.document.nodes import Math, Paragraph
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.errors import InputError
from tests.families.helpers import EXAMPLES, compute_trace, create_question, draw_variants

AND, XOR = ({"rule": "design", "data": {"gate": gate}} for gate in ("AND", "XOR"))


def create_answers(**cells):
    return {f"design_{name}": str(text) for name, text in cells.items()}


def grade_cells(keys, **cells):
    return create_question(keys).grade_response(create_answers(**cells), GradingOptions())


@pytest.mark.parametrize(
    "cells", [(1, 1, -1), (20, 30, -40), ("0.5", "0,5", "−0.7"), ("½", "1/3", "-1/2"), ("٢", "w2 = 2", "3-")]
)
def test_any_weights_that_work_earn_full_marks(cells):
    grade = grade_cells(AND, **dict(zip(("w1", "w2", "b"), cells, strict=True)))
    assert (grade.mark, grade.causes, grade.is_unreadable) == (10, (), False)


def test_another_hidden_layer_earns_full_marks():
    or_and_nand = {"w1_1": 1, "w1_2": 1, "b1": -0.5, "w2_1": -1, "w2_2": -1, "b2": 1.5}
    assert grade_cells(XOR, **or_and_nand, v1=1, v2=1, c=-1.5).mark == 10


def test_a_sheet_has_room_for_a_hidden_unit_for_each_firing_row():
    keys = {"rule": "design", "data": {"gate": "XOR", "input_count": 3}}
    cells = {}
    for unit, row in enumerate([(0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 1)], 1):
        cells |= {f"w{unit}_{number}": 2 * entry - 1 for number, entry in enumerate(row, 1)}
        cells |= {f"b{unit}": 1 - sum(row), f"v{unit}": 1}
    assert grade_cells(keys, **cells, c="-").mark == 10
    question = create_question(keys)
    assert question.grade_response(question.get_answers(), GradingOptions()).mark == 10


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ((1, 1, -2), "design_fires_at_zero"),
        ((1, 1, 1.5), "design_threshold_as_bias"),
        ((-1, -1, 1.5), "design_output_inverted"),
    ],
)
def test_a_known_mistake_is_named(cells, cause):
    grade = grade_cells(AND, **dict(zip(("w1", "w2", "b"), cells, strict=True)))
    assert (grade.mark, grade.causes) == (Fraction(15, 2), (cause,))


def test_a_mcculloch_pitts_unit_is_recognised():
    assert grade_cells(AND, w1=1, w2=1, b=2).causes == ("design_threshold_as_bias", "design_fires_at_zero")


def test_other_designs_earn_by_the_rows_that_they_separate():
    assert grade_cells(AND, w1=1, w2=0, b=0).mark == Fraction(333, 100)  # fires on 1 of 1, and wrongly on 1 of 3
    assert grade_cells(AND, w1=0, w2=0, b=0).mark == grade_cells(AND, b=1).mark == grade_cells(AND).mark == 0


@pytest.mark.parametrize(
    ("keys", "cells"),
    [
        (AND, {"w1": 1, "w2": 1, "b": -1.5}),
        (AND, {"w1": 0.02, "w2": 30, "b": -30.01}),
        (AND | {"data": {"gate": "AND", "bipolar": True}}, {"w1": 1, "w2": 1, "b": -1}),
        (XOR, {"w1_1": 1, "w1_2": 1, "b1": -0.5, "w2_1": -1, "w2_2": -1, "b2": 1.5, "v1": 1, "v2": 1, "c": -1.5}),
    ],
)
def test_one_unreadable_cell_costs_at_most_a_tenth(keys, cells):
    for name in cells:
        grade = grade_cells(keys, **cells | {name: "1..x"})
        assert grade.is_unreadable
        assert grade.mark >= 9
    assert grade.mark == 9 or "bipolar" in keys["data"]


@pytest.mark.parametrize(
    ("cells", "mark", "causes"),
    [
        (("x", 1, 1.5), "6.75", ("design_threshold_as_bias",)),
        (("x", 1, 0), "3.33", ()),  # 0 fires on 1 of 1, and wrongly on 1 of 3, and no other value does better
        (("x", "x", -1), "0", ()),
        (("", "", "x"), "0", ()),
    ],
)
def test_an_unreadable_cell_does_not_excuse_the_others(cells, mark, causes):
    grade = grade_cells(AND, **dict(zip(("w1", "w2", "b"), cells, strict=True)))
    assert (grade.mark, grade.causes, grade.is_unreadable) == (Fraction(mark), causes, True)


@pytest.mark.parametrize("language", ["en", "ar"])
def test_feedback_states_the_assumed_value(language):
    answers = create_answers(w1=1, w2=1, b="?")
    blocks = create_question(AND).build_feedback(answers, GradingOptions(), Localizer(language, Style()))
    assert any(Math("b = -1") in block.text for block in blocks if isinstance(block, Paragraph))


@pytest.mark.parametrize(("language", "expected"), [("en", "3 of 4"), ("ar", "3 من 4")])
def test_feedback_runs_the_weights_that_were_written(language, expected):
    answers = create_answers(w1=1, w2="?", b=0)
    blocks = create_question(AND).build_feedback(answers, GradingOptions(), Localizer(language, Style()))
    assert any(expected in extract_plain_text(block.text) for block in blocks if isinstance(block, Paragraph))


def test_the_example_gives_distinct_functions_for_one_unit(tmp_path):
    variants = draw_variants(EXAMPLES / "homework-design.toml", tmp_path)
    results = [compute_trace(keys)["result"] for keys in variants]
    assert len({tuple(result["outputs"]) for result in results}) == 30
    assert all(len(result["layers"]) == 1 and "0" not in result["layers"][0]["weights"][0] for result in results)
    questions = list(map(create_question, variants))
    assert {question.grade_response(question.get_answers(), GradingOptions()).mark for question in questions} == {10}
    assert find_copied_work(questions[0], questions[1].get_answers(), {"classmate": questions[1]}) is None


@pytest.mark.parametrize(
    ("data", "layer_sizes"), [('gate = "AND"', (1,)), ('gate = "XOR"', (2, 1)), ('expression = "p xor q"', (2, 1))]
)
def test_an_empty_vary_table_keeps_the_network(tmp_path, data, layer_sizes):
    (path := tmp_path / "gate.toml").write_text(f'rule = "design"\n[data]\n{data}\n[vary]\n')
    results = [compute_trace(keys)["result"] for keys in draw_variants(path, tmp_path / "class")]
    assert len({tuple(result["outputs"]) for result in results}) == 30
    assert {tuple(len(layer["bias"]) for layer in result["layers"]) for result in results} == {layer_sizes}


def test_one_hidden_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match="vary hidden_units: "):
        draw_variants(AND | {"vary": {"hidden_units": 1}}, tmp_path)


@pytest.fixture
def class_directory(tmp_path):
    (path := tmp_path / "and.toml").write_text('rule = "design"\n[data]\ngate = "AND"\n')
    (roster := tmp_path / "roster.csv").write_text("id,name\n1,Ali\n2,Sara\n")
    homework(path, roster=roster, out=tmp_path / "class", format="moodle", lang="en", jobs=1)
    return tmp_path / "class"


def test_moodle_leaves_the_design_to_a_person(class_directory):
    bank = ElementTree.parse(class_directory / "instructor/moodle.en.xml")
    assert [question.get("type") for question in bank.iter("question")] == ["category", "essay"]


def test_students_with_the_same_working_weights_are_not_listed(class_directory, tmp_path):
    (answers := tmp_path / "answers.csv").write_text("id,design_w1,design_w2,design_b\n1,3,4,-5\n2,3,4,-5\n")
    mark(class_directory, answers, format="html", jobs=1)
    (marks_path,) = class_directory.rglob("marks.csv")
    rows = list(csv.DictReader(marks_path.read_text("utf-8-sig").splitlines()))
    assert [(row["mark"], row["causes"], row["status"]) for row in rows] == [("10", "", "marked")] * 2
