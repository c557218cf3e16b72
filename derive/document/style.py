"""The options that change how documents look, and the directories that templates are read from."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from derive.errors import InputError


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"
    SLIDE = "slide"


class Digits(StrEnum):
    WESTERN = "western"
    ARABIC = "arabic"  # Arabic-Indic, in a language that has them
    COMMA = "comma"  # 0,5


class PdfEngine(StrEnum):
    TYPST = "typst"
    WEASYPRINT = "weasyprint"


def parse_choices[T: str](words: str | Iterable[str], choices: Iterable[T], option: str) -> list[T]:
    """Parse a list such as "pdf,html" into distinct members of `choices`."""
    by_name = {str(choice): choice for choice in choices}
    names = [word.strip().lower() for word in (words.split(",") if isinstance(words, str) else words)]
    for name in names or [""]:
        if name not in by_name:
            raise InputError(f'{option}: "{name}" is not known. Use one or more of: {", ".join(by_name)}.')
    return [by_name[name] for name in dict.fromkeys(names)]


def find_bundled_directory(name: str) -> Path:
    """A wheel has `templates` and `examples` inside the package; a checkout has them beside it."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


@dataclass(frozen=True)
class Style:
    """The enum options may be given as their strings."""

    paper: Paper = Paper.A4
    digits: Digits = Digits.WESTERN
    templates: Path | None = None  # its files replace the bundled ones
    word_template: Path | None = None  # a Word file whose styles, page and headers are used
    pdf_engine: PdfEngine | None = None  # None selects WeasyPrint if `templates` has HTML or CSS, else Typst

    def __post_init__(self) -> None:
        for option, choices in (("paper", Paper), ("digits", Digits), ("pdf_engine", PdfEngine)):
            if (value := getattr(self, option)) in choices:
                object.__setattr__(self, option, choices(value))
            elif value is not None or choices is not PdfEngine:
                raise InputError(f'{option}: "{value}" is not known. Use one of: {", ".join(choices)}.')
        if self.templates and not Path(self.templates).is_dir():
            raise InputError(f"templates: {self.templates} is not a directory. Check its name.")
        if self.word_template and not Path(self.word_template).is_file():
            raise InputError(f"word-template: {self.word_template} is not a file. Check its name.")

    @property
    def directories(self) -> tuple[Path, ...]:
        """The template directories, the user's first."""
        return (*([Path(self.templates)] if self.templates else []), find_bundled_directory("templates"))

    def find_asset(self, name: str) -> Path | None:
        """Return the file `name` if it is inside one of the template directories."""
        for directory in self.directories:
            path = (directory / name).resolve()
            if path.is_relative_to(directory.resolve()) and path.is_file():
                return path
        return None
