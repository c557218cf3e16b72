"""What a family needs to draw variants of a problem: the `[vary]` schema, and a source of candidates."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Self

from pydantic import model_validator

from derive.engine.problem import Problem
from derive.engine.schema_fields import Number, Positive, Schema


class NumberRange(Schema):
    """The numbers from `min` to `max` in steps of `step`."""

    min: Number
    max: Number
    step: Positive = Fraction(1, 10)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min > self.max:
            raise ValueError("min is above max. Put the smaller number in min.")
        return self

    @property
    def value_count(self) -> int:
        return int((self.max - self.min) // self.step) + 1

    def get_value(self, index: int) -> Fraction:
        return self.min + self.step * index

    def draw_values(self, count: int, rng: Random) -> tuple[Fraction, ...]:
        return tuple(self.get_value(rng.randrange(self.value_count)) for _ in range(count))


class VaryOptions(Schema):
    """The keys of `[vary]`. Each family subclasses it; an empty table must vary something suitable."""


class Workload(NamedTuple):
    """The work that every student of a class does."""

    step_count: int
    update_count: int  # of steps that change a parameter or a state; a variant has this many or one more
    runs_to_convergence: bool = False


class Variant[P: Problem](NamedTuple):
    problem: P
    workload: Workload
    answer: tuple[str, ...]  # the printed values that no two students may share


class Rejection(NamedTuple):
    """A candidate that cannot be used."""

    hint: str = ""  # an English sentence for the instructor, shown if most candidates are rejected for this cause


@dataclass(frozen=True)
class VariantRequest[P: Problem, V: VaryOptions]:
    problem: P
    keys: Mapping[str, Any]  # the assignment's keys as written
    base_directory: Path
    options: V
    part_names: Collection[str]  # of the sheet's questions
    seed: str
    workload: Workload | None = None  # of the students who already have a problem


class VariantSource[P: Problem](ABC):
    """Candidates in a seeded order. The search keeps those of one workload with distinct answers."""

    combination_count: int | None = None  # set if `generate_candidates` ends after so many
    required_update_count: int | None = None

    @abstractmethod
    def generate_candidates(self) -> Iterator[Variant[P] | Rejection]: ...

    @abstractmethod
    def list_remedies(self) -> Iterable[str]:
        """List what the instructor can change in `[vary]` to allow more variants: "widen `weights`"."""
