"""The data rows of a table with their headings, whether they came from a file or from Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from derive.errors import InputError
from derive.tabular.numbers import quote_text
from derive.tabular.rows import CELL_SEPARATOR, Row

_SAMPLE_ROW_COUNT = 120


@dataclass(frozen=True)
class Grid:
    """Columns count from 0 here, and from 1 in messages. Every row reaches the last column."""

    source: str
    rows: Sequence[Row]
    columns: tuple[int, ...]  # those that are not blank
    header: Sequence[str] | None = None
    row_unit: str = "line"  # the noun for a row in messages

    @cached_property
    def _sample_columns(self) -> list[tuple[str, ...]]:
        indices = Random(0).sample(range(len(self.rows)), min(len(self.rows), _SAMPLE_ROW_COUNT))
        return list(zip(*(self.rows[index].cells for index in sorted(indices)), strict=False))

    def get_sample(self, column: int) -> tuple[str, ...]:
        """Return the column's cells in a fixed sample of the rows, in order. A short table is its own sample."""
        return self._sample_columns[column]

    def get_cells(self, column: int) -> list[str]:
        return [row.packed.split(CELL_SEPARATOR, column + 1)[column] for row in self.rows]

    def get_heading(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def get_name(self, column: int) -> str:
        return self.get_heading(column) or str(column + 1)

    def format_column(self, column: int) -> str:
        """Format the column as a problem file would name it."""
        return quote_text(self.get_heading(column)) if self.get_heading(column) else str(column + 1)

    def format_columns(self, columns: Sequence[int]) -> str:
        """Format one column, or a list of several."""
        names = [self.format_column(column) for column in columns]
        names = names if len(names) <= 12 else [*names[:3], "…", names[-1]]
        return names[0] if len(names) == 1 else f"[{', '.join(names)}]"

    def format_location(self, row: Row, column: int) -> str:
        heading = f" ({self.format_column(column)})" if self.get_heading(column) else ""
        return f"{self.row_unit} {row.line}, column {column + 1}{heading}"

    def create_error(self, row: Row, column: int, cause: object, remedy: str = "") -> InputError:
        return InputError(f"{self.source}, {self.format_location(row, column)}: {cause}. {remedy}".strip())
