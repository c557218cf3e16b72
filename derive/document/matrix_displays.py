"""Named matrices, side by side as far as they fit."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from derive.document.nodes import Block, DisplayMath, Latex, Table
from derive.document.plain_text import measure_math
from derive.document.tables import Column, build_tables, create_index_column

MAX_DISPLAY_WIDTH = 42  # ems
_SEPARATOR = r" \quad \quad "


class MatrixDisplay(NamedTuple):
    symbol: Latex
    latex: str  # of the matrix, which may be elided
    rows: Sequence[Sequence[str]] = ()  # all entries, for a table where `latex` is wider than the page


def _build_matrix_tables(matrix: MatrixDisplay) -> list[Table]:
    columns = [Column(Latex(n), list(map(Latex, cells))) for n, cells in enumerate(zip(*matrix.rows, strict=True), 1)]
    row_numbers = create_index_column((), range(1, len(matrix.rows) + 1))
    return build_tables(Column(matrix.symbol, row_numbers.cells), columns, is_mirrored=False)


def build_matrix_displays(matrices: Iterable[MatrixDisplay | None]) -> Iterator[Block]:
    """Build "symbol = matrix" for each of `matrices`. None stands for those that are elided."""
    lines: list[str] = []
    for matrix in matrices:
        latex = r"\cdots" if matrix is None else f"{matrix.symbol} = {matrix.latex}"
        if matrix and matrix.rows and measure_math(latex) > MAX_DISPLAY_WIDTH:
            yield from map(DisplayMath, lines)
            yield from _build_matrix_tables(matrix)
            lines.clear()
        elif lines and measure_math(joined := lines[-1] + _SEPARATOR + latex) <= MAX_DISPLAY_WIDTH:
            lines[-1] = joined
        else:
            lines.append(latex)
    yield from map(DisplayMath, lines)
