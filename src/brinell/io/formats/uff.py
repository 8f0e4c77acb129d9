"""Universal files: the functions of data sets 58 and 58b, in the units of data set 164."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.formats.collecting import Store, collect
from brinell.io.limits import MAX_VARIABLES, check_limit
from brinell.io.parse.encoding import decode
from brinell.io.table import BLOCK, Column, Role, Table, scaled

_MARKER = re.compile(rb"    -1(?= {,74}[\r\n\x1a]| {74})")
_DIRECTIONS = ("", "X", "Y", "Z", "RX", "RY", "RZ")
_CUT_SHORT = "it is cut short: {}. Export or copy it again."
# The format's codes for kinds of function, and for the quantities along its axes.
_GENERAL, _TIME_RESPONSE = 0, 1
_SPECTRA = {2: "({})²", 9: "({})²/Hz", 12: "{}"}
_MOTIONS = {8: "m", 11: "m/s", 12: "m/s²"}
_FREQUENCIES = {18: "Hz", 19: "rpm", 20: "orders"}
_DOUBLE_FORMS, _COMPLEX_FORMS = (4, 6), (5, 6)
# Stress, strain, temperature, heat flux, two forces and mass; pressure; rpm.
_ROLES: dict[int, Role] = {
    **dict.fromkeys((2, 3, 5, 6, 9, 13, 16), "other"), 15: "sound", 19: "speed"
}  # fmt: skip
# Fields of fixed width may touch: at a minus sign, or after an exponent.
_SEAM = re.compile(rb"(?<=\d)(?=[-+]\d*\.)|(?<=E[-+]\d\d)(?=\d\.)")


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    columns: list[Column] = []
    kinds, per_metre, store = [], None, Store()
    for start, stop in _find_sets(stream):
        stream.seek(start)
        raw = stream.read(min(4096, stop - start)).splitlines(keepends=True)[:13]
        header = [decode(line, "latin-1").rstrip() for line in raw]
        kinds.append(kind := "".join(header[1:2])[:7].strip())
        if kind == "164":
            per_metre = float(_numbers(raw[3])[0])
        elif kind.lower() in ("58", "58b"):
            stream.seek(start + sum(map(len, raw)))
            columns += _function(stream, stop, header, per_metre, store)
    if not columns and {"58", "58b"} & {*kinds}:
        raise BrinellError("it holds response functions. Export the time signal or its spectrum.")
    if not columns:
        raise BrinellError(
            f"it holds a geometry or settings (data sets {', '.join(sorted({*kinds}))}), "
            "not a waveform. Export the time signal as data set 58."
        )
    return Table("UFF", tuple(columns), may_be_reshaped=False)


def _find_sets(stream: IO[bytes]) -> list[tuple[int, int]]:
    """Return the offsets of each data set's opening and closing markers."""
    markers: list[int] = []
    start = 0
    while block := stream.read(BLOCK + 80):
        found = _MARKER.finditer(
            block if len(block) == BLOCK + 80 else block.rstrip(b" \0") + b"\n"
        )
        markers += [start + marker.start() for marker in found if marker.start() < BLOCK]
        check_limit(len(markers) // 2, MAX_VARIABLES, "data sets")
        start = stream.seek(start + BLOCK)
    if len(markers) % 2 or not markers:
        raise BrinellError(_CUT_SHORT.format("its last data set has no closing marker"))
    return list(zip(markers[::2], markers[1::2], strict=True))


def _numbers(text: bytes) -> Floats:
    """Read Fortran's numbers, in fields of any width."""
    text = text.upper().replace(b"D", b"E")
    try:
        return np.array(text.split(), np.float64)
    except ValueError:
        return np.array(_SEAM.sub(b" ", text).split(), np.float64)


def _text_rows(stream: IO[bytes], stop: int, width: int) -> Iterator[Floats]:
    rest, spare = b"", np.empty(0)
    while block := stream.read(min(BLOCK, stop - stream.tell())):
        text = rest + block
        cut = len(text) if stream.tell() == stop else max(map(text.rfind, b" \n"))
        values, rest = np.r_[spare, _numbers(text[:cut])], text[cut:]
        whole, spare = np.split(values, [len(values) // width * width])
        yield whole.reshape(-1, width).T


def _binary_rows(stream: IO[bytes], stop: int, dtype: np.dtype[Any]) -> Iterator[list[Any]]:
    while count := min(BLOCK // 8, (stop - stream.tell()) // dtype.itemsize):
        points = np.frombuffer(stream.read(count * dtype.itemsize), dtype)
        yield [points[name] for name in dtype.names or ()]


def _function(
    stream: IO[bytes], stop: int, header: list[str], per_metre: float | None, store: Store
) -> list[Column]:
    """Return the columns of a waveform or a spectrum, and none for any other function."""
    kind, node, direction = (
        int(header[7][a:b].strip() or 0) for a, b in ((0, 5), (41, 51), (51, 55))
    )
    form, length, is_even, first, step = _numbers(header[8].encode())[:5].tolist()
    (x_kind, x_unit), (y_kind, y_unit) = (
        (int(line[:10]), line[47:].replace("NONE", "").strip()) for line in header[9:11]
    )
    is_complex = form in _COMPLEX_FORMS
    is_spectrum = kind in _SPECTRA or x_kind in _FREQUENCIES or "hz" in x_unit.casefold()
    if kind not in (_GENERAL, _TIME_RESPONSE, *_SPECTRA) or (is_complex and not is_spectrum):
        return []
    length, fields = int(length), ["f8" if form in _DOUBLE_FORMS else "f4"] * (1 + is_complex)
    # The standard gives each value's time in single precision; some writers double that too.
    is_wide = fields[0] == "f8" and stop - stream.tell() >= 8 * length * (len(fields) + 1)
    fields = fields if is_even else ["f8" if is_wide else "f4", *fields]
    if header[1][6:7].lower() == "b":
        order = "<" if int(header[1][7:13]) == 1 else ">"
        dtype = np.dtype([(str(at), order + field) for at, field in enumerate(fields)])
        blocks: Iterator[Any] = _binary_rows(stream, stop, dtype)
    else:
        blocks = _text_rows(stream, stop, len(fields))
    parts = collect(blocks, len(fields), store)
    if not 0 <= length <= (found := len(parts[-1])):
        raise BrinellError(_CUT_SHORT.format(f"{found} of {length} values are there"))
    # The last line may be filled up with zeros.
    parts = [scaled(part, 1, length=length) for part in parts]
    values = np.hypot(parts[-2][:], parts[-1][:]) if is_complex else parts[-1]
    role = "other" if abs(direction) > _DIRECTIONS.index("Z") else _ROLES.get(y_kind)
    if not y_unit and per_metre and y_kind in _MOTIONS:
        y_unit = _SPECTRA.get(kind, "{}").format(_MOTIONS[y_kind])
        values = scaled(values, per_metre ** (-2 if kind in (2, 9) else -1))
    entity, title = (text.replace("NONE", "").strip() for text in (header[7][31:41], header[2]))
    place = f"{node or ''}{_DIRECTIONS[abs(direction) % 7]}"
    name = f"{entity} {place}".strip() if entity and node else entity or title or place or None
    column = partial(Column, group=str(stop))
    settings = {"unit": y_unit, "start": header[4], "title": " ".join(header[2:7])}
    if is_spectrum:
        axis = first + step * np.arange(length) if is_even else parts[0]
        x_unit = x_unit or _FREQUENCIES.get(x_kind, "Hz")
        return [
            column("frequency", axis, x_unit, known_role="frequency"),
            column(name, values, y_unit or None, settings=settings, known_role=role or "spectrum"),
        ]
    settings |= {"dt": f"{step:e} {x_unit or 's'}"} if is_even else {}
    signal = column(name, values, y_unit or None, settings=settings, known_role=role)
    return [signal] if is_even else [column("time", parts[0], x_unit or "s"), signal]
