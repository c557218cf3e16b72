"""Scaling as a step of a solution."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from derive.document.latex_values import elide_items, format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import Latex, RichText, Table, join_sentences
from derive.document.tables import Column, build_tables
from derive.engine.data_schema import ScalingMethod
from derive.engine.scaling import Scaling
from derive.engine.sections.equations import create_number_operand, format_result
from derive.tabular.decimals import format_number


def describe_scaling(scaling: Scaling, localizer: Localizer[Any]) -> RichText:
    return join_sentences(
        localizer.format_message(f"scaling.{scaling.method}"),
        localizer.format_message("scaling.rounding", decimals=scaling.decimals),
    )


def build_scaling_tables(
    scaling: Scaling,
    symbols: Sequence[Latex],
    first_row: Sequence[Fraction],
    first_scaled_row: Sequence[Fraction],
    localizer: Localizer[Any],
    header_key: str = "column.input",
) -> list[Table]:
    """Show each column's formula, and work it for the first row."""
    rows = []
    for index in elide_items(range(len(symbols)), 5):
        if index is None:
            rows.append((r"\vdots", "", ""))
            continue
        value, scaled_value, shift, spread = (
            numbers[index] for numbers in (first_row, first_scaled_row, scaling.shifts, scaling.spreads)
        )
        subtraction = (
            "" if scaling.method is ScalingMethod.MAX else f" - {create_number_operand(format_number(shift)).term}"
        )
        formula, example = (
            rf"\frac{{{operand}{subtraction}}}{{{format_latex_number(spread)}}}"
            for operand in (symbols[index], format_latex_number(value))
        )
        result = format_result(format_latex_number(scaled_value), (value - shift) / spread == scaled_value)
        rows.append((symbols[index], formula, f"{example} {result}"))
    key_column, *columns = (
        Column(localizer.format_message(key), list(map(Latex, cells)))
        for key, cells in zip((header_key, "column.scaled", "column.first_row"), zip(*rows, strict=True), strict=True)
    )
    return build_tables(key_column, columns)
