"""An optimizer's entries in the conventions box, and the sentences that explain it."""

from collections.abc import Iterator
from typing import Any

from derive.document.latex_values import format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import Latex, RichText, join_sentences
from derive.engine.family import Convention
from derive.engine.optimizers.formulas import DEFAULT_SYMBOLS, OptimizerSymbols
from derive.engine.optimizers.settings import Optimizer, OptimizerSettings
from derive.tabular.decimals import find_leading_digit


def _format_arguments(
    settings: OptimizerSettings, symbols: OptimizerSymbols, localizer: Localizer[Any]
) -> dict[str, Latex]:
    """Format each symbol under its key, and each setting as `symbol = value` under `<key>_value`."""
    latex = {key: localizer.notation.format_symbol(quantity.get_ref()) for key, quantity in symbols._asdict().items()}
    numbers = {key: format_latex_number(getattr(settings, key)) for key in latex if hasattr(settings, key)}
    if settings.epsilon and (exponent := find_leading_digit(settings.epsilon)) > 3:
        numbers["epsilon"] = (
            Latex(rf"10^{{-{exponent}}}") if settings.epsilon * 10**exponent == 1 else numbers["epsilon"]
        )
    return latex | {f"{key}_value": Latex(f"{latex[key]} = {number}") for key, number in numbers.items()}


def _list_parts(settings: OptimizerSettings) -> list[str]:
    """List the message stems of what `settings` add to plain gradient descent."""
    is_used = {
        str(settings.optimizer): settings.optimizer is not Optimizer.SGD,
        "momentum": settings.momentum,
        "nesterov": settings.nesterov,
        "weight_decay": settings.weight_decay,
    }
    return [stem for stem, is_present in is_used.items() if is_present]


def list_optimizer_conventions(
    settings: OptimizerSettings, localizer: Localizer[Any], symbols: OptimizerSymbols = DEFAULT_SYMBOLS
) -> Iterator[Convention]:
    """List the optimizer's settings and conventions, without the rate. Plain gradient descent has none."""
    arguments = _format_arguments(settings, symbols, localizer)
    if sentences := [localizer.format_message(f"optimizer.{s}.convention", **arguments) for s in _list_parts(settings)]:
        yield Convention("optimizer.term", join_sentences(*sentences))


def describe_optimizer(
    settings: OptimizerSettings, localizer: Localizer[Any], symbols: OptimizerSymbols = DEFAULT_SYMBOLS
) -> RichText:
    """Explain what the optimizer adds to plain gradient descent, for the theory section."""
    arguments = _format_arguments(settings, symbols, localizer)
    return join_sentences(
        *(localizer.format_message(f"optimizer.{s}.idea", **arguments) for s in _list_parts(settings))
    )
