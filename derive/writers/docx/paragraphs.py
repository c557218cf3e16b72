"""Build Word paragraphs from rich text. Word takes the direction of each run from its `w:rtl` flag."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby

from derive.document.localizer import Localizer
from derive.document.math_parser import MathRow, parse_math
from derive.document.math_structure import is_plain_number
from derive.document.nodes import AnswerField, Direction, FieldKind, Math, RichText, Strong, Text
from derive.document.plain_text import convert_row_to_text
from derive.writers.docx.elements import Element, create_element, create_flag, create_text_element
from derive.writers.docx.math import print_formula
from derive.writers.math_text import LEFT_TO_RIGHT_MARK

_FIELD_DOT_COUNTS = {FieldKind.NUMBER: 20, FieldKind.WORDS: 60, FieldKind.PARAGRAPH: 120}
_PARAGRAPH_FIELD_LINE_COUNT = 4


def split_by_direction(text: str, base: Direction) -> list[tuple[str, bool]]:
    """Split `text` into runs, each with whether it is right to left. Neutral characters at a boundary follow `base`."""
    opposite_classes, own_classes = ({"L"}, {"R", "AL"}) if base is Direction.RTL else ({"R", "AL"}, {"L"})
    is_opposite, last_index = [False] * len(text), None
    for index, bidi_class in enumerate(map(unicodedata.bidirectional, text)):
        if bidi_class in own_classes:
            last_index = None
        elif bidi_class in opposite_classes or (last_index is not None and bidi_class in ("EN", "AN", "NSM")):
            start = index if last_index is None else last_index
            is_opposite[start : index + 1], last_index = [True] * (index + 1 - start), index
    return [
        ("".join(character for character, _ in run), flag != (base is Direction.RTL))
        for flag, run in groupby(zip(text, is_opposite, strict=True), lambda pair: pair[1])
    ]


def create_run(text: str, is_rtl: bool = False, is_bold: bool = False) -> Element:
    flags = create_flag("w:b", is_bold), create_flag("w:bCs", is_bold), create_flag("w:rtl", is_rtl)
    return create_element("w:r", create_element("w:rPr", *flags), create_text_element("w:t", text))


class ParagraphBuilder:
    def __init__(self, localizer: Localizer) -> None:
        self.direction, self.digit_format = localizer.direction, localizer.digit_format

    def create_math(self, row: MathRow, is_bold: bool = False) -> Element:
        if is_plain_number(row):
            number = self.digit_format.localize_digits(convert_row_to_text(row))
            # The marks keep a minus on the left in programs that ignore the run's direction.
            mark = LEFT_TO_RIGHT_MARK if self.direction is Direction.RTL and len(row) > 1 else ""
            return create_run(mark + number.replace("−", "−" + mark) + mark, is_bold=is_bold)
        return print_formula(row, self.digit_format, is_bold)

    def create_runs(
        self, text: RichText, is_bold: bool = False, direction: Direction | None = None
    ) -> Iterator[Element]:
        for node in text:
            match node:
                case Text(characters, own_direction):
                    runs = split_by_direction(characters, own_direction or direction or self.direction)
                    yield from (create_run(run, is_rtl, is_bold) for run, is_rtl in runs)
                case Math(latex):
                    yield self.create_math(parse_math(latex), is_bold)
                case Strong(children):
                    yield from self.create_runs(children, True, direction)
                case AnswerField(kind=kind):
                    for index in range(_PARAGRAPH_FIELD_LINE_COUNT if kind is FieldKind.PARAGRAPH else 1):
                        yield from [create_element("w:r", create_element("w:br"))] if index else []
                        yield create_run("." * _FIELD_DOT_COUNTS[kind], self.direction is Direction.RTL)

    def create_paragraph(
        self,
        *content: Element,
        style_id: str | None = None,
        keeps_with_next: bool = False,
        is_centered: bool = False,
        direction: Direction | None = None,
    ) -> Element:
        properties = create_element(
            "w:pPr",
            create_element("w:pStyle", val=style_id) if style_id else None,
            create_flag("w:keepNext", keeps_with_next),
            create_flag("w:bidi", (direction or self.direction) is Direction.RTL),
            create_element("w:jc", val="center") if is_centered else None,
        )
        return create_element("w:p", properties, *content)

    def create_display_math(self, row: MathRow, alignment: str) -> Element:
        properties = create_element("m:oMathParaPr", create_element("m:jc", val=alignment))
        return create_element("m:oMathPara", properties, print_formula(row, self.digit_format))
