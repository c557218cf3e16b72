"""The stages of a training step, and the formula record of this family."""

from dataclasses import dataclass, replace
from enum import StrEnum

from derive.engine.optimizers.formulas import DEFAULT_STAGES
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.quantity import Expr


class StageName(StrEnum):
    SUM = "sum"
    TRANSFER = "transfer"
    ERROR = "error"
    LOSS = "loss"
    SLOPE = "slope"
    DELTA = "delta"
    HIDDEN_DELTA = "hidden_delta"
    ACCUMULATE = "accumulate"
    GRADIENT = "optimizer_gradient"
    CHANGE = "change"
    UPDATE = "update"
    AFTER = "after"  # the forward pass that is repeated with the new weights


FORWARD_STAGES = (StageName.SUM, StageName.TRANSFER)
UPDATE_STAGES = (StageName.ACCUMULATE, StageName.GRADIENT, StageName.CHANGE, StageName.UPDATE)


def _create_stage(name: StageName, ask: str | None, weight: int = 1, heading_key: str | None = None) -> Stage:
    return Stage(name, f"role.{name}", ask, weight, heading_key)


_STAGES = {
    stage.name: stage
    for stage in (
        _create_stage(StageName.SUM, "sum", 3, "column.sum"),
        _create_stage(StageName.TRANSFER, "output", 1, "column.output"),
        _create_stage(StageName.ERROR, "error"),
        _create_stage(StageName.LOSS, "loss"),
        _create_stage(StageName.SLOPE, None),
        _create_stage(StageName.DELTA, "delta", 2, "column.delta"),
        _create_stage(StageName.HIDDEN_DELTA, "delta", 3, "column.delta"),
        _create_stage(StageName.ACCUMULATE, "weights", 2),
        _create_stage(StageName.CHANGE, "weights", 2),
        _create_stage(StageName.UPDATE, "weights", 6, "column.new_weights"),
        _create_stage(StageName.AFTER, None),
    )
}
LOSS_AFTER_STAGE = _create_stage(StageName.AFTER, "loss", 1, "column.loss_after")


OPTIMIZER_STAGES = DEFAULT_STAGES._replace(
    gradient=replace(DEFAULT_STAGES.gradient, weight=3),
    change=_STAGES[StageName.CHANGE],
    update=_STAGES[StageName.UPDATE],
)


def get_stage(name: StageName, layer: int = 0) -> Stage:
    return replace(_STAGES[name], layer=layer)


@dataclass(frozen=True)
class NetworkFormula(Formula):
    is_end_of_epoch: bool = False  # applied only with an epoch's last row, as a batch update is
    is_display_only: bool = False  # for the reader; training does not depend on it
    stable_form: Expr = None  # an equal value that cannot overflow in floats
