"""The mistakes that learners make with convolution, pooling, sizes and parameter counts."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from sympy import Indexed, S, evaluate, floor

from derive.engine.mistakes import (
    Mistake,
    MistakeKind,
    PlanEdit,
    edit_formulas,
    edit_stage,
    edit_stage_values,
    substitute_in_stages,
)
from derive.engine.optimizers.formulas import DEFAULT_SYMBOLS
from derive.engine.optimizers.mistakes import list_rate_mistakes
from derive.families.convolution.backward import DELTA, INPUT_GRADIENT, LOSS_GRADIENT, PARAMETER_GRADIENT, UPDATE
from derive.families.convolution.forward import (
    ACTIVATION,
    DENSE_SUM,
    WINDOW,
    generate_sum_formulas,
    get_element,
    get_window_element,
)
from derive.families.convolution.layers import Layer, LayerType, get_parameter_gradient
from derive.families.convolution.problem import ConvolutionProblem
from derive.families.convolution.size_formulas import COUNT, INPUT_SHAPE, LENGTH, PADDING, SIZE, STRIDE, UNIT_COUNT
from derive.symbolic.formula import Case, Formula, Stage
from derive.symbolic.quantity import Expr, get_quantity, k, m, p, q

_OTHER_POOLING = {LayerType.MAX_POOL: LayerType.AVERAGE_POOL, LayerType.AVERAGE_POOL: LayerType.MAX_POOL}


def _round_up(value: Expr) -> Expr:
    return value.xreplace({quotient: -floor(-quotient.args[0]) for quotient in value.atoms(floor)})


def _remove_bias_count(value: Expr) -> Expr:
    return value.args[0].args[0] * UNIT_COUNT.symbol if value.is_Mul and value.args[0].is_Add else value


def _remove_channels(formula: Formula) -> Formula:
    is_convolution = formula.cases[0].value.has(SIZE[0].symbol)
    return formula.substitute_values({INPUT_SHAPE[0].symbol: S.One}) if is_convolution else formula


def _list_size_mistakes() -> Iterator[Mistake]:
    with evaluate(False):
        single_padding = {2 * padding.symbol: padding.symbol for padding in PADDING}
    yield Mistake("padding_counted_once", substitute_in_stages([LENGTH.name], single_padding))
    yield Mistake("stride_ignored", substitute_in_stages([LENGTH.name], {stride.symbol: S.One for stride in STRIDE}))
    yield Mistake("first_window_left_out", edit_stage_values(LENGTH, lambda value: value.args[0]))
    yield Mistake("bias_not_counted", edit_stage_values(COUNT, _remove_bias_count))
    yield Mistake("channels_not_counted", edit_stage(COUNT, _remove_channels))
    yield Mistake("size_rounded_up", edit_stage_values(LENGTH, _round_up), MistakeKind.CONVENTION)


def _replace_layers(layers: Sequence[Layer], replace_layer: Callable[[Layer], Layer]) -> PlanEdit:
    """Create an edit that computes each layer's sums as `replace_layer` of it does."""
    wrong_layers = {layer.sum: wrong_layer for layer in layers if (wrong_layer := replace_layer(layer)) != layer}

    def replace_sum_formulas(formulas: Sequence[Formula]) -> Iterator[Formula]:
        remaining = dict(wrong_layers)
        for formula in formulas:
            if formula.quantity not in wrong_layers:
                yield formula
            elif wrong_layer := remaining.pop(formula.quantity, None):
                yield from generate_sum_formulas(wrong_layer)

    return edit_formulas(replace_sum_formulas)


def _swap_pooling(layer: Layer) -> Layer:
    return layer if any(layer.window.padding) else replace(layer, type=_OTHER_POOLING.get(layer.type, layer.type))


def _reset_stride(layer: Layer) -> Layer:
    return replace(layer, window=layer.window._replace(stride=(1, 1)))


def _flip_window(layer: Layer, element: Expr) -> Expr:
    """Reverse the last two indices of `element`, which belongs to the layer's kernels."""
    (*outer_indices, row, column), (row_count, column_count) = element.indices, layer.window.size
    with evaluate(True):
        return layer.weights[*outer_indices, row_count + 1 - row, column_count + 1 - column]


def _flip_kernels(layers: Sequence[Layer], stages: Collection[Stage]) -> PlanEdit:
    """Create an edit that computes the formulas of `stages` as a convolution with flipped kernels does."""
    by_kernels = {layer.weights: layer for layer in layers if layer.type is LayerType.CONVOLUTION}
    by_gradient = {get_parameter_gradient(kernels): layer for kernels, layer in by_kernels.items()}

    def flip_formula(formula: Formula) -> Formula:
        if layer := by_gradient.get(formula.quantity):
            element, (row_count, column_count) = get_window_element(layer, m), layer.window.size
            with evaluate(True):
                replacements = {element: element.xreplace({p: row_count + 1 - p, q: column_count + 1 - q})}
        else:
            elements = (e for e in formula.cases[0].value.atoms(Indexed) if get_quantity(e) in by_kernels)
            replacements = {element: _flip_window(by_kernels[get_quantity(element)], element) for element in elements}
        return formula.substitute_values(replacements)

    return edit_formulas(lambda formulas: (flip_formula(f) if f.stage in stages else f for f in formulas))


def _list_forward_mistakes(layers: Sequence[Layer]) -> Iterator[Mistake]:
    kernels = [layer.weights for layer in layers if layer.type is LayerType.CONVOLUTION]
    transposed = {kernel[k, m, p, q]: kernel[k, m, q, p] for kernel in kernels if kernel.shape[2] == kernel.shape[3]}
    in_both_passes = _flip_kernels(layers, (WINDOW, PARAMETER_GRADIENT, INPUT_GRADIENT))
    yield Mistake("kernel_flipped", in_both_passes, MistakeKind.CONVENTION)
    yield Mistake("stride_ignored", _replace_layers(layers, _reset_stride))
    biases = {layer.bias[k]: S.Zero for layer in layers}
    yield Mistake("bias_left_out", substitute_in_stages([WINDOW.name, DENSE_SUM.name], biases))
    sums = {layer.output: get_element(layer.sum) for layer in layers}
    yield Mistake("activation_left_out", edit_stage(ACTIVATION, lambda f: f.map_values(lambda _: sums[f.quantity])))
    yield Mistake("pooling_swapped", _replace_layers(layers, _swap_pooling))
    yield Mistake("kernel_transposed", substitute_in_stages([WINDOW.name], transposed))


def _list_gradient_mistakes(layers: Sequence[Layer]) -> Iterator[Mistake]:
    rate, biases = DEFAULT_SYMBOLS.rate.symbol, {layer.bias for layer in layers}
    gradients = {layer.delta: get_element(layer.output_gradient) for layer in layers}
    yield Mistake("kernel_flipped", _flip_kernels(layers, (WINDOW,)), MistakeKind.CONVENTION)
    yield Mistake("gradient_to_all_cells", edit_stage(INPUT_GRADIENT, lambda formula: replace(formula, guard=())))
    yield Mistake("no_derivative", edit_stage(DELTA, lambda f: replace(f, cases=(Case(gradients[f.quantity]),))))
    yield Mistake("error_sign", edit_stage_values(LOSS_GRADIENT, lambda value: -value))
    yield from list_rate_mistakes()
    yield Mistake(
        "bias_not_updated",
        edit_stage(UPDATE, lambda f: f.substitute_values({rate: S.Zero}) if f.quantity in biases else f),
    )


def list_mistakes(problem: ConvolutionProblem) -> Iterator[Mistake]:
    yield from _list_forward_mistakes(problem.layers) if problem.has_image else _list_size_mistakes()
    if problem.loss:
        yield from _list_gradient_mistakes(problem.layers)
