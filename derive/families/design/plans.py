"""Check a network on every row of the truth table."""

from fractions import Fraction

from derive.engine.family import Result
from derive.engine.interpreter import Step, StepInterpreter, Trace
from derive.engine.plan import GivenNumbers, Phase, PlanGenerator, StepPlan
from derive.families.design.formulas import OUTPUT, Network, build_program
from derive.families.design.problem import DesignProblem
from derive.families.design.synthesis import TruthTable
from derive.symbolic.quantity import QuantityRef

CHECK = Phase("design.step.title")


def bind_design(problem: DesignProblem) -> dict[QuantityRef, Fraction]:
    numbers = [*[*unit.weights, unit.bias] for unit in (*problem.design.hidden, problem.design.output)]
    return dict(zip(problem.network.parameter_refs, map(Fraction, numbers), strict=True))


def generate_check_plans(table: TruthTable, network: Network, parameters: GivenNumbers) -> PlanGenerator:
    for number, row in enumerate(table.inputs, 1):
        inputs = {**network.inputs.bind_values(row), **(parameters if number == 1 else {})}
        yield StepPlan(f"s{number}", CHECK, build_program(network), inputs, {"sample": number})


def get_output(step: Step) -> int:
    return int(step.after[OUTPUT.get_ref()].number)


class DesignResult(Result[DesignProblem]):
    """`checks` has a step for every row; the trace has the first `worked_steps` of them."""

    def __init__(self, problem: DesignProblem) -> None:
        interpreter = StepInterpreter(problem.create_arithmetic())
        plans = generate_check_plans(problem.table, problem.network, bind_design(problem))
        self.checks = list(map(interpreter.execute_step, plans))
        super().__init__(
            problem, Trace(self.checks[: problem.worked_steps], len(self.checks), interpreter.values, None)
        )
