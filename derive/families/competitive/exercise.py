"""Homework on competitive learning: a row of distances, winner and weights for each step."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import Any

from derive.document.latex_values import format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Latex, Paragraph, RichText, join_sentences
from derive.document.tables import Column, create_index_column
from derive.engine.exercise import ExerciseSupport, PartSpec
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake
from derive.engine.plan import STEPS_PART, PlanGenerator, StepPlan
from derive.engine.sections.rows import format_numbers
from derive.engine.variants import Rejection
from derive.families.competitive.formulas import TARGET
from derive.families.competitive.mistakes import generate_mistakes
from derive.families.competitive.plans import ASSIGNMENT, TRAINING, generate_assignment_plans, plan_training
from derive.families.competitive.problem import CompetitiveProblem
from derive.families.competitive.tables import MAX_ENTRY_COUNT, format_unit_weights, list_starting_weights
from derive.families.competitive.variants import ROUNDED, CompetitiveVaryOptions, check_variant, sample_variant


class CompetitiveExercise(ExerciseSupport[CompetitiveProblem, CompetitiveVaryOptions]):
    vary_schema = CompetitiveVaryOptions

    def list_parts(self, problem: CompetitiveProblem) -> Sequence[PartSpec]:
        if problem.test is None:
            return super().list_parts(problem)
        return PartSpec(STEPS_PART, Fraction(8)), PartSpec(ASSIGNMENT.part, Fraction(2))

    def plan_asked_steps(self, problem: CompetitiveProblem, part_names: Collection[str]) -> PlanGenerator:
        yield from plan_training(problem)
        if problem.test and ASSIGNMENT.part in part_names:
            yield from generate_assignment_plans(problem, problem.test)

    def list_mistakes(self, problem: CompetitiveProblem) -> Iterable[Mistake]:
        return list(generate_mistakes(problem))

    def describe_task(self, problem: CompetitiveProblem, part_name: str, localizer: Localizer[Any]) -> RichText:
        if part_name == ASSIGNMENT.part:
            return localizer.format_message("competitive.task.predict")
        return join_sentences(
            localizer.format_message("competitive.task.train", epochs=problem.epochs),
            localizer.format_message("competitive.task.rate") if problem.rate_decay != 1 else None,
        )

    def build_row_columns(
        self, problem: CompetitiveProblem, plans: Sequence[StepPlan], localizer: Localizer[Any]
    ) -> list[Column]:
        inputs = [format_numbers(problem.network.inputs.collect_values(plan.inputs), MAX_ENTRY_COUNT) for plan in plans]
        columns = [*super().build_row_columns(problem, plans, localizer), Column(Latex(r"\mathbf{x}"), inputs)]
        if plans[0].phase is ASSIGNMENT:
            columns[0] = create_index_column(localizer.format_message("column.example"), range(1, len(plans) + 1))
        elif problem.network.is_supervised:
            targets = [format_latex_number(Fraction(plan.inputs[TARGET.get_ref()])) for plan in plans]
            columns.append(Column(Latex(TARGET.name), targets))
        return columns

    def build_key_notes(
        self, problem: CompetitiveProblem, steps: Sequence[Step], localizer: Localizer[Any]
    ) -> Iterator[Block]:
        final_values = [step.after for step in steps if step.plan.phase is TRAINING][-1]
        units = range(1, problem.network.unit_count + 1)
        final_weights = [format_unit_weights(problem.network, unit, final_values) for unit in units]
        yield Paragraph(
            join_sentences(
                localizer.format_message("problem.start", weights=list_starting_weights(problem)),
                localizer.format_message("conventions.rate", rate=Latex(r"\eta"), value=problem.rate),
                localizer.format_message("key.final", weights=final_weights),
            )
        )

    def sample_variant(
        self, problem: CompetitiveProblem, options: CompetitiveVaryOptions, rng: Random
    ) -> CompetitiveProblem | Rejection:
        variant = sample_variant(problem, options, rng)
        steps = self.generate_asked_steps(variant, [STEPS_PART, ASSIGNMENT.part]) if options.exact else ()
        return variant if all(line.is_exact for step in steps for line in step.lines) else ROUNDED

    def check_variant(self, problem: CompetitiveProblem, steps: Sequence[Step]) -> Rejection | None:
        return check_variant(problem, steps)
