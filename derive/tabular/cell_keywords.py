"""The words that have a special meaning in a table's cells."""

from collections.abc import Iterable

from derive.tabular.numbers import convert_to_ascii, fold_text, looks_numeric

# Single letters are excluded, because y and t are common column headings.
_BOOLEANS = dict.fromkeys(["true", "yes", "نعم", "صح", "صحيح", "صواب"], 1) | dict.fromkeys(
    ["false", "no", "لا", "خطأ", "خطا", "خاطئ"], 0
)
# Each low label with its high label.
_OPPOSITE_LABELS = (
    *(("no", "yes"), ("false", "true"), ("لا", "نعم"), ("خطأ", "صح"), ("خطأ", "صحيح"), ("خطأ", "صواب")),
    *(("n", "y"), ("f", "t"), ("-", "+"), ("fail", "pass"), ("negative", "positive"), ("neg", "pos")),
    *(("off", "on"), ("راسب", "ناجح"), ("سالب", "موجب"), ("✗", "✓")),
)
_HIGH_LABELS = {high for _, high in _OPPOSITE_LABELS}
_MISSING = {"", "?", "؟", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n"}
_SHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
_TOTALS = {"total", "totals", "sum", "mean", "average", "المجموع", "مجموع", "الإجمالي", "المتوسط"}


def parse_boolean(cell: str) -> int | None:
    return _BOOLEANS.get(fold_text(cell))


def is_value(cell: str) -> bool:
    return looks_numeric(cell) or parse_boolean(cell) is not None


def is_missing(cell: str) -> bool:
    key = fold_text(cell)
    return key in _MISSING or key in _SHEET_ERRORS


def is_total(cell: str) -> bool:
    return fold_text(cell).rstrip(":") in _TOTALS


def fold_label(label: str) -> str:
    """Return the key that all spellings of one class or category share."""
    return fold_text(convert_to_ascii(label)).removesuffix(".")


def find_opposite_labels(labels: Iterable[str]) -> tuple[str, str] | None:
    """Return the low and high labels, such as ("f", "t"), of the pair that contains all of `labels`."""
    keys = set(map(fold_label, labels))
    return next((pair for pair in _OPPOSITE_LABELS if keys <= set(pair)), None)


def sort_labels(labels: Iterable[str]) -> list[str]:
    """Sort stably, so that the high classes (`+`, T, Y, yes, true and the like) come last."""
    return sorted(labels, key=lambda label: fold_label(label) in _HIGH_LABELS)
