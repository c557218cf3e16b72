"""The Typst writer: metadata, user text, order of glyphs, page layout, custom styles and chunks."""

import io
import random
import re

import pikepdf
import pymupdf
import pytest
from PIL import Image

from derive.document import nodes
from derive.document.math_parser import ATOMS, parse_math
from derive.document.nodes import Document, EquationRow, Heading, Math, Paragraph, Text
from derive.document.plain_text import measure_row
from derive.errors import InputError
from derive.writers.equation_lines import wrap_formula
from derive.writers.typst import writer
from tests.writers.sample_tree import LONG_ROW, SHORT_ROW, WORDS, create_document, create_localizer, create_step

TITLE = (Text("Title"),)


def open_pdf(blocks, language="en", **options):
    return pymupdf.open(stream=writer.write_document(Document(TITLE, blocks), create_localizer(language, **options)))


def list_glyphs(page):
    """List the visible characters as (character, x, y), with y at the baseline."""
    glyphs = ((chr(code), *origin) for span in page.get_texttrace() for code, _, origin, _ in span["chars"])
    return [glyph for glyph in glyphs if glyph[0].isprintable() and not glyph[0].isspace()]


def read_left_to_right(page, character):
    """Return the characters on the line of `character`, from left to right."""
    glyphs = list_glyphs(page)
    baseline = next(y for found, _, y in glyphs if found == character)
    return "".join(found for found, _, y in sorted(glyphs, key=lambda glyph: glyph[1]) if abs(y - baseline) < 1)


def claims_pdf_ua(data):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        return pdf.open_metadata().get("pdfuaid:part") == "1"


@pytest.mark.parametrize(("language", "footer"), [("en", "Page 2 of 2"), ("ar", "صفحة")])
def test_every_node_kind_gives_a_tagged_searchable_pdf(language, footer):
    document, localizer = create_document(WORDS[language]), create_localizer(language)
    data = writer.write_document(document, localizer)
    pdf = pymupdf.open(stream=data)
    assert claims_pdf_ua(data)
    assert (pdf.metadata["title"], pdf.metadata["keywords"], pdf.language) == (WORDS[language], "ABC-123", language)
    assert [page_number for *_, page_number in pdf.get_toc()] == [1, 2]
    assert all("ABC-123" in page.get_text() for page in pdf)
    assert footer in pdf[1].get_text()
    assert WORDS[language] in pdf[0].get_text()
    assert writer.write_document(document, localizer) == data


@pytest.mark.parametrize("text", ['#panic("x") $a$ *b* @c <d> // e \\ "f" ] )', '" + read("/etc/hostname") + "'])
def test_markup_in_user_text_is_printed_literally(text):
    assert text in open_pdf([Paragraph(create_localizer().format_user_text(text))])[0].get_text()


@pytest.mark.parametrize("name", ["王小明", "😀", "\x07\x00", "\ud800", "\U0010fffd", "\u202e"])
def test_unusual_characters_do_not_stop_the_pdf(name):
    page = open_pdf([Paragraph(create_localizer().format_user_text(f"Sara {name} Ali"))], "ar")[0]
    assert re.search("Sara.*Ali", page.get_text(), re.DOTALL)


def test_skipped_heading_level_keeps_the_pdf_ua_claim():
    assert claims_pdf_ua(writer.write_document(Document(TITLE, [Heading(TITLE, 4)]), create_localizer()))


def test_every_supported_command_compiles_with_the_bundled_fonts():
    formulas = [rf"a {command} b" for command in ATOMS] + [rf"\frac{{a {command} b}}{{2}}" for command in ATOMS]
    document = Document(TITLE, [Paragraph(tuple(map(Math, formulas)))])
    data = writer.write_document(document, create_localizer())
    font_names = {font[3] for page in pymupdf.open(stream=data) for font in page.get_fonts()}
    assert claims_pdf_ua(data)
    assert all(re.search("STIXTwo|DeriveMath", name) for name in font_names)


@pytest.mark.parametrize(
    ("digits", "expected"), [("western", "c=−0.2+3×5"), ("arabic", "c=−٠٫٢+٣×٥"), ("comma", "c=−0,2+3×5")]
)
def test_formula_runs_left_to_right_inside_an_arabic_sentence(digits, expected):
    sentence = (Text("ق "), Math(r"c = -0.2 + 3 \times 5"), Text(" و "), Math("-7"), Text(" ز"))
    line = read_left_to_right(open_pdf([Paragraph(sentence)], "ar", digits=digits)[0], "ق")
    assert line == f"ز−{'٧' if digits == 'arabic' else '7'}و{expected}ق"


@pytest.mark.parametrize(("is_mirrored", "expected"), [(True, "q−1p"), (False, "p−1q")])
def test_arabic_table_is_mirrored_unless_it_is_a_matrix(is_mirrored, expected):
    cells = [nodes.Cell((Math(latex),)) for latex in ("p", "-1", "q")]
    table = nodes.Table([], [cells], [40] * 3, is_mirrored=is_mirrored)
    assert read_left_to_right(open_pdf([table], "ar")[0], "p") == expected


@pytest.mark.parametrize("language", ["en", "ar"])
def test_result_follows_the_last_term_of_a_wrapped_sum(language):
    page = open_pdf([create_step(TITLE, [LONG_ROW])], language)[0]
    (first_term,), (last_term,), (result,) = map(page.search_for, ("0.125", "0.925", "24.0975"))
    assert first_term.y1 < last_term.y1 < result.y1
    assert all(50 < x < page.rect.width - 50 for _, x, _ in list_glyphs(page))


def test_left_sides_share_the_baseline_of_their_aligned_equals_signs():
    rows = [SHORT_ROW, EquationRow(r"\hat{m}_{x}", r"= \frac{a}{b}", "", r"\approx 7")]
    glyphs = list_glyphs(open_pdf([create_step(TITLE, rows)])[0])
    baselines = [y for character, _, y in glyphs if character in "S𝑚"]
    signs = [min(x for found, x, y in glyphs if found == "=" and abs(y - baseline) < 0.1) for baseline in baselines]
    assert len(signs) == 2
    assert signs[0] == pytest.approx(signs[1], abs=0.5)


def test_numerator_is_above_the_denominator():
    y = {
        character: baseline for character, _, baseline in list_glyphs(open_pdf([nodes.DisplayMath(r"\frac{3}{7}")])[0])
    }
    assert y["3"] < y["7"]


@pytest.mark.parametrize(("digits", "expected"), [("western", "(0.5,2)"), ("comma", "(0,5;2)"), ("arabic", "(٠٫٥;٢)")])
def test_list_separator_differs_from_the_decimal_mark(digits, expected):
    assert read_left_to_right(open_pdf([nodes.DisplayMath("(0.5, 2)")], "ar", digits=digits)[0], "(") == expected


def test_stacked_scripts_start_together_and_the_next_term_clears_both():
    glyphs = list_glyphs(open_pdf([nodes.DisplayMath(r"w_{456}^{7} z \tanh q")])[0])
    x = {character: left for character, left, _ in glyphs}
    assert x["₄"] == pytest.approx(x["⁷"], abs=0.5)
    assert x["₆"] + 3 < x["z"] < x["n"] < x["q"]


def create_paragraphs(prefix, count):
    return [Paragraph((Text(f"{prefix}{index}"),)) for index in range(count)]


@pytest.mark.parametrize("style", [nodes.PanelStyle.KEEP, nodes.PanelStyle.BOX])
@pytest.mark.parametrize(("line_count", "page_count"), [(20, 2), (60, 3)])
def test_panel_that_would_split_starts_a_page_and_loses_no_line(style, line_count, page_count):
    blocks = [
        nodes.WritingSpace(450),
        Heading((Text("Question"),)),
        nodes.Panel(style, create_paragraphs("row", line_count)),
    ]
    texts = [page.get_text() for page in open_pdf(blocks)]
    assert len(texts) == page_count
    assert "Question" not in texts[0] and "row0" in texts[1]
    assert sum(text.count("row") for text in texts) == line_count


def test_page_break_leaves_no_formula_of_a_list_alone():
    entries = [((Text("term"),), (Math("a = b"),))] * 5
    formulas = nodes.DefinitionList(entries, nodes.DefinitionStyle.FORMULAS)
    pdfs = (open_pdf([nodes.WritingSpace(height), formulas]) for height in range(560, 700, 12))
    assert {pdf[0].get_text().count("term") for pdf in pdfs} == {5, 3, 2, 0}


def test_closing_paragraph_is_never_alone_on_the_last_page():
    table = nodes.Table([], [[nodes.Cell((Text("cell"),))]] * 3, [40])
    pdfs = [open_pdf([nodes.WritingSpace(height), table, Paragraph(TITLE)]) for height in range(590, 660, 10)]
    assert {len(pdf) for pdf in pdfs} == {1, 2}
    assert all("cell" in pdf[-1].get_text() for pdf in pdfs)


def test_opening_remark_of_a_step_stays_with_the_first_row():
    groups = [nodes.EquationGroup(remark=(Text("Remark"),)), nodes.EquationGroup(TITLE, [SHORT_ROW] * 20)]
    step = nodes.EquationBlock(groups, TITLE)
    texts = [open_pdf([nodes.WritingSpace(height), step])[0].get_text() for height in range(600, 670, 10)]
    assert {("Remark" in text, "0.2" in text) for text in texts} == {(True, True), (False, False)}


def test_tables_side_by_side_start_on_one_line():
    tables = [nodes.Table([], [[nodes.Cell((Text(text),))]] * count, [40]) for text, count in (("p", 4), ("q", 1))]
    assert read_left_to_right(open_pdf([nodes.Panel(nodes.PanelStyle.ROW, tables)])[0], "p") == "pq"


@pytest.mark.parametrize("command", [r"\Phi", r"\Omega", r"\Theta", r"\omega", r"\varphi", "F", "W"])
def test_formula_of_wide_letters_ends_before_the_next_column(command):
    row = EquationRow("a", f"= {f'{command} ' * 30}", "= 7", "= 8")
    glyphs = list_glyphs(open_pdf([create_step(TITLE, [row])])[0])
    baseline = next(y for character, _, y in glyphs if character == "7")
    line = "".join(character for character, _, y in sorted(glyphs, key=lambda glyph: glyph[1]) if abs(y - baseline) < 1)
    assert line.endswith("=7=8")


def test_writing_space_makes_an_empty_page_only_if_it_is_tall():
    blocks = [nodes.WritingSpace(620), Paragraph(TITLE)]
    assert [len(open_pdf([*blocks, nodes.WritingSpace(height)])) for height in (85, 300)] == [1, 2]


def test_large_logo_does_not_split_a_short_document():
    Image.frombytes("RGB", (400, 400), random.Random(0).randbytes(480_000)).save(png := io.BytesIO(), "PNG")
    document = Document(TITLE, create_paragraphs("row", 5), logo=nodes.Picture(png.getvalue(), nodes.ImageFormat.PNG))
    data = writer.write_document(document, create_localizer())
    (page,) = pymupdf.open(stream=data)
    assert claims_pdf_ua(data) and len(page.get_images()) == 1


def test_wrapped_formula_keeps_every_term_and_breaks_before_additions():
    row = parse_math(LONG_ROW.substituted)
    lines = wrap_formula(row, 20)
    assert sum(lines, ()) == row
    assert all(measure_row(line) <= 20 for line in lines)
    assert {line[0].text for line in lines[1:]} == {"+"}


def test_tall_step_starts_on_the_current_page_and_loses_no_row():
    pdf = open_pdf([nodes.WritingSpace(350), create_step(TITLE, [SHORT_ROW] * 40)])
    row_counts = [page.get_text().count("0.2") for page in pdf]
    assert row_counts[0] > 10
    assert sum(row_counts) == 40


@pytest.mark.parametrize("offset", [0, 15, 30])
def test_page_breaks_between_equations_and_never_inside_one(offset):
    step = nodes.EquationBlock([nodes.EquationGroup(TITLE, [LONG_ROW] * 20)])
    texts = [page.get_text() for page in open_pdf([nodes.WritingSpace(offset), step])]
    assert len(texts) > 1
    assert [text.count("v₁") for text in texts] == [text.count("24.0975") for text in texts]


def test_each_step_has_its_own_slide_in_large_type():
    pdf = open_pdf([Heading(TITLE), create_step(TITLE), create_step(TITLE)], paper="slide")
    assert pdf[0].rect.width / pdf[0].rect.height == pytest.approx(16 / 9)
    assert [page.get_text().count("0.2") for page in pdf] == [0, 1, 1]
    assert min(span["size"] for span in pdf[1].get_texttrace() if "DeriveMath" in span["font"]) >= 20


def test_custom_file_changes_variables_and_rules(tmp_path):
    source = '#let accent = rgb("#00aa00")\r\n#set page(paper: "a5")\r\n'
    (tmp_path / "custom.typ").write_text(source, "utf-8-sig")
    page = open_pdf([], templates=tmp_path)[0]
    assert round(page.rect.width) == 420
    assert page.get_text("dict")["blocks"][0]["lines"][0]["spans"][0]["color"] == 0x00AA00


@pytest.mark.parametrize("line", ["#set text(colour: red)", "#let x = (", '#read("../secret.txt")'])
def test_invalid_custom_file_is_reported_with_its_line(tmp_path, line):
    (tmp_path / "secret.txt").write_text("secret")
    (directory := tmp_path / "templates").mkdir()
    (directory / "custom.typ").write_text(f"// comment\n{line}\n")
    with pytest.raises(InputError, match=r"custom\.typ, line 2: "):
        open_pdf([], templates=directory)


def test_package_import_is_rejected_before_compilation(tmp_path):
    (tmp_path / "custom.typ").write_text('\n#import "@preview/example:0.1.0": *\n')
    with pytest.raises(InputError, match=r"custom\.typ, line 2: Typst packages are not downloaded"):
        writer.generate_source(Document(TITLE, []), create_localizer(templates=tmp_path))


@pytest.mark.parametrize("chunk_length", [4000, 1000])
def test_chunks_have_continuous_page_numbers_bookmarks_and_contents(monkeypatch, chunk_length):
    monkeypatch.setattr(writer, "CHUNK_LENGTH", chunk_length)
    sections = ([nodes.PageBreak(), Heading((Text(f"Part {name}"),)), create_step(TITLE)] for name in "ABCD")
    pdf = open_pdf([nodes.TableOfContents(TITLE), *(block for section in sections for block in section)])
    assert [title for _, title, _ in pdf.get_toc()] == ["Part A", "Part B", "Part C", "Part D"]
    for _, title, page_number in pdf.get_toc():
        assert title in pdf[page_number - 1].get_text()
        assert re.search(rf"{title}[ .\s]+{page_number}\b", pdf[0].get_text())
    assert all(f"Page {page.number + 1} of {len(pdf)}" in page.get_text() for page in pdf)
    assert sum(page.get_text().count("0.2") for page in pdf) == 4
