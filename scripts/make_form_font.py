"""Build templates/fonts/form-font.pdf, which holds the font that PDF viewers use for typed answers.

    python scripts/make_form_font.py

A viewer finds a typed character's glyph by searching the font's ToUnicode map. A document's own fonts map only the
glyphs that it prints, so this subset of Amiri maps every character that a student is likely to type.
"""

import io
import struct
from pathlib import Path

import pikepdf
from fontTools import subset
from fontTools.ttLib import TTFont
from pikepdf import Dictionary, Name

FONT_DIRECTORY = Path(__file__).parent.parent / "templates" / "fonts"
CODE_RANGES = (
    (0x20, 0x7E),
    (0xA0, 0xFF),
    (0x60C, 0x60C),  # Arabic punctuation, letters, marks and digits
    (0x61B, 0x66C),
    (0x6F0, 0x6F9),
    (0x2013, 0x201D),
    (0x2212, 0x2212),
    (0xFE80, 0xFEFC),  # joined forms, for viewers that substitute them
)


def subset_font() -> TTFont:
    font = TTFont(FONT_DIRECTORY / "Amiri-Regular.ttf", recalcTimestamp=False)
    options = subset.Options(layout_features=[], hinting=False, notdef_outline=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=[code for first, last in CODE_RANGES for code in range(first, last + 1)])
    subsetter.subset(font)
    return font


def build_unicode_map(codes: list[int]) -> bytes:
    """Map the character identifiers 1, 2, … to `codes`."""
    entries = [f"<{index:04X}> <{code:04X}>" for index, code in enumerate(codes, 1)]
    chunks = [entries[start : start + 100] for start in range(0, len(entries), 100)]
    lines = [
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
        "1 begincodespacerange <0000> <FFFF> endcodespacerange",
        *("\n".join([f"{len(chunk)} beginbfchar", *chunk, "endbfchar"]) for chunk in chunks),
        "endcmap CMapName currentdict /CMap defineresource pop end end",
    ]
    return "\n".join(lines).encode()


def build_font_dictionary(pdf: pikepdf.Pdf, font: TTFont) -> Dictionary:
    codes, glyph_names = zip(*sorted(font.getBestCmap().items()), strict=True)
    font.save(font_file := io.BytesIO())
    name, head = Name("/DeriveForm"), font["head"]
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=name,
        Flags=4,
        FontBBox=[head.xMin, head.yMin, head.xMax, head.yMax],
        ItalicAngle=0,
        Ascent=980,
        Descent=-400,
        CapHeight=650,
        StemV=80,
        FontFile2=pdf.make_stream(font_file.getvalue(), Length1=font_file.tell()),
    )
    glyph_ids = [0, *map(font.getGlyphID, glyph_names)]
    descendant = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=name,
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        FontDescriptor=pdf.make_indirect(descriptor),
        CIDToGIDMap=pdf.make_stream(struct.pack(f">{len(glyph_ids)}H", *glyph_ids)),
        W=[1, [font["hmtx"][glyph_name][0] for glyph_name in glyph_names]],
    )
    return Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=name,
        Encoding=Name("/Identity-H"),
        DescendantFonts=[pdf.make_indirect(descendant)],
        ToUnicode=pdf.make_stream(build_unicode_map(list(codes))),
    )


def main() -> None:
    pdf = pikepdf.new()
    font = pdf.make_indirect(build_font_dictionary(pdf, subset_font()))
    pdf.add_blank_page().Resources = Dictionary(Font=Dictionary(Answer=font))
    pdf.save(FONT_DIRECTORY / "form-font.pdf", deterministic_id=True)


if __name__ == "__main__":
    main()
