"""The keys of `[vary]`."""

from collections.abc import Mapping
from enum import StrEnum
from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from derive import limits
from derive.engine.activations import Activation
from derive.engine.schema_fields import (
    Flag,
    Listed,
    Number,
    Positive,
    convert_to_list,
    validate_choice,
    validate_integer,
)
from derive.engine.variants import NumberRange, VaryOptions
from derive.tabular.gates import GATES
from derive.tabular.numbers import fold_text


class TiePolicy(StrEnum):
    AVOID = "avoid"
    ALLOW = "allow"
    REQUIRE = "require"


class PointRange(NumberRange):
    min: Number = Fraction(-3)
    max: Number = Fraction(3)
    step: Positive = Fraction(1)
    count: Annotated[int, validate_integer(2, 50)] = 4
    separable: Flag = True


class NetworkVaryOptions(VaryOptions):
    weights: NumberRange | None = Field(None, description="The range of the starting weights.")
    rate: Annotated[tuple[Positive, ...], Listed] = Field((), description="The learning rates to choose from.")
    gate: Annotated[tuple[Annotated[str, validate_choice(GATES)], ...], Listed] = Field(
        (), description="The gates to choose from."
    )
    shuffle: Flag = Field(False, description="Change the order of the rows.")
    points: PointRange | None = Field(None, description="Draw points in two classes.")
    rows: Annotated[int, validate_integer(1, 200)] | None = Field(None, description="Draw so many rows from the data.")
    ties: Annotated[TiePolicy, validate_choice(TiePolicy)] = Field(
        TiePolicy.AVOID, description="Whether a sum may equal the threshold."
    )
    updates: Annotated[int, validate_integer(1, limits.ANSWER_FIELDS)] | None = Field(
        None, description="So many steps change the weights."
    )

    @model_validator(mode="after")
    def _check_row_sources(self) -> Self:
        if len(sources := [key for key in ("gate", "points", "rows") if getattr(self, key)]) > 1:
            raise ValueError(f"{' and '.join(sources)} each choose the rows. Keep one of them.")
        if "NOT" in self.gate and len(set(self.gate)) > 1:
            raise ValueError("in `gate`, NOT has one input and the others have two. Leave it out.")
        return self

    def list_widenings(self) -> list[Self]:
        """List what to vary. Where the instructor names nothing: the weights, and more only if the class needs it."""
        if self.model_fields_set - {"ties", "updates"}:
            return [self]
        levels = (("0.9", "0.1", False), ("0.9", "0.1", True), ("2", "0.1", True), ("2", "0.05", True))
        return [
            self.model_copy(
                update={
                    "weights": NumberRange.parse_keys({"min": f"-{bound}", "max": bound, "step": step}),
                    "shuffle": shuffle,
                }
            )
            for bound, step, shuffle in levels
        ]


def add_placeholder_data(keys: Mapping[str, Any], options: NetworkVaryOptions) -> Mapping[str, Any]:
    """Add a [data] table where it was omitted because `options` supplies the rows."""
    data = keys.get("data", {})
    if not isinstance(data, Mapping) or {"gate", "file", "inputs"} & set(data) or not (options.gate or options.points):
        return keys
    output = (convert_to_list(keys.get("layer", {})) or [{}])[-1]
    name = fold_text(str((output.get("activation") if isinstance(output, Mapping) else None) or keys.get("activation")))
    is_bipolar = bool(options.points) and name in Activation and Activation(name).definition.low == -1
    return {**keys, "data": {"gate": (*options.gate, "AND")[0], "bipolar": is_bipolar, **data}}
