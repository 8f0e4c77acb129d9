"""Manifests: tables with a `path` column, one row for each recording."""

import io
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from brinell.errors import BrinellError
from brinell.files import locate
from brinell.io.inputs.spreadsheets import Row, find_header, read_table
from brinell.io.opening import HEAD_BYTES, format_of, naming, open_unpacked, read_head
from brinell.io.parse.facts import PARSERS, column_name, parse_facts
from brinell.io.parse.text import as_name, key_of
from brinell.io.source import Listing, Source
from brinell.machine.stated import DIMENSIONS, ORDERS

_PEEKED_ROWS = 200
_KEPT_OF_A_BAD_ROW = ("label", "point", "channel")
_TELLTALE = re.compile(rb"path|file|label")
_VALUES = re.compile(r"[-+\d.,;\se]*[-+.,;\s]\d+[,;]*|\d+|.*\d:\d\d.*", re.IGNORECASE)
# Stating one of these makes the manifest's columns for the same thing moot.
_REPLACES = {
    "bearing": ("orders", "geometry", *ORDERS, *DIMENSIONS),
    "drivetrain": ("machine_file",),
    "rpm": ("rpm_range",),
    "rpm_range": ("rpm",),
}


def manifest_rows(path: Path, *, is_named: bool) -> list[Row] | None:
    """Return the rows of `path` if its content is a manifest's. Other files cost a short read.

    A `file` column will do for `path` if the user named the table, or if it gives labels.
    """
    try:
        with naming(path):
            header, below = _peek(path)
    except BrinellError:
        return None  # Reading it as a recording will give the cause.
    names = [column_name(cell) for cell in header]
    if "path" not in names:
        if is_named and len(below) < _PEEKED_ROWS and {"label", "rate_hz"} <= set(names):
            raise BrinellError(f"{path}: a manifest needs a 'path' column. Add it, or rename one.")
        return None
    if not (is_named or "label" in names or "path" in map(key_of, header)):
        return None
    # A recording may have "File, run3.csv" among its titles, but then values follow.
    at = names.index("path")
    paths = [cell for cells in below for cell in cells[at : at + 1] if cell.strip()]
    values = sum(bool(_VALUES.fullmatch(cell[:200].strip())) for cell in paths)
    if values > len(paths) / 2 and not (path.parent / paths[0][:200]).is_file():
        return None
    return read_table(path) if paths or not any(map(any, below)) else None


def _peek(path: Path) -> tuple[list[str], list[list[str]]]:
    """Return the header and first rows of a file, if it may be a manifest."""
    head = read_head(path, 2**15)
    kind = format_of(head[:HEAD_BYTES])
    if kind == "excel" or (kind == "text" and _TELLTALE.search(head.replace(b"\0", b"").lower())):
        with open_unpacked(path) if kind == "excel" else io.BytesIO(head) as stream:
            _, header, below = find_header(stream)
            return header, list(islice(below, _PEEKED_ROWS))
    return [], []


def row_source(manifest: Path, row: Row, stated: Mapping[str, Any]) -> Source:
    """Return the source for one row, with what is `stated` in place of the row's own facts."""
    path = locate(manifest.parent, row["path"]) if row["path"] else manifest
    moot = {*stated, *(name for key in stated for name in _REPLACES.get(key, ()))}
    extra = {name: cell for name, cell in row.items() if name not in PARSERS and name != "path"}
    listing = Listing(manifest, row.line, tuple(row.keys() - extra.keys()), tuple(extra))
    try:
        row.check_cells()
        if not row["path"]:
            raise BrinellError("The path is empty. Fill it in, or delete the row.")
        cells = {name: cell for name, cell in row.items() if name not in moot}
        facts = parse_facts(cells, catalogue=stated.get("catalogue", ()), folder=manifest.parent)
        return Source(path=path, extra=extra, listing=listing, **facts | dict(stated))
    except BrinellError as error:
        label, point, channel = (as_name(row.get(name, "")) or None for name in _KEPT_OF_A_BAD_ROW)
        problem = f"{manifest}, line {row.line}: {error}"
        return Source(path=path, problem=problem, label=label, point=point, channel=channel)
