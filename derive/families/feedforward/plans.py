"""The plan of each training step and each prediction."""

from dataclasses import replace
from fractions import Fraction

from derive.engine.plan import Phase, PlanGenerator, StepPlan
from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.problem import Examples, NetworkProblem
from derive.families.feedforward.quantities import OPTIMIZER_SYMBOLS, RATE, ROW_COUNT
from derive.symbolic.quantity import QuantityRef

PREDICT_PART = "predict"
TRAINING, PREDICTION = Phase("step.title"), Phase("step.title", PREDICT_PART)


def get_initial_numbers(problem: NetworkProblem) -> dict[QuantityRef, Fraction]:
    settings = OPTIMIZER_SYMBOLS.bind_settings(problem.optimizer, problem.rate) if problem.is_gradient else {}
    constants = {**settings, RATE.get_ref(): problem.rate, ROW_COUNT.get_ref(): len(problem.data)}
    numbers = dict.fromkeys(problem.programs.carried_refs, Fraction(0)) | problem.get_layer_numbers()
    return numbers | {ref: Fraction(number) for ref, number in constants.items()}


def _get_row_numbers(problem: NetworkProblem, examples: Examples, sample: int) -> dict[QuantityRef, Fraction | int]:
    refs, numbers = problem.network.x.refs, examples.inputs.get_row(sample - 1)
    if examples.targets is not None:
        refs, numbers = refs + problem.network.t.refs, numbers + examples.targets.get_row(sample - 1)
    return dict(zip(refs, numbers, strict=True))


def plan_training_step(problem: NetworkProblem, step_number: int) -> StepPlan:
    """Plan the step `step_number`, counted from 1 through all epochs."""
    row_count, programs = len(problem.data.inputs.numerators), problem.programs
    epoch_index, row_index = divmod(step_number - 1, row_count)
    sample = (problem.row_order[row_index] if problem.row_order else row_index) + 1
    inputs = _get_row_numbers(problem, problem.data, sample)
    if row_index == 0:
        inputs |= dict.fromkeys(programs.total_refs, Fraction(0)) if epoch_index else get_initial_numbers(problem)
    program = programs.last_row if row_index == row_count - 1 else programs.other_row
    return StepPlan(f"s{step_number}", TRAINING, program, inputs, {"epoch": epoch_index + 1, "sample": sample})


def plan_training_steps(problem: NetworkProblem, step_count: int) -> PlanGenerator:
    for step_number in range(1, step_count + 1):
        yield plan_training_step(problem, step_number)


def plan_prediction(problem: NetworkProblem, examples: Examples, sample: int) -> StepPlan:
    """Plan a forward pass of one row of `examples`, which changes no parameter."""
    programs = get_programs(replace(problem.topology, has_targets=examples.targets is not None))
    inputs = _get_row_numbers(problem, examples, sample)
    return StepPlan(f"p{sample}", PREDICTION, programs.prediction, inputs, {"sample": sample})


def has_target(problem: NetworkProblem, plan: StepPlan) -> bool:
    return problem.network.t.refs[0] in plan.inputs
