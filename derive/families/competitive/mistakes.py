"""The mistakes that learners make in competitive learning."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sympy import Abs, Eq, Sum

from derive.engine.arithmetic import ArithmeticMode
from derive.engine.mistakes import Mistake, MistakeKind, PlanEdit, edit_stage, edit_stage_values
from derive.families.competitive.formulas import (
    COMPETITION,
    DECAY,
    DISTANCE,
    RATE,
    UPDATE,
    WINNER,
    Network,
    create_distance_formula,
)
from derive.families.competitive.problem import CompetitiveProblem
from derive.families.competitive.schema import Distance
from derive.symbolic.formula import Case, Formula
from derive.symbolic.functions import ArgMax
from derive.symbolic.quantity import Expr, i, j


def _edit_change(create_change: Callable[[], Expr]) -> PlanEdit:
    """Create an edit that moves a weight by another amount: added in the first case, subtracted in LVQ's second."""

    def replace_change(formula: Formula) -> Formula:
        values = (formula.target + create_change(), formula.target - create_change())
        return replace(formula, cases=tuple(map(Case, values, (case.condition for case in formula.cases))))

    return edit_stage(UPDATE, replace_change)


def _generate_distance_mistakes(problem: CompetitiveProblem) -> Iterator[Mistake]:
    network = problem.network

    def edit_distance(distance: Distance) -> PlanEdit:
        return edit_stage(DISTANCE, lambda _: create_distance_formula(replace(network, distance=distance)))

    if network.distance is Distance.EUCLIDEAN:
        yield Mistake("distance_root_omitted", edit_distance(Distance.SQUARED), MistakeKind.CONVENTION)
    elif problem.arithmetic is not ArithmeticMode.EXACT:
        yield Mistake("distance_root_taken", edit_distance(Distance.EUCLIDEAN), MistakeKind.CONVENTION)
    limits = (i, 1, network.input_count)
    yield Mistake(
        "distance_absolute", edit_stage_values(DISTANCE, lambda _: Sum(Abs(network.create_difference()), limits))
    )


def _generate_neighbourhood_mistakes(network: Network) -> Iterator[Mistake]:
    yield Mistake("competition_all_updated", edit_stage(UPDATE, lambda formula: replace(formula, guard=())))
    if network.radius:
        edit = edit_stage(UPDATE, lambda formula: replace(formula, guard=(Eq(j, WINNER.symbol),)))
        yield Mistake("kohonen_no_neighbours", edit)
    if network.is_supervised:
        yield Mistake("lvq_no_repulsion", edit_stage(UPDATE, lambda f: replace(f, cases=(Case(f.cases[0].value),))))
        yield Mistake(
            "lvq_no_repulsion",
            edit_stage(
                UPDATE, lambda f: replace(f, cases=(Case(f.cases[0].value),), guard=(*f.guard, *f.cases[0].condition))
            ),
        )


def generate_mistakes(problem: CompetitiveProblem) -> Iterator[Mistake]:
    network = problem.network
    yield Mistake("competition_farthest", edit_stage_values(COMPETITION, lambda winner: ArgMax(*winner.args)))
    yield from _generate_neighbourhood_mistakes(network)
    yield Mistake(
        "competition_direction", _edit_change(lambda: RATE.symbol * (network.weights[j, i] - network.inputs[i]))
    )
    yield from _generate_distance_mistakes(problem)
    if problem.rate_decay != 1:
        yield Mistake("rate_not_decayed", edit_stage_values(DECAY, lambda _: RATE.symbol))
    yield Mistake("competition_no_difference", _edit_change(lambda: RATE.symbol * network.inputs[i]))
    yield Mistake("no_rate", _edit_change(network.create_difference))
