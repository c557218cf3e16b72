"""Print formulas as HTML. WeasyPrint has no MathML, so they are Derive Math text, with elements only for stacking."""

from functools import lru_cache
from html import escape
from itertools import zip_longest

from derive.document.digits import DigitFormat
from derive.document.math_parser import (
    WIDE_SPACE,
    WORD_SPACE,
    Accent,
    Atom,
    AtomKind,
    Bold,
    Delimited,
    Grid,
    GridKind,
    MathNode,
    MathRow,
    Quotient,
    Root,
    Scripts,
    parse_math,
)
from derive.document.math_structure import count_lines, get_base_atom, has_kind, pair_brackets
from derive.document.plain_text import INFIX_KINDS, find_direction, measure_row, needs_space_between
from derive.writers.math_text import (
    NARROW_SPACE,
    NO_BREAK_SPACE,
    SPACING_ACCENTS,
    UPRIGHT_KINDS,
    convert_scripts_to_text,
    format_atom,
    is_tall_letter,
)

_LINE_HEIGHT = 1.3  # ems
_MAX_UNBROKEN_WIDTH = 13  # ems: a wider bracket or product may wrap
_SPACES = {WORD_SPACE: " ", WIDE_SPACE: NO_BREAK_SPACE * 3 + " "}
_FENCE_CLASSES = {"(": "round", ")": "round", "[": "square", "]": "square", "{": "curly", "}": "curly"}
_FENCE_CLASSES |= {"|": "bar", "‖": "double", "⌊": "floor", "⌋": "floor", "⌈": "ceiling", "⌉": "ceiling"}


def _print_fence(text: str, side: str, line_count: int) -> str:
    """Print a delimiter as a glyph, a stretched glyph, or a drawn shape of `line_count` lines."""
    if line_count == 1 or not text:
        return text
    if text not in _FENCE_CLASSES or (line_count == 2 and text in "()|"):
        return f'<span class="stretched" style="transform:scaleY({line_count})">{text}</span>'
    return f'<span class="fence {side} {_FENCE_CLASSES[text]}" style="height:{line_count * _LINE_HEIGHT:.1f}em"></span>'


class _HtmlMathPrinter:
    def __init__(self, digit_format: DigitFormat, is_display: bool, is_script: bool = False) -> None:
        self.digit_format, self.is_display, self.is_script = digit_format, is_display, is_script

    def print_row(self, row: MathRow, can_wrap: bool = False) -> str:
        """With `can_wrap`, a line may break before a relation or a term, and inside a wide product."""
        parts: list[str] = []
        nodes, unbroken_width = pair_brackets(row), 0.0
        for node, following in zip_longest(nodes, nodes[1:]):
            text = self.print_node(node, can_wrap)
            if has_kind(node, *INFIX_KINDS) and not self.is_script:
                following_width = measure_row((following,)) if following else 0
                is_wide = unbroken_width + following_width > _MAX_UNBROKEN_WIDTH
                is_break = is_wide or not has_kind(node, AtomKind.PRODUCT)
                space = " " if can_wrap and is_break else NO_BREAK_SPACE
                text = (space if parts else "") + text + NO_BREAK_SPACE
                unbroken_width = 0 if is_break else unbroken_width
            elif following and not self.is_script and needs_space_between(node, following):
                text += NARROW_SPACE
            unbroken_width += measure_row((node,)) if can_wrap else 0
            parts.append(text)
        return "".join(parts)

    def print_node(self, node: MathNode, can_wrap: bool) -> str:
        match node:
            case Atom():
                return self.print_atom(node, can_wrap)
            case Scripts():
                return self.print_scripts(node, can_wrap)
            case Quotient(numerator, denominator):
                parts = f"<span>{self.print_row(numerator)}</span><span>{self.print_row(denominator)}</span>"
                return f'<span class="frac">{parts}</span>'
            case Root(radicand):
                sign = _print_fence("√", "open", count_lines(radicand))
                return f'<span class="root">{sign}<span class="radicand">{self.print_row(radicand)}</span></span>'
            case Accent("\u0304", base) if len(base) > 1:
                return f'<span class="radicand">{self.print_row(base)}</span>'
            case Accent(mark, base):
                classes = "accent" + " high" * is_tall_letter(base) + " arrow" * (mark == "\u20d7")
                return f'<span class="{classes}"><span>{SPACING_ACCENTS[mark]}</span>{self.print_row(base)}</span>'
            case Bold(body):
                return f"<b>{self.print_row(body)}</b>"
            case Delimited(opening, body, closing):
                line_count = count_lines(body)
                text = self.print_row(body, can_wrap and measure_row(body) > _MAX_UNBROKEN_WIDTH)
                return _print_fence(opening, "open", line_count) + text + _print_fence(closing, "close", line_count)
            case Grid():
                return self.print_grid(node)

    def print_atom(self, atom: Atom, can_wrap: bool) -> str:
        if atom.kind is AtomKind.SPACE:
            space = _SPACES.get(atom.text, NARROW_SPACE)
            return space if can_wrap else space.replace(" ", NO_BREAK_SPACE)
        text = escape(format_atom(atom, self.digit_format), quote=False)
        if atom.kind in UPRIGHT_KINDS:
            direction = ' dir="rtl"' if find_direction(atom.text) == "rtl" else ""
            return f'<span class="up"{direction}>{text.replace(" ", NO_BREAK_SPACE)}</span>'
        return text

    def print_scripts(self, node: Scripts, can_wrap: bool) -> str:
        base = self.print_row(node.base, can_wrap)
        is_tall = count_lines(node.base) > 1
        has_limits = self.is_display and has_kind(get_base_atom(node), AtomKind.LARGE_OPERATOR)
        if not (has_limits or is_tall) and (text := convert_scripts_to_text(node, self.digit_format)) is not None:
            return base + text
        script_printer = _HtmlMathPrinter(self.digit_format, is_display=False, is_script=True)
        subscript, superscript = map(script_printer.print_row, (node.subscript, node.superscript))
        if has_limits:
            upper, lower = (f"<small>{limit or NO_BREAK_SPACE}</small>" for limit in (superscript, subscript))
            return f'<span class="limits">{upper}<span>{base}</span>{lower}</span>'
        if is_tall or (subscript and superscript):
            padding = f' style="padding-bottom:{(count_lines(node.base) - 1) * 1.7:.1f}em"' if is_tall else ""
            lines = f"<span{padding}>{superscript or NO_BREAK_SPACE}</span><span>{subscript or NO_BREAK_SPACE}</span>"
            return f'{base}<span class="scripts">{lines}</span>'
        return f"{base}<sub>{subscript}</sub>" if subscript else f"{base}<sup>{superscript}</sup>"

    def print_grid(self, grid: Grid) -> str:
        """Print column by column, which needs far fewer boxes than a table. All rows have the same height."""
        line_count = count_lines((grid,))
        row_height = _LINE_HEIGHT * line_count / (len(grid.rows) or 1)
        columns = "".join(
            "<span>" + "\n".join(self.print_row(cell) or NO_BREAK_SPACE for cell in column) + "</span>"
            for column in zip(*grid.rows, strict=True)
        )
        name, opening, closing = ("cases", "{", "") if grid.kind is GridKind.CASES else ("bmatrix", "[", "]")
        body = f'<span class="{name}" style="line-height:{row_height:.1f}">{columns}</span>'
        parts = _print_fence(opening, "open", line_count) + body + _print_fence(closing, "close", line_count)
        return f'<span class="array">{parts}</span>'


@lru_cache(maxsize=8192)
def convert_math_to_html(latex: str, digit_format: DigitFormat, is_display: bool = False) -> str:
    """Print `latex` for an element that is already left to right. With `is_display`, limits go over and under ∑."""
    return _HtmlMathPrinter(digit_format, is_display).print_row(parse_math(latex), can_wrap=True)
