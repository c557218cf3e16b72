"""The two languages have the same messages, and a user's templates can change any of them."""

import re

import pytest

import derive
from derive.document.catalog import load_catalog
from derive.document.localizer import Localizer
from derive.document.nodes import Latex
from derive.document.plain_text import extract_plain_text

STYLE = derive.Style()
ARABIC, ENGLISH = (load_catalog(language, STYLE).entries for language in ("ar", "en"))


def list_keys(entries):
    """Merge the plural forms, in which languages differ."""
    return {re.sub(r"^(count\.\w+|language\.plural)\.\w+$", r"\1", key) for key in entries}


def list_placeholders(message):
    return set(re.findall(r"\{(\w+)(?::\w+)?\}", str(message)))


def render_with_templates(directory, files, language="en"):
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(text, "utf-8")
    return derive.solve("OR").render("html", language, derive.Style(templates=directory)).decode()


def test_both_catalogs_have_the_same_keys():
    assert list_keys(ARABIC) == list_keys(ENGLISH)


def test_both_languages_use_the_same_placeholders():
    differing_keys = [key for key in ENGLISH if list_placeholders(ENGLISH[key]) != list_placeholders(ARABIC[key])]
    assert differing_keys == ["epoch.mistakes"]  # one counts the correct examples, the other the wrong ones


@pytest.mark.parametrize(
    ("count", "expected"),
    [(1, "مثال واحد"), (2, "مثالين"), (4, "4 أمثلة"), (11, "11 مثالًا"), (100, "100 مثال"), (103, "103 أمثلة")],
)
def test_arabic_nouns_agree_with_their_count(count, expected):
    assert Localizer("ar", STYLE).format_plain_message("rule.delta.task", rows=count).endswith(f"على {expected}.")


def test_arabic_ordinals_agree_with_their_noun():
    format_message = Localizer("ar", STYLE).format_plain_message
    assert format_message("heading.epoch", epoch=2) == "المحاولة الثانية"
    assert format_message("step.title", sample=2) == "المثال الثاني"
    assert format_message("heading.epoch", epoch=11) == "المحاولة رقم 11"


@pytest.mark.parametrize(
    ("language", "items", "expected"),
    [
        ("en", [Latex("a = 1"), Latex("b"), "c"], "a = 1, b and c"),
        ("ar", [Latex("a = 1"), Latex("b"), "c"], "a = 1 و\u00a0b و\u00a0c"),
        ("ar", ["قمح", "شعير", "ذرة"], "قمح وشعير وذرة"),
        ("ar", [2, 3], "2 و3"),
        ("ar", [Latex("a")], "a"),
        ("en", [], ""),
    ],
)
def test_list_has_the_conjunctions_of_its_language(language, items, expected):
    assert extract_plain_text(Localizer(language, STYLE).format_list(items)) == expected


def test_a_message_a_style_and_a_template_are_overridden(tmp_path):
    files = {
        "locales/en.toml": '[heading]\nepoch = "Pass {epoch}"',
        "custom.css": "h2 { color: teal }",
        "page.html": '{% import "blocks.html" as b %}</head>Ours{{ b.show(document.blocks, voice) }}',
    }
    html = render_with_templates(tmp_path, files)
    assert all(part in html for part in ("<h2>Pass 1</h2>", "<h2>Outcome</h2>", "color: teal", "Ours"))


def test_a_new_language_prints_its_missing_messages_in_english(tmp_path):
    html = render_with_templates(tmp_path, {"locales/fr.toml": 'heading.outcome = "Résultat"'}, "fr")
    assert 'lang="fr"' in html and "<h2>Résultat</h2>" in html and "<h2>Epoch 1</h2>" in html


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"locales/en.toml": '[heading]\nepoch = "Pass {number}"'}, "invalid placeholder {number}"),
        ({"locales/en.toml": "[heading"}, "en.toml"),
        ({"locales/en.toml": "[heading]\nepoch = 3"}, "heading.epoch"),
        ({"locales/en.toml": "[heading]\nepoch = '$\\unknown{x}$'"}, "heading.epoch"),
        ({"locales/en.toml": "[heading]\nepoch = '$x_$'"}, "heading.epoch"),
        ({"locales/en.toml": 'language.direction = "RTL"'}, '`language.direction` must be "ltr" or "rtl"'),
        ({"locales/en.toml": 'language.size = "12pt"'}, "`language.size` must be a number"),
        ({"locales/en.toml": 'language.fonts = "Amiri"'}, "`language.fonts` must be a list"),
        ({"locales/en.toml": 'language.digits = "012"'}, "`language.digits` must be ten digits"),
        ({"locales/en.toml": 'language.plural.two = "n = = 2"'}, "`language.plural` has an invalid rule"),
        ({"page.html": "\n{% if %}"}, "line 2"),
    ],
)
def test_an_invalid_override_is_named(tmp_path, files, message):
    with pytest.raises(derive.InputError, match=re.escape(message)):
        render_with_templates(tmp_path, files)
