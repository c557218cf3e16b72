"""The keys of a feed-forward problem file, as written. None means that a key was omitted."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field, PlainValidator

from derive.engine.activations import Activation
from derive.engine.data_schema import DataSpec, ScalingMethod
from derive.engine.losses import Loss
from derive.engine.optimizers.settings import OptimizerSpec
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import (
    Bias,
    EpochCount,
    Flag,
    NotNegative,
    NumberRows,
    Numbers,
    PerLayer,
    Positive,
    Schema,
    UnitCount,
    convert_to_list,
    validate_choice,
    validate_integer,
)
from derive.families.feedforward.notation_presets import PresetName, parse_notation
from derive.families.feedforward.options import (
    FinalWeights,
    HiddenErrorWeights,
    PredictionRule,
    Signal,
    UpdateMode,
)
from derive.tabular.numbers import fold_text

ActivationName = Annotated[Activation, validate_choice(Activation)]


class LayerSpec(Schema):
    activation: ActivationName | None = Field(None, description="The layer's transfer function.")
    weights: NumberRows | None = Field(None, description="Starting weights, a row for each unit; or 0 for all.")
    units: UnitCount | None = Field(None, description="The size of a hidden layer whose weights are drawn.")
    bias: Bias | None = Field(None, description="Starting biases, or false for none.")
    train_bias: Flag | None = Field(None, description="Whether the bias is trained.")
    threshold: Numbers | None = Field(None, description="A threshold, which is subtracted from the sum.")
    train_threshold: Flag | None = Field(None, description="Whether the threshold is trained.")
    at_threshold: Annotated[int, validate_integer(-1, 1)] | None = Field(
        None, description="The output when the sum equals the threshold."
    )
    dead_zone: NotNegative | None = Field(
        None, description="The distance from the threshold within which sign gives 0."
    )
    gain: Positive | None = Field(None, description="The factor by which a sigmoid's argument is multiplied.")


class NetworkDataSpec(DataSpec):
    scale_targets: Annotated[ScalingMethod, validate_choice(ScalingMethod)] | None = Field(
        None, description="How targets that are quantities are scaled."
    )


class NetworkSpec(OptimizerSpec, ProblemSpec):
    rate: Positive | None = Field(None, description="The learning rate.")
    epochs: EpochCount | None = Field(None, description="Run exactly this many epochs.")
    max_epochs: EpochCount | None = Field(None, description="Stop after this many epochs at most.")
    target_error: NotNegative | None = Field(None, description="Stop when an epoch's squared errors add up to this.")
    signal: Annotated[Signal, validate_choice(Signal)] | None = Field(None, description="What multiplies rate × input.")
    loss: Annotated[Loss, validate_choice(Loss)] | None = Field(None, description="The error function.")
    update: Annotated[UpdateMode, validate_choice(UpdateMode)] | None = Field(None, description="When weights change.")
    show_gradient: Flag | None = Field(None, description="Give each weight's gradient a line of its own.")
    final_weights: Annotated[FinalWeights, validate_choice(FinalWeights)] | None = Field(
        None, description="The weights that are reported when the run does not learn."
    )
    prediction: Annotated[PredictionRule, validate_choice(PredictionRule)] | None = Field(
        None, description="How threshold units, one for each class, name a class in the test phase."
    )
    hidden_error_uses: Annotated[HiddenErrorWeights, validate_choice(HiddenErrorWeights)] | None = Field(
        None, description="The weights that hidden error terms use."
    )
    notation: Annotated[PresetName | dict[str, str], PlainValidator(parse_notation)] | None = Field(
        None, description="A textbook's symbols."
    )
    weight_range: Numbers | None = Field(None, description="The range that weights are drawn from.")
    hidden: Annotated[tuple[UnitCount, ...], PerLayer] | None = Field(None, description="Units in each hidden layer.")
    activation: Annotated[tuple[ActivationName, ...], PerLayer] | None = Field(
        None, description="One transfer function, or one for each layer."
    )
    data: NetworkDataSpec | None = None
    test: DataSpec | None = None
    layer: Annotated[tuple[LayerSpec, ...], PerLayer] = ()


def list_sheet_words(sheet: object, key: str) -> set[str]:
    """List the case-folded values of `key` in a `[sheet]` table, which has not been validated yet."""
    words = convert_to_list(sheet.get(key, ())) if isinstance(sheet, Mapping) else []
    return {fold_text(str(word)) for word in words}
