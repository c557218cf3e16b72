"""The keys of `kohonen` and `lvq` problems."""

from enum import StrEnum
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from derive.engine.data_schema import DataSpec
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import (
    EpochCount,
    Listed,
    NumberRows,
    Positive,
    Schema,
    SingleLayer,
    Text,
    validate_choice,
    validate_integer,
    validate_number,
)

MAX_UNIT_COUNT = 400

UnitCount = Annotated[int, validate_integer(1, MAX_UNIT_COUNT)]


class Distance(StrEnum):
    SQUARED = "squared"
    EUCLIDEAN = "euclidean"


class LayerSpec(Schema):
    weights: NumberRows | None = Field(default=None, description="The starting weights, a row for each unit.")
    units: UnitCount | None = Field(
        default=None, description="The number of units, if the product is to choose the weights."
    )


class LabelledLayerSpec(LayerSpec):
    classes: Annotated[tuple[Text, ...], Listed] | None = Field(default=None, description="The class of each unit.")


class KohonenSpec(ProblemSpec):
    data: DataSpec = Field(description="The training rows.")
    test: DataSpec | None = Field(default=None, description="Rows to assign with the final weights.")
    layer: Annotated[tuple[LayerSpec, ...], SingleLayer] = Field(default=(), description="The competing units.")
    rate: Positive | None = Field(default=None, description="The learning rate of the first epoch.")
    rate_decay: Annotated[Fraction, validate_number(lambda factor: 0 < factor <= 1, "above 0 and at most 1")] = Field(
        default=Fraction(1), description="The factor by which the rate is multiplied after each epoch."
    )
    epochs: EpochCount = Field(default=1, description="The number of passes through the rows.")
    distance: Annotated[Distance, validate_choice(Distance)] = Field(
        default=Distance.SQUARED, description="The squared Euclidean distance, or its root."
    )
    radius: Annotated[int, validate_integer(0, MAX_UNIT_COUNT)] = Field(
        default=0, description="Units within this distance of the winner on the map move with it."
    )
    grid: Annotated[tuple[UnitCount, ...], Listed] | None = Field(
        default=None, description="The rows and columns of the map. By default the units stand on a line."
    )


class LvqSpec(KohonenSpec):
    layer: Annotated[tuple[LabelledLayerSpec, ...], SingleLayer] = Field(default=(), description="The competing units.")
