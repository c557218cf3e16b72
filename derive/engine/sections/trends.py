"""The sentence that says whether an update lowered a value."""

from collections.abc import Iterable
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import RichText
from derive.engine.interpreter import StepInterpreter
from derive.engine.plan import StepPlan, Values
from derive.engine.problem import Problem
from derive.errors import InputError
from derive.symbolic.quantity import QuantityKind, QuantityRef
from derive.symbolic.value import Value


def describe_change(
    message_prefix: str, ref: QuantityRef, before: Value, after: Value, localizer: Localizer[Any]
) -> RichText:
    """Format the message `<message_prefix>.same`, `.fell` or `.rose` for two values of `ref`."""
    trend = "same" if after.text == before.text else "fell" if after.number < before.number else "rose"
    before_latex, after_latex = (localizer.notation.format_value(ref, value) for value in (before, after))
    return localizer.format_message(f"{message_prefix}.{trend}", before=before_latex, after=after_latex)


def describe_loss_change(
    problem: Problem, plans: Iterable[StepPlan], loss_ref: QuantityRef, values: Values, localizer: Localizer[Any]
) -> RichText:
    """Execute `plans` again with the updated parameters in `values`. Returns nothing if the new loss is undefined."""
    interpreter = StepInterpreter(problem.create_arithmetic(), values)
    try:
        for plan in plans:
            inputs = {ref: n for ref, n in plan.inputs.items() if ref.quantity.kind is not QuantityKind.PARAMETER}
            interpreter.execute_step(plan._replace(inputs=inputs))
    except ArithmeticError, InputError:
        return ()
    return describe_change("why", loss_ref, values[loss_ref], interpreter.values[loss_ref], localizer)
