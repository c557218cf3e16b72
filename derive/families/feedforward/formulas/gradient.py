"""The error terms δ = −∂E/∂S in their textbook forms. derivation.py proves each one."""

from collections.abc import Iterator

from derive.engine.losses import Loss
from derive.families.feedforward.formulas.stages import NetworkFormula, StageName, get_stage
from derive.families.feedforward.quantities import LayerQuantities, NetworkQuantities
from derive.symbolic.functions import f_prime
from derive.symbolic.quantity import Expr, j, k


def _list_slope_formulas(layer: LayerQuantities) -> Iterator[NetworkFormula]:
    """Yield the slope's own line, unless it has a form in terms of the output."""
    activation = layer.topology.activation.definition
    if activation.slope_from_output is None:
        stage, cases = get_stage(StageName.SLOPE, layer.label_number), activation.list_slope_cases(layer.get_argument())
        yield NetworkFormula(stage, layer.slope[j], cases, f_prime(layer.S[j]))


def get_slope(layer: LayerQuantities) -> Expr:
    slope_from_output = layer.topology.activation.definition.slope_from_output
    return layer.apply_gain(slope_from_output(layer.y[j])) if slope_from_output else layer.slope[j]


def list_output_delta_formulas(loss: Loss, network: NetworkQuantities) -> Iterator[NetworkFormula]:
    layer, e, y, factor = network.output, network.e, network.output.y, 2 if loss is Loss.SQUARED else 1
    if loss is Loss.CROSS_ENTROPY:
        value = layer.apply_gain(e[j])
    elif layer.topology.activation.definition.is_coupled:
        value = factor * y[j] * (e[j] - layer.sum_over_units(e[k] * y[k]))
    else:
        yield from _list_slope_formulas(layer)
        value = factor * e[j] * get_slope(layer)
    yield NetworkFormula.from_value(get_stage(StageName.DELTA, layer.label_number), layer.delta[j], value)


def list_hidden_delta_formulas(layer: LayerQuantities, next_layer: LayerQuantities) -> Iterator[NetworkFormula]:
    yield from _list_slope_formulas(layer)
    value = get_slope(layer) * next_layer.sum_over_units(next_layer.w[k, j] * next_layer.delta[k])
    yield NetworkFormula.from_value(get_stage(StageName.HIDDEN_DELTA, layer.label_number), layer.delta[j], value)
