"""Write a figure as a file of its own. Typst converts the SVG, so no system library is needed."""

from enum import StrEnum
from functools import lru_cache
from typing import Any

lazy import typst

from derive.document.localizer import Localizer
from derive.document.nodes import Figure
from derive.document.style import Style
from derive.errors import InputError
from derive.writers.svg import write_svg

_PNG_RESOLUTION = 216  # pixels per inch
_SOURCE = b"""
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg", width: float(sys.inputs.width) * 1pt, alt: sys.inputs.description)
"""


class FigureFormat(StrEnum):
    """The value is the file's extension."""

    SVG = "svg"
    PNG = "png"
    PDF = "pdf"


@lru_cache(maxsize=4)
def _create_compiler(style: Style) -> Any:
    return typst.Compiler(font_paths=list(map(str, style.directories)))


@lru_cache(maxsize=16)  # a class shares its logo and many figures
def convert_svg(svg: bytes, output_format: FigureFormat, width: float, description: str, style: Style) -> bytes:
    """Convert `svg` to a PNG or a PDF that is `width` points wide."""
    try:
        inputs = {"svg": svg.decode(), "width": str(width), "description": description}
        compiler = _create_compiler(style)
        return bytes(compiler.compile(_SOURCE, format=str(output_format), ppi=_PNG_RESOLUTION, sys_inputs=inputs))
    except (typst.TypstError, UnicodeDecodeError) as error:
        raise InputError(f'The SVG image "{description}" cannot be read: {error}. Save it as a PNG.') from None


def export_figure(figure: Figure, figure_format: str, localizer: Localizer) -> bytes:
    """`figure_format` is a FigureFormat or its value."""
    if figure_format == FigureFormat.SVG:
        return write_svg(figure, localizer)
    svg = write_svg(figure, localizer, embeds_fonts=False)
    return convert_svg(svg, FigureFormat(figure_format), figure.width, figure.description, localizer.style)
