"""Build Word tables."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from derive.writers.docx.elements import TWIPS_PER_POINT, Element, create_element, create_flag

ALL_BORDERS = ("top", "left", "bottom", "right", "insideH", "insideV")
HORIZONTAL_BORDERS = ("top", "bottom", "insideH")


class WordCell(NamedTuple):
    paragraphs: Sequence[Element]
    column_span: int = 1
    fill: str | None = None  # RRGGBB


class WordRow(NamedTuple):
    cells: Sequence[WordCell]
    is_header: bool = False
    min_height: float = 0  # points


def _create_cell(cell: WordCell, width: int) -> Element:
    properties = create_element(
        "w:tcPr",
        create_element("w:tcW", w=width, type="dxa"),
        create_element("w:gridSpan", val=cell.column_span) if cell.column_span > 1 else None,
        create_element("w:shd", val="clear", color="auto", fill=cell.fill) if cell.fill else None,
    )
    return create_element("w:tc", properties, *cell.paragraphs)


def _create_row(row: WordRow, widths: Sequence[int]) -> Element:
    height = create_element("w:trHeight", val=round(row.min_height * TWIPS_PER_POINT)) if row.min_height else None
    flags = create_element("w:cantSplit"), height, create_flag("w:tblHeader", row.is_header)
    ends = accumulate(cell.column_span for cell in row.cells)
    cells = map(lambda cell, end: _create_cell(cell, sum(widths[end - cell.column_span : end])), row.cells, ends)
    return create_element("w:tr", create_element("w:trPr", *flags), *cells)


def create_table(
    rows: Iterable[WordRow], column_widths: Sequence[float], borders: Sequence[str], is_rtl: bool
) -> Element:
    """`column_widths` are in points."""
    widths = [round(width * TWIPS_PER_POINT) for width in column_widths]
    lines = (create_element(f"w:{side}", val="single", sz=4, color="B8BFC8") for side in borders)
    margins = (create_element(f"w:{side}", w=30, type="dxa") for side in ("left", "right"))
    properties = create_element(
        "w:tblPr",
        create_flag("w:bidiVisual", is_rtl),
        create_element("w:tblW", w=sum(widths), type="dxa"),
        create_element("w:jc", val="center"),
        create_element("w:tblBorders", *lines),
        create_element("w:tblLayout", type="fixed"),
        create_element("w:tblCellMar", *margins),
    )
    grid = create_element("w:tblGrid", *(create_element("w:gridCol", w=width) for width in widths))
    return create_element("w:tbl", properties, grid, *(_create_row(row, widths) for row in rows))
