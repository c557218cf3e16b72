"""The blocks that the documents of the three rules share: matrices of values, formulas and worked steps."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from sympy import Sum

from derive.document.localizer import Localizer
from derive.document.matrix_displays import MatrixDisplay, build_matrix_displays
from derive.document.nodes import (
    Block,
    DefinitionList,
    DefinitionStyle,
    EquationBlock,
    EquationGroup,
    Latex,
    Math,
    RichText,
)
from derive.document.notation import Notation
from derive.engine.interpreter import Step
from derive.engine.plan import Values
from derive.engine.problem import Layout
from derive.engine.sections.equations import format_equality_chain, format_general_formula
from derive.engine.sections.matrices import format_matrix_values
from derive.engine.sections.steps import format_stage_label, format_step_title, group_step_lines
from derive.symbolic.formula import Formula
from derive.symbolic.quantity import Quantity

_MAX_PART_LENGTH = 1_200  # characters of LaTeX; a line with a longer formula shows only its result


def build_matrices(
    quantities: Iterable[Quantity], values: Values, notation: Notation, is_complete: bool = False
) -> Iterator[Block]:
    def create_display(quantity: Quantity) -> MatrixDisplay:
        latex = format_matrix_values(quantity, values, notation, is_complete=is_complete)
        entries = quantity.collect_values({ref: notation.format_value(ref, values[ref]) for ref in quantity.refs})
        return MatrixDisplay(notation.format_array_symbol(quantity), latex, entries if len(quantity.shape) == 2 else ())

    return build_matrix_displays(map(create_display, quantities))


def _format_rule(formula: Formula, notation: Notation) -> Latex:
    """Format `formula` in symbols. A short sum keeps its Σ too, so that the rule holds for any length."""
    case = formula.cases[0]
    if case.value.has(Sum) and not case.condition:
        return format_equality_chain([formula.target, case.value], notation)
    return format_general_formula(formula, notation)


def list_formulas(formulas: Iterable[Formula], localizer: Localizer[Any]) -> DefinitionList:
    """List `formulas` in symbols, one to a line. A label that repeats the one above it is omitted."""
    entries: list[tuple[RichText, RichText]] = []
    shown = (formula for formula in formulas if not formula.stage.is_hidden)
    for label, members in groupby(shown, lambda formula: format_stage_label(formula.stage, localizer)):
        for index, formula in enumerate(members):
            entries.append((() if index else label, (Math(_format_rule(formula, localizer.notation)),)))
    return DefinitionList(entries, DefinitionStyle.FORMULAS)


def build_worked_step(
    step: Step, localizer: Localizer[Any], layout: Layout, remark: RichText, max_line_count: int, given: RichText = ()
) -> EquationBlock:
    """Build the lines of `step` after `remark`. A formula with over `max_line_count` lines is elided."""
    groups = [EquationGroup(remark=remark)] if remark else []
    for _, group in group_step_lines(step, localizer, layout, max_line_count):
        rows = [
            row._replace(formula="", substituted="") if len(row.formula) > _MAX_PART_LENGTH else row
            for row in group.rows
        ]
        groups.append(replace(group, rows=rows))
    return EquationBlock(groups, format_step_title(step.plan, localizer), given)
