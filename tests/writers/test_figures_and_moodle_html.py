"""Figure files, and the HTML of Moodle questions."""

import html
import re
from xml.etree import ElementTree

import pymupdf
import pytest

from derive.document.nodes import Text
from derive.writers.figure_export import export_figure
from derive.writers.moodle.writer import write_cloze_question, write_moodle_html, write_question_bank
from tests.writers.sample_tree import MARKUP_TEXT, WORDS, create_document, create_figure, create_localizer

BLANKS = {"w1": "{2:NUMERICAL:=0.5:0}", "name": "{1:SHORTANSWER:=a}", "why": "{1:MULTICHOICE:=a~b}"}


def test_indices_are_stacked_and_labels_stay_text():
    svg = ElementTree.fromstring(export_figure(create_figure((Text(MARKUP_TEXT),)), "svg", create_localizer()))
    texts = {element.text.strip("\u2066\u2069"): element.attrib for element in svg.iterfind("{*}text")}
    assert texts["12"]["x"] == texts["(3)"]["x"] and float(texts["12"]["y"]) > float(texts["(3)"]["y"])
    assert MARKUP_TEXT.removesuffix("\x07") in texts


def test_png_and_pdf_have_the_size_of_the_figure():
    figure, localizer = create_figure((Text(WORDS["ar"]),)), create_localizer("ar", digits="arabic")
    png = pymupdf.Pixmap(export_figure(figure, "png", localizer))
    assert (png.width, png.height) == (600, 240)
    (page,) = pymupdf.open(stream=export_figure(figure, "pdf", localizer))
    assert list(page.rect[2:]) == pytest.approx([200, 80])
    positions = {chr(glyph[0]): glyph[2][0] for span in page.get_texttrace() for glyph in span["chars"]}
    assert positions["b"] < positions["−"] < positions["٠"] < positions["٥"]


def test_text_forms_no_blank_and_no_tex_delimiter():
    plain, marked_up = (
        write_moodle_html(create_document(words).blocks, create_localizer(), BLANKS).html
        for words in ("a", MARKUP_TEXT)
    )
    assert re.findall(r"\{\d*:[A-Z]+:[^}]*\}", marked_up) == list(BLANKS.values())
    assert html.unescape(marked_up).count("\\(") == html.unescape(plain).count("\\(") > 0
    assert "$$" not in html.unescape(marked_up)


def test_a_bank_is_xml_with_its_files_and_ascii_numbers():
    localizer = create_localizer("ar", digits="arabic")
    question = write_moodle_html(create_document(WORDS["ar"]).blocks, localizer, BLANKS)
    entry = write_cloze_question(MARKUP_TEXT, question, question, localizer.style)
    bank = ElementTree.fromstring(b"".join(write_question_bank([entry], "a/b", localizer.style)))
    assert bank.findtext("question/category/text") == "$course$/top/a//b"
    text = bank.findtext("question/questiontext/text")
    file_names = [file.get("name") for file in bank.iterfind("question/questiontext/file")]
    assert re.findall(r'@@PLUGINFILE@@/([^"]+)', text) == file_names and len(file_names) == 2
    assert "−7.5" in text and not re.search("[٠-٩]", text)
    assert "<colgroup" not in text and "width: 4.6em !important" in text
