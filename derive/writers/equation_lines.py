"""Break formulas and worked rows into lines, for engines that do not wrap equations. Widths are in ems."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.document.math_parser import Atom, AtomKind, Delimited, MathNode, MathRow, parse_math
from derive.document.math_structure import get_base_atom, has_kind
from derive.document.nodes import EquationRow
from derive.document.plain_text import INFIX_KINDS, measure_row
from derive.writers.equation_layout import EquationLayout, RowLayout

INDENT = 1.3  # of a continuation line
_USABLE_SHARE = 0.94  # of a line; the estimated width of a formula with many scripts is up to 6% too small
_SEPARATORS = (Atom(AtomKind.COMMA, ","), Atom(AtomKind.SPACE, "\u2003"))


class Segment(NamedTuple):
    formula: MathRow
    width: float = 0  # 0 is the formula's own width
    is_highlighted: bool = False


class Line(NamedTuple):
    left: MathRow
    segments: Sequence[Segment]
    is_continuation: bool = False


def _open_wide_brackets(row: MathRow, width: float) -> Iterator[MathNode]:
    for node in row:
        if isinstance(node, Delimited) and node.opening and node.closing and measure_row((node,)) > width:
            yield Atom(AtomKind.OPENING, node.opening)
            yield from _open_wide_brackets(node.body, width)
            yield Atom(AtomKind.CLOSING, node.closing)
        else:
            yield node


def _split_terms(row: MathRow) -> Iterator[tuple[int, MathRow]]:
    """Split `row` before operators and after separators. Yield each term with the cost of a line break before it."""
    depth = start = cost = 0
    for index, node in enumerate(row):
        follows_separator = row[index - 1] in _SEPARATORS and not has_kind(node, AtomKind.SPACE)
        if index > start and (follows_separator or has_kind(node, *INFIX_KINDS)):
            yield cost, row[start:index]
            operator_cost = has_kind(node, AtomKind.ADDITION) + 2 * has_kind(node, AtomKind.PRODUCT)
            start, cost = index, 3 * depth + operator_cost
        depth += has_kind(node, AtomKind.OPENING) - has_kind(get_base_atom(node), AtomKind.CLOSING)
    yield cost, row[start:]


def wrap_formula(row: MathRow, width: float) -> list[MathRow]:
    """Break `row` into lines of at most `width`, outside brackets and products where possible."""
    if measure_row(row) <= width:
        return [row]
    terms = list(_split_terms(tuple(_open_wide_brackets(row, width))))
    lines: list[MathRow] = []
    start = 0
    while start < len(terms):
        used_width = INDENT * bool(lines)
        candidates: list[tuple[bool, bool, int, int]] = []
        for end in range(start + 1, len(terms) + 1):
            used_width += measure_row(terms[end - 1][1])
            if candidates and used_width > width:
                break
            is_last = end == len(terms)
            candidates.append((is_last, used_width > 0.35 * width, 0 if is_last else -terms[end][0], end))
        end = max(candidates)[-1]
        lines.append(tuple(node for _, term in terms[start:end] for node in term))
        start = end
    return lines


def break_row(row: EquationRow, layout: EquationLayout) -> list[Line]:
    """Break `row` into lines. The result always follows the last term of the substitution."""
    left = parse_math(row.left)
    parts = [Segment(parse_math(row.formula)), Segment(parse_math(row.substituted))]
    result = Segment(parse_math(row.result), 0, row.is_highlighted)
    row_layout = layout.get_row_layout(row)
    if row_layout is RowLayout.COLUMNS and row.formula and (row.substituted or row.result):
        return [Line(left, [*map(Segment, (part.formula for part in parts), layout.column_widths[1:]), result])]
    segments = [segment for segment in (*parts, result) if segment.formula]
    if row_layout is not RowLayout.STACKED:
        return [Line(left, segments)]
    width = _USABLE_SHARE * (sum(layout.column_widths[1:]) + layout.spare_width)
    lines: list[Line] = []
    for segment in segments:
        is_result = segment is result and bool(row.substituted)
        if is_result and measure_row(parts[1].formula) + 1.1 * measure_row(result.formula) + 1 <= width:
            lines[-1] = lines[-1]._replace(segments=[*lines[-1].segments, result])
            continue
        for index, formula in enumerate(wrap_formula(segment.formula, width)):
            lines.append(Line(() if lines else left, [segment._replace(formula=formula)], index > 0))
    return lines or [Line(left, [])]
