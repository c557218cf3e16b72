"""The question bank, read and graded by Moodle's rules for cloze questions. No live Moodle is involved."""

import base64
import html
import re
from fractions import Fraction
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

from tests.assessment.helpers import (
    BACKPROP,
    ONE_EPOCH,
    PERCEPTRON,
    compute_answers,
    get_instructor_path,
    read_manifest_json,
    read_rows_by_id,
    run_homework,
)

# After the expressions in Moodle's question/type/multianswer/questiontype.php.
CHOICE = r"(=|%-?\d+%)?(.+?(?<!\\)(?<!&)(?<!&amp;)(?=[~#}]|$))(?:#(.*?(?<!\\)(?=[~}]|$)))?"
BLANK = re.compile(rf"\{{(\d*):(NUMERICAL|MULTICHOICE):({CHOICE}(?:~{CHOICE})*)\}}", re.DOTALL | re.ASCII)
STYLE = re.compile("<style>.*?</style>", re.DOTALL)
NUMBER = r"-?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
CLASSES = {
    "perceptron": PERCEPTRON,
    "backprop": BACKPROP,
    "thirds": 'rate = "1/3"\nepochs = 1\n[data]\ngate = "AND"\n[vary]',
    "verdict": 'title = "1/2 {of} <it> & $5"\n'
    + ONE_EPOCH
    + 'questions = ["steps", "boundary", "learnable"]\nfirst_row = true',
}


class Blank(NamedTuple):
    weight: int
    kind: str
    choices: list  # share, answer, feedback

    def grade_response(self, response):
        """The first answer that matches decides."""
        for share, answer, feedback in self.choices:
            if self.kind == "NUMERICAL":
                value, tolerance = re.fullmatch(rf"({NUMBER}):({NUMBER})", answer).groups()
                if abs(Fraction(response) - Fraction(value)) <= Fraction(tolerance):
                    return share, feedback
            elif response == answer:
                return share, feedback
        return 0, ""


def parse_blanks(text):
    def parse_share(mark):
        return 1 if mark == "=" else Fraction(int(mark.strip("%") or 0), 100)

    return [
        Blank(
            int(found[1] or 1),
            found[2],
            [
                (parse_share(mark), html.unescape(answer), html.unescape(feedback))
                for mark, answer, feedback in re.findall("~?" + CHOICE, found[3])
            ],
        )
        for found in BLANK.finditer(text)
    ]


def grade_blanks(blanks, responses):
    results = [blank.grade_response(response) for blank, response in zip(blanks, responses, strict=True)]
    earned = sum(blank.weight * share for blank, (share, _) in zip(blanks, results, strict=True))
    return Fraction(earned, sum(blank.weight for blank in blanks)), " ".join(words for _, words in results)


def read_questions(directory, language):
    """By the ID of the student whose variant it is."""
    root = ElementTree.parse(get_instructor_path(directory, f"moodle.{language}.xml")).getroot()
    category, *cloze = root
    assert root.tag == "quiz" and category.get("type") == "category"
    assert re.fullmatch(r"\$course\$/top/(?:[^/]|//)+", category.findtext("category/text"))
    assert {question.get("type") for question in cloze} == {"cloze"}
    owners = {student["code"]: student["id"] for student in read_manifest_json(directory)["students"]}
    return {owners[question.findtext("name/text")]: question for question in cloze}


def read_blanks(directory, id, language="en"):
    return parse_blanks(read_questions(directory, language)[id].findtext("questiontext/text"))


@pytest.fixture(scope="module")
def bank_directories(tmp_path_factory):
    directories = {name: tmp_path_factory.mktemp(name) for name in CLASSES}
    for name, directory in directories.items():
        run_homework(directory, CLASSES[name], 2, "--digits", "arabic", format="moodle")
    return directories


def test_the_grader_itself():
    blanks = parse_blanks("{1:NUMERICAL:=-0.2:0.005#ok~%0%0.8:0.005#sign} {3:MULTICHOICE:a~=b} {0.5:NUMERICAL:=1:0}")
    assert grade_blanks(blanks, ["-0.204", "a"]) == (Fraction(1, 4), "ok ")
    assert grade_blanks(blanks, ["0.8", "b"]) == (Fraction(3, 4), "sign ")


@pytest.mark.parametrize("language", ["ar", "en"])
@pytest.mark.parametrize("name", CLASSES)
def test_right_work_scores_full_marks_and_each_wrong_value_loses(bank_directories, name, language):
    directory = bank_directories[name]
    assert list(read_questions(directory, language)) == ["0101", "0102"]
    for id, row in read_rows_by_id(directory, "key.csv").items():
        blanks, own = read_blanks(directory, id, language), list(compute_answers(directory, id).values())
        verdict = [{"ar": "نعم", "en": "yes"}[language]] * ("learnable" in row)
        assert grade_blanks(blanks, own + verdict)[0] == 1
        assert grade_blanks(blanks, list(row.values())[2 : 2 + len(own)] + verdict)[0] == 1
        for blank, value in zip(blanks, own, strict=False):
            assert blank.grade_response(Fraction(value) + Fraction("0.002"))[0] == 0
        if verdict:
            assert blanks[-1].grade_response({"ar": "لا", "en": "no"}[language])[0] == 0


@pytest.mark.parametrize(
    ("name", "mistake", "language", "words"),
    [
        ("perceptron", {"rate": 1}, "en", "the learning rate is left out"),
        ("perceptron", {"rate": 1}, "ar", "إغفال معدل التعلم"),
        ("backprop", {"new_weights": True}, "en", "hidden error terms use the updated weights"),
    ],
)
def test_a_known_mistake_gets_its_feedback(bank_directories, name, mistake, language, words):
    for id in ("0101", "0102"):
        score, feedback = grade_blanks(
            read_blanks(bank_directories[name], id, language),
            compute_answers(bank_directories[name], id, **mistake).values(),
        )
        assert score < 1 and words in feedback


def test_weights_keep_the_proportions_of_the_marks(bank_directories):
    *steps, verdict = (blank.weight for blank in read_blanks(bank_directories["verdict"], "0101"))
    assert sum(steps) == 12 * verdict


@pytest.mark.parametrize("language", ["ar", "en"])
@pytest.mark.parametrize("name", CLASSES)
def test_a_question_is_whole(bank_directories, name, language):
    question = read_questions(bank_directories[name], language)["0101"]
    text = question.findtext("questiontext/text")
    # A blank that Moodle cannot parse is shown as text, with its answer.
    assert not re.search(r"\{|NUMERICAL|<input|<textarea|<script", BLANK.sub("", STYLE.sub("", text)))
    assert not any("<" in found[0] for found in BLANK.finditer(text))
    assert not any(map(BLANK.search, re.findall(r"\\\(.*?\\\)", text, re.DOTALL)))
    # A box is as wide as its longest answer.
    numerical = [blank for blank in parse_blanks(text) if blank.kind == "NUMERICAL"]
    assert len({max(len(answer.split(":")[0]) for _, answer, _ in b.choices) for b in numerical}) == 1
    for field in (question.find("questiontext"), question.find("generalfeedback")):
        content, files = field.findtext("text"), {file.get("name"): file.text for file in field.iter("file")}
        assert re.match(f'<div[^>]* lang="{language}" dir="{"rtl" if language == "ar" else "ltr"}"', content)
        assert content.count(r"\(") == content.count(r"\)") > 5
        assert files and set(re.findall(r'@@PLUGINFILE@@/([^"]+)', content)) == set(files)
        for picture in files.values():
            assert ElementTree.fromstring(base64.b64decode(picture)).tag.endswith("svg")


def test_the_general_feedback_works_the_problem(bank_directories):
    solution = read_questions(bank_directories["backprop"], "en")["0101"].findtext("generalfeedback/text")
    assert read_rows_by_id(bank_directories["backprop"], "key.csv")["0101"]["s1_L2_delta"] in solution


def test_one_problem_makes_one_question(tmp_path):
    run_homework(tmp_path, 'epochs = 1\n[data]\ngate = "AND"', 3, "--lang", "en", format="moodle")
    assert len(read_questions(tmp_path, "en")) == 1


def test_a_drawing_alone_makes_no_bank(tmp_path):
    assert "drawing" in run_homework(tmp_path, ONE_EPOCH + 'questions = ["boundary"]', format="moodle", status=2)
