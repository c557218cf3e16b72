"""Solve a problem and write its documents."""

import json
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

from derive.atomic_write import write_file
from derive.document import nodes
from derive.document.localizer import Localizer
from derive.document.style import Style, parse_choices
from derive.engine.family import Result, SectionName
from derive.engine.problem import Problem
from derive.engine.solution import build_solution
from derive.loading import Source, open_problem
from derive.output_files import JSON_FORMAT, OUTPUT_FORMATS, OutputFile, check_output_files, plan_output_files
from derive.registry import get_family
from derive.workers import ProgressCallback
from derive.writers.formats import DocumentFormat, RenderJob
lazy from derive.notebook import Figure, Step
lazy from derive.writers.html.writer import render_notebook_frame

type Names = str | Iterable[str]  # a list, or a string with commas


def parse_sections(sections: Names | None) -> Collection[SectionName]:
    return list(SectionName) if sections is None else parse_choices(sections, SectionName, "sections")


def load(source: Source = None, /, **keys: Any) -> Problem:
    """Read a problem from a TOML file, a data file, a gate's name or a dict. `keys` override what it says."""
    return open_problem(source, keys).resolve_problem()


def solve(
    source: Source | Problem = None, /, *, lang: str = "en", progress: ProgressCallback | None = None, **keys: Any
) -> Solution:
    """Solve a problem. Takes what `load` takes, or what it returns. A notebook shows the solution in `lang`."""
    if isinstance(source, Problem) and keys:
        raise TypeError("A loaded problem takes no more keys. Give them to load().")
    problem = source if isinstance(source, Problem) else load(source, **keys)
    return Solution(get_family(problem.rule).solve_problem(problem, progress), lang)


class Solution:
    """A solved problem."""

    def __init__(self, result: Result[Any], lang: str) -> None:
        self.result, self.problem, self.lang = result, result.problem, lang
        self.family, self.status, self.epoch = get_family(result.problem.rule), result.status, result.epoch

    def __repr__(self) -> str:
        return f"<Solution of {self.problem.name}: {self.status}{f', epoch {self.epoch}' if self.epoch else ''}>"

    @property
    def learnable(self) -> bool | None:
        return self.result.learnable

    @cached_property
    def trace(self) -> dict[str, Any]:
        """What the JSON file holds."""
        return self.family.export_trace(self.result)

    def create_localizer(self, language: str, style: Style | None = None) -> Localizer:
        """Create a localizer with the problem's notation."""
        return Localizer(language, style or Style(), self.family.create_notation(self.problem))

    def build_document(self, localizer: Localizer, sections: Names | None = None) -> nodes.Document:
        return build_solution(self.family, self.result, localizer, parse_sections(sections))

    @cached_property
    def _localizer(self) -> Localizer:
        return self.create_localizer(self.lang)

    @cached_property
    def _document(self) -> nodes.Document:
        return self.build_document(self._localizer)

    @cached_property
    def steps(self) -> list[Step]:
        """The worked steps."""
        return [Step(self.family, self.result, step, self._localizer) for step in self.result.trace.steps]

    @property
    def records(self) -> list[dict[str, float]]:
        """A row for each worked step, ready for a data frame."""
        return [step.record for step in self.steps]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The document's figures, by name."""
        blocks = nodes.walk_blocks(self._document.blocks)
        return {block.name: Figure(block, self._localizer) for block in blocks if isinstance(block, nodes.Figure)}

    def _repr_html_(self) -> str:
        return render_notebook_frame(self._document, self._localizer)

    def create_render_job(self, file: OutputFile, style: Style, sections: Names | None = None) -> Callable[[], bytes]:
        """Compose `file` now, and return the call that lays it out, which another process can make."""
        if file.document_format is None:
            return partial(bytes, json.dumps(self.trace, ensure_ascii=False).encode() + b"\n")
        document = self.build_document(Localizer(file.language, style), sections)
        return RenderJob(document, file.document_format, file.language, style)

    def render(
        self, format: str = "pdf", lang: str | None = None, style: Style | None = None, *, sections: Names | None = None
    ) -> bytes:
        """Return one document, or the JSON trace."""
        (name,) = parse_choices([format], OUTPUT_FORMATS, "format")
        file = OutputFile(Path(), None if name == JSON_FORMAT else DocumentFormat(name), lang or self.lang)
        return self.create_render_job(file, style or Style(), sections)()

    def write(
        self,
        out: str | PathLike[str] = "output",
        *,
        lang: Names = ("ar", "en"),
        format: Names = "pdf",
        style: Style | None = None,
        name: str | None = None,
        sections: Names | None = None,
    ) -> list[Path]:
        """Write `out/<name>.<lang>.<format>` for each language and format, and return the paths."""
        style, sections = style or Style(), parse_sections(sections)
        files = plan_output_files(Path(out), name or self.problem.name, lang, format, style)
        check_output_files(files, self.problem.files)
        jobs = [self.create_render_job(file, style, sections) for file in files]  # raises before anything is written
        return [write_file(file.path, job()) for file, job in zip(files, jobs, strict=True)]
