"""The flat parts of formulas as text for the Derive Math font, which HTML and SVG share."""

from derive.document.digits import DigitFormat
from derive.document.math_parser import Atom, AtomKind, MathRow, Scripts
from derive.document.plain_text import SUBSCRIPTS, SUPERSCRIPTS

LEFT_TO_RIGHT_MARK = "\u200e"
NO_BREAK_SPACE, NARROW_SPACE = "\u00a0", "\u202f"
UPRIGHT_KINDS = (AtomKind.WORD, AtomKind.FUNCTION)
SPACING_ACCENTS = {"\u0302": "ˆ", "\u0303": "˜", "\u0304": "¯", "\u0307": "˙", "\u20d7": "→"}


def format_atom(atom: Atom, digit_format: DigitFormat) -> str:
    """Localize `atom`. Without a mark after each, the bidi algorithm orders Arabic-Indic numbers right to left."""
    needs_mark = atom.kind is AtomKind.NUMBER and digit_format.digits
    return digit_format.localize_atom(atom) + (LEFT_TO_RIGHT_MARK if needs_mark else "")


def _convert_script(row: MathRow, characters: dict[str, str], digit_format: DigitFormat) -> str | None:
    atoms = [node for node in row if isinstance(node, Atom) and node.kind not in UPRIGHT_KINDS]
    text = "".join(map(digit_format.localize_atom, atoms))
    if len(atoms) < len(row) or not characters.keys() >= set(text):
        return None
    return "".join(map(characters.__getitem__, text))


def convert_scripts_to_text(node: Scripts, digit_format: DigitFormat) -> str | None:
    """Return the scripts of `node` as Unicode characters, or None if they need positioning."""
    subscript = _convert_script(node.subscript, SUBSCRIPTS, digit_format)
    superscript = _convert_script(node.superscript, SUPERSCRIPTS, digit_format)
    if subscript is None or superscript is None or (subscript and superscript):
        return None
    return subscript + superscript


def is_tall_letter(row: MathRow) -> bool:
    """Return whether an accent over `row` must clear an ascender."""
    return not all(isinstance(node, Atom) and node.text in "acegmnopqrsuvwxyzαγεηικμνπρστυφχψω" for node in row)
