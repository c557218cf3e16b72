"""Write a document as one LaTeX file for XeLaTeX."""

import re
from functools import lru_cache

from jinja2 import Environment
from markupsafe import Markup

from derive.document.digits import DigitFormat
from derive.document.localizer import Localizer
from derive.document.math_parser import MathRow, parse_math
from derive.document.nodes import AnswerField, Direction, Document, FieldKind, Inline, Math, RichText, Strong, Text
from derive.document.style import Style
from derive.writers.equation_layout import compute_layout, list_rows
from derive.writers.equation_lines import break_row, wrap_formula
from derive.writers.latex.math_printer import print_formula
from derive.writers.latex.tikz import convert_path
from derive.writers.slides import insert_slide_breaks
from derive.writers.text_templates import UNPRINTABLE_CHARACTERS, create_environment, render_template

_ESCAPES = UNPRINTABLE_CHARACTERS | {ord(character): "\\" + character for character in "#$%&_{}"}
_ESCAPES |= str.maketrans(
    {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "\u00a0": "~"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}", "\n": " ", "\t": " "}
    # The text fonts lack these.
    | {character: f"${print_formula(parse_math(character), DigitFormat())}$" for character in "←→≤≥≠≈ηδΔ"}
    | {"✓": r"$\surd$", "✗": r"$\times$"}
)
_LIGATURE_POSITION = re.compile("|".join(f"(?<={character})(?={character})" for character in "-,'<>"))
_ARABIC_RUN = re.compile(r"[\u0600-\u06ff]+(?:[ \d]+[\u0600-\u06ff]+)*")
_LATIN_RUN = re.compile(r"[A-Za-zÀ-ɏ][A-Za-zÀ-ɏ0-9]*(?:[-–_.,:/' ]+[A-Za-zÀ-ɏ0-9]+)*|\d+(?:[-:/]\d+)+")
_FIELD_SOURCES = {
    FieldKind.NUMBER: r"\rule[-6pt]{0pt}{18pt}\rule[-3pt]{3em}{0.2pt}",
    FieldKind.WORDS: r"\rule[-3pt]{14em}{0.2pt}",
    FieldKind.PARAGRAPH: r"\noindent\framebox[\linewidth]{\rule{0pt}{85pt}}",
}


def escape_text(text: str) -> str:
    return r"\mbox{}".join(part.translate(_ESCAPES) for part in _LIGATURE_POSITION.split(text))


class InlinePrinter:
    """Prints rich text and formulas as LaTeX."""

    def __init__(self, localizer: Localizer) -> None:
        self.direction, self.digit_format = localizer.direction, localizer.digit_format
        self.has_arabic = self.direction is Direction.RTL

    def print_math(self, formula: str | MathRow) -> Markup:
        return Markup(print_formula(parse_math(formula) if isinstance(formula, str) else formula, self.digit_format))

    def _wrap_source(self, source: str, direction: Direction) -> str:
        self.has_arabic = True
        return rf"\textarabic{{{source}}}" if direction is Direction.RTL else rf"\textenglish{{{source}}}"

    def _print_string(self, text: str, direction: Direction) -> str:
        """XeTeX has no bidi algorithm between words, so each run in the opposite direction is marked."""
        pattern, opposite = (_LATIN_RUN, Direction.LTR) if direction is Direction.RTL else (_ARABIC_RUN, Direction.RTL)
        parts, position = [], 0
        for run in pattern.finditer(text):
            parts += [escape_text(text[position : run.start()]), self._wrap_source(escape_text(run[0]), opposite)]
            position = run.end()
        return "".join([*parts, escape_text(text[position:])])

    def _print_node(self, node: Inline, direction: Direction) -> str:
        match node:
            case Text(text, own_direction):
                source = self._print_string(text, own_direction or direction)
                return self._wrap_source(source, own_direction) if own_direction not in (None, direction) else source
            case Math(latex):
                source = self.print_math(latex)
                return rf"\LR{{${source or '{}'}$}}" if direction is Direction.RTL else f"${source or '{}'}$"
            case Strong(children):
                return rf"\textbf{{{self.print_text(children, direction)}}}"
            case AnswerField(_, _, kind):
                return _FIELD_SOURCES[kind]

    def print_text(self, text: RichText, direction: Direction | None = None) -> Markup:
        self.has_arabic |= direction is Direction.RTL
        return Markup("".join(self._print_node(node, direction or self.direction) for node in text))


@lru_cache(maxsize=4)
def _create_environment(style: Style) -> Environment:
    environment = create_environment(
        style,
        escape_text,
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
    )
    environment.filters |= {"break_row": break_row, "tikz_path": convert_path}
    functions = (compute_layout, insert_slide_breaks, list_rows, parse_math, wrap_formula)
    environment.globals |= {function.__name__: function for function in functions}
    return environment


def write_document(document: Document, localizer: Localizer) -> bytes:
    printer, environment = InlinePrinter(localizer), _create_environment(localizer.style)
    context = {"document": document, "localizer": localizer, "text": printer.print_text, "math": printer.print_math}
    body = Markup(render_template(environment, "latex/body.tex", context))
    context |= {"body": body, "has_arabic": printer.has_arabic}
    return render_template(environment, "latex/document.tex", context).encode()
