"""The notations of the textbooks, and the `notation` key that selects one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from derive.engine.schema_fields import parse_choice, parse_text, suggest_name

DEFAULT_SYMBOLS = {
    "input": "x",
    "weight": "w",
    "bias": "b",
    "threshold": "θ",
    "sum": "S",
    "output": "y",
    "hidden": "h",
    "target": "t",
    "error": "e",
    "loss": "E",
    "delta": "δ",
    "rate": "η",
    "momentum": "μ",
}
_SYMBOL = re.compile(r"[A-Za-zα-ρσ-ωΓΔΘΛΞΠΣΦΨΩ]{1,8}(_[A-Za-z0-9]{1,6})?")


class PresetName(StrEnum):
    DEFAULT = "default"
    TUTORIAL = "tutorial"
    PAPER = "paper"
    FAUSETT = "fausett"
    HAGAN = "hagan"
    NEGNEVITSKY = "negnevitsky"
    MITCHELL = "mitchell"
    FLAT = "flat"


class IndexOrder(StrEnum):
    DESTINATION_FIRST = "destination-first"
    SOURCE_FIRST = "source-first"


class Numbering(Enum):
    LAYER = auto()  # units are numbered within their layer
    NETWORK = auto()  # units are numbered through the network
    FLAT = auto()  # weights are numbered through the network


@dataclass(frozen=True)
class Preset:
    symbols: Mapping[str, str] = field(default_factory=dict)
    order: IndexOrder = IndexOrder.DESTINATION_FIRST
    numbering: Numbering = Numbering.LAYER
    negates_delta: bool = False  # δ is shown as the gradient
    negates_bias: bool = False  # the bias is shown as a threshold
    keeps_unit_index: bool = False  # also for a lone unit
    first_layer_symbols: Mapping[str, str] = field(default_factory=dict)  # in a network of two layers
    has_bias_as_weight: bool = False  # with the index 0


PRESETS = {
    PresetName.DEFAULT: Preset(),
    PresetName.TUTORIAL: Preset({"input": "I", "output": "X", "rate": "C"}, keeps_unit_index=True),
    PresetName.PAPER: Preset({"output": "O", "weight": "W"}, IndexOrder.SOURCE_FIRST),
    PresetName.FAUSETT: Preset(
        {"sum": "y_in", "hidden": "z", "rate": "α"},
        IndexOrder.SOURCE_FIRST,
        first_layer_symbols={"weight": "v", "sum": "z_in"},
    ),
    PresetName.HAGAN: Preset(
        {
            "input": "p",
            "sum": "n",
            "output": "a",
            "hidden": "a",
            "delta": "s",
            "rate": "α",
            "loss": "F",
            "momentum": "γ",
        },
        negates_delta=True,
    ),
    PresetName.NEGNEVITSKY: Preset(
        {"sum": "X", "output": "Y", "hidden": "Y", "target": "Y_d", "rate": "α", "momentum": "β"},
        IndexOrder.SOURCE_FIRST,
        Numbering.NETWORK,
        negates_bias=True,
    ),
    PresetName.MITCHELL: Preset({"sum": "net", "output": "o", "hidden": "o", "momentum": "α"}, has_bias_as_weight=True),
    PresetName.FLAT: Preset(
        {"sum": "net", "output": "out", "hidden": "out", "target": "target"},
        numbering=Numbering.FLAT,
        negates_delta=True,
    ),
}


def parse_notation(value: object) -> dict[str, str]:
    """Parse a preset's name, or a table of symbols on top of one."""
    notation: dict[str, str] = {"preset": PresetName.DEFAULT}
    for key, choice in (value if isinstance(value, Mapping) else {"preset": value}).items():
        if key in ("preset", "order"):
            notation[key] = parse_choice(choice, PresetName) if key == "preset" else parse_choice(choice, IndexOrder)
        elif key not in DEFAULT_SYMBOLS:
            raise ValueError(f'unknown key "{key}". {suggest_name(key, ("preset", "order", *DEFAULT_SYMBOLS))}')
        elif _SYMBOL.fullmatch(symbol := parse_text(choice)):
            notation[key] = symbol
        else:
            raise ValueError(
                f'{key} = "{symbol}" cannot be a symbol. Use Latin or Greek letters, such as "α", "net" or "y_in".'
            )
    return notation
