"""The computation graph of an expression: one node for each distinct operation."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

from derive import limits
from derive.document.latex_values import format_latex_number
from derive.families.graph.notation import choose_letter, format_name
from derive.families.graph.syntax import MAX_EXPONENT, Call, Definition, Operation, Tree
from derive.symbolic.quantity import Quantity, QuantityKind
from derive.tabular.decimals import format_number

MAX_NODES = 100

_RATIONAL_OPERATIONS: dict[Operation, Callable[..., Fraction]] = {
    Operation.ADD: operator.add,
    Operation.SUBTRACT: operator.sub,
    Operation.MULTIPLY: operator.mul,
    Operation.DIVIDE: operator.truediv,
    Operation.NEGATE: operator.neg,
    Operation.POWER: operator.pow,
}

type Operand = Quantity | Fraction


class Node(NamedTuple):
    quantity: Quantity
    operation: Operation
    operands: tuple[Operand, ...]


class Edge(NamedTuple):
    """A value that depends on a variable, and a node that uses it."""

    source: Quantity
    node: Node

    @property
    def derivative(self) -> Quantity:
        """The local derivative of the node with respect to the source."""
        target = self.node.quantity
        return Quantity(f"local_{target.name}_{self.source.name}", latex=format_derivative(target, self.source))


def format_derivative(numerator: Quantity, denominator: Quantity) -> str:
    return rf"\frac{{\partial {numerator.latex}}}{{\partial {denominator.latex}}}"


@lru_cache(maxsize=1024)
def create_literal(number: Fraction) -> Quantity:
    """Create the input that stands for a fractional `number`, which SymPy would print as p/q."""
    latex = format_latex_number(number)
    return Quantity(f"literal{number}", kind=QuantityKind.INPUT, latex=f"({latex})" if number < 0 else latex)


@dataclass(frozen=True, eq=False)
class Graph:
    definition: Definition
    variables: frozendict[str, Quantity]
    constants: frozendict[str, Quantity]
    nodes: tuple[Node, ...]  # each follows its operands
    root: Operand
    output: Quantity

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        """The edges along which a gradient flows, in the order of their nodes."""
        differentiable, edges = set(self.variables.values()), list[Edge]()
        for node in self.nodes:
            for operand in dict.fromkeys(node.operands):
                if isinstance(operand, Quantity) and operand in differentiable:
                    edges.append(Edge(operand, node))
                    differentiable.add(node.quantity)
        return tuple(edges)

    @cached_property
    def differentiable_values(self) -> tuple[Quantity, ...]:
        """The values that have a gradient, in the order of the backward pass."""
        return (*dict.fromkeys(edge.node.quantity for edge in reversed(self.edges)), *self.variables.values())

    @property
    def literals(self) -> dict[Quantity, Fraction]:
        operands = [self.root, *(operand for node in self.nodes for operand in node.operands)]
        return {create_literal(number): number for number in operands if isinstance(number, Fraction)}

    def list_outgoing_edges(self, source: Quantity) -> list[Edge]:
        return [edge for edge in self.edges if edge.source is source]

    def get_gradient(self, quantity: Quantity) -> Quantity:
        return Quantity(f"grad_{quantity.name}", latex=format_derivative(self.output, quantity))


def _fold_numbers(operation: Operation, numbers: list[Fraction]) -> Fraction | None:
    """Return the value of an operation on numbers alone, or None if it is not a rational operation."""
    if operation not in _RATIONAL_OPERATIONS or (operation is Operation.POWER and numbers[1].denominator > 1):
        return None
    try:
        number = _RATIONAL_OPERATIONS[operation](*numbers)
    except ZeroDivisionError:
        raise ValueError("it divides a number by 0.") from None
    if max(abs(number.numerator), number.denominator) >= 10**limits.NUMBER_LENGTH:
        raise ValueError(f"a number in it has over {limits.NUMBER_LENGTH} digits, which is the limit.")
    return number


class _GraphBuilder:
    def __init__(self, inputs: dict[str, Quantity], node_letter: str) -> None:
        self.inputs, self.node_letter = inputs, node_letter
        self.nodes: dict[tuple[Operation, tuple[Operand, ...]], Node] = {}

    def add_operation(self, operation: Operation, *operands: Operand) -> Operand:
        exponent = operands[-1]
        if operation is Operation.POWER and isinstance(exponent, Fraction) and abs(exponent) > MAX_EXPONENT:
            raise ValueError(f"the exponent {format_number(exponent)} is too large; the limit is ±{MAX_EXPONENT}.")
        numbers = [operand for operand in operands if isinstance(operand, Fraction)]
        if len(numbers) == len(operands) and (number := _fold_numbers(operation, numbers)) is not None:
            return number
        if (operation, operands) not in self.nodes:
            if (index := len(self.nodes) + 1) > MAX_NODES:
                raise ValueError(f"it has over {MAX_NODES} operations, which is the limit.")
            quantity = Quantity(f"node{index}", latex=f"{self.node_letter}_{{{index}}}")
            self.nodes[operation, operands] = Node(quantity, operation, operands)
        return self.nodes[operation, operands].quantity

    def add_tree(self, tree: Tree) -> Operand:
        if not isinstance(tree, Call):
            return self.inputs[tree] if isinstance(tree, str) else tree
        operands = list(map(self.add_tree, tree.arguments))
        if len(operands) == 1:
            return self.add_operation(tree.operation, *operands)
        return reduce(lambda left, right: self.add_operation(tree.operation, left, right), operands)


def _create_inputs(names: tuple[str, ...], prefix: str, kind: QuantityKind) -> dict[str, Quantity]:
    """Name each Quantity after its variable, or by position where that would give ambiguous answer fields."""
    is_distinct = all(map(str.isascii, names)) and len({name.lower() for name in names}) == len(names)
    return {
        name: Quantity(f"{prefix}_{name if is_distinct else position}", kind=kind, latex=format_name(name))
        for position, name in enumerate(names, 1)
    }


@lru_cache(maxsize=64)
def build_graph(definition: Definition, variable_names: tuple[str, ...], constant_names: tuple[str, ...]) -> Graph:
    """Build the graph, in which equal subexpressions share a node. Raises ValueError past a limit."""
    variables = _create_inputs(variable_names, "var", QuantityKind.PARAMETER)
    constants = _create_inputs(constant_names, "const", QuantityKind.INPUT)
    names, output_name = [*variables, *constants], definition.output_name
    if output_name in names:
        raise ValueError(f'"{output_name}" names both the result and one of its inputs. Rename one.')
    output = Quantity("f", latex=format_name(output_name) if output_name else choose_letter("fLJF", names))
    builder = _GraphBuilder(variables | constants, choose_letter("uqzh", [*names, output_name or "f"]))
    root = builder.add_tree(definition.tree)
    return Graph(definition, frozendict(variables), frozendict(constants), tuple(builder.nodes.values()), root, output)
