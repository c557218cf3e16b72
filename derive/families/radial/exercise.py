"""Homework on RBF networks: the features, the least-squares weights, and predictions."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Latex, Paragraph, RichText, join_sentences
from derive.document.tables import Column, create_index_column
from derive.engine.exercise import ExerciseSupport, PartSpec
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake, collect_mistakes
from derive.engine.plan import STEPS_PART, PlanGenerator, StepPlan
from derive.engine.problem import DEFAULT_DECIMALS
from derive.engine.sections.rows import format_numbers
from derive.engine.variants import Rejection
from derive.families.radial.mistakes import generate_mistakes
from derive.families.radial.plans import FIT_PART, PREDICT_PART, generate_plans
from derive.families.radial.problem import RadialProblem
from derive.families.radial.sections import describe_weights
from derive.families.radial.statement import describe_centers
from derive.families.radial.variants import RadialVaryOptions, check_variant, sample_variant


class RadialExercise(ExerciseSupport[RadialProblem, RadialVaryOptions]):
    vary_schema = RadialVaryOptions

    def list_parts(self, problem: RadialProblem) -> Sequence[PartSpec]:
        if problem.rows.test is None:
            return PartSpec(STEPS_PART, Fraction(4)), PartSpec(FIT_PART, Fraction(6))
        return PartSpec(STEPS_PART, Fraction(3)), PartSpec(FIT_PART, Fraction(5)), PartSpec(PREDICT_PART, Fraction(2))

    def plan_asked_steps(self, problem: RadialProblem, part_names: Collection[str]) -> PlanGenerator:
        return generate_plans(problem, PREDICT_PART in part_names)

    def list_mistakes(self, problem: RadialProblem) -> Iterable[Mistake]:
        return collect_mistakes(generate_mistakes, problem.network)

    def describe_task(self, problem: RadialProblem, part_name: str, localizer: Localizer[Any]) -> RichText:
        return localizer.format_message(f"radial.ask.{part_name}")

    def build_row_columns(
        self, problem: RadialProblem, plans: Sequence[StepPlan], localizer: Localizer[Any]
    ) -> list[Column]:
        vectors = [format_numbers(problem.network.inputs.collect_values(plan.inputs)) for plan in plans]
        row_numbers = (plan.position["sample"] for plan in plans)
        key_column = create_index_column(localizer.format_message("column.example"), row_numbers)
        return [key_column, Column(Latex(r"\mathbf{x}"), vectors)]

    def build_key_notes(
        self, problem: RadialProblem, steps: Sequence[Step], localizer: Localizer[Any]
    ) -> Iterator[Block]:
        targets = list(map(format_numbers, problem.targets))
        yield Paragraph(
            join_sentences(
                describe_centers(problem, localizer),
                localizer.format_message("radial.targets", targets=targets),
                describe_weights(problem.network, steps[-1].after, localizer),
            )
        )

    def complete_keys(self, keys: Mapping[str, Any], options: RadialVaryOptions) -> Mapping[str, Any]:
        """Variants are chosen to suit the decimals, so these need not be raised for the assignment's own centres."""
        return {"decimals": DEFAULT_DECIMALS, **keys}

    def sample_variant(
        self, problem: RadialProblem, options: RadialVaryOptions, rng: Random
    ) -> RadialProblem | Rejection:
        return sample_variant(problem, options, rng)

    def check_variant(self, problem: RadialProblem, steps: Sequence[Step]) -> Rejection | None:
        return check_variant(problem, steps)
