"""A verdict as a student can follow it: the weights that work, or the rows that contradict each other."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from derive.document.canvas import DASHES
from derive.document.latex_values import elide_items, format_latex_number
from derive.document.nodes import Block, Figure, Latex, Paragraph, ParagraphStyle, RichText, Table, join_sentences
from derive.document.tables import Column, build_tables, create_index_column
from derive.families.feedforward.figures.plane import InputPlane, has_plane
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.sections.columns import build_data_columns
from derive.families.feedforward.training.separability import Constraint, Verdict, get_trained_offsets, list_unknowns

type Multiples = Sequence[tuple[Constraint, int]]

_RELATIONS = {(True, True): ">", (True, False): r"\ge", (False, True): "<", (False, False): r"\le"}
_MAX_PRINTED_MULTIPLIER, _MAX_PRINTED_VERDICTS = 10**6, 6


def format_linear_sum(terms: Iterable[tuple[Fraction, str]]) -> Latex:
    """Format (coefficient, symbol) pairs, without zero terms or factors of 1. A constant has no symbol."""
    parts = [
        f"{'+-'[factor < 0]} {'' if abs(factor) == 1 and symbol else format_latex_number(abs(factor))} {symbol}"
        for factor, symbol in terms
        if factor
    ]
    return Latex(" ".join(parts).removeprefix("+ ") or "0")


def format_solution(verdict: Verdict, localizer: NetworkLocalizer) -> list[Latex]:
    """Format the weights that get every row right."""
    notation = localizer.notation
    return [
        Latex(
            f"{notation.format_symbol(item[0])} = {format_latex_number(notation.apply_sign(*item))}"
            if item
            else r"\ldots"
        )
        for item in elide_items(verdict.solution.items(), 64)
    ]


def _format_inequality(problem: NetworkProblem, unit: int, multiples: Multiples, localizer: NetworkLocalizer) -> Latex:
    """Format the sum of multiples of constraints that all point one way."""
    offsets, notation = list(map(Fraction, get_trained_offsets(problem).values())), localizer.notation
    rows = [
        [factor * entry for entry in (*problem.data.inputs[c.row_index], *offsets, c.bound)] for c, factor in multiples
    ]
    *coefficients, bound = (sum(column, Fraction(0)) for column in zip(*rows, strict=True))
    terms = zip(list_unknowns(problem, unit), coefficients, strict=True)
    left = format_linear_sum((notation.apply_sign(ref, factor), notation.format_symbol(ref)) for ref, factor in terms)
    relation = _RELATIONS[multiples[0][0].is_above, any(constraint.is_strict for constraint, _ in multiples)]
    return Latex(f"{left} {relation} {format_latex_number(bound)}")


def _list_row_numbers(multiples: Multiples) -> list[int]:
    return [constraint.row_index + 1 for constraint, _ in multiples]


def _split_sides(verdict: Verdict) -> list[Multiples]:
    sides = ([item for item in verdict.contradiction if item[0].is_above == is_above] for is_above in (True, False))
    return [side for side in sides if side]


def _build_constraint_tables(problem: NetworkProblem, verdict: Verdict, localizer: NetworkLocalizer) -> list[Table]:
    row_numbers, multipliers = _list_row_numbers(verdict.contradiction), [factor for _, factor in verdict.contradiction]
    shows_data = len(list_unknowns(problem, verdict.unit)) <= 3
    columns = build_data_columns(problem, problem.data, row_numbers, localizer) if shows_data else []
    inequalities = [_format_inequality(problem, verdict.unit, [(c, 1)], localizer) for c, _ in verdict.contradiction]
    columns.append(Column(localizer.format_message("column.condition"), inequalities))
    if 1 < max(multipliers) < _MAX_PRINTED_MULTIPLIER:
        columns.append(Column(localizer.format_message("column.multiplier"), list(map(Latex, multipliers))))
    return build_tables(create_index_column(localizer.format_message("column.example"), row_numbers), columns)


def _state_conclusion(problem: NetworkProblem, verdict: Verdict, localizer: NetworkLocalizer) -> RichText:
    max_multiplier, sides = max(factor for _, factor in verdict.contradiction), _split_sides(verdict)
    if max_multiplier >= _MAX_PRINTED_MULTIPLIER:
        return localizer.format_message("proof.long_multipliers")
    sums = [_format_inequality(problem, verdict.unit, side, localizer) for side in sides]
    if len(sides) == 1:
        conclusion = localizer.format_message("proof.false" if len(sides[0]) == 1 else "proof.false_sum", sum=sums[0])
    else:
        high, low = (
            localizer.format_message(
                "proof.one_row" if len(side) == 1 else "proof.rows_added", rows=_list_row_numbers(side), sum=total
            )
            for side, total in zip(sides, sums, strict=True)
        )
        conclusion = localizer.format_message("proof.both", high=high, low=low)
    return join_sentences(localizer.format_message("proof.multiply") if max_multiplier > 1 else None, conclusion)


def _draw_contradiction(problem: NetworkProblem, verdict: Verdict, localizer: NetworkLocalizer) -> Figure:
    plane, has_free_offset = InputPlane(problem, localizer, 130, has_legend=True), bool(get_trained_offsets(problem))
    for side, dash in zip(_split_sides(verdict) if has_free_offset else (), DASHES, strict=False):
        plane.connect_rows([constraint.row_index for constraint, _ in side], dash)
    key = "figure.crossing" if has_free_offset and problem.layers[0].dead_zone is None else "figure.clash"
    ringed_rows = [constraint.row_index for constraint, _ in verdict.contradiction]
    return plane.complete_figure(f"proof-{verdict.unit}", localizer.format_message(key), ringed_rows=ringed_rows)


def _build_contradiction(problem: NetworkProblem, verdict: Verdict, localizer: NetworkLocalizer) -> Iterator[Block]:
    row_numbers = _list_row_numbers(verdict.contradiction)
    if len(row_numbers) > 8 or len(list_unknowns(problem, verdict.unit)) > 7:
        yield Paragraph(
            localizer.format_message("proof.many_rows", count=len(row_numbers), rows=sorted(set(row_numbers)))
        )
        return
    yield Paragraph(localizer.format_message("proof.conditions"), ParagraphStyle.LEAD)
    yield from _build_constraint_tables(problem, verdict, localizer)
    yield Paragraph(_state_conclusion(problem, verdict, localizer))
    yield from [_draw_contradiction(problem, verdict, localizer)] if has_plane(problem) else []


def build_verdicts(
    problem: NetworkProblem, verdicts: Sequence[Verdict], localizer: NetworkLocalizer
) -> Iterator[Block]:
    if len(verdicts) > _MAX_PRINTED_VERDICTS:
        verdicts = ([verdict for verdict in verdicts if verdict.is_learnable is False] or verdicts)[:2]
    for verdict in verdicts:
        symbol = localizer.notation.format_symbol(problem.network.output.y.get_ref(verdict.unit))
        label = localizer.format_message("proof.unit", unit=symbol) if problem.layers[0].unit_count > 1 else None
        if (row_index := verdict.unreachable_row_index) is not None:
            assert problem.data.targets is not None
            target = format_latex_number(problem.data.targets[row_index][verdict.unit - 1])
            reason = localizer.format_message("proof.unreachable", row=row_index + 1, target=target)
            yield Paragraph(join_sentences(label, reason))
        elif verdict.is_learnable is False:
            yield Paragraph(join_sentences(label, localizer.format_message("proof.impossible")), ParagraphStyle.LEAD)
            yield from _build_contradiction(problem, verdict, localizer)
        else:
            key = "proof.possible" if verdict.is_learnable else "proof.undecided"
            yield Paragraph(
                join_sentences(label, localizer.format_message(key, weights=format_solution(verdict, localizer)))
            )
