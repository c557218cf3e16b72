"""Recognise the formats that are not read, to name each with its remedy."""

import re

from derive.errors import InputError

_PANDAS_EXPORT = "Load it in pandas and save it with to_csv."
_SPREADSHEET_EXPORT = "Open it in a spreadsheet and save it as xlsx or CSV."
_TEXT_EXPORT = "Copy the table into a spreadsheet and save it as xlsx or CSV."
_SIGNATURES = (
    (rb"PAR1.*\0", "a Parquet file", _PANDAS_EXPORT),
    (rb"ARROW1\0|FEA1.*\0", "a Feather file", _PANDAS_EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle, which can run code when loaded", "Save the table with to_csv or np.save."),
    (rb"MATLAB 7\.3", "a MATLAB 7.3 file", "Save it again in MATLAB with the -v7 option."),
    (rb"\x89HDF", "an HDF5 file", "Save the table as CSV, or the array with np.save."),
    (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a",
        "a compressed archive (gzip or the like)",
        "Extract the table. If it is R data (RData or RDS), load it in R and save it with write.csv.",
    ),
    (rb"RD[XA][23]\n|X\n\0\0", "an R data file", "Load it in R and save it with write.csv."),
    (rb"\$FL[23]", "an SPSS file", "Export it from SPSS as CSV."),
    (rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0", "a Stata file", "Export it from Stata as CSV."),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*", "a SAS file", "Export it from SAS as CSV."),
    (rb"SQLite format 3\0", "an SQLite database", "Export one table as CSV."),
    (rb"\0\0\x08[\x01\x03]", "an IDX file, as MNIST uses", "Save its images as CSV, one row for each."),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image (PNG, JPEG or GIF)", "Type the table and save it as CSV."),
    (rb"%PDF", "a PDF document", _TEXT_EXPORT),
    (rb"\{\\rtf", "an RTF document", _TEXT_EXPORT),
    (rb"version https://git-lfs", "a Git LFS pointer", "Download the file itself, with git lfs pull."),
)
_MARKUP = re.compile(r"\s*<(?:(?P<xml>\?xml)|!doctype|html|table|meta|head)", re.IGNORECASE)


def create_format_error(source: str, description: str = "", remedy: str = _SPREADSHEET_EXPORT) -> InputError:
    if description:
        return InputError(f"{source} is not a text table: it is {description}. {remedy}")
    return InputError(f"{source} is not a text table or a workbook. {remedy}")


def reject_unsupported_bytes(source: str, data: bytes) -> None:
    for signature, description, remedy in _SIGNATURES:
        if re.match(signature, data[:200], re.DOTALL):
            raise create_format_error(source, description, remedy)


def reject_unsupported_text(source: str, text: str) -> None:
    if match := _MARKUP.match(text):
        raise create_format_error(source, "an XML document" if match["xml"] else "an HTML page")
    if "\0" in text:
        raise create_format_error(source)
