"""Arrange tables, and the blocks of a panel."""

from collections.abc import Sequence

from markupsafe import Markup

from derive.document.nodes import Block, Figure, Math, Panel, PanelStyle, Paragraph, Picture, Table

_GAP = 8.0  # points


def has_single_line_rows(table: Table) -> bool:
    """Return whether each body cell is empty or one formula without a command. Typst need not measure such rows."""
    contents = {cell.content for row in table.body_rows for cell in row if cell.content}
    return all(not rest and isinstance(node, Math) and "\\" not in node.latex for node, *rest in contents)


def is_closing_table(table: Table, blocks: Sequence[Block]) -> bool:
    """Return whether only one paragraph follows `table` in `blocks`. It must not stand alone on the last page."""
    return len(blocks) > 1 and blocks[-2] is table and isinstance(blocks[-1], Paragraph)


def choose_alignment(panel: Panel, row: Sequence[tuple[Block, float]]) -> Markup:
    """Choose the vertical alignment of `row`. Tables of equal height share their rules, whatever their captions."""
    row_counts = [len(block.header_rows) + len(block.body_rows) for block, _ in row if isinstance(block, Table)]
    if len(row_counts) == len(row):
        return Markup("bottom" if len(set(row_counts)) == 1 else "top")
    return Markup("horizon" if panel.style is PanelStyle.ROW else "top")


def arrange_side_by_side(panel: Panel, available_width: float) -> list[list[tuple[Block, float]]]:
    """Split the blocks into rows that fit `available_width`. Each block has its width in points."""
    gap = _GAP if panel.style is PanelStyle.ROW else 0
    rows: list[list[tuple[Block, float]]] = []
    used_width = available_width
    for block in panel.blocks:
        own_width = block.width if isinstance(block, Figure | Table) else available_width
        width = min(available_width, (block.max_width if isinstance(block, Picture) else own_width) + gap)
        if used_width + width > available_width + gap:
            rows.append([])
            used_width = 0
        rows[-1].append((block, width))
        used_width += width
    return rows
