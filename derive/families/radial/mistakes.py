"""The mistakes that learners make with RBF networks."""

from collections.abc import Callable, Iterator

from sympy import Abs, Integer, Sum, exp, sqrt

from derive.engine.mistakes import Mistake, MistakeKind, edit_stage_values
from derive.families.radial.formulas import DISTANCE, FEATURE, GAMMA, OUTPUT, RIGHT_SIDE, WIDTH, Network
from derive.symbolic.formula import Stage
from derive.symbolic.quantity import Expr, i, j, n


def _create_mistake(
    name: str, stage: Stage, transform: Callable[[Expr], Expr], kind: MistakeKind = MistakeKind.ERROR
) -> Mistake:
    return Mistake(name, edit_stage_values(stage, transform), kind)


def _generate_feature_mistakes(network: Network) -> Iterator[Mistake]:
    distance, gamma, width = network.distances[j], GAMMA.symbol, WIDTH.symbol
    yield _create_mistake("rbf_distance_not_squared", DISTANCE, sqrt)
    yield _create_mistake("rbf_distance_not_squared", FEATURE, lambda value: value.xreplace({distance: sqrt(distance)}))
    if network.spread is WIDTH:
        yield _create_mistake("rbf_two_omitted", FEATURE, lambda _: exp(-distance / width**2), MistakeKind.CONVENTION)
        yield _create_mistake("rbf_width_not_squared", FEATURE, lambda _: exp(-distance / (2 * width)))
    else:
        yield _create_mistake("rbf_gamma_omitted", FEATURE, lambda _: exp(-distance))
        yield _create_mistake("rbf_gamma_as_width", FEATURE, lambda _: exp(-distance / (2 * gamma**2)))
    yield _create_mistake("rbf_exponent_sign", FEATURE, lambda _: exp(network.create_exponent()))
    limits = (i, 1, network.input_count)
    yield _create_mistake("distance_absolute", DISTANCE, lambda _: Sum(Abs(network.create_difference()), limits))


def generate_mistakes(network: Network) -> Iterator[Mistake]:
    yield from _generate_feature_mistakes(network)
    if network.has_bias:
        biases = {unit.bias.symbol: Integer(0) for unit in network.output_units}
        yield _create_mistake("bias_left_out", OUTPUT, lambda value: value.xreplace(biases))
    targets = {unit.targets[n]: Integer(1) for unit in network.output_units}
    yield _create_mistake("rbf_targets_omitted", RIGHT_SIDE, lambda value: value.xreplace(targets))
