"""The steps of training, and the assignment of rows to the final units."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.engine.data_loading import normalize_label
from derive.engine.family import Result
from derive.engine.interpreter import Step, StepInterpreter, Trace, convert_arithmetic_errors
from derive.engine.plan import GivenNumbers, Phase, PlanGenerator, StepPlan, Values
from derive.families.competitive.formulas import (
    RATE,
    RATE_FACTOR,
    TARGET,
    WINNER,
    build_assignment_program,
    build_training_program,
)
from derive.families.competitive.problem import CompetitiveProblem
from derive.symbolic.value import Value
from derive.tabular.dataset import Dataset

TRAINING = Phase("step.title")
ASSIGNMENT = Phase("competitive.step.test", "predict")


class Assignment(NamedTuple):
    """A row under the final weights."""

    winner: int
    distances: Sequence[Value]


def get_winner(values: Values) -> int:
    return int(values[WINNER.get_ref()].number)


def _bind_initial_values(problem: CompetitiveProblem) -> GivenNumbers:
    network, prototypes = problem.network, problem.prototypes
    numbers = network.weights.bind_values(prototypes.weights)
    if prototypes.labels:
        numbers |= network.unit_classes.bind_values(map(problem.class_numbers.get, prototypes.labels))
    return numbers | {RATE.get_ref(): problem.rate, RATE_FACTOR.get_ref(): problem.rate_decay}


def _bind_row(problem: CompetitiveProblem, index: int) -> GivenNumbers:
    numbers, labels = problem.network.inputs.bind_values(problem.data.inputs[index]), problem.data.labels
    if labels and problem.network.is_supervised:
        numbers[TARGET.get_ref()] = problem.class_numbers[labels[index]]
    return numbers


def plan_training(problem: CompetitiveProblem) -> PlanGenerator:
    """Yield a step for each row of each epoch, and return the weights and the rate after each epoch."""
    network, order = problem.network, problem.row_order
    records, step_number = [], 0
    for epoch in range(1, problem.epochs + 1):
        for index in order:
            step_number += 1
            program = build_training_program(network, problem.rate_decay != 1 and index == order[-1])
            inputs = {**(_bind_initial_values(problem) if step_number == 1 else {}), **_bind_row(problem, index)}
            values = yield StepPlan(f"s{step_number}", TRAINING, program, inputs, {"epoch": epoch, "sample": index + 1})
        records.append({ref: values[ref] for ref in (*network.weights.refs, RATE.get_ref())})
    return records


def generate_assignment_plans(problem: CompetitiveProblem, data: Dataset) -> Iterator[StepPlan]:
    program = build_assignment_program(problem.network)
    for number, row in enumerate(data.inputs, 1):
        yield StepPlan(f"t{number}", ASSIGNMENT, program, problem.network.inputs.bind_values(row), {"sample": number})


class CompetitiveResult(Result[CompetitiveProblem]):
    def __init__(self, problem: CompetitiveProblem, trace: Trace) -> None:
        super().__init__(problem, trace)
        self.epoch = problem.epochs
        self.assignments = self._assign_rows(problem.data)
        self.test_assignments = self._assign_rows(problem.test) if problem.test else []

    def generate_assignment_steps(self, data: Dataset) -> Iterator[Step]:
        interpreter = StepInterpreter(self.problem.create_arithmetic(), self.trace.final_values)
        return map(interpreter.execute_step, generate_assignment_plans(self.problem, data))

    def _assign_rows(self, data: Dataset) -> list[Assignment]:
        distances = self.problem.network.distances
        with convert_arithmetic_errors():
            return [
                Assignment(get_winner(step.after), distances.collect_values(step.after))
                for step in self.generate_assignment_steps(data)
            ]

    @property
    def epoch_values(self) -> Sequence[Values]:
        """The weights and the rate after each epoch."""
        values: Sequence[Values] = self.trace.outcome
        return values

    def list_verdicts(self, data: Dataset, assignments: Sequence[Assignment]) -> list[bool]:
        """List whether each row's winner has the row's class. The list is empty unless both have classes."""
        unit_labels = self.problem.prototypes.labels
        if not unit_labels or not data.labels:
            return []
        keys = {label: normalize_label(label) for label in {*unit_labels, *data.labels}}
        pairs = zip(assignments, data.labels, strict=True)
        return [keys[unit_labels[assignment.winner - 1]] == keys[label] for assignment, label in pairs]
