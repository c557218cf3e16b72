"""The formulas of the error function, of a layer's backward pass, and of the update."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product
from math import prod

from sympy import Add, Eq, S, Sum, evaluate

from derive.engine.activations import Activation
from derive.engine.losses import Loss, list_cross_entropy_cases
from derive.engine.optimizers.formulas import DEFAULT_STAGES
from derive.engine.unit_formulas import generate_descent_formulas, list_delta_cases
from derive.families.convolution.forward import get_element, get_window_element, list_window_operands
from derive.families.convolution.layers import Layer, LayerType, Pair, get_parameter_gradient
from derive.families.convolution.problem import create_targets
from derive.symbolic.formula import HIDDEN_STAGE, Formula, Stage
from derive.symbolic.functions import ArgMax
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, i, j, k, m, p, q

LOSS = Stage("loss", "role.loss", "loss")
LOSS_GRADIENT = Stage("loss_gradient", "convolution.stage.loss_gradient", "delta")
DELTA = Stage("delta", "role.delta", "delta")
PARAMETER_GRADIENT = Stage("gradient", "convolution.stage.gradient", "gradient", 3)
WINNER = Stage("winner", "convolution.stage.winner")
INPUT_GRADIENT = Stage("input_gradient", "convolution.stage.input_gradient", "delta")
UPDATE = DEFAULT_STAGES.update
ERROR = Quantity("loss", latex="E")


def _generate_loss_formulas(layers: tuple[Layer, ...], loss: Loss) -> Iterator[Formula]:
    layer = layers[-1]
    output, target = get_element(layer.output), get_element(create_targets(layers))
    units = [(index, 1, size) for index, size in zip((k, i, j), layer.shape, strict=False)][::-1]
    if loss is Loss.CROSS_ENTROPY:
        cases = list_cross_entropy_cases(layer.activation, get_element(layer.sum), output, target, units)
        yield Formula(LOSS, ERROR.symbol, cases)
        yield Formula.from_value(LOSS_GRADIENT, get_element(layer.delta), output - target)
        return
    squares, is_halved = Sum((target - output) ** 2, *units), loss is Loss.HALF_SQUARED
    yield Formula.from_value(LOSS, ERROR.symbol, S.Half * squares if is_halved else squares)
    gradient = output - target if is_halved else 2 * (output - target)
    yield Formula.from_value(LOSS_GRADIENT, get_element(layer.output_gradient), gradient)


@lru_cache(maxsize=32)
def build_loss_program(layers: tuple[Layer, ...], loss: Loss) -> Program:
    return Program(_generate_loss_formulas(layers, loss))


def _get_parameter_element(parameter: Quantity) -> Expr:
    return parameter[(k, m, p, q)[: len(parameter.shape)]]


def _generate_parameter_gradients(layer: Layer) -> Iterator[Formula]:
    delta, is_dense = get_element(layer.delta), layer.type is LayerType.DENSE
    weight_term = delta * (layer.input[m] if is_dense else get_window_element(layer, m))
    for parameter, term in zip(layer.parameters, (weight_term, delta), strict=False):
        value = term if is_dense else Sum(term, (j, 1, layer.shape[2]), (i, 1, layer.shape[1]))
        yield Formula.from_value(PARAMETER_GRADIENT, _get_parameter_element(get_parameter_gradient(parameter)), value)


def _generate_routed_gradients(layer: Layer, gradient: Quantity) -> Iterator[Formula]:
    """Add each gradient of a max-pool to the cell that won its window."""
    winner = replace(layer.create_quantity("winner", "r", layer.shape), is_discrete=True)
    yield Formula.from_value(HIDDEN_STAGE, get_element(gradient), S.Zero)
    for position in layer.positions:
        yield Formula.from_value(WINNER, winner[k, *position], ArgMax(*list_window_operands(layer, position)))
    for position in layer.positions:
        for number, cell in enumerate(layer.list_window_cells(position), 1):
            target, is_winner = gradient[k, *cell.position], Eq(winner[k, *position], number)
            yield Formula.from_value(INPUT_GRADIENT, target, target + layer.delta[k, *position], guard=(is_winner,))


def _generate_window_gradients(layer: Layer, gradient: Quantity) -> Iterator[Formula]:
    """Give each input cell a term for each window that covers it."""
    terms: dict[Pair, list[Expr]] = defaultdict(list)
    for position in layer.positions:
        for cell in layer.list_window_cells(position):
            delta = layer.delta[k, *position]
            terms[cell.position].append(delta if layer.type.is_pooling else delta * layer.weights[k, m, *cell.offset])
    for row, column in product(range(1, gradient.shape[1] + 1), range(1, gradient.shape[2] + 1)):
        total = Add(*terms[row, column])
        if layer.type.is_pooling:
            value = total if total is S.Zero else total / prod(layer.window.size)
            yield Formula.from_value(INPUT_GRADIENT, gradient[k, row, column], value)
        else:
            value = total if total is S.Zero else Sum(total, (k, 1, layer.shape[0]))
            yield Formula.from_value(INPUT_GRADIENT, gradient[m, row, column], value)


def _create_dense_gradient(layer: Layer, gradient: Quantity) -> Formula:
    indices, flat_index = (m, i, j)[: len(gradient.shape)], m if gradient.shape[0] > 1 else 1
    with evaluate(True):
        for index, size in zip(indices[1:], gradient.shape[1:], strict=True):
            flat_index = (flat_index - 1) * size + index
    value = Sum(layer.delta[k] * layer.weights[k, flat_index], (k, 1, layer.shape[0]))
    return Formula.from_value(INPUT_GRADIENT, gradient[indices], value)


def _generate_backward_formulas(layer: Layer, input_gradient: Quantity | None, has_delta: bool) -> Iterator[Formula]:
    if not has_delta and layer.activation is not Activation.LINEAR:
        cases = list_delta_cases(layer.activation, *map(get_element, (layer.output_gradient, layer.output, layer.sum)))
        yield Formula(DELTA, get_element(layer.delta), cases)
    if layer.parameters:
        yield from _generate_parameter_gradients(layer)
    if input_gradient is None:
        return
    if layer.type is LayerType.DENSE:
        yield _create_dense_gradient(layer, input_gradient)
    elif layer.type is LayerType.MAX_POOL:
        yield from _generate_routed_gradients(layer, input_gradient)
    else:
        yield from _generate_window_gradients(layer, input_gradient)


@lru_cache(maxsize=32)
def build_backward_program(layer: Layer, input_gradient: Quantity | None, has_delta: bool) -> Program:
    """`input_gradient` is None if no earlier layer is trained. With `has_delta` the loss has given the error terms."""
    return Program(_generate_backward_formulas(layer, input_gradient, has_delta))


@lru_cache(maxsize=32)
def build_update_program(layers: tuple[Layer, ...]) -> Program:
    parameters = [*layer.parameters for layer in layers]
    gradients = map(get_parameter_gradient, parameters)
    pairs = zip(map(_get_parameter_element, parameters), map(_get_parameter_element, gradients), strict=True)
    return Program(generate_descent_formulas(pairs))
