"""Tables pasted from Markdown, from a terminal's boxed output, or from LaTeX."""

import re
from collections.abc import Iterator

from derive.errors import InputError
from derive.tabular.formats.records import ParsedTable, Record
from derive.tabular.formats.variables import Variable, join_variables
from derive.tabular.numbers import looks_numeric
from derive.tabular.options import ReadOptions

_RULE_LINE = re.compile(r"(?=.*[|+])(?=.*(?:--|==))[-=|+: \t]+|\s*(?:\| ?:?-:? ?)+\|\s*|:?-:?(?:\|:?-:?)+")
_BOX_CHARACTERS = {
    **dict.fromkeys(range(0x2500, 0x2580), "+"),
    **dict.fromkeys(map(ord, "│┃║┆"), "|"),
    **dict.fromkeys(map(ord, "─━═╌"), "--"),
}
_SIGNS_ROW = re.compile(r"\s*(?:\| - )+\|\s*")
_EMPHASIS = re.compile(r"^(\*{1,2}|__|`)(?=[^*]*\w)(.+)\1$")
_ENVIRONMENT = re.compile(r"\\begin\{(tabular[x*]?|longtable|array|[pbB]?matrix)\}")
_ARGUMENT = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_COLUMN_SPECIFICATION = re.compile(rf"(?:[ \t]*(?:\[\w+\]|{_ARGUMENT}))*")
_LAYOUT_COMMAND = re.compile(
    r"\\(?:hline|toprule|midrule|bottomrule|addlinespace|end(?:first)?head|end(?:last)?foot)(?![a-zA-Z])"
    rf"|\\(?:cline|cmidrule(?:\(\w*\))?|rowcolor|cellcolor|caption|label){_ARGUMENT}|^\[[\d.]+\w\w\]"
)
_MATRIX_NAME = re.compile(r"([A-Za-z]\d*)\s*&?=$")
_MAX_MATRIX_COUNT = 100
_MULTICOLUMN = re.compile(rf"\\multicolumn\{{(\d{{1,3}})\}}{_ARGUMENT}")
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_FONT_COMMAND = re.compile(r"\\(?:text[a-z]*|math[a-z]*|emph|bf|it|bfseries|boldsymbol|num)(?![a-zA-Z])|\\[,;! ()]")


def _convert_latex_cell(cell: str) -> str:
    """Convert a cell's LaTeX to plain text: `$x_{1}$` becomes x1."""
    cell = _FONT_COMMAND.sub("", _FRACTION.sub(r"\1/\2", cell))
    return re.sub(r"(?<!\\)[$_{}]|\\", "", cell).replace("~", " ").strip()


def _convert_markdown_cell(cell: str) -> str:
    cell = _EMPHASIS.sub(r"\2", re.sub(r"</?sub>", "", cell.strip()))
    return _convert_latex_cell(cell) if cell.startswith("$") and cell.endswith("$") else cell.replace("\\|", "|")


def is_markdown(opening: str) -> bool:
    if "|" not in opening and "│" not in opening:
        return False
    lines = opening.translate(_BOX_CHARACTERS).splitlines()
    return any(map(_RULE_LINE.fullmatch, lines)) and any("|" in line and re.search(r"\w", line) for line in lines)


def _split_spaced_cells(records: list[Record]) -> list[Record]:
    """Split at spaces too where a bar only divides the inputs from the target, as in `0 1 | 1` under `x1 x2 | y`."""
    if len(records) < 2 or len(records[1][1]) != 2:
        return records
    split_records: list[Record] = [(line, " ".join(cells).split()) for line, cells in records]
    is_rectangular = len({len(cells) for _, cells in split_records}) == 1
    has_number_inputs = all(looks_numeric(cell) for _, cells in split_records[1:] for cell in cells[:-1])
    return split_records if is_rectangular and has_number_inputs else records


def parse_markdown(source: str, text: str) -> ParsedTable:
    """Parse the lines from the first to the last that holds a `|`. The prose around them is ignored."""
    lines = (text.translate(_BOX_CHARACTERS) if "│" in text else text).splitlines()
    indices = [index for index, line in enumerate(lines) if "|" in line]
    end_index = indices[-1] + 1
    while end_index < len(lines) and re.match(r"\s*[-+]?\w", lines[end_index]):
        end_index += 1  # an adjoining line is a row, even without its bars
    records: list[Record] = []
    has_rule = has_gap = False
    for line_number, line in enumerate(lines[indices[0] : end_index], indices[0] + 1):
        if _RULE_LINE.fullmatch(line) and not (has_rule and _SIGNS_ROW.fullmatch(line)):
            if has_rule and has_gap:
                raise InputError(f"{source}, line {line_number}: a second Markdown table begins. Keep one in the file.")
            has_rule = True
        elif line.strip():
            cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
            records.append((line_number, list(map(_convert_markdown_cell, cells))))
        else:
            has_gap = has_rule
    return ParsedTable("markdown", _split_spaced_cells(records))


def is_latex(opening: str) -> bool:
    return "\\" in opening and bool(_ENVIRONMENT.search(opening) or re.search(r"(?m)^[^&\n]*&.*\\\\\s*$", opening))


def _split_latex_rows(body: str, line_number: int) -> Iterator[Record]:
    for row in re.split(r"\\\\|\\tabularnewline", body):
        content = _LAYOUT_COMMAND.sub("", row)
        cells: list[str] = []
        for cell in re.split(r"(?<!\\)&", content):
            span = _MULTICOLUMN.search(cell)
            cells += [_convert_latex_cell(_MULTICOLUMN.sub("", cell)), *[""] * (int(span[1]) - 1 if span else 0)]
        yield line_number + content[: len(content) - len(content.lstrip())].count("\n"), cells
        line_number += row.count("\n")


def _read_environment(text: str, environment: re.Match[str]) -> Iterator[Record]:
    name, start = environment[1], environment.end()
    if not name.endswith("matrix") and (specification := _COLUMN_SPECIFICATION.match(text, start)):
        start = specification.end()
    return _split_latex_rows(text[start:].partition(rf"\end{{{name}}}")[0], text.count("\n", 0, start) + 1)


def parse_latex(source: str, text: str, options: ReadOptions) -> ParsedTable:
    """Parse one table, or matrices that are each given a name, as in `X = \\begin{bmatrix}`."""
    text = re.sub(r"(?<!\\)%.*", "", text)
    environments = list(_ENVIRONMENT.finditer(text))
    if len(environments) < 2:
        records = _read_environment(text, environments[0]) if environments else _split_latex_rows(text, 1)
        return ParsedTable("latex", records)
    variables = {}
    for environment in environments[:_MAX_MATRIX_COUNT]:
        name = _MATRIX_NAME.search(_convert_latex_cell(text[max(environment.start() - 60, 0) : environment.start()]))
        if name and environment[1].endswith("matrix"):
            variables[name[1]] = Variable([cells for _, cells in _read_environment(text, environment) if any(cells)])
    is_transposed = re.search(r"matrix\}\s*(?:\^|')", text)
    if len(variables) < len(environments) or is_transposed:
        raise InputError(f"{source} holds {len(environments)} LaTeX tables or matrices. Keep one in the file.")
    return join_variables(source, "matrix", variables, options)
