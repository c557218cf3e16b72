"""The functions that the mistakes' edits are composed of. All run under `evaluate(False)`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto

from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.formulas.stages import StageName
from derive.families.feedforward.quantities import (
    LayerQuantities,
    NetworkQuantity,
    Role,
    get_network_quantity,
    get_quantities,
)
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.formula import Formula
from derive.symbolic.quantity import Expr, get_ref


class StepKind(Enum):
    ROW = auto()
    LAST_ROW = auto()  # of an epoch
    PREDICTION = auto()


type Edit = Callable[[StepKind, Sequence[Formula]], Iterable[Formula]]
type EditGenerator = Callable[[NetworkTopology], Iterator[Edit]]  # yields an edit for each way of making a mistake
type ValueEdit = Callable[[Formula, Expr], Expr]

DELTA_STAGES = (StageName.DELTA, StageName.HIDDEN_DELTA)


def get_target_quantity(formula: Formula) -> NetworkQuantity:
    return get_network_quantity(get_ref(formula.target))


def get_layer(topology: NetworkTopology, formula: Formula) -> LayerQuantities:
    """Return the quantities of the layer, and of the forward pass, that `formula` belongs to."""
    quantity = get_target_quantity(formula)
    return get_quantities(topology, quantity.is_after_update).layers[quantity.layer - 1]


def is_offset_formula(formula: Formula) -> bool:
    """Test whether `formula` assigns a bias or a threshold, or the total or the change of one."""
    quantity = get_target_quantity(formula)
    return (quantity.source or quantity).role in (Role.BIAS, Role.THRESHOLD)


def chain_edits(*edits: Edit) -> Edit:
    def apply_edits(kind: StepKind, formulas: Sequence[Formula]) -> Sequence[Formula]:
        for edit in edits:
            formulas = list(edit(kind, formulas))
        return formulas

    return apply_edits


def edit_values(stage_names: Collection[str], edit: ValueEdit) -> Edit:
    def edit_formula(formula: Formula) -> Formula:
        return formula.map_values(lambda value: edit(formula, value)) if formula.stage.name in stage_names else formula

    return lambda kind, formulas: map(edit_formula, formulas)


def substitute_values(stage_names: Collection[str], replacements: Mapping[Expr, Expr]) -> Edit:
    return edit_values(stage_names, lambda formula, value: value.xreplace(replacements))


def generate_forward_edits(role_edits: Mapping[Role, ValueEdit]) -> Iterator[Edit]:
    """Yield an edit of the sums or outputs of both forward passes, then one of the first pass only."""

    def edit_value(formula: Formula, value: Expr) -> Expr:
        role = get_target_quantity(formula).role
        return role_edits[role](formula, value) if role in role_edits else value

    yield edit_values((StageName.SUM, StageName.TRANSFER, StageName.AFTER), edit_value)
    yield edit_values((StageName.SUM, StageName.TRANSFER), edit_value)


def replace_formulas(other_topology: NetworkTopology, stage_names: Collection[str]) -> Edit:
    """Create an edit that replaces the formulas of some stages with those of `other_topology`."""
    others = {formula.target: formula for formula in get_programs(other_topology).formulas}
    return lambda kind, formulas: (others.get(f.target, f) if f.stage.name in stage_names else f for f in formulas)


def replace_step(other_topology: NetworkTopology) -> Edit:
    """Create an edit that replaces a whole training step with that of `other_topology`."""
    programs = get_programs(other_topology)
    by_kind = {StepKind.ROW: programs.other_row.formulas, StepKind.LAST_ROW: programs.last_row.formulas}
    return lambda kind, formulas: by_kind.get(kind, formulas)
