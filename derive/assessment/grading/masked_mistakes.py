"""Find a mistake that a sheet's tolerance would accept, because the sheet has too few decimals."""

from collections.abc import Mapping

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.error_bounds import BoundedArithmetic, is_near
from derive.assessment.grading.fields import ValueField
from derive.engine.mistakes import MistakeKind
from derive.engine.problem import DEFAULT_DECIMALS
from derive.symbolic.value import Value

_MIN_RELATIVE_ERROR = 0.2  # of a stage's magnitude; a mistake that changes less passes for rounding


def _measure_stages(key: AnswerKey, values: Mapping[ValueField, Value]) -> dict[str, float]:
    """Return each asked stage's magnitude: its largest value or, for a carried quantity, its largest change."""
    magnitudes: dict[str, float] = {}
    numbers_by_step = {(field.step_index, field.ref): float(value.number) for field, value in values.items()}
    for field in key.asked_fields:
        if field in values and not field.ref.quantity.is_discrete:
            before = key.steps[field.step_index].before.get(field.ref) if field.is_carried else None
            start = numbers_by_step.get((field.step_index - 1, field.ref), float(before.number)) if before else 0
            change = abs(float(values[field].number) - start)
            magnitudes[field.stage.name] = max(magnitudes.get(field.stage.name, 0), change)
    return magnitudes


def _find_masked_formula(key: AnswerKey, magnitudes: Mapping[str, float]) -> str | None:
    """Name a known error that clearly changes a stage, but no asked value by more than `key.symptom_margin`."""
    visible_names = {symptom.mistake_name for symptom in key.first_symptoms}
    for mistake in key.usual_mistakes:
        if mistake.kind is not MistakeKind.ERROR or mistake.name in visible_names:
            continue
        for field, value in key.generate_values(mistake, BoundedArithmetic(key.problem.decimals)):
            expected, magnitude = key.unrounded_values.get(field), magnitudes.get(field.stage.name)
            if expected is None or magnitude is None:
                continue
            if not is_near(float(value.number), float(expected.number), _MIN_RELATIVE_ERROR * magnitude):
                return mistake.name
    return None


def find_masked_mistake(key: AnswerKey) -> str | None:
    """Describe a clearly wrong answer that could pass as right. A tolerance that the instructor set is not checked."""
    if key.options.tolerance is not None or not key.tolerance:
        return None
    if _MIN_RELATIVE_ERROR * min(_measure_stages(key, key.values).values(), default=0) > key.symptom_margin:
        return None
    magnitudes = _measure_stages(key, key.unrounded_values)
    # With the default decimals a stage is this small only where it no longer matters, as a vanished gradient does.
    for field in key.asked_fields if key.problem.decimals < DEFAULT_DECIMALS else ():
        magnitude = magnitudes.get(field.stage.name, 0)
        if magnitude <= key.symptom_margin and not is_near(magnitude, 0):
            return f"{'no change in' if field.is_carried else 'a 0 for'} `{field.name}`"
    mistake_name = _find_masked_formula(key, magnitudes)
    return mistake_name and f"the wrong formula `{mistake_name}`"
