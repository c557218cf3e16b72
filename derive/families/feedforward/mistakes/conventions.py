"""The forms of a rule that are correct in other textbooks."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from sympy import Indexed, Integer

from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.formulas.stages import UPDATE_STAGES, StageName
from derive.families.feedforward.mistakes.edits import (
    DELTA_STAGES,
    Edit,
    StepKind,
    chain_edits,
    edit_values,
    replace_formulas,
    replace_step,
    substitute_values,
)
from derive.families.feedforward.options import HiddenErrorWeights, UpdateMode
from derive.families.feedforward.quantities import Role, get_network_quantity, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.formula import HIDDEN_STAGE, Formula
from derive.symbolic.quantity import Expr, get_ref, j


def swap_hidden_weights(topology: NetworkTopology) -> Iterator[Edit]:
    for weights in HiddenErrorWeights if len(topology.layers) > 1 else ():
        yield replace_step(replace(topology, hidden_error_uses=weights))


def swap_half(topology: NetworkTopology) -> Iterator[Edit]:
    losses = (Loss.HALF_SQUARED, Loss.SQUARED)
    for loss in losses if topology.loss in losses else ():
        yield replace_formulas(replace(topology, loss=loss), (StageName.LOSS, StageName.DELTA, StageName.AFTER))


def swap_signal(topology: NetworkTopology) -> Iterator[Edit]:
    traits = topology.rule.traits
    has_choice = topology.has_targets and not traits.default_epochs
    for signal in traits.signals if has_choice and topology.layers[-1].activation is not Activation.ARGMAX else ():
        yield replace_formulas(replace(topology, signal=signal), UPDATE_STAGES)


def _reset_totals(topology: NetworkTopology) -> Edit:
    totals = (
        formula.target for formula in get_programs(topology).formulas if formula.stage.name == StageName.ACCUMULATE
    )
    resets = [Formula.from_value(HIDDEN_STAGE, total, Integer(0)) for total in totals]
    return lambda kind, formulas: [*formulas, *(resets if kind is StepKind.LAST_ROW else ())]


def swap_update_mode(topology: NetworkTopology) -> Iterator[Edit]:
    if topology.rule.traits.is_trained and topology.hidden_error_uses is HiddenErrorWeights.OLD:
        for other in (replace(topology, update=mode) for mode in UpdateMode if mode is not topology.update):
            yield chain_edits(replace_step(other), _reset_totals(other))


def _has_plain_thresholds(topology: NetworkTopology) -> bool:
    return all(
        layer.activation in (Activation.STEP, Activation.SIGN) and not layer.has_dead_zone for layer in topology.layers
    )


def swap_tie_rule(topology: NetworkTopology) -> Iterator[Edit]:
    activations = {layer.activation for layer in topology.layers}
    if _has_plain_thresholds(topology) and len(activations) == 1:
        for output in sorted({0, *activations.pop().definition.levels}):
            yield replace_formulas(topology.replace_layers(at_threshold=output), [StageName.TRANSFER])


def swap_levels(topology: NetworkTopology) -> Iterator[Edit]:
    """Use 0 and 1 where the unit gives −1 and 1, or the reverse: in the outputs, in the targets, or in both."""
    if not _has_plain_thresholds(topology):
        return
    output, t = topology.layers[-1], get_quantities(topology).t[j]
    is_bipolar = output.activation is Activation.SIGN
    activation, low = (Activation.STEP, 0) if is_bipolar else (Activation.SIGN, -1)
    other = topology.replace_layers(activation=activation, at_threshold=1 if output.at_threshold == 1 else low)
    output_edit = replace_formulas(other, [StageName.TRANSFER])
    target_edit = substitute_values((StageName.ERROR, *UPDATE_STAGES), {t: (t + 1) / 2 if is_bipolar else 2 * t - 1})
    yield from (output_edit, chain_edits(output_edit, target_edit), target_edit)


def _negate_roles(roles: Collection[Role]) -> Edit:
    """Create an edit that defines the quantities of `roles` with the opposite sign, and uses them accordingly."""

    def is_negated(symbol: Expr) -> bool:
        quantity = get_network_quantity(get_ref(symbol))
        return quantity.role in roles and not quantity.is_after_update

    def negate_value(formula: Formula, value: Expr) -> Expr:
        value = value.xreplace({symbol: -symbol for symbol in value.atoms(Indexed) if is_negated(symbol)})
        return -value if is_negated(formula.target) else value

    return edit_values((StageName.ERROR, *DELTA_STAGES, *UPDATE_STAGES), negate_value)


def _negate_roles_onward(topology: NetworkTopology, *roles: Role) -> Iterator[Edit]:
    """Keep the opposite sign through the later quantities, up to the one that is subtracted."""
    for later_roles in ((), (Role.TOTAL,), (Role.TOTAL, Role.CHANGE)) if topology.rule.traits.is_gradient else ():
        yield _negate_roles((*roles, *later_roles))


def negate_error(topology: NetworkTopology) -> Iterator[Edit]:
    yield _negate_roles([Role.ERROR])
    yield from _negate_roles_onward(topology, Role.ERROR, Role.DELTA)


def negate_delta(topology: NetworkTopology) -> Iterator[Edit]:
    return _negate_roles_onward(topology, Role.DELTA)
