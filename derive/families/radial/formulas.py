"""The formulas: the features, the normal equations, Gaussian elimination and the outputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from sympy import Add, Ge, Gt, Integer, Sum, exp

from derive.symbolic.formula import HIDDEN_STAGE, Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, QuantityKind, QuantityRef, i, j, k, n

DISTANCE = Stage("distance", "radial.stage.distance", "distance")
FEATURE = Stage("feature", "radial.stage.feature", "features", 2)
COEFFICIENTS = Stage("coefficients", "radial.stage.coefficients", "equations", 2)
RIGHT_SIDE = Stage("right_side", "radial.stage.right_side", "equations")
ELIMINATION = Stage("elimination", "radial.stage.elimination")
WEIGHTS = Stage("weights", "radial.stage.weights", "weights", 3)
NUMERATOR = Stage("numerator", WEIGHTS.label_key)
OUTPUT = Stage("output", "column.output", "output")
SQUARED_ERROR = Stage("squared_error", "column.sse")

GAMMA = Quantity("gamma", kind=QuantityKind.INPUT, latex=r"\gamma")
WIDTH = Quantity("sigma", kind=QuantityKind.INPUT, latex=r"\sigma")
TOTAL_ERROR = Quantity("E")
NUMERATOR_VALUE = Quantity("u")

_MAX_NUMERATOR_PRODUCTS = 2  # a longer numerator gets its own line, because a fraction cannot wrap


class OutputUnit(NamedTuple):
    """The quantities of one output unit, which has a least-squares problem of its own."""

    targets: Quantity
    right_side: Quantity
    weights: Quantity
    bias: Quantity
    outputs: Quantity  # for the training rows
    prediction: Quantity  # for one test row


@dataclass(frozen=True)
class Network:
    row_count: int
    input_count: int
    center_count: int
    output_count: int
    has_bias: bool
    spread: Quantity  # GAMMA or WIDTH

    @property
    def unknown_count(self) -> int:
        return self.center_count + self.has_bias

    @cached_property
    def inputs(self) -> Quantity:
        return Quantity("x", (self.input_count,), QuantityKind.INPUT)

    @cached_property
    def centers(self) -> Quantity:
        return Quantity("c", (self.center_count, self.input_count), QuantityKind.INPUT)

    @cached_property
    def distances(self) -> Quantity:
        return Quantity("D", (self.center_count,))

    @cached_property
    def features(self) -> Quantity:
        return Quantity("phi", (self.center_count,), latex=r"\varphi")

    @cached_property
    def feature_matrix(self) -> Quantity:
        """The features of all training rows, and a column of ones for the bias."""
        return Quantity("features", (self.row_count, self.unknown_count), latex=r"\Phi")

    @cached_property
    def coefficients(self) -> Quantity:
        return Quantity("a", (self.unknown_count, self.unknown_count))

    def _create_output_unit(self, number: int) -> OutputUnit:
        def create_quantity(letter: str, *shape: int, kind: QuantityKind = QuantityKind.INTERMEDIATE) -> Quantity:
            if self.output_count == 1:
                return Quantity(letter, shape, kind)
            return Quantity(f"out{number}_{letter}", shape, kind, f"{letter}#^{{({number})}}")

        return OutputUnit(
            create_quantity("t", self.row_count, kind=QuantityKind.INPUT),
            create_quantity("r", self.unknown_count),
            create_quantity("w", self.center_count, kind=QuantityKind.PARAMETER),
            create_quantity("b", kind=QuantityKind.PARAMETER),
            create_quantity("y", self.row_count),
            create_quantity("y"),
        )

    @cached_property
    def output_units(self) -> tuple[OutputUnit, ...]:
        return tuple(map(self._create_output_unit, range(1, self.output_count + 1)))

    def list_unknowns(self, unit: OutputUnit) -> list[QuantityRef]:
        return [*unit.weights.refs, *(unit.bias.refs if self.has_bias else ())]

    @cached_property
    def parameter_refs(self) -> list[QuantityRef]:
        return [*self.list_unknowns(unit) for unit in self.output_units]

    def create_difference(self) -> Expr:
        return self.inputs[i] - self.centers[j, i]

    def create_exponent(self) -> Expr:
        """Return the exponent of a feature, without its minus sign."""
        distance = self.distances[j]
        return GAMMA.symbol * distance if self.spread is GAMMA else distance / (2 * WIDTH.symbol**2)

    def create_output(self, unit: OutputUnit, feature: Expr) -> Expr:
        total = Sum(unit.weights[j] * feature, (j, 1, self.center_count))
        return total + unit.bias.symbol if self.has_bias else total


def _generate_feature_formulas(network: Network) -> Iterator[Formula]:
    distance = Sum(network.create_difference() ** 2, (i, 1, network.input_count))
    yield Formula.from_value(DISTANCE, network.distances[j], distance)
    yield Formula.from_value(FEATURE, network.features[j], exp(-network.create_exponent()))


@lru_cache(maxsize=32)
def build_feature_program(network: Network) -> Program:
    return Program(_generate_feature_formulas(network))


@lru_cache(maxsize=1024)
def build_row_program(network: Network, row_number: int) -> Program:
    """Build the program that computes one row's features, and stores them in the feature matrix."""

    def generate_formulas() -> Iterator[Formula]:
        yield from build_feature_program(network).formulas
        for ref in network.features.refs:
            yield Formula.from_value(HIDDEN_STAGE, network.feature_matrix[row_number, *ref.indices], ref.symbol)
        if network.has_bias:
            yield Formula.from_value(
                HIDDEN_STAGE, network.feature_matrix[row_number, network.unknown_count], Integer(1)
            )

    return Program(generate_formulas())


@lru_cache(maxsize=32)
def build_equations_program(network: Network) -> Program:
    """Build the normal equations. Their matrix is symmetric, so its lower triangle is copied."""

    def generate_formulas() -> Iterator[Formula]:
        features, a, rows = network.feature_matrix, network.coefficients, (n, 1, network.row_count)
        yield Formula.from_value(COEFFICIENTS, a[j, k], Sum(features[n, j] * features[n, k], rows), guard=(Ge(k, j),))
        yield Formula.from_value(HIDDEN_STAGE, a[j, k], a[k, j], guard=(Gt(j, k),))
        for unit in network.output_units:
            yield Formula.from_value(RIGHT_SIDE, unit.right_side[j], Sum(features[n, j] * unit.targets[n], rows))

    return Program(generate_formulas())


@lru_cache(maxsize=256)
def build_elimination_program(network: Network, pivot: int) -> Program:
    """Build the program that removes unknown `pivot` from the equations below equation `pivot`."""

    def generate_formulas() -> Iterator[Formula]:
        a, is_below = network.coefficients, Gt(j, pivot)
        reduced = a[j, k] - a[j, pivot] * a[pivot, k] / a[pivot, pivot]
        yield Formula.from_value(ELIMINATION, a[j, k], reduced, guard=(is_below, Gt(k, pivot)))
        for r in (unit.right_side for unit in network.output_units):
            yield Formula.from_value(
                ELIMINATION, r[j], r[j] - a[j, pivot] * r[pivot] / a[pivot, pivot], guard=(is_below,)
            )
        yield Formula.from_value(HIDDEN_STAGE, a[j, pivot], Integer(0), guard=(is_below,))

    return Program(generate_formulas())


def _add_prime(quantity: Quantity) -> Quantity:
    letter, marker, superscript = (quantity.latex or quantity.name).partition("#")
    return Quantity(f"reduced_{quantity.name}", quantity.shape, latex=f"{{{letter}'}}{marker}{superscript}")


@lru_cache(maxsize=32)
def build_substitution_program(network: Network, free_unknowns: frozenset[int]) -> Program:
    """Build the back substitution. The unknowns whose numbers are in `free_unknowns` are set to 0.

    The triangular system is copied to primed symbols, so that a line quoted in feedback cannot be read as using the
    normal equations' own coefficients.
    """

    def generate_formulas() -> Iterator[Formula]:
        a = _add_prime(network.coefficients)
        yield Formula.from_value(HIDDEN_STAGE, a[j, k], network.coefficients[j, k])
        for unit in network.output_units:
            r = _add_prime(unit.right_side)
            yield Formula.from_value(HIDDEN_STAGE, r[j], unit.right_side[j])
            unknowns = {number: ref.symbol for number, ref in enumerate(network.list_unknowns(unit), 1)}
            for row in reversed(unknowns):
                columns = [column for column in unknowns if column > row and column not in free_unknowns]
                remainder = Add(r[row], *(-(a[row, column] * unknowns[column]) for column in columns))
                if len(columns) > _MAX_NUMERATOR_PRODUCTS and row not in free_unknowns:
                    yield Formula.from_value(NUMERATOR, NUMERATOR_VALUE.symbol, remainder)
                    remainder = NUMERATOR_VALUE.symbol
                value = Integer(0) if row in free_unknowns else remainder / a[row, row]
                yield Formula.from_value(WEIGHTS, unknowns[row], value)

    return Program(generate_formulas())


@lru_cache(maxsize=32)
def build_output_program(network: Network) -> Program:
    def generate_formulas() -> Iterator[Formula]:
        units = network.output_units
        for unit in units:
            yield Formula.from_value(OUTPUT, unit.outputs[n], network.create_output(unit, network.feature_matrix[n, j]))
        errors = (Sum((unit.targets[n] - unit.outputs[n]) ** 2, (n, 1, network.row_count)) for unit in units)
        yield Formula.from_value(SQUARED_ERROR, TOTAL_ERROR.symbol, Add(*errors))

    return Program(generate_formulas())


@lru_cache(maxsize=32)
def build_prediction_program(network: Network) -> Program:
    def generate_formulas() -> Iterator[Formula]:
        yield from build_feature_program(network).formulas
        for unit in network.output_units:
            yield Formula.from_value(OUTPUT, unit.prediction.symbol, network.create_output(unit, network.features[j]))

    return Program(generate_formulas())
