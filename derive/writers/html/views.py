"""The objects that templates receive. Their attribute names are a public contract: see docs/templates.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from markupsafe import Markup, escape

from derive.document.localizer import Localizer
from derive.document.nodes import AnswerField, Direction, FieldKind, Inline, Math, RichText, Strong, Text
from derive.document.plain_text import extract_plain_text, isolate_direction, measure_math
from derive.writers.html.math import convert_math_to_html

_MAX_UNBROKEN_INLINE_WIDTH = 24  # ems


class VoiceView:
    """The `voice` variable: the language, its messages, and rich text as HTML."""

    def __init__(self, localizer: Localizer) -> None:
        self.localizer = localizer
        self.language, self.direction = localizer.language, localizer.direction
        self.style, self.catalogue = localizer.style, localizer.catalog
        self.has, self.digits = localizer.has_message, localizer.digit_format.localize_digits
        self.rendered_fields: list[AnswerField] = []

    def say(self, key: str, /, **arguments: object) -> Markup:
        return self.render_text(self.localizer.format_message(key, **arguments))

    def math(self, latex: str) -> Markup:
        return self.render_inline_math(latex)

    def text(self, text: str) -> Markup:
        return self.render_text(self.localizer.format_user_text(text))

    def isolate_text(self, text: RichText) -> str:
        """Return `text` without markup, with Unicode isolates for its direction and for each formula's."""
        parts = []
        for node in text:
            part = extract_plain_text((node,))
            if isinstance(node, Math):
                part = f"\u2066\u202d{self.digits(part)}\u202c\u2069"
            elif isinstance(node, Text) and node.direction:
                part = isolate_direction(part, node.direction)
            parts.append(part)
        return ("\u2067" if self.direction is Direction.RTL else "\u2066") + "".join(parts) + "\u2069"

    def render_math(self, latex: str, is_display: bool = False) -> Markup:
        """Render `latex` for an element that is already left to right."""
        return Markup(convert_math_to_html(latex, self.localizer.digit_format, is_display))

    def render_inline_math(self, latex: str) -> Markup:
        classes = "m long" if measure_math(latex) > _MAX_UNBROKEN_INLINE_WIDTH else "m"
        return Markup(f'<span class="{classes}" dir="ltr">{self.render_math(latex)}</span>')

    def render_field(self, field: AnswerField) -> Markup:
        self.rendered_fields.append(field)
        attributes = Markup('name="{0}" title="{1}" aria-label="{1}"').format(field.name, field.label)
        if field.kind is FieldKind.PARAGRAPH:
            return Markup(f"<textarea {attributes}></textarea>")
        return Markup(f"<input {attributes}{' class="words"' if field.kind is FieldKind.WORDS else ''}>")

    def escape_text(self, text: str) -> Markup:
        return escape(text)

    def render_node(self, node: Inline) -> Markup:
        match node:
            case Text(text, None):
                return self.escape_text(text)
            case Text(text, direction):
                return Markup(f'<span dir="{direction}">{self.escape_text(text)}</span>')
            case Math(latex):
                return self.render_inline_math(latex)
            case Strong(children):
                return Markup(f"<strong>{self.render_text(children)}</strong>")
            case AnswerField():
                return self.render_field(node)

    def render_text(self, text: RichText) -> Markup:
        return Markup("".join(map(self.render_node, text)))


@dataclass(frozen=True)
class HeadingView:
    kind: ClassVar = "heading"
    text: Markup
    level: int


@dataclass(frozen=True)
class ParagraphView:
    kind: ClassVar = "paragraph"
    text: Markup
    style: str = ""


class CellView(NamedTuple):
    content: Markup
    style: str
    span: int


@dataclass(frozen=True)
class TableView:
    kind: ClassVar = "table"
    head: Sequence[Sequence[CellView]]
    body: Sequence[Sequence[CellView]]
    caption: Markup
    style: str
    widths: Sequence[float]  # in points
    width: float


class RowView(NamedTuple):
    left: Markup
    formula: Markup
    substituted: Markup
    result: Markup
    changed: bool
    stacked: bool  # the parts do not fit in the columns
    fits_one_line: bool


class GroupView(NamedTuple):
    label: Markup
    rows: Sequence[RowView]
    remark: Markup


@dataclass(frozen=True)
class WorkingView:
    kind: ClassVar = "working"
    title: Markup
    given: Markup
    groups: Sequence[GroupView]
    widths: Sequence[float]  # of the label and the four parts of a row, in percent
    is_tall: bool  # a page may break between its groups


@dataclass(frozen=True)
class DefinitionsView:
    kind: ClassVar = "definitions"
    entries: Sequence[tuple[Markup, Markup]]
    style: str


class LabelView(NamedTuple):
    x: float  # the centre
    y: float
    width: float
    text: Markup
    align: str
    source: RichText


@dataclass(frozen=True)
class FigureView:
    kind: ClassVar = "figure"
    name: str
    shapes: Markup  # SVG elements
    width: float  # in points
    height: float
    labels: Sequence[LabelView]  # laid over the SVG, in which WeasyPrint cannot shape Arabic
    caption: Markup
    description: str


@dataclass(frozen=True)
class PanelView:
    kind: ClassVar = "panel"
    style: str
    blocks: Sequence[BlockView]
    title: Markup


type BlockView = HeadingView | ParagraphView | TableView | WorkingView | DefinitionsView | FigureView | PanelView


@dataclass(frozen=True)
class DocumentView:
    title: Markup
    subtitle: Markup
    blocks: Sequence[BlockView]
    logo: str | None  # a data URL
    code: str | None
