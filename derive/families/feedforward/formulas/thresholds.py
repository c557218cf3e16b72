"""The tests of a threshold layer as linear conditions, read from its formulas.

Proofs, boundaries and remarks on ties use these, so none of them restates the sum or the comparison.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sympy import S, Sum, evaluate, expand

from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.quantities import LayerQuantities, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.indices import UnsupportedExpressionError
from derive.symbolic.quantity import Expr, Quantity, QuantityRef, get_quantity, i, is_quantity, j
from derive.symbolic.value import Number

type Offsets = Mapping[Quantity, int]  # the coefficient of the bias, the threshold and the dead zone


class ThresholdCondition(NamedTuple):
    """For `output`, weights · inputs + `offsets` must be above, or below, 0."""

    output: int
    is_above: bool
    is_strict: bool
    offsets: Offsets
    comparison_offsets: Offsets  # the part of `offsets` that is not inside the sum S


def compute_offset(offsets: Offsets, numbers: Mapping[QuantityRef, Number], unit: int) -> Fraction:
    refs = {quantity: quantity.get_ref(*[unit] * len(quantity.shape)) for quantity in offsets}
    return sum(
        (coefficient * Fraction(numbers[refs[quantity]]) for quantity, coefficient in offsets.items()), Fraction(0)
    )


def _read_offsets(expression: Expr, layer: LayerQuantities) -> Offsets:
    coefficients = {term: factor for term, factor in expand(expression).as_coefficients_dict().items() if factor}
    allowed_terms = (layer.b[j], layer.theta[j], layer.zone.symbol)
    if not all(
        is_quantity(term) and term in allowed_terms and factor.is_Integer for term, factor in coefficients.items()
    ):
        raise UnsupportedExpressionError(f"The threshold test has the term {expression}, which is not a linear offset.")
    return {get_quantity(term): int(factor) for term, factor in coefficients.items()}


def _list_conditions(topology: NetworkTopology, layer: LayerQuantities) -> Iterator[ThresholdCondition]:
    formulas = {formula.quantity: formula for formula in get_programs(topology).prediction.formulas}
    with evaluate(False):
        dot_product = Sum(layer.w[j, i] * layer.x[i], (i, 1, layer.topology.input_count))
    sum_offset = formulas[layer.S].cases[0].value.xreplace({dot_product: S.Zero})
    for case in formulas[layer.y].cases:
        for comparison in case.condition:
            comparison = comparison if comparison.lhs.has(layer.S[j]) else comparison.reversed
            comparison_offset = comparison.lhs.doit() - comparison.rhs.doit() - layer.S[j]
            offsets = (
                _read_offsets(part, layer) for part in (sum_offset.doit() + comparison_offset, comparison_offset)
            )
            condition = ThresholdCondition(int(case.value), True, comparison.rel_op in ("<", ">"), *offsets)
            for is_above in (True, False) if comparison.rel_op == "==" else (comparison.rel_op in (">", ">="),):
                yield condition._replace(is_above=is_above)


@lru_cache(maxsize=128)
def list_threshold_conditions(topology: NetworkTopology, layer_number: int = 1) -> tuple[ThresholdCondition, ...]:
    """List the conditions of a layer's outputs, the highest output's first. A layer without a jump has none."""
    layer = get_quantities(topology).layers[layer_number - 1]
    return () if layer.topology.at_threshold is None else tuple(_list_conditions(topology, layer))


def list_boundary_lines(
    topology: NetworkTopology, numbers: Mapping[QuantityRef, Number], unit: int
) -> list[tuple[Fraction, ...]]:
    """List a first-layer unit's distinct edges, each as its weights and a constant, the highest output's first."""
    layer = get_quantities(topology).layers[0]
    weights = [Fraction(numbers[ref]) for ref in layer.list_unit_parameters(unit)[: layer.topology.input_count]]
    constants = (compute_offset(condition.offsets, numbers, unit) for condition in list_threshold_conditions(topology))
    return [(*weights, constant) for constant in dict.fromkeys(constants)]


def get_center_line(
    topology: NetworkTopology, numbers: Mapping[QuantityRef, Number], unit: int
) -> tuple[Fraction, ...]:
    """Return the boundary of a first-layer unit; with a dead zone, the line in its middle."""
    lines = list_boundary_lines(topology, numbers, unit)
    return tuple((first + last) / 2 for first, last in zip(lines[0], lines[-1], strict=True))
