"""Numbers, vectors and matrices as LaTeX."""

from collections.abc import Iterable
from fractions import Fraction

from derive.document.nodes import Latex
from derive.tabular.decimals import find_leading_digit, format_number, round_decimals

NO_LIMIT = 10**9  # as `max_count` for `elide_items`


def elide_items[T](items: Iterable[T], max_count: int) -> list[T | None]:
    """Return all of `items`, or the first few and the last with None between them."""
    all_items = list(items)
    if len(all_items) <= max_count:
        return [*all_items]
    return [*all_items[: min(3, max_count - 2)], None, all_items[-1]]


def convert_number_text(text: str) -> Latex:
    """Convert a decimal or p/q to LaTeX."""
    if "/" not in text:
        return Latex(text)
    numerator, denominator = text.split("/")
    return Latex(rf"{'-' if numerator[0] == '-' else ''}\frac{{{numerator.lstrip('-')}}}{{{denominator}}}")


def format_latex_number(number: Fraction | float, significant_digits: int = 4) -> Latex:
    """Format an exact number in full, and a float to `significant_digits`."""
    if not isinstance(number, float) or number == 0:
        return convert_number_text(format_number(number))
    digit_index = find_leading_digit(number)
    if -7 < digit_index < 8:
        return Latex(format_number(round_decimals(number, max(0, digit_index + significant_digits - 1))))
    mantissa = format_number(round_decimals(number * 10.0**digit_index, significant_digits - 1))
    return Latex(rf"{mantissa} \times 10^{{{-digit_index}}}")


def format_vector(entries: Iterable[str], max_count: int = NO_LIMIT) -> Latex:
    """Format (a, b, c). A single entry has no brackets."""
    parts = [r"\ldots" if entry is None else entry for entry in elide_items(entries, max_count)]
    return Latex(parts[0] if len(parts) == 1 else "(" + r",\ ".join(parts) + ")")


def format_matrix(
    rows: Iterable[Iterable[str]], max_row_count: int = NO_LIMIT, max_column_count: int = NO_LIMIT
) -> Latex:
    shown_rows = [
        row if row is None else elide_items(row, max_column_count) for row in elide_items(rows, max_row_count)
    ]
    first_row = shown_rows[0] or []
    lines = (
        [r"\ddots" if entry is None else r"\vdots" for entry in first_row]
        if row is None
        else [r"\cdots" if entry is None else entry for entry in row]
        for row in shown_rows
    )
    return Latex(r"\begin{bmatrix} " + r" \\ ".join(map(" & ".join, lines)) + r" \end{bmatrix}")
