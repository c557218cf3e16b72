"""Render the pages. They need no worker process; their scripts request the rest."""

import re
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from derive.bundled_examples import Example, list_examples
from derive.document.catalog import list_languages
from derive.document.style import Digits, Paper, Style
from derive.output_files import OUTPUT_FORMATS
from derive.registry import RULE_NAMES
from derive.tabular.gates import GATES
from derive.web.rendering import TaskContext
from derive.writers.html.writer import render_stylesheet

PAGE_NAMES = frozendict(
    {
        "/": "gallery",
        "/simulator": "simulator",
        "/classroom": "classroom",
        "/assignment": "assignment",
        "/class": "class",
    }
)
_LANGUAGE_COOKIE = "derive-language"
_COOKIE_SECONDS = 365 * 24 * 3600


class ExampleCard(NamedTuple):
    name: str
    rule: str
    title: str
    is_assignment: bool


def select_language(request: Request) -> str:
    """Select the language of the query, else of the cookie, else the browser's preference."""
    preferences = re.findall(r"(?:^|,)\s*([a-z]+)", request.headers.get("accept-language", ""))
    languages = list_languages(Style())
    candidates = (request.query_params.get("lang"), request.cookies.get(_LANGUAGE_COOKIE), *preferences)
    return next((language for language in candidates if language in languages), "en")


def _create_context(request: Request) -> TaskContext:
    return TaskContext(request.app.state.workspace, select_language(request))


def _create_card(example: Example, context: TaskContext) -> ExampleCard:
    title = context.find_message(f"web.example.{example.name}", default=example.summary)
    match = re.search(r'^rule = "(\w+)"', example.text, re.MULTILINE)
    return ExampleCard(example.name, match[1] if match else RULE_NAMES[0], title, example.is_assignment)


def list_example_cards(context: TaskContext) -> list[ExampleCard]:
    """List the examples in the order of their rules, with each rule's own example first."""
    cards = [_create_card(example, context) for example in list_examples().values()]
    return sorted(
        cards,
        key=lambda card: (RULE_NAMES.index(card.rule), card.name.removeprefix("homework-") not in (card.rule, "exam")),
    )


def render_page(name: str, request: Request) -> Response:
    context = _create_context(request)
    entries = context.localizer.catalog.entries
    messages = {key.removeprefix("web.script."): entries[key] for key in entries if key.startswith("web.script.")}
    languages = {
        language: TaskContext(context.workspace, language).format_message("language_name")
        for language in list_languages(Style())
    }
    html = context.render_template(
        f"{name}.html",
        page=name,
        messages=messages,
        languages=languages,
        examples=list_example_cards(context),
        choices={"gate": list(GATES), "format": OUTPUT_FORMATS, "paper": list(Paper), "digits": list(Digits)},
    )
    response = HTMLResponse(html)
    if "lang" in request.query_params:
        response.set_cookie(_LANGUAGE_COOKIE, context.language, _COOKIE_SECONDS, samesite="strict")
    return response


def render_document_stylesheet(request: Request) -> Response:
    """Nest the documents' stylesheet, so that it applies only inside `.document`."""
    return Response(f".document {{{render_stylesheet(_create_context(request).localizer)}}}", media_type="text/css")
