"""The printed pages of a class: what a sheet shows, what it must not, and the files for the printer."""

import re
from pathlib import Path

import pymupdf
import pytest

import derive
from tests.assessment.helpers import (
    BACKPROP,
    ONE_EPOCH,
    PERCEPTRON,
    compute_answers,
    extract_all_content,
    extract_pdf_text,
    get_instructor_path,
    read_manifest_json,
    read_rows_by_id,
    run_homework,
    snapshot_directory,
    write_rows,
)

SEED = "918273645"
ROSTER = [{"id": "0102", "name": "رهف الوادعي"}, {"id": "0101", "name": "Lina Qasrawi"}]
EVERY_QUESTION = (
    PERCEPTRON.read_text("utf-8")
    .replace('logo = "logo.svg"', f"logo = '{PERCEPTRON.with_name('logo.svg').as_posix()}'")
    .replace('["steps", "predict"]', '["steps", "predict", "boundary", "learnable"]\nfirst_row = true')
)


@pytest.fixture(scope="module")
def backprop_class(tmp_path_factory):
    """Its answers have four decimals, so they cannot be on a sheet by chance."""
    directory = tmp_path_factory.mktemp("backprop")
    run_homework(directory, f"seed = {SEED}\n" + BACKPROP.read_text("utf-8"), 1, format="pdf,html,docx")
    return directory


@pytest.fixture(scope="module")
def perceptron_class(tmp_path_factory):
    directory = tmp_path_factory.mktemp("perceptron")
    run_homework(directory, EVERY_QUESTION, write_rows(directory / "class.csv", ROSTER), format="pdf")
    return directory


def get_sheet_path(directory, name):
    return directory / "class" / "students" / name


@pytest.mark.parametrize("kind", ["pdf", "html", "docx"])
@pytest.mark.parametrize("language", ["ar", "en"])
def test_a_sheet_holds_no_answer_and_no_seed(backprop_class, language, kind):
    row, (student,) = read_rows_by_id(backprop_class, "key.csv")["0101"], read_manifest_json(backprop_class)["students"]
    distinctive_values = {value.lstrip("-") for value in row.values() if re.fullmatch(r"-?\d\.\d{4}", value)}
    assert len(distinctive_values) > 10
    name = f"0101.{language}.{kind}"
    shown, key = (
        extract_all_content(get_sheet_path(backprop_class, name)),
        extract_all_content(get_instructor_path(backprop_class, "keys", name)),
    )
    assert all(value in key for value in distinctive_values), "the search would not find an answer"
    assert [secret for secret in (*distinctive_values, SEED, *student["answers"]) if secret in shown] == []
    assert student["code"] in shown


def test_students_holds_only_sheets(backprop_class):
    expected = {f"0101.{language}.{kind}" for language in ("ar", "en") for kind in ("pdf", "html", "docx")}
    assert set(snapshot_directory(backprop_class / "class" / "students")) == expected


def test_drawn_weights_do_not_bring_their_seed(tmp_path):
    run_homework(tmp_path, f'seed = {SEED}\nepochs = 1\n[data]\ngate = "AND"', 1, "--lang", "en", format="html")
    assert SEED not in extract_all_content(get_sheet_path(tmp_path, "0101.en.html"))


def test_a_blank_table_is_the_same_whatever_its_answers(tmp_path):
    """Short answers cannot be searched for, so the widths and marks of the cells are compared."""
    run_homework(tmp_path, ONE_EPOCH, 5, "--make", "sheets", "--lang", "en", format="html")
    tables = set()
    for path in (tmp_path / "class" / "students").iterdir():
        (table,) = re.findall(r'<table class="data answers.*?</table>', path.read_text("utf-8"), re.DOTALL)
        tables.add(re.sub(r'<td class="m">.*?</td>', "", table))
    assert len(tables) == 1


def test_a_test_rows_target_is_not_shown(tmp_path):
    assignment = 'rule = "delta"\n' + ONE_EPOCH + "[test]\ninputs = [[1, 2]]\ntargets = [0.8642]"
    assignment = assignment.replace('gate = ["AND", "OR", "NAND", "NOR"]\n', "")
    assignment += "\n[data]\ninputs = [[1, 0], [0, 1]]\ntargets = [0.5, 0.7]"
    run_homework(tmp_path, assignment, 1, "--make", "sheets", "--lang", "en", format="html")
    shown = extract_all_content(get_sheet_path(tmp_path, "0101.en.html"))
    assert 'name="p1_y"' in shown and "8642" not in shown


@pytest.mark.parametrize("language", ["ar", "en"])
def test_every_asked_value_has_an_empty_visible_field(perceptron_class, language):
    names = []
    for page in pymupdf.open(get_sheet_path(perceptron_class, f"0101.{language}.pdf")):
        assert read_manifest_json(perceptron_class)["students"][1]["code"] in page.get_text()
        for widget in page.widgets():
            assert not widget.field_value and widget.field_display == 0 and widget.field_label
            assert page.rect.contains(widget.rect) and widget.rect.width > 35
            names.append(widget.field_name)
    assert sorted(names) == sorted([*list(read_rows_by_id(perceptron_class, "key.csv")["0101"])[2:], "why"])
    assert "s2_S" in names and "s1_S" not in names


def test_a_sheet_says_what_a_student_needs(perceptron_class, backprop_class):
    path = get_sheet_path(perceptron_class, "0101.en.pdf")
    text = extract_pdf_text(path)
    for words in ("Department of Computer Science", "Neural Networks", "2027-03-14", "Lina Qasrawi", "0101"):
        assert words in text
    assert "the working (marks: 8)" in text and "The first row is solved" in text
    text = extract_pdf_text(get_sheet_path(backprop_class, "0101.en.pdf"))
    assert text.index("4 decimal places") < text.index("within 0.0002") < text.index("Train the network")


def test_arabic_can_be_copied_from_a_sheet_with_fields_for_words(perceptron_class):
    text = extract_pdf_text(get_sheet_path(perceptron_class, "0102.ar.pdf"))
    assert "الشبكات" in text and "التعليل" in text


def test_a_sheet_gives_one_rule_for_rounding(tmp_path):
    assignment = 'rate = "1/3"\nepochs = 1\n[data]\ngate = "AND"\n[vary]'
    run_homework(tmp_path, assignment, 1, "--make", "sheets", "--lang", "en", format="html")
    shown = extract_all_content(get_sheet_path(tmp_path, "0101.en.html"))
    assert "Round each value" in shown and "nothing is rounded" not in shown


def test_a_batch_sheet_does_not_ask_for_weights_after_every_step(tmp_path, perceptron_class):
    assignment = 'rule = "delta"\nupdate = "batch-sum"\n[data]\ngate = "OR"'
    run_homework(tmp_path, assignment, 1, "--make", "sheets", "--lang", "en", format="html")
    assert "after every step" not in extract_all_content(get_sheet_path(tmp_path, "0101.en.html"))
    assert "after every step" in extract_pdf_text(get_sheet_path(perceptron_class, "0101.en.pdf"))


def test_the_grids_negative_ticks_keep_their_sign(perceptron_class):
    (page,) = (p for p in pymupdf.open(get_sheet_path(perceptron_class, "0101.en.pdf")) if "Draw the" in p.get_text())
    labels = page.search_for("−0.2")[-2:]
    for label in labels:
        minus = pymupdf.Rect(label.x0, label.y0, label.x0 + 4, label.y1)
        assert not page.get_pixmap(clip=minus, dpi=200).is_unicolor
    assert len(labels) == 2


@pytest.mark.parametrize("language", ["ar", "en"])
def test_a_key_is_short_and_has_the_answers(perceptron_class, backprop_class, language):
    assert len(pymupdf.open(get_instructor_path(backprop_class, "keys", f"0101.{language}.pdf"))) <= 2
    text = extract_pdf_text(get_instructor_path(perceptron_class, "keys", f"0101.{language}.pdf")).replace("−", "-")
    assert set(compute_answers(perceptron_class, "0101").values()) <= set(text.split())


def test_a_key_lists_what_a_mistake_gives(backprop_class):
    text = extract_pdf_text(get_instructor_path(backprop_class, "keys", "0101.en.pdf")).replace("−", "-")
    seen = re.search(r"(\S+) the hidden error terms use the updated", text)[1]
    mistaken = compute_answers(backprop_class, "0101", new_weights=True)
    assert min(abs(float(seen) - float(mistaken[f"s1_L1_delta{unit}"])) for unit in (1, 2)) < 1.5e-4


@pytest.mark.parametrize("language", ["ar", "en"])
def test_joined_files_follow_the_roster_and_suit_duplex(perceptron_class, language):
    labels = ["0102 رهف الوادعي", "0101 Lina Qasrawi"]
    sheets = pymupdf.open(get_instructor_path(perceptron_class, f"all-sheets.{language}.pdf"))
    assert len(pymupdf.open(get_sheet_path(perceptron_class, f"0102.{language}.pdf"))) == 3
    assert sheets.get_toc() == [[1, labels[0], 1], [1, labels[1], 5]]
    codes = [student["code"] for student in read_manifest_json(perceptron_class)["students"]]
    owners = [[code for code in codes if code in page.get_text()] for page in sheets]
    assert owners == [codes[:1]] * 3 + [[]] + [codes[1:]] * 3 + [[]]
    assert len({tuple(page.rect) for page in sheets}) == 1
    assert not any(page.first_widget for page in sheets)
    keys = pymupdf.open(get_instructor_path(perceptron_class, f"all-keys.{language}.pdf"))
    assert keys.get_toc() == [[1, labels[0], 1], [1, labels[1], 3]] and len(keys) == 4


def test_a_student_who_left_is_not_printed(tmp_path):
    options = ("--make", "keys", "--lang", "en")
    run_homework(tmp_path, ONE_EPOCH, 2, *options, format="pdf")
    assert "1 document(s)" in run_homework(tmp_path, ONE_EPOCH, ["0102"], *options, format="pdf")
    assert pymupdf.open(get_instructor_path(tmp_path, "all-keys.en.pdf")).get_toc() == [[1, "0102 Sam Lee", 1]]


def test_solutions_stay_with_the_instructor_and_names_keep_their_direction(tmp_path):
    roster = write_rows(tmp_path / "class.csv", ROSTER)
    run_homework(tmp_path, ONE_EPOCH, roster, "--make", "solutions", format="html")
    assert not (tmp_path / "class" / "students").exists()
    for name, span in (("0102.en", '<span dir="rtl">رهف'), ("0101.ar", '<span dir="ltr">Lina')):
        assert span in get_instructor_path(tmp_path, "solutions", f"{name}.html").read_text("utf-8")


def test_a_key_names_a_time_step_as_one_formula(tmp_path):
    example_path = Path(__file__).parents[2] / "examples" / "homework-lstm.toml"
    derive.homework(example_path, copies=1, out=tmp_path, seed=1, format="md", lang="ar", jobs=1)
    (key_path,) = (tmp_path / "instructor" / "keys").iterdir()
    assert "$t = 1$" in key_path.read_text("utf-8")
