"""Read one sheet of a workbook (xlsx, xls, ods) as rows of text, with bounded time and memory."""

import io
import json
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from derive import limits
from derive.errors import DeriveError, InputError
from derive.tabular.numbers import quote_text
from derive.tabular.rows import Row, check_size, collect_rows

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_SCRIPT_PATH = Path(__file__).with_name("workbook_process.py")


class Sheet(NamedTuple):
    kind: str
    name: str
    all_names: tuple[str, ...]
    table_names: tuple[str, ...]
    rows: tuple[Row, ...]
    grouped_texts: frozenset[str]


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE))


def read_sheet(source: str, data: bytes, sheet_name: str | None) -> Sheet:
    """Read the sheet `sheet_name`, or else the first visible one that holds a table."""
    kind = _inspect_archive(source, data) if data.startswith(_ZIP_SIGNATURE) else "xls"
    # -P keeps this directory off the path, where numbers.py would hide the standard module.
    command = [sys.executable, "-P", str(_SCRIPT_PATH), json.dumps([limits.WORKBOOK_MEMORY, sheet_name])]
    with tempfile.TemporaryFile() as input_file, tempfile.TemporaryFile() as error_file:
        input_file.write(data)
        input_file.seek(0)
        with subprocess.Popen(command, stdin=input_file, stdout=subprocess.PIPE, stderr=error_file) as process:
            assert process.stdout is not None
            try:
                sheet = _receive_sheet(source, kind, sheet_name, process.stdout)
                if sheet is not None:
                    return sheet
                process.wait()
            finally:
                process.kill()
        error_file.seek(0)
        error_output = error_file.read()
    if b"ImportError" in error_output or b"ModuleNotFoundError" in error_output:
        raise DeriveError("Workbooks cannot be read. Run: pip install --upgrade python-calamine")
    if any(keyword in error_output.lower() for keyword in (b"memory", b"exceed", b"limit")):
        raise InputError(
            f"{source} is too large to open as a workbook. Delete any cells far from the table "
            "(Ctrl+End goes to the last one), or save the sheet as CSV."
        )
    if kind == "ods":  # the library reports its own limit on repeated cells as an unknown format
        raise InputError(f"{source} is damaged or has too many cells. Open it and save the sheet as CSV.")
    raise _create_damage_error(source)


def _receive_sheet(source: str, kind: str, sheet_name: str | None, output: IO[bytes]) -> Sheet | None:
    first_message = output.readline()
    if not first_message.endswith(b"\n"):
        return None
    description = json.loads(first_message)
    if description.get("locked"):
        raise InputError(f"{source} is protected by a password. Save a copy without one.")
    if description.get("empty"):
        raise InputError(f"{source} is empty{f' on sheet {quote_text(sheet_name)}' if sheet_name else ''}.")
    if "sheet" not in description:
        names = ", ".join(map(quote_text, description["sheets"][:20]))
        raise InputError(
            f"{source} has no sheet {quote_text(sheet_name or '')}. Set sheet (--sheet) to one of: {names}.", ("sheet",)
        )
    height, width = description["height"], description["width"]
    try:
        check_size(source, row_count=height, column_count=width, cell_count=height * width)
    except InputError as error:
        raise InputError(f"{error} Cells far from the table count too: Ctrl+End goes to the last.") from None
    grouped_texts: set[str] = set()
    try:
        rows = collect_rows(source, _receive_records(source, output, grouped_texts))
    except EOFError:
        return None
    tableless_names = {json.loads(message) for message in output if message.endswith(b"\n")}
    table_names = tuple(name for name in description["candidates"] if name not in tableless_names)
    return Sheet(kind, description["sheet"], tuple(description["sheets"]), table_names, rows, frozenset(grouped_texts))


def _receive_records(source: str, output: IO[bytes], grouped_texts: set[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows, and add to `grouped_texts`. Raises EOFError if the process ends before the last row."""
    byte_count = 0
    for message in output:
        byte_count += len(message)
        if byte_count > limits.WORKBOOK_BYTES:  # one long text can be shared by any number of cells
            raise _create_size_error(source)
        if message.strip() == b"null":
            return
        if message.endswith(b"\n"):
            line_number, cells, texts = json.loads(message)
            grouped_texts.update(texts)
            yield line_number, cells
    raise EOFError


def _inspect_archive(source: str, data: bytes) -> str:
    """Return the kind of workbook. Counting closing tags refuses a huge one several times sooner than parsing it."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            if "content.xml" not in names and not any(name.lower().startswith("xl") for name in names):
                raise InputError(
                    f"{source} is a ZIP archive or a document such as Word's, not a table. "
                    "Extract the table and save it as CSV."
                )
            if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise _create_size_error(source)
            for name in names:
                if name.endswith(".xml"):
                    with archive.open(name) as part:
                        _count_cells(source, part)
    except zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError:
        raise _create_damage_error(source) from None
    return "ods" if "content.xml" in names else "xlsx"


def _count_cells(source: str, part: IO[bytes]) -> None:
    row_count = cell_count = 0
    while block := part.read(1 << 22):
        row_count += block.count(b"</c></row>") + block.count(b"</table:table-cell></table:table-row>")
        cell_count += block.count(b"</c>")
        check_size(source, row_count=row_count, cell_count=cell_count)


def _create_size_error(source: str) -> InputError:
    return InputError(
        f"{source} unpacks to more than {limits.WORKBOOK_BYTES // 10**6} MB. Save the sheet you need as CSV."
    )


def _create_damage_error(source: str) -> InputError:
    return InputError(f"{source} is damaged or is not a workbook. Open it and save it again as xlsx or CSV.")
