"""Scale the columns of a table. The scaled values are rounded once, printed, and used as printed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from derive.engine.data_schema import ScalingMethod
from derive.tabular.dataset import Dataset
from derive.tabular.decimals import find_leading_digit, round_decimals, round_ratio
from derive.tabular.matrix import Matrix


@dataclass(frozen=True)
class Scaling:
    """Each column becomes (value − shift) / spread, rounded once to `decimals`."""

    method: ScalingMethod
    shifts: tuple[Fraction, ...]
    spreads: tuple[Fraction, ...]
    decimals: int

    def restore_row(self, row: Sequence[Fraction | float]) -> list[Fraction]:
        """Convert scaled numbers back to the original unit. A column whose spread is below 1 gets more decimals."""
        columns = zip(row, self.shifts, self.spreads, strict=True)
        return [
            round_decimals(Fraction(number) * spread + shift, self.decimals + max(0, find_leading_digit(spread)))
            for number, shift, spread in columns
        ]


class AppliedScaling(NamedTuple):
    scaling: Scaling
    first_unscaled_row: Sequence[Fraction]  # a solution works the scaling of this row


def _fit_column(method: ScalingMethod, numerators: tuple[int, ...], denominator: int) -> tuple[Fraction, Fraction]:
    """Return the shift and the spread of a column."""
    if method is ScalingMethod.MAX:
        return Fraction(0), Fraction(max(map(abs, numerators)), denominator)
    if method is ScalingMethod.MIN_MAX:
        return Fraction(min(numerators), denominator), Fraction(max(numerators) - min(numerators), denominator)
    row_count, total = len(numerators), sum(numerators)
    mean = Fraction(total, row_count * denominator)
    deviation = Decimal(row_count * sum(n * n for n in numerators) - total**2).sqrt() / (row_count * denominator)
    if not deviation:
        return mean, Fraction(0)
    decimals = max(4, find_leading_digit(Fraction(deviation)) + 3)
    return round_decimals(mean, decimals), round_decimals(deviation, decimals)


def fit_scaling(method: ScalingMethod, matrix: Matrix, decimals: int) -> Scaling:
    columns = (tuple(row[index] for row in matrix.numerators) for index in range(matrix.width))
    shifts, spreads = zip(*(_fit_column(method, column, matrix.denominator) for column in columns), strict=True)
    # A constant column has no spread to divide by.
    return Scaling(method, shifts, tuple(spread or Fraction(1) for spread in spreads), decimals)


def apply_scaling(scaling: Scaling, matrix: Matrix) -> Matrix:
    scale = 10**scaling.decimals
    # (n / d − shift) / spread × scale, as (a·n − b) / c in integers.
    factors = []
    for shift, spread in zip(scaling.shifts, scaling.spreads, strict=True):
        a, b = scale / (spread * matrix.denominator), scale * shift / spread
        factors.append((a.numerator * b.denominator, b.numerator * a.denominator, a.denominator * b.denominator))
    interned: dict[int, int] = {}  # equal values share one object
    rows = ([round_ratio(a * n - b, c) for n, (a, b, c) in zip(row, factors, strict=True)] for row in matrix.numerators)
    return Matrix(tuple(tuple(map(interned.setdefault, row, row)) for row in rows), scale)


def scale_datasets(
    data: Dataset, test: Dataset | None, method: ScalingMethod | None, decimals: int
) -> tuple[Dataset, Dataset | None, AppliedScaling | None]:
    """Fit `method` on the inputs of `data`, and apply it to them and to those of `test`."""
    if method is None or method is ScalingMethod.NONE:
        return data, test, None
    scaling = fit_scaling(method, data.inputs, decimals)
    return (
        replace(data, inputs=apply_scaling(scaling, data.inputs)),
        test and replace(test, inputs=apply_scaling(scaling, test.inputs)),
        AppliedScaling(scaling, data.inputs[0]),
    )
