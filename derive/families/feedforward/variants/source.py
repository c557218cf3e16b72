"""Choose the number of steps of a homework problem, and accept or reject each drawn variant."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, product
from statistics import median_high
from typing import Any

from derive.engine.exercise import LONG_NUMBERS, MAX_ASKED_MAGNITUDE
from derive.engine.interpreter import Step, StepInterpreter
from derive.engine.schema_fields import create_key_error
from derive.engine.variants import Rejection, Variant, VariantSource, Workload
from derive.errors import InputError
from derive.families.feedforward.cost_estimation import count_lines_per_step
from derive.families.feedforward.formulas.stages import StageName
from derive.families.feedforward.formulas.thresholds import get_center_line
from derive.families.feedforward.options import Rule, Signal
from derive.families.feedforward.parts import BOUNDARY_PART, LEARNABLE_PART
from derive.families.feedforward.plans import PREDICT_PART, plan_prediction, plan_training_steps
from derive.families.feedforward.problem import DefaultedKey, NetworkProblem
from derive.families.feedforward.resolution.data_defaults import MAX_HAND_ROWS
from derive.families.feedforward.schema import list_sheet_words
from derive.families.feedforward.training.decisions import has_tie, is_mistake
from derive.families.feedforward.training.precision import resolve_decimals
from derive.families.feedforward.training.run import extract_numbers, train_network
from derive.families.feedforward.training.separability import combine_verdicts, list_verdicts
from derive.families.feedforward.variants.options import TiePolicy
from derive.families.feedforward.variants.sampling import (
    MAX_ENUMERATED_VARIANTS,
    NetworkVariantRequest,
    VariantSampler,
    fix_row_order,
    keep_rows,
)

_PILOT_SIZE = 200  # variants that are drawn before the length and the decimals are chosen
_USUAL_FIELD_COUNT, _MAX_CONVERGENCE_EPOCHS, _MAX_CONVERGENCE_STEPS = 400, 6, 40
_TIES = Rejection(
    "Most fail the `ties` rule (without a bias, a row of zeros is always on the threshold): "
    'set ties = "allow" if such sums are welcome.'
)
_NO_UPDATE = Rejection("Most need no update at all.")
_NOT_LEARNED = Rejection("Most do not learn within a sheet's length: set `epochs`.")
_BOUNDARY_OFF_GRID = Rejection("In most the final boundary misses the grid: ask for more `epochs`.")
_INVALID_DRAW = Rejection("Most draws of rows or points lack a class or are not of the requested kind: draw more.")


def _runs_to_convergence(problem: NetworkProblem, keys: Mapping[str, Any]) -> bool:
    return problem.epochs is None and not problem.is_gradient and "worked_steps" not in keys


def _set_fixed_length(problem: NetworkProblem, keys: Mapping[str, Any]) -> NetworkProblem:
    row_count = len(problem.data)
    if "worked_steps" in keys:
        if not problem.worked_steps:
            raise create_key_error(("worked_steps",), "an assignment needs at least one step. Set it to 1 or more.")
        return replace(problem, worked_steps=min(problem.worked_steps, row_count * problem.epoch_limit))
    max_step_count = max(1, _USUAL_FIELD_COUNT // count_lines_per_step(problem))
    epochs = problem.epochs or (2 if not problem.is_gradient and row_count <= 8 else 1)
    step_count = min(row_count * epochs, max_step_count - max_step_count % row_count or max_step_count)
    return replace(problem, epochs=epochs, worked_steps=step_count)


def _count_kept_rows(problem: NetworkProblem, keys: Mapping[str, Any]) -> int | None:
    """Count the rows of a long table that a sheet needs, or return None if it needs them all."""
    part_names = list_sheet_words(keys.get("sheet"), "questions")
    # A batch keeps one more, so that its epoch does not end within the steps.
    row_count = _set_fixed_length(problem, keys).worked_steps + problem.topology.is_batch
    is_long = len(problem.data) > max(MAX_HAND_ROWS, row_count)
    return row_count if is_long and not part_names & {BOUNDARY_PART, LEARNABLE_PART} else None


def create_common_problem(problem: NetworkProblem, keys: Mapping[str, Any]) -> NetworkProblem:
    problem = fix_row_order(problem)
    if row_count := _count_kept_rows(problem, keys):
        problem = replace(keep_rows(problem, range(row_count)), epochs=1)
    if _runs_to_convergence(problem, keys):
        problem = replace(problem, epochs=len(train_network(problem).epochs))
    problem = resolve_decimals(_set_fixed_length(problem, keys))
    epoch_count = -(-problem.worked_steps // len(problem.data))
    if len(train_network(replace(problem, epochs=epoch_count)).steps) < problem.worked_steps:
        raise InputError("The training diverges within the steps that the sheet asks for. Lower `rate`.", ("rate",))
    return problem


def _crosses_data(problem: NetworkProblem, step: Step) -> bool:
    """Test whether each boundary can be drawn on the sheet's grid."""
    corners = list(product(*((min(column), max(column)) for column in zip(*problem.data.inputs, strict=True))))
    numbers, units = extract_numbers(step.after), range(1, problem.layers[0].unit_count + 1)
    lines = (get_center_line(problem.topology, numbers, unit) for unit in units)
    return all(len({a * x + b * y + c > 0 for x, y in corners}) == 2 for a, b, c in lines)


def _uses_outputs(problem: NetworkProblem) -> bool:
    """Test whether a training step needs its sums and outputs, and so can have a tie."""
    return problem.rule is not Rule.HEBB or problem.signal is not Signal.TARGET


def _get_answer(problem: NetworkProblem, steps: list[Step]) -> tuple[str, ...]:
    """Return the final weights; where nothing is trained, the sums."""
    if problem.is_trained:
        # Where the outputs drive no update, the final weights do not depend on the order of the rows.
        answered_steps = steps[problem.worked_steps - 1 if _uses_outputs(problem) else 0 : problem.worked_steps]
        return tuple(step.after[ref].text for step in answered_steps for ref in problem.network.list_parameters())
    lines = (line for step in steps for line in step.lines)
    return tuple(line.result.text for line in lines if line.equation.formula.stage.name == StageName.SUM)


class NetworkVariantSource(VariantSource[NetworkProblem]):
    def __init__(self, request: NetworkVariantRequest, runs_to_convergence: bool) -> None:
        draws_rows = request.options.rows or request.options.points or runs_to_convergence
        self.kept_row_count = None if draws_rows else _count_kept_rows(request.problem, request.keys)
        self.request, self.runs_to_convergence = request, runs_to_convergence
        sampler = VariantSampler(request, self.kept_row_count)
        self.combination_count = (
            sampler.combination_count if sampler.combination_count <= MAX_ENUMERATED_VARIANTS else None
        )
        self.required_update_count = request.options.updates
        problems = sampler.generate_problems()
        pilot = list(islice(problems, _PILOT_SIZE))
        self.problems = chain(pilot, problems)
        self.pilot = [problem for problem in pilot if problem] or [sampler.first_variant]
        # The class has one number of decimals, enough for the usual variant's updates to show.
        self.decimals = median_high(resolve_decimals(problem).decimals for problem in self.pilot[:9])

    def converges_often(self) -> bool:
        """Test whether one variant in twenty learns within a sheet's length."""
        candidates = (self._evaluate_problem(problem, TiePolicy.ALLOW) for problem in self.pilot)
        return 20 * sum(isinstance(candidate, Variant) for candidate in candidates) >= len(self.pilot)

    def _set_length(self, problem: NetworkProblem) -> NetworkProblem:
        problem = replace(
            problem, decimals=self.decimals, defaulted_keys=problem.defaulted_keys - {DefaultedKey.DECIMALS}
        )
        if not self.runs_to_convergence:
            return _set_fixed_length(replace(problem, epochs=1) if self.kept_row_count else problem, self.request.keys)
        row_count, workload = len(problem.data), self.request.workload
        max_epochs = min(_MAX_CONVERGENCE_EPOCHS, _MAX_CONVERGENCE_STEPS // row_count, problem.max_epochs)
        epochs = max(1, workload.step_count // row_count if workload else max_epochs)
        return replace(problem, epochs=epochs, worked_steps=min(_MAX_CONVERGENCE_STEPS, epochs * row_count))

    def _execute_steps(
        self, problem: NetworkProblem, interpreter: StepInterpreter, ties: TiePolicy
    ) -> list[Step] | Rejection:
        steps, row_count = list[Step](), len(problem.data)
        for plan in plan_training_steps(problem, problem.worked_steps):
            steps.append(interpreter.execute_step(plan))
            if ties is TiePolicy.AVOID and _uses_outputs(problem) and has_tie(problem, steps[-1]):
                return _TIES
            is_epoch_end = len(steps) % row_count == 0
            if (
                self.runs_to_convergence
                and is_epoch_end
                and not any(is_mistake(problem, step) for step in steps[-row_count:])
            ):
                return steps
        return _NOT_LEARNED if self.runs_to_convergence else steps

    def _check_parts(self, problem: NetworkProblem, last_step: Step) -> Rejection | None:
        part_names, points = self.request.part_names, self.request.options.points
        if any(abs(float(value.number)) >= MAX_ASKED_MAGNITUDE for value in last_step.after.values()):
            return LONG_NUMBERS
        if BOUNDARY_PART in part_names and not _crosses_data(problem, last_step):
            return _BOUNDARY_OFF_GRID
        if points and LEARNABLE_PART in part_names and combine_verdicts(list_verdicts(problem)) != points.separable:
            return _NOT_LEARNED
        return None

    def _evaluate_problem(self, problem: NetworkProblem, ties: TiePolicy) -> Variant[NetworkProblem] | Rejection:
        problem = self._set_length(problem)
        interpreter, test = StepInterpreter(problem.create_arithmetic()), problem.test
        try:
            if isinstance(steps := self._execute_steps(problem, interpreter, ties), Rejection):
                return steps
            samples = range(1, len(test) + 1) if test and PREDICT_PART in self.request.part_names else ()
            predictions = [
                interpreter.execute_step(plan_prediction(problem, test, sample)) for sample in samples if test
            ]
        except ArithmeticError, InputError:
            return LONG_NUMBERS
        if self.runs_to_convergence:
            problem = replace(problem, epochs=len(steps) // len(problem.data), worked_steps=len(steps))
        update_count = sum(
            any(step.after[r].text != step.before[r].text for r in problem.programs.trained_refs) for step in steps
        )
        if problem.is_trained and not update_count:
            return _NO_UPDATE
        unchecked_steps = predictions if ties is TiePolicy.AVOID or not _uses_outputs(problem) else steps + predictions
        needs_tie = ties is TiePolicy.REQUIRE
        if ties is not TiePolicy.ALLOW and any(has_tie(problem, step) for step in unchecked_steps) != needs_tie:
            return _TIES
        if (rejection := self._check_parts(problem, steps[-1])) is not None:
            return rejection
        workload = Workload(len(steps), update_count, self.runs_to_convergence)
        return Variant(problem, workload, _get_answer(problem, steps + predictions))

    def generate_candidates(self) -> Iterator[Variant[NetworkProblem] | Rejection]:
        return (
            self._evaluate_problem(problem, self.request.options.ties) if problem else _INVALID_DRAW
            for problem in self.problems
        )

    def list_remedies(self) -> Iterable[str]:
        options, problem = self.request.options, self.request.problem
        yield "widen `weights`" if options.weights else "add weights = { min = -0.9, max = 0.9, step = 0.1 }"
        if problem.is_trained:
            yield "list more values in `rate`" + " or `gate`" * bool(options.gate)
        if options.points:
            yield "widen `points`"
        elif not options.shuffle and len(problem.data) > 1:
            yield "set shuffle = true"
        if options.updates:
            yield "change `updates`"


def _list_length_modes(request: NetworkVariantRequest) -> list[bool]:
    """List whether to work until the network learns, in order of preference. Fixed epochs leave more variants."""
    if request.workload:
        return [request.workload.runs_to_convergence]
    # Keeping only the variants that learn would answer that question, and would never assign XOR.
    is_open_question = LEARNABLE_PART in request.part_names or bool({"XOR", "XNOR"} & set(request.options.gate))
    is_short = (
        bool(request.options.rows or request.options.points) or len(request.problem.data) <= _MAX_CONVERGENCE_STEPS
    )
    can_converge = _runs_to_convergence(request.problem, request.keys) and is_short and not is_open_question
    return [True, False] if can_converge else [False]


def list_variant_sources(request: NetworkVariantRequest) -> Iterator[NetworkVariantSource]:
    request = replace(request, problem=fix_row_order(request.problem))
    for runs_to_convergence, options in product(_list_length_modes(request), request.options.list_widenings()):
        source = NetworkVariantSource(replace(request, options=options), runs_to_convergence)
        if not runs_to_convergence or request.workload or source.converges_often():
            yield source
