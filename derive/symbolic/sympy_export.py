"""One line of a step as an ordinary SymPy equation, for use outside the product."""

from sympy import And, Eq, Indexed, Piecewise, Symbol

from derive.symbolic.program import Branch, Equation
from derive.symbolic.quantity import Expr, QuantityRef, QuantitySymbol, get_ref


def create_plain_symbol(ref: QuantityRef, is_new: bool = False) -> Expr:
    """Create a symbol such as w^new_2,1, in the spelling that SymPy typesets."""
    subscript = "_" + ",".join(map(str, ref.indices)) if ref.indices else ""
    return Symbol(ref.quantity.export_name + "^new" * is_new + subscript, real=True)


def export_equation(equation: Equation, branch: Branch) -> Expr:
    formula = equation.formula
    index_values = dict(zip(get_ref(formula.target).indices, equation.target.indices, strict=True))
    free_values = {index: value for index, value in index_values.items() if not isinstance(index, int)}

    def convert_expression(expression: Expr) -> Expr:
        expression = expression.subs(free_values).doit()
        for node_type in (Indexed, QuantitySymbol):
            symbols = {symbol: create_plain_symbol(get_ref(symbol)) for symbol in expression.atoms(node_type)}
            expression = expression.xreplace(symbols)
        return expression

    if branch.predicates is None:
        right = convert_expression(branch.case.value)
    else:
        cases = (other.case for other in equation.branches)
        right = Piecewise(*((convert_expression(c.value), And(*map(convert_expression, c.condition))) for c in cases))
    return Eq(create_plain_symbol(equation.target, equation.target in equation.operands), right, evaluate=False)
