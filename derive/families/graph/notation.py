"""Names and expressions as LaTeX. A name is rebuilt from checked letters and digits, never copied."""

import re
from collections.abc import Collection, Iterable
from enum import IntEnum, auto
from fractions import Fraction

from derive.document.latex_values import format_latex_number
from derive.document.math_parser import GREEK_LETTERS
from derive.document.nodes import Latex
from derive.families.graph.syntax import Call, Operation, Tree
from derive.tabular.numbers import quote_text

MAX_NAME_LENGTH = 16

_GREEK_COMMANDS = {spelling: rf"\{name}" for name, letter in GREEK_LETTERS.items() for spelling in (name, letter)}
_NAME = re.compile(rf"([A-Za-z]+|[{''.join(GREEK_LETTERS.values())}])([0-9][A-Za-z0-9]*)?((?:_[A-Za-z0-9]+)*)")
FUNCTION_SYMBOLS = {
    Operation.EXP: r"\exp",
    Operation.LOG: r"\ln",
    Operation.TANH: r"\tanh",
    Operation.SIGMOID: r"\sigma",
    Operation.RELU: r"\operatorname{ReLU}",
    Operation.MAX: r"\max",
    Operation.MIN: r"\min",
}


class _Precedence(IntEnum):
    SUM = auto()
    NEGATION = auto()
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


def format_name(name: str) -> Latex:
    """Format w1 as w₁, and alpha as α. Raises ValueError if `name` cannot be a symbol."""
    match = _NAME.fullmatch(name) if len(name) <= MAX_NAME_LENGTH else None
    if match is None:
        raise ValueError(
            f"{quote_text(name)} cannot be a name. Use up to {MAX_NAME_LENGTH} characters: Latin letters or one Greek "
            "letter, then digits or parts after an underscore, as in w1 or w_out."
        )
    stem, number, suffixes = match.groups("")
    symbol = _GREEK_COMMANDS.get(stem) or (stem if len(stem) == 1 else rf"\mathrm{{{stem}}}")
    subscript = ",".join(filter(None, [number, *suffixes.split("_")]))
    return Latex(f"{symbol}_{{{subscript}}}" if subscript else symbol)


def choose_letter(candidates: Iterable[str], names: Collection[str]) -> str:
    """Return the first of `candidates` that is not the letter of one of `names`, or else the last with a bar."""
    used_symbols = {format_name(name).partition("_")[0] for name in names}
    letters = list(candidates)
    return next((letter for letter in letters if letter not in used_symbols), rf"\bar{{{letters[-1]}}}")


def _format_operand(tree: Tree, min_precedence: _Precedence) -> str:
    latex, precedence = _format_tree(tree)
    return latex if precedence >= min_precedence else rf"\left({latex}\right)"


def _format_tree(tree: Tree) -> tuple[str, _Precedence]:
    match tree:
        case str():
            return format_name(tree), _Precedence.ATOM
        case Fraction():
            return format_latex_number(tree), _Precedence.ATOM
        case Call(Operation.ADD | Operation.SUBTRACT as sign, (left, right)):
            return f"{format_tree(left)} {sign} {_format_operand(right, _Precedence.PRODUCT)}", _Precedence.SUM
        case Call(Operation.NEGATE, (operand,)):
            return f"-{_format_operand(operand, _Precedence.PRODUCT)}", _Precedence.NEGATION
        case Call(Operation.MULTIPLY, (left, right)):
            first, second = _format_operand(left, _Precedence.NEGATION), _format_operand(right, _Precedence.PRODUCT)
            separator = r" \times " if second[0].isdigit() or second.startswith(r"\frac") else r"\, "
            return first + separator + second, _Precedence.NEGATION if first[0] == "-" else _Precedence.PRODUCT
        case Call(Operation.DIVIDE, (left, right)):
            return rf"\frac{{{format_tree(left)}}}{{{format_tree(right)}}}", _Precedence.PRODUCT
        case Call(Operation.POWER, (base, exponent)):
            return f"{{{_format_operand(base, _Precedence.ATOM)}}}^{{{format_tree(exponent)}}}", _Precedence.POWER
        case Call(Operation.SQRT, (operand,)):
            return rf"\sqrt{{{format_tree(operand)}}}", _Precedence.POWER
        case Call(Operation.ABS, (operand,)):
            return rf"\left|{format_tree(operand)}\right|", _Precedence.ATOM
    arguments = r",\, ".join(map(format_tree, tree.arguments))
    return rf"{FUNCTION_SYMBOLS[tree.operation]}\left({arguments}\right)", _Precedence.POWER


def format_tree(tree: Tree) -> Latex:
    """Format `tree` as it was written, with the brackets that its structure needs."""
    return Latex(_format_tree(tree)[0])
