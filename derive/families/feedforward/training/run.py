"""Train: the opening steps line by line, the rest in a generated loop, until the outcome is known."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from hashlib import blake2b
from typing import NamedTuple

from derive import limits
from derive.engine.arithmetic import ArithmeticMode, get_precise_number
from derive.engine.interpreter import Step, StepInterpreter
from derive.engine.optimizers.precision import check_second_moments
from derive.engine.plan import Values
from derive.families.feedforward import cost_estimation
from derive.families.feedforward.options import FinalWeights
from derive.families.feedforward.plans import get_initial_numbers, plan_training_step
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.training.best_weights import BestWeights
from derive.families.feedforward.training.decisions import is_mistake
from derive.families.feedforward.training.evaluators import LoopState, Numbers, create_evaluator
from derive.families.feedforward.training.loop_codegen import LoopKind
from derive.families.feedforward.training.precision import resolve_decimals
from derive.symbolic.quantity import QuantityRef
from derive.symbolic.value import Number
from derive.workers import ProgressCallback

_DIVERGENCE_FACTOR = 10**6  # an error this many times the problem's own scale is divergence
_PROGRESS_INTERVAL_SECONDS = 0.05


class Status(StrEnum):
    LEARNED = "learned"
    CYCLE = "cycle"
    DIVERGED = "diverged"
    STOPPED = "stopped"


class Outcome(NamedTuple):
    status: Status
    epoch: int
    repeated_epoch: int | None = None  # in a cycle: the earlier epoch that ended on the same weights; 0 is the start


class EpochSummary(NamedTuple):
    epoch: int
    mistake_count: int
    sse: Number


@dataclass(frozen=True)
class TrainingRun:
    problem: NetworkProblem
    steps: tuple[Step, ...]
    epochs: tuple[EpochSummary, ...]
    outcome: Outcome
    initial_values: Values
    final_values: Values
    snapshots: Mapping[int, Numbers]  # by epoch: after the first ones, then at growing intervals, and after the last
    has_unworked_steps: bool
    best_epoch: int | None  # set if `final_values` are those of an earlier epoch


def extract_numbers(values: Values) -> dict[QuantityRef, Number]:
    return {ref: get_precise_number(value) for ref, value in values.items()}


def _compute_sse_limit(problem: NetworkProblem) -> float:
    """Return the sum of squared errors past which training has diverged."""
    if problem.is_discrete_layer:
        return math.inf
    matrices = [matrix for matrix in (problem.data.inputs, problem.data.targets) if matrix]
    scale = max(max(matrix.max_numerator, matrix.denominator) / matrix.denominator for matrix in matrices)
    for layer in problem.layers:
        scale *= max(1.0, *(float(abs(number)) for row in (*layer.weights, layer.bias or ()) for number in row))
    return (_DIVERGENCE_FACTOR * min(scale, 1e80)) ** 2


class _Trainer:
    def __init__(self, problem: NetworkProblem) -> None:
        self.problem, self.evaluator = problem, create_evaluator(problem, problem.ordered_data)
        self.interpreter = StepInterpreter(problem.create_arithmetic())
        self.initial_values = self.interpreter.values = self.interpreter.convert_numbers(get_initial_numbers(problem))
        self.sse_limit = _compute_sse_limit(problem)
        self.steps: list[Step] = []
        self.epochs: list[EpochSummary] = []
        self.loop_state: LoopState | None = None  # set once the generated loop has taken over
        self.snapshots: dict[int, Numbers] = {0: self._get_numbers()}
        self.outcome: Outcome | None = None
        keeps_best = problem.final_weights is FinalWeights.BEST and problem.data.targets is not None
        self.best_weights = BestWeights(problem) if keeps_best else None
        self.can_learn = problem.data.targets is not None and problem.is_trained
        # Only where numbers are exact does a repeated state prove a cycle.
        self.detects_cycles = self.can_learn and (
            problem.arithmetic is ArithmeticMode.EXACT or problem.is_discrete_layer
        )
        self.epochs_by_state = {self._hash_state(): 0} if self.detects_cycles else {}
        self.is_fully_interpreted = cost_estimation.is_fully_interpreted(problem)

    def _get_numbers(self) -> Numbers:
        if self.loop_state is None:
            return extract_numbers(self.interpreter.values)
        return self.evaluator.decode_state(self.loop_state)

    def _hash_state(self) -> bytes:
        state: object
        if not self.problem.is_discrete_layer:
            state = [self.interpreter.values[ref].text for ref in self.problem.programs.carried_refs]
        else:
            state = self.evaluator.encode_state(self._get_numbers()) if self.loop_state is None else self.loop_state
            if self.evaluator.loop_kind is LoopKind.ARRAYS:  # the repr of an array omits digits
                state = list(self.evaluator.decode_state(state).values())
        return blake2b(repr(state).encode(), digest_size=16).digest()

    def _interpret_rows(self, epoch: int) -> tuple[int, Number, int]:
        """Interpret this epoch's rows while steps are to be worked. Return their count, sse and mistake count."""
        problem, row_count, done_count, mistake_count = self.problem, len(self.problem.data), 0, 0
        error_refs = (problem.network.e if problem.data.targets else problem.network.output.y).refs
        sse: Number = 0.0 if problem.arithmetic is ArithmeticMode.FULL else Fraction(0)
        while done_count < row_count and sse < self.sse_limit:
            is_worked = len(self.steps) < problem.worked_steps
            if not is_worked and not self.is_fully_interpreted:
                break
            done_count += 1
            step = self.interpreter.execute_step(plan_training_step(problem, (epoch - 1) * row_count + done_count))
            if problem.arithmetic is ArithmeticMode.HAND and problem.optimizer.optimizer.is_adaptive:
                check_second_moments(step)
            self.steps += [step] if is_worked else []
            sse += sum(step.after[ref].number ** 2 for ref in error_refs)
            mistake_count += is_mistake(problem, step)
        if done_count == row_count:  # the generated loop expects each epoch to start from totals of 0
            zeros = self.interpreter.convert_numbers(dict.fromkeys(problem.programs.total_refs, 0))
            self.interpreter.values = self.interpreter.values | zeros
        cost_estimation.check_worked_steps(problem, len(self.steps))
        return done_count, sse, mistake_count

    def _run_epoch(self, epoch: int) -> tuple[Number, int]:
        done_count, sse, mistake_count = self._interpret_rows(epoch) if self.loop_state is None else (0, 0, 0)
        if done_count == len(self.problem.data) or not sse < self.sse_limit:
            return sse, mistake_count
        evaluator = self.evaluator
        if self.loop_state is None:
            self.loop_state = evaluator.encode_state(self._get_numbers())
            sse = int(sse) if evaluator.loop_kind is LoopKind.INTEGERS else float(sse)
            if self.problem.arithmetic is ArithmeticMode.HAND:
                self.epochs_by_state.clear()  # without rounding, the same weights may lead elsewhere
        state, sse, mistake_count = evaluator.run_rows(done_count, self.loop_state, sse, mistake_count, self.sse_limit)
        if not sse < self.sse_limit and not all(map(math.isfinite, (sse, *evaluator.decode_state(state).values()))):
            raise OverflowError
        self.loop_state = state
        return sse, mistake_count

    def _find_outcome(self, summary: EpochSummary) -> Outcome | None:
        epoch, mistake_count, sse = summary
        target_error = self.problem.target_error
        is_accurate = not mistake_count or (target_error is not None and not self.problem.requires_no_mistakes)
        if is_accurate and (
            target_error is None or sse <= (float(target_error) if type(sse) is float else target_error)
        ):
            return Outcome(Status.LEARNED, epoch)
        if self.detects_cycles and (first_epoch := self.epochs_by_state.setdefault(self._hash_state(), epoch)) < epoch:
            return Outcome(Status.CYCLE, epoch, first_epoch)
        return None

    def run_epochs(self, progress: ProgressCallback | None) -> None:
        problem, next_snapshot_epoch = self.problem, 1
        snapshot_divisor = 20 if problem.topology.weight_count <= cost_estimation.MAX_UNROLLED_WEIGHTS else 2
        progress_interval = max(1, int(_PROGRESS_INTERVAL_SECONDS / cost_estimation.estimate_epoch_seconds(problem)))
        for epoch in range(1, problem.epoch_limit + 1):
            try:
                sse, mistake_count = self._run_epoch(epoch)
                self.epochs.append(
                    EpochSummary(epoch, mistake_count, sse if problem.topology.has_targets else Fraction(0))
                )
            except ArithmeticError:
                sse = math.inf
            if not sse < self.sse_limit:
                self.outcome = Outcome(Status.DIVERGED, epoch)
                return
            if epoch == next_snapshot_epoch:
                self.snapshots[epoch] = self._get_numbers()
                next_snapshot_epoch += 1 + epoch // snapshot_divisor
            if self.best_weights and (problem.is_discrete_layer or epoch in self.snapshots):
                self.best_weights.add_candidate(epoch, self._get_numbers())
            if self.outcome is None and self.can_learn:
                self.outcome = self._find_outcome(self.epochs[-1])
            if self.outcome and problem.epochs is None:
                return
            if progress and epoch % progress_interval == 0:
                progress(epoch, problem.epoch_limit)

    def _collect_final_values(self) -> Values:
        if self.loop_state is None:
            return self.interpreter.values
        numbers, create_value = self._get_numbers(), self.interpreter.arithmetic.create_carried_value
        if not all(isinstance(number, Fraction) or math.isfinite(number) for number in numbers.values()):
            # The weights overflowed before any output showed it.
            self.outcome, numbers = Outcome(Status.DIVERGED, len(self.epochs)), self.snapshots[0]
        return self.interpreter.values | {ref: create_value(numbers[ref]) for ref in self.problem.programs.carried_refs}

    def _find_better_weights(self, last_values: Values) -> tuple[int | None, Values]:
        """Return an earlier epoch and its values, if the run did not learn and those are better than the last."""
        if self.best_weights is None or (self.outcome and self.outcome.status in (Status.LEARNED, Status.DIVERGED)):
            return None, last_values
        self.best_weights.add_candidate(len(self.epochs), extract_numbers(last_values))
        epoch, numbers, create_value = (
            self.best_weights.epoch,
            self.best_weights.numbers,
            self.interpreter.arithmetic.create_carried_value,
        )
        if epoch == len(self.epochs):
            return None, last_values
        return epoch, {**last_values, **{ref: create_value(numbers[ref]) for ref in self.problem.programs.trained_refs}}

    def create_run(self) -> TrainingRun:
        last_values, epoch_count = self._collect_final_values(), len(self.epochs)
        best_epoch, final_values = self._find_better_weights(last_values)
        has_unkept_steps = self.is_fully_interpreted and len(self.steps) < epoch_count * len(self.problem.data)
        return TrainingRun(
            self.problem,
            tuple(self.steps),
            tuple(self.epochs),
            self.outcome or Outcome(Status.STOPPED, epoch_count),
            self.initial_values,
            final_values,
            self.snapshots | {epoch_count: extract_numbers(last_values)},
            self.loop_state is not None or has_unkept_steps,
            best_epoch,
        )


def _check_run_length(problem: NetworkProblem) -> None:
    """Refuse too many worked steps early. The length of a run without `epochs` is known sooner when none is worked."""
    max_step_count = limits.WORKED_LINES // cost_estimation.count_lines_per_step(problem)
    if problem.epochs is None and problem.worked_steps > max_step_count:
        epoch_count = min(problem.max_epochs, 2 * max_step_count // len(problem.data) + 1)
        trial = train_network(replace(problem, worked_steps=0, max_epochs=epoch_count))
        cost_estimation.check_worked_steps(problem, (len(trial.epochs) - 1) * len(problem.data))


def train_network(problem: NetworkProblem, progress: ProgressCallback | None = None) -> TrainingRun:
    _check_run_length(problem)
    trainer = _Trainer(resolve_decimals(problem))
    with warnings.catch_warnings(
        action="ignore", category=RuntimeWarning
    ):  # NumPy's overflow is reported as divergence
        trainer.run_epochs(progress)
    return trainer.create_run()
