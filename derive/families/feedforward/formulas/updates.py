"""The formulas that update a layer's parameters in proportion to a signal."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from derive.engine.optimizers.formulas import OptimizerVariable, UpdateTarget, generate_update_formulas
from derive.families.feedforward.formulas.stages import OPTIMIZER_STAGES, NetworkFormula, StageName, get_stage
from derive.families.feedforward.options import ParameterMode, UpdateMode
from derive.families.feedforward.quantities import (
    OPTIMIZER_SYMBOLS,
    ROW_COUNT,
    LayerQuantities,
    Role,
    get_network_quantity,
)
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.formula import Formula
from derive.symbolic.quantity import Expr, QuantityKind, get_ref, i, j


def _list_directions(layer: LayerQuantities, signal: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Yield each trained parameter with its direction of change: the signal times the input that it carries."""
    yield layer.w[j, i], signal * layer.x[i]
    if layer.topology.bias is ParameterMode.TRAINED:
        yield layer.b[j], signal
    if layer.topology.threshold is ParameterMode.TRAINED:
        yield layer.theta[j], -signal


def get_companion(parameter: Expr, role: Role, kind: QuantityKind = QuantityKind.STATE) -> Expr:
    """Return the element of a companion quantity that belongs to the element `parameter`."""
    return get_network_quantity(get_ref(parameter)).create_companion(role, kind)[parameter.indices]


def _get_variable(parameter: Expr, variable: OptimizerVariable) -> Expr:
    return get_companion(parameter, Role(variable), variable.kind)


def _list_descent_formulas(
    topology: NetworkTopology, directions: dict[Expr, Expr], guard: tuple[Expr, ...]
) -> Iterator[Formula]:
    gradients = {parameter: -direction for parameter, direction in directions.items()}
    if topology.shows_gradient and not topology.update_rule.optimizer.is_adaptive:  # which always shows it
        for parameter, gradient in gradients.items():
            gradients[parameter] = _get_variable(parameter, OptimizerVariable.GRADIENT)
            yield Formula.from_value(OPTIMIZER_STAGES.gradient, gradients[parameter], gradient)
    targets = [
        UpdateTarget(parameter, gradient, partial(_get_variable, parameter))
        for parameter, gradient in gradients.items()
    ]
    yield from generate_update_formulas(topology.update_rule, targets, OPTIMIZER_SYMBOLS, OPTIMIZER_STAGES, guard)


def list_update_formulas(
    topology: NetworkTopology, layer: LayerQuantities, signal: Expr, guard: tuple[Expr, ...] = ()
) -> Iterator[NetworkFormula]:
    directions = dict(_list_directions(layer, signal))
    if topology.is_batch:
        stage = get_stage(StageName.ACCUMULATE, layer.label_number)
        totals = {parameter: get_companion(parameter, Role.TOTAL) for parameter in directions}
        yield from (
            NetworkFormula.from_value(stage, total, total + directions[p], guard=guard) for p, total in totals.items()
        )
        is_mean = topology.update is UpdateMode.BATCH_MEAN
        directions = {parameter: total / ROW_COUNT.symbol if is_mean else total for parameter, total in totals.items()}
    for formula in _list_descent_formulas(topology, directions, () if topology.is_batch else guard):
        stage = replace(formula.stage, layer=layer.label_number)
        yield NetworkFormula(
            stage, formula.target, formula.cases, guard=formula.guard, is_end_of_epoch=topology.is_batch
        )
