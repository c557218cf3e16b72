"""Read the rows that a `[data]` or `[test]` table describes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from difflib import get_close_matches
from fractions import Fraction
from numbers import Integral
from pathlib import Path

from derive.engine.data_schema import DataSpec
from derive.engine.schema_fields import convert_to_list, create_key_error, parse_integer, suggest_name
from derive.errors import InputError
from derive.tabular.dataset import Dataset, ReadOptions, build_dataset, read_dataset
from derive.tabular.decimals import format_number
from derive.tabular.gap_refill import refill_gaps
from derive.tabular.gates import build_truth_table
from derive.tabular.matrix import Matrix
from derive.tabular.numbers import NumberError, fold_text, looks_numeric, parse_number

_INLINE_OPTIONS = ("target", "features", "categorical", "decimal", "missing", "split_digits")


def normalize_label(label: str) -> str:
    """Return the key that two spellings of a class share: 1 and 1.0, Mint and mint."""
    try:
        return format_number(parse_number(label))
    except NumberError:
        return fold_text(label)


def encode_labels(
    labels: Sequence[str], class_codes: Mapping[str, Iterable[Fraction | int]], table_name: str
) -> Matrix:
    """Return the whole-number code of each of `labels`. Raises InputError for a class that has none."""
    codes_by_key = {normalize_label(label): tuple(map(int, code)) for label, code in class_codes.items()}
    codes = {label: codes_by_key.get(normalize_label(label), ()) for label in dict.fromkeys(labels)}
    for label, code in codes.items():
        if not code:
            message = f'the class "{label}" is not in the training data. {suggest_name(label, class_codes)}'
            raise create_key_error((table_name,), message)
    return Matrix(tuple(codes[label] for label in labels))


def _parse_row_indices(rows: object, row_count: int) -> list[int]:
    """Parse the `rows` key: 10 is the first ten, and a list holds row numbers and ranges such as "51-60"."""
    if isinstance(rows, Integral):
        return list(range(parse_integer(rows, 1, row_count)))
    indices: list[int] = []
    for part in (part for item in convert_to_list(rows) for part in re.split("[,،]", str(item))):
        bounds = [parse_integer(bound, 1, row_count) for bound in re.split(r"-|–|\.\.|:", part, maxsplit=1)]
        if bounds[0] > bounds[-1]:
            raise ValueError(f'"{part}" runs backwards. Put the smaller number first.')
        indices += range(bounds[0] - 1, bounds[-1])
        if len(indices) > 2 * row_count + 1000:
            raise ValueError("The same rows are listed too often. Use more epochs instead.")
    return indices


def _check_class_names(class_names: tuple[str, ...], labels: list[str], table_name: str) -> None:
    """Reject a class that no row has if no named class occurs, or if it resembles a label that is not named."""
    present_keys, named_keys = set(map(normalize_label, labels)), set(map(normalize_label, class_names))
    unnamed_labels = [label for label in labels if normalize_label(label) not in named_keys][:100]
    unnamed_words = [fold_text(label) for label in unnamed_labels if not looks_numeric(label)]
    for name in class_names:
        key = normalize_label(name)
        if key in present_keys:
            continue
        is_abbreviation = len(key) > 2 and any(key in word for word in unnamed_words)
        if present_keys.isdisjoint(named_keys) or is_abbreviation or get_close_matches(key, unnamed_words, 1, 0.7):
            raise create_key_error(
                (table_name, "classes"), f'no row has "{name}". {suggest_name(name, unnamed_labels)}'
            )


def _select_rows(data: Dataset, spec: DataSpec, table_name: str) -> Dataset:
    if spec.rows is None and spec.classes is None:
        return data
    row_count = len(data.inputs)
    try:
        indices = list(range(row_count)) if spec.rows is None else _parse_row_indices(spec.rows, row_count)
    except ValueError as error:
        raise create_key_error((table_name, "rows"), str(error)) from None
    if spec.classes is not None:
        if data.labels is None:
            raise create_key_error((table_name, "classes"), "the data has no targets. Give them, or remove this key.")
        keys = {label: normalize_label(label) for label in dict.fromkeys(data.labels)}
        if table_name == "data":
            _check_class_names(spec.classes, list(keys), table_name)
        named_keys = set(map(normalize_label, spec.classes))
        indices = [index for index in indices if keys[data.labels[index]] in named_keys]
    if not indices:
        raise create_key_error((table_name,), "`rows` and `classes` leave no row. Widen one of them.")
    return data.take_rows(indices)


def _check_keys(spec: DataSpec, table_name: str) -> None:
    """Reject the keys that do not apply to the table's source."""
    sources = [key for key in ("gate", "file", "inputs") if getattr(spec, key) is not None]
    if len(sources) != 1:
        found = " and ".join(sources) or "none"
        raise create_key_error((table_name,), f"give exactly one of gate, file and inputs (found {found}).")
    if spec.bipolar and not spec.gate:
        raise create_key_error((table_name, "bipolar"), "this key applies to a gate only. Write −1 in the data itself.")
    if spec.input_count is not None and not spec.gate:
        raise create_key_error((table_name, "input_count"), "this key applies to a gate only. Remove it.")
    if spec.targets is not None and spec.inputs is None:
        message = "this key goes with `inputs`. For a file, choose a column with `target`."
        raise create_key_error((table_name, "targets"), message)
    for key in (field.name for field in fields(ReadOptions) if spec.file is None):
        if getattr(spec, key) is not None and (spec.gate or key not in _INLINE_OPTIONS):
            raise create_key_error((table_name, key), "this key says how to read a `file`. Remove it.")


def _read_source(spec: DataSpec, base_directory: Path, table_name: str, training: Dataset | None) -> Dataset:
    if spec.gate:
        try:
            return build_dataset(*build_truth_table(spec.gate, bool(spec.bipolar), spec.input_count))
        except ValueError as error:
            raise create_key_error((table_name, "input_count"), str(error)) from None
    options = ReadOptions(**{field.name: getattr(spec, field.name) for field in fields(ReadOptions)})
    try:
        if spec.file is not None:
            return read_dataset(base_directory / spec.file, options, training)
        return build_dataset(spec.inputs, spec.targets, options, training)
    except InputError as error:
        # The reader's key path names the option that resolves the error, relative to this table.
        if spec.file is not None:
            raise InputError(str(error), (table_name, *(error.key_path or ("file",)))) from None
        raise InputError(f"{table_name}: {error}", (table_name, *(error.key_path or ("inputs",)))) from None


def read_data(spec: DataSpec, base_directory: Path, table_name: str, training: Dataset | None = None) -> Dataset:
    """Read the rows of `spec`. With `training`, they take its columns, its word codings and its means."""
    _check_keys(spec, table_name)
    data = _read_source(spec, base_directory, table_name, training)
    if spec.names is not None:
        if len(spec.names) != data.inputs.width:
            raise create_key_error((table_name, "names"), f"give {data.inputs.width} names, one for each input.")
        data = replace(data, names=spec.names)
    selection = _select_rows(data, spec, table_name)
    return selection if training or selection is data else refill_gaps(selection, range(len(selection.inputs)))
