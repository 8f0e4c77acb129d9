"""The measurements behind a point's readings, kept within a budget.

They lie close together near the present, around alarms and after repairs, and ever further apart
away from those. A waveform that is thinned out lives on as its spectra, which are thinned in turn.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from sqlite3 import Row
from typing import Any

import msgspec
import numpy as np

from brinell.errors import BrinellError
from brinell.monitor.naming import storable
from brinell.monitor.register import Entry
from brinell.monitor.store import rows
from brinell.monitor.store.assumptions import corrected_facts, corrected_groups
from brinell.monitor.store.database import Database
from brinell.physics.amplitudes import (
    AmplitudeSpectrum,
    SpectrumKind,
    amplitude_spectrum,
    kinds_of,
)
from brinell.recording import Measurement, Note, Recording, Spectrum

DEFAULT_BUDGET_MB = 20.0
_SPECTRA_SHARE = 0.2
# A longer waveform is cut, so that at least this many fit.
_FEWEST_WAVEFORMS = 12
_LINES = 3200
_TOP_HZ = {"velocity": 1600.0, "acceleration": np.inf, "envelope": 1600.0}
SELECT_SNAPSHOTS = (
    "SELECT snapshots.*, assumed, time, status FROM snapshots JOIN results USING (point_id, at_s) "
    "LEFT JOIN assumptions ON assumptions.id = snapshots.assumption_id"
)


def keep(
    store: Database,
    point_id: int,
    at_s: float,
    measurement: Measurement,
    *,
    assumption_id: int | None,
) -> None:
    stored: dict[str, Any] = {
        "facts": measurement.known(),
        "path": measurement.path and storable(measurement.path.name),
        "notes": [replace(note, text=storable(note.text)) for note in measurement.notes],
    }
    if isinstance(measurement, Recording):
        most = int((1 - _SPECTRA_SHARE) * _budget(store) / _FEWEST_WAVEFORMS / 4)
        form, values, turns_s = "waveform", measurement.samples[:most], measurement.turn_times_s
        stored |= {"rate_hz": measurement.rate_hz, "start_s": measurement.start_s}
        stored["gaps"] = [gap for gap in measurement.gaps if gap < values.size]
        if turns_s is not None:
            stored["turn_times_s"] = turns_s[turns_s * measurement.rate_hz < values.size]
        content = values.astype("<f4").tobytes()
    else:
        stored |= {name: getattr(measurement, name) for name in ("noise_bandwidth", "is_envelope")}
        form = "spectrum"
        content = np.stack([measurement.freqs_hz, measurement.rms]).astype("<f8").tobytes()
    _put(store, point_id, at_s, form, stored, content, assumption_id)


def measurement_from(row: Row, entry: Entry | None) -> Measurement:
    """Return the measurement in a row of `SELECT_SNAPSHOTS`, with its facts as corrected."""
    stored = json.loads(row["facts"])
    facts = rows.facts_from(stored.pop("facts"))
    facts |= corrected_facts(corrected_groups(row["assumed"], entry), entry)
    facts |= {"time": datetime.fromisoformat(row["time"])}
    facts["notes"] = msgspec.convert(stored.pop("notes", ()), tuple[Note, ...])
    facts["path"] = Path(path) if (path := stored.pop("path", None)) else None
    if row["form"] == "spectrum":
        freqs_hz, rms = np.frombuffer(row["samples"], "<f8").reshape(2, -1)
        return Spectrum(freqs_hz, rms, **facts, **stored)
    turns_s = stored.get("turn_times_s")
    return Recording(
        np.frombuffer(row["samples"], "<f4"),
        stored["rate_hz"],
        gaps=tuple(stored["gaps"]),
        turn_times_s=None if turns_s is None else np.array(turns_s),
        **facts,
    )


def spectrum_from(row: Row, kind: SpectrumKind, entry: Entry | None) -> AmplitudeSpectrum:
    if row["form"] != "thinned":
        return amplitude_spectrum(measurement_from(row, entry), kind)
    if not (stored := json.loads(row["facts"]).get(kind)):
        raise BrinellError(f"The reading of {row['time']} has no {kind} spectrum.")
    logs = np.frombuffer(row["samples"], "<f2", stored["lines"], stored["offset"])
    freqs_hz = stored["first_hz"] + stored["step_hz"] * np.arange(logs.size)
    amplitudes = np.exp2(logs.astype(np.float32)) * stored["top"]
    band_hz = stored["band_hz"] and tuple(stored["band_hz"])
    return AmplitudeSpectrum(kind, freqs_hz, amplitudes, stored["unit"], band_hz)


def thin(store: Database, point_id: int, anchors_s: Sequence[float], entry: Entry | None) -> None:
    """Bring a point within its budget. `anchors_s` are the times of its alarms and repairs."""
    query = "SELECT at_s, size, form FROM snapshots WHERE point_id = ? ORDER BY at_s"
    for is_thinned, share in ((False, 1 - _SPECTRA_SHARE), (True, _SPECTRA_SHARE)):
        kept = store.db.execute(query, [point_id]).fetchall()
        sizes = {at_s: size for at_s, size, form in kept if (form == "thinned") == is_thinned}
        while sum(sizes.values()) > share * _budget(store) and len(sizes) > 1:
            at_s = _least_needed(np.array([*sizes]), [*anchors_s, kept[0][0], kept[-1][0]])
            del sizes[at_s]
            where = "WHERE point_id = ? AND at_s = ?"
            row = store.db.execute(f"{SELECT_SNAPSHOTS} {where}", [point_id, at_s]).fetchone()
            store.db.execute(f"DELETE FROM snapshots {where}", [point_id, at_s])
            if row and row["form"] == "waveform":
                _keep_spectra(store, row, measurement_from(row, entry))


def _least_needed(times_s: Any, anchors_s: Sequence[float]) -> float:
    """Return the time whose loss leaves the smallest gap, for its distance from any anchor."""
    if times_s.size <= 2:
        return float(times_s[0])
    inner_s, gaps_s = times_s[1:-1], times_s[2:] - times_s[:-2]
    distances_s = np.abs(inner_s[:, None] - np.array(anchors_s)).min(axis=1)
    return float(inner_s[np.argmax(distances_s / gaps_s)])


def _keep_spectra(store: Database, row: Row, measurement: Measurement) -> None:
    """Keep the highest of each few lines, as the logarithm of its share of the very highest."""
    stored, content = {}, b""
    for kind in kinds_of(measurement):
        try:
            spectrum = amplitude_spectrum(measurement, kind)
        except BrinellError:  # It is too short to have one.
            return
        lines = spectrum.amplitudes[spectrum.freqs_hz <= _TOP_HZ[kind]]
        pooled = -(-lines.size // _LINES)
        lines = np.maximum.reduceat(lines, np.arange(0, lines.size, pooled))
        top = float(lines.max()) or 1.0
        stored[kind] = {
            "first_hz": spectrum.step_hz * (pooled - 1) / 2,
            "step_hz": spectrum.step_hz * pooled,
            "lines": lines.size,
            "offset": len(content),
            "top": top,
            "unit": spectrum.unit,
            "band_hz": spectrum.band_hz,
        }
        content += np.log2(np.maximum(lines / top, 1e-12)).astype("<f2").tobytes()
    _put(store, row["point_id"], row["at_s"], "thinned", stored, content, None)


def _put(
    store: Database,
    point_id: int,
    at_s: float,
    form: str,
    stored: dict[Any, Any],
    content: bytes,
    assumption_id: int | None,
) -> None:
    facts = rows.to_json(stored)
    row = {"point_id": point_id, "at_s": at_s, "form": form, "size": len(content) + len(facts)}
    store.insert(
        "snapshots", row | {"assumption_id": assumption_id, "facts": facts, "samples": content}
    )


def _budget(store: Database) -> float:
    return 1e6 * float(store.setting("keep_mb", str(DEFAULT_BUDGET_MB)))
