"""The keys of a `design` problem."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from derive.engine.data_schema import DataSpec
from derive.engine.problem import ProblemSpec
from derive.engine.schema_fields import Text


class TruthTableSpec(DataSpec):
    expression: Text | None = Field(default=None, description="A Boolean expression, such as (A or B) and not C.")


class DesignSpec(ProblemSpec):
    data: TruthTableSpec = Field(description="A gate, a truth table or a Boolean expression.")

    @model_validator(mode="before")
    @classmethod
    def _move_expression(cls, keys: Any) -> Any:
        """Accept `expression` at the top of the file too, where the `graph` rule has it."""
        if not (isinstance(keys, Mapping) and "expression" in keys and isinstance(keys.get("data", {}), Mapping)):
            return keys
        other_keys = {key: value for key, value in keys.items() if key != "expression"}
        return other_keys | {"data": {"expression": keys["expression"], **keys.get("data", {})}}
