"""The shape of a recurrent network, and its quantities."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.families.sequence.notation import SequenceQuantity
from derive.symbolic.quantity import QuantityKind


class Gate(StrEnum):
    """The weighted parts of an LSTM cell. The value is the key in a problem file."""

    FORGET = "forget"
    INPUT = "input"
    CANDIDATE = "candidate"
    OUTPUT = "output"

    @property
    def activation(self) -> Activation:
        return Activation.TANH if self is Gate.CANDIDATE else Activation.SIGMOID


_GATE_LETTERS = {Gate.FORGET: "f", Gate.INPUT: "i", Gate.CANDIDATE: "g", Gate.OUTPUT: "o"}


class Layer(NamedTuple):
    """Weighted sums and their activation: the recurrent layer, one gate of an LSTM, or a dense layer."""

    source: SequenceQuantity
    weights: SequenceQuantity
    recurrent_weights: SequenceQuantity | None
    bias: SequenceQuantity | None
    activation: Activation
    sum: SequenceQuantity  # the same as `output` if the activation is linear
    output: SequenceQuantity
    delta: SequenceQuantity
    gate: Gate | None = None
    number: int = 0  # printed beside the labels of its lines, if there are several dense layers

    @property
    def parameters(self) -> dict[str, SequenceQuantity]:
        """The parameters by their key in a problem file."""
        by_key = {"weights": self.weights, "recurrent_weights": self.recurrent_weights, "bias": self.bias}
        return {key: parameter for key, parameter in by_key.items() if parameter}


class LayerShape(NamedTuple):
    unit_count: int
    activation: Activation
    has_bias: bool


def create_vector(name: str, size: int, kind: QuantityKind = QuantityKind.INTERMEDIATE) -> SequenceQuantity:
    return SequenceQuantity(name, (size,), kind, name, time_offset=0)


def _create_layer(source: SequenceQuantity, output: SequenceQuantity, shape: LayerShape, label: str) -> Layer:
    """Create a layer with recurrent weights. `label` distinguishes its names and symbols from those of others."""

    def create_quantity(name: str, *sizes: int, is_parameter: bool = True) -> SequenceQuantity:
        return SequenceQuantity(
            f"{name}{label}_" if label else name,
            (shape.unit_count, *sizes),
            QuantityKind.PARAMETER if is_parameter else QuantityKind.INTERMEDIATE,
            r"\delta" if name == "delta" else name,
            label=label,
            time_offset=None if is_parameter else 0,
        )

    output = replace(output, is_discrete=shape.activation.definition.is_threshold)
    return Layer(
        source,
        create_quantity("w", *source.shape),
        create_quantity("u", shape.unit_count),
        create_quantity("b") if shape.has_bias else None,
        shape.activation,
        output if shape.activation is Activation.LINEAR else create_quantity("z", is_parameter=False),
        output,
        create_quantity("delta", is_parameter=False),
    )


@dataclass(frozen=True)
class Network:
    step_count: int
    input_count: int
    recurrent_shapes: tuple[LayerShape, ...]  # one, or one for each Gate
    dense_shapes: tuple[LayerShape, ...]
    loss: Loss | None = None  # None without targets
    first_target_time: int = 1  # each time step from this one has a target

    @property
    def is_lstm(self) -> bool:
        return len(self.recurrent_shapes) > 1

    @cached_property
    def input(self) -> SequenceQuantity:
        return create_vector("x", self.input_count, QuantityKind.INPUT)

    @cached_property
    def hidden(self) -> SequenceQuantity:
        unit_count, activation, _ = self.recurrent_shapes[0]
        state = create_vector("h", unit_count, QuantityKind.STATE)
        return replace(state, is_discrete=activation.definition.is_threshold)

    @cached_property
    def cell(self) -> SequenceQuantity:
        return create_vector("c", self.hidden.shape[0], QuantityKind.STATE)

    @property
    def states(self) -> dict[str, SequenceQuantity]:
        """The carried vectors, by the key of their initial value."""
        return {"cell": self.cell, "state": self.hidden} if self.is_lstm else {"state": self.hidden}

    @cached_property
    def recurrent_layers(self) -> tuple[Layer, ...]:
        if not self.is_lstm:
            return (_create_layer(self.input, self.hidden, self.recurrent_shapes[0], ""),)
        return tuple(
            _create_layer(self.input, create_vector(letter, shape.unit_count), shape, letter)._replace(gate=gate)
            for (gate, letter), shape in zip(_GATE_LETTERS.items(), self.recurrent_shapes, strict=True)
        )

    @cached_property
    def dense_layers(self) -> tuple[Layer, ...]:
        layers, source, last_number = [], self.hidden, len(self.dense_shapes) + 1
        for number, shape in enumerate(self.dense_shapes, 2):
            output, label = create_vector("y", shape.unit_count), "y" if number == last_number else str(number)
            if number < last_number:
                output = replace(output, name=f"a{number}_", latex="a", label=label)
            layer = _create_layer(source, output, shape, label)
            layers.append(layer._replace(recurrent_weights=None, number=number if last_number > 2 else 0))
            source = layer.output
        return tuple(layers)

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self.recurrent_layers + self.dense_layers

    @property
    def output(self) -> SequenceQuantity:
        return self.dense_layers[-1].output if self.dense_layers else self.hidden

    @cached_property
    def target(self) -> SequenceQuantity:
        return create_vector("d", self.output.shape[0], QuantityKind.INPUT)

    @cached_property
    def targets(self) -> SequenceQuantity:
        """The matrix with a row for each time step that has a target."""
        time_offset = self.first_target_time - 1
        return replace(self.target.create_history(self.step_count - time_offset), time_offset=time_offset)

    @cached_property
    def forward_vectors(self) -> tuple[SequenceQuantity, ...]:
        """The vectors that a time step computes, in working order."""
        recurrent, dense = (
            [*(layer.sum, layer.output) for layer in layers] for layers in (self.recurrent_layers, self.dense_layers)
        )
        return tuple(dict.fromkeys([*recurrent, *self.states.values(), *dense]))

    def get_history(self, vector: SequenceQuantity) -> SequenceQuantity:
        return vector.create_history(self.step_count)
