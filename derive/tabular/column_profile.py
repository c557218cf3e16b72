"""Predicates on the cells of one column, from which its role is inferred."""

import re
from collections.abc import Collection, Sequence

from derive.tabular.cell_keywords import fold_label, is_missing
from derive.tabular.numbers import convert_to_ascii, fold_text, looks_numeric

_MAX_CLASS_COUNT = 30
_INTEGER = re.compile(r"[-+]?\d{1,30}(?:\.0*)?", re.ASCII)
_QUANTITY = re.compile(r"(-?[$€£¥₹]?) ?-?\d[\d.,]* ?((?!(?:st|nd|rd|th)$)[^\d\s+.,][^\d\s]{0,9})?")
_PLAIN_CHARACTERS = re.compile(r"(?:-?[0-9]++(?:\.[0-9]++)?+\0)*+")
_PIXEL_STRING = re.compile(r"[#*.]{4,}")


def list_present_cells(cells: Sequence[str]) -> list[str]:
    """Return the cells that are not missing values. In a column that holds `+`, a lone minus is a value."""
    distinct_cells = set(cells)
    has_plus = any(cell.strip() == "+" for cell in distinct_cells)
    absent = {cell for cell in distinct_cells if is_missing(cell) and not (has_plus and fold_label(cell) == "-")}
    return [cell for cell in cells if cell not in absent]


def is_number_cell(cell: str) -> bool:
    return looks_numeric(cell) or fold_text(cell).lstrip("+-") in ("inf", "infinity")


def parse_integers(cells: Sequence[str]) -> list[int] | None:
    """Return the value of each cell, or None unless all are whole numbers."""
    texts = [convert_to_ascii(cell).strip() for cell in cells]
    return [int(text.partition(".")[0]) for text in texts] if all(map(_INTEGER.fullmatch, texts)) else None


def find_counter_start(cells: Sequence[str]) -> int | None:
    """Return the first value if the cells are consecutive ascending integers, and otherwise None."""
    integers = parse_integers(cells) if parse_integers(cells[:1]) else None
    return integers[0] if integers and integers == list(range(integers[0], integers[0] + len(cells))) else None


def get_vocabulary(cells: Sequence[str]) -> set[str]:
    """Return the distinct values, with one spelling for a word and for a whole number."""
    return {re.sub(r"^\+(?=\d)|(?<=\d)\.0+$", "", fold_label(cell)) for cell in list_present_cells([*set(cells)])}


def holds_only_numbers(cells: Sequence[str]) -> bool:
    """Return whether every cell looks numeric. One match decides it for plain numbers."""
    return bool(_PLAIN_CHARACTERS.fullmatch("\0".join(cells) + "\0")) or all(map(looks_numeric, set(cells)))


def holds_words(cells: Sequence[str]) -> bool:
    present_cells = list_present_cells([*set(cells)])
    return bool(present_cells) and not any(map(is_number_cell, present_cells))


def holds_bits(cells: Sequence[str]) -> bool:
    vocabulary = get_vocabulary(cells)
    return vocabulary <= {"0", "1"} or vocabulary <= {"-1", "1"}


def holds_classes(cells: Sequence[str]) -> bool:
    """Return whether the column has several values, each of which recurs on average."""
    vocabulary = get_vocabulary(cells)
    has_decimals = any(re.fullmatch(r"-?\d*[.,]\d+", value) for value in vocabulary)
    max_count = min(len(cells) // 2, 3 if has_decimals else _MAX_CLASS_COUNT)
    return 2 <= len(vocabulary) <= max(2, max_count) and len(cells) > 2


def holds_quantities_with_unit(cells: Collection[str]) -> bool:
    """Return whether the cells are three or more numbers with one currency sign or unit, such as $12 or 3 kg."""
    matches = [_QUANTITY.fullmatch(convert_to_ascii(cell).strip()) for cell in set(cells)]
    units = {match and (match[1].lstrip("-"), (match[2] or "").lower()) for match in matches}
    return len(matches) > 2 and len(units) == 1 and units.isdisjoint({None, ("", "")})


def is_pixel_string(cell: str) -> bool:
    return _PIXEL_STRING.fullmatch(cell.strip()) is not None


def split_digits(cell: str) -> str | None:
    """Return the digits of a cell such as 0110, "0 1 1 0", [0, 1, 1, 0] or .##. , or None for any other cell."""
    text = convert_to_ascii(cell).strip().lstrip("'")
    if is_pixel_string(text):
        return text.translate(str.maketrans("#*.", "110"))
    if re.fullmatch(
        r"[\[(]?[01](?:,? [01])+[\])]?|[\[(][01](?:,[01])+[\])]|[01]+(?:/[01]+){2,}|[01]{2,}(?: [01]{2,})+", text
    ):
        return re.sub(r"\D", "", text)
    return text if text.isascii() and text.isdecimal() else None


def holds_bit_strings(cells: Sequence[str]) -> bool:
    """Return whether the cells are bit strings of one length that cannot be meant as numbers."""
    if not cells or len(split_digits(cells[0]) or "") < 2:
        return False
    strings = [split_digits(cell) or "x" for cell in cells]
    if len(set(map(len, strings))) > 1 or set("".join(strings)) != {"0", "1"}:
        return False
    return len(strings[0]) > 5 or any(string[0] == "0" for string in strings) or not all(map(looks_numeric, cells))
