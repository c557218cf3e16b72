"""The homework hooks of the feed-forward family."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from derive.document.latex_values import NO_LIMIT
from derive.document.nodes import Block, Paragraph, RichText, join_sentences
from derive.document.tables import Column, create_index_column
from derive.engine.exercise import CustomPart, ExerciseSupport, PartSpec
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake
from derive.engine.plan import STEPS_PART, PlanGenerator, StepPlan, Values
from derive.engine.schema_fields import create_key_error
from derive.engine.variants import VariantSource
from derive.families.feedforward.figures.diagram import draw_step_values
from derive.families.feedforward.figures.plane import draw_decision_plane, has_plane
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.options import Rule, Signal
from derive.families.feedforward.parts import BOUNDARY_PART, LEARNABLE_PART, BoundaryPart, LearnablePart
from derive.families.feedforward.plans import PREDICT_PART, PREDICTION, plan_prediction, plan_training_steps
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.quantities import MOMENTUM, RATE, get_quantities
from derive.families.feedforward.sections.columns import Moment, build_data_columns, build_weight_tables
from derive.families.feedforward.sections.statement import MAX_INLINE_WEIGHTS
from derive.families.feedforward.training.separability import combine_verdicts, list_verdicts
from derive.families.feedforward.variants import source
from derive.families.feedforward.variants.options import NetworkVaryOptions, add_placeholder_data
from derive.families.feedforward.variants.sampling import NetworkVariantRequest
from derive.symbolic.quantity import Quantity
lazy from derive.families.feedforward.mistakes import CONVENTION_NAMES, generate_mistakes

_MAX_DEFAULT_PREDICTIONS = 10
_MAX_LISTED_PARAMETERS = 13
_MAX_DATA_COLUMNS = 5  # in an answer table; a wider row is identified by its number
_COMMON_GROUPS = ("sum", "output", "error", "loss", "delta", "weights")  # `ask` may list them under any rule


def _build_given_values(problem: NetworkProblem, values: Values, localizer: NetworkLocalizer) -> Iterator[Block]:
    """State the rate, the momentum and the starting parameters."""
    parameters = problem.network.list_parameters()
    is_listed = len(parameters) <= _MAX_LISTED_PARAMETERS
    refs = (
        [RATE.get_ref()] * problem.is_trained + [MOMENTUM.get_ref()] * bool(problem.momentum) + parameters * is_listed
    )
    if refs:
        yield Paragraph(
            localizer.format_message("key.start", values=localizer.notation.format_assignments(refs, values))
        )
    if not is_listed:
        yield from build_weight_tables(problem, values, localizer, Moment.START, True)


class NetworkExerciseSupport(ExerciseSupport[NetworkProblem, NetworkVaryOptions]):
    vary_schema = NetworkVaryOptions

    def plan_asked_steps(self, problem: NetworkProblem, part_names: Collection[str]) -> PlanGenerator:
        yield from plan_training_steps(problem, problem.worked_steps)
        if problem.test and PREDICT_PART in part_names:
            for sample in range(1, len(problem.test) + 1):
                yield plan_prediction(problem, replace(problem.test, targets=None), sample)

    def list_mistakes(self, problem: NetworkProblem) -> Iterable[Mistake]:
        return generate_mistakes(problem)

    def list_convention_names(self, problem: NetworkProblem) -> Collection[str]:
        return CONVENTION_NAMES

    def list_groups(self, problem: NetworkProblem) -> Sequence[str]:
        own_groups = (formula.stage.ask for formula in problem.programs.formulas)
        return list(dict.fromkeys([*_COMMON_GROUPS, *filter(None, own_groups)]))

    def list_parts(self, problem: NetworkProblem) -> Sequence[PartSpec]:
        has_few_test_rows = problem.test is not None and len(problem.test) <= _MAX_DEFAULT_PREDICTIONS
        return (
            PartSpec(STEPS_PART, Fraction(10)),
            PartSpec(PREDICT_PART, Fraction(2), has_few_test_rows, follows_ask=False),
            PartSpec(BOUNDARY_PART, Fraction(2), False, Fraction(1)),
            PartSpec(LEARNABLE_PART, Fraction(2), False, Fraction(1, 2)),
        )

    def check_parts(self, problem: NetworkProblem, part_names: Collection[str]) -> None:
        key_path = ("sheet", "questions")
        if PREDICT_PART in part_names and problem.test is None:
            raise create_key_error(key_path, '"predict" needs rows. Add a [test] table with `inputs`.')
        if LEARNABLE_PART in part_names and not (problem.is_threshold_layer and problem.data.targets):
            raise create_key_error(key_path, '"learnable" is for one layer of step or sign units. Remove it.')
        if LEARNABLE_PART in part_names and combine_verdicts(list_verdicts(problem)) is None:
            raise create_key_error(
                key_path,
                '"learnable" has no proven answer, because the table is too large. Use fewer rows or inputs.',
            )
        if BOUNDARY_PART in part_names and not (problem.is_threshold_layer and has_plane(problem)):
            raise create_key_error(key_path, '"boundary" is for step or sign units with two inputs. Remove it.')
        has_unasked_steps = not problem.epochs or problem.epochs * len(problem.data) > problem.worked_steps
        if has_unasked_steps and problem.is_trained and {PREDICT_PART, BOUNDARY_PART} & set(part_names):
            raise create_key_error(
                key_path,
                '"predict" and "boundary" use the final weights, so every step must be asked for. '
                "Set `epochs` to a small number and leave out `worked_steps`, or remove these questions.",
            )

    def create_custom_part(self, problem: NetworkProblem, part_name: str, steps: Sequence[Step]) -> CustomPart | None:
        if part_name == BOUNDARY_PART:
            return BoundaryPart(problem, steps[-1].after)
        return LearnablePart(problem) if part_name == LEARNABLE_PART else None

    def list_unused_groups(self, problem: NetworkProblem) -> Collection[str]:
        if problem.rule is not Rule.HEBB:
            return ()
        return ("sum", "output", "error") if problem.signal is Signal.TARGET else ("error",)

    def describe_task(self, problem: NetworkProblem, part_name: str, localizer: NetworkLocalizer) -> RichText:
        if part_name == PREDICT_PART:
            return localizer.format_message("question.predict.task")
        if not problem.is_trained:
            return localizer.format_message("question.steps.forward")
        epoch_count, extra_step_count = divmod(problem.worked_steps, len(problem.data))
        key = "question.steps.steps" if extra_step_count else "question.steps.epochs"
        repeats_weights = problem.worked_steps > 1 and not problem.topology.is_batch
        return join_sentences(
            localizer.format_message(key, steps=problem.worked_steps, epochs=epoch_count),
            localizer.format_message("question.steps.weights") if repeats_weights else None,
        )

    def define_quantity(self, problem: NetworkProblem, quantity: Quantity, localizer: NetworkLocalizer) -> RichText:
        if quantity is not get_quantities(problem.topology, is_after_update=True).E:
            return ()
        return localizer.format_message(
            "question.steps.loss_after", symbol=localizer.notation.format_symbol(quantity.get_ref())
        )

    def build_row_columns(
        self, problem: NetworkProblem, plans: Sequence[StepPlan], localizer: NetworkLocalizer
    ) -> list[Column]:
        samples = [plan.position["sample"] for plan in plans]
        if plans[0].phase is PREDICTION and problem.test:
            inputs = replace(problem.test, targets=None, labels=None)  # a test row's target would reveal its output
            key_column = create_index_column(localizer.format_message("column.example"), samples)
            return [key_column, *build_data_columns(problem, inputs, samples, localizer, max_count=NO_LIMIT)]
        epochs = [plan.position["epoch"] for plan in plans]
        columns = super().build_row_columns(problem, plans, localizer)
        columns += [create_index_column(localizer.format_message("column.epoch"), epochs)] if epochs[-1] > 1 else []
        data_columns = build_data_columns(problem, replace(problem.data, labels=None), samples, localizer)
        if len(data_columns) > _MAX_DATA_COLUMNS:
            data_columns = [create_index_column(localizer.format_message("column.sample"), samples)]
        return columns + data_columns

    def build_key_notes(
        self, problem: NetworkProblem, steps: Sequence[Step], localizer: NetworkLocalizer
    ) -> Iterable[Block]:
        weights, final_values = problem.programs.trained_refs, steps[-1].after
        yield from _build_given_values(problem, steps[0].before, localizer)
        if 0 < len(weights) <= MAX_INLINE_WEIGHTS:
            yield Paragraph(
                localizer.format_message(
                    "key.final", weights=localizer.notation.format_assignments(weights, final_values)
                )
            )
        if problem.is_threshold_layer and has_plane(problem):
            yield draw_decision_plane(problem, final_values, localizer, 92)
        elif len(problem.layers) > 1:
            yield draw_step_values(problem, steps[0].after, localizer)

    def complete_keys(self, keys: Mapping[str, Any], options: NetworkVaryOptions) -> Mapping[str, Any]:
        return add_placeholder_data(keys, options)

    def create_common_problem(self, problem: NetworkProblem, keys: Mapping[str, Any]) -> NetworkProblem:
        return source.create_common_problem(problem, keys)

    def list_variant_sources(self, request: NetworkVariantRequest) -> Iterable[VariantSource[NetworkProblem]]:
        return source.list_variant_sources(request)
