"""The steps of storage and recall, and how each recall ends."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from derive.engine.family import Result
from derive.engine.interpreter import StepInterpreter
from derive.engine.plan import AnswerLayout, GivenNumbers, Phase, PlanGenerator, StepPlan, Values
from derive.families.associative.formulas import build_start_program, build_storage_program, build_sweep_program
from derive.families.associative.network import ENERGY, Network, Side
from derive.families.associative.patterns import UNKNOWN, Coding, State
from derive.families.associative.problem import MemoryProblem, Probe
from derive.families.associative.schema import MAX_SWEEP_COUNT
from derive.symbolic.value import Value

STORAGE = Phase("associative.step.storage", "weights", AnswerLayout.ARRAYS)
START = Phase("associative.step.start")
SWEEP = Phase("associative.step.sweep")
ASKED_SWEEP = Phase("associative.step.asked_sweep", answer_layout=AnswerLayout.ARRAYS)


class Ending(StrEnum):
    STORED = "stored"
    REVERSED = "reversed"
    SPURIOUS = "spurious"
    STABLE = "stable"  # the weights were given, so there is no pattern to compare with
    UNDECIDED = "undecided"  # stable, with a unit that is still unknown
    CYCLE = "cycle"
    UNFINISHED = "unfinished"  # the last sweep still changed the state


@dataclass(frozen=True)
class Recall:
    probe: Probe
    first_sums: Sequence[Value]  # the weights times the probe
    states: Sequence[State]  # of the whole network: at the start, and after each sweep
    energies: Sequence[Value | None]  # of each state; BAM has none at the start
    ending: Ending
    pattern_number: int | None  # of the stored pattern that the last state equals, or for REVERSED reverses

    @property
    def sweep_count(self) -> int:
        return len(self.states) - 1

    @property
    def period(self) -> int:
        """The length of a cycle, in sweeps."""
        return self.states[-2::-1].index(self.states[-1]) + 1


def get_state(network: Network, values: Values) -> State:
    return tuple(int(values[ref].number) for ref in network.state_refs)


def split_state(network: Network, state: State) -> tuple[State, ...]:
    """Split a state of the whole network by layer."""
    return (state[: network.sizes[0]], state[network.sizes[0] :])[: len(network.sizes)]


def _create_start_state(network: Network, probe: Probe) -> State:
    return tuple(
        value
        for layer in network.layers
        for value in (probe.state if layer.side is probe.side else (UNKNOWN,) * layer.size)
    )


def _bind_start(problem: MemoryProblem, state: State) -> GivenNumbers:
    network = problem.network
    inputs = dict(zip(network.state_refs, state, strict=True))
    if problem.given_weights is not None:
        inputs |= network.weights.bind_values(problem.given_weights)
    return inputs | network.external_inputs.bind_values(state) if network.has_external_input else inputs


def _plan_storage(problem: MemoryProblem) -> PlanGenerator:
    network = problem.network
    if network.pattern_count:
        layer_patterns = zip(network.layers, problem.patterns, strict=True)
        inputs = {**layer.patterns.bind_values(patterns) for layer, patterns in layer_patterns}
        yield StepPlan("store", STORAGE, build_storage_program(network), inputs, {})


def _create_sweep_plan(problem: MemoryProblem, probe_number: int, sweep: int, inputs: GivenNumbers) -> StepPlan:
    side = problem.probes[probe_number - 1].side
    program = build_sweep_program(problem.network, side, problem.is_energy_monotonic)
    return StepPlan(f"p{probe_number}s{sweep}", SWEEP, program, inputs, {"probe": probe_number, "sweep": sweep})


def _classify_ending(problem: MemoryProblem, states: Sequence[State]) -> tuple[Ending, int | None]:
    final_state, stored_states, coding = states[-1], problem.stored_states, problem.network.coding
    number = stored_states.index(final_state) + 1 if final_state in stored_states else None
    if final_state != states[-2]:
        return (Ending.CYCLE, None) if final_state in states[:-1] else (Ending.UNFINISHED, number)
    if number:
        return Ending.STORED, number
    if (reversed_state := coding.reverse_state(final_state)) in stored_states:
        return Ending.REVERSED, stored_states.index(reversed_state) + 1
    if coding is Coding.BIPOLAR and UNKNOWN in final_state:
        return Ending.UNDECIDED, None
    return Ending.SPURIOUS if stored_states else Ending.STABLE, None


def _plan_recall(problem: MemoryProblem, probe_number: int) -> Generator[StepPlan, Values, Recall]:
    network, probe = problem.network, problem.probes[probe_number - 1]
    states = [_create_start_state(network, probe)]
    inputs = _bind_start(problem, states[0])
    energies: list[Value | None] = [None]
    first_sums: list[Value] = []
    if not network.is_bidirectional:
        values = yield StepPlan(
            f"p{probe_number}", START, build_start_program(network), inputs, {"probe": probe_number}
        )
        first_sums, energies, inputs = network.fields.collect_values(values), [values[ENERGY.get_ref()]], {}
    for sweep in range(1, (problem.sweep_count or MAX_SWEEP_COUNT) + 1):
        values = yield _create_sweep_plan(problem, probe_number, sweep, inputs if sweep == 1 else {})
        first_sums = first_sums or network.list_updated_layers(probe.side)[0].sums.collect_values(values)
        states.append(get_state(network, values))
        energies.append(values[ENERGY.get_ref()])
        if problem.sweep_count is None and states[-1] in states[:-1]:
            break
    return Recall(probe, first_sums, states, energies, *_classify_ending(problem, states))


def plan_steps(problem: MemoryProblem) -> PlanGenerator:
    yield from _plan_storage(problem)
    recalls = []
    for probe_number in range(1, len(problem.probes) + 1):
        recalls.append((yield from _plan_recall(problem, probe_number)))
    return recalls


def plan_fixed_sweeps(problem: MemoryProblem, sweep_count: int) -> PlanGenerator:
    """Yield the storage and `sweep_count` sweeps for each probe, so that their number tells nothing of the answer."""
    yield from _plan_storage(problem)
    for probe_number, probe in enumerate(problem.probes, 1):
        inputs = _bind_start(problem, _create_start_state(problem.network, probe))
        for sweep in range(1, sweep_count + 1):
            plan = _create_sweep_plan(problem, probe_number, sweep, inputs if sweep == 1 else {})
            yield plan._replace(phase=ASKED_SWEEP)


class MemoryResult(Result[MemoryProblem]):
    @property
    def recalls(self) -> Sequence[Recall]:
        recalls: Sequence[Recall] = self.trace.outcome
        return recalls

    @cached_property
    def unstable_pattern_numbers(self) -> list[int]:
        """The stored patterns that one sweep changes."""
        problem, network = self.problem, self.problem.network
        interpreter = StepInterpreter(problem.create_arithmetic(), self.trace.final_values)
        program = build_sweep_program(network, Side.INPUTS, problem.is_energy_monotonic)
        numbers = []
        for number, state in enumerate(problem.stored_states, 1):
            step = interpreter.execute_step(StepPlan("", SWEEP, program, _bind_start(problem, state), {}))
            if get_state(network, step.after) != state:
                numbers.append(number)
        return numbers
