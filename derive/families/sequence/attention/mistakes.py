"""The mistakes that learners make with attention."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from sympy import Sum, exp, sqrt

from derive.engine.mistakes import Mistake, PlanEdit, edit_formulas, edit_stage, edit_stage_values, substitute_in_stages
from derive.families.sequence.attention.formulas import (
    KEY_SIZE,
    OUTPUT,
    PROJECTIONS,
    SCALING,
    SCORE,
    SOFTMAX,
    Head,
    generate_softmax_formulas,
)
from derive.symbolic.formula import Formula
from derive.symbolic.quantity import Expr, i, j, m


def _replace_softmax(create_value: Callable[[], Expr]) -> PlanEdit:
    """Create an edit that computes each unmasked weight as `create_value()`."""

    def replace_weight(formula: Formula) -> Formula:
        indices = dict(zip((i, j), formula.target.indices, strict=True))
        return formula.map_values(lambda _: create_value().xreplace(indices))

    return edit_stage(SOFTMAX, replace_weight)


def _remove_mask(head: Head) -> PlanEdit:
    def replace_softmax_formulas(formulas: Sequence[Formula]) -> Iterable[Formula]:
        return generate_softmax_formulas(replace(head, is_causal=False)) if formulas[0].stage is SOFTMAX else formulas

    return edit_formulas(replace_softmax_formulas)


def list_attention_mistakes(head: Head) -> Iterator[Mistake]:
    (queries, keys, values), logits, count = head.projections.values(), head.logits, head.token_count
    size, first_row, last_column = KEY_SIZE.symbol, j if head.is_causal else 1, i if head.is_causal else count
    yield Mistake(
        "softmax_wrong_axis",
        _replace_softmax(lambda: exp(logits[i, j]) / Sum(exp(logits[m, j]), (m, first_row, count))),
    )
    if head.is_scaled:
        yield Mistake("attention_scale_left_out", edit_stage_values(SCALING, lambda _: head.scores[i, j]))
        yield Mistake("attention_scale_no_root", edit_stage_values(SCALING, lambda _: head.scores[i, j] / size))
        yield Mistake(
            "attention_scale_input_size",
            edit_stage_values(SCALING, lambda _: head.scores[i, j] / sqrt(head.input_count)),
        )
        yield Mistake(
            "attention_scale_left_out",
            substitute_in_stages([SOFTMAX.name], {logits[i, n]: head.scores[i, n] for n in (j, m)}),
        )
    swapped = {queries[i, m]: keys[i, m], keys[j, m]: queries[j, m]}
    yield Mistake("attention_scores_transposed", substitute_in_stages([SCORE.name], swapped))
    if head.is_causal:
        yield Mistake("attention_mask_ignored", _remove_mask(head))
        yield Mistake(
            "attention_mask_after_softmax",
            _replace_softmax(lambda: exp(logits[i, j]) / Sum(exp(logits[i, m]), (m, 1, count))),
        )
    yield Mistake(
        "softmax_no_exponential", _replace_softmax(lambda: logits[i, j] / Sum(logits[i, m], (m, 1, last_column)))
    )
    yield Mistake("softmax_not_normalised", _replace_softmax(lambda: exp(logits[i, j])))
    transposed_attention = {head.attention[i, m]: head.attention[m, i]}
    yield Mistake("attention_weights_transposed", substitute_in_stages([OUTPUT.name], transposed_attention))
    if head.inputs.shape == values.shape:
        yield Mistake(
            "attention_inputs_averaged", substitute_in_stages([OUTPUT.name], {values[m, j]: head.inputs[m, j]})
        )
    transposed = {w[j, m]: w[m, j] for w in head.weights.values() if w.shape[0] == w.shape[1]}
    yield Mistake("swapped_indices", substitute_in_stages([stage.name for stage in PROJECTIONS.values()], transposed))
