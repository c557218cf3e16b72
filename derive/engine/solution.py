"""Compose the worked solution of any family from its sections."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, DefinitionList, Document, Heading, Panel, PanelStyle, RichText
from derive.engine.family import AnyFamily, Convention, Result, SectionName, SectionPart
from derive.engine.problem import Problem


def build_title(family: AnyFamily, problem: Problem, localizer: Localizer[Any]) -> RichText:
    return localizer.select_translation(problem.title) or family.build_default_title(problem, localizer)


def build_conventions_panel(conventions: Iterable[Convention], localizer: Localizer[Any]) -> Panel:
    entries = [(localizer.format_message(entry.term_key), entry.text) for entry in conventions if entry.text]
    return Panel(PanelStyle.BOX, [DefinitionList(entries)], localizer.format_message("heading.conventions"))


def _build_section(
    family: AnyFamily, name: SectionName, result: Result[Any], localizer: Localizer[Any]
) -> Iterator[Block | SectionPart]:
    problem = result.problem
    if name is SectionName.PROBLEM:
        yield Heading(localizer.format_message("heading.problem"))
        yield from family.build_statement(problem, localizer, False)
    elif name is SectionName.CONVENTIONS:
        rounding = localizer.format_message(f"conventions.{problem.arithmetic}", decimals=problem.decimals)
        conventions = [*family.list_conventions(problem, localizer), Convention("term.numbers", rounding)]
        yield build_conventions_panel(conventions, localizer)
    else:
        yield from family.build_section(name, result, localizer)


def build_solution(
    family: AnyFamily, result: Result[Any], localizer: Localizer[Any], sections: Collection[SectionName] = SectionName
) -> Document:
    localizer = localizer.replace_notation(family.create_notation(result.problem))
    if SectionName.STEPS in sections:
        family.check_document_size(result.problem, result)
    blocks: list[Block] = []
    for item in (*_build_section(family, name, result, localizer) for name in SectionName if name in sections):
        if not isinstance(item, SectionPart):
            blocks.append(item)
        elif item.name in sections:
            blocks += item.blocks
    return Document(build_title(family, result.problem, localizer), blocks, localizer.format_message("title.solution"))
