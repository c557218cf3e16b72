"""The error functions: which one a last layer allows, and the formula of cross-entropy."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from fractions import Fraction

from sympy import Sum, exp, log

from derive.engine.activations import Activation
from derive.engine.schema_fields import create_key_error
from derive.symbolic.formula import Case
from derive.symbolic.quantity import Expr

type SumLimits = Sequence[tuple[Expr, int, int]]  # the index, first value and last value of each nested sum


class Loss(StrEnum):
    HALF_SQUARED = "half-squared"
    SQUARED = "squared"
    CROSS_ENTROPY = "cross-entropy"


def resolve_loss(
    loss: Loss | None, activation: Activation | None, target_rows: Iterable[Sequence[Fraction]], layer_name: str
) -> Loss:
    """Validate `loss`, or choose its default. `activation` is that of the layer that messages call `layer_name`."""
    is_softmax = activation is Activation.SOFTMAX
    loss = loss or (Loss.CROSS_ENTROPY if is_softmax else Loss.HALF_SQUARED)
    if loss is not Loss.CROSS_ENTROPY:
        if is_softmax:
            raise create_key_error(("loss",), f"expected cross-entropy after softmax, but got {loss}.")
    elif not is_softmax and activation is not Activation.SIGMOID:
        raise create_key_error(("loss",), f"cross-entropy needs a {layer_name} of sigmoid or softmax.")
    elif any(min(row) < 0 or max(row) > 1 or (is_softmax and sum(row) != 1) for row in target_rows):
        raise create_key_error(
            ("data", "targets"), "cross-entropy needs numbers from 0 to 1, and under softmax rows that add up to 1."
        )
    return loss


def list_cross_entropy_cases(
    activation: Activation, total: Expr, output: Expr, target: Expr, units: SumLimits, rows: SumLimits = ()
) -> tuple[Case, Case]:
    """List cross-entropy in terms of `output`, and then of `total`, for an output that was rounded to 0 or 1."""
    likelihood = target * log(output)
    if activation is Activation.SIGMOID:
        likelihood += (1 - target) * log(1 - output)
        from_totals = Sum(log(1 + exp(total)) - target * total, *units, *rows)
    else:
        row_loss = log(Sum(exp(total), *units)) - Sum(target * total, *units)
        from_totals = Sum(row_loss, *rows) if rows else row_loss
    return Case(-Sum(likelihood, *units, *rows)), Case(from_totals)
