"""Create WordprocessingML and Office Math elements as XML source, which is parsed once for a whole document."""

from collections.abc import Iterable
from html import escape
from typing import Any

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from derive.document.plain_text import remove_control_characters

type Element = str  # XML source; the empty string is no element

TWIPS_PER_POINT = 20


def create_element(tag: str, *children: Element | None, **attributes: object) -> Element:
    """Create `tag`, whose namespace the attributes share. Children that are None are omitted."""
    start = tag
    for name, value in attributes.items():
        start += f' {tag.partition(":")[0]}:{name}="{escape(str(value))}"'
    return f"<{start}>{''.join(filter(None, children))}</{tag}>"


def create_flag(tag: str, is_set: bool) -> Element:
    return f"<{tag}/>" if is_set else ""


def create_text_element(tag: str, text: str) -> Element:
    return f'<{tag} xml:space="preserve">{escape(remove_control_characters(text), quote=False)}</{tag}>'


def parse_body(elements: Iterable[Element]) -> Any:
    """Parse `elements` as the children of a python-docx `w:body`."""
    return parse_xml(f"<w:body {nsdecls('w', 'm')}>{''.join(elements)}</w:body>")
