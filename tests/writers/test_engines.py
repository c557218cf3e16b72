"""Both PDF engines print the same text."""

import re
import unicodedata
from collections import Counter

import pymupdf
import pytest

from derive.document.style import find_bundled_directory
from derive.engine.solution import build_solution
from derive.loading import open_problem
from derive.writers.formats import DocumentFormat, write_document
from tests.writers.sample_tree import create_localizer, require_pango

_TOP_MARGIN, _BOTTOM_MARGIN = 55, 50  # points; the running header and the footer depend on the page breaks


def read_body_text(document, language, engine):
    data = write_document(document, DocumentFormat.PDF, create_localizer(language, pdf_engine=engine))
    pages = pymupdf.open(stream=data)
    width, height = pages[0].rect.width, pages[0].rect.height
    return "\n".join(page.get_text(clip=(0, _TOP_MARGIN, width, height - _BOTTOM_MARGIN)) for page in pages)


@pytest.mark.parametrize("language", ["en", "ar"])
def test_engines_print_the_same_letters_and_numbers(language):
    require_pango()
    raw_problem = open_problem(find_bundled_directory("examples") / "tutorial-and.toml")
    result = raw_problem.family.solve_problem(raw_problem.resolve_problem())
    document = build_solution(raw_problem.family, result, create_localizer(language))
    texts = [read_body_text(document, language, engine) for engine in ("typst", "weasyprint")]
    typst_numbers, weasyprint_numbers = (Counter(re.findall(r"−?[0-9]+\.[0-9]+", text)) for text in texts)
    typst_letters, weasyprint_letters = (
        Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text))) for text in texts
    )
    assert typst_numbers.total() > 50
    assert typst_numbers == weasyprint_numbers
    del typst_letters["ل"], weasyprint_letters["ل"]  # WeasyPrint maps the glyphs of some ligatures to an extra lam
    assert typst_letters == weasyprint_letters
