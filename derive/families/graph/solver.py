"""Run a graph problem, explain a point outside the domain, and choose how many decimals the run needs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import isclose

from derive import limits
from derive.engine.arithmetic import ArithmeticMode, RationalArithmetic, RoundedArithmetic
from derive.engine.family import Result
from derive.engine.interpreter import Step, StepInterpreter, Trace, UndefinedValueError
from derive.engine.optimizers.precision import REFERENCE_ARITHMETIC, check_second_moments, choose_decimals
from derive.engine.plan import StepPlan, Values
from derive.engine.precision import choose_visible_decimals
from derive.engine.problem import DEFAULT_DECIMALS
from derive.engine.schema_fields import create_key_error
from derive.errors import InputError
from derive.families.graph.formulas import GRADIENT, LOCAL, OPTIMIZER_STAGES, VALUE, build_forward_program
from derive.families.graph.graph import Graph, Node
from derive.families.graph.operations import has_corner
from derive.families.graph.plans import FORWARD, generate_plans
from derive.families.graph.problem import GraphProblem
from derive.families.graph.syntax import Operation
from derive.symbolic.quantity import QuantityKind
from derive.symbolic.value import Value

_TRIAL_STEP_COUNT = 10
_MAX_EXTRA_DECIMALS = 3  # for the steps after those
_DOMAINS = {
    Operation.DIVIDE: "A divisor must not be 0.",
    Operation.LOG: "The argument of log must be above 0.",
    Operation.SQRT: "The argument of sqrt must be 0 or more, and above 0 for its derivative.",
    Operation.POWER: "The base must be above 0, unless the exponent is a fixed whole number; 0 has no negative power.",
}


class GraphResult(Result[GraphProblem]):
    def __init__(self, problem: GraphProblem, steps: Sequence[Step], final_value: Value | None) -> None:
        """`steps` are all that were executed. `final_value` is None if the last update left the domain."""
        super().__init__(problem, Trace(steps[: problem.worked_steps], len(steps), steps[-1].after, None))
        self.all_steps, self.final_value = steps, final_value

    @property
    def initial_values(self) -> Values:
        """The values and gradients at the given point."""
        return get_point_values(self.problem.graph, self.all_steps[0 if self.problem.iteration_count else -1])


def get_point_values(graph: Graph, step: Step) -> Values:
    """Return the values after `step`, with the variables as they were before its update."""
    refs = (variable.get_ref() for variable in graph.variables.values())
    return {**step.after, **{ref: step.before[ref] for ref in refs}}


def _explain_undefined_value(problem: GraphProblem, error: UndefinedValueError, values: Values) -> str:
    graph, formula = problem.graph, error.equation.formula
    nodes = {node.quantity: node for node in graph.nodes} | {edge.derivative: edge.node for edge in graph.edges}
    point = ", ".join(f"{name} = {values[variable.get_ref()].text}" for name, variable in graph.variables.items())
    if formula.quantity not in nodes:
        return f"the update {error} at {point}. Set `epsilon` above 0."
    operation = nodes[formula.quantity].operation
    subject = f"its derivative does not exist at {point}" if formula.stage is LOCAL else f"it has no value at {point}"
    return f"{subject}: {error}. {_DOMAINS.get(operation, '')}"


def execute_plans(problem: GraphProblem, arithmetic: RationalArithmetic) -> Iterator[Step]:
    """Yield each step. Raises InputError if a value is undefined or too large."""
    interpreter = StepInterpreter(arithmetic)
    for plan in generate_plans(problem):
        iteration = plan.position.get("iteration", 1)
        context = f"in iteration {iteration}, " if iteration > 1 else ""
        remedy = "Lower `rate`, or use fewer `iterations`." if iteration > 1 else "Change [variables]."
        try:
            step = interpreter.execute_step(plan)
        except UndefinedValueError as error:
            values = interpreter.values | interpreter.convert_numbers(plan.inputs)
            explanation = _explain_undefined_value(problem, error, values)
            operands = zip(error.equation.operands, error.operands, strict=True)
            has_computed_zero = any(
                not v.number and ref.quantity.kind is QuantityKind.INTERMEDIATE for ref, v in operands
            )
            if problem.arithmetic is ArithmeticMode.HAND and has_computed_zero:
                remedy += " If rounding gave the 0, raise `decimals`."
            raise create_key_error(("expression",), f"{context}{explanation} {remedy}") from None
        except OverflowError:
            raise create_key_error(("expression",), f"{context}a value exceeds 10^100. {remedy}") from None
        check_second_moments(step, OPTIMIZER_STAGES)
        yield step


def _evaluate_output(problem: GraphProblem, values: Values) -> Value | None:
    plan = StepPlan("final", FORWARD, build_forward_program(problem.graph), {}, {})
    with suppress(ArithmeticError, InputError):
        return StepInterpreter(problem.create_arithmetic(), values).execute_step(plan).lines[-1].result
    return None


def _check_line_count(problem: GraphProblem) -> None:
    max_iterations = limits.WORKED_LINES // len(next(generate_plans(problem)).program.formulas)
    if problem.iteration_count > max_iterations:
        raise create_key_error(
            ("iterations",),
            f"the run would hold over {limits.WORKED_LINES:,} lines, which is the limit. "
            f"Set it to {max_iterations:,} or less.",
        )


def solve_graph(problem: GraphProblem) -> GraphResult:
    _check_line_count(problem)
    steps = list(execute_plans(problem, problem.create_arithmetic()))
    return GraphResult(problem, steps, _evaluate_output(problem, steps[-1].after))


def is_accurate(steps: Iterable[Step], reference_steps: Sequence[Step], decimals: int) -> bool:
    """Test whether rounding each line leaves the value, the gradient and the updates close to those unrounded."""
    max_error = 5 * 10.0 ** -min(decimals, DEFAULT_DECIMALS)  # absolute below 1, and relative above it
    return all(
        isclose(line.result.number, reference.result.number, rel_tol=max_error, abs_tol=max_error)
        for reference_step, step in zip(reference_steps, steps, strict=False)
        for line, reference in zip(step.lines, reference_step.lines, strict=True)
        if line.equation.formula.stage in (VALUE, GRADIENT, OPTIMIZER_STAGES.update)
    )


def execute_trial(problem: GraphProblem, arithmetic: RationalArithmetic = REFERENCE_ARITHMETIC) -> list[Step]:
    return list(islice(execute_plans(problem, arithmetic), _TRIAL_STEP_COUNT))


def _find_decimals(problem: GraphProblem, reference_steps: Sequence[Step], first: int, last: int) -> int | None:
    """Return the fewest decimals from `first` to `last` that reproduce `reference_steps`."""
    for decimals in range(first, min(last, limits.DECIMALS) + 1):
        with suppress(InputError):
            if is_accurate(execute_plans(problem, RoundedArithmetic(decimals)), reference_steps, decimals):
                return decimals
    return None


def choose_precision(problem: GraphProblem, allows_floats: bool) -> GraphProblem:
    """Return `problem` with the fewest decimals at which its run is accurate.

    If that makes its opening lines too long and `allows_floats`, it gets `full` arithmetic.
    """
    _check_line_count(problem)
    reference_steps: list[Step] = []
    with suppress(InputError):  # solving it reports the cause
        reference_steps.extend(execute_plans(problem, REFERENCE_ARITHMETIC))
    opening_steps = reference_steps[:_TRIAL_STEP_COUNT]
    decimals = max(choose_decimals(opening_steps, OPTIMIZER_STAGES), choose_visible_decimals(opening_steps))
    if problem.arithmetic is ArithmeticMode.HAND:
        decimals = _find_decimals(problem, opening_steps, decimals, limits.DECIMALS) or limits.DECIMALS + 1
        if run_decimals := _find_decimals(problem, reference_steps, decimals, decimals + _MAX_EXTRA_DECIMALS):
            return replace(problem, decimals=run_decimals)
    arithmetic = ArithmeticMode.FULL if allows_floats else problem.arithmetic
    return replace(problem, decimals=min(decimals, limits.DECIMALS), arithmetic=arithmetic)


def list_corner_nodes(graph: Graph, step: Step) -> Iterator[Node]:
    """List the nodes that are at a corner or a tie in `step`, where a convention fixes the derivative."""
    values = get_point_values(graph, step)
    for node in filter(has_corner, graph.nodes):
        numbers = [o if isinstance(o, Fraction) else values[o.get_ref()].number for o in node.operands]
        if numbers[0] == (numbers[1] if len(numbers) > 1 else 0):
            yield node
