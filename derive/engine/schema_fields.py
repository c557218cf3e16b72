"""The value types of a problem file, and the base class that validates its tables."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from fractions import Fraction
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from derive import limits
from derive.errors import InputError, KeyPath
from derive.tabular.cell_keywords import parse_boolean
from derive.tabular.numbers import clean_text, fold_text, parse_number

_MAX_QUOTED_LENGTH = 60


def suggest_name(word: str, known_names: Iterable[str]) -> str:
    """Return a sentence that proposes the known name closest to `word`, or lists them all."""
    names = {fold_text(name): name for name in known_names}
    word = fold_text(word)
    anagrams = [name for name in names if sorted(name) == sorted(word)]
    last_parts = [name for name in names if word.endswith(f"_{name}")]  # "rate" for "learning_rate"
    matches = anagrams or get_close_matches(word, names, 1, 0.6) or last_parts
    return f'Did you mean "{names[matches[0]]}"?' if matches else f"Use one of: {', '.join(names.values())}."


def parse_choice[T: str](value: object, choices: Iterable[T]) -> T:
    """Return the member of `choices` that `value` spells, in any case and with spaces or underscores for hyphens."""
    word = fold_text(re.sub(r"[\s_]+", "-", str(value).strip()))
    for choice in choices:
        if choice.lower() in (word, word.replace("-", "")):
            return choice
    quoted = str(value)[:_MAX_QUOTED_LENGTH]
    raise ValueError(f'"{quoted}" is not known. {suggest_name(quoted, choices)}')


def validate_choice(choices: Iterable[str]) -> PlainValidator:
    return PlainValidator(lambda value: parse_choice(value, choices))


def parse_integer(value: object, minimum: int, maximum: int) -> int:
    number = parse_number(value)
    if number.denominator != 1 or not minimum <= number <= maximum:
        raise ValueError(f"{value} is not allowed. Give a whole number from {minimum:,} to {maximum:,}.")
    return int(number)


def validate_integer(minimum: int, maximum: int) -> PlainValidator:
    return PlainValidator(lambda value: parse_integer(value, minimum, maximum))


def validate_number(predicate: Callable[[Fraction], bool], requirement: str) -> PlainValidator:
    def check_number(value: object) -> Fraction:
        number = parse_number(value)
        if not predicate(number):
            raise ValueError(f"{value} is not allowed. It must be {requirement}.")
        return number

    return PlainValidator(check_number)


def parse_flag(value: object) -> bool:
    word = fold_text(str(value))
    truth = int(word) if word in ("0", "1") else parse_boolean(word)
    if truth is None:
        raise ValueError("Give true or false.")
    return bool(truth)


def parse_text(value: object) -> str:
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise ValueError("Give text, in quotes.")
    if len(str(value)) > limits.TEXT_LENGTH:
        raise ValueError(f"The text is longer than {limits.TEXT_LENGTH} characters. Shorten it.")
    return clean_text(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(value)))


def is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def convert_to_list(value: Any) -> list[Any]:
    """Convert a sequence or an array to a list, and any other value to a list of one."""
    if hasattr(value, "tolist") and hasattr(value, "dtype"):
        # As text, a 32-bit 0.1 stays one tenth.
        value = (value.astype(str) if value.dtype.kind == "f" else value).tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]


def convert_to_bounded_list(value: Any, max_length: int = limits.WEIGHTS) -> list[Any]:
    """Check the length first, because pydantic validates every entry of a list before it reports an error."""
    entries = convert_to_list(value)
    if len(entries) > max_length:
        raise ValueError(f"{len(entries):,} are given; the limit is {max_length:,}. Use fewer.")
    return entries


def convert_to_rows(value: object) -> list[Any]:
    """Convert a matrix to a list of rows. A flat list is one row."""
    rows = convert_to_list(value)
    rows = rows if rows and is_sequence(rows[0]) else [rows]
    convert_to_bounded_list([entry for row in rows for entry in convert_to_list(row)])
    return rows


def parse_translations(value: object) -> dict[str, str]:
    """Parse one text, which is stored under the key "", or a table of texts by language."""
    if isinstance(value, Mapping):
        return {fold_text(str(language)): parse_text(text) for language, text in value.items()}
    return {"": parse_text(value)}


def parse_bias(value: object) -> bool | tuple[Fraction, ...]:
    """Parse numbers, or a boolean that says whether there is a bias."""
    if isinstance(value, bool | str) and (truth := parse_boolean(str(value))) is not None:
        return bool(truth)
    if isinstance(value, str) and fold_text(value) == "none":
        return False
    return tuple(map(parse_number, convert_to_bounded_list(value)))


Number = Annotated[Fraction, PlainValidator(parse_number)]
Positive = Annotated[Fraction, validate_number(lambda number: number > 0, "greater than 0")]
NotNegative = Annotated[Fraction, validate_number(lambda number: number >= 0, "0 or more")]
Flag = Annotated[bool, PlainValidator(parse_flag)]
Text = Annotated[str, PlainValidator(parse_text)]
Translated = Annotated[dict[str, str], PlainValidator(parse_translations)]
Listed = BeforeValidator(lambda value: convert_to_bounded_list(value))
PerLayer = BeforeValidator(lambda value: convert_to_bounded_list(value, limits.LAYERS))
SingleLayer = BeforeValidator(lambda value: convert_to_bounded_list(value, 1))
Numbers = Annotated[tuple[Number, ...], Listed]
NumberRows = Annotated[tuple[Numbers, ...], BeforeValidator(convert_to_rows)]
Bias = Annotated[bool | tuple[Fraction, ...], PlainValidator(parse_bias)]
UnitCount = Annotated[int, validate_integer(1, limits.WEIGHTS)]
EpochCount = Annotated[int, validate_integer(1, limits.EPOCHS)]


def format_key_path(key_path: KeyPath) -> str:
    """Format a path as messages name it: "layer 1 weights, row 2, entry 1"."""
    text = ""
    for depth, part in enumerate(key_path):
        is_last = depth == len(key_path) - 1
        if isinstance(part, str):
            text += f" {part}"
        elif key_path[depth - 1] in ("layer", "question"):
            text += f" {part + 1}"
        else:
            text += f", {'entry' if is_last else 'row'} {part + 1}"
    return text.strip()


def create_key_error(key_path: KeyPath, message: str) -> InputError:
    """Create the error for an invalid key. The message is prefixed with the key's path."""
    return InputError(f"{format_key_path(key_path)}: {message}" if key_path else message, key_path)


def _list_annotation_types(annotation: Any) -> Iterator[Any]:
    yield get_origin(annotation) or annotation
    for argument in get_args(annotation):
        yield from _list_annotation_types(argument)


class Schema(BaseModel):
    """A TOML table that rejects unknown keys."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    @classmethod
    def list_tables(cls) -> Iterator[tuple[str, type[Schema], bool]]:
        """Yield the key and schema of each nested table, and whether it is an array of tables."""
        for key, field in cls.model_fields.items():
            types = list(_list_annotation_types(field.annotation))
            for candidate in types:
                if isinstance(candidate, type) and issubclass(candidate, Schema):
                    yield key, candidate, tuple in types

    @classmethod
    def _locate_key(cls, key: str) -> str | None:
        """Return a sentence that says which of this schema's tables takes `key`."""
        if key in cls.model_fields:
            return "It belongs at the top of the file, above every [heading]."
        for name, table, is_array in cls.list_tables():
            if key in table.model_fields:
                return f"It belongs under [[{name}]]." if is_array else f"It belongs under [{name}]."
        return None

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, keys: Any, info: ValidationInfo) -> Any:
        if isinstance(keys, cls):
            return keys
        if not isinstance(keys, Mapping):
            raise ValueError("This must be a table of keys, under a heading in square brackets.")
        for key in keys:
            if key not in cls.model_fields:
                name, root = str(key)[:_MAX_QUOTED_LENGTH], info.context or cls
                raise ValueError(
                    f'unknown key "{name}". {root._locate_key(name) or suggest_name(name, cls.model_fields)}'
                )
        return keys

    @classmethod
    def parse_keys(cls, keys: object, *parent_path: str | int) -> Self:
        """Validate the table `keys`, which is at `parent_path` in its file. Raises InputError."""
        try:
            return cls.model_validate(keys, context=None if parent_path else cls)
        except ValidationError as error:
            detail = error.errors()[0]
            message = "This key is required." if detail["type"] == "missing" else detail["msg"]
            raise create_key_error((*parent_path, *detail["loc"]), message.removeprefix("Value error, ")) from None
