"""The columns of marks.csv, and what each question of a class is worth."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

from derive.assessment.class_store.manifest import ClassManifest


class MarksColumn(StrEnum):
    ID = "id"
    NAME = "name"
    MARK = "mark"
    OUT_OF = "out_of"
    OVERRIDE = "override"
    BY_HAND = "by_hand"
    AUTOMATIC = "automatic"
    STATUS = "status"
    FIRST_WRONG = "first_wrong"
    CAUSES = "causes"
    FILE = "file"
    REVISION = "revision"


def create_added_column_key(heading: str, occurrence: int = 0) -> str:
    """Create the key of an instructor's column, whose heading may be empty, repeated, or one of ours."""
    return f"{occurrence}:{heading}"


class QuestionScheme(NamedTuple):
    number: int
    field_prefix: str
    automatic_marks: Fraction
    manual_marks: Fraction
    mark_column: str | None  # only an exam has one
    by_hand_column: str

    @property
    def total_marks(self) -> Fraction:
        return self.automatic_marks + self.manual_marks


@dataclass(frozen=True)
class MarkScheme:
    questions: Sequence[QuestionScheme]
    is_exam: bool

    @classmethod
    def from_manifest(cls, manifest: ClassManifest) -> Self:
        questions = []
        for assigned in manifest.list_questions(manifest.students[0]):
            question, prefix = assigned.load_question(), assigned.field_prefix
            columns = f"q{assigned.number}" if manifest.is_exam else None, prefix + MarksColumn.BY_HAND
            questions.append(
                QuestionScheme(assigned.number, prefix, question.automatic_marks, question.manual_marks, *columns)
            )
        return cls(questions, manifest.is_exam)

    @cached_property
    def automatic_marks(self) -> Fraction:
        return sum((question.automatic_marks for question in self.questions), Fraction(0))

    @cached_property
    def total_marks(self) -> Fraction:
        return sum((question.total_marks for question in self.questions), Fraction(0))

    @cached_property
    def question_maxima(self) -> dict[str, Fraction]:
        """The highest value of each column that only an exam has."""
        maxima = {}
        for question in self.questions:
            if question.mark_column:
                maxima[question.mark_column] = question.total_marks
                maxima |= {question.by_hand_column: question.manual_marks} if question.manual_marks else {}
        return maxima

    @cached_property
    def maxima(self) -> dict[str, Fraction]:
        """The full marks of each column that takes a mark."""
        return {
            MarksColumn.MARK.value: self.total_marks,
            MarksColumn.OVERRIDE.value: self.total_marks,
            MarksColumn.BY_HAND.value: self.total_marks - self.automatic_marks,
            MarksColumn.AUTOMATIC.value: self.automatic_marks,
            **self.question_maxima,
        }

    @cached_property
    def columns(self) -> list[str]:
        names = [column.value for column in MarksColumn]
        index = names.index(MarksColumn.STATUS)
        return [*names[:index], *self.question_maxima, *names[index:]]
