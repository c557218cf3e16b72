"""The formulas of one training step under each rule, in working order, and the programs compiled from them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

from sympy import Ne, evaluate

from derive.engine.optimizers.settings import Optimizer
from derive.families.feedforward.formulas.forward import build_loss, list_forward_formulas
from derive.families.feedforward.formulas.gradient import list_hidden_delta_formulas, list_output_delta_formulas
from derive.families.feedforward.formulas.stages import LOSS_AFTER_STAGE, NetworkFormula, StageName, get_stage
from derive.families.feedforward.formulas.updates import list_update_formulas
from derive.families.feedforward.options import HiddenErrorWeights, Rule, Signal
from derive.families.feedforward.quantities import UPDATE_COUNT, NetworkQuantities, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.formula import HIDDEN_STAGE, Case
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, QuantityKind, QuantityRef, j

type Formulas = Iterator[NetworkFormula]


def _get_signal(topology: NetworkTopology, network: NetworkQuantities) -> Expr:
    return {Signal.ERROR: network.e, Signal.TARGET: network.t, Signal.OUTPUT: network.output.y}[topology.signal][j]


def _list_perceptron_formulas(topology: NetworkTopology, network: NetworkQuantities) -> Formulas:
    """On a mistake, move the weights by rate × signal × input."""
    return list_update_formulas(topology, network.output, _get_signal(topology, network), (Ne(network.e[j], 0),))


def _list_hebb_formulas(topology: NetworkTopology, network: NetworkQuantities) -> Formulas:
    """After every row, move the weights by rate × signal × input."""
    return list_update_formulas(topology, network.output, _get_signal(topology, network))


def _list_delta_formulas(topology: NetworkTopology, network: NetworkQuantities) -> Formulas:
    """Descend the gradient of the loss. The error terms flow from the output layer back to the first."""
    yield build_loss(topology.loss, network)
    if topology.update_rule.optimizer is Optimizer.ADAM:
        count = UPDATE_COUNT.symbol
        yield NetworkFormula(HIDDEN_STAGE, count, (Case(count + 1),), is_end_of_epoch=topology.is_batch)
    layers, postponed_updates = network.layers[::-1], list[NetworkFormula]()
    for layer, next_layer in zip(layers, [None, *layers], strict=False):
        if next_layer:
            yield from list_hidden_delta_formulas(layer, next_layer)
        else:
            yield from list_output_delta_formulas(topology.loss, network)
        # The true gradient needs every δ from the old weights, so the updates wait until all are known.
        if topology.hidden_error_uses is HiddenErrorWeights.OLD:
            postponed_updates += list_update_formulas(topology, layer, layer.delta[j])
        else:
            yield from list_update_formulas(topology, layer, layer.delta[j])
    yield from postponed_updates


def _list_backprop_formulas(topology: NetworkTopology, network: NetworkQuantities) -> Formulas:
    """Descend the gradient, then repeat the forward pass to show what the step achieved."""
    yield from _list_delta_formulas(topology, network)
    repeated = get_quantities(topology, is_after_update=True)
    for formula in (*list_forward_formulas(repeated, True), build_loss(topology.loss, repeated)):
        stage = LOSS_AFTER_STAGE if formula.quantity is repeated.E else get_stage(StageName.AFTER)
        yield replace(formula, stage=stage, is_display_only=True, is_end_of_epoch=topology.is_batch)


_LEARNING_FORMULAS: dict[Rule, Callable[[NetworkTopology, NetworkQuantities], Formulas]] = {
    Rule.PERCEPTRON: _list_perceptron_formulas,
    Rule.FORWARD: lambda topology, network: iter(()),
    Rule.HEBB: _list_hebb_formulas,
    Rule.DELTA: _list_delta_formulas,
    Rule.BACKPROP: _list_backprop_formulas,
}


class StepPrograms:
    """The programs of one topology."""

    def __init__(self, topology: NetworkTopology) -> None:
        self.topology, network = topology, get_quantities(topology)
        with evaluate(False):
            forward_formulas = tuple(list_forward_formulas(network, topology.has_targets))
            self.formulas = (*forward_formulas, *_LEARNING_FORMULAS[topology.rule](topology, network))
        self.prediction, self.last_row = Program(forward_formulas), Program(self.formulas)
        row_formulas = (formula for formula in self.formulas if not formula.is_end_of_epoch)
        self.other_row = Program(row_formulas) if topology.is_batch else self.last_row

    def list_assigned_refs(self, *stage_names: StageName) -> tuple[QuantityRef, ...]:
        return tuple(*f.quantity.refs for f in self.formulas if f.stage.name in stage_names)

    @cached_property
    def carried_refs(self) -> tuple[QuantityRef, ...]:
        """What one step passes to the next: trained parameters, batch totals and the optimizer's state."""
        return tuple(*f.quantity.refs for f in self.formulas if f.quantity.kind is not QuantityKind.INTERMEDIATE)

    @cached_property
    def total_refs(self) -> tuple[QuantityRef, ...]:
        """What restarts from 0 in each epoch."""
        return self.list_assigned_refs(StageName.ACCUMULATE)

    @cached_property
    def trained_refs(self) -> list[QuantityRef]:
        """The trained parameters, layer by layer and unit by unit."""
        updated_refs = set(self.list_assigned_refs(StageName.UPDATE))
        return [ref for ref in get_quantities(self.topology).list_parameters() if ref in updated_refs]


get_programs = lru_cache(maxsize=128)(StepPrograms)
