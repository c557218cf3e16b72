"""The learning rate, the decimals and the stopping rule of a problem that gives none."""

from fractions import Fraction
from operator import mul

from derive import limits
from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.engine.optimizers.settings import Optimizer
from derive.families.feedforward.options import Rule, UpdateMode
from derive.families.feedforward.problem import NetworkProblem
from derive.tabular.decimals import find_leading_digit, round_down_to_125
from derive.tabular.matrix import Matrix


def measure_squared_lengths(inputs: Matrix, has_bias: bool) -> tuple[Fraction, Fraction]:
    """Return the mean and the largest ‖x‖², with a bias counted as an input of 1."""
    lengths, scale = [sum(map(mul, row, row)) for row in inputs.numerators], inputs.denominator**2
    return Fraction(sum(lengths), scale * len(lengths)) + has_bias, Fraction(max(lengths), scale) + has_bias


def choose_default_rate(problem: NetworkProblem) -> Fraction:
    if not problem.is_gradient:
        return Fraction(1) if problem.rule is Rule.HEBB else Fraction(1, 2)
    if problem.optimizer.optimizer.is_adaptive:  # each step is about as large as the rate, whatever the gradient
        return Fraction(1, 10) if problem.optimizer.optimizer is Optimizer.ADAGRAD else Fraction(1, 100)
    (mean_length, max_length), row_count = measure_squared_lengths(problem.data.inputs, True), len(problem.data)
    # `stable_rate` keeps one step from overshooting. `epoch_rate` bounds how far a pass moves the weights, since in a
    # file sorted by class the last class would otherwise undo the others.
    if (
        all(layer.activation is Activation.SIGMOID for layer in problem.layers)
        and problem.loss is not Loss.CROSS_ENTROPY
    ):
        stable_rate, epoch_rate = min(Fraction(1, 2), 4 / mean_length), Fraction(150)
    elif len(problem.layers) == 1 and problem.layers[0].activation.definition.high is None:
        stable_rate, epoch_rate = min(Fraction(1, 10), 1 / max_length), Fraction(1, 2)
    else:
        max_width = max(len(layer.weights[0]) for layer in problem.layers[1:] or problem.layers)
        stable_rate, epoch_rate = min(Fraction(1, 10), 1 / mean_length, Fraction(1, max_width)), Fraction(5)
    rates = {
        UpdateMode.ONLINE: min(stable_rate, epoch_rate / row_count),
        UpdateMode.BATCH_SUM: stable_rate * Fraction(min(4, row_count), row_count),
        UpdateMode.BATCH_MEAN: stable_rate,
    }
    return round_down_to_125(
        rates[problem.update] * (1 - problem.momentum) / (2 if problem.loss is Loss.SQUARED else 1)
    )


def _find_max_magnitude(matrix: Matrix) -> Fraction:
    return Fraction(matrix.max_numerator, matrix.denominator)


def choose_default_decimals(problem: NetworkProblem) -> int:
    """Return decimals that keep three significant digits of a weight that maps the largest input to the largest target.

    Small targets or large inputs need small weights, which would otherwise be rounded to 0 in the final network.
    """
    assert problem.data.targets is not None
    output_scale = _find_max_magnitude(problem.data.targets) or Fraction(1)
    if len(problem.layers) > 1:  # hidden outputs are about 1, whatever the targets
        output_scale = min(output_scale, Fraction(1))
    weight_scale = output_scale / max(Fraction(1), _find_max_magnitude(problem.data.inputs))
    return max(problem.decimals, min(limits.DECIMALS, find_leading_digit(weight_scale) + 2))


def choose_default_target_error(problem: NetworkProblem) -> Fraction | None:
    """For classes, require outputs within about a tenth of their gap; otherwise a thousandth of the variation."""
    targets = problem.data.targets
    assert targets is not None
    if problem.classes:
        if problem.layers[-1].activation.definition.high is None:
            return None  # a straight line cannot come close to two levels, only to the right side of them
        low, high = problem.levels
        return len(targets) * targets.width * (high - low) ** 2 / 100
    columns = zip(*targets.numerators, strict=True)
    variation = sum(sum(n * n for n in column) - Fraction(sum(column) ** 2, len(column)) for column in columns)
    return round_down_to_125(Fraction(variation, 1000 * targets.denominator**2) or Fraction(len(targets), 10_000))
