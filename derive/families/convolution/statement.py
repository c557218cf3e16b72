"""What a solution and a sheet share: the statement, the conventions and the formulas in symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Latex, Paragraph, ParagraphStyle, RichText, Table, join_sentences
from derive.document.tables import CellContent, Column, build_tables, create_index_column
from derive.engine.activations import Activation
from derive.engine.family import Convention
from derive.engine.plan import StepPlan
from derive.engine.sections.equations import format_general_formula
from derive.engine.sections.steps import build_formula_list
from derive.families.convolution.arrays import build_array_blocks, format_given_entries
from derive.families.convolution.backward import INPUT_GRADIENT, WINNER
from derive.families.convolution.forward import POOLING
from derive.families.convolution.layers import Layer, LayerType, Shape, format_shape
from derive.families.convolution.problem import ConvolutionProblem, create_targets
from derive.families.convolution.size_formulas import CHANNELS, COUNT, LENGTH, SIZE, TOTAL
from derive.symbolic.formula import Formula
from derive.symbolic.quantity import Quantity


def format_shape_latex(shape: Shape) -> Latex:
    return Latex(format_shape(shape, r" \times "))


def format_layer_type(layer: Layer, localizer: Localizer[Any]) -> RichText:
    return localizer.format_message(f"convolution.type.{layer.type}")


def build_layer_columns(layers: Sequence[Layer], localizer: Localizer[Any]) -> list[Column]:
    return [
        create_index_column(localizer.format_message("convolution.column.layer"), (layer.number for layer in layers)),
        Column(localizer.format_message("convolution.column.type"), [format_layer_type(x, localizer) for x in layers]),
    ]


def _describe_layer(layer: Layer, localizer: Localizer[Any]) -> dict[str, CellContent]:
    cells: dict[str, CellContent] = {}
    if layer.parameters:
        cells["count"] = Latex(layer.shape[0])
        cells["bias"] = localizer.format_message("sheet.yes" if layer.has_bias else "sheet.no")
    if layer.type is not LayerType.DENSE:
        for key, pair in layer.window._asdict().items():
            cells[key] = format_shape_latex(pair if key == "size" or pair[0] != pair[1] else pair[:1])
    if layer.activation is not Activation.LINEAR:
        cells["activation"] = localizer.format_user_text(layer.activation)
    return cells


def _build_layer_tables(problem: ConvolutionProblem, localizer: Localizer[Any]) -> list[Table]:
    rows = [_describe_layer(layer, localizer) for layer in problem.layers]
    key_column, *columns = build_layer_columns(problem.layers, localizer)
    columns += [
        Column(localizer.format_message(f"convolution.column.{key}"), [row.get(key, ()) for row in rows])
        for key in ("count", "size", "stride", "padding", "bias", "activation")
        if any(key in row for row in rows)
    ]
    return build_tables(key_column, columns)


def build_statement(problem: ConvolutionProblem, localizer: Localizer[Any], is_complete: bool) -> Iterator[Block]:
    shape = problem.image.shape
    input_key = "convolution.problem.image" if len(shape) > 1 else "convolution.problem.vector"
    yield Paragraph(localizer.format_message(input_key, shape=format_shape_latex(shape)), ParagraphStyle.LEAD)
    yield from _build_layer_tables(problem, localizer)
    if problem.has_image:
        yield from build_given_arrays(problem, localizer, is_complete)


def build_given_arrays(problem: ConvolutionProblem, localizer: Localizer[Any], is_complete: bool) -> Iterator[Block]:
    def build_arrays(message_key: str, quantities: Sequence[Quantity], **arguments: object) -> Iterator[Block]:
        yield Paragraph(localizer.format_message(message_key, **arguments), ParagraphStyle.LEAD)
        arrays = ((quantity, format_given_entries(problem.bind_arrays(quantity))) for quantity in quantities)
        yield from build_array_blocks(arrays, localizer.notation, is_complete)

    yield from build_arrays("convolution.problem.values", [problem.image])
    if parameters := [*layer.parameters for layer in problem.layers]:
        key = "drawn" if problem.has_drawn_weights else "parameters"
        yield from build_arrays(f"convolution.problem.{key}", parameters, seed=problem.seed)
    if problem.loss:
        yield from build_arrays("convolution.problem.targets", [create_targets(problem.layers)])


def _describe_activations(problem: ConvolutionProblem, localizer: Localizer[Any]) -> Iterator[RichText]:
    activations = {layer.activation for layer in problem.layers}
    if Activation.LEAKY_RELU in activations:
        yield localizer.format_message("convolution.convention.leaky")
    if problem.loss and any(activation.definition.corners for activation in activations):
        yield localizer.format_message("convolution.convention.corner")


def list_conventions(problem: ConvolutionProblem, localizer: Localizer[Any]) -> Iterator[Convention]:
    def join_applicable(**is_applicable: object) -> RichText:
        keys = (f"convolution.convention.{key}" for key, applies in is_applicable.items() if applies)
        return join_sentences(*map(localizer.format_message, keys))

    layers, has_image = problem.layers, problem.has_image
    types = {layer.type for layer in layers}
    padded_types = {layer.type for layer in layers if any(layer.window.padding)}
    window_text = join_applicable(
        window=types != {LayerType.DENSE},
        padding=padded_types,
        zeros=has_image and padded_types - {LayerType.MAX_POOL},
        max_padding=has_image and LayerType.MAX_POOL in padded_types,
        no_flip=has_image and LayerType.CONVOLUTION in types,
    )
    yield Convention("convolution.term.window", window_text)
    yield Convention("term.bias", join_applicable(bias=any(layer.has_bias for layer in layers)))
    if not has_image:
        return
    flattens = any(layer.type is LayerType.DENSE and layer.input is not layer.source for layer in layers)
    has_own_input = any(layer.input is not layer.source for layer in layers)
    indices_text = join_applicable(indices=types != {LayerType.DENSE}, flatten=flattens, input=has_own_input)
    yield Convention("term.indices", indices_text)
    yield Convention("term.activation", join_sentences(*_describe_activations(problem, localizer)))
    if problem.loss:
        yield Convention("term.loss", localizer.format_message(f"loss.{problem.loss}"))
        yield Convention("term.rate", localizer.format_message("convolution.convention.rate", value=problem.rate))
        yield Convention("term.update", join_applicable(gradient=True, winner=LayerType.MAX_POOL in types))


def _is_general(formula: Formula) -> bool:
    """Test whether `formula` states a rule, rather than one cell's line or a number."""
    has_fixed_index = any(index.is_Integer for index in getattr(formula.target, "indices", ()))
    return not (has_fixed_index or formula.stage.is_hidden or formula.cases[0].value.is_Number)


def _label_by_layer_type(formula: Formula) -> Formula:
    """Tell a convolution's parameter count from a dense layer's by its label."""
    if formula.stage is not COUNT:
        return formula
    layer_type = LayerType.CONVOLUTION if formula.cases[0].value.has(SIZE[0].symbol) else LayerType.DENSE
    return replace(formula, stage=replace(COUNT, label_key=f"convolution.stage.{layer_type}_parameters"))


def build_formulas(plans: Sequence[StepPlan], localizer: Localizer[Any]) -> Iterator[Block]:
    """List the distinct general formulas of `plans`, one to a line, and say in words what has none."""
    formulas = [*plan.program.formulas for plan in plans]
    by_latex = {format_general_formula(f, localizer.notation): f for f in formulas if _is_general(f)}
    shown = [f for f in by_latex.values() if f.stage not in (CHANNELS, TOTAL)]
    if any(formula.stage in (COUNT, LENGTH) for formula in shown):
        yield Paragraph(localizer.format_message("convolution.theory.size_symbols"), ParagraphStyle.LEAD)
    if lists := [build_formula_list([_label_by_layer_type(formula)], localizer) for formula in shown]:
        yield replace(lists[0], entries=[*formula_list.entries for formula_list in lists])
    cell_stages = {formula.stage for formula in formulas if not _is_general(formula)}
    stages = {"max_pool": POOLING, "winner": WINNER, "spread": INPUT_GRADIENT}
    if keys := [f"convolution.theory.{key}" for key, stage in stages.items() if stage in cell_stages]:
        yield Paragraph(join_sentences(*map(localizer.format_message, keys)))
