"""Print rich text, table cells and worked lines as Typst expressions.

A document has thousands of these, which Python prints several times faster than a Jinja macro does.
"""

from collections.abc import Iterable
from functools import lru_cache

from markupsafe import Markup

from derive.document.digits import DigitFormat
from derive.document.localizer import Localizer
from derive.document.math_parser import MathRow, parse_math
from derive.document.nodes import AnswerField, Cell, Direction, Inline, Math, MathLabel, RichText, Strong, Text
from derive.document.plain_text import get_sole_formula, isolate_direction
from derive.writers.equation_lines import Line
from derive.writers.typst.literals import quote_string
from derive.writers.typst.math_printer import print_formula
lazy from derive.writers import pdf_forms


@lru_cache(maxsize=4096)
def _print_inline_formula(latex: str, digit_format: DigitFormat) -> str:
    return print_formula(parse_math(latex), digit_format, is_display=False)


class InlinePrinter:
    """Collects the answer fields that it prints in `fields`."""

    def __init__(self, localizer: Localizer) -> None:
        self.direction, self.digit_format = localizer.direction, localizer.digit_format
        self.fields: list[AnswerField] = []

    def print_math(self, formula: str | MathRow, is_display: bool = True) -> Markup:
        row = parse_math(formula) if isinstance(formula, str) else formula
        return Markup(print_formula(row, self.digit_format, is_display))

    def _print_field(self, field: AnswerField, kind: str) -> str:
        self.fields.append(field)
        address = pdf_forms.format_field_address(len(self.fields) - 1)
        return f"answer-field({quote_string(address)}, {quote_string(kind)})"

    def _print_node(self, node: Inline) -> str:
        match node:
            case Text(text, direction):
                if direction is None or (self.direction is Direction.LTR and text.isascii()):
                    return quote_string(text)
                return quote_string(isolate_direction(text, direction))
            case Math(latex):
                return f"inline-math({_print_inline_formula(latex, self.digit_format)})"
            case Strong(children):
                return f"strong({self.print_text(children)})"
            case AnswerField(_, _, kind):
                return self._print_field(node, kind)

    def print_text(self, text: RichText, is_cell: bool = False) -> Markup:
        """With `is_cell`, an answer field that stands alone fills its table cell."""
        if is_cell and len(text) == 1 and isinstance(text[0], AnswerField):
            return Markup(self._print_field(text[0], "cell"))
        return Markup(" + ".join(map(self._print_node, text)) or "none")

    def _print_cell_content(self, content: RichText) -> str:
        if (latex := get_sole_formula(content)) is None:
            return self.print_text(content, is_cell=True)
        return f"math-cell({_print_inline_formula(latex, self.digit_format)})"

    def _print_cell(self, cell: Cell) -> str:
        source = self._print_cell_content(cell.content)
        if cell.column_span > 1:
            return f"table.cell(colspan: {cell.column_span}, {source})"
        if len(cell.content) == 1 and isinstance(cell.content[0], AnswerField):
            return f"field-cell({source})"
        return f"changed-cell({source})" if cell.is_highlighted else source

    def print_cells(self, cells: Iterable[Cell]) -> Markup:
        """Print a table row as arguments, each followed by a comma."""
        return Markup("".join([f"{self._print_cell(cell)}, " for cell in cells]))

    def print_line(self, line: Line, left_width: float) -> Markup:
        """Print a line of a worked step. `left_width` is in ems."""
        parts = [f"left-side({left_width:.2f}, {print_formula(line.left, self.digit_format)})"]
        parts += ["indent"] * line.is_continuation
        for number, (formula, width, is_highlighted) in enumerate(line.segments, 1):
            source = print_formula(formula, self.digit_format)
            if width:
                parts.append(f"column({width:.2f}, {source})")
            elif is_highlighted:
                parts.append(f"changed({source})")
            else:
                parts += [source, "gap"] if number < len(line.segments) else [source]
        return Markup(" + ".join(parts))

    def print_label(self, label: MathLabel) -> Markup:
        """Print a figure's formula as an entry of the `labels` of `drawing`."""
        source = _print_inline_formula(label.latex, self.digit_format)
        text = f"math-text(size: {label.font_size:g}em, fill: rgb({quote_string(label.color)}), {source})"
        return Markup(f"({label.x:g}, {label.y:g}, {label.anchor.alignment}, {text})")
