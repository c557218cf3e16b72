"""Homework on convolution: the values of each layer, or without an image its size and parameter count."""

from collections.abc import Collection, Iterable, Sequence
from math import prod
from random import Random
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, RichText
from derive.document.tables import Column
from derive.engine.activations import Activation
from derive.engine.exercise import ExerciseSupport
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake
from derive.engine.plan import PlanGenerator, StepPlan
from derive.engine.variants import Rejection, VariantRequest, VariantSource
from derive.families.convolution.backward import PARAMETER_GRADIENT, WINNER
from derive.families.convolution.layers import LayerType
from derive.families.convolution.mistakes import list_mistakes
from derive.families.convolution.plans import TOTAL_PHASE, generate_size_plans, generate_value_plans
from derive.families.convolution.problem import ConvolutionProblem
from derive.families.convolution.statement import build_given_arrays, build_layer_columns, build_statement
from derive.families.convolution.variants import ConvolutionVaryOptions, check_options, draw_variant

_TIE = Rejection("In most a max-pool has a tie, or a sum is at a corner of its activation: widen `image`.")
_MOSTLY_ZERO = Rejection("In most over half of a layer's values are 0: change `image` or `kernels`.")
_SYMMETRIC = Rejection("In most a kernel is the same when flipped: widen `kernels`.")


def _has_tied_window(problem: ConvolutionProblem, step: Step) -> bool:
    """Test whether a max-pool's gradient has several cells to go to. A tie at 0 after a ReLU passes no gradient."""
    rectified_outputs = {layer.output for layer in problem.layers if layer.activation is Activation.RELU}
    for line in step.lines:
        if line.equation.formula.stage is WINNER:
            numbers = [value.number for value in line.operands]
            is_rectified = line.equation.operands[0].quantity in rectified_outputs
            if numbers.count(max(numbers)) > 1 and not (is_rectified and max(numbers) == 0):
                return True
    return False


class ConvolutionExercise(ExerciseSupport[ConvolutionProblem, ConvolutionVaryOptions]):
    vary_schema = ConvolutionVaryOptions

    def plan_asked_steps(self, problem: ConvolutionProblem, part_names: Collection[str]) -> PlanGenerator:
        """With an image the sizes are not asked for, because the answer grids show them."""
        return generate_value_plans(problem) if problem.has_image else generate_size_plans(problem)

    def list_mistakes(self, problem: ConvolutionProblem) -> Iterable[Mistake]:
        return list_mistakes(problem)

    def describe_task(self, problem: ConvolutionProblem, part_name: str, localizer: Localizer[Any]) -> RichText:
        key = "gradient" if problem.loss else "forward" if problem.has_image else "sizes"
        return localizer.format_message(f"convolution.task.{key}")

    def build_row_columns(
        self, problem: ConvolutionProblem, plans: Sequence[StepPlan], localizer: Localizer[Any]
    ) -> list[Column]:
        if plans[0].phase is TOTAL_PHASE:
            return [Column((), [localizer.format_message(TOTAL_PHASE.title_key)])]
        return build_layer_columns([problem.layers[plan.position["layer"] - 1] for plan in plans], localizer)

    def build_key_notes(
        self, problem: ConvolutionProblem, steps: Sequence[Step], localizer: Localizer[Any]
    ) -> Iterable[Block]:
        return (build_given_arrays if problem.has_image else build_statement)(problem, localizer, True)

    def list_variant_sources(
        self, request: VariantRequest[ConvolutionProblem, ConvolutionVaryOptions]
    ) -> Iterable[VariantSource[ConvolutionProblem]]:
        check_options(request.problem, request.options)
        return super().list_variant_sources(request)

    def sample_variant(
        self, problem: ConvolutionProblem, options: ConvolutionVaryOptions, rng: Random
    ) -> ConvolutionProblem | Rejection:
        variant = draw_variant(problem, options, rng)
        if isinstance(variant, Rejection) or not problem.has_image:
            return variant
        for kernel in (layer.weights for layer in problem.layers if layer.type is LayerType.CONVOLUTION):
            numbers = variant.arrays[kernel][: prod(kernel.shape[2:])]
            if variant.arrays[kernel] != problem.arrays[kernel] and len(numbers) > 1 and numbers == numbers[::-1]:
                return _SYMMETRIC
        return variant

    def check_variant(self, problem: ConvolutionProblem, steps: Sequence[Step]) -> Rejection | None:
        if not problem.has_image:
            return None
        values = steps[-1].after
        outputs = [[values[ref].number for ref in layer.output.refs] for layer in problem.layers]
        lines = (line for step in steps for line in step.lines)
        gradients = [line.result.number for line in lines if line.equation.formula.stage is PARAMETER_GRADIENT]
        if any(2 * numbers.count(0) > len(numbers) for numbers in (*outputs, gradients)):
            return _MOSTLY_ZERO
        sums = ((values[ref].number, layer.activation) for layer in problem.layers for ref in layer.sum.refs)
        is_at_corner = problem.loss and any(number in activation.definition.corners for number, activation in sums)
        return _TIE if is_at_corner or any(_has_tied_window(problem, step) for step in steps) else None
