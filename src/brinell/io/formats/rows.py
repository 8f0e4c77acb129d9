"""The values of a text table. Arrow parses them; only lines that it refuses are mended by hand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.formats.cells import (
    TIME_OF_DAY,
    as_float,
    as_reading,
    bare_value,
    kind_of,
    split_cells,
    unwrap_cells,
)
from brinell.io.formats.collecting import Collector, Labels, Store
from brinell.io.formats.layout import Layout
from brinell.io.parse.encoding import decode
from brinell.io.table import Values, seconds_of

_THREADED_BYTES = 2**21  # Shorter files come in batches, which keep the cores busy.
_MENDED_BYTES = 2**13
_FEWEST_ALIKE = 8  # So many rows with the same digits show a fixed format.
_PADDING = re.compile(rb"(?m)  |\t|^ | \r?$")
_LINE_END = re.compile(b"\n")
_HALF_DAY_S = 43_200
_TYPES = {"number": pa.float64(), "stamp": pa.string()}


class TableParser:
    """Gathers the columns of one table.

    Empty lines and comments are passed over. A repeated heading marks a break in time. Other
    text may follow the values, as totals do, but may not stand among them.
    """

    def __init__(
        self, layout: Layout, *, encoding: str, heading: Sequence[str], labelled: Iterable[int] = ()
    ) -> None:
        """Of the columns of text, only those at the positions in `labelled` are kept."""
        self.layout, self.encoding = layout, encoding
        self.heading = {_wording(line) for line in heading}
        self.labels = {at: Labels(encoding) for at in labelled}
        store = Store()
        self.collectors = {
            at: Collector(store)
            for at, kind in enumerate(layout.kinds)
            if kind in ("number", "stamp") or at in self.labels
        }
        self.rows = 0
        self.breaks: set[int] = set()
        self.wraps: dict[int, float] = {}
        self.stray_text: str | None = None
        self.stray_lines = 0
        self.is_cut_short = False

    def parse(self, chunks: Iterable[bytes]) -> dict[int, Values]:
        """Return each column of numbers or time stamps by its position, from whole lines."""
        for lines in self._pieces(chunks):
            self._add(lines)
        return {at: collector.finish() for at, collector in self.collectors.items()}

    def _add(self, lines: memoryview) -> None:
        """Keep what Arrow makes of `lines`. Where it fails, close in on the cause by halves."""
        delimiter, decimal = self.layout.delimiter, self.layout.decimal
        is_padded = delimiter == " " and _PADDING.search(lines[:_MENDED_BYTES])
        with suppress(pa.ArrowInvalid):
            tidy = _squeeze_spaces(bytes(lines)) if is_padded else lines
            self._keep(self._parse(tidy, delimiter, decimal))
            return
        middle = _LINE_END.search(lines, len(lines) // 2, len(lines) - 1)
        if middle is None or len(lines) <= _MENDED_BYTES:
            self._mend(bytes(lines))
        else:
            self._add(lines[: middle.end()])
            self._add(lines[middle.end() :])

    def _parse(self, lines: memoryview | bytes, delimiter: str, decimal: str) -> list[Floats]:
        kinds, is_long = self.layout.kinds, len(lines) > _THREADED_BYTES
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(lines)),
            csv.ReadOptions(
                column_names=[str(at) for at in range(len(kinds))],
                use_threads=is_long,
                block_size=_THREADED_BYTES // 4 if is_long else len(lines) + 1,
            ),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(
                column_types={
                    str(at): _TYPES.get(kinds[at], pa.binary()) for at in self.collectors
                },
                include_columns=[str(at) for at in self.collectors],
                null_values=[""],
                strings_can_be_null=True,
                decimal_point=decimal,
            ),
        )
        if all(column.null_count for column in table.columns):  # Perhaps rows such as ",,,".
            is_filled = np.any([column.is_valid().to_numpy() for column in table.columns], axis=0)
            table = table.filter(is_filled)
        return [
            column.to_numpy()
            if kinds[at] == "number" or not len(column)
            else self.labels[at].encode(column.combine_chunks())
            if at in self.labels
            else self._seconds(at, column)
            for at, column in zip(self.collectors, table.columns, strict=True)
        ]

    def _seconds(self, at: int, stamps: Any) -> Floats:
        """Return the time on a 12-hour clock, which needs neither the date nor AM and PM."""
        from pyarrow import compute

        for zone in (None, "UTC"):  # ISO 8601 has a faster way.
            with suppress(pa.ArrowInvalid):
                stamps[:1].cast(iso := pa.timestamp("ns", zone))
                self.wraps.setdefault(at, _HALF_DAY_S)
                since_1970 = stamps.cast(iso).to_numpy() - np.datetime64(0, "s")
                return seconds_of(since_1970 % np.timedelta64(_HALF_DAY_S, "s"), since=0)
        parts = compute.extract_regex(stamps, TIME_OF_DAY)
        if parts.null_count > stamps.null_count:
            raise pa.ArrowInvalid("not a time stamp")
        hours, minutes, seconds = (compute.struct_field(parts, n) for n in range(3))
        for mark in ",:":
            seconds = compute.replace_substring(seconds, mark, ".")
        self.wraps.setdefault(at, 3600 if hours[0].as_py() == "" else _HALF_DAY_S)
        hours = compute.utf8_lpad(hours, 1, "0")
        h, m, s = (part.cast(pa.float64()).to_numpy() for part in (hours, minutes, seconds))
        total: Floats = h % 12 * 3600 + m * 60 + s
        return total

    def _keep(self, columns: list[Floats]) -> None:
        if not len(columns[0]):
            return
        if self.stray_text:
            raise BrinellError(
                f"the text {self.stray_text!r} stands among its values, after {self.rows:,} "
                "rows. Correct or delete that line."
            )
        for collector, values in zip(self.collectors.values(), columns, strict=True):
            collector.add(values)
        self.rows += len(columns[0])

    def _mend(self, lines: bytes) -> None:
        whole = decode(unwrap_cells(lines), self.encoding)
        texts = (line.strip("\0\x1a\ufeff") for line in re.split("[\r\n]", whole))
        mended = ((text, self._mend_row(text)) for text in texts if text)
        for is_row, run in groupby(mended, lambda pair: pair[1] is not None):
            if is_row:
                rows = "".join(f"{row}\n" for _, row in run)
                self._keep(self._parse(rows.encode(), "\t", "."))
                continue
            for text, _ in run:
                if _wording(text) in self.heading:
                    self.breaks.add(self.rows)
                elif not text.lstrip().startswith(("# ", "%", "//")):
                    self.stray_text = self.stray_text or text.strip()[:60]
                    self.stray_lines += 1

    def _mend_row(self, line: str) -> str | None:
        """Return `line` with tabs and decimal points, or None if it is no row of this table."""
        kinds = self.layout.kinds
        cells = split_cells(line, self.layout.delimiter) + [""] * len(kinds)
        mended = [""] * len(kinds)
        for at in self.collectors:
            if at in self.labels:
                mended[at] = re.sub('[\t"]', " ", cells[at])
                continue
            cells[at] = as_reading(cells[at])
            kind = kind_of(cells[at])
            if kind not in (kinds[at], "empty"):
                return None
            is_number, decimal = kind == "number", self.layout.decimal
            mended[at] = repr(as_float(cells[at], decimal)) if is_number else bare_value(cells[at])
        is_remark = any(mended) and not any(
            mended[at] for at in self.collectors.keys() - self.labels
        )
        return None if is_remark else "\t".join(mended)

    def _pieces(self, chunks: Iterable[bytes]) -> Iterator[memoryview]:
        """Yield the chunks, setting apart the first and last lines: the likeliest to be ragged."""
        for number, chunk in enumerate(chunks):
            start, stop = chunk.find(b"\n") + 1 if number == 0 else 0, chunk.rfind(b"\n") + 1
            last, before = chunk[stop:], chunk[max(0, stop - 2048) : stop]
            is_cut = bool(last) and _is_cut_short(last, before, self.layout)
            self.is_cut_short |= is_cut and bool(re.search(rb"\d", last))
            cuts = [0, start, stop, stop if is_cut else len(chunk)]
            yield from (memoryview(chunk)[a:b] for a, b in pairwise(cuts) if a < b)


def _wording(line: str) -> str:
    """Return what stays the same when a heading comes again with another time or count."""
    return re.sub(r"\d+", "", line).strip()


def _squeeze_spaces(chunk: bytes) -> bytes:
    """Leave one space between cells and none around them."""
    chunk = chunk.replace(b"\t", b" ")
    while b"  " in chunk:
        chunk = chunk.replace(b"    ", b" ").replace(b"  ", b" ")
    return chunk.replace(b"\n ", b"\n").replace(b" \r", b"\r").replace(b" \n", b"\n").lstrip(b" ")


def _is_cut_short(last: bytes, before: bytes, layout: Layout) -> bool:
    """Tell whether a last line with no end lacks cells, or the digits that the others have."""

    def shape(line: bytes) -> tuple[int, int]:
        cells = split_cells(line.decode("latin-1"), layout.delimiter)
        return len(cells), len(re.sub(r"^[+-]?\d*", "", cells[-1] if cells else ""))

    shapes = [shape(line) for line in before.splitlines()[1:] if line.strip()]
    has_stub = re.search(rb"\d[eE][+-]?$|[-+]$", last)
    is_fixed = len(shapes) >= _FEWEST_ALIKE and len(set(shapes)) == 1
    return bool(
        has_stub
        or (shapes and shape(last)[0] < min(shapes)[0])
        or (is_fixed and shape(last) < shapes[0])
    )
