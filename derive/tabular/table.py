"""The one reader of users' tables: data, rosters, answers and grade sheets. The content decides the format."""

import codecs
import io
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

lazy import chardet

from derive import limits
from derive.errors import InputError
from derive.tabular.formats.records import ParsedTable, TableStructure
from derive.tabular.numbers import quote_text
from derive.tabular.options import ReadOptions, format_option
from derive.tabular.rows import Row, check_size, collect_rows, has_decimal_commas
lazy from derive.tabular import delimited, workbook
lazy from derive.tabular.formats import binary_arrays, json_tables, learning_sets, markup, matrix_literals, unsupported

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1256", "cp1252")
_MIN_ENCODING_CONFIDENCE = 0.04  # chardet reported at most 0.03 for the files that it was seen to misread
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[^\w\r\n]*(?=[\r\n])', re.IGNORECASE)
_CODE_FENCE = re.compile(r"^```\w*[ \t]*(?=\r?$)", re.MULTILINE)
_OPENING_LENGTH = 200_000  # characters that decide the format and the delimiter


@dataclass(frozen=True)
class Table:
    """The rows that are not blank, and the file's dialect, with which a similar file can be written."""

    source: str  # the file, as messages name it
    rows: tuple[Row, ...]
    kind: str  # "text" for delimited text; otherwise the format, such as "xlsx" or "json"
    encoding: str | None = None  # a Python codec that neither reads nor writes a byte-order mark
    bom: bool = False
    delimiter: str | None = None  # " " stands for any run of spaces and tabs
    decimal_comma: bool = False
    newline: str = "\n"
    quote_all: bool = False  # every cell of the first row is in quotation marks
    detected_encoding: str | None = None  # its usual name, if it was inferred and is not UTF-8
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    table_sheets: tuple[str, ...] = ()  # the visible sheets that hold a table; only `sheet` if that was requested
    grouped_texts: frozenset[str] | None = None  # a workbook's text cells such as 2.100; its numeric cells have a point
    structure: TableStructure = field(default_factory=TableStructure)


def read_table(
    path: Path,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    transpose: bool | None = None,
) -> Table:
    """Read one table. `transpose` applies only to a file whose inputs and targets are separate arrays."""
    source, data = str(path), read_bytes(path)
    options = ReadOptions(encoding=encoding, sheet=sheet, delimiter=delimiter, transpose=transpose)
    unsupported.reject_unsupported_bytes(source, data)
    if parsed := binary_arrays.parse_binary_arrays(source, data, options):
        table = _collect_table(source, parsed)
    elif workbook.is_workbook(data):
        table = _read_workbook(source, data, sheet)
    else:
        table = _read_text(source, data, options)
    if not table.rows:
        raise InputError(f"{source} is empty.")
    return table


def read_tables(path: Path, *, encoding: str | None = None, sheet: str | None = None) -> list[Table]:
    """Read each visible sheet that holds a table, or only `sheet`. Any other file has one table."""
    first_table = read_table(path, encoding=encoding, sheet=sheet)
    other_sheets = [name for name in first_table.table_sheets if name != first_table.sheet]
    return [first_table, *(read_table(path, sheet=name) for name in other_sheets)]


def describe_table(table: Table) -> list[str]:
    """Return an English line for the sheet, if there are several, and for an inferred encoding."""
    lines = [f"sheet {quote_text(table.sheet)}"] if table.sheet and len(table.sheets) > 1 else []
    return lines + ([f"encoding {table.detected_encoding}"] if table.detected_encoding else [])


def read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a directory. Name the table inside it.")
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check its name and directory.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{path} is larger than {limits.FILE_BYTES // 10**6} MB. Keep a sample of its rows.")
    return data


def _collect_table(source: str, parsed: ParsedTable) -> Table:
    rows = collect_rows(source, parsed.records)
    return Table(source, rows, parsed.kind, decimal_comma=has_decimal_commas(rows, None), structure=parsed.structure)


def _read_workbook(source: str, data: bytes, sheet_name: str | None) -> Table:
    sheet = workbook.read_sheet(source, data, sheet_name)
    return Table(
        source,
        sheet.rows,
        sheet.kind,
        decimal_comma=has_decimal_commas(sheet.rows, None),
        sheet=sheet.name,
        sheets=sheet.all_names,
        table_sheets=sheet.table_names,
        grouped_texts=sheet.grouped_texts,
    )


def _parse_text_format(source: str, text: str, options: ReadOptions) -> ParsedTable | None:
    """Parse `text` if it is in a format other than delimited text."""
    opening = text[:_OPENING_LENGTH]
    if json_tables.is_json(opening):
        check_size(source, cell_count=text.count(","))
        return json_tables.parse_json(source, text, options)
    if learning_sets.is_arff(opening):
        return learning_sets.parse_arff(source, text)
    if markup.is_markdown(opening):
        check_size(source, cell_count=text.count("|") // 2)
        return markup.parse_markdown(source, text)
    if markup.is_latex(opening):
        check_size(source, cell_count=text.count("&"))
        return markup.parse_latex(source, text, options)
    if matrix_literals.has_arrow_rows(opening):
        check_size(source, cell_count=text.count(","))
        return matrix_literals.parse_arrow_rows(text)
    if matrix_literals.is_matrix_literal(text, opening):
        check_size(source, cell_count=max(text.count(","), delimited.count_cells(text, delimited.SPACE)))
        return matrix_literals.parse_matrix_literals(source, text, options)
    if learning_sets.is_libsvm(opening):
        return learning_sets.parse_libsvm(source, text)
    return learning_sets.parse_pixel_grids(source, text) if learning_sets.is_pixel_grids(opening) else None


def remove_code_fence(text: str) -> str:
    """Remove the Markdown fence around pasted `text`. The line ends stay, so the lines keep their numbers."""
    return _CODE_FENCE.sub("", text) if text.startswith("```") else text


def _read_text(source: str, data: bytes, options: ReadOptions) -> Table:
    text, codec = decode_text(source, data, options.encoding)
    unsupported.reject_unsupported_text(source, text)
    text = remove_code_fence(text)
    if max(text.count("\n"), text.count("\r")) > limits.LINES:
        check_size(source, row_count=limits.LINES)
    parsed = _parse_text_format(source, text, options) if options.delimiter is None else None
    if options.sheet is not None and not (parsed and parsed.kind in ("json", "matrix")):
        raise InputError(f"{source} is a text file and has no sheets. Remove {format_option('sheet')}.", ("sheet",))
    table = _collect_table(source, parsed) if parsed else _read_delimited(source, text, options.delimiter)
    has_bom = data.startswith(_BOMS)
    is_detected = options.encoding is None and not has_bom and codec != "utf-8"
    detected_encoding = codec.replace("cp", "Windows-").replace("utf", "UTF") if is_detected else None
    return replace(table, encoding=codec, bom=has_bom, detected_encoding=detected_encoding)


def _read_delimited(source: str, text: str, delimiter: str | None) -> Table:
    hint = _EXCEL_HINT.match(text)
    if hint:
        text = text[hint.end() :]  # its line end stays, so the lines keep their numbers
    if delimiter is not None:
        delimiter = delimited.parse_delimiter(source, delimiter)
    else:
        delimiter = hint[1] if hint else delimited.find_delimiter(text[:_OPENING_LENGTH])
    check_size(source, cell_count=delimited.count_cells(text, delimiter))
    newline = re.search(r"\r\n|\r|\n", text)
    quoted_row = re.match(rf'(?:"[^"]*"{re.escape(delimiter)}?)+(?:\r|\n|$)', text[:_OPENING_LENGTH])
    # Lines are decoded from UTF-8 because StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    rows = collect_rows(source, delimited.split_records(source, lines, delimiter))
    return Table(
        source,
        rows,
        "text",
        delimiter=delimiter,
        decimal_comma=has_decimal_commas(rows, delimiter),
        newline=newline[0] if newline else "\n",
        quote_all=quoted_row is not None,
    )


def _detect_encoding(source: str, data: bytes) -> str:
    detection = chardet.detect(data, max_bytes=limits.FILE_BYTES, include_encodings=_ENCODINGS)
    if detection["encoding"] is None:
        raise unsupported.create_format_error(source)
    if data and detection["confidence"] < _MIN_ENCODING_CONFIDENCE:
        raise InputError(
            f"{source} is not UTF-8, and its encoding cannot be detected reliably. Save it as UTF-8, or name the "
            "encoding: --encoding windows-1256 for Arabic, --encoding windows-1252 for Western European text "
            '(encoding = "…" under [data]).',
            ("encoding",),
        )
    return detection["encoding"]


def decode_text(source: str, data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text without its byte-order mark, and the codec that encodes it again."""
    encoding = _detect_encoding(source, data) if encoding is None else encoding
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line_number} is not {encoding} text. Save the file as CSV UTF-8, "
            f"or name its encoding, such as {format_option('encoding', '"windows-1256"')}.",
            ("encoding",),
        ) from None
    except LookupError, ValueError:
        raise InputError(
            f'{source}: {quote_text(encoding)} is not an encoding. Try encoding = "utf-8" or "windows-1256".',
            ("encoding",),
        ) from None
    codec = codecs.lookup(encoding).name.removesuffix("-sig").replace("ascii", "utf-8")
    if codec in ("utf-16", "utf-32"):
        codec += "-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
    return text.removeprefix("\ufeff"), codec
