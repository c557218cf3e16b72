"""The three rules in NumPy, written from the textbook equations. `mistake` names a student's deviation."""

import numpy as np

GATES = {"forget": "f", "input": "i", "candidate": "g", "output": "o"}


def apply_softmax(sums, axis=-1):
    return np.exp(sums) / np.exp(sums).sum(axis, keepdims=True)


ACTIVATIONS = {
    "linear": lambda z: z,
    "tanh": np.tanh,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "bipolar-sigmoid": lambda z: np.tanh(z / 2),
    "relu": lambda z: z * (z.real > 0),
    "leaky-relu": lambda z: np.where(z.real > 0, z, z / 100),
    "ramp": lambda z: np.where(z.real >= 1, 1, z * (z.real > 0)),
    "step": lambda z: 1.0 * (z > 0),
    "sign": lambda z: np.where(z > 0, 1.0, -1.0),
    "softmax": apply_softmax,
}


def read_array(table, key, rank=2):
    """Read a matrix or a vector. Complex arrays, which carry a derivative, pass unchanged."""
    value = table.get(key, 0)
    return np.array(value, complex if np.iscomplexobj(value) else float, ndmin=rank)


def compute_sums(table, inputs, previous, mistake):
    recurrent = read_array(table, "recurrent_weights")
    recurrent = {"recurrent_weights_transposed": recurrent.T, "recurrence_left_out": 0 * recurrent}.get(
        mistake, recurrent
    )
    bias = 0 if mistake == "bias_left_out" else read_array(table, "bias", 1)
    return read_array(table, "weights") @ inputs + recurrent @ previous + bias


def run_lstm_step(table, inputs, hidden, cell, mistake):
    previous = cell if mistake == "lstm_gates_read_cell" else hidden
    sums = {f"z{letter}_": compute_sums(table[gate], inputs, previous, mistake) for gate, letter in GATES.items()}
    f, i, g, o = map(ACTIVATIONS["sigmoid"], sums.values())
    g = g if mistake == "lstm_candidate_sigmoid" else np.tanh(sums["zg_"])
    kept, added = {
        "lstm_gates_swapped": (i, f),
        "lstm_forget_inverted": (1 - f, i),
        "lstm_forget_left_out": (1, i),
        "lstm_cell_not_carried": (0, i),
    }.get(mistake, (f, i))
    c = kept * cell + added * g
    activated_cell = {"lstm_cell_tanh_left_out": c, "lstm_previous_cell_output": np.tanh(cell)}.get(mistake, np.tanh(c))
    return sums | {"f": f, "i": i, "g": g, "o": o, "c": c, "h": o * activated_cell}


def run_sequence(keys, mistake=None, slip=0):
    """Return the vectors of each time step. `slip` is added to the first hidden state."""
    first, *dense_layers = keys["layer"]
    zeros = np.zeros(len(read_array(first.get("forget", first), "weights")))
    hidden, cell, rows = zeros + read_array(first, "state", 1), zeros + read_array(first, "cell", 1), []
    for inputs in read_array(keys["data"], "inputs"):
        if keys["rule"] == "lstm":
            row = run_lstm_step(first, inputs, hidden, cell, mistake)
        else:
            sums = compute_sums(first, inputs, hidden, mistake)
            activation = "linear" if mistake == "activation_left_out" else first.get("activation", "tanh")
            row = {"z": sums, "h": ACTIVATIONS[activation](sums)}
        row["h"] = row["h"] + (0 if rows else slip)
        row["y"] = hidden if mistake == "output_from_previous_state" else row["h"]
        for table in dense_layers:
            bias = 0 if mistake == "bias_left_out" else read_array(table, "bias", 1)
            row["y"] = ACTIVATIONS[table.get("activation", "linear")](read_array(table, "weights") @ row["y"] + bias)
        hidden, cell = row["z" if mistake == "state_before_activation" else "h"], row.get("c")
        rows.append(row)
    return rows


def compute_loss(keys):
    targets = read_array(keys["data"], "targets")
    outputs = np.array([row["y"] for row in run_sequence(keys)])[-len(targets) :]
    if keys["layer"][-1].get("activation") == "softmax":
        return -(targets * np.log(outputs)).sum()
    if keys.get("loss") == "cross-entropy":
        return -(targets * np.log(outputs) + (1 - targets) * np.log(1 - outputs)).sum()
    return ((outputs - targets) ** 2).sum() / (1 if keys.get("loss") == "squared" else 2)


def differentiate_loss(keys, layer_index, key):
    """Differentiate the whole loss by one parameter array, with a complex step."""
    parameter = np.array(keys["layer"][layer_index][key], complex)
    gradient = np.zeros(parameter.shape)
    for index in np.ndindex(parameter.shape):
        moved, layers = parameter.copy(), list(keys["layer"])
        moved[index] += 1e-20j
        layers[layer_index] = layers[layer_index] | {key: moved}
        gradient[index] = compute_loss(keys | {"layer": layers}).imag * 1e20
    return gradient


def run_attention(keys, mistake=None):
    x = read_array(keys["data"], "inputs")
    weights = (read_array(keys["layer"][0], key) for key in ("query", "key", "value"))
    q, k, v = (x @ (w if mistake == "swapped_indices" else w.T) for w in weights)
    s = k @ q.T if mistake == "attention_scores_transposed" else q @ k.T
    z = s / {
        "attention_scale_left_out": 1,
        "attention_scale_no_root": k.shape[1],
        "attention_scale_input_size": x.shape[1] ** 0.5,
    }.get(mistake, k.shape[1] ** 0.5 if keys.get("scaled", True) else 1)
    is_visible = np.tri(len(x), dtype=bool) | (not keys.get("causal") or mistake == "attention_mask_ignored")
    masked = np.where(is_visible, z, -np.inf)
    a = apply_softmax(masked, 0 if mistake == "softmax_wrong_axis" else 1)
    if mistake == "attention_mask_after_softmax":
        a = apply_softmax(z) * is_visible
    elif mistake == "softmax_no_exponential":
        a = z / z.sum(1, keepdims=True)
    elif mistake == "softmax_not_normalised":
        a = np.exp(masked)
    y = (a.T if mistake == "attention_weights_transposed" else a) @ (x if mistake == "attention_inputs_averaged" else v)
    return {"q": q, "k": k, "v": v, "s": s, "z": z, "a": a, "y": y}


def compute_backward_steps(keys, rows, mistake):
    """Return the steps that follow the forward pass, for a tanh layer and a linear output without a bias."""
    first, second = keys["layer"]
    x, d = (read_array(keys["data"], key) for key in ("inputs", "targets"))
    h, y = (np.array([row[name] for row in rows]) for name in "hy")
    u, v = read_array(first, "recurrent_weights"), read_array(second, "weights")
    errors, deltas, future = d - y if mistake == "error_sign" else y - d, np.zeros(h.shape), 0
    steps = {"error": {"loss": ((y - d) ** 2).sum() / 2}}
    for time in reversed(range(len(x))):
        gradient = v.T @ errors[time] + (0 if mistake == "bptt_future_left_out" else future)
        deltas[time] = gradient * (1 if mistake == "no_derivative" else 1 - h[time] ** 2)
        future = (u if mistake == "bptt_not_transposed" else u.T) @ deltas[time]
        steps[f"back{time + 1}"] = {"deltay_": errors[time], "grad_h": gradient, "delta": deltas[time]}
    carried = np.array([row["z"] for row in rows]) if mistake == "state_before_activation" else h
    previous = h if mistake == "bptt_current_state" else np.vstack([0 * h[0], carried[:-1]])
    shares = {"bptt_last_time_only": np.eye(len(x))[-1], "bptt_mean_gradient": np.ones(len(x)) / len(x)}
    share = shares.get(mistake, np.ones(len(x)))
    gradients = {"w": share * deltas.T @ x, "u": share * deltas.T @ previous, "b": share @ deltas}
    gradients["wy_"] = share * errors.T @ h
    old = {"w": read_array(first, "weights"), "u": u, "b": read_array(first, "bias", 1), "wy_": v}
    rate = {"gradient_ascent": -float(keys["rate"]), "no_rate": 1}.get(mistake, float(keys["rate"]))
    steps["total"] = {f"grad_{name}": gradient for name, gradient in gradients.items()}
    steps["update"] = {name: old[name] - rate * gradient for name, gradient in gradients.items()}
    if mistake == "bias_not_updated":
        steps["update"]["b"] = old["b"]
    return steps


def compute_answers(keys, mistake=None, slip=0):
    """Return a student's values by field name. It may hold more than a sheet asks for."""
    if keys["rule"] == "attention":
        matrices = run_attention(keys, mistake)
        steps = dict.fromkeys(("projection", "score", "softmax", "output"), matrices)
    else:
        rows = run_sequence(keys, mistake, slip)
        steps = {f"t{time}": row for time, row in enumerate(rows, 1)}
        steps |= compute_backward_steps(keys, rows, mistake) if "targets" in keys["data"] else {}
    return {
        f"{step}_{name}{'_'.join(str(axis + 1) for axis in index)}": value
        for step, arrays in steps.items()
        for name, array in arrays.items()
        for index, value in np.ndenumerate(array)
    }
