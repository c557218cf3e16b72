"""The functions that an interface reads and changes marks with."""

import pytest

from derive import InputError, Style
from derive.assessment.marking.operations import read_marks, read_student_work, set_mark, submit_answers
from derive.document.localizer import Localizer
from tests.assessment.helpers import compute_answers, read_manifest_json, snapshot_directory
from tests.assessment.marking.helpers import (
    compute_slipped_answers,
    edit_marks,
    is_one_slip,
    read_column,
    read_key,
    run_mark,
)


def get_code(directory, index=0):
    return read_manifest_json(directory)["students"][index]["code"]


def test_typed_answers_are_marked_and_shown_beside_the_key(small_class):
    directory, answers = small_class / "class", compute_slipped_answers(small_class, "0101")
    assert is_one_slip(submit_answers(directory, get_code(small_class).lower(), answers).mark)
    work = read_student_work(directory, "101", Localizer("ar", Style()))
    assert {field.field_name: field.answer for field in work.fields} == answers
    assert {field.field_name: field.expected for field in work.fields} == read_key(small_class, "0101")
    assert work.feedback.blocks and len(work.submissions) == 1
    assert submit_answers(directory, get_code(small_class), compute_answers(small_class, "0101")).mark == 12
    assert is_one_slip(submit_answers(directory, get_code(small_class), answers).mark)
    assert read_student_work(directory, "0102", Localizer("en", Style())).feedback is None


def test_reading_shows_edits_and_writes_nothing(small_class):
    run_mark(small_class)
    edit_marks(small_class, mark={"0102": "6"})
    before = snapshot_directory(small_class)
    overview = read_marks(small_class / "class")
    assert [row["mark"] for row in overview.rows] == ["", "6", ""] and overview.issues == []
    assert snapshot_directory(small_class) == before


def test_set_marks_and_edits_of_the_file_both_survive(exam_class):
    directory = exam_class / "class"
    submit_answers(directory, get_code(exam_class), read_key(exam_class, "0101"))
    edit_marks(exam_class, override={"0102": "7"})
    assert set_mark(directory, "0101", "75%", "q3").mark == 19
    assert set_mark(directory, "0101", "5").mark == 5
    assert set_mark(directory, "0101", None).mark == 19
    run_mark(exam_class)
    assert read_column(exam_class) == {"0101": "19", "0102": "7", "0103": ""}


def test_invalid_changes_are_refused_and_nothing_is_written(exam_class):
    directory, code = exam_class / "class", get_code(exam_class)
    before = snapshot_directory(exam_class)
    for call in (
        lambda: set_mark(directory, "0999", "1"),
        lambda: set_mark(directory, "0101", "many"),
        lambda: set_mark(directory, "0101", "5", "q3_by_hand"),
        lambda: set_mark(directory, "0101", "1", "status"),
        lambda: submit_answers(directory, "AAAA-AAAA", {"q1_s1_S": "1"}),
        lambda: submit_answers(directory, code, {"s1_S": "1"}),
        lambda: submit_answers(directory, code, {"q1_s1_S": " "}),
    ):
        with pytest.raises(InputError):
            call()
    assert snapshot_directory(exam_class) == before


def test_a_version_needs_an_id_that_is_not_another_student_s(printed_versions):
    directory, code = printed_versions / "class", get_code(printed_versions)
    answers, slipped = compute_answers(printed_versions, "A"), compute_slipped_answers(printed_versions, "A")
    with pytest.raises(InputError, match="without the student's ID"):
        submit_answers(directory, code, answers)
    assert submit_answers(directory, code, answers, "077", "Rana").mark == 12
    with pytest.raises(InputError, match="already has answers"):
        submit_answers(directory, code, slipped, "077", "Sam")
    assert read_column(printed_versions) == {"077": "12"}
