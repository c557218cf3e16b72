"""Find the column of a grade sheet that takes the marks, and its maximum."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from statistics import mode
from typing import NamedTuple

from derive.assessment.lms.senders import Platform
from derive.assessment.roster.headings import find_columns, normalize_heading
from derive.errors import InputError
from derive.tabular.numbers import NumberError, convert_to_ascii, fold_text, parse_number, quote_text

type Cells = Sequence[str]

_BLACKBOARD_HEADING = re.compile(r"\[(?P<label>[^\]\d]*)(?P<points>\d[\d., ]*)[^\]]*\]\s*\|\d+$")
_CANVAS_HEADING = re.compile(r"\(\d+\)$")  # Homework 1 (88213)
_GRADE_HEADINGS = tuple(map(normalize_heading, ("grade", "mark", "score", "الدرجة", "العلامة")))
_MAXIMUM_HEADINGS = tuple(map(normalize_heading, ("maximum grade", "max grade", "الدرجة القصوى", "أقصى درجة")))
_GROUPED_INTEGER = re.compile(r"[1-9]\d?[,.]\d\d0|[1-9],\d{3}")
_MOODLE_MAXIMUM_INDEX = 3  # at the earliest: after the identifier, the status and the grade


class GradeColumn(NamedTuple):
    index: int  # type: ignore[assignment]  # from 0
    heading: str
    maximum: Fraction | None = None
    has_decimal_comma: bool = False


def parse_grade(text: str, platform: Platform | None = None) -> Fraction | None:
    """Parse a number in a grade sheet. `1,000` is a thousand; only Blackboard also groups digits with a point."""
    plain = convert_to_ascii(text).strip()
    if _GROUPED_INTEGER.fullmatch(plain) and (platform is Platform.BLACKBOARD or plain[1] == ","):
        plain = re.sub("[,.]", "", plain)
    try:
        return parse_number(plain, decimal_comma=plain.rfind(",") > plain.rfind("."))
    except NumberError:
        return None


def _create_column(header: Cells, index: int, maximum_text: str, platform: Platform | None) -> GradeColumn:
    maximum, text = parse_grade(maximum_text, platform), convert_to_ascii(maximum_text).strip()
    is_grouped = maximum == parse_grade(re.sub("[,.]", "", text))
    has_decimal_comma = "." in text and "," not in text if is_grouped else text.rfind(",") > text.rfind(".")
    return GradeColumn(index, header[index], maximum or None, has_decimal_comma)


def detect_platform(header: Cells, has_participants: bool) -> Platform | None:
    headings = list(map(convert_to_ascii, header))
    if has_participants:
        return Platform.MOODLE
    if any(map(_BLACKBOARD_HEADING.search, headings)):
        return Platform.BLACKBOARD
    return Platform.CANVAS if any(map(_CANVAS_HEADING.search, headings)) else None


def _list_blackboard_columns(header: Cells) -> Iterator[GradeColumn]:
    for index, heading in enumerate(header):
        match = _BLACKBOARD_HEADING.search(convert_to_ascii(heading))
        if match and "up to" not in match["label"]:  # "up to" marks a total that Blackboard calculates
            yield _create_column(header, index, match["points"], Platform.BLACKBOARD)


def _list_canvas_columns(header: Cells, rows: Sequence[Cells]) -> Iterator[GradeColumn]:
    """List the assignments. The maxima are in the last of the rows without a user ID that precede the students."""
    id_index = next(iter(find_columns(header, ("id",))), 1)
    points = [""] * len(header)
    for cells in rows[:2]:
        points = points if cells[id_index] else list(cells)
    for index, heading in enumerate(header):
        if _CANVAS_HEADING.search(convert_to_ascii(heading)) and not points[index].startswith("("):  # (read only)
            yield _create_column(header, index, points[index], Platform.CANVAS)


def _find_maximum_column(source: str, header: Cells, rows: Sequence[Cells], is_moodle: bool) -> GradeColumn | None:
    """Find the grade column by heading or position: in every language it precedes the maximum, or the scale."""
    named_indices = find_columns(header, _MAXIMUM_HEADINGS)
    indices = named_indices or (range(len(header) - 1, _MOODLE_MAXIMUM_INDEX - 1, -1) if is_moodle else ())
    for index in indices:
        texts = [cells[index] for cells in rows if cells[index]]
        numbers = [None if "\n" in text else parse_grade(text) for text in texts]
        maximum = mode(numbers) if numbers else None
        if index and maximum and maximum > 0 and 2 * numbers.count(maximum) > len(rows):
            grade_index = next(iter(find_columns(header, _GRADE_HEADINGS)), index - 1)
            return _create_column(header, grade_index, texts[numbers.index(maximum)], None)
        if not named_indices and len(set(texts)) == 1 and len(texts) == len(rows) and "\n" in texts[0]:
            raise InputError(
                f"{source}: the assignment is graded with a scale ({quote_text(header[index])}), so Moodle would "
                "ignore numbers. Set its grade type to Point, and download the worksheet again."
            )
    if indices:
        raise InputError(
            f"{source} needs a maximum grade that is the same number in its rows, for the marks to be scaled to it. "
            "Download the grade sheet again; in Moodle the grade type must be Point, not a scale."
        )
    return None


def _list_columns(source: str, header: Cells, rows: Sequence[Cells], platform: Platform | None) -> list[GradeColumn]:
    if platform is Platform.BLACKBOARD:
        return list(_list_blackboard_columns(header))
    if platform is Platform.CANVAS:
        return list(_list_canvas_columns(header, rows))
    if column := _find_maximum_column(source, header, rows, platform is Platform.MOODLE):
        return [column]
    return [GradeColumn(index, header[index]) for index in find_columns(header, _GRADE_HEADINGS)]


def select_grade_column(
    source: str, header: Cells, rows: Sequence[Cells], platform: Platform | None, choice: str | None
) -> GradeColumn:
    """Select the only column that takes grades, or the one whose heading, its start or its number is `choice`."""
    candidates = _list_columns(source, header, rows, platform)
    by_index = {index: GradeColumn(index, heading) for index, heading in enumerate(header)}
    columns = (by_index | {column.index: column for column in candidates}).values()
    if choice:
        key = fold_text(choice)
        prefixed = [column for column in columns if fold_text(column.heading).startswith(key)]
        candidates = [column for column in columns if key in (fold_text(column.heading), str(column.index + 1))] or (
            [column for column in prefixed if column in candidates] or prefixed
        )
    if len(candidates) != 1:
        listed = ", ".join(
            f"{column.index + 1} {quote_text(column.heading)}" for column in [*(candidates or columns)][:30]
        )
        raise InputError(f"{source}: name the column for the marks with --grade-column. It has: {listed}.")
    return candidates[0]
