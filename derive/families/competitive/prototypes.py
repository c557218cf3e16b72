"""Resolve the number of units, their classes and their starting weights."""

from collections.abc import Sequence
from enum import StrEnum
from fractions import Fraction
from itertools import cycle, islice
from math import ceil, floor, prod
from random import Random
from typing import NamedTuple

from derive import limits
from derive.engine.data_loading import normalize_label
from derive.engine.schema_fields import create_key_error, suggest_name
from derive.engine.variants import NumberRange
from derive.families.competitive.schema import MAX_UNIT_COUNT, KohonenSpec, LabelledLayerSpec, LayerSpec, LvqSpec
from derive.tabular.dataset import Dataset
from derive.tabular.decimals import round_down_to_125
from derive.tabular.matrix import Matrix

type Weights = tuple[tuple[Fraction, ...], ...]

_DEFAULT_UNIT_COUNT = 2
_MIN_ROWS_PER_UNIT = 10  # for starting from rows; with fewer, many steps would have a distance of 0


class WeightSource(StrEnum):
    GIVEN = "given"
    FIRST_ROWS = "first_rows"  # of each unit's class
    RANDOM_ROWS = "random_rows"
    RANDOM = "random"


class Prototypes(NamedTuple):
    weights: Weights
    source: WeightSource
    labels: tuple[str, ...] | None  # in the spelling of the data; None in a Kohonen map


def list_input_ranges(inputs: Matrix) -> list[NumberRange]:
    """List, for each input, about ten round numbers that span its values."""
    ranges = []
    for column in zip(*inputs.numerators, strict=True):
        low, high = Fraction(min(column), inputs.denominator), Fraction(max(column), inputs.denominator)
        step = round_down_to_125((high - low or abs(high) or 1) / Fraction(8))
        ranges.append(
            NumberRange.model_construct(min=floor(low / step) * step, max=ceil(high / step) * step, step=step)
        )
    return ranges


def draw_rows(ranges: Sequence[NumberRange], row_count: int, rng: Random) -> Weights:
    return tuple(zip(*(number_range.draw_values(row_count, rng) for number_range in ranges), strict=True))


def _draw_distinct_rows(ranges: Sequence[NumberRange], row_count: int, rng: Random) -> Weights:
    """Draw rows that repeat only if `ranges` hold fewer than `row_count` points."""
    rows = dict.fromkeys(draw_rows(ranges, row_count, rng))
    while len(rows) < min(row_count, prod(number_range.value_count for number_range in ranges)):
        rows |= dict.fromkeys(draw_rows(ranges, 1, rng))
    return tuple(islice(cycle(rows), row_count))


def _count_units(spec: KohonenSpec, layer: LayerSpec, data: Dataset) -> int:
    classes = layer.classes if isinstance(layer, LabelledLayerSpec) else None
    counts = {
        ("layer", 0, "weights"): None if layer.weights is None else len(layer.weights),
        ("layer", 0, "units"): layer.units,
        ("layer", 0, "classes"): None if classes is None else len(classes),
        ("grid",): None if spec.grid is None else prod(spec.grid),
    }
    stated = [(key_path, count) for key_path, count in counts.items() if count is not None]
    first_path, unit_count = stated[0] if stated else (("data",), len(set(data.labels or ())) or _DEFAULT_UNIT_COUNT)
    for key_path, count in stated:
        if count != unit_count:
            raise create_key_error(key_path, f"this gives {count} unit(s), but `{first_path[-1]}` gives {unit_count}.")
    if not 1 <= unit_count <= MAX_UNIT_COUNT or unit_count * data.inputs.width > limits.WEIGHTS:
        raise create_key_error(
            first_path,
            f"this gives {unit_count:,} units of {data.inputs.width:,} weights each. "
            f"Use from 1 to {MAX_UNIT_COUNT} units, with at most {limits.WEIGHTS:,} weights in all.",
        )
    return unit_count


def _resolve_labels(layer: LabelledLayerSpec, row_labels: Sequence[str], unit_count: int) -> tuple[str, ...]:
    key_path = ("layer", 0, "classes")
    spellings = {normalize_label(label): label for label in dict.fromkeys(row_labels)}
    if layer.classes is None:
        if layer.weights is not None:
            raise create_key_error(key_path, f"give the class of each of the {unit_count} unit(s).")
        return tuple(islice(cycle(spellings.values()), unit_count))
    keys = list(map(normalize_label, layer.classes))
    labels_without_unit = [label for key, label in spellings.items() if key not in keys]
    for key, label in zip(keys, layer.classes, strict=True):
        if key not in spellings and (labels_without_unit or layer.weights is None):
            suggestion = suggest_name(label, (labels_without_unit or list(spellings.values()))[: limits.CLASSES])
            raise create_key_error(key_path, f'no row has the class "{label}". {suggestion}')
    return tuple(spellings.setdefault(key, label) for key, label in zip(keys, layer.classes, strict=True))


def _take_first_rows(data: Dataset, unit_labels: Sequence[str]) -> Weights:
    """Give the k-th unit of each class the k-th row of that class."""
    rows_by_label = {
        label: cycle([index for index, row_label in enumerate(data.labels or ()) if row_label == label])
        for label in set(unit_labels)
    }
    return tuple(data.inputs[next(rows_by_label[label])] for label in unit_labels)


def resolve_prototypes(spec: KohonenSpec, data: Dataset) -> Prototypes:
    layer = spec.layer[0] if spec.layer else LabelledLayerSpec() if isinstance(spec, LvqSpec) else LayerSpec()
    unit_count, inputs = _count_units(spec, layer, data), data.inputs
    labels = _resolve_labels(layer, data.labels or (), unit_count) if isinstance(layer, LabelledLayerSpec) else None
    if layer.weights is not None:
        for number, row in enumerate(layer.weights, 1):
            if len(row) != inputs.width:
                message = f"row {number} has {len(row)} entries. Give a row for each unit, with one for each of the "
                raise create_key_error(("layer", 0, "weights"), f"{message}{inputs.width} inputs.")
        return Prototypes(layer.weights, WeightSource.GIVEN, labels)
    if labels is not None:
        return Prototypes(_take_first_rows(data, labels), WeightSource.FIRST_ROWS, labels)
    rng = Random(spec.seed)
    distinct_indices = list({row: index for index, row in enumerate(inputs.numerators)}.values())
    if len(distinct_indices) >= _MIN_ROWS_PER_UNIT * unit_count:
        return Prototypes(
            tuple(inputs.take_rows(rng.sample(distinct_indices, unit_count))), WeightSource.RANDOM_ROWS, None
        )
    return Prototypes(_draw_distinct_rows(list_input_ranges(inputs), unit_count, rng), WeightSource.RANDOM, None)
