"""Keep an adaptive optimizer's second moment meaningful when each line is rounded.

Adam's first second moment is a thousandth of a squared gradient, and the step is divided by its root.
"""

from collections.abc import Iterable, Iterator

from derive import limits
from derive.engine.arithmetic import RoundedArithmetic
from derive.engine.interpreter import Line, Step
from derive.engine.optimizers.formulas import DEFAULT_STAGES, OptimizerStages
from derive.engine.problem import DEFAULT_DECIMALS
from derive.engine.schema_fields import create_key_error
from derive.tabular.decimals import find_leading_digit

# For the trial run that `choose_decimals` reads. Unlike doubles, it keeps a gradient of exactly 0.
REFERENCE_ARITHMETIC = RoundedArithmetic(3 * limits.DECIMALS)
_SIGNIFICANT_DIGITS = 4


def _list_second_moments(steps: Iterable[Step], stages: OptimizerStages) -> Iterator[Line]:
    lines = (line for step in steps for line in step.lines)
    return (line for line in lines if line.equation.formula.stage.name == stages.second_moment.name)


def choose_decimals(reference_steps: Iterable[Step], stages: OptimizerStages = DEFAULT_STAGES) -> int:
    """Return the decimals that keep four significant digits of each second moment in `reference_steps`.

    A result above `limits.DECIMALS` means that the problem needs `full` arithmetic.
    """
    moments = (line.result for line in _list_second_moments(reference_steps, stages) if line.result.number)
    required_decimals = (
        min(find_leading_digit(moment.number) + _SIGNIFICANT_DIGITS - 1, len(moment.text.partition(".")[2]))
        for moment in moments
    )
    return max([DEFAULT_DECIMALS, *required_decimals])


def check_second_moments(step: Step, stages: OptimizerStages = DEFAULT_STAGES) -> None:
    """Raise InputError if a second moment was rounded to 0, which would divide the step by epsilon alone."""
    for line in _list_second_moments([step], stages):
        if not line.result.number and not line.is_exact:
            raise create_key_error(
                ("decimals",),
                f"the second moment {line.calculator_text} is rounded to 0, so the step would be wrong. "
                'Raise `decimals`, or use arithmetic = "full".',
            )
