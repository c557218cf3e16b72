"""Apply the rubric to an assessment."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import takewhile

from derive.assessment.grading import rubric
from derive.assessment.grading.assessment import Assessment, Fault
from derive.assessment.grading.fields import ValueField
from derive.assessment.grading.readings import Habit
from derive.assessment.grading.rubric import sum_marks

type Marks = Mapping[ValueField, Fraction]

_SINGLE_FAULTS = (Fault.WRONG, Fault.BLANK, Fault.UNREADABLE)


def _share_own_marks(assessment: Assessment) -> Marks:
    """Share the marks by the student's own steps, whose updates may differ from the key's after a slip."""
    work, repeated_fields = assessment.work, rubric.list_repeated_fields(assessment.key)
    for field, (expected, _) in work.replay.expectations.items():
        if field.is_carried and field not in work.matching_fields and not field.is_copy:
            repeated_fields.discard(field)
            if assessment.is_written_unchanged(field) and field not in work.avoided_fields:
                is_due = work.is_changed(work.replay.steps[field.step_index].before[field.ref], expected)
                repeated_fields.update(() if is_due else [field])
    # A value that was never updated may still match the key, where two updates cancel.
    repeated_fields |= {field for field in assessment.fields_without_updates & work.matching_fields if field.is_carried}
    return rubric.share_marks(assessment.key, repeated_fields)


def _list_consequences(assessment: Assessment, marks: Marks, total: Fraction) -> dict[ValueField, list[ValueField]]:
    """List, for each fault, the updates that it cancelled and the values that it left undefined."""
    faults, avoided_by_step = assessment.faults, dict[int, list[ValueField]]()
    for field in (field for field, fault in faults.items() if fault is Fault.AVOIDED):
        avoided_by_step.setdefault(field.step_index, []).append(field)
    consequences = {field: avoided_by_step.get(field.step_index, []) for field in faults}
    undefined_fields = [field for field, fault in faults.items() if fault is Fault.UNDEFINED]
    if undefined_fields and sum_marks(marks, undefined_fields) <= rubric.MAX_UNDEFINED_SHARE * total:
        earlier_fields = takewhile(lambda field: faults[field] is not Fault.UNDEFINED, faults)
        for cause in [field for field in earlier_fields if faults[field] is Fault.WRONG][-1:]:
            consequences[cause] = [*consequences[cause], *undefined_fields]
    return consequences


def _compute_refund(assessment: Assessment, marks: Marks, earned: Fraction, total: Fraction) -> Fraction:
    """Return what the limits on the cost of a wrong formula, a skipped row and one slip add to `earned`, or take.

    It is in proportion to the rest of the work, so that it never pays for an empty or random table.
    """
    faults, consequences = assessment.faults, _list_consequences(assessment, marks, total)

    def compute_cost(fields: Iterable[ValueField]) -> Fraction:
        return sum_marks(marks, {*[field, *consequences.get(field, ())] for field in fields})

    formula_fields = {*finding.fields for finding in assessment.findings if finding.is_repeated}
    formula_cost, is_error = compute_cost(formula_fields), assessment.has_wrong_formula
    limited_cost = min(max(formula_cost, rubric.MIN_FORMULA_COST * total * is_error), rubric.MAX_FORMULA_COST * total)
    refund = (formula_cost - limited_cost) * (earned + formula_cost) / total

    skipped_fields = {field for field in faults if field.step_index == assessment.work.reading.skipped_index}
    single_fields = (
        {field for field, fault in faults.items() if fault in _SINGLE_FAULTS} - formula_fields - skipped_fields
    )
    slip_cost = max((compute_cost([field]) for field in single_fields), default=Fraction(0))
    for cost, limit in ((compute_cost(skipped_fields), rubric.MAX_HABIT_COST), (slip_cost, rubric.MAX_SLIP_COST)):
        if limit * total < cost < total:
            refund += (cost - limit * total) * earned / (total - cost)
    return refund


def _compute_habit_cost(assessment: Assessment) -> Fraction:
    if assessment.habit is Habit.ROUNDING:
        missing_count = assessment.key.problem.decimals - assessment.work.reading.decimals
        return min(rubric.MAX_HABIT_COST, rubric.HABIT_COST * missing_count)
    return Fraction(0) if assessment.habit in (None, Habit.SKIPPED_ROW) else rubric.HABIT_COST


def compute_mark(assessment: Assessment) -> Fraction:
    """Return the marks for the values, not rounded."""
    mark = total = rubric.get_total_marks(assessment.key)
    if faults := assessment.faults:
        marks = _share_own_marks(assessment)
        mark -= sum_marks(marks, faults)
        if not assessment.fields_without_updates:
            mark += _compute_refund(assessment, marks, mark, total)
        if capped_fields := assessment.capped_fields:
            other_marks = sum_marks(marks, marks.keys() - capped_fields - faults.keys())
            capped_marks = rubric.MAX_SHARE_WITHOUT_UPDATES * sum_marks(marks, capped_fields)
            mark = min(mark, other_marks + capped_marks, max(other_marks, rubric.MAX_SHARE_WITHOUT_UPDATES * total))
        if assessment.lacks_arithmetic:
            mark = min(mark, rubric.MAX_SHARE_WITHOUT_ARITHMETIC * total)
    return max(Fraction(0), mark * (1 - _compute_habit_cost(assessment)))
