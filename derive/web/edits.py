"""Apply the edits of a form to a problem's keys."""

from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from derive.assessment.assignment.reader import load_assignment
from derive.assessment.assignment.schema import QuestionSpec
from derive.bundled_examples import list_examples
from derive.document.catalog import list_languages
from derive.document.style import Style
from derive.engine.data_loading import read_data
from derive.engine.data_schema import DataSpec
from derive.engine.schema_fields import convert_to_list
from derive.errors import InputError, KeyPath
from derive.loading import RawProblem
from derive.tabular.gates import GATES
from derive.web.field_values import FieldKind, parse_field_text
from derive.web.forms import DataSource, get_table
from derive.web.problem_forms import PAPER_HEADING_KEYS, get_rule
from derive.web.problem_keys import Keys, create_raw_problem, read_example_keys
from derive.web.rendering import TaskContext

_SHAPE_KEYS = ("weights", "bias", "threshold", "classes")  # of a layer: their sizes follow from the data


class EditAction(StrEnum):
    SET = "set"  # the key to `text`; a blank text removes it
    SET_TRANSLATION = "translate"  # the path ends with a language
    APPEND = "append"  # a table to an array; for a question, `text` names an example
    SELECT_SOURCE = "source"  # `text` is a DataSource
    SET_FILE = "file"  # a data table reads the file `text`
    SET_GRID = "grid"


class Edit(BaseModel):
    action: EditAction = EditAction.SET
    path: tuple[str | int, ...]
    text: str = ""
    kind: FieldKind = FieldKind.TEXT
    names: list[str] = []
    inputs: list[list[str]] = []
    targets: list[list[str]] = []


def get_value(value: Any, key_path: KeyPath) -> Any:
    for key in key_path:
        entries = dict(enumerate(convert_to_list(value))) if isinstance(key, int) else get_table(value)
        value = entries.get(key)  # type: ignore[arg-type]
    return value


def replace_value(container: Any, key_path: KeyPath, value: Any) -> Any:
    """Return a copy of `container` with `value` at `key_path`. None removes the key, and a table left empty."""
    if not key_path:
        return value
    key, item = key_path[0], replace_value(get_value(container, key_path[:1]), key_path[1:], value)
    if isinstance(key, int):
        entries = convert_to_list(container or [])
        return [*entries[:key], *([] if item is None else [item]), *entries[key + 1 :]]
    is_removed = item is None or (key != "vary" and item in ({}, [{}]))  # an empty [vary] has a meaning
    return {name: entry for name, entry in {**get_table(container), key: item}.items() if name != key or not is_removed}


def _select_keys(keys: Keys, *names: str) -> Keys:
    return {key: value for key, value in keys.items() if key in names}


def _omit_keys(keys: Any, *names: str) -> Keys:
    return {key: value for key, value in get_table(keys).items() if key not in names}


def _list_simplifications(keys: Keys) -> Iterator[Keys]:
    """Yield `keys`, then without more and more of the keys that depend on the data or on the rule."""
    layers = convert_to_list(keys.get("layer") or [])
    unsized_keys = replace_value(keys, ("layer",), [_omit_keys(layer, *_SHAPE_KEYS) for layer in layers] or None)
    untyped_layers = [_select_keys(get_table(layer), "weights", "bias", "units") for layer in layers]  # type: ignore[arg-type]
    untyped_keys = _omit_keys(replace_value(keys, ("layer",), untyped_layers or None), "activation")
    unlayered_keys = _omit_keys(keys, "layer", "activation", "hidden")
    for candidate in (keys, unsized_keys, untyped_keys, unlayered_keys):
        yield candidate
        yield _omit_keys(candidate, "test")


def _replace_grid_keys(table: Keys, edit: Edit) -> Keys:
    """Set the keys that a grid edits. Blank names and blank target columns are omitted."""
    if not edit.inputs:
        return _omit_keys(table, "inputs", "targets", "names")
    keys = _omit_keys(table, "targets", "names", "share") | {"inputs": edit.inputs}
    if any(map(any, edit.targets)):
        keys["targets"] = [row[0] if len(row) == 1 else row for row in edit.targets]
    if any(edit.names):
        keys["names"] = [name or f"x{number}" for number, name in enumerate(edit.names, 1)]
    return keys


def _convert_gate_to_rows(table: Keys) -> Keys:
    spec = DataSpec.parse_keys(_select_keys(table, "gate", "bipolar", "input_count"))
    data = read_data(spec, Path(), "data")
    return {"inputs": [list(map(str, row)) for row in data.inputs], "targets": list(data.labels or ())}


class KeyEditor:
    def __init__(self, context: TaskContext, is_assignment: bool) -> None:
        self.context, self.is_assignment = context, is_assignment

    def _select_valid_keys(self, candidates: list[Keys]) -> Keys | None:
        for index, candidate in enumerate(candidates):
            with suppress(InputError):
                if candidate not in candidates[:index]:
                    own_keys = _omit_keys(candidate, *QuestionSpec.model_fields)
                    raw_problem = create_raw_problem(own_keys, self.context.workspace)
                    load_assignment(raw_problem) if self.is_assignment else raw_problem.resolve_problem()
                    return candidate
        return None

    def _read_rule_example(self, rule: str) -> Keys:
        name = f"homework-{rule}" if self.is_assignment else rule
        return read_example_keys(name, self.context.workspace) if name in list_examples() else {"rule": rule}

    def _change_rule(self, old_keys: Keys, keys: Keys) -> Keys:
        """Keep the keys that the new rule accepts. If the data does not suit it, start from the rule's example."""
        if (rule := get_rule(keys)) is None:
            return keys
        raw_problem, own_names = RawProblem(keys), QuestionSpec.model_fields.keys() - {"title"}
        names = raw_problem.schema.model_fields.keys() - {*raw_problem.family.list_unused_keys(rule)}
        kept_keys = _select_keys(keys, *names, *own_names)
        minimal_keys = _select_keys(kept_keys, "rule", "data", "test", "vary", "sheet", *own_names)
        candidates = [*_list_simplifications(kept_keys), *_list_simplifications(minimal_keys)]
        is_same_family = RawProblem({"rule": get_rule(old_keys) or rule}).family is raw_problem.family
        if valid_keys := self._select_valid_keys(candidates if is_same_family else [minimal_keys]):
            return valid_keys
        example_keys = self._read_rule_example(rule)
        sheet = _omit_keys(example_keys.get("sheet"), *PAPER_HEADING_KEYS)
        sheet |= _select_keys(dict(get_table(keys.get("sheet"))), *PAPER_HEADING_KEYS)
        return dict(replace_value(example_keys, ("sheet",), sheet)) | _select_keys(keys, *own_names)

    def _create_array_table(self, edit: Edit) -> Keys:
        if edit.path[-1] != "question":
            return {}
        if not edit.text:
            return {"marks": 2, "text": self.context.format_message("form.written_placeholder")}
        keys = read_example_keys(edit.text, self.context.workspace)
        sheet = _select_keys(keys.get("sheet", {}), "questions", "marks", "ask")
        return dict(replace_value(keys, ("sheet",), sheet))

    def _create_value(self, edit: Edit, old_value: Any) -> Any:
        table = dict(get_table(old_value))
        match edit.action:
            case EditAction.APPEND:
                return [*convert_to_list(old_value or [{}]), self._create_array_table(edit)]
            case EditAction.SET_FILE:
                return {"file": edit.text}
            case EditAction.SELECT_SOURCE if edit.text == DataSource.GATE:
                return {"gate": next(iter(GATES))}
            case EditAction.SELECT_SOURCE if edit.text == DataSource.EXPRESSION:
                return {"expression": "A and not B"}
            case EditAction.SELECT_SOURCE if table.get("gate") in list(GATES):
                return _convert_gate_to_rows(table)
            case EditAction.SELECT_SOURCE:
                return None
            case EditAction.SET_GRID:
                return _replace_grid_keys(table, edit)
        return parse_field_text(edit.text, edit.kind)

    def apply_edit(self, keys: Keys, edit: Edit) -> Keys:
        path, parent_path = edit.path, edit.path[:-1]
        if not path or isinstance(path[0], int):
            raise InputError("path: an edit must name a key.")
        if edit.action is EditAction.SET_TRANSLATION and isinstance(text := get_value(keys, parent_path), str | int):
            keys = replace_value(keys, parent_path, dict.fromkeys(list_languages(Style()), text))
        new_keys: Keys = replace_value(keys, path, self._create_value(edit, get_value(keys, path)))
        problem_keys = get_value(new_keys, parent_path)
        if path[-1] == "rule":
            problem_keys = self._change_rule(get_value(keys, parent_path) or {}, problem_keys)
        elif path[-1] == "data" and edit.action in (EditAction.SET_FILE, EditAction.SELECT_SOURCE):
            problem_keys = self._select_valid_keys(list(_list_simplifications(problem_keys))) or problem_keys
        else:
            return new_keys
        return dict(replace_value(new_keys, parent_path, problem_keys))
