"""Scale the inputs and the targets of a problem."""

from dataclasses import replace

from derive.engine.activations import Activation
from derive.engine.data_schema import ScalingMethod
from derive.engine.problem import DEFAULT_DECIMALS
from derive.engine.scaling import apply_scaling, fit_scaling
from derive.engine.schema_fields import create_key_error
from derive.families.feedforward.problem import Examples, NetworkProblem


def scale_inputs(problem: NetworkProblem, method: ScalingMethod) -> NetworkProblem:
    """Fit `method` on the training rows, and apply it to them and to the test rows."""
    if method is ScalingMethod.NONE:
        return problem
    scaling = fit_scaling(method, problem.data.unscaled_inputs, min(problem.decimals, DEFAULT_DECIMALS))

    def scale_examples(examples: Examples) -> Examples:
        return replace(examples, inputs=apply_scaling(scaling, examples.unscaled_inputs))

    test = problem.test and scale_examples(problem.test)
    return replace(problem, data=scale_examples(problem.data), test=test, scaling=scaling)


def scale_targets(problem: NetworkProblem, method: ScalingMethod) -> NetworkProblem:
    if method is ScalingMethod.NONE:
        return problem
    targets = problem.data.unscaled_targets or problem.data.targets
    if targets is None or problem.classes or problem.layers[-1].activation is not Activation.LINEAR:
        raise create_key_error(
            ("data", "scale_targets"), "this key is for targets that are quantities, with a linear output."
        )
    scaling = fit_scaling(method, targets, min(problem.decimals, DEFAULT_DECIMALS))

    def scale_examples(examples: Examples) -> Examples:
        unscaled = examples.unscaled_targets or examples.targets
        return replace(examples, targets=unscaled and apply_scaling(scaling, unscaled), unscaled_targets=unscaled)

    test = problem.test and scale_examples(problem.test)
    return replace(problem, data=scale_examples(problem.data), test=test, target_scaling=scaling)
