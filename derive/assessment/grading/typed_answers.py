"""Parse answers and marks as people type them into a cell."""

import re
from fractions import Fraction

from derive.tabular.numbers import NumberError, clean_text, convert_to_ascii, fold_text, parse_number

_MAX_CELL_LENGTH = 500
_SUPERSCRIPT_EXPONENT = re.compile("[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SUPERSCRIPTS = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "-+0123456789")
_VULGAR_FRACTIONS = str.maketrans(
    {"½": " 1/2", "⅓": " 1/3", "⅔": " 2/3", "¼": " 1/4", "¾": " 3/4", "⅕": " 1/5", "⅛": " 1/8"}
)
_POWER_OF_TEN = re.compile(r" ?(?:[*x×·⋅] ?10 ?(?:\^|\*\*)|e) ?[({]? ?([-+]?) ?(\d+) ?[)}]?$", re.IGNORECASE)
_MIXED_NUMBER = re.compile(r"([-+]?) ?(\d{1,9})? (\d{1,9}) ?/ ?([1-9]\d{0,8})", re.ASCII)
_GROUPED_DECIMALS = re.compile(r"[.,](?:\d{3} )+\d{1,3}(?!\d)")
_GROUPED_INTEGER = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+")
# (0.5) is excluded: it is also how a spreadsheet can show −0.5.
_BRACKETED = re.compile(r"(?!\( ?[\d.,]*[1-9][\d.,]* ?\))([-+]?) ?[(\[] ?(.+?) ?[)\]]")
_DITTO_MARK = re.compile(r"""["'`´‘’“”„〃″′«»]{1,4}|[-–—−ـ_]{1,4}|/{2}|,,|={1,2}|[↓↑]|-?(?:"|\|\||//)-?""")
_DITTO_WORDS = frozenset(
    map(
        fold_text,
        [
            *("same", "the same", "same as above", "same as before", "as above", "as before", "ditto", "idem"),
            *("unchanged", "no change", "no update", "nc", "n/c"),
            *("نفسه", "نفسها", "نفس", "نفس القيمة", "القيمة نفسها", "نفس السابق", "كما هو", "كما هي", "كالسابق"),
            *("كما سبق", "ثابت", "ثابتة", "لا تغيير", "لا يتغير", "لم يتغير", "لم تتغير", "بدون تغيير", "دون تغيير"),
            "بلا تغيير",
        ],
    )
)


def parse_typed_number(text: str, is_integer: bool = False) -> Fraction | None:
    """Parse the number in a cell, or return None. Working may precede an = sign.

    A lone comma is a decimal mark, except that it groups thousands in a cell that `is_integer`.
    """
    plain = convert_to_ascii(clean_text(text[-_MAX_CELL_LENGTH:])).translate(_VULGAR_FRACTIONS)
    plain = _SUPERSCRIPT_EXPONENT.sub(lambda match: "^" + match[0].translate(_SUPERSCRIPTS), plain)
    plain = " ".join(re.split("[=≈]", plain)[-1].lstrip("'~ ").rstrip(".… ").split())
    if match := _BRACKETED.fullmatch(plain):
        plain = match[1] + match[2]
    if plain.endswith("-"):  # typed from right to left
        plain = "-" + plain[:-1]
    if is_integer and _GROUPED_INTEGER.fullmatch(plain):
        plain = plain.replace(",", "")
    if match := _MIXED_NUMBER.fullmatch(plain):
        magnitude = int(match[2] or 0) + Fraction(int(match[3]), int(match[4]))
        return -magnitude if match[1] == "-" else magnitude
    plain = _POWER_OF_TEN.sub(r"e\1\2", _GROUPED_DECIMALS.sub(lambda match: match[0].replace(" ", ""), plain))
    try:
        return parse_number(plain, decimal_comma="," in plain and "." not in plain)
    except NumberError:
        return None


def parse_bracketed_magnitude(text: str) -> Fraction | None:
    """Parse the number in "(0.5)", whose sign is ambiguous, or return None."""
    match = re.fullmatch(r"\(([^()]+)\)", clean_text(text))
    return parse_typed_number(match[1]) if match else None


def is_ditto(text: str) -> bool:
    """Test whether a cell says that its value is unchanged: a ditto mark, a dash, or words such as "same"."""
    folded = fold_text(text).rstrip(".")
    return folded in _DITTO_WORDS or _DITTO_MARK.fullmatch(clean_text(text).replace(" ", "")) is not None
