"""The formulas of one step: the distances, the winner, the update and the decay of the rate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sympy import Abs, Eq, Le, Ne, Sum, floor, sqrt

from derive.families.competitive.schema import Distance
from derive.symbolic.formula import Case, Formula, Stage
from derive.symbolic.functions import ArgMin
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, QuantityKind, i, j

DISTANCE = Stage("distance", "competitive.stage.distance", "distance", 2)
COMPETITION = Stage("winner", "competitive.stage.winner", "winner")
NEIGHBOURHOOD = Stage("neighbourhood", "competitive.stage.neighbourhood")
UPDATE = Stage("update", "role.update", "weights", 3, "column.new_weights")
DECAY = Stage("decay", "competitive.stage.decay", "rate")

WINNER = Quantity("J", is_discrete=True)
WINNER_ROW = Quantity("row", latex="r_{J}", is_discrete=True)
WINNER_COLUMN = Quantity("column", latex="c_{J}", is_discrete=True)
TARGET = Quantity("t", kind=QuantityKind.INPUT, is_discrete=True)
RATE = Quantity("rate", kind=QuantityKind.STATE, latex=r"\eta")
RATE_FACTOR = Quantity("factor", kind=QuantityKind.INPUT, latex=r"\gamma")


@dataclass(frozen=True)
class Network:
    unit_count: int
    input_count: int
    distance: Distance
    is_supervised: bool  # LVQ
    radius: int
    grid: tuple[int, ...] | None  # rows and columns; None for a line

    @cached_property
    def inputs(self) -> Quantity:
        return Quantity("x", (self.input_count,), QuantityKind.INPUT)

    @cached_property
    def weights(self) -> Quantity:
        return Quantity("w", (self.unit_count, self.input_count), QuantityKind.PARAMETER)

    @cached_property
    def distances(self) -> Quantity:
        return Quantity("D", (self.unit_count,))

    @cached_property
    def unit_classes(self) -> Quantity:
        return Quantity("C", (self.unit_count,), QuantityKind.INPUT, is_discrete=True)

    def create_difference(self) -> Expr:
        return self.inputs[i] - self.weights[j, i]


def create_distance_formula(network: Network) -> Formula:
    total = Sum(network.create_difference() ** 2, (i, 1, network.input_count))
    value = sqrt(total) if network.distance is Distance.EUCLIDEAN else total
    return Formula.from_value(DISTANCE, network.distances[j], value)


def _generate_competition_formulas(network: Network) -> Iterator[Formula]:
    yield create_distance_formula(network)
    yield Formula.from_value(COMPETITION, WINNER.symbol, ArgMin(*(ref.symbol for ref in network.distances.refs)))


def _locate_unit(unit: Expr, column_count: int) -> tuple[Expr, Expr]:
    """Return the row and the column of `unit` on a grid that is numbered row by row."""
    full_row_count = floor((unit - 1) / column_count)
    return full_row_count + 1, unit - column_count * full_row_count


def _generate_update_formulas(network: Network) -> Iterator[Formula]:
    guard: tuple[Expr, ...]
    if not network.radius:
        guard = (Eq(j, WINNER.symbol),)
    elif network.grid is None:
        guard = (Le(Abs(j - WINNER.symbol), network.radius),)
    else:
        coordinates = (WINNER_ROW.symbol, WINNER_COLUMN.symbol)
        for coordinate, value in zip(coordinates, _locate_unit(WINNER.symbol, network.grid[1]), strict=True):
            yield Formula.from_value(NEIGHBOURHOOD, coordinate, value)
        pairs = zip(_locate_unit(j, network.grid[1]), coordinates, strict=True)
        guard = tuple(
            Le(Abs(coordinate - winner_coordinate), network.radius) for coordinate, winner_coordinate in pairs
        )
    weight, change = network.weights[j, i], RATE.symbol * network.create_difference()
    cases: tuple[Case, ...] = (Case(weight + change),)
    if network.is_supervised:
        classes = (network.unit_classes[j], TARGET.symbol)
        cases = (Case(weight + change, (Eq(*classes),)), Case(weight - change, (Ne(*classes),)))
    yield Formula(UPDATE, weight, cases, guard=guard)


def _generate_training_formulas(network: Network, decays_rate: bool) -> Iterator[Formula]:
    yield from _generate_competition_formulas(network)
    yield from _generate_update_formulas(network)
    if decays_rate:
        yield Formula.from_value(DECAY, RATE.symbol, RATE_FACTOR.symbol * RATE.symbol)


@lru_cache(maxsize=32)
def build_training_program(network: Network, decays_rate: bool) -> Program:
    return Program(_generate_training_formulas(network, decays_rate))


@lru_cache(maxsize=32)
def build_assignment_program(network: Network) -> Program:
    return Program(_generate_competition_formulas(network))
