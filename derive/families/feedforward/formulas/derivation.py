"""Derive a gradient rule for one network, and prove that the formulas it trains with are the gradient."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sympy import Derivative, Dummy, Sum, cancel, diff, evaluate, exp

from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.engine.optimizers.settings import UpdateRule
from derive.errors import DeriveError
from derive.families.feedforward.formulas.gradient import get_slope
from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.formulas.updates import get_companion
from derive.families.feedforward.options import UpdateMode
from derive.families.feedforward.quantities import RATE, LayerQuantities, NetworkQuantities, Role, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.quantity import Expr, Quantity, i, j, k

type Definitions = dict[Quantity, Expr]  # the value that the rule's formulas assign to each quantity


class Statement(NamedTuple):
    message_key: str  # of the sentence that introduces it
    layer: int
    chain: tuple[Expr, ...]  # equal expressions


def _prove_equal(claim: str, left: Expr, right: Expr) -> None:
    if cancel((left - right).doit().rewrite(exp)) != 0:
        raise DeriveError(f"SymPy could not prove the textbook form of {claim}, so no document was written.")


def _get_coupled_slope(output: Expr, differentiated_output: Expr) -> Expr:
    """Return the derivative of softmax's `output` by the sum of the unit that gives `differentiated_output`."""
    return output * (1 - output) if output == differentiated_output else -output * differentiated_output


def _prove_slope(activation: Activation) -> None:
    definition, z, other_z = activation.definition, Dummy(real=True), Dummy(real=True)
    assert definition.function is not None
    y, other_y = definition.function(z), definition.function(other_z)
    if definition.is_coupled:
        y, other_y = y / (y + other_y), other_y / (y + other_y)
        for output in (y, other_y):
            _prove_equal(activation, diff(output, z), _get_coupled_slope(output, y))
    elif definition.slope_from_output:
        _prove_equal(activation, diff(y, z), definition.slope_from_output(y))


def _get_definitions(topology: NetworkTopology) -> Definitions:
    plain_descent = replace(topology, update=UpdateMode.ONLINE, update_rule=UpdateRule(), shows_gradient=False)
    return {formula.quantity: formula.cases[0].value for formula in get_programs(plain_descent).formulas}


def _expand_element(definition: Expr, unit: int) -> Expr:
    return definition.doit().subs({j: unit, i: 1})


def _prove_output_delta(loss: Loss, network: NetworkQuantities, definitions: Definitions) -> None:
    output, units = network.output, range(1, network.output.topology.unit_count + 1)
    errors = {network.e[unit]: _expand_element(definitions[network.e], unit) for unit in units}
    by_output = {unit: diff(definitions[network.E].doit().subs(errors), output.y[unit]) for unit in units}
    is_coupled = output.topology.activation.definition.is_coupled
    if is_coupled:
        by_sum = sum(by_output[unit] * _get_coupled_slope(output.y[unit], output.y[1]) for unit in units)
    else:
        by_sum = by_output[1] * get_slope(output).subs(j, 1)
    difference = _expand_element(definitions[output.delta], 1).subs(errors) + by_sum
    if loss is Loss.CROSS_ENTROPY and is_coupled:
        difference = difference.subs(network.t[2], 1 - network.t[1])  # such targets add up to 1
    _prove_equal("the output error term", difference, 0)


@lru_cache(maxsize=32)
def _prove_formulas(topology: NetworkTopology) -> None:
    """Check the rule's own formulas, link by link, against SymPy's derivatives."""
    definitions, network = _get_definitions(topology), get_quantities(topology)
    _prove_output_delta(topology.loss, network, definitions)
    for layer, next_layer in zip(network.layers, [*network.layers[1:], None], strict=True):
        _prove_slope(layer.topology.activation)
        if next_layer:
            paths = (
                next_layer.delta[unit] * diff(_expand_element(definitions[next_layer.S], unit), layer.y[1])
                for unit in range(1, next_layer.topology.unit_count + 1)
            )
            expected_delta = get_slope(layer).subs(j, 1) * sum(paths)
            _prove_equal("the hidden error term", _expand_element(definitions[layer.delta], 1), expected_delta)
        for quantity in filter(definitions.__contains__, (layer.w, layer.b, layer.theta)):
            parameter = quantity.refs[0].symbol
            step = RATE.symbol * layer.delta[1] * diff(_expand_element(definitions[layer.S], 1), parameter)
            _prove_equal("the update", _expand_element(definitions[quantity], 1), parameter + step)


def prove_gradient(topology: NetworkTopology) -> None:
    """Raise DeriveError unless the formulas are the gradient. They are indexed, so two units stand for any number."""
    layers = (
        replace(layer, input_count=min(layer.input_count, 2), unit_count=min(layer.unit_count, 2))
        for layer in topology.layers
    )
    _prove_formulas(replace(topology, layers=tuple(layers)))


def _create_partial(top: Expr, bottom: Expr) -> Expr:
    return Derivative(top, bottom, evaluate=False)


def _differentiate_sum(weighted_sum: Expr, factor: Expr) -> Expr:
    """Differentiate a weighted sum by one `factor` of its general term."""
    (total,) = weighted_sum.atoms(Sum)
    with evaluate(True):
        return diff(total.function, factor)


def _state_slopes(layer: LayerQuantities) -> Iterator[Statement]:
    activation, y, left = layer.topology.activation.definition, layer.y, _create_partial(layer.y[j], layer.S[j])
    if activation.is_coupled:
        yield Statement("derivation.slope_coupled", layer.number, (left, _get_coupled_slope(y[j], y[j])))
        yield Statement(
            "derivation.slope_beside", layer.number, (_create_partial(y[k], layer.S[j]), _get_coupled_slope(y[k], y[j]))
        )
    elif activation.corners:
        yield Statement("derivation.slope_corners", layer.number, (left, get_slope(layer)))
    else:
        yield Statement(
            "derivation.slope",
            layer.number,
            (left, layer.apply_gain(activation.compute_derivative(layer.get_argument())), get_slope(layer)),
        )


def _state_output_layer(network: NetworkQuantities, definitions: Definitions) -> Iterator[Statement]:
    layer, loss = network.output, network.E.symbol
    y, total, weight = layer.y, layer.S[j], layer.w[j, i]
    with evaluate(True):
        loss_term = definitions[network.E].replace(Sum, lambda term, limits: term).subs(k, j).doit()
        error_slope = diff(definitions[network.e], y[j])
        by_output = diff(loss_term, y[j]) + error_slope * diff(loss_term, network.e[j])
    by_sum = _create_partial(loss, y[j]) * _create_partial(y[j], total)
    if layer.topology.activation.definition.is_coupled:
        by_sum = layer.sum_over_units(_create_partial(loss, y[k]) * _create_partial(y[k], total))
    descent = (
        -RATE.symbol * _create_partial(loss, weight),
        -RATE.symbol * (_create_partial(loss, total) * _create_partial(total, weight)),
    )
    yield Statement("derivation.loss", layer.number, (loss, definitions[network.E]))
    yield Statement("derivation.descent", layer.number, (get_companion(weight, Role.CHANGE), *descent))
    yield Statement(
        "derivation.input",
        layer.number,
        (_create_partial(total, weight), _differentiate_sum(definitions[layer.S], weight)),
    )
    yield Statement("derivation.by_output", layer.number, (_create_partial(loss, y[j]), by_output))
    yield from _state_slopes(layer)
    yield Statement(
        "derivation.delta",
        layer.number,
        (layer.delta[j], -_create_partial(loss, total), -by_sum, definitions[layer.delta]),
    )


def _state_hidden_layer(
    loss: Expr, layer: LayerQuantities, next_layer: LayerQuantities, definitions: Definitions
) -> Iterator[Statement]:
    output = layer.y[j]
    weight = _differentiate_sum(definitions[next_layer.S], layer.y[i]).xreplace({j: k, i: j})
    paths = next_layer.sum_over_units(_create_partial(loss, next_layer.S[k]) * _create_partial(next_layer.S[k], output))
    weighted_deltas = -next_layer.sum_over_units(weight * next_layer.delta[k])
    yield Statement("derivation.by_hidden", layer.number, (_create_partial(loss, output), paths, weighted_deltas))
    if layer.topology.activation != next_layer.topology.activation:
        yield from _state_slopes(layer)
    chain = (
        layer.delta[j],
        -_create_partial(loss, output) * _create_partial(output, layer.S[j]),
        definitions[layer.delta],
    )
    yield Statement("derivation.hidden_delta", layer.number, chain)


@lru_cache(maxsize=32)
def derive_rule(topology: NetworkTopology) -> tuple[Statement, ...]:
    """Derive the update from the loss, in a lecture's order. Each conclusion is taken from the proven formulas."""
    prove_gradient(topology)
    definitions, network = _get_definitions(topology), get_quantities(topology)
    weight = network.output.w[j, i]
    with evaluate(False):
        statements = list(_state_output_layer(network, definitions))
        for layer, next_layer in zip(network.layers[-2::-1], network.layers[::-1], strict=False):
            statements += _state_hidden_layer(network.E.symbol, layer, next_layer, definitions)
    (step,) = (term for term in definitions[network.output.w].args if term != weight)
    return (
        *statements,
        Statement("derivation.update", network.output.number, (get_companion(weight, Role.CHANGE), step)),
    )
