"""Print a parsed formula as a Typst expression."""

from functools import lru_cache
from itertools import pairwise

from derive.document.digits import DigitFormat
from derive.document.math_parser import (
    THIN_SPACE,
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
)
from derive.document.math_structure import count_lines, pair_brackets
from derive.document.plain_text import convert_row_to_text
from derive.writers.typst.flat_math import print_flat_formula
from derive.writers.typst.literals import quote_string

_SPACES = {THIN_SPACE: "thin", WORD_SPACE: "space", WIDE_SPACE: "quad"}


def _escape_symbol(text: str) -> str:
    return " ".join(character if character.isalnum() else f"\\u{{{ord(character):x}}}" for character in text)


def _print_atom(atom: Atom, digit_format: DigitFormat) -> str:
    text = digit_format.localize_atom(atom)
    match atom.kind:
        case AtomKind.NUMBER:
            return text if text.isascii() and "," not in text and text[0] != "." else f"numeral({quote_string(text)})"
        case AtomKind.SPACE:
            return _SPACES[text]
        case AtomKind.FUNCTION:
            return f"op({quote_string(text)})"
        case AtomKind.WORD:
            return f'class("normal", {quote_string(text)})'
        case AtomKind.ADDITION:
            return f'class("binary", {_escape_symbol(text)})'
        case AtomKind.SYMBOL if text != "′":
            return f'class("normal", {_escape_symbol(text)})'
    return _escape_symbol(text)


def _print_node(node: MathNode, digit_format: DigitFormat) -> str:
    match node:
        case Atom():
            return _print_atom(node, digit_format)
        case Scripts(base, subscript, superscript):
            scripts = (("b", subscript), ("t", superscript))
            arguments = "".join(f", {name}: {_print_row(row, digit_format)}" for name, row in scripts if row)
            return f"attach({_print_row(base, digit_format)}{arguments})"
        case Quotient(numerator, denominator):
            return f"frac({_print_row(numerator, digit_format)}, {_print_row(denominator, digit_format)})"
        case Root(radicand):
            return f"sqrt({_print_row(radicand, digit_format)})"
        case Accent(mark, base):
            return f"accented({_print_row(base, digit_format)}, {_escape_symbol(mark)})"
        case Bold(body):
            return f"bold(upright({_print_row(body, digit_format)}))"
        case Delimited(opening, body, closing):
            source = f"{_escape_symbol(opening)} {_print_row(body, digit_format)} {_escape_symbol(closing)}"
            return f"lr({source})" if count_lines(body) > 1 or opening in "|‖" else source
        case Grid(GridKind.MATRIX, rows):
            lines = (", ".join(_print_entry(entry, digit_format) for entry in row) for row in rows)
            return f"mat({'; '.join(lines)})"
        case Grid(_, rows):
            lines = (" & quad ".join(_print_entry(entry, digit_format) for entry in row) for row in rows)
            return f"cases({', '.join(lines)})"


def _print_entry(entry: MathRow, digit_format: DigitFormat) -> str:
    source = _print_row(entry, digit_format)
    return f"display({source})" if count_lines(entry) > 1 else source


def _print_row(row: MathRow, digit_format: DigitFormat) -> str:
    nodes = pair_brackets(row) if count_lines(row) > 1 else row
    parts = [_print_node(node, digit_format) for node in nodes]
    for index, (node, following) in enumerate(pairwise(nodes)):
        if isinstance(node, Quotient) and isinstance(following, Quotient):
            parts[index] += "thin"  # otherwise the two fraction bars look like one
    # Typst keeps a space of the source next to text, so none follows a call.
    return "".join(part if part.endswith(")") else part + " " for part in parts) or '""'


@lru_cache(maxsize=8192)
def print_formula(row: MathRow, digit_format: DigitFormat, is_display: bool = True) -> str:
    """Return text for a flat formula, and an equation with its alternative text for any other."""
    if expression := print_flat_formula(row, digit_format, can_stack=is_display):
        return expression
    source, description = _print_row(row, digit_format), quote_string(convert_row_to_text(row).strip() or "…")
    has_matrix = "mat(" in source  # outside display style, Typst shrinks its entries
    if count_lines(row) == 1 and not has_matrix and not {"∑", "∏"} & set(description):
        return f"formula({description}, ${source}$)"
    return f"tall-formula({description}, ${f'display({source})' if is_display or has_matrix else source}$)"
