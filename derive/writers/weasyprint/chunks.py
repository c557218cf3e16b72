"""Split a long document into chunks, since WeasyPrint holds several megabytes for each page that it lays out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched

from markupsafe import Markup

from derive.writers.html.views import BlockView, HeadingView, PanelView, ParagraphView, TableView, WorkingView

MAX_CHUNK_SIZE = 14_000  # in the units of `_estimate_size`; about 300 MB of layout
_MAX_TABLE_CELLS = 4_000


def _list_fragments(value: object) -> Iterator[str]:
    if isinstance(value, Markup):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _list_fragments(item)
    elif hasattr(value, "kind"):
        yield from _list_fragments(list(vars(value).values()))


def _estimate_size(view: BlockView) -> int:
    """Estimate the number of HTML elements and lines in `view`."""
    return sum(1 + text.count("</") + text.count("\n") + len(text) // 100 for text in _list_fragments(view))


def _split_view(view: BlockView) -> Iterator[BlockView]:
    """Split a view that is too large for one chunk."""
    if _estimate_size(view) <= MAX_CHUNK_SIZE:
        yield view
    elif isinstance(view, TableView):
        for index, rows in enumerate(batched(view.body, max(1, _MAX_TABLE_CELLS // len(view.widths)), strict=False)):
            yield replace(view, body=rows, caption=Markup() if index else view.caption)
    elif isinstance(view, WorkingView):
        for index, group in enumerate(view.groups):
            yield replace(view, groups=[group], title=Markup() if index else view.title)
    elif isinstance(view, PanelView):
        for index, blocks in enumerate(split_into_chunks(view.blocks)):
            yield replace(view, blocks=blocks, title=Markup() if index else view.title)
    else:
        yield view


def _introduces_next_view(view: BlockView) -> bool:
    return isinstance(view, HeadingView) or (isinstance(view, ParagraphView) and "lead" in view.style)


def split_into_chunks(views: Iterable[BlockView]) -> list[list[BlockView]]:
    """Split `views`, before a section if possible. Each chunk starts a new page."""
    chunks: list[list[BlockView]] = [[]]
    chunk_size = 0
    for view in (part for whole in views for part in _split_view(whole)):
        size = _estimate_size(view)
        starts_section = isinstance(view, HeadingView) and view.level == 2
        is_full = chunk_size + size > MAX_CHUNK_SIZE * (0.8 if starts_section else 1)
        if is_full and chunks[-1] and not _introduces_next_view(chunks[-1][-1]):
            chunks.append([])
            chunk_size = 0
        chunks[-1].append(view)
        chunk_size += size
    return chunks
