"""The mistakes that learners make in a backward pass."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from sympy import Add, S

from derive.engine.mistakes import Mistake, PlanEdit, edit_formulas
from derive.engine.optimizers.mistakes import list_optimizer_mistakes, list_rate_mistakes
from derive.families.graph.formulas import GRADIENT, NODE_GRADIENT, OPTIMIZER_STAGES, create_optimizer_symbols
from derive.families.graph.graph import Edge, Graph
from derive.families.graph.operations import list_arguments
from derive.families.graph.problem import GraphProblem
from derive.families.graph.syntax import Operation
from derive.symbolic.formula import Case, Formula
from derive.symbolic.quantity import Expr

# Receives an edge and its correct derivative. Returns the wrong one, or None if the mistake does not affect the edge.
type DerivativeEdit = Callable[[Edge, Expr], Expr]


def _edit_derivatives(graph: Graph, operations: tuple[Operation, ...], edit: DerivativeEdit) -> PlanEdit:
    edges = {edge.derivative: edge for edge in graph.edges if edge.node.operation in operations}

    def edit_formula(formula: Formula) -> Formula:
        value = edit(edges[formula.quantity], formula.cases[0].value) if formula.quantity in edges else None
        return formula if value is None else replace(formula, cases=(Case(value),))

    return edit_formulas(lambda formulas: map(edit_formula, formulas))


def _edit_chain_rule(edit: Callable[[tuple[Expr, ...]], Expr]) -> PlanEdit:
    """Create an edit of each gradient from its terms, which are products of a gradient and a local derivative."""

    def edit_formula(formula: Formula) -> Formula:
        if formula.stage not in (NODE_GRADIENT, GRADIENT) or formula.cases[0].value.is_Number:
            return formula
        return formula.map_values(lambda value: edit(Add.make_args(value)))

    return edit_formulas(lambda formulas: map(edit_formula, formulas))


def _use_own_factor(edge: Edge, derivative: Expr) -> Expr:
    return None if any(isinstance(operand, Fraction) for operand in edge.node.operands) else edge.source.symbol


def _remove_sign(edge: Edge, derivative: Expr) -> Expr:
    return -derivative if edge.source is edge.node.operands[-1] else None


def _remove_exponent_factor(edge: Edge, derivative: Expr) -> Expr:
    exponent = list_arguments(edge.node)[1]
    return derivative / exponent if edge.source is edge.node.operands[0] and exponent != 0 else None


def _keep_exponent(edge: Edge, derivative: Expr) -> Expr:
    return derivative * edge.source.symbol if edge.source is edge.node.operands[0] else None


def _list_backward_mistakes(graph: Graph) -> Iterator[Mistake]:
    yield Mistake("gradients_not_added", _edit_chain_rule(lambda terms: terms[0]))
    yield Mistake("gradients_not_added", _edit_chain_rule(lambda terms: terms[-1]))
    yield Mistake("no_upstream_gradient", _edit_chain_rule(lambda terms: Add(*(term.args[1] for term in terms))))
    edits: list[tuple[str, tuple[Operation, ...], DerivativeEdit]] = [
        ("product_own_factor", (Operation.MULTIPLY,), _use_own_factor),
        ("derivative_sign", (Operation.SUBTRACT, Operation.NEGATE), _remove_sign),
        ("derivative_sign", (Operation.DIVIDE,), _remove_sign),
        ("gate_ignored", (Operation.MAX, Operation.MIN), lambda *_: S.One),
        ("gate_ignored", (Operation.RELU, Operation.ABS), lambda *_: S.One),
        ("power_rule", (Operation.POWER,), _remove_exponent_factor),
        ("power_rule", (Operation.POWER,), _keep_exponent),
        ("no_derivative", (Operation.SIGMOID, Operation.TANH), lambda *_: S.One),
        (
            "derivative_at_input",
            (Operation.SIGMOID, Operation.TANH, Operation.EXP),
            lambda edge, derivative: derivative.xreplace({edge.node.quantity.symbol: edge.source.symbol}),
        ),
    ]
    for name, operations, edit in edits:
        yield Mistake(name, _edit_derivatives(graph, operations, edit))


def list_mistakes(problem: GraphProblem) -> Iterator[Mistake]:
    if problem.iteration_count:
        symbols, stages = create_optimizer_symbols(problem.graph), OPTIMIZER_STAGES
        yield from list_optimizer_mistakes(problem.optimizer.update_rule, symbols, stages)
        yield from list_rate_mistakes(symbols, stages)
    yield from _list_backward_mistakes(problem.graph)
