"""A term's gradebook. The expected totals are worked in the comments."""

import re
import shutil

import pytest

import derive
from derive.assessment.gradebook.report import find_persistent_mistakes
from tests.assessment.helpers import (
    ONE_EPOCH,
    ROOT,
    compute_answers,
    read_rows,
    run_derive,
    run_homework,
    snapshot_directory,
    write_rows,
)
from tests.assessment.marking.helpers import EXAM, edit_marks, read_key, run_mark, write_answers


@pytest.fixture(scope="module")
def term_directories(tmp_path_factory):
    """Two homeworks out of 12, and an exam in versions out of 20.

    0101 has 6, 9 and 18, and left the rate out twice; 0102 has 12, nothing and 20; 0103 joined for the second
    homework, has 3 there, and an exam whose written question is not marked yet.
    """
    root = tmp_path_factory.mktemp("term")
    for name, ids, marks in (
        ("week1", ["0101", "0102"], {"0101": "6", "0102": "12"}),
        ("week2", ["0101", "0102", "0103"], {"0101": "9", "0103": "3"}),
    ):
        (directory := root / f"{name}-source").mkdir()
        run_homework(directory, ONE_EPOCH, ids)
        run_mark(directory, write_answers(directory, {"0101": compute_answers(directory, "0101", rate=1)}))
        edit_marks(directory, override=marks)  # not marked again: the gradebook must read the file
        (directory / "class").rename(root / name)
    run_homework(root, EXAM, None, "--copies", 2)
    run_mark(root, write_answers(root, {id: {"version": "A", **read_key(root, "A")} for id in ("101", "0102", "0103")}))
    edit_marks(root, q3={"101": "2", "0102": "4"})
    (root / "class").rename(root / "exam")
    return [root / name for name in ("week1", "week2", "exam")]


def compute_totals(directories, output_directory, **options):
    return [row["total"] for row in derive.gradebook(*directories, out=output_directory, format="json", **options).rows]


def test_classes_are_joined_by_id_and_gaps_are_never_zero(term_directories, tmp_path):
    before = snapshot_directory(term_directories[0].parent)
    assert "1 of 3" in run_derive("gradebook", *term_directories, "--out", tmp_path)
    assert [list(row.values()) for row in read_rows(tmp_path / "gradebook.csv")] == [
        ["0101", "Sam Lee", "6", "9", "18", "75"],  # 33 of 44
        ["0102", "Sam Lee", "12", "missing", "20", "incomplete"],
        ["0103", "Sam Lee", "not enrolled", "3", "unfinished", "incomplete"],
    ]
    assert list(read_rows(tmp_path / "gradebook.csv")[0]) == ["id", "name", "week1", "week2", "exam", "total"]
    assert snapshot_directory(term_directories[0].parent) == before


@pytest.mark.parametrize(
    ("options", "totals"),
    [
        ({"weights": "20,20,60"}, ["79", "incomplete", "incomplete"]),  # 10 + 15 + 54
        ({"weights": [1, 1, 1]}, ["71.67", "incomplete", "incomplete"]),  # (50 + 75 + 90) / 3
        ({"weights": "20%, 20%, 60%", "drop_lowest": 1}, ["86.25", "100", "incomplete"]),  # (15 + 54) / 0.8
        ({"weights": "1,1,0", "drop_lowest": 1}, ["75", "100", "25"]),
        ({"drop_lowest": 2}, ["90", "100", "incomplete"]),
    ],
)
def test_weights_and_dropping(term_directories, tmp_path, options, totals):
    assert compute_totals(term_directories, tmp_path, **options) == totals


def test_of_two_equally_low_marks_the_heavier_is_dropped(term_directories, tmp_path):
    week1, _, exam = term_directories
    directories = [week1, shutil.copytree(week1, tmp_path / "retake"), exam]
    assert compute_totals(directories, tmp_path, weights="1,3,1", drop_lowest=1)[0] == "70"  # (50 + 90) / 2


@pytest.mark.parametrize(
    "options", [("--weights", "1,2"), ("--weights", "1,x,2"), ("--weights", "0,0,0"), ("--drop-lowest", "3")]
)
def test_invalid_options_are_refused(term_directories, tmp_path, options):
    assert options[0].lstrip("-") in run_derive("gradebook", *term_directories, *options, "--out", tmp_path, status=2)
    assert list(tmp_path.iterdir()) == []


def test_a_repeated_or_invalid_directory_is_refused(term_directories, tmp_path):
    assert "twice" in run_derive(
        "gradebook", term_directories[0], term_directories[1] / ".." / "week1", "--out", tmp_path, status=2
    )
    assert "not a class folder" in run_derive("gradebook", term_directories[0], tmp_path, "--out", tmp_path, status=2)


def test_the_report_in_both_languages(term_directories, tmp_path):
    result = derive.gradebook(*term_directories, drop_lowest=1, out=tmp_path, format="html", jobs=1)
    assert find_persistent_mistakes(result.term) == {"no_rate": ["0101"]}
    english, arabic = (
        " ".join(re.sub("<[^>]*>", " ", (tmp_path / f"gradebook.{language}.html").read_text("utf-8")).split())
        for language in ("en", "ar")
    )
    assert "the learning rate is left out" in english and "not enrolled: week1" in english.replace(" :", ":")
    assert "week1 1 2 75 50" in english  # 6 and 12 of 12
    assert "exam 3 2 75 50 A written question" in english  # 2 and 4 of 4
    assert "سجل الدرجات" in arabic and "قيد التصحيح" in arabic


def test_format_1_classes_are_read_as_they_were_marked(tmp_path):
    directories = [shutil.copytree(ROOT / "tests/stored/format-1/class", tmp_path / name / "class") for name in "ab"]
    before = snapshot_directory(tmp_path / "a")
    result = derive.gradebook(*directories, out=tmp_path, format="html", lang="en", jobs=1)
    assert [(row["a/class"], row["total"]) for row in result.rows] == [
        ("15", "93.75"),
        ("7.5", "46.88"),
        ("unfinished", "incomplete"),
    ]
    assert snapshot_directory(tmp_path / "a") == before


def test_an_edited_table_is_kept_and_a_different_name_is_pointed_out(term_directories, tmp_path):
    run_homework(tmp_path, ONE_EPOCH, write_rows(tmp_path / "roster.csv", [{"id": "0101", "name": "=Rana()"}]))
    for directories in (term_directories, term_directories[:1]):
        run_derive("gradebook", *directories, "--out", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("g*")] == ["gradebook.csv"]
    (tmp_path / "out" / "gradebook.csv").write_text("mine")
    assert "Check the ID" in run_derive("gradebook", tmp_path / "class", term_directories[0], "--out", tmp_path / "out")
    assert (tmp_path / "out" / "gradebook-edited-1.csv").read_text() == "mine"
    assert read_rows(tmp_path / "out" / "gradebook.csv")[0]["name"] == "'=Rana()"
