"""What sheets, keys, marking and the Moodle bank need of a question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, Protocol

from derive.document.localizer import Localizer
from derive.document.nodes import Block, RichText

type Answers = Mapping[str, str]  # as typed, by field name, without the empty ones

UNEXPLAINED_CAUSE = "unexplained"


@dataclass(frozen=True)
class SheetOptions:
    """The keys of `[sheet]` that decide what is asked and how it is marked, with their defaults resolved."""

    marks: frozendict[str, Fraction]  # by part, in the sheet's order
    ask: tuple[str, ...]  # values of `Stage.ask`
    first_row: bool = False
    tolerance: Fraction | None = None

    @property
    def total_marks(self) -> Fraction:
        return sum(self.marks.values(), Fraction(0))


@dataclass(frozen=True)
class PromptOptions:
    shows_formulas: bool = True
    is_on_paper: bool = True  # false in Moodle, which has no drawings or reasons
    field_prefix: str = ""  # "q1_" in an exam
    heading_level: int = 2  # 3 in an exam, where parts are lettered under the question's own heading
    shows_statement: bool = True  # false where the instructor's own text replaces it


@dataclass(frozen=True)
class GradingOptions:
    accepted_conventions: frozenset[str] = frozenset()
    tolerance: Fraction | None = None  # overrides the sheet's


class Grade(NamedTuple):
    mark: Fraction  # of the question's automatic marks
    first_wrong_field: str | None = None
    causes: tuple[str, ...] = ()  # each has a message `mistake.<name>`, or is UNEXPLAINED_CAUSE
    convention: str | None = None  # the accepted convention that the work was marked under
    is_unreadable: bool = False


class ClozeBlank(NamedTuple):
    """An answer field as Moodle marks it: alone, with no follow-through."""

    name: str
    marks: Fraction
    answer: str  # an ASCII decimal, or one of `choices`
    tolerance: Fraction = Fraction(0)
    hints: Sequence[tuple[str, RichText]] = ()  # wrong values, each with its feedback
    choices: Sequence[tuple[str, RichText]] = ()  # answers, each with its label


class Question(Protocol):
    """Field names have no exam prefix, except in the nodes of `build_prompt`."""

    @property
    def automatic_marks(self) -> Fraction: ...

    @property
    def manual_marks(self) -> Fraction: ...

    def get_answers(self) -> Mapping[str, str]:
        """Return the key's text for each field that is marked automatically, in working order."""

    def describe_field(self, field_name: str, localizer: Localizer) -> RichText:
        """Say where a field is: "Step 3, w₁"."""

    def build_title(self, localizer: Localizer) -> RichText: ...

    def build_prompt(self, localizer: Localizer, options: PromptOptions) -> Iterable[Block]:
        """Build what the student sees. It holds no answer."""

    def build_key(self, localizer: Localizer, options: PromptOptions) -> Iterable[Block]:
        """Build the filled tables, the rubric and the common wrong values."""

    def build_short_answer(self, localizer: Localizer) -> Iterable[Block]:
        """Build the final result alone, for the back of a booklet."""

    def build_solution(self, localizer: Localizer) -> Iterable[Block]: ...

    def list_cloze_blanks(self, localizer: Localizer) -> Iterable[ClozeBlank]: ...

    def grade_response(self, answers: Answers, options: GradingOptions) -> Grade: ...

    def build_feedback(self, answers: Answers, options: GradingOptions, localizer: Localizer) -> Iterable[Block]:
        """Build the student's tables with the wrong values marked, and the reasons. The caller states the mark."""
