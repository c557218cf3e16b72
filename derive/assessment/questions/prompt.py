"""The blocks of a student's sheet that every family shares."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.fields import ValueField
from derive.assessment.questions.answer_tables import AnswerTableBuilder, describe_field
from derive.assessment.questions.protocol import PromptOptions
from derive.document.localizer import Localizer
from derive.document.nodes import (
    AnswerField,
    Block,
    Cell,
    DefinitionList,
    Heading,
    Panel,
    Paragraph,
    ParagraphStyle,
    Table,
    join_sentences,
)
from derive.document.plain_text import extract_plain_text
from derive.document.tables import CellContent
from derive.engine.family import Convention
from derive.engine.solution import build_conventions_panel

_FIELD_PADDING, _DIGIT_WIDTH = 4, 6  # points
_MIN_FIELD_LENGTH, _MAX_FIELD_LENGTH = 6, 12  # characters


def build_part_heading(key: AnswerKey, part: str, localizer: Localizer[Any], options: PromptOptions) -> list[Heading]:
    """Build "Question 2: …", or in an exam "(b) …". An exam question of one part needs no heading."""
    marks, name = key.options.marks, localizer.format_message(f"question.{part}.name")
    index = list(marks).index(part)
    if options.heading_level == 2:
        return [Heading(localizer.format_message("question.heading", number=index + 1, name=name, marks=marks[part]))]
    letter = localizer.catalog["question.part_letters"].split()[index]
    text = localizer.format_message("question.part_heading", letter=letter, name=name, marks=marks[part])
    return [Heading(text, options.heading_level)] if len(marks) > 1 else []


def build_sheet_conventions(key: AnswerKey, localizer: Localizer[Any], options: PromptOptions) -> Panel:
    """Build the conventions box. Its last entry tells the student how to round."""
    conventions = [
        entry
        if options.shows_formulas or entry.closed_book_text is None
        else entry._replace(text=entry.closed_book_text)
        for entry in key.family.list_conventions(key.problem, localizer)
    ]
    if key.asked_fields:
        if key.needs_rounding:
            message_key = "sheet.rounded" if key.tolerance else "sheet.unrounded"
        else:
            message_key = "sheet.within" if key.tolerance else "sheet.exact"
        text = localizer.format_message(message_key, decimals=key.problem.decimals, tolerance=key.tolerance)
        advice_key = "sheet.follow_through" if options.is_on_paper else "sheet.decimals_only"
        is_stated_by_exam = options.is_on_paper and options.heading_level > 2
        advice = None if is_stated_by_exam else localizer.format_message(advice_key)
        conventions.append(Convention("term.numbers", join_sentences(text, advice)))
    return build_conventions_panel(conventions, localizer)


def build_worked_part(key: AnswerKey, part: str, localizer: Localizer[Any], field_prefix: str) -> Iterator[Block]:
    """Build the task and its empty tables."""

    def format_cell(field: ValueField) -> CellContent:
        if field.is_given:
            return key.notation.format_value(field.ref, key.values[field])
        return (AnswerField(field_prefix + field.name, extract_plain_text(describe_field(key, field, localizer))),)

    fields = [field for field in key.fields if field.part == part]
    quantities = dict.fromkeys(field.ref.quantity for field in fields)
    task = join_sentences(
        key.support.describe_task(key.problem, part, localizer),
        *(key.support.define_quantity(key.problem, quantity, localizer) for quantity in quantities),
        localizer.format_message("question.steps.solved") if any(field.is_given for field in fields) else None,
    )
    yield Paragraph(task, ParagraphStyle.LEAD)
    # All fields have one width, so that none shows the length of its answer.
    longest_length = max(len(key.values[field].text) for field in fields)
    min_length = key.problem.decimals + 3 if key.needs_rounding else _MIN_FIELD_LENGTH
    field_width = _FIELD_PADDING + _DIGIT_WIDTH * max(min_length, min(longest_length, _MAX_FIELD_LENGTH))
    yield from AnswerTableBuilder(key, localizer, format_cell, field_width=field_width).build_part(part)


def prefix_field_names(blocks: Iterable[Block], prefix: str) -> Iterator[Block]:
    """Put `prefix` before the name of each answer field in `blocks`."""
    return (_prefix_node(block, prefix) for block in blocks)


def _prefix_node(node: Any, prefix: str) -> Any:
    match node:
        case AnswerField():
            return replace(node, name=prefix + node.name)
        case Paragraph():
            return replace(node, text=_prefix_node(node.text, prefix))
        case Panel():
            return replace(node, blocks=_prefix_node(node.blocks, prefix))
        case Table():
            return replace(node, body_rows=_prefix_node(node.body_rows, prefix))
        case DefinitionList():
            return replace(node, entries=_prefix_node(node.entries, prefix))
        case Cell():
            return node._replace(content=_prefix_node(node.content, prefix))
        case list() | tuple():
            return tuple(_prefix_node(child, prefix) for child in node)
    return node
