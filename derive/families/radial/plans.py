"""The steps: each row's features, the solve, the outputs and the test rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from derive.engine.family import Result
from derive.engine.interpreter import Step, StepInterpreter, Trace
from derive.engine.plan import AnswerLayout, GivenNumbers, Phase, PlanGenerator, StepPlan
from derive.families.radial import formulas
from derive.families.radial.problem import RadialProblem
from derive.symbolic.value import Value

FIT_PART, PREDICT_PART = "fit", "predict"

FEATURES = Phase("step.title")
EQUATIONS = Phase("radial.step.equations", FIT_PART, AnswerLayout.ARRAYS)
PIVOT = replace(EQUATIONS, title_key="radial.step.pivot")
SUBSTITUTION = replace(EQUATIONS, title_key="radial.step.substitution")
OUTPUTS = replace(EQUATIONS, title_key="radial.step.outputs")
PREDICTION = Phase("radial.step.test", PREDICT_PART)


def generate_feature_plans(problem: RadialProblem) -> Iterator[StepPlan]:
    network = problem.network
    constants = network.centers.bind_values(problem.centers) | network.spread.bind_values(problem.spread)
    for number, row in enumerate(problem.rows.data.inputs, 1):
        inputs = network.inputs.bind_values(row) | (constants if number == 1 else {})
        yield StepPlan(f"s{number}", FEATURES, formulas.build_row_program(network, number), inputs, {"sample": number})


def generate_solve_plans(problem: RadialProblem, is_free: Callable[[int], bool] | None = None) -> Iterator[StepPlan]:
    """Yield the steps from the features to the weights. `is_free` is called once for each pivot, when it is reached."""
    network, free_unknowns = problem.network, set[int]()
    columns = zip(network.output_units, zip(*problem.targets, strict=True), strict=True)
    targets: GivenNumbers = {**unit.targets.bind_values(column) for unit, column in columns}
    yield StepPlan("normal", EQUATIONS, formulas.build_equations_program(network), targets, {})
    for pivot in range(1, network.unknown_count + 1):
        if is_free(pivot) if is_free else pivot in problem.free_unknowns:
            free_unknowns.add(pivot)
        elif pivot < network.unknown_count:
            program = formulas.build_elimination_program(network, pivot)
            yield StepPlan(f"pivot{pivot}", PIVOT, program, {}, {"pivot": pivot})
    yield StepPlan("fit", SUBSTITUTION, formulas.build_substitution_program(network, frozenset(free_unknowns)), {}, {})


def generate_plans(problem: RadialProblem, includes_test_rows: bool = True) -> PlanGenerator:
    network, test = problem.network, problem.rows.test
    yield from generate_feature_plans(problem)
    yield from generate_solve_plans(problem)
    yield StepPlan("check", OUTPUTS, formulas.build_output_program(network), {}, {})
    for number, row in enumerate(test.inputs if test and includes_test_rows else (), 1):
        program = formulas.build_prediction_program(network)
        yield StepPlan(f"t{number}", PREDICTION, program, network.inputs.bind_values(row), {"sample": number})


class RadialResult(Result[RadialProblem]):
    """Its trace has the whole solve, and the first `worked_steps` training rows and test rows."""

    def __init__(self, problem: RadialProblem) -> None:
        network, interpreter = problem.network, StepInterpreter(problem.create_arithmetic())
        steps: list[Step] = []
        self.test_features: list[Sequence[Value]] = []
        self.test_outputs: list[Sequence[Value]] = []
        step_count = 0
        for step in map(interpreter.execute_step, generate_plans(problem)):
            step_count += 1
            if step.plan.position.get("sample", 0) <= problem.worked_steps:
                steps.append(step)
            if step.plan.phase is PREDICTION:
                self.test_features.append(network.features.collect_values(step.after))
                self.test_outputs.append([step.after[unit.prediction.get_ref()] for unit in network.output_units])
        super().__init__(problem, Trace(steps, step_count, interpreter.values, None))
        self.values = interpreter.values
        matrix = network.feature_matrix.collect_values(self.values)
        self.features: list[Sequence[Value]] = [row[: network.center_count] for row in matrix]
        columns = (unit.outputs.collect_values(self.values) for unit in network.output_units)
        self.outputs: list[Sequence[Value]] = list(zip(*columns, strict=True))

    def list_steps(self, *phases: Phase) -> list[Step]:
        return [step for step in self.trace.steps if step.plan.phase in phases]

    def list_verdicts(self, outputs: Sequence[Sequence[Value]], targets: Sequence[Sequence[Fraction]]) -> list[bool]:
        """List whether each row's outputs give the class of its targets."""
        get_class_index = self.problem.get_class_index
        return [
            get_class_index([value.number for value in row]) == get_class_index(target)
            for row, target in zip(outputs, targets, strict=True)
        ]
