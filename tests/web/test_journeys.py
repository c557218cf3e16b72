"""The main journeys, in Chromium."""

import csv
import re
from pathlib import Path

import pytest

import derive

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror=alert(1)>"
PASTE_SCRIPT = """(input, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def find_by_id(page, element_id):
    return page.locator(f'[id="{element_id}"]')


def create_upload(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def download_file(page, selector):
    with page.expect_download() as download:
        page.locator(selector).first.click()
    return Path(download.value.path())


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def has_horizontal_overflow(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.parametrize(("language", "forward_key"), [("en", "ArrowRight"), ("ar", "ArrowLeft")])
def test_the_tutorial_and_gate_learns_once_it_has_a_bias(open_page, tmp_path, language, forward_key):
    page = open_page("/", language)
    page.click('a[href$="example=tutorial-and"]')
    counter, bias, rate = page.locator("#counter"), find_by_id(page, "key.layer.0.bias"), find_by_id(page, "key.rate")
    expect(counter).to_contain_text("1")
    assert page.get_attribute("html", "dir") == {"en": "ltr", "ar": "rtl"}[language]
    page.keyboard.press(forward_key)
    expect(page.locator("#position")).to_have_value("1")
    expect(page.locator("#lines")).to_contain_text("−0.2")  # the tutorial's second weight: 0.3 − 0.5

    bias.fill("0")
    find_by_id(page, "key.epochs").fill("")
    expect(counter).to_contain_text("32")  # 8 epochs, ending at (1.1, 0.8) and −1.5
    page.fill("#epoch", "8")
    page.press("#epoch", "Enter")
    expect(counter).to_contain_text("29")
    expect(page.locator("#figures")).to_contain_text(re.compile(r"(?=.*1\.1)(?=.*0\.8)(?=.*−1\.5)"))

    rate.fill("-1")
    expect(page.locator('[data-key="rate"] + #field-error')).to_contain_text("greater than 0")
    page.go_back()
    expect(rate).to_have_value("0.5")
    page.reload()
    expect(bias).to_have_value("0")
    expect(counter).to_contain_text("29")

    page.click("[popovertarget=downloads]")
    (tmp_path / "saved.toml").write_bytes(download_file(page, "[value=toml]").read_bytes())
    assert derive.solve(tmp_path / "saved.toml").epoch == 8


def test_a_pasted_table_is_trained_played_and_tested_on_a_phone(open_page):
    page = open_page("/simulator", viewport={"width": 360, "height": 740}, color_scheme="dark")
    find_by_id(page, "cell.data.inputs.0.0").evaluate(PASTE_SCRIPT, "a\tb\tkind\n0\t0\tlow\n3\t3\thigh\n")
    expect(page.locator("#outcome")).to_contain_text("has learned")
    page.select_option("#speed", "40")
    page.click("#play")
    expect(page.locator("#counter")).to_have_text(re.compile(r"Step (\d+) of \1$"))
    assert not has_horizontal_overflow(page)
    page.click("#tab-test")
    for column in (0, 1):
        find_by_id(page, f"cell.test.inputs.0.{column}").fill("3")
    expect(page.locator("[data-sections=test]")).to_contain_text("high")


def test_a_table_is_typed_by_keyboard(open_page):
    page = open_page("/simulator")
    find_by_id(page, "cell.data.inputs.0.0").focus()
    for first, second, target in ("000", "011", "101", "111"):
        for key in (first, "Tab", second, "Tab", target, "Enter"):
            page.keyboard.press(key)
    page.click("#tab-problem")
    expect(page.locator("#panel-problem")).to_contain_text("4 examples")
    expect(page.locator("#outcome")).to_contain_text("has learned")
    expect(page.locator("#error")).to_be_hidden()


def test_the_target_of_an_uploaded_file_is_corrected_and_its_text_stays_text(open_page):
    page = open_page("/")
    page.set_input_files("#upload", create_upload("rows.csv", f"kind,{MARKUP},c\n0,1,1\n1,5,0\n0,2,0\n1,6,1\n"))
    find_by_id(page, "column.data.1").click()
    expect(find_by_id(page, "key.data.target")).to_have_value("1")
    expect(page.locator("#outcome")).to_contain_text("has learned")
    page.click("#tab-problem")
    expect(page.locator("#panel-problem")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0


@pytest.mark.parametrize("language", ["en", "ar"])
def test_a_class_is_generated_marked_and_joined(open_page, server, language):
    name, page = f"week-{language}", open_page("/classroom", language)
    page.click('a[href$="example=homework-perceptron"]')
    find_by_id(page, "more.sheet").locator("summary").click()
    find_by_id(page, f"key.title.{language}").fill(MARKUP)
    expect(page.locator("#output h1")).to_have_text(MARKUP)
    page.click("#continue")
    page.set_input_files("#upload", create_upload("roster.csv", "id,name\n01,Amal\n02,باسم\n03,<b>Carl</b>\n"))
    expect(page.locator("#roster")).to_contain_text("<b>Carl</b>")
    page.fill("[name=directory]", name)
    page.click("#generate")
    assert download_file(page, "a[href*=all-sheets]").read_bytes().startswith(b"%PDF")

    key_path = server.directory / name / "instructor" / "key.csv"
    first_row = "\n".join(key_path.read_text("utf-8-sig").splitlines()[:2])
    page.click("#tab-marks")
    page.click("#drop-zone summary")
    page.select_option("[name=format]", "html")
    page.set_input_files("#upload", [create_upload(f"{name}.csv", first_row), create_upload("scan.pdf", "damaged")])
    expect(page.locator("#review")).to_contain_text("scan.pdf")
    find_by_id(page, "mark.override.02").fill("6.5")
    page.keyboard.press("Enter")
    expect(page.locator("#marks .score")).to_have_text(["10 / 10", "6.5 / 10", "—"])

    page.click("#tab-paper")
    page.fill("#code", page.locator("#codes option").last.get_attribute("value").lower())
    page.keyboard.press("Enter")
    expect(page.locator("#answers input").first).to_be_focused()
    answers = read_rows(key_path)[2]
    for field_name in page.locator("#answers input").evaluate_all("inputs => inputs.map(input => input.name)"):
        page.keyboard.insert_text(answers[field_name])
        page.keyboard.press("Enter")
    expect(page.locator("#answer-result .score")).to_have_text("10 / 10")
    expect(page.locator("#code")).to_be_focused()
    page.click("#answer-result [data-student]")
    expect(page.locator("#comparison tbody tr")).to_have_count(len(answers) - 2)

    # The command line continues from the same files.
    directory, roster_path = server.directory / name, server.directory / "uploads" / "roster.csv"
    derive.homework(directory.with_suffix(".toml"), roster=roster_path, out=directory, format="json", jobs=1)
    assert [row["mark"] for row in derive.mark(directory, format="json", jobs=1).rows] == ["10", "6.5", "10"]

    page.goto("/classroom")
    for checkbox in page.locator(f'[name=directories]:not([value="{name}"])').all():
        checkbox.uncheck()
    page.click("#gradebook button")
    assert [row["total"] for row in read_rows(download_file(page, "a[href*='gradebook.csv']"))] == ["100", "65", "100"]


def test_an_exam_is_built_and_its_written_question_is_marked_by_hand(open_page, server):
    page = open_page("/assignment?example=exam")
    for index in (3, 2, 1):
        find_by_id(page, f"group.question.{index}").evaluate("details => details.open = true")
        find_by_id(page, f"remove.question.{index}").click()
        expect(page.locator("[data-key=question] > details")).to_have_count(index + 1)
    find_by_id(page, "add.question").click()
    find_by_id(page, "key.question.2.text.en").fill("Define an epoch.")
    expect(page.locator("#output")).to_contain_text("Define an epoch.")
    page.click("#continue")
    page.check("[name=audience][value=copies]")
    page.fill("[name=directory]", "midterm")
    page.uncheck("[name=format][value=pdf]")
    page.check("[name=format][value=html]")
    page.click("#generate")
    page.wait_for_url("**/class?*")  # until the page has loaded, its tabs ignore clicks

    page.click("#tab-paper")
    page.fill("#code", page.locator("#codes option").first.get_attribute("value"))
    page.keyboard.press("Enter")
    page.fill("[name=student_id]", "77")
    answers = read_rows(server.directory / "midterm" / "instructor" / "key.csv")[0]
    page.locator("#answers .document input").evaluate_all("(all, a) => all.forEach(i => i.value = a[i.name])", answers)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer-result .score")).to_have_text("8 / 8")
    page.click("#tab-marks")
    for column, text in (("q2_by_hand", "3"), ("q3_by_hand", "1.5")):
        find_by_id(page, f"mark.{column}.77").fill(text)
        page.keyboard.press("Enter")
    expect(page.locator("#marks .score")).to_have_text("12.5 / 14")
