"""Decide which of a student's values earn no mark, and why."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import groupby

from derive.assessment.grading.diagnosis import Finding, diagnose_work
from derive.assessment.grading.fields import ValueField, list_updated_fields
from derive.assessment.grading.readings import CellMarker
from derive.assessment.grading.replay import Work
from derive.assessment.questions.protocol import UNEXPLAINED_CAUSE
from derive.symbolic.quantity import QuantityKind

_NO_UPDATE_CAUSE = "no_update"
_MIN_OPENING_VALUES = 3
_WRONG_PER_OPENING_MATCH = 5  # one opening value in so many may match another problem's by chance


class Fault(Enum):
    WRONG = auto()
    BLANK = auto()
    UNREADABLE = auto()
    AVOIDED = auto()  # unchanged only because a wrong value of the same step cancelled the update
    UNDEFINED = auto()  # has no value after an earlier wrong one, as after a division by 0
    UNSUPPORTED = auto()  # follows, but from values that are no work on this problem


class Assessment:
    """The faults and causes of one reading of a student's answers."""

    def __init__(self, work: Work) -> None:
        self.work, self.key, self.habit = work, work.key, work.reading.habit

    @cached_property
    def _diagnosis(self) -> Sequence[Finding]:
        return diagnose_work(self.work)

    def _is_complete(self, fields: Iterable[ValueField]) -> bool:
        return all(field in self.work.numbers for field in fields if not field.is_carried)

    @cached_property
    def avoided_fields(self) -> frozenset[ValueField]:
        """The updates that were cancelled, except by a known mistake in a step that the student worked in full."""
        fields = self.work.avoided_fields
        findings = (f for f in self._diagnosis if f.is_repeated or f.is_convention) if fields else ()
        excused_fields = {*finding.fields for finding in findings} - fields
        indices = {
            field.step_index
            for field in self.work.replay.breaks
            if field not in excused_fields or not self._is_complete(self.key.fields_by_step[field.step_index])
        }
        return frozenset(field for field in fields if field.step_index in indices)

    @cached_property
    def findings(self) -> Sequence[Finding]:
        return [] if self.fields_without_updates else self._diagnosis

    @property
    def has_wrong_formula(self) -> bool:
        """Whether several values are wrong in a way that no textbook's convention accounts for."""
        conventional_sets = {finding.fields for finding in self.findings if finding.is_convention}
        return any(finding.is_repeated and finding.fields not in conventional_sets for finding in self.findings)

    @cached_property
    def unexplained_fields(self) -> list[ValueField]:
        """The wrong values that no cause accounts for."""
        explained_fields = {*finding.fields for finding in self.findings}
        avoided_indices = {field.step_index for field in self.work.avoided_fields if self.fields_without_updates}
        return [f for f in self.work.wrong_fields if f not in explained_fields and f.step_index not in avoided_indices]

    def is_written_unchanged(self, field: ValueField) -> bool:
        steps, written = self.work.replay.steps, self.work.values.get(field)
        before = steps[field.step_index].before.get(field.ref) if field.step_index < len(steps) else None
        return before is not None and (written is None or written.number == before.number)

    def _lacks_updates(self, fields: Sequence[ValueField]) -> bool:
        """Test whether the student changes nothing in a part in which the key does."""
        updated_fields = list_updated_fields(fields)
        avoided_fields = self.work.avoided_fields.intersection(updated_fields) - self.work.matching_fields
        if not avoided_fields or not all(map(self.is_written_unchanged, updated_fields)):
            return False
        return not self._has_one_slip(fields)

    def _copies_target(self, field: ValueField) -> bool:
        """Test whether `field` holds the target that a later formula compares it with."""
        step, number = self.key.steps[field.step_index], self.work.numbers[field]
        operand_sets = (set(line.equation.operands) for line in step.lines)
        compared_refs = {*operands for operands in operand_sets if field.ref in operands and len(operands) == 2}
        return any(step.plan.inputs.get(ref) == number for ref in compared_refs)

    def _has_one_slip(self, fields: Sequence[ValueField]) -> bool:
        """Test whether one slip in otherwise complete work accounts for a part without updates."""
        breaks = self.work.replay.breaks.intersection(fields)
        if len(breaks) != 1 or not self._is_complete(fields):
            return False
        (slip,) = breaks
        if slip.ref.quantity.kind is QuantityKind.PARAMETER:
            return False
        # Where a step may rightly change nothing, any slip can hide the only update. Elsewhere only a zero does.
        updated_fields = list_updated_fields(fields)
        steps = groupby(updated_fields, lambda field: field.step_index)
        is_conditional = any(all(map(self.key.is_unchanged, members)) for _, members in steps)
        # A state may also rightly keep its value, so a wrong sum can hide its only change.
        is_conditional |= not slip.is_carried and updated_fields[0].ref.quantity.kind is QuantityKind.STATE
        return is_conditional or not (self.work.numbers[slip] or self._copies_target(slip))

    @cached_property
    def capped_fields(self) -> frozenset[ValueField]:
        """The fields of the first part that lacks all its updates, and of the parts after it."""
        fields = self.key.asked_fields
        for _, members in groupby(fields, lambda field: field.part) if self.work.wrong_fields else ():
            if self._lacks_updates(part_fields := list(members)):
                return frozenset(fields[fields.index(part_fields[0]) :])
        return frozenset()

    @property
    def fields_without_updates(self) -> frozenset[ValueField]:
        """The same fields, unless a known mistake accounts for the lack. They earn no follow-through."""
        return self.capped_fields if self.avoided_fields else frozenset()

    def _list_opening_fields(self) -> Iterator[ValueField]:
        """Yield the first written values that depend directly on the problem's own numbers."""
        count, expectations = 0, self.work.replay.expectations
        for fields in self.key.fields_by_step:
            for field in fields:
                line = expectations[field].line if field in expectations else None
                kinds = {ref.quantity.kind for ref in line.equation.operands} if line else set()
                is_derived = QuantityKind.INTERMEDIATE in kinds and QuantityKind.PARAMETER not in kinds
                if field in self.work.numbers and not is_derived and not field.is_copy:
                    count += 1
                    yield field
            if count >= _MIN_OPENING_VALUES:
                return

    @cached_property
    def starts_from_other_numbers(self) -> bool:
        """Whether the opening values show no work on this problem, as when they are another problem's."""
        if len(self.unexplained_fields) < _MIN_OPENING_VALUES:
            return False
        fields = set(self._list_opening_fields())
        wrong_fields = fields.intersection(self.unexplained_fields)
        own_fields = (fields - wrong_fields) & {*self.work.matching_fields, *self.work.wrong_fields}
        worked_count = sum(not self.key.is_unchanged(field) for field in own_fields)
        min_count = 2 if wrong_fields == fields else _MIN_OPENING_VALUES
        return len(wrong_fields) >= max(min_count, _WRONG_PER_OPENING_MATCH * worked_count)

    @cached_property
    def relies_on_zeros(self) -> bool:
        """Whether most unexplained values, and more than one, are zeros. The zeros that follow take no work."""
        zero_count = sum(not self.work.numbers[field] for field in self.unexplained_fields)
        return zero_count > max(1, len(self.unexplained_fields) // 2)

    def _omits_sums(self) -> bool:
        """Test whether the sheet asks for values that are computed from the parameters, and each is blank or 0."""
        lines = {field: expectation.line for field, expectation in self.work.replay.expectations.items()}
        sum_fields = [
            field
            for field, line in lines.items()
            if line and not field.is_carried
            if any(ref.quantity.kind is QuantityKind.PARAMETER for ref in line.equation.operands)
        ]
        return bool(sum_fields) and not any(self.work.numbers.get(field) for field in sum_fields)

    @cached_property
    def lacks_arithmetic(self) -> bool:
        """Whether the table has neither updates nor sums, or holds one number apart from values copied down."""
        if len(self.capped_fields) == len(self.key.asked_fields) and self._omits_sums():
            return True
        numbers = [
            number
            for field, number in self.work.numbers.items()
            if not (field.is_carried and self.is_written_unchanged(field))
        ]
        return len(numbers) >= _MIN_OPENING_VALUES and len(set(numbers)) == 1 and len(self.work.wrong_fields) > 1

    def _classify_field(self, field: ValueField) -> Fault | None:
        work = self.work
        if field in work.matching_fields or field in work.reading.waived_fields:
            return None
        if field in work.replay.undefined_fields:
            return Fault.UNDEFINED
        if field not in work.numbers:
            return Fault.UNREADABLE if work.reading.entries.get(field) is CellMarker.UNREADABLE else Fault.BLANK
        if field not in work.replay.following_fields:
            return Fault.WRONG
        if field in self.avoided_fields:
            return Fault.AVOIDED
        is_trivial = not work.numbers[field] and self.relies_on_zeros
        is_unsupported = is_trivial or field in self.fields_without_updates or self.starts_from_other_numbers
        return Fault.UNSUPPORTED if is_unsupported else None

    @cached_property
    def faults(self) -> Mapping[ValueField, Fault]:
        """The fields that earn no mark, in working order."""
        return {field: fault for field in self.key.asked_fields if (fault := self._classify_field(field))}

    def list_causes(self) -> tuple[str, ...]:
        """List the causes' names: a habit, then the others in the order of their first wrong value."""
        unexplained_fields, causes = set(self.unexplained_fields), [str(self.habit)] if self.habit else []
        for field in self.work.wrong_fields:
            names = [*finding.names for finding in self.findings if field in finding.fields]
            causes += [UNEXPLAINED_CAUSE] if field in unexplained_fields else names or [_NO_UPDATE_CAUSE]
        return tuple(dict.fromkeys([*causes, *([_NO_UPDATE_CAUSE] if self.fields_without_updates else [])]))
