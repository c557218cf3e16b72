"""A student's feedback: their tables, each cause once, and the correct line for the first wrong values."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from derive.assessment.grading.assessment import Assessment, Fault
from derive.assessment.grading.fields import ValueField
from derive.assessment.grading.readings import Habit
from derive.assessment.questions.answer_tables import AnswerTableBuilder, describe_field
from derive.assessment.questions.protocol import Answers
from derive.document.latex_values import convert_number_text
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    EquationBlock,
    EquationGroup,
    Heading,
    Latex,
    Paragraph,
    ParagraphStyle,
    RichText,
    join_sentences,
    join_text,
)
from derive.document.tables import CellContent
from derive.engine.sections.equations import format_line
from derive.engine.sections.steps import format_stage_label
from derive.tabular.decimals import format_number

_MAX_SHOWN_FAULTS = 8
_MAX_EXAMPLES_PER_CAUSE = 2
_MAX_ANSWER_LENGTH = 14  # characters


class FeedbackBuilder:
    def __init__(self, assessment: Assessment, answers: Answers, localizer: Localizer[Any]) -> None:
        self.assessment, self.answers, self.localizer = assessment, answers, localizer
        self.key, self.work = self.assessment.key, self.assessment.work

    def _format_number(self, field: ValueField, number: Fraction) -> Latex:
        text = format_number(self.key.notation.apply_sign(field.ref, number))
        is_short = len(text) <= _MAX_ANSWER_LENGTH or "/" in text
        return convert_number_text(text) if is_short else Latex(text[: _MAX_ANSWER_LENGTH - 2] + r"\ldots")

    def _format_cell(self, field: ValueField) -> CellContent:
        """Format a cell as it was graded: under a habit, in the row or the form in which it belongs."""
        if field.is_given:
            return self.key.notation.format_value(field.ref, self.key.steps[field.step_index].after[field.ref])
        if field in self.work.numbers:
            return self._format_number(field, self.work.numbers[field])
        text = self.answers.get(field.name, "") if field in self.work.reading.entries else ""
        return self.localizer.format_user_text(text[:_MAX_ANSWER_LENGTH])

    def _summarize_counts(self) -> RichText:
        format_message, faults = self.localizer.format_message, self.assessment.faults
        asked_count = len(self.key.asked_fields) - len(self.work.reading.waived_fields)
        right_count, blank_count = asked_count - len(faults), list(faults.values()).count(Fault.BLANK)
        convention = self.key.convention
        is_all_right = not faults and not self.assessment.habit
        return join_sentences(
            format_message(
                "feedback.all_right" if is_all_right else "feedback.counts", right=right_count, asked=asked_count
            ),
            format_message("feedback.followed") if faults and right_count > len(self.work.matching_fields) else None,
            format_message("feedback.blank", count=blank_count) if blank_count else None,
            format_message("feedback.accepted", name=format_message(f"mistake.{convention.name}"))
            if convention
            else None,
        )

    def _describe_habit(self, habit: Habit) -> RichText:
        reading = self.work.reading
        location: RichText = ()
        if reading.skipped_index is not None:
            location = describe_field(self.key, self.key.fields_by_step[reading.skipped_index][0], self.localizer)
        return self.localizer.format_message(
            f"feedback.habit.{habit}", decimals=reading.decimals, asked=self.key.problem.decimals, place=location
        )

    def _locate_fields(self, message_key: str, fields: Sequence[ValueField], **arguments: object) -> RichText:
        location = describe_field(self.key, fields[0], self.localizer)
        message_key += ".one" if len(fields) == 1 else ".several"
        return self.localizer.format_message(message_key, place=location, count=len(fields), **arguments)

    def _describe_findings(self) -> Iterator[RichText]:
        """Yield a sentence for each set of wrong values, with the causes that give it."""
        format_message, findings = self.localizer.format_message, self.assessment.findings
        for fields in dict.fromkeys(finding.fields for finding in findings):
            alternatives = [finding for finding in findings if finding.fields == fields]
            names = ([format_message(f"mistake.{name}") for name in finding.names] for finding in alternatives)
            causes = join_text(map(self.localizer.format_list, names), self.localizer.catalog["key.or"])
            is_convention = all(finding.is_convention for finding in alternatives)
            yield join_sentences(
                self._locate_fields(
                    "feedback.cause", [f for f in self.work.wrong_fields if f in fields], causes=causes
                ),
                format_message("feedback.convention") if is_convention else None,
            )

    def _describe_causes(self) -> Iterator[RichText]:
        assessment, format_message = self.assessment, self.localizer.format_message
        if assessment.habit:
            yield self._describe_habit(assessment.habit)
        yield from self._describe_findings()
        if assessment.has_wrong_formula:
            yield format_message("feedback.formula_cost")
        if assessment.fields_without_updates:
            yield format_message("feedback.no_update")
        elif Fault.AVOIDED in assessment.faults.values():
            yield format_message("feedback.avoided")
        if Fault.UNDEFINED in assessment.faults.values():
            yield format_message("feedback.undefined")
        if assessment.lacks_arithmetic:
            yield format_message("feedback.no_arithmetic")
        elif assessment.starts_from_other_numbers:
            yield format_message("feedback.other_numbers")
        elif assessment.unexplained_fields:
            yield self._locate_fields("feedback.slip", assessment.unexplained_fields)
            if assessment.relies_on_zeros:
                yield format_message("feedback.zeros")

    def _select_examples(self) -> list[ValueField]:
        """Select the faults to show a line for. A few of each named cause are enough."""
        fields = [field for field, fault in self.assessment.faults.items() if fault in (Fault.WRONG, Fault.UNREADABLE)]
        for finding in self.assessment.findings:
            later_fields = [field for field in fields if field in finding.fields][_MAX_EXAMPLES_PER_CAUSE:]
            fields = [field for field in fields if field not in later_fields]
        return fields[:_MAX_SHOWN_FAULTS]

    def _build_correction(self, field: ValueField) -> EquationBlock:
        localizer, notation = self.localizer, self.key.notation
        message_key = "feedback.wrote" if field in self.work.numbers else "feedback.unreadable"
        groups = []
        if expectation := self.work.replay.expectations.get(field):
            if expectation.line:
                row = format_line(expectation.line, notation, True)
                groups.append(EquationGroup(format_stage_label(field.stage, localizer), [row]))
            else:
                value = notation.format_value(field.ref, expectation.value)
                groups.append(EquationGroup(remark=localizer.format_message("feedback.unchanged", value=value)))
        given = localizer.format_message(message_key, value=self._format_cell(field))
        return EquationBlock(groups, describe_field(self.key, field, localizer), given)

    def build_blocks(self) -> Iterator[Block]:
        format_message, faults = self.localizer.format_message, self.assessment.faults
        yield Paragraph(self._summarize_counts(), ParagraphStyle.LEAD)
        builder = AnswerTableBuilder(self.key, self.localizer, self._format_cell, faults)
        for part in self.key.options.marks:
            yield from builder.build_part(part)
        if faults:
            yield Paragraph(format_message("feedback.table_note"), ParagraphStyle.NOTE)
        causes, examples = list(self._describe_causes()), self._select_examples()
        if causes or examples:
            yield Heading(format_message("feedback.faults"), 3)
            yield from map(Paragraph, causes)
        if examples:
            yield Paragraph(format_message("feedback.should"), ParagraphStyle.LEAD)
            yield from map(self._build_correction, examples)
