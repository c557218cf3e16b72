"""The ways of reading a student's table: as the sheet asks, or as a correct calculation that was recorded otherwise."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from fractions import Fraction
from itertools import groupby, pairwise

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.fields import CARRIED_KINDS, ValueField
from derive.assessment.grading.typed_answers import is_ditto, parse_bracketed_magnitude, parse_typed_number
from derive.assessment.questions.protocol import Answers
from derive.engine.plan import AnswerLayout
from derive.symbolic.quantity import QuantityKind, QuantityRef
from derive.tabular.decimals import format_number, round_decimals

_MIN_ROWS_TO_SKIP_ONE = 3
_MAX_SKIP_DISTANCE = 4  # rows from a skipped one to the first wrong value, since neighbouring rows can be alike
_SINGLE_PRECISION = Fraction(2, 10**7)


class CellMarker(Enum):
    DITTO = auto()
    UNREADABLE = auto()


type Entries = Mapping[ValueField, Fraction | CellMarker]  # with the engine's signs, and without the empty cells


class Habit(StrEnum):
    """A way of recording that costs one deduction. Each has the message `mistake.<value>`."""

    ROUNDING = "rounding"
    CHANGE_FOR_VALUE = "change_for_value"
    VALUE_BEFORE_STEP = "value_before_step"
    SKIPPED_ROW = "skipped_row"


@dataclass(frozen=True)
class Reading:
    entries: Entries
    decimals: int  # that the student rounded to
    habit: Habit | None = None
    waived_fields: frozenset[ValueField] = frozenset()  # which the habit leaves no cell for
    skipped_index: int | None = None  # of the step that has no row
    omits_step: bool = False  # the skipped step was not worked either


def _remove_float_error(number: Fraction, decimals: int) -> Fraction:
    """Read 0.30000000000000004 as 0.3."""
    rounded = round_decimals(number, decimals)
    limit = min(_SINGLE_PRECISION * max(Fraction(1), abs(number)), Fraction(1, 10 ** (decimals + 2)))
    return rounded if abs(number - rounded) <= limit else number


def _apply_bracket_sign(key: AnswerKey, magnitudes: Mapping[ValueField, Fraction]) -> Entries:
    """Read all cells such as "(0.5)" as negative, or all as positive, whichever agrees more with the key's signs."""
    products = [
        number * Fraction(key.values[field].text) for field, number in magnitudes.items() if field in key.values
    ]
    sign = 1 if sum(product > 0 for product in products) > sum(product < 0 for product in products) else -1
    return {field: sign * number for field, number in magnitudes.items()}


def parse_entries(key: AnswerKey, answers: Answers) -> Entries:
    entries: dict[ValueField, Fraction | CellMarker] = {}
    magnitudes: dict[ValueField, Fraction] = {}
    for field in key.asked_fields:
        if not (text := answers.get(field.name, "").strip()):
            continue
        if (number := parse_typed_number(text, field.ref.quantity.is_discrete)) is not None:
            entries[field] = key.notation.apply_sign(field.ref, _remove_float_error(number, key.problem.decimals))
        elif (magnitude := parse_bracketed_magnitude(text)) is not None:
            magnitudes[field] = key.notation.apply_sign(field.ref, magnitude)
        else:
            entries[field] = CellMarker.DITTO if is_ditto(text) else CellMarker.UNREADABLE
    return {**entries, **_apply_bracket_sign(key, magnitudes)}


def resolve_entries(key: AnswerKey, reading: Reading) -> dict[ValueField, Fraction]:
    """Return the number that each entry stands for. A ditto mark repeats the student's last value of its element."""
    numbers: dict[ValueField, Fraction] = {}
    latest: dict[QuantityRef, Fraction] = {}
    previous_fields: dict[QuantityRef, ValueField] = {}
    for field in key.fields:
        ref, entry = field.ref, reading.entries.get(field)
        previous, step = previous_fields.get(ref), key.steps[field.step_index]
        is_reset = previous is None or key.steps[previous.step_index].after[ref] != step.before.get(ref)
        if field.is_carried and is_reset and ref in step.before:
            latest[ref] = Fraction(step.before[ref].text)
        if field.is_given:
            latest[ref] = Fraction(step.after[ref].text)
        elif isinstance(entry, Fraction):
            is_change = reading.habit is Habit.CHANGE_FOR_VALUE and ref.quantity.kind is QuantityKind.PARAMETER
            numbers[field] = latest[ref] = entry + latest.get(ref, 0) if is_change else entry
        elif entry is CellMarker.DITTO and ref in latest:
            numbers[field] = latest[ref]
        elif entry is CellMarker.UNREADABLE:  # ditto marks below it must not repeat the value above it
            latest[ref] = Fraction(step.after[ref].text)
        previous_fields[ref] = field
    return numbers


def list_rounded_readings(key: AnswerKey, literal: Reading) -> Iterator[Reading]:
    """Yield a reading for each smaller number of decimals that most of the student's values keep to."""
    start_texts = {ref: value.text for ref, value in key.steps[0].before.items()}  # copying these takes no rounding
    pairs = [
        (entry, Fraction(key.values[field].text))
        for field, entry in literal.entries.items()
        if isinstance(entry, Fraction) and field in key.values and format_number(entry) != start_texts.get(field.ref)
    ]
    for decimals in range(literal.decimals - 1, max(0, min(1, literal.decimals - 3)), -1):
        unit = 10**decimals
        is_short = [unit % entry.denominator == 0 for entry, expected in pairs if unit % expected.denominator]
        if 2 * sum(is_short) > len(is_short):
            yield replace(literal, decimals=decimals, habit=Habit.ROUNDING)


def _read_values_before_steps(key: AnswerKey, literal: Reading, kind: QuantityKind) -> Iterator[Reading]:
    """Move each value of `kind` one row up, if the first row holds the starting values."""
    columns: dict[QuantityRef, list[ValueField]] = {}
    for field in key.asked_fields:
        if field.ref.quantity.kind is kind:
            columns.setdefault(field.ref, []).append(field)
    entries = {field: entry for field, entry in literal.entries.items() if field.ref not in columns}
    for ref, fields in columns.items():
        start, first_entry = key.steps[fields[0].step_index].before.get(ref), literal.entries.get(fields[0])
        if start is None or (isinstance(first_entry, Fraction) and first_entry != Fraction(start.text)):
            return
        entries |= {field: literal.entries[below] for field, below in pairwise(fields) if below in literal.entries}
    waived_fields = frozenset(fields[-1] for fields in columns.values())
    if any(not key.is_unchanged(field) for field in entries if field.ref in columns):
        yield replace(literal, entries=entries, habit=Habit.VALUE_BEFORE_STEP, waived_fields=waived_fields)


def _read_skipped_row(literal: Reading, rows: Sequence[Sequence[ValueField]], row_index: int) -> Iterator[Reading]:
    """Move the rows from `row_index` on one down, into the last, which is empty."""
    moved_fields = {field for row in rows[row_index:] for field in row}
    entries = {field: entry for field, entry in literal.entries.items() if field not in moved_fields}
    for row, row_below in pairwise(rows[row_index:]):
        by_ref = {field.ref: field for field in row}
        has_same_columns = len(row) == len(row_below)
        for position, field in enumerate(row_below):
            source = row[position] if has_same_columns else by_ref.get(field.ref)
            if source and source in literal.entries:
                entries[field] = literal.entries[source]
    skipped = replace(literal, entries=entries, habit=Habit.SKIPPED_ROW, skipped_index=rows[row_index][0].step_index)
    yield from (skipped, replace(skipped, omits_step=True))


def list_row_tables(key: AnswerKey) -> list[list[list[ValueField]]]:
    """List the asked rows of each table that is long enough for one to be skipped."""
    rows = [fields for fields in key.fields_by_step if fields and not fields[0].is_given]
    groups = groupby(rows, lambda fields: key.steps[fields[0].step_index].plan.phase)
    tables = (list(group) for phase, group in groups if phase.answer_layout is AnswerLayout.ROWS)
    return [table for table in tables if len(table) >= _MIN_ROWS_TO_SKIP_ONE]


def _list_skipped_rows(key: AnswerKey, literal: Reading, first_wrong_index: int) -> Iterator[Reading]:
    for table in list_row_tables(key):
        empty_indices = [index for index, row in enumerate(table) if literal.entries.keys().isdisjoint(row)]
        if len(empty_indices) > 1:
            continue
        for index in empty_indices:
            yield from _read_skipped_row(literal, table[: index + 1], index)
        # The last row need not be empty: a student who does not notice the omission works one step more.
        earlier_count = sum(row[0].step_index <= first_wrong_index for row in table)
        for index in range(max(0, earlier_count - _MAX_SKIP_DISTANCE), min(earlier_count, len(table) - 1)):
            yield from _read_skipped_row(literal, table, index)


def list_moved_readings(key: AnswerKey, literal: Reading, first_wrong_index: int) -> Iterator[Reading]:
    """Yield the readings in which a cell holds something else than its heading says."""
    if any(field.ref.quantity.kind is QuantityKind.PARAMETER for field in literal.entries):
        yield replace(literal, habit=Habit.CHANGE_FOR_VALUE)
    for kind in CARRIED_KINDS:
        yield from _read_values_before_steps(key, literal, kind)
    yield from _list_skipped_rows(key, literal, first_wrong_index)
