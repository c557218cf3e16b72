"""LaTeX output, checked by compiling it."""

import re
import shutil
import subprocess
from dataclasses import replace

import pymupdf
import pytest

from derive.document.digits import DigitFormat
from derive.document.math_parser import ATOMS, parse_math
from derive.document.nodes import Math, Paragraph
from derive.writers.latex.math_printer import print_formula
from derive.writers.latex.writer import write_document
from tests.writers.sample_tree import LONG_ROW, MATRIX, WORDS, create_document, create_localizer

USER_TEXT = r"\input{x}$a_b^c$&#%~[1]--end"
requires_xelatex = pytest.mark.skipif(not shutil.which("xelatex"), reason="XeLaTeX is not installed")


def compile_latex(source, directory):
    (directory / "notes.tex").write_text(source, "utf-8")
    command = ["xelatex", "-halt-on-error", "-interaction=batchmode", "notes.tex"]
    status = subprocess.run(command, cwd=directory, capture_output=True).returncode
    log = (directory / "notes.log").read_text("utf-8", "replace")
    assert status == 0, log[-1500:]
    assert not re.findall("Missing character.*|Overfull .hbox.*", log)
    return pymupdf.open(directory / "notes.pdf")


@requires_xelatex
@pytest.mark.parametrize(
    ("language", "digits", "expected"),
    [("en", "comma", "24,0975"), ("ar", "western", "24.0975"), ("ar", "arabic", "٩")],
)
def test_every_node_kind_and_command_compiles(language, digits, expected, tmp_path):
    localizer, document = create_localizer(language, digits=digits), create_document(WORDS[language])
    paragraphs = [Paragraph(localizer.format_user_text(text)) for text in (USER_TEXT, "سارة Ali")]
    paragraphs += [Paragraph((Math(f"a {command} b"),)) for command in ATOMS]
    source = write_document(replace(document, blocks=[*document.blocks, *paragraphs]), localizer).decode()
    text = "".join(page.get_text() for page in compile_latex(source, tmp_path))
    assert expected in text
    assert USER_TEXT in text


@requires_xelatex
def test_body_compiles_twice_in_other_notes_with_the_listed_packages(tmp_path):
    source = write_document(create_document("Weights"), create_localizer()).decode()
    packages = re.search(r"% The body needs these packages.\n(.*)", source)[1]
    body = re.search(r"^% BEGIN BODY(.*)^% END BODY", source, re.DOTALL | re.MULTILINE)[1]
    preamble = rf"\documentclass{{report}}\usepackage[margin=15mm]{{geometry}}{packages}"
    pdf = compile_latex(rf"{preamble}\begin{{document}}{body}{body}\end{{document}}", tmp_path)
    assert sum(page.get_text().count("24.0975") for page in pdf) == 2


@pytest.mark.parametrize(
    "latex", [LONG_ROW.substituted, MATRIX, r"\eta x \hat{m}_{t}^{2} \le \sqrt{\frac{\partial E}{\partial w}}"]
)
def test_printed_formula_parses_to_the_same_tree(latex):
    assert parse_math(print_formula(parse_math(latex), DigitFormat())) == parse_math(latex)
