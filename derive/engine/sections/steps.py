"""A worked step as labelled lines, a table of steps, and a rule's formulas in symbols."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from derive.document.latex_values import elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import (
    DefinitionList,
    DefinitionStyle,
    EquationBlock,
    EquationGroup,
    EquationRow,
    Math,
    RichText,
)
from derive.document.notation import Notation
from derive.document.tables import Column, create_ellipsis_column
from derive.engine.interpreter import Line, Step
from derive.engine.plan import StepPlan, Values
from derive.engine.problem import Layout
from derive.engine.sections.equations import format_general_formula, format_line
from derive.engine.sections.matrices import format_matrix_equation
from derive.engine.size import MAX_GROUP_LINES
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.quantity import QuantityKind, QuantityRef

_ELLIPSIS_ROW = EquationRow(r"\vdots")


class StageRows(NamedTuple):
    stage: Stage  # of the first row
    group: EquationGroup


def format_stage_label(stage: Stage, localizer: Localizer[Any]) -> RichText:
    label = localizer.format_message(stage.label_key)
    return localizer.format_message("role.of_layer", role=label, layer=stage.layer) if stage.layer else label


def format_step_title(plan: StepPlan, localizer: Localizer[Any]) -> RichText:
    return localizer.format_message(plan.phase.title_key, **plan.position)


def _changes_parameter(line: Line, step: Step) -> bool:
    ref = line.equation.target
    return (
        ref.quantity.kind is QuantityKind.PARAMETER and ref in step.before and line.result.text != step.before[ref].text
    )


def _format_rows(
    lines: Sequence[Line], step: Step, notation: Notation, layout: Layout, max_count: int
) -> Iterator[EquationRow]:
    if layout is Layout.MATRIX:
        operands = {
            ref: value
            for line in reversed(lines)
            for ref, value in zip(line.equation.operands, line.operands, strict=True)
        }
        own_values = {ref: step.before[ref] for ref in lines[0].equation.target.quantity.refs if ref in step.before}
        if row := format_matrix_equation(lines, {**step.after, **own_values, **operands}, notation):
            yield row._replace(is_highlighted=any(_changes_parameter(line, step) for line in lines))
            return
    for line in elide_items(lines, max_count):
        yield format_line(line, notation, _changes_parameter(line, step)) if line else _ELLIPSIS_ROW


def group_step_lines(
    step: Step, localizer: Localizer[Any], layout: Layout = Layout.NARRATIVE, max_line_count: int = MAX_GROUP_LINES
) -> list[StageRows]:
    """Group consecutive lines under their stage's label. A formula with over `max_line_count` lines is elided."""
    groups = []
    for _, stage_lines in groupby(step.lines, lambda line: _get_label_key(line.equation.formula)):
        by_formula = [list(lines) for _, lines in groupby(stage_lines, lambda line: id(line.equation.formula))]
        rows = [*_format_rows(lines, step, localizer.notation, layout, max_line_count) for lines in by_formula]
        stage = by_formula[0][0].equation.formula.stage
        groups.append(StageRows(stage, EquationGroup(format_stage_label(stage, localizer), rows)))
    return groups


def _get_label_key(formula: Formula) -> tuple[str, int]:
    return formula.stage.label_key, formula.stage.layer


def build_equation_block(
    step: Step,
    localizer: Localizer[Any],
    layout: Layout = Layout.NARRATIVE,
    given: RichText = (),
    closing_remark: RichText = (),
) -> EquationBlock:
    groups = [rows.group for rows in group_step_lines(step, localizer, layout)]
    closing = [EquationGroup(remark=closing_remark)] if closing_remark else []
    return EquationBlock([*groups, *closing], format_step_title(step.plan, localizer), given)


def build_formula_list(formulas: Iterable[Formula], localizer: Localizer[Any]) -> DefinitionList:
    """List `formulas` in symbols, beside their stages' labels."""
    entries: list[tuple[RichText, RichText]] = []
    for _, group in groupby((formula for formula in formulas if not formula.stage.is_hidden), _get_label_key):
        members = list(group)
        latex = r",\quad ".join(format_general_formula(formula, localizer.notation) for formula in members)
        entries.append((format_stage_label(members[0].stage, localizer), (Math(latex),)))
    return DefinitionList(entries, DefinitionStyle.FORMULAS)


def build_value_columns(
    refs: Sequence[QuantityRef],
    rows: Sequence[Values],
    group: RichText,
    notation: Notation,
    max_count: int = 6,
    earlier_rows: Sequence[Values] = (),
) -> list[Column]:
    """Build a column for each of `refs`. Values that differ from those in `earlier_rows` are highlighted."""
    return [
        create_ellipsis_column(len(rows), group)
        if ref is None
        else Column(
            notation.format_symbol(ref),
            [notation.format_value(ref, row[ref]) for row in rows],
            group,
            [row[ref].text != earlier[ref].text for row, earlier in zip(rows, earlier_rows, strict=False)],
        )
        for ref in elide_items(refs, max_count)
    ]
