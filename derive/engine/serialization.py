"""Write a problem's keys as TOML, and a run as the JSON trace."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Any

lazy import tomli_w

from derive.engine.interpreter import Line
from derive.engine.plan import Values
from derive.symbolic.quantity import Quantity
from derive.symbolic.value import Value
from derive.tabular.decimals import format_number
from derive.tabular.matrix import Matrix

type Json = dict[str, Any]

TRACE_FORMAT = 1
_NUMBER_ROW = re.compile(r"\[\n((?: +[-+\d.e]+,\n)+) *\]")


def _convert_to_toml(value: Any) -> Any:
    match value:
        case Fraction():
            text = format_number(value)
            return int(value) if value.denominator == 1 else text if "/" in text else Decimal(text)
        case StrEnum():
            return str(value)
        case Mapping():
            return {key: _convert_to_toml(item) for key, item in value.items() if item is not None}
        case list() | tuple() | Matrix():
            return [_convert_to_toml(item) for item in value]
    return value


def format_toml(keys: Mapping[str, Any]) -> str:
    """Format `keys`, without those that are None. A row of numbers stands on one line."""
    text = tomli_w.dumps(_convert_to_toml(keys))
    return _NUMBER_ROW.sub(lambda row: f"[{' '.join(row[1].split()).rstrip(',')}]", text)


def export_value(value: Value) -> str:
    """Return all digits of `value`. Under `full` arithmetic it has more than are printed."""
    return format_number(value.number) if isinstance(value.number, float) else value.text


def export_quantity(quantity: Quantity, values: Values) -> Any:
    """Return the values of `quantity` as nested lists of strings."""
    return quantity.collect_values({ref: export_value(values[ref]) for ref in quantity.refs})


def export_line(line: Line) -> Json:
    if isinstance(line.result.number, float) and (not line.is_exact or line.branch.predicates):
        result, *operands = (Value(value.number, export_value(value)) for value in (line.result, *line.operands))
        line = replace(line, operands=tuple(operands), result=result)
    return {"substituted": line.calculator_text, "result": line.result.text, "exact": line.is_exact}
