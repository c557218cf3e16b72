"""Print formulas as Office Math (OMML)."""

from collections.abc import Iterator
from functools import lru_cache

from derive.document.digits import DigitFormat
from derive.document.math_parser import (
    THIN_SPACE,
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
from derive.document.math_structure import get_base_atom, has_kind, pair_brackets
from derive.document.plain_text import INFIX_KINDS, needs_space_between
from derive.writers.docx.elements import Element, create_element, create_flag, create_text_element

_TEXT_KINDS = (AtomKind.WORD, AtomKind.FUNCTION, AtomKind.SPACE, AtomKind.OPENING, AtomKind.CLOSING)
_TERM_SEPARATORS = (AtomKind.ADDITION, AtomKind.RELATION, AtomKind.COMMA)
_SIGNS = ("−", "+", "±")


def _create_delimiters(opening: str, closing: str, body: Element) -> Element:
    characters = create_element("m:begChr", val=opening), create_element("m:endChr", val=closing)
    return create_element("m:d", create_element("m:dPr", *characters), body)


@lru_cache(maxsize=1024)
def _create_run(text: str, is_bold: bool, is_text: bool, is_italic: bool = False) -> Element:
    if is_text:
        properties = create_element("m:rPr", create_element("m:nor"))
    elif is_bold:
        properties = create_element("m:rPr", create_element("m:sty", val="bi" if is_italic else "b"))
    else:
        properties = ""
    fonts = create_element("w:rFonts", ascii="Cambria Math", hAnsi="Cambria Math")
    text_properties = create_element("w:rPr", fonts, create_flag("w:b", is_bold and is_text))
    return create_element("m:r", properties, text_properties, create_text_element("m:t", text))


class _OmmlPrinter:
    def __init__(self, digit_format: DigitFormat, is_bold: bool = False) -> None:
        self.digit_format, self.is_bold = digit_format, is_bold

    def print_row(self, tag: str, row: MathRow) -> Element:
        """Print `row` as the children of a new element `tag`."""
        return create_element(tag, *self._print_nodes(pair_brackets(row)))

    def _print_nodes(self, nodes: MathRow) -> Iterator[Element]:
        index = 0
        while index < len(nodes):
            node, end = nodes[index], index + 1
            if (atom := get_base_atom(node)) and atom.kind is AtomKind.LARGE_OPERATOR:
                end = next((i for i in range(end, len(nodes)) if has_kind(nodes[i], *_TERM_SEPARATORS)), len(nodes))
                yield self._print_large_operator(atom.text, node, nodes[index + 1 : end])
            elif isinstance(node, Atom):
                # LibreOffice reports an error for an operator that lacks an operand, unless it is normal text.
                lacks_operand = node.kind in INFIX_KINDS and index in (0, len(nodes) - 1)
                is_symbol = node.kind is AtomKind.SYMBOL and not (node.text in _SIGNS and end < len(nodes))
                is_text = lacks_operand or is_symbol or node.kind in _TEXT_KINDS
                yield _create_run(
                    self.digit_format.localize_atom(node), self.is_bold, is_text, node.kind is AtomKind.LETTER
                )
            else:
                yield from self._print_structure(node)
            if end == index + 1 < len(nodes) and needs_space_between(node, nodes[end]):
                yield _create_run(THIN_SPACE, self.is_bold, is_text=True)
            index = end

    def _print_large_operator(self, sign: str, node: MathNode, operand: MathRow) -> Element:
        scripts = node if isinstance(node, Scripts) else Scripts((node,))
        properties = create_element(
            "m:naryPr",
            create_element("m:chr", val=sign),
            create_element("m:limLoc", val="undOvr"),
            create_element("m:subHide", val=int(not scripts.subscript)),
            create_element("m:supHide", val=int(not scripts.superscript)),
        )
        limits = self.print_row("m:sub", scripts.subscript), self.print_row("m:sup", scripts.superscript)
        return create_element("m:nary", properties, *limits, self.print_row("m:e", operand))

    def _print_structure(self, node: MathNode) -> Iterator[Element]:
        match node:
            case Scripts(base, subscript, superscript):
                tag = "m:sSubSup" if subscript and superscript else "m:sSub" if subscript else "m:sSup"
                lower = self.print_row("m:sub", subscript) if subscript else None
                upper = self.print_row("m:sup", superscript) if superscript or not subscript else None
                yield create_element(tag, self.print_row("m:e", base), lower, upper)
            case Quotient(numerator, denominator):
                yield create_element("m:f", self.print_row("m:num", numerator), self.print_row("m:den", denominator))
            case Root(radicand):
                properties = create_element("m:radPr", create_element("m:degHide", val=1))
                yield create_element("m:rad", properties, create_element("m:deg"), self.print_row("m:e", radicand))
            case Accent(mark, base):
                properties = create_element("m:accPr", create_element("m:chr", val=mark.replace("\u0304", "\u0305")))
                yield create_element("m:acc", properties, self.print_row("m:e", base))
            case Bold(body):
                yield from _OmmlPrinter(self.digit_format, is_bold=True)._print_nodes(pair_brackets(body))
            case Delimited(opening, body, closing):
                yield _create_delimiters(opening, closing, self.print_row("m:e", body))
            case Grid():
                yield self._print_grid(node)

    def _print_grid(self, grid: Grid) -> Element:
        opening, closing, alignment = ("{", "", "left") if grid.kind is GridKind.CASES else ("[", "]", "right")
        count = create_element("m:count", val=max(map(len, grid.rows), default=1))
        columns = create_element("m:mc", create_element("m:mcPr", count, create_element("m:mcJc", val=alignment)))
        properties = create_element("m:mPr", create_element("m:plcHide", val=1), create_element("m:mcs", columns))
        empty_cell = (Atom(AtomKind.SPACE, " "),)
        rows = (create_element("m:mr", *(self.print_row("m:e", c or empty_cell) for c in row)) for row in grid.rows)
        return _create_delimiters(opening, closing, create_element("m:e", create_element("m:m", properties, *rows)))


@lru_cache(maxsize=512)
def print_formula(row: MathRow, digit_format: DigitFormat, is_bold: bool = False) -> Element:
    return _OmmlPrinter(digit_format, is_bold).print_row("m:oMath", row)
