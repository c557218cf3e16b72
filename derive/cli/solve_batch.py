"""Solve the problems of one command and write their files. All input is validated before anything is written."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from derive.api import Solution, parse_sections, solve
from derive.atomic_write import sanitize_stem, write_file
from derive.cli.terminal import print_message, show_progress
from derive.document.handout import combine_documents
from derive.document.localizer import Localizer
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.engine.family import SectionName
from derive.engine.problem import Problem
from derive.engine.schema_fields import create_key_error, parse_translations
from derive.errors import InputError, MissingLibraryError
from derive.loading import open_problem
from derive.output_files import OutputFile, check_output_files, plan_output_files
from derive.registry import get_family
from derive.workers import Runner
from derive.writers.formats import DocumentFormat, RenderJob


def _make_names_distinct(names: Sequence[str]) -> Iterator[str]:
    """Number the later of equal names. Letter case does not distinguish files on every system."""
    reserved_names, used_names = {sanitize_stem(name).casefold() for name in names}, set()
    for name in map(sanitize_stem, names):
        if name.casefold() in used_names:
            candidates = (f"{name[:80]}-{number}" for number in count(2))
            name = next(candidate for candidate in candidates if candidate.casefold() not in reserved_names)
        reserved_names.add(name.casefold())
        used_names.add(name.casefold())
        yield name


def _parse_course(course: object) -> dict[str, str]:
    try:
        return parse_translations(course)
    except ValueError as error:
        raise create_key_error(("course",), str(error)) from None


class SolveBatch:
    def __init__(
        self,
        sources: Sequence[str],
        keys: Mapping[str, Any],
        output_directory: Path,
        languages: str,
        style: Style,
        sections: str | None,
        handout_name: str | None,
        course: str | None,
    ) -> None:
        self.sources, self.output_directory, self.languages, self.style = sources, output_directory, languages, style
        self.sections, self.handout_name, self.reports_outcomes = parse_sections(sections), handout_name, True
        self.handout_title = keys.get("title") or handout_name
        raw_problems = [open_problem(source, {**keys, "title": None} if handout_name else keys) for source in sources]
        self.problems = [raw_problem.resolve_problem() for raw_problem in raw_problems]
        sheets = (raw_problem.keys.get("sheet") for raw_problem in raw_problems)
        courses = (sheet["course"] for sheet in sheets if isinstance(sheet, Mapping) and "course" in sheet)
        self.course = _parse_course(course or next(courses, "")) if handout_name else {}

    def _plan_files(self, name: str, formats: str) -> list[OutputFile]:
        return plan_output_files(self.output_directory, name, self.languages, formats, self.style)

    def _solve_problem(self, source: str, problem: Problem) -> Solution:
        family = get_family(problem.rule)
        localizer = Localizer("en", Style(), family.create_notation(problem))
        if self.reports_outcomes and (assumptions := family.describe_input(problem, localizer)):
            print_message(f"{source}: {extract_plain_text(assumptions)}")
        try:
            with show_progress("Training") as progress:
                solution = solve(problem, progress=progress)
        except InputError as error:
            raise InputError(f"{source}: {error}", error.key_path) from None
        if self.reports_outcomes:
            print_message(f"{source}: {extract_plain_text(family.describe_outcome(solution.result, localizer))}")
        return solution

    def _create_handout_job(self, file: OutputFile, solutions: Sequence[Solution]) -> RenderJob:
        assert file.document_format is not None
        localizer = Localizer(file.language, self.style)
        documents = [solution.build_document(localizer, self.sections) for solution in solutions]
        title, course = localizer.format_user_text(str(self.handout_title)), localizer.select_translation(self.course)
        return RenderJob(
            combine_documents(documents, title, course, localizer), file.document_format, file.language, self.style
        )

    def _create_jobs(
        self, own_files: list[list[OutputFile]], handout_files: list[OutputFile]
    ) -> Iterator[Callable[[], bytes]]:
        """Solve one problem at a time, so that memory does not grow with their number unless they are combined."""
        solutions = []
        for source, problem, files in zip(self.sources, self.problems, own_files, strict=True):
            solution = self._solve_problem(source, problem)
            solutions += [solution] if handout_files else []
            # Composing a document can raise InputError, so all of them are composed before the first is written.
            yield from [solution.create_render_job(file, self.style, self.sections) for file in files]
        yield from (self._create_handout_job(file, solutions) for file in handout_files)

    def _write_formats(self, formats: str, run_jobs: Runner) -> None:
        own_files = [self._plan_files(name, formats) for name in _make_names_distinct([p.name for p in self.problems])]
        handout_files = []
        if self.handout_name:
            own_files = [[file for file in files if not file.document_format] for files in own_files]
            handout_files = [file for file in self._plan_files(self.handout_name, formats) if file.document_format]
        files = [*(file for files in own_files for file in files), *handout_files]
        check_output_files(files, [*problem.files for problem in self.problems])
        if any(file.document_format for file in files) and SectionName.STEPS in self.sections:
            for problem in self.problems:
                get_family(problem.rule).check_document_size(problem)
        for file, content in zip(files, run_jobs(self._create_jobs(own_files, handout_files)), strict=True):
            print_message(f"Wrote {write_file(file.path, content)}")

    def write_files(self, formats: str, run_jobs: Runner) -> None:
        """Write the files. If the PDF engine's library is missing, write HTML in their place, and then raise."""
        try:
            self._write_formats(formats, run_jobs)
        except MissingLibraryError:
            self.reports_outcomes = False
            self._write_formats(formats.lower().replace(DocumentFormat.PDF, DocumentFormat.HTML), run_jobs)
            raise
