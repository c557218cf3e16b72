"""The family's entry points."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, RichText
from derive.document.notation import Notation
from derive.engine.family import Convention, Family, Result, SectionName
from derive.engine.interpreter import Step
from derive.engine.plan import PlanGenerator
from derive.engine.precision import raise_default_decimals
from derive.engine.serialization import Json
from derive.families.sequence.attention.problem import AttentionProblem, resolve_attention_problem
from derive.families.sequence.notation import SequenceNotation
from derive.families.sequence.recurrent.problem import RecurrentProblem
from derive.families.sequence.recurrent.resolution import resolve_recurrent_problem
from derive.families.sequence.schema import AttentionSpec, LstmSpec, RnnSpec
lazy from derive.families.sequence.attention.presenter import AttentionPresenter
lazy from derive.families.sequence.exercise import SequenceExercise
lazy from derive.families.sequence.presentation import Presenter
lazy from derive.families.sequence.recurrent.presenter import RecurrentPresenter

type AnySpec = RnnSpec | LstmSpec | AttentionSpec
type AnyProblem = RecurrentProblem | AttentionProblem
type SequenceResult = Result[AnyProblem]


def create_presenter(problem: AnyProblem, localizer: Localizer[Any]) -> Presenter[Any]:
    if isinstance(problem, AttentionProblem):
        return AttentionPresenter(problem, localizer)
    return RecurrentPresenter(problem, localizer)


class SequenceFamily(Family[AnySpec, AnyProblem]):
    schemas = frozendict(rnn=RnnSpec, lstm=LstmSpec, attention=AttentionSpec)

    @cached_property
    def exercise_support(self) -> SequenceExercise:
        return SequenceExercise()

    def resolve_problem(self, spec: AnySpec, name: str, base_directory: Path) -> AnyProblem:
        problem: AnyProblem
        if isinstance(spec, AttentionSpec):
            problem = resolve_attention_problem(spec, name)
        else:
            problem = resolve_recurrent_problem(spec, name)
        return raise_default_decimals(problem, problem.generate_plans()) if spec.decimals is None else problem

    def dump_problem(self, problem: AnyProblem) -> dict[str, Any]:
        return problem.dump_keys()

    def plan_steps(self, problem: AnyProblem) -> PlanGenerator:
        return problem.generate_plans()

    def create_notation(self, problem: AnyProblem) -> Notation:
        return SequenceNotation()

    def export_step_values(self, result: SequenceResult, step: Step) -> Json:
        return result.problem.export_step_values(step)

    def export_result(self, result: SequenceResult) -> Json:
        return result.problem.export_result(result.trace.final_values)

    def describe_outcome(self, result: SequenceResult, localizer: Localizer[Any]) -> RichText:
        return create_presenter(result.problem, localizer).describe_outcome(result.trace.final_values)

    def build_statement(self, problem: AnyProblem, localizer: Localizer[Any], is_complete: bool) -> Iterable[Block]:
        return create_presenter(problem, localizer).build_statement(is_complete)

    def list_conventions(self, problem: AnyProblem, localizer: Localizer[Any]) -> Iterable[Convention]:
        return create_presenter(problem, localizer).list_conventions()

    def build_formulas(self, problem: AnyProblem, localizer: Localizer[Any]) -> Iterable[Block]:
        return create_presenter(problem, localizer).build_formulas()

    def build_section(self, name: SectionName, result: SequenceResult, localizer: Localizer[Any]) -> Iterable[Block]:
        return create_presenter(result.problem, localizer).build_section(name, result.trace)

    def build_step(self, result: SequenceResult, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        return list(create_presenter(result.problem, localizer).build_step(step))

    def build_step_figures(self, result: SequenceResult, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        return create_presenter(result.problem, localizer).draw_figures(step.after)
