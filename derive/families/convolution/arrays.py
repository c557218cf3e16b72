"""Symbols without needless indices, and an array of any rank as one matrix for each channel."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from derive.document.latex_values import NO_LIMIT, elide_items, format_latex_number, format_matrix
from derive.document.matrix_displays import MAX_DISPLAY_WIDTH, MatrixDisplay, build_matrix_displays
from derive.document.nodes import Block, Latex
from derive.document.notation import Notation
from derive.document.plain_text import measure_math
from derive.engine.plan import Values
from derive.symbolic.quantity import Quantity, QuantityRef

_MAX_SIDE, _MAX_MATRIX_COUNT = 10, 6  # a larger array is elided, unless it is needed whole

type Entries = Mapping[QuantityRef, str]  # LaTeX


class ChannelNotation(Notation):
    """Omits the index of a filter, a channel or a unit where there is only one."""

    def build_symbol(self, ref: QuantityRef) -> str:
        shape = ref.quantity.shape
        outer_rank = len(shape) - 2 if len(shape) > 2 else 1
        indices = (index for axis, index in enumerate(ref.indices) if axis >= outer_rank or shape[axis] > 1)
        return super().build_symbol(QuantityRef(ref.quantity, tuple(indices)))


class Matrix(NamedTuple):
    symbol: Latex
    rows: list[list[str]]

    def format_values(self, is_complete: bool) -> str:
        if len(self.rows) == len(self.rows[0]) == 1:
            return self.rows[0][0]
        for column_count in (NO_LIMIT,) if is_complete else (_MAX_SIDE, 5):
            latex = format_matrix(self.rows, NO_LIMIT if is_complete else _MAX_SIDE, column_count)
            if measure_math(latex) <= MAX_DISPLAY_WIDTH - 5:
                break
        return latex


def format_given_entries(numbers: Mapping[QuantityRef, Fraction | int]) -> Entries:
    return {ref: format_latex_number(Fraction(number)) for ref, number in numbers.items()}


def format_entries(quantity: Quantity, values: Values, notation: Notation) -> Entries:
    return {ref: notation.format_value(ref, values[ref]) for ref in quantity.refs}


def list_matrices(quantity: Quantity, entries: Entries, notation: Notation) -> Iterator[Matrix]:
    """List a matrix for each index before the last two. A vector is one row."""
    outer_shape, inner_shape = quantity.shape[:-2], quantity.shape[-2:]
    for outer in product(*(range(1, size + 1) for size in outer_shape)):
        symbol = notation.format_symbol(quantity.get_ref(*outer))
        prefixes = [(*outer, row) for row in range(1, inner_shape[0] + 1)] if len(inner_shape) == 2 else [()]
        columns = range(1, inner_shape[-1] + 1)
        yield Matrix(
            symbol, [[entries[quantity.get_ref(*prefix, column)] for column in columns] for prefix in prefixes]
        )


def build_array_blocks(
    arrays: Iterable[tuple[Quantity, Entries]], notation: Notation, is_complete: bool = False
) -> Iterator[Block]:
    max_count = NO_LIMIT if is_complete else _MAX_MATRIX_COUNT
    matrices = (*elide_items(list_matrices(*array, notation), max_count) for array in arrays)
    return build_matrix_displays(
        matrix and MatrixDisplay(matrix.symbol, matrix.format_values(is_complete), matrix.rows) for matrix in matrices
    )
