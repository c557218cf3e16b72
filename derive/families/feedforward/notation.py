"""How each quantity is written. A preset changes symbols, index order and signs, never numbers."""

from collections.abc import Iterator
from itertools import pairwise
from typing import cast

from derive.document.localizer import Localizer
from derive.document.math_parser import GREEK_LETTERS
from derive.document.nodes import Latex
from derive.document.notation import Notation, join_indices
from derive.engine.optimizers.formulas import OptimizerVariable
from derive.families.feedforward.notation_presets import DEFAULT_SYMBOLS, PRESETS, IndexOrder, Numbering, PresetName
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.quantities import NetworkQuantity, Role, get_network_quantity
from derive.symbolic.printers.latex import format_index
from derive.symbolic.quantity import Index, Quantity, QuantityRef

type NetworkLocalizer = Localizer[NetworkNotation]

_SYMBOL_KEYS = {
    Role.INPUT: "input",
    Role.WEIGHT: "weight",
    Role.BIAS: "bias",
    Role.THRESHOLD: "threshold",
    Role.SUM: "sum",
    Role.OUTPUT: "output",
    Role.TARGET: "target",
    Role.ERROR: "error",
    Role.LOSS: "loss",
    Role.DELTA: "delta",
    Role.RATE: "rate",
    Role.MOMENTUM: "momentum",
}
_FIXED_SYMBOLS = {Role.DEAD_ZONE: "d", Role.ROW_COUNT: "N", Role.WINNER: "c", Role.GAIN: r"\sigma"}
_SENTENCE_ROLES = {str(role): role for role in _SYMBOL_KEYS if role is not Role.LOSS} | {"E": Role.LOSS}
_SIGNED_VARIABLES = (
    OptimizerVariable.CHANGE,
    OptimizerVariable.GRADIENT,
    OptimizerVariable.FIRST_MOMENT,
    OptimizerVariable.CORRECTED_FIRST_MOMENT,
)
_GREEK_COMMANDS = {letter: rf"\{name}" for name, letter in GREEK_LETTERS.items()} | {"ο": "o"}


def _convert_letters(letters: str) -> str:
    if len(letters) > 1 and letters.isascii():
        return rf"\mathrm{{{letters}}}"
    return " ".join(_GREEK_COMMANDS.get(letter, letter) for letter in letters)


class NetworkNotation(Notation):
    def __init__(self, problem: NetworkProblem) -> None:
        super().__init__()
        self.network, self.preset = problem.network, PRESETS[PresetName(problem.notation["preset"])]
        self.layer_sizes = [problem.data.inputs.width, *(layer.unit_count for layer in problem.layers)]
        self.depth, self.user_keys = len(problem.layers), set(problem.notation)
        self.is_source_first = problem.notation.get("order", self.preset.order) == IndexOrder.SOURCE_FIRST
        # A network that has thresholds needs θ for them.
        self.negates_bias = self.preset.negates_bias and not any(layer.threshold for layer in problem.layers)
        self.is_adaptive = problem.optimizer.optimizer.is_adaptive
        self.letters = DEFAULT_SYMBOLS | dict(self.preset.symbols)
        self.letters |= {"bias": self.letters["threshold"]} if self.negates_bias else {}
        self.letters |= problem.notation
        self.negated = frozenset(self._list_negated_quantities())

    def _list_negated_quantities(self) -> Iterator[Quantity]:
        for layer in self.network.layers:
            yield from [layer.delta] if self.preset.negates_delta else []
            for parameter in (layer.w, layer.b, layer.theta):
                is_negated = self.negates_bias and parameter is layer.b
                variables = (
                    parameter.create_companion(Role(variable), variable.kind) for variable in _SIGNED_VARIABLES
                )
                yield from [parameter, *variables] if is_negated else []
                yield from [parameter.create_companion(Role.TOTAL)] if is_negated != self.preset.negates_delta else []

    def format_role_symbol(self, role: Role) -> Latex:
        """Format a symbol without indices, as sentences use it."""
        letters, _, subscript = self.letters[_SYMBOL_KEYS[role]].partition("_")
        return Latex(_convert_letters(letters) + (f"_{{{subscript}}}" if subscript else ""))

    def get_sentence_symbol(self, name: str) -> Latex | None:
        return self.format_role_symbol(_SENTENCE_ROLES[name]) if name in _SENTENCE_ROLES else None

    def build_symbol(self, ref: QuantityRef) -> str:
        return self._build_symbol(get_network_quantity(ref), ref.indices)

    def format_array_symbol(self, quantity: Quantity) -> Latex:
        return Latex(self._build_symbol(cast(NetworkQuantity, quantity), None))

    def _build_symbol(self, quantity: NetworkQuantity, indices: tuple[Index, ...] | None) -> str:
        """With `indices` of None, build the symbol of the whole vector or matrix."""
        if quantity.source:
            source = self._build_symbol(quantity.source, indices)
            if quantity.role is Role.GRADIENT and not self.is_adaptive:
                return rf"\frac{{\partial {self.format_role_symbol(Role.LOSS)}}}{{\partial {source}}}"
            if quantity.role in OptimizerVariable:
                return OptimizerVariable(quantity.role).format_latex(source)
            return f"G({source})" if quantity.role is Role.TOTAL else source
        if quantity.role is Role.SLOPE:
            return f"f'({self._build_symbol(self.network.layers[quantity.layer - 1].S, indices)})"
        if quantity.role is Role.GAIN and self.depth > 1:
            return f"{_FIXED_SYMBOLS[Role.GAIN]}^{{({quantity.layer})}}"
        if quantity.role not in _SYMBOL_KEYS:
            return _FIXED_SYMBOLS.get(quantity.role) or super().build_symbol(QuantityRef(quantity, indices or ()))
        letters, shows_layer = self._choose_letters(quantity)
        letters, _, own_subscript = letters.partition("_")
        printed_indices = self._list_indices(quantity, indices) if indices else []
        if self.preset.numbering is not Numbering.LAYER and printed_indices and _are_numbers(indices or ()):
            shows_layer = False  # the indices alone identify the layer
        subscript = ",".join(filter(None, [own_subscript, join_indices(printed_indices)]))
        is_array = indices is None and bool(quantity.shape)
        symbol = _convert_letters(letters.upper() if is_array and quantity.role is Role.WEIGHT else letters)
        symbol = (rf"\mathbf{{{symbol}}}" if is_array else symbol) + (f"_{{{subscript}}}" if subscript else "")
        if quantity.role is Role.LOSS and quantity.is_after_update:
            return symbol + r"^{\mathrm{new}}"
        return symbol + (f"^{{({quantity.layer})}}" if shows_layer else "")

    def _is_written_as_weight(self, quantity: NetworkQuantity) -> bool:
        has_two_alphabets = bool(self.preset.first_layer_symbols) and self.depth == 2
        is_own_symbol = "bias" in self.user_keys
        return (
            quantity.role is Role.BIAS and not is_own_symbol and (self.preset.has_bias_as_weight or has_two_alphabets)
        )

    def _choose_letters(self, quantity: NetworkQuantity) -> tuple[str, bool]:
        """Return the letters of `quantity`, and whether they need its layer's number."""
        key = "weight" if self._is_written_as_weight(quantity) else _SYMBOL_KEYS[quantity.role]
        is_layered = self.depth > 1 and quantity.layer > 0
        if quantity.role is Role.OUTPUT:
            is_shared = self.letters["hidden"] == self.letters["output"]
            if quantity.layer < self.depth:
                return self.letters["hidden"], is_shared or self.depth > 2
            return self.letters[key], is_shared and is_layered
        if self.depth == 2 and key in self.preset.first_layer_symbols and key not in self.user_keys:
            return self.preset.first_layer_symbols[key] if quantity.layer == 1 else self.letters[key], False
        return self.letters[key], is_layered

    def _list_indices(self, quantity: NetworkQuantity, indices: tuple[Index, ...]) -> list[str]:
        if quantity.role is Role.INPUT:
            return list(map(format_index, indices))
        layer, (unit, *sources), sizes = quantity.layer or self.depth, indices, self.layer_sizes
        numbering = self.preset.numbering if self.depth > 1 and _are_numbers(indices) else Numbering.LAYER
        if numbering is Numbering.FLAT and sources:
            earlier_count = sum(a * b for a, b in pairwise(sizes[:layer]))
            return [str(earlier_count + (unit - 1) * sizes[layer - 1] + sources[0])]
        if numbering is Numbering.FLAT:
            return [f"o{unit}" if layer == self.depth else f"h{unit + sum(sizes[1:layer])}"]
        if numbering is Numbering.NETWORK:
            parts = [unit + sum(sizes[:layer]), *(source + sum(sizes[: layer - 1]) for source in sources)]
        else:
            destination = [unit] if sizes[layer] > 1 or (self.preset.keeps_unit_index and sources) else []
            parts = [*destination, *([0] if self._is_written_as_weight(quantity) else sources)]
        return list(map(format_index, parts[::-1] if self.is_source_first else parts))


def _are_numbers(indices: tuple[Index, ...]) -> bool:
    return all(isinstance(index, int) for index in indices)
