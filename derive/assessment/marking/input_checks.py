"""Refuse the class's own files as answers, before anything is read."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from derive.class_layout import find_class_directory, get_manifest_path
from derive.errors import InputError

_GENERATED_DIRECTORIES = ("feedback", "keys", "solutions", "problems", "upload", "downloads", "previous")
_GENERATED_TABLES = ("marks.csv", "on-paper.csv")


def _contains_class(path: Path) -> bool:
    manifest_name = get_manifest_path(Path()).as_posix()
    if path.is_dir():
        return any(path.rglob(manifest_name))
    if path.suffix.lower() != ".zip":
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith(manifest_name) and name.count("/") <= 2 for name in archive.namelist())
    except OSError, ValueError, zipfile.BadZipFile, NotImplementedError:
        return False  # it is listed as damaged when it is read


def _is_generated(path: Path) -> bool:
    if (class_directory := find_class_directory(path)) is None:
        return False
    match path.resolve().relative_to(class_directory).parts:
        case [_]:
            return True
        case ["instructor", name]:
            return name in _GENERATED_DIRECTORIES or name in _GENERATED_TABLES
    return False


def check_answer_paths(paths: Iterable[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check its name and directory.")
        if _is_generated(path) or _contains_class(path):
            raise InputError(
                f"{path} is a class folder, a part of one or holds one, so its files are not students' answers. "
                "Give the submitted files, or their own directory or zip."
            )


def describe_unread_copies(instructor_directory: Path) -> Iterator[str]:
    """Describe each workbook that a spreadsheet program saved in place of marks.csv."""
    for suffix in ("xlsx", "xls", "ods", "numbers"):
        if (path := instructor_directory / f"marks.{suffix}").exists():
            yield f"{path} is not read. If it holds your edits, save it as marks.csv (CSV UTF-8) and run again."
