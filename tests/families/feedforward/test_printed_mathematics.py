"""Evaluate the printed steps, derivation, tables and proofs, in every notation."""

import re
from fractions import Fraction
from itertools import product

import numpy
import pytest

import derive
from derive.document.nodes import DefinitionList, DefinitionStyle, DisplayMath, Math, Paragraph, Table, walk_blocks
from derive.families.feedforward.notation_presets import PRESETS
from derive.families.feedforward.quantities import RATE, Role
from derive.symbolic.quantity import QuantityKind, i, j, k
from tests.families.feedforward.optimizer_reference import ACTIVATIONS
from tests.families.printed_lines import build_document, check_line, list_equation_blocks, list_printed_lines
from tests.latex_reader import FUNCTIONS, evaluate_chain, evaluate_comparisons, evaluate_latex, read_name

NOTATIONS = list(map(str, PRESETS))
ROWS = {"inputs": [[0.5, -1], [1, 0.3]], "targets": [[1, 0], [0, 1]]}
STEP_PROBLEMS = {
    "perceptron": ({"update": "batch-sum"}, numpy.frompyfunc(lambda total: int(total > 0), 1, 1)),
    "momentum": ({"rule": "backprop", "hidden": 2, "activation": "tanh", "momentum": 0.5}, FUNCTIONS[r"\tanh"]),
    "batch": ({"rule": "backprop", "hidden": 3, "activation": "tanh", "update": "batch-mean"}, FUNCTIONS[r"\tanh"]),
    "adam": ({"rule": "delta", "optimizer": "adam", "weight_decay": 0.1}, None),
    "gradient": ({"rule": "delta", "show_gradient": True, "momentum": 0.5, "nesterov": True}, None),
}


def list_blocks(solution, block_type):
    return [block for block in walk_blocks(build_document(solution).blocks) if isinstance(block, block_type)]


def bind_given_symbols(step, notation):
    """Map the symbols of the inputs, parameters and states before `step` to the values that the reader is shown."""
    numbers = {
        ref: notation.apply_sign(ref, value.number)
        for ref, value in step.before.items()
        if ref.quantity.kind is not QuantityKind.INTERMEDIATE and ref.quantity.name != "updates"
    }
    symbols = {read_name(notation.format_symbol(ref)): number for ref, number in numbers.items()}
    for quantity in {ref.quantity for ref in numbers if ref.indices}:
        array = numpy.array(quantity.collect_values(numbers), object).reshape(quantity.shape[0], -1)
        symbols[read_name(notation.format_array_symbol(quantity))] = array
    return symbols


@pytest.mark.parametrize("layout", ["narrative", "matrix"])
@pytest.mark.parametrize(
    ("name", "notation"),  # two notations change signs, so they meet every problem
    sorted({*product(["momentum"], NOTATIONS), *product(STEP_PROBLEMS, ["hagan", "negnevitsky"])}),
)
def test_each_formula_and_its_numbers_give_the_printed_result(name, notation, layout):
    keys, activation = STEP_PROBLEMS[name]
    solution = derive.solve(**ROWS, **keys, epochs=1, worked_steps="all", notation=notation, layout=layout)
    blocks, own_notation = list_equation_blocks(solution), solution.create_localizer("en").notation
    for step, block in zip(solution.result.trace.steps, blocks[:2], strict=True):
        symbols, lines = bind_given_symbols(step, own_notation), list_printed_lines(block)
        functions = {"f": activation} if activation else {}
        part_count = sum(check_line(line, solution.problem.decimals, symbols, functions) for line in lines)
        assert part_count > 1.3 * len(lines)


class ReferenceNetwork(dict):
    """Maps each printed symbol to its value in NumPy, and each pair of symbols to the partial derivative."""

    def __init__(self, solution, keys, indices):
        self.keys, self.network = keys, solution.problem.network
        self.notation, self.refs = solution.create_localizer("en").notation, {}
        self.values = self.run_forward_pass()
        self[read_name(self.notation.format_symbol(RATE.get_ref()))] = keys["rate"]
        for layer in self.network.layers:
            self.values[layer.delta] = -self.compute_gradient(self.network.E, layer.S)
            self.values[layer.w.create_companion(Role.CHANGE)] = -keys["rate"] * self.compute_gradient(
                self.network.E, layer.w
            )
            self.values[layer.slope] = (self.values[layer.S] > 0) * 1.0  # only ReLU prints it
        for quantity, array in self.values.items():
            for pattern in product((1, 2, i, j, k), repeat=len(quantity.shape)):
                position = tuple(indices.get(str(index), index) - 1 for index in pattern)
                position = tuple(min(index, size - 1) for index, size in zip(position, quantity.shape, strict=True))
                name = read_name(self.notation.format_symbol(quantity.get_ref(*pattern)), indices)
                self.refs[name] = quantity, position
                self[name] = array[position] * (-1 if quantity in self.notation.negated else 1)

    def run_forward_pass(self, varied_quantity=None, position=()):
        """Compute every quantity. One element gets an imaginary step, which carries the derivatives by it."""
        values, network = {}, self.network

        def store_array(quantity, numbers):
            values[quantity] = array = numpy.array(numbers, complex if varied_quantity else float)
            if quantity is varied_quantity:
                array[position] += 1e-30j
            return array

        output = store_array(network.x, self.keys["inputs"][0])
        for layer, own_keys in zip(network.layers, self.keys["layer"], strict=True):
            weights, bias = store_array(layer.w, own_keys["weights"]), store_array(layer.b, own_keys["bias"])
            total = store_array(layer.S, weights @ output + bias)
            gain = store_array(layer.gain, own_keys.get("gain", 1))
            output = store_array(layer.y, ACTIVATIONS[own_keys["activation"]](gain * total))
        target = store_array(network.t, self.keys["targets"][0])
        error = store_array(network.e, target - output)
        if self.keys["loss"] != "cross-entropy":
            store_array(network.E, (error**2).sum() / (1 if self.keys["loss"] == "squared" else 2))
        else:
            other_class = 0 if own_keys["activation"] == "softmax" else (1 - target) * numpy.log(1 - output)
            store_array(network.E, -(target * numpy.log(output) + other_class).sum())
        return values

    def compute_gradient(self, top, bottom):
        slopes = [self.run_forward_pass(bottom, index)[top].imag * 1e30 for index in numpy.ndindex(bottom.shape)]
        return numpy.reshape(slopes, bottom.shape)

    def __missing__(self, names):
        if isinstance(names, str):
            raise KeyError(names)
        (top, top_position), (bottom, position) = (self.refs[name] for name in names)
        return self.run_forward_pass(bottom, position)[top][top_position].imag * 1e30


def create_network_keys(loss, activations, gain=None):
    rng = numpy.random.default_rng(0)
    layers = [
        {"activation": name, "weights": rng.uniform(-1, 1, (2, 2)).round(2), "bias": rng.uniform(0, 1, 2).round(2)}
        | ({"gain": gain} if gain else {})
        for name in activations
    ]
    keys = {"rule": "backprop" if len(layers) > 1 else "delta", "loss": loss, "rate": 0.3, "epochs": 1}
    return keys | {"inputs": [[0.5, -0.8]], "targets": [[1, 0]], "layer": layers}


@pytest.mark.parametrize(
    ("keys", "notation"),
    [
        *((create_network_keys("half-squared", ["tanh", "sigmoid"]), notation) for notation in NOTATIONS),
        (create_network_keys("squared", ["relu", "bipolar-sigmoid", "linear"]), "default"),
        (create_network_keys("squared", ["bipolar-sigmoid", "sigmoid"], gain=2.5), "hagan"),
        (create_network_keys("cross-entropy", ["sigmoid"], gain=0.5), "default"),
        (create_network_keys("cross-entropy", ["tanh", "softmax"]), "default"),
        (create_network_keys("half-squared", ["softmax"]), "hagan"),
    ],
)
def test_each_equality_of_the_derivation_holds(keys, notation):
    solution = derive.solve(**keys, notation=notation)
    chains = [block.latex for block in list_blocks(solution, DisplayMath)]
    assert len(chains) >= 7
    for indices in ({"j": 1, "k": 2, "i": 2}, {"j": 2, "k": 1, "i": 1}):
        symbols = ReferenceNetwork(solution, keys, indices)
        for chain in chains:
            first, *others = map(float, evaluate_chain(chain, symbols, indices))
            assert others == pytest.approx([first] * len(others)), chain


@pytest.mark.parametrize("notation", NOTATIONS)
def test_the_rule_in_symbols_is_gradient_descent(notation):
    keys, indices = create_network_keys("half-squared", ["tanh", "sigmoid"]), {"j": 2, "i": 1}
    solution = derive.solve(**keys, notation=notation)
    (rule,) = (block for block in list_blocks(solution, DefinitionList) if block.style is DefinitionStyle.FORMULAS)
    formulas = [*description[0].latex.split(r",\quad") for _, description in rule.entries]
    symbols = ReferenceNetwork(solution, keys, indices | {"k": 1})
    assert len(formulas) == 12
    for formula in formulas:
        old_value, value = evaluate_chain(formula.replace(r"\leftarrow", "="), symbols, indices)
        change = 0
        if r"\leftarrow" in formula:
            quantity, position = symbols.refs[read_name(formula.partition(r"\leftarrow")[0], indices)]
            slope = symbols.compute_gradient(solution.problem.network.E, quantity)[position]
            change = -keys["rate"] * slope * (-1 if quantity in symbols.notation.negated else 1)
        assert float(value) == pytest.approx(old_value + change), formula


def read_table(table):
    """Return each body row as a list of (column symbol, cell) pairs, for the cells that hold one formula."""
    return [
        [
            (getattr(heading.content[0], "latex", None), cell.content[0].latex)
            for heading, cell in zip(table.header_rows[-1], row, strict=True)
            if cell.content and isinstance(cell.content[0], Math)
        ]
        for row in table.body_rows
    ]


@pytest.mark.parametrize("notation", NOTATIONS)
def test_each_row_of_an_epoch_table_follows_the_rule(notation):
    solution = derive.solve("XOR", layout="table", notation=notation, weights=[0.4, 0.3], bias=-0.1, epochs=3)
    rows = [row for table in list_blocks(solution, Table) for row in read_table(table) if len(row) == 13]
    sign, expected_weights = -1 if notation == "negnevitsky" else 1, None  # θ is the opposite of the bias
    assert len(rows) == 12
    for row in rows:
        _, *numbers = (evaluate_latex(cell) for _, cell in row)
        inputs, weights, (target, total, output, error) = numpy.array([*numbers[:2], sign]), numbers[2:5], numbers[5:9]
        assert weights == (expected_weights or weights)
        assert (total, output, error) == (inputs @ weights, int(total > 0), target - output)
        assert numbers[9:] == (expected_weights := list(weights + error * inputs / 2))


def list_paragraph_formulas(solution):
    return [node.latex for block in list_blocks(solution, Paragraph) for node in block.text if isinstance(node, Math)]


def bind_unit_symbols(solution, numbers):
    notation, refs = solution.create_localizer("en").notation, solution.problem.network.list_parameters()
    return {
        read_name(notation.format_symbol(ref)): notation.apply_sign(ref, Fraction(number))
        for ref, number in zip(refs, numbers, strict=True)
    }


@pytest.mark.parametrize("tie", [0, 1])
@pytest.mark.parametrize("notation", ["default", "negnevitsky", "mitchell"])
def test_the_proof_for_xor_states_what_each_row_requires(notation, tie):
    solution = derive.solve("XOR", notation=notation, at_threshold=tie)
    is_inequality = re.compile(r"[<>]|\\[lg]e\b").search
    rows = [row for table in list_blocks(solution, Table) for row in read_table(table) if is_inequality(row[-1][1])]
    high_sum, low_sum = list(filter(is_inequality, list_paragraph_formulas(solution)))[-2:]
    assert len(rows) == 4
    for w1, w2, bias in product((-1, 0, 1), repeat=3):
        symbols = bind_unit_symbols(solution, (w1, w2, bias))
        for row in rows:
            x1, x2, target = (int(cell) for _, cell in row[1:4])
            total = w1 * x1 + w2 * x2 + bias
            assert evaluate_comparisons(row[-1][1], symbols) == ((int(total > 0) if total else tie) == target)
        total = w1 + w2 + 2 * bias  # of the two rows of either class
        is_high = total > 0 or (total == 0 and tie == 1)
        assert [evaluate_comparisons(latex, symbols) for latex in (high_sum, low_sum)] == [is_high, not is_high]


@pytest.mark.parametrize("keys", [{}, {"threshold": 0.7}, {"threshold": 0.2, "train_threshold": True, "bias": False}])
def test_the_printed_boundary_is_the_sum_minus_the_threshold(keys):
    solution = derive.solve("AND", **keys)
    (layer,) = solution.trace["final"]
    (equation,) = (latex for latex in list_paragraph_formulas(solution) if re.search(r"x_\{1\}.*= 0$", latex))
    offset = Fraction((layer["bias"] or [0])[0]) - Fraction(layer.get("threshold", [0])[0])
    for x1, x2 in ((0, 0), (1, 0), (0, 1)):
        w1, w2 = map(Fraction, layer["weights"][0])
        assert evaluate_chain(equation, {"x_1": x1, "x_2": x2}, {}) == [w1 * x1 + w2 * x2 + offset, 0]


@pytest.mark.parametrize("notation", ["default", "negnevitsky"])
def test_the_printed_solution_classifies_every_row(notation):
    formulas = list_paragraph_formulas(derive.solve("AND", notation=notation, epochs=1, weights=[-1, -1]))
    (w1, w2, offset) = (evaluate_latex(latex.partition("=")[2]) for latex in formulas[-4:-1])
    bias = -offset if notation == "negnevitsky" else offset
    assert [w1 * x1 + w2 * x2 + bias > 0 for x1, x2 in product((0, 1), repeat=2)] == [False, False, False, True]
