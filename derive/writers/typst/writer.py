"""Write a document as a tagged PDF, through the Typst templates."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from jinja2 import Environment, TemplateError
from markupsafe import Markup
lazy import pikepdf

from derive.document.localizer import Localizer
from derive.document.math_parser import parse_math
from derive.document.nodes import Block, Document, Picture, TableOfContents, list_sections, walk_blocks
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.writers.equation_lines import wrap_formula
from derive.writers.slides import insert_slide_breaks
from derive.writers.text_templates import create_environment, render_template
from derive.writers.typst.compiler import compile_source, create_compiler, read_custom_source
from derive.writers.typst.inline import InlinePrinter
from derive.writers.typst.literals import quote_string
from derive.writers.typst.panels import arrange_side_by_side, choose_alignment, has_single_line_rows, is_closing_table
from derive.writers.typst.steps import StepArranger
lazy from derive.writers import pdf_forms, pdf_joining
lazy from derive.writers.typst import chunks

CHUNK_LENGTH = 500_000  # characters of source; about 150 MB of layout
_MAX_FULLY_TAGGED_CHUNKS = 4
_MIN_COMPRESSED_BYTES = 500_000  # object streams halve a file, and add a fifth to the time of compiling it


@lru_cache(maxsize=4)
def _print_bytes(data: bytes) -> Markup:
    """Print `data` as JSON text, which Typst reads many times faster than an array literal."""
    return Markup(f'bytes(json(bytes("[{",".join(map(str, data))}]")))')


@lru_cache(maxsize=8)
def _create_environment(style: Style) -> Environment:
    environment = create_environment(style, quote_string)
    environment.filters |= {"plain_text": extract_plain_text, "bytes_literal": _print_bytes}
    environment.filters["string_literal"] = lambda markup: Markup(quote_string(str(markup)))
    panel_functions = (arrange_side_by_side, choose_alignment, has_single_line_rows, is_closing_table)
    functions = (*panel_functions, insert_slide_breaks, parse_math, wrap_formula)
    environment.globals |= {function.__name__: function for function in functions}
    return environment


def _render_source(document: Document, localizer: Localizer, printer: InlinePrinter, **chunk_options: object) -> str:
    context = {
        "document": document,
        "localizer": localizer,
        "language": localizer.language[:2] if localizer.language[:2].isalpha() else "en",
        "steps": StepArranger(document, localizer.direction),
        "chunk": chunk_options,
        "catalog": localizer.catalog,
        "text": printer.print_text,
        "math": printer.print_math,
        "printer": printer,
        "custom_source": Markup(read_custom_source(localizer.style)),
    }
    return render_template(_create_environment(localizer.style), "typst/document.typ", context)


def generate_source(document: Document, localizer: Localizer) -> str:
    """Return the self-contained Typst source of `document`. It needs the fonts in templates/fonts."""
    return _render_source(document, localizer, InlinePrinter(localizer))


def preload_engine(style: Style) -> None:
    """Load the fonts and the templates ahead of the first document."""
    create_compiler(style.directories, False)
    with suppress(TemplateError, UnicodeDecodeError):  # the first document reports an invalid template
        for name in ("document", "theme", "components", "blocks"):
            _create_environment(style).get_template(f"typst/{name}.typ")


def _write_in_chunks(document: Document, localizer: Localizer, chunk_count: int) -> bytes:
    """Compile each chunk without footers, and then add the footers, which need the total page count."""
    sections = [heading.text for heading in list_sections(document.blocks)]
    parts = chunks.split_into_chunks(document.blocks, chunk_count)

    def compile_chunk(blocks: Sequence[Block], **options: object) -> bytes:
        source = _render_source(replace(document, blocks=blocks), localizer, InlinePrinter(localizer), **options)
        return compile_source(source, localizer.style, is_chunk=True)

    def compile_first_chunk(page_numbers: Sequence[int]) -> bytes:
        return compile_chunk(parts[0], contents=list(zip(sections, page_numbers, strict=True)))

    pdfs = [compile_first_chunk([0] * len(sections))]
    bookmarks, page_count = chunks.read_bookmarks(pdfs[0], parts[0], 0)
    for blocks in parts[1:]:
        section_count = sum(bookmark.level == 2 for bookmark in bookmarks)
        pdfs.append(compile_chunk(blocks, previous_section=sections[section_count - 1] if section_count else ()))
        chunk_bookmarks, chunk_page_count = chunks.read_bookmarks(pdfs[-1], blocks, page_count)
        bookmarks += chunk_bookmarks
        page_count += chunk_page_count
    if any(isinstance(block, TableOfContents) for block in parts[0]):
        pdfs[0] = compile_first_chunk([bookmark.page_index + 1 for bookmark in bookmarks if bookmark.level == 2])
    if chunk_count > _MAX_FULLY_TAGGED_CHUNKS:
        pdfs = list(map(chunks.tag_by_page, pdfs))
    return pdf_joining.join_chunks(pdfs, compile_chunk((), footer_count=page_count), bookmarks)


def write_document(document: Document, localizer: Localizer) -> bytes:
    printer = InlinePrinter(localizer)
    source = _render_source(document, localizer, printer)
    pictures = (block for block in (document.logo, *walk_blocks(document.blocks)) if isinstance(block, Picture))
    text_length = len(source) - sum(len(_print_bytes(picture.data)) for picture in pictures)
    if text_length > 2 * CHUNK_LENGTH and not printer.fields:
        return _write_in_chunks(document, localizer, text_length // CHUNK_LENGTH)
    data = compile_source(source, localizer.style)
    if not printer.fields and len(data) < _MIN_COMPRESSED_BYTES:
        return data
    with pikepdf.open(io.BytesIO(data)) as pdf:
        if printer.fields:
            pdf_forms.convert_links_to_fields(pdf, printer.fields, localizer)
        return pdf_joining.save_pdf(pdf)
