from random import Random

import pytest

from derive.assessment.grading.copy_detection import KeyIndex, find_copied_work
from derive.assessment.questions.protocol import GradingOptions
from tests.assessment.grading.assignments import ASSIGNMENTS, draw_questions
from tests.assessment.grading.submissions import SubmissionFactory

# Variants of one gate differ only in their starting weights, so their keys resemble each other most.
ONE_GATE = {"data": {"gate": "AND"}, "epochs": 2, "rate": 0.5, "vary": {"weights": {"min": -0.9, "max": 0.9}}}


def create_class(assignment, size):
    """Return each student's question and submission factory, and the index of the questions."""
    drawn = draw_questions(assignment, size)
    pairs = [(question, SubmissionFactory(text, question.get_answers(), Random(text))) for text, question in drawn]
    return pairs, KeyIndex({str(number): question for number, (question, _) in enumerate(pairs)})


@pytest.mark.parametrize("assignment", [ONE_GATE, ASSIGNMENTS["backprop, sigmoid"]], ids=["one gate", "backprop"])
def test_a_copy_of_a_classmates_work_is_traced_and_honest_work_is_not(assignment):
    pairs, index = create_class(assignment, 8)
    for number, (question, factory) in enumerate(pairs):
        source_number = (number + 1) % len(pairs)
        copied_answers = pairs[source_number][1].create_submission(habit="products").format_answers()
        assert find_copied_work(question, copied_answers, index).source == str(source_number)
        for submission in (factory.create_submission(), factory.create_slip(), *map(factory.create_weak, (0.3, 0.9))):
            assert find_copied_work(question, submission.format_answers(), index) is None


def test_a_known_mistake_that_gives_a_classmates_key_is_not_listed():
    """Leaving out the rate gives the key of a classmate whose rate is 1."""
    assignment = {"rule": "hebb", "data": {"gate": "AND", "bipolar": True}, "vary": {"rate": [0.5, 1], "ties": "allow"}}
    pairs, index = create_class(assignment, 2)
    (question, factory), (other_question, _) = sorted(pairs, key=lambda pair: pair[0].problem.rate)
    answers = factory.create_submission(mistake="no_rate").format_answers()
    assert answers == other_question.get_answers()
    assert find_copied_work(question, answers, index) is None


def test_the_key_of_a_problem_outside_the_class_earns_no_follow_through():
    (question, _), (other_question, _) = create_class(ASSIGNMENTS["backprop, sigmoid"], 2)[0]
    assert question.grade_response(other_question.get_answers(), GradingOptions()).mark <= 1
