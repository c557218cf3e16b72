"""Homework on sequences: the values of each time step, or the matrices of attention."""

from collections.abc import Collection, Iterable, Sequence
from random import Random
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Paragraph, ParagraphStyle, RichText
from derive.document.tables import Column
from derive.engine.exercise import ExerciseSupport
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake, collect_mistakes
from derive.engine.plan import PlanGenerator, StepPlan
from derive.engine.variants import Rejection, VariantRequest, VariantSource
from derive.families.sequence import variants
from derive.families.sequence.attention.mistakes import list_attention_mistakes
from derive.families.sequence.attention.problem import AttentionProblem
from derive.families.sequence.family import AnyProblem, create_presenter
from derive.families.sequence.recurrent.mistakes import list_recurrent_mistakes
from derive.families.sequence.recurrent.tables import build_time_column
from derive.families.sequence.variants import SequenceVaryOptions


class SequenceExercise(ExerciseSupport[AnyProblem, SequenceVaryOptions]):
    vary_schema = SequenceVaryOptions

    def plan_asked_steps(self, problem: AnyProblem, part_names: Collection[str]) -> PlanGenerator:
        return problem.generate_plans()

    def list_mistakes(self, problem: AnyProblem) -> Iterable[Mistake]:
        if isinstance(problem, AttentionProblem):
            return collect_mistakes(list_attention_mistakes, problem.head)
        return collect_mistakes(list_recurrent_mistakes, problem.network)

    def describe_task(self, problem: AnyProblem, part_name: str, localizer: Localizer[Any]) -> RichText:
        if isinstance(problem, AttentionProblem):
            return localizer.format_message("sequence.task.attention")
        key = "update" if problem.rate else "gradient" if problem.network.loss else "forward"
        return localizer.format_message(f"sequence.task.{key}")

    def build_row_columns(
        self, problem: AnyProblem, plans: Sequence[StepPlan], localizer: Localizer[Any]
    ) -> list[Column]:
        return [build_time_column([plan.position["time"] for plan in plans])]

    def build_key_notes(self, problem: AnyProblem, steps: Sequence[Step], localizer: Localizer[Any]) -> Iterable[Block]:
        yield Paragraph(localizer.format_message("sequence.given"), ParagraphStyle.LEAD)
        yield from create_presenter(problem, localizer).build_given_values(False)

    def list_variant_sources(
        self, request: VariantRequest[AnyProblem, SequenceVaryOptions]
    ) -> Iterable[VariantSource[AnyProblem]]:
        variants.check_options(request.problem, request.options)
        return super().list_variant_sources(request)

    def sample_variant(self, problem: AnyProblem, options: SequenceVaryOptions, rng: Random) -> AnyProblem | Rejection:
        return variants.draw_variant(problem, options, rng)

    def check_variant(self, problem: AnyProblem, steps: Sequence[Step]) -> Rejection | None:
        if isinstance(problem, AttentionProblem):
            return variants.check_attention_variant(problem.head, steps[-1].after)
        return variants.check_recurrent_variant(problem, steps[-1].after)
