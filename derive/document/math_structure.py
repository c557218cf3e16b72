"""Properties of parsed formulas that several writers need: bracket pairs and heights."""

from dataclasses import replace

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
)


def has_kind(node: MathNode | None, *kinds: AtomKind) -> bool:
    """Return whether `node` is an Atom of one of `kinds`."""
    return isinstance(node, Atom) and node.kind in kinds


def get_base_atom(node: MathNode) -> Atom | None:
    """Return `node` if it is an Atom, or its base if it is one Atom with scripts."""
    base = node.base[0] if isinstance(node, Scripts) and len(node.base) == 1 else node
    return base if isinstance(base, Atom) else None


def pair_brackets(row: MathRow) -> MathRow:
    """Replace each pair of plain brackets in `row` by a Delimited node, which takes the closing bracket's scripts."""
    nodes: list[MathNode] = []
    openings: list[tuple[int, str]] = []
    for node in row:
        atom = get_base_atom(node)
        if atom and atom.kind is AtomKind.CLOSING and openings:
            index, opening = openings.pop()
            pair = Delimited(opening, tuple(nodes[index + 1 :]), atom.text)
            nodes[index:] = [replace(node, base=(pair,)) if isinstance(node, Scripts) else pair]
            continue
        if atom is node and atom.kind is AtomKind.OPENING:
            openings.append((len(nodes), atom.text))
        nodes.append(node)
    return tuple(nodes)


def _count_node_lines(node: Scripts | Quotient | Root | Accent | Bold | Delimited | Grid) -> int:
    match node:
        case Quotient(numerator, denominator):
            return 2 * max(count_lines(numerator), count_lines(denominator))
        case Grid(_, rows):
            return len(rows) * max((count_lines(cell) for row in rows for cell in row), default=1)
        case Scripts(body) | Root(body) | Accent(_, body) | Bold(body) | Delimited(_, body, _):
            return count_lines(body)


def count_lines(row: MathRow) -> int:
    """Return the height of `row` in text lines, when it is centred on the axis: 2 for a simple fraction."""
    return max([_count_node_lines(node) for node in row if not isinstance(node, Atom)], default=1)


def is_plain_number(row: MathRow) -> bool:
    """Return whether `row` is one number, with or without a minus sign."""
    unsigned = row[1:] if row[:1] == (Atom(AtomKind.SYMBOL, "−"),) else row
    return len(unsigned) == 1 and has_kind(unsigned[0], AtomKind.NUMBER)
