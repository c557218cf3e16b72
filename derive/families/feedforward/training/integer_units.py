"""The units that make every quantity of a threshold layer an integer, checked against the rule's formulas."""

from collections.abc import Mapping
from functools import lru_cache
from math import lcm, prod

from sympy import Add, Rel, Sum

from derive.engine.arithmetic import ArithmeticMode
from derive.families.feedforward.options import UpdateMode
from derive.families.feedforward.plans import get_initial_numbers
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.quantities import RATE, Role
from derive.families.feedforward.topology import NetworkTopology
from derive.families.feedforward.training.loop_codegen import (
    INVERSE_ROW_COUNT,
    WEIGHT_RATE,
    LoopKind,
    list_loop_formulas,
)
from derive.symbolic.functions import ArgMax
from derive.symbolic.indices import UnsupportedExpressionError
from derive.symbolic.quantity import Expr, Quantity, get_quantity, is_quantity

type Scales = Mapping[Quantity, int]  # a quantity is held as its value times this; 1 if it is absent


def _compute_scale(expression: Expr, scales: Scales) -> int | None:
    """Return the scale of `expression`, or None for 0, which has every scale. Raises if its terms disagree."""
    if is_quantity(expression):
        return scales.get(get_quantity(expression), 1)
    if expression.is_Integer:
        return 1 if expression else None
    if expression.is_Symbol:  # an index
        return 1
    if isinstance(expression, Sum):
        return _compute_scale(expression.function, scales)
    part_scales = [_compute_scale(part, scales) for part in expression.args]
    if expression.is_Mul:
        return None if None in part_scales else prod(filter(None, part_scales))
    distinct_scales = set(filter(None, part_scales))
    if not isinstance(expression, Add | Rel | ArgMax) or len(distinct_scales) > 1:
        raise UnsupportedExpressionError(f"{expression} cannot be evaluated on integers with the scales {scales}.")
    return 1 if isinstance(expression, ArgMax) else min(distinct_scales, default=None)


def choose_scales(problem: NetworkProblem, input_scale: int) -> Scales:
    """Choose the scales for inputs with the denominator `input_scale`. Raises if a formula contradicts them."""
    denominators = [number.denominator for number in get_initial_numbers(problem).values()]
    rounding_scale = 10**problem.decimals if problem.arithmetic is ArithmeticMode.HAND else 1
    divisor = len(problem.data) if problem.update is UpdateMode.BATCH_MEAN else 1
    step_scale = problem.rate.denominator * lcm(input_scale, problem.data.inputs.denominator) * divisor
    weight_scale, layer = lcm(step_scale, rounding_scale, *denominators), problem.network.output
    sum_scale = weight_scale * input_scale
    scales: dict[Quantity, int] = {
        **dict.fromkeys((layer.x, layer.w.create_companion(Role.TOTAL)), input_scale),
        **dict.fromkeys((layer.S, layer.b, layer.theta, layer.zone), sum_scale),
        layer.w: weight_scale,
        WEIGHT_RATE: weight_scale // input_scale // divisor,
        RATE: sum_scale // divisor,
        INVERSE_ROW_COUNT: divisor,
    }
    _check_scales(problem.topology, frozendict(scales))
    return scales


@lru_cache(maxsize=128)
def _check_scales(topology: NetworkTopology, scales: Scales) -> None:
    for formula in list_loop_formulas(topology, LoopKind.INTEGERS):
        for case in formula.cases:
            for comparison in (*case.condition, *formula.guard):
                _compute_scale(comparison, scales)
            if _compute_scale(case.value, scales) not in (None, scales.get(formula.quantity, 1)):
                raise UnsupportedExpressionError(f"{case.value} does not have the scale of {formula.quantity}.")
