"""Join the PDFs of a document's chunks, with their tags and bookmarks."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pikepdf
from pikepdf import Name, NumberTree, Object, OutlineItem, Pdf

_INNER_TAGS = {"/Span", "/NonStruct", "/Div", "/Table", "/THead", "/TBody", "/TH", "/TD"}
_PARAGRAPH_TAGS = {"/TR", "/Caption"}


class Bookmark(NamedTuple):
    level: int
    title: str
    page_index: int
    top: float  # in points from the bottom of the page


def save_pdf(pdf: Pdf) -> bytes:
    """Save `pdf` with object streams, and with the same bytes for the same content."""
    mode = pikepdf.ObjectStreamMode.generate
    pdf.save(output := io.BytesIO(), object_stream_mode=mode, deterministic_id=True, fix_metadata_version=False)
    return output.getvalue()


def simplify_tags(data: bytes) -> bytes:
    """Tag each table row of a chunk as one paragraph. Joining holds about 3 kB of memory for each tag."""
    with Pdf.open(io.BytesIO(data)) as pdf:
        root = pdf.Root.StructTreeRoot
        parent_tree = NumberTree(root.ParentTree)

        def list_children(element: Object, owner: Object) -> Iterator[Object | int]:
            """List the children of `element` for its ancestor `owner`, with inner tags replaced by their content."""
            for child in element.K.as_list():
                if isinstance(child, int):
                    parent_tree[int(owner.Pg.StructParents)][child] = owner
                elif (tag := str(child.get(Name.S))) in _INNER_TAGS and Name.Pg in owner:
                    yield from list_children(child, owner)
                    continue
                elif Name.K in child:
                    child.S = Name.P if tag in _PARAGRAPH_TAGS else Name.Div if tag == "/Table" else child.S
                    child.P, child.K = owner, pikepdf.Array(list_children(child, child))
                yield child

        root.K[0].K = pikepdf.Array(list_children(root.K[0], root.K[0]))
        return save_pdf(pdf)


def _append_chunk(joined: Pdf, chunk: Pdf) -> None:
    root = joined.Root.StructTreeRoot
    parent_tree = NumberTree(root.ParentTree)
    key_offset = max(parent_tree.keys()) + 1
    for page in chunk.pages:
        page.obj.StructParents = int(page.obj.StructParents) + key_offset
        for annotation in page.obj.get(Name.Annots, ()):
            if Name.StructParent in annotation:
                annotation.StructParent = int(annotation.StructParent) + key_offset
    joined.add_pages_from(chunk, outlines="ignore")
    chunk_root = joined.copy_foreign(chunk.Root.StructTreeRoot)
    for key, parents in NumberTree(chunk_root.ParentTree).items():
        parent_tree[key + key_offset] = parents
    for element in chunk_root.K[0].K:
        element.P = root.K[0]
        root.K[0].K.append(element)


def _replace_outline(pdf: Pdf, bookmarks: Iterable[Bookmark]) -> None:
    with pdf.open_outline() as outline:
        outline.root.clear()
        ancestors = [(0, outline.root)]
        for level, title, page_index, top in bookmarks:
            while ancestors[-1][0] >= level:
                ancestors.pop()
            item = OutlineItem(title, pikepdf.Array([pdf.pages[page_index].obj, Name.XYZ, 0, top, 0]))
            ancestors[-1][1].append(item)
            ancestors.append((level, item.children))


def _stamp_footers(pdf: Pdf, footers: Pdf) -> None:
    for page, footer in zip(pdf.pages, footers.pages, strict=True):
        name = page.add_resource(pdf.copy_foreign(footer.as_form_xobject()), Name.XObject, Name(f"/Footer{page.index}"))
        page.contents_add(b"q\n", prepend=True)
        page.contents_add(f"\nQ /Artifact BMC {name} Do EMC".encode())


def join_chunks(chunks: Sequence[bytes], footers: bytes, bookmarks: Iterable[Bookmark]) -> bytes:
    """Join `chunks`, and draw each page of `footers` over the page with the same index."""
    joined, *others = (Pdf.open(io.BytesIO(chunk)) for chunk in chunks)
    for chunk in others:
        _append_chunk(joined, chunk)
    with Pdf.open(io.BytesIO(footers)) as footer_pdf:
        _stamp_footers(joined, footer_pdf)
        _replace_outline(joined, bookmarks)
        return save_pdf(joined)
