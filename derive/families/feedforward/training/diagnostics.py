"""Why a network did not learn. Each diagnosis rests on a proof, or on a retry that did learn."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction
from itertools import combinations, islice

lazy import numpy

from derive import limits
from derive.engine.activations import Activation
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.losses import Loss
from derive.engine.optimizers.settings import OptimizerSettings
from derive.families.feedforward.cost_estimation import choose_default_worked_steps, count_affordable_epochs
from derive.families.feedforward.options import FinalWeights, ParameterMode
from derive.families.feedforward.problem import DefaultedKey, Examples, Layer, NetworkProblem
from derive.families.feedforward.resolution.layers import DEFAULT_WEIGHT_RANGE, create_weight_sampler
from derive.families.feedforward.resolution.run_defaults import choose_default_rate, measure_squared_lengths
from derive.families.feedforward.training.run import Status, TrainingRun, train_network
from derive.families.feedforward.training.separability import (
    Verdict,
    combine_verdicts,
    decide_separability,
    decide_unit,
    get_trained_offsets,
)
from derive.tabular.decimals import round_down_to_125

_RETRY_SECONDS = 0.2
_MAX_CONVERGED_SSE_RATIO = 2  # to the least-squares minimum


class Cause(StrEnum):
    NETWORK = "network"
    UNITS = "units"
    START = "start"
    RATE = "rate"
    DATA = "data"
    TRANSFER = "transfer"
    EPOCHS = "epochs"
    CONVERGENCE = "convergence"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    evidence: str  # its message is `reason.<evidence>`
    arguments: Mapping[str, object] = frozendict()
    verdict: Verdict | None = None


def _use_floats(problem: NetworkProblem) -> NetworkProblem:
    return problem if problem.is_discrete_layer else replace(problem, arithmetic=ArithmeticMode.FULL)


def count_retry_epochs(problem: NetworkProblem, seconds: float = _RETRY_SECONDS) -> int:
    return count_affordable_epochs(_use_floats(problem), seconds)


def retry_training(problem: NetworkProblem, epoch_count: int, runs_all_epochs: bool = False) -> TrainingRun:
    """Train with no worked steps, until the network learns or, with `runs_all_epochs`, for all the epochs."""
    return train_network(
        replace(
            _use_floats(problem),
            epochs=epoch_count if runs_all_epochs else None,
            max_epochs=epoch_count,
            worked_steps=0,
            final_weights=FinalWeights.LAST,
            defaulted_keys=problem.defaulted_keys - {DefaultedKey.DECIMALS},
        )
    )


def _find_conflicting_rows(data: Examples) -> tuple[int, int] | None:
    """Find the numbers of two rows with the same inputs and different targets."""
    assert data.targets is not None
    first_indices: dict[tuple[int, ...], int] = {}
    for index, inputs in enumerate(data.inputs.numerators):
        first_index = first_indices.setdefault(inputs, index)
        if data.targets.numerators[first_index] != data.targets.numerators[index]:
            return first_index + 1, index + 1
    return None


def _compute_conflict_sse(inputs: numpy.ndarray, targets: numpy.ndarray) -> float:
    """Return the least sse of any function: that of the targets about the mean of the rows with the same inputs."""
    _, group_indices, row_counts = numpy.unique(inputs, axis=0, return_inverse=True, return_counts=True)
    totals = numpy.zeros((len(row_counts), targets.shape[1]))
    numpy.add.at(totals, group_indices, targets)
    return float(((targets - (totals / row_counts[:, None])[group_indices]) ** 2).sum())


def _add_trained_bias(layer: Layer) -> Layer:
    return replace(
        layer, bias=(Fraction(0),) * layer.unit_count, train_bias=True, threshold=None, train_threshold=False
    )


def _diagnose_threshold_layer(problem: NetworkProblem, verdicts: tuple[Verdict, ...]) -> Iterator[Diagnosis]:
    if any(verdict.unreachable_row_index is not None for verdict in verdicts):
        return  # neither a bias nor a hidden layer would help, and the verdict names the cause
    layer = problem.layers[0]
    if not get_trained_offsets(problem):
        biased_problem = replace(problem, layers=(_add_trained_bias(layer),))
        retried = [decide_unit(biased_problem, verdict.unit) for verdict in verdicts if verdict.is_learnable is False]
        if all(verdict.is_learnable for verdict in retried):
            yield Diagnosis(
                Cause.NETWORK, "needs_bias" if layer.bias is None else "needs_free_bias", verdict=retried[0]
            )
        if combine_verdicts(retried) is not False:
            return
    yield Diagnosis(Cause.NETWORK, "needs_hidden_layer")


def _find_inseparable_classes(problem: NetworkProblem) -> Mapping[str, object] | None:
    targets = list(problem.data.targets or ())
    for (first, first_code), (second, second_code) in islice(combinations(problem.classes.items(), 2), 10):
        indices = [index for index, target in enumerate(targets) if target in (first_code, second_code)]
        if indices and (verdict := decide_separability(problem, problem.data.take_rows(indices))).is_learnable is False:
            row_numbers = [indices[constraint.row_index] + 1 for constraint, _ in verdict.contradiction]
            return {"first": first, "second": second, "rows": row_numbers}
    return None


def _diagnose_linear_network(run: TrainingRun) -> Iterator[Diagnosis]:
    """Yield proofs for a network whose boundaries, or whose outputs, are linear whatever its weights."""
    problem = run.problem
    data, (*hidden_layers, output) = problem.data, problem.layers
    if any(layer.activation is not Activation.LINEAR for layer in hidden_layers) or data.targets is None:
        return
    cause, prefix = (Cause.TRANSFER, "linear_") if hidden_layers else (Cause.NETWORK, "")
    # Where outputs tie along a flat stretch, the boundary of the largest one is not straight.
    has_linear_boundaries = data.targets.width == 1 or (problem.is_one_hot and not output.activation.definition.corners)
    if problem.requires_no_mistakes and has_linear_boundaries:
        if arguments := _find_inseparable_classes(problem):
            yield Diagnosis(cause, prefix + "inseparable", arguments)
    elif output.activation is Activation.LINEAR and problem.target_error is not None:
        inputs, targets = (
            numpy.array([(*row, 1.0) for row in data.inputs.to_floats()]),
            numpy.array(data.targets.to_floats()),
        )
        min_sse = float(((inputs @ numpy.linalg.lstsq(inputs, targets)[0] - targets) ** 2).sum())
        has_trained_bias = ParameterMode.TRAINED in problem.network.output.offset_modes.values()
        is_line_reachable = has_trained_bias and not hidden_layers
        if min_sse > 1.01 * problem.target_error + 1e-9:
            rows = _find_conflicting_rows(data)
            if rows and min_sse < 1.01 * _compute_conflict_sse(inputs, targets):  # so no other network fits better
                yield Diagnosis(Cause.DATA, "twins", {"first": rows[0], "second": rows[1]})
            else:
                yield Diagnosis(cause, prefix + "best_fit", {"sse": min_sse})
            if (last_sse := float(run.epochs[-1].sse)) > _MAX_CONVERGED_SSE_RATIO * min_sse and is_line_reachable:
                yield Diagnosis(Cause.CONVERGENCE, "above_best_fit", {"sse": last_sse})


def _redraw_weights(problem: NetworkProblem, seed: int, hidden_factor: int = 1) -> NetworkProblem:
    draw_weight = create_weight_sampler(seed, DEFAULT_WEIGHT_RANGE, problem.is_gradient)
    layers, input_count = [], problem.data.inputs.width
    for layer in problem.layers:
        factor = 1 if layer is problem.layers[-1] else hidden_factor
        unit_count = layer.unit_count * factor
        weights = tuple(tuple(draw_weight() for _ in range(input_count)) for _ in range(unit_count))
        bias = layer.bias and (
            tuple(draw_weight() for _ in range(unit_count)) if layer.train_bias else layer.bias * factor
        )
        layers.append(
            replace(layer, weights=weights, bias=bias, threshold=layer.threshold and layer.threshold * factor)
        )
        input_count = unit_count
    return replace(problem, layers=tuple(layers))


def _list_retries(problem: NetworkProblem) -> Iterator[tuple[Diagnosis, NetworkProblem]]:
    """Yield problems that differ from `problem` in one respect, each with the diagnosis if it learns."""
    for evidence, rate in (("larger_rate", problem.rate * 5), ("smaller_rate", problem.rate / 10)):
        yield Diagnosis(Cause.RATE, evidence, {"rate": rate}), replace(problem, rate=rate)
    if problem.is_gradient and (rate := choose_default_rate(problem)) < problem.rate / 10:
        yield Diagnosis(Cause.RATE, "smaller_rate", {"rate": rate}), replace(problem, rate=rate)
    for seed in (problem.seed + 1, problem.seed + 2):
        yield Diagnosis(Cause.START, "other_start", {"seed": seed}), _redraw_weights(problem, seed)
    hidden_layers = problem.layers[:-1]
    if hidden_layers and problem.topology.weight_count * 4 <= limits.WEIGHTS:
        unit_counts = [2 * layer.unit_count for layer in hidden_layers]
        yield Diagnosis(Cause.UNITS, "more_units", {"units": unit_counts}), _redraw_weights(problem, problem.seed, 2)
    if any(layer.activation.definition.is_rational for layer in hidden_layers):
        layers = (*(replace(layer, activation=Activation.TANH) for layer in hidden_layers), problem.layers[-1])
        yield Diagnosis(Cause.TRANSFER, "other_transfer"), replace(problem, layers=layers)
    if problem.is_gradient and any(layer.bias is None and layer.threshold is None for layer in problem.layers):
        yield (
            Diagnosis(Cause.NETWORK, "with_bias"),
            replace(problem, layers=tuple(map(_add_trained_bias, problem.layers))),
        )


def _diagnose_by_continuing(problem: NetworkProblem, epoch_count: int) -> list[Diagnosis] | None:
    """Return None if the longer run neither learns nor diverges."""
    # Rounding in the worked steps can move the epoch, so they are repeated where that is cheap.
    if problem.arithmetic is ArithmeticMode.HAND and problem.worked_steps <= choose_default_worked_steps(problem):
        run = train_network(replace(problem, epochs=None, max_epochs=epoch_count))
    else:
        run = retry_training(problem, epoch_count)
    if run.outcome.status is Status.LEARNED:
        return [Diagnosis(Cause.EPOCHS, "more_epochs", {"epoch": run.outcome.epoch})]
    return list(_diagnose_divergence(run, "later_stable_rate")) if run.outcome.status is Status.DIVERGED else None


def _diagnose_by_retrying(run: TrainingRun) -> list[Diagnosis]:
    problem, epoch_count = run.problem, count_retry_epochs(run.problem)
    can_continue = run.outcome.status is Status.STOPPED and epoch_count > len(run.epochs)
    if can_continue and (continued := _diagnose_by_continuing(problem, epoch_count)) is not None:
        return continued
    diagnoses: dict[Cause, Diagnosis] = {}
    for diagnosis, changed_problem in _list_retries(problem):
        # A wider network starts from other weights too, so it shows nothing if another start was enough.
        if diagnosis.cause not in diagnoses and not (diagnosis.cause is Cause.UNITS and Cause.START in diagnoses):
            outcome = retry_training(changed_problem, epoch_count).outcome
            if outcome.status is Status.LEARNED:
                diagnoses[diagnosis.cause] = replace(
                    diagnosis, arguments={**diagnosis.arguments, "epoch": outcome.epoch}
                )
    return list(diagnoses.values()) or [Diagnosis(Cause.UNKNOWN, "no_retry_learned", {"epochs": epoch_count})]


def _diagnose_divergence(run: TrainingRun, evidence: str) -> Iterator[Diagnosis]:
    problem, epoch = run.problem, run.outcome.epoch
    if not problem.is_gradient:
        return
    rate = min(choose_default_rate(problem), round_down_to_125(problem.rate / 5))
    if (
        retry_training(replace(problem, rate=rate), max(epoch, count_retry_epochs(problem))).outcome.status
        is not Status.DIVERGED
    ):
        yield Diagnosis(Cause.RATE, evidence, {"rate": rate, "epoch": epoch})
    if len(problem.layers) == 1 and not problem.topology.is_batch and problem.optimizer == OptimizerSettings():
        trained_count = list(problem.network.output.offset_modes.values()).count(ParameterMode.TRAINED)
        max_length = measure_squared_lengths(problem.data.inputs, False)[1] + trained_count
        numerator = 1 if problem.loss is Loss.SQUARED else 2
        if problem.rate * max_length > numerator:
            yield Diagnosis(Cause.RATE, "rate_bound", {"bound": float(numerator / max_length), "top": numerator})


def diagnose_run(run: TrainingRun, verdicts: tuple[Verdict, ...]) -> list[Diagnosis]:
    problem, status = run.problem, run.outcome.status
    if status is Status.LEARNED or problem.data.targets is None or not problem.is_trained:
        return []
    if status is Status.DIVERGED:
        return list(_diagnose_divergence(run, "stable_rate"))
    if problem.requires_no_mistakes and (rows := _find_conflicting_rows(problem.data)):
        return [Diagnosis(Cause.DATA, "twins", {"first": rows[0], "second": rows[1]})]
    if combine_verdicts(verdicts) is False:
        return list(_diagnose_threshold_layer(problem, verdicts))
    if problem.rule.traits.default_epochs:
        return []  # such a rule ignores its mistakes, so no retry is expected to correct them
    return (list(_diagnose_linear_network(run)) if problem.is_gradient else []) or _diagnose_by_retrying(run)
