"""Work a problem again with a student's own values, to see which of them follow from the earlier ones."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.error_bounds import UNDEFINED_VALUE, PartialArithmetic, get_error_bound, is_near
from derive.assessment.grading.fields import ValueField, list_updated_fields
from derive.assessment.grading.readings import Habit, Reading, resolve_entries
from derive.engine.interpreter import Line, Step, StepInterpreter
from derive.engine.mistakes import Mistake, MistakeKind
from derive.engine.plan import Values
from derive.symbolic.value import Value

_MAX_DRIFT = 25  # tolerances, for inputs up to 1; the error bound grows without limit across empty cells


class Expectation(NamedTuple):
    """What belongs in a field, given what the student wrote before it."""

    value: Value
    line: Line | None


class Work:
    """One reading of a student's answers, compared with the key and with its own earlier values."""

    def __init__(self, key: AnswerKey, reading: Reading, tolerance: Fraction | None) -> None:
        """`tolerance` overrides the key's."""
        self.key, self.reading, self.numbers = key, reading, resolve_entries(key, reading)
        self.unit = 10.0**-reading.decimals
        self.tolerance = float(key.tolerance if tolerance is None else tolerance)
        self.is_rounded = key.needs_rounding or reading.habit is Habit.ROUNDING
        if reading.habit is Habit.ROUNDING:
            self.tolerance = max(self.tolerance, self.unit)
        self.arithmetic = PartialArithmetic(key.problem.decimals)
        self.matching_fields = {
            field for field, number in self.numbers.items() if key.matches_value(field, float(number), self.tolerance)
        }

    @cached_property
    def values(self) -> Mapping[ValueField, Value]:
        return {field: self.arithmetic.create_carried_value(number) for field, number in self.numbers.items()}

    @cached_property
    def replay(self) -> Replay:
        """The replay by the sheet's formulas, or by an equivalent method that fits the student's values better."""
        replays = [Replay(self)]
        if len(replays[0].breaks) > 1 and not self.key.convention:
            replays += [Replay(self, method) for method in self.key.mistakes if method.kind is MistakeKind.METHOD]
        return min(replays, key=lambda replay: len(replay.breaks))

    @cached_property
    def wrong_fields(self) -> list[ValueField]:
        """The fields whose number neither matches the key nor follows, in working order, except undefined ones."""
        fields = (field for field in self.numbers if field not in self.matching_fields)
        return [f for f in fields if f not in self.replay.following_fields and f not in self.replay.undefined_fields]

    def is_changed(self, before: Value, after: Value) -> bool:
        """Test whether an update would show in the student's decimals."""
        return not is_near(float(before.number), float(after.number), self.unit / 2 * self.is_rounded)

    def _list_changed_fields(self, step_index: int, before: Values, after: Values) -> list[ValueField]:
        fields = (field for field in list_updated_fields(self.key.fields_by_step[step_index]) if field.ref in before)
        return [field for field in fields if self.is_changed(before[field.ref], after[field.ref])]

    @cached_property
    def avoided_fields(self) -> frozenset[ValueField]:
        """The fields that a step should change, where a value that does not follow has cancelled its whole update."""
        avoided: list[ValueField] = []
        for index in {field.step_index for field in self.replay.breaks}:
            if index >= len(self.replay.steps):
                continue
            step = self.replay.steps[index]
            if not self._list_changed_fields(index, step.before, step.after):
                with suppress(ArithmeticError):
                    correct_step = StepInterpreter(self.arithmetic, step.before).execute_step(step.plan)
                    avoided += self._list_changed_fields(index, step.before, correct_step.after)
        return frozenset(avoided)


class _ContradictionError(ArithmeticError):
    """A replay has more breaks in its `checked_fields` than its `max_contradiction_count`."""


class Replay:
    """The steps executed on the student's values, by the correct formulas or by those of `mistake`."""

    def __init__(
        self,
        work: Work,
        mistake: Mistake | None = None,
        checked_fields: Collection[ValueField] = (),
        max_contradiction_count: int = 0,
    ) -> None:
        self.expectations: dict[ValueField, Expectation] = {}
        self.following_fields: set[ValueField] = set()
        self.breaks: set[ValueField] = set()  # written, but not as expected
        self.undefined_fields: set[ValueField] = set()  # without a value, or left blank after one that has none
        self.steps: list[Step] = []
        self.contradiction_count = 0
        self._work, self._checked_fields, self._max_count = work, checked_fields, max_contradiction_count
        self._min_margin = max(work.tolerance, work.unit / 2 * work.is_rounded)
        self._max_margin = _MAX_DRIFT * work.tolerance * work.key.largest_input
        omitted_index = work.reading.skipped_index if work.reading.omits_step else None
        with suppress(ArithmeticError):  # after an overflow, nothing follows
            for step in work.key.replay_steps(self._visit_field, work.arithmetic, mistake, omitted_index):
                self.steps.append(step)

    def _compute_margin(self, field: ValueField, expected: Value) -> float:
        work, number = self._work, float(expected.number)
        if field.ref.quantity.is_discrete:
            return 0
        if work.is_rounded:
            return max(self._min_margin, min((get_error_bound(expected) + 2) * work.unit / 2, self._max_margin))
        # A mistake can fill every decimal place on a sheet that needed no rounding.
        is_long = not is_near(number, round(number, max(0, work.reading.decimals - 1)))
        if is_long and not work.key.matches_value(field, number, 0):
            self._min_margin = max(self._min_margin, 2 * work.key.largest_input * work.unit)
        return self._min_margin

    def _visit_field(self, field: ValueField, expected: Value, line: Line | None) -> Value:
        written = self._work.values.get(field)
        if expected is UNDEFINED_VALUE or (self.undefined_fields and written is None and not field.is_given):
            self.undefined_fields.add(field)
            return written or expected
        self.expectations[field] = Expectation(expected, line)
        margin = self._compute_margin(field, expected)
        if written is None:
            return expected
        if is_near(float(written.number), float(expected.number), margin):
            self.following_fields.add(field)
            return written
        self.breaks.add(field)
        self.contradiction_count += field in self._checked_fields
        if self.contradiction_count > self._max_count:
            raise _ContradictionError
        return written
