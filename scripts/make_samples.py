"""Rebuild output/samples/ and the README's images in docs/images/.

python scripts/make_samples.py [ROOT]    writes under ROOT, which is the checkout by default
"""

import shutil
import sys
import tempfile
from pathlib import Path

import pymupdf

import derive

PROJECT_DIRECTORY = Path(__file__).resolve().parents[1]
EXAMPLES_DIRECTORY = PROJECT_DIRECTORY / "examples"
LANGUAGES = ("ar", "en")
SOLUTION_EXAMPLES = ("tutorial-and", "paper-backprop", "hopfield", "kohonen", "convolution", "attention")
ASSIGNMENT_EXAMPLES = {"homework": "homework-perceptron", "exam": "exam"}  # by the prefix of the samples' names
IMAGE_EXAMPLE = "tutorial-and"
IMAGE_MARGIN = 44  # points
IMAGE_STEP_COUNT = 2  # the README's commands must stay on its first screen


def write_assignment_samples(prefix: str, example: str, samples_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        derive.homework(EXAMPLES_DIRECTORY / f"{example}.toml", copies=1, seed=1, out=directory)
        for kind, subdirectory in (("sheet", "students"), ("key", "instructor/keys")):
            for language in LANGUAGES:
                path = Path(directory, subdirectory, f"A.{language}.pdf")
                shutil.copy(path, samples_directory / f"{prefix}-{kind}.{language}.pdf")


def write_steps_image(language: str, images_directory: Path) -> None:
    """Write the top of the first page of worked steps."""
    pdf = derive.solve(EXAMPLES_DIRECTORY / f"{IMAGE_EXAMPLE}.toml").render("pdf", language, sections="steps")
    page = pymupdf.open(stream=pdf)[0]
    filled_areas = (drawing["rect"] for drawing in page.get_drawings() if drawing["fill"])
    step_tops = sorted({area.y0 for area in filled_areas if area.width > page.rect.width / 2 and area.height > 10})
    clip = pymupdf.Rect(IMAGE_MARGIN, IMAGE_MARGIN, page.rect.width - IMAGE_MARGIN, step_tops[IMAGE_STEP_COUNT] - 2)
    image = page.get_pixmap(dpi=120, clip=clip).pil_image()
    image.quantize(64).save(images_directory / f"page.{language}.png", optimize=True)


def main(root_directory: Path) -> None:
    samples_directory, images_directory = root_directory / "output" / "samples", root_directory / "docs" / "images"
    for example in SOLUTION_EXAMPLES:
        derive.solve(EXAMPLES_DIRECTORY / f"{example}.toml").write(samples_directory, lang=LANGUAGES)
    for prefix, example in ASSIGNMENT_EXAMPLES.items():
        write_assignment_samples(prefix, example, samples_directory)
    images_directory.mkdir(parents=True, exist_ok=True)
    for language in LANGUAGES:
        write_steps_image(language, images_directory)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else PROJECT_DIRECTORY)
