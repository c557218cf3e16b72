"""The HTML in an offline Chromium."""

import shutil
from pathlib import Path

import pymupdf
import pytest
from playwright.sync_api import sync_playwright

import derive
from derive.document import nodes
from derive.writers.html.writer import write_document
from tests.writers.sample_tree import MARKUP_TEXT, WORDS, create_document, create_localizer, create_step

EXAMPLES = Path(__file__).parents[2] / "examples"
VERSION_0_1_TEMPLATES = Path(__file__).parent / "templates_0_1"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

# Counts the minus signs before a digit, and those of them that are drawn to its right.
COUNT_MINUS_SIGNS = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
    const getLeft = (node, i) => (range.setStart(node, i), range.setEnd(node, i + 1), range.getBoundingClientRect().x);
    let total = 0, reversed = 0;
    while (walker.nextNode())
        for (const {index} of walker.currentNode.data.matchAll(/−[0-9٠-٩]/g)) {
            total++;
            reversed += getLeft(walker.currentNode, index) > getLeft(walker.currentNode, index + 1);
        }
    return [total, reversed];
}"""
# Returns the box of the last occurrence of a text.
FIND_TEXT_BOX = """text => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
    while (walker.nextNode()) {
        const node = walker.currentNode, index = node.data.lastIndexOf(text);
        if (index >= 0) range.setStart(node, index), range.setEnd(node, index + text.length);
    }
    return range.getBoundingClientRect().toJSON();
}"""


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE_FLAGS)


@pytest.fixture
def page(browser):
    with browser.new_page(offline=True) as new_page:
        yield new_page


def load_html(page, html, width=1000):
    """Show `html`, and return the names of the fonts that it loaded."""
    page.set_viewport_size({"width": width, "height": 740})
    page.set_content(html.decode())
    return page.evaluate("document.fonts.ready.then(s => [...s].filter(f => f.status == 'loaded').map(f => f.family))")


@pytest.mark.parametrize(
    ("example", "language", "digits"),
    [("tutorial-and", "ar", "arabic"), ("paper-backprop", "ar", "western"), ("paper-backprop", "en", "western")],
)
def test_a_page_is_self_contained_and_fits_a_phone(page, example, language, digits):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    html = derive.solve(EXAMPLES / f"{example}.toml").render("html", language, derive.Style(digits=digits))
    font_names = {name.strip('"') for name in load_html(page, html, 360)}
    assert [url for url in urls if not url.startswith("data:")] == []
    assert {"Derive Math", "Amiri" if language == "ar" else "STIX Two Text"} <= font_names
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    minus_count, reversed_count = page.evaluate(COUNT_MINUS_SIGNS)
    assert minus_count > 10 and reversed_count == 0


@pytest.mark.parametrize(("width", "templates"), [(360, None), (1920, None), (1000, VERSION_0_1_TEMPLATES)])
def test_a_result_follows_the_last_term_and_brackets_enclose_a_matrix(page, width, templates):
    load_html(page, write_document(create_document(WORDS["ar"]), create_localizer("ar", templates=templates)), width)
    last_term, result = (page.evaluate(FIND_TEXT_BOX, text) for text in ("5.1", "24.0975"))
    is_on_same_line = abs(result["y"] - last_term["y"]) < 3
    assert result["x"] > last_term["x"] if is_on_same_line else result["y"] > last_term["y"]
    bracket, matrix = (page.locator(selector).first.bounding_box() for selector in (".fence.round", ".bmatrix"))
    assert bracket["height"] == pytest.approx(matrix["height"], abs=3)
    assert page.locator("input, textarea").count() == 3 and page.locator("img").count() == 1


def test_printed_slides_have_one_step_each(page):
    text = (nodes.Text("Step"),)
    load_html(page, write_document(nodes.Document(text, [create_step(text)] * 3), create_localizer(paper="slide")))
    pdf = pymupdf.open(stream=page.pdf(prefer_css_page_size=True))
    assert pdf[0].rect.width / pdf[0].rect.height == pytest.approx(16 / 9, abs=0.01)
    assert [count for slide in pdf if (count := slide.get_text().count("0.2"))] == [1, 1, 1]


def test_markup_in_text_stays_text(page):
    load_html(page, write_document(create_document(MARKUP_TEXT), create_localizer()))
    assert page.locator("#injected").count() == 0
    assert page.title() == page.inner_text("h1") == MARKUP_TEXT.removesuffix("\x07")
