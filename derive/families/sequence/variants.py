"""Draw a student's numbers, and reject those that make the work trivial or ambiguous."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Annotated

from pydantic import Field

from derive.engine.activations import Activation
from derive.engine.plan import Values
from derive.engine.schema_fields import Listed, Positive, create_key_error
from derive.engine.variants import NumberRange, Rejection, VaryOptions
from derive.families.sequence.attention.formulas import Head
from derive.families.sequence.attention.problem import AttentionProblem
from derive.families.sequence.problem import SequenceProblem
from derive.families.sequence.recurrent.backward import RATE
from derive.families.sequence.recurrent.problem import RecurrentProblem
from derive.symbolic.quantity import Quantity

_RECURRENT_WEIGHTS = NumberRange(min=Fraction(-9, 10), max=Fraction(9, 10))
_ATTENTION_WEIGHTS = NumberRange(min=Fraction(-1), max=Fraction(1), step=Fraction(1, 2))
_SATURATING_ACTIVATIONS = (Activation.TANH, Activation.SIGMOID, Activation.BIPOLAR_SIGMOID)
_SATURATED_SUM, _SATURATED_WEIGHT = 4, 0.99

_MOSTLY_ZERO = Rejection("In most over half of a matrix is 0: change `weights` or `inputs`.")
_SATURATED = Rejection("In most the activations saturate: narrow `weights` or `inputs`.")
_AT_CORNER = Rejection("In most a sum is at a corner or a jump of its activation: use a finer `step`.")
_SYMMETRIC = Rejection("In most a matrix equals its transpose, which hides a mistake: widen `weights`.")
_TIED = Rejection("In most a token has two equal highest scores: widen `weights` or `inputs`.")


class SequenceVaryOptions(VaryOptions):
    weights: NumberRange | None = Field(
        default=None, description="Every weight matrix. It varies if nothing else does."
    )
    bias: NumberRange | None = Field(default=None, description="The biases of an RNN or an LSTM.")
    inputs: NumberRange | None = Field(default=None, description="The sequence.")
    rate: Annotated[tuple[Positive, ...], Listed] = Field(default=(), description="The rates to choose from.")


def _list_parameters(problem: SequenceProblem, rank: int) -> list[Quantity]:
    return [parameter for parameter in problem.parameters if len(parameter.shape) == rank]


def check_options(problem: SequenceProblem, options: SequenceVaryOptions) -> None:
    if options.rate and RATE.get_ref() not in problem.numbers:
        raise create_key_error(("vary", "rate"), "the problem has no `rate`, so no weight is updated. Remove it.")
    if options.bias and not _list_parameters(problem, 1):
        raise create_key_error(("vary", "bias"), "no layer has a `bias`. Remove it.")


def _is_mostly_zero(numbers: Sequence[object]) -> bool:
    return 2 * numbers.count(0) > len(numbers)


def _is_symmetric(matrix: Quantity, values: Values) -> bool:
    return matrix.shape[0] > 1 and all(
        values[ref].number == values[matrix.get_ref(*reversed(ref.indices))].number for ref in matrix.refs
    )


def draw_variant[P: SequenceProblem](problem: P, options: SequenceVaryOptions, rng: Random) -> P | Rejection:
    default_weights = _ATTENTION_WEIGHTS if isinstance(problem, AttentionProblem) else _RECURRENT_WEIGHTS
    weights = options.weights or (None if options.inputs or options.bias else default_weights)
    ranges = {problem.inputs: options.inputs} | dict.fromkeys(_list_parameters(problem, 2), weights)
    ranges |= dict.fromkeys(_list_parameters(problem, 1), options.bias)
    numbers = dict(problem.numbers)
    for quantity, number_range in ranges.items():
        if number_range:
            drawn_numbers = number_range.draw_values(len(quantity.refs), rng)
            if len(quantity.shape) == 2 and _is_mostly_zero(drawn_numbers):
                return _MOSTLY_ZERO
            numbers |= zip(quantity.refs, drawn_numbers, strict=True)
    if options.rate:
        numbers[RATE.get_ref()] = rng.choice(options.rate)
    return replace(problem, numbers=frozendict(numbers))


def _list_numbers(quantities: Iterable[Quantity], values: Values) -> list[float]:
    return [float(values[ref].number) for quantity in quantities for ref in quantity.refs]


def check_recurrent_variant(problem: RecurrentProblem, values: Values) -> Rejection | None:
    network = problem.network
    for layer in network.layers:
        sums, definition = _list_numbers([network.get_history(layer.sum)], values), layer.activation.definition
        corners = (0,) if definition.is_threshold else definition.corners if network.loss else ()
        if any(total in corners for total in sums):
            return _AT_CORNER
        saturated_count = sum(abs(total) > _SATURATED_SUM for total in sums)
        if layer.activation in _SATURATING_ACTIVATIONS and 4 * saturated_count > len(sums):
            return _SATURATED
    gradients = [parameter.gradient for parameter in problem.parameters if network.loss]
    groups = ([network.get_history(network.hidden)], gradients)
    return _MOSTLY_ZERO if any(_is_mostly_zero(_list_numbers(group, values)) for group in groups) else None


def check_attention_variant(head: Head, values: Values) -> Rejection | None:
    if _is_symmetric(head.scores, values):
        return _SYMMETRIC
    if any(_is_mostly_zero(_list_numbers([matrix], values)) for matrix in (head.scores, head.outputs)):
        return _MOSTLY_ZERO
    rows = [[value.number for value in row] for row in head.attention.collect_values(values)]
    if any(row.count(max(row)) > 1 for row in rows):
        return _TIED
    free_rows = rows[1:] if head.is_causal or len(rows) == 1 else rows
    return _SATURATED if 4 * sum(max(row) > _SATURATED_WEIGHT for row in free_rows) > len(free_rows) else None
