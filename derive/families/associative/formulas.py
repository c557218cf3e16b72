"""The formulas of storage and recall."""

from collections.abc import Iterator
from functools import lru_cache

from sympy import Eq, Ge, Gt, Integer, Le, Lt, Ne, Rational, Sum

from derive.families.associative.network import ENERGY, Layer, Network, Side
from derive.families.associative.patterns import Coding
from derive.families.associative.schema import Diagonal, TieRule, UpdateMode, WeightScale
from derive.symbolic.formula import HIDDEN_STAGE, Case, Formula, Stage
from derive.symbolic.functions import f
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Index, Quantity, i, j, p

MAX_SHOWN_PRODUCT_SIZE = 10  # units in a layer whose outer products are written out
_MAX_SHOWN_PRODUCT_COUNT = 6

CONVERSION = Stage("conversion", "associative.stage.conversion")
OUTER_PRODUCT = Stage("outer_product", "associative.stage.outer_product")
WEIGHTS = Stage("weights", "associative.stage.weights", "weights")
SUM = Stage("sum", "role.sum", "sum", 2)
TRANSFER = Stage("transfer", "associative.stage.state", "output")
ENERGY_CHANGE = Stage("energy_change", "associative.stage.energy_change")
FIELD = Stage("field", "associative.stage.energy")
ENERGY_STAGE = Stage("energy", "associative.stage.energy", "energy")


def get_bipolar_patterns(network: Network, layer: Layer) -> Quantity:
    return layer.bipolar_patterns if network.coding is Coding.BINARY else layer.patterns


def _create_product(network: Network) -> Expr:
    source, target = (get_bipolar_patterns(network, network.layers[index]) for index in (0, -1))
    return target[p, j] * source[p, i]


def generate_weight_formulas(network: Network) -> Iterator[Formula]:
    value = Sum(_create_product(network), (p, 1, network.pattern_count))
    if network.weight_scale is WeightScale.PER_UNIT:
        value = Rational(1, network.sizes[0]) * value
    if network.diagonal is Diagonal.KEEP:
        yield Formula.from_value(WEIGHTS, network.weights[j, i], value)
    else:  # as two cases of one formula, the sum would be compiled once for each weight
        yield Formula.from_value(WEIGHTS, network.weights[j, i], value, guard=(Ne(i, j),))
        yield Formula.from_value(WEIGHTS, network.weights[j, j], Integer(0))


def generate_storage_formulas(network: Network) -> Iterator[Formula]:
    for layer in network.layers if network.coding is Coding.BINARY else ():
        yield Formula.from_value(CONVERSION, layer.bipolar_patterns[p, i], 2 * layer.patterns[p, i] - 1)
    if max(network.sizes) <= MAX_SHOWN_PRODUCT_SIZE and network.pattern_count <= _MAX_SHOWN_PRODUCT_COUNT:
        yield Formula.from_value(OUTER_PRODUCT, network.outer_products[p, j, i], _create_product(network))
    yield from generate_weight_formulas(network)


def _create_weighted_sum(network: Network, layer: Layer, unit: Index) -> Expr:
    """Create the sum that reaches `unit` of `layer`. BAM's input layer receives through the transposed weights."""
    if layer is network.layers[-1]:
        return Sum(network.weights[unit, i] * network.layers[0].states[i], (i, 1, network.sizes[0]))
    return Sum(network.weights[j, unit] * network.layers[-1].states[j], (j, 1, network.sizes[-1]))


def generate_unit_formulas(network: Network, layer: Layer, unit: Index | None = None) -> Iterator[Formula]:
    """Yield the sum and the new state of `unit`, or of all units of `layer` at once."""
    unit = unit or (j if layer is network.layers[-1] else i)
    total, state = layer.sums[unit], layer.states[unit]
    value = _create_weighted_sum(network, layer, unit)
    yield Formula.from_value(SUM, total, network.external_inputs[unit] + value if network.has_external_input else value)
    cases = [
        Case(Integer(1), ((Ge if network.tie_rule is TieRule.HIGH else Gt)(total, 0),)),
        *([Case(state, (Eq(total, 0),))] if network.tie_rule is TieRule.KEEP else []),
        Case(Integer(network.coding.low), ((Le if network.tie_rule is TieRule.LOW else Lt)(total, 0),)),
    ]
    yield Formula(TRANSFER, state, tuple(cases), f(total))


def _get_old_states(network: Network) -> Quantity:
    return Quantity("old", network.sizes, latex=r"y#^{\mathrm{old}}", is_discrete=True)


def create_energy_change_formula(network: Network, unit: Index) -> Formula:
    """Create the change that updating `unit` makes. It holds where `MemoryProblem.is_energy_monotonic`."""
    layer, changes = network.layers[0], Quantity("dE", network.sizes, latex=r"\Delta E")
    new_state, old_state = layer.states[unit], _get_old_states(network)[unit]
    change = (old_state - new_state) * layer.sums[unit]
    return Formula.from_value(ENERGY_CHANGE, changes[unit], change, guard=(Ne(new_state, old_state),))


def generate_update_formulas(network: Network, side: Side, shows_energy_change: bool = False) -> Iterator[Formula]:
    """Yield the formulas that update every unit once, after a probe from `side`."""
    for layer in network.list_updated_layers(side):
        if shows_energy_change:
            yield Formula.from_value(HIDDEN_STAGE, _get_old_states(network)[j], layer.states[j])
        for unit in network.order if network.update_mode is UpdateMode.ASYNCHRONOUS else (None,):
            yield from generate_unit_formulas(network, layer, unit)
            if shows_energy_change:
                yield create_energy_change_formula(network, unit)


def generate_energy_formulas(network: Network, side: Side) -> Iterator[Formula]:
    """Yield −½ yᵀWy, or −yᵀWx for BAM, where the sums of the layer that was updated last are still current."""
    layer = network.get_layer(side)
    if network.is_bidirectional:
        unit = j if side is Side.TARGETS else i
        energy = -Sum(layer.states[unit] * layer.sums[unit], (unit, 1, layer.size))
    else:
        yield Formula.from_value(FIELD, network.fields[j], _create_weighted_sum(network, layer, j))
        energy = Rational(-1, 2) * Sum(layer.states[j] * network.fields[j], (j, 1, layer.size))
    yield Formula.from_value(ENERGY_STAGE, ENERGY.symbol, energy)


@lru_cache(maxsize=32)
def build_storage_program(network: Network) -> Program:
    return Program(generate_storage_formulas(network))


@lru_cache(maxsize=32)
def build_start_program(network: Network) -> Program:
    return Program(generate_energy_formulas(network, Side.INPUTS))


@lru_cache(maxsize=256)
def build_sweep_program(network: Network, side: Side, shows_energy_change: bool) -> Program:
    parts = (generate_update_formulas(network, side, shows_energy_change), generate_energy_formulas(network, side))
    return Program(*part for part in parts)
