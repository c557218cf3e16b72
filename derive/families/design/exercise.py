"""Homework on designing weights."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Paragraph, ParagraphStyle, RichText
from derive.engine.exercise import CustomPart, ExerciseSupport, PartSpec
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake
from derive.engine.plan import PlanGenerator
from derive.engine.variants import VariantRequest, VariantSource
from derive.families.design.mistakes import generate_mistakes
from derive.families.design.part import DESIGN_PART, DesignPart
from derive.families.design.plans import bind_design, generate_check_plans
from derive.families.design.problem import DesignProblem
from derive.families.design.statement import build_expression
from derive.families.design.tables import build_check_tables
from derive.families.design.variants import DesignVaryOptions, list_variant_sources


class DesignExercise(ExerciseSupport[DesignProblem, DesignVaryOptions]):
    vary_schema = DesignVaryOptions

    def list_parts(self, problem: DesignProblem) -> Sequence[PartSpec]:
        return (PartSpec(DESIGN_PART, Fraction(10), follows_ask=False),)

    def create_custom_part(self, problem: DesignProblem, part_name: str, steps: Sequence[Step]) -> CustomPart:
        return DesignPart(problem)

    def plan_asked_steps(self, problem: DesignProblem, part_names: Collection[str]) -> PlanGenerator:
        """Yield the check of the key's design. No value of it is asked for."""
        return generate_check_plans(problem.table, problem.network, bind_design(problem))

    def list_mistakes(self, problem: DesignProblem) -> Iterable[Mistake]:
        return list(generate_mistakes(problem.network))

    def describe_task(self, problem: DesignProblem, part_name: str, localizer: Localizer[Any]) -> RichText:
        return ()

    def build_key_notes(
        self, problem: DesignProblem, steps: Sequence[Step], localizer: Localizer[Any]
    ) -> Iterator[Block]:
        if problem.expression is not None:
            yield build_expression(problem, localizer)
        yield from build_check_tables(problem.table, problem.network, steps, localizer)
        yield Paragraph(localizer.format_message("design.key.rubric"), ParagraphStyle.NOTE)

    def list_variant_sources(
        self, request: VariantRequest[DesignProblem, DesignVaryOptions]
    ) -> Iterable[VariantSource[DesignProblem]]:
        return list_variant_sources(request)
