"""Print a flat formula, which has no fraction, root or matrix, as text in the Derive Math font.

Typst lays that out several times faster than an equation, and both have the glyphs of STIX Two Math.
"""

import string
from dataclasses import replace
from itertools import groupby, zip_longest

from derive.document.digits import DigitFormat
from derive.document.math_parser import THIN_SPACE, WIDE_SPACE, WORD_SPACE, Atom, AtomKind, MathNode, MathRow, Scripts
from derive.document.math_structure import get_base_atom, has_kind
from derive.document.plain_text import INFIX_KINDS, SCRIPT_SCALE, measure_row, needs_space_between
from derive.writers.math_text import NARROW_SPACE, NO_BREAK_SPACE, convert_scripts_to_text
from derive.writers.typst.literals import quote_string

_CHARACTERS = frozenset(
    string.ascii_letters + string.punctuation + "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ−×·≈≠≤≥←→⇒⋯⋮…′∂⊙‖"
)
_SPACES = {THIN_SPACE: " ", WORD_SPACE: " ", WIDE_SPACE: NO_BREAK_SPACE * 4}
_LEFT_TO_RIGHT_OVERRIDE, _POP_DIRECTION = "\u202d", "\u202c"


class _Expression(str):
    """Typst code among the text parts of a formula."""

    __slots__ = ()


class _NotFlatError(Exception):
    """A node needs an equation."""


def _convert_scripts(node: Scripts, digit_format: DigitFormat) -> str:
    if (text := convert_scripts_to_text(node, digit_format)) is None:
        raise _NotFlatError
    return text


def _stack_scripts(node: Scripts, digit_format: DigitFormat) -> list[str]:
    """Set the subscript, and move back by its width to set the superscript."""
    subscript = _convert_scripts(replace(node, superscript=()), digit_format)
    superscript = _convert_scripts(replace(node, subscript=()), digit_format)
    lower_width, upper_width = (SCRIPT_SCALE * measure_row(row, True) for row in (node.subscript, node.superscript))
    overhang = [_Expression(f"h({lower_width - upper_width:.2f}em)")] if lower_width > upper_width else []
    return [subscript, _Expression(f"h({-lower_width:.2f}em)"), superscript, *overhang]


def _list_parts(row: MathRow, digit_format: DigitFormat, can_stack: bool) -> list[str]:
    parts: list[str] = []
    for node, following in zip_longest(row, row[1:]):
        match node:
            case Atom(AtomKind.NUMBER | AtomKind.COMMA):
                parts.append(digit_format.localize_atom(node))
            case Atom(AtomKind.SPACE, text):
                parts.append(_SPACES[text])
            case Atom(AtomKind.FUNCTION, text) if text.isascii():
                parts.append(_Expression(f'text(font: "STIX Two Text", {quote_string(text)})'))
            case Atom(kind, text) if text in _CHARACTERS and kind is not AtomKind.WORD:
                parts.append(f" {text}{NO_BREAK_SPACE}" if kind in INFIX_KINDS else text)
            case Scripts(base, subscript, superscript) if not _is_function(node) and not _ends_with_scripts(base):
                parts += _list_parts(base, digit_format, can_stack)
                is_stacked = can_stack and subscript and superscript
                parts += _stack_scripts(node, digit_format) if is_stacked else [_convert_scripts(node, digit_format)]
            case _:
                raise _NotFlatError
        if following and (_is_function(node) or _is_function(following)) and needs_space_between(node, following):
            parts.append(NARROW_SPACE)
    return parts


def _is_function(node: MathNode) -> bool:
    return has_kind(get_base_atom(node), AtomKind.FUNCTION)


def _ends_with_scripts(row: MathRow) -> bool:
    return bool(row) and isinstance(row[-1], Scripts)


def print_flat_formula(row: MathRow, digit_format: DigitFormat, can_stack: bool) -> str | None:
    """Return the Typst expression of `row`, or None if it is not flat.

    `can_stack` allows a superscript over a subscript. Typst may wrap a line between those two.
    """
    try:
        parts = _list_parts(row, digit_format, can_stack) or [""]
    except _NotFlatError:
        return None
    if not isinstance(parts[0], _Expression):
        parts[0] = parts[0].lstrip(" ")
    if digit_format.digits:  # without the override, the bidi algorithm reverses a run of Arabic-Indic numbers
        parts = [_LEFT_TO_RIGHT_OVERRIDE, *parts, _POP_DIRECTION]
    runs = groupby(parts, type)
    return " + ".join(" + ".join(run) if kind is _Expression else quote_string("".join(run)) for kind, run in runs)
