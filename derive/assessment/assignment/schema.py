"""The schemas of `[sheet]` and `[[question]]`."""

from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from derive.assessment.assignment.prose import parse_prose_translations
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import (
    Flag,
    Listed,
    NotNegative,
    Number,
    Positive,
    Schema,
    Text,
    Translated,
    validate_integer,
    validate_number,
)

MAX_SEED = 10**18

Prose = Annotated[dict[str, str], PlainValidator(parse_prose_translations)]
FilePath = Annotated[str, PlainValidator(str)]
DueDate = Annotated[Translated, BeforeValidator(lambda value: str(value)[:16] if isinstance(value, date) else value)]


class PaperSpec(Schema):
    """The keys of `[sheet]` that can apply to a whole exam."""

    institution: Translated | None = Field(default=None, description="Printed above the title.")
    course: Translated | None = Field(default=None, description="Printed above the title.")
    due: DueDate | None = Field(default=None, description="A date or a text.")
    instructions: Prose | None = Field(default=None, description="Printed below the name box.")
    logo: FilePath | None = Field(default=None, description="A PNG, JPEG or SVG file.")
    formulas: Flag = Field(default=True, description="Print the rule's formulas.")
    first_row: Flag = Field(default=False, description="Show the first step solved.")
    tolerance: NotNegative | None = Field(default=None, description="The largest difference that is accepted.")


class WordingSpec(Schema):
    """The instructor's own words on one question."""

    text: Prose | None = Field(default=None, description="Your own text, with formulas between dollar signs.")
    picture: FilePath | None = Field(default=None, description="A PNG, JPEG or SVG file, printed after the text.")
    statement: Flag = Field(default=True, description="Print the generated statement too.")
    answer: Prose | None = Field(default=None, description="A model answer, printed in the key only.")
    space: Annotated[Number, validate_number(lambda height: 0 <= height <= 22, "from 0 to 22")] | None = Field(
        default=None, description="Centimetres of room to work."
    )


class SheetSpec(WordingSpec, PaperSpec):
    """The keys of `[sheet]` in an assignment of one problem."""

    questions: Annotated[tuple[Text, ...], Listed] = Field(default=(), description="The parts that are asked.")
    marks: dict[str, Positive] = Field(default={}, description="Marks by part.")
    ask: Annotated[tuple[Text, ...], Listed] = Field(default=(), description="The columns of the working.")


class QuestionSpec(WordingSpec):
    """The keys of a `[[question]]` table, other than those of its problem."""

    file: FilePath | None = Field(default=None, description="An assignment or problem file.")
    title: Translated | None = Field(default=None, description="Printed in the question's heading.")
    marks: Positive | None = Field(default=None, description="The question's total; its parts keep their proportions.")


class ExamSpec(Schema):
    format: Annotated[int, *ProblemSpec.model_fields["format"].metadata] = 1
    title: Translated | None = None
    seed: Annotated[int, validate_integer(0, MAX_SEED)] | None = None
    sheet: PaperSpec = PaperSpec()
    question: Any = None
