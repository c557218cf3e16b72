"""The forward pass, the error and the loss."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Eq, Ge, Gt, Integer, Le, Lt, Ne, S, Sum, exp

from derive.engine.activations import Activation
from derive.engine.losses import Loss, list_cross_entropy_cases
from derive.families.feedforward.formulas.stages import NetworkFormula, StageName, get_stage
from derive.families.feedforward.options import ParameterMode
from derive.families.feedforward.quantities import LayerQuantities, NetworkQuantities
from derive.symbolic.formula import Case
from derive.symbolic.functions import ArgMax, f
from derive.symbolic.quantity import i, j, k


def build_weighted_sum(layer: LayerQuantities) -> NetworkFormula:
    total = Sum(layer.w[j, i] * layer.x[i], (i, 1, layer.topology.input_count))
    if layer.topology.bias is not ParameterMode.ABSENT:
        total = total + layer.b[j]
    if layer.topology.threshold is ParameterMode.TRAINED:
        total = total - layer.theta[j]
    return NetworkFormula.from_value(get_stage(StageName.SUM, layer.label_number), layer.S[j], total)


def _list_threshold_cases(layer: LayerQuantities) -> tuple[Case, ...]:
    low, high = map(Integer, layer.topology.activation.definition.levels)
    if layer.topology.has_dead_zone:
        z, d = layer.get_argument(), layer.zone.symbol
        return Case(high, (Gt(z, d),)), Case(Integer(0), (Le(-d, z), Le(z, d))), Case(low, (Lt(z, -d),))
    total, tie = layer.S[j], layer.topology.at_threshold
    edge = layer.theta[j] if layer.topology.threshold is ParameterMode.FIXED else Integer(0)
    above = Case(high, ((Ge if tie == high else Gt)(total, edge),))
    below = Case(low, ((Le if tie == low else Lt)(total, edge),))
    return (above, below) if tie in (low, high) else (above, Case(Integer(tie), (Eq(total, edge),)), below)


def build_transfer(layer: LayerQuantities, is_hidden: bool = False) -> NetworkFormula:
    activation, stable_form = layer.topology.activation.definition, None
    stage = get_stage(StageName.TRANSFER, layer.label_number)
    if activation.function is None and activation.is_coupled:
        winner = layer.winner.symbol
        return NetworkFormula(stage, layer.y[j], (Case(S.One, (Eq(winner, j),)), Case(S.Zero, (Ne(winner, j),))))
    if activation.function is None:
        cases = _list_threshold_cases(layer)
    elif activation.is_coupled:
        total = layer.sum_over_units(activation.function(layer.get_argument(k)))
        cases = (Case(activation.function(layer.get_argument()) / total),)
        stable_form = 1 / layer.sum_over_units(exp(layer.get_argument(k) - layer.get_argument()))
    else:
        cases = (Case(activation.function(layer.get_argument())),)
    is_identity = cases[0].value == layer.S[j]
    return NetworkFormula(
        replace(stage, heading_key="column.hidden") if is_hidden else stage,
        layer.y[j],
        cases,
        None if is_identity else f(layer.S[j]),
        stable_form=stable_form,
    )


def list_forward_formulas(network: NetworkQuantities, has_targets: bool) -> Iterator[NetworkFormula]:
    """Yield each layer's sums and outputs, then the error if there are targets."""
    for layer in network.layers:
        yield build_weighted_sum(layer)
        if layer.topology.activation is Activation.ARGMAX:
            scores = (layer.get_argument(Integer(unit)) for unit in range(1, layer.topology.unit_count + 1))
            yield NetworkFormula.from_value(
                get_stage(StageName.TRANSFER, layer.label_number), layer.winner.symbol, ArgMax(*scores)
            )
        yield build_transfer(layer, layer is not network.output)
    if has_targets:
        yield NetworkFormula.from_value(get_stage(StageName.ERROR), network.e[j], network.t[j] - network.output.y[j])


def build_loss(loss: Loss, network: NetworkQuantities) -> NetworkFormula:
    output = network.output
    cases: tuple[Case, ...]
    if loss is Loss.CROSS_ENTROPY:
        activation, units = output.topology.activation, [(k, 1, output.topology.unit_count)]
        cases = list_cross_entropy_cases(activation, output.get_argument(k), output.y[k], network.t[k], units)
    else:
        total = output.sum_over_units(network.e[k] ** 2)
        cases = (Case(S.Half * total if loss is Loss.HALF_SQUARED else total),)
    return NetworkFormula(get_stage(StageName.LOSS), network.E.symbol, cases, is_display_only=True)
