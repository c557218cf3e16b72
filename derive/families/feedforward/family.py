"""The Family interface for dense feed-forward networks."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.nodes import Block, Figure, RichText
from derive.engine.family import Convention, Family, SectionName, SectionPart
from derive.engine.interpreter import Step
from derive.engine.plan import PlanGenerator
from derive.engine.serialization import Json
from derive.engine.size import check_page_count
from derive.families.feedforward import trace
from derive.families.feedforward.cost_estimation import count_certain_worked_steps, estimate_pages_per_step
from derive.families.feedforward.notation import NetworkLocalizer, NetworkNotation
from derive.families.feedforward.options import ADALINE, RULE_SPECIFIC_KEYS, Rule
from derive.families.feedforward.plans import plan_training_steps
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.resolution.dump import dump_problem
from derive.families.feedforward.resolution.resolve import resolve_problem
from derive.families.feedforward.schema import NetworkSpec
from derive.families.feedforward.training.result import NetworkResult
from derive.families.feedforward.training.run import train_network
from derive.tabular.decimals import format_number
from derive.workers import ProgressCallback
lazy from derive.families.feedforward.exercise import NetworkExerciseSupport
lazy from derive.families.feedforward.figures.diagram import draw_network
lazy from derive.families.feedforward.figures.plane import draw_decision_plane, has_plane
lazy from derive.families.feedforward.sections import (
    conventions,
    epochs,
    outcome,
    predictions,
    statement,
    summary,
    theory,
)
lazy from derive.families.feedforward.sections.step_explanations import build_explained_step


class FeedforwardFamily(Family[NetworkSpec, NetworkProblem, NetworkResult]):
    schemas = frozendict(dict.fromkeys((*Rule, ADALINE), NetworkSpec))

    @cached_property
    def exercise_support(self) -> NetworkExerciseSupport:
        return NetworkExerciseSupport()

    def list_unused_keys(self, rule: str) -> Collection[str]:
        traits = (Rule.DELTA if rule == ADALINE else Rule(rule)).traits
        keys = [key for key in RULE_SPECIFIC_KEYS if key not in traits.keys]
        return keys if traits.allows_hidden_layers else [*keys, "hidden"]

    def resolve_problem(self, spec: NetworkSpec, name: str, base_directory: Path) -> NetworkProblem:
        return resolve_problem(spec, name, base_directory)

    def dump_problem(self, problem: NetworkProblem) -> dict[str, Any]:
        return dump_problem(problem)

    def plan_steps(self, problem: NetworkProblem) -> PlanGenerator:
        return plan_training_steps(problem, problem.epoch_limit * len(problem.data))

    def solve_problem(self, problem: NetworkProblem, progress: ProgressCallback | None = None) -> NetworkResult:
        return NetworkResult(train_network(problem, progress))

    def export_step_values(self, result: NetworkResult, step: Step) -> Json:
        return {"layers": trace.export_layers(result.problem, step.after)}

    def export_step(self, result: NetworkResult, step: Step) -> Json:
        exported = super().export_step(result, step)
        return exported | trace.export_step_details(result.problem, step, exported["values"]["layers"])

    def export_result(self, result: NetworkResult) -> Json:
        return {
            "layers": trace.export_layers(result.problem, result.run.final_values),
            "best_epoch": result.run.best_epoch,
        }

    def export_trace(self, result: NetworkResult) -> Json:
        exported = super().export_trace(result)
        exported["settings"]["rate"] = format_number(result.problem.rate)
        return exported | trace.export_run(result)

    def create_notation(self, problem: NetworkProblem) -> NetworkNotation:
        return NetworkNotation(problem)

    def check_document_size(self, problem: NetworkProblem, result: NetworkResult | None = None) -> None:
        step_count = len(result.run.steps) if result else count_certain_worked_steps(problem)
        check_page_count(step_count, estimate_pages_per_step(problem), problem.layout)

    def describe_input(self, problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
        return statement.describe_input(problem, localizer)

    def describe_outcome(self, result: NetworkResult, localizer: NetworkLocalizer) -> RichText:
        return outcome.describe_status(result.run, localizer)

    def build_default_title(self, problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
        return statement.build_default_title(problem, localizer)

    def build_statement(
        self, problem: NetworkProblem, localizer: NetworkLocalizer, is_complete: bool
    ) -> Iterable[Block]:
        return statement.build_statement(problem, localizer, is_complete)

    def list_conventions(self, problem: NetworkProblem, localizer: NetworkLocalizer) -> Iterable[Convention]:
        return conventions.list_conventions(problem, localizer)

    def build_formulas(self, problem: NetworkProblem, localizer: NetworkLocalizer) -> Iterable[Block]:
        return [theory.build_rule_formulas(problem, localizer)]

    def build_section(
        self, name: SectionName, result: NetworkResult, localizer: NetworkLocalizer
    ) -> Iterable[Block | SectionPart]:
        match name:
            case SectionName.THEORY:
                return theory.build_theory(result.problem, localizer)
            case SectionName.STEPS:
                return epochs.build_epochs(result.run, localizer)
            case SectionName.SUMMARY:
                return summary.build_summary(result, localizer)
            case SectionName.OUTCOME:
                return outcome.build_outcome(result, localizer)
        return predictions.build_test_phase(result, localizer)

    def build_step(self, result: NetworkResult, step: Step, localizer: NetworkLocalizer) -> Sequence[Block]:
        return [build_explained_step(result.problem, result.problem.data, step, localizer)]

    def build_step_figures(self, result: NetworkResult, step: Step, localizer: NetworkLocalizer) -> Sequence[Figure]:
        problem = result.problem
        planes = [draw_decision_plane(problem, step.after, localizer, is_final=False)] if has_plane(problem) else []
        return [draw_network(problem, step.after, localizer), *planes]


FAMILY = FeedforwardFamily()
