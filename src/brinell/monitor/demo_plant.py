"""A small simulated plant, with three weeks of snapshots and their database."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from brinell.errors import BrinellError
from brinell.files import write_atomically
from brinell.io.parse.facts import parse_facts
from brinell.monitor.observing import observe
from brinell.monitor.store import Journal, Store
from brinell.monitor.watch import RegisterFile
from brinell.recording import Recording
from brinell.simulation.machine import Fault, simulate
from brinell.simulation.wav import write_wav

_DAYS = 21
_START = datetime(2026, 3, 2, 6)
_COLUMNS = ("point", "pattern", "machine", "bearing", "rpm", "unit", "machine_class", "repairs")
_REGISTER = (
    ("pump-de", "pump-de/*.wav", "Simulated pump", "6205", "1480", "g", "medium-rigid", ""),
    ("pump-nde", "pump-nde/*.wav", "Simulated pump", "6205", "1480", "g", "medium-rigid", ""),
    ("blower", "blower/*.wav", "Simulated blower", "6205", "2960", "g", "large-flexible", ""),
    ("fan", "fan/*.wav", "Simulated fan", "6205", "1180", "g", "medium-flexible", ""),
    ("mixer", "mixer/*.wav", "Simulated mixer", "6205", "980", "g", "medium-rigid", ""),
)


def write_demo_plant(folder: str | os.PathLike[str]) -> None:
    """Leave plant/ (snapshots, manifest.csv, register.csv) and plant.db in `folder`."""
    plant, database = Path(folder) / "plant", Path(folder) / "plant.db"
    _refuse_real_plant(plant, database)
    listed = []
    with_topics = [(*row, f"plant/{row[0]}") for row in _REGISTER]
    _write_table(plant / "register.csv", (*_COLUMNS, "topic"), with_topics)
    with Store(database, writable=True) as store:
        RegisterFile(plant / "register.csv").store_in(store)
        with store.transaction():
            journal = Journal(store, routes=())
            for recording in _snapshots():
                name = f"{recording.point}/{recording.time:%Y-%m-%dT%H-%M}.wav"
                write_wav(recording, plant / name)
                seen = observe(replace(recording, path=plant / name), live=True)
                journal.put_observation(seen)
                point, _, *facts, _ = next(row for row in _REGISTER if row[0] == seen.point)
                listed.append((name, seen.reading.time.isoformat(), point, *facts))
            journal.settle()
            store.set_setting("archive", 1)
    _write_table(plant / "manifest.csv", ("path", "time", "point", *_COLUMNS[2:-1]), listed)


def _snapshots() -> Iterator[Recording]:
    for number, row in enumerate(_REGISTER):
        facts = parse_facts(dict(zip(_COLUMNS, row, strict=True)))
        for day in range(_DAYS):
            fault, severity = _state(facts["point"], day)
            recording = simulate(
                fault,
                severity=severity,
                rpm=0 if facts["point"] == "mixer" and day >= _DAYS - 2 else facts["rpm"],
                bearing=facts["bearing"],
                rate_hz=12_800,
                duration_s=1,
                load=1 + 0.2 * (day % 3),
                machine_seed=number,
                seed=day,
            )
            yield replace(recording, time=_START + timedelta(days=day), **facts)


def _state(point: str, day: int) -> tuple[Fault, float]:
    """The pump wears slowly, and its other end hears it. The blower fails within days."""
    if point.startswith("pump") and day >= 9:
        return "outer", 0.08 * (day - 8) * (1 if point == "pump-de" else 0.15)
    if point == "blower" and day >= 17:
        return "inner", 0.6 * (day - 16)
    return "healthy", 0


def _refuse_real_plant(plant: Path, database: Path) -> None:
    tables = [path for path in (plant / "register.csv", plant / "manifest.csv") if path.exists()]
    real = [path for path in tables if b"Simulated pump" not in path.read_bytes()]
    if database.exists():
        with Store(database) as store:
            if any(not (point.machine or "").startswith("Simulated") for point in store.points()):
                real.append(database)
    if real:
        raise BrinellError(f"{real[0]} is not the demo's, so it is left alone. Use another folder.")


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    write_atomically(path, text.getvalue())
