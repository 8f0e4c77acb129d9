"""A column of amplitudes over frequency as a spectrum: in Hz, and as the RMS of each line."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.sample_rate import find_axis
from brinell.io.interpret.samples import calibrate
from brinell.io.limits import MAX_LINES, check_limit
from brinell.io.parse import column_names as names
from brinell.io.parse.numbers import parse_number
from brinell.io.parse.settings import unit_of, values_of
from brinell.io.parse.text import key_of
from brinell.io.source import Source
from brinell.recording import Note

_FEWEST_LINES = 32
_HZ_PER_UNIT = {"khz": 1e3, "hz": 1.0, "[cr]pm|min": 1 / 60, "orders?|ordnung|x$": None}
_RMS_PER_AMPLITUDE = {
    r"rms|eff|[adgv]rms": 1.0,
    r"pp|p_2_p|(p|pk|peak)_(to_)?(p|pk|peak)|pkpk": 8**-0.5,
    r"pk|peak(?!_?vue)|0_p|[adgv](pk|peak)": 2**-0.5,
}
_NOISE_BANDWIDTHS = {"han": 1.5, "hamm": 1.36, "flat": 3.77, "rect|unif|none": 1.0}


def read_spectrum(
    channel: Channel, columns: list[Channel], source: Source, rpm: float | None
) -> tuple[dict[str, Any], list[Note]]:
    """Return the fields of a `Spectrum` that `channel` gives, and what had to be assumed."""
    check_limit(len(channel), MAX_LINES, "lines in a spectrum")
    values = np.asarray(channel.values[:], np.float64)
    values = values[: len(values) - np.isfinite(values)[::-1].argmax()]
    if "db" in key_of(channel.unit or "") or np.any(values < 0):
        raise BrinellError("its spectrum is in decibels or has a sign. Export linear amplitudes.")
    freqs_hz, notes = _frequencies(channel, columns, len(values), rpm)
    base, is_squared, is_density = names.spectral_unit(channel.unit or source.unit or "")
    unit, scale, said = calibrate(replace(channel, unit=base.name if base else None), source)
    # The nearest statement counts: the user's, the column's, then the file's.
    texts = source.unit, channel.own_unit, channel.header, unit_of(channel.settings)
    words = [key_of(text or "") for text in (*texts, *values_of(channel.settings, "scaling", str))]
    if not base and any(re.search("(^|_)psd(_|$)", text) for text in words):
        is_squared = is_density = True
    amplitudes = scale * (np.sqrt(values) if is_squared else values)
    window = next(values_of(channel.settings, "window", key_of), "")
    bandwidth = _first(_NOISE_BANDWIDTHS, [window], "") or _bandwidth_shown(amplitudes)
    if is_density:
        factor = ((freqs_hz[1] - freqs_hz[0]) * bandwidth) ** 0.5
    elif not (factor := _first(_RMS_PER_AMPLITUDE, words, "(_|$)")):
        text = (
            "The file does not say whether its amplitudes are RMS or peak. They were read as RMS; "
            f"if they are peak, the levels are 29% lower. State the unit as '{unit or 'g'} pk' "
            f"or '{unit or 'g'} RMS'."
        )
        notes.append(Note(text))
    return {
        "freqs_hz": freqs_hz,
        "rms": amplitudes * (factor or 1),
        "unit": base.name if base and unit == source.unit and not said else unit,
        "noise_bandwidth": bandwidth,
        "is_envelope": any(map(names.ENVELOPE.search, words)),
    }, notes + said


def _first(choices: dict[str, float], texts: list[str], end: str) -> float | None:
    found = (
        choices[key] for text in texts for key in choices if re.search(f"(^|_)({key}){end}", text)
    )
    return next(found, None)


def _bandwidth_shown(amplitudes: Floats) -> float:
    """Return Hann's noise bandwidth, unless the tallest line is too sharp for any window."""
    top = int(amplitudes[3:-1].argmax()) + 3
    return 1.0 if amplitudes[top - 1] + amplitudes[top + 1] < 0.8 * amplitudes[top] else 1.5


def _frequencies(
    channel: Channel, columns: list[Channel], count: int, rpm: float | None
) -> tuple[Floats, list[Note]]:
    listed: Floats
    if axis := find_axis(channel, columns, ("frequency",)):
        listed, words = np.asarray(axis.values[:count], np.float64), key_of(axis.unit or axis.name)
    elif spacing := next(values_of(channel.settings, "line_spacing", _hz), None):
        listed, words = np.arange(count, dtype=np.float64) * spacing, "hz"
    else:
        raise BrinellError(
            "it holds a spectrum, but does not say at which frequencies. Add a column headed "
            "'Frequency (Hz)', 'Frequency (CPM)' or 'Orders'."
        )
    even = np.linspace(listed[0], listed[-1], count)
    if count < _FEWEST_LINES or not np.nanmax(np.abs(listed - even)) < 0.6 * (even[1] - even[0]):
        raise BrinellError(
            "its frequencies are not the evenly spaced lines of one spectrum. Export one whole "
            "spectrum, not a list of peaks or bands."
        )
    for pattern, size_hz in _HZ_PER_UNIT.items():
        if re.search(f"(^|_)({pattern})(_|$)", words):
            if not (size_hz or rpm):
                raise BrinellError(
                    "its spectrum is over orders, which need the shaft's speed.", needs=("rpm",)
                )
            return even * (size_hz or (rpm or 0) / 60), []
    return even, [Note("The file gives its frequencies no unit. They were read as Hz.")]


def _hz(text: str) -> float:
    return parse_number(text, units={"hz": 1, "cpm": 1 / 60})
