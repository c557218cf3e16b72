"""The sizes and conventions that determine a memory's formulas, and the quantities in them."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from derive.document.notation import Notation, join_indices
from derive.families.associative.patterns import Coding
from derive.families.associative.schema import Diagonal, TieRule, UpdateMode, WeightScale
from derive.symbolic.printers.latex import format_index
from derive.symbolic.quantity import Quantity, QuantityKind, QuantityRef

ENERGY = Quantity("E")


class Side(StrEnum):
    """A layer, named by the key that holds its patterns. A Hopfield network has only the first."""

    INPUTS = "inputs"
    TARGETS = "targets"


class PatternQuantity(Quantity):
    """An array whose first index is the number of a stored pattern."""


class MemoryNotation(Notation):
    def build_symbol(self, ref: QuantityRef) -> str:
        if not isinstance(ref.quantity, PatternQuantity):
            return super().build_symbol(ref)
        pattern, *units = map(format_index, ref.indices)
        return f"{ref.quantity.latex}_{{{join_indices(units)}}}^{{({pattern})}}"


class Layer(NamedTuple):
    side: Side
    size: int
    states: Quantity
    sums: Quantity
    patterns: Quantity  # as the problem states them
    bipolar_patterns: Quantity  # converted from binary ones


@dataclass(frozen=True)
class Network:
    sizes: tuple[int, ...]  # one layer for Hopfield; the input and target layers for BAM
    pattern_count: int  # 0 if the weights are given
    coding: Coding
    tie_rule: TieRule
    weight_scale: WeightScale = WeightScale.ONE
    diagonal: Diagonal = Diagonal.KEEP
    update_mode: UpdateMode = UpdateMode.SYNCHRONOUS
    order: tuple[int, ...] = ()  # of an asynchronous sweep
    has_external_input: bool = False

    @property
    def is_bidirectional(self) -> bool:
        return len(self.sizes) == 2

    def _create_layer(self, side: Side, size: int, names: str) -> Layer:
        """Create a layer. `names` holds the letters of the states, sums, patterns and converted patterns."""
        state_name, sum_name, pattern_name, converted_name = list(names)
        shape = (self.pattern_count, size)
        return Layer(
            side,
            size,
            Quantity(state_name, (size,), QuantityKind.STATE, is_discrete=True),
            Quantity(sum_name, (size,)),
            PatternQuantity(f"stored_{pattern_name}", shape, QuantityKind.INPUT, pattern_name, is_discrete=True),
            PatternQuantity(converted_name, shape, latex=converted_name, is_discrete=True),
        )

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        """The weights lead from the first layer to the last."""
        if not self.is_bidirectional:
            return (self._create_layer(Side.INPUTS, self.sizes[0], "ySxa"),)
        return tuple(map(self._create_layer, Side, self.sizes, ("xRxa", "ySyb")))

    def list_updated_layers(self, probe_side: Side) -> tuple[Layer, ...]:
        """List the layers in the order of a sweep, which ends with the one that the probe was put on."""
        return self.layers[::-1] if probe_side is Side.INPUTS else self.layers

    def get_layer(self, side: Side) -> Layer:
        return self.list_updated_layers(side)[-1]

    @cached_property
    def state_refs(self) -> tuple[QuantityRef, ...]:
        return tuple(ref for layer in self.layers for ref in layer.states.refs)

    @property
    def weights(self) -> Quantity:
        return Quantity("w", (self.sizes[-1], self.sizes[0]), QuantityKind.PARAMETER)

    @property
    def outer_products(self) -> Quantity:
        return PatternQuantity("P", (self.pattern_count, *self.weights.shape), latex="P")

    @property
    def external_inputs(self) -> Quantity:
        return Quantity("x", self.sizes, QuantityKind.INPUT, is_discrete=True)

    @property
    def fields(self) -> Quantity:
        """The product of the weights and the whole state, from which the energy follows."""
        return Quantity("h", self.sizes)
