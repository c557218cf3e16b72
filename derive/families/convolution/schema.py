"""The keys of a convolution problem, as written."""

from enum import StrEnum
from fractions import Fraction
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, PlainValidator

from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import (
    Bias,
    Positive,
    Schema,
    convert_to_bounded_list,
    convert_to_list,
    is_sequence,
    parse_choice,
    parse_integer,
    validate_choice,
    validate_integer,
)
from derive.families.convolution.layers import LayerType, Pair, Shape
from derive.tabular.numbers import looks_numeric, parse_number

MAX_LAYERS = 60
MAX_LENGTH = 1_000_000  # of any axis, and of any count of filters or units
MAX_ARRAY_SIZE = 100_000  # numbers in an image, or in the weights of a network that is evaluated
_ACTIVATIONS = [activation for activation in Activation if not activation.definition.is_threshold]


class PaddingMode(StrEnum):
    VALID = "valid"
    SAME = "same"


class Array(NamedTuple):
    shape: Shape
    numbers: tuple[Fraction, ...]  # in row-major order

    def extend_shape(self, rank: int) -> Shape:
        """Return the shape with the outer levels of one that were left out."""
        return (1,) * (rank - len(self.shape)) + self.shape


def _parse_array(value: object, axis_names: tuple[str, ...]) -> Array:
    entries: list[Any] = [convert_to_list(value)]
    shape: list[int] = []
    while any(map(is_sequence, entries)):
        if len(shape) == len(axis_names):
            layout = "".join(f"[{name}]" for name in axis_names)
            raise ValueError(f"its lists are nested too deeply. Give it as {layout}.")
        if not all(map(is_sequence, entries)):
            raise ValueError(f"numbers and lists are mixed at depth {len(shape)}. Check its brackets.")
        lengths = dict.fromkeys(map(len, entries))
        if len(lengths) > 1 or 0 in lengths:
            found = " and ".join(map(str, list(lengths)[:2]))
            raise ValueError(f"its lists at depth {len(shape) + 1} need the same length above 0, but have {found}.")
        shape += lengths
        entries = convert_to_bounded_list([*convert_to_list(entry) for entry in entries], MAX_ARRAY_SIZE)
    return Array(tuple(shape), tuple(map(parse_number, entries)))


def _validate_array(*axis_names: str) -> PlainValidator:
    return PlainValidator(lambda value: _parse_array(value, axis_names))


def _parse_pair(value: object, minimum: int) -> Pair:
    entries = convert_to_list(value)
    if len(entries) not in (1, 2):
        raise ValueError(f"{len(entries)} numbers are given. Give one, or two as [rows, columns].")
    return parse_integer(entries[0], minimum, MAX_LENGTH), parse_integer(entries[-1], minimum, MAX_LENGTH)


def _parse_padding(value: object) -> Pair | PaddingMode:
    if isinstance(value, str) and not looks_numeric(value):
        return parse_choice(value, PaddingMode)
    return _parse_pair(value, 0)


def _parse_shape(value: object) -> Shape:
    entries = convert_to_list(value)
    if not 1 <= len(entries) <= 3:
        raise ValueError(f"{len(entries)} numbers are given. Give [channels, rows, columns] or [size].")
    shape = tuple(parse_integer(entry, 1, MAX_LENGTH) for entry in entries)
    return (1, *shape) if len(shape) == 2 else shape


Length = Annotated[int, validate_integer(1, MAX_LENGTH)]
PositivePair = Annotated[Pair, PlainValidator(lambda value: _parse_pair(value, 1))]
Maps = Annotated[Array, _validate_array("channel", "row", "column")]


class DataSpec(Schema):
    image: Maps | None = Field(None, description="The input, as [channel][row][column].")
    shape: Annotated[Shape, PlainValidator(_parse_shape)] | None = Field(
        None, description="Without an image: [channels, rows, columns] or [size]."
    )
    targets: Maps | None = Field(None, description="The last layer's targets, for one gradient step.")


class LayerSpec(Schema):
    type: Annotated[LayerType, validate_choice(LayerType)] = Field(description="The kind of layer.")
    kernels: Annotated[Array, _validate_array("filter", "channel", "row", "column")] | None = Field(
        None, description="A convolution's kernels, as [filter][channel][row][column]."
    )
    filters: Length | None = Field(None, description="The number of filters, if the kernels are not given.")
    size: PositivePair | None = Field(None, description="The window's size: a number or [rows, columns].")
    stride: PositivePair | None = Field(None, description="How far the window moves: 1, or for pooling its size.")
    padding: Annotated[Pair | PaddingMode, PlainValidator(_parse_padding)] | None = Field(
        None, description="The cells added on each side: a number, [rows, columns], same or valid."
    )
    weights: Annotated[Array, _validate_array("unit", "input")] | None = Field(
        None, description="A dense layer's weights, a row for each unit."
    )
    units: Length | None = Field(None, description="The number of units, if the weights are not given.")
    bias: Bias | None = Field(None, description="A number for each filter or unit, or false.")
    activation: Annotated[Activation, validate_choice(_ACTIVATIONS)] = Field(
        Activation.LINEAR, description="The function that is applied to each value."
    )


class ConvolutionSpec(ProblemSpec):
    data: DataSpec = Field(description="The image, or only its shape.")
    layer: Annotated[
        tuple[LayerSpec, ...], BeforeValidator(lambda value: convert_to_bounded_list(value, MAX_LAYERS))
    ] = Field(description="The layers, from the image onwards.")
    rate: Positive | None = Field(None, description="The learning rate of the gradient step. The default is 0.1.")
    loss: Annotated[Loss, validate_choice(Loss)] | None = Field(None, description="The error function.")
