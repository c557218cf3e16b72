"""The records of marking. Their field names are the keys of marking.json, so renaming one changes the format."""

from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.grading.typed_answers import parse_typed_number
from derive.assessment.lms.senders import Sender
from derive.document.localizer import Localizer
from derive.document.nodes import RichText
from derive.tabular.numbers import clean_text, fold_text

_MAX_ANSWER_LENGTH = 200


def clean_answer(text: str) -> str:
    """Clean a typed cell. Of a long one the end is kept, since the result follows the working."""
    return clean_text(text[-_MAX_ANSWER_LENGTH:].encode(errors="replace").decode())


@dataclass(frozen=True)
class Submission:
    student_id: str
    name: str
    code: str  # of the sheet that it answers
    source: str
    answers: dict[str, str]  # as typed, by field name, without the empty ones
    language: str | None = None
    sender: Sender | None = None
    is_held: bool = False  # kept, but not marked, because of a conflict

    @cached_property
    def answers_digest(self) -> str:
        """Identify the answers, however a spreadsheet has respelt their numbers."""
        numbers = {name: parse_typed_number(text) for name, text in self.answers.items()}
        values = {name: fold_text(self.answers[name]) if number is None else number for name, number in numbers.items()}
        return compute_digest(values)

    @property
    def digest(self) -> str:
        return f"{self.code}:{self.answers_digest}"


class IssueReason(StrEnum):
    """Each has the message `trouble.<value>`."""

    DAMAGED = "damaged"
    NO_FIELDS = "no_fields"
    EMPTY = "empty"
    UNKNOWN = "unknown"
    NOT_A_SHEET = "not_a_sheet"
    TOO_LARGE = "too_large"
    NO_ID = "no_id"
    DUPLICATE = "duplicate"
    IDENTICAL_COPY = "copy"
    HANDWRITTEN = "handwritten"
    UNREADABLE = "unreadable"
    CREDITED_TO_CLASSMATE = "classmate"  # only format 1 marked such a sheet
    CLASSMATE_SHEET = "classmate_sheet"
    SHARED_UPLOAD = "shared_upload"
    NAME_MISMATCH = "name_mismatch"
    UNKNOWN_NAME = "unknown_name"
    ID_TAKEN = "id_taken"
    UNKNOWN_SENDER = "unknown_sender"
    COPIED_WORK = "copied_work"


@dataclass(frozen=True)
class SubmissionIssue:
    """Something that a person must look at: a row of on-paper.csv."""

    source: str
    reason: IssueReason
    student_id: str = ""
    details: dict[str, str | int] = field(default_factory=dict)  # the arguments of its message
    digest: str = ""  # of the answers, or of a file that has none
    is_resolved: bool = False

    def describe_reason(self, localizer: Localizer) -> RichText:
        return localizer.format_message(f"trouble.{self.reason}", **self.details)


@dataclass(frozen=True)
class CopyEvidence:
    classmate_id: str  # or a version's letter
    matching_count: int  # of the written values, those that equal the classmate's key
    own_matching_count: int
    written_count: int


@dataclass(frozen=True)
class QuestionResult:
    """The automatic result of one question of one submission."""

    mark: Fraction
    first_wrong_field: str | None = None
    causes: tuple[str, ...] = ()
    convention: str | None = None
    is_unreadable: bool = False
    copy_evidence: CopyEvidence | None = None


@dataclass(frozen=True)
class GradeSheetRecord:
    """A grade sheet whose download is kept, so that its copy in upload/ follows later marks."""

    file_name: str
    column_number: int  # from 1
    heading: str
    replaces_foreign_grades: bool


type Cells = dict[str, str]  # one row of marks.csv, by column key


@dataclass
class GradeStore:
    """All that marking remembers. Every dict is by student ID."""

    accepted_conventions: list[str] = field(default_factory=list)
    tolerance: Fraction | None = None
    submissions: list[Submission] = field(default_factory=list)  # all of them, in the order received
    issues: list[SubmissionIssue] = field(default_factory=list)
    results: dict[str, list[QuestionResult]] = field(default_factory=dict)  # of the current submissions
    edits: dict[str, Cells] = field(default_factory=dict)  # the instructor's cells
    added_columns: dict[str, str] = field(default_factory=dict)  # headings, by column key
    added_rows: list[Cells] = field(default_factory=list)  # such as an average, which are no student's
    revisions: dict[str, list[Cells]] = field(default_factory=dict)  # each version of a row, as last read or written
    mark_history: dict[str, list[str]] = field(default_factory=dict)  # the `mark` cells written, the latest last
    grade_sheets: list[GradeSheetRecord] = field(default_factory=list)
    has_legacy_results: bool = False  # `results` are those of format 1, not yet compared with the current rubric's
    upgrade_overrides: dict[str, Cells] = field(default_factory=dict)  # the `edits` that keep a mark of format 1

    def get_current_submissions(self) -> dict[str, Submission]:
        return {submission.student_id: submission for submission in self.submissions if not submission.is_held}

    def get_senders(self) -> dict[str, Sender]:
        """Return the account that each student last uploaded from, the most recent last."""
        senders: dict[str, Sender] = {}
        for submission in self.submissions:
            if submission.sender and not submission.is_held:
                senders.pop(submission.student_id, None)
                senders[submission.student_id] = submission.sender
        return senders

    def get_edit(self, student_id: str, column: str) -> Fraction | None:
        text = self.edits.get(student_id, {}).get(column)
        return Fraction(text) if text else None

    def set_edit(self, student_id: str, column: str, text: str) -> None:
        """Set one of the instructor's cells. An empty `text` removes it."""
        cells = self.edits.setdefault(student_id, {})
        cells[column] = text
        if not text:
            del cells[column]
        if not cells:
            del self.edits[student_id]
