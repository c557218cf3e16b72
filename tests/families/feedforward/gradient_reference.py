"""Draw random networks, and train them by SymPy's derivative of the whole loss."""

from fractions import Fraction
from itertools import pairwise, product
from random import Random

import numpy
import pytest
import sympy


class Positive(sympy.Function):
    """1 above 0, else 0. SymPy takes seconds to differentiate its own nested Piecewise."""

    is_real = True
    _imp_ = staticmethod(lambda z: float(z > 0))

    def fdiff(self, argindex=1):
        return sympy.S.Zero


FUNCTIONS = {
    "linear": lambda z: z,
    "ramp": lambda z: z * Positive(z) - (z - 1) * Positive(z - 1),
    "relu": lambda z: z * Positive(z),
    "leaky-relu": lambda z: z * (1 + 99 * Positive(z)) / 100,
    "sigmoid": lambda z: 1 / (1 + sympy.exp(-z)),
    "bipolar-sigmoid": lambda z: (1 - sympy.exp(-z)) / (1 + sympy.exp(-z)),
    "tanh": lambda z: 1 - 2 / (1 + sympy.exp(2 * z)),
}
OUTPUTS = [*product([*FUNCTIONS, "softmax"], ["half-squared", "squared"])]
OUTPUTS += [("sigmoid", "cross-entropy"), ("softmax", "cross-entropy")]
UPDATES = ["online", "batch-sum", "batch-mean"]
SEEDS = range(2 * len(OUTPUTS))  # each output and loss, with two of the update modes
KINDS = ("weights", "bias", "threshold")


def draw_problem(seed, sizes=None, digits=3):
    rng, (output, loss) = Random(seed), OUTPUTS[seed % len(OUTPUTS)]

    def draw_numbers(*shape):
        if shape:
            return [draw_numbers(*shape[1:]) for _ in range(shape[0])]
        return rng.randint(-(10**digits), 10**digits) / 10**digits

    sizes = sizes or [rng.randint(1, 2) for _ in range(2 + (seed % 5 > 1) + (seed in (3, 18, 32)))]
    if output == "softmax":
        sizes[-1] = 3 if len(sizes) == 2 else 2
    layers = []
    for inputs, units in pairwise(sizes):
        layer = {"activation": rng.choice(list(FUNCTIONS)), "weights": draw_numbers(units, inputs), "bias": False}
        if rng.random() < 0.7:
            layer |= {"bias": draw_numbers(units), "train_bias": rng.random() < 0.7}
        if rng.random() < 0.3:
            layer |= {"threshold": draw_numbers(units), "train_threshold": rng.random() < 0.5}
        layers.append(layer)
    layers[-1]["activation"] = output
    targets = [[abs(n) for n in row] for row in draw_numbers(3, sizes[-1])]
    if output == "softmax":
        targets = [[int(n == row % sizes[-1]) for n in range(sizes[-1])] for row in range(3)]
    return {
        "rule": "backprop" if len(layers) > 1 else "delta",
        "rate": rng.choice([0.05, 0.1, 0.25]),
        "momentum": rng.choice([0, 0, 0.5, 0.9]),
        "loss": loss,
        "update": UPDATES[(seed + seed // len(OUTPUTS)) % len(UPDATES)],
        "epochs": 2,
        "worked_steps": "all",
        "data": {"inputs": draw_numbers(3, sizes[0]), "targets": targets},
        "layer": layers,
    }


def flatten_parameters(layers):
    """Map each (layer, kind, index) to its parameter."""
    return {
        (n, kind, index): float(Fraction(value))
        for n, layer in enumerate(layers)
        for kind in KINDS
        if layer.get(kind)
        for index, value in numpy.ndenumerate(numpy.array(layer[kind], object))
    }


def build_whole_loss(problem, symbols, x, t):
    """Build the loss as one expression of the inputs. Each sum has an offset symbol to differentiate by."""
    offsets, y = [], x
    for n, layer in enumerate(problem["layer"]):
        offsets += (own := [sympy.Dummy(real=True) for _ in layer["weights"]])
        sums = [
            sum(symbols[n, "weights", (j, i)] * value for i, value in enumerate(y))
            + symbols.get((n, "bias", (j,)), 0)
            - symbols.get((n, "threshold", (j,)), 0)
            + offset
            for j, offset in enumerate(own)
        ]
        if layer["activation"] == "softmax":
            y = [sympy.exp(z) / sum(map(sympy.exp, sums)) for z in sums]
        else:
            y = list(map(FUNCTIONS[layer["activation"]], sums))
    pairs = list(zip(t, y, strict=True))
    if problem["loss"] != "cross-entropy":
        return sum((t - y) ** 2 for t, y in pairs) / (1 if problem["loss"] == "squared" else 2), offsets
    is_binary = problem["layer"][-1]["activation"] == "sigmoid"
    return -sum(t * sympy.log(y) + ((1 - t) * sympy.log(1 - y) if is_binary else 0) for t, y in pairs), offsets


def generate_descent_steps(problem):
    """Yield for each step the loss, every δ, the updated parameters, and the loss with those."""
    values, data = flatten_parameters(problem["layer"]), problem["data"]
    symbols = {key: sympy.Dummy(real=True) for key in values}
    x, t = ([sympy.Dummy(real=True) for _ in data[key][0]] for key in ("inputs", "targets"))
    loss, offsets = build_whole_loss(problem, symbols, x, t)
    trained = [key for key in values if problem["layer"][key[0]].get(f"train_{key[1]}", True)]
    slopes = [sympy.diff(loss, symbol) for symbol in (*offsets, *map(symbols.get, trained))]
    compiled = sympy.lambdify([*symbols.values(), *x, *t, *offsets], [loss, *slopes], "math", docstring_limit=0)
    total, change = numpy.zeros((2, len(trained)))
    for _, (sample, row) in product(range(2), enumerate(zip(*data.values(), strict=True), 1)):
        given = [*row[0], *row[1], *[0] * len(offsets)]
        before, *gradient = compiled(*values.values(), *given)
        total += gradient[len(offsets) :]
        if problem["update"] == "online" or sample == len(data["inputs"]):
            total /= sample if problem["update"] == "batch-mean" else 1
            change, total = problem["momentum"] * change - problem["rate"] * total, 0 * total
            values = values | {key: values[key] + step for key, step in zip(trained, change, strict=True)}
        deltas = [-slope for slope in gradient[: len(offsets)]]
        yield before, deltas, values, compiled(*values.values(), *given)[0]


def create_approx(value, tolerance=1e-9):
    return pytest.approx(value, rel=tolerance, abs=tolerance)
