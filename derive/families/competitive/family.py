"""The family's entry points."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, Heading, Paragraph, RichText
from derive.engine.family import Convention, Family, SectionName
from derive.engine.interpreter import Step
from derive.engine.plan import PlanGenerator
from derive.engine.serialization import Json, export_quantity, export_value
from derive.families.competitive.formulas import RATE
from derive.families.competitive.plans import Assignment, CompetitiveResult, get_winner, plan_training
from derive.families.competitive.problem import CompetitiveProblem, dump_problem, resolve_problem
from derive.families.competitive.schema import KohonenSpec, LvqSpec
from derive.workers import ProgressCallback
lazy from derive.engine.sections.data import describe_assumptions
lazy from derive.families.competitive.exercise import CompetitiveExercise
lazy from derive.families.competitive.figures import draw_step
lazy from derive.families.competitive.outcome import (
    describe_outcome,
    generate_outcome_section,
    generate_summary_section,
    generate_test_section,
)
lazy from derive.families.competitive.statement import build_formulas, build_statement, generate_conventions
lazy from derive.families.competitive.steps import build_step, generate_steps_section


def _export_assignment(problem: CompetitiveProblem, assignment: Assignment) -> Json:
    labels = problem.prototypes.labels
    keys = {"distance": list(map(export_value, assignment.distances)), "winner": assignment.winner}
    return keys | {"class": labels[assignment.winner - 1]} if labels else keys


class CompetitiveFamily(Family[KohonenSpec, CompetitiveProblem, CompetitiveResult]):
    schemas = frozendict(kohonen=KohonenSpec, lvq=LvqSpec)

    @cached_property
    def exercise_support(self) -> CompetitiveExercise:
        return CompetitiveExercise()

    def resolve_problem(self, spec: KohonenSpec, name: str, base_directory: Path) -> CompetitiveProblem:
        return resolve_problem(spec, name, base_directory)

    def list_unused_keys(self, rule: str) -> Collection[str]:
        return ("radius", "grid") if self.schemas[rule] is LvqSpec else ()

    def dump_problem(self, problem: CompetitiveProblem) -> dict[str, Any]:
        return dump_problem(problem)

    def plan_steps(self, problem: CompetitiveProblem) -> PlanGenerator:
        return plan_training(problem)

    def solve_problem(self, problem: CompetitiveProblem, progress: ProgressCallback | None = None) -> CompetitiveResult:
        return CompetitiveResult(problem, self.run_steps(problem))

    def export_step_values(self, result: CompetitiveResult, step: Step) -> Json:
        network = result.problem.network
        return {
            "distance": export_quantity(network.distances, step.after),
            "winner": get_winner(step.after),
            "weights": export_quantity(network.weights, step.after),
            "rate": export_quantity(RATE, step.after),
        }

    def export_result(self, result: CompetitiveResult) -> Json:
        problem = result.problem
        return {
            "weights": export_quantity(problem.network.weights, result.trace.final_values),
            "rate": export_quantity(RATE, result.trace.final_values),
            "winners": [assignment.winner for assignment in result.assignments],
            "test": [_export_assignment(problem, assignment) for assignment in result.test_assignments],
        }

    def describe_input(self, problem: CompetitiveProblem, localizer: Localizer[Any]) -> RichText:
        return describe_assumptions(problem.data.assumptions, localizer)

    def describe_outcome(self, result: CompetitiveResult, localizer: Localizer[Any]) -> RichText:
        return describe_outcome(result, localizer)

    def build_statement(
        self, problem: CompetitiveProblem, localizer: Localizer[Any], is_complete: bool
    ) -> Iterable[Block]:
        return build_statement(problem, localizer, is_complete)

    def list_conventions(self, problem: CompetitiveProblem, localizer: Localizer[Any]) -> Iterable[Convention]:
        return generate_conventions(problem, localizer)

    def build_formulas(self, problem: CompetitiveProblem, localizer: Localizer[Any]) -> Iterable[Block]:
        return build_formulas(problem, localizer)

    def build_section(self, name: SectionName, result: CompetitiveResult, localizer: Localizer[Any]) -> Iterator[Block]:
        match name:
            case SectionName.THEORY:
                yield Heading(localizer.format_message("heading.rule"))
                yield Paragraph(localizer.format_message(f"competitive.{result.problem.rule}.idea"))
                yield from build_formulas(result.problem, localizer)
            case SectionName.STEPS:
                yield from generate_steps_section(result, localizer)
            case SectionName.SUMMARY:
                yield from generate_summary_section(result, localizer)
            case SectionName.OUTCOME:
                yield from generate_outcome_section(result, localizer)
            case SectionName.TEST:
                yield from generate_test_section(result, localizer)

    def build_step(self, result: CompetitiveResult, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        return [build_step(result.problem, step, localizer)]

    def build_step_figures(self, result: CompetitiveResult, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        return [draw_step(result.problem, step, localizer)]
