"""Build tables that fit the page. One that is too wide is split into several."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from derive.document.nodes import Cell, Latex, Math, RichText, Table, TableStyle
from derive.document.plain_text import extract_plain_text, measure_math

type CellContent = Latex | RichText

PAGE_WIDTH = 490.0  # points between the margins
_FONT_SIZE, _CELL_PADDING, _MAX_EXTRA_PADDING = 10.0, 11.0, 9.0  # points
_LETTER_WIDTH = 0.52  # ems


def _measure_content(content: CellContent) -> float:
    """Estimate a cell's width in ems. Text of several words may wrap."""
    if isinstance(content, Latex):
        return measure_math(content)
    if len(content) == 1 and isinstance(content[0], Math):
        return measure_math(content[0].latex)
    text = extract_plain_text(content)
    return _LETTER_WIDTH * min(max(14, *map(len, text.split() or [""])), len(text), 24)


@dataclass(frozen=True)
class Column:
    header: CellContent
    cells: Sequence[CellContent]
    group: RichText = ()  # a heading over neighbouring columns
    highlights: Sequence[bool] = ()
    min_width: float = 0  # points

    @cached_property
    def width(self) -> float:
        content_width = max(map(_measure_content, {self.header, *self.cells}))
        return max(self.min_width, _CELL_PADDING + content_width * _FONT_SIZE * (1.1 if any(self.highlights) else 1.02))


def create_index_column(header: RichText, indices: Iterable[int]) -> Column:
    return Column(header, [Latex(index) for index in indices])


def create_ellipsis_column(row_count: int, group: RichText = ()) -> Column:
    return Column(Latex(r"\cdots"), [Latex(r"\cdots")] * row_count, group)


def create_cell(content: CellContent, is_highlighted: bool = False) -> Cell:
    if isinstance(content, Latex):
        content = (Math(content),) if content else ()
    return Cell(content, is_highlighted)


def _list_widths(columns: Sequence[Column]) -> list[float]:
    """List the columns' widths, with room for the longest word of each group's heading."""
    widths: list[float] = []
    for group, members in groupby(columns, lambda column: column.group):
        own_widths = [column.width for column in members]
        heading_width = _CELL_PADDING + 5.4 * max(map(len, extract_plain_text(group).split() or [""]))
        widths += [width + max(0.0, heading_width - sum(own_widths)) / len(own_widths) for width in own_widths]
    return widths


def measure_columns(columns: Sequence[Column]) -> float:
    return sum(_list_widths(columns))


def _build_table(columns: Sequence[Column], caption: RichText, style: TableStyle, is_mirrored: bool) -> Table:
    group_row = [Cell(group, False, len(list(members))) for group, members in groupby(columns, lambda c: c.group)]
    header_rows = [group_row] if any(column.group for column in columns) else []
    header_rows.append([create_cell(column.header) for column in columns])
    body_rows = [
        [create_cell(column.cells[row], bool(column.highlights) and column.highlights[row]) for column in columns]
        for row in range(len(columns[0].cells))
    ]
    widths = _list_widths(columns)
    # Columns are padded where there is room, and shrunk where one cell alone is wider than the page.
    padding = min(_MAX_EXTRA_PADDING, (PAGE_WIDTH - sum(widths)) / len(widths))
    widths = [width + padding if padding >= 0 else width * PAGE_WIDTH / sum(widths) for width in widths]
    return Table(header_rows, body_rows, [round(width, 1) for width in widths], caption, style, is_mirrored)


def build_tables(
    key_column: Column,
    columns: Sequence[Column],
    caption: RichText = (),
    style: TableStyle = TableStyle.DATA,
    is_mirrored: bool = True,
) -> list[Table]:
    """Build one table, or several that each repeat `key_column`."""
    if measure_columns([key_column, *columns]) <= PAGE_WIDTH:
        return [_build_table([key_column, *columns], caption, style, is_mirrored)]
    parts: list[list[Column]] = [[key_column]]
    for _, members in groupby(columns, lambda column: column.group):
        group = list(members)
        # A group stays in one table if a new table can hold it.
        fits_alone = measure_columns([key_column, *group]) <= PAGE_WIDTH
        if len(parts[-1]) > 1 and fits_alone and measure_columns([*parts[-1], *group]) > PAGE_WIDTH:
            parts.append([key_column])
        for column in group:
            if len(parts[-1]) > 1 and measure_columns([*parts[-1], column]) > PAGE_WIDTH:
                parts.append([key_column])
            parts[-1].append(column)
    return [_build_table(part, () if index else caption, style, is_mirrored) for index, part in enumerate(parts)]
