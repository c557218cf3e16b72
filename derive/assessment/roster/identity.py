"""A student, and the parsers of an ID and a name. Each raises ValueError with the cause and the remedy."""

import re
from dataclasses import dataclass

from derive import limits
from derive.tabular.cell_keywords import is_missing, is_total
from derive.tabular.numbers import clean_text, convert_to_ascii, quote_text

_REEXPORT_REMEDY = "Export the roster again, and do not save it from a spreadsheet unless the column is set to Text."
# Markers that keep leading zeros. Brightspace's is #, with which a spreadsheet's errors also begin.
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|(?:'|#(?![A-Z/0]+[!?]$|N/A$))([^#].*)""")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+[eE][-+]?|[eE]\+)\d+")
_REFORMATTED = re.compile(r"\d+[.,]0+|\d{1,3}(?:[, ٬]\d{3})+|\d{4}-\d\d-\d\d(?: .*)?|#+")
_SAFE_FILE_NAME = re.compile(r"[^\W_](?:[\w.@+-]*[\w@+-])?")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³])(?:\..*)?", re.IGNORECASE)
_GARBLED = re.compile(
    r"\?\?|\ufffd"  # saved in an encoding that lacks the letters
    r"|[ØÙ][^ -~][ØÙ]|Ã[\xa1-\xbf]|[طظ][\xa1-\xbf„…†‡ˆ]"  # UTF-8 opened as Windows-1252 or -1256
    r"|[À-ÿ]{5}|^[À-ÿ ]{5,}$"  # Windows-1256 opened as -1252
    r"|[A-Za-z][\u0621-\u0652]|[\u0621-\u0652][a-z]"  # and the reverse
)


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    participant: str | None = None  # Moodle's number for the student in one assignment
    username: str | None = None
    email: str | None = None


def parse_student_id(cell: str) -> str:
    """Parse an ID. It names the student's files, so it must be a file name on every system."""
    text = convert_to_ascii(clean_text(cell))
    if quoted := _KEPT_AS_TEXT.fullmatch(text):
        text = quoted[1] or quoted[2] or ""
    if is_missing(text):
        raise ValueError("the student has no ID. Fill it in, delete the row, or choose another ID column.")
    if is_total(text):
        raise ValueError(f"{quote_text(text)} marks a summary, not a student. Delete the row.")
    if _SCIENTIFIC.fullmatch(text):
        raise ValueError(
            f"student IDs are in scientific notation ({quote_text(text)}) and their digits are lost. {_REEXPORT_REMEDY}"
        )
    if _REFORMATTED.fullmatch(text):
        raise ValueError(
            f"a spreadsheet has turned the ID into a quantity or date, {quote_text(text)}. {_REEXPORT_REMEDY}"
        )
    if len(text.encode(errors="replace")) > limits.ID_LENGTH:
        raise ValueError(f"the ID {quote_text(text)} is too long for a file name. Choose another ID column.")
    if not _SAFE_FILE_NAME.fullmatch(text) or _WINDOWS_DEVICE.fullmatch(text):
        raise ValueError(
            f"the ID {quote_text(text)} cannot be a file name on every system. Use letters and digits, "
            "with . _ - + or @ between them, and not a name that Windows reserves, such as CON."
        )
    return text


def parse_student_name(cell: str) -> str:
    text = clean_text(cell)
    if not text:
        raise ValueError("the student has no name. Fill it in or delete the row.")
    if _GARBLED.search(text) or (text.startswith("#") and is_missing(text)):
        raise ValueError(
            f"the name {quote_text(text)} has lost its letters. Export the roster again, "
            "and save it as xlsx or CSV UTF-8."
        )
    if len(cell.strip().splitlines()) > 1 and re.search(r"\d", text):
        raise ValueError("the name runs on into the rows below it. Check its quotation marks.")
    if len(text) > limits.TEXT_LENGTH:
        raise ValueError(f"the name has more than {limits.TEXT_LENGTH} characters. Shorten it.")
    if re.search(r"[\x00-\x1f\x7f-\x9f]", text):
        raise ValueError(f"the name {quote_text(text)} holds a control character. Type it again.")
    return text
