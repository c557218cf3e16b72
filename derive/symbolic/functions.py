"""The functions of a formula that SymPy lacks."""

from typing import Any

from sympy import Function, Integer

from derive.symbolic.quantity import Expr

# How a function that is defined by cases, and its derivative, are written. They cannot be evaluated.
f, f_prime = Function("f"), Function("f'")


class ArgMin(Function):  # type: ignore[misc]
    """The position, from 1, of the smallest argument. A tie goes to the lowest position."""

    select: Any = staticmethod(min)

    @classmethod
    def eval(cls, *arguments: Expr) -> Expr:
        if all(argument.is_comparable for argument in arguments):
            return Integer(cls.select(range(len(arguments)), key=arguments.__getitem__) + 1)
        return None


class ArgMax(ArgMin):
    """The position, from 1, of the largest argument. A tie goes to the lowest position."""

    select = staticmethod(max)
