"""Formulas and rich text as plain Unicode, for bookmarks, terminals and spreadsheets; and their printed widths."""

import re
import unicodedata
from functools import lru_cache

from derive.document.math_parser import (
    Accent,
    Atom,
    AtomKind,
    Bold,
    Delimited,
    Grid,
    MathNode,
    MathRow,
    Quotient,
    Root,
    Scripts,
    parse_math,
)
from derive.document.math_structure import get_base_atom, has_kind, pair_brackets
from derive.document.nodes import Direction, Math, RichText, Strong, Text

SUBSCRIPTS = dict(zip("0123456789ijkmnphot=", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₘₙₚₕₒₜ₌", strict=True))
SUPERSCRIPTS = dict(zip("0123456789()T−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾ᵀ⁻", strict=True))
INFIX_KINDS = (AtomKind.ADDITION, AtomKind.PRODUCT, AtomKind.RELATION)
_SEPARATOR_KINDS = (*INFIX_KINDS, AtomKind.SPACE)
_CHARACTERS_BY_WIDTH = {
    0.25: " \u2009.,;:′|·",
    0.36: "()[]{}/iltI",
    0.43: "j",
    0.5: "0123456789",
    0.58: "abdfhnpuxαμσ∀∃BLP",
    0.64: "πφχψωΞΣF∧∨∩∪",
    0.74: "+−±∓×÷=≈≠<>≤≥¬%∇∈∉∝∼≡⊂⊆⊥⋆∫wΔΘΛΠΦΨΩACDEGKOQRTVXYZ",
    0.84: "mHNU⊙⊕⊗∅",
    1.0: "←→↔↦⇐⇒⇔≪≫∞⋯⋱…MW∑∏\u2003",
}
_CHARACTER_WIDTHS = {character: width for width, text in _CHARACTERS_BY_WIDTH.items() for character in text}
_DEFAULT_WIDTH, SCRIPT_SCALE = 0.52, 0.72
_DIRECTION_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def remove_control_characters(text: str) -> str:
    """Remove the characters that XML does not allow."""
    return _CONTROL_CHARACTER.sub("", text)


def find_direction(text: str) -> Direction | None:
    """Return the direction of the first letter of `text`."""
    classes = (unicodedata.bidirectional(character) for character in text)
    return next((Direction.LTR if name == "L" else Direction.RTL for name in classes if name in ("L", "R", "AL")), None)


def isolate_direction(text: str, direction: Direction) -> str:
    """Enclose `text` in a Unicode isolate. Its own direction controls are removed, since they could end the isolate."""
    return ("\u2067" if direction is Direction.RTL else "\u2066") + text.translate(_DIRECTION_CONTROLS) + "\u2069"


def needs_space_between(node: MathNode, following: MathNode) -> bool:
    """Return whether a thin space separates the two: after a comma, and around a function's name or a ∑."""
    if has_kind(node, *_SEPARATOR_KINDS) or has_kind(following, *_SEPARATOR_KINDS):
        return False
    if has_kind(node, AtomKind.COMMA) or has_kind(get_base_atom(node), AtomKind.LARGE_OPERATOR):
        return True
    if has_kind(get_base_atom(node), AtomKind.FUNCTION):
        bracket = following.base[0] if isinstance(following, Scripts) and following.base else following
        return not (isinstance(bracket, Delimited) or has_kind(bracket, AtomKind.OPENING, AtomKind.CLOSING))
    is_operator = has_kind(get_base_atom(following), AtomKind.FUNCTION, AtomKind.LARGE_OPERATOR)
    return is_operator and not has_kind(node, AtomKind.SYMBOL, AtomKind.OPENING)


def _format_operand(row: MathRow, allows_product: bool = False) -> str:
    """Format `row`, in brackets unless it is one factor. With `allows_product`, adjacent factors need none."""
    nodes, text = pair_brackets(row), convert_row_to_text(row)
    is_compound = any(isinstance(node, Quotient) or has_kind(node, *_SEPARATOR_KINDS) for node in nodes)
    is_differential = len(nodes) == 2 and nodes[0] == Atom(AtomKind.SYMBOL, "∂")
    return f"({text})" if is_compound or (len(nodes) > 1 and not (allows_product or is_differential)) else text


def _format_script(row: MathRow, characters: dict[str, str], marker: str, is_followed: bool) -> str:
    text = convert_row_to_text(row).replace(" ", "")
    if all(character in characters for character in text):
        return "".join(characters[character] for character in text)
    return marker + (text if text.isalnum() and len(row) == 1 and not is_followed else f"({text})")


def _format_node(node: MathNode, is_preceded: bool, is_followed: bool) -> str:
    """Format `node`. The flags tell whether a factor stands directly before or after it."""
    match node:
        case Atom(kind, text):
            return f" {text} " if kind in INFIX_KINDS else " " if kind is AtomKind.SPACE else text
        case Scripts(base, subscript, superscript):
            return (
                _format_operand(base)
                + _format_script(subscript, SUBSCRIPTS, "_", is_followed)
                + _format_script(superscript, SUPERSCRIPTS, "^", is_followed)
            )
        case Quotient(numerator, denominator):
            text = f"{_format_operand(numerator, allows_product=True)}/{_format_operand(denominator)}"
            return "½" if text == "1/2" and not is_preceded else f"({text})" if is_preceded or is_followed else text
        case Root(radicand):
            return f"√({convert_row_to_text(radicand)})"
        case Accent(mark, base):
            return _format_operand(base) + mark
        case Bold(body):
            return convert_row_to_text(body)
        case Delimited(opening, body, closing):
            return opening + convert_row_to_text(body) + closing
        case Grid(_, rows):
            return "[" + "; ".join(", ".join(map(convert_row_to_text, filter(None, row))) for row in rows) + "]"


def _is_factor(node: MathNode | None) -> bool:
    is_sign = isinstance(node, Atom) and node.text in ("−", "+", "±")
    return node is not None and not is_sign and not has_kind(node, *INFIX_KINDS, AtomKind.COMMA)


def convert_row_to_text(row: MathRow) -> str:
    nodes, parts = pair_brackets(row), []
    for index, node in enumerate(nodes):
        previous, following = (
            next((other for other in others if not has_kind(other, AtomKind.SPACE)), None)
            for others in (reversed(nodes[max(0, index - 3) : index]), nodes[index + 1 : index + 4])
        )
        has_space = index + 1 < len(nodes) and needs_space_between(node, nodes[index + 1])
        parts += [_format_node(node, _is_factor(previous), _is_factor(following)), " " * has_space]
    return " ".join("".join(parts).split())


@lru_cache(maxsize=4096)
def convert_math_to_text(latex: str) -> str:
    return convert_row_to_text(parse_math(latex))


def get_sole_formula(text: RichText) -> str | None:
    """Return the LaTeX of `text` if it is one formula and nothing else."""
    return text[0].latex if len(text) == 1 and isinstance(text[0], Math) else None


def extract_plain_text(text: RichText) -> str:
    """Return the characters of `text`. An answer field has none."""
    parts = []
    for node in text:
        match node:
            case Text(characters):
                parts.append(characters)
            case Math(latex):
                parts.append(convert_math_to_text(latex))
            case Strong(children):
                parts.append(extract_plain_text(children))
    return "".join(parts)


@lru_cache(maxsize=4096)
def _measure_atom(atom: Atom, is_script: bool) -> float:
    padding = 0.5 if atom.kind in INFIX_KINDS and not is_script else 0
    return padding + sum(_CHARACTER_WIDTHS.get(character, _DEFAULT_WIDTH) for character in atom.text)


def _measure_node(node: MathNode, is_script: bool) -> float:
    match node:
        case Atom():
            return _measure_atom(node, is_script)
        case Scripts(base, subscript, superscript):
            return measure_row(base) + SCRIPT_SCALE * max(measure_row(subscript, True), measure_row(superscript, True))
        case Quotient(numerator, denominator):
            return max(measure_row(numerator), measure_row(denominator)) + 0.35
        case Root(body) | Delimited(_, body, _):
            return measure_row(body) + 0.8
        case Accent(_, body) | Bold(body):
            return 1.1 * measure_row(body)
        case Grid(_, rows):
            return sum(max(map(measure_row, column)) + 0.7 for column in zip(*rows, strict=True)) + 0.7


def measure_row(row: MathRow, is_script: bool = False) -> float:
    """Estimate the printed width of a parsed formula, in ems."""
    return sum([_measure_node(node, is_script) for node in row])


@lru_cache(maxsize=8192)
def measure_math(latex: str) -> float:
    """Estimate the printed width of a formula, in ems."""
    return measure_row(parse_math(latex))
