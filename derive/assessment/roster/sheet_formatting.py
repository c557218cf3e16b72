"""What an xlsx roster shows beyond its values: hidden and struck-out rows, and the zeros of a number format."""

import io
import re
from dataclasses import replace
from typing import IO, Any
lazy from xml.etree.ElementTree import iterparse

lazy from openpyxl.reader.excel import ExcelReader

from derive.errors import InputError
from derive.tabular.rows import CELL_SEPARATOR, Row
from derive.tabular.table import Table

_DIGIT_FORMAT = re.compile(r'(?:"[A-Za-z0-9-]*"|\\[A-Za-z0-9-]|[0#-])+')


def _apply_number_format(text: str, number_format: str) -> str:
    """Format a whole number as a format such as 0000000 or "S"00-000 shows it. Other cells are unchanged."""
    number_format = re.sub(r"^\[\$-\w+\]|;.*|_.", "", number_format).replace("General", "#")
    if not (text.isdecimal() and _DIGIT_FORMAT.fullmatch(number_format)):
        return text
    tokens = re.findall(r'"[^"]*"|\\.|.', number_format)
    placeholders = "".join(token for token in tokens if token in ("0", "#"))
    if not placeholders:
        return text
    digits = text.zfill(len(placeholders.lstrip("#"))).rjust(len(placeholders))
    extra_count = len(digits) - len(placeholders)  # the first placeholder takes the digits that exceed the format
    groups = iter([digits[: extra_count + 1], *digits[extra_count + 1 :]])
    return "".join(next(groups).strip() if token in ("0", "#") else token.strip('"\\') for token in tokens)


def _find_hidden_rows(source: IO[bytes]) -> dict[int, str]:
    """Find the hidden rows in the sheet's XML, because openpyxl's streaming mode does not report them."""
    reasons, line_number = {}, 0
    with source:
        for _, element in iterparse(source):
            if element.tag.endswith("}row"):
                line_number = int(element.get("r", line_number + 1))
                if element.get("hidden") in ("1", "true") or float(element.get("ht", 1)) == 0:
                    reasons[line_number] = "it is hidden"
                element.clear()
    return reasons


def _read_formatting(table: Table, reader: Any) -> tuple[Table, dict[int, str]]:
    sheet_paths = {sheet.name: relationship.target for sheet, relationship in reader.parser.find_sheets()}
    sheet, reasons = reader.wb[table.sheet], _find_hidden_rows(reader.archive.open(sheet_paths[table.sheet]))
    rows = {row.line: row for row in table.rows}
    width = max(len(row.cells) for row in table.rows)
    for line_number, cells in enumerate(sheet.iter_rows(1, table.rows[-1].line, 1, width), 1):
        if line_number not in rows:
            continue
        pairs = list(zip(rows[line_number].cells, cells, strict=False))
        texts = [
            _apply_number_format(text, cell.number_format) if text and cell.data_type == "n" else text
            for text, cell in pairs
        ]
        rows[line_number] = Row(line_number, CELL_SEPARATOR.join(texts))
        struck_flags = [bool(cell.font and cell.font.strike) for text, cell in pairs if text]
        if 2 * sum(struck_flags) > len(struck_flags):
            reasons.setdefault(line_number, "it is struck out")
    return replace(table, rows=tuple(rows.values())), reasons


def apply_formatting(table: Table, data: bytes) -> tuple[Table, dict[int, str]]:
    """Return `table` with its numbers as displayed, and the reason to leave out each hidden or struck-out line."""
    try:
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        reader.read()
        return _read_formatting(table, reader)
    except Exception as error:  # openpyxl raises many types for a workbook that it cannot parse
        raise InputError(
            f"{table.source}: its hidden rows and number formats cannot be read. Open it and save it as xlsx or CSV."
        ) from error
