"""MATLAB files up to version 7, as MathWorks' "MAT-File Format" lays them out. 7.3 is HDF5.

`scipy.io.loadmat` is not used: it trusts a file's tags, so that a wrong one ends the process, and
it holds every array in memory whole.
"""

import math
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, islice
from typing import IO, Any, NamedTuple

import numpy as np

from brinell.io.formats.variables import COMPLEX, OBJECTS, Unread, open_array, table_of
from brinell.io.inflate import decompressobj
from brinell.io.limits import MAX_NESTING, MAX_VARIABLES, check_limit, check_unpacked, open_spool
from brinell.io.table import Table

_HEADER_BYTES = 128
_LONGEST_TEXT = 2**16  # Longer text is no setting, and longer lists of shapes or names are damage.
# The types of data element.
_MATRIX, _COMPRESSED, _UTF_8 = 14, 15, 16
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8"}
_TYPES |= {13: "u8", _UTF_8: "u1", 17: "u2", 18: "u4"}
_VERSION_4_TYPES = ("f8", "f4", "i4", "i2", "u2", "u1")
# The classes of array. Sparse matrices, functions and newer objects hold no waveform to be read.
_CELL, _STRUCT, _OBJECT, _CHAR, _NUMBERS, _OPAQUE = 1, 2, 3, 4, range(6, 16), 17
_COMPLEX_FLAG = 0x800


class _Element(NamedTuple):
    """A tag's type, and the offsets of its data."""

    kind: int
    start: int
    stop: int


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    header, size = stream.read(_HEADER_BYTES), stream.seek(0, os.SEEK_END)
    if not all(header[:4]):  # Version 4 has no header.
        return table_of("MAT", dict(islice(_version_4(stream, size), MAX_VARIABLES + 1)))
    order = "<" if header.endswith(b"IM") else ">"
    file, spool = _Elements(stream, order), _Elements(stack.enter_context(open_spool()), order)
    tree = {}
    for element in file.between(_HEADER_BYTES, size):
        if element.kind == _COMPRESSED:
            name, value = spool.matrix(_inflate(stream, element, spool, size))
        else:
            name, value = file.matrix(element)
        if name:
            tree[name] = value
        elif not isinstance(value, Unread):  # The one nameless array holds all objects' contents.
            tree["objects"] = Unread(OBJECTS, math.prod(getattr(value, "array", value).shape))
    return table_of("MAT", tree)


class _Elements:
    """The tagged elements of a stream, in the byte `order` of its writer."""

    def __init__(self, stream: IO[bytes], order: str) -> None:
        self.stream, self.order, self.arrays = stream, order, count(1)

    def between(self, at: int, end: int) -> Iterator[_Element]:
        while at + 8 <= end:
            self.stream.seek(at)
            kind, length = struct.unpack(f"{self.order}II", self.stream.read(8))
            start = at + 8
            if kind > 0xFFFF:  # Up to four bytes lie within the tag itself.
                kind, start, length = kind & 0xFFFF, at + 4, kind >> 16
            if start + length > end:
                raise EOFError("a variable breaks off")
            yield _Element(kind, start, start + length)
            at = start + length + (0 if kind == _COMPRESSED else -(start + length - at) % 8)

    def matrix(self, element: _Element, depth: int = 1) -> tuple[str, Any]:
        """Return an array's name and its value: numbers, text, a dict, a list, or None."""
        check_limit(depth, MAX_NESTING, "levels of nesting")
        check_limit(next(self.arrays), MAX_VARIABLES, "arrays")
        if element.kind != _MATRIX:
            raise ValueError("a variable's parts do not fit together")
        if element.start == element.stop:
            return "", None
        first, *parts = islice(self.between(element.start, element.stop), MAX_VARIABLES + 8)
        flags = self._integers(first)[0]
        if (array_class := flags & 0xFF) == _OPAQUE:
            return self._name(parts[0]), Unread(OBJECTS, 0)
        shape, name, data = self._integers(parts[0]), self._name(parts[1]), parts[2:]
        if len(shape) < 2 or (flags & _COMPLEX_FLAG and len(data) < 2):
            raise ValueError("a variable's parts do not fit together")
        if array_class in _NUMBERS:
            return name, COMPLEX if flags & _COMPLEX_FLAG else self._numbers(data[0], shape)
        if array_class == _CHAR:
            return name, self._text(data[0]) if shape[0] == 1 else None
        if array_class == _CELL:
            cells = [self.matrix(cell, depth + 1)[1] for cell in data]
        elif array_class in (_STRUCT, _OBJECT):  # An object begins with its class's name.
            cells = self._structs(data[array_class == _OBJECT :], depth)
        else:
            return name, None
        return name, cells[0] if len(cells) == 1 else cells

    def _structs(self, data: list[_Element], depth: int) -> list[Any]:
        (width,), names = self._integers(data[0]), self._bytes(data[1], MAX_VARIABLES * 64)
        fields: dict[str, None] = {}
        for number, at in enumerate(range(0, len(names), width), 1):
            field = _until_null(names[at : at + width])  # Long names may be cut to the same.
            fields[f"{field}_{number}" if field in fields else field] = None
        values = [self.matrix(value, depth + 1)[1] for value in data[2:]]
        starts = range(0, len(values), len(fields) or 1)
        return [dict(zip(fields, values[at : at + len(fields)], strict=True)) for at in starts]

    def _numbers(self, element: _Element, shape: list[int]) -> Any:
        self.stream.seek(element.start)
        return open_array(self.stream, element.stop, shape, self._dtype(element), by_column=True)

    def _text(self, element: _Element) -> str:
        if element.kind == _UTF_8:
            return self._bytes(element).decode(errors="replace")
        return _characters(np.frombuffer(self._bytes(element), self._dtype(element)))

    def _name(self, element: _Element) -> str:
        return _until_null(self._bytes(element))

    def _integers(self, element: _Element) -> list[int]:
        found: list[int] = np.frombuffer(self._bytes(element), f"{self.order}u4").tolist()
        return found

    def _dtype(self, element: _Element) -> np.dtype[Any]:
        if element.kind not in _TYPES:
            raise ValueError("a variable's numbers are of no known type")
        return np.dtype(self.order + _TYPES[element.kind])

    def _bytes(self, element: _Element, most: int = _LONGEST_TEXT) -> bytes:
        self.stream.seek(element.start)
        return self.stream.read(min(element.stop - element.start, most))


def _inflate(stream: IO[bytes], packed: _Element, spool: _Elements, file_bytes: int) -> _Element:
    """Unpack an element to the end of `spool`, and return it as it lies there."""
    start, inflater = spool.stream.seek(0, os.SEEK_END), decompressobj()
    stream.seek(packed.start)
    while block := stream.read(min(2**16, packed.stop - stream.tell())):
        spool.stream.write(inflater.decompress(block))
        check_unpacked(spool.stream.tell(), file_bytes)
    # MATLAB may leave out the checksum at the end, so the length is what shows damage.
    elements = list(islice(spool.between(start, spool.stream.tell()), 2))
    if len(elements) != 1:
        raise ValueError("a variable does not unpack to its length")
    return elements[0]


def _version_4(stream: IO[bytes], size: int) -> Iterator[tuple[str, Any]]:
    """Yield each matrix. The tens of its code give the type, and the units numbers or text."""
    at = 0
    while at < size:
        stream.seek(at)
        code, rows, columns, is_complex, name_bytes = struct.unpack("<5I", stream.read(20))
        name = _until_null(stream.read(min(name_bytes, _LONGEST_TEXT)))
        dtype = np.dtype("<" + _VERSION_4_TYPES[code // 10 % 10])
        at = stream.tell() + rows * columns * dtype.itemsize * (2 if is_complex else 1)
        array = open_array(stream, size, (rows, columns), dtype, by_column=True)
        if code % 10 == 0:
            yield name, COMPLEX if is_complex else array
        elif code % 10 == 1 and rows == 1 and columns < _LONGEST_TEXT:
            yield name, _characters(array)


def _characters(codes: Any) -> str:
    return str(codes.astype("<u4").tobytes().decode("utf-32-le", "replace"))


def _until_null(name: bytes) -> str:
    return name.partition(b"\0")[0].decode("latin-1")
