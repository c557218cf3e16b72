"""Find small integer weights for a truth table: one step unit if that is possible, and otherwise two layers."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache, lru_cache
from itertools import pairwise, product
from operator import mul
from typing import Any, NamedTuple

lazy import numpy
lazy from scipy.optimize import LinearConstraint, milp

from derive.symbolic.inequalities import Contradiction, InequalitySystem, solve_inequalities

type Row = tuple[int, ...]

_MAX_SEARCH_SIZE = 8_000_000  # weight vectors × rows
_MAX_COVER_VECTORS = 1_000  # within this many, a hidden unit's weights may reach ±2


class TruthTable(NamedTuple):
    inputs: tuple[Row, ...]  # 0 and 1, or −1 and 1
    targets: Row  # 0 and 1


class StepUnit(NamedTuple):
    weights: Row
    bias: int


class Construction(StrEnum):
    """How the hidden units share the work."""

    COVER = "cover"  # each fires on some of the rows with target 1, and the output is their OR
    COUNT = "count"  # each fires from some number of high inputs onwards


class Design(NamedTuple):
    output: StepUnit
    hidden: tuple[StepUnit, ...] = ()
    construction: Construction | None = None
    contradiction: Contradiction | None = None  # proves that one unit is not enough


@cache
def _list_weight_vectors(input_count: int, bound: int) -> Any:
    """Return all vectors with entries up to ±`bound`, by increasing sum of magnitudes, positive entries first."""
    vectors = numpy.array(list(product(range(bound, -bound - 1, -1), repeat=input_count)), numpy.int16)
    return vectors[numpy.argsort(abs(vectors).sum(1), kind="stable")]


def _compute_sums(table: TruthTable, bound: int) -> tuple[Any, Any, Any]:
    """Return the weight vectors, their sums on the rows with target 1, and their largest sum on the other rows."""
    vectors = _list_weight_vectors(len(table.inputs[0]), bound)
    sums, is_positive = vectors @ numpy.array(table.inputs, numpy.int16).T, numpy.array(table.targets, bool)
    return vectors, sums[:, is_positive], sums[:, ~is_positive].max(1)


def _fit_bias(table: TruthTable, weights: Sequence[int]) -> StepUnit | None:
    """Return the unit with `weights` and the bias nearest to 0 that gives the targets, if there is one."""
    sums = [(sum(map(mul, weights, row)), target) for row, target in zip(*table, strict=True)]
    low, high = 1 - min(total for total, target in sums if target), -max(total for total, target in sums if not target)
    return StepUnit(tuple(weights), min(max(0, low), high)) if low <= high else None


def _minimize_weights(table: TruthTable) -> StepUnit | None:
    """Minimise the sum of the weights' magnitudes by integer programming. The result is checked exactly."""
    inputs, is_positive = numpy.array(table.inputs), numpy.array(table.targets, bool)
    input_count, ones = inputs.shape[1], numpy.ones((len(inputs), 1))
    # Each weight, and the bias, is the difference of two variables that are not negative.
    sums = LinearConstraint(
        numpy.hstack([inputs, -inputs, ones, -ones]),
        numpy.where(is_positive, 1, -numpy.inf),
        numpy.where(is_positive, numpy.inf, 0),
    )
    parts = milp([1] * 2 * input_count + [0, 0], constraints=sums, integrality=1).x
    return (
        None
        if parts is None
        else _fit_bias(table, [round(parts[n] - parts[input_count + n]) for n in range(input_count)])
    )


def _search_unit(table: TruthTable) -> StepUnit | None:
    """Return the unit whose largest weight is smallest, or None if that is beyond the search's size limit."""
    bound = 1
    while (2 * bound + 1) ** len(table.inputs[0]) * max(32, len(table.inputs)) <= _MAX_SEARCH_SIZE:
        vectors, firing_sums, thresholds = _compute_sums(table, bound)
        if len(solutions := vectors[firing_sums.min(1) > thresholds]):
            return _fit_bias(table, solutions[0].tolist())
        bound += 1
    return None


def _design_cover(table: TruthTable) -> tuple[StepUnit, tuple[StepUnit, ...]]:
    """Repeatedly add the unit that fires on the most uncovered rows with target 1, and on no row with target 0."""
    vectors, firing_sums, thresholds = _compute_sums(table, 2 if 5 ** len(table.inputs[0]) <= _MAX_COVER_VECTORS else 1)
    uncovered, hidden = firing_sums > thresholds[:, None], []
    while uncovered.size:
        best = uncovered.sum(1).argmax()
        hidden.append(StepUnit(tuple(vectors[best].tolist()), -int(thresholds[best])))
        uncovered = uncovered[:, ~uncovered[best]]
    return StepUnit((1,) * len(hidden), 0), tuple(hidden)


def _design_count(table: TruthTable) -> tuple[StepUnit, tuple[StepUnit, ...]] | None:
    """Add a unit for each total of the inputs after which the target changes, if the total determines the target."""
    pairs = sorted({(sum(row), target) for row, target in zip(*table, strict=True)})
    if len(dict(pairs)) < len(pairs):
        return None
    changes = [(total, after - before) for (total, before), (_, after) in pairwise(pairs) if after != before]
    hidden = tuple(StepUnit((1,) * len(table.inputs[0]), -total) for total, _ in changes)
    return StepUnit(tuple(change for _, change in changes), pairs[0][1]), hidden


@lru_cache(maxsize=4096)
def design_network(table: TruthTable) -> Design:
    """Design a network for `table`, in which equal rows have equal targets."""
    if len(set(table.targets)) == 1:
        return Design(StepUnit((0,) * len(table.inputs[0]), table.targets[0]))
    rows = [tuple(entry if target else -entry for entry in (*row, 1)) for row, target in zip(*table, strict=True)]
    solution = solve_inequalities(InequalitySystem(rows, list(map(bool, table.targets))))
    assert solution is not None  # the size limit of a table is far within the solver's budget
    if not isinstance(solution, Contradiction):
        return Design(_search_unit(table) or _minimize_weights(table) or StepUnit(solution[:-1], solution[-1]))
    cover, count = _design_cover(table), _design_count(table)
    if count and len(count[1]) < len(cover[1]):
        return Design(*count, Construction.COUNT, solution)
    return Design(*cover, Construction.COVER, solution)
