"""Validate the keys of `rnn` and `lstm`, and resolve their defaults."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from derive.engine.activations import Activation
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.interpreter import ALL_STEPS
from derive.engine.losses import Loss, resolve_loss
from derive.engine.schema_fields import create_key_error
from derive.engine.size import choose_worked_steps, count_step_lines, estimate_step_pages
from derive.errors import KeyPath
from derive.families.sequence.problem import (
    MAX_WIDTH,
    Rows,
    check_row_count,
    check_row_lengths,
    check_size,
    check_term_count,
    measure_inputs,
)
from derive.families.sequence.recurrent.backward import RATE
from derive.families.sequence.recurrent.forward import build_forward_program
from derive.families.sequence.recurrent.network import Gate, Layer, LayerShape, Network
from derive.families.sequence.recurrent.problem import RecurrentProblem
from derive.families.sequence.schema import GateSpec, LayerSpec, LstmSpec, RnnSpec
from derive.symbolic.quantity import QuantityRef

_DENSE_KEYS = ("weights", "bias", "activation")
_MAX_FULLY_WORKED_PAGES = 30  # a forward pass within it is worked in full by default


class _Table(NamedTuple):
    """The keys of one Layer, and where they are in the file."""

    spec: GateSpec
    key_path: KeyPath
    activation: Activation


def _reject_other_keys(spec: LayerSpec, allowed_keys: Collection[str], index: int, description: str) -> None:
    for key, value in spec:
        if value is not None and key not in allowed_keys:
            raise create_key_error(("layer", index, key), f"{description}, which takes {', '.join(allowed_keys)}.")


def _generate_recurrent_tables(spec: RnnSpec | LstmSpec) -> Iterator[_Table]:
    first = spec.layer[0]
    if isinstance(spec, RnnSpec):
        yield _Table(first, ("layer", 0), first.activation or Activation.TANH)
        return
    _reject_other_keys(first, (*Gate, "state", "cell"), 0, "the first layer is the LSTM")
    for gate in Gate:
        if (gate_spec := getattr(first, gate)) is None:
            raise create_key_error(("layer", 0, str(gate)), "give it as { weights, recurrent_weights, bias }.")
        yield _Table(gate_spec, ("layer", 0, str(gate)), gate.activation)


def _generate_dense_tables(spec: RnnSpec | LstmSpec) -> Iterator[_Table]:
    for index, layer in enumerate(spec.layer[1:], 1):
        _reject_other_keys(layer, _DENSE_KEYS, index, "each layer after the first is a dense layer")
        yield _Table(layer, ("layer", index), layer.activation or Activation.LINEAR)


def _measure_layer(table: _Table, is_trained: bool) -> LayerShape:
    """An omitted bias is 0, so it is left out of the lines unless it is trained."""
    spec, key_path = table.spec, (*table.key_path, "weights")
    if spec.weights is None:
        raise create_key_error(key_path, "this key is required. Give a row for each unit.")
    check_size(len(spec.weights), MAX_WIDTH, "rows", key_path)
    return LayerShape(len(spec.weights), table.activation, is_trained if spec.bias is None else spec.bias is not False)


def _bind_parameters(layer: Layer, table: _Table, network: Network) -> dict[QuantityRef, Fraction]:
    spec, key_path, (unit_count, input_count) = table.spec, table.key_path, layer.weights.shape
    source = "input" if layer.source is network.input else "unit of the layer before"
    check_row_lengths(spec.weights or (), input_count, source, (*key_path, "weights"))
    numbers = layer.weights.bind_values(spec.weights)
    if layer.recurrent_weights:
        check_row_count(spec.weights or (), network.hidden.shape[0], "a row for each unit", (*key_path, "weights"))
        rows, recurrent_path = spec.recurrent_weights or (), (*key_path, "recurrent_weights")
        check_row_count(rows, unit_count, "a row for each unit", recurrent_path)
        check_row_lengths(rows, unit_count, "unit", recurrent_path)
        numbers |= layer.recurrent_weights.bind_values(rows)
    if layer.bias:
        bias = spec.bias if isinstance(spec.bias, tuple) else (Fraction(0),)
        bias = bias * unit_count if len(bias) == 1 else bias
        check_row_count(bias, unit_count, "a number for each unit", (*key_path, "bias"))
        numbers |= layer.bias.bind_values(bias)
    return numbers


def _bind_states(spec: LayerSpec, network: Network) -> dict[QuantityRef, Fraction]:
    numbers: dict[QuantityRef, Fraction] = {}
    for key, state in network.states.items():
        entries = (Fraction(0),) * len(state.refs) if getattr(spec, key) is None else getattr(spec, key)
        check_row_count(entries, len(state.refs), "a number for each unit", ("layer", 0, key))
        numbers |= state.bind_values(entries)
    return numbers


def _check_activations(tables: Sequence[_Table], is_trained: bool) -> None:
    for table in tables:
        key_path, activation = (*table.key_path, "activation"), table.activation
        if activation is Activation.SOFTMAX and (table is not tables[-1] or table is tables[0]):
            raise create_key_error(key_path, "softmax is allowed only in the last layer, if that is a dense layer.")
        if is_trained and activation.definition.is_threshold:
            raise create_key_error(key_path, f"{activation} has no gradient. Use tanh, or remove `targets`.")


def _add_targets(network: Network, targets: Rows, loss: Loss | None) -> Network:
    key_path = ("data", "targets")
    if len(targets) != 1:
        check_row_count(targets, network.step_count, "one row for the last time step, or a row for each", key_path)
    check_row_lengths(targets, network.output.shape[0], "output", key_path)
    first_target_time = network.step_count - len(targets) + 1
    activation = network.dense_shapes[-1].activation if network.dense_shapes else None
    loss = resolve_loss(loss, activation, targets, "last dense layer")
    return replace(network, loss=loss, first_target_time=first_target_time)


def _choose_worked_steps(network: Network) -> int:
    program = build_forward_program(network, 1)
    line_count, page_count = count_step_lines(program), estimate_step_pages(program)
    if network.step_count * page_count <= _MAX_FULLY_WORKED_PAGES:
        return ALL_STEPS
    return choose_worked_steps(page_count, line_count)


def resolve_recurrent_problem(spec: RnnSpec | LstmSpec, name: str) -> RecurrentProblem:
    targets, rate, loss = (spec.data.targets, spec.rate, spec.loss) if isinstance(spec, RnnSpec) else (None,) * 3
    is_trained = targets is not None
    if not is_trained and (rate or loss):
        raise create_key_error(("rate" if rate else "loss",), "it is for training, which needs `targets` under [data].")
    if not spec.layer:
        raise create_key_error(("layer",), "expected at least one [[layer]], but got none.")
    recurrent_tables, dense_tables = list(_generate_recurrent_tables(spec)), list(_generate_dense_tables(spec))
    tables = recurrent_tables + dense_tables
    _check_activations(tables, is_trained)
    network = Network(
        *measure_inputs(spec.data.inputs),
        tuple(_measure_layer(table, is_trained) for table in recurrent_tables),
        tuple(_measure_layer(table, is_trained) for table in dense_tables),
    )
    numbers = {**_bind_parameters(layer, table, network) for layer, table in zip(network.layers, tables, strict=True)}
    check_term_count(network.step_count * len(numbers) * (3 if is_trained else 1))
    numbers |= _bind_states(spec.layer[0], network) | network.get_history(network.input).bind_values(spec.data.inputs)
    if targets is not None:
        network = _add_targets(network, targets, loss)
        numbers |= network.targets.bind_values(targets) | (RATE.bind_values(rate) if rate else {})
    common_fields = spec.resolve_common_fields(name, ArithmeticMode.HAND, _choose_worked_steps(network))
    return RecurrentProblem(**common_fields, numbers=frozendict(numbers), network=network)
