"""An assignment with every default resolved."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from derive.assessment.questions.protocol import SheetOptions
from derive.document.nodes import Picture
from derive.engine.problem import Problem
from derive.engine.variants import VaryOptions
from derive.errors import InputError
from derive.loading import RawProblem

type Translations = Mapping[str, str]  # by language; "" serves every language


@dataclass(frozen=True)
class QuestionWording:
    title: Translations = field(default_factory=dict)
    text: Translations = field(default_factory=dict)
    picture: Picture | None = None
    model_answer: Translations = field(default_factory=dict)
    shows_statement: bool = True
    shows_formulas: bool = True
    space_height: float = 0  # points


@dataclass(frozen=True)
class PaperWording:
    """What a paper says besides its problems. Changing it changes nobody's answers."""

    title: Translations
    institution: Translations
    course: Translations
    due: Translations
    instructions: Translations
    logo: Picture | None
    questions: tuple[QuestionWording, ...]


@dataclass(frozen=True)
class ProblemTemplate:
    """The problem that a question's variants are drawn from."""

    raw_problem: RawProblem
    problem: Problem
    vary_options: VaryOptions | None  # None if every student gets the same problem

    @property
    def data_paths(self) -> list[Path]:
        return [path for path in self.problem.files if path != self.raw_problem.path]


@dataclass(frozen=True)
class QuestionLocation:
    """Where a question was written, for error messages."""

    exam_path: Path | None = None
    number: int | None = None  # None in an assignment of one problem
    path: Path | None = None  # of the question's own file

    @contextmanager
    def prefix_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            message = str(error).removeprefix(f"{self.path or self.exam_path}: ")
            names = (self.exam_path, self.number and f"question {self.number}", self.path)
            key_path = ("question", self.number - 1, *error.key_path) if self.number else error.key_path
            raise InputError(": ".join(map(str, (*filter(None, names), message))), key_path) from None


@dataclass(frozen=True)
class AssignmentQuestion:
    template: ProblemTemplate | None  # None for a written question
    options: SheetOptions
    location: QuestionLocation


@dataclass(frozen=True)
class Assignment:
    questions: tuple[AssignmentQuestion, ...]
    wording: PaperWording
    is_exam: bool
    seed: int | None  # as written
    path: Path | None

    @property
    def input_paths(self) -> list[Path]:
        return [*question.template.problem.files for question in self.questions if question.template]
