"""The options of every command that writes documents."""

import os
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Any

import click

from derive.document.style import Digits, Paper, PdfEngine, Style

type Command = Callable[..., Any]

_MAX_JOBS = 60  # Windows waits on no more processes
PATH = click.Path(path_type=Path)
output_directory = click.option(
    "--out", "-o", type=PATH, default="output", show_default=True, metavar="DIR", help="The output directory."
)


def _create_choice(choices: type[StrEnum]) -> click.Choice[str]:
    return click.Choice(list(map(str, choices)), case_sensitive=False)


def add_document_options(formats: str, lang: str | None = "ar,en") -> Callable[[Command], Command]:
    """Add the options that reach the command as `lang`, `format`, `style` and `jobs`."""
    options = [
        click.option("--lang", default=lang, show_default=True, metavar="LIST", help="ar, en or both."),
        click.option("--format", default="pdf", show_default=True, metavar="LIST", help=f"Any of {formats}."),
        click.option(
            "--paper", type=_create_choice(Paper), default=str(Paper.A4), show_default=True, help="The page size."
        ),
        click.option(
            "--digits",
            type=_create_choice(Digits),
            default=str(Digits.WESTERN),
            show_default=True,
            help="arabic prints Arabic-Indic digits in Arabic documents; comma prints 0,5 for 0.5.",
        ),
        click.option(
            "--pdf-engine",
            type=_create_choice(PdfEngine),
            help="[default: typst, or weasyprint for HTML or CSS templates]",
        ),
        click.option("--templates", type=PATH, metavar="DIR", help="Your own templates, styles or sentences."),
        click.option("--word-template", type=PATH, metavar="DOCX", help="Styles for --format docx."),
        click.option(
            "--jobs", type=click.IntRange(1, _MAX_JOBS), metavar="N", help="Worker processes. [default: all cores]"
        ),
    ]

    def decorate_command(command: Command) -> Command:
        @wraps(command)
        def call_with_style(jobs: int | None, **arguments: Any) -> Any:
            style = Style(
                **{key: arguments.pop(key) for key in ("paper", "digits", "templates", "word_template", "pdf_engine")}
            )
            return command(style=style, jobs=jobs or min(os.process_cpu_count() or 1, _MAX_JOBS), **arguments)

        decorated: Command = call_with_style
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate_command
