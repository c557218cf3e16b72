"""Rows of numbers as vectors and as table columns, and the share of them that a network gets right."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from derive.document.latex_values import NO_LIMIT, elide_items, format_latex_number, format_vector
from derive.document.localizer import Localizer
from derive.document.nodes import Latex, RichText
from derive.document.tables import Column, create_ellipsis_column
from derive.tabular.decimals import format_number, round_decimals


def format_numbers(numbers: Iterable[Fraction | int], max_count: int = NO_LIMIT) -> Latex:
    return format_vector((format_latex_number(Fraction(number)) for number in numbers), max_count)


def build_entry_columns(
    headers: Sequence[Latex], rows: Sequence[Sequence[Latex]], group: RichText, max_count: int
) -> list[Column]:
    """Build a column for each entry of `rows`. More than `max_count` columns are elided."""
    return [
        create_ellipsis_column(len(rows), group)
        if index is None
        else Column(headers[index], [row[index] for row in rows], group)
        for index in elide_items(range(len(headers)), max_count)
    ]


def describe_accuracy(correct_count: int, row_count: int, localizer: Localizer[Any]) -> RichText:
    percentage = Fraction(100 * correct_count, row_count)
    rounded = round_decimals(percentage, 1)
    latex = Latex(r"\approx " * (rounded != percentage) + rf"{format_number(rounded)}\%")
    return localizer.format_message("test.accuracy", right=correct_count, rows=row_count, percent=latex)
