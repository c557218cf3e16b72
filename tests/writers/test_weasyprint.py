"""WeasyPrint's PDFs, read back by a library that did not write them."""

import io
import logging
import os
import random
import re
import subprocess
import sys
import unicodedata
from functools import cache
from itertools import pairwise
from pathlib import Path

import pikepdf
import pymupdf
import pytest

import derive
from derive.document import nodes
from derive.writers.weasyprint import chunks
from derive.writers.weasyprint.writer import write_document
from tests.writers.sample_tree import SHORT_ROW, WORDS, create_document, create_localizer, create_step, require_pango

EXAMPLES = Path(__file__).parents[2] / "examples"
MARGIN = 45  # points; the narrowest margin is 18 mm
GENERATOR = random.Random(1)
WIDE_DATA = {
    "inputs": [[f"{GENERATOR.random():.4f}" for _ in range(60)] for _ in range(4)],
    "targets": ["صخرة", "mine"] * 2,
}
FRACTION_DATA = {"inputs": [["1/7", "-22/13", "5/11"], ["9/17", "3/19", "-1/3"]], "targets": ["1/3", "-2/7"]}
BACKPROP = {"rule": "backprop", "epochs": 1, "worked_steps": 1}
PROBLEMS = {
    "tutorial": EXAMPLES / "tutorial-and.toml",
    "wide": {"data": WIDE_DATA, "worked_steps": 1},
    "wide matrices": {"data": WIDE_DATA, **BACKPROP, "hidden": 12, "layout": "matrix", "notation": "hagan"},
    "many decimals": {"data": {"gate": "OR"}, **BACKPROP, "decimals": 15},
    "fractions": {"data": FRACTION_DATA, "rule": "delta", "rate": "1/9", "epochs": 2, "arithmetic": "exact"},
}


@pytest.fixture(autouse=True)
def check_engine(caplog):
    """Skip without Pango, and fail if WeasyPrint logs a warning."""
    require_pango()
    yield
    records = [record for record in caplog.get_records("call") if record.name.startswith("weasyprint")]
    assert [record.getMessage() for record in records if record.levelno >= logging.WARNING] == []


@cache
def render_problem(name, language):
    style = derive.Style(pdf_engine="weasyprint")
    return pymupdf.open(stream=derive.solve(PROBLEMS[name]).render("pdf", language, style))


@cache
def render_sample(language, **options):
    return pymupdf.open(stream=write_document(create_document(WORDS[language]), create_localizer(language, **options)))


def list_glyphs(page):
    return [(glyph, span) for span in page.get_texttrace() for glyph in span["chars"]]


def read_formula_lines(pdf):
    """List the formulas' glyphs on each baseline, from left to right on the page."""
    lines = {}
    for page in pdf:
        for (code, _, (x, y), _), span in list_glyphs(page):
            is_in_formula = "Math" in span["font"] or "٠" <= chr(code) <= "٫"
            if is_in_formula and unicodedata.category(chr(code)) not in ("Cf", "Zs"):
                lines.setdefault((page.number, round(y)), []).append((x, chr(code)))
    return ["".join(character for _, character in sorted(line)) for _, line in sorted(lines.items())]


@pytest.mark.parametrize(("name", "language"), list(zip(PROBLEMS, ("ar", "en", "ar", "en", "ar"), strict=True)))
def test_every_glyph_exists_and_is_inside_the_margins(name, language):
    for page in render_problem(name, language):
        digits = sorted((round(g[2][1]), g[3][0], g[3][2]) for g, _ in list_glyphs(page) if "0" <= chr(g[0]) <= "9")
        assert not [(a, b) for a, b in pairwise(digits) if a[0] == b[0] and b[1] < a[2] - 1], "digits overlap"
        for (code, glyph_id, _, box), span in list_glyphs(page):
            assert re.search("Amiri|STIX|Derive", span["font"]) and glyph_id != 0, (chr(code), span["font"])
            assert box[0] >= MARGIN and box[2] <= page.rect.width - MARGIN, (page.number, chr(code))


def test_formulas_run_left_to_right_on_an_arabic_page():
    lines = read_formula_lines(render_problem("tutorial", "ar"))
    # The tutorial's second and fourth examples.
    assert "w₁₂←w₁₂+CeI₂=0.3+0.5×(−1)×1=−0.2" in lines
    assert "S=w₁₁I₁+w₁₂I₂=(−0.4)×1+(−0.2)×1=−0.6" in lines
    assert not [line for line in lines if line.endswith("−")]


@pytest.mark.parametrize(("language", "digits"), [("en", "western"), ("ar", "western"), ("ar", "arabic")])
def test_a_wrapped_sum_keeps_its_order_and_ends_with_its_result(language, digits):
    lines = read_formula_lines(render_sample(language, digits=digits))
    text = "".join(lines).translate(str.maketrans("٠١٢٣٤٥٦٧٨٩٫", "0123456789."))
    assert "=" + "+".join(f"0.{index}25×(−5.1)" for index in range(1, 10)) + "=−24.0975" in text
    assert sum(line.count("×") > 1 and line.startswith("+") for line in lines) >= 1
    assert "c=−0.2+3" in text and "b=−0.25" in text
    assert bool(re.search("[0-9]", "".join(lines))) == (digits == "western")


def test_arabic_can_be_searched():
    text = "".join(page.get_text() for page in render_problem("tutorial", "ar"))
    assert [word for word in ("المجموع", "الموزون", "التحويل", "النتيجة", "الشبكة", "معدل") if word not in text] == []


def test_an_unmirrored_table_runs_left_to_right():
    assert "pq" in read_formula_lines(render_sample("ar", digits="western"))


def test_a_short_step_stays_whole_and_a_tall_one_fills_the_page():
    def count_rows_by_page(row_count):
        text = (nodes.Text("Step"),)
        document = nodes.Document(text, [nodes.WritingSpace(620), create_step(text, [SHORT_ROW] * row_count)])
        return [
            page.get_text().count("0.2") for page in pymupdf.open(stream=write_document(document, create_localizer()))
        ]

    assert count_rows_by_page(7) == [0, 7]
    assert all(count_rows_by_page(14)) and sum(count_rows_by_page(14)) == 14


@pytest.mark.parametrize(("paper", "size"), [("a4", [595, 842]), ("letter", [612, 792]), ("slide", [960, 540])])
def test_paper_sizes(paper, size):
    assert [round(side) for side in render_sample("en", paper=paper)[0].rect[2:]] == size


def test_each_slide_has_one_step_in_large_type():
    text = (nodes.Text("Step"),)
    document = nodes.Document(text, [nodes.Heading(text), *[create_step(text)] * 3])
    pdf = pymupdf.open(stream=write_document(document, create_localizer(paper="slide")))
    assert [page.get_text().count("0.2") for page in pdf] == [1, 1, 1]
    assert min(span["size"] for _, span in list_glyphs(pdf[1]) if "Math" in span["font"]) > 20


@pytest.mark.parametrize("max_chunk_size", [chunks.MAX_CHUNK_SIZE, 150, 10])
def test_page_numbers_contents_bookmarks_fields_and_tags(monkeypatch, max_chunk_size):
    monkeypatch.setattr(chunks, "MAX_CHUNK_SIZE", max_chunk_size)
    data = write_document(create_document("New weight"), create_localizer())
    pdf = pymupdf.open(stream=data)
    for page in pdf:
        assert re.findall(r"Page \d+ of \d+", page.get_text()) == [f"Page {page.number + 1} of {len(pdf)}"]
        assert "ABC-123" in page.get_text()
    assert [entry[:2] for entry in pdf.get_toc()] == [[1, "New weight"], [2, "New weight"], [2, "New weight B"]]
    section_page = pdf.get_toc()[-1][2]
    assert "New weight B" in pdf[section_page - 1].get_text()
    assert re.search(rf"New weight B\s+{section_page}\n", pdf[0].get_text(sort=True))
    with pikepdf.open(io.BytesIO(data)) as tagged:
        assert [str(field.T) for field in tagged.Root.AcroForm.Fields] == ["w1", "name", "why"]
        assert tagged.Root.Lang == "en" and tagged.Root.MarkInfo.Marked and tagged.docinfo.Title == "New weight"
        parent_tree = pikepdf.NumberTree(tagged.Root.StructTreeRoot.ParentTree)
        for page in tagged.pages:
            assert {element.Pg.objgen for element in parent_tree[int(page.StructParents)]} <= {page.obj.objgen}
            for content_id, element in enumerate(parent_tree[int(page.StructParents)]):
                assert content_id in [child for child in element.K if isinstance(child, int)]
        figures = [
            item for item in tagged.objects if isinstance(item, pikepdf.Dictionary) and item.get("/S") == "/Figure"
        ]
        assert [str(figure.Alt) for figure in figures] == ["New weight"] * 2


def test_exit_leaves_no_traceback_and_no_temporary_files(tmp_path):
    (temporary_directory := tmp_path / "tmp").mkdir()
    command = [
        sys.executable,
        "-m",
        "derive",
        "solve",
        "OR",
        "--lang",
        "en",
        "--pdf-engine",
        "weasyprint",
        "--jobs",
        "1",
    ]
    environment = os.environ | {"TMPDIR": str(temporary_directory), "PYTHONPATH": str(EXAMPLES.parent)}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    assert "Traceback" not in result.stderr
    assert list(temporary_directory.iterdir()) == []
