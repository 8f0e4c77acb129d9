"""One channel as a recording or a spectrum, with stated facts taking the place of the file's."""

from datetime import datetime, time
from typing import Any

from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.choice import name_of
from brinell.io.interpret.sample_rate import settle_timing
from brinell.io.interpret.samples import calibrate, mend, on_grid
from brinell.io.interpret.spectra import read_spectrum
from brinell.io.interpret.speed import find_speed, logged_rpm, speed_notes
from brinell.io.parse.dates import parse_time, time_in_name
from brinell.io.parse.settings import ambiguity, time_in
from brinell.io.source import Source
from brinell.io.table import as_float32
from brinell.recording import Measurement, Note, Recording, Spectrum


def build(
    channel: Channel, columns: list[Channel], source: Source, notes: list[Note]
) -> Measurement:
    """Return `channel` as a measurement. `notes` are those on its file."""
    if channel.role != "spectrum":
        return build_recording(channel, columns, source, notes)
    own = logged_rpm(channel, columns, len(channel), slice(0, len(channel)))
    rpm = source.rpm if source.rpm is not None or source.rpm_range else own
    fields, noticed = read_spectrum(channel, columns, source, rpm)
    noticed += speed_notes(channel, source, rpm, own)
    return Spectrum(**_facts(channel, columns, source, None, [*notes, *noticed], rpm) | fields)


def build_recording(
    channel: Channel, columns: list[Channel], source: Source, notes: list[Note]
) -> Recording:
    timing = settle_timing(channel, columns, source)
    rate_hz, values = float(timing.rate_hz), on_grid(channel.values, timing.lost)
    start = round(min(len(values), (source.start_s or 0) * rate_hz))
    stop = (
        len(values) if source.stop_s is None else round(min(len(values), source.stop_s * rate_hz))
    )
    if start >= stop:
        raise BrinellError(
            f"it lasts {len(values) / rate_hz:g} s, so nothing lies between start_s "
            f"{source.start_s or 0:g} and stop_s. Correct them in the manifest."
        )
    unit, scale, calibrated = calibrate(channel, source)
    samples = as_float32(values, start, stop)
    kept, mended = mend(
        samples, timing.lost[slice(*timing.lost.searchsorted((start, stop)))] - start
    )
    samples, span = samples[kept], slice(start + kept.start, start + kept.stop)
    if scale != 1:
        samples *= scale
    gaps = timing.gaps[slice(*timing.gaps.searchsorted((span.start + 1, span.stop)))] - span.start
    broken = [Note(f"Gaps in time: {gaps.size:,}. No spectrum spans one.")] if gaps.size else []
    rpm, turns_s = find_speed(channel, columns, source, timing, span)
    notes = [*notes, *timing.notes, *calibrated, *mended, *broken]
    notes += speed_notes(channel, source, rpm, logged_rpm(channel, columns, len(values), span))
    facts = _facts(channel, columns, source, timing.start, notes, rpm)
    facts["unit"] = unit
    return Recording(
        samples,
        rate_hz,
        start_s=span.start / rate_hz,
        gaps=tuple(gaps.tolist()),
        turn_times_s=turns_s,
        **facts,
    )


def _facts(
    channel: Channel,
    columns: list[Channel],
    source: Source,
    start: datetime | None,
    notes: list[Note],
    rpm: float | None,
) -> dict[str, Any]:
    own = time_in(channel.settings), start, time_in_name(source.path)
    facts = source.known() | {
        "path": source.path,
        "channel": name_of(channel, columns),
        "rpm": rpm,
        "time": source.time or min(filter(None, own), key=_is_date_only, default=None),
        "notes": (*notes, *channel.notes),
    }
    causes = {
        fact: source.listing and source.listing.why_no(fact)
        for fact in ("label", "time")
        if not facts.get(fact)
    }
    if "time" in causes and (
        doubt := ambiguity(channel.settings, "time", "date", parse=parse_time)
    ):
        causes["time"] = f"Its date {doubt} Or give it in a manifest's 'time' column."
    return facts | {"why_missing": {fact: cause for fact, cause in causes.items() if cause}}


def _is_date_only(moment: datetime) -> bool:
    return moment.time() == time()
