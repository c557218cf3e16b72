"""An instructor's own text. Formulas stand between dollar signs, and all else is literal."""

import re
from collections.abc import Iterator, Mapping

from derive.document.math_parser import MathSyntaxError, parse_math
from derive.document.nodes import Block, DisplayMath, Inline, Math, Paragraph, Text
from derive.document.plain_text import find_direction
from derive.tabular.numbers import convert_to_ascii, fold_text, quote_text

MAX_PROSE_LENGTH = 5_000  # characters

# A formula neither starts nor ends with a space, and no digit follows it, so "$5 and $10" is text.
_FORMULA = re.compile(r"\\\$|(?<!\$)\$(?P<latex>[^\s$](?:[^$]*[^\s$\\])?)\$(?![\d$])")
_DISPLAY_FORMULA = re.compile(r"(?<!\\)\$\$([^$]*[^\s$][^$]*)\$\$")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
# What remains of \beta, \theta, \frac, \rho, \eta or \neq in a formula, once TOML has read its escapes.
_LOST_BACKSLASH = re.compile(r"\$[^$]*?(?:[\x08\t\f\r\x1b][a-z]|\n(?:eq?|abla|u|ot)(?![a-z]))[^$]*\$")


def _check_formula(latex: str) -> str:
    latex = convert_to_ascii(latex) if re.search(r"[٠-٩۰-۹]", latex) else latex
    latex = " ".join(latex.split())
    try:
        parse_math(latex)
    except (MathSyntaxError, RecursionError) as error:
        raise ValueError(
            f"the formula {quote_text(latex)} cannot be typeset: {error}. Write \\$ for a dollar sign."
        ) from None
    return latex


def _parse_line(line: str) -> Paragraph:
    direction = find_direction(_FORMULA.sub("", line))
    nodes: list[Inline] = []
    literal, position = "", 0
    for match in (*_FORMULA.finditer(line), None):
        literal += line[position : match.start() if match else None]
        position = match.end() if match else position
        if match and not match["latex"]:
            literal += "$"
            continue
        nodes += [Text(_CONTROL_CHARACTER.sub(" ", literal), direction)] if literal else []
        nodes += [Math(_check_formula(match["latex"]))] if match else []
        literal = ""
    return Paragraph(tuple(nodes), direction=direction)


def parse_prose(text: str) -> Iterator[Block]:
    """Yield a paragraph for each line and each `$$…$$` formula. Raises ValueError for an invalid formula."""
    for index, part in enumerate(_DISPLAY_FORMULA.split(text)):
        if index % 2:
            yield DisplayMath(_check_formula(part))
        else:
            yield from (_parse_line(line.strip()) for line in re.split(r"\r?\n", part) if line.strip())


def parse_prose_translations(value: object) -> dict[str, str]:
    """Validate one text, which is stored under the key "", or a table of texts by language."""
    texts = {}
    for language, text in value.items() if isinstance(value, Mapping) else [("", value)]:
        if not isinstance(text, str | int) or isinstance(text, bool):
            raise ValueError("Give text, in quotes.")
        if len(str(text)) > MAX_PROSE_LENGTH:
            raise ValueError(f"The text is longer than {MAX_PROSE_LENGTH:,} characters. Shorten it.")
        if _LOST_BACKSLASH.search(str(text)):
            raise ValueError(
                "a formula has lost a backslash, which double quotes consume. Put the text in single quotes."
            )
        if list(parse_prose(str(text))):
            texts[fold_text(str(language))] = str(text)
    return texts


def build_prose(texts: Mapping[str, str], language: str) -> list[Block]:
    return list(parse_prose(texts.get(language) or texts.get("") or next(iter(texts.values()), "")))
