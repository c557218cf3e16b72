"""Draw a student's patterns and probes."""

from dataclasses import replace
from random import Random
from typing import Annotated

from pydantic import Field

from derive.engine.schema_fields import Flag, create_key_error, validate_integer
from derive.engine.variants import Rejection, VaryOptions
from derive.families.associative.network import Side
from derive.families.associative.patterns import MAX_UNIT_COUNT, UNKNOWN, Coding, State
from derive.families.associative.problem import MemoryProblem, Probe, Weights
from derive.families.associative.schema import UpdateMode

_REPEATED_PATTERN = Rejection("In most a pattern repeats or reverses another: store fewer patterns, or use more units.")

EntryCount = Annotated[int, validate_integer(0, MAX_UNIT_COUNT)]


class MemoryVaryOptions(VaryOptions):
    patterns: Flag = Field(True, description="Draw new patterns; for given weights, renumber and reverse the units.")
    flips: EntryCount | None = Field(
        None, description="The entries in which a probe differs from a stored pattern: 1, or 0 with `unknown`."
    )
    unknown: EntryCount = Field(0, description="The entries of a probe that are 0, for unknown.")
    order: Flag = Field(False, description="Draw the order of the units in an asynchronous sweep.")
    ties: Flag = Field(False, description="Allow sums of exactly 0.")

    @property
    def flip_count(self) -> int:
        return int(not self.unknown) if self.flips is None else self.flips


def _check_options(problem: MemoryProblem, options: MemoryVaryOptions) -> None:
    network = problem.network
    if options.unknown and network.coding is Coding.BINARY:
        raise create_key_error(("vary", "unknown"), "binary states have no value for unknown. Remove this key.")
    if options.order and network.update_mode is UpdateMode.SYNCHRONOUS:
        raise create_key_error(("vary", "order"), "only an asynchronous Hopfield update has an order. Remove this key.")
    for probe in problem.probes:
        if (count := options.flip_count + options.unknown) > len(probe.state):
            message = f"`flips` and `unknown` add up to {count}, but a probe has {len(probe.state)} entries."
            raise create_key_error(("vary", "flips"), message)


def _draw_state(size: int, coding: Coding, rng: Random) -> State:
    return tuple(rng.choice((1, coding.low)) for _ in range(size))


def _draw_weights(problem: MemoryProblem, weights: Weights, rng: Random) -> Weights:
    """Renumber the units and reverse some, which keeps the weights' sizes and their symmetry."""
    layers = [[(unit, rng.choice((1, -1))) for unit in rng.sample(range(size), size)] for size in problem.network.sizes]
    return tuple(
        tuple(row_sign * column_sign * weights[row][column] for column, column_sign in layers[0])
        for row, row_sign in layers[-1]
    )


def _draw_probe(problem: MemoryProblem, probe: Probe, options: MemoryVaryOptions, rng: Random) -> Probe:
    coding, size = problem.network.coding, len(probe.state)
    patterns = problem.patterns[0 if probe.side is Side.INPUTS else 1]
    source = rng.choice(patterns) if patterns else _draw_state(size, coding, rng)
    state, reversed_state = list(source), coding.reverse_state(source)
    for rank, index in enumerate(rng.sample(range(size), options.flip_count + options.unknown)):
        state[index] = reversed_state[index] if rank < options.flip_count else UNKNOWN
    return Probe(probe.side, tuple(state))


def sample_variant(problem: MemoryProblem, options: MemoryVaryOptions, rng: Random) -> MemoryProblem | Rejection:
    _check_options(problem, options)
    network, coding = problem.network, problem.network.coding
    if options.patterns and problem.given_weights is not None:
        problem = replace(problem, given_weights=_draw_weights(problem, problem.given_weights, rng))
    elif options.patterns:
        patterns = tuple(
            tuple(_draw_state(size, coding, rng) for _ in range(network.pattern_count)) for size in network.sizes
        )
        problem = replace(problem, patterns=patterns)
        distinct_inputs = {max(state, coding.reverse_state(state)) for state in patterns[0]}
        if len(distinct_inputs) < min(network.pattern_count, 2 ** (network.sizes[0] - 1)):
            return _REPEATED_PATTERN
    if options.order:
        network = replace(network, order=tuple(rng.sample(network.order, len(network.order))))
    probes = tuple(_draw_probe(problem, probe, options, rng) for probe in problem.probes)
    return replace(problem, network=network, probes=probes)
