"""Solve the simulator's problem, and render its steps, its sections and its downloads."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from pydantic import NonNegativeInt

from derive import api
from derive.bundled_examples import list_examples
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, walk_blocks
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.engine.family import SectionName
from derive.engine.solution import build_title
from derive.errors import InputError, KeyPath
from derive.loading import format_problem
from derive.web.field_values import FieldKind, format_field_value
from derive.web.problem_keys import Keys, create_raw_problem
from derive.web.rendering import TaskContext
from derive.web.timeline import Timeline

PROBLEM_FORMAT = "toml"
_MAX_DEFAULT_LENGTH = 300  # characters

_cached_timelines: dict[tuple[object, ...], Timeline] = {}  # holds the latest one only


def _load_timeline(context: TaskContext, keys: Keys, name: str) -> Timeline:
    """Solve `keys`, unless neither they nor the files that they name have changed since the last call."""
    raw_problem = create_raw_problem(keys, context.workspace, name)
    for (cached_text, *timestamps), timeline in _cached_timelines.items():
        paths = timeline.solution.problem.files
        if cached_text == json.dumps([keys, name]) and timestamps == [p.exists() and p.stat().st_mtime for p in paths]:
            return timeline
    problem = raw_problem.resolve_problem()
    timeline = Timeline(api.solve(problem))
    _cached_timelines.clear()
    _cached_timelines[json.dumps([keys, name]), *(path.stat().st_mtime for path in problem.files)] = timeline
    return timeline


def _list_resolved_values(value: Any, key_path: KeyPath = ()) -> Iterator[tuple[str, str]]:
    """Yield the dotted path and the text of each value of a dumped problem."""
    if isinstance(value, Mapping) or (isinstance(value, list) and value and isinstance(value[0], Mapping)):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _list_resolved_values(item, (*key_path, key))
    elif value is not None and key_path[-1] not in ("inputs", "targets", "image"):
        is_matrix = isinstance(value, list | tuple) and bool(value) and isinstance(value[0], list | tuple)
        text = format_field_value(value, FieldKind.ROWS if is_matrix else FieldKind.LIST)
        yield ".".join(map(str, key_path)), text[:_MAX_DEFAULT_LENGTH]


def _render_step(context: TaskContext, timeline: Timeline, localizer: Localizer, index: int) -> dict[str, Any] | None:
    if not timeline.step_count:
        return None
    family, result, step = timeline.solution.family, timeline.solution.result, timeline.get_step(index)
    figures = family.build_step_figures(result, step, localizer)
    return {
        "index": min(index, timeline.step_count - 1),
        "count": timeline.step_count,
        "epoch": step.plan.position.get("epoch"),
        "lines": context.render_blocks(family.build_step(result, step, localizer)),
        "figures": "".join(context.render_blocks([figure]) for figure in figures),
    }


def solve_problem(context: TaskContext, keys: Keys, name: str = "problem", index: NonNegativeInt = 0) -> dict[str, Any]:
    """Return the title, the outcome, the resolved defaults and the step `index`."""
    timeline = _load_timeline(context, keys, name)
    solution = timeline.solution
    family, problem, localizer = solution.family, solution.problem, solution.create_localizer(context.language)
    total = solution.result.trace.step_count
    return {
        "title": extract_plain_text(build_title(family, problem, localizer)),
        "outcome": context.render_text(family.describe_outcome(solution.result, localizer)),
        "assumptions": context.render_text(family.describe_input(problem, localizer)),
        "notice": context.format_message("simulator.step_limit", count=timeline.step_count, total=total)
        * (timeline.step_count < total),
        "defaults": dict(_list_resolved_values(problem.dump_common_keys() | family.dump_problem(problem))),
        "step": _render_step(context, timeline, localizer, index),
    }


def render_step(
    context: TaskContext, keys: Keys, name: str = "problem", index: NonNegativeInt = 0, epoch: int | None = None
) -> dict[str, Any] | None:
    """Render the step `index`, or the first step of `epoch`."""
    timeline = _load_timeline(context, keys, name)
    index = index if epoch is None else timeline.find_epoch_start(epoch)
    return _render_step(context, timeline, timeline.solution.create_localizer(context.language), index)


def render_sections(context: TaskContext, keys: Keys, sections: list[SectionName], name: str = "problem") -> str:
    solution = _load_timeline(context, keys, name).solution
    blocks = solution.build_document(context.localizer, sections).blocks
    return context.render_blocks(blocks) if blocks else ""


def export_solution(
    context: TaskContext,
    keys: Keys,
    format: str,
    name: str = "problem",
    language: str | None = None,
    paper: str = "a4",
    digits: str = "western",
) -> bytes:
    """Return a document, the JSON trace, or a problem file that contains its data and all defaults."""
    problem = create_raw_problem(keys, context.workspace, name).resolve_problem()
    if format == PROBLEM_FORMAT:
        return format_problem(problem).encode()
    options: dict[str, Any] = {"paper": paper, "digits": digits}
    return api.solve(problem).render(format, language or context.language, Style(**options))


@cache
def _draw_thumbnail(example: str, language: str) -> Figure | None:
    solution = api.solve(list_examples()[example].path)
    localizer, trace, figures = solution.create_localizer(language), solution.result.trace, []
    if trace.steps:
        final_step = trace.steps[-1]._replace(after=trace.final_values)
        figures = list(solution.family.build_step_figures(solution.result, final_step, localizer))
    blocks = figures[::-1] or walk_blocks(solution.build_document(localizer).blocks)
    return next((block for block in blocks if isinstance(block, Figure)), None)


def render_thumbnail(context: TaskContext, example: str) -> str:
    """Render a figure of the bundled `example`, for the gallery."""
    if example not in list_examples():
        raise InputError(f'example: "{example[:60]}" is not known.')
    figure = _draw_thumbnail(example, context.language)
    return context.render_blocks([figure]) if figure else ""
