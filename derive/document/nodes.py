"""The format-neutral document tree. Sections build it, and each writer lays it out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Direction(StrEnum):
    LTR = "ltr"
    RTL = "rtl"


class Latex(str):
    """A formula in the subset of LaTeX that `math_parser` accepts, with ASCII digits and a decimal point."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    direction: Direction | None = None  # set for a user's text, which is isolated from its neighbours


@dataclass(frozen=True, slots=True)
class Math:
    """A formula or a signed number. It is always one left-to-right unit."""

    latex: str


@dataclass(frozen=True, slots=True)
class Strong:
    children: RichText


class FieldKind(StrEnum):
    NUMBER = "number"
    WORDS = "words"  # one line of text
    PARAGRAPH = "paragraph"  # a box for several lines; it stands alone in its Paragraph


@dataclass(frozen=True, slots=True)
class AnswerField:
    name: str  # of the PDF form field, and of the column in key.csv
    label: str  # for screen readers
    kind: FieldKind = FieldKind.NUMBER


type Inline = Text | Math | Strong | AnswerField
type RichText = tuple[Inline, ...]


@dataclass(frozen=True)
class Heading:
    text: RichText
    level: int = 2  # the document's title is level 1


class ParagraphStyle(StrEnum):
    BODY = "body"
    LEAD = "lead"  # stays on the page of the next block
    NOTE = "note"  # smaller type


@dataclass(frozen=True)
class Paragraph:
    text: RichText
    style: ParagraphStyle = ParagraphStyle.BODY
    direction: Direction | None = None  # set for a user's paragraph; None follows the document


@dataclass(frozen=True)
class DisplayMath:
    latex: str


class Cell(NamedTuple):
    content: RichText
    is_highlighted: bool = False
    column_span: int = 1


class TableStyle(StrEnum):
    DATA = "data"  # horizontal rules only
    GRID = "grid"  # every cell is ruled: filled answer tables
    FIELDS = "fields"  # a grid with room to write
    PROSE = "prose"  # the last column holds sentences


@dataclass(frozen=True)
class Table:
    header_rows: Sequence[Sequence[Cell]]  # with two rows, the first holds the headings of column groups
    body_rows: Sequence[Sequence[Cell]]
    column_widths: Sequence[float]  # in points
    caption: RichText = ()
    style: TableStyle = TableStyle.DATA
    is_mirrored: bool = True  # in a right-to-left document; false for a matrix, whose columns run left to right

    @property
    def width(self) -> float:
        return round(sum(self.column_widths), 1)


class EquationRow(NamedTuple):
    """One line of working, in LaTeX. Each part after the first is empty or begins with its relation sign."""

    left: str
    formula: str = ""
    substituted: str = ""
    result: str = ""
    is_highlighted: bool = False  # the line changed a parameter

    @property
    def latex(self) -> Latex:
        return Latex(" ".join(filter(None, self[:4])))


@dataclass(frozen=True)
class EquationGroup:
    """Lines that share a label. A remark stands before them, and may stand alone."""

    label: RichText = ()
    rows: Sequence[EquationRow] = ()
    remark: RichText = ()


@dataclass(frozen=True)
class EquationBlock:
    """One worked step."""

    groups: Sequence[EquationGroup]
    title: RichText = ()
    given: RichText = ()  # follows the title


class DefinitionStyle(StrEnum):
    PROSE = "prose"
    FORMULAS = "formulas"  # each description is one Math node
    IDENTITY = "identity"  # the name box of a sheet


@dataclass(frozen=True)
class DefinitionList:
    entries: Sequence[tuple[RichText, RichText]]
    style: DefinitionStyle = DefinitionStyle.PROSE


class Anchor(StrEnum):
    START = "start"  # the left end, in every language
    MIDDLE = "middle"
    END = "end"

    @property
    def alignment(self) -> str:
        """The name that CSS and Typst give it."""
        return {"start": "left", "middle": "center", "end": "right"}[self]

    @property
    def width_share(self) -> float:
        """The share of a label's width that lies to the left of the anchor."""
        return {"start": 0, "middle": 0.5, "end": 1}[self]


class PathShape(NamedTuple):
    data: str  # SVG path data, filled by the even-odd rule
    stroke: str | None  # colours are #rrggbb
    stroke_width: float
    fill: str | None
    dash: tuple[float, ...] = ()


class MathLabel(NamedTuple):
    """A formula in a figure, centred vertically on `y`."""

    x: float
    y: float
    latex: str
    font_size: float
    anchor: Anchor
    color: str


class TextLabel(NamedTuple):
    """Words in a figure, in a box of `width` that is centred on (x, y)."""

    x: float
    y: float
    width: float
    text: RichText
    anchor: Anchor = Anchor.MIDDLE

    @property
    def anchor_x(self) -> float:
        return self.x + (self.anchor.width_share - 0.5) * self.width


@dataclass(frozen=True)
class Figure:
    """A drawing, in points from its top left corner. It is never mirrored."""

    name: str  # unique in its document
    width: float
    height: float
    shapes: Sequence[PathShape | MathLabel]  # in painting order
    labels: Sequence[TextLabel]
    caption: RichText
    description: str  # for screen readers


class ImageFormat(StrEnum):
    PNG = "png"
    JPEG = "jpeg"
    SVG = "svg+xml"


@dataclass(frozen=True)
class Picture:
    """An instructor's image file. Writers keep its aspect ratio inside the given size, in points."""

    data: bytes
    image_format: ImageFormat
    description: str = ""
    max_width: float = 400
    max_height: float = 220


class PanelStyle(StrEnum):
    BOX = "box"
    RESULT = "result"  # a box that stands out
    ROW = "row"  # tables and figures side by side
    FRAMES = "frames"  # small figures side by side, aligned at the top
    KEEP = "keep"  # not split between pages
    COMPACT = "compact"  # smaller type and spacing


@dataclass(frozen=True)
class Panel:
    style: PanelStyle
    blocks: Sequence[Block]
    title: RichText = ()


@dataclass(frozen=True)
class WritingSpace:
    """Empty room for handwritten work."""

    height: float  # in points


@dataclass(frozen=True)
class PageBreak:
    pass


@dataclass(frozen=True)
class TableOfContents:
    """Lists the level 2 headings, with their pages where the format has pages."""

    title: RichText


type Block = (
    Heading
    | Paragraph
    | DisplayMath
    | Table
    | EquationBlock
    | DefinitionList
    | Figure
    | Picture
    | Panel
    | WritingSpace
    | PageBreak
    | TableOfContents
)


@dataclass(frozen=True)
class Document:
    title: RichText
    blocks: Sequence[Block]
    subtitle: RichText = ()  # stands above the title
    logo: Picture | None = None
    code: str | None = None  # identifies a student's sheet; it stands on every page and in the metadata


def walk_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield each block, and the blocks inside it."""
    for block in blocks:
        yield block
        if isinstance(block, Panel):
            yield from walk_blocks(block.blocks)


def list_sections(blocks: Iterable[Block]) -> list[Heading]:
    """List the headings that a TableOfContents shows."""
    return [block for block in walk_blocks(blocks) if isinstance(block, Heading) and block.level == 2]


def join_text(parts: Iterable[RichText | None], separator: str = " ") -> RichText:
    """Join the parts that are not empty."""
    return tuple(node for part in parts if part for node in (Text(separator), *part))[1:]


def join_sentences(*sentences: RichText | None) -> RichText:
    return join_text(sentences)
