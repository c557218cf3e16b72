"""Write files atomically, under names that are valid on every system."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from derive.errors import DeriveError, InputError


def write_file(path: Path, content: bytes | str | Iterable[bytes]) -> Path:
    """Write `content` to a temporary file, and rename that to `path` once it is complete."""
    temporary_path = path.with_name(f".{os.getpid()}-{path.name[-40:]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            content = content.encode() if isinstance(content, str) else content
            with temporary_path.open("wb") as file:
                file.writelines([content] if isinstance(content, bytes) else content)
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        remedy = (
            "If it is open in another program, close it."
            if isinstance(error, PermissionError)
            else "Check the directory and the free space."
        )
        raise DeriveError(
            f"{path} could not be written: {error.strerror}. {remedy} Any earlier file is unchanged."
        ) from None
    return path


def sanitize_stem(name: str) -> str:
    """Convert `name` to a single path component that every system accepts."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]', "_", unicodedata.normalize("NFC", name))
    return stem.encode(errors="replace")[:180].decode(errors="ignore").strip(". ") or "problem"


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(
                f"{output} is one of the inputs and would be overwritten. Choose another directory with --out."
            )
