"""One indexed formula: the single source of a printed line and of the code that evaluates it.

Build formulas under `sympy.evaluate(False)`, which keeps the author's order of terms.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from sympy import evaluate

from derive.symbolic.quantity import Expr, Quantity, get_quantity


@dataclass(frozen=True)
class Stage:
    """A part of a step, such as the weighted sum. It labels lines, and groups answer fields in the rubric."""

    name: str
    label_key: str  # the catalog message that labels its lines
    ask: str | None = None  # the value of `[sheet] ask` that selects it; None if a sheet never asks for it
    weight: int = 1  # its share of a step's marks, relative to the other stages
    heading_key: str | None = None  # the message over its columns in an answer table, if not `label_key`
    layer: int = 0  # printed after the label, unless it is 0
    is_hidden: bool = False  # evaluated but never printed, as when a state is copied


HIDDEN_STAGE = Stage("hidden", "", is_hidden=True)


@dataclass(frozen=True)
class Case:
    """A value, and the comparisons that must all hold for it to apply.

    A case without a condition applies unless its value is undefined, as the logarithm of 0 is.
    """

    value: Expr
    condition: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Formula:
    """Assigns the first case that applies to `target`, for every value of the target's free indices."""

    stage: Stage
    target: Expr  # a scalar's symbol, or an Indexed whose indices are index symbols or integers
    cases: tuple[Case, ...]
    function_form: Expr = None  # f(S): printed for a case that has a condition, and in matrix form
    guard: tuple[Expr, ...] = ()  # an element is assigned only where these comparisons all hold

    @classmethod
    def from_value(cls, stage: Stage, target: Expr, value: Expr, *, guard: tuple[Expr, ...] = ()) -> Self:
        """Create a formula with one unconditional case."""
        return cls(stage, target, (Case(value),), guard=guard)

    @property
    def quantity(self) -> Quantity:
        return get_quantity(self.target)

    def map_values(self, transform: Callable[[Expr], Expr]) -> Self:
        """Return the formula with `transform` applied to the value of each case."""
        with evaluate(False):
            return replace(self, cases=tuple(Case(transform(case.value), case.condition) for case in self.cases))

    def substitute_values(self, replacements: Mapping[Expr, Expr]) -> Self:
        """Return the formula with subexpressions replaced in the value of each case."""
        return self.map_values(lambda value: value.xreplace(replacements))
