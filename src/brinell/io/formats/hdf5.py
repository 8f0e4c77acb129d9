"""HDF5 files, which include MATLAB's version 7.3."""

import os
from contextlib import ExitStack
from itertools import count
from typing import IO, Any

import h5py
import numpy as np

from brinell.errors import BrinellError
from brinell.io.formats.variables import COMPLEX, OBJECTS, Stored, Unread, setting_of, table_of
from brinell.io.limits import MAX_NESTING, MAX_VARIABLES, check_limit, check_unpacked
from brinell.io.parse.settings import meaning_of
from brinell.io.table import Table

_SMALL = 256  # Arrays of text up to this size may be settings.


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    is_matlab, size = stream.read(6) == b"MATLAB", stream.seek(0, os.SEEK_END)
    file = stack.enter_context(h5py.File(stream, "r"))
    if "pandas_type" in file.attrs or "PYTABLES_FORMAT_VERSION" in file.attrs:
        raise BrinellError("it is a pandas store, which may hold pickles. Save it as Parquet.")
    visits, unpacked = count(1), 0

    def convert(node: Any, depth: int) -> Any:
        nonlocal unpacked
        check_limit(depth, MAX_NESTING, "levels of nesting")
        check_limit(next(visits), MAX_VARIABLES, "arrays")
        if isinstance(node, h5py.Group):
            # Links and external storage could lead to any other file on the computer.
            names = [n for n in node if isinstance(node.get(n, getlink=True), h5py.HardLink)]
            return _settings(node) | {n: convert(node[n], depth + 1) for n in names if n[0] != "#"}
        if not isinstance(node, h5py.Dataset) or not node.size or node.external or node.is_virtual:
            return None
        unpacked += node.nbytes
        check_unpacked(unpacked, size)
        matlab_class = setting_of(node.attrs.get("MATLAB_class"))
        if "MATLAB_empty" in node.attrs:
            return None
        if "MATLAB_object_decode" in node.attrs:
            return Unread(OBJECTS, 2**20 if matlab_class in ("table", "timetable") else 0)
        if matlab_class == "char":
            return node[()].astype("<u2").tobytes().decode("utf-16-le", "replace")
        if h5py.check_ref_dtype(node.dtype):
            check_limit(node.size, MAX_VARIABLES, "arrays")
            cells = [convert(file[ref], depth + 1) for ref in np.ravel(node[()]) if ref]
            return cells[0] if len(cells) == 1 else cells
        if node.dtype.names == ("real", "imag"):
            return COMPLEX
        if node.dtype.names:
            return _settings(node) | {name: node[name] for name in node.dtype.names}
        if node.size == 1 or node.dtype.kind not in "iufc":
            return node[()] if node.size <= _SMALL else None
        return Stored(_Unpacked(node), _settings(node))

    return table_of("MAT 7.3" if is_matlab else "HDF5", convert(file, 0))


class _Unpacked:
    """A data set in its true unit, under the attributes of netCDF's and the CF conventions."""

    def __init__(self, node: Any) -> None:
        self.node, self.shape, self.dtype = node, node.shape, node.dtype
        self.is_packed = node.compression is not None
        self.factor, self.offset, *self.fills = (
            setting_of(node.attrs.get(name))
            for name in ("scale_factor", "add_offset", "_FillValue", "missing_value")
        )

    def __getitem__(self, index: Any) -> Any:
        values = raw = self.node[index]
        if self.factor or self.offset:
            values = raw * np.float64(self.factor or 1) + np.float64(self.offset or 0)
        for fill in self.fills:
            values = values if fill is None else np.where(raw == fill, np.nan, values)
        return values


def _settings(node: Any) -> dict[str, Any]:
    return {name: setting_of(node.attrs[name]) for name in node.attrs if meaning_of(name)}
