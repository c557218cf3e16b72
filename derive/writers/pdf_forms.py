"""Turn the answer fields of a PDF into named, tagged form widgets."""

from collections.abc import Iterator, Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name

from derive.document.localizer import Localizer
from derive.document.nodes import AnswerField, Direction, FieldKind
from derive.document.style import find_bundled_directory

_ADDRESS_PREFIX = "derive-field:"
_PRINT_FLAG = 4
_FIELD_FLAGS = {FieldKind.NUMBER: 1 << 22, FieldKind.WORDS: 0, FieldKind.PARAGRAPH: 1 << 12}  # no spell check; lines
_LEFT, _CENTER, _RIGHT = 0, 1, 2
# PDFium takes only Latin characters from an embedded font, unless its resource name is that of a symbol font.
# It reads the first font of an appearance string, and a viewer that executes the string ends with the last.
_FONT_NAMES = {Direction.LTR: ("/Answer",), Direction.RTL: ("/Wingdings3", "/Answer")}


def format_field_address(index: int) -> str:
    """Return the address of the link that stands for the field at `index`."""
    return f"{_ADDRESS_PREFIX}{index}"


def _iterate_annotations(pdf: pikepdf.Pdf) -> Iterator[tuple[pikepdf.Page, pikepdf.Object]]:
    return ((page, annotation) for page in pdf.pages for annotation in page.obj.get("/Annots", ()))


def configure_fields(pdf: pikepdf.Pdf, fields: Sequence[AnswerField], localizer: Localizer) -> None:
    """Give each widget that is named after one of `fields` its label, alignment and a font with Arabic glyphs."""
    fields_by_name = {field.name: field for field in fields}
    text_alignment = _RIGHT if localizer.direction is Direction.RTL else _LEFT
    font_names = _FONT_NAMES[localizer.direction]
    appearance = "".join(f"{name} 11 Tf " for name in font_names) + "0 g"
    widgets = []
    for page, widget in _iterate_annotations(pdf):
        if field := fields_by_name.get(str(widget.get("/T", ""))):
            widget.FT, widget.F, widget.Ff, widget.P = Name.Tx, _PRINT_FLAG, _FIELD_FLAGS[field.kind], page.obj
            widget.TU, widget.DA = field.label or field.name, appearance
            widget.Q = _CENTER if field.kind is FieldKind.NUMBER else text_alignment
            widgets.append(widget)
    with pikepdf.open(find_bundled_directory("templates") / "fonts" / "form-font.pdf") as font_pdf:
        fonts = Dictionary(dict.fromkeys(font_names, pdf.copy_foreign(font_pdf.pages[0].Resources.Font.Answer)))
    form = Dictionary(Fields=Array(widgets), DA=appearance, DR=Dictionary(Font=fonts))
    pdf.Root.AcroForm = pdf.make_indirect(form)


def convert_links_to_fields(pdf: pikepdf.Pdf, fields: Sequence[AnswerField], localizer: Localizer) -> None:
    """Replace each link to `format_field_address(index)` by a widget for `fields[index]`."""
    structure_elements = pikepdf.NumberTree(pdf.Root.StructTreeRoot.ParentTree)
    for _, annotation in _iterate_annotations(pdf):
        address = str(annotation.get("/A", Dictionary()).get("/URI", ""))
        if address.startswith(_ADDRESS_PREFIX):
            for key in annotation.keys() & {"/A", "/Contents", "/QuadPoints"}:
                del annotation[key]
            annotation.Subtype, annotation.T = Name.Widget, fields[int(address.removeprefix(_ADDRESS_PREFIX))].name
            structure_elements[int(annotation.StructParent)].S = Name.Form
    configure_fields(pdf, fields, localizer)
