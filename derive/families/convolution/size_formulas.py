"""The formulas of a layer's output size and parameter count."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from sympy import Add, S

from derive.families.convolution.layers import Layer, LayerType, build_output_length, build_parameter_count
from derive.symbolic.formula import HIDDEN_STAGE, Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, QuantityKind, QuantityRef

CHANNELS = Stage("channels", "convolution.stage.shape", "shape")
LENGTH = Stage("length", "convolution.stage.shape", "shape", 2)
COUNT = Stage("count", "convolution.stage.parameters", "parameters", 2)
TOTAL = replace(COUNT, label_key="convolution.stage.total")  # it shares the marks of the counts


def _create_count(name: str, latex: str, kind: QuantityKind = QuantityKind.INTERMEDIATE) -> Quantity:
    return Quantity(name, (), kind, latex, is_discrete=True)


def _create_window_pair(letter: str) -> tuple[Quantity, ...]:
    return tuple(_create_count(f"{letter}_{axis}", f"{letter}_{{{axis}}}", QuantityKind.INPUT) for axis in "hw")


_AXES = {"channels": "C", "rows": "H", "columns": "W"}
INPUT_SHAPE = tuple(_create_count(f"input_{name}", rf"{letter}_{{\text{{in}}}}") for name, letter in _AXES.items())
OUTPUT_SHAPE = tuple(_create_count(name, letter) for name, letter in _AXES.items())
SIZE, STRIDE, PADDING = map(_create_window_pair, "ksp")
UNIT_COUNT = _create_count("unit_count", "n", QuantityKind.INPUT)  # of filters or units
PARAMETER_COUNT = _create_count("parameters", "P")
TOTAL_COUNT = _create_count("total", r"P_{\text{total}}")


def _get_stored_count(layer: Layer) -> Quantity:
    return _create_count(f"parameters{layer.number}", f"P_{{{layer.number}}}")


def bind_geometry(layer: Layer) -> dict[QuantityRef, Fraction | int]:
    """Return what the problem states of `layer`, and for the first layer the image's shape."""
    numbers = dict(zip((*SIZE, *STRIDE, *PADDING), [*pair for pair in layer.window], strict=True))
    numbers[UNIT_COUNT] = layer.shape[0]
    if layer.number == 1:
        numbers |= zip(INPUT_SHAPE, layer.source.shape, strict=False)
    return {quantity.get_ref(): number for quantity, number in numbers.items()}


def build_weights_per_unit(layer: Layer) -> Expr:
    channels, rows, columns = (quantity.symbol for quantity in INPUT_SHAPE)
    if layer.type is LayerType.CONVOLUTION:
        return SIZE[0].symbol * SIZE[1].symbol * channels
    return channels * rows * columns if len(layer.source.shape) > 1 else channels


def _generate_size_formulas(layer: Layer) -> Iterator[Formula]:
    channel_count = INPUT_SHAPE[0] if layer.type.is_pooling else UNIT_COUNT
    yield Formula.from_value(CHANNELS, OUTPUT_SHAPE[0].symbol, channel_count.symbol)
    if layer.type is not LayerType.DENSE:
        for length, *operands in zip(OUTPUT_SHAPE[1:], INPUT_SHAPE[1:], SIZE, STRIDE, PADDING, strict=True):
            yield Formula.from_value(LENGTH, length.symbol, build_output_length(*(q.symbol for q in operands)))
    count = build_parameter_count(build_weights_per_unit(layer), UNIT_COUNT.symbol, layer.has_bias)
    yield Formula.from_value(COUNT, PARAMETER_COUNT.symbol, S.Zero if layer.type.is_pooling else count)
    yield Formula.from_value(HIDDEN_STAGE, _get_stored_count(layer).symbol, PARAMETER_COUNT.symbol)
    for next_input, output in list(zip(INPUT_SHAPE, OUTPUT_SHAPE, strict=True))[: len(layer.shape)]:
        yield Formula.from_value(HIDDEN_STAGE, next_input.symbol, output.symbol)


@lru_cache(maxsize=256)
def build_size_program(layer: Layer) -> Program:
    return Program(_generate_size_formulas(layer))


@lru_cache(maxsize=64)
def build_total_program(layers: Sequence[Layer]) -> Program:
    counts = [_get_stored_count(layer).symbol for layer in layers if layer.parameters]
    return Program([Formula.from_value(TOTAL, TOTAL_COUNT.symbol, Add(*counts, evaluate=False))])
