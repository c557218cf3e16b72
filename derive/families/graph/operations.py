"""Each operation's value as a SymPy expression, and its local derivatives, which SymPy finds."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from sympy import (
    Abs,
    Add,
    Basic,
    Eq,
    Ge,
    Gt,
    Integer,
    Le,
    Lt,
    Max,
    Min,
    Rational,
    S,
    diff,
    evaluate,
    exp,
    log,
    powsimp,
    sqrt,
)

from derive.engine.activations import Activation
from derive.families.graph.graph import Edge, Node, Operand, create_literal
from derive.families.graph.syntax import Operation
from derive.symbolic.formula import Case
from derive.symbolic.quantity import Expr


def _create_extremum(function: Any, *arguments: Expr) -> Expr:
    """Create Max or Min with its arguments in order. SymPy's constructor sorts them, but a tie goes to the first."""
    extremum = Basic.__new__(function, *arguments)
    extremum._argset = frozenset(arguments)
    return extremum


_ACTIVATIONS = {
    Operation.TANH: Activation.TANH.definition,
    Operation.SIGMOID: Activation.SIGMOID.definition,
    Operation.RELU: Activation.RELU.definition,
}
_FUNCTIONS: dict[Operation, Callable[..., Expr]] = {
    Operation.ADD: lambda a, b: a + b,
    Operation.SUBTRACT: lambda a, b: a - b,
    Operation.MULTIPLY: lambda a, b: a * b,
    Operation.DIVIDE: lambda a, b: a * b**-1,
    Operation.POWER: lambda a, b: a**b,
    Operation.NEGATE: lambda a: -a,
    Operation.EXP: exp,
    Operation.LOG: log,
    Operation.SQRT: sqrt,
    Operation.MAX: partial(_create_extremum, Max),
    Operation.MIN: partial(_create_extremum, Min),
    Operation.ABS: Abs,
    **{operation: activation.function for operation, activation in _ACTIVATIONS.items() if activation.function},
}
# The pieces of an operation that has a corner. Their conditions fix the derivative there.
_PIECES: dict[Operation, Callable[..., Sequence[tuple[Expr, Expr]]]] = {
    Operation.RELU: lambda a: [(a, Gt(a, 0)), (S.Zero, Le(a, 0))],
    Operation.ABS: lambda a: [(a, Gt(a, 0)), (-a, Lt(a, 0)), (S.Zero, Eq(a, 0))],
    Operation.MAX: lambda a, b: [(a, Ge(a, b)), (b, Lt(a, b))],
    Operation.MIN: lambda a, b: [(a, Le(a, b)), (b, Gt(a, b))],
}


def convert_operand(operand: Operand) -> Expr:
    if not isinstance(operand, Fraction):
        return operand.symbol
    return Integer(operand.numerator) if operand.denominator == 1 else create_literal(operand).symbol


def list_arguments(node: Node) -> list[Expr]:
    """List the operands of `node` as SymPy expressions. A number that is a factor comes first."""
    arguments, last = list(map(convert_operand, node.operands)), node.operands[-1]
    if isinstance(last, Fraction) and node.operation is Operation.POWER:
        return [arguments[0], Rational(last.numerator, last.denominator)]
    return arguments[::-1] if isinstance(last, Fraction) and node.operation is Operation.MULTIPLY else arguments


def build_value(node: Node) -> Expr:
    with evaluate(False):
        return _FUNCTIONS[node.operation](*list_arguments(node))


def has_corner(node: Node) -> bool:
    return node.operation in _PIECES


def _compute_derivative(expression: Expr, variable: Expr) -> Expr:
    with evaluate(True):
        derivative = powsimp(diff(expression, variable))
        ordered_sums = {total: Add(*total.as_ordered_terms(), evaluate=False) for total in derivative.atoms(Add)}
    with evaluate(False):
        return derivative.xreplace(ordered_sums)


def list_derivative_cases(edge: Edge) -> tuple[Case, ...]:
    """List the cases of the edge's local derivative, in terms of the node's own value where textbooks do so."""
    node, variable = edge.node, edge.source.symbol
    arguments, activation = list_arguments(node), _ACTIVATIONS.get(node.operation)
    with evaluate(False):
        if has_corner(node):
            pieces = _PIECES[node.operation](*arguments)
            return tuple(Case(_compute_derivative(piece, variable), (condition,)) for piece, condition in pieces)
        if activation and activation.slope_from_output:
            return (Case(activation.slope_from_output(node.quantity.symbol)),)
    if node.operation is Operation.DIVIDE and node.operands[1] == 0:
        return (Case(S.Zero),)  # never evaluated, because the node's value is undefined
    with evaluate(True):
        value = _FUNCTIONS[node.operation](*arguments)
    if node.operation is Operation.POWER and isinstance(node.operands[0], Fraction):
        with evaluate(False):  # SymPy would write the logarithm of a negative base with complex numbers
            return (Case(node.quantity.symbol * log(arguments[0])),)
    derivative = _compute_derivative(value, variable)
    return (Case(node.quantity.symbol if node.operation is Operation.EXP and derivative == value else derivative),)
