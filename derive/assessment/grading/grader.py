"""Grade a student's values under the reading, and the accepted convention, that fits them best."""

from collections.abc import Iterator
from fractions import Fraction

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.assessment import Assessment
from derive.assessment.grading.readings import Habit, Reading, list_moved_readings, list_rounded_readings, parse_entries
from derive.assessment.grading.replay import Work
from derive.assessment.grading.scoring import compute_mark
from derive.assessment.questions.protocol import Answers, GradingOptions
from derive.engine.mistakes import MistakeKind

_MIN_WRONG_RATIO = 3  # of the wrong values as written, to those that a reading of moved cells leaves


def _is_better_reading(work: Work, literal: Assessment) -> bool:
    """Test whether `work` accounts for the student's table clearly better than the literal reading does."""
    wrong_count, literal_count = len(work.wrong_fields), len(literal.work.wrong_fields)
    entries, literal_entries = work.reading.entries, literal.work.reading.entries
    if work.reading.habit is Habit.ROUNDING:
        # Rounding can make small updates vanish, but then it must explain everything else too.
        return wrong_count < literal_count and not (wrong_count and literal.capped_fields)
    if work.reading.habit is Habit.SKIPPED_ROW:
        if entries == literal_entries:  # the row was left empty where it stands
            return wrong_count <= max(min(1, literal_count), literal_count // _MIN_WRONG_RATIO)
        if len(entries) < len(literal_entries):  # the reading discards the last row, so it must fit fully
            return literal_count > 1 and not wrong_count and bool(literal.unexplained_fields)
    elif literal_count == 1:
        return False
    has_few_wrong = literal_count > 0 and wrong_count <= literal_count // _MIN_WRONG_RATIO
    return has_few_wrong and (not wrong_count or bool(literal.unexplained_fields))


def _list_other_readings(literal: Work) -> Iterator[Reading]:
    if literal.wrong_fields:
        yield from list_rounded_readings(literal.key, literal.reading)
    first_wrong_index = literal.wrong_fields[0].step_index if literal.wrong_fields else -1
    yield from list_moved_readings(literal.key, literal.reading, first_wrong_index)


class GradedWork:
    """The assessment that a student's mark and feedback come from, and that of the table read literally."""

    def __init__(self, key: AnswerKey, answers: Answers, tolerance: Fraction | None) -> None:
        literal_work = Work(key, Reading(parse_entries(key, answers), key.problem.decimals), tolerance)
        self.literal = self.assessment = Assessment(literal_work)
        if len(literal_work.matching_fields) < len(key.asked_fields):
            works = (Work(key, reading, tolerance) for reading in _list_other_readings(literal_work))
            if better_works := [work for work in works if _is_better_reading(work, self.literal)]:
                self.assessment = Assessment(min(better_works, key=lambda work: len(work.wrong_fields)))
        self.mark = compute_mark(self.assessment)
        if self.assessment.habit in (Habit.ROUNDING, Habit.SKIPPED_ROW):
            self.mark = max(self.mark, compute_mark(self.literal))  # a habit that shows in few values costs only those


def grade_work(key: AnswerKey, answers: Answers, options: GradingOptions) -> GradedWork:
    """Grade under the sheet's conventions, or under an accepted one if that gives a higher mark."""
    best = GradedWork(key, answers, options.tolerance)
    for convention in key.mistakes if options.accepted_conventions and best.literal.faults else ():
        if convention.kind is MistakeKind.CONVENTION and convention.name in options.accepted_conventions:
            other = GradedWork(key.apply_convention(convention), answers, options.tolerance)
            best = other if other.mark > best.mark else best
    return best
