"""Detect the delimiter of a text table, and split its lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from derive import limits
from derive.errors import InputError
from derive.tabular.cell_keywords import is_value
from derive.tabular.numbers import quote_text

SPACE = " "  # stands for any run of spaces and tabs
_NUMBER_AND_MORE = re.compile(r"[-−+\d.,٫/]+\s")
_DELIMITERS = ("\t", ";", "؛", ",", "،", "|")  # the earlier one wins a tie
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE, "whitespace": SPACE, "comma": ",", "semicolon": ";"}


class _DelimiterFit(NamedTuple):
    even_share: float = 0  # the share of rows with the commonest length
    value_share: float = 0  # the share of their cells that are numbers or yes/no
    joins_numbers: bool = False  # some cell goes on after a number and a space

    @property
    def score(self) -> float:
        return self.even_share * (0.25 + self.value_share)


def parse_delimiter(source: str, name: str) -> str:
    delimiter = _DELIMITER_NAMES.get(name.lower(), name)
    if len(delimiter) != 1 or delimiter in '"\r\n\0' or delimiter.isalnum():
        raise InputError(
            f'{source}: {quote_text(name)} cannot be a delimiter. Give one character such as ";", or "tab" or "space".'
        )
    return delimiter


def find_delimiter(opening: str) -> str:
    """Find the delimiter that splits the first lines into rows of one length and leaves the most numbers whole."""
    lines = [line for line in re.split(r"[\r\n]+", opening) if line.strip()][:60]
    fits = {delimiter: _measure_fit(lines, delimiter) for delimiter in _DELIMITERS if delimiter in opening}
    delimiter = max(fits, key=lambda delimiter: fits[delimiter].score, default=",")
    best_fit, space_fit = fits.get(delimiter, _DelimiterFit()), _measure_fit(lines, SPACE)
    # Spaces also occur inside names and labels ("class 1"), so they must be necessary as well as fit.
    needs_spaces = best_fit.joins_numbers or space_fit.even_share > best_fit.even_share
    has_only_spaces = not best_fit.score and space_fit.even_share > 0.7
    if needs_spaces and (space_fit.value_share >= 0.25 or has_only_spaces) and space_fit.score > best_fit.score:
        return SPACE
    return delimiter if best_fit.score else ","


def _measure_fit(lines: list[str], delimiter: str) -> _DelimiterFit:
    try:
        rows = list(csv.reader(_normalize_lines(lines, delimiter), delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return _DelimiterFit()
    rows = [row for row in rows if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return _DelimiterFit()
    width, count = widths.most_common(1)[0]
    cells = [cell.strip() for row in rows if len(row) == width for cell in row[:50] if cell.strip()]
    value_share = sum(is_value(cell) and not cell.endswith(",") for cell in cells) / max(len(cells), 1)
    return _DelimiterFit(count / len(rows), value_share, any(map(_NUMBER_AND_MORE.match, cells)))


def count_cells(text: str, delimiter: str) -> int:
    """Estimate the number of cells, to refuse a huge table before splitting it."""
    if delimiter != SPACE:
        return text.count(delimiter)
    block_length = 1_000_000
    return sum(len(text[start : start + block_length].split()) for start in range(0, len(text), block_length))


def split_records(source: str, lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record with the number of its first line."""
    # Without `strict`, a quotation mark that is never closed swallows the rows after it.
    lines = _normalize_lines(_check_line_lengths(source, lines), delimiter)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            if record:
                yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a cell is far too long, or " if "field limit" in str(error) else ""
        raise InputError(
            f"{source}, line {line}: {cause}a quotation mark is not closed at the end of its cell. Correct the cell."
        ) from None


def _check_line_lengths(source: str, lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if len(line) > limits.LINE_LENGTH:
            raise InputError(
                f"{source}, line {number} has more than {limits.LINE_LENGTH:,} characters. "
                f"Put each row on its own line, with at most {limits.COLUMNS:,} columns."
            )
        yield line


def _normalize_lines(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    if delimiter == SPACE:
        return (" ".join(line.split()) + "\n" for line in lines)
    after_quote = re.compile(rf'(?<!")" +(?={re.escape(delimiter)}|\r|$)')
    return (after_quote.sub('"', line) if '" ' in line else line for line in lines)
