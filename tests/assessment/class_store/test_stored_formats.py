"""Class directories as releases wrote them. Never regenerate one: add a directory when the format changes."""

import json
import shutil
from fractions import Fraction

import pytest

from tests.assessment.helpers import (
    ROOT,
    compute_values,
    get_instructor_path,
    list_ids,
    read_manifest_json,
    read_problem,
    read_rows_by_id,
    run_derive,
    run_homework,
)

STORED = ROOT / "tests" / "stored" / "format-1"


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(STORED, tmp_path / "copy")


def rerun_homework(directory, students=None, *options, **expected):
    return run_homework(directory, directory / "hw.toml", students or directory / "roster.csv", *options, **expected)


def test_problems_codes_and_keys_are_rebuilt_as_they_were(directory):
    get_instructor_path(directory, "key.csv").unlink()
    shutil.rmtree(get_instructor_path(directory, "problems"))
    rerun_homework(directory, None, "--lang", "en", format="html")
    assert read_rows_by_id(directory, "key.csv") == read_rows_by_id(STORED, "key.csv")
    for student in read_manifest_json(STORED)["students"]:
        id = student["id"]
        assert read_problem(directory, id) == read_problem(STORED, id)
        assert student["code"] in (directory / "class" / "students" / f"{id}.en.html").read_text("utf-8")
        values = compute_values(read_problem(STORED, id))
        numbers = list(read_rows_by_id(directory, "key.csv")[id].items())[2:-1]
        assert len(numbers) == 26 and all(Fraction(text) == values[name] for name, text in numbers)


def test_a_student_returns_and_another_joins(directory):
    rerun_homework(directory, ["0101", "0102", "0103", "0104"])
    assert read_problem(directory, "0103") == read_problem(STORED, "0103")
    assert read_manifest_json(directory)["students"][2]["code"] == read_manifest_json(STORED)["former"][0]["code"]
    assert (
        len({(row["s4_w1"], row["s4_w2"], row["s4_b"]) for row in read_rows_by_id(directory, "key.csv").values()}) == 4
    )


def test_a_stored_problem_still_solves(directory):
    run_derive("solve", get_instructor_path(directory, "problems", "0102.toml"), "--out", directory)
    last = json.loads((directory / "0102.json").read_text("utf-8"))["steps"][-1]["layers"][0]
    assert Fraction(last["bias"][0]) == compute_values(read_problem(STORED, "0102"))["s4_b"]


def test_a_later_format_is_refused_untouched(directory):
    path = get_instructor_path(directory, "class.json")
    path.write_text(later := path.read_text("utf-8").replace('"format": 1', '"format": 99'), "utf-8")
    assert "Upgrade" in rerun_homework(directory, status=2)
    assert path.read_text("utf-8") == later


def test_format_1_is_upgraded_whole_and_still_detects_edits(directory):
    text = (directory / "hw.toml").read_text("utf-8")
    assert "edited" in run_homework(directory, text.replace("0.2", "0.3"), directory / "roster.csv", status=2)
    assert "--reword" in run_homework(directory, text.replace("03-14", "03-15"), directory / "roster.csv", status=2)
    for _ in range(2):
        run_homework(directory, text, directory / "roster.csv")
    old, new = read_manifest_json(STORED), read_manifest_json(directory)
    assert new["format"] == 2 and new["problems"] == old["problems"] and new["questions"][0]["work"] == old["work"]
    for key in ("students", "former"):
        expected = [(entry["id"], entry["code"], [entry["problem"]], [entry["answer"]]) for entry in old[key]]
        assert [(entry["id"], entry["code"], entry["problems"], entry["answers"]) for entry in new[key]] == expected


def test_a_format_2_exam_opens_and_takes_a_late_student(tmp_path):
    stored = STORED.with_name("format-2")
    directory = shutil.copytree(stored, tmp_path / "copy")
    get_instructor_path(directory, "key.csv").unlink()
    run_homework(directory, directory / "exam.toml", list_ids(3))
    assert read_manifest_json(directory)["students"][:2] == read_manifest_json(stored)["students"]
    assert read_rows_by_id(directory, "key.csv").items() > read_rows_by_id(stored, "key.csv").items()


def test_answers_typed_into_a_format_1_key_are_not_overwritten(directory):
    path = get_instructor_path(directory, "key.csv")
    path.write_bytes(typed := path.read_bytes().replace(b"Sam Lee,0.6", b"Sam Lee,0.7"))
    assert "key.csv was edited" in rerun_homework(directory, status=2)
    assert path.read_bytes() == typed
