"""Typst string literals, the only form in which text enters the generated source."""

from derive.writers.text_templates import UNPRINTABLE_CHARACTERS

_ESCAPES = UNPRINTABLE_CHARACTERS | {ord("\\"): "\\\\", ord('"'): '\\"', ord("\t"): " "}
_ESCAPES |= dict.fromkeys(map(ord, "\n\x0b\x0c\x85\u2028\u2029"), "\\n")


def quote_string(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
