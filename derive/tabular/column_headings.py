"""What a column's heading suggests about its role. The column's cells confirm or overrule it."""

import re

from derive.tabular.numbers import clean_text, convert_to_ascii, fold_text


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Headings that name the target wherever their column stands.
CERTAIN_TARGETS = _split_words("target label labels classlabel survived diagnosis species الهدف الناتجالهدف التصنيف")
# Headings that name the target, unless the last column is as plausible.
LIKELY_TARGETS = _split_words(
    "class output outcome result desired pass passed play decision admitted approved الفئة الصنف النتيجة الخرج المخرج"
)
TARGET_HEADINGS = CERTAIN_TARGETS | LIKELY_TARGETS
TARGET_LETTERS = _split_words("y t d")
# What the headings of a numbered series share.
TARGET_STEMS = TARGET_LETTERS | _split_words("o out output target label class desired الهدف")
INPUT_STEMS = _split_words("x p px pixel f feature in input attr bit س")
_LAST_COLUMN_TARGETS = _split_words("out prediction response الناتج")
# Quantities that regression exercises predict.
_PREDICTED_QUANTITIES = _split_words(
    "price cost charges salary income profit sales rent value medv mpg score grade mark marks yield tip amount "
    "quality السعر الدرجة"
)
# Quantities that a small table may list as 1, 2, 3.
_COUNTED_QUANTITIES = _split_words(
    "hour hours time year years month week age experience size dose level rooms bedrooms distance length "
    "temperature speed weight height input feature الساعات ساعات العمر السنة الزمن"
)
_SERIAL_WORDS = _split_words("id no nr num number sno sn sl sr srl serial seq idx index key code رقم الرقم م ت")
_ROW_WORDS = _split_words(
    "row sample pattern example case obs observation record student instance item point patient subject person "
    "participant trial entry العينة عينة النمط المثال الصف الطالب الحالة"
)
_ID_HEADINGS = _split_words("id المعرف معرف")
_NAME_WORDS = _split_words("name names الاسم اسم")
_NOTE_HEADINGS = _split_words("note notes comment comments remark remarks ملاحظة ملاحظات الملاحظات")
# Headings of an identifier, if the column holds distinct whole numbers or codes.
_SERIAL_HEADING = re.compile(
    r"(?i:#|№|no\.?|nr\.?|s[lr]?[./ _]*no?\.?|idx|row[._]?names|serial|م|ت|(ال)?م?تسلسل"
    r"|.*[ _.-]id|id[ _.-].*"
    r"|(row|sample|serial|student|record|case|pattern|roll|passenger)[ _.-]?(id|no\.?|num|number|#)"
    r"|الرقم( .*)?|رقم( .*)?)|.*[a-z]I[dD]"
)
_INDEX_HEADING = re.compile(r"(?i)|unnamed: ?0(\.\d+)?|\.\.\.1|level_0")  # as pandas and R name an unnamed index
_GATE_OUTPUTS = _split_words("and or xor nand nor xnor sum carry")


def normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", fold_text(heading))


def _list_words(heading: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", clean_text(heading)).casefold())


def find_stem(heading: str) -> str | None:
    """Return the part of a numbered heading before its number: "x" for x1, and None for a heading without one."""
    match = re.fullmatch(r"(\D*?)[ _.(\[]*\d+(?:[x_]\d+)?[)\]]?", convert_to_ascii(fold_text(heading)))
    return match[1] if match else None


def is_target_heading(heading: str) -> bool:
    """Return whether the heading names a target. Single letters such as y are too common to count."""
    words = {normalize_heading(heading), *_list_words(heading)[-1:]}
    is_target = not words.isdisjoint(TARGET_HEADINGS | _LAST_COLUMN_TARGETS)
    return is_target and find_stem(heading) is None


def is_predicted_quantity(heading: str) -> bool:
    return not _PREDICTED_QUANTITIES.isdisjoint(_list_words(heading))


def is_counted_quantity(heading: str) -> bool:
    """Return whether the heading names a variable or a measurement, which is an input even if it is 1, 2, 3."""
    is_variable = re.fullmatch(r"[xyztس]|[^\W\d]{1,2}_?\d+", fold_text(heading)) is not None
    return is_variable or not _COUNTED_QUANTITIES.isdisjoint(_list_words(heading))


def is_gate_output(heading: str) -> bool:
    return not _GATE_OUTPUTS.isdisjoint(_list_words(heading))


def is_output_heading(heading: str) -> bool:
    """Return whether the whole heading is a word such as "out" or a gate's name."""
    return normalize_heading(heading) in _LAST_COLUMN_TARGETS | _GATE_OUTPUTS - {"carry"}


def is_id_heading(heading: str) -> bool:
    return fold_text(heading) in _ID_HEADINGS


def is_index_heading(heading: str) -> bool:
    return _INDEX_HEADING.fullmatch(heading) is not None


def is_serial_heading(heading: str) -> bool:
    return _SERIAL_HEADING.fullmatch(heading) is not None


def is_counter_heading(heading: str) -> bool:
    """Return whether the heading names a row number, provided that the column counts the rows."""
    words = _list_words(heading)
    is_count = "of" in words or (len(words) > 1 and words[0] in ("no", "num", "number"))  # "No. of rooms"
    is_marked = re.search(r"#|^[A-Z]{1,4}ID$|^[Nn][°º]|^[^\W\d]{1,4}\.$", heading) is not None
    return not is_count and (is_marked or not (_SERIAL_WORDS | _ROW_WORDS).isdisjoint(words))


def is_name_heading(heading: str) -> bool:
    return not _NAME_WORDS.isdisjoint(_list_words(heading))


def is_note_heading(heading: str) -> bool:
    return fold_text(heading) in _NOTE_HEADINGS
