"""Pack feedback pages for Moodle's upload of multiple feedback files."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

from derive.assessment.roster.identity import Student
from derive.atomic_write import sanitize_stem


def pack_feedback_archive(pages: Iterable[tuple[Student, str, Path]]) -> bytes:
    """Pack each (student, participant number, page). A page's file name starts with the student's ID."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for student, participant, path in pages:
            name = sanitize_stem(student.name or student.id).replace("_", " ")  # Moodle splits the name at underscores
            suffix = path.name.removeprefix(student.id)
            archive.write(path, f"{name}_{participant}_assignsubmission_file/feedback{suffix}")
    return buffer.getvalue()
