"""The rule in symbols and, for a gradient rule, where it comes from."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import batched

from derive.document.nodes import (
    Block,
    DefinitionList,
    DisplayMath,
    Heading,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
)
from derive.engine.activations import Activation
from derive.engine.sections.equations import format_equality_chain
from derive.engine.sections.optimizers import describe_optimizer
from derive.engine.sections.steps import build_formula_list
from derive.families.feedforward.formulas.stages import StageName
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.options import HiddenErrorWeights
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.quantities import OPTIMIZER_SYMBOLS
from derive.families.feedforward.sections.conventions import has_plain_momentum
lazy from derive.families.feedforward.figures.charts import draw_activation
lazy from derive.families.feedforward.formulas.derivation import derive_rule


def _list_repeated_layers(problem: NetworkProblem, layer_numbers: range) -> set[int]:
    """List those of `layer_numbers` whose activation an earlier layer has, so that their formulas add nothing."""
    activations = [layer.activation for layer in problem.layers]
    return {number for number in layer_numbers if activations[number - 1] in activations[: number - 1]}


def build_rule_formulas(problem: NetworkProblem, localizer: NetworkLocalizer) -> DefinitionList:
    repeated_layers = _list_repeated_layers(problem, range(3, len(problem.layers) - 1))
    formulas = (
        formula
        for formula in problem.programs.formulas
        if formula.stage.name != StageName.AFTER and formula.stage.layer not in repeated_layers
    )
    return build_formula_list(formulas, localizer)


def _build_derivation(problem: NetworkProblem, localizer: NetworkLocalizer) -> Iterator[Block]:
    depth = len(problem.layers)
    omitted_layers = _list_repeated_layers(problem, range(2, depth - 1)) if depth > 4 else set()
    yield Heading(localizer.format_message("heading.derivation"))
    for statement in derive_rule(problem.topology):
        if statement.layer not in omitted_layers:
            name = localizer.format_message(f"activation.{problem.layers[statement.layer - 1].activation}")
            yield Paragraph(
                localizer.format_message(statement.message_key, layer=statement.layer, name=name), ParagraphStyle.LEAD
            )
            yield DisplayMath(format_equality_chain(statement.chain, localizer.notation))
    remarks = {
        "derivation.opposite": localizer.notation.preset.negates_delta,
        f"derivation.{problem.update}": problem.topology.is_batch,
        "derivation.momentum": has_plain_momentum(problem),
        "derivation.new-weights": problem.hidden_error_uses is HiddenErrorWeights.NEW and depth > 1,
    }
    yield from (Paragraph(localizer.format_message(key)) for key, applies in remarks.items() if applies)
    if not has_plain_momentum(problem) and (
        idea := describe_optimizer(problem.optimizer, localizer, OPTIMIZER_SYMBOLS)
    ):
        yield Paragraph(idea)


def build_theory(problem: NetworkProblem, localizer: NetworkLocalizer) -> list[Block]:
    gains = {layer.activation: layer.gain for layer in problem.layers if not layer.activation.definition.is_threshold}
    figures = (
        draw_activation(name, gain or Fraction(1), localizer, problem.is_gradient) for name, gain in gains.items()
    )
    charts = [Panel(PanelStyle.ROW, row) for row in batched(figures, 2, strict=False)]
    is_multiclass = problem.is_trained and problem.layers[-1].activation is Activation.ARGMAX
    rule: list[Block] = [
        Heading(localizer.format_message("heading.rule")),
        Paragraph(
            localizer.format_message("rule.perceptron.argmax_idea" if is_multiclass else f"rule.{problem.rule}.idea"),
            ParagraphStyle.LEAD,
        ),
        build_rule_formulas(problem, localizer),
    ]
    return [*_build_derivation(problem, localizer), *charts, *rule] if problem.is_gradient else [*rule, *charts]
