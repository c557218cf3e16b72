"""Parse an instructor's expression into a tree. The text is never executed."""

import ast
import re
import unicodedata
from collections.abc import Collection
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from derive.engine.schema_fields import suggest_name
from derive.tabular.numbers import convert_to_ascii, parse_number, quote_text

MAX_LENGTH = 1_000  # characters
MAX_DEPTH = 60
MAX_EXPONENT = 100  # the absolute value of a number that is an exponent


class Operation(StrEnum):
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    POWER = "^"
    NEGATE = "negate"
    EXP = "exp"
    LOG = "log"
    SQRT = "sqrt"
    TANH = "tanh"
    SIGMOID = "sigmoid"
    RELU = "relu"
    MAX = "max"
    MIN = "min"
    ABS = "abs"


class Call(NamedTuple):
    operation: Operation
    arguments: tuple[Tree, ...]


type Tree = Call | str | Fraction  # a str is a name


class Definition(NamedTuple):
    output_name: str | None  # the L of "L = x*y"
    tree: Tree


_OPERATORS = {
    ast.Add: Operation.ADD,
    ast.Sub: Operation.SUBTRACT,
    ast.Mult: Operation.MULTIPLY,
    ast.Div: Operation.DIVIDE,
    ast.Pow: Operation.POWER,
}
_FUNCTIONS = {str(member): member for member in Operation if member not in (*_OPERATORS.values(), Operation.NEGATE)}
_FUNCTION_ALIASES = {"ln": Operation.LOG, "σ": Operation.SIGMOID}
_SIGNS = str.maketrans("×·⋅∗÷[]", "****/()")
_SUPERSCRIPT = re.compile("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_NAME = r"[^\W\d]\w*"
_OUTPUT = re.compile(rf"\s*({_NAME})\s*(?:\([\w\s,]*\)\s*)?=")
_TOKEN = re.compile(rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{_NAME})|\*\*|\S")
_PYTHON_SYMBOLS = {symbol: symbol for symbol in (*"+-*/(),", "**")} | {"^": "**"}


def normalize_text(text: str) -> str:
    """Convert digits and signs to ASCII, a superscript to a power, and a subscript to plain characters."""
    text = _SUPERSCRIPT.sub(lambda match: f"^({match[0]})", text)
    return convert_to_ascii(unicodedata.normalize("NFKC", text)).translate(_SIGNS).strip()


class _Parser:
    """Replaces each name and number with a placeholder, so that `ast` sees none of the user's words."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self.operands: dict[str, str | Fraction] = {}

    def convert_to_python(self, text: str) -> str:
        tokens, previous = [], None
        for match in _TOKEN.finditer(text):
            ends_operand = previous is not None and (previous.lastgroup or previous[0] == ")")
            if previous and ends_operand and (match.lastgroup or (match[0] == "(" and previous.lastgroup != "name")):
                pair = quote_text(text[previous.start() : match.end()])
                raise ValueError(f"{pair} has no operator. Write a product as 2*x, and a function as exp(x).")
            if match.lastgroup:
                tokens.append(f"a{len(self.operands)}")
                self.operands[tokens[-1]] = parse_number(match[0]) if match["number"] else match[0]
            elif match[0] in _PYTHON_SYMBOLS:
                tokens.append(_PYTHON_SYMBOLS[match[0]])
            else:
                raise ValueError(
                    f"{quote_text(match[0])} is not allowed. Use + - * / ^, brackets and {', '.join(_FUNCTIONS)}."
                )
            previous = match
        return " ".join(tokens)

    def convert_call(self, name: str, arguments: list[Tree]) -> Tree:
        operation = (_FUNCTIONS | _FUNCTION_ALIASES).get(name.lower())
        if operation is None:
            hint = f"Write a product as {name}*(…)." if name in self.names else suggest_name(name, _FUNCTIONS)
            raise ValueError(f"{quote_text(name)} is not a function. {hint}")
        is_variadic = operation in (Operation.MAX, Operation.MIN)
        if len(arguments) < 2 if is_variadic else len(arguments) != 1:
            expected = "2 arguments or more" if is_variadic else "1 argument"
            raise ValueError(f"{name} takes {expected}, but has {len(arguments)}.")
        return Call(operation, tuple(arguments))

    def convert_node(self, node: ast.expr, depth: int = 0) -> Tree:
        if depth > MAX_DEPTH:
            raise RecursionError
        match node:
            case ast.Name(placeholder):
                operand = self.operands[placeholder]
                if isinstance(operand, str) and operand not in self.names:
                    raise ValueError(f"{quote_text(operand)} has no value. Give it one under [variables].")
                return operand
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.convert_node(operand, depth + 1)
            case ast.UnaryOp(ast.USub(), operand):
                return Call(Operation.NEGATE, (self.convert_node(operand, depth + 1),))
            case ast.BinOp(ast.Name(base), ast.Pow(), power) if self.operands[base] == "e" and "e" not in self.names:
                return Call(Operation.EXP, (self.convert_node(power, depth + 1),))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                operands = (self.convert_node(left, depth + 1), self.convert_node(right, depth + 1))
                return Call(_OPERATORS[type(operator)], operands)
            case ast.Call(ast.Name(function), arguments, []):
                trees = [self.convert_node(argument, depth + 1) for argument in arguments]
                return self.convert_call(str(self.operands[function]), trees)
            case ast.Tuple([_, *_]):
                raise ValueError("a comma may only separate the arguments of max or min. The decimal mark is a point.")
        raise SyntaxError


def parse_definition(text: str, names: Collection[str]) -> Definition:
    """Parse `text`, which may use `names`. Raises ValueError with a message for the user."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    text, parser = normalize_text(text), _Parser(names)
    output = _OUTPUT.match(text)
    try:
        source = parser.convert_to_python(text[output.end() if output else 0 :])
        return Definition(output[1] if output else None, parser.convert_node(ast.parse(source, mode="eval").body))
    except SyntaxError:
        raise ValueError(
            f"{quote_text(text)} is malformed. Check that its brackets match and that each operator has its operands."
        ) from None
    except RecursionError, MemoryError:
        raise ValueError(f"its operations are nested more than {MAX_DEPTH} deep, which is the limit.") from None
