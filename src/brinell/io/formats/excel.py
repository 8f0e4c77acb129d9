"""Workbooks from Excel and LibreOffice. A sheet is read as the text that it would be saved as."""

import io
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO

from brinell.errors import BrinellError
from brinell.io.formats.titles import by_name, find_settings
from brinell.io.limits import workbook_bytes
from brinell.io.parse.settings import nearest_first
from brinell.io.table import Column, Table
from brinell.recording import Note

_SLOWEST_BYTES_PER_S = 2**22
_TABLE_ROWS = 100  # A sheet with fewer samples, beside a longer one, holds settings or remarks.


def read_sheets(stream: IO[bytes]) -> dict[str, str]:
    """Return the text of each sheet, by its name. Tabs set the cells apart."""
    stream.seek(0)
    limit = workbook_bytes(len(content := stream.read()))
    command = sys.executable, "-P", Path(__file__).with_name("sheet_text.py"), str(limit)
    # Out of memory, the library would hang while it tried to print a backtrace.
    env = os.environ | {"RUST_BACKTRACE": "0"}
    done = subprocess.run(
        command, input=content, capture_output=True, env=env, timeout=limit / _SLOWEST_BYTES_PER_S
    )
    if done.returncode > 0 and not re.search(rb"(?i)memory|alloc|capacity|limit", done.stderr):
        raise ValueError(done.stderr.decode(errors="replace").strip().rpartition("Error: ")[2])
    if done.returncode or len(done.stdout) > limit / 8:
        raise BrinellError(
            "it has too many cells in a sheet for a file of its size, as when one stray cell lies "
            "far from the rest. Delete that cell, or save the sheet as CSV."
        )
    sheets = (sheet.partition("\n") for sheet in done.stdout.decode().split("\f")[1:])
    return {name: text for name, _, text in sheets}


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    from brinell.io.formats.text import read_text

    texts = {name: text.replace("\v", " ") for name, text in read_sheets(stream).items()}
    lengths = {name: _count_samples(text) for name, text in texts.items()}
    tables = [name for name in texts if lengths[name] >= min(_TABLE_ROWS, max(lengths.values()))]
    others = (texts[name].split("\n", 1000)[:1000] for name in texts if name not in tables)
    settings = by_name(find_settings([line for lines in others for line in lines]))
    columns: list[Column] = []
    errors: dict[str, BrinellError] = {}
    for name in tables:
        try:
            table = read_text(io.BytesIO(texts[name].encode("utf-8-sig")), is_converted=True)
        except BrinellError as error:
            errors[name] = error
            continue
        for number, one in enumerate(table.columns, 1):
            header = f"{name}.{one.header or number}" if len(tables) > 1 else one.header
            own = nearest_first(one.settings, settings, {"type": name})
            columns.append(replace(one, header=header, group=name, settings=own))
    if errors and not columns:
        raise next(iter(errors.values()))
    notes = (Note(f"Sheet '{k}' was left out: {e}", is_omission=True) for k, e in errors.items())
    return Table("workbook", tuple(columns), tuple(notes))


def _count_samples(text: str) -> float:
    """Return about how many rows hold samples: those with a number, and no words of their own."""
    rows = text[-(2**18) :].split("\n")[-1000:]
    valued = [row for row in rows if re.search(r"(^|\t)['(]?[-+−]?[.,]?\d", row)]
    wordings = {"".join(re.findall(r"[^\W\d]{3,}", row)) for row in valued}
    return text.count("\n") * (len(valued) - len(wordings)) / len(rows)
