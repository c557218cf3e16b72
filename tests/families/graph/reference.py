"""Random expressions, and an implementation of their gradients and of each optimizer that shares no code with ours."""

import math

import mpmath

_FUNCTIONS = {
    "exp": mpmath.exp,
    "log": mpmath.log,
    "sqrt": mpmath.sqrt,
    "tanh": mpmath.tanh,
    "sigmoid": lambda z: 1 / (1 + mpmath.exp(-z)),
    "relu": lambda z: max(z, 0),
}


def draw_expression(rng, depth):
    """Draw an expression in x, y and z that is defined everywhere."""
    if depth == 0:
        return rng.choice(["x", "y", "z", "x", "y", "z", "2", "0.3", "(-1.5)", "(1/3)"])
    templates = (
        "({}+{}) ({}-{}) {}*{} {}/(1+{}^2) (-{}) ({})^2 ({})**3 (2+abs({}))^-1.5 0.5^tanh({}) exp(-abs({})) "
        "log(1+({})^2) sqrt(1+({})^2) sigmoid({}) relu({}) max({},{}) min({},{},1) (2+tanh({}))^tanh({})"
    )
    template = rng.choice(templates.split()).replace("+{}^2", "+({})^2")
    return template.format(*(draw_expression(rng, rng.randrange(depth) if n else depth - 1) for n in range(2)))


def evaluate_expression(expression, point):
    return eval(expression.replace("^", "**"), _FUNCTIONS | point)


def compute_gradient(expression, point):
    """Differentiate the whole expression by central differences, at 50 digits."""
    with mpmath.workdps(50):
        center, step = {name: mpmath.mpf(str(value)) for name, value in point.items()}, mpmath.mpf("1e-20")

        def evaluate_offset(name, sign):
            return evaluate_expression(expression, center | {name: center[name] + sign * step})

        return {name: float((evaluate_offset(name, 1) - evaluate_offset(name, -1)) / (2 * step)) for name in point}


def generate_descent_steps(expression, point, keys, corrects_bias=True):
    """Yield the value, gradient, moments and new point of each iteration, in the form of PyTorch's documentation."""
    optimizer, momentum, epsilon = keys.get("optimizer"), float(keys.get("momentum", 0)), keys.get("epsilon", 1e-8)
    beta1, beta2 = float(keys.get("beta1", 0.9)), float(keys.get("beta2", 0.9 if optimizer == "rmsprop" else 0.999))
    point = {name: float(value) for name, value in point.items()}
    first, second, buffer = (dict.fromkeys(point, 0.0) for _ in range(3))
    for count in range(1, keys["iterations"] + 1):
        value, gradient = float(evaluate_expression(expression, point)), compute_gradient(expression, point)
        corrected_first, corrected_second = {}, {}
        for name in point:
            direction = gradient[name] + float(keys.get("weight_decay", 0)) * point[name]
            if optimizer == "adagrad":
                second[name] += direction**2
            else:
                second[name] = beta2 * second[name] + (1 - beta2) * direction**2
            first[name] = beta1 * first[name] + (1 - beta1) * direction
            corrected_first[name] = first[name] / (1 - corrects_bias * beta1**count)
            corrected_second[name] = second[name] / (1 - corrects_bias * beta2**count)
            if optimizer == "adam":
                direction = corrected_first[name] / (math.sqrt(corrected_second[name]) + float(epsilon))
            elif optimizer in ("adagrad", "rmsprop"):
                direction /= math.sqrt(second[name]) + float(epsilon)
            buffer[name] = momentum * buffer[name] + direction
            direction = direction + momentum * buffer[name] if keys.get("nesterov") else buffer[name]
            point[name] -= float(keys["rate"]) * direction
        arrays = {"grad_var": gradient, "m_var": first, "v_var": second, "mhat_var": corrected_first}
        arrays |= {"vhat_var": corrected_second, "var": point}
        yield {"f": value} | {f"{stem}_{name}": array[name] for stem, array in arrays.items() for name in point}
