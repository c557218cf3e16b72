"""JSON and JSON Lines, in the layouts that pandas, scikit-learn and hand-written files use."""

import re
from typing import Any
lazy import json

from derive.errors import InputError
from derive.tabular.formats.records import ParsedTable, TableStructure, number_rows
from derive.tabular.formats.unsupported import create_format_error
from derive.tabular.formats.variables import Variable, flatten_cells, join_variables
from derive.tabular.options import ReadOptions
from derive.tabular.rows import check_size

_HEADED = TableStructure(has_header=True, row_unit="row")


def is_json(opening: str) -> bool:
    """Return whether objects or rows of strings begin. Comments are passed over, so that the parser names them."""
    text = re.sub(r"(?m)^[ \t]*//.*", "", opening[:5000])
    return re.match(r'\s*(?:\[\s*)?\{\s*"|\s*\[\s*\[\s*"', text) is not None


def _flatten_record(record: dict[str, Any]) -> dict[str, str]:
    """Flatten nested values into numbered fields: {"x": [0, 1]} becomes x1 and x2."""
    fields: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields |= {f"{key}.{name}": cell for name, cell in _flatten_record(value).items()}
        else:
            cells = list(flatten_cells(value))
            fields |= {f"{key}{number if len(cells) > 1 else ''}": cell for number, cell in enumerate(cells, 1)}
    return fields


def _parse_list(source: str, items: list[Any]) -> ParsedTable:
    check_size(source, row_count=len(items))
    if not all(isinstance(item, dict) for item in items):
        return ParsedTable("json", number_rows(Variable.from_list(items).rows), TableStructure(row_unit="row"))
    records = list(map(_flatten_record, items))
    header = list(dict.fromkeys(key for record in records for key in record))
    check_size(source, column_count=len(header), cell_count=len(header) * len(records))
    rows = ([record.get(key, "") for key in header] for record in records)
    return ParsedTable("json", number_rows(rows, list(flatten_cells(header))), _HEADED)


def _parse_object(source: str, document: dict[str, Any], options: ReadOptions) -> ParsedTable:
    if "nbformat" in document:
        raise create_format_error(source, "a Jupyter notebook", "Save its table with to_csv.")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):  # orient="split"
        rows = Variable.from_list(document["data"]).rows
        return ParsedTable("json", number_rows(rows, list(flatten_cells(document["columns"]))), _HEADED)
    if all(isinstance(value, dict) for value in document.values()):
        row_keys = list(dict.fromkeys(key for value in document.values() for key in value))
        if not all(key.isdecimal() for key in row_keys):  # orient="index"
            return _parse_list(source, list(document.values()))
        check_size(source, cell_count=len(row_keys) * len(document))
        return _parse_list(source, [{name: cells.get(key) for name, cells in document.items()} for key in row_keys])
    lists = {name: value for name, value in document.items() if isinstance(value, list) and value}
    record_lists = [
        value for name, value in lists.items() if isinstance(value[0], dict) and options.sheet in (None, name)
    ]
    if len(record_lists) == 1:
        return _parse_list(source, record_lists[0])
    return join_variables(source, "json", {name: Variable.from_list(value) for name, value in lists.items()}, options)


def parse_json(source: str, text: str, options: ReadOptions) -> ParsedTable:
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)  # as text, numbers stay exact
    documents: list[Any] = []
    position = 0
    try:
        while start := re.compile(r"\S").search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(document)
            check_size(source, row_count=len(documents))
        document = documents[0] if len(documents) == 1 else documents
        return _parse_list(source, document) if isinstance(document, list) else _parse_object(source, document, options)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno} is not valid JSON: {error.msg}. Correct it.") from None
    except RecursionError:
        raise InputError(f"{source}: the JSON is nested too deeply. Give one list or object for each row.") from None
