"""A `graph` problem with every default resolved."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from derive.engine.arithmetic import ArithmeticMode
from derive.engine.optimizers.settings import OptimizerSettings, OptimizerSpec
from derive.engine.problem import Layout, Problem
from derive.engine.schema_fields import create_key_error
from derive.families.graph.graph import Graph, build_graph
from derive.families.graph.notation import format_name
from derive.families.graph.schema import GraphSpec
from derive.families.graph.syntax import parse_definition

_DEFAULT_WORKED_STEPS = 25


@dataclass(frozen=True, kw_only=True)
class GraphProblem(Problem):
    expression: str
    graph: Graph
    variables: frozendict[str, Fraction]
    constants: frozendict[str, Fraction]
    iteration_count: int  # 0 if the expression is only differentiated
    rate: Fraction
    optimizer: OptimizerSettings

    def dump_keys(self) -> dict[str, Any]:
        descent_keys = {"iterations": self.iteration_count, "rate": self.rate, **self.optimizer.dump_keys()}
        return {
            "expression": self.expression,
            **(descent_keys if self.iteration_count else {}),
            "variables": dict(self.variables),
            "constants": dict(self.constants) or None,
        }


def _check_names(variables: Mapping[str, Fraction], constants: Mapping[str, Fraction]) -> None:
    if not variables:
        raise create_key_error(("variables",), "give at least one variable, such as x = 2.")
    names_by_symbol: dict[str, str] = {}
    for key, names in (("variables", variables), ("constants", constants)):
        for name in names:
            if (symbol := format_name(name)) in names_by_symbol:
                other_name = names_by_symbol[symbol]
                raise create_key_error((key, name), f'it has the same symbol as "{other_name}". Rename or remove one.')
            names_by_symbol[symbol] = name


def _check_descent_keys(spec: GraphSpec) -> None:
    given_keys = [key for key in ("iterations", "rate", *OptimizerSpec.model_fields) if getattr(spec, key) is not None]
    for key, example in (("rate", "0.1"), ("iterations", "3")):
        if given_keys and key not in given_keys:
            raise create_key_error(
                (key,), f"`{given_keys[0]}` is given, so minimising needs this key too, such as {key} = {example}."
            )


def resolve_problem(spec: GraphSpec, name: str) -> GraphProblem:
    constants = spec.constants or {}
    _check_names(spec.variables, constants)
    _check_descent_keys(spec)
    if spec.layout is Layout.MATRIX:
        raise create_key_error(("layout",), 'the nodes of a graph are scalars. Use "narrative" or "table".')
    try:
        definition = parse_definition(spec.expression, [*spec.variables, *constants])
        graph = build_graph(definition, tuple(spec.variables), tuple(constants))
    except ValueError as error:
        raise create_key_error(("expression",), str(error)) from None
    return GraphProblem(
        **spec.resolve_common_fields(name, ArithmeticMode.HAND, _DEFAULT_WORKED_STEPS),
        expression=spec.expression,
        graph=graph,
        variables=frozendict(spec.variables),
        constants=frozendict(constants),
        iteration_count=spec.iterations or 0,
        rate=spec.rate or Fraction(0),
        optimizer=spec.resolve_optimizer(),
    )
