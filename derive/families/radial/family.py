"""The family's entry points."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, RichText
from derive.engine.family import Convention, Family, SectionName
from derive.engine.interpreter import Step, convert_arithmetic_errors
from derive.engine.plan import PlanGenerator
from derive.engine.serialization import Json, export_quantity, export_value
from derive.families.radial import plans, resolution
from derive.families.radial.formulas import TOTAL_ERROR
from derive.families.radial.plans import RadialResult
from derive.families.radial.problem import RadialProblem
from derive.families.radial.schema import RadialSpec
from derive.symbolic.value import Value
from derive.workers import ProgressCallback
lazy from derive.engine.sections.data import describe_assumptions
lazy from derive.families.radial import figures, sections, statement
lazy from derive.families.radial.exercise import RadialExercise


def _export_rows(rows: Iterable[Iterable[Value]]) -> list[list[str]]:
    return [list(map(export_value, row)) for row in rows]


class RadialFamily(Family[RadialSpec, RadialProblem, RadialResult]):
    schemas = frozendict(rbf=RadialSpec)

    @cached_property
    def exercise_support(self) -> RadialExercise:
        return RadialExercise()

    def resolve_problem(self, spec: RadialSpec, name: str, base_directory: Path) -> RadialProblem:
        return resolution.resolve_problem(spec, name, base_directory)

    def dump_problem(self, problem: RadialProblem) -> dict[str, Any]:
        return resolution.dump_problem(problem)

    def plan_steps(self, problem: RadialProblem) -> PlanGenerator:
        return plans.generate_plans(problem)

    def solve_problem(self, problem: RadialProblem, progress: ProgressCallback | None = None) -> RadialResult:
        with convert_arithmetic_errors():
            return RadialResult(problem)

    def export_step_values(self, result: RadialResult, step: Step) -> Json:
        network, phase, values = result.problem.network, step.plan.phase, step.after
        units = network.output_units
        if phase in (plans.FEATURES, plans.PREDICTION):
            quantities = {"distance": network.distances, "features": network.features}
            keys = {key: export_quantity(quantity, values) for key, quantity in quantities.items()}
            if phase is plans.PREDICTION:
                keys["output"] = [export_quantity(unit.prediction, values) for unit in units]
            return keys
        if phase is plans.OUTPUTS:
            return {"outputs": _export_rows(result.outputs), "sse": export_quantity(TOTAL_ERROR, values)}
        if phase is plans.SUBSTITUTION:
            return {
                "weights": [export_quantity(unit.weights, values) for unit in units],
                "bias": [export_quantity(unit.bias, values) for unit in units] if network.has_bias else None,
            }
        return {
            "coefficients": export_quantity(network.coefficients, values),
            "right_side": [export_quantity(unit.right_side, values) for unit in units],
        }

    def export_result(self, result: RadialResult) -> Json:
        rows = zip(_export_rows(result.test_features), _export_rows(result.test_outputs), strict=True)
        return {
            "features": _export_rows(result.features),
            **{**self.export_step_values(result, s) for s in result.list_steps(plans.SUBSTITUTION, plans.OUTPUTS)},
            "test": [{"features": features, "output": output} for features, output in rows],
        }

    def describe_input(self, problem: RadialProblem, localizer: Localizer[Any]) -> RichText:
        return describe_assumptions(problem.rows.data.assumptions, localizer)

    def describe_outcome(self, result: RadialResult, localizer: Localizer[Any]) -> RichText:
        return sections.describe_outcome(result, localizer)

    def build_statement(self, problem: RadialProblem, localizer: Localizer[Any], is_complete: bool) -> Iterable[Block]:
        return statement.build_statement(problem, localizer, is_complete)

    def list_conventions(self, problem: RadialProblem, localizer: Localizer[Any]) -> Iterable[Convention]:
        return statement.generate_conventions(problem, localizer)

    def build_formulas(self, problem: RadialProblem, localizer: Localizer[Any]) -> Iterable[Block]:
        return statement.build_formulas(problem, localizer)

    def build_section(self, name: SectionName, result: RadialResult, localizer: Localizer[Any]) -> Iterable[Block]:
        builder = sections.SECTION_BUILDERS.get(name)
        return builder(result, localizer) if builder else ()

    def build_step(self, result: RadialResult, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        return sections.build_step(result.problem, step, localizer)

    def build_step_figures(self, result: RadialResult, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        is_features = step.plan.phase is plans.FEATURES
        row_count = step.plan.position["sample"] if is_features else len(result.features)
        is_fitted = step.plan.phase in (plans.SUBSTITUTION, plans.OUTPUTS, plans.PREDICTION)
        return [figures.draw_feature_space(result, localizer, row_count, is_fitted)]
