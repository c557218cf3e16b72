"""Classes that were marked by the release that wrote format 1."""

import json
import shutil

import pytest

from tests.assessment.helpers import ROOT, get_instructor_path, read_rows, read_rows_by_id
from tests.assessment.marking.helpers import (
    CASES,
    edit_marks,
    read_column,
    read_issues,
    read_key,
    run_mark,
    write_answers,
)

# Marked by that release: 0044101 did no arithmetic, 0044102 filled a PDF sheet, and 0044103 gave 0044102's answers.
GENEROUS_CLASS = CASES / "format-1-generous"


@pytest.fixture
def stored_class(tmp_path):
    return shutil.copytree(ROOT / "tests" / "stored" / "format-1", tmp_path / "copy")


@pytest.fixture
def generous_class(tmp_path):
    return shutil.copytree(GENEROUS_CLASS, tmp_path / "copy")


@pytest.mark.parametrize("has_marks_file", [True, False])
def test_marks_overrides_notes_and_submissions_survive(stored_class, has_marks_file):
    if not has_marks_file:
        get_instructor_path(stored_class, "marks.csv").unlink()
    for _ in range(2):
        run_mark(stored_class)
        rows = read_rows_by_id(stored_class, "marks.csv")
        assert 15 <= float(rows["0101"]["mark"]) < 15.5 and rows["0101"]["by_hand"] == "0.5"
        assert [(rows[id]["mark"], rows[id]["out_of"]) for id in ("0102", "0103")] == [("7.5", "16"), ("15", "15")]
        assert (rows["0101"]["first_wrong"], rows["0102"]["comment"]) == ("s4_b", "late")
        issues = read_rows(get_instructor_path(stored_class, "on-paper.csv"))
        assert [row["file"] for row in issues] == ["answers.csv, line 5"]
    stored = json.loads(get_instructor_path(stored_class, "marking.json").read_text("utf-8"))
    assert (stored["format"], stored["accepted_conventions"]) == (2, ["tie"])
    replaced = stored["submissions"][0]
    assert replaced["answers"]["s1_S"] == "9"
    assert "received before" in run_mark(stored_class, write_answers(stored_class, {"0101": replaced["answers"]}))


def test_edits_made_before_the_upgrade_are_taken(stored_class):
    edit_marks(stored_class, mark={"0101": "9"}, override={"0102": ""}, by_hand={"0102": "1", "0103": "0"})
    run_mark(stored_class)
    assert read_column(stored_class) == {"0101": "9", "0102": "16", "0103": "15"}


def test_the_upgrade_lowers_no_mark(generous_class):
    given_marks = read_column(GENEROUS_CLASS)
    output = run_mark(generous_class)
    assert "kept as an override" in output and "0044101, 0044103" in output and "Changed" not in output
    run_mark(generous_class)
    assert read_column(generous_class) == given_marks
    assert read_column(generous_class, "override") == given_marks | {"0044102": ""}
    assert [id for id, _ in read_issues(generous_class)] == ["0044103"]
    assert list(get_instructor_path(generous_class, "upload").iterdir()) == []
    assert get_instructor_path(generous_class, "previous", "upload", "grades.csv").exists()
    edit_marks(generous_class, override={"0044101": ""})
    run_mark(generous_class, write_answers(generous_class, {"0044103": read_key(generous_class, "0044103")}))
    marks = read_column(generous_class)
    assert float(marks["0044101"]) <= 2.5 < float(given_marks["0044101"]) and marks["0044103"] == "10"


def test_a_sheet_printed_by_that_release_is_read(generous_class):
    for name in ("marks.csv", "marking.json"):
        get_instructor_path(generous_class, name).unlink()
    run_mark(generous_class, generous_class / "filled.pdf")
    assert read_column(generous_class) == {"0044101": "", "0044102": "10", "0044103": ""}


@pytest.mark.parametrize(("text", "message"), [('"format": 99', "Upgrade"), ('"format": 2, "results": 1', "damaged")])
def test_a_later_or_damaged_store_is_refused_untouched(stored_class, text, message):
    path = get_instructor_path(stored_class, "marking.json")
    path.write_text(content := path.read_text("utf-8").replace('"format": 1', text), "utf-8")
    assert message in run_mark(stored_class, status=2)
    assert path.read_text("utf-8") == content
