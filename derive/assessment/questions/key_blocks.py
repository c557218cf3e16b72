"""The blocks of the instructor's key: filled tables, the rubric, and the values that known mistakes give."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import batched, pairwise
from typing import Any

from derive.assessment.grading import rubric
from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.fields import ValueField
from derive.assessment.grading.readings import list_row_tables
from derive.assessment.questions.answer_tables import (
    AnswerTableBuilder,
    describe_field,
    describe_step,
    format_stage_heading,
    group_by_quantity,
)
from derive.document.latex_values import NO_LIMIT, format_matrix
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    Cell,
    Figure,
    Latex,
    Math,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    Table,
    TableStyle,
    join_sentences,
    join_text,
)
from derive.document.plain_text import extract_plain_text
from derive.document.tables import PAGE_WIDTH
from derive.engine.sections.matrices import format_vector_values
from derive.symbolic.quantity import QuantityKind
from derive.tabular.decimals import format_number, round_decimals

_MAX_SYMPTOM_ROWS = 6
_MAX_LISTED_VALUES = 3
_MIN_LOCATION_WIDTH, _VALUE_WIDTH, _MAX_SIDE_FIGURE_WIDTH, _FIGURE_GAP = 80, 52, 200, 16  # points
_CHARACTER_WIDTH = 4.8  # points, on average


def build_filled_tables(key: AnswerKey, part: str, localizer: Localizer[Any]) -> Iterator[Block]:
    """Build a part's tables with the key's values. Carried values that change are highlighted."""
    changed_fields = {
        field
        for field in key.fields
        if field.is_carried and field.ref in key.steps[field.step_index].before and not key.is_unchanged(field)
    }
    builder = AnswerTableBuilder(
        key, localizer, lambda f: key.notation.format_value(f.ref, key.values[f]), changed_fields
    )
    return builder.build_part(part)


def _format_array(key: AnswerKey, fields: Sequence[ValueField], separator: str) -> RichText:
    """Format the values of one quantity: as a whole where `fields` cover it, or else one by one."""
    notation, quantity = key.notation, fields[0].ref.quantity
    values = {field.ref: key.values[field] for field in fields}
    if len(values) != len(quantity.refs) or len(values) <= _MAX_LISTED_VALUES:
        return join_text(((Math(latex),) for latex in notation.format_assignments(values, values)), separator)
    if len(quantity.shape) == 1:
        arrays = [format_vector_values(quantity, values, notation, NO_LIMIT)]
    else:
        entries = [notation.format_value(ref, values[ref]) for ref in quantity.refs]
        rows = batched(entries, quantity.shape[-1], strict=True)
        arrays = list(map(format_matrix, batched(rows, quantity.shape[-2], strict=True)))
    arrays[0] = Latex(f"{notation.format_array_symbol(quantity)} = {arrays[0]}")
    return join_text(((Math(latex),) for latex in arrays), separator)


def build_final_values(key: AnswerKey, part: str, localizer: Localizer[Any]) -> Paragraph:
    """State a part's result: its last parameters, or else the states or the last stage at the end of each run."""
    rows = [fields for fields in key.fields_by_step if fields and fields[0].part == part]
    carried_fields = [field for fields in rows for field in fields if field.is_carried]
    parameter_fields = [field for field in carried_fields if field.ref.quantity.kind is QuantityKind.PARAMETER]
    if parameter_fields:
        groups = [list({field.ref: field for field in parameter_fields}.values())]
    elif carried_fields:
        # A run ends where the next step is given new states, as a new probe is.
        last_rows = [row for row, below in pairwise(rows) if _is_restarted(key, below)] + rows[-1:]
        groups = [[field for field in row if field.is_carried] for row in last_rows]
    else:
        groups = [[field for field in row if field.stage == row[-1].stage] for row in rows]
    entries = []
    for fields in filter(None, groups):
        arrays = (
            _format_array(key, members, localizer.catalog["language.comma"]) for members in group_by_quantity(fields)
        )
        label = describe_step(key, fields[0].step_index, localizer) if len(groups) > 1 else None
        entries.append(join_text([label, join_text(arrays, localizer.catalog["language.comma"])], ": "))
    return Paragraph(join_text(entries, localizer.catalog["language.semicolon"]))


def _is_restarted(key: AnswerKey, fields: Sequence[ValueField]) -> bool:
    return any(field.ref in key.steps[field.step_index].plan.inputs for field in fields)


def _format_marks(marks: Fraction) -> Latex:
    return Latex(format_number(round_decimals(marks, 2 if marks >= Fraction(1, 20) else 3)))


def build_part_rubric(key: AnswerKey, part: str, localizer: Localizer[Any]) -> Paragraph:
    """State the marks of each stage, and of each of its values."""
    repeated_fields = rubric.list_repeated_fields(key)
    marks = rubric.share_marks(key, repeated_fields)
    fields = [field for field in key.asked_fields if field.part == part]
    by_stage: dict[str | None, list[ValueField]] = {}
    for field in sorted(fields, key=repeated_fields.__contains__):
        by_stage.setdefault(None if field in repeated_fields else field.stage.name, []).append(field)
    entries = [
        localizer.format_message(
            "rubric.stage" if len(members) > 1 else "rubric.value",
            name=_format_stage_name(key, members, localizer) if name else localizer.format_message("rubric.repeated"),
            marks=_format_marks(rubric.sum_marks(marks, members)),
            each=_format_marks(marks[members[0]]),
        )
        for name, members in by_stage.items()
    ]
    stages = join_text(entries, localizer.catalog["language.semicolon"])
    return Paragraph(localizer.format_message("rubric.stages", stages=stages), ParagraphStyle.NOTE)


def _format_stage_name(key: AnswerKey, fields: Sequence[ValueField], localizer: Localizer[Any]) -> RichText:
    """Name a stage by the heading of its columns, and by its first symbol if another stage has that heading too."""
    stage = fields[-1].stage
    heading_key = stage.heading_key or stage.label_key
    other_stages = (field.stage for field in key.asked_fields if field.part == fields[0].part)
    is_shared = any(s.name != stage.name and (s.heading_key or s.label_key) == heading_key for s in other_stages)
    symbol = (Math(key.notation.format_symbol(fields[0].ref)),) if is_shared else None
    return join_text([format_stage_heading(stage, localizer), symbol])


def build_rubric_note(key: AnswerKey, localizer: Localizer[Any]) -> Paragraph:
    total = rubric.get_total_marks(key)
    costs = {
        "slip": rubric.MAX_SLIP_COST,
        "least": rubric.MIN_FORMULA_COST,
        "most": rubric.MAX_FORMULA_COST,
        "habit": rubric.HABIT_COST,
        "row": rubric.MAX_HABIT_COST,
    }
    arguments = {name: _format_marks(total * share) for name, share in costs.items()}
    has_updates = any(field.is_carried and field.ref in key.steps[field.step_index].before for field in key.fields)
    is_relevant = {
        "limits": True,
        "row": bool(list_row_tables(key)),
        "updates": has_updates,
        "rounding": key.needs_rounding,
    }
    message_keys = [f"rubric.{name}" for name in is_relevant if is_relevant[name]]
    tolerance = localizer.format_message("key.tolerance", tolerance=key.tolerance) if key.tolerance else None
    sentences = [localizer.format_message(message_key, **arguments) for message_key in message_keys]
    return Paragraph(join_sentences(*sentences, tolerance), ParagraphStyle.NOTE)


def _build_symptom_table(key: AnswerKey, localizer: Localizer[Any], width: float) -> Table:
    """List the first value that each mistake changes. Mistakes that give the same value share a row."""
    causes: dict[tuple[ValueField, Latex], list[RichText]] = {}
    for name, field, value in key.first_symptoms:
        row_key = field, key.notation.format_value(field.ref, value)
        causes.setdefault(row_key, []).append(localizer.format_message(f"mistake.{name}"))
    shown = sorted(list(causes)[:_MAX_SYMPTOM_ROWS], key=lambda row_key: key.fields.index(row_key[0]))
    separator = localizer.catalog["key.or"]
    rows = [
        [
            Cell(describe_field(key, field, localizer)),
            Cell((Math(value),)),
            Cell(join_text(causes[field, value], separator)),
        ]
        for field, value in shown
    ]
    header = [Cell(localizer.format_message(f"column.{name}")) for name in ("where", "seen", "cause")]
    character_count = max(len(extract_plain_text(row[0].content)) for row in rows)
    location_width = max(_MIN_LOCATION_WIDTH, min(width / 3, _CHARACTER_WIDTH * character_count))
    widths = [location_width, _VALUE_WIDTH, width - location_width - _VALUE_WIDTH]
    return Table([header], rows, widths, localizer.format_message("key.symptoms"), TableStyle.PROSE)


def build_closing_blocks(key: AnswerKey, localizer: Localizer[Any]) -> Iterator[Block]:
    """Build the family's notes and the common wrong values. A last small figure stands beside these."""
    notes = list(key.support.build_key_notes(key.problem, key.steps, localizer))
    figure = notes[-1] if notes else None
    if not key.first_symptoms:
        yield from notes
    elif isinstance(figure, Figure) and figure.width <= _MAX_SIDE_FIGURE_WIDTH:
        table = _build_symptom_table(key, localizer, PAGE_WIDTH - figure.width - _FIGURE_GAP)
        yield from (*notes[:-1], Panel(PanelStyle.ROW, [table, figure]))
    else:
        yield from (*notes, _build_symptom_table(key, localizer, PAGE_WIDTH))
