"""LabVIEW's measurement text files: segments, each a header above rows of values."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import IO

import numpy as np

from brinell.errors import BrinellError
from brinell.io.formats.cells import Kind
from brinell.io.formats.layout import Layout
from brinell.io.formats.rows import TableParser
from brinell.io.formats.text import read_chunks
from brinell.io.limits import MAX_CHANNELS, check_limit
from brinell.io.parse.dates import parse_time
from brinell.io.parse.encoding import find_encoding
from brinell.io.parse.rates import rate_from_step
from brinell.io.table import Column, Table, cut_short

_SETTINGS = ("Delta_X", "Y_Unit_Label", "Date", "Time")
_KEPT = {*_SETTINGS, "X_Columns", "X_Dimension", "X0", "Samples", "X_Value"}
_NO_ROW = re.compile(rb"(?!NaN|Inf)[A-Za-z*]|[\t, \r]*\n")
_ROWS_END = re.compile(rb"\n(?=%b)" % _NO_ROW.pattern)


@dataclass
class _Segment:
    """The cells of each header line by its first. Each stands above the column that it is for."""

    header: dict[str, list[str]] = field(default_factory=dict)
    rows: int = 0


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    head = stream.read(2**16)
    stream.seek(0)
    encoding = find_encoding(head)
    separator = "," if re.search(rb"LabVIEW Measurement,|Separator,Comma", head[:1024]) else "\t"
    segments: list[_Segment] = []
    chunks = filter(None, _rows(stream, segments, separator, encoding))
    if not (first := next(chunks, b"")):
        raise BrinellError("it holds a header but no values. Log it again.")
    header = segments[0].header
    is_spectrum = any(axis.casefold().startswith("freq") for axis in header.get("X_Dimension", []))
    names = [name for name in header["X_Value"] if name != "Comment"]
    check_limit(len(names), MAX_CHANNELS, "columns")
    has_axis = "No" not in header.get("X_Columns", [])
    # The first rows are the likeliest to carry a comment.
    row = first[: 2**16].splitlines()[:9][-1]
    kinds: list[Kind] = ["number" if at or has_axis else "empty" for at in range(len(names))]
    kinds += ["text"] * (row.count(separator.encode()) + 1 - len(names))
    # Early versions use decimal commas without saying so.
    decimal = "," if separator == "\t" and re.search(rb"\d,\d", first[:4096]) else "."
    parser = TableParser(Layout(separator, decimal, tuple(kinds), 0), encoding=encoding, heading=())
    columns = parser.parse(chain([first], chunks))
    if ends_in_header := not segments[-1].rows:
        segments.pop()
    if any(segment.header["X_Value"] != header["X_Value"] for segment in segments):
        raise BrinellError("its segments hold different channels. Save one measurement a file.")
    breaks = () if has_axis else _find_breaks(segments)
    # Delta_X is a step in time, or between the lines of a spectrum.
    renamed = {key: "df" if is_spectrum and key == "Delta_X" else key for key in _SETTINGS}
    found = tuple(
        Column(names[at], values, "Hz" if is_spectrum else "s")
        if names[at] == "X_Value"
        else Column(
            names[at],
            values,
            settings={
                renamed[key]: cell for key in renamed for cell in header.get(key, [])[at : at + 1]
            },
            breaks=breaks,
        )
        for at, values in columns.items()
    )
    # One header may stand for many blocks of as many rows.
    counts = [int(cell) for cell in segments[-1].header.get("Samples", [])[1:] if cell.isdecimal()]
    lacking = -segments[-1].rows % (max(counts, default=1) or 1)
    is_cut = lacking or parser.is_cut_short or ends_in_header
    notes = cut_short(f"it ends within a segment, after {parser.rows:,} rows") if is_cut else ()
    return Table("LVM", found, notes, may_be_reshaped=False)


def _rows(
    stream: IO[bytes], segments: list[_Segment], separator: str, encoding: str
) -> Iterator[bytes]:
    """Yield the rows of values, many at a time, and add each segment with any to `segments`."""
    segment, is_special = _Segment(), False
    for chunk in read_chunks(stream):
        at, rows = 0, []
        while at < len(chunk):
            is_row = "X_Value" in segment.header and not is_special
            if is_row and not _NO_ROW.match(chunk, at):
                end = found.end() if (found := _ROWS_END.search(chunk, at)) else len(chunk)
                if not segment.rows:
                    segments.append(segment)
                segment.rows += chunk.count(b"\n", at, end - 1) + 1
                rows.append(chunk[at:end])
            else:
                end = chunk.find(b"\n", at) + 1 or len(chunk)
                line = chunk[at:end].decode(encoding, "replace").rstrip(" \r\n")
                key, *cells = line.split(separator)
                if key.startswith(("***Start_Special", "***End_Special")):
                    is_special = "Start" in key
                elif key == "Channels" and is_row:
                    segment = _Segment()
                elif key in _KEPT and not is_special:
                    points = [cell.replace(",", ".") for cell in cells]
                    segment.header[key] = [key, *(cells if key == "X_Value" else points)]
            at = end
        yield b"".join(rows)
    if not segment.rows:
        segments.append(segment)


def _find_breaks(segments: list[_Segment]) -> tuple[int, ...]:
    """Return where a segment does not begin at the moment when the one before it ends."""
    lengths = [segment.rows for segment in segments[:-1]]
    headers = [segment.header for segment in segments]
    ends = list(accumulate(lengths))
    try:
        step_s = 1 / rate_from_step(float(headers[0]["Delta_X"][1])).hz
        times = [parse_time(f"{header['Date'][1]} {header['Time'][1]}") for header in headers]
        starts_s = [
            (time - times[0]).total_seconds() + float(header["X0"][1])
            for time, header in zip(times, headers, strict=True)
        ]
    except (LookupError, ValueError, ArithmeticError):
        return tuple(ends)
    lost_s = np.diff(starts_s) - step_s * np.array(lengths)
    return tuple(
        end for end, lost in zip(ends, lost_s, strict=True) if abs(lost) > max(step_s, 1e-3)
    )
