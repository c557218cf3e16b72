"""The default decimals of a problem whose values are too small for four."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from derive import limits
from derive.engine.arithmetic import ArithmeticMode, RoundedArithmetic
from derive.engine.interpreter import Step, StepInterpreter
from derive.engine.plan import StepPlan
from derive.engine.problem import DEFAULT_DECIMALS, Problem
from derive.symbolic.quantity import Quantity, QuantityKind
from derive.tabular.decimals import find_leading_digit, round_decimals

_SMALL_MAGNITUDE = Fraction(5, 10**DEFAULT_DECIMALS)  # below it, rounding can change a value by over a tenth
_NEGLIGIBLE_MAGNITUDE = Fraction(1, 10**10)  # such as a gradient through a saturated unit
_SIGNIFICANT_DIGITS = 3


def _count_required_decimals(magnitude: Fraction) -> int:
    """Count the decimals that show the significant digits of `magnitude`, without trailing zeros."""
    max_count = find_leading_digit(magnitude) + _SIGNIFICANT_DIGITS - 1
    rounded = round_decimals(magnitude, max_count)
    return next(count for count in range(max_count + 1) if round_decimals(rounded, count) == rounded)


def choose_visible_decimals(reference_steps: Iterable[Step]) -> int:
    """Return decimals that keep the largest element of each computed quantity, or of a parameter's change."""
    magnitudes = defaultdict[Quantity, Fraction](Fraction)
    with suppress(ArithmeticError):  # solving the problem reports the cause
        for step in reference_steps:
            for line in step.lines:
                target = line.equation.target
                if magnitudes[target.quantity] < _SMALL_MAGNITUDE:
                    is_update = target.quantity.kind is QuantityKind.PARAMETER and target in step.before
                    number = line.result.number - (step.before[target].number if is_update else 0)
                    magnitudes[target.quantity] = max(magnitudes[target.quantity], abs(Fraction(number)))
    small_magnitudes = (m for m in magnitudes.values() if _NEGLIGIBLE_MAGNITUDE <= m < _SMALL_MAGNITUDE)
    return max([DEFAULT_DECIMALS, *map(_count_required_decimals, small_magnitudes)])


def raise_default_decimals[P: Problem](problem: P, plans: Iterable[StepPlan]) -> P:
    """Return `problem` with the decimals that the values of `plans` need."""
    if problem.arithmetic is ArithmeticMode.EXACT:
        return problem
    steps = map(StepInterpreter(RoundedArithmetic(limits.DECIMALS)).execute_step, plans)
    return replace(problem, decimals=choose_visible_decimals(steps))
