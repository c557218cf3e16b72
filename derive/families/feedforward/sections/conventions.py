"""The entries that say which of the textbooks' conventions a document follows."""

from collections.abc import Iterator

from derive.document.latex_values import format_vector
from derive.document.nodes import RichText, join_sentences
from derive.engine.activations import Activation
from derive.engine.family import Convention
from derive.engine.optimizers.settings import UpdateRule
from derive.engine.sections.optimizers import list_optimizer_conventions
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.notation_presets import Numbering
from derive.families.feedforward.options import FinalWeights, ParameterMode, PredictionRule
from derive.families.feedforward.problem import DefaultedKey, Layer, NetworkProblem
from derive.families.feedforward.quantities import OPTIMIZER_SYMBOLS
from derive.symbolic.quantity import i, j

_BIAS_KEYS = {
    ParameterMode.ABSENT: "conventions.bias_none",
    ParameterMode.FIXED: "conventions.bias_frozen",
    ParameterMode.TRAINED: "conventions.bias_trained",
}
_THRESHOLD_KEYS = {
    ParameterMode.FIXED: "conventions.threshold_fixed",
    ParameterMode.TRAINED: "conventions.threshold_trained",
}
_INDEX_KEYS = {
    Numbering.LAYER: "conventions.indices_layer",
    Numbering.NETWORK: "conventions.indices_network",
    Numbering.FLAT: "conventions.indices_flat",
}


def _describe_activation(layer: Layer, localizer: NetworkLocalizer) -> RichText:
    name = localizer.format_message(
        "conventions.activation", name=localizer.format_message(f"activation.{layer.activation}")
    )
    if layer.gain is not None:
        return join_sentences(name, localizer.format_message("conventions.gain", gain=layer.gain))
    if layer.activation is Activation.ARGMAX:
        return join_sentences(name, localizer.format_message("conventions.argmax"))
    if layer.dead_zone is not None:
        return join_sentences(name, localizer.format_message("conventions.dead_zone", zone=layer.dead_zone))
    if layer.at_threshold is None:
        return name
    key = "conventions.tie" if layer.topology.threshold is ParameterMode.FIXED else "conventions.tie_at_zero"
    return join_sentences(name, localizer.format_message(key, output=layer.at_threshold))


def _describe_bias(layer: Layer, is_trained: bool, localizer: NetworkLocalizer) -> RichText:
    keys = [
        "conventions.bias_added" if layer.bias and not is_trained else _BIAS_KEYS[layer.topology.bias],
        "conventions.bias_as_threshold" if layer.bias and localizer.notation.negates_bias else None,
        _THRESHOLD_KEYS.get(layer.topology.threshold),
    ]
    return join_sentences(*map(localizer.format_message, filter(None, keys)))


def _join_by_layer(texts: list[RichText], localizer: NetworkLocalizer) -> RichText:
    if len(set(texts)) == 1:
        return texts[0]
    return join_sentences(
        *(localizer.format_message("conventions.layer", layer=n, text=text) for n, text in enumerate(texts, 1))
    )


def has_plain_momentum(problem: NetworkProblem) -> bool:
    return problem.optimizer.update_rule == UpdateRule(has_momentum=True)


def _describe_rate(problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
    is_chosen = DefaultedKey.RATE in problem.defaulted_keys and problem.is_gradient
    return join_sentences(
        localizer.format_message("conventions.rate", value=problem.rate),
        localizer.format_message("conventions.rate_chosen") if is_chosen else None,
        localizer.format_message("conventions.momentum", value=problem.momentum)
        if has_plain_momentum(problem)
        else None,
    )


def _describe_update(problem: NetworkProblem, localizer: NetworkLocalizer) -> Convention:
    timing = join_sentences(
        localizer.format_message(f"conventions.{problem.update}"),
        localizer.format_message(f"conventions.{problem.hidden_error_uses}") if len(problem.layers) > 1 else None,
    )
    if "signal" not in problem.rule.traits.keys:
        return Convention("term.update", timing)
    formula = localizer.format_message(f"rule.{problem.rule}.signal.{problem.signal}")
    signal = localizer.format_message(f"conventions.signal_{problem.signal}")
    return Convention("term.update", join_sentences(formula, timing), join_sentences(signal, timing))


def _describe_stopping(problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
    if problem.epochs:
        return localizer.format_message("conventions.epochs", epochs=problem.epochs)
    if problem.target_error is None:
        key = "conventions.until_right" if problem.data.targets else "conventions.until_limit"
    else:
        key = "conventions.until_right_and_close" if problem.requires_no_mistakes else "conventions.until_close"
    return localizer.format_message(key, epochs=problem.max_epochs, target=problem.target_error)


def _describe_loss(problem: NetworkProblem, localizer: NetworkLocalizer) -> Convention:
    negates_delta = localizer.notation.preset.negates_delta
    loss, delta, sign = map(
        localizer.format_message,
        (
            f"loss.{problem.loss}",
            "conventions.delta_opposite" if negates_delta else "conventions.delta",
            "conventions.delta_is_gradient" if negates_delta else "conventions.delta_opposes_gradient",
        ),
    )
    return Convention("term.loss", join_sentences(loss, delta), join_sentences(loss, sign))


def _describe_indices(problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
    key = (
        _INDEX_KEYS[localizer.notation.preset.numbering] if len(problem.layers) > 1 else "conventions.indices_one_layer"
    )
    layer = max(problem.network.layers, key=lambda layer: layer.topology.unit_count)
    return localizer.format_message(
        key, weight=localizer.notation.format_symbol(layer.w.get_ref(j, i)), layer=layer.number
    )


def list_conventions(problem: NetworkProblem, localizer: NetworkLocalizer) -> Iterator[Convention]:
    layers = problem.layers
    yield Convention(
        "term.activation", _join_by_layer([_describe_activation(layer, localizer) for layer in layers], localizer)
    )
    biases = [_describe_bias(layer, problem.is_trained, localizer) for layer in layers]
    yield Convention("term.bias", _join_by_layer(biases, localizer))
    if problem.is_trained:
        yield Convention("term.rate", _describe_rate(problem, localizer))
        yield from [_describe_loss(problem, localizer)] if problem.is_gradient else []
        yield _describe_update(problem, localizer)
        if not has_plain_momentum(problem):
            yield from list_optimizer_conventions(problem.optimizer, localizer, OPTIMIZER_SYMBOLS)
        if problem.row_order:
            order = format_vector((str(index + 1) for index in problem.row_order), 12)
            yield Convention(
                "term.order", localizer.format_message("conventions.shuffled", order=order, seed=problem.seed)
            )
        best = localizer.format_message("conventions.best") if problem.final_weights is FinalWeights.BEST else None
        yield Convention("term.stop", join_sentences(_describe_stopping(problem, localizer), best))
    if problem.prediction is PredictionRule.LARGEST_SUM:
        yield Convention("term.prediction", localizer.format_message("conventions.largest_sum"))
    if len(layers) > 1 or layers[0].unit_count > 1:
        yield Convention("term.indices", _describe_indices(problem, localizer))
