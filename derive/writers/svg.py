"""Write a Figure as SVG."""

from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup

from derive.document.digits import DigitFormat
from derive.document.localizer import Localizer
from derive.document.math_parser import (
    Accent,
    Atom,
    AtomKind,
    Bold,
    Delimited,
    MathNode,
    MathRow,
    Quotient,
    Scripts,
    parse_math,
)
from derive.document.nodes import Anchor, Figure, MathLabel, PathShape
from derive.document.plain_text import INFIX_KINDS, SCRIPT_SCALE, convert_row_to_text, measure_row
from derive.writers.html.environment import embed_fonts, render_template
from derive.writers.html.views import FigureView, LabelView, VoiceView
from derive.writers.math_text import NO_BREAK_SPACE, SPACING_ACCENTS, UPRIGHT_KINDS, format_atom, is_tall_letter

_BASELINE_OFFSET, _SUBSCRIPT_OFFSET, _SUPERSCRIPT_OFFSET, _ACCENT_OFFSET = 0.32, 0.24, -0.42, -0.22  # ems, downwards


class _TextRun(NamedTuple):
    """The position is in ems of the label, from the left end of its baseline."""

    text: str
    x: float
    y: float
    scale: float
    attributes: str


class _LabelLayout:
    """Positions the parts of a formula. SVG renderers disagree on `tspan` offsets, so each run has coordinates."""

    def __init__(self, digit_format: DigitFormat) -> None:
        self.digit_format = digit_format
        self.runs: list[_TextRun] = []
        self.x = self.run_end = 0.0

    def add_text(self, text: str, width: float, y: float, scale: float, attributes: str) -> None:
        if self.runs and self.run_end == self.x and self.runs[-1][2:] == (y, scale, attributes):
            self.runs[-1] = self.runs[-1]._replace(text=self.runs[-1].text + text)
        else:
            self.runs.append(_TextRun(text, self.x, y, scale, attributes))
        self.x = self.run_end = self.x + width * scale

    def add_row(self, row: MathRow, y: float = 0, scale: float = 1, attributes: str = "") -> None:
        for node in row:
            self.add_node(node, y, scale, attributes)

    def add_node(self, node: MathNode, y: float, scale: float, attributes: str) -> None:
        match node:
            case Atom(kind):
                padding = NO_BREAK_SPACE if kind in INFIX_KINDS and scale == 1 else ""
                text = NO_BREAK_SPACE if kind is AtomKind.SPACE else format_atom(node, self.digit_format)
                font = ' font-family="STIX Two Text, Amiri, serif"' if kind in UPRIGHT_KINDS else ""
                self.add_text(padding + text + padding, measure_row((node,), scale < 1), y, scale, attributes + font)
            case Scripts(base, subscript, superscript):
                self.add_row(base, y, scale, attributes)
                start = end = self.x
                for script, offset in ((subscript, _SUBSCRIPT_OFFSET), (superscript, _SUPERSCRIPT_OFFSET)):
                    self.x = start
                    self.add_row(script, y + offset * scale, scale * SCRIPT_SCALE, attributes)
                    end = max(end, self.x)
                self.x = end
            case Accent(mark, base):
                accent_x = self.x + scale * (measure_row(base) / 2 - 0.15)
                accent_y = y + scale * _ACCENT_OFFSET * is_tall_letter(base)
                self.add_row(base, y, scale, attributes)
                self.runs.append(_TextRun(SPACING_ACCENTS[mark], accent_x, accent_y, scale, attributes))
                self.run_end = -1
            case Bold(body):
                self.add_row(body, y, scale, ' font-weight="bold"')
            case Delimited(opening, body, closing):
                row = (Atom(AtomKind.OPENING, opening), *body, Atom(AtomKind.CLOSING, closing))
                self.add_row(row, y, scale, attributes)
            case Quotient((Atom() as numerator,), (Atom() as denominator,)):
                self.add_row((numerator, Atom(AtomKind.SYMBOL, "/"), denominator), y, scale, attributes)
            case _:
                self.add_node(Atom(AtomKind.NUMBER, convert_row_to_text((node,))), y, scale, attributes)


@lru_cache(maxsize=4096)
def _render_math_label(label: MathLabel, digit_format: DigitFormat) -> Markup:
    layout = _LabelLayout(digit_format)
    layout.add_row(parse_math(label.latex))
    size = label.font_size
    # The renderer anchors a single run by its real width.
    anchor = label.anchor if len(layout.runs) == 1 else Anchor.START
    left = label.x if len(layout.runs) == 1 else label.x - label.anchor.width_share * layout.x * size
    template = Markup('<text x="{:.1f}" y="{:.1f}" font-size="{:.3g}" text-anchor="{}" fill="{}"{}>{}</text>')
    return Markup().join(
        template.format(
            left + x * size, label.y + (_BASELINE_OFFSET + y) * size, scale * size, anchor, label.color, Markup(a), text
        )
        for text, x, y, scale, a in layout.runs
    )


@lru_cache(maxsize=256)
def _render_path(shape: PathShape) -> Markup:
    dash = Markup(' stroke-dasharray="{}"').format(" ".join(map(str, shape.dash))) if shape.dash else ""
    template = Markup('<path d="{}" fill="{}" fill-rule="evenodd" stroke="{}" stroke-width="{}"{}/>')
    return template.format(shape.data, shape.fill or "none", shape.stroke or "none", shape.stroke_width, dash)


def _render_shapes(figure: Figure, digit_format: DigitFormat) -> Markup:
    """Render the paths and formulas of `figure` as SVG elements. Its text labels are not included."""
    return Markup().join(
        _render_path(shape) if isinstance(shape, PathShape) else _render_math_label(shape, digit_format)
        for shape in figure.shapes
    )


def build_figure_view(figure: Figure, voice: VoiceView, scale: float = 1) -> FigureView:
    shapes = _render_shapes(figure, voice.localizer.digit_format)
    if scale != 1:
        shapes = Markup('<g transform="scale({:.3f})">{}</g>').format(scale, shapes)
    labels = [
        LabelView(x * scale, y * scale, width * scale, voice.render_text(text), anchor.alignment, text)
        for x, y, width, text, anchor in figure.labels
    ]
    width, height = round(figure.width * scale, 1), round(figure.height * scale, 1)
    return FigureView(figure.name, shapes, width, height, labels, voice.render_text(figure.caption), figure.description)


def write_svg(figure: Figure, localizer: Localizer, embeds_fonts: bool = True) -> bytes:
    """Write `figure` as an SVG file, with its text labels."""
    voice = VoiceView(localizer)
    view = build_figure_view(figure, voice)
    fonts = ""
    if embeds_fonts:
        content = "".join([view.shapes, *(label.text for label in view.labels)])
        font_faces = render_template("fonts.css", localizer.style, has_bold="font-weight" in content)
        fonts = embed_fonts(font_faces, content, localizer.style)
    return (
        render_template("figure.svg", localizer.style, figure=view, voice=voice, fonts=Markup(fonts)).strip().encode()
    )
