"""Validate the keys of a competitive network, resolve their defaults, and write them back."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from derive import limits
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.interpreter import ALL_STEPS
from derive.engine.problem import DEFAULT_DECIMALS, Problem
from derive.engine.row_selection import list_data_files, shuffle_row_indices
from derive.engine.scaling import AppliedScaling
from derive.engine.schema_fields import create_key_error
from derive.engine.size import choose_worked_steps, count_step_lines, estimate_step_pages
from derive.families.competitive.formulas import Network, build_training_program
from derive.families.competitive.prototypes import Prototypes, resolve_prototypes
from derive.families.competitive.rows import read_rows
from derive.families.competitive.schema import KohonenSpec, LvqSpec
from derive.tabular.dataset import Dataset
from derive.tabular.decimals import find_leading_digit
from derive.tabular.matrix import Matrix
from derive.tabular.numbers import NumberError, parse_number

_DEFAULT_MAP_RATE, _DEFAULT_LVQ_RATE = Fraction(1, 2), Fraction(1, 10)
_SMALL_SPREAD, _SMALL_RATE = Fraction(1, 10), 0.005  # below these, the default decimals are raised
_MAX_CLASSROOM_STEPS, _MAX_CLASSROOM_LINES = 100, 10_000  # a run within both is worked in full by default


@dataclass(frozen=True, kw_only=True)
class CompetitiveProblem(Problem):
    network: Network
    data: Dataset
    test: Dataset | None
    scaling: AppliedScaling | None  # that `data` and `test` have been through
    prototypes: Prototypes
    rate: Fraction
    rate_decay: Fraction
    epochs: int
    is_shuffled: bool

    @cached_property
    def row_order(self) -> list[int]:
        """The indices of the rows, in the order of every epoch."""
        row_count = len(self.data.inputs)
        return shuffle_row_indices(row_count, self.seed) if self.is_shuffled else list(range(row_count))

    @cached_property
    def class_numbers(self) -> dict[str, Fraction]:
        """The number that stands for each class in formulas: the label itself if all are numbers."""
        labels = dict.fromkeys([*(self.prototypes.labels or ()), *(self.data.labels or ())])
        try:
            return {label: parse_number(label) for label in labels}
        except NumberError:
            return {label: Fraction(number) for number, label in enumerate(labels, 1)}


def _choose_decimals(inputs: Matrix, last_rate: float) -> int:
    """Return enough decimals to tell apart the squared distances of small inputs, and to carry a small rate."""
    columns = zip(*inputs.numerators, strict=True)
    spread = Fraction(max(max(column) - min(column) for column in columns), inputs.denominator)
    distance_decimals = DEFAULT_DECIMALS + 2 * find_leading_digit(spread) if 0 < spread < _SMALL_SPREAD else 0
    rate_decimals = DEFAULT_DECIMALS + find_leading_digit(max(last_rate, 1e-30)) if last_rate < _SMALL_RATE else 0
    return min(limits.DECIMALS, max(DEFAULT_DECIMALS, distance_decimals, rate_decimals))


def _check_neighbourhood(spec: KohonenSpec) -> None:
    if spec.grid is not None and len(spec.grid) != 2:
        raise create_key_error(("grid",), f"give two numbers, [rows, columns], not {len(spec.grid)}.")
    if spec.radius and isinstance(spec, LvqSpec):
        raise create_key_error(("radius",), f"LVQ moves the winner alone, so the radius is 0, not {spec.radius}.")


def _choose_worked_steps(network: Network, epochs: int, row_count: int, test_row_count: int) -> int:
    """Return the default of `worked_steps`. Raises InputError if the run exceeds the line limit."""
    program, step_count = build_training_program(network, False), epochs * row_count
    line_count = count_step_lines(program) + 1  # with the decay
    max_epochs = (limits.INTERPRETED_LINES // line_count - test_row_count) // row_count
    if epochs > max_epochs:
        remedy = f"Set `epochs` to {max_epochs:,} or less." if max_epochs > 0 else "Use fewer rows or units."
        message = (
            f"{step_count:,} steps of {line_count:,} lines exceed the limit of {limits.INTERPRETED_LINES:,} lines."
        )
        raise create_key_error(("epochs",), f"{message} {remedy}")
    if step_count <= _MAX_CLASSROOM_STEPS and step_count * line_count <= _MAX_CLASSROOM_LINES:
        return ALL_STEPS
    return choose_worked_steps(estimate_step_pages(program), line_count, row_count)


def resolve_problem(spec: KohonenSpec, name: str, base_directory: Path) -> CompetitiveProblem:
    is_supervised = isinstance(spec, LvqSpec)
    _check_neighbourhood(spec)
    data, test, scaling = read_rows(spec, base_directory)
    prototypes = resolve_prototypes(spec, data)
    network = Network(len(prototypes.weights), data.inputs.width, spec.distance, is_supervised, spec.radius, spec.grid)
    worked_steps = _choose_worked_steps(network, spec.epochs, len(data.inputs), len(test.inputs) if test else 0)
    common_fields = spec.resolve_common_fields(name, ArithmeticMode.HAND, worked_steps)
    rate = spec.rate or (_DEFAULT_LVQ_RATE if is_supervised else _DEFAULT_MAP_RATE)
    if spec.decimals is None:
        last_rate = float(rate) * float(spec.rate_decay) ** (spec.epochs - 1)
        common_fields["decimals"] = _choose_decimals(data.inputs, last_rate)
    return CompetitiveProblem(
        **common_fields,
        files=list_data_files(base_directory, spec.data, spec.test),
        network=network,
        data=data,
        test=test,
        scaling=scaling,
        prototypes=prototypes,
        rate=rate,
        rate_decay=spec.rate_decay,
        epochs=spec.epochs,
        is_shuffled=bool(spec.data.shuffle),
    )


def _dump_rows(data: Dataset) -> dict[str, Any]:
    return {"inputs": data.inputs, "targets": data.labels}


def dump_problem(problem: CompetitiveProblem) -> dict[str, Any]:
    network = problem.network
    return {
        "seed": problem.seed if problem.is_shuffled else None,
        "rate": problem.rate,
        "rate_decay": problem.rate_decay,
        "epochs": problem.epochs,
        "distance": network.distance,
        "radius": network.radius,
        "grid": network.grid,
        "data": _dump_rows(problem.data) | {"names": problem.data.names, "shuffle": problem.is_shuffled or None},
        "test": problem.test and _dump_rows(problem.test),
        "layer": [{"weights": problem.prototypes.weights, "classes": problem.prototypes.labels}],
    }
