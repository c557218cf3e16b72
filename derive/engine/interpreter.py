"""Execute steps one printed line at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import InvalidOperation
from fractions import Fraction
from typing import Any, NamedTuple

from derive import limits
from derive.engine.arithmetic import RationalArithmetic
from derive.engine.plan import GivenNumbers, PlanGenerator, StepPlan, Values
from derive.engine.schema_fields import create_key_error
from derive.errors import InputError
from derive.symbolic.program import Branch, Equation
from derive.symbolic.quantity import QuantityRef
from derive.symbolic.value import Value

ALL_STEPS = 10**12  # as a number of worked steps
_MAX_CACHED_RESULTS = 64  # between steps; keeping more costs more in garbage collection than it saves


class UndefinedValueError(ArithmeticError):
    """No case of an equation has a value: its operands are outside a function's domain, or a divisor is 0."""

    def __init__(self, equation: Equation, operands: tuple[Value, ...]) -> None:
        super().__init__(f"{equation.branches[-1].calculator_template.format(*operands)} is undefined")
        self.equation, self.operands = equation, operands


@dataclass(slots=True)  # created and read faster than a named tuple
class Line:
    equation: Equation
    branch: Branch
    operands: tuple[Value, ...]
    result: Value
    is_exact: bool

    @property
    def calculator_text(self) -> str:
        """The substituted formula in calculator syntax; for a threshold function, the comparison that holds."""
        return self.branch.calculator_template.format(*self.operands)


class Step(NamedTuple):
    plan: StepPlan
    lines: tuple[Line, ...]  # without those of hidden stages
    before: Values  # with the plan's inputs
    after: Values


type LineCallback = Callable[[Line], Value]  # returns the value that later lines use in place of the line's result


@contextmanager
def convert_arithmetic_errors() -> Iterator[None]:
    """Raise InputError where a problem's own numbers give an undefined or oversized value."""
    try:
        yield
    except UndefinedValueError as error:
        raise InputError(f"{error}. Change the values, or raise `decimals` if one was rounded to 0.") from None
    except OverflowError:
        raise InputError("A value exceeds 10^100. Use smaller numbers, or a lower `rate`.") from None


def _evaluate_cases(equation: Equation, operands: tuple[Value, ...], arithmetic: RationalArithmetic) -> Line:
    number_type, numbers = arithmetic.convert_operands(operands)
    for branch in equation.branches:
        try:
            if branch.predicates is None or branch.predicates[number_type](*numbers):
                result, is_exact = arithmetic.evaluate_branch(branch, operands, numbers)
                return Line(equation, branch, operands, result, is_exact)
        except InvalidOperation, ZeroDivisionError, ValueError:
            continue
    raise UndefinedValueError(equation, operands)


class StepInterpreter:
    """Holds the values of all quantities between steps."""

    def __init__(self, arithmetic: RationalArithmetic, values: Values = frozendict()) -> None:
        self.arithmetic, self.values = arithmetic, dict(values)
        self._results: dict[tuple[int, int], tuple[Value, bool]] = {}  # by ratio; outputs and errors repeat a few

    def convert_numbers(self, numbers: GivenNumbers) -> dict[QuantityRef, Value]:
        create_value = self.arithmetic.create_given_value
        return {ref: create_value(number) for ref, number in numbers.items()}

    def execute_step(self, plan: StepPlan, on_line: LineCallback | None = None) -> Step:
        """Execute `plan`. Raises ArithmeticError if a value is undefined or too large."""
        arithmetic, results, lines = self.arithmetic, self._results, []
        if len(results) > _MAX_CACHED_RESULTS:
            results.clear()
        before, is_rational = self.values | self.convert_numbers(plan.inputs), arithmetic.number_type is Fraction
        after = before.copy()
        for guard, equations in plan.program.equation_runs:
            if guard and not guard.predicates[arithmetic.number_type](*[after[ref].number for ref in guard.operands]):
                continue
            for equation in equations:
                operands = equation.get_operands(after)
                if is_rational and (case := equation.branches.ratio_function(operands)):
                    branch, ratio = case
                    if ratio not in results:
                        results[ratio] = arithmetic.create_result(ratio[0], ratio[1])
                    result, is_exact = results[ratio]
                    line = Line(equation, branch, operands, result, is_exact)
                else:
                    line = _evaluate_cases(equation, operands, arithmetic)
                if equation.formula.stage.is_hidden:
                    after[equation.target] = line.result
                else:
                    after[equation.target] = on_line(line) if on_line else line.result
                    lines.append(line)
        self.values = after
        return tuple.__new__(Step, (plan, tuple(lines), before, after))  # in a third of the time of Step(...)


class Trace(NamedTuple):
    steps: Sequence[Step]  # the worked ones
    step_count: int  # of all that were executed
    final_values: Values
    outcome: Any  # what the plan generator returned


def execute_steps(
    plans: PlanGenerator,
    arithmetic: RationalArithmetic,
    on_line: LineCallback | None = None,
    worked_step_count: int = ALL_STEPS,
) -> Trace:
    """Execute all of `plans`, and keep the first `worked_step_count` steps."""
    interpreter, steps = StepInterpreter(arithmetic), list[Step]()
    step_count = line_count = 0
    try:
        plan = next(plans)
        while True:
            step = interpreter.execute_step(plan, on_line)
            step_count, line_count = step_count + 1, line_count + len(plan.program.equations)
            if step_count <= worked_step_count:
                if line_count > limits.WORKED_LINES:
                    raise create_line_limit_error(step_count - 1)
                steps.append(step)
            elif line_count > limits.INTERPRETED_LINES:
                raise InputError(
                    f"The run has over {limits.INTERPRETED_LINES:,} lines, which is the limit. "
                    "Use fewer epochs, rows or units."
                )
            plan = plans.send(step.after)
    except StopIteration as stop:
        return Trace(steps, step_count, interpreter.values, stop.value)


def create_line_limit_error(max_step_count: int) -> InputError:
    return create_key_error(
        ("worked_steps",),
        f"the steps would hold over {limits.WORKED_LINES:,} lines, which is the limit. "
        f"Set it to {max_step_count:,} or less.",
    )
