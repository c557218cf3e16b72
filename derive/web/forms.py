"""Build the fields and groups of a form from a schema and the current keys."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from derive.document.catalog import list_languages
from derive.document.style import Style
from derive.engine.data_schema import DataSpec
from derive.engine.schema_fields import Schema, convert_to_list
from derive.errors import InputError, KeyPath
from derive.tabular.table import read_table
from derive.web.field_types import accepts_table_count, infer_field_type
from derive.web.field_values import FieldKind, format_field_value
from derive.web.rendering import TaskContext

MAX_GRID_CELLS = 2_000
_OMITTED_KEYS = ("format", "rule", "vary", "question")
# A table with many keys shows only these, and those that are set; the others are collapsed.
_COMMON_KEYS = {
    *("rate", "epochs", "iterations", "update", "radius", "weight_range", "gate", "shuffle"),
    *("activation", "weights", "recurrent_weights", "bias", "type", "kernels", "size", "stride", "padding"),
    *("target", "features", "header", "course", "due", "instructions", "questions", "marks", "text"),
}
# These are collapsed even when they are set.
_SECONDARY_KEYS = {"title", "arithmetic", "decimals", "worked_steps", "layout", "notation", "name", "logo"}
_MAX_UNCOLLAPSED_COUNT = 5
_PREVIEW_ROW_COUNT, _PREVIEW_COLUMN_COUNT = 5, 60
_PROSE_KEYS = ("text", "answer", "instructions")


class DataSource(StrEnum):
    """The value is the key that selects the source."""

    GATE = "gate"
    TABLE = "inputs"
    FILE = "file"
    EXPRESSION = "expression"


_CELL_KEYS = {"categorical", "split_digits", "decimal", "missing"}  # for a typed table as for a file
_SOURCE_KEYS = {
    DataSource.GATE: {"gate", "input_count", "bipolar"},
    DataSource.EXPRESSION: {"expression"},
    DataSource.TABLE: {"inputs", "targets", *_CELL_KEYS},
    DataSource.FILE: {"file", "target", "features", "header", "transpose", "encoding", "sheet", "delimiter", "skip"}
    | _CELL_KEYS,
}


@dataclass
class FormField:
    key_path: KeyPath
    kind: FieldKind
    label: str
    hint: str = ""
    text: str = ""
    placeholder: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)  # labels by value
    translations: Mapping[str, str] = field(default_factory=dict)  # by language
    is_multiline: bool = False
    is_common: bool = True


@dataclass
class DataGrid:
    names: Sequence[str]
    input_count: int
    target_count: int
    rows: Sequence[Sequence[str]]


@dataclass
class FormGroup:
    key_path: KeyPath
    title: str
    fields: list[FormField] = field(default_factory=list)
    groups: list[FormGroup] = field(default_factory=list)
    is_array: bool = False  # its groups are the tables of an array
    is_extensible: bool = True  # an array that can take another table
    is_removable: bool = False
    is_open: bool = True
    sources: Sequence[DataSource] = ()
    source: DataSource | None = None
    grid: DataGrid | None = None
    preview_rows: Sequence[Sequence[str]] = ()  # the opening rows of a data file


def get_table(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _build_grid(table: Mapping[str, Any], is_test: bool) -> DataGrid | None:
    """Build the grid of `inputs` and `targets`, or None if they are too many or are not rectangular."""
    inputs = [convert_to_list(row) for row in convert_to_list(table.get("inputs") or [])]
    targets = [convert_to_list(row) for row in convert_to_list(table.get("targets") or [])]
    input_widths, target_widths = set(map(len, inputs)), set(map(len, targets))
    if len(input_widths) > 1 or len(target_widths) > 1 or len(targets) not in (0, len(inputs)):
        return None
    input_count, target_count = (
        max(input_widths, default=2),
        max(target_widths, default=int(not inputs and not is_test)),
    )
    rows = [[*row, *(targets[index] if targets else ())] for index, row in enumerate(inputs)]
    cells = [*row for row in rows]
    if len(cells) > MAX_GRID_CELLS or any(isinstance(cell, list | dict) for cell in cells):
        return None
    names = list(map(str, convert_to_list(table.get("names") or [])))
    return DataGrid(
        names, input_count, target_count, [[format_field_value(c, FieldKind.TEXT) for c in r] for r in rows]
    )


def _read_preview_rows(table: Mapping[str, Any], context: TaskContext) -> list[list[str]]:
    """Return the opening rows of the table's file, or nothing if it cannot be read; solving reports the error."""
    try:
        spec = DataSpec.parse_keys({key: table[key] for key in table.keys() & _SOURCE_KEYS[DataSource.FILE]})
        path = context.workspace.resolve_relative_path(str(spec.file))
        rows = read_table(path, encoding=spec.encoding, sheet=spec.sheet, delimiter=spec.delimiter).rows
    except InputError:
        return []
    return [row.cells[:_PREVIEW_COLUMN_COUNT] for row in rows[:_PREVIEW_ROW_COUNT]]


class FormBuilder:
    def __init__(self, context: TaskContext) -> None:
        self.context = context

    def get_label(self, key: str, parent_key: object = "") -> str:
        names = (f"web.key.{parent_key}_{key}", f"web.key.{key}")
        return self.context.find_message(*names, default=key.replace("_", " ").capitalize())

    def build_field(self, schema: type[Schema], key_path: KeyPath, value: Any) -> FormField:
        key, parent_key = str(key_path[-1]), key_path[-2] if len(key_path) > 1 else ""
        (kind, choices), info = infer_field_type(schema, key), schema.model_fields[key]
        # The schemas' descriptions are in English.
        description = (info.description or "").replace("`", "") if self.context.language == "en" else ""
        result = FormField(key_path, kind, self.get_label(key, parent_key), description)
        result.text = format_field_value(value, kind)
        result.is_multiline = (kind in (FieldKind.ROWS, FieldKind.ARRAY) and key != "rows") or key in _PROSE_KEYS
        choices = ("true", "false") if kind is FieldKind.FLAG else choices
        result.choices = {name: self.context.find_message(f"web.choice.{name}", default=name) for name in choices}
        if not info.is_required() and not info.default_factory:
            result.placeholder = format_field_value(info.default, kind)
        result.placeholder = result.placeholder or self.context.find_message(f"web.placeholder.{key}")
        if kind is FieldKind.TRANSLATED:
            texts = value if isinstance(value, Mapping) else dict.fromkeys(list_languages(Style()), value or "")
            result.translations = {language: str(texts.get(language, "")) for language in list_languages(Style())}
        return result

    def _build_array(self, schema: type[Schema], key_path: KeyPath, value: Any) -> FormGroup:
        label = self.get_label(str(key_path[-1]))
        tables = convert_to_list(value or [{}])
        groups = [self.build_group(schema, (*key_path, index), table) for index, table in enumerate(tables)]
        for number, group in enumerate(groups, 1):
            group.title, group.is_removable = f"{label} {number}" if len(groups) > 1 else label, len(groups) > 1
        return FormGroup(key_path, label, groups=groups, is_array=True)

    def _build_data_group(self, schema: type[Schema], key_path: KeyPath, table: Mapping[str, Any]) -> FormGroup:
        is_test = key_path[-1] == "test"
        source = next((source for source in DataSource if source in table), DataSource.TABLE)
        grid = _build_grid(table, is_test) if source is DataSource.TABLE else None
        omitted_keys = {*keys for keys in _SOURCE_KEYS.values()} - _SOURCE_KEYS[source] - table.keys()
        omitted_keys |= {"inputs", "targets", "names"} if grid else set()
        omitted_keys |= {"name", "names", "scale", "shuffle"} - table.keys() if is_test else {"share"} - table.keys()
        group = self._build_plain_group(schema, key_path, table, omitted_keys)
        for entry in (entry for entry in group.fields if entry.key_path[-1] in ("shuffle", "share")):
            entry.is_common = bool(entry.text) or is_test
        group.sources = [other for other in DataSource if other in schema.model_fields]
        group.source, group.grid = source, grid
        group.preview_rows = _read_preview_rows(table, self.context) if source is DataSource.FILE else ()
        return group

    def _build_plain_group(
        self, schema: type[Schema], key_path: KeyPath, table: Mapping[str, Any], omitted_keys: Collection[str]
    ) -> FormGroup:
        title = self.get_label(str(key_path[-1]), key_path[-2] if len(key_path) > 1 else "") if key_path else ""
        group = FormGroup(key_path, title)
        nested_tables = {key: (nested_schema, is_array) for key, nested_schema, is_array in schema.list_tables()}
        keys = [key for key in schema.model_fields if key not in (*_OMITTED_KEYS, *omitted_keys)]
        for key in sorted(keys, key="seed".__eq__):
            if key in nested_tables:
                nested_schema, is_array = nested_tables[key]
                build_nested = self._build_array if is_array else self.build_group
                group.groups.append(nested := build_nested(nested_schema, (*key_path, key), table.get(key)))
                nested.is_extensible = is_array and accepts_table_count(schema, key, len(nested.groups) + 1)
            else:
                group.fields.append(self.build_field(schema, (*key_path, key), table.get(key)))
        own_keys = set(keys) - {*_SECONDARY_KEYS, *nested_tables, "seed"}
        is_short = len(own_keys) <= _MAX_UNCOLLAPSED_COUNT and not issubclass(schema, DataSpec)
        # Where the parameters are in nested tables, as in an LSTM's gates, the table's omitted keys are rarely used.
        has_nested_parameters = "layer" in key_path[-2:-1] and any(key in table for key in nested_tables)
        common_keys = () if has_nested_parameters else _COMMON_KEYS
        for entry in group.fields:
            key = str(entry.key_path[-1])
            is_common = key in table or key in common_keys or schema.model_fields[key].is_required()
            is_primary = is_common or (is_short and key in own_keys)
            entry.is_common = is_primary and key not in _SECONDARY_KEYS
        # Keys that the schema rejects are shown, so that they can be cleared.
        for key in table.keys() - schema.model_fields.keys() - {*_OMITTED_KEYS, *omitted_keys}:
            text = format_field_value(table[key], FieldKind.LIST)
            group.fields.append(FormField((*key_path, key), FieldKind.LIST, key, text=text))
        return group

    def build_group(
        self, schema: type[Schema], key_path: KeyPath, value: Any, omitted_keys: Collection[str] = ()
    ) -> FormGroup:
        """Build the group of the table `value`, which is at `key_path` and has `schema`."""
        if issubclass(schema, DataSpec):
            return self._build_data_group(schema, key_path, get_table(value))
        return self._build_plain_group(schema, key_path, get_table(value), omitted_keys)
