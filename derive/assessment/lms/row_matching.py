"""Match the rows of a grade sheet to the students of a class."""

from collections import Counter
from collections.abc import Callable, Mapping

from derive.assessment.lms.grade_sheet import GradeRow, GradeSheet
from derive.assessment.lms.names import is_compatible_name, is_same_name
from derive.assessment.lms.senders import Platform, Sender
from derive.assessment.lms.student_index import StudentIndex
from derive.assessment.roster.identity import Student


class _RowMatcher:
    def __init__(self, sheet: GradeSheet, index: StudentIndex, senders: Mapping[str, Sender]) -> None:
        self.sheet, self.index = sheet, index
        self.senders = {sender.account_key: (student_id, sender) for student_id, sender in senders.items()}
        self.participants = {student.participant: student for student in index.students if student.participant}
        self.name_counts = Counter(row.name for row in sheet.rows)

    def match_by_id(self, row: GradeRow) -> Student | None:
        candidates = [*map(self.index.find_by_id, row.student_ids), *map(self.index.find_by_login, row.logins)]
        return next(filter(None, candidates), None)

    def match_by_sender(self, row: GradeRow) -> Student | None:
        """Match through the directory of a submission. Its name must fit too: numbers differ between assignments."""
        if not self.sheet.platform or (self.sheet.platform, row.account) not in self.senders:
            return None
        student_id, sender = self.senders[self.sheet.platform, row.account]
        is_anonymous = not row.name or not sender.name or is_same_name(sender.name, row.anonymous_name)
        return self.index.find_by_id(student_id) if is_anonymous or is_compatible_name(sender.name, row.name) else None

    def match_by_account(self, row: GradeRow) -> Student | None:
        """Match a roster that was itself made from a grade sheet."""
        if self.sheet.platform is Platform.MOODLE:
            student = self.participants.get(row.account)
        else:
            student = self.index.find_by_id(row.account)
        return student if student and (not row.name or is_compatible_name(student.name, row.name)) else None

    def match_by_name(self, row: GradeRow) -> Student | None:
        """Match a name that is unique on both sides, unless the row's ID or e-mail address shows another person."""
        if row.student_ids or self.name_counts[row.name] > 1:
            return None
        students = self.index.list_by_same_name(row.name)
        is_contradicted = any(student.email for student in students) and any("@" in login for login in row.logins)
        return students[0] if len(students) == 1 and not is_contradicted else None


def match_rows(sheet: GradeSheet, index: StudentIndex, senders: Mapping[str, Sender]) -> dict[GradeRow, Student]:
    """Match rows by the strongest evidence first. `senders` holds who uploaded each student's sheet, by student ID."""
    matcher = _RowMatcher(sheet, index, senders)
    methods: list[Callable[[GradeRow], Student | None]] = [
        matcher.match_by_id,
        matcher.match_by_sender,
        matcher.match_by_account,
        matcher.match_by_name,
    ]
    matches: dict[GradeRow, Student] = {}
    for method in methods:
        matched_students = set(matches.values())
        candidates = ((row, method(row)) for row in sheet.rows if row not in matches)
        matches |= {row: student for row, student in candidates if student and student not in matched_students}
    return {row: matches[row] for row in sheet.rows if row in matches}
