"""The quantities of a dense network."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import cast

from sympy import Sum

from derive.engine.optimizers.formulas import DEFAULT_SYMBOLS, OptimizerSymbols
from derive.families.feedforward.options import ParameterMode
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.quantity import Expr, Index, Quantity, QuantityKind, QuantityRef, j, k


class Role(StrEnum):
    """The value is the stem of the quantity's name."""

    INPUT = "x"
    TARGET = "t"
    WEIGHT = "w"
    BIAS = "b"
    THRESHOLD = "theta"
    DEAD_ZONE = "zone"
    SUM = "S"
    OUTPUT = "y"
    ERROR = "e"
    LOSS = "loss"
    SLOPE = "slope"
    DELTA = "delta"
    TOTAL = "total"  # of a parameter's directions over a batch
    CHANGE = "change"  # of a parameter, kept for momentum
    COPY = "copy"  # of another quantity, in a generated loop or a mistake's formulas
    GRADIENT = "g"
    FIRST_MOMENT = "m"
    SECOND_MOMENT = "v"
    CORRECTED_FIRST_MOMENT = "mhat"
    CORRECTED_SECOND_MOMENT = "vhat"
    WINNER = "winner"
    GAIN = "gain"
    SETTING = "setting"  # of the optimizer; it has its own name and symbol
    RATE = "rate"
    MOMENTUM = "momentum"
    ROW_COUNT = "rows"


_EXPORT_NAMES = {Role.RATE: "eta", Role.MOMENTUM: "mu", Role.DEAD_ZONE: "d", Role.ROW_COUNT: "N", Role.LOSS: "E"}


@dataclass(frozen=True, eq=False, repr=False)
class NetworkQuantity(Quantity):
    role: Role = Role.INPUT
    layer: int = 0  # from 1; 0 for what belongs to no layer
    is_after_update: bool = False  # of the forward pass that is repeated with the new weights
    source: NetworkQuantity | None = None  # the quantity that a total, a change or a copy belongs to

    @property
    def export_name(self) -> str:
        if self.role is Role.SETTING:
            return self.name
        stem = _EXPORT_NAMES.get(self.role, self.role) + (f"_{self.source.role}" if self.source else "")
        return stem + "_after" * self.is_after_update + (f"^({self.layer})" if self.layer else "")

    def format_field_name(self, indices: tuple[Index, ...]) -> str:
        """A lone unit has no index: w2 is its second weight, and L1_w2_1 is of layer 1, unit 2, input 1."""
        is_lone_unit = self.role is not Role.INPUT and self.shape[:1] == (1,)
        return super().format_field_name(indices[is_lone_unit:])

    def create_companion(self, role: Role, kind: QuantityKind = QuantityKind.STATE) -> NetworkQuantity:
        """Create a quantity of the same shape that belongs to this one: its total, its change, a moment or a copy."""
        name = f"{self.name.removesuffix(self.role)}{role}_{self.role}"
        return replace(self, name=name, kind=kind, role=role, source=self)


def get_network_quantity(ref: QuantityRef) -> NetworkQuantity:
    return cast(NetworkQuantity, ref.quantity)


def _create_input(role: Role, *shape: int) -> NetworkQuantity:
    return NetworkQuantity(str(role), shape, QuantityKind.INPUT, role=role)


RATE, MOMENTUM, ROW_COUNT = map(_create_input, (Role.RATE, Role.MOMENTUM, Role.ROW_COUNT))

UPDATE_COUNT = NetworkQuantity("updates", (), QuantityKind.STATE, r"\tau", True, Role.SETTING)
OPTIMIZER_SYMBOLS = OptimizerSymbols(
    *(NetworkQuantity(symbol.name, (), symbol.kind, symbol.latex, role=Role.SETTING) for symbol in DEFAULT_SYMBOLS)
)._replace(rate=RATE, momentum=MOMENTUM, update_number=UPDATE_COUNT)


class LayerQuantities:
    """The quantities of one layer, under their textbook letters."""

    def __init__(self, topology: NetworkTopology, number: int, x: NetworkQuantity, is_after_update: bool) -> None:
        self.number, self.topology, self.x = number, topology.layers[number - 1], x
        self.label_number = number if len(topology.layers) > 1 else 0  # a single layer is not numbered
        unit_count = self.topology.unit_count
        self.w = self._create_quantity(Role.WEIGHT, (unit_count, self.topology.input_count), QuantityKind.PARAMETER)
        self.b = self._create_quantity(Role.BIAS, (unit_count,), QuantityKind.PARAMETER)
        self.theta = self._create_quantity(Role.THRESHOLD, (unit_count,), QuantityKind.PARAMETER)
        self.zone = self._create_quantity(Role.DEAD_ZONE, (), QuantityKind.INPUT)
        self.S = self._create_quantity(Role.SUM, (unit_count,), is_after_update=is_after_update)
        self.y = self._create_quantity(Role.OUTPUT, (unit_count,), is_after_update=is_after_update)
        self.gain = self._create_quantity(Role.GAIN, (), QuantityKind.INPUT)
        self.winner = replace(self._create_quantity(Role.WINNER, ()), is_discrete=True)
        self.slope = self._create_quantity(Role.SLOPE, (unit_count,))
        self.delta = self._create_quantity(Role.DELTA, (unit_count,))

    def _create_quantity(
        self,
        role: Role,
        shape: tuple[int, ...],
        kind: QuantityKind = QuantityKind.INTERMEDIATE,
        is_after_update: bool = False,
    ) -> NetworkQuantity:
        name = (f"L{self.number}_" if self.label_number else "") + role + "_after" * is_after_update
        return NetworkQuantity(name, shape, kind, role=role, layer=self.number, is_after_update=is_after_update)

    @property
    def offset_modes(self) -> dict[NetworkQuantity, ParameterMode]:
        """The bias and the threshold, where the layer has them."""
        modes = {self.b: self.topology.bias, self.theta: self.topology.threshold}
        return {quantity: mode for quantity, mode in modes.items() if mode is not ParameterMode.ABSENT}

    def list_unit_parameters(self, unit: int) -> list[QuantityRef]:
        input_count = self.topology.input_count
        weights = self.w.refs[(unit - 1) * input_count : unit * input_count]
        return [*weights, *(quantity.get_ref(unit) for quantity in self.offset_modes)]

    def get_argument(self, unit: Expr = j) -> Expr:
        """Return what the activation is applied to. A trained threshold is already inside the sum."""
        has_fixed_threshold = self.topology.threshold is ParameterMode.FIXED
        return self.apply_gain(self.S[unit] - self.theta[unit] if has_fixed_threshold else self.S[unit])

    def apply_gain(self, expression: Expr) -> Expr:
        return self.gain.symbol * expression if self.topology.has_gain else expression

    def sum_over_units(self, term: Expr) -> Expr:
        return Sum(term, (k, 1, self.topology.unit_count))


class NetworkQuantities:
    def __init__(self, topology: NetworkTopology, is_after_update: bool) -> None:
        output_shape, suffix = (topology.layers[-1].unit_count,), "_after" * is_after_update
        self.x = _create_input(Role.INPUT, topology.layers[0].input_count)
        self.t = _create_input(Role.TARGET, *output_shape)
        self.e = NetworkQuantity(Role.ERROR + suffix, output_shape, role=Role.ERROR, is_after_update=is_after_update)
        self.E = NetworkQuantity(Role.LOSS + suffix, role=Role.LOSS, is_after_update=is_after_update)
        self.layers: list[LayerQuantities] = []
        for number in range(1, len(topology.layers) + 1):
            layer_input = self.layers[-1].y if self.layers else self.x
            self.layers.append(LayerQuantities(topology, number, layer_input, is_after_update))
        self.output = self.layers[-1]

    def list_parameters(self) -> list[QuantityRef]:
        """List every weight, bias and threshold, layer by layer and unit by unit."""
        units = ((layer, unit) for layer in self.layers for unit in range(1, layer.topology.unit_count + 1))
        return [*layer.list_unit_parameters(unit) for layer, unit in units]


@lru_cache(maxsize=256)
def get_quantities(topology: NetworkTopology, is_after_update: bool = False) -> NetworkQuantities:
    """With `is_after_update`, the sums, outputs and errors are those of a second forward pass."""
    return NetworkQuantities(topology, is_after_update)
