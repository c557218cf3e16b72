"""Read submitted files: named one by one, in directories, or in a platform's zip."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from derive import limits
from derive.assessment.marking.records import IssueReason
from derive.errors import InputError

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
_SYSTEM_FILE_NAMES = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")


class SubmissionFile(NamedTuple):
    source: str  # its path, as reports show it
    content: bytes = b""
    issue_reason: IssueReason | None = None


def is_answer_table(path: Path) -> bool:
    """Test a path that the instructor named. A table from a student is never read: it could hold others' rows."""
    if not path.is_file() or path.suffix.lower() not in _TABLE_SUFFIXES:
        return False
    with path.open("rb") as file:
        return not file.read(5).startswith(b"%PDF")


def format_source(path: Path) -> str:
    """Replace the undecodable bytes that some unpacked archives leave in names, which JSON cannot store."""
    return str(path).encode(errors="replace").decode()


def _is_system_file(name: str) -> bool:
    return any(part in _SYSTEM_FILE_NAMES or part.startswith("._") for part in PurePosixPath(name).parts)


def _check_size(source: str, content: bytes) -> SubmissionFile:
    if len(content) > limits.SUBMISSION_BYTES:
        return SubmissionFile(source, issue_reason=IssueReason.TOO_LARGE)
    return SubmissionFile(source, content)


def _read_archive(path: Path) -> Iterator[SubmissionFile]:
    """Read the members into memory one at a time. None is unpacked to disk."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if len(members) > limits.ZIP_MEMBERS or sum(member.file_size for member in members) > limits.ZIP_BYTES:
            raise InputError(
                f"{path} holds more than {limits.ZIP_MEMBERS:,} files or {limits.ZIP_BYTES // 10**9} GB, "
                "which is the limit. Download the submissions in smaller groups."
            )
        for member in (member for member in members if not _is_system_file(member.filename)):
            source = f"{format_source(path)}/{member.filename}"
            try:
                with archive.open(member) as file:
                    submitted = _check_size(source, file.read(limits.SUBMISSION_BYTES + 1))
            except Exception:  # each compression and encryption method raises its own exception type
                submitted = SubmissionFile(source, issue_reason=IssueReason.DAMAGED)
            yield submitted


def _read_file(path: Path, is_argument: bool) -> Iterator[SubmissionFile]:
    try:
        if path.suffix.lower() == ".zip":
            yield from _read_archive(path)
        else:
            with path.open("rb") as file:
                yield _check_size(format_source(path), file.read(limits.SUBMISSION_BYTES + 1))
    except OSError, zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError:
        yield SubmissionFile(format_source(path), issue_reason=IssueReason.DAMAGED)
    except InputError:
        if is_argument:
            raise
        yield SubmissionFile(format_source(path), issue_reason=IssueReason.TOO_LARGE)  # one student's own zip


def read_submission_files(paths: Iterable[Path]) -> Iterator[SubmissionFile]:
    for path in paths:
        if not path.is_dir():
            yield from _read_file(path, is_argument=True)
            continue
        for file_path in sorted(path.rglob("*")):
            if file_path.is_file() and not _is_system_file(file_path.relative_to(path).as_posix()):
                yield from _read_file(file_path, is_argument=False)
