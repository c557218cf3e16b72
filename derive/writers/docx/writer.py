"""Write a document as a Word file, with native equations."""

import gc
import io

from derive.document.localizer import Localizer
from derive.document.nodes import Document
from derive.document.plain_text import extract_plain_text, remove_control_characters
from derive.document.style import Style
lazy from derive.writers.docx.body import BodyBuilder
lazy from derive.writers.docx.elements import parse_body
lazy from derive.writers.docx.template import open_template, read_user_template

_MAX_PROPERTY_LENGTH = 255


def check_requirements(style: Style) -> None:
    """Raise if `style.word_template` is not a Word file."""
    if style.word_template:
        read_user_template(style.word_template)


def write_document(document: Document, localizer: Localizer) -> bytes:
    gc.collect(1)  # python-docx's reference cycles keep megabytes of the previous document's XML, in few objects
    word = open_template(localizer.style, document.code)
    builder = BodyBuilder(word, document, localizer)
    body = parse_body([*builder.create_title_blocks(), *builder.create_blocks(document.blocks)])
    body.extend(word.element.xpath("w:body/w:sectPr"))
    word.element.replace(word.element.body, body)  # lxml takes quadratic time to move the children one by one
    properties = word.core_properties
    properties.title = remove_control_characters(extract_plain_text(document.title))[:_MAX_PROPERTY_LENGTH]
    properties.language, properties.keywords = localizer.language, document.code or ""
    output = io.BytesIO()
    word.save(output)
    return output.getvalue()
