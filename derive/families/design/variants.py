"""Draw a Boolean function for each student. All need the same network, and depend on every input."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Annotated

from pydantic import Field

from derive.engine.schema_fields import create_key_error, validate_integer
from derive.engine.variants import Rejection, Variant, VariantRequest, VariantSource, VaryOptions, Workload
from derive.families.design.expressions import Expression, Operation, Operator, format_expression
from derive.families.design.problem import DesignProblem, list_input_rows, tabulate_expression
from derive.families.design.synthesis import TruthTable

_MAX_DRAWN_INPUTS, _MAX_HIDDEN_UNITS = 6, 8
_MAX_ADDED_INPUTS = 5  # without `input_count`, inputs are added up to this many if there are too few functions
_MAX_DRAWN_WEIGHT = 3

_UNUSED_INPUT = Rejection("In most an input does not matter.")
_OTHER_NETWORK = Rejection("Most functions need another number of hidden units.")


class DesignVaryOptions(VaryOptions):
    input_count: Annotated[int, validate_integer(2, _MAX_DRAWN_INPUTS)] | None = Field(
        default=None, description="The number of inputs. By default the problem's, or more if the class needs them."
    )
    hidden_units: Annotated[int, validate_integer(0, _MAX_HIDDEN_UNITS)] | None = Field(
        default=None, description="The hidden units in the key's design; 0 for a single unit. By default the problem's."
    )


def _draw_expression(names: Sequence[str], operators: Sequence[Operator], rng: Random) -> Expression:
    """Draw an expression that has each of `names` once."""
    if len(names) == 1:
        return rng.choice((names[0], Operation(Operator.NOT, (names[0],))))
    left_names = rng.sample(names, rng.randrange(1, len(names)))
    sides = sorted([name for name in names if (name in left_names) == side] for side in (True, False))
    return Operation(rng.choice(operators), tuple(_draw_expression(side, operators, rng) for side in sides))


def _draw_table(input_count: int, is_bipolar: bool, unit_count: int, rng: Random) -> TruthTable:
    """Draw the OR of `unit_count` random step units. Few uniformly random tables need so small a network."""
    rows, firing_indices = list_input_rows(input_count, False), set[int]()
    for _ in range(unit_count):
        weights = [rng.choice((-1, 1)) * rng.randint(1, _MAX_DRAWN_WEIGHT) for _ in range(input_count)]
        sums = [sum(weight * entry for weight, entry in zip(weights, row, strict=True)) for row in rows]
        threshold = sorted(sums, reverse=True)[rng.randint(1, max(1, (len(rows) - 1) // unit_count))]
        firing_indices |= {index for index, total in enumerate(sums) if total > threshold}
    targets = tuple(int(index in firing_indices) for index in range(len(rows)))
    return TruthTable(list_input_rows(input_count, is_bipolar), targets)


def _uses_every_input(targets: Sequence[int]) -> bool:
    """Test whether each input matters. `targets` are in counting order, so an input is one bit of a row's index."""
    bits = (1 << position for position in range(len(targets).bit_length() - 1))
    return all(any(target != targets[index ^ bit] for index, target in enumerate(targets)) for bit in bits)


class _DrawnFunctions(VariantSource[DesignProblem]):
    def __init__(self, problem: DesignProblem, input_count: int, hidden_count: int, seed: str) -> None:
        self.problem, self.input_count, self.hidden_count, self.seed = problem, input_count, hidden_count, seed

    def _draw_problem(self, rng: Random) -> DesignProblem:
        problem = replace(self.problem, source=None)
        names = problem.names if problem.input_count == self.input_count else None
        if problem.expression is None:
            table = _draw_table(self.input_count, problem.is_bipolar, self.hidden_count or 1, rng)
            return replace(problem, table=table, names=names)
        # `names` may hold words that no expression can, for inputs that the problem's own does not use.
        names = names if names and all(name in problem.expression for name in names) else None
        names = names or tuple("ABCDEFGH"[: self.input_count])
        operators = [Operator.AND, Operator.OR, *([Operator.XOR] if self.hidden_count else [])]
        text = format_expression(_draw_expression(names, operators, rng))
        return replace(
            problem, table=tabulate_expression(text, names, problem.is_bipolar), names=names, expression=text
        )

    def generate_candidates(self) -> Iterator[Variant[DesignProblem] | Rejection]:
        rng = Random(self.seed)
        while True:
            problem = self._draw_problem(rng)
            targets = problem.table.targets
            if not _uses_every_input(targets):
                yield _UNUSED_INPUT
            elif problem.network.hidden_count != self.hidden_count:
                yield _OTHER_NETWORK
            else:
                yield Variant(problem, Workload(len(targets), 0), tuple(map(str, targets)))

    def list_remedies(self) -> Iterable[str]:
        return ["raise `input_count`", "set `hidden_units` to 0, 2 or 3"]


def list_variant_sources(request: VariantRequest[DesignProblem, DesignVaryOptions]) -> list[_DrawnFunctions]:
    problem, options = request.problem, request.options
    if options.hidden_units == 1:
        message = f"one hidden unit computes no more than a single unit. Give 0, or 2 to {_MAX_HIDDEN_UNITS}."
        raise create_key_error(("vary", "hidden_units"), message)
    hidden_count = problem.network.hidden_count if options.hidden_units is None else options.hidden_units
    first_count = options.input_count or problem.input_count
    input_counts = range(first_count, (options.input_count or max(first_count, _MAX_ADDED_INPUTS)) + 1)
    return [_DrawnFunctions(problem, input_count, hidden_count, request.seed) for input_count in input_counts]
