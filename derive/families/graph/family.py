"""The family's entry points."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, RichText
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.family import Convention, Family, SectionName
from derive.engine.interpreter import Step
from derive.engine.plan import PlanGenerator, Values
from derive.engine.serialization import Json, export_quantity
from derive.families.graph.graph import Graph
from derive.families.graph.plans import FORWARD, generate_plans
from derive.families.graph.problem import GraphProblem, resolve_problem
from derive.families.graph.schema import GraphSpec
from derive.families.graph.solver import GraphResult, choose_precision, get_point_values, solve_graph
from derive.workers import ProgressCallback
lazy from derive.families.graph import sections, statement
lazy from derive.families.graph.descent_plot import plot_descent
lazy from derive.families.graph.diagram import draw_graph
lazy from derive.families.graph.exercise import GraphExercise


def _export_variables(graph: Graph, values: Values) -> Json:
    return {name: export_quantity(variable, values) for name, variable in graph.variables.items()}


def _export_gradient(graph: Graph, values: Values) -> Json:
    return {name: export_quantity(graph.get_gradient(variable), values) for name, variable in graph.variables.items()}


class GraphFamily(Family[GraphSpec, GraphProblem, GraphResult]):
    schemas = frozendict(graph=GraphSpec)

    @cached_property
    def exercise_support(self) -> GraphExercise:
        return GraphExercise()

    def resolve_problem(self, spec: GraphSpec, name: str, base_directory: Path) -> GraphProblem:
        problem = resolve_problem(spec, name)
        return choose_precision(problem, spec.arithmetic is ArithmeticMode.AUTO) if spec.decimals is None else problem

    def dump_problem(self, problem: GraphProblem) -> dict[str, Any]:
        return problem.dump_keys()

    def plan_steps(self, problem: GraphProblem) -> PlanGenerator:
        return generate_plans(problem)

    def solve_problem(self, problem: GraphProblem, progress: ProgressCallback | None = None) -> GraphResult:
        return solve_graph(problem)

    def export_step_values(self, result: GraphResult, step: Step) -> Json:
        graph = result.problem.graph
        return {
            "nodes": [export_quantity(node.quantity, step.after) for node in graph.nodes],
            "value": export_quantity(graph.output, step.after),
            **({} if step.plan.phase is FORWARD else {"gradient": _export_gradient(graph, step.after)}),
            "variables": _export_variables(graph, step.after),
        }

    def export_result(self, result: GraphResult) -> Json:
        graph, values = result.problem.graph, result.initial_values
        return {
            "value": export_quantity(graph.output, values),
            "gradient": _export_gradient(graph, values),
            "variables": _export_variables(graph, result.trace.final_values),
        }

    def build_default_title(self, problem: GraphProblem, localizer: Localizer[Any]) -> RichText:
        key = f"graph.title.{problem.optimizer.optimizer}" if problem.iteration_count else "rule.graph.name"
        return localizer.format_message(key)

    def describe_outcome(self, result: GraphResult, localizer: Localizer[Any]) -> RichText:
        return sections.describe_outcome(result, localizer)

    def build_statement(self, problem: GraphProblem, localizer: Localizer[Any], is_complete: bool) -> Iterable[Block]:
        return statement.build_statement(problem, localizer, is_complete)

    def list_conventions(self, problem: GraphProblem, localizer: Localizer[Any]) -> Iterable[Convention]:
        return statement.list_conventions(problem, localizer)

    def build_formulas(self, problem: GraphProblem, localizer: Localizer[Any]) -> Iterable[Block]:
        build_blocks = statement.build_update_formulas if problem.iteration_count else statement.build_chain_rule
        return build_blocks(problem, localizer)

    def build_section(self, name: SectionName, result: GraphResult, localizer: Localizer[Any]) -> Iterator[Block]:
        match name:
            case SectionName.THEORY:
                yield from sections.build_theory(result.problem, localizer)
            case SectionName.STEPS:
                yield from sections.build_steps(result, localizer)
            case SectionName.SUMMARY:
                yield from sections.build_summary(result, localizer)
            case SectionName.OUTCOME:
                yield from sections.build_outcome(result, localizer)

    def build_step(self, result: GraphResult, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        return [sections.build_step_block(result.problem.graph, step, localizer)]

    def build_step_figures(self, result: GraphResult, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        graph, iteration = result.problem.graph, step.plan.position.get("iteration")
        paths = [plot_descent(graph, result.all_steps[:iteration], localizer)] if iteration else []
        return [*draw_graph(graph, get_point_values(graph, step), localizer), *paths]
