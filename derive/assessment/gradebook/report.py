"""The gradebook's report: weights, totals, lacking marks, question difficulty and persistent mistakes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from statistics import mean

from derive.assessment.gradebook.term import Gap, Term, TermRow
from derive.assessment.marking.report_parts import (
    build_prose_table,
    compute_statistics,
    describe_cause,
    draw_histogram,
    format_id_list,
    format_number_text,
    list_question_titles,
)
from derive.assessment.questions.protocol import UNEXPLAINED_CAUSE
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    Document,
    Heading,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    join_text,
)
from derive.document.tables import Column, build_tables


def _describe_gap(gap: Gap, localizer: Localizer) -> RichText:
    return localizer.format_message(f"gradebook.gap.{gap.name.lower()}")


def _build_summary(term: Term, localizer: Localizer) -> Iterator[Block]:
    totals = [row.total for row in term.rows if row.total is not None]
    if not totals:
        yield Panel(PanelStyle.RESULT, [Paragraph(localizer.format_message("gradebook.no_totals"))])
        return
    arguments = {"complete": len(totals), "students": len(term.rows), **compute_statistics(totals)}
    yield Panel(PanelStyle.RESULT, [Paragraph(localizer.format_message("gradebook.summary", **arguments))])
    yield draw_histogram(totals, Fraction(100), localizer)


def _build_weights(term: Term, localizer: Localizer) -> Iterator[Block]:
    total_weight = sum(term_class.weight for term_class in term.classes)
    rows = [
        [
            localizer.format_user_text(term_class.name),
            format_number_text(term_class.marks.scheme.total_marks),
            format_number_text(100 * term_class.weight / total_weight),
            localizer.select_translation(term_class.marks.manifest.title),
        ]
        for term_class in term.classes
    ]
    yield Heading(localizer.format_message("gradebook.weights"))
    key = "gradebook.dropping" if term.drop_count else "gradebook.no_dropping"
    yield Paragraph(localizer.format_message(key, count=term.drop_count), ParagraphStyle.LEAD)
    yield build_prose_table({"assessment": 110, "out_of": 75, "weight": 75, "title": 220}, rows, localizer)


def _format_entry(row: TermRow, index: int, localizer: Localizer) -> RichText:
    grade, gap = row.entries[index]
    return _describe_gap(gap, localizer) if gap else format_number_text((grade and grade.mark) or 0)


def _format_total(row: TermRow, localizer: Localizer) -> RichText:
    if row.total is not None:
        return format_number_text(row.total)
    return localizer.format_message("gradebook.at_least", total=format_number_text(row.minimum_total))


def _build_totals(term: Term, localizer: Localizer) -> Iterator[Block]:
    format_message, format_text, rows = localizer.format_message, localizer.format_user_text, term.rows
    columns = [Column(format_message("sheet.name"), [format_text(row.student.name) for row in rows])]
    for index, term_class in enumerate(term.classes):
        cells = [_format_entry(row, index, localizer) for row in rows]
        columns.append(Column(format_text(term_class.name), cells, (), [index in row.dropped_indices for row in rows]))
    columns.append(Column(format_message("column.total"), [_format_total(row, localizer) for row in rows]))
    yield Heading(format_message("gradebook.totals"))
    yield from build_tables(Column(format_message("sheet.id"), [format_text(row.student.id) for row in rows]), columns)
    if term.drop_count:
        yield Paragraph(format_message("gradebook.dropped_note"), ParagraphStyle.NOTE)
    if any(row.total is None for row in rows):
        yield Paragraph(format_message("gradebook.at_least_note"), ParagraphStyle.NOTE)


def _build_gaps(term: Term, localizer: Localizer) -> Iterator[Block]:
    rows = []
    for row in term.rows:
        names_by_gap: dict[Gap, list[object]] = defaultdict(list)
        for term_class, entry in zip(term.classes, row.entries, strict=True):
            if entry.gap:
                names_by_gap[entry.gap].append(term_class.name)
        parts = [
            localizer.format_message("gradebook.gap_list", gap=_describe_gap(gap, localizer), classes=names)
            for gap, names in names_by_gap.items()
        ]
        if parts:
            identity = map(localizer.format_user_text, (row.student.id, row.student.name))
            rows.append([*identity, join_text(parts, localizer.catalog["language.semicolon"])])
    yield Heading(localizer.format_message("gradebook.gaps"))
    if rows:
        yield build_prose_table({"student": 90, "name": 150, "lacking": 240}, rows, localizer)
    else:
        yield Paragraph(localizer.format_message("gradebook.no_gaps"))


def _list_question_shares(term: Term, class_index: int, question_index: int) -> list[Fraction]:
    """List the final marks of one question as shares of its marks. A class of one question counts overrides too."""
    term_class = term.classes[class_index]
    scheme = term_class.marks.scheme
    marks = (g.questions[question_index].final_mark if scheme.is_exam else g.final_mark for g in term_class.grades)
    return [mark / scheme.questions[question_index].total_marks for mark in marks if mark is not None]


def _build_difficulty(term: Term, localizer: Localizer) -> Iterator[Block]:
    rows = []
    for class_index, term_class in enumerate(term.classes):
        for index, title in enumerate(list_question_titles(term_class.marks.manifest, localizer)):
            shares = _list_question_shares(term, class_index, index)
            percentages: Sequence[RichText] = [localizer.format_user_text("–")] * 2
            if shares:
                full_share = Fraction(sum(share >= 1 for share in shares), len(shares))
                percentages = [format_number_text(100 * share, 0) for share in (mean(shares), full_share)]
            counts = map(format_number_text, (index + 1, len(shares)))
            rows.append([localizer.format_user_text(term_class.name), *counts, *percentages, title])
    widths = {"assessment": 85, "question": 55, "marked": 55, "mean_percent": 60, "full_percent": 65, "title": 165}
    yield Heading(localizer.format_message("gradebook.difficulty"))
    yield Paragraph(localizer.format_message("gradebook.difficulty_note"), ParagraphStyle.LEAD)
    yield build_prose_table(widths, rows, localizer)


def find_persistent_mistakes(term: Term) -> dict[str, list[str]]:
    """Find, for each cause, the IDs of the students who show it in two or more classes. The commonest is first."""
    ids_by_cause: dict[str, list[str]] = defaultdict(list)
    for row in term.rows:
        counts = Counter(cause for entry in row.entries if entry.grade for cause in entry.grade.causes)
        for cause in (cause for cause, count in counts.items() if count > 1 and cause != UNEXPLAINED_CAUSE):
            ids_by_cause[cause].append(row.student.id)
    return dict(sorted(ids_by_cause.items(), key=lambda pair: -len(pair[1])))


def _build_persistent_mistakes(term: Term, localizer: Localizer) -> Iterator[Block]:
    counts = [Counter(cause for grade in term_class.grades for cause in grade.causes) for term_class in term.classes]
    repeating_ids, rows = find_persistent_mistakes(term), []
    for cause in dict.fromkeys([*repeating_ids, *(cause for cause, _ in sum(counts, Counter[str]()).most_common())]):
        parts = [
            localizer.format_message("gradebook.class_count", name=term_class.name, count=class_counts[cause])
            for term_class, class_counts in zip(term.classes, counts, strict=True)
            if class_counts[cause]
        ]
        if len(parts) > 1 and cause != UNEXPLAINED_CAUSE:
            ids = format_id_list(repeating_ids.get(cause, []), localizer) or localizer.format_user_text("–")
            rows.append(
                [join_text(parts, localizer.catalog["language.semicolon"]), ids, describe_cause(cause, localizer)]
            )
    yield Heading(localizer.format_message("gradebook.persistent"))
    if rows:
        yield Paragraph(localizer.format_message("gradebook.persistent_note"), ParagraphStyle.LEAD)
        yield build_prose_table({"students": 140, "repeated_by": 150, "mistake": 190}, rows, localizer)
    else:
        yield Paragraph(localizer.format_message("gradebook.no_persistent"))


def build_term_report(term: Term, localizer: Localizer) -> Document:
    blocks = [*_build_summary(term, localizer), *_build_weights(term, localizer)]
    blocks += [*_build_totals(term, localizer), *_build_gaps(term, localizer)] if term.rows else []
    blocks += [*_build_difficulty(term, localizer), *_build_persistent_mistakes(term, localizer)]
    return Document(localizer.format_message("title.gradebook"), blocks)
