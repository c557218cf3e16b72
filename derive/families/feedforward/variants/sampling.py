"""The problems that a [vary] table allows, in a seeded random order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from math import prod
from operator import mul
from random import Random

from derive.engine.schema_fields import create_key_error, parse_choice
from derive.engine.variants import NumberRange, VariantRequest
from derive.families.feedforward.options import ADALINE, FinalWeights, PredictionRule, Rule
from derive.families.feedforward.problem import Examples, Layer, NetworkProblem, Vector
from derive.families.feedforward.resolution.resolve import resolve_problem
from derive.families.feedforward.resolution.scaling import scale_inputs, scale_targets
from derive.families.feedforward.schema import NetworkSpec
from derive.families.feedforward.training.separability import decide_separability
from derive.families.feedforward.variants.options import NetworkVaryOptions, PointRange
from derive.tabular.matrix import Matrix

type ChoiceFunction = Callable[[int], int]  # chooses an index below its argument
type NetworkVariantRequest = VariantRequest[NetworkProblem, NetworkVaryOptions]

MAX_ENUMERATED_VARIANTS = 20_000  # with no more than so many, each is tried once


def _draw_vector(number_range: NumberRange, size: int, choose: ChoiceFunction) -> Vector:
    value_count = number_range.value_count
    return tuple(number_range.get_value(choose(value_count)) for _ in range(size))


def _draw_layer(layer: Layer, weight_range: NumberRange, choose: ChoiceFunction) -> Layer:
    return replace(
        layer,
        weights=tuple(_draw_vector(weight_range, len(row), choose) for row in layer.weights),
        bias=layer.bias and _draw_vector(weight_range, layer.unit_count, choose),
        threshold=_draw_vector(weight_range, layer.unit_count, choose) if layer.train_threshold else layer.threshold,
    )


def _draw_row_indices(row_count: int, drawn_count: int, choose: ChoiceFunction) -> list[int]:
    """Return the first `drawn_count` indices of a shuffle, without listing every row."""
    swapped: dict[int, int] = {}
    for position in range(drawn_count):
        other = position + choose(row_count - position)
        swapped[position], swapped[other] = swapped.get(other, other), swapped.get(position, position)
    return [swapped[position] for position in range(drawn_count)]


def _draw_points(problem: NetworkProblem, points: PointRange, choose: ChoiceFunction) -> Examples:
    width = problem.data.inputs.width
    inputs = [_draw_vector(points, width, choose) for _ in range(points.count)]
    if points.separable:
        # Random classes are seldom separable, so a line through one of the points assigns them.
        normal = [choose(7) - 3 for _ in range(width)]
        projections = [sum(map(mul, normal, point)) for point in inputs]
        boundary = projections[choose(points.count)]
        class_indices = [int(projection > boundary) for projection in projections]
    else:
        class_indices = [choose(2) for _ in inputs]
    classes, matrix = list(problem.classes.items()), Matrix.from_rows(inputs)
    labels, targets = zip(*(classes[index] for index in class_indices), strict=True)
    return Examples(matrix, Matrix.from_rows(targets), labels, matrix)


def fix_row_order(problem: NetworkProblem) -> NetworkProblem:
    """Put the rows in the order in which they are trained on, which is how a sheet lists them."""
    return replace(
        problem,
        data=problem.ordered_data,
        row_order=None,
        final_weights=FinalWeights.LAST,
        prediction=PredictionRule.OUTPUTS,
    )


def keep_rows(problem: NetworkProblem, row_indices: Sequence[int]) -> NetworkProblem:
    """Keep only some rows of a long table. Scaled values become the given ones, since their fit needs every row."""

    def drop_unscaled(examples: Examples) -> Examples:
        return Examples(examples.inputs, examples.targets, examples.labels, examples.inputs)

    data, test = drop_unscaled(problem.data.take_rows(row_indices)), problem.test and drop_unscaled(problem.test)
    return replace(problem, data=data, test=test, scaling=None, target_scaling=None)


def _check_options(request: NetworkVariantRequest) -> None:
    problem, options = request.problem, request.options
    if options.gate and "gate" not in request.keys["data"]:
        raise create_key_error(("vary", "gate"), "the rows come from [data]. Remove them there, or remove this key.")
    if options.points and len(problem.classes) != 2:
        raise create_key_error(("vary", "points"), "points fall into two classes. Give data with two, or no [data].")
    if options.rows and not len(problem.classes) <= options.rows <= len(problem.data):
        raise create_key_error(
            ("vary", "rows"),
            f"give a number from {max(1, len(problem.classes))} (a row for each class) "
            f"to {len(problem.data)} (all the rows).",
        )


def _resolve_with_gate(request: NetworkVariantRequest, gate: str) -> NetworkProblem:
    rule = parse_choice(request.keys["rule"], (*Rule, ADALINE)) if "rule" in request.keys else None
    spec = NetworkSpec.parse_keys({**request.keys, "rule": rule, "data": {**request.keys["data"], "gate": gate}})
    return fix_row_order(resolve_problem(spec, request.problem.name, request.base_directory))


class VariantSampler:
    def __init__(self, request: NetworkVariantRequest, kept_row_count: int | None) -> None:
        """`kept_row_count` is set where only so many rows of a long table are worked."""
        _check_options(request)
        self.kept_row_count = kept_row_count
        self.problem, self.options, self.seed = request.problem, request.options, request.seed
        self.base_problems = [_resolve_with_gate(request, gate) for gate in dict.fromkeys(self.options.gate)] or [
            self.problem
        ]
        option_counts: list[int] = []

        def record_count(option_count: int) -> int:
            option_counts.append(option_count)
            return 0

        self.first_variant = self._build_variant(record_count)
        self.combination_count = prod(option_counts)

    def _build_variant(self, choose: ChoiceFunction) -> NetworkProblem:
        options, base = self.options, self.base_problems[choose(len(self.base_problems))]
        data, layers = base.data, self.problem.layers
        if options.points:
            base, data = replace(base, source_name=None), _draw_points(base, options.points, choose)
        elif self.kept_row_count:
            count = self.kept_row_count
            base = keep_rows(base, _draw_row_indices(len(data), count, choose) if options.shuffle else range(count))
            data = base.data
        elif options.rows or options.shuffle:
            row_indices = _draw_row_indices(len(data), options.rows or len(data), choose)
            data = data.take_rows(row_indices if options.shuffle else sorted(row_indices))
        if options.weights:
            layers = tuple(_draw_layer(layer, options.weights, choose) for layer in layers)
        rate = options.rate[choose(len(options.rate))] if options.rate else self.problem.rate
        problem = replace(base, data=data, layers=layers, rate=rate)
        if data is not base.data:
            problem = scale_inputs(problem, base.scaling.method) if base.scaling else problem
            problem = scale_targets(problem, base.target_scaling.method) if base.target_scaling else problem
        return problem

    def _build_numbered_variant(self, number: int) -> NetworkProblem:
        def take_digit(option_count: int) -> int:
            nonlocal number
            number, digit = divmod(number, option_count)
            return digit

        return self._build_variant(take_digit)

    def _is_valid(self, problem: NetworkProblem) -> bool:
        """Test that drawn rows hold every class, and that drawn points are distinct and of the requested kind."""
        data, points = problem.data, self.options.points
        if not (problem.classes and data.targets and (points or self.options.rows)):
            return True
        if len(set(data.targets.numerators)) < len(problem.classes):
            return False
        if points and len(set(data.unscaled_inputs.numerators)) < len(data):
            return False
        return not points or points.separable or decide_separability(problem, data).is_learnable is False

    def generate_problems(self) -> Iterator[NetworkProblem | None]:
        """None stands for a draw that is not a valid problem."""
        rng, count = Random(self.seed), self.combination_count
        if count <= MAX_ENUMERATED_VARIANTS:
            problems = map(self._build_numbered_variant, rng.sample(range(count), count))
        else:
            problems = map(self._build_variant, repeat(rng.randrange))
        return (problem if self._is_valid(problem) else None for problem in problems)
