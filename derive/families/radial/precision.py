"""Solve without rounding, and choose the decimals with which the printed lines reach that solution.

The normal equations magnify rounding errors, by an amount that depends on the centres.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain

from derive import limits
from derive.engine.arithmetic import ArithmeticMode, RoundedArithmetic
from derive.engine.interpreter import StepInterpreter, UndefinedValueError
from derive.engine.plan import Values
from derive.engine.problem import DEFAULT_DECIMALS
from derive.engine.schema_fields import create_key_error
from derive.families.radial.plans import generate_feature_plans, generate_solve_plans
from derive.families.radial.problem import RadialProblem
from derive.tabular.decimals import find_leading_digit, round_decimals

_REFERENCE_DECIMALS = 55  # irrational values have 60 digits
_ZERO_PIVOT = Fraction(1, 10**36)
_DEFAULT_MAX_ERROR = Fraction(1, 10**DEFAULT_DECIMALS)
_MAX_RELATIVE_ERROR = Fraction(1, 20)


def _list_parameters(problem: RadialProblem, values: Values) -> tuple[Fraction, ...]:
    return tuple(Fraction(values[ref].number) for ref in problem.network.parameter_refs)


def add_unrounded_solution(problem: RadialProblem) -> RadialProblem:
    """Return `problem` with its `free_unknowns` and `unrounded_parameters`."""
    interpreter, free_unknowns = StepInterpreter(RoundedArithmetic(_REFERENCE_DECIMALS)), set[int]()

    def is_free(pivot: int) -> bool:
        if interpreter.values[problem.network.coefficients.get_ref(pivot, pivot)].number < _ZERO_PIVOT:
            free_unknowns.add(pivot)
        return pivot in free_unknowns

    for plan in chain(generate_feature_plans(problem), generate_solve_plans(problem, is_free)):
        interpreter.execute_step(plan)
    parameters = _list_parameters(problem, interpreter.values)
    return replace(problem, free_unknowns=frozenset(free_unknowns), unrounded_parameters=parameters)


def measure_parameter_error(problem: RadialProblem, values: Values) -> Fraction:
    """Return the largest difference between a parameter in `values` and its unrounded value."""
    pairs = zip(_list_parameters(problem, values), problem.unrounded_parameters, strict=True)
    return max(abs(number - unrounded) for number, unrounded in pairs)


def _compute_error(problem: RadialProblem) -> Fraction | None:
    """Return the parameters' error under the problem's own arithmetic, or None if a pivot is rounded to 0."""
    interpreter = StepInterpreter(problem.create_arithmetic())
    try:
        for plan in chain(generate_feature_plans(problem), generate_solve_plans(problem)):
            interpreter.execute_step(plan)
    except UndefinedValueError:
        return None
    return measure_parameter_error(problem, interpreter.values)


def _find_decimals(problem: RadialProblem, max_error: Fraction) -> tuple[int, Fraction | None]:
    """Raise the decimals until the error is at most `max_error`, or to their limit. Return them and the error."""
    decimals = problem.decimals
    while (error := _compute_error(replace(problem, decimals=decimals))) is None or error > max_error:
        if decimals == limits.DECIMALS or problem.arithmetic is not ArithmeticMode.HAND:
            break
        increment = 3 if error is None else max(1, -find_leading_digit(error / max_error))
        decimals = min(limits.DECIMALS, decimals + increment)
    return decimals, error


def _get_scale(parameters: Sequence[Fraction]) -> Fraction:
    """Return the magnitude against which errors are measured: that of the largest parameter, or 1 if all are 0."""
    return round_decimals(max(map(abs, parameters)), limits.DECIMALS) or Fraction(1)


def resolve_decimals(problem: RadialProblem, is_given: bool) -> int:
    """Return the decimals to use. Raises InputError if rounding would give clearly wrong weights."""
    scale = _get_scale(problem.unrounded_parameters)
    allowed_error = _MAX_RELATIVE_ERROR * scale
    decimals, error = _find_decimals(
        problem, allowed_error if is_given else _DEFAULT_MAX_ERROR * min(Fraction(1), 10 * scale)
    )
    if error is None or error > (allowed_error if is_given else max(_DEFAULT_MAX_ERROR, scale / 1000)):
        raise create_key_error(
            ("layer", 0, "centers"),
            f"the features are too alike, or too near 0, for the weights to be found with {limits.DECIMALS} digits. "
            "Use fewer centres, spread them among the rows, or change `gamma` or `width` to suit their distances.",
        )
    if is_given and decimals != problem.decimals:
        raise create_key_error(
            ("decimals",),
            f"with {problem.decimals}, rounding changes the weights by over {100 * _MAX_RELATIVE_ERROR}%. "
            f"Set it to {decimals} or more, or remove it.",
        )
    return decimals
