"""Delimited text, as loggers and spreadsheets save it."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import IO

import numpy as np

from brinell.io.formats.cells import kind_of, split_cells, unit_in, unwrap_cells
from brinell.io.formats.header import read_header
from brinell.io.formats.layout import DELIMITERS, LONGEST_ROW, Layout, find_layout
from brinell.io.formats.rows import TableParser
from brinell.io.formats.titles import by_name, find_settings, settings_by_column
from brinell.io.limits import MAX_CHANNELS, MAX_LINE_BYTES, MAX_TITLE_LINES, check_limit
from brinell.io.parse.column_names import SENSOR
from brinell.io.parse.encoding import decode, find_encoding
from brinell.io.parse.settings import is_column_setting, settle_speeds, values_of
from brinell.io.parse.text import key_of
from brinell.io.table import Column, Table
from brinell.recording import Note

_CHUNK_BYTES = 2**22
_HEAD_BYTES = 2**19
_TOP_ROWS = 40  # An oscilloscope's settings stand beside no more rows than these.
_LONGEST_FOOTER = 100  # More lines of text below the values are no totals or tags.
_LABELLED_VALUE = re.compile(r"(?:[^\d\s][:=]|->)\s*[-+]?\d[\d.]*$")


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    return read_text(stream)


def read_text(stream: IO[bytes], *, is_converted: bool = False) -> Table:
    """Return the columns of a table, with what the lines above it say of them.

    If the text `is_converted` from a workbook, its decimal mark says nothing of its titles'.
    """
    # A power cut leaves zeros.
    encoding = find_encoding(stream.read(2**14).replace(b"\0" * 4, b""))
    stream.seek(0)
    is_wide = encoding.casefold().startswith("utf-16")
    chunks = read_chunks(stream, recode_from=encoding if is_wide else None)
    encoding = "utf-8" if is_wide else encoding
    first = unwrap_cells(next(chunks, b"").removeprefix(codecs.BOM_UTF8))
    if _is_quoted_whole(first[:_HEAD_BYTES].rsplit(b"\n", 3)[1:-1]):
        first, chunks = first.replace(b'"', b""), (chunk.replace(b'"', b"") for chunk in chunks)
    head = first[:_HEAD_BYTES].split(b"\n", 2 * MAX_TITLE_LINES)[: 2 * MAX_TITLE_LINES]
    lines = decode(b"\n".join(head), encoding).replace("\r", "").split("\n")
    if delimiter := _delimiter_along_rows(max(lines, key=len)):
        return _read_along_rows(chain([first], chunks), delimiter, encoding)
    layout = find_layout(lines)
    check_limit(len(layout.kinds), MAX_CHANNELS, "columns")
    rest = first[sum(len(line) + 1 for line in head[: layout.first_row]) :]
    return _read_table(lines, chain([rest], chunks), layout, encoding, is_converted=is_converted)


def _read_table(
    lines: list[str], rows: Iterator[bytes], layout: Layout, encoding: str, *, is_converted: bool
) -> Table:
    """Return the values in `rows`, with what the file's first `lines` say of them."""
    above, below = lines[: layout.first_row], lines[layout.first_row :][:_TOP_ROWS]
    comment = re.compile(f"^[{'#%;/'.replace(layout.delimiter, '')}]+ *")
    titles = [comment.sub("", line[:LONGEST_ROW]) for line in above]
    top = [split_cells(line[:LONGEST_ROW], layout.delimiter) for line in below]
    titled = find_settings(titles, layout.delimiter)
    header = read_header(titles, titled, layout)
    settings = settings_by_column(titles, titled, header.names, top, layout)
    texts = {
        at: [row[at] for row in top if at < len(row)]
        for at, kind in enumerate(layout.kinds)
        if kind in ("text", "empty")
    }
    labelled = [at for at, cells in texts.items() if _holds_labels(at, cells, header.names)]
    parser = TableParser(layout, encoding=encoding, heading=above, labelled=labelled)
    values = parser.parse(rows)
    columns = []
    for at, kind in enumerate(layout.kinds[: layout.width]):
        # Beside an oscilloscope's settings, the last column of a block is the trace that they name.
        is_trace = kind == "number" and "number" not in layout.kinds[at + 1 : at + 2]
        source = next(values_of(settings[at], "source", str), None) if is_trace else None
        columns.append(
            Column(
                header.names[at] or (source if "empty" in layout.kinds[:at] else None),
                values.get(at, np.empty(0)),
                "s" if kind == "stamp" else header.units[at] or unit_in("".join(top[0][at:][:1])),
                settings=settle_speeds(settings[at], () if is_converted else chain(*top)),
                breaks=tuple(sorted(parser.breaks)),
                wraps=parser.wraps.get(at),
                labels=parser.labels[at].finish() if at in parser.labels else (),
                stray_units=header.stray,
            )
        )
    return Table(layout.describe(), tuple(columns), (*_notes(parser, texts, header.stray),))


def _notes(parser: TableParser, texts: dict[int, list[str]], stray: str | None) -> Iterator[Note]:
    """Say what was left out: columns among those of `texts`, a `stray` header line, or rows."""
    for at, cells in texts.items():
        if len({*cells}) > _TOP_ROWS / 2 and all(map(_LABELLED_VALUE.search, cells)):
            cause = f"its cells, such as {cells[0][:60]!r}, are not plain numbers"
            yield Note(f"Column {at + 1} was left out, because {cause}.", is_omission=True)
    if stray:
        yield Note(f"The header's line {stray!r} fits no column, and was not used.")
    if parser.stray_lines > _LONGEST_FOOTER:
        lines = f"{parser.stray_lines:,} lines, from {parser.stray_text!r} on"
        yield Note(f"The last {lines}, do not fit the table and were left out.", is_omission=True)
    if parser.is_cut_short:
        yield Note("The last row is cut short, and was left out.")


def _holds_labels(at: int, cells: list[str], names: list[str]) -> bool:
    """Tell a column of text that gives each row's sensor or unit, from its first `cells`."""
    turns = len(set(cells))
    takes_turns = 1 < turns < len(cells) / 2 and cells[turns:] == cells[:-turns]
    # Without a header, a word that opens the table with a long run is a sensor's name.
    is_word = turns == 1 and not any(names) and re.fullmatch(r"(?![AP]M$)[^\W\d][\w /-]*", cells[0])
    is_named = SENSOR.fullmatch(key_of(names[at])) or is_column_setting(names[at])
    return bool(takes_turns or is_word or is_named)


def read_chunks(stream: IO[bytes], *, recode_from: str | None = None) -> Iterator[bytes]:
    """Yield whole lines, many at a time. Only the file's last line may lack its end."""
    decoder = codecs.getincrementaldecoder(recode_from)("replace") if recode_from else None
    rest = b""
    while block := stream.read(_CHUNK_BYTES):
        is_last = len(block) < _CHUNK_BYTES
        block = decoder.decode(block).encode() if decoder else block
        if b"\n" not in block:
            block = block.replace(b"\r", b"\n")
        cut = len(block) if is_last else block.rfind(b"\n") + 1
        if cut:
            yield rest + block[:cut]
        rest = block[cut:] if cut else rest + block
        check_limit(len(rest), MAX_LINE_BYTES, "bytes in one line")
    if rest:
        yield rest


def _is_quoted_whole(lines: list[bytes]) -> bool:
    """Tell rows that a spreadsheet took for one cell each, and then saved in quotes."""
    cells = [re.fullmatch(rb'"([^"]*)"\r*', line) for line in lines]
    return bool(cells) and all(
        cell and kind_of(cell[1].decode("latin-1")) == "text" for cell in cells
    )


def _delimiter_along_rows(line: str) -> str | None:
    """Return the delimiter of a line that holds too many values to be one sample's."""
    for delimiter in DELIMITERS:
        cells = [cell for cell in line[: 2**15].split(delimiter) if cell.strip()]
        if len(cells) > MAX_CHANNELS and kind_of(cells[1]) == "number":
            return delimiter
    return None


def _read_along_rows(chunks: Iterator[bytes], delimiter: str, encoding: str) -> Table:
    """Read a table that has a row for each channel, as a 3 × N matrix is saved."""
    columns: list[Column] = []
    titles: list[str] = []
    mark = delimiter.encode()
    for line in chain.from_iterable(chunk.splitlines() for chunk in chunks):
        if line.count(mark) < MAX_CHANNELS:
            titles += [] if columns else [decode(line, encoding)]
            check_limit(len(titles), MAX_TITLE_LINES, "lines above the values")
            continue
        check_limit(len(columns) + 1, MAX_CHANNELS, "channels, whether in rows or in columns")
        column = re.sub(rb"\n\n+", b"\n", line.strip(b"[] ").replace(mark, b"\n")) + b"\n"
        columns += read_text(io.BytesIO(column)).columns
    settings = by_name(find_settings(titles))
    return Table(
        "text, a row for each channel", tuple(replace(one, settings=settings) for one in columns)
    )
