"""A table of exact numbers, held as integers over one denominator."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import lcm


@dataclass(frozen=True)
class Matrix:
    """Integers take a third of the memory of fractions, and an exact perceptron trains on them directly."""

    numerators: tuple[tuple[int, ...], ...]
    denominator: int = 1

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[Fraction | int]]) -> Matrix:
        common = lcm(*{value.denominator for row in rows for value in row})
        return cls(tuple(tuple(v.numerator * (common // v.denominator) for v in row) for row in rows), common)

    @property
    def width(self) -> int:
        return len(self.numerators[0])

    @cached_property
    def max_numerator(self) -> int:
        """The largest magnitude of a numerator."""
        return max(max(map(max, self.numerators)), -min(map(min, self.numerators)))

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, row: int) -> tuple[Fraction, ...]:
        return tuple([Fraction(n, self.denominator) for n in self.numerators[row]])

    def get_row(self, row: int) -> tuple[Fraction | int, ...]:
        """Return `self[row]`, but as integers if the matrix has no fractions, which is faster."""
        return self.numerators[row] if self.denominator == 1 else self[row]

    def __iter__(self) -> Iterator[tuple[Fraction, ...]]:
        return (self[row] for row in range(len(self)))

    def take_rows(self, rows: Iterable[int]) -> Matrix:
        return Matrix(tuple(self.numerators[row] for row in rows), self.denominator)

    def to_floats(self) -> list[tuple[float, ...]]:
        return [tuple([n / self.denominator for n in row]) for row in self.numerators]

    def get_distinct_values(self) -> set[Fraction]:
        return {Fraction(n, self.denominator) for n in {n for row in self.numerators for n in row}}
