"""The keys of a `graph` problem, as written."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from derive.engine.optimizers.settings import OptimizerSpec
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import Number, Positive, validate_integer
from derive.families.graph.notation import format_name
from derive.families.graph.syntax import normalize_text

MAX_NAMES = 30  # in each of [variables] and [constants]
MAX_ITERATIONS = 2_000


def _parse_expression_text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError('Give an expression in quotes, such as "(x + y) * z".')
    return value


def _normalize_names(table: object) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise ValueError("This must be a table with a line such as x = 2 for each name.")
    if len(table) > MAX_NAMES:
        raise ValueError(f"{len(table):,} names are given; the limit is {MAX_NAMES}.")
    values = {normalize_text(str(name)): value for name, value in table.items()}
    if len(values) < len(table):
        raise ValueError("Two names differ only in how their characters are typed. Rename one.")
    for name in values:
        format_name(name)
    return values


NamedNumbers = Annotated[dict[str, Number], BeforeValidator(_normalize_names)]


class GraphSpec(OptimizerSpec, ProblemSpec):
    expression: Annotated[str, PlainValidator(_parse_expression_text)] = Field(
        description="The function to differentiate, such as (x + y) * z."
    )
    variables: NamedNumbers = Field(description="The value of each variable.")
    constants: NamedNumbers | None = Field(None, description="Named values that have no gradient and never change.")
    iterations: Annotated[int, validate_integer(1, MAX_ITERATIONS)] | None = Field(
        None, description="Updates to make in minimising the expression."
    )
    rate: Positive | None = Field(None, description="The learning rate for minimising.")
