"""Parse, evaluate and print Boolean expressions. Their text is never executed."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple


class Operator(StrEnum):
    NOT = "not"
    AND = "and"
    NAND = "nand"
    XOR = "xor"
    XNOR = "xnor"
    OR = "or"
    NOR = "nor"
    IMPLIES = "implies"
    IFF = "iff"


class Operation(NamedTuple):
    operator: Operator
    operands: tuple[Expression, ...]


type Expression = Operation | str | bool  # a str is a variable's name


class _Definition(NamedTuple):
    precedence: int
    function: Callable[..., bool]
    latex: str
    spellings: str
    is_associative: bool = True


_DEFINITIONS = {
    Operator.NOT: _Definition(6, operator.not_, r"\neg", "! ~ ¬ ليس"),
    Operator.AND: _Definition(5, operator.and_, r"\land", "& && * · ⋅ . × ∧ و"),
    Operator.NAND: _Definition(5, lambda a, b: not (a and b), r"\;\mathrm{NAND}\;", "↑ ⊼", False),
    Operator.XOR: _Definition(4, operator.ne, r"\oplus", "^ ⊕ ⊻ !="),
    Operator.XNOR: _Definition(4, operator.eq, r"\odot", "⊙"),
    Operator.OR: _Definition(3, operator.or_, r"\lor", "| || + ∨ أو او"),
    Operator.NOR: _Definition(3, lambda a, b: not (a or b), r"\;\mathrm{NOR}\;", "↓ ⊽", False),
    Operator.IMPLIES: _Definition(2, operator.le, r"\Rightarrow", "-> => → ⇒", False),
    Operator.IFF: _Definition(1, operator.eq, r"\Leftrightarrow", "<-> <=> == ↔ ⇔"),
}
_OPERATORS = {word: key for key, entry in _DEFINITIONS.items() for word in (key.value, *entry.spellings.split())}
_CONSTANTS = {"0": False, "1": True, "false": False, "true": True}
_BRACKETS, _PRIMES = {"(": ")", "[": "]"}, ("'", "’", "′")
_TOKEN = re.compile(r"<[-=]>|[-=]>|&&|\|\||[!=]=|\w+|\S")
_IMPLICIT_PRODUCT = re.compile(r"\b(?:[A-Z]{2,}|[a-z]{2,3}|(?:[A-Za-z]\d+){2,})\b")


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = _TOKEN.findall(text)[::-1]  # the next token is the last

    def peek_token(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def create_error(self, expected: str) -> ValueError:
        found = f'"{self.peek_token()}"' if self.tokens else "the end of the text"
        return ValueError(f"expected {expected}, but got {found}.")

    def parse_operand(self) -> Expression:
        token = self.peek_token()
        if _OPERATORS.get(token.lower()) is Operator.NOT:
            self.tokens.pop()
            return Operation(Operator.NOT, (self.parse_operand(),))
        operand: Expression
        if token in _BRACKETS:
            self.tokens.pop()
            operand = self.parse_operations(0)
            if self.peek_token() != _BRACKETS[token]:
                raise self.create_error(f'an operator or "{_BRACKETS[token]}"')
        elif token.lower() in _CONSTANTS or (token[:1].isalpha() and token.lower() not in _OPERATORS):
            operand = _CONSTANTS.get(token.lower(), token)
        else:
            raise self.create_error('a variable, "not" or "("')
        self.tokens.pop()
        while self.peek_token() in _PRIMES:
            self.tokens.pop()
            operand = Operation(Operator.NOT, (operand,))
        return operand

    def parse_operations(self, min_precedence: int) -> Expression:
        left, previous = self.parse_operand(), None
        while (current := _OPERATORS.get(self.peek_token().lower())) and current is not Operator.NOT:
            definition = _DEFINITIONS[current]
            if definition.precedence < min_precedence:
                break
            is_chained = previous and _DEFINITIONS[previous].precedence == definition.precedence
            if previous and is_chained and not (definition.is_associative and _DEFINITIONS[previous].is_associative):
                raise ValueError(f'"{previous}" followed by "{current}" can be read in two ways. Add brackets.')
            self.tokens.pop()
            left, previous = Operation(current, (left, self.parse_operations(definition.precedence + 1))), current
        return left


def walk_expression(expression: Expression) -> Iterator[Expression]:
    yield expression
    for operand in expression.operands if isinstance(expression, Operation) else ():
        yield from walk_expression(operand)


def list_variables(expression: Expression) -> list[str]:
    """List the variables in alphabetical order, with x2 before x10."""
    names = {node for node in walk_expression(expression) if isinstance(node, str)}
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(9), name).casefold(), name))


def parse_expression(text: str) -> Expression:
    """Parse `text`. Raises ValueError if it is malformed or ambiguous."""
    parser = _Parser(text)
    expression = parser.parse_operations(0)
    if parser.tokens:
        raise parser.create_error('an operator such as "and" or "or"')
    names = list_variables(expression)
    # In the notation of algebra, AB is a product and not a name.
    if any(sign in text for sign in ("+", *_PRIMES)) and (
        product := next(filter(_IMPLICIT_PRODUCT.fullmatch, names), "")
    ):
        raise ValueError(f'"{product}" could be one variable or a product. Write each operator as a word: A and B.')
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError(f"two of the variables {', '.join(names)} differ only in letter case. Use one spelling.")
    return expression


def evaluate_expression(expression: Expression, values: Mapping[str, bool]) -> bool:
    if isinstance(expression, Operation):
        operands = [evaluate_expression(operand, values) for operand in expression.operands]
        return _DEFINITIONS[expression.operator].function(*operands)
    return values[expression] if isinstance(expression, str) else expression


def get_operator_latex(key: Operator) -> str:
    return _DEFINITIONS[key].latex


def format_expression(
    expression: Expression,
    format_variable: Callable[[str], str] = str,
    format_operator: Callable[[Operator], str] = str,
) -> str:
    """Format `expression` with brackets wherever two operators meet, so that reading it needs no precedence."""
    if not isinstance(expression, Operation):
        return format_variable(expression) if isinstance(expression, str) else str(int(expression))
    key, parts = expression.operator, []
    for operand in expression.operands:
        text = format_expression(operand, format_variable, format_operator)
        inner = operand.operator if isinstance(operand, Operation) else Operator.NOT
        is_bare = inner is Operator.NOT or (inner is key and _DEFINITIONS[key].is_associative)
        parts.append(text if is_bare else f"({text})")
    return f"{format_operator(key)} {parts[0]}" if key is Operator.NOT else f" {format_operator(key)} ".join(parts)
