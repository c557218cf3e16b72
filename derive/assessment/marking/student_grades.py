"""Combine a student's automatic results with what the instructor entered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from derive.assessment.marking.columns import MarkScheme, MarksColumn, QuestionScheme
from derive.assessment.marking.records import Cells, GradeStore, QuestionResult, Submission
from derive.assessment.roster.identity import Student
from derive.tabular.decimals import format_number


class MarkStatus(StrEnum):
    MARKED = "marked"
    OVERRIDE = "override"
    BLANK = "blank"
    ON_PAPER = "on paper"
    MISSING = "missing"


class QuestionGrade(NamedTuple):
    scheme: QuestionScheme
    result: QuestionResult | None  # None without a submission, and for a classmate's answers
    mark: Fraction | None  # so far
    pending_marks: Fraction  # still to be given by hand
    is_overridden: bool

    @property
    def final_mark(self) -> Fraction | None:
        return None if self.pending_marks else self.mark


def format_mark(mark: Fraction | None) -> str:
    return "" if mark is None else format_number(mark)


def _sum_marks(marks: Iterable[Fraction | None]) -> Fraction:
    return sum(filter(None, marks), Fraction(0))


@dataclass(frozen=True)
class StudentGrade:
    student: Student
    mark: Fraction | None  # None is "no mark", which is never 0
    out_of: Fraction  # without `pending_marks`
    status: MarkStatus
    pending_marks: Fraction
    submission: Submission | None
    questions: Sequence[QuestionGrade]

    @property
    def final_mark(self) -> Fraction | None:
        return None if self.pending_marks else self.mark

    @property
    def exceeds_full_marks(self) -> bool:
        is_question_high = any((question.mark or 0) > question.scheme.total_marks for question in self.questions)
        return is_question_high or (self.mark or 0) > self.out_of

    @property
    def results(self) -> list[QuestionResult]:
        return [question.result for question in self.questions if question.result]

    @property
    def automatic_mark(self) -> Fraction | None:
        results = [question.result for question in self.questions if question.scheme.automatic_marks]
        return _sum_marks(result.mark for result in self.results) if results and all(results) else None

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(cause for result in self.results for cause in result.causes))

    def format_row(self, edits: Cells) -> Cells:
        """Format the row of marks.csv, without its revision."""
        notes = [self.status.value]
        notes += [f"{format_number(self.pending_marks)} to mark by hand"] if self.pending_marks else []
        notes += dict.fromkeys(f"under {result.convention}" for result in self.results if result.convention)
        wrong_fields = (
            question.scheme.field_prefix + question.result.first_wrong_field
            for question in self.questions
            if question.result and question.result.first_wrong_field
        )
        row = {
            MarksColumn.ID: self.student.id,
            MarksColumn.NAME: self.student.name,
            MarksColumn.MARK: format_mark(self.mark),
            MarksColumn.OUT_OF: format_number(self.out_of),
            MarksColumn.AUTOMATIC: format_mark(self.automatic_mark),
            MarksColumn.STATUS: ", ".join(notes),
            MarksColumn.FIRST_WRONG: next(wrong_fields, ""),
            MarksColumn.CAUSES: " ".join(self.causes),
            MarksColumn.FILE: self.submission.source if self.submission else "",
        }
        question_cells = {q.scheme.mark_column: format_mark(q.mark) for q in self.questions if q.scheme.mark_column}
        return {column.value: text for column, text in row.items()} | question_cells | edits


def _grade_question(
    scheme: QuestionScheme, result: QuestionResult | None, store: GradeStore, student_id: str
) -> QuestionGrade:
    result = None if result is None or result.copy_evidence else result
    if scheme.mark_column and (override := store.get_edit(student_id, scheme.mark_column)) is not None:
        return QuestionGrade(scheme, result, override, Fraction(0), True)
    by_hand = store.get_edit(student_id, scheme.by_hand_column)
    typed_automatic = None if scheme.mark_column else store.get_edit(student_id, MarksColumn.AUTOMATIC)
    automatic = result.mark if result and typed_automatic is None else typed_automatic
    mark = (None if automatic is None else automatic + (by_hand or 0)) if scheme.automatic_marks else by_hand
    pending_marks = scheme.manual_marks if by_hand is None else Fraction(0)
    return QuestionGrade(scheme, result, mark, pending_marks, typed_automatic is not None)


def compute_student_grade(
    student: Student, submission: Submission | None, scheme: MarkScheme, store: GradeStore, has_issues: bool
) -> StudentGrade:
    """Compute a grade from the stored results. `has_issues` says that the review list has a file of the student."""
    results = store.results.get(student.id, [])
    # An empty row in a table must not give 0 to a student whose scan is waiting.
    is_usable = bool(results and submission and (submission.answers or not has_issues))
    questions = [
        _grade_question(question, results[index] if is_usable else None, store, student.id)
        for index, question in enumerate(scheme.questions)
    ]
    if (override := store.get_edit(student.id, MarksColumn.OVERRIDE)) is not None:
        return StudentGrade(
            student, override, scheme.total_marks, MarkStatus.OVERRIDE, Fraction(0), submission, questions
        )
    # In an exam, `by_hand` stands for all the by-hand parts whose own columns are empty.
    remaining_by_hand = store.get_edit(student.id, MarksColumn.BY_HAND) if scheme.is_exam else None
    marks = [*(question.mark for question in questions), remaining_by_hand]
    if all(mark is None for mark in marks) or any(q.mark is None and q.scheme.automatic_marks for q in questions):
        is_received = has_issues or (submission and submission.answers) or any(mark is not None for mark in marks)
        status = MarkStatus.ON_PAPER if is_received else MarkStatus.MISSING
        return StudentGrade(student, None, scheme.total_marks, status, Fraction(0), submission, questions)
    pending_marks = _sum_marks(question.pending_marks for question in questions if remaining_by_hand is None)
    is_blank = submission and scheme.automatic_marks and not submission.answers
    status = MarkStatus.BLANK if is_blank else MarkStatus.MARKED
    status = MarkStatus.OVERRIDE if any(question.is_overridden for question in questions) else status
    out_of = scheme.total_marks - pending_marks
    return StudentGrade(student, _sum_marks(marks), out_of, status, pending_marks, submission, questions)
