"""The logic gates that can be named in place of a data set."""

from collections.abc import Callable, Sequence
from itertools import product

MAX_INPUT_COUNT = 10

GATES: dict[str, Callable[[Sequence[bool]], bool]] = {
    "AND": all,
    "OR": any,
    "NAND": lambda bits: not all(bits),
    "NOR": lambda bits: not any(bits),
    "XOR": lambda bits: sum(bits) % 2 == 1,
    "XNOR": lambda bits: sum(bits) % 2 == 0,
    "NOT": lambda bits: not bits[0],
    "ANDNOT": lambda bits: bits[0] and not bits[1],
}
_FIXED_INPUT_COUNTS = {"NOT": 1, "ANDNOT": 2}


def build_truth_table(gate: str, bipolar: bool, input_count: int | None = None) -> tuple[list[list[int]], list[int]]:
    """Return the inputs and targets of `gate`. Raises ValueError if it cannot have `input_count` inputs."""
    fixed_count = _FIXED_INPUT_COUNTS.get(gate)
    if fixed_count and input_count not in (None, fixed_count):
        raise ValueError(f"{gate} always has {fixed_count} input{'s' * (fixed_count > 1)}. Remove this key.")
    if not fixed_count and input_count == 1:
        raise ValueError(f"{gate} needs at least 2 inputs.")
    levels = (-1 if bipolar else 0, 1)
    rows = list(product((False, True), repeat=fixed_count or input_count or 2))
    return [[levels[bit] for bit in row] for row in rows], [levels[GATES[gate](row)] for row in rows]
