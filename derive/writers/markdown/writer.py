"""Write a document as one Markdown file, with its figures as embedded images."""

import re
from functools import lru_cache

from jinja2 import Environment
from markupsafe import Markup

from derive.document.localizer import Localizer
from derive.document.math_parser import MathRow, parse_math
from derive.document.nodes import AnswerField, Direction, Document, Inline, Math, RichText, Strong, Text, walk_blocks
from derive.document.style import Style
from derive.writers.equation_layout import compute_layout, list_rows
from derive.writers.equation_lines import break_row, wrap_formula
from derive.writers.html.environment import create_data_url
from derive.writers.latex.math_printer import print_formula
from derive.writers.svg import write_svg
from derive.writers.text_templates import UNPRINTABLE_CHARACTERS, create_environment, render_template

# Some renderers take \[ for mathematics, so brackets are entities.
_ESCAPES = UNPRINTABLE_CHARACTERS | {ord(character): "\\" + character for character in "\\`*_#|$~^{}"}
_ESCAPES |= str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;", "\n": "<br>", "\t": " "})
_LIST_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def escape_text(text: str) -> str:
    return text.translate(_ESCAPES)


class InlinePrinter:
    """Prints rich text and formulas as Markdown."""

    def __init__(self, localizer: Localizer) -> None:
        self.direction, self.digit_format = localizer.direction, localizer.digit_format

    def print_math(self, formula: str | MathRow) -> Markup:
        return Markup(print_formula(parse_math(formula) if isinstance(formula, str) else formula, self.digit_format))

    def _print_node(self, node: Inline, direction: Direction) -> str:
        match node:
            case Text(text, own_direction):
                source = escape_text(text)
                return source if own_direction in (None, direction) else f'<span dir="{own_direction}">{source}</span>'
            case Math(latex):
                source = f"${self.print_math(latex) or '{}'}$"
                return f'<span dir="ltr">{source}</span>' if direction is Direction.RTL else source
            case Strong(children):
                source = self.print_text(children, direction)
                # Next to punctuation or a space, asterisks may not delimit emphasis.
                return f"**{source}**" if source[:1].isalnum() and source[-1].isalnum() else f"<b>{source}</b>"
            case AnswerField():
                return r"\_" * 8

    def print_text(self, text: RichText, direction: Direction | None = None) -> Markup:
        source = "".join(self._print_node(node, direction or self.direction) for node in text)
        return Markup(_LIST_MARKER.sub(r"\1\\", source.strip(" ")))


def _format_data_uri(data: bytes, image_format: str) -> Markup:
    return Markup(create_data_url(f"image/{image_format}", data))


@lru_cache(maxsize=4)
def _create_environment(style: Style) -> Environment:
    environment = create_environment(style, escape_text)
    environment.filters |= {"data_uri": _format_data_uri, "break_row": break_row}
    functions = (Strong, compute_layout, list_rows, parse_math, walk_blocks, wrap_formula, write_svg)
    environment.globals |= {function.__name__: function for function in functions}
    return environment


def write_document(document: Document, localizer: Localizer) -> bytes:
    printer = InlinePrinter(localizer)
    context = {"document": document, "localizer": localizer, "text": printer.print_text, "math": printer.print_math}
    return render_template(_create_environment(localizer.style), "markdown/document.md", context).encode()
