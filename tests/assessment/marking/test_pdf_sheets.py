"""Answers that arrive in filled PDF sheets, and conflicts between them."""

import io
import os
import sys
import zipfile

import pikepdf
import pymupdf
import pytest

from derive import limits
from tests.assessment.helpers import (
    INPUTS,
    compute_answers,
    extract_pdf_text,
    get_instructor_path,
    read_rows,
    snapshot_directory,
)
from tests.assessment.marking.helpers import (
    compute_slipped_answers,
    edit_marks,
    fill_sheet,
    is_one_slip,
    read_column,
    read_issues,
    run_mark,
    scan_sheet,
    write_answers,
    write_bytes,
    write_zip,
)

ARABIC = str.maketrans("0123456789.-", "٠١٢٣٤٥٦٧٨٩٫−")
SALMA, ANAS = "سلمى الغيداني_7301_assignsubmission_file", "أنس أبو سديرة_7302_assignsubmission_file"


def fill_correctly(directory, id, **fields):
    return fill_sheet(directory, id, compute_answers(directory, id) | fields)


def list_feedback_members(directory):
    with zipfile.ZipFile(get_instructor_path(directory, "upload", "moodle-feedback.zip")) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_moodle_round_trip(printed_class):
    arabic = {name: text.translate(ARABIC) for name, text in compute_answers(printed_class, "7301").items()}
    members = {
        f"{SALMA}/7302.pdf": fill_sheet(printed_class, "7301", arabic, "ar"),
        f"{ANAS}/work.pdf": fill_correctly(printed_class, "7302", s4_b="7.77"),
        "__MACOSX/._work.pdf": b"",
    }
    worksheet = INPUTS / "roster-moodle-worksheet.csv"
    output = run_mark(printed_class, write_zip(printed_class / "all.zip", members), "--grades", worksheet, format="pdf")
    marks = read_column(printed_class)
    assert marks["7301"] == "12" and is_one_slip(marks["7302"]) and read_issues(printed_class) == []
    assert "worksheet before the feedback" in output and "fresh worksheet" in output
    grades = [row["Grade"] for row in read_rows(get_instructor_path(printed_class, "upload", worksheet.name))]
    assert list(map(float, grades)) == pytest.approx([10, float(marks["7302"]) / 1.2], abs=0.0051)
    pages = list_feedback_members(printed_class)
    assert list(pages) == [f"{SALMA}/feedback.ar.pdf", f"{ANAS}/feedback.en.pdf"]
    text = pymupdf.open(stream=pages[f"{ANAS}/feedback.en.pdf"])[0].get_text()
    assert marks["7302"] in text and "7.77" in text
    assert "Marked: 2 of 2" in extract_pdf_text(get_instructor_path(printed_class, "report.en.pdf"))


def test_unreadable_files_are_listed_and_the_rest_are_marked(printed_class, monkeypatch):
    content = fill_correctly(printed_class, "7302")
    stranger = pymupdf.open(stream=content)
    stranger.set_metadata({"keywords": "AAAA-AAAA"})
    locked = pymupdf.open(stream=content).tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="x")
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", 10**6)
    cases = {
        "scan.pdf": (scan_sheet(content), "a scan"),
        "flat.pdf": (fill_sheet(printed_class, "7302", {"s1_S": "1"}, flatten=True), "flattened"),
        "start.pdf": (content[:900], "damaged"),
        "most.pdf": (content[: len(content) * 98 // 100], "damaged"),
        "locked.pdf": (locked, "locked"),
        "nothing.pdf": (b"", "damaged"),
        "unfilled.pdf": (fill_sheet(printed_class, "7302", {}), "empty"),
        "other.pdf": (stranger.tobytes(), "no code"),
        "photo.jpg": (b"\xff\xd8\xff", "not a filled PDF"),
        "marks.csv": (get_instructor_path(printed_class, "key.csv").read_bytes(), "not a filled PDF"),
        "broken.zip": (b"PK", "damaged"),
        "huge.pdf": (content + bytes(10**6), "too large"),
    }
    for name, (case_content, _) in cases.items():
        write_bytes(printed_class / "in" / name, case_content)
    write_bytes(printed_class / "in" / "z.pdf", fill_correctly(printed_class, "7301"))
    for _ in range(2):
        output = run_mark(printed_class, printed_class / "in")
        assert read_column(printed_class, "status") == {"7301": "marked", "7302": "on paper"}
        rows = read_rows(get_instructor_path(printed_class, "on-paper.csv"))
        reasons = {row["file"]: row["reason"] for row in rows}
        assert len(rows) == len(cases)
        for name, (_, reason) in cases.items():
            assert reason in reasons[str(printed_class / "in" / name)] and name in output


def test_a_sheet_without_metadata_is_matched_by_its_printed_code(printed_class):
    with pikepdf.open(io.BytesIO(fill_correctly(printed_class, "7301"))) as pdf:
        del pdf.docinfo
        pdf.save(printed_class / "a.pdf", encryption=pikepdf.Encryption(owner="x", user=""))
    run_mark(printed_class, printed_class / "a.pdf")
    assert read_column(printed_class)["7301"] == "12"


@pytest.mark.parametrize(
    "name",
    [
        "أنس_7302_assignsubmission_file/scan.pdf",
        "HW1_7302_attempt_2027.pdf",
        "أبوسديرةأنس_LATE_55_9001_scan.pdf",
        "7302/scan.pdf",
    ],
)
def test_a_scan_is_traced_to_its_sender(printed_class, name):
    archive = write_zip(printed_class / "all.zip", {name: scan_sheet(fill_sheet(printed_class, "7302", {}))})
    run_mark(printed_class, archive)
    assert read_column(printed_class, "status") == {"7301": "missing", "7302": "on paper"}
    empty_row = dict.fromkeys(compute_answers(printed_class, "7302"), "")
    run_mark(printed_class, write_answers(printed_class, {"7302": empty_row}))
    assert read_column(printed_class)["7302"] == ""
    edit_marks(printed_class, override={"7302": "9"})
    run_mark(printed_class, archive)
    assert read_column(printed_class)["7302"] == "9" and read_issues(printed_class) == []


def test_of_two_different_sheets_neither_is_chosen(printed_class):
    directory = printed_class / "in"
    first = write_bytes(directory / "a.pdf", fill_correctly(printed_class, "7301"))
    write_bytes(directory / "b.pdf", fill_correctly(printed_class, "7301", s4_b="7.77"))
    for name in "cd":
        write_bytes(directory / f"{name}.pdf", fill_correctly(printed_class, "7302"))
    run_mark(printed_class, directory)
    assert read_column(printed_class) == {"7301": "", "7302": "12"}
    assert [id for id, _ in read_issues(printed_class)] == ["7301", "7301", "7302"]
    for path in (first, directory):
        run_mark(printed_class, path)
        assert read_column(printed_class)["7301"] == "12"
        assert [id for id, _ in read_issues(printed_class)] == ["7302"]


@pytest.mark.parametrize(
    "name",
    [
        f"{ANAS}/a.pdf",
        f"{ANAS}/{SALMA}/a.pdf",
        "Participant_7302_assignsubmission_file/a.pdf",
        "أنس أبو سديرة_99_assignsubmission_file_a.pdf",
        "أبوسديرةأنس_55_9001_a.pdf",
        "HW1_7302_attempt_2027-01-05_a.pdf",
        "7302/a.pdf",
    ],
)
def test_a_sheet_from_a_classmate_never_replaces_the_owner_s_mark(printed_class, name):
    run_mark(printed_class, write_bytes(printed_class / "own.pdf", fill_correctly(printed_class, "7301")))
    archive = write_zip(printed_class / "all.zip", {name: fill_correctly(printed_class, "7301", s1_S="9")})
    assert "classmate, 7301" in run_mark(printed_class, archive)
    assert read_column(printed_class) == {"7301": "12", "7302": ""}
    assert [id for id, _ in read_issues(printed_class)] == ["7302"]


@pytest.mark.parametrize(
    ("name", "is_held"),
    [("late/7301.en.pdf", True), ("own.pdf", False), ("7301/a.pdf", False), (f"{SALMA}/a.pdf", False)],
)
def test_a_sheet_of_an_unknown_sender_never_lowers_a_mark(printed_class, name, is_held):
    first_sheet = fill_correctly(printed_class, "7301", s4_b="7.77")
    first_path = write_bytes(printed_class / "first.pdf", first_sheet)
    run_mark(printed_class, first_path)
    run_mark(printed_class, write_bytes(printed_class / "own.pdf", fill_correctly(printed_class, "7301")))
    run_mark(printed_class, first_path)
    assert read_column(printed_class)["7301"] == "12" and read_issues(printed_class) == []
    path = write_bytes(printed_class / name, fill_correctly(printed_class, "7301", s4_b="8.88"))
    for _ in range(2):
        run_mark(printed_class, path)
        assert (read_column(printed_class)["7301"] == "12") == is_held
        assert ["who sent it" in reason for _, reason in read_issues(printed_class)] == [True] * is_held
    run_mark(printed_class, path, "--replace")
    assert is_one_slip(read_column(printed_class)["7301"]) and read_issues(printed_class) == []


def test_the_owner_s_sheet_counts_beside_a_classmate_s_in_one_batch(printed_class):
    members = {
        f"{ANAS}/a.pdf": fill_correctly(printed_class, "7301", s1_S="9"),
        "Unknown Person_5_assignsubmission_file/a.pdf": fill_correctly(printed_class, "7301", s1_S="8"),
        f"{SALMA}/a.pdf": fill_correctly(printed_class, "7301"),
    }
    run_mark(printed_class, write_zip(printed_class / "all.zip", members), "--lang", "en", format="html")
    assert read_column(printed_class) == {"7301": "12", "7302": ""}
    assert [id for id, _ in read_issues(printed_class)] == ["", "7302"]
    assert list(list_feedback_members(printed_class)) == [f"{SALMA}/feedback.en.html"]


def test_an_unknown_account_with_two_students_sheets_is_held(printed_class):
    members = {f"X Y_5_assignsubmission_file/{id}.pdf": fill_correctly(printed_class, id) for id in ("7301", "7302")}
    assert "several students" in run_mark(printed_class, write_zip(printed_class / "all.zip", members))
    assert read_column(printed_class) == {"7301": "", "7302": ""}


def test_an_ordinary_name_with_numbers_names_no_sender(printed_class):
    members = {f"hw_3_2027_{id}.pdf": fill_correctly(printed_class, id) for id in ("7301", "7302")}
    run_mark(printed_class, write_zip(printed_class / "all.zip", members))
    assert read_column(printed_class) == {"7301": "12", "7302": "12"}


@pytest.mark.parametrize("limit", ["ZIP_MEMBERS", "ZIP_BYTES"])
def test_a_zip_is_bounded(small_class, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    before = snapshot_directory(small_class / "class")
    archive = write_zip(small_class / "all.zip", dict.fromkeys("abc", b"x"))
    assert "limit" in run_mark(small_class, archive, status=2)
    assert snapshot_directory(small_class / "class") == before
    write_bytes(small_class / "in" / "one.zip", archive.read_bytes())
    assert "too large" in run_mark(small_class, small_class / "in")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_an_undecodable_file_name_is_accepted(printed_class):
    name = os.fsdecode("ورقتي.pdf".encode("cp1256"))
    write_bytes(printed_class / "in" / name, fill_correctly(printed_class, "7301"))
    run_mark(printed_class, printed_class / "in")
    assert read_column(printed_class)["7301"] == "12"


def test_a_version_belongs_to_the_typed_id(printed_versions):
    directory = printed_versions
    write_bytes(directory / "in" / "1.pdf", fill_correctly(directory, "B", student_id="٠٧٧", student_name="رنا"))
    write_bytes(directory / "in" / "2.pdf", fill_correctly(directory, "B"))
    table = write_answers(directory, {"078": {"version": "a", **compute_slipped_answers(directory, "A")}})
    assert "without the student's ID" in run_mark(directory, directory / "in", table)
    marks = read_column(directory)
    assert list(marks) == ["077", "078"] and marks["077"] == "12" and is_one_slip(marks["078"])
    assert read_column(directory, "name")["077"] == "رنا"


@pytest.mark.parametrize(
    ("version", "name", "is_replaced"),
    [("A", "Sam Lee", False), ("A", "", False), ("B", "Rana Haddad", False), ("A", "rana haddad", True)],
)
def test_another_s_id_on_a_version_never_replaces_their_mark(printed_versions, version, name, is_replaced):
    directory = printed_versions
    own_sheet = fill_correctly(directory, "A", student_id="077", student_name="Rana Haddad")
    run_mark(directory, write_bytes(directory / "1.pdf", own_sheet))
    later_sheet = fill_correctly(directory, version, student_id="77", student_name=name, s4_b="7.77")
    run_mark(directory, write_bytes(directory / "2.pdf", later_sheet))
    assert is_one_slip(read_column(directory)["077"]) == is_replaced
    assert len(read_issues(directory)) == (not is_replaced)
    run_mark(directory, directory / "2.pdf", "--replace")
    assert is_one_slip(read_column(directory)["077"]) and read_issues(directory) == []
