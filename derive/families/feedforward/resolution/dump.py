"""The keys of a problem with every default spelled out, so that a stored problem never changes meaning."""

from typing import Any

from derive.engine.data_schema import ScalingMethod
from derive.engine.optimizers.settings import OptimizerSpec
from derive.families.feedforward.problem import DefaultedKey, Examples, Layer, NetworkProblem


def _dump_examples(problem: NetworkProblem, examples: Examples) -> dict[str, Any]:
    numbers = examples.unscaled_targets or examples.targets
    targets = examples.labels if problem.has_encoded_labels else numbers
    return {"inputs": examples.unscaled_inputs, "targets": targets}


def _dump_layer(layer: Layer) -> dict[str, Any]:
    return {
        "activation": layer.activation,
        "weights": layer.weights,
        "bias": layer.bias or False,
        "train_bias": layer.bias and layer.train_bias,
        "threshold": layer.threshold,
        "train_threshold": layer.threshold and layer.train_threshold,
        "at_threshold": layer.at_threshold,
        "dead_zone": layer.dead_zone,
        "gain": layer.gain,
    }


def dump_problem(problem: NetworkProblem) -> dict[str, Any]:
    keys = {key: getattr(problem, key) for key in problem.rule.traits.keys if key not in OptimizerSpec.model_fields}
    keys |= problem.optimizer.dump_keys() if problem.is_gradient else {}
    if DefaultedKey.TARGET_ERROR in problem.defaulted_keys:
        keys.pop("target_error", None)  # a default one also requires no mistakes, which a given one does not
    return keys | {
        "prediction": problem.prediction,
        "seed": problem.seed if problem.row_order else None,
        "notation": problem.notation,
        "data": {
            "name": problem.source_name,
            "names": problem.input_names,
            **_dump_examples(problem, problem.data),
            "classes": list(problem.classes) if problem.has_encoded_labels else None,
            "scale": problem.scaling.method if problem.scaling else ScalingMethod.NONE,
            "scale_targets": problem.target_scaling and problem.target_scaling.method,
            "shuffle": bool(problem.row_order) or None,
        },
        "test": problem.test and _dump_examples(problem, problem.test),
        "layer": [_dump_layer(layer) for layer in problem.layers],
    }
