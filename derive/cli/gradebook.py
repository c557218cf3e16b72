"""The `derive gradebook` command."""

from pathlib import Path
from typing import Any

import click

from derive.cli import options
from derive.cli.terminal import print_message
lazy from derive.assessment.gradebook import command


@click.command("gradebook", short_help="Join a term's classes into one table and a report.")
@click.argument("class_dirs", nargs=-1, required=True, type=options.PATH, metavar="CLASS_DIR...")
@click.option("--weights", metavar="LIST", help="One for each class, such as 20,30,50. [default: the full marks]")
@click.option("--drop-lowest", type=click.IntRange(0), default=0, metavar="N", help="Drop each student's N lowest.")
@options.output_directory
@options.add_document_options("pdf, html, docx, tex, md, or json for the table alone")
def write_gradebook(class_dirs: tuple[Path, ...], **arguments: Any) -> None:
    """Join the marks of each CLASS_DIR by student ID, into gradebook.csv and a report.

    The total is a percentage. A missing or unfinished mark is shown as such, and never counted as 0.

    \b
    Examples:
      derive gradebook week1 week2 week3 --drop-lowest 1
      derive gradebook week1 week2 midterm --weights 20,20,60 --out term
    """
    result = command.gradebook(*class_dirs, **arguments)
    for line in (*result.term.notices, *(f"Wrote {path}" for path in result.written)):
        print_message(line)
    rows = result.term.rows
    complete_count = sum(row.total is not None for row in rows)
    print_message(f"{complete_count} of {len(rows)} student(s) have a complete total.")
    if complete_count < len(rows):
        print_message("The others lack a mark. To count one as 0, type 0 under override in that class's marks.csv.")
