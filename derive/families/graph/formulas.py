"""The formulas of the forward pass, the backward pass and an update."""

from collections.abc import Iterator
from functools import lru_cache, partial

from sympy import Add, S

from derive.engine.optimizers.formulas import (
    OptimizerStages,
    OptimizerSymbols,
    OptimizerVariable,
    UpdateTarget,
    generate_update_formulas,
)
from derive.engine.optimizers.settings import UpdateRule
from derive.families.graph.graph import Graph
from derive.families.graph.notation import choose_letter
from derive.families.graph.operations import build_value, convert_operand, list_derivative_cases
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, QuantityKind

NODE = Stage("node", "graph.stage.forward", "nodes")
ROOT = Stage("root", "graph.stage.forward")  # the last node, which is asked for as the value
VALUE = Stage("value", "graph.stage.forward", "value", heading_key="graph.column.value")
LOCAL = Stage("local", "graph.stage.local", "local")
SEED = Stage("seed", "graph.stage.backward")  # a gradient that is 1 or 0 at every point
NODE_GRADIENT = Stage("node_gradient", "graph.stage.backward", "backward")
GRADIENT = Stage("gradient", "graph.stage.gradient", "gradient", 2)
OPTIMIZER_STAGES = OptimizerStages(
    gradient=Stage("decayed_gradient", "graph.stage.decayed_gradient", "gradient"),
    change=Stage("change", "graph.stage.change", "change"),
    update=Stage("update", "graph.stage.update", "variables", 2),
)


def create_optimizer_symbols(graph: Graph) -> OptimizerSymbols:
    letter = choose_letter("tkn", [*graph.variables, *graph.constants])
    return OptimizerSymbols(update_number=Quantity("iteration", (), QuantityKind.INPUT, letter, is_discrete=True))


def _get_optimizer_variable(parameter: Quantity, variable: OptimizerVariable) -> Expr:
    return Quantity(f"{variable}_{parameter.name}", (), variable.kind, variable.format_latex(parameter.latex)).symbol


def create_update_target(graph: Graph, parameter: Quantity) -> UpdateTarget:
    gradient = graph.get_gradient(parameter)
    return UpdateTarget(parameter.symbol, gradient.symbol, partial(_get_optimizer_variable, parameter))


def list_update_targets(graph: Graph) -> list[UpdateTarget]:
    return [create_update_target(graph, variable) for variable in graph.variables.values()]


def _generate_forward_formulas(graph: Graph) -> Iterator[Formula]:
    for node in graph.nodes:
        yield Formula.from_value(ROOT if node.quantity is graph.root else NODE, node.quantity.symbol, build_value(node))
    yield Formula.from_value(VALUE, graph.output.symbol, convert_operand(graph.root))


def _generate_backward_formulas(graph: Graph) -> Iterator[Formula]:
    for edge in graph.edges:
        yield Formula(LOCAL, edge.derivative.symbol, list_derivative_cases(edge))
    for quantity in graph.differentiable_values:
        edges, gradient = graph.list_outgoing_edges(quantity), graph.get_gradient(quantity).symbol
        terms = [graph.get_gradient(edge.node.quantity).symbol * edge.derivative.symbol for edge in edges]
        stage = GRADIENT if quantity.kind is QuantityKind.PARAMETER else NODE_GRADIENT if edges else SEED
        yield Formula.from_value(stage, gradient, Add(*terms) if terms else S.One if quantity is graph.root else S.Zero)


@lru_cache(maxsize=64)
def build_forward_program(graph: Graph) -> Program:
    return Program(_generate_forward_formulas(graph))


@lru_cache(maxsize=64)
def build_backward_program(graph: Graph) -> Program:
    return Program(_generate_backward_formulas(graph))


@lru_cache(maxsize=64)
def build_iteration_program(graph: Graph, rule: UpdateRule) -> Program:
    def generate_formulas() -> Iterator[Formula]:
        yield from build_forward_program(graph).formulas
        yield from build_backward_program(graph).formulas
        symbols = create_optimizer_symbols(graph)
        yield from generate_update_formulas(rule, list_update_targets(graph), symbols, OPTIMIZER_STAGES)

    return Program(generate_formulas())
