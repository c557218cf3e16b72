"""How a part's marks are shared among its values, and the limits on what one cause can cost. See docs/rubric.md."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.fields import ValueField

# Shares of a part's marks.
MAX_REPEATED_SHARE = Fraction(1, 20)  # for all the values that only repeat another
_REPEATED_WEIGHT = Fraction(1, 10)  # of one such value, relative to a computed one

# Shares of the marks for all the values.
MAX_SLIP_COST = Fraction(1, 10)
MAX_UNDEFINED_SHARE = Fraction(7, 10)  # a slip that leaves more undefined has ended the work too early to be refunded
MIN_FORMULA_COST, MAX_FORMULA_COST = Fraction(3, 10), Fraction(7, 10)
HABIT_COST = Fraction(1, 10)  # for a misused column, and for each missing decimal place
MAX_HABIT_COST = Fraction(3, 10)  # also for a skipped row
MAX_SHARE_WITHOUT_UPDATES = Fraction(1, 2)
MAX_SHARE_WITHOUT_ARITHMETIC = Fraction(1, 5)


def _share_part_marks(
    marks: Fraction, fields: Collection[ValueField], repeated_fields: Collection[ValueField]
) -> dict[ValueField, Fraction]:
    computed_fields = [field for field in fields if field not in repeated_fields]
    if not computed_fields:
        return dict.fromkeys(fields, marks / len(fields))
    repeated_count = len(fields) - len(computed_fields)
    repeated_weight = _REPEATED_WEIGHT * repeated_count
    repeated_marks = marks * min(MAX_REPEATED_SHARE, repeated_weight / (repeated_weight + len(computed_fields)))
    counts = Counter(field.stage.name for field in computed_fields)
    weights = {field.stage.name: field.stage.weight for field in computed_fields}
    marks_per_weight = (marks - repeated_marks) / sum(weights.values())
    by_stage = {name: marks_per_weight * weights[name] / count for name, count in counts.items()}
    repeated_value_marks = repeated_marks / max(1, repeated_count)
    return {field: repeated_value_marks if field in repeated_fields else by_stage[field.stage.name] for field in fields}


def share_marks(key: AnswerKey, repeated_fields: Collection[ValueField]) -> dict[ValueField, Fraction]:
    """Return each asked value's marks. Stages share a part by their weights, and a stage's values share it equally."""
    by_part: dict[str, list[ValueField]] = {}
    for field in key.asked_fields:
        by_part.setdefault(field.part, []).append(field)
    return {**_share_part_marks(key.options.marks[part], fields, repeated_fields) for part, fields in by_part.items()}


def list_repeated_fields(key: AnswerKey) -> set[ValueField]:
    """List the fields in which the key carries a value over, or copies one."""
    return {field for field in key.asked_fields if field.is_copy or key.is_unchanged(field)}


def get_total_marks(key: AnswerKey) -> Fraction:
    """Return the marks of the parts that are tables of values."""
    return sum((key.options.marks[part] for part in {field.part for field in key.asked_fields}), Fraction(0))


def sum_marks(marks: Mapping[ValueField, Fraction], fields: Iterable[ValueField]) -> Fraction:
    return sum((marks[field] for field in fields), Fraction(0))
