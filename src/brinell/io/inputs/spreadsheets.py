"""Tables that people keep by hand or in a spreadsheet: manifests, registers and catalogues."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO

from brinell.errors import BrinellError
from brinell.io.limits import MAX_TABLE_BYTES, check_limit
from brinell.io.opening import HEAD_BYTES, format_of, open_unpacked
from brinell.io.parse.column_names import is_unit
from brinell.io.parse.dates import day_comes_first, parse_time
from brinell.io.parse.encoding import find_encoding
from brinell.io.parse.facts import PARSERS, column_name, parse_facts
from brinell.io.parse.numbers import decimal_mark, settle_speed
from brinell.io.parse.text import key_of
from brinell.machine.geometry import Bearing
from brinell.machine.stated import DIMENSIONS, ORDERS

_TITLE_ROWS = 50
_SPEEDS = {"rpm", "rpm_range"}
_FIGURES = ("orders", "geometry", *ORDERS, *DIMENSIONS)
_AMOUNTS = {"rpm", *ORDERS, *DIMENSIONS, "rate_hz", "start_s", "stop_s", "sensitivity"}
_NO_ENTRY = re.compile(
    r"(# |//|```).*|(grand )?(total|sum|summe|average):?", re.IGNORECASE | re.DOTALL
)


class Row(dict[str, str]):
    """A table's row: its cells by column name, and its `line` in the file, counted from 1."""

    line: int
    surplus: str

    def check_cells(self) -> None:
        """Refuse a row that a stray comma has shifted. A remark after # may follow it."""
        if self.surplus and not self.surplus.startswith("#"):
            raise BrinellError(
                f"The row has more cells than the header, ending in {self.surplus[:60]!r}. Put "
                'a cell that holds a comma or a semicolon in quotes, as in "6309; 6205".'
            )


def read_table(path: str | os.PathLike[str]) -> list[Row]:
    """Return the filled rows of a text table or workbook, under names as `column_name` gives them.

    Titles above the header, comments, totals and repeated headers are passed over. A date and a
    time column become one `time`, whose dates settle the order of day and month for each other.
    Likewise the decimal mark of a text table's other numbers settles a speed such as 1.480.
    """
    with open_unpacked(Path(path)) as stream:
        check_limit(stream.seek(0, os.SEEK_END), MAX_TABLE_BYTES, "bytes for a table")
        is_workbook = _is_workbook(stream)
        header_line, header, below = find_header(stream)
        names, rows = _name_columns(header), []
        for line, cells in enumerate(below, header_line + 1):
            pairs = zip_longest(names, cells, fillvalue="")
            row = Row((name, cell.strip()) for name, cell in pairs if name)
            row.line, row.surplus = line, " ".join(cells[len(names) :]).strip()
            holds_only_units = all(is_unit(cell.strip("[]()-") or "s") for cell in row.values())
            if not (holds_only_units or cells == header or _NO_ENTRY.fullmatch(cells[0].strip())):
                rows.append(row)
    _settle_times(rows)
    if not is_workbook:  # There the points of the numbers are not the author's.
        _settle_speeds(rows)
    return rows


def find_header(stream: IO[bytes]) -> tuple[int, list[str], Iterator[list[str]]]:
    """Return the header's line and cells, and the rows below it.

    It is the row, under any separator or on any sheet, that names the most known columns.
    """
    candidates = []
    for grid in _grids(stream):
        top = list(islice(grid, _TITLE_ROWS))
        candidates += [(at, cells, chain(top[at:], grid)) for at, cells in enumerate(top, 1)]
    best = max(candidates, key=lambda candidate: _header_score(candidate[1]), default=None)
    if best is None or not _header_score(best[1]):
        raise BrinellError(
            "it has no header row. Name the columns in the first row, as in: path,label,rate_hz"
        )
    return best


def read_catalogue(path: str | os.PathLike[str]) -> tuple[Bearing, ...]:
    """Return the user's own bearings, from a table with their names and orders or geometry."""
    bearings = []
    for row in read_table(path):
        name = row.get("bearing") or row.get("designation") or row.get("name")
        try:
            row.check_cells()
            if not name or not any(row.get(key) for key in _FIGURES):
                raise BrinellError(
                    "Give the bearing's name in a 'bearing' column, and its figures under "
                    f"{', '.join(ORDERS)} or under {', '.join(DIMENSIONS)}."
                )
            bearings.append(parse_facts({**row, "bearing": name})["bearing"])
        except BrinellError as error:
            raise BrinellError(f"{path}, line {row.line}: {error}") from None
    return tuple(bearings)


def _is_workbook(stream: IO[bytes]) -> bool:
    stream.seek(0)
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    return format_of(head) == "excel"


def _grids(stream: IO[bytes]) -> Iterator[Iterator[list[str]]]:
    if _is_workbook(stream):
        from brinell.io.formats.excel import read_sheets

        for sheet in read_sheets(stream).values():
            yield (line[:-1].replace("\v", "\n").split("\t") for line in io.StringIO(sheet))
        return
    content = stream.read()
    text = content.decode(find_encoding(content), "replace").strip("\ufeff\x1a\0")
    if re.match(r'"[^"\n]*[,;][^"\n]*"\r?\n"[^"\n]*[,;]', text):  # Each row was saved as one cell.
        text = "\n".join("".join(row) for row in csv.reader(io.StringIO(text, newline=None)))
    for delimiter in ",;\t|":
        yield csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )


def _header_score(cells: list[str]) -> int:
    names = {column_name(cell[:100]) for cell in cells[:256]}
    return (
        len(names & {*PARSERS, "pattern", "topic"})
        + 2 * ("path" in names)
        + ("path" in map(key_of, cells[:256]))
    )


def _name_columns(header: list[str]) -> list[str]:
    """Name each column once. One spelled as documented beats another spelling of the same."""
    keys = [key_of(cell) for cell in header]
    names = [
        key if name != key and name in keys else name
        for key, name in zip(keys, map(column_name, header), strict=True)
    ]
    for name in ("path", *PARSERS):
        if names.count(name) > 1:
            raise BrinellError(f"it has two columns for '{name}'. Delete or rename one.")
    return names


def _settle_speeds(rows: list[Row]) -> None:
    decimal = decimal_mark(row[name] for row in rows for name in row.keys() & _AMOUNTS)
    for row in rows:
        row |= {name: settle_speed(row[name], decimal) for name in row.keys() & _SPEEDS}


def _settle_times(rows: list[Row]) -> None:
    for row in rows:
        date, time = row.get("date", "").removesuffix("T00:00:00"), row.get("time", "")
        if date and re.fullmatch(r"(\d\d?:[\d:.,]+( ?[AP]M)?)?", time, re.IGNORECASE):
            row["time"] = f"{date} {time}".strip()
    day_first = day_comes_first(row.get("time", "") for row in rows)
    for row in rows if day_first is not None else ():
        with suppress(BrinellError):  # It is reported when the row is used.
            row["time"] = parse_time(row.get("time", ""), day_first=day_first).isoformat()
