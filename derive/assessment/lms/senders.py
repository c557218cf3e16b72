"""Who uploaded a file, according to the name that a platform gave it."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Platform(StrEnum):
    MOODLE = "moodle"
    CANVAS = "canvas"
    BLACKBOARD = "blackboard"


class Sender(NamedTuple):
    platform: Platform
    account: str  # Moodle's participant number, Canvas's user ID or Blackboard's username
    name: str = ""

    @property
    def account_key(self) -> tuple[Platform, str]:
        return self.platform, self.account


_PATTERNS = {
    Platform.MOODLE: re.compile(r"(?P<name>.*?)_(?P<account>[0-9]+)_assignsubmission_"),
    Platform.BLACKBOARD: re.compile(r".*?_(?P<account>[^_]+)_attempt_\d{4}"),
    Platform.CANVAS: re.compile(r"(?P<name>[^_]+)_(?:LATE_|late_)?(?P<account>[0-9]+)_[0-9]+_"),
}


def parse_sender(path_parts: Sequence[str]) -> Sender | None:
    """Parse the outermost part that a platform named. The student chose the names inside it."""
    for platform, pattern in _PATTERNS.items():
        for part in path_parts:
            if match := pattern.match(part):
                return Sender(platform, match["account"], match.groupdict().get("name", ""))
    return None
