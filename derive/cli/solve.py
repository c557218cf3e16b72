"""The `derive solve` command."""

from pathlib import Path
from typing import Any
lazy from functools import partial

import click

from derive.cli import options
from derive.cli.problem_flags import ProblemCommand, convert_flag_value
from derive.document.style import Style
from derive.workers import start_workers
lazy from derive.cli.solve_batch import SolveBatch
lazy from derive.writers.formats import DocumentFormat, preload_pdf_engine


@click.command("solve", ProblemCommand, short_help="Write the worked solution of a problem.")
@click.argument("problems", nargs=-1, required=True, metavar="PROBLEM...")
@options.output_directory
@options.add_document_options("pdf, html, json, docx, tex, md")
@click.option("--sections", metavar="LIST", help="Any of problem, conventions, theory, steps, summary, outcome, test.")
@click.option("--combine", metavar="NAME", help="Write one handout of all the problems, with contents.")
@click.option("--course", metavar="TEXT", help="The course's name on the handout. [default: from [sheet]]")
@click.option("--bipolar", is_flag=True, default=None, help="A gate with -1 for 0.")
@click.option("--test", metavar="FILE", help="Rows to test the final weights on.")
@click.option("--test-share", metavar="NUMBER", help="Hold this share of the rows out for the test.")
@click.pass_context
def solve_problems(
    context: click.Context,
    /,
    problems: tuple[str, ...],
    out: Path,
    lang: str,
    format: str,
    style: Style,
    jobs: int,
    sections: str | None,
    combine: str | None,
    course: str | None,
    test: str | None,
    test_share: str | None,
    **flags: Any,
) -> None:
    """Write the worked solution of each PROBLEM: a .toml file, a data file or a gate's name.

    Flags override what a problem file says. Every key of a problem file is a flag, also those not listed here, such as
    --transpose, --split-digits and --categorical. A LIST has commas between its entries.

    \b
    Examples:
      derive solve AND
      derive solve OR --weights 0,0 --bias false --rate 1 --layout table
      derive solve XOR --rule backprop --hidden 2 --lang ar --format pdf,html
      derive solve iris.data --rule backprop --test-share 0.2
      derive solve week3/*.toml --combine week3 --paper slide
    """
    flags |= context.meta["problem_keys"]
    keys = {key: convert_flag_value(key, value) if isinstance(value, str) else value for key, value in flags.items()}
    if test or test_share:
        test_keys = {"file": test and str(Path(test).absolute()), "share": test_share}
        keys["test"] = {key: value for key, value in test_keys.items() if value}
    pdf_count = (DocumentFormat.PDF in format.lower()) * (1 if combine else len(problems)) * len(lang.split(","))
    # The workers load the PDF engine while this process loads SymPy and trains.
    with start_workers(jobs, pdf_count, partial(preload_pdf_engine, style)) as run_jobs:
        SolveBatch(problems, keys, out, lang, style, sections, combine, course).write_files(format, run_jobs)
