"""Open a problem: a TOML file, a data file, a gate's name, or keys given in Python."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from derive import limits
from derive.engine.family import AnyFamily
from derive.engine.problem import Problem, ProblemSpec
from derive.engine.schema_fields import convert_to_list, create_key_error, parse_choice, suggest_name
from derive.engine.serialization import format_toml
from derive.errors import InputError
from derive.registry import RULE_NAMES, get_family
from derive.tabular.gates import GATES
from derive.tabular.table import decode_text, read_bytes, remove_code_fence

type Source = str | PathLike[str] | Mapping[str, Any] | None

# Invisible characters that editors insert in Arabic or pasted text. Inside quotes they stay: a path may hold them.
_INVISIBLE_CHARACTER = re.compile(
    r"""("[^"\n]*"|'[^'\n]*')|[\xa0\u061c\u200b-\u200f\u202a-\u202f\u2066-\u2069\ufeff]"""
)
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){200}""")
_ASSIGNMENT_TABLES = ("vary", "sheet")


@dataclass(frozen=True)
class RawProblem:
    """A problem's keys as written, and where they came from."""

    keys: Mapping[str, Any]
    name: str = "problem"
    path: Path | None = None  # of the TOML file; paths in `keys` are relative to its directory

    @contextmanager
    def prefix_errors(self) -> Iterator[None]:
        """Put the file's name before the message of an InputError."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}" if self.path else str(error), error.key_path) from None

    @property
    def base_directory(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def rule(self) -> str | None:
        try:
            return parse_choice(self.keys["rule"], RULE_NAMES) if "rule" in self.keys else None
        except ValueError as error:
            raise create_key_error(("rule",), str(error)) from None

    @property
    def family(self) -> AnyFamily:
        return get_family(self.rule)

    @property
    def schema(self) -> type[ProblemSpec]:
        schema: type[ProblemSpec] = self.family.schemas[self.rule or RULE_NAMES[0]]
        return schema

    def resolve_problem(self) -> Problem:
        with self.prefix_errors():
            if "question" in self.keys:
                raise create_key_error(
                    ("question",),
                    "this file is an exam. Give it to `derive homework`, with --make solutions to solve it.",
                )
            spec = self.schema.parse_keys({**self.keys, "rule": self.rule})
            problem: Problem = self.family.resolve_problem(spec, self.name, self.base_directory)
        return replace(problem, files=(*problem.files, self.path)) if self.path else problem


def parse_toml(text: str) -> dict[str, Any]:
    """Parse `text`, and keep decimals as text so that 0.1 is one tenth."""
    if _DEEP_KEY.search(text):
        raise ValueError("tomllib takes quadratic memory on such a key")
    text = _INVISIBLE_CHARACTER.sub(lambda match: match[1] or " " * match[0].isspace(), re.sub("\r\n?", "\n", text))
    return tomllib.loads(remove_code_fence(text), parse_float=lambda number: number.replace("_", ""))


def read_toml(path: Path) -> dict[str, Any]:
    data = read_bytes(path)
    if len(data) > limits.PROBLEM_BYTES:
        raise InputError(
            f"{path} is larger than {limits.PROBLEM_BYTES // 10**6} MB. "
            "Move its rows to a data file, and name that with `file`."
        )
    try:
        return parse_toml(decode_text(str(path), data, None)[0] if data else "")
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path}: {error}. Words, fractions and Arabic digits go in straight quotes, as in rate = "1/3"; '
            "a decimal needs its 0 and a point, as in 0.5; true and false take small letters; "
            "a path takes forward slashes."
        ) from None
    except ValueError, RecursionError:
        raise InputError(
            f"{path} holds a key, a number or a nest of brackets that is far too long. Shorten it."
        ) from None


def format_problem(problem: Problem) -> str:
    """Format `problem` as a problem file with every default spelled out, so that it never changes meaning."""
    return format_toml(problem.dump_common_keys() | get_family(problem.rule).dump_problem(problem))


def _open_source(source: Source) -> RawProblem:
    if source is None or isinstance(source, Mapping):
        return RawProblem(source or {})
    path = Path(source)
    if isinstance(source, str) and source.upper() in GATES and not path.is_file():
        return RawProblem({"data": {"gate": source}}, source)
    if path.suffix.lower() == ".toml":
        return RawProblem(read_toml(path), path.stem, path)
    if not path.suffix and not path.exists():
        raise InputError(f'"{source}" is neither a file nor a gate. {suggest_name(str(source), GATES)}')
    return RawProblem({"data": {"file": str(path)}}, path.stem)


def _apply_override(keys: dict[str, Any], schema: type[ProblemSpec], key: str, value: Any) -> None:
    """Set `key` at the top if the schema has it there, and otherwise in the first table that has it."""
    is_top_level = key in schema.model_fields and key not in _ASSIGNMENT_TABLES
    for name, table_schema, is_array in () if is_top_level else schema.list_tables():
        if key in table_schema.model_fields:
            tables = convert_to_list(keys.get(name) or {})
            tables = [{**table, key: value} if isinstance(table, Mapping) else table for table in tables]
            keys[name] = tables if is_array or len(tables) != 1 else tables[0]
            return
    keys[key] = value


def open_problem(source: Source, overrides: Mapping[str, Any] = frozendict()) -> RawProblem:
    """Read `source` and apply `overrides`. A key of a table may be given alone; a layer's key goes to every layer."""
    raw_problem = _open_source(source)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    keys = {**raw_problem.keys, **{key: value for key, value in overrides.items() if key == "rule"}}
    raw_problem = replace(raw_problem, keys=keys)
    if "max_epochs" in overrides:
        keys.pop("epochs", None)  # which would otherwise take precedence
    with raw_problem.prefix_errors():
        for key, value in overrides.items():
            _apply_override(keys, raw_problem.schema, key, value)
    return raw_problem
