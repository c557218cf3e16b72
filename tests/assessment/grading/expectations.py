"""The fair range of marks for each behaviour of the simulated students. The tests and the benchmark share it.

Two behaviours can give the same table. Such a table is expected to be graded as the one noted below.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from tests.assessment.grading.submissions import DITTO_MARKS, Submission, get_row
from tests.students import WEIGHT

BELOW_FULL = 0.9999


class Expectation(NamedTuple):
    behaviour: str
    submission: Submission
    min_share: float
    max_share: float
    names_cause: bool = False  # the planted causes are named, and no value is unexplained

    def is_fair(self, grade, total):
        return Fraction(str(self.min_share)) <= grade.mark / total <= Fraction(str(self.max_share))

    def is_explained(self, grade):
        return set(self.submission.causes) <= set(grade.causes) and "unexplained" not in grade.causes


def _expect_no_update(submission):
    return Expectation("Real sums, but never an update", submission, 0, 0.5, True)


def _generate_slip_expectations(factory) -> Iterator[Expectation]:
    for behaviour, change_value in (("One slip", None), ("One slip to zero", lambda name, value: 0)):
        slip = factory.create_slip(change_value=change_value)
        # Under a rule that updates at every step, y = t with no update counts as never updating.
        is_output_slip = re.search(r"_y\d*$", slip.planted) and not slip.values.get("s1_e", 1)
        if factory.problem["rule"] in ("delta", "backprop") and is_output_slip and factory.lacks_updates(slip):
            yield _expect_no_update(Submission(slip.values, "no_update"))
        elif slip.wrong_names:
            yield Expectation(behaviour, slip, 0.9, BELOW_FULL)


def _generate_habit_expectations(factory) -> Iterator[Expectation]:
    yield Expectation("Ditto marks", factory.create_ditto(factory.rng.choice(DITTO_MARKS)), 1, 1)
    yield Expectation("Unchanged weights blank", factory.create_ditto(""), 0.9, 1)
    yield Expectation("Δw for w", factory.create_changes(), 0.85, BELOW_FULL, True)
    # Where only the last row updates, the weights from before each step show no update.
    if not factory.lacks_updates(values_before := factory.create_values_before()):
        yield Expectation("Weights from before each step", values_before, 0.85, BELOW_FULL, True)
    if len({get_row(name) for name in factory.names if WEIGHT.match(name)}) == len(factory.rows) > 2:
        for is_worked in (True, False):
            yield Expectation("A skipped row", factory.create_skipped_row(is_worked), 0.65, BELOW_FULL, True)


def _generate_idle_expectations(factory) -> Iterator[Expectation]:
    real_outputs, copied_outputs = map(factory.create_without_updates, (False, True))
    yield _expect_no_update(real_outputs)
    # A perceptron's table with one wrong output counts as one slip.
    changed_count = sum(real_outputs.values[n] != copied_outputs.values[n] for n in factory.names if "_y" in n)
    if changed_count > factory.has_thresholds:
        yield _expect_no_update(copied_outputs)
    yield Expectation("No arithmetic", factory.create_without_arithmetic(), 0, 0.25)


def _expect_mistake(factory, submission):
    if factory.problem["rule"] != "forward" and factory.lacks_updates(submission):
        return Expectation("A known mistake that leaves no update", submission, 0, BELOW_FULL)
    if len(submission.causes) > 1:
        return Expectation("Two mistakes in one formula", submission, 0.3, BELOW_FULL, True)
    # A mistake that shows in one value only counts as one slip.
    first_row = get_row(submission.wrong_names[0])
    weight_count = sum(bool(WEIGHT.match(name)) and get_row(name) == first_row for name in submission.wrong_names)
    error_count = sum(bool(value and re.search(r"_e\d*$", name)) for name, value in submission.values.items())
    counts = {"update_sign": weight_count, "no_rate": weight_count, "error_sign": error_count}
    if counts.get(submission.planted, 0) > 1:
        return Expectation("A wrong sign or no rate at every update", submission, 0.3, 0.7, True)
    return Expectation("Another known mistake throughout", submission, 0.3, BELOW_FULL, True)


def generate_expectations(factory, slip_count) -> Iterator[Expectation]:
    for submission in factory.list_correct():
        yield Expectation("Correct, under six rounding habits", submission, 1, 1)
    for _ in range(slip_count):
        yield from _generate_slip_expectations(factory)
    if factory.problem["rule"] != "forward":
        yield from _generate_habit_expectations(factory)
        yield from _generate_idle_expectations(factory)
    if not factory.has_thresholds and factory.problem["decimals"] > 3:
        for missing_count, min_share in ((1, 0.9), (2, 0.7)):
            if (rounded := factory.create_rounded(missing_count)).wrong_names:
                yield Expectation(f"Decimal places missing: {missing_count}", rounded, min_share, 1, True)
    for submission in factory.list_mistaken():
        yield _expect_mistake(factory, submission)
