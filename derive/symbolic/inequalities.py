"""Solve homogeneous linear inequalities in integers, or prove that they have no solution.

Floats only suggest an answer. Whatever is returned has been checked exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import gcd, log10
from operator import mul

lazy import numpy
lazy from scipy.optimize import nnls
lazy from sympy import ZZ
lazy from sympy.polys.matrices import DomainMatrix

type Row = tuple[int, ...]

_MAX_UNAIDED_ENTRIES = 600  # entries that the exact simplex takes on unaided
_MAX_OPERATIONS = 60_000_000  # operations on small integers: a few seconds


@dataclass(frozen=True)
class InequalitySystem:
    """row · z > 0 for each strict row, and row · z ≥ 0 for the others."""

    rows: Sequence[Row]
    is_strict: Sequence[bool]

    def find_violations(self, z: Sequence[int]) -> Iterator[int]:
        return (n for n, row in enumerate(self.rows) if sum(map(mul, row, z)) < self.is_strict[n])

    def is_satisfied_by(self, z: Sequence[int]) -> bool:
        return next(self.find_violations(z), None) is None


@dataclass(frozen=True)
class Contradiction:
    """Positive multiples of some rows, a strict one among them, whose sum is 0 > 0."""

    multipliers: dict[int, int]


class _BudgetExceededError(Exception):
    pass


@dataclass
class _Budget:
    """Counts operations, not time, so that every machine reaches the same verdict."""

    remaining_operations: int = _MAX_OPERATIONS

    def spend_operations(self, operation_count: int, bit_count: int) -> None:
        self.remaining_operations -= operation_count * (2 + bit_count // 100 + bit_count * bit_count // 30_000)
        if self.remaining_operations < 0:
            raise _BudgetExceededError


def _reduce_terms(numbers: Sequence[int]) -> Row:
    common = gcd(*numbers) or 1
    return tuple(n // common for n in numbers)


def _run_simplex(system: InequalitySystem, row_indices: Sequence[int], budget: _Budget) -> Row | Contradiction:
    """Run phase one on Farkas' alternative, in integers. Bland's rule keeps it from cycling."""
    height, width = len(system.rows[0]) + 1, len(row_indices)
    columns = [(*system.rows[n], int(system.is_strict[n])) for n in row_indices]
    table = [
        [*(c[r] for c in columns), *(int(r == a) for a in range(height)), int(r == height - 1)] for r in range(height)
    ]
    cost = [*(-sum(column) for column in columns), *[0] * height, -1]
    basis, divisor = list(range(width, width + height)), 1
    while cost[-1] and (entering := next((c for c in range(width) if cost[c] < 0), None)) is not None:
        leaving = -1
        for r, row in enumerate(table):
            best = table[leaving]
            if row[entering] > 0 and (
                leaving < 0 or (row[-1] * best[entering], basis[r]) < (best[-1] * row[entering], basis[leaving])
            ):
                leaving = r
        pivot_row, pivot = table[leaving], table[leaving][entering]
        budget.spend_operations(height * len(cost), pivot.bit_length())
        for row in (*table[:leaving], *table[leaving + 1 :], cost):
            factor = row[entering]
            row[:] = [(pivot * a - factor * b) // divisor for a, b in zip(row, pivot_row, strict=True)]
        basis[leaving], divisor = entering, pivot
    if cost[-1]:
        return _reduce_terms([cost[width + r] - divisor for r in range(height - 1)])
    basic_rows = sorted((row_indices[c], table[r][-1]) for r, c in enumerate(basis) if c < width and table[r][-1])
    return Contradiction(dict(zip((n for n, _ in basic_rows), _reduce_terms([m for _, m in basic_rows]), strict=True)))


def _solve_in_floats(system: InequalitySystem) -> tuple[list[float] | None, list[int]]:
    """Return the widest-margin solution in floats, if any, and the rows that decide the matter."""
    rows = numpy.array(system.rows, float)
    scale = numpy.maximum(abs(rows).max(0), 1)
    matrix = numpy.vstack([(rows / scale).T, numpy.ones(len(rows))])
    goal = numpy.eye(len(matrix))[-1]
    multipliers, distance = nnls(matrix, goal, maxiter=50 * len(matrix) + 3 * len(rows))
    z = (matrix @ multipliers - goal)[:-1] / scale
    return (z / abs(z).max()).tolist() if distance > 1e-9 and z.any() else None, numpy.flatnonzero(multipliers).tolist()


def _find_contradiction(system: InequalitySystem, row_indices: Sequence[int], budget: _Budget) -> Contradiction | None:
    """Find exact multipliers for the rows that contradict each other in floats. This is cheaper than a simplex."""
    rows = [system.rows[n] for n in row_indices]
    bit_count = sum(max(map(abs, row)).bit_length() + 1 for row in rows)
    budget.spend_operations(len(rows) ** 2 * len(rows[0]) // 2, bit_count // 2)
    for result in DomainMatrix.from_list(list(map(list, rows)), ZZ).transpose().nullspace().to_list():
        if min(result) >= 0 or max(result) <= 0:
            sizes = _reduce_terms([abs(int(m)) for m in result])
            multipliers = {n: m for n, m in zip(row_indices, sizes, strict=True) if m}
            if any(system.is_strict[n] for n in multipliers):
                return Contradiction(multipliers)
    return None


def _shorten_solution(system: InequalitySystem, direction: Sequence[float]) -> Row | None:
    """Return the same solution with as few digits as still satisfy every row."""
    # Columns may differ in scale by far more than a double's digits, and the smallest part needs its own.
    digits = 16 - int(max(-200, log10(min(abs(part) for part in direction if part))))
    for size in (1, 2, 3, 4, 5, 6, 8, *(m * 10**p for p in range(1, digits) for m in (1, 2, 5))):
        if system.is_satisfied_by(z := [round(part * size) for part in direction]):
            return _reduce_terms(z)
    return None


def _solve_within_budget(system: InequalitySystem, budget: _Budget) -> Row | Contradiction:
    all_indices, width = list(range(len(system.rows))), len(system.rows[0])
    if len(system.rows) * width <= _MAX_UNAIDED_ENTRIES:
        # A solution that passes clear of every point is the easier one to see.
        strict_system = InequalitySystem(system.rows, [True] * len(system.rows))
        if isinstance(z := _run_simplex(strict_system, all_indices, budget), tuple):
            return _shorten_solution(strict_system, [n / max(map(abs, z)) for n in z]) or z
        row_indices = all_indices
    else:
        direction, row_indices = _solve_in_floats(system)
        if direction and (short_solution := _shorten_solution(system, direction)):
            return short_solution
        if row_indices and (contradiction := _find_contradiction(system, row_indices, budget)):
            return contradiction
    while not isinstance(result := _run_simplex(system, row_indices, budget), Contradiction):
        budget.spend_operations(len(system.rows) * width, 0)
        violations = list(islice(system.find_violations(result), width))
        if not violations:
            return result
        row_indices = [*row_indices, *violations]
    return result


def solve_inequalities(system: InequalitySystem) -> Row | Contradiction | None:
    """Return a solution or a contradiction, or None where the exact proof would exceed the budget."""
    try:
        result = _solve_within_budget(system, _Budget())
    except _BudgetExceededError:
        return None
    if isinstance(result, Contradiction):
        multiples = ([m * entry for entry in system.rows[n]] for n, m in result.multipliers.items())
        assert not any(map(sum, zip(*multiples, strict=True)))
        assert any(system.is_strict[n] for n in result.multipliers)
    return result
