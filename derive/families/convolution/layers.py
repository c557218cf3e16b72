"""A layer's geometry and its quantities. A layer holds no weights, so programs are cached by it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from sympy import Integer, floor

from derive.engine.activations import Activation
from derive.symbolic.quantity import Expr, Quantity, QuantityKind

type Shape = tuple[int, ...]  # (channels, rows, columns), or (size,)
type Pair = tuple[int, int]  # along the rows, then along the columns


class LayerType(StrEnum):
    CONVOLUTION = "convolution"
    MAX_POOL = "max-pool"
    AVERAGE_POOL = "average-pool"
    DENSE = "dense"

    @property
    def is_pooling(self) -> bool:
        return self in (LayerType.MAX_POOL, LayerType.AVERAGE_POOL)


def build_output_length(length: Expr, size: Expr, stride: Expr, padding: Expr) -> Expr:
    """Build the number of windows along one axis, from symbols or from SymPy integers."""
    return floor((length + 2 * padding - size) / stride) + 1


def build_parameter_count(weights_per_unit: Expr, unit_count: Expr, has_bias: bool) -> Expr:
    """Build the number of parameters of `unit_count` filters or units, from symbols or from integers."""
    return (weights_per_unit + 1 if has_bias else weights_per_unit) * unit_count


class Window(NamedTuple):
    size: Pair = (1, 1)
    stride: Pair = (1, 1)
    padding: Pair = (0, 0)

    def count_positions(self, rows: int, columns: int) -> Pair:
        axes = zip((rows, columns), *self, strict=True)
        row_count, column_count = (int(build_output_length(*map(Integer, axis))) for axis in axes)
        return row_count, column_count


class WindowCell(NamedTuple):
    offset: Pair  # in the window, from 1
    position: Pair  # in the input without its padding, from 1


@dataclass(frozen=True)
class Layer:
    number: int  # from 1
    type: LayerType
    source: Quantity  # the image, or the previous layer's output
    shape: Shape  # of its output
    window: Window
    has_bias: bool
    activation: Activation
    is_only_layer: bool

    @property
    def weight_shape(self) -> Shape:
        """The shape of its kernels or weights, which is empty for pooling."""
        if self.type is LayerType.DENSE:
            return self.shape[0], prod(self.source.shape)
        return () if self.type.is_pooling else (self.shape[0], self.source.shape[0], *self.window.size)

    @property
    def parameter_count(self) -> int:
        if self.type.is_pooling:
            return 0
        return int(build_parameter_count(prod(self.weight_shape[1:]), self.shape[0], self.has_bias))

    @property
    def term_count(self) -> int:
        """The number of terms in the lines of its forward pass."""
        return prod(self.shape) * prod(self.weight_shape[1:] or self.window.size)

    @property
    def positions(self) -> Iterator[Pair]:
        """The row and column of each cell of an output channel."""
        return product(range(1, self.shape[1] + 1), range(1, self.shape[2] + 1))

    def list_window_cells(self, position: Pair) -> Iterator[WindowCell]:
        """List the cells that the window of the output `position` covers, without those in the padding."""
        size, stride, padding = self.window
        top, left = (stride[axis] * (position[axis] - 1) - padding[axis] for axis in (0, 1))
        for row, column in product(range(1, size[0] + 1), range(1, size[1] + 1)):
            if 1 <= top + row <= self.source.shape[1] and 1 <= left + column <= self.source.shape[2]:
                yield WindowCell((row, column), (top + row, left + column))

    def create_quantity(
        self, name: str, letter: str, shape: Shape, kind: QuantityKind = QuantityKind.INTERMEDIATE
    ) -> Quantity:
        if self.is_only_layer:
            return Quantity(name, shape, kind, f"{letter}#")
        return Quantity(f"L{self.number}_{name}", shape, kind, f"{letter}#^{{({self.number})}}")

    @cached_property
    def output(self) -> Quantity:
        return self.create_quantity("y", "y", self.shape)

    @cached_property
    def sum(self) -> Quantity:
        """The value before the activation. A linear layer has only its output."""
        return self.output if self.activation is Activation.LINEAR else self.create_quantity("S", "S", self.shape)

    @cached_property
    def input(self) -> Quantity:
        """What the layer reads: its source, flattened or padded with zeros where it needs that."""
        shape = self.source.shape
        if self.type is LayerType.DENSE:
            shape = (prod(shape),)
        elif self.type is not LayerType.MAX_POOL:
            shape = (shape[0], shape[1] + 2 * self.window.padding[0], shape[2] + 2 * self.window.padding[1])
        return self.source if shape == self.source.shape else self.create_quantity("input", r"\tilde{x}", shape)

    @cached_property
    def weights(self) -> Quantity:
        letter = "w" if self.type is LayerType.DENSE else "K"
        return self.create_quantity(letter, letter, self.weight_shape, QuantityKind.PARAMETER)

    @cached_property
    def bias(self) -> Quantity:
        return self.create_quantity("b", "b", self.shape[:1], QuantityKind.PARAMETER)

    @property
    def parameters(self) -> tuple[Quantity, ...]:
        return () if self.type.is_pooling else (self.weights, self.bias) if self.has_bias else (self.weights,)

    @cached_property
    def output_gradient(self) -> Quantity:
        return self.delta if self.activation is Activation.LINEAR else self.create_quantity("g", "g", self.shape)

    @cached_property
    def delta(self) -> Quantity:
        """The gradient of `sum`."""
        return self.create_quantity("delta", r"\delta", self.shape)


def create_image(shape: Shape) -> Quantity:
    return Quantity("x", shape, QuantityKind.INPUT, "x#")


def get_parameter_gradient(parameter: Quantity) -> Quantity:
    latex = rf"\frac{{\partial E}}{{\partial {parameter.latex}}}"
    return Quantity(f"grad_{parameter.name}", parameter.shape, latex=latex)


def format_shape(shape: Shape, separator: str = " × ") -> str:
    return separator.join(map(str, shape))
