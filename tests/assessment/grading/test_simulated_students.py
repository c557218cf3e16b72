"""The grader against students who share no code with it. benchmarks/marking_accuracy.py does the same at scale."""

from fractions import Fraction
from functools import cache
from random import Random

import pytest

from derive.assessment.questions.protocol import GradingOptions
from tests import students
from tests.assessment.grading.assignments import ASSIGNMENTS, HARDER_ASSIGNMENTS, draw_questions
from tests.assessment.grading.expectations import generate_expectations
from tests.assessment.grading.submissions import SubmissionFactory

SHEETS = ASSIGNMENTS | HARDER_ASSIGNMENTS
SHEETS["Hagan's notation"] = {**SHEETS["backprop, sigmoid"], "notation": "hagan"}
SHEETS["first row given"] = {**SHEETS["delta, sigmoid"], "sheet": {"first_row": True}}
# Compiling the mistakes is the slow part, so they are tried on one sheet of each kind.
DIAGNOSED_SHEETS = (
    "perceptron, step",
    "perceptron, ties",
    "perceptron, sign",
    "forward",
    "Hebb",
    "delta, momentum",
    "delta, batch",
    "backprop, sigmoid",
)


@cache
def draw_question(sheet):
    return draw_questions(SHEETS[sheet], 1)[0]


def create_factory(sheet):
    """Create a new one each time, so that no test's draws depend on another's."""
    text, question = draw_question(sheet)
    return SubmissionFactory(text, question.get_answers(), Random(0))


def grade_submission(sheet, submission, accepted=(), format_number=students.format_decimal):
    question = draw_question(sheet)[1]
    return question.grade_response(submission.format_answers(format_number), GradingOptions(frozenset(accepted)))


def compute_share(sheet, submission, *arguments, **options):
    return grade_submission(sheet, submission, *arguments, **options).mark / draw_question(sheet)[1].automatic_marks


def test_the_students_can_work_a_published_example():
    """Mazur's "A Step by Step Backpropagation Example", which leaves the biases alone."""
    numbers = [("0.15", "0.2", "0.25", "0.3", "0.35"), ("0.4", "0.45", "0.5", "0.55", "0.6")]
    layers = [
        {"activation": "sigmoid", "weights": [[a, b], [c, d]], "bias": [bias] * 2, "train_bias": False}
        for a, b, c, d, bias in (map(Fraction, layer) for layer in numbers)
    ]
    data = {"inputs": [[Fraction("0.05"), Fraction("0.1")]], "targets": [[Fraction("0.01"), Fraction("0.99")]]}
    problem = {"rule": "backprop", "rate": Fraction("0.5"), "decimals": 9, "worked_steps": 1}
    published = {"s1_loss": 0.298371109, "s1_L2_w1_1": 0.35891648, "s1_L1_w2_2": 0.29950229}
    values = students.Student({**problem, "layer": layers, "data": data}).work_sheet(published)
    assert {name: float(value) for name, value in values.items()} == pytest.approx(published, abs=1e-8)


@pytest.mark.parametrize("sheet", [*ASSIGNMENTS, *HARDER_ASSIGNMENTS, "first row given"])
def test_no_rounding_habit_loses_a_mark(sheet):
    assert [s.planted for s in create_factory(sheet).list_correct() if compute_share(sheet, s) != 1] == []


@pytest.mark.parametrize("sheet", DIAGNOSED_SHEETS)
def test_each_behaviour_gets_a_fair_mark_and_its_cause(sheet):
    total, misses = draw_question(sheet)[1].automatic_marks, []
    expectations = list(generate_expectations(create_factory(sheet), slip_count=3))
    for expectation in expectations:
        result, submission = grade_submission(sheet, expectation.submission), expectation.submission
        if not expectation.is_fair(result, total) or (expectation.names_cause and not expectation.is_explained(result)):
            misses.append((expectation.behaviour, submission.planted, float(result.mark), result.causes))
        if submission.planted in (*students.MISTAKES, *draw_question(sheet)[1].get_answers()):
            assert result.first_wrong_field == submission.wrong_names[0], submission.planted
    assert len(expectations) > 12
    assert misses == []


def test_every_known_mistake_is_planted_somewhere():
    planted = {s.planted for sheet in DIAGNOSED_SHEETS for s in create_factory(sheet).list_mistaken()}
    assert students.MISTAKES.keys() - planted == set()


@pytest.mark.parametrize(
    "format_number",
    [
        str,
        lambda n: students.format_decimal(n).translate(str.maketrans("0123456789.-", "٠١٢٣٤٥٦٧٨٩٫−")),
        lambda n: students.format_decimal(n).replace(".", ","),
        lambda n: f"0.5 × 2 − 1 + x ≈ {students.format_decimal(n)}…",
        lambda n: repr(float(n) + 0.1 + 0.2 - 0.3),
        lambda n: f"{float(n):.6e}".replace("e", "*10^"),
    ],
    ids=["fractions", "Arabic digits", "decimal comma", "with working", "floating-point error", "powers of ten"],
)
@pytest.mark.parametrize("sheet", ["delta, linear", "perceptron, ties"])
def test_any_spelling_of_a_number_earns_the_marks(sheet, format_number):
    assert (
        compute_share(sheet, create_factory(sheet).create_submission(habit="lines"), format_number=format_number) == 1
    )


def test_answers_take_the_signs_of_the_sheets_notation():
    sheet = "Hagan's notation"
    factory = create_factory(sheet)
    assert compute_share(sheet, factory.create_submission(mistake="delta_convention")) == 1
    assert grade_submission(sheet, factory.create_submission()).first_wrong_field == "s1_L2_delta"


def test_a_slip_is_unexplained():
    sheet = "backprop, sigmoid"
    factory = create_factory(sheet)
    slips = [factory.create_slip(name, lambda _, value: value + Fraction("0.037")) for name in factory.names[::2]]
    assert {grade_submission(sheet, slip).causes for slip in slips} == {("unexplained",)}


def test_a_slip_does_not_hide_a_mistake():
    sheet = "backprop, sigmoid"
    submission = create_factory(sheet).create_slip("s1_L1_b1", lambda _, value: value + 1, mistake="no_derivative")
    result = grade_submission(sheet, submission)
    assert (result.first_wrong_field, result.causes) == ("s1_L2_delta", ("no_derivative", "unexplained"))


def test_a_mistake_that_the_other_rows_contradict_is_not_named():
    submission = create_factory("Hebb").create_submission(mistake="update_sign", mistaken_row="s2")
    result = grade_submission("Hebb", submission)
    assert (result.first_wrong_field, result.causes) == ("s2_w1", ("unexplained",))


def test_a_hidden_delta_that_is_a_little_wrong_is_caught():
    sheet = "backprop, sigmoid"
    slip = create_factory(sheet).create_slip("s1_L1_delta1", lambda _, value: value + Fraction("0.0005"), habit="lines")
    assert grade_submission(sheet, slip).first_wrong_field == "s1_L1_delta1"


@pytest.mark.parametrize("sheet", ["perceptron, ties", "perceptron, sign", "delta, batch", "backprop, sigmoid"])
def test_another_books_convention_is_named_and_can_be_accepted(sheet):
    submissions = create_factory(sheet).list_conventional()
    assert len(submissions) >= 2
    for submission in submissions:
        assert compute_share(sheet, submission) < 1
        assert submission.planted in grade_submission(sheet, submission).causes
        assert compute_share(sheet, submission, submission.causes) == 1
        assert grade_submission(sheet, submission, submission.causes).convention == submission.planted


def test_accepting_a_convention_does_not_excuse_the_mistake_that_resembles_it():
    sheet, accepted = "delta, batch", ("error_convention", "delta_convention")
    submissions = [create_factory(sheet).create_submission(mistake=name) for name in ("error_sign", "update_sign", "")]
    assert [compute_share(sheet, submission, accepted) == 1 for submission in submissions] == [False, False, True]


@pytest.mark.parametrize("sheet", ["perceptron, step", "forward", "delta, batch", "backprop, sigmoid"])
def test_a_sheet_of_zeros_earns_little(sheet):
    assert compute_share(sheet, create_factory(sheet).create_zeros(".")) <= Fraction(1, 4)


def test_no_arithmetic_earns_little_where_the_updates_are_within_the_tolerance():
    assignment = {**HARDER_ASSIGNMENTS["backprop, 3 decimals"], "decimals": 2}  # which a stored class may have
    for text, question in draw_questions(assignment, 4, 8402, allows_masking=True):
        submission = SubmissionFactory(text, question.get_answers(), Random(0)).create_without_arithmetic()
        assert question.grade_response(submission.format_answers(), GradingOptions()).mark <= 2.5


@pytest.mark.parametrize(("sheet", "pattern"), [("backprop, momentum", "_e$"), ("perceptron, step", "_e$")])
def test_zeros_that_cancel_every_update_earn_at_most_half(sheet, pattern):
    assert compute_share(sheet, create_factory(sheet).create_zeros(pattern)) <= Fraction(1, 2)


def test_zeros_that_follow_from_an_ordinary_slip_earn_their_marks():
    """An output close to its target leaves hidden δs that round to 0."""
    sheet = "backprop, sigmoid"
    slip = create_factory(sheet).create_slip("s1_L2_y", lambda *_: Fraction("0.987"), habit="lines")
    assert slip.values["s1_L1_delta1"] == slip.values["s1_L1_delta2"] == 0
    assert compute_share(sheet, slip) >= Fraction(9, 10)


def test_a_relus_slope_may_be_read_from_its_output():
    sheet = "backprop, ReLU"
    factory = create_factory(sheet)
    name = next(n for n in factory.names if n[0] == "s" and "L1_y" in n and not factory.correct_values["lines"][n])
    assert compute_share(sheet, factory.create_slip(name, lambda *_: Fraction(2))) >= Fraction(9, 10)


@pytest.mark.parametrize("sheet", ["perceptron, step", "delta, large inputs", "backprop, momentum"])
def test_more_blanks_earn_less_and_have_no_cause(sheet):
    results = [grade_submission(sheet, create_factory(sheet).create_blanks(share)) for share in (0, 0.1, 0.5, 0.9, 1)]
    marks = [result.mark for result in results]
    assert marks == sorted(set(marks), reverse=True)
    assert marks[-1] == 0
    assert {(result.first_wrong_field, result.causes) for result in results[:3]} == {(None, ())}


def test_every_wrong_value_costs_something():
    sheet = "perceptron, step"
    factory = create_factory(sheet)
    assert all(Fraction(9, 10) <= compute_share(sheet, factory.create_slip(name)) < 1 for name in factory.names)
