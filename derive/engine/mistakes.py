"""A known mistake: an edit to the formulas of a step, which the interpreter runs like the correct ones."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from sympy import evaluate

from derive.engine.plan import GivenNumbers, StepPlan
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr

type PlanEdit = Callable[[StepPlan], StepPlan]
type FormulaEdit = Callable[[Sequence[Formula]], Iterable[Formula]]


class MistakeKind(Enum):
    ERROR = auto()
    CONVENTION = auto()  # correct in another textbook; `--accept` can allow it
    METHOD = auto()  # correct, and differs from the sheet's formulas only after a slip


@dataclass(frozen=True)
class Mistake:
    """One way of making a mistake. Several may share a name; the first is the usual one."""

    name: str  # as in marks.csv and `--accept`; its message is `mistake.<name>`
    edit_plan: PlanEdit
    kind: MistakeKind = MistakeKind.ERROR
    initial_values: GivenNumbers = field(default_factory=dict)  # of quantities that only the edited formulas use


def edit_formulas(edit: FormulaEdit) -> PlanEdit:
    """Create an edit of plans from `edit`, which is called under `evaluate(False)`, once for each program."""

    @lru_cache(maxsize=256)
    def edit_program(program: Program) -> Program:
        with evaluate(False):
            formulas = tuple(edit(program.formulas))
        return program if formulas == program.formulas else Program(formulas)

    return lambda plan: plan._replace(program=edit_program(plan.program))


def edit_stage(stage: Stage, edit: Callable[[Formula], Formula]) -> PlanEdit:
    """Create an edit that replaces each formula of `stage`."""
    return edit_formulas(lambda formulas: (edit(f) if f.stage == stage else f for f in formulas))


def edit_stage_values(stage: Stage, transform: Callable[[Expr], Expr]) -> PlanEdit:
    """Create an edit that applies `transform` to the values of the formulas of `stage`."""
    return edit_stage(stage, lambda formula: formula.map_values(transform))


def substitute_in_stages(stage_names: Collection[str], replacements: Mapping[Expr, Expr]) -> PlanEdit:
    """Create an edit that replaces subexpressions in the formulas of the named stages."""
    return edit_formulas(
        lambda formulas: (f.substitute_values(replacements) if f.stage.name in stage_names else f for f in formulas)
    )


@lru_cache(maxsize=64)
def collect_mistakes(generate: Callable[[Any], Iterable[Mistake]], network: Hashable) -> Sequence[Mistake]:
    """Collect `generate(network)` once, so that the variants of an assignment share their edited programs."""
    return tuple(generate(network))


def combine_mistakes(mistakes: Sequence[Mistake]) -> Mistake:
    """Create the mistake that applies the edits of `mistakes` in order."""

    def edit_plan(plan: StepPlan) -> StepPlan:
        for mistake in mistakes:
            plan = mistake.edit_plan(plan)
        return plan

    initial_values = {**mistake.initial_values for mistake in mistakes}
    return Mistake("+".join(mistake.name for mistake in mistakes), edit_plan, initial_values=initial_values)
