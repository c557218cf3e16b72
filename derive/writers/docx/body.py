"""Convert the blocks of a document to Word paragraphs and tables."""

import io
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from docx.shared import Pt
lazy from PIL import Image, ImageOps

from derive.document import nodes
from derive.document.localizer import Localizer
from derive.document.math_parser import parse_math
from derive.document.nodes import Block, Direction, ImageFormat, PanelStyle, ParagraphStyle, RichText, TableStyle
from derive.document.plain_text import get_sole_formula, remove_control_characters
from derive.document.tables import PAGE_WIDTH
from derive.writers.docx.elements import Element, create_element
from derive.writers.docx.paragraphs import ParagraphBuilder
from derive.writers.docx.tables import ALL_BORDERS, HORIZONTAL_BORDERS, WordCell, WordRow, create_table
from derive.writers.docx.template import HEADING_STYLES, StyleName
from derive.writers.equation_lines import wrap_formula
from derive.writers.figure_export import FigureFormat, convert_svg, export_figure

_LABEL_SHARE = 0.2  # of the text width
_EQUATION_FONT_SIZE = 12  # points: LibreOffice sets formulas in this size
_MAX_UNBROKEN_ROW_COUNT = 14
_HIGHLIGHT_FILL = "F6EBE6"
_FIELD_HEIGHT = 19  # points


def _encode_as_jfif(data: bytes) -> bytes:
    """Encode a JPEG upright, in RGB and with the JFIF header, without which python-docx does not recognize it."""
    with Image.open(io.BytesIO(data)) as image:
        ImageOps.exif_transpose(image).convert("RGB").save(output := io.BytesIO(), "JPEG", quality=95)
    return output.getvalue()


class BodyBuilder(ParagraphBuilder):
    def __init__(self, word: Any, document: nodes.Document, localizer: Localizer) -> None:
        super().__init__(localizer)
        self.word, self.document, self.localizer = word, document, localizer
        self.is_rtl = localizer.direction is Direction.RTL
        self.style_ids = {name: word.styles[name].style_id for name in StyleName}
        self.text_width = min(PAGE_WIDTH, word._block_width / Pt(1))
        self.section_numbers, self.picture_ids = count(1), count(1001)

    def create_text(self, text: RichText, style: StyleName, is_bold: bool = False, **options: Any) -> Element:
        runs = self.create_runs(text, is_bold, options.get("direction"))
        return self.create_paragraph(*runs, style_id=self.style_ids[style], **options)

    def create_title_blocks(self) -> Iterator[Element]:
        if self.document.logo:
            yield self.create_paragraph(self.create_picture(self.document.logo))
        if self.document.subtitle:
            yield self.create_text(self.document.subtitle, StyleName.SUBTITLE)
        yield self.create_text(self.document.title, StyleName.TITLE)

    def create_blocks(self, blocks: Iterable[Block]) -> Iterator[Element]:
        for block in blocks:
            for element in self.create_block(block):
                yield element
                if element.startswith("<w:tbl>"):  # Word merges adjacent tables
                    spacing = create_element("w:spacing", before=0, after=0, line=120, lineRule="exact")
                    yield create_element("w:p", create_element("w:pPr", spacing))

    def create_block(self, block: Block) -> Iterator[Element]:
        match block:
            case nodes.Heading():
                yield self.create_heading(block)
            case nodes.Paragraph(text, style):
                name = StyleName.NOTE if style is ParagraphStyle.NOTE else StyleName.NORMAL
                is_lead = style is ParagraphStyle.LEAD
                yield self.create_text(text, name, keeps_with_next=is_lead, direction=block.direction)
            case nodes.DisplayMath(latex):
                yield from self.create_equation(latex, self.text_width, "center")
            case nodes.Table():
                yield from self.create_data_table(block)
            case nodes.EquationBlock():
                yield from self.create_step(block)
            case nodes.DefinitionList(entries):
                yield from self.create_labelled_table([list(map(self.create_definition_cell, e)) for e in entries], ())
            case nodes.Figure():
                yield from self.create_figure(block)
            case nodes.Picture():
                yield self.create_paragraph(self.create_picture(block), is_centered=True)
            case nodes.Panel():
                yield from self.create_panel(block)
            case nodes.WritingSpace(height):
                yield create_table(
                    [WordRow([WordCell([self.create_paragraph()])], False, height)], [self.text_width], (), False
                )
            case nodes.PageBreak():
                yield self.create_paragraph(create_element("w:r", create_element("w:br", type="page")))
            case nodes.TableOfContents(title):
                yield from self.create_contents(title)

    def create_heading(self, heading: nodes.Heading) -> Element:
        content = list(self.create_runs(heading.text))
        if heading.level == 2:
            number = next(self.section_numbers)
            content.append(create_element("w:bookmarkStart", id=number, name=f"_section{number}"))
            content.append(create_element("w:bookmarkEnd", id=number))
        style = HEADING_STYLES[min(max(heading.level, 2), 4) - 2]
        return self.create_paragraph(*content, style_id=self.style_ids[style])

    def create_contents(self, title: RichText) -> Iterator[Element]:
        """Each entry is a link. Page numbers are left out, since only the word processor can compute them."""
        yield self.create_text(title, StyleName.NORMAL, is_bold=True, keeps_with_next=True)
        for number, heading in enumerate(nodes.list_sections(self.document.blocks), 1):
            link = create_element("w:hyperlink", *self.create_runs(heading.text), anchor=f"_section{number}")
            yield self.create_paragraph(link, style_id=self.style_ids[StyleName.COMPACT])

    def create_equation(self, latex: str, width: float, alignment: str, keeps_with_next: bool = False) -> list[Element]:
        """Create a paragraph for each line, since LibreOffice does not wrap a formula."""
        return [
            self.create_paragraph(
                self.create_display_math(line, alignment),
                style_id=self.style_ids[StyleName.COMPACT],
                keeps_with_next=keeps_with_next,
                direction=Direction.LTR,
            )
            for line in wrap_formula(parse_math(latex), width / _EQUATION_FONT_SIZE)
        ]

    def create_definition_cell(self, text: RichText) -> WordCell:
        if latex := get_sole_formula(text):
            alignment = "right" if self.is_rtl else "left"
            return WordCell(self.create_equation(latex, self.text_width * (1 - _LABEL_SHARE), alignment))
        return WordCell([self.create_text(text, StyleName.NORMAL)])

    def create_labelled_table(self, rows: list[list[WordCell]], borders: tuple[str, ...]) -> Iterator[Element]:
        if rows:
            widths = [self.text_width * share for share in (_LABEL_SHARE, 1 - _LABEL_SHARE)]
            yield create_table(map(WordRow, rows), widths, borders, self.is_rtl)

    def create_step(self, block: nodes.EquationBlock) -> Iterator[Element]:
        if block.title:
            yield self.create_text(block.title, StyleName.HEADING_2)
        if block.given:
            yield self.create_text(block.given, StyleName.NORMAL, keeps_with_next=True)
        rows, width = [], self.text_width * (1 - _LABEL_SHARE)
        for group in block.groups:
            if group.remark:
                rows.append([WordCell([self.create_text(group.remark, StyleName.COMPACT)], 2)])
            if lines := [line for row in group.rows for line in self.create_equation(row.latex, width, "left")]:
                rows.append([WordCell([self.create_text(group.label, StyleName.COMPACT)]), WordCell(lines)])
        yield from self.create_labelled_table(rows, HORIZONTAL_BORDERS)

    def create_data_table(self, table: nodes.Table) -> Iterator[Element]:
        def create_cell(cell: nodes.Cell, keeps_with_next: bool, is_centered: bool) -> WordCell:
            content = tuple(node for node in cell.content if not isinstance(node, nodes.AnswerField))
            # LibreOffice mirrors a table whose paragraphs are all right to left.
            direction = Direction.LTR if is_centered and get_sole_formula(content) else None
            options = {"keeps_with_next": keeps_with_next, "is_centered": is_centered, "direction": direction}
            paragraph = self.create_text(content, StyleName.COMPACT, cell.is_highlighted, **options)
            return WordCell([paragraph], cell.column_span, _HIGHLIGHT_FILL if cell.is_highlighted else None)

        if table.caption:
            yield self.create_text(table.caption, StyleName.CAPTION, keeps_with_next=True, is_centered=True)
        all_rows, rows = [*table.header_rows, *table.body_rows], []
        for number, row in enumerate(all_rows, 1):
            is_header = number <= len(table.header_rows)
            keeps_with_next = is_header or number < len(all_rows) <= _MAX_UNBROKEN_ROW_COUNT
            centered_count = len(row) - (table.style is TableStyle.PROSE)
            cells = [create_cell(cell, keeps_with_next, index < centered_count) for index, cell in enumerate(row)]
            rows.append(WordRow(cells, is_header, _FIELD_HEIGHT if table.style is TableStyle.FIELDS else 0))
        widths = [width * min(1, self.text_width / table.width) for width in table.column_widths]
        borders = ALL_BORDERS if table.style in (TableStyle.GRID, TableStyle.FIELDS) else HORIZONTAL_BORDERS
        yield create_table(rows, widths, borders, self.is_rtl and table.is_mirrored)

    def create_image_run(self, data: bytes, description: str, max_width: float, max_height: float) -> Element:
        _, image = self.word.part.get_or_add_image(io.BytesIO(data))
        width = min(max_width, self.text_width, max_height * image.width / image.height)
        inline = self.word.part.new_pic_inline(io.BytesIO(data), width=Pt(width))
        inline.docPr.set("id", str(next(self.picture_ids)))
        inline.docPr.set("descr", remove_control_characters(description))
        return create_element("w:r", create_element("w:drawing", inline.xml))

    def create_picture(self, picture: nodes.Picture) -> Element:
        data = picture.data
        if picture.image_format is ImageFormat.SVG:  # Word needs a bitmap
            data = convert_svg(data, FigureFormat.PNG, picture.max_width, picture.description, self.localizer.style)
        elif picture.image_format is ImageFormat.JPEG:
            data = _encode_as_jfif(data)
        return self.create_image_run(data, picture.description, picture.max_width, picture.max_height)

    def create_figure(self, figure: nodes.Figure) -> list[Element]:
        png = export_figure(figure, FigureFormat.PNG, self.localizer)
        image = self.create_image_run(png, figure.description, figure.width, figure.height)
        caption = [self.create_text(figure.caption, StyleName.CAPTION, is_centered=True)] if figure.caption else []
        return [self.create_paragraph(image, keeps_with_next=bool(caption), is_centered=True), *caption]

    def create_panel(self, panel: nodes.Panel) -> Iterator[Element]:
        if panel.title:
            yield self.create_text(panel.title, StyleName.HEADING_2)
        figures = [block for block in panel.blocks if isinstance(block, nodes.Figure)]
        widths = [figure.width + 4 for figure in figures]
        has_only_frames = panel.style is PanelStyle.FRAMES and 0 < len(figures) == len(panel.blocks)
        if has_only_frames and sum(widths) < self.text_width + 20:
            yield create_table([WordRow([WordCell(self.create_figure(f)) for f in figures])], widths, (), self.is_rtl)
        else:
            for block in panel.blocks:
                yield from self.create_block(block)
