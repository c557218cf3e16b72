"""Measure how fairly simulated students are graded, and print a Markdown table.

    python benchmarks/marking_accuracy.py [--variants 10] [--seed 1] [--only backprop] [--harder] [--misses]

The students are those of tests/students.py, which shares no code with derive. The fair range of each behaviour is in
tests/assessment/grading/expectations.py.
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from statistics import median

from derive.assessment.grading.copy_detection import KeyIndex, find_copied_work
from derive.assessment.questions.protocol import GradingOptions

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.assessment.grading.assignments import ASSIGNMENTS, HARDER_ASSIGNMENTS, draw_questions
from tests.assessment.grading.expectations import Expectation, generate_expectations
from tests.assessment.grading.submissions import Submission, SubmissionFactory

SLIP_COUNT = 4  # of each kind, for each variant
COPIED = "A classmate's answers"


def grade_class(assignment, variant_count, seed):
    """Yield each expectation with its grade, the question's marks, and whether it was listed as copied."""
    texts, questions = zip(*draw_questions(assignment, variant_count, seed), strict=True)
    index = KeyIndex({str(number): question for number, question in enumerate(questions)})
    factories = [
        SubmissionFactory(t, q.get_answers(), Random(f"{seed} {t}")) for t, q in zip(texts, questions, strict=True)
    ]
    for number, (factory, question) in enumerate(zip(factories, questions, strict=True)):
        expectations = [
            *generate_expectations(factory, SLIP_COUNT),
            Expectation("Honest, with a slip in 4 values of 10", factory.create_weak(0.4), 0, 1),
            Expectation(COPIED, Submission(factories[number - 1].correct_values["lines"]), 0, 1),
        ]
        runs = [(expectation, GradingOptions()) for expectation in expectations] + [
            (Expectation("An accepted convention", submission, 1, 1), GradingOptions(frozenset(submission.causes)))
            for submission in factory.list_conventional()
        ]
        for expectation, options in runs:
            answers = expectation.submission.format_answers()
            is_listed = find_copied_work(question, answers, index) is not None
            yield expectation, question.grade_response(answers, options), question.automatic_marks, is_listed


def format_share(count, total):
    """Only a result without any miss is 100%."""
    return "" if not total else "100%" if count == total else f"{min(count / total, 0.999):.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--variants", type=int, default=10, help="of each assignment")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="the assignments whose names hold this")
    parser.add_argument("--harder", action="store_true", help="the less usual sheets instead")
    parser.add_argument("--misses", action="store_true", help="list each miss on standard error")
    options = parser.parse_args()
    counts, marks = defaultdict(Counter), defaultdict(list)
    for name, assignment in (HARDER_ASSIGNMENTS if options.harder else ASSIGNMENTS).items():
        results = grade_class(assignment, options.variants, options.seed) if options.only in name else ()
        for expectation, grade, total, is_listed in results:
            behaviour, is_fair = expectation.behaviour, expectation.is_fair(grade, total)
            is_named = expectation.names_cause and expectation.is_explained(grade)
            counts[behaviour].update(fair=is_fair, named=is_named, nameable=expectation.names_cause, listed=is_listed)
            marks[behaviour].append(float(10 * grade.mark / total))
            if options.misses and not (
                is_fair and is_named == expectation.names_cause and is_listed == (behaviour == COPIED)
            ):
                planted = expectation.submission.planted
                print(f"{name} | {behaviour} | {planted} | {marks[behaviour][-1]:.2f} {grade.causes}", file=sys.stderr)
    print(
        "| Behaviour | Submissions | Lowest, median and highest mark of 10 "
        "| In the fair range | Cause named | Listed as copied |"
    )
    print("|---" + "|--:" * 5 + "|")
    for behaviour, own_marks in marks.items():
        count = counts[behaviour]
        spread = ", ".join(f"{summarize(own_marks):.1f}" for summarize in (min, median, max))
        shares = format_share(count["fair"], len(own_marks)), format_share(count["named"], count["nameable"])
        print(f"| {behaviour} | {len(own_marks):,} | {spread} | {' | '.join(shares)} | {count['listed']} |")


if __name__ == "__main__":
    main()
