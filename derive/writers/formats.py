"""Select the writer of a format. Each writer's libraries are imported on first use."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from derive.document.localizer import Localizer
from derive.document.nodes import Document
from derive.document.style import PdfEngine, Style
lazy from derive.writers.docx import writer as docx_writer
lazy from derive.writers.html import writer as html_writer
lazy from derive.writers.latex import writer as latex_writer
lazy from derive.writers.markdown import writer as markdown_writer
lazy from derive.writers.typst import writer as typst_writer
lazy from derive.writers.weasyprint import writer as weasyprint_writer


class DocumentFormat(StrEnum):
    """The value is the file's extension."""

    PDF = "pdf"
    HTML = "html"
    DOCX = "docx"
    TEX = "tex"
    MARKDOWN = "md"


@dataclass(frozen=True)
class RenderJob:
    """A picklable call that lays out `document`, so that a worker process can run it."""

    document: Document
    document_format: DocumentFormat
    language: str
    style: Style

    def __call__(self) -> bytes:
        return write_document(self.document, self.document_format, Localizer(self.language, self.style))


def select_pdf_engine(style: Style) -> PdfEngine:
    if style.pdf_engine:
        return style.pdf_engine
    paths = Path(style.templates).iterdir() if style.templates else ()
    has_web_templates = any(path.suffix.lower() in (".html", ".css") for path in paths)
    return PdfEngine.WEASYPRINT if has_web_templates else PdfEngine.TYPST


def check_requirements(formats: Collection[str], style: Style) -> None:
    """Raise before any work is done if one of `formats` cannot be written."""
    if DocumentFormat.DOCX in formats:
        docx_writer.check_requirements(style)


def preload_pdf_engine(style: Style) -> None:
    """Load the PDF engine in a worker, ahead of its first document."""
    (typst_writer if select_pdf_engine(style) is PdfEngine.TYPST else weasyprint_writer).preload_engine(style)


def write_document(document: Document, document_format: DocumentFormat, localizer: Localizer) -> bytes:
    match document_format:
        case DocumentFormat.PDF if select_pdf_engine(localizer.style) is PdfEngine.TYPST:
            return typst_writer.write_document(document, localizer)
        case DocumentFormat.PDF:
            return weasyprint_writer.write_document(document, localizer)
        case DocumentFormat.HTML:
            return html_writer.write_document(document, localizer)
        case DocumentFormat.DOCX:
            return docx_writer.write_document(document, localizer)
        case DocumentFormat.TEX:
            return latex_writer.write_document(document, localizer)
        case DocumentFormat.MARKDOWN:
            return markdown_writer.write_document(document, localizer)
