"""Several runs on one class: nothing is lost, and nothing stays outdated."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import derive
from derive.assessment.class_store.lock import lock_class_directory
from tests.assessment.helpers import ONE_EPOCH, compute_answers, get_instructor_path, read_rows, run_homework
from tests.assessment.marking.helpers import (
    compute_slipped_answers,
    edit_marks,
    is_one_slip,
    read_column,
    read_issues,
    run_mark,
    write_answers,
    write_bytes,
)

WORKSHEET = "Identifier,Full name,ID number,Status,Grade,Maximum grade\n{}"
WORKSHEET = WORKSHEET.format(
    "Participant 5,Huda Amin,0101,Submitted,,12\nParticipant 6,Omar Nabil,0102,Submitted,,12\n"
)


def test_an_old_batch_never_undoes_a_resubmission(small_class):
    first_answers = compute_slipped_answers(small_class, "0101")
    first = write_answers(small_class, {"0101": first_answers}, "first.csv")
    run_mark(small_class, first)
    run_mark(small_class, write_answers(small_class, {"0101": compute_answers(small_class, "0101")}, "second.csv"))
    respelt = {"0101": {name: f"{float(text):.3f}" for name, text in first_answers.items()}}
    for path in (first, write_answers(small_class, respelt, "saved-again.csv")):
        assert "received before" in run_mark(small_class, path)
        assert read_column(small_class)["0101"] == "12" and read_issues(small_class) == []
    stored = json.loads(get_instructor_path(small_class, "marking.json").read_text("utf-8"))
    assert [submission["source"] for submission in stored["submissions"]] == [
        f"{small_class / name}, line 2" for name in ("first.csv", "second.csv")
    ]
    run_mark(small_class, first, "--replace")
    assert is_one_slip(read_column(small_class)["0101"])


def test_a_result_after_long_working_is_read(small_class):
    answers = compute_answers(small_class, "0101")
    answers["s1_S"] = "0 × 0.1 + " * 30 + f"0 = {answers['s1_S']}"
    run_mark(small_class, write_answers(small_class, {"0101": answers}))
    assert read_column(small_class)["0101"] == "12"


def test_an_empty_row_leaves_earlier_answers(small_class):
    answers = compute_answers(small_class, "0101")
    for row in (dict.fromkeys(answers, ""), answers, dict.fromkeys(answers, "")):
        run_mark(small_class, write_answers(small_class, {"0101": row}))
    assert read_column(small_class)["0101"] == "12"


def test_two_runs_at_once_keep_both_batches(small_class):
    paths = [write_answers(small_class, {id: compute_answers(small_class, id)}, f"{id}.csv") for id in ("0101", "0102")]
    with ThreadPoolExecutor(2) as pool:
        with lock_class_directory(small_class / "class"):
            runs = [pool.submit(derive.mark, small_class / "class", path, format="json", jobs=1) for path in paths]
            with pytest.raises(TimeoutError):
                runs[0].result(0.3)
        assert all(run.result().written for run in runs)
    assert read_column(small_class) == {"0101": "12", "0102": "12", "0103": ""}


def test_a_later_batch_updates_the_grade_sheet_and_removes_outdated_documents(small_class):
    worksheet = write_bytes(small_class / "w.csv", WORKSHEET.encode())
    students = {"0101": compute_slipped_answers(small_class, "0101"), "0102": compute_answers(small_class, "0102")}
    run_mark(small_class, write_answers(small_class, students), "--grades", worksheet, "--lang", "en", format="html")
    worksheet.unlink()
    documents = ("feedback/0101.en.html", "feedback/0102.en.html", "report.en.html", "upload/moodle-feedback.zip")

    def list_existing_documents():
        return [name for name in documents if get_instructor_path(small_class, name).exists()]

    run_mark(small_class)
    assert list_existing_documents() == list(documents)
    output = run_mark(small_class, write_answers(small_class, {"0101": compute_answers(small_class, "0101")}))
    assert [row["Grade"] for row in read_rows(get_instructor_path(small_class, "upload", "w.csv"))] == ["12", "12"]
    assert list_existing_documents() == ["feedback/0102.en.html"] and "fresh worksheet" in output
    assert not get_instructor_path(small_class, "previous").exists()


def test_a_fresh_download_supersedes_the_earlier_one(small_class):
    answers = write_answers(small_class, {"0101": compute_answers(small_class, "0101")})
    for name in ("w.csv", "w (1).csv"):
        run_mark(small_class, answers, "--grades", write_bytes(small_class / name, WORKSHEET.encode()))
    assert [path.name for path in get_instructor_path(small_class, "upload").iterdir()] == ["w (1).csv"]
    run_mark(small_class, "--grades", get_instructor_path(small_class, "upload", "w (1).csv"), status=2)


def test_edited_outputs_are_kept_when_they_become_outdated(small_class):
    answers = write_answers(small_class, {"0101": compute_answers(small_class, "0101")})
    run_mark(small_class, answers, "--lang", "en", format="html")
    names = ("feedback/0101.en.html", "on-paper.csv")
    for name in names:
        get_instructor_path(small_class, name).write_text("my remarks")
    edit_marks(small_class, override={"0101": "5"})
    assert "previous" in run_mark(small_class)
    assert {get_instructor_path(small_class, "previous", name).read_text() for name in names} == {"my remarks"}


def test_a_dismissed_file_stays_off_the_review_list(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 2)
    (tmp_path / "uploads").mkdir()
    for name in ("notes.docx", "photo.jpg"):
        (tmp_path / "uploads" / name).write_text(name)
    run_mark(tmp_path, tmp_path / "uploads")
    first, second = (row["file"] for row in read_rows(get_instructor_path(tmp_path, "on-paper.csv")))
    assert "other.jpg" in run_mark(tmp_path, "--dismiss", "other.jpg", status=2)
    run_mark(tmp_path, "--dismiss", first)
    run_mark(tmp_path, tmp_path / "uploads")
    assert [row["file"] for row in read_rows(get_instructor_path(tmp_path, "on-paper.csv"))] == [second]


def test_the_columns_that_identify_students_are_printed(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 2)
    result = derive.mark(tmp_path / "class", get_instructor_path(tmp_path, "key.csv"), format="json", jobs=1)
    assert 'key.csv: IDs from column "id", names from column "name"' in result.notices
