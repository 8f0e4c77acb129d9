"""The three spectra that an analyst reads, as RMS amplitudes in the field's units."""

from dataclasses import dataclass
from itertools import compress
from typing import Literal, get_args

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.recording import Measurement, Recording, Spectrum
from brinell.signal.fourier import envelope_of, fast_length_from, fast_length_within, rfft
from brinell.signal.spectrum import power_of, taper
from brinell.units import STANDARD_GRAVITY, find_unit

SpectrumKind = Literal["velocity", "acceleration", "envelope"]
SPECTRUM_KINDS: tuple[SpectrumKind, ...] = get_args(SpectrumKind)

# Long enough to part twice the mains from 2× on a two-pole motor.
_SEGMENT_S = 4.0
_LONGEST_SEGMENT = 1 << 19
_SHORTEST_SEGMENT = 16
# More averages than this barely smooth the floor further, so a long file costs no more.
_MOST_SEGMENTS = 16
# With two points a bin, a tone between the points reads 4% low at most, and not 15%.
POINTS_PER_BIN = 2
# Below these, integration turns a sensor's drift into a slope that towers over every line.
_LOWEST_HZ = 2.0
_FEWEST_CYCLES = 2
# The shaft's own lines lie below this, and the housing's resonances above.
_ENVELOPE_FROM_HZ = 1000.0
_DERIVATIVES = {"displacement": 0, "velocity": 1, "acceleration": 2}


@dataclass(frozen=True, eq=False)
class AmplitudeSpectrum:
    """The RMS that a tone would have at each of the rising `freqs_hz`.

    `unit` is mm/s for velocity and g otherwise, or the recording's own if that measures no
    motion. `band_hz` is the band that an envelope was taken from.
    """

    kind: SpectrumKind
    freqs_hz: Floats
    amplitudes: Floats
    unit: str | None
    band_hz: tuple[float, float] | None = None

    @property
    def step_hz(self) -> float:
        """The usual distance between points."""
        return float(np.median(np.diff(self.freqs_hz)))


def kinds_of(measurement: Measurement) -> tuple[SpectrumKind, ...]:
    """Return the spectra that can be had. Velocity needs a unit, and an envelope the samples."""
    if isinstance(measurement, Spectrum) and measurement.is_envelope:
        return ("envelope",)
    unit = find_unit(measurement.unit)
    possible = (unit and unit.quantity in _DERIVATIVES, True, isinstance(measurement, Recording))
    return tuple(compress(SPECTRUM_KINDS, possible))


def amplitude_spectrum(
    measurement: Measurement, kind: SpectrumKind, *, band_hz: tuple[float, float] | None = None
) -> AmplitudeSpectrum:
    """Return the average of Hann-windowed segments, which are spread over the whole recording.

    An envelope is taken from `band_hz`, or else from everything above the shaft's lines.

    >>> tone = 9.80665 * np.sin(2 * np.pi * 50 * np.arange(8000) / 4000)
    >>> spectrum = amplitude_spectrum(Recording(tone, 4000, unit="m/s2"), "velocity")
    >>> top = spectrum.amplitudes.argmax()
    >>> print(f"{spectrum.amplitudes[top]:.1f} {spectrum.unit} at {spectrum.freqs_hz[top]} Hz")
    22.1 mm/s at 50.0 Hz
    """
    if kind not in kinds_of(measurement):
        if "acceleration" in kinds_of(measurement) and kind == "velocity":
            raise BrinellError(
                f"{measurement.name}: a velocity spectrum needs the unit, such as g.",
                needs=("unit",),
            )
        raise BrinellError(f"{measurement.name} has no waveform, so no {kind} spectrum either.")
    if isinstance(measurement, Spectrum):
        freqs_hz, rms, bin_hz = measurement.freqs_hz, measurement.rms, measurement.step_hz
        if measurement.is_envelope:
            return AmplitudeSpectrum(kind, freqs_hz, rms, measurement.unit)
    else:
        segments = _segments(measurement)
        bin_hz = measurement.rate_hz / segments.shape[1]
        if kind == "envelope":
            return _envelope_spectrum(measurement, segments, band_hz)
        freqs_hz, rms = _average(segments, bin_hz)
    gains, unit = _gains(measurement.unit, kind, freqs_hz)
    if gains[0] > gains[-1]:
        gains[freqs_hz < max(_LOWEST_HZ, _FEWEST_CYCLES * bin_hz)] = 0
    return AmplitudeSpectrum(kind, freqs_hz, rms * gains, unit)


def _segments(recording: Recording) -> Floats:
    """Return half-overlapping segments that span no break in time, one to a row."""
    stretches = recording.stretches()
    wanted = max(_SHORTEST_SEGMENT, round(_SEGMENT_S * recording.rate_hz))
    length = min(max(map(len, stretches)), wanted, _LONGEST_SEGMENT)
    if length < _SHORTEST_SEGMENT:
        raise BrinellError(f"{recording.name}: {length} samples are too few for a spectrum.")
    length = fast_length_within(length)
    every = [
        stretch[start : start + length]
        for stretch in stretches
        if (spare := len(stretch) - length) >= 0
        for start in np.linspace(0, spare, round(2 * spare / length) + 1, dtype=int)
    ]
    chosen = np.linspace(0, len(every) - 1, min(len(every), _MOST_SEGMENTS), dtype=int)
    return np.stack([every[index] for index in chosen])


def _average(segments: Floats, bin_hz: float) -> tuple[Floats, Floats]:
    window = taper(segments.shape[1], 0.5)
    weights = window / window.sum()
    centred = segments - (segments * weights).sum(axis=1, keepdims=True)
    power = power_of(rfft(centred * weights, POINTS_PER_BIN * window.size))
    return np.arange(power.shape[1]) * bin_hz / POINTS_PER_BIN, np.sqrt(2 * power.mean(axis=0))


def _envelope_spectrum(
    recording: Recording, segments: Floats, band_hz: tuple[float, float] | None
) -> AmplitudeSpectrum:
    nyquist_hz, bin_hz = recording.rate_hz / 2, recording.rate_hz / segments.shape[1]
    band_hz = band_hz or (min(_ENVELOPE_FROM_HZ, nyquist_hz / 2), nyquist_hz)
    spectra = rfft(segments) / segments.shape[1]
    gains, unit = _gains(recording.unit, "acceleration", np.arange(spectra.shape[1]) * bin_hz)
    low, high = (round(edge_hz / bin_hz) for edge_hz in band_hz)
    band = (spectra * gains)[:, max(low, 1) : high]
    if band.shape[1] < 2:
        raise BrinellError(
            f"{recording.name} holds nothing from {band_hz[0]:g} to {band_hz[1]:g} Hz. Choose a "
            f"wider band, below {nyquist_hz:g} Hz."
        )
    length = fast_length_from(2 * band.shape[1])
    envelopes = 2 * length * envelope_of(band, length)
    return AmplitudeSpectrum("envelope", *_average(envelopes, bin_hz), unit, band_hz)


def _gains(unit_text: str | None, quantity: str, freqs_hz: Floats) -> tuple[Floats, str | None]:
    """Return the factor that turns each line into `quantity`, and the unit that it then has."""
    unit = find_unit(unit_text)
    if unit is None or unit.quantity not in _DERIVATIVES:
        return np.ones(freqs_hz.size, np.float32), unit_text
    name, in_si = ("mm/s", 1e-3) if quantity == "velocity" else ("g", STANDARD_GRAVITY)
    radians_per_s = 2 * np.pi * np.maximum(freqs_hz, freqs_hz[1])
    gains = radians_per_s ** (_DERIVATIVES[quantity] - _DERIVATIVES[unit.quantity])
    return (gains * unit.in_si / in_si).astype(np.float32), name
