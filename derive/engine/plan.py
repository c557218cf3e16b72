"""What a family yields for each step: its formulas and the numbers that the problem gives it."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import Any, NamedTuple

from derive.symbolic.program import Program
from derive.symbolic.quantity import QuantityRef
from derive.symbolic.value import Value

type Values = Mapping[QuantityRef, Value]
type GivenNumbers = Mapping[QuantityRef, Fraction | int]

STEPS_PART = "steps"


class AnswerLayout(Enum):
    ROWS = auto()  # consecutive steps share a table, with a row for each step and a column for each value
    ARRAYS = auto()  # each quantity of the step is a grid of its own shape


@dataclass(frozen=True)
class Phase:
    """A kind of step, such as storing patterns or recalling one."""

    title_key: str  # the message that titles a step; it is formatted with the step's `position`
    part: str = STEPS_PART  # the entry of `[sheet] questions` that asks for its values
    answer_layout: AnswerLayout = AnswerLayout.ROWS


class StepPlan(NamedTuple):
    """One step.

    `inputs` hold only what the problem states, never a computed value: marking replays the same plans on a student's
    values, so whatever is computed, a winner included, must reach later steps through formulas.
    """

    name: str  # the prefix of its answer fields' names: "s3"
    phase: Phase
    program: Program
    inputs: GivenNumbers  # the first step's also hold the initial parameters
    position: Mapping[str, int]  # the step's keys in the JSON trace: {"epoch": 1, "sample": 2}


# Yields each plan, receives the values after that step, and returns the family's own record of the outcome.
type PlanGenerator = Generator[StepPlan, Values, Any]
