"""Split a long document into chunks, since Typst holds up to three megabytes for each page that it lays out."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched

import pikepdf

from derive.document.nodes import Block, Heading, Table, walk_blocks
from derive.writers.pdf_joining import Bookmark, save_pdf

_MAX_TABLE_CELLS = 8_000


def _split_tables(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Table) and block.body_rows:
            row_count = max(1, _MAX_TABLE_CELLS // len(block.column_widths))
            for index, rows in enumerate(batched(block.body_rows, row_count, strict=False)):
                yield replace(block, body_rows=rows, caption=() if index else block.caption)
        else:
            yield block


def split_into_chunks(blocks: Iterable[Block], chunk_count: int) -> list[list[Block]]:
    """Split `blocks` into about `chunk_count` chunks of similar size. A heading stays with the next block."""
    sized_blocks = [(block, len(repr(block))) for block in _split_tables(blocks)]
    max_size = sum(size for _, size in sized_blocks) / chunk_count
    chunks: list[list[Block]] = [[]]
    chunk_size = 0
    for block, size in sized_blocks:
        if chunk_size >= max_size and not isinstance(chunks[-1][-1], Heading):
            chunks.append([])
            chunk_size = 0
        chunks[-1].append(block)
        chunk_size += size
    return chunks


def _flatten_outline(items: Iterable[pikepdf.OutlineItem]) -> Iterator[pikepdf.OutlineItem]:
    for item in items:
        yield item
        yield from _flatten_outline(item.children)


def read_bookmarks(data: bytes, blocks: Sequence[Block], page_offset: int) -> tuple[list[Bookmark], int]:
    """Return the bookmarks of the chunk `data`, which lays out `blocks`, and its page count."""
    with pikepdf.open(io.BytesIO(data)) as pdf:
        headings = (block for block in walk_blocks(blocks) if isinstance(block, Heading))
        bookmarks = []
        for item, heading in zip(_flatten_outline(pdf.open_outline().root), headings, strict=True):
            page, _, _, top, *_ = item.destination  # type: ignore[misc]
            bookmarks.append(Bookmark(heading.level, item.title, page_offset + pikepdf.Page(page).index, float(top)))
        return bookmarks, len(pdf.pages)


def tag_by_page(data: bytes) -> bytes:
    """Replace the tags of the chunk `data` by one paragraph for each page. Joining holds about 3 kB for each tag."""
    with pikepdf.open(io.BytesIO(data)) as pdf:
        root = pdf.Root.StructTreeRoot
        parent_tree, document_element = pikepdf.NumberTree(root.ParentTree), root.K[0]
        document_element.K = pikepdf.Array()
        for page in pdf.pages:
            key = int(page.obj.StructParents)
            content_ids = range(len(parent_tree[key]))
            element = pikepdf.Dictionary(S=pikepdf.Name.P, P=document_element, Pg=page.obj, K=list(content_ids))
            document_element.K.append(paragraph := pdf.make_indirect(element))
            parent_tree[key] = pikepdf.Array([paragraph for _ in content_ids])
        if "/IDTree" in root:
            del root.IDTree
        return save_pdf(pdf)
