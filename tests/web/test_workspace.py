"""No key, upload name or class name reaches outside the served directory."""

import csv
from pathlib import Path

import pytest

from derive.errors import InputError
from derive.web.problem_keys import create_raw_problem
from derive.web.tasks import assignments, classes, editor

HOMEWORK = {"rule": "perceptron", "epochs": 1, "data": {"gate": "OR"}, "vary": {}}


@pytest.fixture
def outside_path(task_context):
    """A valid data file beside the served directory, with symbolic links to it and to its directory."""
    (path := task_context.workspace.root.parent / "outside.csv").write_text("0,0\n1,1\n")
    Path("file-link.csv").symlink_to(path)
    Path("directory-link").symlink_to(path.parent)
    return path


def generate_class(context, directory, keys=HOMEWORK):
    return assignments.generate_class(context, keys, directory, ["sheets"], ["en"], ["json"], copies=1)


@pytest.mark.parametrize(
    ("create_keys", "key_path"),
    [
        (lambda name: {"data": {"file": name}}, ("data", "file")),
        (lambda name: {"test": {"file": name}}, ("test", "file")),
        (lambda name: {"sheet": {"logo": name}}, ("sheet", "logo")),
        (lambda name: {"question": [{"picture": name}]}, ("question", 0, "picture")),
        (lambda name: {"question": [{"file": name}]}, ("question", 0, "file")),
    ],
)
def test_a_key_cannot_name_an_outside_file(task_context, outside_path, create_keys, key_path):
    for name in ("../outside.csv", str(outside_path), "file-link.csv", "directory-link/outside.csv", "a\0b"):
        with pytest.raises(InputError, match="outside the served directory") as caught:
            create_raw_problem(create_keys(name), task_context.workspace)
        assert caught.value.key_path == key_path


def test_the_file_of_a_question_cannot_name_an_outside_file(task_context, outside_path):
    Path("question.toml").write_text('data.file = "../outside.csv"')
    with pytest.raises(InputError, match="outside the served directory"):
        assignments.render_preview(task_context, {"question": [{"file": "question.toml"}]})


def test_the_form_does_not_preview_an_outside_file(task_context, outside_path):
    Path("inside.csv").write_text(outside_path.read_text())
    for name, expected in (("inside.csv", True), ("file-link.csv", False)):
        html = editor.edit_keys(task_context, {"data": {"file": name}})["forms"]["settings"]
        assert ("file-preview" in html) is expected


@pytest.mark.parametrize("name", ["../../a.csv", "..\\..\\a.csv", "/a.csv", "C:\\a.csv"])
def test_an_upload_keeps_only_its_base_name(task_context, name):
    assert task_context.workspace.store_content("1", name) == "uploads/a.csv"


def test_an_upload_replaces_no_file_and_follows_no_link(task_context, outside_path):
    store_content = task_context.workspace.store_content
    Path("uploads").mkdir()
    Path("uploads/a.csv").symlink_to(outside_path)
    paths = [store_content(text, "a.csv") for text in ("1", "2", "1")]
    assert paths == ["uploads/a-2.csv", "uploads/a-3.csv", "uploads/a-2.csv"]
    assert outside_path.read_text() == "0,0\n1,1\n"


@pytest.mark.parametrize("name", ["", ".", "../week", "directory-link/week", "uploads", ".hidden"])
def test_an_invalid_class_name_writes_nothing(task_context, outside_path, name):
    earlier_paths = set(outside_path.parent.rglob("*"))
    with pytest.raises(InputError):
        generate_class(task_context, name)
    assert set(outside_path.parent.rglob("*")) == earlier_paths


def test_a_class_that_contains_a_link_is_refused(task_context, outside_path):
    generate_class(task_context, "week")
    Path("week/instructor/feedback").symlink_to(outside_path.parent)
    with pytest.raises(InputError, match="symbolic link"):
        classes.create_archive(task_context, "week", "feedback")


def test_generating_keeps_an_existing_assignment_file(task_context):
    Path("week.toml").write_text("# notes")
    generate_class(task_context, "week")
    with pytest.raises(InputError):
        generate_class(task_context, "week", HOMEWORK | {"epochs": 2})
    assert Path("week.toml").read_text() == "# notes"
    assert task_context.workspace.list_toml_files() == ["week-2.toml", "week.toml"]
    assert task_context.workspace.find_assignment_file(Path("week")) == "week-2.toml"


@pytest.mark.parametrize(
    ("weights", "drop_lowest", "expected"), [(["1", "3"], 0, 80), (["", ""], 0, 60), (["", ""], 1, 100)]
)
def test_the_gradebook_takes_the_weights_of_the_form(task_context, weights, drop_lowest, expected):
    Path("roster.csv").write_text("id,name\n101,Amal\n")
    roster = assignments.RosterOptions(file="roster.csv")
    for name, mark in (("a", "2"), ("b", "10")):  # of 10
        assignments.generate_class(task_context, HOMEWORK, name, ["sheets"], ["en"], ["json"], roster)
        classes.set_mark(task_context, name, "101", "override", mark)
    classes.write_gradebook(task_context, ["a", "b"], weights, drop_lowest, "json")
    (row,) = csv.DictReader(Path("gradebook/gradebook.csv").read_text("utf-8-sig").splitlines())
    assert row["total"] == str(expected)
