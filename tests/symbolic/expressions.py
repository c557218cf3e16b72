"""Seeded random formulas, and their values as SymPy computes them."""

from fractions import Fraction
from functools import cache
from random import Random
from typing import NamedTuple

import numpy
import sympy
from sympy import Abs, Add, Integer, Max, Min, Mul, Pow, Rational, S, Sum, evaluate, exp, floor, log, tanh

from derive.symbolic.functions import ArgMax, ArgMin
from derive.symbolic.quantity import Quantity, i, j, k, m, n

a, b = Quantity("a"), Quantity("b")
x, y, w = Quantity("x", (6,)), Quantity("y", (3,)), Quantity("w", (3, 3))
QUANTITIES = (a, b, x, y, w)
TARGET = Quantity("target", (3, 3))  # its indices are j and i
ELEMENTS = ({j: 1, i: 3}, {j: 3, i: 2})


class Sample(NamedTuple):
    expression: sympy.Expr
    numbers: dict  # by QuantityRef
    expected: list  # a float for each of ELEMENTS


def _draw_leaf(rng, indices):
    first, second = rng.choice(indices), rng.choice(indices)
    with evaluate(True):
        shifted = rng.choice([first + second - 1, 2 * first - 1, 4 - first, first + 1])
    number = rng.choice([Integer(rng.randint(-3, 149)), Integer(rng.randint(-2, 2)), Rational(rng.randint(-5, 5), 3)])
    return rng.choice([a.symbol, b.symbol, x[shifted], y[first], w[first, second], w[2, first], x[5], first, number])


def draw_expression(rng, depth, indices=(j, i)):
    """Draw an expression. Call it under `evaluate(False)`."""
    if depth == 0:
        return _draw_leaf(rng, indices)

    def draw_operand(*bound_indices):
        return draw_expression(rng, rng.randrange(max(0, depth - 2), depth), (*indices, *bound_indices * 2))

    def draw_sum(index_count):
        bound_indices = [index for index in (k, m, n) if index not in indices][:index_count]
        limits = [(index, *rng.choice([(1, 3), (1, 3), (2, 3), (1, 2), (2, 2)])) for index in bound_indices]
        return Sum(draw_operand(*bound_indices), *limits) if limits else draw_operand()

    builders = [
        lambda: Add(draw_operand(), draw_operand(), draw_operand()),
        lambda: draw_operand() - draw_operand(),
        lambda: Mul(draw_operand(), draw_operand()),
        lambda: Mul(draw_operand(), draw_operand(), draw_operand()),
        lambda: -draw_operand(),
        lambda: draw_operand() / draw_operand(),
        lambda: Pow(draw_operand(), rng.choice([2, 3, -1, -2, 0, 1])),
        lambda: Pow(
            Abs(draw_operand()) + 1, rng.choice([S.Half, -S.Half, Rational(3, 2), Rational(1, 3), a.symbol, -j])
        ),
        lambda: Pow(rng.choice([Integer(149), Rational(2, 3)]), S.Half),
        lambda: Pow(draw_operand(), rng.choice(indices)),
        lambda: rng.choice([exp, tanh])(_draw_leaf(rng, indices) / 7),
        lambda: log(draw_operand() ** 2 + 1),
        lambda: floor(_draw_leaf(rng, indices) / 11 + Rational(1, 13)),
        lambda: rng.choice([Max, Min])(draw_operand(), draw_operand()),
        lambda: rng.choice([ArgMax, ArgMin])(*(_draw_leaf(rng, indices) for _ in range(3))),
        lambda: draw_sum(1),
        lambda: draw_sum(1),
        lambda: draw_sum(2),
    ]
    return rng.choice(builders)()


def evaluate_with_sympy(expression, values):
    """Rebuild `expression` from its leaves with SymPy's automatic evaluation. Raises for an undefined part."""
    if expression.is_Indexed:
        return values[expression.base[tuple(evaluate_with_sympy(index, values) for index in expression.indices)]]
    if isinstance(expression, Sum):
        *inner_limits, (index, *bounds) = expression.limits
        summand = Sum(expression.function, *inner_limits) if inner_limits else expression.function
        lower, upper = (evaluate_with_sympy(bound, values) for bound in bounds)
        return Add(*(evaluate_with_sympy(summand, values | {index: Integer(v)}) for v in range(lower, upper + 1)))
    if not expression.args:
        return values.get(expression, expression)
    arguments = [evaluate_with_sympy(argument, values) for argument in expression.args]
    if isinstance(expression, ArgMin):
        select = numpy.argmax if isinstance(expression, ArgMax) else numpy.argmin
        return Integer(select(numpy.array(arguments)) + 1)
    result = expression.func(*arguments)
    result = result if result.is_Rational else result.evalf(40)
    if not (result.is_real and abs(result) < 10**9):
        raise ArithmeticError(f"{expression} is {result}.")
    return result


def create_sample(expression, rng):
    refs = [ref for quantity in QUANTITIES for ref in quantity.refs]
    numbers = {ref: Fraction(rng.randint(-9, 9) or 10, rng.choice([1, 2, 4])) for ref in refs}
    values = {ref.symbol: Rational(number) for ref, number in numbers.items()}
    elements = ({index: Integer(value) for index, value in element.items()} for element in ELEMENTS)
    return Sample(expression, numbers, [float(evaluate_with_sympy(expression, values | own)) for own in elements])


@cache
def list_samples(count=300):
    with evaluate(False):
        expressions = [
            Pow(149, S.Half),
            Sum(x[k], (k, 2, 3)),
            Sum(w[k, m] * x[k + m - 1], (k, 1, 2), (m, 2, 3)),
            Sum(w[j, k] * y[k], (k, 1, 3)),
            -Sum(w[k, j] * y[k], (k, 1, 3)) * y[i],
            Sum(Pow(w[j, k], 0), (k, 1, 3)),
            a.symbol * x[j] / Sum(-exp(x[k]), (k, 1, 6)),
            a.symbol * y[j] * y[i],
            exp(-a.symbol / (2 * b.symbol**2)),
            ArgMin(y[j], y[j], y[j] + 1),
            *(draw_expression(Random(seed), 1 + seed % 3) for seed in range(count)),
        ]
    samples = []
    for seed, expression in enumerate(expressions):
        try:
            samples.append(create_sample(expression, Random(seed)))
        except ArithmeticError:
            continue
    assert len(samples) > 0.8 * count
    return samples
