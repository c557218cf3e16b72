"""The names of the files that a solution is written to, and the check that they overwrite no input or record."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from derive.atomic_write import refuse_overwriting, sanitize_stem
from derive.class_layout import is_class_record
from derive.document.catalog import list_languages
from derive.document.style import Style, parse_choices
from derive.errors import InputError
from derive.writers.formats import DocumentFormat, check_requirements

JSON_FORMAT = "json"
OUTPUT_FORMATS = (*DocumentFormat, JSON_FORMAT)


class OutputFile(NamedTuple):
    path: Path
    document_format: DocumentFormat | None  # None for the JSON trace
    language: str


def plan_output_files(
    output_directory: Path, name: str, languages: str | Iterable[str], formats: str | Iterable[str], style: Style
) -> list[OutputFile]:
    """Plan `<name>.<language>.<format>` and `<name>.json`. PDFs come last, since an engine may be missing."""
    formats, languages = (
        parse_choices(formats, OUTPUT_FORMATS, "format"),
        parse_choices(languages, list_languages(style), "lang"),
    )
    check_requirements(formats, style)
    stem = sanitize_stem(name)
    traces = [OutputFile(output_directory / f"{stem}.json", None, "")] if JSON_FORMAT in formats else []
    document_formats = sorted((DocumentFormat(f) for f in formats if f != JSON_FORMAT), key=DocumentFormat.PDF.__eq__)
    return traces + [
        OutputFile(output_directory / f"{stem}.{language}.{document_format}", document_format, language)
        for document_format in document_formats
        for language in languages
    ]


def check_output_files(files: Iterable[OutputFile], input_paths: Iterable[Path]) -> None:
    """Raise InputError if a file would replace an input or a record of a class."""
    paths = [file.path for file in files]
    refuse_overwriting(paths, input_paths)
    for path in filter(is_class_record, paths):
        raise InputError(f"{path} belongs to a class and would be overwritten. Choose another directory with --out.")
