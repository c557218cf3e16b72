"""Which rows and columns of a roster are used, and how that is reported."""

import openpyxl
import pytest
from openpyxl.styles import Font

from derive.assessment.roster.reader import load_roster
from derive.errors import InputError
from derive.tabular.table import read_tables


@pytest.fixture
def write_roster(tmp_path):
    def write_roster(text):
        (path := tmp_path / "class.csv").write_text(text, "utf-8")
        return path

    return write_roster


def list_ids(roster):
    return [student.id for student in roster.students]


@pytest.mark.parametrize(
    ("heading", "kept", "excluded"),
    [
        ("Role", "Student", "Instructor"),
        ("Roles", "Student", "Non-editing teacher"),
        ("Course Role", "S", "P"),
        ("Type", "StudentEnrollment", "TaEnrollment"),
        ("Position", "Learner", "Teaching Assistant"),
        ("الدور", "طالبة", "أستاذ المقرر"),
        ("Status", "Enrolled", "Dropped"),
        ("Reg Status", "**Web Registered**", "Web Drop"),
        ("Enrollment Status", "E", "W"),
        ("Notes", "", "Withdrawn"),
        ("Availability", "Yes", "No"),
        ("الحالة", "منتظم", "منسحب"),
        ("Role", "Student", "Course Director"),
        ("الدور", "طالب", "عضو هيئة تدريس"),
        ("Status", "Registered", "Withdrawn - Medical"),
        ("حالة الطالب", "مستمر", "منسحب بعذر"),
        ("Dropped", "No", "Yes"),
        ("Drop Date", "", "2026-01-15"),
        ("Final Grade", "", "W"),
    ],
)
def test_staff_and_dropped_students_are_left_out(write_roster, heading, kept, excluded):
    roster = load_roster(write_roster(f"ID,Name,{heading}\n5001,Huda,{kept}\n,Samir,{excluded}\n5002,Ta,{kept}"))
    assert list_ids(roster) == ["5001", "5002"]
    assert "line 3" in roster.assumptions[-1]
    assert excluded in roster.assumptions[-1]


@pytest.mark.parametrize(
    "text",
    [
        "OrgDefinedId,Username,Last Name,First Name,End-of-Line Indicator\n"
        "#05001,#h,Amin,Huda,#\n#05002,#o,Nabil,Omar,#",
        "Name,Email,Phone,PERM\nHuda,h@x.edu,0551234567,05001\nOmar,o@x.edu,0557654321,05002",
        "ID,Name,Section\n05001,Huda,Lecture\n05001,Huda,Lab\nID,Name,Section\n05002,Omar,Lab",
        "ID,Name,Status\n05001,Huda,Dropped\n05001,Huda,Enrolled\n05002,Omar,Enrolled\n05003,Lina (dropped),",
        "ID,Name,Instructor,Quiz 1\n05001,Huda,Professor Adel,dropped\n05002,Omar,Professor Adel,7",
        "LastName,FirstName,ID,SIS User ID,Section\n Points Possible,,,,\nA,Huda,1,05001,S\nB,Omar,2,05002,S\n"
        "Student,Test,3,,S",
    ],
)
def test_student_numbers(write_roster, text):
    assert list_ids(load_roster(write_roster(text))) == ["05001", "05002"]


def test_two_unknown_id_columns_are_refused(write_roster):
    with pytest.raises(InputError, match=r'"PERM", "Card".*--id-column'):
        load_roster(write_roster("Name,Email,PERM,Card\nHuda,h@x.edu,5001,7001\nOmar,o@x.edu,5002,7002"))


def test_unknown_status_is_kept_and_reported(write_roster):
    roster = load_roster(write_roster("ID,Name,Status\n5001,Huda,Active\n5002,Omar,Deferred\n5003,Sam,Active"))
    assert list_ids(roster) == ["5001", "5002", "5003"]
    assert roster.assumptions[-1].startswith('kept line 3: column "Status" says "Deferred"')


@pytest.mark.parametrize(
    ("heading", "ids"),
    [("Candidate number", ["5001", "5002"]), ("Stud No", ["501", "502"]), ("Reg", ["21BCE1001", "21BCE1002"])],
)
def test_student_number_under_any_heading_beats_the_email_address(write_roster, heading, ids):
    text = f"Preferred Name,Email,{heading}\nHuda Said,h@x.edu,{ids[0]}\nAli Omar,a@x.edu,{ids[1]}"
    assert list_ids(load_roster(write_roster(text))) == ids


def test_student_number_beats_an_id_that_counts_the_rows(write_roster):
    assert list_ids(load_roster(write_roster("ID,Name,Matrikel\n1,Huda,5001\n2,Ali,5002"))) == ["5001", "5002"]


@pytest.mark.parametrize("number_format", ["#000000", "00####", '"00"General', "000000_ ", "000000;-000000"])
def test_number_format_zeros_are_kept_and_unread_sheets_are_named(tmp_path, number_format):
    book, path = openpyxl.Workbook(), tmp_path / "class.xlsx"
    for row in (("ID", "Name"), (5001, "Huda")):
        book.active.append(row)
    book.active["A2"].number_format = number_format
    book.create_sheet("Late").append((5003, "Sam"))
    book.save(path)
    roster = load_roster(path)
    assert list_ids(roster) == ["005001"]
    assert 'sheets not read: "Late"' in roster.assumptions[-1]


def test_workbook_formats_hidden_rows_and_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "class.xlsx"
    for row in [["ID", "Name"], [41, "Huda"], [42, "Omar"], [43, "Lina"], [44, "Sam"]]:
        book.active.append(row)
    book.active["A2"].number_format, book.active["A3"].number_format = "00000", '"S"00\\-00'
    book.active.row_dimensions[4].hidden = True
    book.active["A5"].font = book.active["B5"].font = Font(strike=True)
    for row in [["Week", "Topic"], [1, "Perceptron"]]:
        (book["Plan"] if "Plan" in book else book.create_sheet("Plan", 0)).append(row)
    book.save(path)
    roster = load_roster(path)
    assert list_ids(roster) == ["00041", "S00-42"]
    assert {'sheet "Sheet"', "left out line 4: it is hidden", "left out line 5: it is struck out"} < {
        *roster.assumptions
    }

    book.create_sheet("Cover")["A1"] = "Spring"
    section = book.create_sheet("Section 2")
    for row in [["ID", "Name"], [51, "Rana"]]:
        section.append(row)
    book.save(path)
    with pytest.raises(InputError, match=r'"Sheet", "Section 2".*--sheet'):
        load_roster(path)
    assert list_ids(load_roster(path, sheet="section 2")) == ["51"]
    assert [table.sheet for table in read_tables(path)] == ["Plan", "Sheet", "Section 2"]
