"""Parse the LaTeX subset of `Math` nodes into a tree, which each writer prints in its own syntax."""

import re
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import lru_cache
from typing import NamedTuple


class MathSyntaxError(ValueError):
    """A formula is malformed, or uses a command outside the subset."""


class AtomKind(StrEnum):  # formulas are cache keys, and a str hashes faster than an Enum
    NUMBER = auto()
    LETTER = auto()  # a variable, in italics
    SYMBOL = auto()  # ∂, ⋯, a prime, a unary sign
    ADDITION = auto()  # a binary + or −
    PRODUCT = auto()
    RELATION = auto()
    OPENING = auto()
    CLOSING = auto()
    COMMA = auto()
    SPACE = auto()  # its text is one of the Unicode spaces
    FUNCTION = auto()  # an upright operator name
    WORD = auto()  # upright text
    LARGE_OPERATOR = auto()


class Atom(NamedTuple):
    kind: AtomKind
    text: str


@dataclass(frozen=True, slots=True)
class Scripts:
    base: MathRow
    subscript: MathRow = ()
    superscript: MathRow = ()


@dataclass(frozen=True, slots=True)
class Quotient:
    numerator: MathRow
    denominator: MathRow


@dataclass(frozen=True, slots=True)
class Root:
    radicand: MathRow


@dataclass(frozen=True, slots=True)
class Accent:
    mark: str  # a combining character
    base: MathRow


@dataclass(frozen=True, slots=True)
class Bold:
    body: MathRow


@dataclass(frozen=True, slots=True)
class Delimited:
    """Between \\left and \\right. A missing delimiter is the empty string."""

    opening: str
    body: MathRow
    closing: str


class GridKind(Enum):
    MATRIX = auto()  # in square brackets
    CASES = auto()


@dataclass(frozen=True, slots=True)
class Grid:
    kind: GridKind
    rows: tuple[tuple[MathRow, ...], ...]


type MathNode = Atom | Scripts | Quotient | Root | Accent | Bold | Delimited | Grid
type MathRow = tuple[MathNode, ...]

THIN_SPACE, WORD_SPACE, WIDE_SPACE = "\u2009", " ", "\u2003"
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
GREEK_LETTERS = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", strict=True))
_FUNCTION_NAMES = "exp ln log tanh sinh cosh sin cos tan arctan max min arg lim sup inf det dim Pr"
_COMMANDS = {
    AtomKind.LETTER: GREEK_LETTERS | {"varepsilon": "ε", "varphi": "φ", "vartheta": "ϑ", "ell": "ℓ"},
    AtomKind.SYMBOL: {"partial": "∂", "nabla": "∇", "infty": "∞", "%": "%", "neg": "¬", "lnot": "¬", "prime": "′"}
    | {"top": "T", "intercal": "T", "forall": "∀", "exists": "∃", "emptyset": "∅", "int": "∫", "colon": ":"}
    | {"cdots": "⋯", "vdots": "⋮", "ddots": "⋱", "ldots": "…", "dots": "…", "#": "#", "&": "&", "_": "_"}
    | {"|": "‖", "Vert": "‖", "lVert": "‖", "rVert": "‖", "vert": "|", "lvert": "|", "rvert": "|"},
    AtomKind.ADDITION: {"pm": "±", "mp": "∓", "land": "∧", "wedge": "∧", "lor": "∨", "vee": "∨", "oplus": "⊕"}
    | {"cup": "∪", "cap": "∩"},
    AtomKind.PRODUCT: {"times": "×", "cdot": "·", "odot": "⊙", "ast": "∗", "div": "÷"}
    | {"otimes": "⊗", "circ": "∘", "star": "⋆"},
    AtomKind.RELATION: {"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "approx": "≈", "in": "∈"}
    | {"leqslant": "≤", "geqslant": "≥", "ll": "≪", "gg": "≫", "sim": "∼", "equiv": "≡", "propto": "∝", "mid": "∣"}
    | {"notin": "∉", "subset": "⊂", "subseteq": "⊆", "perp": "⊥", "mapsto": "↦", "implies": "⇒", "iff": "⇔"}
    | {"leftarrow": "←", "gets": "←", "to": "→", "rightarrow": "→", "leftrightarrow": "↔"}
    | {"Rightarrow": "⇒", "Leftarrow": "⇐", "Leftrightarrow": "⇔"},
    AtomKind.OPENING: {"{": "{", "lbrace": "{", "lfloor": "⌊", "lceil": "⌈", "langle": "⟨"},
    AtomKind.CLOSING: {"}": "}", "rbrace": "}", "rfloor": "⌋", "rceil": "⌉", "rangle": "⟩"},
    AtomKind.SPACE: {",": THIN_SPACE, ":": WORD_SPACE, ";": WORD_SPACE, " ": WORD_SPACE}
    | {"quad": WIDE_SPACE, "qquad": WIDE_SPACE},
    AtomKind.FUNCTION: {name: name for name in _FUNCTION_NAMES.split()},
    AtomKind.LARGE_OPERATOR: {"sum": "∑", "prod": "∏"},
}
_CHARACTERS = {
    AtomKind.ADDITION: "+−±",
    AtomKind.PRODUCT: "×·⊙∗",
    AtomKind.RELATION: "=<>≤≥≠≈←→",
    AtomKind.OPENING: "([",
    AtomKind.CLOSING: ")]",
    AtomKind.COMMA: ",",
}
_ALPHABETS = {
    "mathbb": dict(zip("RNZQCEP", "ℝℕℤℚℂ𝔼ℙ", strict=True)),
    "mathcal": dict(zip("LDNOXYHJ", "ℒ𝒟𝒩𝒪𝒳𝒴ℋ𝒥", strict=True)),
}
ATOMS = {f"\\{name}": Atom(kind, text) for kind, texts in _COMMANDS.items() for name, text in texts.items()}
ATOMS |= {text: Atom(kind, text) for kind, texts in _CHARACTERS.items() for text in texts}
ATOMS |= {"-": ATOMS["−"], "*": ATOMS["∗"], "'": ATOMS[r"\prime"], "~": ATOMS[r"\ "]}
ATOMS |= {
    rf"\{name}{{{letter}}}": Atom(AtomKind.LETTER, text)
    for name, alphabet in _ALPHABETS.items()
    for letter, text in alphabet.items()
}
_ACCENTS = {r"\hat": "\u0302", r"\tilde": "\u0303", r"\bar": "\u0304", r"\overline": "\u0304", r"\vec": "\u20d7"}
_ACCENTS |= {r"\widehat": "\u0302", r"\widetilde": "\u0303", r"\dot": "\u0307"}
_WORD_COMMANDS = dict.fromkeys((r"\mathrm", r"\mathsf", r"\text", r"\textrm"), AtomKind.WORD)
_WORD_COMMANDS |= dict.fromkeys((r"\operatorname", r"\operatorname*"), AtomKind.FUNCTION)
# Each writer chooses sizes and the position of limits itself.
_SIZE_COMMANDS = {rf"\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")}
_SIZE_COMMANDS |= {r"\displaystyle", r"\textstyle", r"\limits", r"\nolimits", r"\!"}
_ENVIRONMENTS = {"bmatrix": GridKind.MATRIX, "pmatrix": GridKind.MATRIX, "cases": GridKind.CASES}
_TOKEN = re.compile(
    r"\\(?:begin|end|math(?:rm|sf|bb|cal)|text(?:rm)?|operatorname\*?)\{[^{}\\]*\}|\\[a-zA-Z]+|\\.|\d*\.?\d+|\S"
)
_TERMINATORS = ("}", "&", r"\\", r"\right", *(rf"\end{{{name}}}" for name in _ENVIRONMENTS))
_BEFORE_OPERAND = (AtomKind.ADDITION, AtomKind.PRODUCT, AtomKind.RELATION, AtomKind.OPENING, AtomKind.COMMA)
_MAX_DEPTH = 60


def _ends_with_operand(nodes: list[MathNode]) -> bool:
    last = next(
        (node for node in reversed(nodes) if not (isinstance(node, Atom) and node.kind is AtomKind.SPACE)), None
    )
    return last is not None and not (isinstance(last, Atom) and last.kind in _BEFORE_OPERAND)


class _Parser:
    def __init__(self, latex: str) -> None:
        self.tokens: list[str] = [token for token in reversed(_TOKEN.findall(latex)) if token not in _SIZE_COMMANDS]
        self.depth = 0

    def pop_token(self) -> str:
        if not self.tokens:
            raise MathSyntaxError("the formula ends before a bracket or an argument is complete")
        return self.tokens.pop()

    def expect_token(self, expected: str) -> None:
        if (token := self.pop_token()) != expected:
            raise MathSyntaxError(f"{expected} is expected in place of {token}")

    def enter_level(self) -> None:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise MathSyntaxError(f"the formula is nested more than {_MAX_DEPTH} levels deep")

    def track_brackets(self, node: MathNode, row_depth: int) -> None:
        """Count plain brackets as levels, since writers print each pair recursively."""
        if isinstance(node, Atom) and node.kind is AtomKind.OPENING:
            self.enter_level()
        elif isinstance(node, Atom) and node.kind is AtomKind.CLOSING:
            self.depth = max(row_depth, self.depth - 1)

    def parse_row(self) -> MathRow:
        nodes: list[MathNode] = []
        last_operand: MathRow = ()
        outer_depth, script_count = self.depth, 0
        self.enter_level()
        while self.tokens and self.tokens[-1] not in _TERMINATORS:
            if self.tokens[-1] in ("_", "^"):
                script_count += 1
                if script_count > _MAX_DEPTH:
                    raise MathSyntaxError(f"scripts are nested more than {_MAX_DEPTH} levels deep")
                del nodes[len(nodes) - len(last_operand) :]
                last_operand = (self.parse_scripts(last_operand),)
            elif self.tokens[-1] == "{":
                last_operand, script_count = self.parse_argument(), 0
            else:
                node = self.parse_node(self.tokens.pop())
                if isinstance(node, Atom) and node.kind is AtomKind.ADDITION and not _ends_with_operand(nodes):
                    node = Atom(AtomKind.SYMBOL, node.text)
                self.track_brackets(node, outer_depth + 1)
                last_operand, script_count = (node,), 0
            nodes += last_operand
        self.depth = outer_depth
        return tuple(nodes)

    def parse_scripts(self, base: MathRow) -> Scripts:
        scripts: dict[str, MathRow] = {}
        while self.tokens and self.tokens[-1] in ("_", "^") and self.tokens[-1] not in scripts:
            marker = self.tokens.pop()
            scripts[marker] = self.parse_argument()
        return Scripts(base, scripts.get("_", ()), scripts.get("^", ()))

    def parse_argument(self) -> MathRow:
        self.enter_level()
        token = self.pop_token()
        if token == "{":
            argument = self.parse_row()
            self.expect_token("}")
        else:
            if token[0].isdecimal() and len(token) > 1:  # TeX takes one digit
                self.tokens += reversed(_TOKEN.findall(token[1:]))
                token = token[0]
            argument = (self.parse_node(token),)
        self.depth -= 1
        return argument

    def parse_delimiter(self) -> str:
        token = self.pop_token()
        atom = ATOMS.get(token, Atom(AtomKind.SYMBOL, token))
        if atom.kind not in (AtomKind.OPENING, AtomKind.CLOSING) and atom.text not in (".", "|", "‖"):
            raise MathSyntaxError(f"{token} is not a delimiter")
        return "" if token == "." else atom.text

    def parse_grid(self, environment: str) -> Grid:
        rows = [[self.parse_row()]]
        while (separator := self.pop_token()) in ("&", r"\\"):
            rows += [[]] if separator == r"\\" else []
            rows[-1].append(self.parse_row())
        if separator != rf"\end{{{environment}}}":
            raise MathSyntaxError(f"the environment {environment} is not closed")
        width = max(map(len, rows))
        return Grid(_ENVIRONMENTS[environment], tuple((*row, *[()] * (width - len(row))) for row in rows if any(row)))

    def parse_node(self, token: str) -> MathNode:
        if token in ATOMS:
            return ATOMS[token]
        if token[-1].isdecimal() and token[0] != "\\":
            return Atom(AtomKind.NUMBER, token)
        if len(token) == 1 and token not in "\\{}&_^$#%":
            return Atom(AtomKind.LETTER if token.isalpha() else AtomKind.SYMBOL, token)
        command, _, argument = token.removesuffix("}").partition("{")
        if command in _WORD_COMMANDS and argument:
            return Atom(_WORD_COMMANDS[command], argument)
        if command == r"\begin" and argument in _ENVIRONMENTS:
            return self.parse_grid(argument)
        if token in _ACCENTS:
            return Accent(_ACCENTS[token], self.parse_argument())
        if token in (r"\frac", r"\dfrac", r"\tfrac"):
            return Quotient(self.parse_argument(), self.parse_argument())
        if token == r"\sqrt" and self.tokens[-1:] != ["["]:
            return Root(self.parse_argument())
        if token in (r"\mathbf", r"\boldsymbol"):
            return Bold(self.parse_argument())
        if token == r"\left":
            opening, body = self.parse_delimiter(), self.parse_row()
            self.expect_token(r"\right")
            return Delimited(opening, body, self.parse_delimiter())
        raise MathSyntaxError(f"{token} is not part of the supported LaTeX")


@lru_cache(maxsize=8192)
def parse_math(latex: str) -> MathRow:
    """Parse `latex`. Raises MathSyntaxError."""
    parser = _Parser(latex)
    row = parser.parse_row()
    if parser.tokens:
        raise MathSyntaxError(f"{parser.tokens[-1]} has nothing to close")
    return row
