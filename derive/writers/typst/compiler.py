"""Compile Typst source to a PDF, with one compiler for each set of fonts."""

import re
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import typst

from derive.document.style import Style
from derive.errors import DeriveError, InputError

CUSTOM_FILE = "custom.typ"
_CUSTOM_START = f"// start of {CUSTOM_FILE}\n"
_CUSTOM_END = f"\n// end of {CUSTOM_FILE}\n"
_PACKAGE_IMPORT = re.compile(r'^[^/\n]*\b(?:import|include)\s*"@', re.MULTILINE)
_LOCATION = re.compile(r"┌─ (?P<path>.*):(?P<line>\d+):\d+")
_CACHE_MAX_AGE = 10  # compilations after which the typst package evicts an unused result
_LOCK = Lock()  # a compiler cannot be used by two threads at once


def read_custom_source(style: Style) -> str:
    """Return the user's custom.typ between marker comments, or the empty string."""
    if not style.templates:
        return ""
    custom_source = ""
    for path in sorted(Path(style.templates).glob("*.typ")):
        try:
            source = path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        if match := _PACKAGE_IMPORT.search(source):
            line_number = source.count("\n", 0, match.end()) + 1
            raise InputError(
                f"{path}, line {line_number}: Typst packages are not downloaded. "
                "Copy the package's files into the templates directory, and import them by path."
            )
        if path.name == CUSTOM_FILE:
            custom_source = _CUSTOM_START + source + _CUSTOM_END
    return custom_source


@lru_cache(maxsize=4)
def create_compiler(directories: tuple[Path, ...], has_system_fonts: bool) -> Any:
    """Create a compiler that can read files under the first of the template `directories` only."""
    font_paths = [directory / "fonts" for directory in directories if (directory / "fonts").is_dir()]
    fonts = typst.Fonts(has_system_fonts, has_system_fonts, font_paths)
    return typst.Compiler(root=directories[0], font_paths=fonts)


def _convert_error(error: typst.TypstError, source: str, style: Style) -> DeriveError:
    if not style.templates:
        return DeriveError(f"Typst failed: {error.message}. Run again with --pdf-engine weasyprint.")
    directory = Path(style.templates)
    before, marker, rest = source.partition(_CUSTOM_START)
    line_offset, line_count = before.count("\n") + 1, rest.partition(_CUSTOM_END)[0].count("\n") + 1
    for location in _LOCATION.finditer(error.diagnostic):
        name, line_number = Path(location["path"]).name, int(location["line"])
        if (directory / name).is_file():
            return InputError(f"{directory / name}, line {line_number}: {error.message}")
        if marker and 0 < line_number - line_offset <= line_count:
            return InputError(f"{directory / CUSTOM_FILE}, line {line_number - line_offset}: {error.message}")
    return InputError(f"{directory / CUSTOM_FILE if marker else directory}: Typst failed: {error.message}")


def _release_layouts(compiler: Any) -> None:
    """Age Typst's process-wide cache, which would otherwise hold the layouts of the last ten documents.

    What the next document uses again is one compilation short of eviction, and survives.
    """
    for _ in range(_CACHE_MAX_AGE - 1):
        compiler.compile(b"", format="svg")


def compile_source(source: str, style: Style, is_chunk: bool = False) -> bytes:
    """Compile `source` as PDF/UA-1. If it lacks a glyph, add the system's fonts; if it still fails, drop the claim.

    A chunk of a document makes no claim, since its first heading may have any level.
    """
    attempts: list[tuple[bool, list[str]]] = [(False, ["ua-1"]), (True, ["ua-1"]), (True, [])]
    # A custom style may name any installed font, and Typst only warns about a font that it lacks.
    first_attempt = 2 if is_chunk else 1 if _CUSTOM_START in source else 0
    with _LOCK:
        for has_system_fonts, standards in attempts[first_attempt:]:
            compiler = create_compiler(style.directories, has_system_fonts)
            try:
                return bytes(compiler.compile(source.encode(), format="pdf", pdf_standards=standards))
            except typst.TypstError as error:
                last_error = error
            finally:
                _release_layouts(compiler)
    raise _convert_error(last_error, source, style)
