"""The keys of `hopfield` and `bam` problems."""

from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field, PlainValidator

from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import (
    Flag,
    Listed,
    NumberRows,
    Schema,
    SingleLayer,
    validate_choice,
    validate_integer,
)
from derive.families.associative.patterns import MAX_UNIT_COUNT, Coding, Pattern, convert_to_patterns, parse_pattern
from derive.tabular.numbers import NumberError, fold_text, parse_number

MAX_SWEEP_COUNT = 50


class WeightScale(StrEnum):
    ONE = "1"
    PER_UNIT = "1/n"


class Diagonal(StrEnum):
    ZERO = "zero"
    KEEP = "keep"


class UpdateMode(StrEnum):
    ASYNCHRONOUS = "asynchronous"
    SYNCHRONOUS = "synchronous"


class TieRule(StrEnum):
    KEEP = "keep"
    HIGH = "1"
    LOW = "-1"


def _parse_tie_rule(value: object) -> TieRule:
    try:
        return TieRule.KEEP if fold_text(str(value)) == TieRule.KEEP else TieRule(str(parse_number(value)))
    except NumberError, ValueError:
        raise ValueError(f'{value} is not allowed. Give "keep", 1 (on) or -1 (off).') from None


Patterns = Annotated[
    tuple[Annotated[Pattern, PlainValidator(parse_pattern)], ...], BeforeValidator(convert_to_patterns)
]


class PatternTable(Schema):
    inputs: Patterns = Field(
        default=(), description="The patterns: lists of numbers, or rows of # and . with ? for unknown."
    )


class PairTable(PatternTable):
    targets: Patterns = Field(default=(), description="The patterns of the target layer.")


class LayerSpec(Schema):
    weights: NumberRows | None = Field(
        default=None, description="The weights, a row for each receiving unit, in place of patterns to store."
    )
    at_threshold: Annotated[TieRule, PlainValidator(_parse_tie_rule)] = Field(
        default=TieRule.KEEP, description="The state that a sum of exactly 0 gives."
    )


class MemorySpec(ProblemSpec):
    data: PatternTable = Field(default_factory=PatternTable, description="The patterns to store.")
    test: PatternTable = Field(default_factory=PatternTable, description="The probes to recall from.")
    layer: Annotated[tuple[LayerSpec, ...], SingleLayer] = Field(
        default=(), description="The network's one layer of weights."
    )
    states: Annotated[Coding, validate_choice(Coding)] | None = Field(
        default=None,
        description="Whether units take 1 and -1, or 1 and 0. By default, as the stored patterns are written.",
    )
    sweeps: Annotated[int, validate_integer(1, MAX_SWEEP_COUNT)] | None = Field(
        default=None, description="Exactly this many sweeps for each probe. By default, until nothing changes."
    )


class HopfieldSpec(MemorySpec):
    weight_scale: Annotated[WeightScale, validate_choice(WeightScale)] = Field(
        default=WeightScale.ONE, description="The factor of the summed outer products; n is the number of units."
    )
    diagonal: Annotated[Diagonal, validate_choice(Diagonal)] | None = Field(
        default=None, description="Whether a unit's weight to itself is set to zero (the default) or kept."
    )
    update: Annotated[UpdateMode, validate_choice(UpdateMode)] = Field(
        default=UpdateMode.ASYNCHRONOUS, description="Whether units are updated one at a time or all at once."
    )
    order: Annotated[tuple[Annotated[int, validate_integer(1, MAX_UNIT_COUNT)], ...], Listed] | None = Field(
        default=None, description="The order of the units in an asynchronous sweep."
    )
    external_input: Flag = Field(default=False, description="Whether the probe is added to every sum.")


class BamSpec(MemorySpec):
    data: PairTable = Field(default_factory=PairTable, description="The pairs to store.")
    test: PairTable = Field(default_factory=PairTable, description="The probes, from either side.")
