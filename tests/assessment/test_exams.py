"""Papers of several questions, the instructor's own words, closed books and booklets."""

import re
import shutil
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import derive
from derive.assessment.assignment.prose import parse_prose
from derive.assessment.homework_api import preview_sheet
from derive.document.nodes import (
    Direction,
    DisplayMath,
    Heading,
    Math,
    Picture,
    Text,
    WritingSpace,
    walk_blocks,
)
from derive.document.plain_text import extract_plain_text
from tests.assessment.helpers import (
    BACKPROP,
    ONE_EPOCH,
    ROOT,
    compute_values,
    extract_all_content,
    get_instructor_path,
    list_ids,
    read_manifest_json,
    read_problem,
    read_rows_by_id,
    run_homework,
)

EXAMPLE = ROOT / "examples" / "exam.toml"
FORMATS = ("pdf", "html", "docx", "tex", "md")
EXAM = """
title = "Midterm"
[sheet]
formulas = false
instructions = "Ninety minutes"
[[question]]
file = "questions/gate.toml"
marks = 6
[[question]]
file = "questions/backprop.toml"
text = 'Mind $w_1$ <b>&{x} #v(1) *a* 50% \\input{y}'
picture = "logo.svg"
[[question]]
text = { ar = "لماذا؟", en = "Why so?" }
answer = "Zebracrossing"
marks = 4
"""


def write_exam(directory, text=EXAM):
    (directory / "questions").mkdir()
    gate = ONE_EPOCH + 'questions = ["steps", "predict"]\n[test]\ninputs = [[0.5, 1]]'
    (directory / "questions" / "gate.toml").write_text(gate.replace("steps = 12", "steps = 10"), "utf-8")
    shutil.copy(BACKPROP, directory / "questions" / "backprop.toml")
    shutil.copy(ROOT / "examples" / "logo.svg", directory)
    (directory / "exam.toml").write_text(text, "utf-8")
    return directory / "exam.toml"


@pytest.fixture(scope="module")
def exam_class(tmp_path_factory):
    directory = tmp_path_factory.mktemp("exam")
    run_homework(directory, write_exam(directory), 1, format=",".join((*FORMATS, "moodle")))
    run_homework(directory, directory / "exam.toml", 2)
    return directory


def list_headings(document, level):
    blocks = walk_blocks(document.blocks)
    return [extract_plain_text(block.text) for block in blocks if isinstance(block, Heading) and block.level == level]


def test_each_question_varies_and_has_its_own_columns(exam_class):
    key = read_rows_by_id(exam_class, "key.csv")
    assert list(key) == list_ids(2)
    for number, tolerance in ((1, 0), (2, 3e-4)):
        rows = {id: {n[3:]: v for n, v in row.items() if n.startswith(f"q{number}_")} for id, row in key.items()}
        assert len({tuple(row.values()) for row in rows.values()}) == 2
        for id, row in rows.items():
            values = compute_values(read_problem(exam_class, f"{id}.q{number}"))
            assert all(abs(Fraction(text) - values[name]) <= tolerance for name, text in row.items())
    assert list(key["0101"])[:3] == ["id", "name", "q1_s1_S"]


def test_parts_keep_their_proportions(exam_class):
    marks = [question["marks"] for question in read_manifest_json(exam_class)["questions"]]
    assert marks == [{"steps": "5", "predict": "1"}, {"steps": "10"}, {"written": "4"}]


def test_a_paper_has_one_name_box_numbered_questions_and_room(exam_class):
    document = preview_sheet(exam_class / "exam.toml")
    headings = list_headings(document, 2)
    assert [re.fullmatch(r"Question (\d).*\(marks: (\d+)\)", text).groups() for text in headings] == [
        ("1", "6"),
        ("2", "10"),
        ("3", "4"),
    ]
    name_box = {extract_plain_text(term): text for term, text in document.blocks[0].blocks[0].entries}
    assert extract_plain_text(name_box["Marks"]) == "20"
    block_types = [type(block) for block in walk_blocks(document.blocks)]
    assert (block_types.count(WritingSpace), block_types.count(Picture)) == (2, 1)  # the third has a box
    page = (exam_class / "class" / "students" / "0101.en.html").read_text("utf-8")
    fields = re.findall(r'<(?:input|textarea)[^>]* name="(\w+)"', page)
    assert sorted(fields) == sorted([*list(read_rows_by_id(exam_class, "key.csv")["0101"])[2:], "q3_answer"])


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("language", ["ar", "en"])
def test_no_answer_or_formula_reaches_a_closed_book_paper(exam_class, language, extension):
    row, name = read_rows_by_id(exam_class, "key.csv")["0101"], f"0101.{language}.{extension}"
    secrets = {"Zebracrossing", *(value.lstrip("-") for value in row.values() if re.fullmatch(r"-?\d\.\d{4}", value))}
    sheet, key = (extract_all_content(exam_class / "class" / path / name) for path in ("students", "instructor/keys"))
    assert len(secrets) > 10 and all(secret in key for secret in secrets)
    assert [secret for secret in secrets if secret in sheet] == []
    assert not re.search(r"[∑Σ←∂]|\\sum|\\leftarrow|\\gets|\\partial", sheet)


def list_formulas(document):
    return set(re.findall(r"Math\(latex='(.*?)'\)", repr(document.blocks)))


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("homework-*.toml")), ids=lambda path: path.stem)
def test_a_closed_book_states_no_rule_in_any_family(path):
    """A rule relates several symbols, while a given value or a convention has one symbol on its right at most."""
    sheets = [
        preview_sheet({"sheet": {"formulas": is_open}, "question": [{"file": str(path)}]}) for is_open in (True, False)
    ]
    rule_pattern = re.compile(
        r"(?:=|\\\\leftarrow|\\\\gets).*(?:\\\\sum|\\\\eta|\\\\partial|[a-zA-Z]_.*[-+].*[a-zA-Z]_)"
    )
    open_rules, closed_rules = ([f for f in list_formulas(sheet) if rule_pattern.search(f)] for sheet in sheets)
    # The nodes of a computation graph are its statement.
    assert [formula for formula in closed_rules if path.stem != "homework-graph" or "partial" in formula] == []
    assert len(open_rules) >= len(closed_rules) and list_formulas(sheets[0]) > list_formulas(sheets[1])


@pytest.mark.parametrize("extension", ["pdf", "html", "docx"])
def test_the_instructors_words_stay_text(exam_class, extension):
    path = exam_class / "class" / "students" / f"0101.en.{extension}"
    assert r"&{x} #v(1) *a* 50% \input{y}" in extract_all_content(path).replace("&amp;", "&")
    assert extension != "html" or "&lt;b&gt;" in path.read_text("utf-8")


def test_prose_has_formulas_prices_and_a_direction_for_each_line():
    english, display, arabic = parse_prose("Pay $5 or $10, \\$x\\$, for $w_1$.\n$$ a = b $$\n$x$ هو المدخل")
    assert english.text == (Text("Pay $5 or $10, $x$, for ", "ltr"), Math("w_1"), Text(".", "ltr"))
    assert display == DisplayMath("a = b")
    assert (english.direction, arabic.direction) == (Direction.LTR, Direction.RTL)


def test_own_text_can_replace_the_statement():
    keys = {"epochs": 1, "data": {"inputs": [[0, 1], [1, 0]], "targets": [0, 1]}}
    sheets = [preview_sheet(keys | {"sheet": {"text": "See page 9.", "statement": flag}}) for flag in (True, False)]
    assert all(sheet.blocks[2].text == (Text("See page 9.", "ltr"),) for sheet in sheets)
    assert ["The network has" in repr(sheet) for sheet in sheets] == [True, False]


def test_the_bank_has_a_category_for_each_question(exam_class):
    root = ElementTree.parse(get_instructor_path(exam_class, "moodle.en.xml")).getroot()
    entries = [entry.findtext("category/text") or entry.get("type") for entry in root]
    first, second, third = (f"$course$/top/Midterm/Question {number}" for number in (1, 2, 3))
    assert entries[1:] == [first, *["cloze"] * 2, second, *["cloze"] * 2, third, "essay"]
    assert all("Ninety minutes" in text.text for text in root.iterfind("question/questiontext/text"))
    essay = root[-1]
    assert "Zebracrossing" in essay.findtext("graderinfo/text")
    assert "Zebracrossing" not in essay.findtext("questiontext/text")
    assert Fraction(essay.findtext("defaultgrade")) == 4


@pytest.mark.parametrize(
    ("old", "new", "message", "key_path"),
    [
        ("marks = 6", "rate = -1", r"exam.toml: question 1: \S*gate.toml: rate", ("question", 0, "rate")),
        ("marks = 6", "marks = 0", "exam.toml: question 1: marks", ("question", 0, "marks")),
        ("backprop.toml", "none.toml", r"question 2: \S*none.toml", ("question", 1)),
        ("questions/backprop.toml", "exam.toml", "question 2: .*an exam itself", ("question", 1)),
        ("$w_1$", r"$\nosuch$", "question 2: text: the formula.*nosuch", ("question", 1, "text")),
        ('"logo.svg"', '"exam.toml"', "question 2: picture: .*PNG", ("question", 1, "picture")),
        ("marks = 6", "statement = false", r"question 1: statement: with \[vary\]", ("question", 0, "statement")),
        ("marks = 4", "", "question 3: marks", ("question", 2, "marks")),
        ("answer =", "anwser =", 'question 3: .*Did you mean "answer"', ("question", 2)),
        ("Why so?", r"$\theta$", "question 3: text: .*single quotes", ("question", 2, "text")),
        ('title = "Midterm"', "rate = 1", r"exam.toml: unknown key .*\[\[question\]\]", ()),
        (
            "marks = 6",
            'vary = { gate = ["OR"], updates = 9 }',
            r"question 1: \S*gate.toml: vary",
            ("question", 0, "vary"),
        ),
    ],
)
def test_an_error_names_the_question_and_its_file(tmp_path, old, new, message, key_path):
    with pytest.raises(derive.InputError, match=message) as caught:
        derive.homework(write_exam(tmp_path, EXAM.replace(old, new)), copies=2, out=tmp_path / "class", format="json")
    assert caught.value.key_path == key_path
    assert not (tmp_path / "class").exists()


def test_an_edit_to_a_questions_file_or_wording_is_detected(tmp_path):
    path = write_exam(tmp_path)
    run_homework(tmp_path, path, 1)
    path.write_text(EXAM.replace("Why so?", "Why?"), "utf-8")
    assert "--reword" in run_homework(tmp_path, path, 1, status=2)
    run_homework(tmp_path, path, 1, "--reword")
    (tmp_path / "questions" / "gate.toml").write_text(ONE_EPOCH, "utf-8")
    assert "Undo the edit" in run_homework(tmp_path, path, 1, "--reword", status=2)


def test_the_example_has_four_families_and_distinct_versions_and_runs_in_workers(tmp_path):
    arguments = ["--copies", "2", "--seed", "1", "--lang", "en", "--format", "html,moodle", "--jobs", "2"]
    subprocess.run(
        [sys.executable, "-m", "derive", "homework", EXAMPLE, *arguments, "-o", tmp_path / "class"], check=True
    )
    rules = [read_problem(tmp_path, f"A.q{number}")["rule"] for number in range(1, 5)]
    assert rules == ["perceptron", "hopfield", "kohonen", "graph"]
    first, second = read_manifest_json(tmp_path)["students"]
    assert [a != b for a, b in zip(first["problems"], second["problems"], strict=True)] == [True] * 4 + [False]


def test_a_booklet_has_problems_then_answers_then_solutions_and_avoids_the_exam(exam_class, tmp_path):
    options = ("--copies", 2, "--make", "booklet", "--lang", "en", "--avoid", exam_class / "class")
    run_homework(tmp_path, exam_class / "exam.toml", None, *options, format="html")
    assert not read_manifest_json(tmp_path)["problems"].keys() & read_manifest_json(exam_class)["problems"].keys()
    assert not (tmp_path / "class" / "students").exists()
    page = extract_all_content(get_instructor_path(tmp_path, "booklet.en.html"))
    _, problems, answers, solutions = re.split("<h2", page)[-4:]
    assert "Why so?" not in page
    assert all(re.findall(r"Problem (\d)", part) == list("1234") for part in (problems, answers, solutions))
    for row in read_rows_by_id(tmp_path, "key.csv").values():
        weight = row["q2_s1_L2_w1"].lstrip("-")
        assert (weight in problems, weight in answers, weight in solutions) == (False, True, True)


def test_a_booklet_past_the_limit_is_refused(tmp_path):
    options = ("--copies", 101, "--make", "booklet")
    assert "the limit is 100" in run_homework(tmp_path, ONE_EPOCH, None, *options, format="html", status=2)


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0", b"\xff\xd8\xff", b"<svg <", b"<html/>"])
def test_a_damaged_picture_is_refused(tmp_path, content):
    (tmp_path / "picture").write_bytes(content)
    assert "undamaged" in run_homework(tmp_path, ONE_EPOCH + 'picture = "picture"', status=2)


def test_a_written_questions_box_counts_towards_its_space():
    sheets = [preview_sheet({"question": [{"text": "Why?", "marks": 1, "space": space}]}) for space in (3, 10)]
    heights = [[block.height for block in sheet.blocks if isinstance(block, WritingSpace)] for sheet in sheets]
    assert heights == [[], [pytest.approx(10 / 2.54 * 72 - 90, abs=0.5)]]
