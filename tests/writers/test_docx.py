"""Word files, read back as XML."""

import io
import re
from functools import cache
from pathlib import Path

import docx
import pytest
from docx.shared import Pt
from PIL import ExifTags, Image

import derive
from derive.document.nodes import Document, ImageFormat, Picture
from derive.writers.docx.writer import write_document
from tests.writers.sample_tree import MARKUP_TEXT, WORDS, create_document, create_localizer

TUTORIAL = Path(__file__).parents[2] / "examples" / "tutorial-and.toml"


@cache
def render_tutorial(language):
    return docx.Document(io.BytesIO(derive.solve(TUTORIAL).render("docx", language)))


@cache
def render_sample(language, words=None, **options):
    document = create_document(words or WORDS[language])
    return docx.Document(io.BytesIO(write_document(document, create_localizer(language, **options))))


def list_texts(word, path):
    return ["".join(element.itertext("{*}t")) for element in word.element.xpath(path)]


@pytest.mark.parametrize("language", ["ar", "en"])
def test_equations_are_native(language):
    # The tutorial's second example. Brackets are structure in Word, not text.
    assert "w12←w12+CeI2=0.3+0.5×−1×1=−0.2" in list_texts(render_tutorial(language), "//m:oMath")
    assert not [text for text in list_texts(render_tutorial(language), "//w:r") if "\\" in text or "$" in text]


def test_formula_structures_are_in_schema_order():
    word = render_sample("en")
    assert list_texts(word, "//m:nary/m:sub") == ["i=1"] and list_texts(word, "//m:nary/m:e") == ["ti−yi2"]
    assert list_texts(word, "//m:f/m:num | //m:f/m:den") == ["1", "2"]
    assert list_texts(word, "//m:rad/m:e") == ["x2+1"] and list_texts(word, "//m:acc/m:e") == ["y"]
    assert list_texts(word, "//m:d//m:d//m:mr") == ["1−0.5", "2.253", "01"]
    assert [child.tag.rpartition("}")[2] for child in word.element.xpath("//m:mcPr/*")] == ["count", "mcJc"]


def test_arabic_paragraphs_and_tables_run_from_the_right():
    word = render_tutorial("ar")
    assert len(word.element.xpath("//w:tblPr/w:bidiVisual")) > 4
    assert not [text for text in list_texts(word, "//w:p[not(w:pPr/w:bidi)]") if re.search("[ء-ي]", text)]
    assert not render_tutorial("en").element.xpath("//w:bidi | //w:bidiVisual")
    assert render_sample("ar").element.xpath("//w:tbl[.//w:tblHeader][not(w:tblPr/w:bidiVisual)]")


def test_right_to_left_runs_have_no_latin_text_and_no_minus():
    for word in (render_tutorial("ar"), render_sample("ar")):
        assert [text for text in list_texts(word, "//w:r") if "−" in text]
        assert not [text for text in list_texts(word, "//w:r[w:rPr/w:rtl]") if re.search("[A-Za-z−]", text)]
    assert "iris.data" in list_texts(render_sample("ar"), "//w:r")


def test_styles_are_defined_and_figures_have_descriptions():
    word = render_tutorial("en")
    styled_texts = {(paragraph.style.name, paragraph.text) for paragraph in word.paragraphs}
    assert {("Title", "The perceptron: the AND gate"), ("Heading 1", "Outcome")} <= styled_texts
    parts = (word.element, word.styles.element, word.sections[0].footer._element)
    used_ids = {name for part in parts for name in part.xpath("(//w:pStyle | //w:tblStyle | //w:basedOn)/@w:val")}
    assert "Footer" in used_ids and used_ids <= {style.style_id for style in word.styles}
    assert word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']/@w:val") == ["15"]
    descriptions = word.element.xpath("//wp:docPr/@descr")
    assert len(descriptions) == len(word.inline_shapes) > 3 and all(descriptions)


def test_markup_in_text_stays_text():
    assert render_sample("en", MARKUP_TEXT).paragraphs[1].text == MARKUP_TEXT.removesuffix("\x07")


@pytest.mark.parametrize(("mode", "orientation", "expected_ratio"), [("CMYK", None, 2), ("RGB", 6, 0.5)])
def test_a_jpeg_of_any_color_mode_is_embedded_upright(mode, orientation, expected_ratio):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: orientation} if orientation else {})
    Image.new(mode, (80, 40)).save(jpeg := io.BytesIO(), "JPEG", exif=exif or b"")
    data = write_document(Document((), [Picture(jpeg.getvalue(), ImageFormat.JPEG)]), create_localizer())
    (shape,) = docx.Document(io.BytesIO(data)).inline_shapes
    assert shape.width / shape.height == pytest.approx(expected_ratio)


def test_a_word_template_keeps_its_styles_and_header(tmp_path):
    template = docx.Document()
    template.styles["Heading 1"].font.size = Pt(31)
    template.styles["Caption"].delete()
    template.add_paragraph("Sample text")
    template.sections[0].header.paragraphs[0].text = "Faculty of Computing"
    template.save(tmp_path / "faculty.docx")
    word = render_sample("en", word_template=tmp_path / "faculty.docx")
    assert word.styles["Heading 1"].font.size == Pt(31)
    assert word.sections[0].header.paragraphs[0].text == "Faculty of Computing"
    assert word.element.body[-1].tag.endswith("sectPr")
    assert "Caption" in word.styles and "Sample text" not in list_texts(word, "//w:p")


def test_a_template_that_is_not_a_word_file_is_refused(tmp_path):
    (tmp_path / "faculty.docx").write_text("plain")
    with pytest.raises(derive.InputError, match=r"not a \.docx"):
        render_sample("en", word_template=tmp_path / "faculty.docx")
