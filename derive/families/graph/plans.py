"""The steps of a graph problem: a forward and a backward pass, or one step for each iteration."""

from fractions import Fraction

from derive.engine.optimizers.formulas import bind_initial_states
from derive.engine.plan import Phase, PlanGenerator, StepPlan
from derive.families.graph.formulas import (
    build_backward_program,
    build_forward_program,
    build_iteration_program,
    create_optimizer_symbols,
    list_update_targets,
)
from derive.families.graph.problem import GraphProblem
from derive.symbolic.quantity import QuantityRef

FORWARD = Phase("graph.step.forward")
BACKWARD = Phase("graph.step.backward")
ITERATION = Phase("graph.step.iteration")


def bind_point(problem: GraphProblem) -> dict[QuantityRef, Fraction | int]:
    """Return the values of the variables, the constants and the numbers in the expression."""
    graph = problem.graph
    quantities = graph.variables | graph.constants
    named_numbers = {quantities[name]: number for name, number in (problem.variables | problem.constants).items()}
    return {quantity.get_ref(): number for quantity, number in (named_numbers | graph.literals).items()}


def generate_plans(problem: GraphProblem) -> PlanGenerator:
    graph, inputs = problem.graph, bind_point(problem)
    if not problem.iteration_count:
        yield StepPlan("s1", FORWARD, build_forward_program(graph), inputs, {"step": 1})
        yield StepPlan("s2", BACKWARD, build_backward_program(graph), {}, {"step": 2})
        return
    rule, symbols = problem.optimizer.update_rule, create_optimizer_symbols(graph)
    inputs |= symbols.bind_settings(problem.optimizer, problem.rate)
    inputs |= bind_initial_states(rule, list_update_targets(graph))
    program = build_iteration_program(graph, rule)
    for iteration in range(1, problem.iteration_count + 1):
        step_inputs = (inputs if iteration == 1 else {}) | {symbols.update_number.get_ref(): iteration}
        yield StepPlan(f"s{iteration}", ITERATION, program, step_inputs, {"iteration": iteration})
