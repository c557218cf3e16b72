"""Weka's ARFF, LIBSVM's sparse rows, and patterns drawn as grids of characters."""

import re
from collections.abc import Iterator

lazy import arff

from derive.errors import InputError
from derive.tabular.formats.records import ParsedTable, Record, TableStructure
from derive.tabular.formats.variables import flatten_cells
from derive.tabular.rows import check_size

_LIBSVM_LINE = re.compile(r"[-+]?[\d.]+(?:[ \t]+\d{1,9}:[-+\d.eE]+)*[ \t]*")
_GRID_LINE = re.compile(r"[#*@█■.·_\-□]{3,}|[01]{3,}|[Xx.]{3,}")
_ARFF_CAUSES = {
    "BadAttributeType": "the attribute's type must be numeric, string or nominal",
    "BadDataFormat": "the row must have one value for each attribute",
    "BadNominalValue": "a value is not among those that its attribute declares",
    "BadNumericalValue": "a value of a numeric attribute is not a number",
}
_HIGH_PIXELS = "#*@█■1Xx"


def is_arff(opening: str) -> bool:
    return "@" in opening and re.search(r"(?im)^[ \t]*@(?:relation|attribute)\s", opening) is not None


def parse_arff(source: str, text: str) -> ParsedTable:
    # KEEL's dialect adds a range to a numeric attribute, and lists the inputs.
    text = re.sub(r"(?im)^[ \t]*@(?:in|out)puts?\s[^\r\n]*|(?:(?<=real)|(?<=integer)) ?\[[-\d., ]+\]", "", text)
    # The library truncates the values of an INTEGER attribute, which Weka reads as any other number.
    text = re.sub(r"(?im)^([ \t]*@attribute\s.*\s)integer[ \t]*\r?$", r"\1numeric", text)
    text = re.sub(r"(?im)^[ \t]*(@\w+)\t", r"\1 ", text)  # and it needs a space after each keyword
    line_number = 0

    def read_lines() -> Iterator[str]:
        nonlocal line_number
        for line in text.splitlines():
            line_number += 1
            yield line

    try:
        document = arff.load(read_lines(), return_type=arff.DENSE_GEN)
        header = [name for name, _ in document["attributes"]]
        records: list[Record] = [(0, header)]
        for row in document["data"]:
            records.append((line_number, list(flatten_cells(row))))
            check_size(source, row_count=len(records), cell_count=len(records) * len(header))
    except (arff.ArffException, ValueError) as error:
        cause = _ARFF_CAUSES.get(type(error).__name__, "its syntax is wrong")
        raise InputError(
            f"{source} is not valid ARFF at line {line_number}: {cause}. Correct it, or save it from Weka as CSV."
        ) from None
    return ParsedTable("arff", records, TableStructure(has_header=True))


def is_libsvm(opening: str) -> bool:
    if ":" not in opening:
        return False
    lines = [line for line in opening.splitlines()[:20] if line.strip() and not line.startswith("#")]
    return any(":" in line for line in lines) and all(map(_LIBSVM_LINE.fullmatch, lines[:-1] or lines))


def parse_libsvm(source: str, text: str) -> ParsedTable:
    """Parse lines of `label index:value …`. An absent index is 0, and the label becomes the last column."""
    check_size(source, cell_count=text.count(":"))
    rows: list[tuple[int, str, dict[int, str]]] = []
    for line_number, line in enumerate(text.splitlines(), 1):
        if content := line.partition("#")[0].strip():
            if not _LIBSVM_LINE.fullmatch(content):
                raise InputError(f"{source}, line {line_number} is not a LIBSVM row such as 1 1:0.5 3:2. Correct it.")
            label, *pairs = content.split()
            rows.append((line_number, label, {int(pair.split(":")[0]): pair.split(":")[1] for pair in pairs}))
    width = max(max(values, default=0) for _, _, values in rows)
    first_index = 0 if any(0 in values for _, _, values in rows) else 1  # scikit-learn counts from 0
    check_size(source, row_count=len(rows), column_count=width, cell_count=width * len(rows))
    records = (
        (line_number, [*(values.get(index, "0") for index in range(first_index, width + 1)), label])
        for line_number, label, values in rows
    )
    return ParsedTable("libsvm", records, TableStructure(has_header=False, target_count=1))


def _split_grids(text: str) -> Iterator[tuple[int, list[str] | str]]:
    """Yield each grid as its list of lines and each other line as a label, with its line number."""
    grid: list[str] = []
    for line_number, line in enumerate([*text.splitlines(), ""], 1):
        pixels = line.strip() if re.search(r"[01]", line) else line.replace(" ", "")
        if _GRID_LINE.fullmatch(pixels):
            grid.append(pixels)
            continue
        if grid:
            yield line_number - len(grid), grid
            grid = []
        if line.strip():
            yield line_number, line.strip().removesuffix(":")


def is_pixel_grids(opening: str) -> bool:
    """Return whether most lines belong to grids. One unlabelled block of 0 and 1 is a list of bit strings."""
    parts = [part for _, part in _split_grids(opening[:5000])]
    grids = [part for part in parts if isinstance(part, list) and len(part) > 2]
    return len(grids) > 1 and sum(map(len, grids)) > len(parts) - len(grids)


def parse_pixel_grids(source: str, text: str) -> ParsedTable:
    """Parse grids of equal size into one row each. Labels stand all before or all after their grids."""
    check_size(source, cell_count=len(text) // 2)
    parts = list(_split_grids(text))
    grids = [(line_number, part) for line_number, part in parts if isinstance(part, list)]
    labels = [part for _, part in parts if isinstance(part, str)]
    if labels and (len(labels) != len(grids) or len({isinstance(part, str) for _, part in parts[::2]}) > 1):
        raise InputError(
            f"{source} holds {len(grids)} grid patterns and {len(labels)} other lines. "
            "Give each grid one label on a line of its own, and remove any other text."
        )
    height, width = len(grids[0][1]), len(grids[0][1][0])
    records: list[Record] = []
    for index, (line_number, grid) in enumerate(grids):
        if len(grid) != height or any(len(line) != width for line in grid):
            raise InputError(
                f"{source}, line {line_number}: this grid pattern is not {height} × {width}, as the first one is. "
                "Give every grid the same size."
            )
        bits = [str(int(pixel in _HIGH_PIXELS)) for line in grid for pixel in line]
        records.append((line_number, bits + labels[index : index + 1]))
    return ParsedTable("grids", records, TableStructure(has_header=False, target_count=int(bool(labels))))
