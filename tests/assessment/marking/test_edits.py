"""Edits to marks.csv."""

import pytest

import derive
from derive.assessment.marking import marks_table
from derive.errors import DeriveError
from tests.assessment.helpers import (
    ONE_EPOCH,
    compute_answers,
    get_instructor_path,
    read_rows_by_id,
    run_homework,
    snapshot_directory,
    write_rows,
)
from tests.assessment.marking.helpers import (
    compute_slipped_answers,
    edit_marks,
    is_one_slip,
    read_cells,
    read_column,
    read_issues,
    read_key,
    run_mark,
    write_answers,
    write_cells,
)


@pytest.fixture
def marked_class(small_class):
    """0101 has one slip, 0102 has full marks, and 0103 has submitted nothing."""
    students = {"0101": compute_slipped_answers(small_class, "0101"), "0102": compute_answers(small_class, "0102")}
    run_mark(small_class, write_answers(small_class, students))
    return small_class


def resubmit_correctly(directory, id="0101"):
    return run_mark(directory, write_answers(directory, {id: compute_answers(directory, id)}, "late.csv"))


@pytest.mark.parametrize("id", ["0101", "0103"])
@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        ({"override": "7,5"}, "7.5"),
        ({"mark": "٦"}, "6"),
        ({"mark": "0"}, "0"),
        ({"automatic": "6"}, "6"),
        ({"mark": "6", "automatic": "6"}, "6"),
        ({"mark": "6", "automatic": "6.0", "override": "6"}, "6"),
        ({"override": "80%"}, "9.6"),
        ({"mark": "٥٠٪"}, "6"),
    ],
)
def test_a_typed_mark_survives_until_its_cell_is_emptied(marked_class, id, cells, mark):
    edit_marks(marked_class, **{column: {id: text} for column, text in cells.items()})
    for _ in range(2):
        resubmit_correctly(marked_class, id)
        assert read_column(marked_class)[id] == mark and read_column(marked_class, "status")[id] == "override"
    edit_marks(marked_class, **{"automatic" if list(cells) == ["automatic"] else "override": {id: ""}})
    run_mark(marked_class)
    assert read_column(marked_class)[id] == "12"


@pytest.mark.parametrize(
    "cells",
    [
        {"override": "7/12"},
        {"override": "absent"},
        {"mark": "-1"},
        {"mark": "5", "override": "6"},
        {"mark": "80", "out_of": "100"},
        {"by_hand": "1"},
        {"id": "0102"},
        {"id": ""},
    ],
)
def test_an_unclear_edit_is_refused_and_nothing_changes(marked_class, cells):
    edit_marks(marked_class, **{column: {"0101": text} for column, text in cells.items()})
    before = snapshot_directory(marked_class / "class")
    assert "marks.csv" in run_mark(marked_class, status=2)
    assert snapshot_directory(marked_class / "class") == before


def test_a_decimal_comma_that_moved_the_cells_is_refused(marked_class):
    path = get_instructor_path(marked_class, "marks.csv")
    path.write_bytes(path.read_bytes().replace(b"12,12,,", b"12,12,7,5,"))
    assert "line 3 has more cells" in run_mark(marked_class, status=2)


def test_a_mark_above_the_full_mark_is_pointed_out(marked_class):
    edit_marks(marked_class, override={"0101": "75"})
    assert "above the full mark: 0101" in run_mark(marked_class)


def test_added_columns_survive_whatever_their_headings(marked_class):
    path = get_instructor_path(marked_class, "marks.csv")
    header, *rows = read_cells(path)
    headings = ["", "note", "note", "Status", "mark", "Mark", ""]
    cells = [[f"{index}\n{row[0]}" for index in range(len(headings))] for row in rows]
    added_rows = [[*own[:5], *row, *own[5:], "unheaded"] for own, row in zip(cells, rows, strict=True)]
    write_cells(path, [[*headings[:5], *header, *headings[5:]], *added_rows, [*[""] * 6, "Average", "7"]])
    for _ in range(2):
        resubmit_correctly(marked_class)
        new_header, *new_rows = read_cells(path)
        assert new_header == [*header, *headings, ""]
        assert [row[len(header) :] for row in new_rows[:3]] == [[*own, "unheaded"] for own in cells]
        assert [row[1:3] for row in new_rows] == [
            ["Huda Amin", "12"],
            ["Omar Nabil", "12"],
            ["Lina Saad", ""],
            ["Average", "7"],
        ]


def test_an_added_column_and_cell_can_be_deleted(marked_class):
    path = get_instructor_path(marked_class, "marks.csv")
    edit_marks(marked_class, first={"0101": "a"}, second={"0101": "b", "0102": "c"})
    run_mark(marked_class)
    edit_marks(marked_class, second={"0101": ""})
    write_cells(path, [[*row[:-2], row[-1]] for row in read_cells(path)])
    run_mark(marked_class)
    assert [row[-1] for row in read_cells(path)] == ["second", "", "c", ""] and "first" not in read_cells(path)[0]


def test_text_typed_into_generated_columns_is_kept(marked_class):
    edit_marks(marked_class, status={"0103": "excused"}, causes={"0101": "rushed"}, name={"0102": "Omar N."})
    assert "now under notes" in run_mark(marked_class)
    resubmit_correctly(marked_class)
    assert read_column(marked_class, "notes") == {"0101": "causes: rushed", "0102": "", "0103": "status: excused"}
    assert read_column(marked_class, "name")["0102"] == "Omar N."


def test_edits_survive_a_new_roster_and_deleted_rows_columns_or_file(marked_class):
    path = get_instructor_path(marked_class, "marks.csv")
    edit_marks(marked_class, mark={"0102": "6"}, comment={"0102": "late"})
    run_homework(marked_class, ONE_EPOCH, ["0101", "0200"])
    run_mark(marked_class)
    for change in (lambda: write_cells(path, [row[:4] for row in read_cells(path)[:2]]), path.unlink, path.touch):
        change()
        run_mark(marked_class)
        assert list(read_column(marked_class).items())[1:] == [("0200", ""), ("0102", "6")]
        assert read_column(marked_class, "comment")["0102"] == "late"


def test_a_spreadsheet_that_stayed_open_saves_only_its_edits(marked_class):
    path = get_instructor_path(marked_class, "marks.csv")
    open_rows = list(read_rows_by_id(marked_class, "marks.csv").values())
    resubmit_correctly(marked_class)
    for override, mark in (("", "12"), ("7", "7"), ("8", "8"), ("8", "8"), ("", "12")):
        open_rows[1]["override"] = override
        write_rows(path, open_rows)
        run_mark(marked_class)
        assert read_column(marked_class) == {"0101": "12", "0102": mark, "0103": ""}


def test_an_earlier_mark_can_be_typed_again(marked_class):
    earlier_mark = read_column(marked_class)["0101"]
    resubmit_correctly(marked_class)
    edit_marks(marked_class, mark={"0101": earlier_mark}, automatic={"0101": earlier_mark})
    run_mark(marked_class)
    assert read_column(marked_class, "override")["0101"] == earlier_mark


def test_a_spreadsheet_s_respelling_is_no_edit(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, write_rows(tmp_path / "roster.csv", [{"id": "0101", "name": "هدى أمين"}]))
    run_mark(tmp_path, write_answers(tmp_path, {"0101": compute_answers(tmp_path, "0101")}, "إجابات.csv"))
    path = get_instructor_path(tmp_path, "marks.csv")
    before = path.read_bytes()
    path.write_bytes(
        before.decode("utf-8-sig").replace("\n0101", "\n101").replace(",12", ",12.00").encode("ascii", "replace")
    )
    run_mark(tmp_path)
    assert path.read_bytes() == before


def test_an_edit_survives_a_run_that_cannot_replace_the_file(marked_class, monkeypatch):
    def refuse_write(*_):
        raise DeriveError("open in another program")

    edit_marks(marked_class, mark={"0102": "6"})
    with monkeypatch.context() as patch:
        patch.setattr(marks_table, "write_csv", refuse_write)
        run_mark(marked_class, write_answers(marked_class, {"0101": compute_answers(marked_class, "0101")}), status=1)
    run_mark(marked_class)
    assert read_column(marked_class) == {"0101": "12", "0102": "6", "0103": ""}


def test_an_edit_saved_while_marking_runs_is_kept(marked_class):
    derive.mark(marked_class / "class", format="json", progress=lambda *_: edit_marks(marked_class, mark={"0102": "6"}))
    assert read_column(marked_class)["0102"] == "6"


def test_a_workbook_saved_beside_the_file_is_pointed_out(marked_class):
    get_instructor_path(marked_class, "marks.xlsx").touch()
    assert "marks.xlsx is not read" in run_mark(marked_class)


def test_a_mark_waits_for_its_by_hand_part(by_hand_class):
    students = {id: read_key(by_hand_class, id) for id in ("0101", "0102")}
    assert "2 mark(s) lack" in run_mark(by_hand_class, write_answers(by_hand_class, students))
    assert read_rows_by_id(by_hand_class, "marks.csv")["0101"]["out_of"] == "13"
    edit_marks(by_hand_class, by_hand={"0101": "4"})
    assert "worth 3" in run_mark(by_hand_class, status=2)
    edit_marks(by_hand_class, by_hand={"0101": "50%", "0102": "2"}, mark={"0102": "15"})
    run_mark(by_hand_class)
    assert read_column(by_hand_class) == {"0101": "14.5", "0102": "15", "0103": ""}
    assert read_column(by_hand_class, "override")["0102"] == ""
    write_rows(get_instructor_path(by_hand_class, "marks.csv"), [{"ID": "101", "By Hand": "2"}])
    run_mark(by_hand_class)
    assert read_column(by_hand_class) == {"0101": "15", "0102": "15", "0103": ""}


def test_the_report_puts_unfinished_marks_on_the_commonest_scale(by_hand_class):
    run_mark(by_hand_class, get_instructor_path(by_hand_class, "key.csv"))
    edit_marks(by_hand_class, override={"0101": "8", "0102": "12"})  # of 16; 0103 has 13 of 13 so far
    run_mark(by_hand_class, "--lang", "en", format="md")
    report = get_instructor_path(by_hand_class, "report.en.md").read_text("utf-8").replace("$", "")
    assert "Mean 12, median 12, lowest 8 and highest 16, out of 16" in report


def test_a_sheet_that_is_all_drawing_is_marked_by_hand(tmp_path):
    run_homework(tmp_path, ONE_EPOCH + 'questions = ["boundary"]', 2)
    run_mark(tmp_path, get_instructor_path(tmp_path, "key.csv"), "--lang", "en", format="html")
    edit_marks(tmp_path, by_hand={"0101": "1.5"})
    run_mark(tmp_path, "--lang", "en", format="html")
    assert read_column(tmp_path) == {"0101": "1.5", "0102": ""}


def select_cells(directory, id, *columns):
    return [read_rows_by_id(directory, "marks.csv")[id][column] for column in columns]


def test_an_exam_has_a_column_for_each_question(exam_class):
    students = {"0101": read_key(exam_class, "0101") | {"q1_s4_b": "7.77"}, "0102": read_key(exam_class, "0102")}
    answers = write_answers(exam_class, students)
    run_mark(exam_class, answers, "--lang", "en", format="html")
    columns = ("q1", "q2", "q3", "q3_by_hand", "mark", "out_of")
    assert select_cells(exam_class, "0102", *columns) == ["6", "10", "", "", "16", "16"]
    assert is_one_slip(read_column(exam_class, "q1")["0101"], 6)
    assert read_column(exam_class, "first_wrong")["0101"] == "q1_s4_b"
    assert "Question 1: " in get_instructor_path(exam_class, "report.en.html").read_text("utf-8")
    edit_marks(
        exam_class,
        q1={"0101": "5", "0103": "1"},
        q2={"0103": "20%"},
        q3={"0101": "3", "0103": "0"},
        q3_by_hand={"0102": "2.5"},
    )
    for _ in range(2):
        run_mark(exam_class, answers)
        assert select_cells(exam_class, "0101", *columns) == ["5", "10", "3", "3", "18", "20"]
        assert select_cells(exam_class, "0102", *columns) == ["6", "10", "2.5", "2.5", "18.5", "20"]
        assert select_cells(exam_class, "0103", *columns) == ["1", "2", "0", "0", "3", "20"]
    edit_marks(exam_class, q1={"0101": ""}, q3_by_hand={"0102": ""}, by_hand={"0102": "4"})
    run_mark(exam_class)
    assert is_one_slip(read_column(exam_class, "q1")["0101"], 6) and read_column(exam_class)["0102"] == "20"
    edit_marks(exam_class, q3={"0101": "5"})
    assert "worth 4" in run_mark(exam_class, status=2)


def test_one_copied_question_holds_an_exam_s_mark(exam_class):
    run_mark(exam_class, write_answers(exam_class, {"0101": read_key(exam_class, "0102")}))
    assert select_cells(exam_class, "0101", "q1", "q2", "mark", "status") == ["", "10", "", "on paper"]
    edit_marks(exam_class, q1={"0101": "0"})
    run_mark(exam_class)
    assert read_column(exam_class)["0101"] == "10" and read_issues(exam_class) == []


def test_a_row_that_sums_every_column_is_kept(marked_class):
    path = get_instructor_path(marked_class, "marks.csv")
    header, *rows = read_cells(path)
    total_row = ["Total", *("21" if name in ("mark", "override", "revision") else "" for name in header[1:])]
    write_cells(path, [header, *rows, total_row])
    run_mark(marked_class)
    assert read_cells(path)[-1] == total_row
