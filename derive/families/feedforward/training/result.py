"""A run together with what is concluded from it. Each conclusion is computed on first use."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from derive.engine.arithmetic import ArithmeticMode
from derive.engine.family import Result
from derive.engine.interpreter import Trace
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.training.diagnostics import Diagnosis, count_retry_epochs, diagnose_run, retry_training
from derive.families.feedforward.training.evaluation import Evaluation, evaluate_network
from derive.families.feedforward.training.run import Status, TrainingRun, extract_numbers
from derive.families.feedforward.training.separability import Verdict, combine_verdicts, list_verdicts


class NetworkResult(Result[NetworkProblem]):
    def __init__(self, run: TrainingRun) -> None:
        super().__init__(
            run.problem, Trace(run.steps, len(run.epochs) * len(run.problem.data), run.final_values, run.outcome)
        )
        self.run, self.status, self.epoch = run, str(run.outcome.status), run.outcome.epoch
        self.has_diverged = run.outcome.status is Status.DIVERGED

    @cached_property
    def verdicts(self) -> tuple[Verdict, ...]:
        return list_verdicts(self.problem, extract_numbers(self.run.final_values))

    @property
    def unworked_arithmetic(self) -> ArithmeticMode:
        if self.problem.arithmetic is not ArithmeticMode.HAND:
            return self.problem.arithmetic
        return ArithmeticMode.EXACT if self.problem.is_discrete_layer else ArithmeticMode.FULL

    @property
    def learnable(self) -> bool | None:
        return combine_verdicts(self.verdicts)

    @cached_property
    def diagnoses(self) -> list[Diagnosis]:
        return diagnose_run(self.run, self.verdicts)

    @cached_property
    def errors_by_rate(self) -> dict[Fraction, list[float]]:
        """Each epoch's squared errors from the same start: at this rate, a fifth of it and five times it."""
        problem, errors = self.problem, {}
        epoch_count = min(max(len(self.run.epochs), 20), count_retry_epochs(problem, 0.15))
        for rate in (problem.rate, problem.rate / 5, problem.rate * 5):
            is_known = rate == problem.rate and len(self.run.epochs) >= epoch_count
            run = (
                self.run if is_known else retry_training(replace(problem, rate=rate), epoch_count, runs_all_epochs=True)
            )
            if run.epochs:
                errors[rate] = [float(summary.sse) for summary in run.epochs[:epoch_count]]
        return errors

    @cached_property
    def training_evaluation(self) -> Evaluation:
        return evaluate_network(self.run, self.problem.data)

    @cached_property
    def test_evaluation(self) -> Evaluation | None:
        return evaluate_network(self.run, self.problem.test) if self.problem.test and not self.has_diverged else None
