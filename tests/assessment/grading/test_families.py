"""The rubric's fair ranges on the example assignment of every family."""

from fractions import Fraction
from functools import cache
from itertools import permutations
from random import Random

import pytest

from derive.assessment.assignment.reader import load_assignment
from derive.assessment.class_store import enrolment
from derive.assessment.grading.copy_detection import KeyIndex, find_copied_work
from derive.assessment.questions.protocol import GradingOptions
from derive.assessment.questions.worked_steps import load_worked_question
from derive.document.localizer import Localizer
from derive.document.nodes import Paragraph
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.engine.mistakes import combine_mistakes
from tests.assessment.grading import family_students as students
from tests.assessment.helpers import ROOT

# A design has no table of worked values.
NAMES = sorted({path.stem.removeprefix("homework-") for path in ROOT.glob("examples/homework-*.toml")} - {"design"})


@cache
def draw_class(name, size=2):
    assignment = load_assignment(ROOT / "examples" / f"homework-{name}.toml")
    manifest = enrolment.create_manifest(assignment, ROOT, True, 3)
    entries = enrolment.assign_problems(assignment, manifest, enrolment.list_versions(size))
    return [manifest.list_questions(entry)[0].load_question() for entry in entries]


def compute_mark(question, answers):
    """Return the mark out of 10."""
    return 10 * question.grade_response(answers, GradingOptions()).mark / question.automatic_marks


@pytest.mark.parametrize("name", NAMES)
def test_idle_work_earns_little(name):
    question, _ = draw_class(name)
    for filler in (None, "0", "1"):
        assert compute_mark(question, students.create_without_arithmetic(question.key, filler)) <= 2.5
    if (answers := students.create_without_updates(question.key)) != question.get_answers():
        assert compute_mark(question, answers) <= 5


@pytest.mark.parametrize("name", NAMES)
def test_honest_work_costs_one_deduction_and_only_a_copy_is_listed(name):
    question, other_question = draw_class(name)
    key, index = question.key, KeyIndex({"own": question, "other": other_question})
    field = Random(name).choice([field for field in key.asked_fields if not field.ref.quantity.is_discrete])
    expectations = [
        (students.create_ditto(key, "نفسه"), 10),
        (students.create_ditto(key, ""), 9),
        (students.create_slip(key, field, Fraction(key.values[field].text) + 2), 9),
        (question.get_answers() | {field.name: "?"}, 9),
        (students.create_rounded(key, 3), 9),
        (students.create_rounded(key, 2), 7),
        *((answers, 6.5) for answers in students.list_skipped_rows(key)[:1]),
    ]
    for answers, min_mark in expectations:
        assert compute_mark(question, answers) >= min_mark
        assert find_copied_work(question, answers, index) is None
    assert find_copied_work(question, other_question.get_answers(), index).source == "other"


def create_named_slip(question, name, written):
    field = next(field for field in question.key.fields if field.name == name)
    return students.create_slip(question.key, field, Fraction(written))


def test_copying_the_target_as_the_output_of_the_only_step_counts_as_no_update():
    question, _ = draw_class("backprop")
    assert compute_mark(question, create_named_slip(question, "s1_L2_y", 1)) <= 5


@pytest.mark.parametrize("name", ["s1_L2_y", "s1_e", "s1_L2_delta"])
def test_one_wrong_zero_that_cancels_the_only_step_is_a_slip_if_the_rest_is_worked(name):
    question, _ = draw_class("backprop")
    answers = create_named_slip(question, name, 0)
    assert 9 <= compute_mark(question, answers) < 10
    assert compute_mark(question, {name: text for name, text in answers.items() if "L1_S" not in name}) <= 5


def test_a_slip_to_a_zero_pivot_costs_one_mark_however_the_student_goes_on():
    question, _ = draw_class("rbf")
    stopped_answers = create_named_slip(question, "normal_a1_1", 0)
    assert "fit_w1" not in stopped_answers
    zero_answers = {name: "0" for name in question.get_answers() if name.startswith(("fit_", "check_"))}
    key_answers = question.get_answers() | {"normal_a1_1": "0"}
    for answers in (stopped_answers, stopped_answers | zero_answers, key_answers):
        assert 9 <= compute_mark(question, answers) < 10
    feedback = question.build_feedback(stopped_answers, GradingOptions(), Localizer("en", Style()))
    assert any("division by zero" in extract_plain_text(b.text) for b in feedback if isinstance(b, Paragraph))


def test_an_early_slip_that_leaves_nearly_everything_undefined_earns_little():
    text = 'rule = "graph"\nexpression = "(z/(x*y + 1) + x)^2 * y"\nvariables = { x = 1, y = 3, z = 2 }'
    question = load_worked_question(text, draw_class("graph")[0].options)
    first_name, second_name, *_ = question.get_answers()
    assert 0 < compute_mark(question, {first_name: "3", second_name: "0"}) <= 2.5


def test_a_wrong_sum_that_hides_the_only_change_of_a_state_is_a_slip():
    text = 'rule = "hopfield"\nsweeps = 1\ndata.inputs = [[1, -1, 1, -1]]\ntest.inputs = [[1, -1, 1, 1]]'
    question = load_worked_question(text, draw_class("hopfield")[0].options)
    assert 9 <= compute_mark(question, create_named_slip(question, "p1s1_S4", 3)) < 10
    assert compute_mark(question, students.create_without_updates(question.key)) <= 5


def test_ditto_marks_below_an_unreadable_value_cost_nothing():
    question, _ = draw_class("kohonen")
    field = next(f for f in question.key.fields_by_step[0] if f.is_carried and not question.key.is_unchanged(f))
    answers, unreadable = students.create_ditto(question.key, '"'), {field.name: "?"}
    assert compute_mark(question, answers | unreadable) == compute_mark(question, question.get_answers() | unreadable)


def test_brackets_mean_a_minus_sign_in_every_cell_or_in_none():
    question, _ = draw_class("backprop")
    answers = question.get_answers()
    accounting = {name: f"({text[1:]})" if text.startswith("-") else text for name, text in answers.items()}
    assert compute_mark(question, accounting) == 10
    assert compute_mark(question, {name: f"({text})" for name, text in answers.items()}) == 10
    assert compute_mark(question, {name: f"({text.lstrip('-')})" for name, text in answers.items()}) < 10


def test_the_mistakes_in_a_gradient_through_time_combine_in_either_order():
    key = draw_class("rnn")[0].key
    mistakes = [m for m in key.usual_mistakes if m.name in ("bptt_mean_gradient", "bptt_last_time_only")]
    first, second = (
        {field.name: value.text for field, value in key.generate_values(combine_mistakes(pair))}
        for pair in permutations(mistakes)
    )
    assert first == second and len(first) == len(key.fields)


def test_an_exact_copy_is_listed_unless_one_misread_number_gives_it():
    text = 'rule = "graph"\nexpression = "(w*x + b - 1)^2"\nvariables = {{ w = {}, x = {}, b = {} }}'
    options = draw_class("graph")[0].options
    own, near, far = (load_worked_question(text.format(*v), options) for v in ((2, 3, 4), (5, 3, 4), (2, 5, 7)))
    index = KeyIndex({"near": near, "far": far})
    assert find_copied_work(own, near.get_answers(), index) is None
    assert find_copied_work(own, far.get_answers(), index).source == "far"


def test_no_two_problems_of_a_class_differ_in_a_single_number():
    points = [dict(question.key.steps[0].plan.inputs) for question in draw_class("graph", 12)]
    assert min(sum(first[ref] != second[ref] for ref in first) for first, second in permutations(points, 2)) > 1
