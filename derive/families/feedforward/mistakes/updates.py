"""Mistakes in updating the weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from sympy import Integer

from derive.engine.activations import Activation
from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.formulas.stages import FORWARD_STAGES, UPDATE_STAGES, StageName
from derive.families.feedforward.formulas.updates import get_companion
from derive.families.feedforward.mistakes.edits import (
    Edit,
    StepKind,
    chain_edits,
    edit_values,
    get_layer,
    is_offset_formula,
    replace_formulas,
    substitute_values,
)
from derive.families.feedforward.options import HiddenErrorWeights, Rule, Signal
from derive.families.feedforward.quantities import RATE, Role, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.formula import HIDDEN_STAGE, Formula
from derive.symbolic.quantity import Expr, i, j, k


def _list_targets(topology: NetworkTopology, stage_name: StageName) -> list[Expr]:
    return [formula.target for formula in get_programs(topology).formulas if formula.stage.name == stage_name]


def subtract_change(topology: NetworkTopology) -> Iterator[Edit]:
    """With momentum, the change may also be written correctly and then subtracted."""
    yield substitute_values(UPDATE_STAGES, {RATE.symbol: -RATE.symbol})
    yield substitute_values(
        [StageName.UPDATE], {change: -change for change in _list_targets(topology, StageName.CHANGE)}
    )


def omit_rate(topology: NetworkTopology) -> Iterator[Edit]:
    yield substitute_values(UPDATE_STAGES, {RATE.symbol: Integer(1)})


def omit_input(topology: NetworkTopology) -> Iterator[Edit]:
    yield substitute_values(UPDATE_STAGES, {layer.x[i]: Integer(1) for layer in get_quantities(topology).layers})


def raise_true_class_only(topology: NetworkTopology) -> Iterator[Edit]:
    """Add to the true class's row of a multi-class perceptron, and leave the predicted class's row unchanged."""
    if topology.rule is Rule.PERCEPTRON and topology.layers[-1].activation is Activation.ARGMAX:
        yield replace_formulas(replace(topology, signal=Signal.TARGET), UPDATE_STAGES)


def freeze_bias(topology: NetworkTopology) -> Iterator[Edit]:
    """Its change may be computed and not used, or be written as 0."""
    yield edit_values(
        [StageName.UPDATE], lambda formula, value: formula.target if is_offset_formula(formula) else value
    )
    zeros = {layer.delta[j]: Integer(0) for layer in get_quantities(topology).layers}
    yield edit_values(
        (StageName.ACCUMULATE, StageName.CHANGE),
        lambda formula, value: value.xreplace(zeros) if is_offset_formula(formula) else value,
    )


def repeat_bias_update(topology: NetworkTopology) -> Iterator[Edit]:
    def repeat_term(formula: Formula, value: Expr) -> Expr:
        layer = get_layer(topology, formula)
        term = layer.delta[j] if formula.stage.name == StageName.ACCUMULATE else RATE.symbol
        count = layer.topology.input_count
        return value.xreplace({term: count * term}) if is_offset_formula(formula) and count > 1 else value

    yield edit_values((StageName.CHANGE, StageName.UPDATE), repeat_term)
    yield edit_values([StageName.ACCUMULATE], repeat_term)


def recompute_error(topology: NetworkTopology) -> Iterator[Edit]:
    """Repeat the forward pass after moving the weights on each input. The bias moves last, or first."""
    is_plain_online = not (topology.is_batch or topology.update_rule.optimizer.is_adaptive)
    if len(topology.layers) > 1 or not is_plain_online or topology.rule.traits.default_epochs:
        return

    def interleave_passes(is_bias_first: bool, kind: StepKind, formulas: Sequence[Formula]) -> Iterator[Formula]:
        updates = [formula for formula in formulas if formula.stage.name in UPDATE_STAGES]
        others = [formula for formula in formulas if formula not in updates]
        groups = [
            [
                replace(
                    formula.substitute_values({i: Integer(index)}), target=formula.target.xreplace({i: Integer(index)})
                )
                for formula in updates
                if not is_offset_formula(formula)
            ]
            for index in range(1, topology.layers[0].input_count + 1)
        ]
        groups.insert(0 if is_bias_first else len(groups), list(filter(is_offset_formula, updates)))
        yield from others
        for group_index, group in enumerate(filter(None, groups)):
            yield from (replace(formula, stage=HIDDEN_STAGE) for formula in others if group_index)
            yield from group

    yield from (partial(interleave_passes, is_bias_first) for is_bias_first in (False, True))


def use_stale_weights(topology: NetworkTopology) -> Iterator[Edit]:
    """Sum with the weights of one row ago, of the epoch's start or of the very start; or start each row afresh."""
    copies = {target: get_companion(target, Role.COPY) for target in _list_targets(topology, StageName.UPDATE)}
    saves = [Formula.from_value(HIDDEN_STAGE, copy, parameter) for parameter, copy in copies.items()]
    restores = [Formula.from_value(HIDDEN_STAGE, parameter, copy) for parameter, copy in copies.items()]
    stale_sum_edit = substitute_values([StageName.SUM], copies)

    def use_stale_sums(kind: StepKind, formulas: Sequence[Formula]) -> Iterable[Formula]:
        return formulas if kind is StepKind.PREDICTION else stale_sum_edit(kind, formulas)

    def save_after_forward_pass(kind: StepKind, formulas: Sequence[Formula]) -> list[Formula]:
        forward_count = sum(formula.stage.name in FORWARD_STAGES for formula in formulas)
        return [*formulas[:forward_count], *(() if kind is StepKind.PREDICTION else saves), *formulas[forward_count:]]

    if not topology.is_batch:
        yield chain_edits(use_stale_sums, save_after_forward_pass)
        yield chain_edits(
            use_stale_sums, lambda kind, formulas: [*formulas, *(saves if kind is StepKind.LAST_ROW else ())]
        )
        yield lambda kind, formulas: [*(() if kind is StepKind.PREDICTION else restores), *formulas]
    yield from (use_stale_sums, stale_sum_edit)
    if topology.hidden_error_uses is HiddenErrorWeights.OLD:
        weights = (layer.w[k, j] for layer in get_quantities(topology).layers)
        backward_copies = {weight: get_companion(weight, Role.COPY) for weight in weights}
        yield chain_edits(use_stale_sums, substitute_values([StageName.HIDDEN_DELTA], backward_copies))
