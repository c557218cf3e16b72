"""The manifest of a class: its questions, and which student has which problems."""

from base64 import b32encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.questions.protocol import Answers, Question, SheetOptions
from derive.assessment.roster.identity import Student
from derive.class_layout import INSTRUCTOR_DIRECTORY
from derive.engine.variants import Workload
from derive.tabular.numbers import fold_text
lazy from derive.assessment.questions.worked_steps import load_worked_question
lazy from derive.assessment.questions.written import WrittenQuestion

SHEET_CODE_PATTERN = r"[A-HJ-NP-Z2-9]{4}-[A-HJ-NP-Z2-9]{4}"
NAME_FIELD, ID_FIELD = "student_name", "student_id"  # the form fields of a version, which has no student yet


@dataclass(frozen=True)
class QuestionRecord:
    """What all students share of one question."""

    options: SheetOptions
    title: Mapping[str, str] = field(default_factory=dict)  # the instructor's, by language
    workload: Workload | None = None  # None if every student has the same problem, or the question is written


class AssignedQuestion(NamedTuple):
    """One student's question, in a form that can be sent to a worker process."""

    number: int  # from 1
    field_prefix: str  # "q1_" in an exam, else empty
    problem_text: str | None  # None for a written question
    options: SheetOptions

    def load_question(self) -> Question:
        if self.problem_text is None:
            return WrittenQuestion(self.options.total_marks)
        return load_worked_question(self.problem_text, self.options)


@dataclass(frozen=True)
class StudentAssignment:
    """A student, or a version, with a problem for each question."""

    student: Student
    code: str
    problem_texts: tuple[str | None, ...]  # None for a written question
    answer_digests: tuple[str, ...]  # which no later student may get; empty where the problem does not vary


@dataclass
class ClassManifest:
    directory: Path
    questions: list[QuestionRecord]
    problem_fingerprint: str
    wording_fingerprint: str
    seed: int
    has_versions: bool  # made with `copies`, not for a roster
    is_exam: bool = False  # the assignment has [[question]] tables
    title: Mapping[str, str] = field(default_factory=dict)
    languages: list[str] = field(default_factory=list)  # of the sheets
    students: list[StudentAssignment] = field(default_factory=list)
    former_students: list[StudentAssignment] = field(default_factory=list)  # not on the roster; they keep problems
    avoided_digests: list[str] = field(default_factory=list)  # of the problems and answers of the classes in `avoid`
    # The keys of the problems drawn in this run, by problem text and options. They are not stored.
    drawn_answers: dict[tuple[str, SheetOptions], Answers] = field(default_factory=dict)

    @property
    def instructor_directory(self) -> Path:
        return self.directory / INSTRUCTOR_DIRECTORY

    @property
    def all_students(self) -> list[StudentAssignment]:
        return [*self.students, *self.former_students]

    def list_questions(self, entry: StudentAssignment) -> tuple[AssignedQuestion, ...]:
        return tuple(
            AssignedQuestion(number, f"q{number}_" if self.is_exam else "", text, record.options)
            for number, (record, text) in enumerate(zip(self.questions, entry.problem_texts, strict=True), 1)
        )


def collect_key_answers(questions: tuple[AssignedQuestion, ...]) -> dict[str, str]:
    """Return one student's row of key.csv, by prefixed field name."""
    return {
        assigned.field_prefix + name: text
        for assigned in questions
        for name, text in assigned.load_question().get_answers().items()
    }


def create_sheet_code(*parts: object) -> str:
    # 8 and 9 replace I and O, which are misread as 1 and 0.
    letters = b32encode(bytes.fromhex(compute_digest(*parts))).decode().translate(str.maketrans("IO", "89"))
    return f"{letters[:4]}-{letters[4:8]}"


def normalize_student_id(text: str) -> str:
    """Return what remains of an ID after a spreadsheet has read it as a number."""
    return fold_text(text).strip("='\"").lstrip("0")
