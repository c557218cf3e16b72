"""Join several documents into one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Document, Figure, Heading, PageBreak, Panel, RichText, TableOfContents

_MAX_HEADING_LEVEL = 4


def nest_blocks(blocks: Iterable[Block], figure_prefix: str, heading_shift: int = 0) -> Iterator[Block]:
    """Prepare `blocks` to be a part of another document: prefix figure names, and demote headings."""
    for block in blocks:
        match block:
            case Figure():
                yield replace(block, name=figure_prefix + block.name)
            case Heading():
                yield replace(block, level=min(block.level + heading_shift, _MAX_HEADING_LEVEL))
            case Panel():
                yield replace(block, blocks=list(nest_blocks(block.blocks, figure_prefix, heading_shift)))
            case _:
                yield block


def combine_documents(
    documents: Sequence[Document], title: RichText, course: RichText, localizer: Localizer
) -> Document:
    """Build a handout with contents, in which each document is a numbered chapter that starts on a new page."""
    blocks: list[Block] = [TableOfContents(localizer.format_message("heading.contents"))]
    for number, document in enumerate(documents, 1):
        blocks += [PageBreak()] if number > 1 else []
        blocks.append(Heading(localizer.format_message("heading.chapter", number=number, title=document.title)))
        blocks += nest_blocks(document.blocks, f"{number}-", 1)
    return Document(title, blocks, course)
