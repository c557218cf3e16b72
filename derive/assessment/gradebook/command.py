"""The `gradebook` function: write a term's table and report."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from hashlib import sha256
from itertools import count
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from derive.assessment.gradebook.report import build_term_report
from derive.assessment.gradebook.term import Term, TermClass, TermRow, join_classes, name_classes
from derive.assessment.marking.command import Names, parse_document_formats
from derive.assessment.marking.edits import read_class_marks
from derive.assessment.marking.student_grades import format_mark
from derive.assessment.spreadsheet import format_csv
from derive.atomic_write import write_file
from derive.document.catalog import list_languages
from derive.document.localizer import Localizer
from derive.document.style import Style, parse_choices
from derive.errors import InputError
from derive.tabular.decimals import round_decimals
from derive.tabular.numbers import NumberError, convert_to_ascii, parse_number
from derive.workers import start_workers
from derive.writers.formats import RenderJob

INCOMPLETE_TOTAL = "incomplete"

type Weights = str | Iterable[str | float | Fraction]


class GradebookResult(NamedTuple):
    rows: list[dict[str, str]]  # as in gradebook.csv
    written: list[Path]
    term: Term


def _parse_weights(weights: Weights, class_count: int) -> list[Fraction]:
    items = convert_to_ascii(weights).split(",") if isinstance(weights, str) else list(weights)
    try:
        numbers = [parse_number(item.strip(" %") if isinstance(item, str) else item) for item in items]
    except NumberError as error:
        raise InputError(f"weights: {error}. Give a number for each class, such as 20,30,50.", ("weights",)) from None
    if len(numbers) != class_count:
        raise InputError(
            f"weights: there are {len(numbers)} for {class_count} class folder(s). Give one for each, in order.",
            ("weights",),
        )
    if min(numbers) < 0 or not any(numbers):
        raise InputError("weights: none may be negative, and at least one must be above 0.", ("weights",))
    return numbers


def read_term(directories: Sequence[Path], weights: Weights | None = None, drop_lowest: int = 0) -> Term:
    """Read and join the classes. Does not write to disk. By default a class weighs as much as its full mark."""
    if not directories:
        raise InputError("A gradebook needs at least one class folder.")
    resolved_directories = [directory.resolve() for directory in directories]
    for index, directory in enumerate(resolved_directories):
        if directory in resolved_directories[:index]:
            raise InputError(f"{directories[index]} is given twice. To count it more, use --weights.")
    class_marks = list(map(read_class_marks, directories))
    numbers = [marks.scheme.total_marks for marks in class_marks]
    numbers = numbers if weights is None else _parse_weights(weights, len(directories))
    weighted_count = sum(map(bool, numbers))
    if not isinstance(drop_lowest, int) or not 0 <= drop_lowest < weighted_count:
        raise InputError(
            f"drop-lowest: {drop_lowest} must be from 0 to {weighted_count - 1}, so that a mark is left.",
            ("drop_lowest",),
        )
    classes = [
        TermClass(name, marks, marks.list_grades(), weight)
        for name, marks, weight in zip(name_classes(directories), class_marks, numbers, strict=True)
    ]
    return join_classes(classes, drop_lowest)


def _format_row(row: TermRow) -> list[str]:
    cells = [gap.value if gap else format_mark(grade.mark if grade else None) for grade, gap in row.entries]
    total = INCOMPLETE_TOTAL if row.total is None else format_mark(round_decimals(row.total, 2))
    return [row.student.id, row.student.name, *cells, total]


def _write_table(path: Path, content: bytes) -> list[Path]:
    """Write `path`. An earlier table that was edited since it was written is first copied to a free name."""
    digest_path, written_paths = path.with_name(f".{path.name}.sha256"), []
    earlier_content = path.read_bytes() if path.is_file() else content
    written_digest = digest_path.read_bytes() if digest_path.is_file() else b""
    if earlier_content != content and sha256(earlier_content).hexdigest().encode() != written_digest:
        candidates = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
        written_paths.append(write_file(next(free for free in candidates if not free.exists()), earlier_content))
    written_paths.insert(0, write_file(path, content))
    write_file(digest_path, sha256(content).hexdigest())
    return written_paths


def gradebook(
    *class_directories: str | PathLike[str],
    weights: Weights | None = None,
    drop_lowest: int = 0,
    out: str | PathLike[str] = "output",
    lang: Names = "ar,en",
    format: Names = "pdf",
    style: Style | None = None,
    jobs: int | None = None,
) -> GradebookResult:
    """Join the classes by student ID into `out`/gradebook.csv and a report. The classes are not changed."""
    style, output_directory = style or Style(), Path(out)
    formats, languages = parse_document_formats(format, style), parse_choices(lang, list_languages(style), "lang")
    term = read_term(list(map(Path, class_directories)), weights, drop_lowest)
    header = ["id", "name", *(term_class.name for term_class in term.classes), "total"]
    rows = list(map(_format_row, term.rows))
    written_paths = _write_table(output_directory / "gradebook.csv", format_csv([header, *rows]))
    render_jobs: dict[Path, Callable[[], bytes]] = {}
    for language in languages if formats else ():
        document = build_term_report(term, Localizer(language, style))
        render_jobs |= {
            output_directory / f"gradebook.{language}.{document_format}": RenderJob(
                document, document_format, language, style
            )
            for document_format in formats
        }
    with start_workers(jobs, len(render_jobs)) as run_jobs:
        written_paths += map(write_file, render_jobs, run_jobs(render_jobs.values()))
    return GradebookResult([dict(zip(header, row, strict=True)) for row in rows], written_paths, term)
