"""Write questions in Moodle XML. Formulas are TeX for Moodle's MathJax filter."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from html import escape
from typing import NamedTuple, override

from markupsafe import Markup

from derive.document.localizer import Localizer
from derive.document.math_parser import parse_math
from derive.document.math_structure import is_plain_number
from derive.document.nodes import AnswerField, Block, EquationRow, Figure, Picture, walk_blocks
from derive.document.plain_text import convert_math_to_text
from derive.document.style import Digits, Paper, Style
from derive.writers.equation_layout import RowLayout
from derive.writers.html.environment import render_template
from derive.writers.html.view_builder import ViewBuilder
from derive.writers.html.views import FigureView, RowView, VoiceView
from derive.writers.svg import write_svg

# Moodle finds blanks in the HTML source, so an entity disarms a brace. MathJax finds its delimiters in the decoded
# text, so a word joiner must follow each backslash and dollar sign.
_TEXT_ESCAPES = str.maketrans({"{": "&#123;", "\\": "&#92;&#8288;", "$": "&#36;&#8288;", "@": "&#64;"})
_CLOZE_DELIMITERS = str.maketrans(dict.fromkeys("~#{}\\", " "))


class MoodleHtml(NamedTuple):
    html: str
    files: dict[str, str]  # Base64 content by file name


class _MoodleVoice(VoiceView):
    def __init__(self, localizer: Localizer, blanks: Mapping[str, str]) -> None:
        super().__init__(localizer)
        self.blanks = blanks

    @override
    def escape_text(self, text: str) -> Markup:
        return Markup(str(Markup.escape(text)).translate(_TEXT_ESCAPES))

    @override
    def render_math(self, latex: str, is_display: bool = False) -> Markup:
        if not latex or is_plain_number(parse_math(latex)):
            return Markup(f'<span dir="ltr">{convert_math_to_text(latex)}</span>' if latex else "")
        tex = escape(r"\displaystyle " * is_display + latex, quote=False).replace("{", "&#123;")
        return Markup(rf'<span dir="ltr">\({tex}\)</span>')

    @override
    def render_inline_math(self, latex: str) -> Markup:
        return self.render_math(latex)

    @override
    def render_field(self, field: AnswerField) -> Markup:
        return Markup(f'<span dir="ltr">{self.blanks[field.name]}</span>')


def _get_file_name(picture: Picture) -> str:
    return f"{hashlib.sha256(picture.data).hexdigest()[:12]}.{picture.image_format.name.lower()}"


class _MoodleViewBuilder(ViewBuilder):
    @override
    def get_picture_url(self, picture: Picture) -> str:
        return f"@@PLUGINFILE@@/{_get_file_name(picture)}"

    @override
    def build_figure(self, figure: Figure, scale: float = 1) -> FigureView:
        """Omit the drawing, which is a file of its own."""
        return super().build_figure(replace(figure, shapes=(), labels=()))

    @override
    def build_row(self, row: EquationRow, layout: RowLayout) -> RowView:
        """Put the whole row in `left`. Its parts are separate formulas, since MathJax wraps only between them."""
        parts = [f"{row.left} {row.formula}", *(f"{{}}{part}" for part in (row.substituted, row.result) if part)]
        html = self.voice.render_math(row.latex) if layout is not RowLayout.STACKED else None
        html = html or Markup("<br>").join(map(self.voice.render_math, parts))
        return RowView(html, Markup(), Markup(), Markup(), row.is_highlighted, False, True)


def write_moodle_html(blocks: Sequence[Block], localizer: Localizer, blanks: Mapping[str, str]) -> MoodleHtml:
    """Write `blocks`, with `blanks[name]` for each AnswerField. Formulas have ASCII digits, as answers must."""
    localizer = Localizer(localizer.language, replace(localizer.style, digits=Digits.WESTERN, paper=Paper.A4))
    voice = _MoodleVoice(localizer, blanks)
    figures = {block.name: block for block in walk_blocks(blocks) if isinstance(block, Figure)}
    files = {f"{name}.svg": write_svg(figure, localizer, embeds_fonts=False) for name, figure in figures.items()}
    files |= {_get_file_name(block): block.data for block in walk_blocks(blocks) if isinstance(block, Picture)}
    views = _MoodleViewBuilder(blocks, voice).build_views()
    pictures = {name: f"@@PLUGINFILE@@/{name}.svg" for name in figures}
    body = render_template("plain.html", localizer.style, blocks=views, voice=voice, pictures=pictures)
    html = render_template("moodle.html", localizer.style, body=Markup(body.strip()), voice=voice)
    return MoodleHtml(html, {name: base64.b64encode(data).decode() for name, data in files.items()})


def escape_cloze_text(text: str) -> str:
    """Escape plain text for use inside a blank, where no tag and no delimiter may occur."""
    return escape(text.translate(_CLOZE_DELIMITERS), quote=False)


def _render_xml(template_name: str, style: Style, /, **context: object) -> bytes:
    return render_template(template_name, style, **context).encode()


def write_cloze_question(name: str, question: MoodleHtml, feedback: MoodleHtml, style: Style) -> bytes:
    return _render_xml("moodle.xml", style, name=name, question=question, feedback=feedback)


def write_essay_question(
    name: str, question: MoodleHtml, grader_info: MoodleHtml, marks: Fraction | float, style: Style
) -> bytes:
    return _render_xml(
        "moodle_essay.xml", style, name=name, question=question, grader_info=grader_info, marks=float(marks)
    )


def write_category(names: Sequence[str], style: Style) -> bytes:
    """Write the entry that puts the following questions in the category with the path `names`."""
    # A single slash separates categories, so a slash in a name is doubled.
    return _render_xml("moodle.xml", style, category="/".join(name.replace("/", "//") for name in names))


def write_question_bank(entries: Iterable[bytes], category: str, style: Style) -> Iterator[bytes]:
    """Yield the parts of the XML file. `entries` are questions and further categories."""
    yield b'<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n'
    yield write_category([category], style)
    yield from entries
    yield b"</quiz>\n"
