"""What was understood of a file, and what is missing."""

import math
from typing import Any

import numpy as np

from brinell.errors import BrinellError
from brinell.io.channels import open_channels
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.choice import choose_channels
from brinell.io.interpret.measurement import build
from brinell.io.interpret.sample_rate import settle_timing
from brinell.io.source import Source
from brinell.io.table import BLOCK
from brinell.recording import Measurement, Note, Recording

_PURPOSES = {
    "unit": "unit, for velocity and its ISO zone.",
    "rpm": "speed, to name a damaged part.",
    "bearing": "bearing, to name a damaged part.",
}


def summarize(source: Source) -> dict[str, Any]:
    """Return a file's format, its columns and the reader's `notes` as plain data.

    `error` says why it cannot be diagnosed as it is, and `needs` which facts would settle that.
    `missing` lists what would say more; each entry for a fact begins with that fact's name.
    """
    summary: dict[str, Any] = {"path": str(source.path), "columns": [], "missing": []}
    notes: list[Note] = []
    try:
        with open_channels(source) as (table, columns):
            rows, notes = {column: _describe(column) for column in columns}, [*table.notes]
            summary |= {"format": table.format, "columns": [*rows.values()]}
            channels, chosen = choose_channels(columns, source)
            lacking: set[str] = set()
            causes: dict[str, str] = {}
            for channel in channels:
                found = build(channel, columns, source, chosen)
                rows[channel] |= _measure(found)
                if isinstance(found, Recording):
                    rows[channel]["rate_from"] = settle_timing(channel, columns, source).origin
                lacking |= {*found.lacking(), *([] if found.unit else ["unit"])}
                causes |= found.why_missing
                notes += found.notes
            summary["missing"] = [purpose for fact, purpose in _PURPOSES.items() if fact in lacking]
            if "time" in causes and not source.listing:  # Few manifests are for trends.
                summary["missing"].append(f"time, for a trend. {causes['time']}")
            needed = [fact for fact in ("rpm", "bearing") if fact in lacking]
            if hint := source.listing and source.listing.misnamed(*needed):
                summary["missing"].append(hint)
    except BrinellError as error:
        summary |= {"error": str(error), "needs": list(error.needs)}
    return summary | {"notes": [note.text for note in dict.fromkeys(notes)]}


def _measure(found: Measurement) -> dict[str, Any]:
    time = found.time and found.time.isoformat()
    facts = {"unit": found.unit, "rpm": found.rpm, "time": time, "label": found.label}
    if not isinstance(found, Recording):
        rms = math.sqrt(np.square(found.rms[found.freqs_hz > 0]).sum() / found.noise_bandwidth)
        return facts | {"step_hz": found.step_hz, "top_hz": float(found.freqs_hz[-1]), "rms": rms}
    samples, mean = found.samples, float(found.samples.mean(dtype=float))
    blocks = (samples[at : at + BLOCK].astype(float) - mean for at in range(0, len(samples), BLOCK))
    return facts | {
        "rate_hz": found.rate_hz,
        "duration_s": found.duration_s,
        "gaps": len(found.gaps),
        "mean": mean,
        "rms": math.sqrt(sum(block @ block for block in blocks) / len(samples)),
    }


def _describe(column: Channel) -> dict[str, Any]:
    name = None if column.header is None else column.name
    return {
        "number": column.number,
        "name": name,
        "role": column.role,
        "samples": len(column),
        "unit": column.unit,
    }
