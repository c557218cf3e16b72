"""Join PDFs into one for the printer. Pages are copied, not laid out again."""

import io
from collections.abc import Iterable
from pathlib import Path

lazy import pikepdf

from derive.errors import DeriveError


def merge_pdfs(parts: Iterable[tuple[str, Path]], title: str, language: str, is_duplex: bool) -> bytes:
    """Join `parts`, each with its bookmark label. With `is_duplex` each part starts on an odd page."""
    merged = pikepdf.new()
    page_count = 0
    with merged.open_outline() as outline:
        for label, path in parts:
            outline.root.append(pikepdf.OutlineItem(label, page_count))
            try:
                with pikepdf.open(path, attempt_recovery=False) as part:
                    for page in part.pages:
                        # Fields of one name would become one field, and paper has no use for them.
                        for key in page.obj.keys() & {"/Annots", "/StructParents"}:
                            del page[key]
                    merged.pages.extend(part.pages)
                    page_count += len(part.pages)
                    page_box = pikepdf.Rectangle(part.pages[-1].mediabox)
            except pikepdf.PdfError:
                raise DeriveError(f"{path} is damaged. Delete it and run again, to have it made anew.") from None
            if is_duplex and page_count % 2:
                merged.add_blank_page(page_size=(page_box.width, page_box.height))
                page_count += 1
    merged.docinfo["/Title"], merged.Root.Lang = title, language
    merged.save(buffer := io.BytesIO(), min_version="1.7", deterministic_id=True)
    return buffer.getvalue()
