"""Catalog messages as rich text, in one language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, Final

from derive.document.catalog import load_catalog
from derive.document.digits import DigitFormat
from derive.document.latex_values import format_latex_number
from derive.document.math_parser import MathSyntaxError, parse_math
from derive.document.nodes import Direction, Inline, Latex, Math, RichText, Strong, Text, join_text
from derive.document.notation import Notation
from derive.document.plain_text import extract_plain_text, find_direction
from derive.document.style import Style
from derive.errors import InputError

_MESSAGE_PART = re.compile(r"\$(?P<latex>[^$]+)\$|\{(?P<name>\w+)(?::(?P<form>\w+))?\}|\*\*(?P<strong>[^*]+)\*\*")
_FORMULA_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Localizer[N: Notation = Notation]:
    """Formats messages in `language`. Formulas in them use the symbols of `notation`."""

    def __init__(self, language: str, style: Style, notation: N | None = None) -> None:
        self.language, self.style = language, style
        default_notation: Any = Notation()
        self.notation: Final[N] = notation or default_notation
        self.catalog = load_catalog(language, style)
        self.direction = Direction(self.catalog["language.direction"])
        self.digit_format = DigitFormat.from_style(style, self.catalog)

    def replace_notation[M: Notation](self, notation: M) -> Localizer[M]:
        return Localizer(self.language, self.style, notation)

    def has_message(self, key: str) -> bool:
        return key in self.catalog.entries

    def format_user_text(self, text: str) -> RichText:
        """Wrap what a user wrote. It is never parsed, and keeps its own direction and digits."""
        return (Text(text, find_direction(text) or Direction.LTR),) if text else ()

    def select_translation(self, texts: Mapping[str, str]) -> RichText:
        """Choose among a user's texts by language. The key "" serves every language."""
        return self.format_user_text(texts.get(self.language) or texts.get("") or next(iter(texts.values()), ""))

    def format_list(self, items: Sequence[object]) -> RichText:
        """Format "a, b and c"."""
        parts = list(filter(None, map(self._format_argument, items)))
        if not self.catalog["language.repeats_and"] and len(parts) > 2:
            parts = [join_text(parts[:-1], self.catalog["language.comma"]), parts[-1]]
        return tuple(node for part in parts for node in (self._format_conjunction(part[0]), *part))[1:]

    def _format_conjunction(self, following: Inline) -> Text:
        """Format "and". The Arabic prefix gets a space before left-to-right content, whose end it would touch."""
        conjunction = self.catalog["language.and"]
        is_left_to_right = isinstance(following, Math) or (
            isinstance(following, Text) and following.direction is Direction.LTR
        )
        return Text(conjunction + "\N{NO-BREAK SPACE}" * (is_left_to_right and not conjunction.endswith(" ")))

    def _format_count(self, count: int, form: str) -> str:
        if self.has_message(f"ordinal.{form}.words"):
            words = self.catalog[f"ordinal.{form}.words"]
            phrase = words[count - 1] if 0 < count <= len(words) else self.catalog[f"ordinal.{form}.other"]
        else:
            phrase = self.catalog.get_counted_noun(form, count)
        return str(phrase).replace("#", str(count))

    def _format_argument(self, argument: object, form: str | None = None) -> RichText:
        match argument:
            case tuple():
                return argument
            case list():
                return self.format_list(argument)
            case Latex():
                return (Math(argument),)
            case int() if form or argument >= 0:
                text = self._format_count(argument, form) if form else str(argument)
                return (Text(self.digit_format.localize_digits(text)),)
            case int() | Fraction() | float():
                return (Math(format_latex_number(argument)),)
        return self.format_user_text(str(argument))

    def _fill_formula(self, latex: str, arguments: Mapping[str, object]) -> Math:
        def replace_placeholder(match: re.Match[str]) -> str:
            argument = arguments.get(match[1], self.notation.get_sentence_symbol(match[1]))
            if isinstance(argument, int | Fraction | float):
                argument = format_latex_number(argument)
            if not isinstance(argument, Latex):
                return match[0]
            return f"{{{argument}}}" if latex[: match.start()].endswith(("_", "^")) else argument

        filled_latex = _FORMULA_PLACEHOLDER.sub(replace_placeholder, latex)
        parse_math(filled_latex)
        return Math(filled_latex)

    def _fill_message(self, key: str, message: str, arguments: Mapping[str, object]) -> Iterator[Inline]:
        position = 0
        for match in _MESSAGE_PART.finditer(message):
            if match.start() > position:
                yield Text(self.digit_format.localize_digits(message[position : match.start()]))
            position = match.end()
            if match["latex"]:
                yield self._fill_formula(match["latex"], arguments)
            elif match["strong"]:
                yield Strong(tuple(self._fill_message(key, match["strong"], arguments)))
            elif match["name"] in arguments:
                yield from self._format_argument(arguments[match["name"]], match["form"])
            else:
                valid_names = ", ".join(arguments) or "none"
                raise self._create_error(key, f"has an invalid placeholder {{{match['name']}}}. Valid: {valid_names}")
        if position < len(message):
            yield Text(self.digit_format.localize_digits(message[position:]))

    def _create_error(self, key: str, description: str) -> InputError:
        return InputError(f"locales/{self.language}.toml: message `{key}` {description}.")

    def format_message(self, key: str, /, **arguments: object) -> RichText:
        """Format the message `key`. `{name}` takes an argument, `{name:form}` counts or ranks it, `$…$` is a formula.

        An argument is RichText (a tuple), Latex, a number, a user's text (a str), or a list of these.
        """
        message = self.catalog[key]
        if not isinstance(message, str):
            raise self._create_error(key, "is not a string")
        try:
            return tuple(self._fill_message(key, message, arguments))
        except MathSyntaxError as error:
            raise self._create_error(key, f"has an invalid formula: {error}") from None

    def format_plain_message(self, key: str, /, **arguments: object) -> str:
        return extract_plain_text(self.format_message(key, **arguments))
