"""A script that reads a workbook from standard input and writes one sheet to standard output as lines of JSON.

The workbook library allocates the whole rectangle around a sheet's cells, and aborts the process when it
cannot. Two distant cells suffice, so it runs here, under a memory limit, and not in the user's process.
Nothing of the package is imported, so that the script starts quickly.
"""

import contextlib
import io
import json
import re
import sys
from collections.abc import Iterator
from typing import Any
lazy import resource

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

_GROUPED_NUMBER = re.compile(r"\s*[-+−]?\d{1,3}(?:\.\d{3})+\s*")


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        # A spreadsheet keeps 15 digits; further ones are the rounding errors of its formulas (0.1 + 0.2).
        return f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(getattr(cell, "value", cell)).replace("\0", "")


def _send_message(message: object) -> None:
    sys.stdout.write(json.dumps(message) + "\n")


def _holds_table(sheet: CalamineSheet) -> bool:
    return sheet.height > 1 and sheet.width > 1


def _find_first_table(book: CalamineWorkbook, names: list[str]) -> CalamineSheet | None:
    """Find the first sheet with a table. One with a single row or column is used only if there is no other."""
    fallback = None
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if _holds_table(sheet):
            return sheet
        if fallback is None and sheet.start is not None:
            fallback = sheet
    return fallback


def _send_rows(sheet: CalamineSheet, margin: list[str]) -> None:
    # Rows come from the top of the sheet, but cells only from its first used column.
    rows: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
    for line_number, row in enumerate(rows, 1):
        if any(cell != "" for cell in row):
            grouped_texts = [cell for cell in row if type(cell) is str and _GROUPED_NUMBER.fullmatch(cell)]
            _send_message([line_number, margin + [_format_cell(cell) for cell in row[-sheet.width :]], grouped_texts])
    _send_message(None)


def main(memory_limit: int, sheet_name: str | None) -> None:
    """Send a description, the rows, null, and then the name of each later candidate sheet that holds no table."""
    if sys.platform != "win32":
        with contextlib.suppress(ValueError, OSError):  # a lower limit is in force, or macOS has none
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    except PasswordError:
        _send_message({"locked": True})
        return
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if sheet_name is None:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        candidates = [name for name in names if name.strip().casefold() == sheet_name.strip().casefold()]
    sheet = _find_first_table(book, candidates)
    if sheet is None or sheet.start is None:
        _send_message({"sheets": names, "empty": sheet_name is None or bool(candidates)})
        return
    margin, candidates = [""] * sheet.start[1], candidates[candidates.index(sheet.name) :]
    size = {"height": sheet.height, "width": len(margin) + sheet.width}
    _send_message({"sheets": names, "sheet": sheet.name, "candidates": candidates, **size})
    sys.stdout.flush()
    _send_rows(sheet, margin)
    del sheet
    for name in candidates[1:]:
        sys.stdout.flush()  # a huge sheet may abort the process
        if not _holds_table(book.get_sheet_by_name(name, load_merged_cells=False)):
            _send_message(name)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
