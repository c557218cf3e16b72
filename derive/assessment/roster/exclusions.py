"""Recognise the rows of a roster that are not enrolled students. Each function maps line numbers to reasons."""

import re
from collections import Counter
from collections.abc import Iterator

from derive.assessment.roster import headings
from derive.assessment.roster.headings import normalize_heading
from derive.tabular.grid import Grid
from derive.tabular.numbers import clean_text, quote_text

type Exclusions = Iterator[tuple[int, str]]

# These patterns match normalised text, which has no spaces, no punctuation and one spelling of each Arabic letter.
_ROLE_HEADING = re.compile(r".*roles?(?:name)?|(?:user|enrol+ment|member|account)?type|الدور|الادوار|الصفه")
_STUDENT_ROLE = re.compile(r"students?|studentenrol+ment|learner|(?:ال)?طالبه?|متعلم")
_STAFF_ROLE = re.compile(
    r".*(?:instructor|teacher|professor|lecturer|assistant|tutor|grader|marker|designer|builder|observer|manager|"
    r"admin|coordinator|librarian|facilitator|demonstrator|creator|مدرس|معلم|استاذ|معيد|محاضر|مشرف|مدير|مساعد).*|"
    r"g?ta\d?|(?:head|lead|course)ta|taenrol+ment|staff|faculty|guest|owner|ضيف"
)
_BLACKBOARD_STAFF_CODES = ("p", "t", "b", "g", "u")
_STATUS_HEADING = re.compile(r".*(?:status|state|حاله|ملاحظ).*|enrol+ment|registration|notes?|remarks?|comments?")
_ENROLMENT_HEADING = re.compile(r".*(?:status|حاله).*|enrol+ment(?:state)?|registration")
_ENROLLED_STATUS = re.compile(r"enrol+ed|active|registered|منتظمه?|مسجله?|نشط")
_DROPPED_STATUS = re.compile(
    r"(?:web|course|student)?(?:drop(?:ped)?|withdr[ae]w(?:n|al)?)(?:web|course|delete|by\w+|with\w+|w|\d+)?|inactive|"
    r"suspended|deleted|removed|cancell?ed|(?:un|not|de)(?:enrol+ed|registered)|notcurrent|waitlist(?:ed)?|waiting|"
    r"منسحبه?|انسحاب|محذوفه?|معتذره?|موقوفه?|مفصوله?|منقطعه?|غيرنشط|مطويقيده"
)
_DROPPED_PREFIX = re.compile(r"dropped|withdr[ae]w|منسحب|معتذر|محذوف|مطوي")  # of a status that goes on to a cause
_EXCLUDING_HEADING = re.compile(
    r"(?:is|has|date)?(?:drop(?:ped)?|withdr[ae]w(?:n|al)?|suspended)(?:date|on)?|isstaff|منسحب"
)
_AFFIRMATIVE_OR_DATE = re.compile(r"y|yes|true|1|x|نعم|\d{4,}")
_DROPPED_CODES = ("w", "wd", "dd", "dw", "d")
_FLAG_HEADINGS = headings.split_keys("availability, available, enrolled, active, is active, متاح, الإتاحة")
_TEST_STUDENT_NAMES = headings.split_keys("student test, test student, طالب اختبار")
_CANVAS_ROW_NAMES = headings.split_keys(", points possible, النقاط الممكنة")


def find_platform_rows(grid: Grid) -> Exclusions:
    """Find repeated headers, Canvas's posting and points rows, and the accounts that teachers preview with."""
    keys = [normalize_heading(heading) for heading in grid.header or ()]
    is_canvas = "id" in keys and not {"section", "sisloginid", "sisuserid"}.isdisjoint(keys)
    for index, row in enumerate(grid.rows if keys else ()):
        cells = row.cells
        first_key = normalize_heading(cells[0])
        username = cells[keys.index("username")].lower() if "username" in keys else ""
        if first_key == keys[0] and list(map(normalize_heading, cells[: len(keys)])) == keys:
            yield row.line, "it repeats the header"
        elif is_canvas and index < 2 and first_key in _CANVAS_ROW_NAMES and not clean_text(cells[keys.index("id")]):
            yield row.line, "it holds Canvas's settings for the assignments"
        elif is_canvas and (
            first_key in _TEST_STUDENT_NAMES or normalize_heading(cells[0] + cells[1]) in _TEST_STUDENT_NAMES
        ):
            yield row.line, "it is Canvas's test student"
        elif re.search(r"_previewuser$|^#?(?:zz|demo[._]?student)(?:demo|student|\b|[._\d])", username):
            yield row.line, "it is a preview account"


def _find_staff(grid: Grid, column: int, heading: str, keys: list[str]) -> Exclusions:
    is_role_column = _ROLE_HEADING.fullmatch(heading) is not None
    if is_role_column or any(map(_STUDENT_ROLE.fullmatch, keys)):
        staff_codes = _BLACKBOARD_STAFF_CODES if "role" in heading and "s" in keys else ()
        # A platform's roles are a closed set, so beside "Student" a role without that word is not a student's.
        is_closed_set = re.search("role|دور", heading) and any(map(_STUDENT_ROLE.fullmatch, keys))
        for row, key in zip(grid.rows, keys, strict=True):
            is_other_role = is_closed_set and key and not _STUDENT_ROLE.search(key)
            if _STAFF_ROLE.fullmatch(key) or key in staff_codes or is_other_role:
                yield row.line, f"its role is {quote_text(row.cells[column])}"


def _find_dropped_students(grid: Grid, column: int, heading: str, keys: list[str]) -> Exclusions:
    is_status_column = bool(_STATUS_HEADING.fullmatch(heading)) or any(map(_ENROLLED_STATUS.fullmatch, keys))
    dropped_codes = _DROPPED_CODES if "status" in heading else ()
    has_status_heading = _ENROLMENT_HEADING.fullmatch(heading) is not None
    is_excluding_flag = _EXCLUDING_HEADING.fullmatch(heading) is not None
    # A course that is not yet open marks every student as unavailable.
    negatives = ("no", "n", "false", "0", "لا") if heading in _FLAG_HEADINGS and len(set(keys)) > 1 else ()
    for row, key in zip(grid.rows, keys, strict=True):
        cell = row.cells[column]
        remark = re.search(r"[(\[]([^()\[\]]{4,20})[)\]]\s*$", cell)  # "Omar Said (dropped)"
        is_dropped = (
            (is_status_column and (_DROPPED_STATUS.fullmatch(key) or key in dropped_codes))
            or (has_status_heading and _DROPPED_PREFIX.match(key))
            or (is_excluding_flag and _AFFIRMATIVE_OR_DATE.fullmatch(key))
            or (heading.endswith("grade") and key == "w")
        )
        if is_dropped or key in negatives or (remark and _DROPPED_STATUS.fullmatch(normalize_heading(remark[1]))):
            yield row.line, f"column {grid.format_column(column)} says {quote_text(cell)}"


def find_unknown_statuses(grid: Grid) -> Exclusions:
    """Find rows whose role or status differs from that of most rows, and is not known to mean enrolled."""
    for column in grid.columns:
        heading = normalize_heading(grid.get_heading(column))
        keys = [normalize_heading(cell[:100]) for cell in grid.get_cells(column)]
        ((usual_key, usual_count),) = Counter(keys).most_common(1)
        is_relevant = _ENROLMENT_HEADING.fullmatch(heading) or "role" in heading or _STUDENT_ROLE.fullmatch(usual_key)
        if is_relevant and 2 * usual_count > len(keys):
            for row, key in zip(grid.rows, keys, strict=True):
                if key not in ("", usual_key) and not (_ENROLLED_STATUS.fullmatch(key) or _STUDENT_ROLE.fullmatch(key)):
                    cause = f"column {grid.format_column(column)} says {quote_text(row.cells[column])}"
                    yield row.line, f"{cause}; delete the row if it is not an enrolled student"


def find_non_students(grid: Grid) -> Exclusions:
    """Find staff and students who have left, from any column that holds roles or enrolment statuses."""
    for column in grid.columns:
        heading = normalize_heading(grid.get_heading(column))
        keys = [normalize_heading(cell[:100]) for cell in grid.get_cells(column)]
        if heading not in headings.ANY_NAME + headings.ANY_ID:
            yield from _find_staff(grid, column, heading, keys)
        yield from _find_dropped_students(grid, column, heading, keys)
