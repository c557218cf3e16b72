"""Matrices pasted from MATLAB or Python source: `P = [0 0; 0 1];` and `X = np.array([[0, 0], [0, 1]])`."""

import re
from dataclasses import replace

from derive.errors import InputError
from derive.tabular.formats.records import ParsedTable, TableStructure
from derive.tabular.formats.variables import Variable, check_rectangular, join_variables
from derive.tabular.numbers import quote_text
from derive.tabular.options import ReadOptions

_ASSIGNMENT = re.compile(
    r"(?:^|;)[ \t]*([A-Za-z_]\w*)[ \t]*=\s*(?:[\w.]*(?:array|tensor|matrix)\(\s*)?\[", re.MULTILINE
)
_BARE_LITERAL = re.compile(r"\s*(?:[\w.]*(?:array|tensor)\()?\[(?=[-+\d\s.\[(])")
_NUMBER_ROW = r"\s*+[-+\d.]++(?:,?[ \t]++[-+\d.]++)++\s*+"
_BARE_ROW = re.compile(rf"\s*\([-+\d.,()\s]+\),?\s*|(?:{_NUMBER_ROW};)++(?:{_NUMBER_ROW})?\s*")
_ARROW_ROW = re.compile(r"\s*+[(\[]([-+\d.,; \t]++)[)\]]\s*+(?:-+>|=>|→|:)\s*+([-+\w.]++)[,;\s]*+")
_CONSOLE_MATRIX = re.compile(r"(?m)^(?:>>.*\n\s*)?([A-Za-z_]\w*) =[ \t]*\n((?:[-+\d.e \t]*+(?:\n|\Z))++)")
_CONSOLE_LAYOUT = re.compile(r"(?m)^\s*(?:1\.0e[-+]\d+ \*|Columns? \d+ (?:through|and) \d+:?)\s*$")
_R_MATRIX = re.compile(r"\s*(?:\[,\d+\]\s+)++(?:\[\d+,\][^][]*+)++\Z")
_SCALAR_TARGET = re.compile(r"(?im)\b([tdy]_?\d+)[ \t]*=[ \t]*([-+]?[\d.]+)(?=[ \t]*(?:;|$))")
_COMMENT = re.compile(r"(?m)(?:^|(?<=[\s;,\]]))[%#].*")
_TOKEN = re.compile(r"""'([^'\n]*)'|"([^"\n]*)"|([^\s,\[\]()]+)""")
_PAIR = re.compile(r"[\[(]\s*[\[(][^][()]*[\])]\s*,\s*[\[(]([^][()]*)[\])]\s*[\])]")  # [[inputs], [targets]]
_ROW_BOUNDARY = re.compile(r"(?<=[\])])\s*[,;]?\s*(?=[\[(])")


def has_arrow_rows(opening: str) -> bool:
    """Return whether several of the first lines are examples such as `(0, 1) -> 1`."""
    return sum(_ARROW_ROW.fullmatch(line) is not None for line in opening[:5000].splitlines()) > 1


def parse_arrow_rows(text: str) -> ParsedTable:
    """Parse examples such as `(0, 1) -> 1`. Any other line is one cell, and so a title or an error."""
    records = (
        (number, [*_split_cells(match[1].replace(";", ",")), match[2]] if match else [line])
        for number, line in enumerate(text.splitlines(), 1)
        for match in [_ARROW_ROW.fullmatch(line)]
    )
    return ParsedTable("arrows", records, TableStructure(target_count=1))


def _is_bare_rows(opening: str) -> bool:
    """Return whether each line is a matrix row without the outer brackets: `(0, 1, 1)` or `0 1 1;`."""
    lines = [line for line in opening[:5000].splitlines()[:20] if line.strip()]
    return bool(lines) and all(map(_BARE_ROW.fullmatch, lines[:-1] or lines))


def _rewrite_as_literals(source: str, text: str) -> str:
    """Rewrite MATLAB's and R's console output, and `t1 = 1`, as bracketed literals."""
    if layout := _CONSOLE_LAYOUT.search(text):
        raise InputError(
            f"{source}: MATLAB printed the matrix with a scale factor or in parts ({quote_text(layout[0].strip())}). "
            "Save it with writematrix."
        )
    if _R_MATRIX.match(text):
        return f"[{re.sub(r'\[[\d,]+\]', '', text)}]"
    text = _CONSOLE_MATRIX.sub(lambda match: f"{match[1]} = [{match[2]}]\n" if match[2].strip() else match[0], text)
    return _SCALAR_TARGET.sub(r"\1 = [\2]", text)


def is_matrix_literal(text: str, opening: str) -> bool:
    if _is_bare_rows(opening) or _CONSOLE_MATRIX.match(re.sub(r"\r\n?", "\n", opening[:5000]).lstrip()):
        return True
    if "[" not in opening:
        return False
    if _R_MATRIX.match(opening) or _ASSIGNMENT.search(_COMMENT.sub("", opening)):
        return True
    return bool(
        _BARE_LITERAL.match(_COMMENT.sub("", opening)) and re.search(r"\]['\s;)]*$", _COMMENT.sub("", text[-500:]))
    )


def _find_closing_bracket(source: str, text: str, start: int) -> int:
    depth = 1
    for bracket in re.compile(r"[\[\]]").finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.start()
    raise InputError(f"{source}, line {text.count('\n', 0, start) + 1}: the bracket [ is never closed. Close it.")


def _split_cells(row: str) -> list[str]:
    return ["".join(groups) for groups in _TOKEN.findall(row)]


def _parse_body(body: str, is_whole_table: bool) -> Variable:
    """Parse what stands between a literal's outer brackets."""
    if body.lstrip().startswith(("[", "(")):
        # In a list of pairs such as [[0, 1], [1]], only the outer lists are rows.
        rows, depth = [""], 0
        for part in _ROW_BOUNDARY.split(body):
            rows[-1] += f" {part}"
            depth += part.count("[") + part.count("(") - part.count("]") - part.count(")")
            rows += [""] * (depth == 0)
    else:
        # After a comma, a new line continues a Python list but starts a MATLAB row.
        has_matlab_rows = is_whole_table or re.search(r"\d[ \t]+[-+]?\d", body)
        rows = re.split(r"[;\n]", re.sub(r"\.\.\..*\n" if has_matlab_rows else r"\.\.\..*\n|,[ \t]*\n", " ", body))
    return Variable([cells for row in rows if (cells := _split_cells(row))])


def parse_matrix_literals(source: str, text: str, options: ReadOptions) -> ParsedTable:
    text = _rewrite_as_literals(source, _COMMENT.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))
    if not _ASSIGNMENT.search(text):  # several bare lists are the rows of one matrix
        is_single = "[" in text and not text[_find_closing_bracket(source, text, text.index("[") + 1) :].count("[")
        text = f"data = {text}" if is_single else f"data = [{text}]"
    variables: dict[str, Variable] = {}
    pair_target_counts: dict[str, set[int]] = {}
    position, is_whole_table = 0, len(_ASSIGNMENT.findall(text)) == 1
    while assignment := _ASSIGNMENT.search(text, position):
        name, position = assignment[1], _find_closing_bracket(source, text, assignment.end())
        suffix = re.compile(r"\](?:,[^()\n]*)?\)?[ \t]*('|\.T\b|\.')?[ \t]*([-+*/^])?").match(text, position)
        if name in variables or (suffix and suffix[2]):
            raise InputError(
                f"{source}: the matrix {name} is computed or assigned twice, and code is not run. Give its values once."
            )
        variables[name] = _parse_body(text[assignment.end() : position], is_whole_table)
        if suffix and suffix[1]:
            check_rectangular(source, name, variables[name])
            variables[name] = variables[name].transpose_rows()
        if len(pairs := _PAIR.findall(text, assignment.end(), position)) == len(variables[name].rows):
            pair_target_counts[name] = {len(_split_cells(targets)) for targets in pairs}
    table = join_variables(source, "matrix", variables, options)
    if len(variables) == 1 and len(counts := pair_target_counts.get(name, set())) == 1:
        return replace(table, structure=replace(table.structure, has_header=False, target_count=counts.pop()))
    return table
