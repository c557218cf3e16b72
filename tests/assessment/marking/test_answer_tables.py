"""Answers that arrive in a table."""

import json
from fractions import Fraction

import openpyxl
import pytest

import derive
from tests.assessment.helpers import (
    BACKPROP,
    compute_answers,
    get_instructor_path,
    list_ids,
    read_rows_by_id,
    run_derive,
    run_homework,
    snapshot_directory,
)
from tests.assessment.marking.helpers import (
    CASES,
    compute_slipped_answers,
    copy_stored_class,
    edit_marks,
    read_column,
    read_issues,
    run_mark,
    write_answers,
    write_zip,
)

ARABIC = str.maketrans("0123456789.-", "٠١٢٣٤٥٦٧٨٩٫−")
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".csv")])
def test_answers_get_a_fair_share(tmp_path, name):
    expected = EXPECTED[name]
    copy_stored_class(tmp_path, expected["class_directory"])
    run_mark(tmp_path, CASES / "answers" / name)
    rows = read_rows_by_id(tmp_path, "marks.csv")
    for id, (least, most) in expected.get("share", {}).items():
        assert least <= float(rows[id]["mark"] or 0) / float(rows[id]["out_of"]) <= most
    if expected.get("explained"):
        causes = " ".join(row["causes"] for row in rows.values()).split()
        assert causes and "unexplained" not in causes
    assert bool(read_issues(tmp_path)) == expected.get("listed", False)


def test_a_workbook_with_two_answer_sheets_needs_a_choice(tmp_path):
    copy_stored_class(tmp_path, "gates")
    path = CASES / "answers" / "answers-second-sheet.xlsx"
    sheet = openpyxl.load_workbook(path).sheetnames[1]
    assert "--sheet" in run_mark(tmp_path, path, status=2)
    assert sheet in run_mark(tmp_path, path, "--sheet", sheet)
    marks = read_column(tmp_path)
    assert marks["0044101"] == "10" and 8 <= float(marks["0044102"]) < 10
    assert "no workbook" in run_mark(tmp_path, "--sheet", sheet, status=2)


def test_the_only_answer_sheet_is_found_and_leading_zeros_are_restored(small_class):
    book, answers = openpyxl.Workbook(), compute_answers(small_class, "0102")
    for row in (["id", "group"], [101, 1], [102, 2]):
        book.active.append(row)
    sheet = book.create_sheet("Week 3")
    for row in (["Week 3"], ["id", *answers], [102, *map(float, answers.values())]):
        sheet.append(row)
    book.save(small_class / "answers.xlsx")
    assert "Week 3" in run_mark(small_class, small_class / "answers.xlsx")
    assert read_column(small_class) == {"0101": "", "0102": "12", "0103": ""}


def test_fractions_arabic_digits_and_decimal_commas(small_class):
    spellings = (lambda t: str(Fraction(t)), lambda t: t.translate(ARABIC), lambda t: t.replace(".", ","))
    students = {
        id: {name: spell(text) for name, text in compute_answers(small_class, id).items()}
        for id, spell in zip(list_ids(3), spellings, strict=True)
    }
    run_mark(small_class, write_answers(small_class, students, delimiter=";"))
    assert read_column(small_class) == dict.fromkeys(list_ids(3), "12")


@pytest.mark.parametrize("id", ["101", "101.0", "٠١٠١", '="0101"'])
def test_an_id_that_a_spreadsheet_reformatted(small_class, id):
    run_mark(small_class, write_answers(small_class, {id: compute_answers(small_class, "0101")}))
    assert read_column(small_class) == {"0101": "12", "0102": "", "0103": ""}


@pytest.mark.parametrize("text", ["dunno", "0.5 0.7"])
def test_odd_rows_are_named(small_class, text):
    answers = compute_answers(small_class, "0101")
    students = {"0101": answers | {"s4_b": text}, "0102": dict.fromkeys(answers, ""), "0999": answers}
    output = run_mark(small_class, write_answers(small_class, students))
    marks = read_column(small_class)
    assert 10 < float(marks["0101"]) < 12 and (marks["0102"], marks["0103"]) == ("0", "")
    assert "not numbers" in output and "so 0: 0102" in output and "line 4" in output
    del answers["s2_y"]
    assert "s2_y" in run_mark(small_class, write_answers(small_class, {"0101": answers}), status=2)


@pytest.mark.parametrize(
    ("name", "mark", "reason"),
    [
        ("Amin, Huda", "12", None),
        ("huda", "12", None),
        ("Huda Ameen Amin", "12", None),
        ("Hudda Amin", "12", None),
        ("هدى أمين", "12", "not on the roster"),
        ("Omar Nabil", "", "disagree"),
        ("NABIL Omar", "", "disagree"),
    ],
)
def test_a_row_s_name_is_compared_with_its_id(small_class, name, mark, reason):
    run_mark(small_class, write_answers(small_class, {"0101": {"name": name, **compute_answers(small_class, "0101")}}))
    assert read_column(small_class) == {"0101": mark, "0102": "", "0103": ""}
    assert [reason in text for _, text in read_issues(small_class)] == [True] * bool(reason)


def test_a_mistyped_id_leaves_the_victim_s_mark_until_it_is_corrected(small_class):
    run_mark(small_class, write_answers(small_class, {"0101": compute_answers(small_class, "0101")}))
    row = {"name": "Omar Nabil", **compute_answers(small_class, "0102")}
    run_mark(small_class, write_answers(small_class, {"0101": row}, "late.csv"))
    assert read_column(small_class) == {"0101": "12", "0102": "", "0103": ""}
    assert "Omar Nabil" in read_issues(small_class)[0][1]
    run_mark(small_class, write_answers(small_class, {"0102": row}, "late.csv"))
    assert read_column(small_class) == {"0101": "12", "0102": "12", "0103": ""}
    assert read_issues(small_class) == []


def test_a_classmate_s_answers_get_no_mark_and_no_accusation(small_class):
    answers = compute_answers(small_class, "0102")
    run_mark(small_class, write_answers(small_class, {"0101": answers, "0102": answers}), "--lang", "en", format="html")
    assert read_column(small_class) == {"0101": "", "0102": "12", "0103": ""}
    assert read_column(small_class, "status")["0101"] == "on paper"
    ((id, reason),) = read_issues(small_class)
    assert id == "0101" and "of 24 values, 24 equal the key of 0102" in reason
    page = get_instructor_path(small_class, "feedback", "0101.en.html").read_text("utf-8").partition("<body")[2]
    assert "instructor will mark" in page and not any(word in page for word in ("0102", "Omar", "classmate", "cop"))
    edit_marks(small_class, override={"0101": "0"})
    run_mark(small_class)
    assert read_column(small_class)["0101"] == "0" and read_issues(small_class) == []


def test_a_mistake_is_named_in_the_feedback_and_the_report(small_class):
    students = {
        "0101": compute_answers(small_class, "0101", rate=1),
        "0102": compute_slipped_answers(small_class, "0102"),
    }
    run_mark(small_class, write_answers(small_class, students), "--lang", "en", format="html")
    assert "no_rate" in read_column(small_class, "causes")["0101"].split()
    assert read_column(small_class, "first_wrong")["0102"] == "s4_b"
    for name in ("feedback/0101.en.html", "report.en.html"):
        assert "the learning rate is left out" in get_instructor_path(small_class, name).read_text("utf-8")


def test_a_convention_is_accepted_remembered_and_withdrawn(tmp_path):
    run_homework(tmp_path, BACKPROP, 2)
    students = {"0101": compute_answers(tmp_path, "0101"), "0102": compute_answers(tmp_path, "0102", new_weights=True)}
    run_mark(tmp_path, write_answers(tmp_path, students))
    strict_marks = read_column(tmp_path)
    assert strict_marks["0101"] == "10" and float(strict_marks["0102"]) < 10
    assert read_column(tmp_path, "causes")["0102"] == "hidden_weights"
    output = run_mark(tmp_path, "--accept", "hidden_weights,tie")
    assert f"0102 from {strict_marks['0102']} to 10" in output and "0101" not in output
    run_mark(tmp_path)
    assert read_column(tmp_path) == {"0101": "10", "0102": "10"}
    run_mark(tmp_path, "--accept", "none")
    assert read_column(tmp_path) == strict_marks
    run_mark(tmp_path, "--accept", "no_rate", status=2)


def test_a_tolerance_is_remembered_and_withdrawn(tmp_path):
    copy_stored_class(tmp_path, "two-decimals")
    (row,) = derive.mark(tmp_path / "class", CASES / "answers" / "two-decimals.csv", format="json").rows
    result = derive.mark(tmp_path / "class", tolerance=0.02, format="json")
    assert result.changed == [("1000", row["mark"], "10")]
    assert "still 0.02" in run_mark(tmp_path) and read_column(tmp_path) == {"1000": "10"}
    run_mark(tmp_path, "--tolerance", "none")
    assert read_column(tmp_path) == {"1000": row["mark"]}
    for text in ("-1", "wide", "1%"):
        assert "tolerance" in run_mark(tmp_path, "--tolerance", text, status=2)


def test_the_class_s_own_files_are_refused_as_answers(small_class):
    run_mark(small_class)
    before = snapshot_directory(small_class / "class")
    members = {f"week3/{name}": content for name, content in before.items()}
    paths = [small_class, small_class / "class", write_zip(small_class / "backup.zip", members)]
    for path in paths + [get_instructor_path(small_class, name) for name in ("", "problems", "marks.csv")]:
        assert "class folder" in run_mark(small_class, path, status=2)
    assert snapshot_directory(small_class / "class") == before


def test_wrong_paths_are_refused(small_class):
    assert "not a class folder" in run_derive("mark", small_class / "other", status=2)
    assert not (small_class / "other").exists()
    assert "does not exist" in run_mark(small_class, small_class / "absent.zip", status=2)
