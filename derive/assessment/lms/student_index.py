"""Look up students by ID, login and name."""

import re
from collections import defaultdict
from collections.abc import Iterable

from derive.assessment.class_store.manifest import normalize_student_id
from derive.assessment.lms.names import is_compatible_name, is_same_name, list_joined_forms, split_name
from derive.assessment.roster.identity import Student
from derive.tabular.numbers import fold_text

_FORMATTED_INTEGER = re.compile(r"(\d+|\d{1,3}(?:,\d{3})+)(?:\.0{1,2})?")  # 5001.0 or 5,001


def _list_name_parts(name: str) -> list[str]:
    return [*split_name(name), *list_joined_forms(name)]


class StudentIndex:
    def __init__(self, students: Iterable[Student]) -> None:
        self._by_id: dict[str, Student] = {}
        self._by_normalized_id: dict[str, list[Student]] = defaultdict(list)
        self._by_login: dict[str, Student] = {}
        self._by_name_part: dict[str, list[Student]] = defaultdict(list)
        for student in students:
            self.add_student(student)

    @property
    def students(self) -> Iterable[Student]:
        return self._by_id.values()

    def add_student(self, student: Student) -> None:
        """Add `student`, unless the index has that ID."""
        if self._by_id.setdefault(fold_text(student.id), student) is student:
            self._by_normalized_id[normalize_student_id(student.id)].append(student)
            self._by_login |= {fold_text(login): student for login in (student.username, student.email) if login}
            for part in _list_name_parts(student.name):
                self._by_name_part[part].append(student)

    def find_by_id(self, text: str) -> Student | None:
        """Find the student with this ID, also after a spreadsheet has formatted it as a number."""
        if fold_text(text) not in self._by_id and (match := _FORMATTED_INTEGER.fullmatch(fold_text(text))):
            text = match[1].replace(",", "")
        candidates = self._by_normalized_id.get(normalize_student_id(text), []) if fold_text(text) else []
        return self._by_id.get(fold_text(text)) or (candidates[0] if len(candidates) == 1 else None)

    def find_by_login(self, text: str) -> Student | None:
        """Find the student with this username or e-mail address, which may be made from the ID."""
        return self._by_login.get(fold_text(text)) or self.find_by_id(text) or self.find_by_id(text.partition("@")[0])

    def list_by_name(self, name: str) -> list[Student]:
        """List the students with this name or, if there are none, with a compatible one."""
        if students := self.list_by_same_name(name):
            return students
        candidates = dict.fromkeys([*self._by_name_part.get(word, ()) for word in split_name(name)])
        return [student for student in candidates if is_compatible_name(student.name, name)]

    def list_by_same_name(self, name: str) -> list[Student]:
        candidates = dict.fromkeys([*self._by_name_part.get(form, ()) for form in list_joined_forms(name)])
        return [student for student in candidates if is_same_name(student.name, name)]
