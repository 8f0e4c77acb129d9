"""The few numbers of one snapshot that are followed through time."""

import math
import time as clock
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from statistics import median_high
from typing import Any, Literal

import numpy as np

from brinell.arrays import Floats
from brinell.diagnosis.result import Diagnosis, Urgency
from brinell.errors import BrinellError
from brinell.machine.geometry import PARTS, Part
from brinell.physics.amplitudes import amplitude_spectrum, kinds_of
from brinell.physics.condition.levels import levels_of
from brinell.physics.condition.sensor import has_tone
from brinell.physics.condition.severity import Zone, limits_of
from brinell.physics.sources.logger import without_glitches
from brinell.recording import Facts, Measurement, Recording, Spectrum
from brinell.signal.fourier import fast_length_within, rfft
from brinell.signal.spectrum import hann
from brinell.units import find_unit

# The shaft's harmonics and fault tones, two ranges of housing resonances, and friction.
BANDS_HZ = ((50.0, 1000.0), (1000.0, 3000.0), (3000.0, 7000.0), (7000.0, math.inf))
BAND_NAMES = tuple(
    f"from {low:g} to {high:g} Hz" if high < math.inf else f"above {low:g} Hz"
    for low, high in BANDS_HZ
)
# Levels of one quantity are kept in one unit, so that a point may change units freely.
COMMON_UNITS = {"acceleration": "g", "velocity": "mm/s", "displacement": "µm", "voltage": "V"}
# A clock that was never set counts from 1970, and a number taken for a date lands far ahead.
PLAUSIBLE_YEARS = range(1971, 3000)
DAY_S = 86_400
# A knock lies in two blocks at most, so the median of five leaves it out.
_BLOCKS = 5
_KURTOSIS_OF_NOISE = 3.0
_LONGEST_BLOCK = 1 << 16
# Baselines are kept in single precision, and limits lie above them.
_LARGEST = 1e30


@dataclass(frozen=True)
class TrendedFinding:
    """A diagnosis's finding, with the RMS of its lines as `size`, or 0 if it rests on none.

    `is_relative` says that, for lack of a unit or a class, only a trend can tell if it matters.
    """

    kind: str
    source: str | None
    urgency: Urgency
    title: str
    size: float = 0.0
    is_relative: bool = False

    @property
    def key(self) -> str:
        """What makes it the same finding from one reading to the next."""
        return f"{self.kind} {self.source}" if self.source else self.kind


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One snapshot of one point.

    `level` (RMS, in `unit`), `kurtosis` and `bands` (the RMS in each of `BANDS_HZ`) are medians
    over five parts of the snapshot, so one knock moves none. `outer` to `cage` are the fault
    families' scores, None where no part was checked, and `impacts` is that of repeating impacts
    which match no part. The depths are each family's lines as a fraction of the mean envelope, in
    one fixed band. `turning` says that the signal or a tachometer showed the shaft's speed or,
    where no speed is known, that the signal holds some machine's tone. `state` is the sensor's.
    `limits_mm_s` are the velocities at which zones B, C and D begin.
    """

    time: datetime
    level: float
    unit: str | None = None
    rate_hz: float
    rpm: float | None = None
    condition: str | None = None
    state: Literal["running", "stopped", "dead", "humming"] = "running"
    kurtosis: float | None = 3.0
    velocity_mm_s: float | None = None
    zone: Zone | None = None
    verdict: str = "inconclusive"
    outer: float | None = None
    inner: float | None = None
    ball: float | None = None
    cage: float | None = None
    outer_depth: float = 0.0
    inner_depth: float = 0.0
    ball_depth: float = 0.0
    cage_depth: float = 0.0
    impacts: float = 0.0
    turning: bool = False
    form: Literal["waveform", "spectrum", "envelope"] = "waveform"
    duration_s: float = 0.0
    limits_mm_s: tuple[float, float, float] | None = None
    stage: int | None = None
    bands: tuple[float, ...] = ()
    findings: tuple[TrendedFinding, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def part(self) -> Part | None:
        """The damaged part, if the verdict names one."""
        return self.verdict if self.verdict in PARTS else None

    def score(self, part: str) -> float:
        return getattr(self, part) or 0.0

    def depth(self, part: str) -> float:
        return float(getattr(self, f"{part}_depth"))

    @property
    def at_s(self) -> float:
        """Seconds since 1970. A time with no zone is on this computer's clock."""
        return self.time.timestamp()

    @property
    def setup(self) -> str:
        """Levels can be compared only within one unit, sample rate and stated condition."""
        setup = f"{self.form} in {self.unit} at {self.rate_hz:.2g} Hz, {self.condition}"
        return f"{setup}, drifting" if self.is_drifting else setup

    @property
    def is_drifting(self) -> bool:
        """Whether the level is that of the sensor's own slow swings, rather than the machine's."""
        return any(finding.kind == "ski_slope" for finding in self.findings)

    @property
    def is_unsteady(self) -> bool:
        """Whether the machine may have been started, stopped or knocked during the snapshot."""
        return any(finding.kind == "unsteady" for finding in self.findings)

    @property
    def precedence(self) -> tuple[float, float, float]:
        """Of a point's readings with one time, the longest counts, and then the loudest."""
        return self.duration_s, self.level, self.kurtosis or 0.0


def reading_of(measurement: Measurement, diagnosis: Diagnosis) -> Reading:
    """Boil a recording or spectrum, and its diagnosis, down to what the alarms need."""
    evidence, time = diagnosis.evidence, _time_of(measurement)
    # The stated speed is steadier than one refined from a healthy machine's faint lines.
    has_tachometer = evidence.speed_source == "tachometer"
    stated_holds = measurement.rpm and not has_tachometer and not measurement.rpm_range
    rpm = measurement.rpm if stated_holds else evidence.shaft_hz and 60 * evidence.shaft_hz
    turning = evidence.speed_source in ("signal", "tachometer")
    values: dict[str, Any]
    if isinstance(measurement, Recording):
        if any(finding.kind == "glitch" for finding in diagnosis.findings):
            measurement = without_glitches(measurement)[0]
        level, kurtosis = _steady_levels(measurement.samples)
        bands = _steady_bands(measurement)
        values = {"kurtosis": kurtosis, "turning": turning if rpm else has_tone(measurement)}
    else:
        level, bands = diagnosis.levels.rms, _spectrum_bands(measurement)
        form = "envelope" if measurement.is_envelope else "spectrum"
        values = {"kurtosis": None, "turning": turning, "form": form}
    gain, unit_name = 1.0, measurement.unit
    if unit := find_unit(unit_name):
        common = find_unit(COMMON_UNITS.get(unit.quantity)) or unit
        gain, unit_name = unit.in_si / common.in_si, common.name
    for part, family in evidence.families.items():
        values |= {part: float(family.score), f"{part}_depth": float(family.plain_depth)}
    reading = Reading(
        time=time + timedelta(seconds=diagnosis.start_s),
        level=float(gain * level),
        unit=unit_name,
        rate_hz=float(diagnosis.rate_hz),
        rpm=float(rpm) if rpm else None,
        condition=measurement.condition,
        state=diagnosis.sensor.state,
        velocity_mm_s=diagnosis.levels.velocity_mm_s and float(diagnosis.levels.velocity_mm_s),
        zone=diagnosis.levels.zone,
        verdict=evidence.verdict,
        impacts=float(max((impacts.score for impacts in evidence.impacts), default=0.0)),
        duration_s=float(diagnosis.duration_s),
        limits_mm_s=zone_limits_mm_s(measurement),
        stage=diagnosis.stage and int(diagnosis.stage),
        bands=tuple(_rounded(gain * band) for band in bands),
        findings=tuple(_trended(measurement, diagnosis)),
        notes=diagnosis.notes,
        **values,
    )
    if not all(
        abs(value) < _LARGEST for value in vars(reading).values() if isinstance(value, float)
    ):
        raise BrinellError(
            f"{measurement.name}: its values are far too large. Check their encoding."
        )
    return reading


def is_ahead(time: datetime) -> bool:
    """Tell whether `time` is further in the future than a clock in the wrong zone would put it."""
    return time.timestamp() > clock.time() + DAY_S


def zone_limits_mm_s(facts: Facts) -> tuple[float, float, float] | None:
    limits = limits_of(facts)
    return limits.velocity_mm_s if limits else None


def _time_of(measurement: Measurement) -> datetime:
    time = measurement.time
    if time is None and (cause := measurement.why_missing.get("time")):
        raise BrinellError(f"{measurement.name}: no time. {cause}", needs=("time",))
    if time is None or time.year not in PLAUSIBLE_YEARS:
        stated = f"its time, {time}, is not plausible" if time else "no time"
        raise BrinellError(
            f"{measurement.name}: {stated}. Give one in a manifest's time column, or in the "
            "file's name with the year first, such as pump_2026-03-01T14-30-00.wav.",
            needs=("time",),
        )
    return time


def _trended(measurement: Measurement, diagnosis: Diagnosis) -> Iterator[TrendedFinding]:
    spectrum_of = cache(partial(amplitude_spectrum, measurement))
    for finding in diagnosis.findings:
        if finding.urgency == "ok":
            continue
        size = 0.0
        # A bearing's lines are followed by their depth, which costs no further spectrum.
        if finding.kind not in PARTS and finding.spectrum in kinds_of(measurement):
            spectrum = spectrum_of(finding.spectrum)
            peaks = np.interp(finding.lines_hz, spectrum.freqs_hz, spectrum.amplitudes)
            size = _rounded(float(np.linalg.norm(peaks)))
        is_relative = finding.urgency in ("check", "watch") and bool(
            {"unit", "machine_class"} & {*finding.needs}
        )
        yield TrendedFinding(
            finding.kind, finding.source, finding.urgency, finding.title, size, is_relative
        )


def _rounded(value: float) -> float:
    """Five digits are ample for a trend, and take a third of the room in the database."""
    return float(f"{value:.5g}")


def _blocks(samples: Floats) -> Floats:
    count = min(_BLOCKS, samples.size)
    return samples[: samples.size // count * count].reshape(count, -1)


def _steady_levels(samples: Floats) -> tuple[float, float]:
    """Return the median RMS and kurtosis of a few equal parts. A knock spoils two at most."""
    parts = [levels_of(block) for block in _blocks(samples)]
    kurtoses = (part.kurtosis or _KURTOSIS_OF_NOISE for part in parts)
    return median_high(part.rms for part in parts), median_high(kurtoses)


def _steady_bands(recording: Recording) -> list[float]:
    blocks = _blocks(recording.samples)[:, :_LONGEST_BLOCK]
    blocks = blocks[:, : fast_length_within(blocks.shape[1])]
    window = hann(blocks.shape[1]).astype(float)
    spectra = rfft((blocks - blocks.mean(axis=1, keepdims=True, dtype=np.float64)) * window)
    power = (spectra.real**2 + spectra.imag**2) * (2 / (window.size * (window @ window)))
    edges = np.searchsorted(np.fft.rfftfreq(window.size, 1 / recording.rate_hz), BANDS_HZ)
    sums = np.sort([power[:, low:high].sum(axis=1) for low, high in edges])
    return [math.sqrt(band[band.size // 2]) for band in sums]


def _spectrum_bands(spectrum: Spectrum) -> list[float]:
    power = spectrum.rms**2 / spectrum.noise_bandwidth
    edges = np.searchsorted(spectrum.freqs_hz, BANDS_HZ)
    return [math.sqrt(power[low:high].sum()) for low, high in edges]
