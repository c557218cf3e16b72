"""Simulated students, who work a sheet from the textbook. Nothing here comes from derive.

A student reads a problem file and the column names of key.csv, never the key's values.
"""

import math
import re
import tomllib
from fractions import Fraction

ROUNDING_HABITS = (
    "lines",  # rounds each line, and goes on with the rounded value
    "products",  # also rounds each product and each exponential within a line
    "never",  # writes twelve decimals
    "calculator",  # writes rounded values, but goes on with the full ones
    "spare digit",  # rounds each line to one more decimal than asked
    "truncates",  # cuts each line's digits off
)
THRESHOLDS = ("step", "sign")
WEIGHT = re.compile(r"s\d+_(L\d_)?(w|b|theta)[\d_]*$")


def round_to_decimals(number, decimals, cut=False):
    """Halves go away from zero, as at school."""
    whole = math.floor(abs(number) * 10**decimals + (0 if cut else Fraction(1, 2)))
    return Fraction(whole if number >= 0 else -whole, 10**decimals)


def format_decimal(number):
    whole, part = divmod(int(abs(round_to_decimals(number, 12)) * 10**12), 10**12)
    return f"{'-' * (number < 0)}{whole}.{part:012}".rstrip("0").rstrip(".")


def parse_problem(text):
    return tomllib.loads(text, parse_float=Fraction)


class Student:
    """`mistake` is a key of MISTAKES or CONVENTIONS, made throughout or `mistaken_row` one row, such as "s2".

    `override_value(name, value)` may return another value to write in a cell.
    """

    def __init__(self, problem, habit="lines", mistake="", mistaken_row=None, override_value=None, decimals=None):
        self.problem, self.habit, self.override_value = problem, habit, override_value
        self.planted_mistake, self.mistaken_row = mistake, mistaken_row
        self.layers, self.rule, self.decimals = problem["layer"], problem["rule"], decimals or problem["decimals"]
        self.gradient = self.rule in ("delta", "backprop")
        # A weight is (layer, unit, input), where the input may also be "b" or "theta".
        self.weights, self.trained = {}, []
        for k, layer in enumerate(self.layers):
            own = {(k, j, i): w for j, row in enumerate(layer["weights"]) for i, w in enumerate(row)}
            own |= {(k, j, "b"): b for j, b in enumerate(layer["bias"] or ())}
            if layer.get("train_threshold"):
                own |= {(k, j, "theta"): theta for j, theta in enumerate(layer["threshold"])}
            self.weights |= own
            self.trained.append([w for w in own if w[2] != "b" or layer["train_bias"]])
        self.history = [dict(self.weights)]
        self.changes, self.totals, self.held, self.sums = {}, {}, {}, {}
        self.written, self.row = {}, ""

    @property
    def mistake(self):
        return self.planted_mistake if self.mistaken_row in (None, self.row) else ""

    @property
    def rate(self):
        return 1 if self.mistake in ("no_rate", "no_rate+update_sign", "no_rate+no_input") else self.problem["rate"]

    @property
    def has_unhalved_loss(self):
        return (self.problem.get("loss") == "squared") != (self.mistake == "half")

    # Pencil and calculator

    def round_term(self, number):
        return round_to_decimals(Fraction(number), self.decimals) if self.habit == "products" else Fraction(number)

    def multiply_terms(self, first, *others):
        for other in others:
            first = self.round_term(first * other)
        return first

    def write_value(self, name, number):
        """Returns the value to go on with. Without a name it is worked on scrap paper."""
        decimals = {"never": 12, "spare digit": self.decimals + 1}.get(self.habit, self.decimals)
        shown = round_to_decimals(number, decimals, cut=self.habit == "truncates")
        if name:
            name = f"{self.row}_{name}"
            other = self.override_value(name, shown) if self.override_value else None
            number, shown = (number, shown) if other is None else (other, other)
            self.written[name] = shown
        return round_to_decimals(number, 16) if self.habit in ("never", "calculator") else shown

    def format_name(self, k, symbol, j, i=None):
        indices = [j + 1] * (len(self.layers[k]["weights"]) > 1) + ([] if i is None else [i + 1])
        return f"L{k + 1}_" * (len(self.layers) > 1) + symbol + "_".join(map(str, indices))

    def format_weight_name(self, weight, prefix=""):
        k, j, i = weight
        return self.format_name(k, prefix + i, j) if isinstance(i, str) else self.format_name(k, prefix + "w", j, i)

    # The forward pass

    def apply_activation(self, k, j, net, weights):
        layer = self.layers[k]
        kind = layer["activation"]
        if kind in THRESHOLDS:
            theta = weights.get((k, j, "theta"), layer["threshold"][j] if "threshold" in layer else 0)
            low = -1 if kind == "sign" else 0
            high_at_tie = (layer["at_threshold"] == 1) != (self.mistake == "tie")
            if net > theta or (net == theta and high_at_tie):
                return 1
            return -1 - low if self.mistake in ("zero_one", "zero_one/targets too") else low
        if kind == "sigmoid":
            return 1 / (1 + self.round_term(math.exp(min(-net, 700))))
        if kind == "tanh":
            return Fraction(math.tanh(net))
        return {"linear": net, "relu": max(net, 0)}[kind]

    def compute_layer(self, k, inputs, weights, is_written):
        units, outputs = range(len(self.layers[k]["weights"])), []
        nets, late = [], self.mistake == "bias_after_activation"
        for j in units:
            row = [weights[k, j, i] for i in range(len(inputs))]
            if self.mistake == "swapped_indices":
                row.reverse()
            if self.mistake == "swapped_indices/transposed" and len(units) == len(inputs):
                row = [weights[k, i, j] for i in units]
            bias = 0 if late or self.mistake == "bias_left_out" else weights.get((k, j, "b"), 0)
            nets.append(
                self.write_value(
                    is_written and self.format_name(k, "S", j), sum(map(self.multiply_terms, row, inputs)) + bias
                )
            )
        self.sums[k] = nets
        for j, net in enumerate(nets):
            y = self.apply_activation(k, j, net, weights)
            if self.mistake == "activation_twice":
                y = self.apply_activation(k, j, self.write_value(None, y), weights)
            if self.mistake == "thresholded_output":
                y = self.classify_sum(net)
            y += weights.get((k, j, "b"), 0) if late else 0
            outputs.append(self.write_value(is_written and self.format_name(k, "y", j), y))
        return outputs

    def compute_signals(self, inputs, weights, is_written=True):
        signals = [inputs]
        for k in range(len(self.layers)):
            signals.append(self.compute_layer(k, signals[-1], weights, is_written))
        return signals

    def classify_sum(self, net):
        return 1 if net > 0 else min(min(self.problem["data"]["targets"]))

    # Learning

    def compute_errors(self, targets, outputs, is_written=True):
        found = []
        for j, (t, y) in enumerate(zip(targets, outputs, strict=True)):
            y = self.classify_sum(y) if self.mistake == "thresholded_output/in the error" else y
            e = y - t if self.mistake in ("error_sign", "error_convention") else t - y
            found.append(self.write_value(is_written and "e" + str(j + 1) * (len(targets) > 1), e))
        return found

    def write_loss(self, name, errors):
        squares = sum(self.multiply_terms(e, e) for e in errors)
        self.write_value(name, squares if self.has_unhalved_loss else squares / 2)

    def apply_slope(self, k, j, y, signal):
        kind, output = self.layers[k]["activation"], k == len(self.layers) - 1
        if self.mistake in ("no_derivative", "no_derivative/output" if output else "no_derivative/hidden"):
            return signal
        if self.mistake == "activation_twice/in the slope":
            y = self.write_value(None, self.apply_activation(k, 0, y, {}))
        if self.mistake == "slope_of_sum" and kind in ("sigmoid", "tanh"):
            y = self.sums[k][j]
        if kind == "sigmoid":
            return self.multiply_terms(y, 1 - y, signal)
        return (
            self.multiply_terms(1 - self.multiply_terms(y, y), signal)
            if kind == "tanh"
            else signal * (kind == "linear" or y > 0)
        )

    def compute_output_deltas(self, targets, outputs, errors, is_written=True):
        """What multiplies rate × input."""
        k = len(self.layers) - 1
        if self.gradient:
            factor = (2 if self.has_unhalved_loss else 1) * (-1 if self.mistake == "delta_convention" else 1)
            return [
                self.write_value(is_written and self.format_name(k, "delta", j), self.apply_slope(k, j, y, factor * e))
                for j, (y, e) in enumerate(zip(outputs, errors, strict=True))
            ]
        if self.rule == "hebb":
            return targets if self.problem["signal"] == "target" else outputs
        if (self.problem["signal"] == "target") != (self.mistake == "signal"):
            return [t if e else 0 for t, e in zip(targets, errors, strict=True)]
        return errors

    def compute_hidden_deltas(self, k, outputs, above, weights):
        if self.mistake == "no_outgoing_weight":
            weights = dict.fromkeys(weights, 1)
        signals = (
            sum(self.multiply_terms(delta, weights[k + 1, m, j]) for m, delta in enumerate(above))
            for j in range(len(outputs))
        )
        return [
            self.write_value(self.format_name(k, "delta", j), self.apply_slope(k, j, outputs[j], signal))
            for j, signal in enumerate(signals)
        ]

    def update_weight(self, weight, signal, inputs, last):
        """One weight's update, or its share of the epoch's."""
        i, update = weight[2], self.problem.get("update", "online")
        x = (
            {"b": 1, "theta": -1}[i]
            if isinstance(i, str)
            else 1
            if self.mistake in ("no_input", "no_rate+no_input")
            else inputs[i]
        )
        if i == "b":
            signal *= {"bias_not_updated": 0, "bias_per_weight": len(inputs)}.get(self.mistake, 1)
        if update == "online":
            change = self.multiply_terms(self.rate, signal, x)
        else:
            total = self.totals.pop(weight, 0) + self.multiply_terms(signal, x)
            total = self.write_value(self.format_weight_name(weight, "total_"), total)
            if not last:
                self.totals[weight] = total
                return
            rows = len(self.problem["data"]["inputs"]) if update == "batch-mean" else 1
            change = self.round_term(self.multiply_terms(self.rate, total) / rows)
        if self.mistake in ("update_sign", "no_rate+update_sign", "error_convention", "delta_convention"):
            change = -change
        if self.problem.get("momentum"):
            if self.mistake != "no_momentum":
                change += self.multiply_terms(self.problem["momentum"], self.changes.get(weight, 0))
            change = self.changes[weight] = self.write_value(self.format_weight_name(weight, "change_"), change)
        if self.mistake == "batch":
            change += self.held.pop(weight, 0)
            if not last:
                self.held[weight], change = change, 0
        start = self.history[0] if self.mistake == "stale_weights/starts afresh" else self.weights
        self.weights[weight] = self.write_value(self.format_weight_name(weight), start[weight] + change)

    def work_step(self, inputs, targets, last):
        used = {
            "stale_weights": self.history[0],
            "stale_weights/starts afresh": self.history[0],
            "stale_weights/a row behind": self.history[-2:][0],
        }.get(self.mistake, self.history[-1])
        signals = self.compute_signals(inputs, used)
        if self.rule == "forward":
            return
        if self.mistake in ("zero_one/targets", "zero_one/targets too"):
            targets = [{0: -1, -1: 0}.get(t, t) for t in targets]
        errors = self.compute_errors(targets, signals[-1])
        if self.gradient:
            self.write_loss("loss", errors)
        deltas = self.compute_output_deltas(targets, signals[-1], errors)
        updated = (self.problem.get("hidden_error_uses") == "new-weights") != (self.mistake == "hidden_weights")
        for k in reversed(range(len(self.layers))):
            for weight in self.trained[k]:
                self.update_weight(weight, deltas[weight[1]], signals[k], last)
                if self.mistake == "error_recomputed":
                    outputs = self.compute_signals(inputs, self.weights, False)[-1]
                    deltas = self.compute_output_deltas(
                        targets, outputs, self.compute_errors(targets, outputs, False), False
                    )
            if k:
                deltas = errors if self.mistake == "error_passed_back" and k == len(self.layers) - 1 else deltas
                deltas = self.compute_hidden_deltas(k - 1, signals[k], deltas, self.weights if updated else used)
        if self.gradient:
            self.write_loss(
                "loss_after", self.compute_errors(targets, self.compute_signals(inputs, self.weights, False)[-1], False)
            )
        self.history.append(dict(self.weights))

    def work_sheet(self, names, omitted_row=None):
        """Return the values for the columns `names`. The step `omitted_row`, such as "s2", is not worked."""
        data = self.problem["data"]
        rows = list(zip(data["inputs"], data.get("targets", data["inputs"]), strict=True))
        for number in range(self.problem["worked_steps"]):
            self.row = f"s{number + 1}"
            if self.row == omitted_row:
                continue
            self.work_step(*rows[number % len(rows)], last=(number + 1) % len(rows) == 0)
        for number, inputs in enumerate(self.problem.get("test", {}).get("inputs", ()), 1):
            self.row = f"p{number}"
            self.compute_signals(inputs, self.weights)
        return {name: self.written[name] for name in names if not name.startswith(f"{omitted_row}_")}


# Where each mistake can be made. What follows a slash is another way of making it; + joins two in one formula.


def _uses_activation(problem, *activations):
    return any(layer["activation"] in activations for layer in problem["layer"])


def _is_trained(problem):
    return problem["rule"] != "forward"


def _is_online(problem):
    return _is_trained(problem) and problem.get("update", "online") == "online"


def _corrects_errors(problem):
    return problem["rule"] in ("perceptron", "delta", "backprop") and problem.get("signal") != "target"


def _has_curved_activation(problem):
    return _is_trained(problem) and _uses_activation(problem, "sigmoid", "tanh")


def _is_adaline(problem):
    return problem["rule"] == "delta" and _uses_activation(problem, "linear")


def _is_any_problem(problem):
    return True


MISTAKES = {
    "error_sign": _corrects_errors,
    "update_sign": _is_trained,
    "error_recomputed": lambda p: _corrects_errors(p) and _is_online(p) and len(p["layer"]) == 1,
    "bias_not_updated": _is_trained,
    "bias_per_weight": _is_trained,
    "bias_after_activation": _is_any_problem,
    "bias_left_out": _is_any_problem,
    "no_input": _is_trained,
    "no_rate": _is_trained,
    "no_momentum": lambda p: bool(p.get("momentum")),
    "stale_weights": _is_trained,
    "stale_weights/starts afresh": _is_online,
    "stale_weights/a row behind": _is_online,
    "thresholded_output": _is_adaline,
    "thresholded_output/in the error": _is_adaline,
    "no_derivative": _has_curved_activation,
    "no_derivative/output": lambda p: p["rule"] == "backprop",
    "no_derivative/hidden": lambda p: p["rule"] == "backprop",
    "activation_twice": lambda p: _uses_activation(p, "sigmoid", "tanh"),
    "activation_twice/in the slope": _has_curved_activation,
    "batch": lambda p: _is_online(p) and not p.get("momentum"),
    "zero_one": lambda p: _uses_activation(p, *THRESHOLDS),
    "zero_one/targets": lambda p: _is_trained(p) and _uses_activation(p, *THRESHOLDS),
    "zero_one/targets too": lambda p: _is_trained(p) and _uses_activation(p, *THRESHOLDS),
    "no_outgoing_weight": lambda p: p["rule"] == "backprop",
    "error_passed_back": lambda p: p["rule"] == "backprop",
    "slope_of_sum": _has_curved_activation,
    "no_rate+update_sign": lambda p: _is_trained(p) and p["rate"] != 1,
    "no_rate+no_input": lambda p: _is_trained(p) and p["rate"] != 1,
    "swapped_indices": _is_any_problem,
    "swapped_indices/transposed": _is_any_problem,
}
CONVENTIONS = {
    "hidden_weights": lambda p: p["rule"] == "backprop" and _is_online(p),
    "tie": lambda p: _uses_activation(p, *THRESHOLDS),
    "error_convention": _corrects_errors,
    "delta_convention": lambda p: p["rule"] in ("delta", "backprop"),
    "half": lambda p: p["rule"] in ("delta", "backprop"),
    "signal": lambda p: p["rule"] == "perceptron" and _uses_activation(p, "sign"),
}
