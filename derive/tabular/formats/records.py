"""The result of every format's parser."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

type Record = tuple[int, Sequence[str]]  # a line or row number, and the cells


@dataclass(frozen=True)
class TableStructure:
    """What a format states about its table. None means that it must be inferred."""

    has_header: bool | None = None
    target_count: int | None = None  # of trailing columns; a format that states it also fixes the orientation
    variable_names: tuple[str, ...] = ()
    is_transposed: bool = False
    row_unit: str = "line"  # "row" where a record has no line of its own


@dataclass(frozen=True)
class ParsedTable:
    kind: str
    records: Iterable[Record]
    structure: TableStructure = TableStructure()


def number_rows(rows: Iterable[Sequence[str]], header: Sequence[str] | None = None) -> list[Record]:
    """Number the rows from 1. A header is row 0."""
    return [*([(0, header)] if header else []), *enumerate(rows, 1)]
