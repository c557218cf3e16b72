"""A class's manifest together with its grade store."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from derive.assessment.class_store.manifest import AssignedQuestion, StudentAssignment, collect_key_answers
from derive.assessment.class_store.manifest_file import read_manifest
from derive.assessment.lms.student_index import StudentIndex
from derive.assessment.marking.columns import MarkScheme, MarksColumn
from derive.assessment.marking.records import IssueReason, Submission, SubmissionIssue
from derive.assessment.marking.store_file import STORE_FILE_NAME, read_store
from derive.assessment.marking.student_grades import StudentGrade, compute_student_grade
from derive.assessment.questions.protocol import GradingOptions
from derive.assessment.roster.identity import Student
from derive.errors import InputError


class ClassMarks:
    """Reading one changes nothing on disk."""

    def __init__(self, class_directory: Path) -> None:
        self.manifest = read_manifest(class_directory)
        self.directory = self.manifest.instructor_directory
        self.store = read_store(self.directory)
        self.scheme = MarkScheme.from_manifest(self.manifest)
        self.assignments_by_code = {entry.code: entry for entry in self.manifest.all_students}
        self._field_names: dict[str, list[str]] = {}
        self.is_upgraded_now = self.store.has_legacy_results
        self.notices: list[str] = []  # English lines for the user
        self.new_issues: list[SubmissionIssue] = []
        if any(submission.code not in self.assignments_by_code for submission in self.store.submissions):
            raise InputError(f"{self.directory / STORE_FILE_NAME} belongs to another class. Restore it from a backup.")

    @property
    def grading_options(self) -> GradingOptions:
        return GradingOptions(frozenset(self.store.accepted_conventions), self.store.tolerance)

    def list_questions(self, submission: Submission) -> tuple[AssignedQuestion, ...]:
        return self.manifest.list_questions(self.assignments_by_code[submission.code])

    def list_field_names(self, entry: StudentAssignment) -> list[str]:
        """List the columns of key.csv that the sheet of `entry` asks for."""
        if entry.code not in self._field_names:
            self._field_names[entry.code] = list(collect_key_answers(self.manifest.list_questions(entry)))
        return self._field_names[entry.code]

    def list_students(self) -> list[Student]:
        """List the roster in its order, then anyone else who has a submission or an edit."""
        manifest, store = self.manifest, self.store
        students = {} if manifest.has_versions else {entry.student.id: entry.student for entry in manifest.students}
        former_students = {entry.student.id: entry.student for entry in manifest.former_students}
        names = {key: store.revisions.get(key, [{}])[-1].get(MarksColumn.NAME, "") for key in store.edits}
        names |= {s.student_id: s.name for s in store.submissions if s.name and not s.is_held}
        for student_id in sorted({*names, *store.get_current_submissions()} - students.keys()):
            students[student_id] = former_students.get(student_id) or Student(student_id, names.get(student_id, ""))
        edited_names = {key: cells[MarksColumn.NAME] for key, cells in store.edits.items() if MarksColumn.NAME in cells}
        return [replace(student, name=edited_names.get(student.id, student.name)) for student in students.values()]

    def index_students(self) -> StudentIndex:
        former_students = [] if self.manifest.has_versions else self.manifest.former_students
        return StudentIndex([*self.list_students(), *(entry.student for entry in former_students)])

    def list_grades(self, students: list[Student] | None = None) -> list[StudentGrade]:
        submissions = self.store.get_current_submissions()
        ids_with_issues = {issue.student_id for issue in self.store.issues if not issue.is_resolved}
        return [
            compute_student_grade(s, submissions.get(s.id), self.scheme, self.store, s.id in ids_with_issues)
            for s in (self.list_students() if students is None else students)
        ]

    def _is_decided(self, student_id: str, *columns: str | None) -> bool:
        """Test whether the instructor has set the mark, which shows that they saw the work."""
        edits, upgrade_edits = self.store.edits.get(student_id, {}), self.store.upgrade_overrides.get(student_id, {})
        overriding_columns = filter(None, (MarksColumn.OVERRIDE, MarksColumn.AUTOMATIC, *columns))
        return any(edits.get(column) not in (None, upgrade_edits.get(column)) for column in overriding_columns)

    def _list_result_issues(self, submission: Submission) -> Iterator[SubmissionIssue]:
        student_id = submission.student_id
        for question, result in zip(self.scheme.questions, self.store.results.get(student_id, ()), strict=False):
            if self._is_decided(student_id, question.mark_column):
                continue
            source = f"{submission.source}, {question.mark_column}" if question.mark_column else submission.source
            if result.copy_evidence:
                yield SubmissionIssue(source, IssueReason.COPIED_WORK, student_id, dict(vars(result.copy_evidence)))
            elif result.is_unreadable:
                yield SubmissionIssue(source, IssueReason.UNREADABLE, student_id)

    def list_issues(self) -> list[SubmissionIssue]:
        """List what a person must still look at."""
        typed_ids = {
            student_id
            for student_id, cells in self.store.edits.items()
            if all(
                question.mark_column in cells if question.automatic_marks else question.by_hand_column in cells
                for question in self.scheme.questions
            )
        }
        issues = [
            issue
            for issue in self.store.issues
            if not issue.is_resolved
            and (not (issue.student_id in typed_ids or self._is_decided(issue.student_id)) or issue in self.new_issues)
        ]
        submissions = self.store.get_current_submissions().values()
        return issues + [*self._list_result_issues(submission) for submission in submissions]

    def get_mark_history(self, student_id: str) -> list[Fraction]:
        return [Fraction(text) for text in self.store.mark_history.get(student_id, ()) if text]
