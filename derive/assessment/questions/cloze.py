"""A key's values as blanks that Moodle marks one by one."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import Any

from derive.assessment.grading import rubric
from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.error_bounds import get_error_bound
from derive.assessment.grading.fields import ValueField
from derive.assessment.questions.protocol import ClozeBlank
from derive.document.localizer import Localizer
from derive.document.nodes import RichText, join_text
from derive.symbolic.value import Value
from derive.tabular.decimals import format_number, round_decimals

_MAX_HINT_COUNT = 4


def _format_decimal(key: AnswerKey, field: ValueField, value: Value) -> str:
    text = key.notation.format_value_text(field.ref, value)
    return format_number(round_decimals(Fraction(text), key.problem.decimals + 2)) if "/" in text else text


def _compute_tolerance(key: AnswerKey, field: ValueField) -> Fraction:
    """Moodle has no follow-through, so later steps need a margin for the drift of another way of rounding."""
    if field.ref.quantity.is_discrete:
        return Fraction(0)
    unrounded = key.unrounded_values.get(field) if key.needs_rounding and key.options.tolerance is None else None
    if unrounded is None:
        return key.tolerance
    drift = abs(Fraction(float(unrounded.number)) - Fraction(key.values[field].number))
    error_bound = Fraction(get_error_bound(unrounded)) / (2 * 10**key.problem.decimals)
    margin = min(error_bound, 2 * key.tolerance * (field.step_index + 1))
    return round_decimals(max(key.tolerance, margin) + drift, key.problem.decimals + 1)


def list_value_blanks(key: AnswerKey, localizer: Localizer[Any]) -> Iterator[ClozeBlank]:
    causes: dict[ValueField, dict[str, list[RichText]]] = {field: {} for field in key.asked_fields}
    for mistake in key.usual_mistakes:
        # After the step in which a mistake first shows, a value says little about its cause.
        by_step = groupby(key.generate_symptoms(mistake), lambda symptom: symptom.field.step_index)
        for name, field, value in next(by_step, (0, ()))[1]:
            message = localizer.format_message(f"mistake.{name}")
            causes[field].setdefault(_format_decimal(key, field, value), []).append(message)
    for field, marks in rubric.share_marks(key, rubric.list_repeated_fields(key)).items():
        hints = [
            (
                text,
                localizer.format_message("feedback.perhaps", causes=join_text(messages, localizer.catalog["key.or"])),
            )
            for text, messages in list(causes[field].items())[:_MAX_HINT_COUNT]
        ]
        answer = _format_decimal(key, field, key.values[field])
        yield ClozeBlank(field.name, marks, answer, _compute_tolerance(key, field), hints)
