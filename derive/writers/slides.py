"""Divide a document's blocks into slides."""

from collections.abc import Iterable, Iterator

from derive.document.nodes import (
    Block,
    EquationBlock,
    Heading,
    PageBreak,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
)


def _flatten_panels(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Panel) and block.style in (PanelStyle.KEEP, PanelStyle.COMPACT) and not block.title:
            yield from _flatten_panels(block.blocks)
        else:
            yield block


def _is_introduction(block: Block) -> bool:
    return isinstance(block, Heading) or (isinstance(block, Paragraph) and block.style is ParagraphStyle.LEAD)


def insert_slide_breaks(blocks: Iterable[Block]) -> list[Block]:
    """Start a slide at each section and at each worked step, before the headings that introduce it."""
    result: list[Block] = []
    for block in _flatten_panels(blocks):
        if isinstance(block, EquationBlock) or (isinstance(block, Heading) and block.level <= 2):
            index = len(result)
            while index and _is_introduction(result[index - 1]):
                index -= 1
            result.insert(index, PageBreak())
        result.append(block)
    return result
