"""The family's entry points."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, RichText
from derive.engine.family import Convention, Family, SectionName
from derive.engine.interpreter import Step
from derive.engine.plan import PlanGenerator
from derive.engine.serialization import Json, export_quantity
from derive.families.design.formulas import OUTPUT, TOTAL, build_program
from derive.families.design.plans import DesignResult, bind_design, generate_check_plans
from derive.families.design.problem import DesignProblem, dump_problem, resolve_problem
from derive.families.design.schema import DesignSpec
from derive.workers import ProgressCallback
lazy from derive.engine.sections.data import describe_assumptions
lazy from derive.engine.sections.steps import build_formula_list
lazy from derive.families.design import figures, sections, statement
lazy from derive.families.design.exercise import DesignExercise
lazy from derive.families.design.part import create_sheet_network


class DesignFamily(Family[DesignSpec, DesignProblem, DesignResult]):
    schemas = frozendict(design=DesignSpec)

    @cached_property
    def exercise_support(self) -> DesignExercise:
        return DesignExercise()

    def resolve_problem(self, spec: DesignSpec, name: str, base_directory: Path) -> DesignProblem:
        return resolve_problem(spec, name, base_directory)

    def dump_problem(self, problem: DesignProblem) -> dict[str, Any]:
        return dump_problem(problem)

    def plan_steps(self, problem: DesignProblem) -> PlanGenerator:
        return generate_check_plans(problem.table, problem.network, bind_design(problem))

    def solve_problem(self, problem: DesignProblem, progress: ProgressCallback | None = None) -> DesignResult:
        return DesignResult(problem)

    def export_step_values(self, result: DesignResult, step: Step) -> Json:
        network = result.problem.network
        hidden = {"hidden": network.hidden_outputs} if network.hidden_count else {}
        quantities = {"inputs": network.inputs, **hidden, "sum": TOTAL, "output": OUTPUT}
        return {key: export_quantity(quantity, step.after) for key, quantity in quantities.items()}

    def export_result(self, result: DesignResult) -> Json:
        problem = result.problem
        return {
            "layers": [
                {
                    "weights": [list(map(str, unit.weights)) for unit in units],
                    "bias": [str(unit.bias) for unit in units],
                }
                for units in (problem.design.hidden, [problem.design.output])
                if units
            ],
            "names": problem.names and list(problem.names),
            "outputs": [export_quantity(OUTPUT, step.after) for step in result.checks],
        }

    def describe_input(self, problem: DesignProblem, localizer: Localizer[Any]) -> RichText:
        return describe_assumptions(problem.source.assumptions, localizer) if problem.source else ()

    def describe_outcome(self, result: DesignResult, localizer: Localizer[Any]) -> RichText:
        return sections.describe_outcome(result, localizer)

    def build_statement(self, problem: DesignProblem, localizer: Localizer[Any], is_complete: bool) -> Iterable[Block]:
        return statement.build_statement(problem, localizer, is_complete)

    def list_conventions(self, problem: DesignProblem, localizer: Localizer[Any]) -> Iterable[Convention]:
        return statement.generate_conventions(problem, localizer)

    def build_formulas(self, problem: DesignProblem, localizer: Localizer[Any]) -> Iterable[Block]:
        return [build_formula_list(build_program(create_sheet_network(problem)).formulas, localizer)]

    def build_section(self, name: SectionName, result: DesignResult, localizer: Localizer[Any]) -> Iterable[Block]:
        builder = sections.SECTION_BUILDERS.get(name)
        return builder(result, localizer) if builder else ()

    def build_step(self, result: DesignResult, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        return [sections.build_step(result.problem, result.problem.network, step, localizer)]

    def build_step_figures(self, result: DesignResult, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        return [figures.draw_step(result.problem.network, step, localizer)]
