"""How each recall ended, in words and as grids."""

from collections.abc import Iterator

from derive.document.latex_values import convert_number_text, elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, Heading, Panel, PanelStyle, Paragraph, RichText, join_sentences
from derive.families.associative.figures import create_frame, draw_frames
from derive.families.associative.plans import Ending, MemoryResult, Recall
from derive.families.associative.problem import MemoryProblem
from derive.families.associative.schema import UpdateMode
from derive.families.associative.statement import MAX_WRITTEN_UNIT_COUNT, format_state

_MAX_FRAME_COUNT = 8
_MAX_NARRATED_PROBE_COUNT = 2  # in the short outcome


def _describe_ending(problem: MemoryProblem, number: int, recall: Recall, localizer: Localizer) -> RichText:
    pattern = localizer.format_message(f"associative.{problem.rule}.stored", pattern=recall.pattern_number or 0)
    period = recall.period if recall.ending is Ending.CYCLE else 0
    ending = localizer.format_message(
        f"associative.ending.{recall.ending}", probe=number, pattern=pattern, period=period, sweeps=recall.sweep_count
    )
    is_match = recall.ending is Ending.UNFINISHED and recall.pattern_number
    return join_sentences(
        ending, localizer.format_message("associative.ending.matches", pattern=pattern) if is_match else None
    )


def _describe_storage(result: MemoryResult, localizer: Localizer) -> RichText:
    if not result.problem.network.pattern_count:
        return ()
    numbers = result.unstable_pattern_numbers
    key = f"associative.{result.problem.rule}.{'unstable' if numbers else 'stable'}"
    return localizer.format_message(key, patterns=numbers)


def describe_outcome(result: MemoryResult, localizer: Localizer) -> RichText:
    recalls = result.recalls
    if not recalls:
        return _describe_storage(result, localizer)
    if len(recalls) <= _MAX_NARRATED_PROBE_COUNT:
        endings = (_describe_ending(result.problem, *entry, localizer) for entry in enumerate(recalls, 1))
        return join_sentences(*endings)
    has_patterns = result.problem.network.pattern_count
    count = sum(recall.ending is (Ending.STORED if has_patterns else Ending.STABLE) for recall in recalls)
    key = f"associative.outcome.{'stored' if has_patterns else 'stable'}"
    return localizer.format_message(key, count=count, total=len(recalls))


def draw_recall(problem: MemoryProblem, number: int, recall: Recall, sweep_count: int, localizer: Localizer) -> Figure:
    """Draw the states of `recall` up to `sweep_count`, each with its sweep and energy."""
    frames = []
    for sweep in elide_items(range(sweep_count + 1), _MAX_FRAME_COUNT):
        if sweep is not None:
            energy = recall.energies[sweep]
            labels = [f"t = {sweep}", *([] if energy is None else [f"E = {convert_number_text(energy.text)}"])]
            frames.append(create_frame(problem, recall.states[sweep], labels, recall.states[max(0, sweep - 1)]))
    caption = localizer.format_message("associative.figure.recall", probe=number)
    return draw_frames(problem, frames, f"recall-{number}", caption)


def _describe_final_state(problem: MemoryProblem, recall: Recall, localizer: Localizer) -> RichText:
    network = problem.network
    first, last = (energy and convert_number_text(energy.text) for energy in (recall.energies[0], recall.energies[-1]))
    state = localizer.format_message("associative.outcome.state", state=format_state(network, recall.states[-1]))
    if recall.energies[0] is None or recall.energies[-1] is None or first == last:
        trend = "energy"
    else:
        trend = "fell" if recall.energies[-1].number < recall.energies[0].number else "rose"
    return join_sentences(
        state if max(network.sizes) <= MAX_WRITTEN_UNIT_COUNT else None,
        localizer.format_message(f"associative.outcome.{trend}", first=first, last=last),
    )


def describe_energy(problem: MemoryProblem, localizer: Localizer) -> RichText:
    """Say whether the energy is bound to fall under the problem's conventions."""
    network = problem.network
    if network.is_bidirectional or problem.is_energy_monotonic:
        return localizer.format_message("associative.theory.monotonic")
    is_synchronous = network.update_mode is UpdateMode.SYNCHRONOUS
    return localizer.format_message(f"associative.theory.{'synchronous' if is_synchronous else 'not_monotonic'}")


def generate_outcome_section(result: MemoryResult, localizer: Localizer) -> Iterator[Block]:
    problem = result.problem
    yield Heading(localizer.format_message("heading.outcome"))
    for number, recall in enumerate(result.recalls, 1):
        text = join_sentences(
            _describe_ending(problem, number, recall, localizer), _describe_final_state(problem, recall, localizer)
        )
        figure = draw_recall(problem, number, recall, recall.sweep_count, localizer)
        yield Panel(PanelStyle.KEEP, [Panel(PanelStyle.RESULT, [Paragraph(text)]), figure])
    if text := _describe_storage(result, localizer):
        yield Paragraph(text)
