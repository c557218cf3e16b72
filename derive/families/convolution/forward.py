"""The formulas of a layer's forward pass.

The index k is an output channel or a unit, m an input channel, (i, j) an output cell and (p, q) a cell of the window.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import prod

from sympy import Ge, Le, Max, S, Sum, evaluate

from derive.engine.activations import Activation
from derive.engine.unit_formulas import create_activation_formula
from derive.families.convolution.layers import Layer, LayerType, Pair
from derive.symbolic.formula import HIDDEN_STAGE, Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, i, j, k, m, p, q

WINDOW = Stage("window", "convolution.stage.convolution", "sum", 3)
POOLING = Stage("pooling", "convolution.stage.pooling", "pooling")
DENSE_SUM = Stage("sum", "role.sum", "sum", 2)
ACTIVATION = Stage("activation", "role.transfer", "output")


def get_element(quantity: Quantity) -> Expr:
    """Return the general element of a vector, or of an array of channels."""
    return quantity[(k, i, j)[: len(quantity.shape)]]


def get_window_element(layer: Layer, channel: Expr) -> Expr:
    """Return the cell (p, q) of the window of the output cell (i, j)."""
    row_stride, column_stride = layer.window.stride
    with evaluate(True):
        return layer.input[channel, row_stride * (i - 1) + p, column_stride * (j - 1) + q]


def list_window_operands(layer: Layer, position: Pair) -> list[Expr]:
    return [layer.source[k, *cell.position] for cell in layer.list_window_cells(position)]


def _sum_window(layer: Layer, summand: Expr) -> Expr:
    rows, columns = layer.window.size
    return Sum(summand, (q, 1, columns), (p, 1, rows))


def _generate_input_formulas(layer: Layer) -> Iterator[Formula]:
    """Flatten or pad the source."""
    source, target = layer.source, layer.input
    if layer.type is LayerType.DENSE:
        for flat_ref, ref in zip(target.refs, source.refs, strict=True):
            yield Formula.from_value(HIDDEN_STAGE, flat_ref.symbol, ref.symbol)
        return
    (top, left), (_, rows, columns) = layer.window.padding, source.shape
    is_inside = (Ge(i, top + 1), Le(i, top + rows), Ge(j, left + 1), Le(j, left + columns))
    yield Formula.from_value(HIDDEN_STAGE, target[k, i, j], S.Zero)
    yield Formula.from_value(HIDDEN_STAGE, target[k, i, j], source[k, i - top, j - left], guard=is_inside)


def generate_sum_formulas(layer: Layer) -> Iterator[Formula]:
    """Yield the layer's values before the activation. Padding never wins a maximum, so each window has a formula."""
    target = get_element(layer.sum)
    if layer.type is LayerType.MAX_POOL:
        for position in layer.positions:
            yield Formula.from_value(POOLING, layer.sum[k, *position], Max(*list_window_operands(layer, position)))
    elif layer.type is LayerType.AVERAGE_POOL:
        yield Formula.from_value(
            POOLING, target, _sum_window(layer, get_window_element(layer, k)) / prod(layer.window.size)
        )
    else:
        is_dense = layer.type is LayerType.DENSE
        if is_dense:
            total = Sum(layer.weights[k, m] * layer.input[m], (m, 1, layer.input.shape[0]))
        else:
            products = _sum_window(layer, layer.weights[k, m, p, q] * get_window_element(layer, m))
            total = Sum(products, (m, 1, layer.input.shape[0]))
        yield Formula.from_value(
            DENSE_SUM if is_dense else WINDOW, target, total + layer.bias[k] if layer.has_bias else total
        )


def _generate_forward_formulas(layer: Layer) -> Iterator[Formula]:
    if layer.input is not layer.source:
        yield from _generate_input_formulas(layer)
    yield from generate_sum_formulas(layer)
    if layer.activation is not Activation.LINEAR:
        output, total = get_element(layer.output), get_element(layer.sum)
        yield create_activation_formula(ACTIVATION, layer.activation, output, total, m)


@lru_cache(maxsize=32)
def build_forward_program(layer: Layer) -> Program:
    return Program(_generate_forward_formulas(layer))
