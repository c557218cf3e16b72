"""The headings that learning platforms and registrars give a roster's columns. An earlier one is preferred."""

import re
from collections.abc import Sequence

from derive.tabular.numbers import fold_text

_LETTER_VARIANTS = str.maketrans("أإآىة", "ااايه")  # spelled either way in headings


def normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", fold_text(heading).translate(_LETTER_VARIANTS))


def split_keys(headings: str) -> tuple[str, ...]:
    return tuple(normalize_heading(heading) for heading in headings.split(","))


STUDENT_ID = split_keys(
    "student id, id number, sis user id, org defined id, student number, student no, student id number,"
    "university id, university number, academic number, academic id, registration number, reg no, roll number,"
    "roll no, matriculation number, matric no, sid, sis id, emplid, banner id, campus id, student code,"
    "الرقم الجامعي, رقم الطالب, رقم الطالبة, الرقم الأكاديمي, رقم القيد,"
    "رقم التسجيل, معرف الطالب, رقم المعرف, الرقم التعريفي, رقم الهوية, رقم الجلوس, كود الطالب, id, user id"
)
ROW_NUMBER = split_keys("number, no, الرقم, رقم")  # an ID, unless it only counts the rows
PARTICIPANT = split_keys("identifier, المعرف, معرف")
USERNAME = split_keys("username, sis login id, login id, login, netid, اسم المستخدم, اسم الدخول")
EMAIL = split_keys("email address, email, البريد الإلكتروني, عنوان البريد الإلكتروني, البريد")
FULL_NAME = split_keys(
    "full name, student name, student's name, student full name, name of student, الاسم الكامل, الاسم بالكامل,"
    "اسم الطالب, اسم الطالبة, اسم الطالب/ة, الاسم الرباعي, الاسم الثلاثي, اسم الطالب الرباعي, name, الاسم, student,"
    "الطالب, الطالبة"
)
FIRST_NAME = split_keys("first name, given name, given names, forename, first, الاسم الأول")
MIDDLE_NAME = split_keys("middle name, الاسم الأوسط, اسم الأب")
LAST_NAME = split_keys("last name, surname, family name, last, الاسم الأخير, اسم العائلة, العائلة, اللقب, الكنية")

ANY_ID = STUDENT_ID + ROW_NUMBER + PARTICIPANT + USERNAME + EMAIL
ANY_NAME = FULL_NAME + FIRST_NAME + LAST_NAME


def find_columns(header: Sequence[str], keys: Sequence[str]) -> list[int]:
    """Find the columns whose normalised heading is in `keys`, in the order of `keys`."""
    header_keys = [normalize_heading(heading) for heading in header]
    columns = (column for column, key in enumerate(header_keys) if key in keys)
    return sorted(columns, key=lambda column: keys.index(header_keys[column]))
