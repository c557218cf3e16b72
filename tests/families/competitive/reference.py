"""Kohonen's rule and LVQ in NumPy, as a textbook states them. Nothing here comes from derive."""

from fractions import Fraction

import numpy as np


def convert_to_array(rows):
    return np.array([[float(Fraction(entry)) for entry in row] for row in rows])


def measure_distances(keys, weights, row, mistake=None):
    if mistake == "distance_absolute":
        return abs(weights - row).sum(1)
    squares = ((weights - row) ** 2).sum(1)
    has_root = (keys.get("distance") == "euclidean") != (mistake in ("distance_root_taken", "distance_root_omitted"))
    return np.sqrt(squares) if has_root else squares


def select_winner(distances, mistake=None):
    return int((np.argmax if mistake == "competition_farthest" else np.argmin)(distances.round(10)))


def list_moved_units(keys, unit_count, winner, mistake):
    positions = np.array(np.unravel_index(range(unit_count), keys.get("grid") or (1, unit_count))).T
    radius = {"competition_all_updated": unit_count, "kohonen_no_neighbours": 0}.get(mistake, keys.get("radius", 0))
    return np.flatnonzero(abs(positions - positions[winner]).max(1) <= radius)


def train_network(keys, mistake=None, slip=None):
    """Return the distances, winner, weights and rate of each step. `slip` is added to the weights of the first."""
    layer, rows = keys["layer"][0], convert_to_array(keys["data"]["inputs"])
    weights, rate, steps = convert_to_array(layer["weights"]), float(Fraction(keys["rate"])), []
    for _ in range(keys["epochs"]):
        for index, row in enumerate(rows):
            distances = measure_distances(keys, weights, row, mistake)
            winner = select_winner(distances, mistake)
            for unit in list_moved_units(keys, len(weights), winner, mistake):
                is_repelled = "classes" in layer and layer["classes"][unit] != keys["data"]["targets"][index]
                sign = -1 if is_repelled and mistake != "lvq_no_repulsion" else 1
                factor = {"competition_direction": -rate, "no_rate": 1}.get(mistake, rate)
                weights[unit] += sign * factor * (row - weights[unit] * (mistake != "competition_no_difference"))
            if slip is not None and not steps:
                weights += slip
            if index == len(rows) - 1 and mistake != "rate_not_decayed":
                rate *= float(Fraction(keys.get("rate_decay", 1)))
            steps.append({"distance": distances, "winner": winner + 1, "weights": weights.copy(), "rate": rate})
    return steps


def work_sheet(keys, mistake=None, slip=None):
    """Return what a student writes, by field name."""
    steps, values = train_network(keys, mistake, slip), {}
    for number, step in enumerate(steps, 1):
        values |= {f"s{number}_D{unit}": value for unit, value in enumerate(step["distance"], 1)}
        values |= {f"s{number}_w{j + 1}_{i + 1}": value for (j, i), value in np.ndenumerate(step["weights"])}
        values[f"s{number}_J"] = step["winner"]
        if Fraction(keys.get("rate_decay", 1)) != 1 and number % len(keys["data"]["inputs"]) == 0:
            values[f"s{number}_rate"] = step["rate"]
    for number, row in enumerate(convert_to_array(keys.get("test", {}).get("inputs", [])), 1):
        distances = measure_distances(keys, steps[-1]["weights"], row, mistake)
        values |= {f"t{number}_D{unit}": value for unit, value in enumerate(distances, 1)}
        values[f"t{number}_J"] = select_winner(distances, mistake) + 1
    return values
