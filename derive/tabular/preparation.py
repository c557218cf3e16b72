"""Records of how a table's words and missing values became numbers. A solution shows them as steps."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction


class MissingPolicy(StrEnum):
    REFUSE = "refuse"
    DROP = "drop"
    MEAN = "mean"


@dataclass(frozen=True)
class WordCoding:
    """The coding of one column of words: one input of 0 and 1 for two categories, and one-hot otherwise."""

    column_name: str
    first_input_index: int  # from 0, among the coded inputs
    categories: tuple[str, ...]

    @property
    def input_count(self) -> int:
        return 1 if len(self.categories) == 2 else len(self.categories)

    def get_code(self, category_index: int) -> tuple[int, ...]:
        if len(self.categories) == 2:
            return (category_index,)
        return tuple(int(index == category_index) for index in range(len(self.categories)))

    def find_mode_index(self, rows: Iterable[Sequence[int]]) -> int:
        """Return the index of the most frequent category in `rows`, the numerators of coded inputs."""
        start = self.first_input_index
        counts = Counter(tuple(int(value != 0) for value in row[start : start + self.input_count]) for row in rows)
        return max(range(len(self.categories)), key=lambda index: counts[self.get_code(index)])


@dataclass(frozen=True)
class MeanFill:
    """The mean that replaced the missing values of a numeric column: `total / value_count`, rounded."""

    column_name: str
    input_index: int
    line_numbers: tuple[int, ...]
    total: Fraction
    value_count: int
    mean: Fraction


@dataclass(frozen=True)
class CategoryFill:
    """The most frequent category, which replaced the missing values of a column of words."""

    column_name: str
    line_numbers: tuple[int, ...]
    category: str


@dataclass(frozen=True)
class Preparation:
    """`Preparation()` means that the table was used as it is."""

    word_codings: tuple[WordCoding, ...] = ()
    dropped_line_numbers: tuple[int, ...] = ()
    mean_fills: tuple[MeanFill, ...] = ()
    category_fills: tuple[CategoryFill, ...] = ()
    drops_only_missing_targets: bool = False  # the rows with a missing input were filled
