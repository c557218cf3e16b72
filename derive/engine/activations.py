"""The activation functions. A new one is a member, a definition, and its name in each catalog."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from sympy import Dummy, Ge, Gt, Integer, Le, Lt, Max, Min, Rational, diff, evaluate, exp, tanh

from derive.symbolic.formula import Case
from derive.symbolic.quantity import Expr


class Activation(StrEnum):
    STEP = "step"
    SIGN = "sign"
    LINEAR = "linear"
    RAMP = "ramp"
    SIGMOID = "sigmoid"
    BIPOLAR_SIGMOID = "bipolar-sigmoid"
    TANH = "tanh"
    RELU = "relu"
    LEAKY_RELU = "leaky-relu"
    SOFTMAX = "softmax"
    ARGMAX = "argmax"

    @property
    def definition(self) -> ActivationDefinition:
        return _DEFINITIONS[self]


@dataclass(frozen=True)
class ActivationDefinition:
    function: Callable[[Expr], Expr] | None  # None where the output jumps between two levels
    low: int | None = None  # the closed range of the output; None where it is unbounded
    high: int | None = None
    slope_from_output: Callable[[Expr], Expr] | None = None  # the derivative, where textbooks have this form
    corners: tuple[int, ...] = ()  # of a piecewise linear function
    is_coupled: bool = False  # each output depends on all sums of its layer
    is_rational: bool = False  # a rational argument gives a rational output

    @property
    def is_threshold(self) -> bool:
        return self.function is None

    @property
    def levels(self) -> tuple[int, int]:
        """The targets that stand for two classes."""
        return self.low or 0, self.high or 1

    def compute_derivative(self, argument: Expr) -> Expr:
        """Return the derivative at `argument`, as SymPy finds it."""
        assert self.function is not None
        z = Dummy(real=True)
        with evaluate(True):
            derivative = diff(self.function(z), z)
        with evaluate(False):
            return derivative.xreplace({z: argument})

    def list_slope_cases(self, argument: Expr) -> tuple[Case, ...]:
        """List the cases of the derivative at `argument`. At a corner it is that of the outer (or left) piece."""
        if not self.corners:
            return (Case(self.compute_derivative(argument)),)
        first, last = self.corners[0], self.corners[-1]
        with evaluate(False):
            pieces = [
                *((Rational(a + b, 2), (Lt(a, argument), Lt(argument, b))) for a, b in pairwise(self.corners)),
                (Integer(last + 1), ((Gt if first == last else Ge)(argument, last),)),
                (Integer(first - 1), (Le(argument, first),)),
            ]
        with evaluate(True):
            return tuple(Case(self.compute_derivative(point).doit(), condition) for point, condition in pieces)


_DEFINITIONS = {
    Activation.STEP: ActivationDefinition(None, 0, 1, is_rational=True),
    Activation.SIGN: ActivationDefinition(None, -1, 1, is_rational=True),
    Activation.LINEAR: ActivationDefinition(lambda z: z, slope_from_output=lambda y: Integer(1), is_rational=True),
    Activation.RAMP: ActivationDefinition(lambda z: Min(1, Max(0, z)), 0, 1, corners=(0, 1), is_rational=True),
    Activation.SIGMOID: ActivationDefinition(lambda z: 1 / (1 + exp(-z)), 0, 1, lambda y: y * (1 - y)),
    Activation.BIPOLAR_SIGMOID: ActivationDefinition(lambda z: 2 / (1 + exp(-z)) - 1, -1, 1, lambda y: (1 - y**2) / 2),
    Activation.TANH: ActivationDefinition(tanh, -1, 1, lambda y: 1 - y**2),
    Activation.RELU: ActivationDefinition(lambda z: Max(0, z), 0, corners=(0,), is_rational=True),
    Activation.LEAKY_RELU: ActivationDefinition(lambda z: Max(z, z / 100), corners=(0,), is_rational=True),
    Activation.SOFTMAX: ActivationDefinition(exp, 0, 1, is_coupled=True),
    Activation.ARGMAX: ActivationDefinition(None, 0, 1, is_coupled=True, is_rational=True),
}
