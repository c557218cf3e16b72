"""The values that a sheet asks for. They depend on the steps' formulas, and on no computed value."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from derive.engine.plan import StepPlan
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.program import Equation
from derive.symbolic.quantity import QuantityKind, QuantityRef, is_quantity

CARRIED_KINDS = (QuantityKind.PARAMETER, QuantityKind.STATE)


@dataclass(frozen=True, eq=False, slots=True)
class ValueField:
    name: str  # of its column in key.csv, and of its form field
    part: str
    step_index: int
    ref: QuantityRef
    formula: Formula
    is_given: bool  # printed solved
    is_copy: bool  # its formula is a constant, or another asked value of the step

    @property
    def stage(self) -> Stage:
        return self.formula.stage

    @property
    def is_carried(self) -> bool:
        return self.ref.quantity.kind in CARRIED_KINDS


def list_updated_fields(fields: Sequence[ValueField]) -> list[ValueField]:
    """List the fields that hold the result of an update: the parameters, or where there are none, the states."""
    parameter_fields = [field for field in fields if field.ref.quantity.kind is QuantityKind.PARAMETER]
    return parameter_fields or [field for field in fields if field.is_carried]


def _is_copy(equation: Equation, asked_refs: Collection[QuantityRef]) -> bool:
    case = equation.branches[0].case
    if case.condition or equation.guard or len(equation.branches) > 1:
        return False
    return bool(case.value.is_Number) or (is_quantity(case.value) and equation.operands[0] in asked_refs)


def list_step_fields(
    plan: StepPlan, step_index: int, ask: Collection[str] | None, is_given: bool
) -> Iterator[ValueField]:
    """List a step's fields in working order. `ask` None selects every stage that can be asked for.

    A carried quantity has a field even where its guard fails, and a guarded intermediate has none, so that the gaps
    in a table show nothing.
    """
    equations = {
        equation.target: equation
        for equation in plan.program.equations
        if (stage := equation.formula.stage).ask
        and not stage.is_hidden
        and (ask is None or stage.ask in ask)
        and (equation.guard is None or equation.target.quantity.kind in CARRIED_KINDS)
    }
    for ref, equation in equations.items():
        name, is_copy = f"{plan.name}_{ref.field_name}", _is_copy(equation, equations)
        yield ValueField(name, plan.phase.part, step_index, ref, equation.formula, is_given, is_copy)
