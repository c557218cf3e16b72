"""Validate the keys of an RBF problem, resolve their defaults, and write them back."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from derive.engine.arithmetic import ArithmeticMode
from derive.engine.interpreter import ALL_STEPS
from derive.engine.row_selection import list_data_files
from derive.engine.schema_fields import create_key_error
from derive.families.radial.formulas import GAMMA, WIDTH, Network
from derive.families.radial.precision import add_unrounded_solution, resolve_decimals
from derive.families.radial.problem import RadialProblem
from derive.families.radial.rows import MAX_OUTPUT_COUNT, Rows, read_rows
from derive.families.radial.schema import RadialLayerSpec, RadialSpec
from derive.tabular.dataset import Dataset

MAX_CENTER_COUNT, MAX_ROW_COUNT, MAX_TERM_COUNT = 20, 1_000, 100_000
_MAX_CLASSROOM_ROWS, _DEFAULT_WORKED_ROWS = 20, 3


def _resolve_centers(layer: RadialLayerSpec, input_count: int) -> tuple[tuple[Fraction, ...], ...]:
    centers = layer.centers
    if input_count == 1 and len(centers) == 1:  # a flat list holds a centre for each unit
        centers = tuple((number,) for number in centers[0])
    if not 1 <= len(centers) <= MAX_CENTER_COUNT:
        message = f"expected 1 to {MAX_CENTER_COUNT} centres, but got {len(centers):,}."
        raise create_key_error(("layer", 0, "centers"), message)
    for number, center in enumerate(centers, 1):
        if len(center) != input_count:
            message = f"expected {input_count} number(s) in row {number}, one for each input, but got {len(center)}."
            raise create_key_error(("layer", 0, "centers"), message)
    return centers


def _check_size(network: Network, rows: Rows) -> None:
    if network.output_count > MAX_OUTPUT_COUNT:
        message = f"expected at most {MAX_OUTPUT_COUNT} targets in a row, but got {network.output_count}."
        raise create_key_error(("data", "targets"), message)
    terms_per_row = network.center_count * (network.input_count + network.center_count + network.output_count)
    max_row_count = min(MAX_ROW_COUNT, MAX_TERM_COUNT // terms_per_row)
    for table_name, data in (("data", rows.data), ("test", rows.test)):
        if data and len(data.inputs) > max_row_count:
            message = f"the limit for a network of this size is {max_row_count:,} rows, but got {len(data.inputs):,}."
            raise create_key_error((table_name,), f"{message} Choose some with `rows`.")


def _get_layer(spec: RadialSpec) -> RadialLayerSpec:
    if not spec.layer:
        raise create_key_error(("layer", 0, "centers"), "this key is required. Give a row for each hidden unit.")
    if spec.layer[0].gamma and spec.layer[0].width:
        raise create_key_error(("layer", 0, "width"), "expected one of `gamma` and `width`, but got both.")
    return spec.layer[0]


def resolve_problem(spec: RadialSpec, name: str, base_directory: Path) -> RadialProblem:
    layer = _get_layer(spec)
    if spec.arithmetic is ArithmeticMode.EXACT:
        raise create_key_error(("arithmetic",), 'a Gaussian feature has no exact value. Use "hand" or "full".')
    rows = read_rows(spec, base_directory)
    inputs, targets = rows.data.inputs, rows.data.targets
    assert targets is not None
    centers = _resolve_centers(layer, inputs.width)
    spread = WIDTH if layer.width else GAMMA
    network = Network(len(inputs), inputs.width, len(centers), targets.width, layer.bias, spread)
    _check_size(network, rows)
    row_count = max(len(inputs), len(rows.test.inputs) if rows.test else 0)
    worked_steps = ALL_STEPS if row_count <= _MAX_CLASSROOM_ROWS else _DEFAULT_WORKED_ROWS
    problem = RadialProblem(
        **spec.resolve_common_fields(name, ArithmeticMode.HAND, worked_steps),
        files=list_data_files(base_directory, spec.data, spec.test),
        network=network,
        rows=rows,
        centers=centers,
        spread=layer.width or layer.gamma or Fraction(1),
    )
    try:
        problem = add_unrounded_solution(problem)
        return replace(problem, decimals=resolve_decimals(problem, spec.decimals is not None))
    except OverflowError:
        raise create_key_error(("data",), "a value exceeds 10^100. Use smaller numbers.") from None


def dump_problem(problem: RadialProblem) -> dict[str, Any]:
    network, rows = problem.network, problem.rows

    def dump_rows(data: Dataset) -> dict[str, Any]:
        targets = data.labels if rows.class_codes else data.targets
        return {"inputs": data.inputs, "targets": targets}

    spread_key = "gamma" if network.spread is GAMMA else "width"
    return {
        "data": dump_rows(rows.data) | {"names": rows.data.names, "classes": list(rows.class_codes) or None},
        "test": rows.test and dump_rows(rows.test),
        "layer": [{"centers": problem.centers, spread_key: problem.spread, "bias": network.has_bias}],
    }
