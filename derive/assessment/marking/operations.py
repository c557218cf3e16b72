"""Read and change single marks without laying out any document. An interface is built on these functions.

A change updates marks.csv, on-paper.csv and the grade sheets, and removes the documents that it makes outdated;
`mark` writes those again.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from derive.assessment.class_store.lock import lock_class_directory
from derive.assessment.class_store.manifest import ID_FIELD, NAME_FIELD, StudentAssignment
from derive.assessment.class_store.manifest_file import read_manifest
from derive.assessment.marking.batches import receive_batch
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.columns import MarkScheme, MarksColumn
from derive.assessment.marking.edits import parse_mark, read_class_marks
from derive.assessment.marking.feedback import FeedbackPage
from derive.assessment.marking.marks_table import format_rows, label_row
from derive.assessment.marking.matcher import SubmissionMatcher
from derive.assessment.marking.outputs import OutputWriter
from derive.assessment.marking.pdf_sheets import FilledSheet
from derive.assessment.marking.records import IssueReason, Submission, SubmissionIssue, clean_answer
from derive.assessment.marking.regrading import grade_submissions, update_upgrade_overrides, upgrade_legacy_results
from derive.assessment.marking.student_grades import StudentGrade, format_mark
from derive.assessment.roster.identity import Student, parse_student_id
from derive.document.localizer import Localizer
from derive.document.nodes import Document, RichText
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.errors import InputError
from derive.tabular.numbers import fold_text, quote_text

TYPED_SOURCE = "typed in"


class MarksOverview(NamedTuple):
    scheme: MarkScheme
    grades: list[StudentGrade]
    rows: list[dict[str, str]]  # as in marks.csv
    issues: list[SubmissionIssue]  # as in on-paper.csv


class AnswerComparison(NamedTuple):
    question_number: int
    field_name: str  # as in key.csv
    label: RichText
    answer: str  # as typed, or empty
    expected: str


class StudentWork(NamedTuple):
    grade: StudentGrade
    fields: list[AnswerComparison]  # empty for a student of a version who has no submission
    submissions: list[Submission]  # all that were received, the latest last
    feedback: Document | None


@contextmanager
def _lock_class(class_directory: Path) -> Iterator[ClassMarks]:
    read_manifest(class_directory)  # the lock would create a directory that is no class
    with lock_class_directory(class_directory):
        yield read_class_marks(class_directory)


def _write_changes(marks: ClassMarks, resubmitted_ids: Sequence[str] = ()) -> None:
    update_upgrade_overrides(marks, resubmitted_ids)
    OutputWriter(marks, Style()).write_tables()


def _get_student(marks: ClassMarks, student_id: str, allows_new: bool = False) -> Student:
    if student := marks.index_students().find_by_id(student_id):
        return student
    if not allows_new:
        raise InputError(f"This class has no student with the ID {quote_text(student_id)}.")
    try:
        return Student(parse_student_id(student_id), "")
    except ValueError as error:
        raise InputError(f"student_id: {error}") from None


def find_sheet(marks: ClassMarks, code: str) -> StudentAssignment:
    """Return the sheet that has `code`, in any case and with or without its hyphen. Raises InputError."""
    codes = {fold_text(known).replace("-", ""): entry for known, entry in marks.assignments_by_code.items()}
    if (entry := codes.get(fold_text(code).replace("-", ""))) is None:
        raise InputError(f"code: {quote_text(code)} is not the code of a sheet of this class.")
    return entry


def read_marks(class_directory: Path) -> MarksOverview:
    """Return the stored marks with the edits in marks.csv, and the review list. Nothing is graded or written."""
    with _lock_class(class_directory) as marks:
        grades = marks.list_grades()
        rows = [label_row(marks, row) for row in format_rows(marks, grades)]
        return MarksOverview(marks.scheme, grades, rows, marks.list_issues())


def read_student_work(class_directory: Path, student_id: str, localizer: Localizer) -> StudentWork:
    """Return one student's answers beside the key."""
    with _lock_class(class_directory) as marks:
        (grade,) = marks.list_grades([_get_student(marks, student_id)])
    submission, fields = grade.submission, []
    entries = [] if marks.manifest.has_versions else marks.manifest.all_students
    code = submission.code if submission else next((e.code for e in entries if e.student.id == grade.student.id), None)
    for assigned in marks.manifest.list_questions(marks.assignments_by_code[code]) if code else ():
        question = assigned.load_question()
        for name, expected in question.get_answers().items():
            field_name, label = assigned.field_prefix + name, question.describe_field(name, localizer)
            answer = submission.answers.get(field_name, "") if submission else ""
            fields.append(AnswerComparison(assigned.number, field_name, label, answer, expected))
    submissions = [stored for stored in marks.store.submissions if stored.student_id == grade.student.id]
    feedback = FeedbackPage.from_grade(marks, grade).build_document(localizer) if submission else None
    return StudentWork(grade, fields, submissions, feedback)


def set_mark(
    class_directory: Path, student_id: str, mark: str | Fraction | None, column: str = MarksColumn.OVERRIDE
) -> StudentGrade:
    """Set a cell of marks.csv: `override`, `by_hand`, or an exam's `q2` or `q2_by_hand`. None or "" empties it."""
    with _lock_class(class_directory) as marks:
        scheme = marks.scheme
        columns = [MarksColumn.OVERRIDE, MarksColumn.BY_HAND, *scheme.question_maxima]
        if column not in columns:
            raise InputError(f"column: {quote_text(column)} takes no mark. Use one of: {', '.join(columns)}.")
        text = mark if isinstance(mark, str) else format_mark(mark)
        number = parse_mark(text, scheme.maxima[column], column)
        student = _get_student(marks, student_id, allows_new=marks.manifest.has_versions)
        written_columns = {q.mark_column: q.by_hand_column for q in scheme.questions if not q.automatic_marks}
        upgrade_legacy_results(marks)
        marks.store.set_edit(student.id, written_columns.get(column, column), format_mark(number))
        _write_changes(marks)
        return marks.list_grades([student])[0]


def submit_answers(
    class_directory: Path,
    code: str,
    answers: Mapping[str, str],
    student_id: str = "",
    student_name: str = "",
    *,
    source: str = TYPED_SOURCE,
    replace: bool = False,
) -> StudentGrade:
    """Mark values typed for the sheet `code`, by field name. A version also needs `student_id`.

    The values become the student's current submission, even if they were received before. If a version's ID already
    has the work of someone who may be another person, they are refused unless `replace` is set.
    """
    with _lock_class(class_directory) as marks:
        entry = find_sheet(marks, code)
        fields = dict.fromkeys(marks.list_field_names(entry), "")
        if unknown_names := sorted(answers.keys() - fields.keys()):
            raise InputError(f"answers: the sheet has no field {quote_text(unknown_names[0])}.")
        fields |= {ID_FIELD: student_id, NAME_FIELD: student_name, **answers}
        sheet = FilledSheet(source, None, (entry.code,), {name: clean_answer(text) for name, text in fields.items()})
        items = SubmissionMatcher(marks, {}, replace or not marks.manifest.has_versions).match_sheets([sheet])
        for issue in (item for item in items if isinstance(item, SubmissionIssue)):
            reason = extract_plain_text(issue.describe_reason(Localizer("en", Style())))
            key_path = ("student_id",) if issue.reason in (IssueReason.NO_ID, IssueReason.ID_TAKEN) else ()
            raise InputError(f"The answers were not marked: {reason}.", key_path)
        upgrade_legacy_results(marks)
        resubmitted_ids = receive_batch(marks, items, replaces_earlier=True)
        grade_submissions(marks, resubmitted_ids)
        _write_changes(marks, resubmitted_ids)
        return marks.list_grades([_get_student(marks, items[0].student_id)])[0]
