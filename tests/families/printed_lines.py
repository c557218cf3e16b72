"""Check worked lines as they are printed: symbol = formula = numbers = result."""

import contextlib
from fractions import Fraction

import numpy

from derive.document.nodes import EquationBlock, walk_blocks
from tests.latex_reader import (
    ElisionError,
    UnknownSymbolError,
    evaluate_comparisons,
    evaluate_latex,
    read_name,
    split_tokens,
)

_DEPTH_CHANGES = dict.fromkeys(["{", "[", "("], 1) | dict.fromkeys(["}", "]", ")"], -1)


def build_document(solution, language="en"):
    return solution.build_document(solution.create_localizer(language))


def list_equation_blocks(solution):
    return [block for block in walk_blocks(build_document(solution).blocks) if isinstance(block, EquationBlock)]


def list_printed_lines(block):
    return [row.latex for group in block.groups for row in group.rows if row.result]


def _split_line(latex):
    """Return the parts between the relation signs, the conditions in square brackets, and the last sign."""
    parts, depth, sign = [""], 0, None
    for token in split_tokens(latex):
        depth += _DEPTH_CHANGES.get(token, 0)
        if depth == 0 and token in ("=", r"\approx", r"\leftarrow"):
            parts, sign = [*parts, ""], token
        else:
            parts[-1] += f" {token}"
    conditions = [part.rpartition("[")[2].removesuffix("]") for part in parts if part.endswith("]")]
    return [part.rpartition("[")[0] if part.endswith("]") else part for part in parts], conditions, sign


def check_line(latex, decimals, symbols, functions=frozendict()):
    """Assert that each part of `latex` has the printed result, and add the result to `symbols`.

    Return the number of parts that were evaluated. A part with an ellipsis or an unknown symbol is skipped.
    """
    (left, *parts, result_latex), conditions, sign = _split_line(latex)
    assert all(map(evaluate_comparisons, conditions)), latex
    tolerance, part_count = Fraction(sign != "=", 2 * 10**decimals) + Fraction(1, 10**40), 0
    try:
        result = evaluate_latex(result_latex)
    except ElisionError:
        return 0
    for part in parts:
        with contextlib.suppress(ElisionError, UnknownSymbolError):
            value = evaluate_latex(part, symbols, functions=functions)
            assert numpy.shape(value) == numpy.shape(result), latex
            assert numpy.all(abs(value - result) <= tolerance), latex
            part_count += 1
    with contextlib.suppress(AssertionError):  # the left side may be a product, which names nothing
        symbols[read_name(left)] = result
    return part_count
