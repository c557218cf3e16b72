"""The sheet, key and feedback of the generic question."""

import re
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

from derive.assessment.questions.protocol import GradingOptions, PromptOptions
from derive.assessment.questions.sheet_options import resolve_sheet_options
from derive.assessment.questions.worked_steps import WorkedQuestion, check_question
from derive.document.localizer import Localizer
from derive.document.nodes import (
    AnswerField,
    DefinitionList,
    DisplayMath,
    Paragraph,
    Table,
    walk_blocks,
)
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.errors import InputError
from derive.loading import open_problem
from tests.assessment.grading.assignments import draw_questions

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("homework-*.toml"))
ENGLISH, ARABIC = Localizer("en", Style()), Localizer("ar", Style())
# Fausett's first epoch of AND, in which rows 1, 2 and 3 update.
PERCEPTRON = {
    "rate": 1,
    "epochs": 1,
    "signal": "target",
    "layer": {"activation": "sign", "weights": [0, 0], "bias": 0, "dead_zone": 0.2},
    "data": {"inputs": [[1, 1], [1, 0], [0, 1], [0, 0]], "targets": [1, -1, -1, -1]},
}
BACKPROP = {"rule": "backprop", "epochs": 1, "hidden": 2, "data": {"inputs": [[0.5, -1]], "targets": [1]}}


def create_question(keys, **sheet):
    raw_problem = open_problem(keys)
    problem = raw_problem.family.exercise_support.create_common_problem(raw_problem.resolve_problem(), keys)
    options = resolve_sheet_options(problem, **sheet)
    check_question(question := WorkedQuestion(problem, options))
    return question


@cache
def draw_example(path):
    return draw_questions(path, 1)[0][1]


def list_tables(blocks):
    return [block for block in walk_blocks(blocks) if isinstance(block, Table)]


def list_field_names(blocks):
    texts = [block.text for block in walk_blocks(blocks) if isinstance(block, Paragraph)]
    texts += [cell.content for table in list_tables(blocks) for row in table.body_rows for cell in row]
    return [node.name for text in texts for node in text if isinstance(node, AnswerField)]


def extract_paragraphs(blocks):
    return " ".join(extract_plain_text(block.text) for block in walk_blocks(blocks) if isinstance(block, Paragraph))


def extract_rows(table):
    return [[extract_plain_text(cell.content).replace("−", "-") for cell in row] for row in table.body_rows]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_family_has_a_field_for_each_answer_and_a_closed_book_states_no_formulas(path):
    question = draw_example(path)
    blocks = list(question.build_prompt(ARABIC, PromptOptions(shows_formulas=False, field_prefix="q2_")))
    assert {f"q2_{name}" for name in question.get_answers()} <= set(list_field_names(blocks))
    assert len(set(list_field_names(blocks))) == len(list_field_names(blocks))
    formulas = list(question.family.build_formulas(question.problem, ARABIC.replace_notation(question.key.notation)))
    formula_blocks = [b for b in walk_blocks(formulas) if isinstance(b, DisplayMath | DefinitionList)]
    assert not any(block in formula_blocks for block in walk_blocks(blocks))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_family_gives_its_key_full_marks_and_an_empty_sheet_none(path):
    question = draw_example(path)
    answers = question.get_answers()
    assert question.grade_response(answers, GradingOptions()).mark == question.automatic_marks
    assert question.grade_response({}, GradingOptions()).mark == 0
    is_essay = question.problem.rule == "design"  # Moodle cannot run a student's weights
    cloze_marks = sum(blank.marks for blank in question.list_cloze_blanks(ENGLISH))
    assert cloze_marks == (0 if is_essay else question.automatic_marks)
    names = list(answers)
    spoiled_answers = {**answers, names[0]: "-77", names[len(names) // 2]: "", names[-1]: "-77"}
    for localizer in (ENGLISH, ARABIC):
        assert list(question.build_key(localizer, PromptOptions()))
        assert list(question.build_short_answer(localizer))
        assert list(question.build_feedback(spoiled_answers, GradingOptions(), localizer))


def test_the_sheet_starts_with_row_0_and_the_key_has_the_published_values():
    question = create_question(PERCEPTRON, ask=["sum", "weights"])
    sheet_table = list_tables(list(question.build_prompt(ENGLISH, PromptOptions())))[-1]
    key_table = list_tables(list(question.build_key(ENGLISH, PromptOptions())))[0]
    assert extract_rows(sheet_table)[0] == ["0", "", "", "", "", "0", "0", "0"]
    assert [row[4:] for row in extract_rows(key_table)[1:]] == [
        ["0", "1", "1", "1"],
        ["2", "0", "1", "0"],
        ["1", "0", "0", "-1"],
        ["-1", "0", "0", "-1"],
    ]


def test_the_key_states_the_rate_and_a_rubric_that_adds_up():
    text = extract_paragraphs(create_question(PERCEPTRON).build_key(ENGLISH, PromptOptions()))
    assert re.search(r"Given: η ?= ?1", text)
    stage_marks = re.findall(r": ([\d.]+) \(", text)
    assert len(stage_marks) == 5
    assert sum(map(float, stage_marks)) == pytest.approx(10, abs=0.03)


def test_the_error_after_the_update_is_defined_only_where_it_is_asked():
    texts = [
        extract_paragraphs(create_question(BACKPROP, ask=ask).build_prompt(ENGLISH, PromptOptions(False)))
        for ask in ([], ["weights"])
    ]
    assert ["with the new weights" in text for text in texts] == [True, False]


def test_hebbs_sheet_asks_only_for_weights():
    question = create_question({"rule": "hebb", "data": {"gate": "AND", "bipolar": True}})
    assert {name.partition("_")[2] for name in question.get_answers()} == {"w1", "w2", "b"}


def test_a_given_first_row_is_printed_and_not_asked():
    question = create_question(PERCEPTRON, first_row=True)
    blocks = list(question.build_prompt(ENGLISH, PromptOptions()))
    assert extract_rows(list_tables(blocks)[-1])[1][4:] == ["0", "0", "1", "1", "1", "1"]
    assert list_field_names(blocks) == list(question.get_answers())
    assert list_field_names(blocks)[0] == "s2_S"


def test_feedback_names_a_cause_once():
    question = create_question({**PERCEPTRON, "rule": "hebb", "rate": 0.5, "layer": {"weights": [0, 0], "bias": 0}})
    answers = {name: str(2 * Fraction(text)) for name, text in question.get_answers().items()}
    text = extract_paragraphs(question.build_feedback(answers, GradingOptions(), ENGLISH))
    assert text.count("the learning rate is left out") == 1


def test_the_verdict_is_half_automatic_and_the_boundary_is_marked_by_hand():
    question = create_question(PERCEPTRON, questions=["learnable", "boundary"])
    assert (question.automatic_marks, question.manual_marks) == (1, 3)
    grades = [question.grade_response({"learnable": text}, GradingOptions()) for text in ("نعم", "no", "perhaps")]
    assert [(grade.mark, grade.is_unreadable) for grade in grades] == [(1, False), (0, False), (0, True)]


@pytest.mark.parametrize(
    ("keys", "sheet", "key_path", "pattern"),
    [
        (PERCEPTRON, {"questions": ["steps", "boundry"]}, ("sheet", "questions", 1), '"boundary"'),
        (PERCEPTRON, {"marks": {"step": Fraction(3)}}, ("sheet", "marks", "step"), '"steps"'),
        (PERCEPTRON, {"ask": ["wieghts"]}, ("sheet", "ask", 0), '"weights"'),
        (PERCEPTRON, {"ask": ["delta"]}, ("sheet",), "no value is left"),
        (PERCEPTRON, {"questions": ["predict"]}, ("sheet", "questions"), r"\[test\]"),
        (BACKPROP, {"first_row": True}, ("sheet",), "no value is left"),
        ({**PERCEPTRON, "epochs": 100, "worked_steps": 400}, {}, ("sheet",), "1,500 values"),
    ],
)
def test_an_invalid_sheet_is_refused_with_its_key_path(keys, sheet, key_path, pattern):
    with pytest.raises(InputError, match=pattern) as caught:
        create_question(keys, **sheet)
    assert caught.value.key_path == key_path
