"""The formulas of backpropagation through time. An error term is the derivative of the error by a weighted sum."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from sympy import Add, S, Sum, evaluate

from derive.engine.losses import Loss, list_cross_entropy_cases
from derive.engine.optimizers.formulas import DEFAULT_STAGES, DEFAULT_SYMBOLS
from derive.engine.unit_formulas import generate_descent_formulas, list_delta_cases
from derive.families.sequence.notation import SequenceQuantity, t
from derive.families.sequence.recurrent.forward import generate_history_copies
from derive.families.sequence.recurrent.network import Layer, Network
from derive.symbolic.formula import HIDDEN_STAGE, Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, j, k

LOSS = Stage("loss", "role.loss", "loss")
DENSE_DELTA = Stage("dense_delta", "sequence.stage.dense_delta", "delta")
STATE_GRADIENT = Stage("state_gradient", "sequence.stage.state_gradient", "delta", 2)
DELTA = Stage("delta", "role.delta", "delta")
GRADIENT = Stage("gradient", "sequence.stage.gradient", "gradient", 3)
UPDATE = DEFAULT_STAGES.update
ERROR, RATE = Quantity("loss", latex="E"), DEFAULT_SYMBOLS.rate


def _generate_loss_formulas(network: Network) -> Iterator[Formula]:
    units, times = (j, 1, network.output.shape[0]), (t, network.first_target_time, network.step_count)
    with evaluate(True):
        target = network.targets[t - network.first_target_time + 1, j]
    output, layer = network.get_history(network.output)[t, j], network.layers[-1]
    if network.loss is Loss.CROSS_ENTROPY:
        total = network.get_history(layer.sum)[t, j]
        cases = list_cross_entropy_cases(layer.activation, total, output, target, [units], [times])
        yield Formula(LOSS, ERROR.symbol, cases)
    else:
        squares = Sum((output - target) ** 2, units, times)
        yield Formula.from_value(LOSS, ERROR.symbol, S.Half * squares if network.loss is Loss.HALF_SQUARED else squares)


def _create_delta_formula(layer: Layer, stage: Stage, output_gradient: Expr) -> Formula:
    cases = list_delta_cases(layer.activation, output_gradient, layer.output[j], layer.sum[j])
    return Formula(stage, layer.delta[j], cases)


def _propagate_delta(weights: SequenceQuantity, delta: SequenceQuantity) -> Expr:
    return Sum(weights[k, j] * delta[k], (k, 1, *delta.shape))


def _generate_backward_formulas(network: Network, time: int) -> Iterator[Formula]:
    (recurrent,), hidden = network.recurrent_layers, network.hidden
    has_target = time >= network.first_target_time
    dense_layers, terms = network.dense_layers if has_target else (), []
    for vector in network.forward_vectors:
        yield Formula.from_value(HIDDEN_STAGE, vector[j], network.get_history(vector)[time, j])
    if has_target:
        difference = network.output[j] - network.target[j]
        gradient = 2 * difference if network.loss is Loss.SQUARED else difference
        for layer in reversed(dense_layers):
            stage = replace(DENSE_DELTA, layer=layer.number)
            if network.loss is Loss.CROSS_ENTROPY and layer.output is network.output:
                yield Formula.from_value(stage, layer.delta[j], gradient)
            else:
                yield _create_delta_formula(layer, stage, gradient)
            gradient = _propagate_delta(layer.weights, layer.delta)
        terms.append(gradient)
    if time < network.step_count and recurrent.recurrent_weights:
        next_delta = recurrent.delta.shift_time(1)
        yield Formula.from_value(HIDDEN_STAGE, next_delta[j], recurrent.delta[j])
        terms.append(_propagate_delta(recurrent.recurrent_weights, next_delta))
    yield Formula.from_value(STATE_GRADIENT, hidden.gradient[j], Add(*terms))
    yield _create_delta_formula(recurrent, DELTA, hidden.gradient[j])
    yield from generate_history_copies(network, [layer.delta for layer in (recurrent, *dense_layers)], time)


def _generate_gradient_formulas(network: Network) -> Iterator[Formula]:
    for layer in network.layers:
        delta = network.get_history(layer.delta)[t, j]
        times = (t, 1 if layer.recurrent_weights else network.first_target_time, network.step_count)
        sources = {layer.weights: layer.source, layer.recurrent_weights: network.hidden.shift_time(-1)}
        for parameter in layer.parameters.values():
            term = delta * network.get_history(sources[parameter])[t, k] if parameter in sources else delta
            yield Formula.from_value(GRADIENT, parameter.gradient.element, Sum(term, times))


@lru_cache(maxsize=32)
def build_loss_program(network: Network) -> Program:
    return Program(_generate_loss_formulas(network))


@lru_cache(maxsize=256)
def build_backward_program(network: Network, time: int) -> Program:
    return Program(_generate_backward_formulas(network, time))


def build_general_program(network: Network) -> Program:
    """Build the backward step of a time step that has both a target and a successor, to state the rule."""
    return build_backward_program(replace(network, step_count=2, first_target_time=1), 1)


@lru_cache(maxsize=32)
def build_gradient_program(network: Network) -> Program:
    return Program(_generate_gradient_formulas(network))


@lru_cache(maxsize=32)
def build_update_program(network: Network) -> Program:
    parameters = (*layer.parameters.values() for layer in network.layers)
    pairs = ((parameter.element, parameter.gradient.element) for parameter in parameters)
    return Program(generate_descent_formulas(pairs))
