"""Mistakes in the error and in the error terms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sympy import Integer

from derive.engine.activations import Activation
from derive.families.feedforward.formulas.stages import StageName
from derive.families.feedforward.mistakes.edits import (
    DELTA_STAGES,
    Edit,
    StepKind,
    edit_values,
    get_layer,
    replace_formulas,
    substitute_values,
)
from derive.families.feedforward.quantities import Role, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.formula import HIDDEN_STAGE, Case, Formula
from derive.symbolic.quantity import j, k


def reverse_error(topology: NetworkTopology) -> Iterator[Edit]:
    yield edit_values([StageName.ERROR], lambda formula, value: -value)


def omit_derivative(topology: NetworkTopology) -> Iterator[Edit]:
    linear_topology = topology.replace_layers(activation=Activation.LINEAR, has_gain=False)
    for stage_names in (DELTA_STAGES, [StageName.DELTA], [StageName.HIDDEN_DELTA]):
        if topology.rule.traits.is_gradient:
            yield replace_formulas(linear_topology, stage_names)


def omit_gain(topology: NetworkTopology) -> Iterator[Edit]:
    """Leave the gain out of the derivative; or out of the forward pass too."""
    gains = {layer.gain.symbol: Integer(1) for layer in get_quantities(topology).layers}
    yield substitute_values(DELTA_STAGES, gains)
    yield substitute_values(list(StageName), gains)


def omit_outgoing_weight(topology: NetworkTopology) -> Iterator[Edit]:
    layers = get_quantities(topology).layers
    yield substitute_values([StageName.HIDDEN_DELTA], {layer.w[k, j]: Integer(1) for layer in layers})


def pass_error_back(topology: NetworkTopology) -> Iterator[Edit]:
    """Use the error for the output's δ in the last hidden layer; or also pass it on through every layer."""
    network = get_quantities(topology)
    yield substitute_values([StageName.HIDDEN_DELTA], {network.output.delta[k]: network.e[k]})
    errors = {layer: layer.delta.create_companion(Role.COPY) for layer in network.layers} | {network.output: network.e}
    error_formulas = {
        layer.delta[j]: Formula.from_value(
            HIDDEN_STAGE, errors[layer][j], next_layer.sum_over_units(next_layer.w[k, j] * errors[next_layer][k])
        )
        for layer, next_layer in pairwise(network.layers)
    }

    def pass_through_layers(kind: StepKind, formulas: Sequence[Formula]) -> Iterator[Formula]:
        for formula in formulas:
            if formula.target in error_formulas:
                yield error_formulas[formula.target]
                formula = formula.substitute_values({layer.delta[k]: error[k] for layer, error in errors.items()})
            yield formula

    if len(network.layers) > 2:
        yield pass_through_layers


def take_slope_of_sum(topology: NetworkTopology) -> Iterator[Edit]:
    """Compute the slope as S(1 − S) in place of y(1 − y), and likewise for the other activations."""
    layers = [
        layer for layer in get_quantities(topology).layers if layer.topology.activation.definition.slope_from_output
    ]
    for stage_names in (DELTA_STAGES, [StageName.HIDDEN_DELTA]):
        yield substitute_values(stage_names, {layer.y[j]: layer.S[j] for layer in layers})


def read_slope_from_output(topology: NetworkTopology) -> Iterator[Edit]:
    """Choose a piecewise linear function's piece by its output in place of its sum, which is equally correct."""

    def edit_conditions(formula: Formula) -> Formula:
        layer = get_layer(topology, formula)
        swap = {layer.get_argument(): layer.y[j]}
        cases = (Case(case.value, tuple(test.xreplace(swap) for test in case.condition)) for case in formula.cases)
        return replace(formula, cases=tuple(cases))

    yield lambda kind, formulas: (edit_conditions(f) if f.stage.name == StageName.SLOPE else f for f in formulas)
