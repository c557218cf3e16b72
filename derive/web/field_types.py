"""Infer the form field of a schema's key from its annotation, so that a new family needs no web code."""

from collections.abc import Iterator
from enum import StrEnum
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BeforeValidator, PlainValidator

from derive.engine.schema_fields import Schema
from derive.tabular.gates import GATES
from derive.web.field_values import FieldKind
from derive.web.problem_keys import PATH_KEYS


class FieldType(NamedTuple):
    kind: FieldKind
    choices: tuple[str, ...] = ()  # for a list, the values that its entries can take


def _flatten_annotation(annotation: Any) -> Iterator[Any]:
    """Yield the types and the metadata in `annotation`, outermost first."""
    annotation = getattr(annotation, "__value__", annotation)
    yield get_origin(annotation) or annotation
    for argument in get_args(annotation) if get_origin(annotation) is not Literal else ():
        yield from _flatten_annotation(argument)


def _is_accepted(value: object, validators: list[Any]) -> bool:
    try:
        for validator in validators:
            validator.func(value)
    except ValueError:
        return False
    return True


def _list_choices(key: str, parts: list[Any]) -> tuple[str, ...]:
    enums = [part for part in parts if isinstance(part, type) and issubclass(part, StrEnum)]
    candidates = GATES if key == "gate" else [*enum for enum in enums]
    validators = [part for part in parts if isinstance(part, PlainValidator)]
    return tuple(str(choice) for choice in candidates if _is_accepted(choice, validators))


def _infer_kind(key: str, parts: list[Any], has_choices: bool) -> FieldKind:
    types = [part for part in parts if isinstance(part, type) and part not in (Annotated, type(None))]
    if key in PATH_KEYS:
        return FieldKind.FILE
    if has_choices:
        return FieldKind.LIST if tuple in types else FieldKind.CHOICE
    if dict in types:
        return FieldKind.MAPPING if Fraction in types else FieldKind.TRANSLATED
    if tuple in types:
        is_matrix = key == "inputs" or (types.count(tuple) > 1 and Fraction in types)
        is_flat = types.count(tuple) == 1 and {Fraction, int, str} & {*types}
        return FieldKind.ROWS if is_matrix else FieldKind.LIST if is_flat else FieldKind.ARRAY
    for scalar_type, kind in ((Fraction, FieldKind.NUMBER), (int, FieldKind.NUMBER), (bool, FieldKind.FLAG)):
        if scalar_type in types:
            return kind
    return FieldKind.TEXT if str in types else FieldKind.ROWS if key == "inputs" else FieldKind.ARRAY


def accepts_table_count(schema: type[Schema], key: str, table_count: int) -> bool:
    """Test whether the array of tables `key` can have `table_count` tables."""
    validators = [part for part in schema.model_fields[key].metadata if isinstance(part, BeforeValidator)]
    return _is_accepted([{}] * table_count, validators)


@cache
def infer_field_type(schema: type[Schema], key: str) -> FieldType:
    field = schema.model_fields[key]
    parts = [*_flatten_annotation(field.annotation), *field.metadata]
    choices = _list_choices(key, parts)
    return FieldType(_infer_kind(key, parts, bool(choices)), choices)
