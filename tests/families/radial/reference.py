"""An RBF network in NumPy. It shares no code with the product."""

import numpy


def compute_distances(inputs, centers):
    return ((numpy.array(inputs, float)[:, None] - numpy.array(centers, float)) ** 2).sum(2)


def apply_gaussian(distances, layer):
    if "width" in layer:
        return numpy.exp(-distances / (2 * float(layer["width"]) ** 2))
    return numpy.exp(-float(layer["gamma"]) * distances)


def add_bias_column(features, layer):
    return numpy.column_stack([features, numpy.ones(len(features))]) if layer.get("bias", True) else features


def compute_design_matrix(inputs, layer):
    return add_bias_column(apply_gaussian(compute_distances(inputs, layer["centers"]), layer), layer)


def fit_parameters(keys):
    """Return a column of weights, followed by the bias, for each output unit."""
    matrix = compute_design_matrix(keys["data"]["inputs"], keys["layer"][0])
    return numpy.linalg.lstsq(matrix, numpy.array(keys["data"]["targets"], float).reshape(len(matrix), -1))[0]


def work_sheet(keys, round_values=lambda values: values, gaussian=apply_gaussian, slips=frozendict()):
    """Fill in a sheet as a student who solves the normal equations on a calculator. `slips` are added to fields."""
    layer, answers = keys["layer"][0], {}

    def write_values(pattern, values):
        values = numpy.array(round_values(values))
        for indices in numpy.ndindex(values.shape):
            name = pattern.format(*(index + 1 for index in indices))
            values[indices] += slips.get(name, 0)
            answers[name] = values[indices]
        return values

    def write_features(prefix, inputs):
        distances = write_values(prefix + "{}_D{}", compute_distances(inputs, layer["centers"]))
        return add_bias_column(write_values(prefix + "{}_phi{}", gaussian(distances, layer)), layer)

    features = write_features("s", keys["data"]["inputs"])
    coefficients = write_values("normal_a{}_{}", features.T @ features)
    right_side = write_values("normal_r{}", features.T @ numpy.array(keys["data"]["targets"], float).ravel())
    solution = numpy.linalg.solve(coefficients, right_side)
    parameters = numpy.append(write_values("fit_w{}", solution[:-1]), write_values("fit_b", solution[-1]))
    write_values("check_y{}", features @ parameters)
    write_values("t{}_y", write_features("t", keys["test"]["inputs"]) @ parameters)
    return answers
