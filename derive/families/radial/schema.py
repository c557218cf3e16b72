"""The keys of an `rbf` problem."""

from typing import Annotated

from pydantic import Field

from derive.engine.data_schema import DataSpec
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import Flag, NumberRows, Positive, Schema, SingleLayer


class RadialLayerSpec(Schema):
    centers: NumberRows = Field(description="The centres, a row for each hidden unit.")
    gamma: Positive | None = Field(default=None, description="The factor in exp(−gamma × squared distance).")
    width: Positive | None = Field(default=None, description="In place of gamma: the Gaussian's standard deviation.")
    bias: Flag = Field(default=True, description="Whether each output unit has a bias.")


class RadialSpec(ProblemSpec):
    data: DataSpec = Field(description="The training rows and their targets.")
    test: DataSpec | None = Field(default=None, description="Rows to pass through the fitted network.")
    layer: Annotated[tuple[RadialLayerSpec, ...], SingleLayer] = Field(default=(), description="The radial units.")
