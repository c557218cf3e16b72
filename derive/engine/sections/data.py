"""How the data was read, and the steps that turned its words and missing values into numbers."""

from collections.abc import Iterator, Sequence
from typing import Any

from derive.document.latex_values import elide_items, format_latex_number, format_vector
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Latex, Math, Paragraph, ParagraphStyle, RichText, Text, join_text
from derive.document.tables import CellContent, Column, build_tables
from derive.tabular.assumptions import Assumption
from derive.tabular.preparation import MeanFill, Preparation, WordCoding

_MAX_LISTED_COUNT = 12  # column names or line numbers in one sentence
_MAX_CODE_LENGTH = 8  # entries that are shown of a one-hot code
_MAX_CODED_COLUMN_COUNT = 40


def _format_elided_list(items: Sequence[object], localizer: Localizer) -> RichText:
    shown_items = elide_items(items, _MAX_LISTED_COUNT)
    return localizer.format_list([(Text("…"),) if item is None else item for item in shown_items])


def describe_assumptions(
    assumptions: Sequence[Assumption], localizer: Localizer, extra_parts: Sequence[RichText] = ()
) -> RichText:
    """Return the "Read as: …" sentence, or nothing if there are no assumptions and no `extra_parts`."""
    parts = [
        localizer.format_message(f"assumed.{assumption.kind}", values=_format_elided_list(assumption.values, localizer))
        for assumption in assumptions
    ]
    joined_parts = join_text([*parts, *extra_parts], localizer.catalog["language.semicolon"])
    return localizer.format_message("assumed.line", parts=joined_parts) if joined_parts else ()


def describe_input_names(symbols: Sequence[Latex], names: Sequence[str] | None, localizer: Localizer[Any]) -> RichText:
    """Say what each input stands for, or nothing if the data has no `names`."""
    meanings = [
        localizer.format_message("problem.name", symbol=pair[0], name=pair[1]) if pair else Latex(r"\ldots")
        for pair in elide_items(zip(symbols, names or (), strict=False), _MAX_LISTED_COUNT)
    ]
    return localizer.format_message("problem.names", names=meanings) if meanings else ()


def _describe_mean(fill: MeanFill, localizer: Localizer) -> RichText:
    relation = "=" if fill.mean * fill.value_count == fill.total else r"\approx"
    total, mean = format_latex_number(fill.total), format_latex_number(fill.mean)
    return localizer.format_message(
        "preparation.mean",
        column=fill.column_name,
        lines=_format_elided_list(fill.line_numbers, localizer),
        mean=(Math(rf"\frac{{{total}}}{{{fill.value_count}}} {relation} {mean}"),),
    )


def _describe_missing_values(preparation: Preparation, localizer: Localizer) -> Iterator[RichText]:
    if line_numbers := preparation.dropped_line_numbers:
        lines = _format_elided_list(line_numbers, localizer)
        key = "preparation.no_target" if preparation.drops_only_missing_targets else "preparation.dropped"
        yield localizer.format_message(key, count=len(line_numbers), lines=lines)
    for mean_fill in preparation.mean_fills:
        yield _describe_mean(mean_fill, localizer)
    for fill in preparation.category_fills:
        lines = _format_elided_list(fill.line_numbers, localizer)
        yield localizer.format_message("preparation.mode", column=fill.column_name, lines=lines, word=fill.category)


def _list_coding_rows(
    coding: WordCoding, input_symbols: Sequence[Latex], localizer: Localizer
) -> Iterator[tuple[CellContent, ...]]:
    """Yield the column, the category and its code, for each category. A long code names only its high input."""
    symbols = input_symbols[coding.first_input_index :][: coding.input_count]
    for index, category in enumerate(coding.categories):
        if coding.input_count > _MAX_CODE_LENGTH:
            inputs, code = symbols[index], Latex("1")
        else:
            inputs, code = format_vector(symbols), format_vector(map(str, coding.get_code(index)))
        column_name = localizer.format_user_text("" if index else coding.column_name)
        yield column_name, localizer.format_user_text(category), Latex(f"{inputs} = {code}")


def _build_coding_blocks(
    codings: Sequence[WordCoding], input_symbols: Sequence[Latex], localizer: Localizer
) -> list[Block]:
    sentence_keys = ["words"]
    sentence_keys += ["two_words"] * any(len(coding.categories) == 2 for coding in codings)
    sentence_keys += ["one_hot"] * any(len(coding.categories) != 2 for coding in codings)
    introduction = join_text(localizer.format_message(f"preparation.{key}") for key in sentence_keys)
    rows: list[tuple[CellContent, ...]] = []
    for coding in elide_items(codings, _MAX_CODED_COLUMN_COUNT):
        rows += _list_coding_rows(coding, input_symbols, localizer) if coding else [(Latex(r"\vdots"),) * 3]
    key_column, *columns = (
        Column(localizer.format_message(f"preparation.{key}"), cells)
        for key, cells in zip(("column", "word", "code"), zip(*rows, strict=True), strict=True)
    )
    return [Paragraph(introduction, ParagraphStyle.LEAD), *build_tables(key_column, columns)]


def build_preparation_blocks(
    preparation: Preparation, input_symbols: Sequence[Latex], localizer: Localizer
) -> list[Block]:
    """Build the steps for dropped rows, filled values and coded words. `input_symbols` has one for each input."""
    blocks: list[Block] = [Paragraph(sentence) for sentence in _describe_missing_values(preparation, localizer)]
    if preparation.word_codings:
        blocks += _build_coding_blocks(preparation.word_codings, input_symbols, localizer)
    return blocks
