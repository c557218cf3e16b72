"""Validate the keys of a memory, resolve their defaults, and write them back."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from derive.engine.arithmetic import ArithmeticMode
from derive.engine.problem import Problem
from derive.engine.schema_fields import create_key_error
from derive.families.associative.network import Network, Side
from derive.families.associative.patterns import MAX_UNIT_COUNT, UNKNOWN, Coding, Pattern, State, dump_pattern
from derive.families.associative.schema import (
    BamSpec,
    Diagonal,
    HopfieldSpec,
    LayerSpec,
    MemorySpec,
    PatternTable,
    TieRule,
    UpdateMode,
    WeightScale,
)

type Weights = tuple[tuple[Fraction, ...], ...]

_DEFAULT_WORKED_PRODUCTS = 200_000  # weights times worked steps
_MAX_DEFAULT_WORKED_STEPS = 300


class Probe(NamedTuple):
    side: Side
    state: State


@dataclass(frozen=True, kw_only=True)
class MemoryProblem(Problem):
    network: Network
    patterns: tuple[tuple[State, ...], ...]  # by layer, then by pattern
    given_weights: Weights | None
    probes: tuple[Probe, ...]
    column_counts: tuple[int | None, ...]  # of each layer's grid; None if its patterns are flat lists
    sweep_count: int | None  # None: until the state repeats

    @property
    def stored_states(self) -> list[State]:
        """Each stored pattern as a state of the whole network."""
        return [sum(parts, ()) for parts in zip(*self.patterns, strict=True)]

    @property
    def is_energy_monotonic(self) -> bool:
        """Whether no update of a Hopfield unit can raise −½ yᵀWy."""
        network, weights = self.network, self.given_weights
        is_symmetric = weights is None or weights == tuple(zip(*weights, strict=True))
        return (
            is_symmetric
            and network.update_mode is UpdateMode.ASYNCHRONOUS
            and network.diagonal is Diagonal.ZERO
            and not network.has_external_input
        )


def _get_patterns(table: PatternTable, side: Side) -> tuple[Pattern, ...]:
    patterns: tuple[Pattern, ...] = getattr(table, side)
    return patterns


def _measure_weights(weights: Weights, is_square: bool) -> tuple[int, ...]:
    key_path, row_count, column_count = ("layer", 0, "weights"), len(weights), len(weights[0])
    for number, row in enumerate(weights, 1):
        if len(row) != (expected_count := row_count if is_square else column_count):
            reason = "the matrix must be square" if is_square else "all rows must have one length"
            raise create_key_error(key_path, f"row {number} has {len(row)} entries, not {expected_count}: {reason}.")
    if not column_count or max(row_count, column_count) > MAX_UNIT_COUNT:
        message = f"the matrix is {row_count} by {column_count}. A layer has from 1 to {MAX_UNIT_COUNT} units."
        raise create_key_error(key_path, message)
    return (row_count,) if is_square else (column_count, row_count)


def _resolve_sizes(spec: MemorySpec, sides: tuple[Side, ...], weights: Weights | None) -> tuple[int, ...]:
    counts = [len(_get_patterns(spec.data, side)) for side in sides]
    if weights is not None:
        if any(counts):
            message = "the weights are computed from the patterns in [data]. Give the patterns or the weights."
            raise create_key_error(("layer", 0, "weights"), message)
        return _measure_weights(weights, len(sides) == 1)
    if not counts[0]:
        raise create_key_error(("data", "inputs"), "give the patterns to store, or else `weights` under [[layer]].")
    if counts[-1] != counts[0]:
        raise create_key_error(("data", "targets"), f"give {counts[0]}, one for each of `inputs`, not {counts[-1]}.")
    return tuple(len(_get_patterns(spec.data, side)[0].values) for side in sides)


def _detect_coding(spec: MemorySpec, sides: tuple[Side, ...]) -> Coding:
    patterns = (pattern for side in sides for pattern in _get_patterns(spec.data, side))
    values = {value for pattern in patterns if not pattern.is_drawn for value in pattern.values}
    return Coding.BINARY if 0 in values and -1 not in values else Coding.BIPOLAR


def _resolve_states(spec: MemorySpec, table_name: str, side: Side, size: int, coding: Coding) -> tuple[State, ...]:
    """Check the patterns of one key, and return them in `coding`."""
    states = []
    allows_unknown = table_name == "test" and coding is Coding.BIPOLAR
    for index, pattern in enumerate(_get_patterns(getattr(spec, table_name), side)):
        key_path = (table_name, str(side), index)
        if len(pattern.values) != size:
            hint = ' The rows of one drawn pattern share a list: [["#.", ".#"]].' if pattern.is_drawn else ""
            message = f"the pattern has {len(pattern.values)} entries, but its layer has {size} units.{hint}"
            raise create_key_error(key_path, message)
        levels = {1, -1 if pattern.is_drawn else coding.low, *([UNKNOWN] if allows_unknown else [])}
        for value in set(pattern.values) - levels:
            raise create_key_error(
                key_path,
                f"the pattern holds {'?' if pattern.is_drawn else value}, but the states are {coding}: 1 and "
                f"{coding.low}. Write all patterns in one coding; only a bipolar probe may have unknown entries.",
            )
        states.append(tuple(coding.low if value == -1 else value for value in pattern.values))
    return tuple(states)


def _resolve_column_count(spec: MemorySpec, side: Side) -> int | None:
    column_count = None
    for table_name in ("data", "test"):
        for index, pattern in enumerate(_get_patterns(getattr(spec, table_name), side)):
            column_count = column_count or pattern.column_count
            if pattern.column_count not in (None, column_count):
                message = (
                    f"its rows have {pattern.column_count} cells; those of an earlier pattern have {column_count}."
                )
                raise create_key_error((table_name, str(side), index), message)
    return column_count


def _resolve_order(spec: HopfieldSpec, size: int) -> tuple[int, ...]:
    units = tuple(range(1, size + 1))
    if spec.order is None:
        return units
    if spec.update is UpdateMode.SYNCHRONOUS:
        raise create_key_error(("order",), "a synchronous update has no order. Remove this key, or `update`.")
    if tuple(sorted(spec.order)) != units:
        raise create_key_error(("order",), f"list each unit from 1 to {size} once, not {list(spec.order[:20])}.")
    return spec.order


def _resolve_hopfield_options(spec: HopfieldSpec, size: int, weights: Weights | None) -> dict[str, Any]:
    diagonal = spec.diagonal or Diagonal.ZERO
    if weights is not None:
        diagonal = Diagonal.KEEP if any(row[index] for index, row in enumerate(weights)) else Diagonal.ZERO
        if spec.diagonal is Diagonal.ZERO and diagonal is Diagonal.KEEP:
            raise create_key_error(("diagonal",), "the given weights have a diagonal that is not 0. Change either.")
        if spec.weight_scale is not WeightScale.ONE:
            raise create_key_error(("weight_scale",), "given weights are used as they are. Remove this key.")
    return {
        "weight_scale": spec.weight_scale,
        "diagonal": diagonal,
        "update_mode": spec.update,
        "order": _resolve_order(spec, size),
        "has_external_input": spec.external_input,
    }


def resolve_problem(spec: MemorySpec, name: str) -> MemoryProblem:
    sides = tuple(Side) if isinstance(spec, BamSpec) else (Side.INPUTS,)
    layer = spec.layer[0] if spec.layer else LayerSpec()
    sizes = _resolve_sizes(spec, sides, layer.weights)
    coding = spec.states or _detect_coding(spec, sides)
    patterns, probe_states = (
        tuple(_resolve_states(spec, table_name, side, size, coding) for side, size in zip(sides, sizes, strict=True))
        for table_name in ("data", "test")
    )
    probes = tuple(Probe(side, state) for side, states in zip(sides, probe_states, strict=True) for state in states)
    if layer.weights is not None and not probes:
        raise create_key_error(("test", "inputs"), "the weights are given, so give at least one probe to recall from.")
    options = _resolve_hopfield_options(spec, sizes[0], layer.weights) if isinstance(spec, HopfieldSpec) else {}
    worked_steps = min(_MAX_DEFAULT_WORKED_STEPS, _DEFAULT_WORKED_PRODUCTS // (sizes[0] * sizes[-1]))
    return MemoryProblem(
        **spec.resolve_common_fields(name, ArithmeticMode.EXACT, worked_steps),
        network=Network(sizes, len(patterns[0]), coding, layer.at_threshold, **options),
        patterns=patterns,
        given_weights=layer.weights,
        probes=probes,
        column_counts=tuple(_resolve_column_count(spec, side) for side in sides),
        sweep_count=spec.sweeps,
    )


def dump_problem(problem: MemoryProblem) -> dict[str, Any]:
    network = problem.network
    keys: dict[str, Any] = {"states": network.coding, "sweeps": problem.sweep_count}
    if not network.is_bidirectional:
        keys |= {
            "weight_scale": network.weight_scale,
            "diagonal": network.diagonal,
            "update": network.update_mode,
            "order": network.order if network.update_mode is UpdateMode.ASYNCHRONOUS else None,
            "external_input": network.has_external_input,
        }
    for layer, patterns, column_count in zip(network.layers, problem.patterns, problem.column_counts, strict=True):
        probe_states = [probe.state for probe in problem.probes if probe.side is layer.side]
        for table_name, states in (("data", patterns), ("test", probe_states)):
            if states:
                table = keys.setdefault(table_name, {})
                table[str(layer.side)] = [dump_pattern(state, column_count) for state in states]
    at_threshold = network.tie_rule if network.tie_rule is TieRule.KEEP else int(network.tie_rule)
    return keys | {"layer": [{"weights": problem.given_weights, "at_threshold": at_threshold}]}
