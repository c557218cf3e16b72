"""Patterns as a problem file writes them: lists of numbers, or rows of `#` and `.`."""

import re
from enum import StrEnum
from itertools import batched
from typing import Any, NamedTuple

from derive.engine.schema_fields import convert_to_bounded_list, convert_to_list, is_sequence
from derive.tabular.numbers import clean_text, parse_number, quote_text

MAX_UNIT_COUNT = 150  # in one layer
MAX_PATTERN_COUNT = 30  # of stored patterns, and of probes from one side
UNKNOWN = 0  # the state of a bipolar unit whose value the probe does not give

_DRAWN_VALUES = {"#": 1, ".": -1, "?": UNKNOWN}
_DRAWING = re.compile(r"[\s/|]*[#.?](?!\d)")

type State = tuple[int, ...]


class Coding(StrEnum):
    BIPOLAR = "bipolar"
    BINARY = "binary"

    @property
    def low(self) -> int:
        """The state of a unit that is off. One that is on has 1."""
        return -1 if self is Coding.BIPOLAR else 0

    def reverse_state(self, state: State) -> State:
        return tuple(self.low + 1 - value for value in state)


class Pattern(NamedTuple):
    values: State  # row by row; bipolar if the pattern is drawn
    column_count: int | None = None  # None for a flat list
    is_drawn: bool = False


def _is_drawing(value: object) -> bool:
    return isinstance(value, str) and bool(_DRAWING.match(clean_text(value)))


def _split_drawing(text: str) -> list[str]:
    """Split `text` into rows at line ends and slashes, or else at spaces unless these separate single cells."""
    rows = [words for line in re.split(r"[\n/|]", text) if (words := clean_text(line).split())]
    if len(rows) == 1 and any(len(word) > 1 for word in rows[0]):
        return rows[0]
    return ["".join(words) for words in rows]


def _parse_drawn_row(row: str) -> list[int]:
    for character in row:
        if character not in _DRAWN_VALUES:
            raise ValueError(
                f"{quote_text(row)} holds {quote_text(character)}. Draw with # for on, . for off and ? for unknown."
            )
    return [_DRAWN_VALUES[character] for character in row]


def _parse_state(value: object) -> int:
    number = parse_number(value)
    if number not in (-1, 0, 1):
        raise ValueError(f"{value} is not a unit's state. Give 1 and -1, or 1 and 0.")
    return int(number)


def parse_pattern(value: object) -> Pattern:
    """Parse a list of numbers, a list of rows of numbers, a list of drawn rows, or one text with drawn rows."""
    entries = convert_to_bounded_list(value, MAX_UNIT_COUNT)
    is_drawn = any(map(_is_drawing, entries))
    is_grid = is_drawn or any(map(is_sequence, entries))
    if is_drawn:
        texts = _split_drawing("\n".join(map(str, entries)))
        rows = list(map(_parse_drawn_row, texts))
    else:
        rows = [list(map(_parse_state, convert_to_list(row))) for row in (entries if is_grid else [entries])]
    values = tuple(state for row in rows for state in row)
    if not 1 <= len(values) <= MAX_UNIT_COUNT:
        raise ValueError(f"the pattern has {len(values):,} entries. Give from 1 to {MAX_UNIT_COUNT}.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {number} of the pattern has {len(row)} cells, and row 1 has {len(rows[0])}. Make them equal."
            )
    return Pattern(values, len(rows[0]) if is_grid else None, is_drawn)


def convert_to_patterns(value: object) -> list[Any]:
    """Convert `value` to a list with an entry for each pattern. A flat list of numbers is one pattern."""
    entries = convert_to_list(value)
    if entries and not any(is_sequence(entry) or _is_drawing(entry) for entry in entries):
        return [entries]
    return convert_to_bounded_list(entries, MAX_PATTERN_COUNT)


def dump_pattern(state: State, column_count: int | None) -> list[Any]:
    return list(state) if column_count is None else list(batched(state, column_count, strict=True))
