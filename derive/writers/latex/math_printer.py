"""Print a parsed formula as LaTeX that amsmath, MathJax and KaTeX all accept."""

import re
from functools import lru_cache

from derive.document.digits import DigitFormat
from derive.document.math_parser import (
    ATOMS,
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
from derive.document.plain_text import INFIX_KINDS

_COMMANDS = {atom.text: name for name, atom in reversed(ATOMS.items()) if name[0] == "\\" and not atom.text.isascii()}
_COMMANDS |= {"−": "-", "′": "'", "‖": r"\Vert", "|": r"\vert", "%": r"\%", "{": r"\lbrace", "}": r"\rbrace"}
_COMMANDS |= {
    " ": r"\ ",
    "#": r"\#",
    "&": r"\&",
    "_": r"\_",
    "ε": r"\varepsilon",
    "φ": r"\varphi",
    "`": r"\text{'}",
    "\\": r"\backslash",
}
_ACCENT_COMMANDS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u20d7": "vec"}
_TEXT_ESCAPES = {ord(character): "\\" + character for character in "#$%&_{}"}
_TEXT_ESCAPES |= dict.fromkeys(map(ord, "\\^~`|<>\n"), " ")
_TRAILING_COMMAND = re.compile(r"\\[a-zA-Z]+$")


def _print_symbol(text: str) -> str:
    return _COMMANDS.get(text) or (text if text.isascii() else rf"\text{{{text}}}")


def _print_atom(atom: Atom, digit_format: DigitFormat) -> str:
    text = digit_format.localize_atom(atom)
    match atom.kind:
        case AtomKind.NUMBER:
            return text.replace(",", "{,}") if text.isascii() else rf"\text{{{text}}}"
        case AtomKind.FUNCTION:
            return (
                f"\\{text}" if ATOMS.get(f"\\{text}") == atom else rf"\operatorname{{{text.translate(_TEXT_ESCAPES)}}}"
            )
        case AtomKind.WORD:
            return rf"\{'mathrm' if text.isascii() and text.isalnum() else 'text'}{{{text.translate(_TEXT_ESCAPES)}}}"
    return f" {_print_symbol(text)} " if atom.kind in INFIX_KINDS else _print_symbol(text)


def _print_node(node: MathNode, digit_format: DigitFormat) -> str:
    def print_group(row: MathRow) -> str:
        return f"{{{print_formula(row, digit_format)}}}"

    match node:
        case Atom():
            return _print_atom(node, digit_format)
        case Scripts(base, subscript, superscript):
            is_simple = len(base) == 1 and not isinstance(base[0], Scripts | Quotient)
            scripts = (marker + print_group(row) for marker, row in (("_", subscript), ("^", superscript)) if row)
            return (print_formula(base, digit_format) if is_simple else print_group(base)) + "".join(scripts)
        case Quotient(numerator, denominator):
            return rf"\frac{print_group(numerator)}{print_group(denominator)}"
        case Root(radicand):
            return rf"\sqrt{print_group(radicand)}"
        case Accent(mark, base):
            return f"\\{_ACCENT_COMMANDS[mark]}{print_group(base)}"
        case Bold(body):
            is_latin = all(isinstance(item, Atom) and item.text.isascii() for item in body)
            return (r"\mathbf" if is_latin else r"\boldsymbol") + print_group(body)
        case Delimited(opening, body, closing):
            left, right = (_print_symbol(delimiter) or "." for delimiter in (opening, closing))
            if opening in ("(", "[") and closing in (")", "]") and count_lines(body) == 1:
                return left + print_formula(body, digit_format) + right
            return rf"\left{left} {print_formula(body, digit_format)} \right{right}"
        case Grid(kind, rows):
            name = "bmatrix" if kind is GridKind.MATRIX else "cases"
            lines = (" & ".join(print_formula(entry, digit_format) for entry in row) for row in rows)
            guarded_lines = ("{}" * line.startswith("[") + line for line in lines)  # [ would be an argument of \\
            return rf"\begin{{{name}}} {r' \\ '.join(guarded_lines)} \end{{{name}}}"


@lru_cache(maxsize=8192)
def print_formula(row: MathRow, digit_format: DigitFormat) -> str:
    source = ""
    for node in pair_brackets(row) if count_lines(row) > 1 else row:
        part = _print_node(node, digit_format)
        source += " " + part if part[:1].isalnum() and _TRAILING_COMMAND.search(source[-20:]) else part
    source = source.strip()
    return source + " {}" if source.endswith("\\") else source  # the space of a final "\ "
