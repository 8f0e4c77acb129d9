"""NumPy's NPY and NPZ files. Arrays of Python objects are never unpickled."""

import os
import shutil
import struct
import zipfile
from contextlib import ExitStack
from typing import IO, Any

from numpy.lib import format as npy_format
from numpy.typing import NDArray

from brinell.io.formats.variables import Stored, Unread, open_array, table_of
from brinell.io.limits import MAX_VARIABLES, check_limit, check_unpacked, open_spool
from brinell.io.table import Table


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    is_archive, size = stream.read(2) == b"PK", stream.seek(0, os.SEEK_END)
    stream.seek(0)
    if not is_archive:
        return table_of("NPY", {"": _open_array(stream, size)})
    archive = stack.enter_context(zipfile.ZipFile(stream))
    members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
    check_limit(len(members), MAX_VARIABLES, "arrays")
    check_unpacked(sum(member.file_size for member in members), size)
    spool, tree = stack.enter_context(open_spool()), {}
    for member in members:
        if member.compress_type == zipfile.ZIP_STORED:
            stream.seek(member.header_offset + 26)  # The lengths of its name and of an extra field.
            unpacked, start = (
                stream,
                stream.seek(sum(struct.unpack("<2H", stream.read(4))), os.SEEK_CUR),
            )
        else:  # Going back within it would unpack it from its start again.
            unpacked, start = spool, spool.seek(0, os.SEEK_END)
            shutil.copyfileobj(stack.enter_context(archive.open(member)), spool)
            spool.seek(start)
        tree[member.filename[:-4]] = _open_array(unpacked, start + member.file_size)
    return table_of("NPZ", tree)


def _open_array(stream: IO[bytes], end: int) -> NDArray[Any] | Stored | Unread:
    start, is_first_version = stream.tell(), npy_format.read_magic(stream) == (1, 0)
    read_header = (
        npy_format.read_array_header_1_0 if is_first_version else npy_format.read_array_header_2_0
    )
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        what = "pickled Python objects, which could run code. Save a plain array of numbers."
        return Unread(what, (end - start) // 4)
    return open_array(stream, end, shape, dtype, by_column=is_fortran)
