import json
from pathlib import Path

import openpyxl
import pytest

from derive.assessment.roster.identity import Student
from derive.assessment.roster.reader import load_roster
from derive.errors import InputError

INPUT_DIRECTORY = Path(__file__).parents[2] / "inputs"
EXPECTED = json.loads((INPUT_DIRECTORY / "expected.json").read_text("utf-8"))


@pytest.fixture
def read_students(tmp_path):
    def read_students(text, **options):
        path = tmp_path / "class.csv"
        path.write_bytes(text.encode())
        return [(student.id, student.name) for student in load_roster(path, **options).students]

    return read_students


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "students" in case])
def test_platform_exports(name):
    assert [[student.id, student.name] for student in load_roster(INPUT_DIRECTORY / name).students] == EXPECTED[name][
        "students"
    ]


def test_ids_in_scientific_notation():
    with pytest.raises(InputError, match=r"line 2.*scientific notation.*digits are lost"):
        load_roster(INPUT_DIRECTORY / "roster-ids-scientific.csv")


def test_keeps_what_grade_sheets_are_keyed_by():
    moodle = load_roster(INPUT_DIRECTORY / "roster-moodle-worksheet.csv").students[0]
    assert moodle == Student("7301", "سلمى الغيداني", participant="7301", email="s5@example.edu")
    assert load_roster(INPUT_DIRECTORY / "roster-blackboard-utf16.xls").students[0].username == "mnakhlani"


def test_canvas(read_students):
    assert read_students(
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (88)\n"
        ",,,,,Manual Posting\n"
        "    Points Possible,,,,,10.00\n"
        '"Haddad, Rami",512,00917,rhaddad,A,\n'
        '"Student, Test",600,,5f1c,A,\n'
    ) == [("00917", "Haddad, Rami")]


@pytest.mark.parametrize(
    "text",
    [
        "كشف الطلاب\n\nم;الرقم الجامعي;إسم الطالب\n1;٠٤١;هند علي\n2;٠٤٢;Omar Said\n",
        'Name,Surname,Student_ID\nهند,علي,\'041\nOmar,Said,"=""042"""\n',
        "First name,Last name,ID number,Username\nهند,علي,,041\nOmar,Said,,042\n",
        "المعرف,الاسم الكامل\nالمشارك 041,هند علي\nالمشارك 042,Omar Said\n",
        "041,هند علي\n042,Omar Said\n",
        "1\tهند علي\t041\n2\t Omar  Said\t042\n",
        "id,name,username\n041,هند علي,h\n042,Omar Said,o\n,A Teacher,teacher_previewuser\n",
    ],
)
def test_layouts(read_students, text):
    assert read_students(text) == [("041", "هند علي"), ("042", "Omar Said")]


def test_columns_can_be_named(read_students):
    text = "Matrikel,Person\n041,Jörg Weiß\n"
    assert read_students(text, id_column="matrikel", name_column="2") == [("041", "Jörg Weiß")]
    with pytest.raises(InputError, match=r'no column of student IDs.*"Matrikel", "Person"'):
        read_students(text)


def test_workbook_ids_keep_their_digits(tmp_path):
    book = openpyxl.Workbook()
    for row in [["ID", "Name"], [441203000123, "Hind"], ["0042", "Omar"]]:
        book.active.append(row)
    book.save(tmp_path / "class.xlsx")
    assert [student.id for student in load_roster(tmp_path / "class.xlsx").students] == ["441203000123", "0042"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a1,Hind\nA1,Omar", "line 3.*duplicate ID.*line 2"),
        ("41,Hind\n٤١,Omar", "duplicate ID"),
        ("41,Hind\n,Omar", "line 3.*no ID"),
        ("41,Hind\n42", "line 3.*no name"),
        ("41,Hind\nTotal,1", "summary"),
        ("41,Said, Omar", "line 2 has 3 values"),
        ('41,"Hind\n42,Omar"', "runs on"),
        ("41.0,Hind", "spreadsheet"),
        ("4412030001234560,Hind\n4412030001234570,Omar", "zeros"),
        ("41,???? ???", "lost its letters"),
        ("41," + "José Núñez".encode("cp1252").decode("cp1256"), "lost its letters"),
        ("41,#NAME?", "lost its letters"),
        ("41," + "هند علي".encode().decode("cp1252"), "lost its letters"),
        ("41," + "هند علي".encode().decode("cp1256"), "lost its letters"),
        ("41," + "هند علي".encode("cp1256").decode("cp1252"), "lost its letters"),
        *[(f"{bad},Hind", "file name") for bad in ("../x", "a/b", "a\\b", "c:x", "NUL", "com1.a", "x.", "-x")],
        ("9" * 65 + ",Hind", "too long"),
        ("", "no students"),
        pytest.param("\n".join(f"{n},Hind" for n in range(5001)), "more than 5,000", id="too many"),
    ],
)
def test_refusals(read_students, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_students("ID,Name\n" + rows)


def test_a_row_number_is_not_an_id(read_students):
    with pytest.raises(InputError, match="no column of student IDs"):
        read_students("No.,Name\n1,Hind\n2,Omar\n")
