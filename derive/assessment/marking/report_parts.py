"""The blocks that the class report and the gradebook share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from statistics import mean, median

from derive.assessment.class_store.manifest import ClassManifest
from derive.assessment.questions.protocol import UNEXPLAINED_CAUSE
from derive.document.canvas import BLUE
from derive.document.latex_values import format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import Cell, Figure, Math, RichText, Table, TableStyle
from derive.document.plot import Margins, Plot, list_ticks
from derive.tabular.decimals import round_decimals

_BIN_COUNT = 10
_MAX_LISTED_IDS = 60


def format_number_text(number: Fraction | int, decimals: int = 2) -> RichText:
    return (Math(format_latex_number(round_decimals(Fraction(number), decimals))),)


def format_id_list(student_ids: Sequence[str], localizer: Localizer) -> RichText:
    return localizer.format_list([*student_ids[:_MAX_LISTED_IDS], *["…"] * (len(student_ids) > _MAX_LISTED_IDS)])


def describe_cause(cause: str, localizer: Localizer) -> RichText:
    if cause == UNEXPLAINED_CAUSE:
        return localizer.format_message("report.unexplained")
    key = f"mistake.{cause}"
    return localizer.format_message(key) if localizer.has_message(key) else localizer.format_user_text(cause)


def list_question_titles(manifest: ClassManifest, localizer: Localizer) -> list[RichText]:
    return [
        localizer.select_translation(record.title)
        or assigned.load_question().build_title(localizer)
        or localizer.format_message("report.written_question")
        for record, assigned in zip(manifest.questions, manifest.list_questions(manifest.students[0]), strict=True)
    ]


def compute_statistics(marks: Sequence[Fraction]) -> dict[str, Fraction]:
    statistics = {"mean": mean(marks), "median": median(marks), "lowest": min(marks), "highest": max(marks)}
    return {name: round_decimals(value, 2) for name, value in statistics.items()}


def build_prose_table(widths: Mapping[str, float], rows: Iterable[Sequence[RichText]], localizer: Localizer) -> Table:
    """Build a table whose last column holds sentences. `widths` is in points, by the key of `column.<key>`."""
    header = [Cell(localizer.format_message(f"column.{key}")) for key in widths]
    return Table([header], [list(map(Cell, row)) for row in rows], list(widths.values()), style=TableStyle.PROSE)


def draw_histogram(marks: Sequence[Fraction], out_of: Fraction, localizer: Localizer) -> Figure:
    counts = Counter(min(_BIN_COUNT - 1, int(_BIN_COUNT * mark / out_of)) for mark in marks)
    y_interval, bin_width = (0, max(counts.values()) * 1.15), float(out_of) / _BIN_COUNT
    plot = Plot((330, 160), (0, float(out_of)), y_interval, Margins(30, 20, 14, 32))
    for index, count in sorted(counts.items()):
        left, right = (index + 0.06) * bin_width, (index + 0.94) * bin_width
        plot.fill_areas([plot.project_points([(left, 0), (left, count), (right, count), (right, 0)])], BLUE)
        x, y = plot.project_point(((left + right) / 2, count))
        plot.draw_math((x, y - 7), str(count), 8)
    plot.draw_axes("", "", None, list_ticks(y_interval, is_integer=True))
    plot.draw_text((173, 152), 120, localizer.format_message("column.mark"))
    plot.draw_text((60, 8), 120, localizer.format_message("column.students"))
    return plot.create_figure("marks", localizer.format_message("report.distribution"))
