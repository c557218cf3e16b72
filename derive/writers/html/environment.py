"""Render the Jinja templates, and embed the fonts that a stylesheet names."""

import base64
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from derive.document.plain_text import find_direction, remove_control_characters
from derive.document.style import Style
from derive.errors import InputError

_FONT_FACE = re.compile(r'@font-face \{[^}]*?url\("([^":]+)"\)[^}]*\}')
_ARABIC_CHARACTER = re.compile("[\u0600-\u06ff]")


def _quote_css_string(text: str) -> Markup:
    return Markup('"' + re.sub(r'["\\<\n]', lambda match: f"\\{ord(match[0]):x} ", text) + '"')


@lru_cache(maxsize=8)
def _create_environment(style: Style) -> Environment:
    *user_directories, bundled_directory = style.directories
    environment = Environment(
        loader=FileSystemLoader([*user_directories, bundled_directory / "html"], "utf-8-sig"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["css_string"] = _quote_css_string
    environment.globals["direction"] = find_direction
    return environment


def render_template(template_name: str, style: Style, /, **context: Any) -> str:
    try:
        return remove_control_characters(_create_environment(style).get_template(template_name).render(context))
    except (TemplateError, UnicodeDecodeError) as error:
        if style.templates is None:
            raise
        location = getattr(error, "filename", None) or template_name
        location += f", line {line_number}" if (line_number := getattr(error, "lineno", None)) else ""
        raise InputError(f"{location}: {error}. Correct the template (in UTF-8), or omit --templates.") from None


def create_data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


@lru_cache(maxsize=16)
def _create_font_url(path: Path) -> str:
    compressed_path = path.with_suffix(".woff2")
    path = compressed_path if compressed_path.is_file() else path
    return create_data_url(f"font/{path.suffix[1:]}", path.read_bytes())


def embed_fonts(css: str, content: str | None, style: Style) -> str:
    """Replace the font paths in `css` by data URLs. Amiri is omitted if `content` is given and has no Arabic."""
    omits_amiri = content is not None and not _ARABIC_CHARACTER.search(content)

    def embed_font(match: re.Match[str]) -> str:
        path = style.find_asset(match[1])
        if path is None or (omits_amiri and "Amiri" in match[1]):
            return ""
        return match[0].replace(match[1], _create_font_url(path))

    return _FONT_FACE.sub(embed_font, css)
