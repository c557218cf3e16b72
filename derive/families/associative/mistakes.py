"""The mistakes that learners make in storage and recall."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sympy import Indexed, Rational

from derive.engine.mistakes import (
    Mistake,
    MistakeKind,
    PlanEdit,
    combine_mistakes,
    edit_formulas,
    edit_stage,
    edit_stage_values,
    substitute_in_stages,
)
from derive.families.associative.formulas import (
    ENERGY_CHANGE,
    ENERGY_STAGE,
    SUM,
    TRANSFER,
    WEIGHTS,
    generate_update_formulas,
    generate_weight_formulas,
)
from derive.families.associative.network import Network, Side
from derive.families.associative.patterns import Coding
from derive.families.associative.schema import Diagonal, TieRule, UpdateMode, WeightScale
from derive.symbolic.formula import Formula
from derive.symbolic.quantity import Expr, get_quantity, i, j


def _edit_storage(network: Network, **options: Any) -> PlanEdit:
    """Create an edit that computes the weights as a network with other `options` does."""

    def replace_weights(formulas: Sequence[Formula]) -> Iterable[Formula]:
        other_formulas = [formula for formula in formulas if formula.stage != WEIGHTS]
        if len(other_formulas) == len(formulas):
            return formulas
        return [*other_formulas, *generate_weight_formulas(replace(network, **options))]

    return edit_formulas(replace_weights)


def _edit_recall(network: Network, **options: Any) -> PlanEdit:
    """Create an edit that updates the units as a network with other `options` does."""

    def replace_updates(formulas: Sequence[Formula]) -> Iterable[Formula]:
        sums = [formula.quantity for formula in formulas if formula.stage == SUM]
        if not sums:
            return formulas
        side = Side.INPUTS if sums[-1] is network.layers[0].sums else Side.TARGETS
        other_formulas = (formula for formula in formulas if formula.stage not in (SUM, TRANSFER, ENERGY_CHANGE))
        return [*generate_update_formulas(replace(network, **options), side), *other_formulas]

    return edit_formulas(replace_updates)


def _transpose_weights(network: Network, expression: Expr) -> Expr:
    elements = (element for element in expression.atoms(Indexed) if get_quantity(element) is network.weights)
    return expression.xreplace({element: network.weights[element.indices[::-1]] for element in elements})


def _generate_hopfield_mistakes(network: Network) -> Iterator[Mistake]:
    if network.diagonal is Diagonal.ZERO:
        yield Mistake("hopfield_diagonal_kept", _edit_storage(network, diagonal=Diagonal.KEEP))
    else:
        edit = _edit_storage(network, diagonal=Diagonal.ZERO)
        yield Mistake("hopfield_diagonal_zeroed", edit, MistakeKind.CONVENTION)
    if network.update_mode is UpdateMode.ASYNCHRONOUS:
        yield Mistake("hopfield_synchronous", _edit_recall(network, update_mode=UpdateMode.SYNCHRONOUS))
        yield Mistake("hopfield_order", _edit_recall(network, order=tuple(sorted(network.order))))
    else:
        yield Mistake("hopfield_asynchronous", _edit_recall(network, update_mode=UpdateMode.ASYNCHRONOUS))
    for scale in set(WeightScale) - {network.weight_scale}:
        yield Mistake("hopfield_scale", _edit_storage(network, weight_scale=scale), MistakeKind.CONVENTION)
    if network.has_external_input:
        yield Mistake("hopfield_no_external_input", _edit_recall(network, has_external_input=False))
    yield Mistake("energy_half", edit_stage_values(ENERGY_STAGE, lambda energy: 2 * energy))


def generate_mistakes(network: Network) -> Iterator[Mistake]:
    if network.is_bidirectional:
        yield Mistake("energy_half", edit_stage_values(ENERGY_STAGE, lambda energy: Rational(1, 2) * energy))
    else:
        yield from _generate_hopfield_mistakes(network)
    yield Mistake("energy_sign", edit_stage_values(ENERGY_STAGE, lambda energy: -energy))
    for tie_rule in TieRule:
        if tie_rule is not network.tie_rule:
            yield Mistake("tie", _edit_recall(network, tie_rule=tie_rule), MistakeKind.CONVENTION)
    for coding in set(Coding) - {network.coding}:
        yield Mistake("zero_one", _edit_recall(network, coding=coding))
    if network.coding is Coding.BINARY:
        yield Mistake("memory_not_bipolar", _edit_storage(network, coding=Coding.BIPOLAR))
    if network.sizes[0] == network.sizes[-1]:
        yield from _generate_transposition_mistakes(network)


def _generate_transposition_mistakes(network: Network) -> Iterator[Mistake]:
    in_recall = Mistake("memory_transposed", edit_stage_values(SUM, lambda total: _transpose_weights(network, total)))
    if network.is_bidirectional and network.pattern_count:
        # A textbook that has a row for each input unit transposes the weights in storage and in recall.
        in_storage = Mistake(in_recall.name, substitute_in_stages([WEIGHTS.name], {i: j, j: i}), MistakeKind.CONVENTION)
        yield replace(in_storage, edit_plan=combine_mistakes([in_storage, in_recall]).edit_plan)
        yield in_storage
    if network.is_bidirectional:

        def transpose_return_weights(formula: Formula) -> Formula:
            is_return = formula.quantity is network.layers[0].sums
            return formula.map_values(lambda total: _transpose_weights(network, total)) if is_return else formula

        yield Mistake("bam_not_transposed", edit_stage(SUM, transpose_return_weights))
    yield in_recall
