"""The run time and page count of a problem, estimated from its size alone."""

from derive import limits
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.interpreter import create_line_limit_error
from derive.engine.size import choose_worked_steps, count_step_lines, estimate_step_pages
from derive.errors import InputError
from derive.families.feedforward.problem import NetworkProblem
from derive.tabular.decimals import round_down_to_125

MAX_UNROLLED_WEIGHTS = 300  # above this NumPy is faster than plain Python
_DEFAULT_RUN_SECONDS = 2.5


def is_fully_interpreted(problem: NetworkProblem) -> bool:
    """Test whether the run is exact but not on integers, so that every step goes through the interpreter."""
    return problem.arithmetic is ArithmeticMode.EXACT and not problem.is_discrete_layer


def estimate_epoch_seconds(problem: NetworkProblem) -> float:
    weight_count = problem.topology.weight_count
    if is_fully_interpreted(problem):
        step_microseconds = 10.0 + 8 * weight_count
    elif weight_count <= MAX_UNROLLED_WEIGHTS or problem.arithmetic is ArithmeticMode.EXACT:
        step_microseconds = 0.4 + 0.08 * weight_count
    else:
        step_microseconds = 14 * len(problem.layers) + 0.005 * weight_count
    return (len(problem.data) * step_microseconds + 3 + 0.1 * weight_count) / 1e6


def count_affordable_epochs(problem: NetworkProblem, seconds: float = _DEFAULT_RUN_SECONDS) -> int:
    max_count = 10_000 if problem.is_gradient else 1_000
    return int(round_down_to_125(max(2, min(max_count, seconds / estimate_epoch_seconds(problem)))))


def count_lines_per_step(problem: NetworkProblem) -> int:
    return count_step_lines(problem.programs.last_row)


def estimate_pages_per_step(problem: NetworkProblem) -> float:
    return estimate_step_pages(problem.programs.last_row, 1.2 if problem.is_gradient else 1)  # fractions are tall


def choose_default_worked_steps(problem: NetworkProblem) -> int:
    return choose_worked_steps(estimate_pages_per_step(problem), count_lines_per_step(problem), len(problem.data))


def count_certain_worked_steps(problem: NetworkProblem) -> int:
    """Count the steps that will be worked however the training goes."""
    return min(problem.worked_steps, len(problem.data) * (problem.epochs or 1))


def check_total_work(problem: NetworkProblem) -> None:
    max_epochs = int(limits.WORK_SECONDS / estimate_epoch_seconds(problem))
    if problem.epoch_limit > max_epochs:
        raise InputError(
            f"{problem.epoch_limit:,} epochs of {len(problem.data):,} rows through "
            f"{problem.topology.weight_count:,} weights are past the limit on total work. "
            f"Ask for at most {max_epochs:,} epochs, or use fewer rows or units.",
            ("epochs" if problem.epochs else "max_epochs",),
        )
    check_worked_steps(problem, count_certain_worked_steps(problem))


def check_worked_steps(problem: NetworkProblem, step_count: int) -> None:
    max_step_count = max(1, limits.WORKED_LINES // count_lines_per_step(problem))
    if step_count > max_step_count:
        raise create_line_limit_error(max_step_count)
