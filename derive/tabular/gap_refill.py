"""Fill missing values again from the training rows alone, once those have been chosen."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm

from derive.errors import InputError
from derive.tabular.dataset import Dataset
from derive.tabular.input_coding import round_mean
from derive.tabular.matrix import Matrix
from derive.tabular.numbers import quote_text
from derive.tabular.preparation import CategoryFill, MeanFill


def _list_present_rows(data: Dataset, fill: MeanFill | CategoryFill, indices: Sequence[int]) -> list[tuple[int, ...]]:
    gap_lines = set(fill.line_numbers)
    rows = [data.inputs.numerators[index] for index in indices if data.line_numbers[index] not in gap_lines]
    if not rows:
        raise InputError(
            f"Column {quote_text(fill.column_name)} has no value in the training rows, and so no mean. "
            "Leave it out with features, or choose other rows.",
            ("data", "missing"),
        )
    return rows


def _restrict_fills[Fill: (MeanFill, CategoryFill)](fills: Sequence[Fill], line_numbers: set[int]) -> list[Fill]:
    return [
        replace(fill, line_numbers=kept_lines)
        for fill in fills
        if (kept_lines := tuple(line for line in fill.line_numbers if line in line_numbers))
    ]


def refill_gaps(data: Dataset, training_indices: Sequence[int]) -> Dataset:
    """Fill the gaps of all rows with the means and the most frequent words of the rows at `training_indices`."""
    preparation, line_numbers = data.preparation, set(data.line_numbers)
    if not preparation.mean_fills and not preparation.category_fills:
        return data
    mean_fills, category_fills = [], []
    values: list[tuple[tuple[int, ...], int, Fraction]] = []  # the line numbers, the input's index, and its value
    for fill in _restrict_fills(preparation.mean_fills, line_numbers):
        present_rows = _list_present_rows(data, fill, training_indices)
        total = Fraction(sum(row[fill.input_index] for row in present_rows), data.inputs.denominator)
        mean = round_mean(total / len(present_rows))
        mean_fills.append(replace(fill, total=total, value_count=len(present_rows), mean=mean))
        values.append((fill.line_numbers, fill.input_index, mean))
    for word_fill in _restrict_fills(preparation.category_fills, line_numbers):
        coding = next(
            coding
            for coding in preparation.word_codings
            if coding.column_name == word_fill.column_name and word_fill.category in coding.categories
        )
        mode_index = coding.find_mode_index(_list_present_rows(data, word_fill, training_indices))
        category_fills.append(replace(word_fill, category=coding.categories[mode_index]))
        code = enumerate(coding.get_code(mode_index), coding.first_input_index)
        values += [(word_fill.line_numbers, index, Fraction(digit)) for index, digit in code]
    preparation = replace(preparation, mean_fills=tuple(mean_fills), category_fills=tuple(category_fills))
    return replace(data, inputs=_replace_values(data, values), preparation=preparation)


def _replace_values(data: Dataset, values: Sequence[tuple[tuple[int, ...], int, Fraction]]) -> Matrix:
    denominator = lcm(data.inputs.denominator, *(value.denominator for _, _, value in values))
    factor = denominator // data.inputs.denominator
    rows = {
        line: [numerator * factor for numerator in row]
        for line, row in zip(data.line_numbers, data.inputs.numerators, strict=True)
    }
    for line_numbers, input_index, value in values:
        for line in line_numbers:
            rows[line][input_index] = int(value * denominator)
    return Matrix(tuple(tuple(rows[line]) for line in data.line_numbers), denominator)
