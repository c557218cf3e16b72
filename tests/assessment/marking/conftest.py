"""Class directories that are built once, and copied for each test."""

import shutil

import pytest

from tests.assessment.helpers import INPUTS, ONE_EPOCH, run_homework, write_rows
from tests.assessment.marking.helpers import BY_HAND, EXAM

NAMES = {"0101": "Huda Amin", "0102": "Omar Nabil", "0103": "Lina Saad"}


def _define_class_fixture(assignment, students, *options, **expected):
    templates = []

    @pytest.fixture
    def copy_class(tmp_path, tmp_path_factory):
        if not templates:
            template, roster = tmp_path_factory.mktemp("template"), students
            if isinstance(students, dict):
                roster = write_rows(template / "roster.csv", [{"id": id, "name": students[id]} for id in students])
            run_homework(template, assignment, roster, *options, **expected)
            templates.append(template)
        shutil.copytree(templates[0] / "class", tmp_path / "class")
        return tmp_path

    return copy_class


small_class = _define_class_fixture(ONE_EPOCH, NAMES)
by_hand_class = _define_class_fixture(BY_HAND, NAMES)
exam_class = _define_class_fixture(EXAM, NAMES)
# Moodle's participants 7301 and 7302, with their sheets.
printed_class = _define_class_fixture(
    ONE_EPOCH, INPUTS / "roster-moodle-worksheet.csv", "--make", "sheets", format="pdf"
)
printed_versions = _define_class_fixture(
    ONE_EPOCH, None, "--copies", 2, "--make", "sheets", "--lang", "en", format="pdf"
)
