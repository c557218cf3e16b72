"""Match sheets and table rows to students, and hold back those that could be another student's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeGuard

from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.class_store.manifest import ID_FIELD, NAME_FIELD, StudentAssignment
from derive.assessment.lms.names import is_similar_name
from derive.assessment.lms.senders import Sender
from derive.assessment.lms.student_index import StudentIndex
from derive.assessment.marking.answer_tables import AnswerRow
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.pdf_sheets import FilledSheet
from derive.assessment.marking.records import IssueReason, Submission, SubmissionIssue
from derive.assessment.marking.regrading import compute_automatic_mark
from derive.assessment.marking.sender_matching import Accounts, SenderMatcher, split_source
from derive.assessment.roster.identity import Student, parse_student_id
from derive.tabular.numbers import clean_text

type BatchItem = Submission | SubmissionIssue

_MAX_OWNERS_IN_STUDENT_DIRECTORY = 2  # with more, its name equals an ID by chance


def _is_accepted(item: BatchItem) -> TypeGuard[Submission]:
    return isinstance(item, Submission) and not item.is_held


def _hold_submission(
    submission: Submission, reason: IssueReason, student_id: str, **details: str | int
) -> list[BatchItem]:
    issue = SubmissionIssue(submission.source, reason, student_id, details, submission.answers_digest)
    return [replace(submission, is_held=True), issue]


class SubmissionMatcher:
    def __init__(self, marks: ClassMarks, accounts: Accounts, replaces_earlier: bool) -> None:
        """With `replaces_earlier`, a submission may replace one that could be another person's."""
        self.marks, self.has_versions = marks, marks.manifest.has_versions
        self.assignments = {entry.student.id: entry for entry in marks.manifest.all_students}
        self.assignment_index = StudentIndex(entry.student for entry in marks.manifest.all_students)
        self.index = marks.index_students()
        self.sender_matcher = SenderMatcher(self.index, marks.store.get_senders(), accounts)
        self.current_submissions = {} if replaces_earlier else marks.store.get_current_submissions()
        self.accepted = {(s.student_id, s.name, s.digest) for s in marks.store.submissions if not s.is_held}

    def _find_owner(self, entry: StudentAssignment, typed_id: str, typed_name: str) -> Student | None:
        """Find whose sheet it is. A version belongs to the ID that was typed on it."""
        if not self.has_versions:
            return self.index.find_by_id(entry.student.id)
        name = clean_text(re.sub(r"[\x00-\x1f]", " ", typed_name))
        try:
            student = self.index.find_by_id(typed_id) or Student(parse_student_id(typed_id), name)
        except ValueError:
            return None
        self.index.add_student(student)
        return replace(student, name=name)

    def _is_id_taken(self, submission: Submission, is_from_instructor: bool) -> bool:
        """Test whether the ID typed on a version already has the work of someone who may be another person."""
        earlier = self.current_submissions.get(submission.student_id)
        if not self.has_versions or not earlier or not earlier.answers:
            return False
        if (submission.student_id, submission.name, submission.digest) in self.accepted:
            return False
        if submission.sender and (earlier_sender := self.sender_matcher.senders.get(earlier.student_id)):
            return submission.sender.account_key != earlier_sender.account_key
        earlier_names = {name for key, name, _ in self.accepted if key == earlier.student_id and name}
        if submission.name and earlier_names:
            if not any(is_similar_name(submission.name, name) for name in earlier_names):
                return True
        elif not is_from_instructor and submission.digest != earlier.digest:
            return True
        is_corrected_version = is_from_instructor and submission.answers == earlier.answers
        return submission.code != earlier.code and not is_corrected_version

    def _check_typed_id(self, submission: Submission, is_from_instructor: bool) -> list[BatchItem]:
        if not self._is_id_taken(submission, is_from_instructor):
            return [submission]
        earlier_source = self.current_submissions[submission.student_id].source
        return _hold_submission(submission, IssueReason.ID_TAKEN, submission.student_id, file=earlier_source)

    def _check_name(self, submission: Submission, typed_name: str) -> list[BatchItem]:
        """Compare the name in a table's row with the roster's."""
        roster_names = submission.name, self.assignments[submission.student_id].student.name
        if not submission.answers or not any(map(str.isalpha, typed_name)) or typed_name in roster_names:
            return [submission]
        named_students = self.index.list_by_name(typed_name)
        is_similar = not named_students and any(is_similar_name(typed_name, name) for name in roster_names)
        if is_similar or any(student.id == submission.student_id for student in named_students):
            return [submission]
        earlier = self.current_submissions.get(submission.student_id)
        if named_students or (earlier and earlier.answers and earlier.digest != submission.digest):
            return _hold_submission(submission, IssueReason.NAME_MISMATCH, submission.student_id, name=typed_name)
        details: dict[str, str | int] = {"name": typed_name}
        issue = SubmissionIssue(
            submission.source, IssueReason.UNKNOWN_NAME, submission.student_id, details, submission.digest
        )
        return [submission, issue]

    def match_row(self, row: AnswerRow) -> list[BatchItem]:
        assignee = self.assignment_index.find_by_id(
            (row.version or row.student_id) if self.has_versions else row.student_id
        )
        entry = self.assignments[assignee.id] if assignee else None
        owner = self._find_owner(entry, row.student_id, row.name) if entry else None
        if entry is None or owner is None or row.has_extra_cells:
            reason = IssueReason.DAMAGED if owner else IssueReason.NO_ID if entry else IssueReason.UNKNOWN
            return [SubmissionIssue(row.source, reason, owner.id if owner else "", digest=compute_digest(row.cells))]
        answers = row.select_answers(self.marks.list_field_names(entry))
        submission = Submission(owner.id, owner.name, entry.code, row.source, answers)
        return self._check_typed_id(submission, True) if self.has_versions else self._check_name(submission, row.name)

    def _parse_sheet(self, sheet: FilledSheet) -> BatchItem:
        fields = sheet.fields
        entry = next(filter(None, map(self.marks.assignments_by_code.get, sheet.codes)), None)
        owner = self._find_owner(entry, fields.get(ID_FIELD, ""), fields.get(NAME_FIELD, "")) if entry else None
        field_names = self.marks.list_field_names(entry) if entry else []
        answers = {name: fields[name] for name in field_names if fields.get(name)}
        failures = {
            IssueReason.NO_FIELDS: not fields,
            IssueReason.UNKNOWN: entry is None,
            IssueReason.DAMAGED: not fields.keys() >= set(field_names),
            IssueReason.EMPTY: not answers,
            IssueReason.NO_ID: owner is None,
        }
        reason = sheet.issue_reason or next((reason for reason, has_failed in failures.items() if has_failed), None)
        sender = self.sender_matcher.find_sender(sheet.source)
        if reason is None:
            assert entry is not None and owner is not None
            return Submission(owner.id, owner.name, entry.code, sheet.source, answers, sheet.language, sender)
        uploader = self.sender_matcher.find_uploader(sheet.source)
        student = (uploader or owner) if sender else (owner or uploader)
        return SubmissionIssue(sheet.source, reason, student.id if student else "", digest=sheet.content_digest)

    def _check_uploader(self, submission: Submission, directory_owner_count: int) -> list[BatchItem]:
        """Hold a roster's sheet that came from someone else."""
        owner = self.index.find_by_id(submission.student_id)
        assert owner is not None
        if submission.sender:
            is_other = self.sender_matcher.is_other_sender(submission.sender, owner)
        else:
            is_personal = directory_owner_count <= _MAX_OWNERS_IN_STUDENT_DIRECTORY
            is_other = is_personal and self.sender_matcher.find_directory_owner(submission.source) not in (None, owner)
        if not is_other:
            return [submission]
        uploader = self.sender_matcher.find_uploader(submission.source)
        uploader_id = uploader.id if uploader and uploader != owner else ""
        return _hold_submission(submission, IssueReason.CLASSMATE_SHEET, uploader_id, classmate_id=owner.id)

    def _hold_shared_uploads(self, items: Sequence[BatchItem]) -> Iterator[BatchItem]:
        """Hold the sheets of an unidentified account that uploaded those of several students."""
        owner_ids: dict[Sender | None, set[str]] = defaultdict(set)
        for submission in filter(_is_accepted, items):
            owner_ids[submission.sender].add(submission.student_id)
        for item in items:
            if _is_accepted(item) and item.sender and len(owner_ids[item.sender]) > 1:
                yield from _hold_submission(item, IssueReason.SHARED_UPLOAD, item.student_id)
            else:
                yield item

    def _lowers_mark_anonymously(self, submission: Submission) -> bool:
        """Test whether `submission` is new, shows no sign of its sender, and would lower its owner's mark."""
        earlier = self.current_submissions.get(submission.student_id)
        if earlier is None or submission.sender or submission.source == earlier.source:
            return False
        directory_owner = self.sender_matcher.find_directory_owner(submission.source)
        if directory_owner and directory_owner.id == submission.student_id:
            return False
        is_new = (submission.student_id, submission.name, submission.digest) not in self.accepted
        return is_new and compute_automatic_mark(self.marks, submission) < compute_automatic_mark(self.marks, earlier)

    def _hold_anonymous_sheets(self, items: Sequence[BatchItem]) -> Iterator[BatchItem]:
        """Hold a roster's sheet that a classmate could have filled in. `receive_batch` holds sheets that differ."""
        digests: dict[str, set[str]] = defaultdict(set)
        for submission in filter(_is_accepted, items):
            digests[submission.student_id].add(submission.digest)
        for item in items:
            if _is_accepted(item) and len(digests[item.student_id]) == 1 and self._lowers_mark_anonymously(item):
                earlier_source = self.current_submissions[item.student_id].source
                yield from _hold_submission(item, IssueReason.UNKNOWN_SENDER, item.student_id, file=earlier_source)
            else:
                yield item

    def match_sheets(self, sheets: Sequence[FilledSheet]) -> list[BatchItem]:
        parsed_items = list(map(self._parse_sheet, sheets))
        owner_ids_by_directory: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for submission in (item for item in parsed_items if isinstance(item, Submission) and not self.has_versions):
            owner_ids_by_directory[*split_source(submission.source)[:-1]].add(submission.student_id)
            if owner := self.index.find_by_id(submission.student_id):
                self.sender_matcher.learn_sender(submission.source, owner)
        items: list[BatchItem] = []
        for sheet, item in zip(sheets, parsed_items, strict=True):
            if isinstance(item, SubmissionIssue):
                items.append(item)
                continue
            owner_count = len(owner_ids_by_directory[*split_source(item.source)[:-1]])
            checked = (
                self._check_typed_id(item, False) if self.has_versions else self._check_uploader(item, owner_count)
            )
            items += checked
            if sheet.has_notes and checked == [item]:
                issue = SubmissionIssue(item.source, IssueReason.HANDWRITTEN, item.student_id)
                items.append(replace(issue, digest=sheet.content_digest))
        items = list(self._hold_shared_uploads(items))
        return items if self.has_versions else list(self._hold_anonymous_sheets(items))
