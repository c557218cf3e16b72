"""Train threshold units in a plain loop over fractions that shares no code with derive."""

from dataclasses import dataclass, replace
from fractions import Fraction
from random import Random

import derive


def parse_fractions(value):
    """Convert the strings in a part of the trace to fractions."""
    return [parse_fractions(item) for item in value] if isinstance(value, list) else value and Fraction(value)


def compute_dot_product(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


@dataclass
class Unit:
    low: int
    weights: list
    bias: Fraction | None = None
    train_bias: bool = False
    threshold: Fraction | None = None
    train_threshold: bool = False
    tie: int | None = None
    zone: Fraction | None = None

    def compute_sum(self, row):
        return (
            compute_dot_product(self.weights, row) + (self.bias or 0) - (self.threshold if self.train_threshold else 0)
        )

    def compute_output(self, row):
        above = compute_dot_product(self.weights, row) + (self.bias or 0) - (self.threshold or 0)
        if self.zone is not None and abs(above) <= self.zone:
            return 0
        return 1 if above > 0 else self.low if above < 0 or self.tie is None else self.tie

    def apply_update(self, row, amount):
        return replace(
            self,
            weights=[w + amount * x for w, x in zip(self.weights, row, strict=True)],
            bias=self.bias + amount if self.train_bias else self.bias,
            threshold=self.threshold - amount if self.train_threshold else self.threshold,
        )


def create_layer_keys(units):
    first = units[0]
    keys = {
        "activation": "sign" if first.low else "step",
        "weights": [unit.weights for unit in units],
        "bias": first.bias is not None and [unit.bias for unit in units],
        "train_bias": None if first.bias is None else first.train_bias,
        "threshold": None if first.threshold is None else [unit.threshold for unit in units],
        "train_threshold": first.train_threshold,
        "at_threshold": first.tie,
        "dead_zone": first.zone,
    }
    return {key: value for key, value in keys.items() if value is not None}


def get_parameters(units):
    keys = create_layer_keys(units)
    return {"weights": keys["weights"], "bias": keys["bias"] or None, "threshold": keys.get("threshold")}


def parse_parameters(layer):
    return {key: parse_fractions(layer.get(key)) for key in ("weights", "bias", "threshold")}


@dataclass
class TrainingCase:
    units: list
    rows: list
    targets: list
    rate: Fraction = Fraction(1, 2)
    signal: str = "error"
    rule: str = "perceptron"

    def compute_trace(self, **keys):
        problem = {"rule": self.rule, "rate": self.rate, "signal": self.signal}
        data = {"inputs": self.rows, "targets": self.targets}
        return derive.solve(problem | {"data": data, "layer": [create_layer_keys(self.units)]} | keys).trace

    def train_reference(self, epochs):
        """Return the steps, the epoch summaries, the first outcome and the final units."""
        units, steps, summary, outcome, seen = self.units, [], [], None, [self.units]
        for epoch in range(1, epochs + 1):
            mistakes = sse = 0
            for row, target in zip(self.rows, self.targets, strict=True):
                sums, outputs = [u.compute_sum(row) for u in units], [u.compute_output(row) for u in units]
                errors = [t - y for t, y in zip(target, outputs, strict=True)]
                signals = {"error": errors, "target": target, "output": outputs}[self.signal]
                units = [
                    unit.apply_update(row, self.rate * signal) if error or self.rule == "hebb" else unit
                    for unit, signal, error in zip(units, signals, errors, strict=True)
                ]
                mistakes, sse = mistakes + any(errors), sse + compute_dot_product(errors, errors)
                steps.append((sums, outputs, errors, get_parameters(units)))
            summary.append({"epoch": epoch, "mistakes": mistakes, "sse": str(sse)})
            if outcome is None and (not mistakes or units in seen):
                outcome = ("cycle" if mistakes else "learned", epoch)
            seen.append(units)
        return steps, summary, outcome or ("stopped", epochs), units


def parse_steps(trace):
    return [
        (
            parse_fractions(layer["sum"]),
            parse_fractions(layer["output"]),
            parse_fractions(step["error"]),
            parse_parameters(layer),
        )
        for step in trace["steps"]
        for layer in step["layers"]
    ]


def draw_units(rng, inputs, count):
    """Draw small numbers, so that sums often equal the threshold."""
    denominator = rng.choice([1, 2, 10, 3])
    low = rng.choice([0, -1])
    zone = Fraction(rng.randint(0, 2), denominator) if low and rng.random() < 0.3 else None
    bias, threshold = (rng.choice(["trained", "fixed", None]) for _ in range(2))
    tie = rng.choice([None, low, 0, 1]) if zone is None else None

    def draw_number():
        return Fraction(rng.randint(-3, 3), denominator)

    return [
        Unit(
            low,
            [draw_number() for _ in range(inputs)],
            bias and draw_number(),
            bias == "trained",
            threshold and draw_number(),
            threshold == "trained",
            tie,
            zone,
        )
        for _ in range(count)
    ]


def draw_case(seed, rows=None, inputs=None, size=2, denominator=None):
    rng = Random(seed)
    inputs, denominator = inputs or rng.randint(1, 3), denominator or rng.choice([1, 1, 2, 7, 10])
    units = draw_units(rng, inputs, rng.choice([1, 1, 2, 3]))
    table = [
        [Fraction(rng.randint(-size, size), denominator) for _ in range(inputs)]
        for _ in range(rows or rng.randint(1, 6))
    ]
    first = units[0]
    levels = [first.low, 1, *([0] if first.zone is not None or first.tie == 0 else [])]
    targets = [[rng.choice(levels) for _ in units] for _ in table]
    if first.low and len(units) == 1 and {t for (t,) in targets} == {0, 1}:
        targets[0] = [-1]  # 0 and 1 alone may be taken for class labels
    rate = rng.choice([Fraction(1), Fraction(1, 2), Fraction(1, 10), Fraction(1, 3)])
    return TrainingCase(units, table, targets, rate, rng.choice(["error", "target"]))
