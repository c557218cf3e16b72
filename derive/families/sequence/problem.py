"""What the problems of the three rules share: their given numbers, and the checks of their shapes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from derive.engine.interpreter import Step, StepInterpreter
from derive.engine.plan import PlanGenerator, Values
from derive.engine.problem import Problem
from derive.engine.schema_fields import create_key_error
from derive.engine.serialization import Json
from derive.errors import KeyPath
from derive.symbolic.quantity import Quantity, QuantityRef

MAX_LENGTH = 100  # time steps or tokens
MAX_WIDTH = 64  # inputs, or units of a layer
MAX_TERMS = 300_000  # products in all lines of a run

type Rows = Sequence[Sequence[Fraction]]


@dataclass(frozen=True, kw_only=True)
class SequenceProblem(Problem, ABC):
    numbers: frozendict[QuantityRef, Fraction]  # everything that the problem gives

    @property
    @abstractmethod
    def inputs(self) -> Quantity:
        """The matrix with a row for each time step or token."""

    @property
    @abstractmethod
    def parameters(self) -> Sequence[Quantity]: ...

    @abstractmethod
    def generate_plans(self) -> PlanGenerator: ...

    @abstractmethod
    def dump_keys(self) -> dict[str, Any]: ...

    @abstractmethod
    def export_step_values(self, step: Step) -> Json: ...

    @abstractmethod
    def export_result(self, values: Values) -> Json: ...

    @cached_property
    def given_values(self) -> Values:
        return StepInterpreter(self.create_arithmetic()).convert_numbers(self.numbers)


def check_size(count: int, limit: int, noun: str, key_path: KeyPath) -> None:
    if not 1 <= count <= limit:
        raise create_key_error(key_path, f"expected from 1 to {limit} {noun}, but got {count:,}.")


def check_row_lengths(rows: Rows, expected_length: int, unit: str, key_path: KeyPath) -> None:
    """Raise InputError unless each of `rows` has `expected_length` numbers, one for each `unit`."""
    for number, row in enumerate(rows, 1):
        if len(row) != expected_length:
            raise create_key_error(
                key_path,
                f"expected rows of length {expected_length}, with a number for each {unit}, "
                f"but row {number} has {len(row)}.",
            )


def check_row_count(rows: Sequence[object], expected_count: int, description: str, key_path: KeyPath) -> None:
    """Raise InputError unless there are `expected_count` of `rows`. `description` says what each is for."""
    if len(rows) != expected_count:
        raise create_key_error(key_path, f"expected {description}, {expected_count} in all, but got {len(rows)}.")


def measure_inputs(rows: Rows) -> tuple[int, int]:
    """Validate `[data] inputs`, and return its shape."""
    key_path = ("data", "inputs")
    check_size(len(rows), MAX_LENGTH, "rows", key_path)
    check_size(len(rows[0]), MAX_WIDTH, "numbers in a row", key_path)
    check_row_lengths(rows, len(rows[0]), "input of row 1", key_path)
    return len(rows), len(rows[0])


def check_term_count(term_count: int) -> None:
    if term_count > MAX_TERMS:
        raise create_key_error(
            ("data", "inputs"),
            f"the lines would hold {term_count:,} terms; the limit is {MAX_TERMS:,}. Use fewer rows or units.",
        )
