"""Hopfield and BAM in NumPy, as a textbook states them. Nothing here comes from derive."""

from fractions import Fraction

import numpy as np


def store_patterns(keys, converts=True):
    inputs = np.array(keys["data"]["inputs"])
    targets = np.array(keys["data"].get("targets", inputs))
    if keys.get("states") == "binary" and converts:
        inputs, targets = 2 * inputs - 1, 2 * targets - 1
    weights = targets.T @ inputs
    if keys["rule"] == "hopfield" and keys.get("diagonal", "zero") == "zero":
        np.fill_diagonal(weights, 0)
    return weights * Fraction(1, len(weights) if keys.get("weight_scale") == "1/n" else 1)


def apply_threshold(keys, total, old_state):
    low, tie = 0 if keys.get("states") == "binary" else -1, keys["layer"][0]["at_threshold"]
    if total == 0:
        return old_state if tie == "keep" else max(tie, low)
    return 1 if total > 0 else low


def sweep_hopfield(keys, weights, probe, state):
    """Return the sums, the new state and its energy."""
    sums, new_state = [0] * len(state), list(state)
    for unit in np.array(keys.get("order") or range(1, len(state) + 1)) - 1:
        visible_state = state if keys.get("update") == "synchronous" else new_state
        sums[unit] = weights[unit] @ visible_state + probe[unit] * keys.get("external_input", False)
        new_state[unit] = apply_threshold(keys, sums[unit], state[unit])
    return sums, new_state, -(new_state @ weights @ new_state) * Fraction(1, 2)


def recall_hopfield(keys, weights, probe):
    """Return the states up to the first that repeats, and its energy."""
    states = [list(probe)]
    while True:
        _, state, energy = sweep_hopfield(keys, weights, probe, states[-1])
        if state in states:
            return [*states, state], energy
        states.append(state)


def update_layer(keys, weights, source, old_state):
    sums = list(weights @ source)
    return sums, [apply_threshold(keys, *pair) for pair in zip(sums, old_state, strict=True)]


def recall_bam(keys, weights, probe):
    """Return the final states of the probe's layer and of the other. `weights` lead away from the probe."""
    states = list(probe), [0] * len(weights)
    while True:
        _, opposite_state = update_layer(keys, weights, *states)
        _, probe_state = update_layer(keys, weights.T, opposite_state, states[0])
        if (probe_state, opposite_state) == states:
            return states
        states = probe_state, opposite_state


def name_values(prefix, values):
    return {f"{prefix}{number}": value for number, value in enumerate(values, 1)}


def compute_answers(keys, weights=None, energy_factor=1, back_weights=None):
    """Return what a student writes for one probe on the input layer, by field name."""
    weights = store_patterns(keys) if weights is None else weights
    values = {**name_values(f"store_w{row}_", entries) for row, entries in enumerate(weights, 1)}
    probe = state = keys["test"]["inputs"][0]
    opposite_state = [0] * len(weights)
    for prefix in (f"p1s{sweep}_" for sweep in range(1, keys["sweeps"] + 1)):
        if keys["rule"] == "hopfield":
            sums, state, energy = sweep_hopfield(keys, weights, probe, state)
            values |= name_values(prefix + "y", state)
        else:
            sums, opposite_state = update_layer(keys, weights, state, opposite_state)
            back_sums, state = update_layer(
                keys, weights.T if back_weights is None else back_weights, opposite_state, state
            )
            energy = -np.dot(state, back_sums)
            vectors = {"y": opposite_state, "R": back_sums, "x": state}
            values |= {**name_values(prefix + name, vector) for name, vector in vectors.items()}
        values |= name_values(prefix + "S", sums) | {prefix + "E": energy * energy_factor}
    return values
