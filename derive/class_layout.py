"""The paths inside a class directory."""

from pathlib import Path

INSTRUCTOR_DIRECTORY, STUDENTS_DIRECTORY = "instructor", "students"


def get_manifest_path(class_directory: Path) -> Path:
    return class_directory / INSTRUCTOR_DIRECTORY / "class.json"


def find_class_directory(path: Path) -> Path | None:
    """Return the class directory whose `instructor` or `students` directory is, or contains, `path`."""
    resolved_path = path.resolve()
    for directory in (resolved_path, *resolved_path.parents):
        is_subdirectory = directory.name.lower() in (INSTRUCTOR_DIRECTORY, STUDENTS_DIRECTORY)
        if is_subdirectory and get_manifest_path(directory.parent).is_file():
            return directory.parent
    return None


def is_class_record(path: Path) -> bool:
    """Test whether `path` belongs to a class directory, so that only `homework` and `mark` may write it."""
    class_directory = find_class_directory(path)
    if class_directory is None:
        return False
    parts = [part.lower() for part in path.resolve().relative_to(class_directory).parts]
    match parts:
        case ["instructor", "class.json" | "marking.json"]:
            return True
        case ["instructor", _] | ["instructor", "problems" | "keys" | "solutions" | "feedback", _] | ["students", _]:
            return path.exists()
    return False
