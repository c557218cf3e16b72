"""Evaluate printed LaTeX as a reader would. It shares no code with derive's printers or its math parser."""

import math
import operator
import re
from fractions import Fraction

import mpmath
import numpy

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\arg\\m\w+|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|f'|\S")
_LAYOUT_COMMANDS = re.compile(r"\\(left|right)(?=[][()])|\{\}")
_SPACING = {r"\,", "\\ ", r"\quad", r"\displaystyle"}
_ACCENTS = {r"\mathbf", r"\mathrm", r"\hat", r"\tilde", r"\bar", r"\text"}
_ELLIPSES = {r"\cdots", r"\ldots", r"\vdots", r"\ddots"}
_RELATIONS = {
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
    r"\le": operator.le,
    r"\ge": operator.ge,
    r"\ne": operator.ne,
}
_TERMINATORS = {None, *"+-)]},&/", r"\\", r"\right", r"\end{bmatrix}", r"\approx", r"\leftarrow", *_RELATIONS}


class ElisionError(Exception):
    """The formula omits terms, so it has no value."""


class UnknownSymbolError(KeyError):
    pass


def split_tokens(latex):
    return [token for token in _TOKEN.findall(_LAYOUT_COMMANDS.sub("", latex)) if token not in _SPACING]


def _apply_precisely(function, *arguments):
    with mpmath.workdps(50):
        result = function(*(mpmath.fdiv(*number.as_integer_ratio()) for number in arguments))
        return Fraction(*mpmath.libmp.to_rational(result._mpf_))


def _create_function(function):
    return numpy.frompyfunc(lambda number: _apply_precisely(function, number), 1, 1)


_SQUARE_ROOT = _create_function(mpmath.sqrt)
FUNCTIONS = {
    r"\exp": _create_function(mpmath.exp),
    r"\ln": _create_function(mpmath.log),
    r"\tanh": _create_function(mpmath.tanh),
    r"\max": lambda *numbers: numpy.maximum.reduce(numpy.broadcast_arrays(*numbers)),
    r"\min": lambda *numbers: numpy.minimum.reduce(numpy.broadcast_arrays(*numbers)),
    r"\arg\max": lambda *numbers: Fraction(numbers.index(max(numbers)) + 1),
    r"\arg\min": lambda *numbers: Fraction(numbers.index(min(numbers)) + 1),
}


class LatexReader:
    """A recursive-descent evaluator. Numbers are fractions, and matrices are NumPy arrays of them.

    `symbols` maps the result of `read_name` to a value, and `indices` maps an index letter to an integer.
    """

    def __init__(self, latex, symbols=frozendict(), indices=frozendict(), functions=frozendict()):
        self.tokens = split_tokens(latex)
        self.position, self.symbols, self.indices, self.functions = 0, symbols, indices, FUNCTIONS | dict(functions)
        if _ELLIPSES & set(self.tokens):
            raise ElisionError(latex)

    def peek_token(self, offset=0):
        index = self.position + offset
        return self.tokens[index] if index < len(self.tokens) else None

    def take_token(self, *expected_tokens):
        token = self.peek_token()
        assert token and (token in expected_tokens or not expected_tokens), (self.position, " ".join(self.tokens))
        self.position += 1
        return token

    def accept_token(self, *tokens):
        return self.take_token() if self.peek_token() in tokens else None

    def take_group(self, opening="{", closing="}"):
        """Return the tokens between the next pair of brackets."""
        self.take_token(opening)
        start, depth = self.position, 1
        while depth:
            depth += {opening: 1, closing: -1}.get(self.take_token(), 0)
        return self.tokens[start : self.position - 1]

    def evaluate_tokens(self, tokens):
        return evaluate_latex(" ".join(tokens), self.symbols, self.indices, self.functions)

    def read_expression(self):
        sign = self.accept_token("+", "-")
        total = -self.read_product() if sign == "-" else self.read_product()
        while sign := self.accept_token("+", "-"):
            total = total + self.read_product() if sign == "+" else total - self.read_product()
        return total

    def read_product(self):
        product = self.read_power()
        while self.peek_token() not in _TERMINATORS - {"/"} and not self._is_at_condition():
            sign = self.accept_token(r"\times", r"\odot", r"\cdot", "/")
            assert sign or not self.peek_token()[0].isdigit(), f"A number follows a factor in {self.tokens}."
            factor = self.read_power()
            is_matrix_product = sign != r"\odot" and numpy.ndim(product) == numpy.ndim(factor) == 2
            product = product @ factor if is_matrix_product else product / factor if sign == "/" else product * factor
        return product

    def _is_at_condition(self):
        """Test whether a square bracket opens that holds a comparison, as in f(2) [2 > 0]."""
        if self.peek_token() != "[":
            return False
        start, tokens = self.position, self.take_group("[", "]")
        self.position = start
        return bool(set(tokens) & set(_RELATIONS)) and r"\sum" not in tokens

    def read_power(self):
        base = self.read_atom()
        if not self.accept_token("^"):
            return base
        tokens = self.take_group()
        if tokens == ["T"]:
            return base.T
        exponent = self.evaluate_tokens(tokens)
        return base**exponent if exponent.denominator == 1 else _apply_precisely(mpmath.power, base, exponent)

    def read_atom(self):
        token = self.peek_token()
        if token[0].isdigit():
            return Fraction(self.take_token())
        if token in self.indices and self.peek_token(1) != "_":
            return Fraction(self.indices[self.take_token()])
        if token in self.functions and self.peek_token(1) == "(":
            return self.functions[self.take_token()](*self._read_arguments())
        if token == "(":
            entries = self._read_arguments()
            return entries[0] if len(entries) == 1 else numpy.array([entries], object).T
        if token in ("{", "["):
            return self.evaluate_tokens(self.take_group(token, {"{": "}", "[": "]"}[token]))
        if token == r"\frac" and self.peek_token(2) != r"\partial":
            self.take_token()
            return self.evaluate_tokens(self.take_group()) / self.evaluate_tokens(self.take_group())
        if self.accept_token(r"\sqrt"):
            return _SQUARE_ROOT(self.evaluate_tokens(self.take_group()))
        if self.accept_token(r"\left"):
            function = {"|": abs, r"\lfloor": lambda number: Fraction(math.floor(number))}[self.take_token()]
            value = self.read_expression()
            self.take_token(r"\right")
            self.take_token("|", r"\rfloor")
            return function(value)
        if self.accept_token(r"\begin{bmatrix}"):
            return self._read_matrix()
        if self.accept_token(r"\sum"):
            return self._read_sum()
        name = self.read_name()
        try:
            return self.symbols[name]
        except KeyError:
            raise UnknownSymbolError(name) from None

    def _read_arguments(self):
        self.take_token("(")
        arguments = [self.read_expression()]
        while self.take_token(",", ")") == ",":
            arguments.append(self.read_expression())
        return arguments

    def _read_matrix(self):
        rows = [[self.read_expression()]]
        while (separator := self.take_token("&", r"\\", r"\end{bmatrix}")) != r"\end{bmatrix}":
            rows += [[]] if separator != "&" else []
            rows[-1].append(self.read_expression())
        return numpy.array(rows, object)

    def _read_sum(self):
        """Read Σ and the product after it. Without limits, the index runs from 1 while its symbols have values."""
        self.take_token("_")
        index, *lower_tokens = self.take_group()
        has_limits = bool(self.accept_token("^"))
        lower = int(self.evaluate_tokens(lower_tokens[1:])) if has_limits else 1
        upper = int(self.evaluate_tokens(self.take_group())) if has_limits else 100
        start, outer_indices, terms = self.position, self.indices, []
        for value in range(lower, upper + 1):
            self.position, self.indices = start, {**outer_indices, index: value}
            try:
                terms.append(self.read_product())
                end = self.position
            except UnknownSymbolError:
                if has_limits or not terms:
                    raise
                break
        self.position, self.indices = end, outer_indices
        return sum(terms)

    def _format_script(self, tokens):
        if {"+", "-"} & set(tokens):
            return ",".join(str(self.evaluate_tokens(part.split())) for part in " ".join(tokens).split(","))
        return "".join(str(self.indices.get(token, token)) for token in tokens)

    def read_name(self):
        """Read a symbol with its scripts, in which bound indices are replaced. ∂a/∂b gives the pair of names."""
        name = self.take_token()
        assert name not in _TERMINATORS, (self.position, " ".join(self.tokens))
        if name == r"\frac":
            return tuple(read_name(" ".join(self.take_group()[1:]), self.indices) for _ in range(2))
        if name == r"\Delta":
            return f"{name} {self.read_name()}"
        if name in ("G", "f'") and self.peek_token() == "(":
            return f"{name}({read_name(' '.join(self.take_group('(', ')')), self.indices)})"
        name += "".join(self.take_group()) if name in _ACCENTS else ""
        if self.accept_token("_"):
            name += f"_{self._format_script(self.take_group())}"
        if self.peek_token() == "^" and self.peek_token(2) in ("(", *_ACCENTS):
            name += self.take_token() + self._format_script(self.take_group())
        return name

    def read_comparisons(self):
        """Test whether all comparisons hold in a list such as 0 < z < 1, y > 0."""
        left, results = self.read_expression(), []
        while relation := self.accept_token(*_RELATIONS):
            results.append(_RELATIONS[relation](left, left := self.read_expression()))
        assert results
        return (self.read_comparisons() if self.accept_token(",") else True) and all(results)

    def read_chain(self):
        """Return the values of a = b = c."""
        values = [self.read_expression()]
        while self.accept_token("="):
            values.append(self.read_expression())
        return values

    def read_all(self, read_part):
        result = read_part(self)
        assert self.peek_token() is None, (self.position, " ".join(self.tokens))
        return result


def evaluate_latex(latex, symbols=frozendict(), indices=frozendict(), functions=frozendict()):
    return LatexReader(latex, symbols, indices, functions).read_all(LatexReader.read_expression)


def evaluate_comparisons(latex, symbols=frozendict()):
    return LatexReader(latex, symbols).read_all(LatexReader.read_comparisons)


def evaluate_chain(latex, symbols, indices):
    return LatexReader(latex, symbols, indices).read_all(LatexReader.read_chain)


def read_name(latex, indices=frozendict()):
    return LatexReader(latex, indices=indices).read_all(LatexReader.read_name)
