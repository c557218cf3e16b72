"""One problem's asked values: as the key has them, and as each known mistake would."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from derive import limits
from derive.assessment.grading.error_bounds import BoundedArithmetic, is_near
from derive.assessment.grading.fields import ValueField, list_step_fields
from derive.assessment.questions.protocol import SheetOptions
from derive.document.notation import Notation
from derive.engine.arithmetic import RationalArithmetic
from derive.engine.interpreter import Line, Step, StepInterpreter
from derive.engine.mistakes import Mistake, MistakeKind
from derive.engine.plan import AnswerLayout, StepPlan
from derive.engine.problem import Problem
from derive.engine.schema_fields import create_key_error
from derive.errors import InputError
from derive.registry import get_family
from derive.symbolic.program import Program
from derive.symbolic.quantity import QuantityKind, QuantityRef
from derive.symbolic.value import Value

# Receives the value that belongs in a field, with its line if it has one, and returns the value to continue with.
type FieldVisitor = Callable[[ValueField, Value, Line | None], Value]

_DEFAULT_TOLERANCE = 2  # units of the last decimal place


class Symptom(NamedTuple):
    """A value that a mistake changes."""

    mistake_name: str
    field: ValueField
    value: Value


@lru_cache(maxsize=1024)
def _count_assignments(program: Program) -> Mapping[QuantityRef, int]:
    return Counter(equation.target for equation in program.equations if not equation.formula.stage.is_hidden)


class AnswerKey:
    def __init__(self, problem: Problem, options: SheetOptions) -> None:
        """Work the key. Raises InputError if it is too long, or if a value is undefined."""
        self.problem, self.options, self.family = problem, options, get_family(problem.rule)
        self.support = self.family.exercise_support
        self.convention: Mistake | None = None
        self.steps: list[Step] = []
        self.fields_by_step: list[list[ValueField]] = []
        self._execute_steps()
        self.fields = [field for fields in self.fields_by_step for field in fields]
        self.asked_fields = [field for field in self.fields if not field.is_given]
        self.values = {field: self.steps[field.step_index].after[field.ref] for field in self.fields}

    def _execute_steps(self) -> None:
        parts = {part.name: part for part in self.support.list_parts(self.problem) if part.name in self.options.marks}
        field_count, has_row_to_give = 0, self.options.first_row
        for index, step in enumerate(self.support.generate_asked_steps(self.problem, self.options.marks)):
            fields, phase = [], step.plan.phase
            if part := parts.get(phase.part):
                is_given = has_row_to_give and part.follows_ask and phase.answer_layout is AnswerLayout.ROWS
                ask = self.options.ask if part.follows_ask else None
                fields = list(list_step_fields(step.plan, index, ask, is_given))
                has_row_to_give = has_row_to_give and not (is_given and fields)
            self.steps.append(step)
            self.fields_by_step.append(fields)
            if (field_count := field_count + len(fields)) > limits.ANSWER_FIELDS:
                raise create_key_error(
                    ("sheet",),
                    f"it would ask for more than {limits.ANSWER_FIELDS:,} values, which is the limit. "
                    "Lower `worked_steps`, or use fewer units, inputs or test rows.",
                )

    def apply_convention(self, convention: Mistake) -> AnswerKey:
        """Return the key of a textbook that follows `convention`. It lacks the values that such a book has not."""
        key = copy(self)
        vars(key).pop("unrounded_values", None)
        key.convention, key.values = convention, dict(self.generate_values(convention))
        return key

    @cached_property
    def notation(self) -> Notation:
        return self.family.create_notation(self.problem)

    @cached_property
    def mistakes(self) -> Sequence[Mistake]:
        return tuple(self.support.list_mistakes(self.problem))

    @cached_property
    def usual_mistakes(self) -> Sequence[Mistake]:
        """The first way of making each mistake."""
        first_ways: dict[str, Mistake] = {}
        for mistake in self.mistakes:
            if mistake.kind is not MistakeKind.METHOD:
                first_ways.setdefault(mistake.name, mistake)
        return list(first_ways.values())

    def replay_steps(
        self,
        visit: FieldVisitor,
        arithmetic: RationalArithmetic,
        mistake: Mistake | None = None,
        omitted_index: int | None = None,
    ) -> Iterator[Step]:
        """Execute the key's plans, edited by `mistake`. The step at `omitted_index` changes nothing."""
        mistake, interpreter = mistake or self.convention, StepInterpreter(arithmetic)
        if mistake:
            interpreter.values |= interpreter.convert_numbers(mistake.initial_values)
        for index, (step, fields) in enumerate(zip(self.steps, self.fields_by_step, strict=True)):
            plan = step.plan
            if index == omitted_index:
                step = interpreter.execute_step(plan)
                interpreter.values |= step.before  # what only this step defines is kept, since later steps read it
                yield step
                continue
            # Nobody makes a mistake in a row that the sheet solves.
            if mistake and not (fields and fields[0].is_given):
                plan = mistake.edit_plan(plan)
            yield _replay_step(interpreter, plan, fields, visit)

    def generate_values(
        self, mistake: Mistake | None = None, arithmetic: RationalArithmetic | None = None
    ) -> Iterator[tuple[ValueField, Value]]:
        """Yield what a student would write, until a value is undefined or too large."""
        values: dict[ValueField, Value] = {}
        steps = self.replay_steps(
            lambda field, value, line: values.setdefault(field, value),
            arithmetic or self.problem.create_arithmetic(),
            mistake,
        )
        with suppress(ArithmeticError, InputError):
            for _, fields in zip(steps, self.fields_by_step, strict=True):
                yield from ((field, values[field]) for field in fields if field in values)

    @cached_property
    def needs_rounding(self) -> bool:
        unit = 10**self.problem.decimals
        lines = (line for step in self.steps for line in step.lines)
        return any(not line.is_exact or unit % Fraction(line.result.text).denominator for line in lines)

    @cached_property
    def tolerance(self) -> Fraction:
        if self.options.tolerance is not None:
            return self.options.tolerance
        return Fraction(_DEFAULT_TOLERANCE * self.needs_rounding, 10**self.problem.decimals)

    @cached_property
    def largest_input(self) -> float:
        """At least 1. An input magnifies the rounding error of the weight that it multiplies."""
        inputs = (item for step in self.steps for item in step.plan.inputs.items())
        return max([1.0, *(abs(float(number)) for ref, number in inputs if ref.quantity.kind is QuantityKind.INPUT)])

    @cached_property
    def unrounded_values(self) -> Mapping[ValueField, Value]:
        """The values of a student who never rounds, with their error bounds."""
        return dict(self.generate_values(arithmetic=BoundedArithmetic(self.problem.decimals)))

    def matches_value(self, field: ValueField, number: float, tolerance: float) -> bool:
        """Test whether `number` is the key's value, rounded at each line or never."""
        tolerance = 0 if field.ref.quantity.is_discrete else tolerance
        if field in self.values and is_near(number, float(self.values[field].number), tolerance):
            return True
        unrounded = self.unrounded_values.get(field) if self.needs_rounding else None
        return unrounded is not None and is_near(number, float(unrounded.number), tolerance)

    def is_unchanged(self, field: ValueField) -> bool:
        """Test whether the key only carries the value over from the step before."""
        step = self.steps[field.step_index]
        return field.is_carried and field.ref in step.before and step.before[field.ref] == step.after[field.ref]

    @cached_property
    def symptom_margin(self) -> float:
        return 2 * float(self.tolerance)

    def generate_symptoms(self, mistake: Mistake) -> Iterator[Symptom]:
        """Yield the values that `mistake` changes by more than `symptom_margin`."""
        for field, value in self.generate_values(mistake):
            if field.is_given or value.text == (expected := self.values[field]).text:
                continue
            margin = 0 if field.ref.quantity.is_discrete else self.symptom_margin
            if not is_near(float(value.number), float(expected.number), margin):
                yield Symptom(mistake.name, field, value)

    @cached_property
    def first_symptoms(self) -> Sequence[Symptom]:
        symptoms = (next(self.generate_symptoms(mistake), None) for mistake in self.usual_mistakes)
        return [symptom for symptom in symptoms if symptom]


def _replay_step(
    interpreter: StepInterpreter, plan: StepPlan, fields: Sequence[ValueField], visit: FieldVisitor
) -> Step:
    """Visit each field at the last line that assigns it, or after the step if a guard skipped that line."""
    pending, assignment_counts = {field.ref: field for field in fields}, _count_assignments(plan.program)
    earlier_lines: dict[QuantityRef, list[Line]] = {}

    def visit_line(line: Line) -> Value:
        ref = line.equation.target
        if ref in pending:
            lines = earlier_lines.setdefault(ref, [])
            lines.append(line)
            if len(lines) == assignment_counts[ref]:
                return visit(pending.pop(ref), line.result, line)
        return line.result

    step = interpreter.execute_step(plan, visit_line)
    for ref, field in pending.items():
        if field.is_carried and ref in interpreter.values:
            interpreter.values[ref] = visit(field, interpreter.values[ref], earlier_lines.get(ref, [None])[-1])
    return step
