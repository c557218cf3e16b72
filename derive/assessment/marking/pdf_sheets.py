"""Read the code and the form fields of a filled PDF sheet."""

import io
import re
from collections.abc import Mapping
from contextlib import closing
from hashlib import sha256
from typing import Any, NamedTuple

lazy import pikepdf
lazy import pypdfium2

from derive.assessment.class_store.manifest import SHEET_CODE_PATTERN
from derive.assessment.marking.records import IssueReason, clean_answer
from derive.assessment.marking.submission_files import SubmissionFile

_MAX_PAGE_COUNT = 100
_NOTE_SUBTYPES = ("/Ink", "/FreeText", "/Stamp")


class FilledSheet(NamedTuple):
    source: str
    issue_reason: IssueReason | None = None
    codes: tuple[str, ...] = ()  # every text that has the form of a sheet code
    fields: Mapping[str, str] = frozendict()
    language: str | None = None
    has_notes: bool = False
    content_digest: str = ""


def _get_inherited_text(dictionary: Any, key: str) -> str:
    """Return a string entry. A viewer may move a field's name and value from its widget to the parent."""
    value = dictionary.get(key) if key in dictionary or "/Parent" not in dictionary else dictionary.Parent.get(key)
    return str(value) if isinstance(value, pikepdf.String) else ""


def _extract_first_page_text(content: bytes) -> str:
    with closing(pypdfium2.PdfDocument(content)) as document:
        return str(document[0].get_textpage().get_text_range())


def _parse_pdf(file: SubmissionFile) -> FilledSheet:
    with pikepdf.open(io.BytesIO(file.content)) as pdf:
        pages: Any = pdf.pages[:_MAX_PAGE_COUNT]
        entries = [*page.obj.get("/Annots", ()) for page in pages]
        annotations = [entry for entry in entries if isinstance(entry, pikepdf.Dictionary)]
        fields: dict[str, str] = {}
        for widget in (annotation for annotation in annotations if annotation.get("/Subtype") == "/Widget"):
            name = _get_inherited_text(widget, "/T")
            fields[name] = clean_answer(_get_inherited_text(widget, "/V")) or fields.get(name, "")
        codes = re.findall(SHEET_CODE_PATTERN, str(pdf.docinfo.get("/Keywords", "")))
        return FilledSheet(
            file.source,
            # qpdf repairs a file that was cut short, and the part that it lost may hold the answers.
            None if b"%%EOF" in file.content[-2048:] or not pdf.get_warnings() else IssueReason.DAMAGED,
            tuple(codes or re.findall(SHEET_CODE_PATTERN, _extract_first_page_text(file.content))),
            fields,
            _get_inherited_text(pdf.Root, "/Lang") or None,
            any(annotation.get("/Subtype") in _NOTE_SUBTYPES for annotation in annotations),
        )


def read_pdf_sheet(file: SubmissionFile) -> FilledSheet:
    """Read `file`. A failure is returned as `issue_reason`, so that one file never stops a class."""
    if file.issue_reason:
        sheet = FilledSheet(file.source, file.issue_reason)
    elif b"%PDF" not in file.content[:1024]:
        is_named_pdf = file.source.lower().endswith(".pdf")
        sheet = FilledSheet(file.source, IssueReason.DAMAGED if is_named_pdf else IssueReason.NOT_A_SHEET)
    else:
        try:
            sheet = _parse_pdf(file)
        except Exception:  # a damaged PDF can raise any exception type, from either library
            sheet = FilledSheet(file.source, IssueReason.DAMAGED)
    return sheet._replace(content_digest=sha256(file.content).hexdigest()[:20])
