"""Write tables for a spreadsheet program to open."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from derive.atomic_write import write_file

_NUMBER = re.compile(r"-?\d+(\.\d+|/\d+)?")


def escape_formula(text: str) -> str:
    """Prefix a cell that starts like a formula, which a spreadsheet would otherwise evaluate."""
    return f"'{text}" if re.match(r"\s*[=+\-@＝＋－＠]", text) and not _NUMBER.fullmatch(text) else text


def format_csv(rows: Iterable[Sequence[str]]) -> bytes:
    buffer = io.StringIO()
    plain_writer, quoting_writer = csv.writer(buffer), csv.writer(buffer, quoting=csv.QUOTE_ALL)
    for row in rows:
        # Some spreadsheets split cells at a semicolon or a tab, unless it is inside quotes.
        (quoting_writer if re.search("[;\t]", "".join(row)) else plain_writer).writerow(map(escape_formula, row))
    return buffer.getvalue().encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8


def write_csv(path: Path, rows: Iterable[Sequence[str]]) -> Path:
    return write_file(path, format_csv(rows))
