"""Load an instructor's logo or picture."""

import io
from pathlib import Path
lazy from xml.etree import ElementTree

lazy from PIL import Image

from derive import limits
from derive.document.nodes import ImageFormat, Picture
from derive.engine.schema_fields import create_key_error
from derive.errors import InputError, KeyPath
from derive.tabular.table import read_bytes


def _detect_format(data: bytes) -> ImageFormat | None:
    """Decode `data`, so that a damaged file is refused before any sheet is written."""
    try:
        if not data.startswith((b"\x89PNG", b"\xff\xd8\xff")):
            return ImageFormat.SVG if ElementTree.fromstring(data).tag.rpartition("}")[2] == "svg" else None
        with Image.open(io.BytesIO(data)) as image:
            image.load()
            return ImageFormat.PNG if image.format == "PNG" else ImageFormat.JPEG
    except OSError, SyntaxError, ValueError, LookupError, Image.DecompressionBombError:
        return None


def load_picture(name: str | None, base_directory: Path, key_path: KeyPath) -> Picture | None:
    if name is None:
        return None
    try:
        data = read_bytes(path := base_directory / name)
    except InputError as error:
        raise create_key_error(key_path, str(error)) from None
    if len(data) > limits.PICTURE_BYTES or (image_format := _detect_format(data)) is None:
        raise create_key_error(key_path, f"{path} must be an undamaged PNG, JPEG or SVG file of at most 1 MB.")
    return Picture(data, image_format)
