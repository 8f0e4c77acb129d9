"""The settings in lines that stand above or beside a table."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from brinell.io.formats.cells import FRACTION, kind_of, split_cells
from brinell.io.formats.layout import LONGEST_ROW, Layout
from brinell.io.parse.column_names import is_unit
from brinell.io.parse.settings import (
    Settings,
    is_column_setting,
    meaning_of,
    nearest_first,
    settings_in_text,
)

WORDS = ("scaling", "window", "source")  # Their values are words, as a column's name is.
_SPACED = re.compile(r"[\s#%\"]*([^\W\d][^\d,;\t|\"]*?) +(\d[^\t;|]*|[^\s,;|]+)[\s,;]*")
_TITLE_LINES = 16
_SHORTEST_DATE = len("14.03.24")


class Setting(NamedTuple):
    """A setting, with the lines that it takes up and the column in which its name stands."""

    name: str
    text: str
    lines: range
    column: int


def find_settings(lines: list[str], delimiter: str = "\t") -> list[Setting]:
    """Return each known name with its value, which stands after it, right of it or below it.

    >>> [one[:2] for one in find_settings(["Fs;25,6;kHz;Unit", ";;;g", "Pump 3, RPM = 1480"])]
    [('Fs', '25,6 kHz'), ('Unit', 'g'), ('RPM', '1480')]
    """
    lines = [line[:LONGEST_ROW] for line in lines]
    grid = [_cells(line, delimiter) for line in lines]
    found: list[Setting] = []
    for at, (line, (cells, below)) in enumerate(zip(lines, pairwise([*grid, []]), strict=True)):
        for column, name in enumerate(cells):
            under = [] if meaning_of(name) in WORDS else below[column : column + 1]
            if text := _value(name, cells[column + 1 : column + 4]):
                found.append(Setting(name, text, range(at, at + 1), column))
            elif text := _value(name, under):
                found.append(Setting(name, text, range(at, at + 2), column))
        for name, text in _within(line):
            column = next((column for column, cell in enumerate(cells) if name in cell), 0)
            found.append(Setting(name, text, range(at, at + 1), column))
    return found


def by_name(found: Iterable[Setting]) -> Settings:
    """Return the first value of each name."""
    return nearest_first(*({one.name: one.text} for one in found))


def settings_by_column(
    titles: list[str], titled: list[Setting], names: list[str], top: list[list[str]], layout: Layout
) -> list[Settings]:
    """Return each column's settings, from the `titles` and from the cells of the `top` rows.

    Those in columns that are empty further down are for the values to their right, or else for all.
    """
    used = {at for at, kind in enumerate(layout.kinds) if kind != "empty"}
    margins = (("" if at in used else cell for at, cell in enumerate(row)) for row in top)
    beside = find_settings([line for row in margins if (line := "\t".join(row)).strip()])
    prose = [line for line in titles[:-1][:_TITLE_LINES] if not FRACTION.search(line)]
    shared = nearest_first(
        by_name(titled),
        dict(_in_first_row(names, top[0], layout)),
        by_name(one for one in beside if one.column >= layout.width),
        {"title": " ".join(prose)[:1000]},
    )
    beside.sort(key=lambda one: -one.column)
    return [
        nearest_first(by_name(one for one in beside if one.column < at), shared)
        for at in range(layout.width)
    ]


def _in_first_row(names: list[str], cells: list[str], layout: Layout) -> Iterator[tuple[str, str]]:
    """Yield the start time, and the settings that have a column of their own."""
    for name, cell, kind in zip(names, cells, layout.kinds, strict=False):
        if kind == "stamp":
            yield "start", cell
        elif kind == "text" and re.fullmatch(r"[\d/.-]{8,10}", cell):
            yield "date", cell
        elif is_column_setting(name) or (kind == "empty" and meaning_of(name) == "rpm"):
            yield name, cell


def _cells(line: str, delimiter: str) -> list[str]:
    """Split a title, which may be set apart otherwise than the table's rows."""
    marks = (delimiter, *"\t;|") if delimiter != " " else "\t;|"
    return split_cells(line, next((mark for mark in marks if mark in line), ","))


def _within(line: str) -> Iterator[tuple[str, str]]:
    """Yield the settings of "fs: 25600; unit: g" or of "Sample rate 25.6 kHz"."""
    yield from (pair for pair in settings_in_text(line).items() if meaning_of(pair[0]))
    if (spaced := _SPACED.fullmatch(line[:200])) and (text := _value(spaced[1], [spaced[2]])):
        yield spaced[1], text


def _value(name: str, cells: list[str]) -> str | None:
    """Return the first of `cells` if it can be the value for `name`, with its unit or its hour."""
    meaning = meaning_of(name)
    if not meaning or re.search(r"[:=]\s*\S", name):
        return None
    first, second, third = (*cells, "", "", "")[:3]
    first = re.sub(r"^CH\d:(\S+).*", r"\1", first)  # As in "CH1:1e-4 CH2:1e-4".
    if meaning in WORDS:
        return first
    if meaning.endswith("unit"):
        return first if is_unit(first) else None
    if not first[:1].isdigit() or is_unit(first):
        return None
    if meaning in ("time", "date"):  # "Time,1,2" names columns.
        is_moment = ":" in first or len(first) >= _SHORTEST_DATE
        return f"{first} {second * (kind_of(second) == 'stamp')}".strip() if is_moment else None
    is_next_name = meaning_of(second) and third[:1].isdigit()  # As in "Fs,25600,RPM,1480".
    return f"{first} {second}" if is_unit(second) and not is_next_name else first
