"""The names and units of a text table's columns, from the lines above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from brinell.io.formats.cells import FRACTION, has_words, kind_of, split_cells
from brinell.io.formats.layout import Layout, counts_up
from brinell.io.formats.titles import WORDS, Setting
from brinell.io.parse.column_names import (
    AXIS_UNIT,
    FREQUENCY,
    TIME,
    VIBRATION,
    is_unit,
    split_header,
)
from brinell.io.parse.settings import meaning_of
from brinell.io.parse.text import key_of

_BRACKETS = r"[\[(][^\[\]()]*[\])]"
_NAME_WITH_UNIT = re.compile(rf"[^\s\[(]+(?:\s*{_BRACKETS})?|{_BRACKETS}")
_PART_OF_A_SECOND = re.compile(
    r"(?i)(?<![^\W_])(?<!\d\W)([mµμun]s(ec)?|(milli|micro|nano)s[a-z]*) ?([)\]_\"]|$)"
)
Rows = dict[int, list[str]]  # The cells of each line, by its number.


@dataclass(frozen=True)
class Header:
    """A name and a unit for each column, or "". `stray` is a line with units that fits none."""

    names: list[str]
    units: list[str]
    stray: str | None


def read_header(lines: list[str], settings: list[Setting], layout: Layout) -> Header:
    """Return the header among `lines`, of which others hold these `settings`, or are titles."""
    is_alike = any(layout.delimiter in line for line in lines[-2:])
    split = {at: _split(line, layout, is_alike=is_alike) for at, line in enumerate(lines)}
    filled = {at: cells for at, cells in split.items() if any(cells)}
    rows, last = dict(filled), max(filled, default=0)
    for setting in settings:
        if setting.column < layout.width and not _may_be_header(setting, split, last):
            for at in setting.lines:
                rows.pop(at, None)
    listed = max(filled.keys() - rows.keys(), default=-1)
    names_at, units_at = _find_rows(rows, layout, listed)
    names = _with_groups(rows.get(names_at, []), rows.get(names_at - 1, []))
    names = ["" if name.startswith("Unnamed: ") else name for name in names]  # As pandas has it.
    near = (at for at in rows if at >= (last if names_at < 0 else names_at) - 1)
    strays = (at for at in near if at not in (names_at, units_at) and _speaks_of_units(rows[at]))
    padding = [""] * len(layout.kinds)
    return Header(
        (names + padding)[: len(padding)],
        (_as_units(rows.get(units_at, []), layout) + padding)[: len(padding)],
        next((lines[at].strip()[:60] for at in strays), None),
    )


def _with_groups(names: list[str], above: list[str]) -> list[str]:
    """Tell names that repeat, such as X, apart by the merged cells above them."""
    repeats = len({*names} - {""}) < sum(map(bool, names))
    if not (repeats and len(above) == len(names) and sum(map(bool, above)) > 1):
        return names
    groups: Iterator[str] = accumulate(above, lambda left, cell: cell or left)
    return [f"{group}.{name}".strip(".") for group, name in zip(groups, names, strict=True)]


def _split(line: str, layout: Layout, *, is_alike: bool) -> list[str]:
    """Split a header. Unless it `is_alike`, it is set apart by another mark than the values."""
    choices = [split_cells(line, layout.delimiter)]
    if layout.delimiter == " ":  # Its names may hold spaces.
        choices += [_NAME_WITH_UNIT.findall(line), re.split(r"\s{2,}|\t", line.strip())]
    if layout.delimiter == " " or not (is_alike or line.count(" ") >= layout.width):
        choices += [split_cells(line, mark) for mark in ",;\t "]
    return next((cells for cells in choices if len(cells) == layout.width), choices[0])


def _may_be_header(setting: Setting, rows: Rows, last: int) -> bool:
    """Tell "Unit,s,g", "Source,CH1,CH2" and a last line "type,value" from settings."""
    cells, meaning = [*filter(None, rows[setting.lines[0]])], meaning_of(setting.name)
    if len(setting.lines) > 1:  # The value below may lie in a first row that is spoilt.
        return last in setting.lines and any(map(_names_an_axis, cells))
    if meaning in WORDS:
        return setting.name in cells and (len(cells) > 2 or last in setting.lines)
    return meaning == "unit" and len(cells) > 2 and all(map(is_unit, cells[1:]))


def _find_rows(rows: Rows, layout: Layout, listed: int) -> tuple[int, int]:
    """Return the lines of the names and of the units, or -1. Further lines may follow either.

    Settings are `listed` down to that line. Unknown ones among them may look just like names.
    """
    named = [at for at in rows if _could_name(rows[at], layout)]
    for at in reversed(rows):
        above = max((line for line in named if line < at), default=-1)
        below = min((line for line in named if line > at), default=-1)
        if not _holds_units(rows[at], rows.get(above, []), layout, is_last=below < 0):
            continue
        between = (rows[line] for line in rows if 0 <= above < line < at and has_words(rows[line]))
        if any(len(cells) < layout.width for cells in between):
            break  # A row is broken over several lines, so its parts cannot be trusted.
        # Most files name their columns first. A list of properties has the names at its end.
        is_property = meaning_of(rows[at][0]) == "unit" and len({*rows.get(below, ())}) > 2
        is_below = above < 0 or is_property or any(map(_names_an_axis, rows.get(below, ())))
        return below if is_below else above, at
    is_narrow = layout.width <= 2  # As a setting with its value is.
    sure = (at for at in named if at > listed or not is_narrow or any(map(_is_telling, rows[at])))
    return max(sure, default=-1), -1


def _could_name(cells: list[str], layout: Layout) -> bool:
    filled = [cell for cell in cells[: layout.width] if cell]
    if not layout.width <= min(len(cells), 2 * len(filled)) or all(map(_is_plain_unit, filled)):
        return False
    kinds = [kind_of(cell) for cell in filled]
    numbers = [cell for cell, kind in zip(filled, kinds, strict=True) if kind == "number"]
    # Whole numbers may name channels, as in "Time,1,2".
    are_names = len({*numbers}) == len(numbers) and not any(map(FRACTION.search, numbers))
    has_values = "stamp" in kinds or cells[0] in numbers or not are_names
    # A title may be wider than the table, or be a setting whose value is empty or beside it.
    beyond = [cell for cell in cells[len(layout.kinds) :][:2] if cell]
    is_title = len(beyond) == 2 and not any(meaning_of(cell) or "=" in cell for cell in beyond)
    is_title |= filled == cells[:1] and layout.width > 1
    is_title |= "number" in map(kind_of, cells[layout.width :][:1])
    is_title &= not any(map(_names_an_axis, filled))
    return counts_up(filled) or (has_words(filled) and not has_values and not is_title)


def _holds_units(cells: list[str], names: list[str], layout: Layout, *, is_last: bool) -> bool:
    """Tell a row of units. Under `names`, some of them may be unknown or left out."""
    cells = _as_units(cells, layout)
    filled = [c for c, kind in zip(cells, layout.kinds, strict=False) if c and kind != "text"]
    units = [*filter(is_unit, filled)]
    if not units or "number" in map(kind_of, set(filled) - set(units)):
        return False
    under_axes = (cell for cell, name in zip(cells, names, strict=False) if _names_an_axis(name))
    if any(AXIS_UNIT.fullmatch(cell.partition(" ")[0]) for cell in under_axes):
        return True
    if len(cells) < layout.width:
        return False
    if not names:
        return all(map(_is_plain_unit, filter(None, cells)))
    plain = sum(map(_is_plain_unit, units))
    return plain >= max(2, len(filled) / 2) or (units == filled and bool(plain or is_last))


def _as_units(cells: list[str], layout: Layout) -> list[str]:
    """Return a row without its brackets and dashes, or the word "Unit" that heads it."""
    if cells and meaning_of(cells[0]) == "unit":
        cells = cells[1:] if sum(map(bool, cells)) > layout.width else ["", *cells[1:]]
    return [cell.strip("[]() ") if cell.strip("[]()- ") else "" for cell in cells[: layout.width]]


def _is_plain_unit(cell: str) -> bool:
    """Tell a unit that is no likely name. A, C and m are units, but often name columns."""
    bare = cell.strip("[]() ")
    return is_unit(bare) and (len(cell) > 1 or cell in "gsV")


def _names_an_axis(name: str) -> bool:
    return bool(TIME.search(key_of(name)) or FREQUENCY.search(key_of(name)))


def _is_telling(name: str) -> bool:
    return _names_an_axis(name) or bool(split_header(name)[1] or VIBRATION.search(key_of(name)))


def _speaks_of_units(cells: list[str]) -> bool:
    filled = [cell[:100] for cell in cells if cell]
    has_unit = all(map(_is_plain_unit, filled)) or any(map(_PART_OF_A_SECOND.search, filled))
    return has_unit and "number" not in map(kind_of, filled)  # Unlike "Delay,5,ms".
