"""Homework on a computation graph: each student gets another point."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Annotated, Any

from pydantic import Field

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Latex, RichText
from derive.document.tables import Column, create_index_column
from derive.engine.exercise import ExerciseSupport
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake
from derive.engine.plan import PlanGenerator, StepPlan
from derive.engine.schema_fields import Listed, Positive
from derive.engine.variants import NumberRange, Rejection, VaryOptions
from derive.errors import InputError
from derive.families.graph.diagram import draw_graph
from derive.families.graph.formulas import GRADIENT, LOCAL, NODE, NODE_GRADIENT
from derive.families.graph.mistakes import list_mistakes
from derive.families.graph.plans import generate_plans
from derive.families.graph.problem import GraphProblem
from derive.families.graph.solver import execute_trial, is_accurate, list_corner_nodes, solve_graph

_MIN_GRADIENT = Fraction(1, 100)  # a smaller one is within the usual tolerance of too many wrong answers
_UNDEFINED = Rejection("At most points the expression is undefined or too large: narrow `variables`.")
_TRIVIAL = Rejection("At most points a gradient is 0 or tiny, or a node is at a corner: change `variables`.")
_INACCURATE = Rejection("At most points rounding changes the answer: raise `decimals`.")


class GraphVaryOptions(VaryOptions):
    variables: NumberRange | None = Field(None, description="The range of each variable. By default, near its value.")
    constants: NumberRange | None = Field(None, description="The range of each constant. By default they are fixed.")
    rate: Annotated[tuple[Positive, ...], Listed] = Field((), description="Learning rates to choose from.")


def _create_default_range(number: Fraction, variables: Mapping[str, Fraction]) -> NumberRange:
    """Create a range around `number`. With fewer variables it has more values, to leave enough combinations."""
    radius, step = {1: (30, Fraction(1, 10)), 2: (10, Fraction(1, 2))}.get(len(variables), (4, Fraction(1)))
    step = step if all(value.denominator == 1 for value in variables.values()) else Fraction(1, 10)
    return NumberRange(min=number - radius * step, max=number + radius * step, step=step)


def _list_gradients(steps: Iterable[Step]) -> list[float]:
    return [
        float(line.result.number) for step in steps for line in step.lines if line.equation.formula.stage is GRADIENT
    ]


def _count_zero_gradients(problem: GraphProblem) -> int:
    try:
        return _list_gradients(execute_trial(problem)).count(0)
    except InputError:
        return 0


class GraphExercise(ExerciseSupport[GraphProblem, GraphVaryOptions]):
    vary_schema = GraphVaryOptions

    def plan_asked_steps(self, problem: GraphProblem, part_names: Collection[str]) -> PlanGenerator:
        return generate_plans(problem)

    def list_mistakes(self, problem: GraphProblem) -> Iterable[Mistake]:
        return list_mistakes(problem)

    def describe_task(self, problem: GraphProblem, part_name: str, localizer: Localizer[Any]) -> RichText:
        key = "graph.task.minimise" if problem.iteration_count else "graph.task.differentiate"
        return localizer.format_message(key, count=problem.iteration_count, f=Latex(problem.graph.output.latex))

    def list_unused_groups(self, problem: GraphProblem) -> Collection[str]:
        stages = (LOCAL, NODE, NODE_GRADIENT) if problem.iteration_count else (LOCAL,)
        return [stage.ask for stage in stages if stage.ask]

    def build_row_columns(
        self, problem: GraphProblem, plans: Sequence[StepPlan], localizer: Localizer[Any]
    ) -> list[Column]:
        key, header_key = (
            ("iteration", "graph.column.iteration") if problem.iteration_count else ("step", "column.step")
        )
        return [create_index_column(localizer.format_message(header_key), (plan.position[key] for plan in plans))]

    def build_key_notes(self, problem: GraphProblem, steps: Sequence[Step], localizer: Localizer[Any]) -> list[Block]:
        return [] if problem.iteration_count else [*draw_graph(problem.graph, steps[-1].after, localizer)]

    def create_common_problem(self, problem: GraphProblem, keys: Mapping[str, Any]) -> GraphProblem:
        solve_graph(problem)  # reports a point outside the domain
        return problem

    def sample_variant(self, problem: GraphProblem, options: GraphVaryOptions, rng: Random) -> GraphProblem | Rejection:
        variables = {
            name: (options.variables or _create_default_range(number, problem.variables)).draw_values(1, rng)[0]
            for name, number in problem.variables.items()
        }
        constants = {
            name: options.constants.draw_values(1, rng)[0] if options.constants else number
            for name, number in problem.constants.items()
        }
        rate = rng.choice(options.rate) if options.rate and problem.iteration_count else problem.rate
        variant = replace(problem, variables=frozendict(variables), constants=frozendict(constants), rate=rate)
        try:
            steps, reference_steps = execute_trial(variant, variant.create_arithmetic()), execute_trial(variant)
        except InputError as error:
            return _INACCURATE if error.key_path == ("decimals",) else _UNDEFINED
        gradients = _list_gradients(reference_steps)
        if (
            not all(variables.values())
            or not any(gradients)
            or any(0 < abs(gradient) < _MIN_GRADIENT for gradient in gradients)
            or any(any(list_corner_nodes(problem.graph, step)) for step in steps)
            or (0 in gradients and gradients.count(0) > _count_zero_gradients(problem))
        ):
            return _TRIVIAL
        return variant if is_accurate(steps, reference_steps, problem.decimals) else _INACCURATE
