"""Grade sheets as Moodle, Canvas and Blackboard export them."""

import json
import re
from fractions import Fraction
from pathlib import Path

import pytest

from derive.assessment.lms.grade_sheet import read_grade_sheet
from derive.assessment.lms.row_matching import match_rows
from derive.assessment.lms.senders import parse_sender
from derive.assessment.lms.student_index import StudentIndex
from derive.assessment.roster.identity import Student
from derive.assessment.roster.reader import load_roster
from derive.errors import InputError
from tests.assessment.helpers import INPUTS, get_instructor_path, read_rows, run_homework
from tests.assessment.marking.helpers import BY_HAND, copy_stored_class, edit_marks, run_mark, write_bytes

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (88210),Homework 1 (88213),Current Score\r\n"
    ",,,,,,Manual Posting,\r\n"
    "    Points Possible,,,,,5.00,20.00,(read only)\r\n"
    '"Amin, Huda",5002,5001,hamin,A,4.00,{},80\r\n'
    '"Nabil, Omar",12,5002,onabil,A,3.00,{},60\r\n'
    '"Saad, Lina",13,,5003,A,3.00,{},60\r\n'
    "Guest, Auditor,5003,,guest,A,,,\r\n"
    '"Estudiante, Prueba",5001,,f00,A,,,\r\n'
)


def read_upload(directory, name):
    return get_instructor_path(directory, "upload", name).read_bytes()


def write_sheet(directory, text):
    return write_bytes(directory / "grades.csv", text.encode())


@pytest.mark.parametrize("name", EXPECTED)
def test_an_export_is_filled_or_refused(tmp_path, name):
    expected = EXPECTED[name]
    key = copy_stored_class(tmp_path, expected["class_directory"])
    output = run_mark(tmp_path, key, "--grades", CASES / name, status=2 * ("refuse" in expected))
    if "refuse" in expected:
        assert re.search(expected["refuse"], output) and not get_instructor_path(tmp_path, "marks.csv").exists()
    else:
        cells = [row[expected["column"]] for row in read_rows(get_instructor_path(tmp_path, "upload", name))]
        assert [re.sub(r"\.00$", "", cell) for cell in cells] == expected["cells"]


def test_only_this_class_s_own_grades_are_replaced_later(tmp_path):
    key, options = copy_stored_class(tmp_path, "perceptron"), ("--grade-column", "Homework 1")
    assert "88210" in run_mark(tmp_path, "--grades", write_sheet(tmp_path, CANVAS.format("", "", "")), status=2)
    output = run_mark(tmp_path, key, "--grades", write_sheet(tmp_path, CANVAS.format("0.00", "N/A", "")), *options)
    assert read_upload(tmp_path, "grades.csv") == CANVAS.format("20", "N/A", "20").encode()
    assert all(text in output for text in ("replaced: line 4", "were: line 5", "header: line 7", "matches: line 8"))
    edit_marks(tmp_path, override={"5001": "50%", "5003": "50%"})
    output = run_mark(tmp_path, "--grades", write_sheet(tmp_path, CANVAS.format("20.00", "", "17.00")), *options)
    assert read_upload(tmp_path, "grades.csv") == CANVAS.format("10", "20", "17.00").encode()
    assert "kept" in output


def test_an_unfinished_mark_is_not_entered(tmp_path):
    run_homework(tmp_path, BY_HAND, ["5001", "5002"])
    grades = ("--grades", write_sheet(tmp_path, CANVAS.format("", "", "")), "--grade-column", 7)
    run_mark(tmp_path, get_instructor_path(tmp_path, "key.csv"), *grades)
    assert read_upload(tmp_path, "grades.csv") == CANVAS.format("", "", "").encode()
    edit_marks(tmp_path, by_hand={"5001": "1"})
    run_mark(tmp_path)
    assert read_upload(tmp_path, "grades.csv") == CANVAS.format("17.5", "", "").encode()  # 14 of 16


def test_a_sheet_of_another_class_is_refused_and_absent_students_are_named(tmp_path):
    key = copy_stored_class(tmp_path, "perceptron")
    assert "no student" in run_mark(tmp_path, key, "--grades", INPUTS / "roster-blackboard-utf16.xls", status=2)
    assert "not entered: 5003" in run_mark(tmp_path, key, "--grades", CASES / "worksheet-language.csv")


def test_blackboard_s_encoding_and_quotes_are_kept():
    path = INPUTS / "roster-blackboard-utf16.xls"
    expected = path.read_bytes().decode("utf-16-le").replace('"Yes"\t""', '"Yes"\t"9.58"', 1)
    assert read_grade_sheet(path).replace_grades({2: Fraction("9.58")}) == expected.encode("utf-16-le")


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ('\ufeffالمعرف,الاسم الكامل,الحالة,الدرجة,الدرجة القصوى\nمشارك 51,رهف,سلم,{},"100,00"\n', '"62,5"'),
        ("Identifiant,Nom,Statut,Note,Note maximale\nParticipant5,Sam Lee,Remis,{},100\n", "62.5"),
        ("Kennung;Status;Bewertung;Bestwertung\nTeilnehmer/in5;Abgegeben;{};1000,00\n", "625"),
        ("Identifier,Status,Grade,Maximum grade\nParticipant 5,Submitted,{},10.000\n", "6.25"),
        ('Username,"Total [Total Pts: up to 9 Score] |1","HW [Total Pts: 1,000 Score] |2"\nsam,,{}\n', "625"),
        ('Username,"HW [Gesamtpunkte: 1.002,4 Punkte] |2"\nsam,{}\n', '"626,5"'),
        ('Username,"HW [Gesamtpunkte: 1.000 Punkte] |2"\nsam,{}\n', "625"),
        ('Student,ID,HW (1),Total (2)\nPoints Possible,,"1,002.40",(read only)\nSam,7,{},\n', "626.5"),
        ("Student;ID;HW (1)\nMögliche Punkte;;10,00\nSam;7;{}\n", "6,25"),
        ('Week 3\nStudent ID,Remark,Mark\n7,"two\nlines, and ""quotes""",{}\n', "5"),
    ],
)
def test_a_mark_is_scaled_to_the_column_s_maximum(tmp_path, text, grade):
    sheet = read_grade_sheet(write_sheet(tmp_path, text.format("")))
    content = sheet.replace_grades({sheet.rows[-1].line: sheet.scale_mark(Fraction(5), Fraction(8))})
    assert content == text.format(grade).encode()


def test_a_short_row_is_padded(tmp_path):
    sheet = read_grade_sheet(write_sheet(tmp_path, "id,name,group,mark\n7,Sam\n8,Rana,B,\n"))
    assert sheet.replace_grades({2: Fraction(1), 3: Fraction(2)}) == b"id,name,group,mark\n7,Sam,,1\n8,Rana,B,2\n"


@pytest.mark.parametrize(
    ("heading", "cell"), [("Maximum grade", "n/a"), ("Skala", '"1\n2\n3"'), ("Barème", "Insuffisant Bien")]
)
def test_a_worksheet_without_a_numeric_maximum_is_refused(tmp_path, heading, cell):
    text = f"Identifier,Name,Status,Grade,{heading}\nParticipant 5,Sam,Submitted,,{cell}\n"
    with pytest.raises(InputError, match="scale"):
        read_grade_sheet(write_sheet(tmp_path, text))


def match_lines(path, students, directories=()):
    senders = {id: parse_sender([f"{name}_assignsubmission_file"]) for id, name in dict(directories).items()}
    matches = match_rows(read_grade_sheet(path), StudentIndex(students), senders)
    return {row.line: student.id for row, student in matches.items()}


def test_a_registrar_s_roster_is_matched_through_the_zip_s_directories():
    students = load_roster(CASES / "moodle-registrar-roster.csv").students
    directories = {"0044100": "Sample Alpha_3", "0044101": "طالبة المثال_1", "0044102": "Sam ple OBeta, Jr_4"}
    expected = {2: "0044100", 3: "0044101", 4: "0044102", 5: "0044103"}
    assert match_lines(CASES / "moodle-worksheet.csv", students, directories) == expected
    # The same number under another name is from another Moodle site.
    assert 2 not in match_lines(CASES / "moodle-worksheet.csv", students, {"0044102": "Someone Else_3"})


def test_an_anonymous_worksheet_is_matched_by_participant_number():
    students = load_roster(CASES / "moodle-registrar-roster.csv").students
    directories = {"0044100": "Participant_10", "0044101": "Participant_12", "0044102": "Participant_11"}
    expected = {2: "0044100", 3: "0044102", 4: "0044101"}
    assert match_lines(CASES / "moodle-anonymous.csv", students, directories) == expected
    assert match_lines(CASES / "moodle-worksheet.csv", students, {"0044102": "Participant_3"})[2] == "0044102"


def test_namesakes_are_told_apart_by_email_and_never_by_name(tmp_path):
    text = "Kennung,Name,Mail,Status,Note,Max\n" + "".join(
        f"Teilnehmer/in{n},Sam Lee,s{n}@x.edu,-,,10\n" for n in (1, 2)
    )
    students = [Student("7", "Sam Lee", email="s2@x.edu"), Student("8", "Sam Lee")]
    assert match_lines(write_sheet(tmp_path, text), students) == {3: "7"}


def test_canvas_s_two_name_columns(tmp_path):
    text = "LastName,FirstName,ID,SIS User ID,HW (1)\nPoints Possible,,,,10\nLee,Sam,31,,\nHaddad,Rana,32,0102,\n"
    students = [Student("31", "Sam Lee"), Student("0102", "رنا حداد")]
    assert match_lines(write_sheet(tmp_path, text), students) == {3: "31", 4: "0102"}


def test_blackboard_in_another_language(tmp_path):
    text = 'Nachname,Vorname,Benutzername,Matrikel,"HA [Gesamtpunkte: 10 Punkte] |2"\nLee,Sam,slee,0101,\n'
    assert match_lines(write_sheet(tmp_path, text), [Student("0101", "سام لي")]) == {2: "0101"}


def test_an_odd_row_or_a_moved_column_does_not_hide_the_grade_column(tmp_path):
    rows = "".join(f"Participant {number},Sam,,Yes,{maximum}\n" for number, maximum in enumerate(("n/a", 20, 20)))
    sheet = read_grade_sheet(write_sheet(tmp_path, "Identifier,Full name,Grade,Status,Maximum grade\n" + rows))
    assert (sheet.column.heading, sheet.column.maximum) == ("Grade", 20)
