"""Markdown output, checked by rendering it."""

import base64
import html
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from derive.document.nodes import Cell, Document, Paragraph, Table, Text
from derive.writers.markdown.writer import write_document
from tests.writers.sample_tree import MARKUP_TEXT, WORDS, create_document, create_localizer


def render_markdown(source):
    return MarkdownIt().enable(["table", "strikethrough"]).render(source)


def test_document_has_headings_mathematics_tables_and_figures():
    source = write_document(create_document(WORDS["en"]), create_localizer()).decode()
    page = render_markdown(source)
    assert page.count("<h2>") == 2
    assert page.count("<td") == 2
    assert "$c = -0.2 + 3$" in source
    assert source.index("0.925") < source.index("= -24.0975")
    figure = base64.b64decode(re.search(r"\[image-1\]: data:image/svg\+xml;base64,(.*)", source)[1])
    assert ElementTree.fromstring(figure).tag.endswith("svg")


def test_arabic_document_isolates_formulas_and_localizes_digits():
    source = write_document(create_document(WORDS["ar"]), create_localizer("ar", digits="arabic")).decode()
    assert source.startswith('<div dir="rtl"')
    assert r'<span dir="ltr">$c = -\text{٠٫٢} + \text{٣}$</span>' in source
    assert source.count("<div") == source.count("</div>")


@pytest.mark.parametrize("text", [MARKUP_TEXT[:-1], "# a | *b* _c_ `d` ~~e~~", "1. a", "- a", "> a", "![a](b)", "---"])
def test_user_text_stays_text_in_paragraphs_and_cells(text):
    localizer = create_localizer()
    content = localizer.format_user_text(text)
    document = Document((Text("T"),), [Paragraph(content), Table([[Cell(content)]], [], [50])])
    page = render_markdown(write_document(document, localizer).decode())
    assert [html.unescape(match) for match in re.findall(r"<(?:p|th)\b[^>]*>([^<]*)</", page)] == [text, text]
