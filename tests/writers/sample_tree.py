"""A small document with every kind of node, and the requirements that some writers' tests have."""

import pytest

from derive.document import nodes
from derive.document.canvas import Canvas
from derive.document.localizer import Localizer
from derive.document.nodes import AnswerField, Cell, EquationGroup, EquationRow, FieldKind, Math, Text
from derive.document.style import Style
from derive.writers.weasyprint.engine import PangoMissingError, load_weasyprint

WORDS = {"ar": "الوزن الجديد", "en": "New weight"}
MARKUP_TEXT = '</title></style><b id="injected">"&amp;{1:NUMERICAL:=1}$$x$$\\(y\\)\x07'
MATRIX = r"\begin{bmatrix} 1 & -0.5 \\ 2.25 & 3 \\ 0 & 1 \end{bmatrix}"
SHORT_ROW = EquationRow("S", "= w_1 x_1 + w_2 x_2", r"= 0.2 \times 1 + (-0.4) \times 3", "= -1", True)
LONG_ROW = EquationRow(
    "y",
    "= " + " + ".join(f"v_{index} x_{index}" for index in range(1, 10)),
    "= " + " + ".join(rf"0.{index}25 \times (-5.1)" for index in range(1, 10)),
    "= -24.0975",
)
RED_SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="100" height="40"><path d="M0 0h100v40H0z" fill="red"/></svg>'


def require_pango():
    try:
        load_weasyprint()
    except PangoMissingError:
        pytest.skip("the Pango library is not installed")


def create_localizer(language="en", **options):
    return Localizer(language, Style(**options))


def create_figure(text):
    canvas = Canvas(200, 80)
    canvas.draw_circle((40, 40), 16, "#dfe9f5")
    canvas.draw_math((40, 40), "w_{12}^{(3)}")
    canvas.draw_math((130, 20), "b = -0.25")
    canvas.draw_text((130, 60), 120, text)
    return canvas.create_figure("network", text)


def create_step(text, rows=(SHORT_ROW,)):
    return nodes.EquationBlock([EquationGroup(text, [row]) for row in rows], text)


def create_document(words):
    text = (Text(words),)
    cells = [Cell((Math("-7.5"),), True), Cell((AnswerField("w1", "Weight 1"),))]
    blocks = [
        nodes.TableOfContents(text),
        nodes.Heading(text),
        nodes.Paragraph((*text, Text(" "), Math("c = -0.2 + 3"), Text(" (iris.data) "), nodes.Strong(text))),
        nodes.DisplayMath(r"E = \frac{1}{2}\sum_{i=1}^{n} (t_i - \hat{y}_i)^2 + \sqrt{x^2 + 1} + \tanh x"),
        create_step(text, [SHORT_ROW, LONG_ROW, EquationRow(r"\mathbf{a}", "= f(W)", f"= f({MATRIX})", "= 0")]),
        nodes.Table([[Cell((Math("p"),)), Cell((Math("q"),))]], [cells], [60, 60], text, is_mirrored=False),
        nodes.DefinitionList([(text, (AnswerField("name", words, FieldKind.WORDS),))], nodes.DefinitionStyle.IDENTITY),
        nodes.WritingSpace(20),
        nodes.PageBreak(),
        nodes.Heading((*text, Text(" B"))),
        nodes.Panel(
            nodes.PanelStyle.RESULT, [nodes.Paragraph((AnswerField("why", words, FieldKind.PARAGRAPH),))], text
        ),
        nodes.Panel(nodes.PanelStyle.ROW, [create_figure(text)]),
        nodes.Picture(RED_SVG, nodes.ImageFormat.SVG, words),
    ]
    return nodes.Document(text, blocks, text, code="ABC-123")
