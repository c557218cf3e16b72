"""NumPy and MATLAB files. Sizes are checked before an array is loaded, and pickles are never loaded."""

import io
import struct
import zipfile
import zlib
from math import prod
from typing import Any

lazy import numpy as np
lazy import scipy.io
lazy import scipy.sparse

from derive import limits
from derive.errors import InputError
from derive.tabular.formats.records import ParsedTable, TableStructure, number_rows
from derive.tabular.formats.variables import Variable, join_variables
from derive.tabular.options import ReadOptions
from derive.tabular.rows import check_size

_MAT_HEADER_LENGTH, _MAT_COMPRESSED_TYPE = 128, 15


def _check_unpacked_size(source: str, byte_count: int) -> None:
    if byte_count > limits.WORKBOOK_BYTES:
        raise InputError(f"{source} unpacks to more than {limits.WORKBOOK_BYTES // 10**6} MB. Keep a sample of it.")


def _convert_array(array: Any) -> Variable:
    """Convert to text with one row for each index of the first axis. As text, a 32-bit 0.1 stays one tenth."""
    if array.ndim == 0 or array.size == 0 or array.dtype.kind not in "biufSUO":
        return Variable([])
    if array.dtype.kind == "O":  # a MATLAB cell array: each entry is an array that holds one label
        labels = ["".join(map(str, np.ravel(entry))) for entry in array.flat]
        return Variable.from_list(np.array(labels, dtype=object).reshape(len(array), -1).tolist())
    return Variable.from_list([row.astype(str).tolist() for row in array.reshape(len(array), -1)])


def _load_npy(source: str, data: bytes) -> Any:
    file, npy_format = io.BytesIO(data), np.lib.format
    is_version_1 = npy_format.read_magic(file) == (1, 0)
    shape, _, dtype = (npy_format.read_array_header_1_0 if is_version_1 else npy_format.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError(f"{source} holds pickled objects, which can run code. Save an array of numbers, or a CSV.")
    check_size(source, row_count=max(shape, default=0), cell_count=prod(shape) * len(dtype.names or [0]))
    _check_unpacked_size(source, prod(shape) * dtype.itemsize)
    return np.load(io.BytesIO(data), allow_pickle=False)


def _parse_npy(source: str, data: bytes, options: ReadOptions) -> ParsedTable:
    array = _load_npy(source, data)
    if array.dtype.names:
        rows = zip(*(array[name].ravel().astype(str).tolist() for name in array.dtype.names), strict=True)
        return ParsedTable("npy", number_rows(rows, array.dtype.names), TableStructure(True, row_unit="row"))
    return join_variables(source, "npy", {"array": _convert_array(array)}, options)


def _parse_npz(source: str, data: bytes, options: ReadOptions) -> ParsedTable:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_unpacked_size(source, sum(member.file_size for member in archive.infolist()))
        arrays = {name.removesuffix(".npy"): _load_npy(source, archive.read(name)) for name in archive.namelist()}
    check_size(source, cell_count=sum(array.size for array in arrays.values()))
    if list(arrays) == ["arr_0", "arr_1"]:  # np.savez(path, X, y)
        arrays = {"X": arrays["arr_0"], "y": arrays["arr_1"]}
    return join_variables(source, "npz", {name: _convert_array(array) for name, array in arrays.items()}, options)


def _check_mat_compression(source: str, data: bytes) -> None:
    """Bound the unpacked size of the top-level elements, which SciPy does not."""
    tag_format = "<II" if data[_MAT_HEADER_LENGTH - 2 : _MAT_HEADER_LENGTH] == b"IM" else ">II"
    position, byte_count = _MAT_HEADER_LENGTH, 0
    while position + 8 <= len(data):
        element_type, length = struct.unpack_from(tag_format, data, position)
        if element_type == _MAT_COMPRESSED_TYPE:
            inner_tag = zlib.decompressobj().decompress(data[position + 8 : position + 8 + min(length, 4096)], 8)
            byte_count += struct.unpack(tag_format, inner_tag)[1]
            _check_unpacked_size(source, byte_count)
        position += 8 + length


def _parse_mat(source: str, data: bytes, options: ReadOptions) -> ParsedTable:
    _check_mat_compression(source, data)
    shapes = {name: shape for name, shape, _ in scipy.io.whosmat(io.BytesIO(data))}
    check_size(source, cell_count=sum(map(prod, shapes.values())))
    loaded = scipy.io.loadmat(io.BytesIO(data), spmatrix=False)
    arrays = {name: loaded[name] for name in shapes if name in loaded and not name.startswith("__")}
    if len(arrays) == 1 and (only_array := next(iter(arrays.values()))).dtype.names and only_array.size == 1:
        arrays = {name: only_array.flat[0][name] for name in only_array.dtype.names}  # one struct
        check_size(source, cell_count=sum(prod(np.shape(array)) for array in arrays.values()))
    variables = {
        name: _convert_array(array.toarray() if scipy.sparse.issparse(array) else np.asarray(array))
        for name, array in arrays.items()
    }
    if not any(variable.rows for variable in variables.values()):
        raise InputError(f"{source} holds no MATLAB matrix. Save a table object as CSV, with writetable.")
    return join_variables(source, "mat", variables, options)


def parse_binary_arrays(source: str, data: bytes, options: ReadOptions) -> ParsedTable | None:
    """Parse a .npy, .npz or .mat file. Return None for any other format."""
    if data.startswith(b"\x93NUMPY"):
        parse, format_name = _parse_npy, "NumPy"
    elif data.startswith(b"MATLAB 5.0 MAT-file"):
        parse, format_name = _parse_mat, "MATLAB"
    elif data.startswith(b"PK\x03\x04") and data[30:][: int.from_bytes(data[26:28], "little")].endswith(b".npy"):
        parse, format_name = _parse_npz, "NumPy"
    else:
        return None
    try:
        return parse(source, data, options)
    except InputError:
        raise
    except Exception as error:  # the libraries raise many types for a truncated file
        raise InputError(f"{source} is a damaged {format_name} file. Save it again, or as CSV.") from error
