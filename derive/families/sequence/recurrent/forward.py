"""The formulas of one time step. The index j is a unit, and k an entry of the vector that it reads."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from sympy import Add, Sum, tanh

from derive.engine.activations import Activation
from derive.engine.unit_formulas import create_activation_formula
from derive.families.sequence.notation import SequenceQuantity
from derive.families.sequence.recurrent.network import Gate, Layer, Network
from derive.symbolic.formula import HIDDEN_STAGE, Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, j, k

SUM = Stage("sum", "role.sum", "sum", 2)
STATE = Stage("state", "sequence.stage.hidden", "hidden", 2)
CELL = Stage("cell", "sequence.stage.cell", "cell", 2)
DENSE_SUM = Stage("dense_sum", "sequence.stage.dense_sum", "sum")
OUTPUT = Stage("output", "sequence.stage.output", "output")
GATE_SUMS = {gate: Stage(f"{gate}_sum", f"sequence.stage.{gate}_gate", "sum") for gate in Gate}
GATES = {gate: Stage(f"{gate}_gate", f"sequence.stage.{gate}_gate", "gates") for gate in Gate}


def _create_weighted_sum(layer: Layer, network: Network) -> Expr:
    pairs = ((layer.weights, layer.source), (layer.recurrent_weights, network.hidden.shift_time(-1)))
    terms = [Sum(weights[j, k] * source[k], (k, 1, *source.shape)) for weights, source in pairs if weights]
    return Add(*terms, *([layer.bias[j]] if layer.bias else []))


def _generate_layer_formulas(layer: Layer, network: Network, sum_stage: Stage, stage: Stage) -> Iterator[Formula]:
    sum_stage, stage = (replace(member, layer=layer.number) for member in (sum_stage, stage))
    is_linear = layer.activation is Activation.LINEAR
    yield Formula.from_value(stage if is_linear else sum_stage, layer.sum[j], _create_weighted_sum(layer, network))
    if not is_linear:
        yield create_activation_formula(stage, layer.activation, layer.output[j], layer.sum[j], k)


def generate_history_copies(network: Network, vectors: Iterable[SequenceQuantity], time: int) -> Iterator[Formula]:
    return (Formula.from_value(HIDDEN_STAGE, network.get_history(vector)[time, j], vector[j]) for vector in vectors)


def _generate_step_formulas(network: Network, time: int) -> Iterator[Formula]:
    if time > 1:  # the initial states are inputs of the first step, because a copy is rounded
        for state in network.states.values():
            yield Formula.from_value(HIDDEN_STAGE, state.shift_time(-1)[j], state[j])
        yield from generate_history_copies(network, [network.hidden.shift_time(-1)], time)
    for layer in network.recurrent_layers:
        stages = (GATE_SUMS[layer.gate], GATES[layer.gate]) if layer.gate else (SUM, STATE)
        yield from _generate_layer_formulas(layer, network, *stages)
    if network.is_lstm:
        forget_gate, input_gate, candidate, output_gate = (layer.output[j] for layer in network.recurrent_layers)
        cell = network.cell
        yield Formula.from_value(CELL, cell[j], forget_gate * cell.shift_time(-1)[j] + input_gate * candidate)
        yield Formula.from_value(STATE, network.hidden[j], output_gate * tanh(cell[j]))
    for layer in network.dense_layers:
        yield from _generate_layer_formulas(layer, network, DENSE_SUM, OUTPUT)
    yield from generate_history_copies(network, network.forward_vectors, time)


@lru_cache(maxsize=256)
def build_forward_program(network: Network, time: int) -> Program:
    return Program(_generate_step_formulas(network, time))
