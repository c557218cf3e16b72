"""A question in the instructor's own words, which a person marks. The paper prints its text and model answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from derive.assessment.questions.protocol import Answers, ClozeBlank, Grade, GradingOptions, PromptOptions
from derive.document.localizer import Localizer
from derive.document.nodes import AnswerField, Block, FieldKind, Paragraph, RichText

WRITTEN_PART = "written"  # the one entry of its `SheetOptions.marks`
ANSWER_FIELD = "answer"


@dataclass(frozen=True)
class WrittenQuestion:
    manual_marks: Fraction
    automatic_marks: Fraction = Fraction(0)

    def get_answers(self) -> Mapping[str, str]:
        return {}

    def describe_field(self, field_name: str, localizer: Localizer) -> RichText:
        return localizer.format_message("exam.answer")

    def build_title(self, localizer: Localizer) -> RichText:
        return ()

    def build_prompt(self, localizer: Localizer, options: PromptOptions) -> Iterable[Block]:
        field = AnswerField(
            options.field_prefix + ANSWER_FIELD, localizer.format_plain_message("exam.answer"), FieldKind.PARAGRAPH
        )
        return [Paragraph((field,))] if options.is_on_paper else []

    def build_key(self, localizer: Localizer, options: PromptOptions) -> Iterable[Block]:
        return ()

    def build_short_answer(self, localizer: Localizer) -> Iterable[Block]:
        return ()

    def build_solution(self, localizer: Localizer) -> Iterable[Block]:
        return ()

    def list_cloze_blanks(self, localizer: Localizer) -> Iterable[ClozeBlank]:
        return ()

    def grade_response(self, answers: Answers, options: GradingOptions) -> Grade:
        return Grade(Fraction(0))

    def build_feedback(self, answers: Answers, options: GradingOptions, localizer: Localizer) -> Iterable[Block]:
        return ()
