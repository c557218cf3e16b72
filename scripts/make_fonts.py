"""Build Derive Math from STIX Two Math, with the WOFF2 copies that HTML pages embed.

    python scripts/make_fonts.py

In Derive Math plain letters are drawn as maths italics and the Unicode sub- and superscripts as
small letters, so a whole formula is one text node: quick to lay out, and searchable.
"""

import string
import unicodedata
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

from derive.document.math_parser import ATOMS
from derive.document.plain_text import SUBSCRIPTS, SUPERSCRIPTS

FONTS = Path(__file__).parent.parent / "templates" / "fonts"
GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
SYMBOLS = (
    string.punctuation + " \u00a0½√ˆ˜¯˙" + "".join(atom.text for atom in ATOMS.values() if not atom.text.isspace())
)
SCRIPT_SCALE, SUBSCRIPT_RISE, SUPERSCRIPT_RISE = 0.7, -215, 410
BLANK_WIDTHS = {"\u200e": 0, "\u2060": 0, "\u202c": 0, "\u202d": 0, "\u202f": 167}


def find_source_character(character: str, bold: bool) -> str:
    """Return the character of STIX Two Math that draws `character`."""
    name = unicodedata.name(character)
    if character in string.digits and bold:
        return unicodedata.lookup(f"MATHEMATICAL BOLD {name}")
    if character not in string.ascii_letters + GREEK:
        return character
    if character == "h" and not bold:
        return "ℎ"
    letter = name.replace("LATIN ", "").replace("GREEK ", "").replace("LETTER ", "")
    return unicodedata.lookup(f"MATHEMATICAL {'BOLD ' if bold else ''}ITALIC {letter}")


def format_glyph_name(character: str) -> str:
    return f"uni{ord(character):04X}"


def build_font(source: TTFont, style: str) -> None:
    outlines, cmap = source.getGlyphSet(), source.getBestCmap()
    plan = {c: (c, 1.0, 0) for c in string.ascii_letters + string.digits + GREEK + SYMBOLS}
    plan |= {small: (c, SCRIPT_SCALE, SUBSCRIPT_RISE) for c, small in SUBSCRIPTS.items()}
    plan |= {small: (c, SCRIPT_SCALE, SUPERSCRIPT_RISE) for c, small in SUPERSCRIPTS.items()}
    glyphs, widths = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": (500, 0)}
    for character, (drawn, scale, rise) in plan.items():
        original = outlines[cmap[ord(find_source_character(drawn, style == "Bold"))]]
        recording, pen = DecomposingRecordingPen(outlines), TTGlyphPen(None)
        original.draw(recording)
        recording.replay(TransformPen(Cu2QuPen(pen, 1, reverse_direction=True), (scale, 0, 0, scale, 0, rise)))
        glyph = glyphs[format_glyph_name(character)] = pen.glyph()
        glyph.recalcBounds(None)
        # An italic letter leans out of its box; TeX adds the same correction.
        width = max(round(original.width * scale), glyph.xMax if drawn.isalpha() else 0)
        widths[format_glyph_name(character)] = (width, glyph.xMin)
    for blank, width in BLANK_WIDTHS.items():
        glyphs[format_glyph_name(blank)], widths[format_glyph_name(blank)] = TTGlyphPen(None).glyph(), (width, 0)
    font = FontBuilder(1000, isTTF=True)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({int(name[3:], 16): name for name in glyphs if name != ".notdef"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(widths)
    font.setupHorizontalHeader(ascent=762, descent=-238)
    font.setupNameTable(
        {
            "copyright": source["name"].getDebugName(0),
            "familyName": "Derive Math",
            "styleName": style,
            "fullName": f"Derive Math {style}",
            "psName": f"DeriveMath-{style}",
            "licenseDescription": "SIL Open Font License 1.1. Made from STIX Two Math.",
        }
    )
    weight = 700 if style == "Bold" else 400
    font.setupOS2(
        sTypoAscender=762,
        sTypoDescender=-238,
        usWinAscent=950,
        usWinDescent=350,
        usWeightClass=weight,
        fsType=0,
    )
    font.setupPost()
    font.save(FONTS / f"DeriveMath-{style}.ttf")


def main() -> None:
    for style in ("Regular", "Bold"):
        build_font(TTFont(FONTS / "STIXTwoMath-Regular.otf"), style)
    for path in FONTS.glob("DeriveMath-*.ttf"):
        font = TTFont(path)
        font.flavor = "woff2"
        font.save(path.with_suffix(".woff2"))


if __name__ == "__main__":
    main()
