"""The schema of a table of examples."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from derive import limits
from derive.engine.schema_fields import (
    Flag,
    Listed,
    Number,
    Schema,
    Text,
    parse_text,
    validate_choice,
    validate_integer,
    validate_number,
)
from derive.tabular.gates import GATES, MAX_INPUT_COUNT
from derive.tabular.numbers import DecimalSeparator
from derive.tabular.preparation import MissingPolicy

Columns = Annotated[
    tuple[Annotated[str | int, PlainValidator(lambda value: value if type(value) is int else parse_text(value))], ...],
    Listed,
]


class ScalingMethod(StrEnum):
    NONE = "none"
    MAX = "max"
    MIN_MAX = "min-max"
    STANDARD = "standard"


class DataSpec(Schema):
    """The keys of `[data]` and `[test]`. None means that a key was omitted."""

    gate: Annotated[str, validate_choice(GATES)] | None = Field(None, description="A logic gate's truth table.")
    input_count: Annotated[int, validate_integer(1, MAX_INPUT_COUNT)] | None = Field(
        None, description="The number of the gate's inputs."
    )
    bipolar: Flag | None = Field(None, description="Write the gate's truth table with −1 in place of 0.")
    file: Annotated[str, PlainValidator(str)] | None = Field(None, description="The path of a data file.")
    inputs: Any = Field(None, description="The inputs, one list for each row.")
    targets: Any = Field(None, description="The target of each row of `inputs`.")
    name: Text | None = Field(None, description="The data set's name in the document.")
    names: Annotated[tuple[Text, ...], Listed] | None = Field(None, description="A name for each input.")
    target: Columns | None = Field(None, description="The target columns, by heading or by number from 1.")
    features: Columns | None = Field(None, description="The input columns, by heading or by number from 1.")
    categorical: Columns | None = Field(None, description="Input columns to code as categories, even numeric ones.")
    classes: Annotated[tuple[Text, ...], Listed] | None = Field(
        None, description="The classes to keep, from the low class to the high one."
    )
    rows: Any = Field(None, description="The rows to keep: a count, or row numbers and ranges such as 51-60.")
    missing: Annotated[MissingPolicy, validate_choice(MissingPolicy)] | None = Field(
        None, description="For missing values: refuse the data, drop their rows, or fill in the column's mean."
    )
    shuffle: Flag | None = Field(None, description="Train on the rows in a seeded random order.")
    scale: Annotated[ScalingMethod, validate_choice(ScalingMethod)] | None = Field(
        None, description="How the inputs are scaled."
    )
    share: Annotated[Number, validate_number(lambda share: 0 < share < 1, "between 0 and 1")] | None = Field(
        None, description="The share of the training rows that is held out for testing."
    )
    header: Flag | None = Field(None, description="Whether the first row names the columns.")
    transpose: Flag | None = Field(None, description="Whether each column of the file is one example.")
    split_digits: Flag | None = Field(None, description="Whether each digit of a cell such as 0110 is one input.")
    encoding: Text | None = Field(None, description="The file's text encoding, such as windows-1256.")
    sheet: Text | None = Field(None, description="The workbook's sheet, or the variable of a MATLAB or NumPy file.")
    delimiter: str | None = Field(None, description="The character between cells, or tab or space.")
    decimal: Annotated[DecimalSeparator, validate_choice(DecimalSeparator)] | None = Field(
        None, description="The file's decimal separator."
    )
    skip: Annotated[int, validate_integer(0, limits.ROWS)] | None = Field(
        None, description="The number of lines above the table."
    )
