"""Mistakes in the forward pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sympy import Integer, Sum

from derive.engine.activations import Activation
from derive.families.feedforward.formulas.forward import build_transfer
from derive.families.feedforward.formulas.gradient import get_slope
from derive.families.feedforward.formulas.stages import StageName
from derive.families.feedforward.mistakes.edits import (
    DELTA_STAGES,
    Edit,
    StepKind,
    chain_edits,
    generate_forward_edits,
    get_layer,
    substitute_values,
)
from derive.families.feedforward.options import ParameterMode
from derive.families.feedforward.quantities import Role, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.formula import HIDDEN_STAGE, Formula
from derive.symbolic.quantity import Expr, i, j, k


def _remove_bias(topology: NetworkTopology, formula: Formula, value: Expr) -> Expr:
    return value.xreplace({get_layer(topology, formula).b[j]: Integer(0)})


def omit_bias(topology: NetworkTopology) -> Iterator[Edit]:
    return generate_forward_edits({Role.SUM: partial(_remove_bias, topology)})


def add_bias_after_activation(topology: NetworkTopology) -> Iterator[Edit]:
    def add_bias(formula: Formula, value: Expr) -> Expr:
        layer = get_layer(topology, formula)
        return value if layer.topology.bias is ParameterMode.ABSENT else value + layer.b[j]

    return generate_forward_edits({Role.SUM: partial(_remove_bias, topology), Role.OUTPUT: add_bias})


def repeat_activation(topology: NetworkTopology) -> Iterator[Edit]:
    """Apply it twice in the slope, as f(y)(1 − f(y)) for y(1 − y); or twice in the forward pass."""
    layers = get_quantities(topology).layers
    definitions = {layer.number: layer.topology.activation.definition for layer in layers}
    functions = {
        number: definition.function
        for number, definition in definitions.items()
        if definition.function and not definition.is_rational and not definition.is_coupled
    }
    curved_layers = (layer for layer in layers if layer.number in functions and get_slope(layer).has(layer.y[j]))
    yield substitute_values(DELTA_STAGES, {layer.y[j]: functions[layer.number](layer.y[j]) for layer in curved_layers})

    def apply_again(formula: Formula, value: Expr) -> Expr:
        layer = get_layer(topology, formula)
        return value.xreplace({layer.S[j]: functions[layer.number](layer.S[j])}) if layer.number in functions else value

    yield from generate_forward_edits({Role.OUTPUT: apply_again})


def _insert_before_error(new_formula: Formula, kind: StepKind, formulas: Sequence[Formula]) -> Iterator[Formula]:
    for formula in formulas:
        yield from (new_formula, formula) if formula.stage.name == StageName.ERROR else (formula,)


def threshold_output(topology: NetworkTopology) -> Iterator[Edit]:
    """Take Adaline's error from the class, whether or not the class is written as the output."""
    if not topology.rule.traits.is_gradient or [layer.activation for layer in topology.layers] != [Activation.LINEAR]:
        return
    for activation, tie in ((Activation.SIGN, 1), (Activation.SIGN, -1), (Activation.STEP, 1), (Activation.STEP, 0)):
        layer = get_quantities(topology.replace_layers(activation=activation, at_threshold=tie)).output
        transfer, unwritten_class = build_transfer(layer), layer.y.create_companion(Role.COPY)[j]
        yield partial(_replace_transfer, transfer)
        yield chain_edits(
            partial(_insert_before_error, replace(transfer, stage=HIDDEN_STAGE, target=unwritten_class)),
            substitute_values([StageName.ERROR], {layer.y[j]: unwritten_class}),
        )


def _replace_transfer(transfer: Formula, kind: StepKind, formulas: Sequence[Formula]) -> Iterator[Formula]:
    return (transfer if formula.stage.name == StageName.TRANSFER else formula for formula in formulas)


def swap_indices(topology: NetworkTopology) -> Iterator[Edit]:
    """Transpose a square matrix, forward or backward; or cross the two inputs of the first layer, or of each layer."""
    layers = get_quantities(topology).layers
    square_layers = [layer for layer in layers if layer.topology.unit_count == layer.topology.input_count > 1]
    forward_swaps = {layer.w[j, i]: layer.w[i, j] for layer in square_layers}
    backward_edit = substitute_values([StageName.HIDDEN_DELTA], {own.w[k, j]: own.w[j, k] for own in square_layers})
    for edit in generate_forward_edits({Role.SUM: lambda formula, value: value.xreplace(forward_swaps)}):
        yield from (edit, chain_edits(edit, backward_edit))
    yield backward_edit

    def cross_inputs(max_layer_number: int, formula: Formula, value: Expr) -> Expr:
        layer = get_layer(topology, formula)
        if layer.topology.input_count != 2 or layer.number > max_layer_number:
            return value
        return value.xreplace(dict.fromkeys(value.atoms(Sum), layer.w[j, 1] * layer.x[2] + layer.w[j, 2] * layer.x[1]))

    for max_layer_number in (1, len(layers)):
        yield from generate_forward_edits({Role.SUM: partial(cross_inputs, max_layer_number)})
