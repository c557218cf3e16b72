"""Render the templates in templates/web, in one language."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from derive.document.localizer import Localizer
from derive.document.nodes import Block, RichText
from derive.document.style import Style, find_bundled_directory
from derive.web.workspace import Workspace
from derive.workers import ProgressCallback
from derive.writers.html.writer import render_fragment, render_inline

TEMPLATE_DIRECTORY = find_bundled_directory("templates") / "web"


@cache
def _create_environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


@dataclass(frozen=True)
class TaskContext:
    """The served directory and the language of one request. Templates receive it as `context`."""

    workspace: Workspace
    language: str
    progress: ProgressCallback | None = None

    @cached_property
    def localizer(self) -> Localizer:
        return Localizer(self.language, Style())

    def format_message(self, key: str, /, **arguments: object) -> str:
        """Format the catalog's message `web.<key>` as plain text."""
        return self.localizer.format_plain_message(f"web.{key}", **arguments)

    def find_message(self, *keys: str, default: str = "") -> str:
        """Return the first of the messages `keys` that the catalog has, or `default`."""
        key = next(filter(self.localizer.has_message, keys), None)
        return self.localizer.format_plain_message(key) if key else default

    def render_text(self, text: RichText) -> Markup:
        return render_inline(text, self.localizer)

    def render_blocks(self, blocks: Iterable[Block]) -> Markup:
        return Markup('<div class="document">{}</div>').format(render_fragment(list(blocks), self.localizer))

    def render_template(self, template_name: str, /, **variables: Any) -> str:
        return _create_environment().get_template(template_name).render(variables, context=self, _=self.format_message)
