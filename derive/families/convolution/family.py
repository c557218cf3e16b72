"""The family's entry points."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, RichText
from derive.document.notation import Notation
from derive.engine.family import Convention, Family, SectionName
from derive.engine.interpreter import Step
from derive.engine.plan import PlanGenerator, Values
from derive.engine.precision import raise_default_decimals
from derive.engine.serialization import Json, export_quantity
from derive.families.convolution.arrays import ChannelNotation
from derive.families.convolution.backward import ERROR
from derive.families.convolution.layers import Layer, get_parameter_gradient
from derive.families.convolution.plans import (
    FORWARD_PHASE,
    LOSS_PHASE,
    SIZE_PHASE,
    TOTAL_PHASE,
    generate_plans,
    generate_value_plans,
)
from derive.families.convolution.problem import ConvolutionProblem, ConvolutionResult, get_weights_key, resolve_problem
from derive.families.convolution.schema import ConvolutionSpec
lazy from derive.families.convolution import sections, statement
lazy from derive.families.convolution.exercise import ConvolutionExercise


def _export_size(layer: Layer) -> Json:
    return {"shape": list(layer.shape), "parameters": layer.parameter_count}


def _export_parameters(layer: Layer, values: Values, is_gradient: bool = False) -> Json:
    quantities = map(get_parameter_gradient, layer.parameters) if is_gradient else layer.parameters
    keys = (get_weights_key(layer), "bias")
    return {key: export_quantity(quantity, values) for key, quantity in zip(keys, quantities, strict=False)}


def _export_layer(problem: ConvolutionProblem, layer: Layer, values: Values) -> Json:
    exported = {"type": str(layer.type), **_export_size(layer)}
    if problem.has_image:
        exported |= {"output": export_quantity(layer.output, values), **_export_parameters(layer, values)}
    if problem.loss and layer.parameters:
        exported["gradient"] = _export_parameters(layer, values, is_gradient=True)
    return exported


class ConvolutionFamily(Family[ConvolutionSpec, ConvolutionProblem]):
    schemas = frozendict(convolution=ConvolutionSpec)

    @cached_property
    def exercise_support(self) -> ConvolutionExercise:
        return ConvolutionExercise()

    def resolve_problem(self, spec: ConvolutionSpec, name: str, base_directory: Path) -> ConvolutionProblem:
        problem = resolve_problem(spec, name)
        needs_decimals = spec.decimals is None and problem.has_image
        return raise_default_decimals(problem, generate_value_plans(problem)) if needs_decimals else problem

    def dump_problem(self, problem: ConvolutionProblem) -> dict[str, Any]:
        return problem.dump_keys()

    def plan_steps(self, problem: ConvolutionProblem) -> PlanGenerator:
        return generate_plans(problem)

    def create_notation(self, problem: ConvolutionProblem) -> Notation:
        return ChannelNotation()

    def check_document_size(self, problem: ConvolutionProblem, result: ConvolutionResult | None = None) -> None:
        """Accept every problem: long steps are elided, so the limit on layers keeps it within the page limit."""

    def export_step_values(self, result: ConvolutionResult, step: Step) -> Json:
        problem, phase = result.problem, step.plan.phase
        if phase is TOTAL_PHASE:
            return {"parameters": problem.parameter_count}
        if phase is LOSS_PHASE:
            return {"loss": export_quantity(ERROR, step.after)}
        if not step.plan.position:
            return {"layers": [_export_parameters(layer, step.after) for layer in problem.layers]}
        layer = problem.layers[step.plan.position["layer"] - 1]
        if phase is SIZE_PHASE:
            return _export_size(layer)
        if phase is FORWARD_PHASE:
            return {"sum": export_quantity(layer.sum, step.after), "output": export_quantity(layer.output, step.after)}
        return {
            "delta": export_quantity(layer.delta, step.after),
            "gradient": _export_parameters(layer, step.after, True),
        }

    def export_result(self, result: ConvolutionResult) -> Json:
        problem, values = result.problem, result.trace.final_values
        return {
            "layers": [_export_layer(problem, layer, values) for layer in problem.layers],
            "parameters": problem.parameter_count,
            **({"loss": export_quantity(ERROR, values)} if problem.loss else {}),
        }

    def describe_outcome(self, result: ConvolutionResult, localizer: Localizer[Any]) -> RichText:
        return sections.describe_outcome(result, localizer)

    def build_statement(
        self, problem: ConvolutionProblem, localizer: Localizer[Any], is_complete: bool
    ) -> Iterable[Block]:
        return statement.build_statement(problem, localizer, is_complete)

    def list_conventions(self, problem: ConvolutionProblem, localizer: Localizer[Any]) -> Iterable[Convention]:
        return statement.list_conventions(problem, localizer)

    def build_formulas(self, problem: ConvolutionProblem, localizer: Localizer[Any]) -> Iterable[Block]:
        return statement.build_formulas(list(self.exercise_support.plan_asked_steps(problem, ())), localizer)

    def build_section(self, name: SectionName, result: ConvolutionResult, localizer: Localizer[Any]) -> Iterable[Block]:
        match name:
            case SectionName.THEORY:
                return sections.build_theory(result.problem, localizer)
            case SectionName.STEPS:
                return sections.build_steps(result, localizer)
            case SectionName.SUMMARY:
                return sections.build_summary(result.problem, localizer)
            case SectionName.OUTCOME:
                return sections.build_outcome(result, localizer)
        return ()

    def build_step(self, result: ConvolutionResult, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        return list(sections.build_step(result.problem, step, localizer))

    def build_step_figures(self, result: ConvolutionResult, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        return sections.draw_step(result.problem, step, localizer)
