"""The family's entry points."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, Heading, Paragraph, RichText, join_sentences
from derive.engine.family import Convention, Family, SectionName
from derive.engine.interpreter import Step
from derive.engine.plan import PlanGenerator
from derive.engine.serialization import Json, export_quantity, export_value
from derive.engine.size import check_page_count
from derive.families.associative.network import ENERGY, MemoryNotation, Network, Side
from derive.families.associative.patterns import State
from derive.families.associative.plans import STORAGE, MemoryResult, Recall, get_state, plan_steps, split_state
from derive.families.associative.problem import MemoryProblem, dump_problem, resolve_problem
from derive.families.associative.schema import BamSpec, HopfieldSpec, MemorySpec
from derive.workers import ProgressCallback
lazy from derive.families.associative.exercise import MemoryExercise
lazy from derive.families.associative.figures import draw_patterns
lazy from derive.families.associative.outcome import (
    describe_energy,
    describe_outcome,
    draw_recall,
    generate_outcome_section,
)
lazy from derive.families.associative.statement import build_formulas, build_statement, generate_conventions
lazy from derive.families.associative.steps import build_step, generate_steps_section

_MAX_STEP_PAGES = 1.0  # a large network's step is elided to this


def _export_state(network: Network, side: Side, state: State) -> Json:
    """Export `state`. For BAM, the key `state` holds the layer opposite the probe, and each layer has its own key."""
    parts = zip(network.layers, split_state(network, state), strict=True)
    by_side = {str(layer.side): list(map(str, part)) for layer, part in parts}
    recalled_state = {"state": by_side[network.list_updated_layers(side)[0].side]}
    return recalled_state | by_side if network.is_bidirectional else recalled_state


def _export_recall(network: Network, recall: Recall) -> Json:
    energy = recall.energies[-1]
    return {
        **({"side": str(recall.probe.side)} if network.is_bidirectional else {}),
        "sum": list(map(export_value, recall.first_sums)),
        **_export_state(network, recall.probe.side, recall.states[-1]),
        "energy": energy and export_value(energy),
        "sweeps": recall.sweep_count,
        "ending": str(recall.ending),
        "pattern": recall.pattern_number,
    }


class AssociativeFamily(Family[MemorySpec, MemoryProblem, MemoryResult]):
    schemas = frozendict(hopfield=HopfieldSpec, bam=BamSpec)

    @cached_property
    def exercise_support(self) -> MemoryExercise:
        return MemoryExercise()

    def resolve_problem(self, spec: MemorySpec, name: str, base_directory: Path) -> MemoryProblem:
        return resolve_problem(spec, name)

    def dump_problem(self, problem: MemoryProblem) -> dict[str, Any]:
        return dump_problem(problem)

    def plan_steps(self, problem: MemoryProblem) -> PlanGenerator:
        return plan_steps(problem)

    def solve_problem(self, problem: MemoryProblem, progress: ProgressCallback | None = None) -> MemoryResult:
        return MemoryResult(problem, self.run_steps(problem))

    def check_document_size(self, problem: MemoryProblem, result: MemoryResult | None = None) -> None:
        if result:
            check_page_count(len(result.trace.steps), _MAX_STEP_PAGES, problem.layout)

    def export_step_values(self, result: MemoryResult, step: Step) -> Json:
        network = result.problem.network
        if step.plan.phase is STORAGE:
            return {"weights": export_quantity(network.weights, step.after)}
        side = result.problem.probes[step.plan.position["probe"] - 1].side
        state = _export_state(network, side, get_state(network, step.after))
        return state | {"energy": export_quantity(ENERGY, step.after)}

    def export_result(self, result: MemoryResult) -> Json:
        network = result.problem.network
        return {
            "weights": export_quantity(network.weights, result.trace.final_values),
            "probes": [_export_recall(network, recall) for recall in result.recalls],
        }

    def create_notation(self, problem: MemoryProblem) -> MemoryNotation:
        return MemoryNotation()

    def describe_outcome(self, result: MemoryResult, localizer: Localizer[Any]) -> RichText:
        return describe_outcome(result, localizer)

    def build_statement(self, problem: MemoryProblem, localizer: Localizer[Any], is_complete: bool) -> Iterable[Block]:
        return build_statement(problem, localizer, is_complete)

    def list_conventions(self, problem: MemoryProblem, localizer: Localizer[Any]) -> Iterable[Convention]:
        return generate_conventions(problem, localizer)

    def build_formulas(self, problem: MemoryProblem, localizer: Localizer[Any]) -> Iterable[Block]:
        return build_formulas(problem, localizer)

    def build_section(self, name: SectionName, result: MemoryResult, localizer: Localizer[Any]) -> Iterator[Block]:
        problem = result.problem
        if name is SectionName.THEORY:
            yield Heading(localizer.format_message("associative.heading.theory"))
            idea = localizer.format_message(f"associative.{problem.rule}.idea")
            yield Paragraph(join_sentences(idea, describe_energy(problem, localizer) if problem.probes else None))
            yield from build_formulas(problem, localizer)
        elif name is SectionName.STEPS:
            yield from generate_steps_section(result, localizer)
        elif name is SectionName.OUTCOME:
            yield from generate_outcome_section(result, localizer)

    def build_step(self, result: MemoryResult, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        return build_step(result.problem, step, localizer)

    def build_step_figures(self, result: MemoryResult, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        problem, position = result.problem, step.plan.position
        if step.plan.phase is STORAGE:
            return [draw_patterns(problem, localizer)]
        number = position["probe"]
        return [draw_recall(problem, number, result.recalls[number - 1], position.get("sweep", 0), localizer)]
