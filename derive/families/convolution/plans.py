"""The steps of a convolution problem: sizes, the forward pass, and one gradient step."""

from derive.engine.losses import Loss
from derive.engine.optimizers.formulas import DEFAULT_SYMBOLS
from derive.engine.plan import AnswerLayout, Phase, PlanGenerator, StepPlan
from derive.families.convolution.backward import build_backward_program, build_loss_program, build_update_program
from derive.families.convolution.forward import build_forward_program
from derive.families.convolution.problem import ConvolutionProblem, create_targets
from derive.families.convolution.size_formulas import bind_geometry, build_size_program, build_total_program

SIZE_PHASE = Phase("convolution.step.size")
TOTAL_PHASE = Phase("convolution.step.total")
FORWARD_PHASE = Phase("convolution.step.forward", answer_layout=AnswerLayout.ARRAYS)
LOSS_PHASE = Phase("convolution.step.loss", answer_layout=AnswerLayout.ARRAYS)
BACKWARD_PHASE = Phase("convolution.step.backward", answer_layout=AnswerLayout.ARRAYS)
UPDATE_PHASE = Phase("convolution.step.update", answer_layout=AnswerLayout.ARRAYS)


def generate_size_plans(problem: ConvolutionProblem) -> PlanGenerator:
    for layer in problem.layers:
        program, position = build_size_program(layer), {"layer": layer.number}
        yield StepPlan(f"size{layer.number}", SIZE_PHASE, program, bind_geometry(layer), position)
    if sum(bool(layer.parameters) for layer in problem.layers) > 1:
        yield StepPlan("size", TOTAL_PHASE, build_total_program(problem.layers), {}, {})


def _generate_gradient_plans(problem: ConvolutionProblem, loss: Loss) -> PlanGenerator:
    layers = problem.layers
    first_trained_index = next(index for index, layer in enumerate(layers) if layer.parameters)
    yield StepPlan(
        "error", LOSS_PHASE, build_loss_program(layers, loss), problem.bind_arrays(create_targets(layers)), {}
    )
    for index in reversed(range(first_trained_index, len(layers))):
        input_gradient = layers[index - 1].output_gradient if index > first_trained_index else None
        has_delta = loss is Loss.CROSS_ENTROPY and index == len(layers) - 1
        program = build_backward_program(layers[index], input_gradient, has_delta)
        yield StepPlan(f"backward{index + 1}", BACKWARD_PHASE, program, {}, {"layer": index + 1})
    rate = DEFAULT_SYMBOLS.rate.bind_values(problem.rate)
    yield StepPlan("update", UPDATE_PHASE, build_update_program(layers), rate, {})


def generate_value_plans(problem: ConvolutionProblem) -> PlanGenerator:
    for layer in problem.layers:
        inputs = problem.bind_arrays(*([problem.image] if layer.number == 1 else []), *layer.parameters)
        yield StepPlan(
            f"forward{layer.number}", FORWARD_PHASE, build_forward_program(layer), inputs, {"layer": layer.number}
        )
    if problem.loss:
        yield from _generate_gradient_plans(problem, problem.loss)


def generate_plans(problem: ConvolutionProblem) -> PlanGenerator:
    yield from generate_size_plans(problem)
    if problem.has_image:
        yield from generate_value_plans(problem)
