"""The `derive homework` command."""

from pathlib import Path
from typing import Any

import click

from derive.cli import options
from derive.cli.terminal import print_message, show_progress
lazy from derive.assessment import homework_api


@click.command("homework", short_help="Write a sheet and a key for every student.")
@click.argument("assignment")
@click.option("--roster", type=options.PATH, metavar="FILE", help="The class list, with IDs and names.")
@click.option("--copies", type=int, metavar="N", help="Exam versions A, B, ... instead of a roster.")
@click.option(
    "--make", default="sheets,keys", show_default=True, metavar="LIST", help="Any of sheets, keys, solutions, booklet."
)
@options.output_directory
@options.add_document_options("pdf, html, docx, tex, md, moodle, json")
@click.option("--seed", type=int, metavar="N", help="Reproduce the class that was drawn with N. [default: random]")
@click.option("--avoid", type=options.PATH, multiple=True, metavar="DIR", help="Repeat no problem of the class in DIR.")
@click.option("--reword", is_flag=True, help="Accept a new title, due date or text; keep the problems.")
@click.option("--id-column", metavar="NAME", help="The roster's column of IDs.")
@click.option("--name-column", metavar="NAME", help="The roster's column of names.")
@click.option("--encoding", metavar="NAME", help="The roster's encoding.")
@click.option("--sheet", metavar="NAME", help="The roster's sheet, in a workbook.")
def create_homework(assignment: str, out: Path, **arguments: Any) -> None:
    """Give every student a variant of ASSIGNMENT, with a sheet and an answer key.

    Run it again when the roster changes: each student keeps their problem, and only new documents are written.

    \b
    Examples:
      derive new homework-perceptron
      derive homework homework-perceptron.toml --roster roster.csv --out week3
      derive homework exam.toml --copies 4 --lang ar --out midterm
      derive homework hw.toml --copies 10 --make booklet --avoid midterm --out practice
    """
    with show_progress("Homework") as report_progress:
        result = homework_api.homework(assignment, out=out, progress=report_progress, **arguments)
    for note in result.notes:
        print_message(note)
    noun = "version(s)" if arguments["copies"] else "student(s)"
    print_message(
        f"{len(result.ids)} {noun}; {len(result.written)} document(s) were missing or outdated, and were written."
    )
    if (out / "students").is_dir():
        print_message(f"Give each student their own sheet from {out / 'students'}.")
    print_message(f"The answers are in {out / 'instructor'}. --seed {result.seed} reproduces this class.")
