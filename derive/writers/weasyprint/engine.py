"""Load WeasyPrint, and lay out HTML with access to the template directories only."""

import contextlib
import gc
import io
import os
import shutil
import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from mimetypes import guess_type
from multiprocessing.util import Finalize
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from urllib.parse import unquote

lazy import weasyprint

from derive.document.style import Style
from derive.errors import MissingLibraryError

_BASE_URL = "https://templates.invalid/"  # never contacted: the fetcher serves it from the template directories
_INSTALL_COMMANDS = {
    "darwin": "brew install weasyprint",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango   (in MSYS2)",
    "linux": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
}


class PangoMissingError(MissingLibraryError):
    """WeasyPrint cannot load the Pango system library."""


@cache
def load_weasyprint() -> None:
    """Import WeasyPrint. Raises PangoMissingError."""
    # WeasyPrint tries Windows' library names first, and ctypes runs gcc and ld to look for each, which
    # doubles the import time. Linux finds the libraries without PATH.
    saved_path = {"PATH": os.environ["PATH"]} if sys.platform == "linux" and "PATH" in os.environ else {}
    os.environ.update(dict.fromkeys(saved_path, os.devnull))
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints its own advice before it raises
            weasyprint.HTML  # noqa: B018
    except OSError:
        raise PangoMissingError(
            "The WeasyPrint PDF engine needs the Pango library, which was not found. Install it with:\n"
            f"  {_INSTALL_COMMANDS.get(sys.platform, _INSTALL_COMMANDS['linux'])}\n"
            "or pass --pdf-engine typst, which needs no library and does not read HTML or CSS templates."
        ) from None
    finally:
        os.environ.update(saved_path)


@lru_cache(maxsize=4)
def _create_fetcher(style: Style) -> Any:
    class TemplateFetcher(weasyprint.urls.URLFetcher):  # type: ignore[misc]
        """Serves data URLs and the files of the template directories. It opens nothing else."""

        def fetch(self, url: str, headers: object = None) -> Any:
            if url.startswith("data:"):
                return super().fetch(url, headers)
            path = style.find_asset(unquote(url.removeprefix(_BASE_URL))) if url.startswith(_BASE_URL) else None
            if path is None:
                raise ValueError("the URL is outside the template directories")
            content_type = guess_type(path)[0] or ""
            return weasyprint.urls.URLFetcherResponse(url, path.read_bytes(), {"Content-Type": content_type})

    return TemplateFetcher(allowed_protocols=("data",))


def _remove_font_directory(configuration: Any) -> None:
    shutil.rmtree(configuration._folder, ignore_errors=True)
    configuration._folder = None  # its `__del__` would otherwise fail during interpreter shutdown


@cache
def _create_font_configuration(style: Style) -> Any:
    """Call it in the process that lays out: a configuration inherited through fork() can deadlock."""
    configuration = weasyprint.text.fonts.FontConfiguration()
    configuration._folder = Path(mkdtemp(prefix="weasyprint-"))
    # Unlike an atexit handler, this also runs when a pool worker exits.
    Finalize(None, _remove_font_directory, (configuration,), exitpriority=0)
    return configuration


@lru_cache(maxsize=8)
def _parse_css(css: str, style: Style) -> Any:
    fonts = _create_font_configuration(style)
    return weasyprint.CSS(string=css, base_url=_BASE_URL, url_fetcher=_create_fetcher(style), font_config=fonts)


def lay_out_html(html: str, stylesheets: Sequence[str], style: Style, has_fields: bool = False) -> Any:
    """Return the `weasyprint.Document` of `html`."""
    load_weasyprint()
    source = weasyprint.HTML(string=html, base_url=_BASE_URL, url_fetcher=_create_fetcher(style))
    # Layout allocates millions of objects and frees almost none, so collecting during it only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        parsed_stylesheets = [_parse_css(css, style) for css in stylesheets]
        return source.render(_create_font_configuration(style), stylesheets=parsed_stylesheets, pdf_forms=has_fields)
    finally:
        if was_collecting:
            gc.enable()
