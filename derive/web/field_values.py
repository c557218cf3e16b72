"""Convert between the text of a form field and the value of its key. The schemas validate the value."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum
from fractions import Fraction
from typing import Any

from derive.engine.schema_fields import is_sequence
from derive.loading import parse_toml
from derive.tabular.decimals import format_number
from derive.tabular.numbers import looks_numeric
from derive.web.problem_keys import convert_to_json

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_SEPARATOR = re.compile(r"[,،\t]")


class FieldKind(StrEnum):
    CHOICE = "choice"
    FLAG = "flag"
    FILE = "file"
    TEXT = "text"  # passed on as typed
    TRANSLATED = "translated"  # a text for each language
    NUMBER = "number"
    LIST = "list"  # one value, or several on one line
    ROWS = "rows"  # always a list of rows
    ARRAY = "array"  # a value, a list or rows, as typed
    MAPPING = "mapping"  # x = 1, y = 2


def _parse_scalar(text: str) -> str | int:
    return int(text) if _INTEGER.fullmatch(text) else text


def _split_line(line: str) -> list[str | int]:
    words = line.split()
    is_spaced = not _SEPARATOR.search(line) and all(map(looks_numeric, words))
    cells = words if is_spaced else _SEPARATOR.split(line.strip().rstrip(",،"))
    return [_parse_scalar(cell.strip()) for cell in cells]


def _parse_mapping(text: str) -> Any:
    pairs = [entry.partition("=") for entry in re.split(r"[,،\n]", text) if entry.strip()]
    return {name.strip(): _parse_scalar(value.strip()) for name, _, value in pairs}


def parse_field_text(text: str, kind: FieldKind) -> Any:
    """Return the value that `text` stands for, or None if it is blank. Brackets select TOML syntax."""
    if not text.strip():
        return None
    if kind in (FieldKind.TEXT, FieldKind.TRANSLATED, FieldKind.FILE, FieldKind.CHOICE):
        return text
    text = text.strip()
    if text in ("true", "false"):
        return text == "true"
    if text.startswith(("[", "{")):
        try:
            return convert_to_json(parse_toml(f"value = {text}")["value"])
        except ValueError, RecursionError:
            return text
    if kind is FieldKind.MAPPING:
        return _parse_mapping(text)
    if kind in (FieldKind.NUMBER, FieldKind.FLAG):
        return _parse_scalar(text)
    rows = [_split_line(line) for line in text.splitlines() if line.strip()]
    if kind is FieldKind.ROWS:
        return 0 if rows == [[0]] else rows
    return rows if len(rows) > 1 else rows[0] if len(rows[0]) > 1 else rows[0][0]


def _format_scalar(value: Any) -> str:
    if isinstance(value, Fraction):
        return format_number(value)
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _format_toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        entries = (f"{json.dumps(key, ensure_ascii=False)} = {_format_toml_value(item)}" for key, item in value.items())
        return f"{{ {', '.join(entries)} }}"
    if is_sequence(value):
        return f"[{', '.join(map(_format_toml_value, value))}]"
    text = _format_scalar(value)
    is_literal = isinstance(value, int) or re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", text)
    return text if is_literal else json.dumps(text, ensure_ascii=False)


def _format_line(value: Any) -> str:
    return ", ".join(map(_format_scalar, value if is_sequence(value) else [value]))


def _is_plain_list(value: Any) -> bool:
    """Test whether `value` is a flat list that is read back from its cells joined by commas."""
    if not is_sequence(value) or not value or any(isinstance(item, list | tuple | Mapping) for item in value):
        return False
    return list(map(str, _split_line(_format_line(value)))) == list(map(_format_scalar, value))


def format_field_value(value: Any, kind: FieldKind) -> str:
    """Return the text that `parse_field_text` reads as `value`."""
    if value is None or value in ((), [], {}):
        return ""
    if isinstance(value, Mapping) and kind is FieldKind.MAPPING:
        return ", ".join(f"{name} = {_format_scalar(item)}" for name, item in value.items())
    if not isinstance(value, list | tuple | Mapping):
        return _format_scalar(value)
    if kind is not FieldKind.ROWS and _is_plain_list(value):
        return _format_line(value)
    is_multiline = kind is FieldKind.ROWS or (kind is FieldKind.ARRAY and len(value) > 1)
    if is_multiline and is_sequence(value) and all(map(_is_plain_list, value)):
        return "\n".join(map(_format_line, value))
    return _format_toml_value(value)
