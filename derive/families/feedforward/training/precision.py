"""How many decimals a problem needs for its updates to show."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from derive import limits
from derive.engine.arithmetic import ArithmeticMode, FloatArithmetic
from derive.engine.interpreter import Step, StepInterpreter
from derive.engine.optimizers.precision import REFERENCE_ARITHMETIC, choose_decimals
from derive.engine.plan import StepPlan
from derive.engine.precision import raise_default_decimals
from derive.families.feedforward.cost_estimation import count_lines_per_step
from derive.families.feedforward.plans import plan_training_steps
from derive.families.feedforward.problem import DefaultedKey, NetworkProblem
from derive.tabular.decimals import find_leading_digit

_MAX_DEFAULT_DECIMALS, _MAX_TRIAL_STEPS, _MAX_TRIAL_LINES = 10, 8, 2000
_MAX_REFERENCE_STEPS = 50


def _plan_trial_steps(problem: NetworkProblem) -> Iterable[StepPlan]:
    step_count = min(len(problem.data), max(1, _MAX_TRIAL_LINES // count_lines_per_step(problem)), _MAX_TRIAL_STEPS)
    return plan_training_steps(problem, step_count)


def _list_trial_changes(problem: NetworkProblem) -> list[list[float]]:
    """List the sizes of the nonzero parameter changes in each of the opening steps."""
    interpreter, changes = StepInterpreter(FloatArithmetic(problem.decimals)), []
    for plan in _plan_trial_steps(problem):
        try:
            step = interpreter.execute_step(plan)
        except ArithmeticError:
            break
        if problem.topology.is_batch:
            sizes = [float(step.after[ref].number * problem.rate) for ref in problem.programs.total_refs]
        else:
            sizes = [float(step.after[ref].number - step.before[ref].number) for ref in problem.programs.trained_refs]
        changes.append([abs(size) for size in sizes if size])
    return changes


def _work_reference_steps(problem: NetworkProblem) -> Iterator[Step]:
    step_count = min(problem.worked_steps, problem.epoch_limit * len(problem.data), _MAX_REFERENCE_STEPS)
    with suppress(ArithmeticError):
        yield from map(StepInterpreter(REFERENCE_ARITHMETIC).execute_step, plan_training_steps(problem, step_count))


def resolve_decimals(problem: NetworkProblem) -> NetworkProblem:
    """Add decimals, unless they were given, until the opening updates or a forward pass no longer round to 0."""
    is_rounded = problem.arithmetic is not ArithmeticMode.EXACT
    if DefaultedKey.DECIMALS not in problem.defaulted_keys or not is_rounded:
        return problem
    problem = replace(problem, defaulted_keys=problem.defaulted_keys - {DefaultedKey.DECIMALS})
    if not problem.is_trained:
        return raise_default_decimals(problem, _plan_trial_steps(problem))
    first_changes, *other_changes = _list_trial_changes(problem) or [[]]
    # All of the first step's changes must show; of later ones, all but a few from saturated units.
    later_changes = sorted([*step_changes for step_changes in other_changes])
    smallest_change = min([*first_changes, *later_changes[len(later_changes) // 10 :][:1]], default=1.0)
    decimals = max(problem.decimals, min(_MAX_DEFAULT_DECIMALS, find_leading_digit(smallest_change)))
    if problem.optimizer.optimizer.is_adaptive and problem.arithmetic is ArithmeticMode.HAND:
        decimals = max(decimals, min(limits.DECIMALS, choose_decimals(_work_reference_steps(problem))))
    return replace(problem, decimals=decimals)
