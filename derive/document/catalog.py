"""A language's messages, from templates/locales/<language>.toml."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

lazy from babel.plural import PluralRule, RuleError

from derive.document.nodes import Direction
from derive.document.style import Style
from derive.errors import InputError

_DEFAULT_LANGUAGE = "en"
_PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many")
_TYPE_NAMES = {str: "a string", int: "a number", float: "a number", list: "a list", bool: "true or false"}


def _flatten_table(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flatten_table(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _find_unmet_requirement(key: str, value: Any, replaced_value: Any) -> str | None:
    """Describe what `value` must be, if it cannot replace `replaced_value`."""
    if _TYPE_NAMES.get(type(value)) != (type_name := _TYPE_NAMES.get(type(replaced_value))):
        return type_name
    if key == "language.direction" and value not in Direction:
        return '"ltr" or "rtl"'
    return "ten digits, or empty" if key == "language.digits" and len(value) not in (0, 10) else None


class Catalog:
    def __init__(self, language: str, paths: Iterable[Path], default_messages: Mapping[str, Any]) -> None:
        """A later file's messages replace those of an earlier one."""
        self.language = language
        self.entries = dict(default_messages)
        for path in paths:
            try:
                entries = dict(_flatten_table(tomllib.loads(path.read_text("utf-8-sig"))))
            except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
                raise InputError(f"{path}: {error}. Save it as UTF-8 TOML.") from None
            for key in filter(entries.__contains__, self.entries):
                if requirement := _find_unmet_requirement(key, entries[key], self.entries[key]):
                    raise InputError(f"{path}: `{key}` must be {requirement}.")
            self.entries |= entries

    def __getitem__(self, key: str) -> Any:
        try:
            return self.entries[key]
        except KeyError:
            raise InputError(f"locales/{self.language}.toml has no message `{key}`. Add it.") from None

    @cached_property
    def _plural_rule(self) -> Callable[[int], str]:
        rules = {category: self.entries.get(f"language.plural.{category}") for category in _PLURAL_CATEGORIES}
        try:
            return PluralRule({category: str(rule) for category, rule in rules.items() if rule})
        except RuleError as error:
            raise InputError(f"locales/{self.language}.toml: `language.plural` has an invalid rule: {error}.") from None

    def get_counted_noun(self, noun: str, count: int) -> str:
        """Return the form of `noun` that agrees with `count`. In it, # stands for the number."""
        return str(self.entries.get(f"count.{noun}.{self._plural_rule(count)}") or self[f"count.{noun}.other"])


def list_languages(style: Style) -> list[str]:
    paths = (path for directory in style.directories for path in (directory / "locales").glob("*.toml"))
    return sorted({path.stem for path in paths})


def _load_default_messages() -> dict[str, Any]:
    """Load the messages that stand in for those that a user's own language lacks."""
    entries = load_catalog(_DEFAULT_LANGUAGE, Style()).entries
    return {key: message for key, message in entries.items() if not key.startswith("language.plural.")}


@lru_cache(maxsize=16)
def load_catalog(language: str, style: Style) -> Catalog:
    if language not in list_languages(style):
        raise InputError(f'lang: "{language}" is not known. Use one of: {", ".join(list_languages(style))}.')
    paths = filter(
        Path.is_file, (directory / "locales" / f"{language}.toml" for directory in reversed(style.directories))
    )
    is_bundled = language in list_languages(Style())
    return Catalog(language, paths, {} if is_bundled else _load_default_messages())
