"""Answer fields as PDF widgets, and what viewers draw in them."""

import io
import shutil
import subprocess

import pikepdf
import pypdfium2
import pytest
from pypdfium2 import raw

from derive.document.nodes import AnswerField, Document, Paragraph, Text
from derive.writers.typst.writer import write_document
from tests.writers.sample_tree import WORDS, create_document, create_localizer

ARABIC_ANSWERS = ["٠٫٦", "محمد"]


@pytest.fixture(scope="module")
def blank_sheet():
    return write_document(Document((Text("T"),), [Paragraph((AnswerField("w1", "Weight"),))]), create_localizer("ar"))


@pytest.mark.parametrize(("language", "text_alignment"), [("en", 0), ("ar", 2)])
def test_fields_are_named_aligned_and_tagged(language, text_alignment):
    with pikepdf.open(io.BytesIO(write_document(create_document(WORDS[language]), create_localizer(language)))) as pdf:
        fields = {str(field.T): field for field in pdf.Root.AcroForm.Fields}
        elements = pikepdf.NumberTree(pdf.Root.StructTreeRoot.ParentTree)
        expected_alignments = {"w1": 1, "name": text_alignment, "why": text_alignment}
        assert {name: field.Q for name, field in fields.items()} == expected_alignments
        assert [name for name, field in fields.items() if field.Ff & 4096] == ["why"]
        assert fields["w1"].TU == "Weight 1"
        assert all(elements[field.StructParent].S == "/Form" and "/A" not in field for field in fields.values())


def type_into_pdfium(data, answer):
    """Type `answer` into the first field, and return the rendered page."""
    with pikepdf.open(io.BytesIO(data)) as pdf:
        left, bottom, *_ = map(float, pdf.Root.AcroForm.Fields[0].Rect)
    with pypdfium2.PdfDocument(data) as document:
        document.init_forms()
        page = document[0]
        raw.FORM_OnLButtonDown(document.formenv, page, 0, left + 5, bottom + 5)
        raw.FORM_OnLButtonUp(document.formenv, page, 0, left + 5, bottom + 5)
        for character in answer:
            raw.FORM_OnChar(document.formenv, page, ord(character), 0)
        raw.FORM_ForceToKillFocus(document.formenv)
        return page.render().to_numpy().copy()


@pytest.mark.parametrize("answer", ARABIC_ANSWERS)
def test_pdfium_draws_typed_arabic(blank_sheet, answer):
    assert (type_into_pdfium(blank_sheet, answer) != type_into_pdfium(blank_sheet, "")).sum() > 50


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")
@pytest.mark.parametrize("answer", ARABIC_ANSWERS)
def test_poppler_draws_stored_arabic(blank_sheet, answer, tmp_path):
    with pikepdf.open(io.BytesIO(blank_sheet)) as pdf:
        pdf.Root.AcroForm.Fields[0].V = answer
        pdf.save(path := tmp_path / "filled.pdf")
    assert set(answer) <= set(subprocess.run(["pdftotext", path, "-"], capture_output=True, encoding="utf-8").stdout)
