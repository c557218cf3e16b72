"""A problem's keys as the browser holds them: JSON, with file paths relative to the served directory."""

from collections.abc import Iterator, Mapping
from datetime import date, time
from pathlib import Path
from typing import Any

from derive.bundled_examples import list_examples
from derive.errors import InputError, KeyPath
from derive.loading import RawProblem, read_toml
from derive.web.workspace import Workspace

type Keys = dict[str, Any]

PATH_KEYS = ("file", "logo", "picture")
MAX_JSON_INTEGER = 2**53  # JavaScript rounds larger ones


def convert_to_json(value: Any) -> Any:
    match value:
        case Mapping():
            return {key: convert_to_json(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(convert_to_json, value))
        case date() | time():
            return str(value)[:16]
        case int() if abs(value) > MAX_JSON_INTEGER:
            return str(value)
    return value


def _find_path_keys(value: Any, key_path: KeyPath = ()) -> Iterator[tuple[Keys, KeyPath]]:
    """Yield the table and the key path of each key that names a file."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if key in PATH_KEYS:
            yield value, (*key_path, key)
        elif isinstance(item, dict | list):
            yield from _find_path_keys(item, (*key_path, key))


def create_raw_problem(keys: Keys, workspace: Workspace, name: str = "problem") -> RawProblem:
    """Wrap `keys`. Raises InputError if they, or a question's file, name a file outside `workspace`."""
    for table, key_path in _find_path_keys(keys):
        path = workspace.resolve_relative_path(str(table[str(key_path[-1])]), key_path)
        is_question_file = key_path[0] == "question" and key_path[-1] == "file" and not {"data", "test"} & {*key_path}
        if is_question_file and path.is_file():
            for inner_table, inner_path in _find_path_keys(read_toml(path)):
                workspace.resolve_path(path.parent / str(inner_table[str(inner_path[-1])]), key_path)
    return RawProblem(keys, name)


def read_file_keys(name: str, workspace: Workspace) -> Keys:
    path = workspace.resolve_relative_path(name)
    keys: Keys = convert_to_json(read_toml(path))
    for table, (*_, key) in _find_path_keys(keys):
        table[str(key)] = (path.parent / str(table[str(key)])).as_posix()
    return keys


def read_example_keys(name: str, workspace: Workspace) -> Keys:
    """Read a bundled example, and copy the files that it names into `workspace`."""
    if (example := list_examples().get(name)) is None:
        raise InputError(f'example: "{name[:60]}" is not known.')
    keys: Keys = convert_to_json(read_toml(example.path))
    for table, (*_, key) in _find_path_keys(keys):
        path = example.path.with_name(Path(table[str(key)]).name)
        table[str(key)] = workspace.store_content(path.read_bytes(), path.name)
    return keys
