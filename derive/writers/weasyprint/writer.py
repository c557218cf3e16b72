"""Write a document as a tagged PDF through its HTML and CSS templates."""

import contextlib
import gc
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from markupsafe import Markup
lazy import pikepdf

from derive.document.localizer import Localizer
from derive.document.nodes import Document
from derive.document.style import Paper, Style
from derive.writers.html.environment import render_template
from derive.writers.html.views import BlockView, HeadingView, VoiceView
from derive.writers.html.writer import build_document_view, render_stylesheet
from derive.writers.weasyprint.chunks import split_into_chunks
from derive.writers.weasyprint.engine import PangoMissingError, lay_out_html, load_weasyprint
lazy from derive.writers.pdf_forms import configure_fields
lazy from derive.writers.pdf_joining import Bookmark, join_chunks, save_pdf, simplify_tags

_POINTS_PER_PIXEL = 0.75
_MAX_FULLY_TAGGED_CHUNKS = 4
_SLIDE_ZOOM = 960 / 544  # from the page size in slide.css to 13⅓ × 7½ inches


class _ChunkPdf(NamedTuple):
    data: bytes
    page_count: int
    bookmarks: list[tuple[int, str, int, float]]
    anchor_pages: dict[str, int]  # page numbers by element ID


class _PdfWriter:
    def __init__(self, document: Document, localizer: Localizer) -> None:
        self.voice, self.style = VoiceView(localizer), localizer.style
        self.view = build_document_view(document, self.voice)
        self.css = render_stylesheet(localizer, for_screen=False)
        self.zoom = _SLIDE_ZOOM if self.style.paper is Paper.SLIDE else 1

    def write_chunk(self, blocks: Sequence[BlockView], extra_css: str = "", page_offset: int = 0) -> _ChunkPdf:
        view = replace(self.view, blocks=blocks)
        if page_offset:
            view = replace(view, subtitle=Markup(), logo=None)
        html = render_template("page.html", self.style, document=view, voice=self.voice)
        has_fields = bool(self.voice.rendered_fields)
        layout = lay_out_html(html, [self.css, extra_css], self.style, has_fields)
        pages = list(enumerate(layout.pages, page_offset))
        bookmarks = [
            (level, title, index, (page.height - y) * _POINTS_PER_PIXEL * self.zoom)
            for index, page in pages
            for level, title, (_, y), _ in page.bookmarks
        ]
        anchor_pages = {name: index + 1 for index, page in pages for name in page.anchors}
        for _, page in pages:  # a link cannot point into another chunk
            page.links = [link for link in page.links if link[0] != "internal" or link[1] in anchor_pages]
        data = layout.write_pdf(zoom=self.zoom, pdf_variant="pdf/ua-1", pdf_forms=has_fields)
        return _ChunkPdf(data, len(pages), bookmarks, anchor_pages)

    def write_footers(self, page_count: int) -> bytes:
        html = render_template("footers.html", self.style, document=self.view, voice=self.voice, page_count=page_count)
        css = render_template("chunk.css", self.style, is_footer=True)
        return bytes(lay_out_html(html, [self.css, css], self.style).write_pdf(zoom=self.zoom))

    def write_chunks(self, chunks: Sequence[Sequence[BlockView]]) -> bytes:
        """Lay out each chunk without its footers, which need the total page count."""
        parts: list[_ChunkPdf] = []

        def write_part(index: int, anchor_pages: dict[str, int]) -> _ChunkPdf:
            gc.collect()  # the previous layout has reference cycles
            page_offset = sum(part.page_count for part in parts[:index])
            headings = [b for chunk in chunks[:index] for b in chunk if isinstance(b, HeadingView) and b.level == 2]
            context = {"page_offset": page_offset, "anchor_pages": anchor_pages, "voice": self.voice}
            section = headings[-1].text.striptags() if headings else ""
            css = render_template("chunk.css", self.style, is_footer=False, section=section, **context)
            part = self.write_chunk(chunks[index], css, page_offset)
            return part._replace(data=simplify_tags(part.data)) if len(chunks) > _MAX_FULLY_TAGGED_CHUNKS else part

        for index in range(len(chunks)):
            parts.append(write_part(index, {}))
        anchor_pages = {name: number for part in parts for name, number in part.anchor_pages.items()}
        for index, chunk in enumerate(chunks):
            if any(getattr(block, "style", "") == "contents" for block in chunk):
                parts[index] = write_part(index, anchor_pages)
        footers = self.write_footers(sum(part.page_count for part in parts))
        bookmarks = (Bookmark(*bookmark) for part in parts for bookmark in part.bookmarks)
        return join_chunks([part.data for part in parts], footers, bookmarks)


def preload_engine(style: Style) -> None:
    """Import WeasyPrint ahead of the first document, which is the one that reports a missing Pango."""
    with contextlib.suppress(PangoMissingError):
        load_weasyprint()


def write_document(document: Document, localizer: Localizer) -> bytes:
    load_weasyprint()
    writer = _PdfWriter(document, localizer)
    chunks = split_into_chunks(writer.view.blocks)
    data = writer.write_chunks(chunks) if len(chunks) > 1 else writer.write_chunk(chunks[0]).data
    if not writer.voice.rendered_fields:
        return data
    with pikepdf.open(io.BytesIO(data)) as pdf:
        configure_fields(pdf, writer.voice.rendered_fields, localizer)
        return save_pdf(pdf)
