"""The parts of a sheet that are not tables of worked values."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from derive.document.latex_values import NO_LIMIT
from derive.document.nodes import (
    AnswerField,
    Block,
    FieldKind,
    Figure,
    Paragraph,
    ParagraphStyle,
    Table,
    join_sentences,
)
from derive.document.tables import build_tables, create_index_column
from derive.engine.exercise import CustomPart, PartGrade
from derive.engine.plan import Values
from derive.families.feedforward.figures.plane import InputPlane
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.resolution.data_defaults import MAX_HAND_ROWS
from derive.families.feedforward.sections.columns import build_data_columns
from derive.families.feedforward.sections.outcome import build_boundary_equations
from derive.families.feedforward.sections.proof import build_verdicts
from derive.families.feedforward.training.separability import Verdict, combine_verdicts, list_verdicts
from derive.tabular.cell_keywords import parse_boolean
from derive.tabular.numbers import fold_text

BOUNDARY_PART, LEARNABLE_PART = "boundary", "learnable"
_VERDICT_WORDS = ("no", "yes")


class BoundaryPart(CustomPart):
    """The student draws the final boundary."""

    def __init__(self, problem: NetworkProblem, final_values: Values) -> None:
        self.problem, self.final_values = problem, final_values

    def build_prompt(self, localizer: NetworkLocalizer, is_on_paper: bool) -> Iterable[Block]:
        if is_on_paper:
            yield Paragraph(localizer.format_message("question.boundary.task"), ParagraphStyle.LEAD)
            plane = InputPlane(self.problem, localizer, 190, has_legend=True, has_grid=True)
            yield plane.complete_figure("grid", (), localizer.format_message("question.boundary.grid"))

    def build_key(self, localizer: NetworkLocalizer) -> Iterable[Block]:
        return build_boundary_equations(self.problem, self.final_values, localizer)


def _parse_verdict(text: str) -> str | None:
    word = fold_text(text).rstrip(".!")
    truth = {"y": 1, "n": 0, "1": 1, "0": 0}.get(word, parse_boolean(word))
    return None if truth is None else _VERDICT_WORDS[truth]


class LearnablePart(CustomPart):
    """The student says whether the network can learn the data, and why."""

    def __init__(self, problem: NetworkProblem) -> None:
        self.problem = problem

    @cached_property
    def verdicts(self) -> tuple[Verdict, ...]:
        return list_verdicts(self.problem)

    def _build_unlisted_rows(self, localizer: NetworkLocalizer) -> list[Table]:
        """Tabulate the rows that the statement omits because no step uses them. The verdict depends on all."""
        problem = self.problem
        if len(problem.data) <= max(MAX_HAND_ROWS, problem.worked_steps):
            return []
        row_numbers = list(range(problem.worked_steps + 1, len(problem.data) + 1))
        key_column = create_index_column(localizer.format_message("column.example"), row_numbers)
        return build_tables(
            key_column, build_data_columns(problem, problem.data, row_numbers, localizer, max_count=NO_LIMIT)
        )

    def build_prompt(self, localizer: NetworkLocalizer, is_on_paper: bool) -> Iterable[Block]:
        answer_key, reason_key = "question.learnable.answer", "question.learnable.why"
        field = AnswerField(LEARNABLE_PART, localizer.format_plain_message(answer_key), FieldKind.WORDS)
        yield Paragraph(localizer.format_message("question.learnable.task"), ParagraphStyle.LEAD)
        yield from self._build_unlisted_rows(localizer)
        yield Paragraph(join_sentences(localizer.format_message(answer_key), (field,)), ParagraphStyle.LEAD)
        if is_on_paper:
            yield Paragraph(localizer.format_message(reason_key), ParagraphStyle.LEAD)
            yield Paragraph((AnswerField("why", localizer.format_plain_message(reason_key), FieldKind.PARAGRAPH),))

    def build_key(self, localizer: NetworkLocalizer) -> Iterable[Block]:
        yield from (
            block for block in build_verdicts(self.problem, self.verdicts, localizer) if not isinstance(block, Figure)
        )
        yield Paragraph(localizer.format_message("key.halves"), ParagraphStyle.NOTE)

    def get_answers(self) -> Mapping[str, str]:
        return {LEARNABLE_PART: _VERDICT_WORDS[bool(combine_verdicts(self.verdicts))]}

    def list_choices(self, field_name: str) -> Sequence[tuple[str, str]]:
        return [(word, f"sheet.{word}") for word in reversed(_VERDICT_WORDS)]

    def grade_answers(self, answers: Mapping[str, str]) -> PartGrade:
        verdict = _parse_verdict(answers.get(LEARNABLE_PART, ""))
        return PartGrade(
            Fraction(verdict == self.get_answers()[LEARNABLE_PART]), LEARNABLE_PART in answers and verdict is None
        )

    def build_feedback(self, answers: Mapping[str, str], localizer: NetworkLocalizer) -> Iterable[Block]:
        if not self.grade_answers(answers).share:
            answer = localizer.format_message(f"sheet.{self.get_answers()[LEARNABLE_PART]}")
            yield Paragraph(localizer.format_message("feedback.verdict", answer=answer))
