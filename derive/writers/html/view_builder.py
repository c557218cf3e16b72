"""Convert the document tree to the seven kinds of view that blocks.html has macros for."""

from collections.abc import Sequence
from itertools import count

from markupsafe import Markup

from derive.document import nodes
from derive.document.math_parser import parse_math
from derive.document.math_structure import count_lines
from derive.document.nodes import Block, DefinitionStyle, Direction, PanelStyle, ParagraphStyle, TableStyle
from derive.document.plain_text import get_sole_formula
from derive.document.style import Paper
from derive.document.tables import PAGE_WIDTH
from derive.writers.equation_layout import RowLayout, compute_layouts, get_layout_key, list_rows
from derive.writers.html import views
from derive.writers.html.environment import create_data_url
from derive.writers.svg import build_figure_view

_LABEL_WIDTH = 76.0  # points
_EQUATION_FONT_SIZE, _SLIDE_EQUATION_FONT_SIZE = 10.5, 12.5  # points, as in the stylesheets
_ARABIC_DIGITS_SCALE = 1.1  # they are wider than the digits that `measure_math` assumes
_MAX_UNBROKEN_STEP_LINES, _MAX_UNBROKEN_TABLE_ROWS = 9, 14
_SLIDE_FIGURE_HEIGHT, _MAX_SLIDE_FIGURE_SCALE = 205, 1.4
_TABLE_CLASSES = {
    TableStyle.DATA: "",
    TableStyle.GRID: "answers",
    TableStyle.FIELDS: "answers fields",
    TableStyle.PROSE: "prose",
}
_DEFINITION_CLASSES = {DefinitionStyle.PROSE: "", DefinitionStyle.FORMULAS: "formulas", DefinitionStyle.IDENTITY: "who"}
_PANEL_CLASSES = {PanelStyle.RESULT: "box result", PanelStyle.ROW: "beside", PanelStyle.FRAMES: "beside frames"}


def create_picture_url(picture: nodes.Picture) -> str:
    return create_data_url(f"image/{picture.image_format}", picture.data)


def _count_row_lines(row: nodes.EquationRow, layout: RowLayout) -> int:
    return count_lines(parse_math(row.substituted)) + 2 * (layout is RowLayout.STACKED)


class ViewBuilder:
    """Builds the views of `blocks`, in order."""

    def __init__(self, blocks: Sequence[Block], voice: views.VoiceView) -> None:
        self.blocks, self.voice, self.render_text = blocks, voice, voice.render_text
        self.is_slide = voice.style.paper is Paper.SLIDE
        self.font_size = _SLIDE_EQUATION_FONT_SIZE if self.is_slide else _EQUATION_FONT_SIZE
        self.font_size *= _ARABIC_DIGITS_SCALE if voice.localizer.digit_format.digits else 1
        self.layouts = compute_layouts(blocks, (PAGE_WIDTH - _LABEL_WIDTH) / self.font_size)
        self.has_contents = any(isinstance(block, nodes.TableOfContents) for block in nodes.walk_blocks(blocks))
        self.section_numbers = count(1)

    def build_views(self) -> list[views.BlockView]:
        return list(map(self.build_view, self.blocks))

    def build_view(self, block: Block) -> views.BlockView:
        match block:
            case nodes.Heading(text, level):
                html = self.render_text(text)
                if level == 2 and self.has_contents:
                    html = Markup('<span id="section-{}">{}</span>').format(next(self.section_numbers), html)
                return views.HeadingView(html, level)
            case nodes.Paragraph(text, style):
                classes: list[str] = [style] * (style is not ParagraphStyle.BODY)
                classes += [block.direction] if block.direction else []
                return views.ParagraphView(self.render_text(text), " ".join(classes))
            case nodes.DisplayMath(latex):
                return views.ParagraphView(self.voice.render_math(latex, is_display=True), "display")
            case nodes.Table():
                return self.build_table(block)
            case nodes.EquationBlock():
                return self.build_step(block)
            case nodes.DefinitionList():
                return self.build_definitions(block)
            case nodes.Figure(_, width, height):
                scale = min(_SLIDE_FIGURE_HEIGHT / height, PAGE_WIDTH / width, _MAX_SLIDE_FIGURE_SCALE)
                return self.build_figure(block, scale if self.is_slide else 1)
            case nodes.Picture():
                return self.build_picture(block)
            case nodes.Panel():
                return self.build_panel(block)
            case nodes.WritingSpace(height):
                return views.ParagraphView(Markup(f'<span style="display:block;height:{height:g}pt"></span>'), "space")
            case nodes.PageBreak():
                return views.PanelView("page-break", (), Markup())
            case nodes.TableOfContents(title):
                return self.build_contents(title)

    def build_cell(self, cell: nodes.Cell, style: str = "") -> views.CellView:
        latex = get_sole_formula(cell.content)
        content = self.render_text(cell.content) if latex is None else self.voice.render_math(latex)
        classes = [style, "m" * (latex is not None), "changed" * cell.is_highlighted]
        return views.CellView(content, " ".join(filter(None, classes)), cell.column_span)

    def build_table(self, table: nodes.Table) -> views.TableView:
        head = [
            [self.build_cell(cell, "group" if index < len(table.header_rows) else "") for cell in row]
            for index, row in enumerate(table.header_rows, 1)
        ]
        body = [list(map(self.build_cell, row)) for row in table.body_rows]
        is_long = len(body) > _MAX_UNBROKEN_TABLE_ROWS / (2 if self.is_slide else 1)
        classes = [_TABLE_CLASSES[table.style], "long" * is_long, "unmirrored" * (not table.is_mirrored)]
        style = " ".join(filter(None, classes))
        return views.TableView(head, body, self.render_text(table.caption), style, table.column_widths, table.width)

    def build_row(self, row: nodes.EquationRow, layout: RowLayout) -> views.RowView:
        left, formula, substituted, result = map(self.voice.render_math, row[:4])
        is_stacked, fits_one_line = layout is not RowLayout.COLUMNS, layout is not RowLayout.STACKED
        return views.RowView(left, formula, substituted, result, row.is_highlighted, is_stacked, fits_one_line)

    def build_step(self, block: nodes.EquationBlock) -> views.WorkingView:
        layout = self.layouts[get_layout_key(block)]
        groups = [
            views.GroupView(
                self.render_text(group.label),
                [self.build_row(row, layout.get_row_layout(row)) for row in group.rows],
                self.render_text(group.remark),
            )
            for group in block.groups
        ]
        # Spare width goes to the side away from the labels, so that each formula stays beside its label.
        widths = list(layout.column_widths)
        widths[0 if self.voice.direction is Direction.RTL else -1] += layout.spare_width
        percentages = [round(100 * w / PAGE_WIDTH, 2) for w in (_LABEL_WIDTH, *(w * self.font_size for w in widths))]
        line_count = sum(_count_row_lines(row, layout.get_row_layout(row)) for row in list_rows(block))
        title, given = self.render_text(block.title), self.render_text(block.given)
        return views.WorkingView(title, given, groups, percentages, line_count > _MAX_UNBROKEN_STEP_LINES)

    def build_definitions(self, block: nodes.DefinitionList) -> views.DefinitionsView:
        def render_description(text: nodes.RichText) -> Markup:
            latex = get_sole_formula(text) if block.style is DefinitionStyle.FORMULAS else None
            return self.render_text(text) if latex is None else self.voice.render_math(latex, is_display=True)

        entries = [(self.render_text(term), render_description(text)) for term, text in block.entries]
        return views.DefinitionsView(entries, _DEFINITION_CLASSES[block.style])

    def build_figure(self, figure: nodes.Figure, scale: float = 1) -> views.FigureView:
        return build_figure_view(figure, self.voice, scale)

    def get_picture_url(self, picture: nodes.Picture) -> str:
        return create_picture_url(picture)

    def build_picture(self, picture: nodes.Picture) -> views.ParagraphView:
        template = Markup('<img src="{}" alt="{}" style="max-width:{:g}pt;max-height:{:g}pt">')
        description = self.voice.escape_text(picture.description)
        image = template.format(self.get_picture_url(picture), description, picture.max_width, picture.max_height)
        return views.ParagraphView(image, "picture")

    def build_panel(self, panel: nodes.Panel) -> views.PanelView:
        style = _PANEL_CLASSES.get(panel.style, panel.style)
        is_row = panel.style in (PanelStyle.ROW, PanelStyle.FRAMES)
        if is_row and not all(isinstance(block, nodes.Table | nodes.Figure) for block in panel.blocks):
            is_row, style = False, PanelStyle.KEEP  # only tables and figures have a width
        parts = [
            self.build_figure(block) if is_row and isinstance(block, nodes.Figure) else self.build_view(block)
            for block in panel.blocks
        ]
        return views.PanelView(style, parts, self.render_text(panel.title))

    def build_contents(self, title: nodes.RichText) -> views.PanelView:
        template = Markup('<a href="#section-{0}">{1}</a><a class="page-number" href="#section-{0}"></a>')
        entries = [
            views.ParagraphView(template.format(number, self.render_text(heading.text)), "entry")
            for number, heading in enumerate(nodes.list_sections(self.blocks), 1)
        ]
        return views.PanelView("contents", entries, self.render_text(title))
