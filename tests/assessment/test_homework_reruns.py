"""Running `homework` again on a class directory, which must lose nothing."""

import json
import subprocess
import sys
from fractions import Fraction

import openpyxl
import pytest

import derive
from derive.assessment.class_store.build_cache import BuildCache
from derive.assessment.class_store.lock import lock_class_directory
from derive.class_layout import is_class_record
from derive.document.style import Style
from tests.assessment.helpers import (
    INPUTS,
    ONE_EPOCH,
    PERCEPTRON,
    compute_values,
    count_updates,
    get_instructor_path,
    list_ids,
    read_problem,
    read_rows_by_id,
    run_derive,
    run_homework,
    snapshot_directory,
    write_rows,
)


def test_nobody_changes_when_students_join_leave_and_return(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 4)
    first = read_rows_by_id(tmp_path, "key.csv")
    run_homework(tmp_path, ONE_EPOCH, ["0900", "0104", "0101", "0901"])
    second = read_rows_by_id(tmp_path, "key.csv")
    assert list(second) == ["0900", "0104", "0101", "0901"]
    run_homework(tmp_path, ONE_EPOCH, [*list_ids(4), "0900", "0901"])
    everyone = read_rows_by_id(tmp_path, "key.csv")
    assert everyone == first | second and everyone == second | first
    assert len({(row["s4_w1"], row["s4_w2"], row["s4_b"]) for row in everyone.values()}) == 6
    counts = {count_updates(read_problem(tmp_path, id)) for id in everyone}
    assert max(counts) - min(counts) <= 1


def test_key_rows_of_another_source_are_computed_again(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 2)
    expected = read_rows_by_id(tmp_path, "key.csv")
    path, cache = get_instructor_path(tmp_path, "key.csv"), BuildCache(tmp_path / "class", Style())
    write_rows(path, [row | {"s1_S": "99"} for row in expected.values()])
    cache.write_file(path, "other", path.read_bytes())
    run_homework(tmp_path, ONE_EPOCH, 3)
    assert read_rows_by_id(tmp_path, "key.csv").items() > expected.items()


def test_a_roster_that_lost_its_zeros_is_not_a_new_class(tmp_path):
    run_homework(tmp_path, ONE_EPOCH)
    keys = read_rows_by_id(tmp_path, "key.csv")
    assert "0101 for 101" in run_homework(tmp_path, ONE_EPOCH, ["101", "102", "103"])
    assert read_rows_by_id(tmp_path, "key.csv") == keys
    renamed_roster = write_rows(tmp_path / "renamed.csv", [{"id": "101", "name": "Lina Saad"}])
    assert "leading zeros" in run_homework(tmp_path, ONE_EPOCH, renamed_roster, status=2)


def test_a_class_keyed_by_email_keeps_its_ids_when_the_roster_gives_student_numbers(tmp_path):
    rows = [{"SID": f"440{n}", "Name": f"Sam {name}", "Email": f"{name}@example.edu"} for n, name in enumerate("abc")]
    run_homework(tmp_path, ONE_EPOCH, write_rows(tmp_path / "first.csv", rows[:2]), "--id-column", "Email")
    keys = read_rows_by_id(tmp_path, "key.csv")
    assert "a@example.edu for 4400" in run_homework(tmp_path, ONE_EPOCH, write_rows(tmp_path / "second.csv", rows))
    later_keys = read_rows_by_id(tmp_path, "key.csv")
    assert list(later_keys) == ["a@example.edu", "b@example.edu", "4402"]
    assert keys.items() <= later_keys.items()


def test_an_edited_assignment_stops_and_keeps_everything(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 2, "--lang", "en", format="html")
    before = snapshot_directory(tmp_path / "class")
    for options in ((), ("--reword",)):
        assert "edited" in run_homework(tmp_path, ONE_EPOCH.replace("0.5", "0.4"), 2, *options, status=2)
    dated = ONE_EPOCH + "due = 2027-04-01"
    assert "--reword" in run_homework(tmp_path, dated, 2, status=2)
    run_homework(tmp_path, "# A comment\n" + ONE_EPOCH.replace("0.5", "0.50"), 2, "--lang", "en", format="html")
    assert snapshot_directory(tmp_path / "class") == before
    run_homework(tmp_path, dated, 2, "--reword", "--lang", "en", format="html")
    after = snapshot_directory(tmp_path / "class")
    assert b"2027-04-01" in after["students/0101.en.html"]
    assert after["instructor/key.csv"] == before["instructor/key.csv"]


def test_only_missing_or_outdated_documents_are_made(tmp_path):
    def update_class(students):
        return run_homework(tmp_path, ONE_EPOCH, students, "--lang", "en", format="html")

    assert "4 document(s)" in update_class(2)
    assert "0 document(s)" in update_class(2)
    (tmp_path / "class" / "students" / "0101.en.html").unlink()
    assert "1 document(s)" in update_class(2)
    assert "2 document(s)" in update_class(3)
    renamed = [{"id": id, "name": "Sam Li" if id == "0102" else "Sam Lee"} for id in list_ids(3)]
    assert "2 document(s)" in update_class(write_rows(tmp_path / "renamed.csv", renamed))
    assert "Sam Li<" in (tmp_path / "class" / "students" / "0102.en.html").read_text("utf-8")


def test_an_interrupted_run_resumes(tmp_path):
    def raise_interrupt(completed_count, total_count):
        if len(list(tmp_path.glob("class/*/**/*.html"))) == 2:
            raise KeyboardInterrupt

    choices = {"copies": 3, "out": tmp_path / "class", "lang": "en", "format": "html", "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        derive.homework(PERCEPTRON, progress=raise_interrupt, **choices)
    key = read_rows_by_id(tmp_path, "key.csv")
    assert len(derive.homework(PERCEPTRON, **choices).written) == 4
    assert read_rows_by_id(tmp_path, "key.csv") == key


def test_a_stored_problem_solves_to_its_key(tmp_path):
    run_homework(tmp_path, PERCEPTRON, 1)
    run_derive("solve", get_instructor_path(tmp_path, "problems", "0101.toml"), "--out", tmp_path)
    last = json.loads((tmp_path / "0101.json").read_text("utf-8"))["steps"][-1]["layers"][0]
    values = compute_values(read_problem(tmp_path, "0101"))
    assert list(map(Fraction, last["weights"][0])) == [values["s8_w1"], values["s8_w2"]]


def test_damage_to_the_class_folder_is_named(tmp_path):
    run_homework(tmp_path, ONE_EPOCH)
    path = get_instructor_path(tmp_path, "problems", "0101.toml")
    path.write_text(path.read_text("utf-8").replace("epochs = 1", "epochs = 2"), "utf-8")
    assert "0101.toml was edited" in run_homework(tmp_path, ONE_EPOCH, status=2)
    get_instructor_path(tmp_path, "class.json").write_text("{")
    assert "damaged" in run_homework(tmp_path, ONE_EPOCH, status=2)
    get_instructor_path(tmp_path, "class.json").unlink()
    assert "Restore" in run_homework(tmp_path, ONE_EPOCH, status=2)


def test_namesakes_keep_their_zeros_and_stay_apart(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, INPUTS / "roster-bom-leading-zeros.csv")
    key = read_rows_by_id(tmp_path, "key.csv")
    assert list(key) == ["0044102", "0044117", "0440023", "0044190"]
    assert key["0044102"]["name"] == key["0044190"]["name"] == "رهف الوادعي"
    assert read_problem(tmp_path, "0044102") != read_problem(tmp_path, "0044190")


@pytest.mark.parametrize("students", [["../up"], ["a/b"], INPUTS / "roster-ids-scientific.csv"])
def test_a_bad_roster_writes_nothing(tmp_path, students):
    run_homework(tmp_path, ONE_EPOCH, students, status=2)
    assert not (tmp_path / "class").exists()


def test_a_name_is_neither_a_formula_nor_markup(tmp_path):
    roster = write_rows(tmp_path / "names.csv", [{"id": "7", "name": "=SUM(A) <b>"}])
    run_homework(tmp_path, ONE_EPOCH, roster, "--lang", "en", format="html")
    assert read_rows_by_id(tmp_path, "key.csv")["7"]["name"] == "'=SUM(A) <b>"
    assert "=SUM(A) &lt;b&gt;" in (tmp_path / "class" / "students" / "7.en.html").read_text("utf-8")


HTML_EN = ("--lang", "en", "--make", "sheets")


def test_a_roster_that_shares_nobody_is_refused_and_leavers_are_named(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 3)
    before = snapshot_directory(tmp_path / "class")
    assert "shares no student" in run_homework(tmp_path, ONE_EPOCH, ["7", "8"], status=2)
    assert snapshot_directory(tmp_path / "class") == before
    assert "Left the class: 0101 Sam Lee; 0103 Sam Lee." in run_homework(tmp_path, ONE_EPOCH, ["0102", "7"])
    assert "Left" not in run_homework(tmp_path, ONE_EPOCH, ["0102", "7"])


def test_rewording_one_language_updates_every_existing_document(tmp_path):
    run_homework(tmp_path, ONE_EPOCH + "due = 2027-03-01", 1, format="html,md")
    before = snapshot_directory(tmp_path / "class")
    run_homework(tmp_path, ONE_EPOCH + "due = 2027-04-01", 1, "--reword", "--lang", "en", format="html")
    assert snapshot_directory(tmp_path / "class").keys() == before.keys()
    sheets = snapshot_directory(tmp_path / "class" / "students")
    assert len(sheets) == 4
    assert all(b"2027-04-01" in content.replace(b"\\", b"") for content in sheets.values())


def test_an_empty_sheet_is_written_again(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 1, *HTML_EN, format="html")
    before = snapshot_directory(tmp_path / "class" / "students")
    (tmp_path / "class" / "students" / "0101.en.html").write_bytes(b"")
    run_homework(tmp_path, ONE_EPOCH, 1, *HTML_EN, format="html")
    assert snapshot_directory(tmp_path / "class" / "students") == before


def test_answers_typed_into_the_key_are_never_overwritten(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 2)
    path = get_instructor_path(tmp_path, "key.csv")
    write_rows(path, [row | {"s1_S": "9.9"} for row in read_rows_by_id(tmp_path, "key.csv").values()])
    before = snapshot_directory(tmp_path / "class")
    assert "key.csv was edited, and is kept" in run_homework(tmp_path, ONE_EPOCH, 2, "--paper", "letter")
    assert "key.csv was edited" in run_homework(tmp_path, ONE_EPOCH, 3, status=2)
    assert snapshot_directory(tmp_path / "class") == before
    path.rename(tmp_path / "typed.csv")
    run_homework(tmp_path, ONE_EPOCH, 3)
    assert list(read_rows_by_id(tmp_path, "key.csv")) == list_ids(3)


@pytest.mark.parametrize("has_log", [True, False])
def test_an_edited_document_is_never_lost(tmp_path, has_log):
    run_homework(tmp_path, ONE_EPOCH, 1, *HTML_EN, format="html")
    path = tmp_path / "class" / "students" / "0101.en.html"
    path.write_text("my version")
    assert "0 document(s)" in run_homework(tmp_path, ONE_EPOCH, 1, *HTML_EN, format="html")
    if not has_log:
        get_instructor_path(tmp_path, "rendered.log").unlink()
    output = run_homework(tmp_path, ONE_EPOCH, 1, *HTML_EN, "--paper", "letter", format="html", status=2 * has_log)
    assert ("0101.en.html was edited" if has_log else "previous") in output
    kept_path = path if has_log else get_instructor_path(tmp_path, "previous", "students", path.name)
    assert kept_path.read_text() == "my version"


def test_the_rosters_sheet_can_be_chosen_and_assumptions_are_printed(tmp_path):
    workbook = openpyxl.Workbook()
    for name, id in (("Section 1", "11"), ("Section 2", "22")):
        worksheet = workbook.create_sheet(name)
        worksheet.append(["Student ID", "Full name"])
        worksheet.append([id, "Sam Lee"])
    workbook.save(tmp_path / "class.xlsx")
    output = run_homework(tmp_path, ONE_EPOCH, tmp_path / "class.xlsx", "--sheet", "Section 2")
    assert list(read_rows_by_id(tmp_path, "key.csv")) == ["22"]
    assert "Section 2" in output and "Student ID" in output


def test_a_second_command_waits_for_the_lock(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, None, "--copies", 1)
    arguments = ["homework", tmp_path / "hw.toml", "--copies", "2", "--format", "json", "--out", tmp_path / "class"]
    with lock_class_directory(tmp_path / "class"):
        process = subprocess.Popen([sys.executable, "-m", "derive", *arguments], stderr=subprocess.DEVNULL)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(3)
        with pytest.raises(derive.DeriveError, match="still using"), lock_class_directory(tmp_path / "class", 0):
            pass
        assert list(read_rows_by_id(tmp_path, "key.csv")) == ["A"]
    assert process.wait(120) == 0
    assert list(read_rows_by_id(tmp_path, "key.csv")) == ["A", "B"]


def test_the_records_of_a_class_are_recognized(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, 1)
    for name in ("class.json", "CLASS.JSON", "marking.json", "key.csv", "problems/0101.toml", "keys/../class.json"):
        assert is_class_record(get_instructor_path(tmp_path, name))
    assert not is_class_record(get_instructor_path(tmp_path, "0101.json"))
    assert not is_class_record(tmp_path / "instructor" / "class.json")
