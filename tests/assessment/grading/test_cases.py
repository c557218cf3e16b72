"""Answer tables of sheets that the previous release printed, each with the marks that an instructor would give."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import pytest

from derive.assessment.grading.copy_detection import find_copied_work
from derive.assessment.questions.protocol import GradingOptions, SheetOptions
from derive.assessment.questions.worked_steps import load_worked_question

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
STORED_ASK = ("sum", "output", "error", "loss", "delta", "weights")


def load_case(name, problem_key="problem"):
    """Return the question of a case, and its first student's cells."""
    marks = frozendict({part: Fraction(number) for part, number in EXPECTED[name]["marks"].items()})
    problem_text = (CASES / "problems" / EXPECTED[name][problem_key]).read_text("utf-8")
    with (CASES / name).open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    del row["id"], row["name"]
    return load_worked_question(problem_text, SheetOptions(marks, STORED_ASK)), row


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_has_its_stored_columns_its_fair_share_and_its_causes(name):
    question, row = load_case(name)
    grade, expected = question.grade_response(row, GradingOptions()), EXPECTED[name]
    min_share, max_share = (Fraction(str(share)) for share in expected.get("share", (0, 1)))
    assert list(question.get_answers()) == list(row)
    assert min_share <= grade.mark / question.automatic_marks <= max_share
    assert list(grade.causes) == expected.get("causes", list(grade.causes))


@pytest.mark.parametrize("name", [name for name, expected in EXPECTED.items() if "classmate" in expected])
def test_a_classmates_key_is_traced_to_the_classmate_who_is_not_listed(name):
    (question, row), (other_question, _) = load_case(name), load_case(name, "classmate")
    questions = {"copier": question, "author": other_question}
    evidence = find_copied_work(question, row, questions)
    own_answers = question.get_answers()
    assert evidence == ("author", len(row), sum(row[name] == own_answers[name] for name in row), len(row))
    assert find_copied_work(other_question, row, questions) is None


def test_a_wider_tolerance_accepts_fewer_decimals():
    question, row = load_case("two-decimals.csv")
    grade = question.grade_response(row, GradingOptions(tolerance=Fraction("0.01")))
    assert (grade.mark, grade.causes) == (question.automatic_marks, ())
