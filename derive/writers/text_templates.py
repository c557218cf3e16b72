"""Jinja environments for the formats that are not XML: Typst, LaTeX and Markdown."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from jinja2 import (
    BytecodeCache,
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    StrictUndefined,
    TemplateError,
    TemplateSyntaxError,
)
from jinja2.bccache import Bucket
from markupsafe import Markup

from derive.document.style import Style
from derive.errors import InputError

# A table for `str.translate`. It deletes control characters, surrogates and noncharacters, which no font has.
UNPRINTABLE_CHARACTERS: dict[int, str] = dict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFEFF, 0xFFFE, 0xFFFF], ""
)


class _BytecodeCache(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # the disk is full, or the temporary directory was cleaned
            super().dump_bytecode(bucket)


def _create_bytecode_cache() -> BytecodeCache | None:
    """Create Jinja's private cache in the temporary directory. Compiling the templates is a tenth of a short run."""
    try:
        return _BytecodeCache(pattern="derive-%s.cache")
    except OSError, RuntimeError:  # no temporary directory is writable, or another user owns the cache
        return None


def create_environment(style: Style, escape_text: Callable[[str], str], **syntax: Any) -> Environment:
    """Create an environment that passes every printed string through `escape_text`, unless it is Markup."""

    def finalize_value(value: object) -> Markup:
        if isinstance(value, Markup):
            return value
        if isinstance(value, bool):
            return Markup(str(value).lower())
        if isinstance(value, int | float):
            return Markup(f"{round(value, 2):g}")
        return Markup(escape_text(str(value)))

    environment = Environment(
        loader=FileSystemLoader(style.directories, encoding="utf-8-sig"),
        autoescape=True,  # makes the output of a macro Markup; `finalize_value` replaces the HTML escaping
        finalize=finalize_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_create_bytecode_cache(),
        comment_start_string="<#",  # {# occurs in Typst and LaTeX
        comment_end_string="#>",
        **syntax,
    )
    environment.filters["node_type"] = lambda node: type(node).__name__
    return environment


def render_template(environment: Environment, name: str, context: Mapping[str, object]) -> str:
    """Render the template `name`. Raises InputError for an invalid template."""
    try:
        return environment.get_template(name).render(context)
    except TemplateSyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.message}") from None
    except (TemplateError, UnicodeDecodeError) as error:
        raise InputError(f"templates: {name} cannot be rendered: {error}") from None
