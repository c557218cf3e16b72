"""The run as a whole: the epochs that are not worked, and the charts of its progress."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from derive.document.nodes import (
    Block,
    Figure,
    Heading,
    Latex,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    Table,
    join_sentences,
)
from derive.document.tables import PAGE_WIDTH, Column, build_tables, create_index_column, measure_columns
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.row_selection import select_row_indices
from derive.engine.sections.steps import build_value_columns
from derive.families.feedforward.figures.plane import InputPlane, has_plane
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.sections.epochs import format_sse
from derive.families.feedforward.training.evaluators import Numbers
from derive.families.feedforward.training.result import NetworkResult
from derive.families.feedforward.training.run import Status, TrainingRun, extract_numbers
lazy from derive.families.feedforward.figures import charts

_MAX_FRAMES, _MAX_LISTED_EPOCHS, _MAX_LISTED_WEIGHTS = 12, 18, 9


class _Frame(NamedTuple):
    caption_key: str
    position: dict[str, int]
    numbers: Numbers


def _arrange_figures(figures: Sequence[Figure], row_length: int, style: PanelStyle) -> list[Panel]:
    return [Panel(style, row) for row in batched(figures, row_length, strict=False)]


def _build_epoch_summary(run: TrainingRun, localizer: NetworkLocalizer) -> list[Table]:
    problem, recorded_epochs = run.problem, sorted(run.snapshots)[1:]
    if run.outcome.status is Status.DIVERGED:
        recorded_epochs = recorded_epochs[:-1]  # the last snapshot is from the middle of an epoch
    if not recorded_epochs:
        return []
    epochs = [recorded_epochs[index] for index in select_row_indices(len(recorded_epochs), _MAX_LISTED_EPOCHS)]
    summaries, columns = [run.epochs[epoch - 1] for epoch in epochs], []
    if problem.data.targets and problem.counts_mistakes:
        columns.append(Column(localizer.format_message("column.mistakes"), [Latex(s.mistake_count) for s in summaries]))
    if problem.data.targets and not problem.is_discrete_layer:
        columns.append(Column(localizer.format_message("column.sse"), [format_sse(problem, s.sse) for s in summaries]))
    key_column = create_index_column(localizer.format_message("column.epoch"), epochs)
    weights = problem.programs.trained_refs
    if len(weights) <= _MAX_LISTED_WEIGHTS or not columns:
        create_value = problem.create_arithmetic().create_carried_value
        group = localizer.format_message("column.end_weights")
        rows = [{ref: create_value(run.snapshots[epoch][ref]) for ref in weights} for epoch in epochs]
        weight_columns = build_value_columns(weights, rows, group, localizer.notation, _MAX_LISTED_WEIGHTS)
        if not columns or measure_columns([key_column, *columns, *weight_columns]) <= PAGE_WIDTH:
            columns += weight_columns
    caption_key = "caption.epochs" if len(epochs) == len(run.epochs) else "caption.some_epochs"
    return build_tables(key_column, columns, localizer.format_message(caption_key))


def _list_frames(run: TrainingRun) -> Iterator[_Frame]:
    """Yield the start, each worked update, and then the ends of later epochs."""
    yield _Frame("frame.start", {}, run.snapshots[0])
    for step in run.steps:
        if any(step.after[ref].text != step.before[ref].text for ref in run.problem.programs.trained_refs):
            yield _Frame("frame.step", dict(step.plan.position), extract_numbers(step.after))
    for epoch in sorted(run.snapshots) if run.has_unworked_steps else ():
        numbers = run.snapshots[epoch]
        if epoch * len(run.problem.data) > len(run.steps) and numbers != run.snapshots.get(epoch - 1):
            # The generated loop's state has only what its formulas read.
            yield _Frame("frame.epoch", {"epoch": epoch}, {**run.snapshots[0], **numbers})


def _build_boundary_frames(run: TrainingRun, localizer: NetworkLocalizer) -> Iterator[Block]:
    frames, figures = list(_list_frames(run)), []
    if len(frames) < 2:
        return
    is_complete = len(frames) <= _MAX_FRAMES and not run.has_unworked_steps
    if len(frames) > _MAX_FRAMES:
        frames = [frames[index * (len(frames) - 1) // (_MAX_FRAMES - 1)] for index in range(_MAX_FRAMES)]
    for index, frame in enumerate(frames):
        plane = InputPlane(run.problem, localizer, 76)
        caption = localizer.format_message(frame.caption_key, **frame.position)
        plane.draw_boundaries(frame.numbers, frames[index - 1].numbers if index else None)
        ringed_rows = [frame.position["sample"] - 1] if "sample" in frame.position else []
        description = localizer.format_message("frame.text", moment=caption)
        figures.append(plane.complete_figure(f"boundary-{index}", caption, description, ringed_rows))
    keys = [
        "frame.every" if is_complete else "frame.some",
        *["frame.shading"] * (run.problem.layers[0].unit_count == 1),
        "frame.marks",
    ]
    yield Heading(localizer.format_message("heading.boundary"))
    yield Paragraph(join_sentences(*map(localizer.format_message, keys)), ParagraphStyle.LEAD)
    yield from _arrange_figures(figures, 4, PanelStyle.FRAMES)


def _build_charts(result: NetworkResult, localizer: NetworkLocalizer) -> list[Panel]:
    run, problem = result.run, result.problem
    if len(run.epochs) < 3 or not problem.data.targets or not (run.has_unworked_steps or problem.is_gradient):
        return []
    figures = [charts.draw_error_curve(run, localizer)]
    if problem.is_gradient:
        figures.append(charts.draw_rate_comparison(result.errors_by_rate, localizer))
        figures += filter(None, [charts.draw_error_surface(run, localizer)])
    return _arrange_figures(figures, 2, PanelStyle.ROW)


def build_summary(result: NetworkResult, localizer: NetworkLocalizer) -> Iterator[Block]:
    run, problem = result.run, result.problem
    if not problem.is_trained:
        yield from [Paragraph(localizer.format_message("summary.other_rows"))] if run.has_unworked_steps else []
        return
    if run.has_unworked_steps or len(run.epochs) >= 3:
        yield Heading(localizer.format_message("heading.summary"))
        if run.has_unworked_steps:
            uses_floats = problem.arithmetic is ArithmeticMode.HAND and not problem.is_discrete_layer
            text = localizer.format_message("summary.rest", steps=len(run.steps), epochs=len(run.epochs))
            yield Paragraph(join_sentences(text, localizer.format_message("summary.floats") if uses_floats else None))
        yield from _build_epoch_summary(run, localizer)
        yield from _build_charts(result, localizer)
    if problem.is_threshold_layer and has_plane(problem):
        yield from _build_boundary_frames(run, localizer)
