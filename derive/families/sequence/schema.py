"""The keys of `rnn`, `lstm` and `attention` problems, as written."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import (
    Bias,
    Flag,
    NumberRows,
    Numbers,
    Positive,
    Schema,
    convert_to_bounded_list,
    convert_to_list,
    convert_to_rows,
    validate_choice,
)

MAX_LAYER_COUNT = 5
_ACTIVATIONS = [activation for activation in Activation if activation is not Activation.ARGMAX]


def _convert_to_sequence(value: object) -> list[Any]:
    """Convert a matrix to a list of rows. A flat list has one number for each row."""
    return convert_to_rows([convert_to_list(row) for row in convert_to_bounded_list(value)])


SequenceRows = Annotated[tuple[Numbers, ...], BeforeValidator(_convert_to_sequence)]
Layers = BeforeValidator(lambda value: convert_to_bounded_list(value, MAX_LAYER_COUNT))


class InputSpec(Schema):
    inputs: SequenceRows = Field(description="A row for each time step or token.")


class TrainingDataSpec(InputSpec):
    targets: SequenceRows | None = Field(
        default=None, description="A row for each time step, or one row for the last time step."
    )


class GateSpec(Schema):
    weights: NumberRows | None = Field(default=None, description="A row for each unit, and a column for each input.")
    recurrent_weights: NumberRows | None = Field(
        default=None, description="A row for each unit, and a column for each entry of the previous hidden state."
    )
    bias: Bias | None = Field(default=None, description="A number for each unit, or false.")


class LayerSpec(GateSpec):
    activation: Annotated[Activation, validate_choice(_ACTIVATIONS)] | None = Field(
        default=None, description="By default tanh in the recurrent layer, and linear in a dense one."
    )
    state: Numbers | None = Field(default=None, description="The initial hidden state. By default zeros.")


class LstmLayerSpec(LayerSpec):
    forget: GateSpec | None = Field(default=None, description="The forget gate.")
    input: GateSpec | None = Field(default=None, description="The input gate.")
    candidate: GateSpec | None = Field(default=None, description="The candidate for the cell state.")
    output: GateSpec | None = Field(default=None, description="The output gate.")
    cell: Numbers | None = Field(default=None, description="The initial cell state. By default zeros.")


class RnnSpec(ProblemSpec):
    data: TrainingDataSpec = Field(description="The sequence.")
    layer: Annotated[tuple[LayerSpec, ...], Layers] = Field(description="The recurrent layer, then dense layers.")
    rate: Positive | None = Field(default=None, description="The learning rate. Without it no weight is updated.")
    loss: Annotated[Loss, validate_choice(Loss)] | None = Field(default=None, description="The error function.")


class LstmSpec(ProblemSpec):
    data: InputSpec = Field(description="The sequence.")
    layer: Annotated[tuple[LstmLayerSpec, ...], Layers] = Field(description="The LSTM layer, then dense layers.")


class AttentionOptions(Schema):
    scaled: Flag | None = Field(default=None, description="Divide the scores by √d. By default true.")
    causal: Flag | None = Field(default=None, description="Mask the tokens that follow the query. By default false.")


class AttentionLayerSpec(AttentionOptions):
    query: NumberRows = Field(description="A row for each entry of a query, and a column for each input.")
    key: NumberRows = Field(description="A row for each entry of a key, and a column for each input.")
    value: NumberRows = Field(description="A row for each entry of a value, and a column for each input.")


class AttentionSpec(AttentionOptions, ProblemSpec):
    data: InputSpec = Field(description="The tokens.")
    layer: Annotated[tuple[AttentionLayerSpec, ...], Layers] = Field(description="The one attention layer.")
