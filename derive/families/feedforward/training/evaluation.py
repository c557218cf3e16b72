"""The test phase: apply the final weights to some rows, and update nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from derive.engine.interpreter import Step, StepInterpreter
from derive.engine.row_selection import MAX_LISTED_ROWS, select_row_indices
from derive.errors import InputError
from derive.families.feedforward.cost_estimation import count_lines_per_step
from derive.families.feedforward.plans import plan_prediction
from derive.families.feedforward.problem import Examples, NetworkProblem
from derive.families.feedforward.training.decisions import get_mistake_predicate, predict_class
from derive.families.feedforward.training.evaluators import create_evaluator
from derive.families.feedforward.training.run import TrainingRun, extract_numbers
from derive.symbolic.value import Number

type Outputs = Sequence[Sequence[Number]]


@dataclass(frozen=True)
class Evaluation:
    examples: Examples
    steps: tuple[Step, ...]  # every row of a short table, or rows spread through a long one, line by line
    outputs: Outputs
    correct_count: int | None = None  # None without targets
    sse: float | None = None
    confusion: Mapping[tuple[str, str | None], int] = frozendict()  # by true class and predicted class


def _work_predictions(run: TrainingRun, examples: Examples) -> tuple[Step, ...]:
    problem = run.problem.predictor
    max_count = MAX_LISTED_ROWS if examples is problem.data else 4 * MAX_LISTED_ROWS
    indices = select_row_indices(len(examples), max_count if count_lines_per_step(problem) < 5000 else 6)
    interpreter = StepInterpreter(problem.create_arithmetic(), run.final_values)
    try:
        return tuple(interpreter.execute_step(plan_prediction(problem, examples, index + 1)) for index in indices)
    except ArithmeticError:
        raise InputError(
            "With the final weights, a row's sum passes 10^100. Lower `rate`, or `scale` the inputs."
        ) from None


def _count_confusion(
    problem: NetworkProblem, outputs: Outputs, targets: Sequence[tuple[float, ...]]
) -> Counter[tuple[str, str | None]]:
    labels = {tuple(map(float, code)): label for label, code in problem.classes.items()}
    is_wrong = get_mistake_predicate(problem)
    pairs = ((row, target) for row, target in zip(outputs, targets, strict=True) if target in labels)
    return Counter((labels[t], predict_class(problem, row) if is_wrong(row, t) else labels[t]) for row, t in pairs)


def evaluate_network(run: TrainingRun, examples: Examples) -> Evaluation:
    problem, steps = run.problem.predictor, _work_predictions(run, examples)
    outputs: list[Sequence[Number]] = [()] * len(examples)
    if len(steps) < len(examples):
        evaluator = create_evaluator(problem, examples)
        outputs = evaluator.predict_outputs(evaluator.encode_parameters(extract_numbers(run.final_values))).tolist()
    for step in steps:
        outputs[step.plan.position["sample"] - 1] = [step.after[ref].number for ref in problem.network.output.y.refs]
    if examples.targets is None:
        return Evaluation(examples, steps, outputs)
    targets, is_wrong = examples.targets.to_floats(), get_mistake_predicate(problem)
    pairs = [(list(map(float, row)), target) for row, target in zip(outputs, targets, strict=True)]
    sse = sum((y - t) * (y - t) for row, target in pairs for y, t in zip(row, target, strict=True))
    correct_count = sum(not is_wrong(row, target) for row, target in pairs)
    return Evaluation(examples, steps, outputs, correct_count, sse, _count_confusion(problem, outputs, targets))
