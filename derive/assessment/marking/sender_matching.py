"""Identify the student who uploaded a file, from its path."""

import re
from collections.abc import Mapping

from derive.assessment.lms.names import is_compatible_name
from derive.assessment.lms.senders import Platform, Sender, parse_sender
from derive.assessment.lms.student_index import StudentIndex
from derive.assessment.roster.identity import Student

_MIN_CLUE_LENGTH = 4  # characters; a shorter ID in a path could be the number of the week

type Accounts = Mapping[tuple[Platform, str], Student]


def split_source(source: str) -> list[str]:
    return re.split(r"[/\\]", source)


class SenderMatcher:
    def __init__(self, index: StudentIndex, senders: Mapping[str, Sender], accounts: Accounts) -> None:
        """`senders` are the accounts that students have uploaded from; `accounts` are those in grade sheets."""
        self.index, self.senders = index, dict(senders)
        self.accounts = {(Platform.MOODLE, s.participant): s for s in index.students if s.participant}
        for student_id, sender in senders.items():
            self.accounts |= {sender.account_key: student} if (student := index.find_by_id(student_id)) else {}
        self.accounts |= accounts

    def list_candidates(self, sender: Sender) -> list[Student]:
        """List the students who may own the account of `sender`."""
        student = self.accounts.get(sender.account_key)
        if student is None and sender.platform is Platform.BLACKBOARD:
            student = self.index.find_by_login(sender.account)
        if student and is_compatible_name(student.name, sender.name):
            return [student]
        return self.index.list_by_name(sender.name) or ([student] if student else [])

    def find_sender(self, source: str) -> Sender | None:
        """Parse `source`. Canvas's form of name is so plain that it counts only if it fits a student."""
        sender = parse_sender(split_source(source))
        return None if sender and sender.platform is Platform.CANVAS and not self.list_candidates(sender) else sender

    def learn_sender(self, source: str, owner: Student) -> None:
        """Record the account in `source` as that of `owner`, if it can be nobody else's."""
        if (sender := self.find_sender(source)) and self.list_candidates(sender) == [owner]:
            self.senders[owner.id] = sender

    def is_other_sender(self, sender: Sender, owner: Student) -> bool:
        """Test whether there is evidence that `sender` is not `owner`."""
        if candidates := self.list_candidates(sender):
            is_listed = self.accounts.get(sender.account_key) in candidates
            if owner not in candidates and (is_listed or not is_compatible_name(owner.name, sender.name)):
                return True
        known_sender = self.senders.get(owner.id, sender)
        is_other_account = known_sender.platform is sender.platform and known_sender.account != sender.account
        return is_other_account and candidates != [owner]

    def find_directory_owner(self, source: str) -> Student | None:
        """Find the student whose ID or name is that of the directory around `source`."""
        name = "".join(split_source(source)[-2:-1])
        if len(name) < _MIN_CLUE_LENGTH:
            return None
        students = self.index.list_by_same_name(name)
        return self.index.find_by_id(name) or (students[0] if len(students) == 1 else None)

    def find_uploader(self, source: str) -> Student | None:
        """Find whose file this seems to be. No mark depends on the result."""
        if sender := self.find_sender(source):
            candidates = set(self.list_candidates(sender))
        else:
            words = [word for word in re.split(r"[_. ]", split_source(source)[-1]) if len(word) >= _MIN_CLUE_LENGTH]
            candidates = set(filter(None, map(self.index.find_by_login, words)))
            candidates |= {*self.index.list_by_same_name(word) for word in words}
        return candidates.pop() if len(candidates) == 1 else self.find_directory_owner(source)
