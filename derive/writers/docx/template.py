"""Open the empty Word file that a document is written into: the user's template, or a default one."""

import io
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from derive.document.style import Paper, Style
from derive.errors import InputError
from derive.writers.docx.elements import create_element, parse_body
from derive.writers.docx.paragraphs import create_run

_PAGES = {Paper.A4: (210, 297, 18), Paper.LETTER: (216, 279, 21), Paper.SLIDE: (210, 118, 18)}  # with side margin; mm
_FONT_NAME = "Times New Roman"  # has Arabic on every system
_BLACK, _BLUE, _GREY = "1B1F24", "1C4B82", "3F4650"


class StyleName(StrEnum):
    NORMAL = "Normal"
    TITLE = "Title"
    SUBTITLE = "Subtitle"
    HEADING_1 = "Heading 1"
    HEADING_2 = "Heading 2"
    HEADING_3 = "Heading 3"
    CAPTION = "Caption"
    COMPACT = "Compact"
    NOTE = "Note"


HEADING_STYLES = (StyleName.HEADING_1, StyleName.HEADING_2, StyleName.HEADING_3)
# The font size, the colour, and the space before and after.
_STYLE_FORMATS = {
    StyleName.NORMAL: (11, _BLACK, 4, 4),
    StyleName.TITLE: (22, _BLUE, 0, 8),
    StyleName.SUBTITLE: (12, _GREY, 0, 0),
    StyleName.HEADING_1: (16, _BLUE, 14, 4),
    StyleName.HEADING_2: (13, _BLUE, 10, 3),
    StyleName.HEADING_3: (11, _BLUE, 8, 2),
    StyleName.CAPTION: (10, _GREY, 4, 4),
    StyleName.COMPACT: (10, _BLACK, 2, 2),
    StyleName.NOTE: (10, _GREY, 4, 4),
}


def _parse_element(tag: str, *children: str, **attributes: object) -> Any:
    return parse_body([create_element(tag, *children, **attributes)])[0]


def _format_style(word: Any, name: StyleName) -> None:
    """Use no italics or letter spacing, which Arabic lacks."""
    style = word.styles[name]
    size, color, space_before, space_after = _STYLE_FORMATS[name]
    properties = style.element.get_or_add_rPr()
    properties.clear()
    properties.append(_parse_element("w:rFonts", ascii=_FONT_NAME, hAnsi=_FONT_NAME, cs=_FONT_NAME))
    style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(color)
    properties.sz.addnext(_parse_element("w:szCs", val=2 * size + 2))
    spacing = style.paragraph_format
    spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(space_before), Pt(space_after), 1
    if name in HEADING_STYLES:
        style.font.bold = style.font.cs_bold = spacing.keep_with_next = True
        paragraph_properties = style.element.pPr
        paragraph_properties.remove_all("w:outlineLvl")
        paragraph_properties.append(_parse_element("w:outlineLvl", val=HEADING_STYLES.index(name)))


def _format_page(word: Any, paper: Paper) -> None:
    section = word.sections[0]
    section.page_width, section.page_height, side_margin = map(Mm, _PAGES[paper])
    section.left_margin = section.right_margin = side_margin
    section.top_margin = section.bottom_margin = Mm(20)
    section.header_distance = section.footer_distance = Mm(10)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_parse_element("w:fldSimple", create_run("1"), instr="PAGE"))
    for setting in word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")


def read_user_template(path: Path) -> Any:
    try:
        return docx.Document(io.BytesIO(Path(path).read_bytes()))
    except BadZipFile, KeyError, ValueError:
        raise InputError(f"word-template: {path} is not a .docx file. Save it as one.") from None


def _add_missing_styles(word: Any) -> None:
    for name in StyleName:
        if name not in word.styles:
            is_builtin = name not in (StyleName.COMPACT, StyleName.NOTE)
            added_style = word.styles.add_style(str(name), WD_STYLE_TYPE.PARAGRAPH, is_builtin)
            added_style.base_style = None if name is StyleName.NORMAL else word.styles[StyleName.NORMAL]
            _format_style(word, name)


def _remove_unused_styles(word: Any) -> None:
    """Remove the 800 kB of table styles in python-docx's template, which each document would parse and compress."""
    for style in word.styles.element.xpath("w:style[@w:type='table'][w:tblStylePr]"):
        style.delete()
    for key, relationship in list(word.part.rels.items()):
        if relationship.reltype.endswith("/stylesWithEffects"):
            del word.part.rels[key]


@cache
def _build_default_template(paper: Paper) -> bytes:
    word = docx.Document()
    _remove_unused_styles(word)
    _add_missing_styles(word)
    for name in StyleName:
        _format_style(word, name)
    _format_page(word, paper)
    word.core_properties.author = word.core_properties.comments = ""
    word.save(output := io.BytesIO())
    return output.getvalue()


def open_template(style: Style, code: str | None) -> Any:
    """Return a document with every StyleName. A user's styles, page and headers are kept."""
    if style.word_template:
        word = read_user_template(style.word_template)
        _add_missing_styles(word)
        return word
    word = docx.Document(io.BytesIO(_build_default_template(style.paper)))
    word.sections[0].footer.paragraphs[0].add_run(f"    {code}" if code else "")
    return word
