"""What the label-free analysis found in one recording."""

from dataclasses import dataclass, field
from typing import Literal

from brinell.arrays import Floats
from brinell.machine.drivetrain import MachineLine
from brinell.machine.geometry import Bearing, Part

Verdict = Literal["outer", "inner", "ball", "cage", "no_fault", "inconclusive"]
SpeedSource = Literal["tachometer", "signal", "stated"]
Obstacle = Literal[
    "no_speed", "no_bearing", "no_signal", "too_short", "too_narrow", "unmatched", "masked", "weak"
]


@dataclass(frozen=True)
class Peak:
    """A line in the envelope spectrum: `harmonic` × the family's rate + `sideband` × its spacing.

    `height` is its amplitude as a multiple of the noise floor around it.
    """

    frequency_hz: float
    height: float
    harmonic: int
    sideband: int = 0


@dataclass(frozen=True, kw_only=True)
class FamilyEvidence:
    """How well the envelope spectrum fits a defect on one part.

    `false_alarm_probability` is the chance that noise fits this well, with every band and rate
    that was tried counted. `score` is minus its base-10 logarithm, so it is near 0 on noise and
    keeps growing with the evidence: follow it over time. `depth` is the size of the lines as a
    fraction of the mean envelope, which unlike the score does not grow with the duration.
    `plain_depth` is the same in one fixed band, all above 1.2 kHz as recorded: it does not hop
    between bands from one recording to the next, and sound bearings keep it under about 0.15.
    `harmonics` and `sidebands` hold only the lines that stand out.

    `probability` is that of damage on this part. `shaft_hz` is its bearing's own shaft's speed.
    A detected defect fits all of `bearings`, the best first; they are empty if none was given.
    """

    part: Part
    detected: bool
    probability: float = 0.0
    score: float
    false_alarm_probability: float
    depth: float
    plain_depth: float = 0.0
    frequency_hz: float
    expected_hz: float
    band_hz: tuple[float, float]
    harmonics: tuple[Peak, ...] = ()
    sidebands: tuple[Peak, ...] = ()
    sideband_spacing_hz: float | None = None
    shaft_hz: float | None = None
    bearings: tuple[Bearing, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Impacts:
    """Impacts that repeat at a rate which is no bearing's.

    `order` is the rate in multiples of shaft speed, where that is known. `source` is the line of
    the machine with which they keep step, if any does.
    """

    frequency_hz: float
    order: float | None
    score: float
    depth: float = 0.0
    band_hz: tuple[float, float]
    harmonics: tuple[Peak, ...] = ()
    source: MachineLine | None = None


@dataclass(frozen=True, kw_only=True)
class RaceTones:
    """Harmonics of a race's rate in the ordinary spectrum, as large as only damage makes them.

    `size` is their RMS: in g where they are the high ones of fluting, and else in mm/s.
    `part` and `bearing` are None where the rate fits no race that is known.
    """

    part: Part | None = None
    bearing: Bearing | None = None
    speed_ratio: float = 1.0
    is_fluting: bool
    frequency_hz: float
    harmonics_hz: tuple[float, ...]
    size: float


@dataclass(frozen=True, kw_only=True)
class LineEvidence:
    """A machine line that the user named, as it shows in the ordinary spectrum.

    `rms` is in the recording's unit. `sidebands` holds (multiple of shaft speed away from the
    line, level in dB relative to it) for those that stand out.
    """

    name: str
    order: float
    frequency_hz: float
    found: bool
    rms: float
    sidebands: tuple[tuple[int, float], ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class EnvelopePlot:
    """One band's envelope spectrum, as amplitudes in multiples of the noise floor."""

    band_hz: tuple[float, float]
    freqs_hz: Floats
    heights: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Plots:
    """What a report draws. Every array has a few thousand points at most.

    `spectrum_rms` is the ordinary spectrum, in the recording's unit. `band_scores` pairs each
    demodulation band with its share of the leading family's score. `envelope` is the best
    band's, and `envelopes` holds that of each detected part.
    """

    spectrum_freqs_hz: Floats
    spectrum_rms: Floats
    band_scores: tuple[tuple[tuple[float, float], float], ...]
    envelope: EnvelopePlot
    envelopes: dict[Part, EnvelopePlot]


@dataclass(frozen=True, kw_only=True)
class BearingEvidence:
    """The verdict on a bearing, and all that it rests on.

    `reason` is one sentence for any verdict. An inconclusive one also has an `obstacle`, and
    `advice` on what to check or measure instead. `families` has all four parts, whenever bearing
    and speed are known and there is a signal to test; otherwise it is empty. `shaft_hz` is the
    mean speed, where known, and `speed_drift` its range over the recording as a fraction of that.

    `probability` is that of the verdict being right.
    `bearing` is the geometry that fits the verdict best. `impacts` are unexplained, and `knocks`
    keep step with the machine or the mains. `roughness` is the envelope's floor over that of
    Gaussian noise, and `is_irregular` tells that impacts with no rate raise it. `needs` names the
    facts that the advice asks for.
    """

    verdict: Verdict
    reason: str
    obstacle: Obstacle | None = None
    advice: str | None = None
    needs: tuple[str, ...] = ()
    probability: float | None = None
    bearing: Bearing | None = None
    shaft_hz: float | None = None
    speed_source: SpeedSource | None = None
    speed_drift: float = 0.0
    families: dict[Part, FamilyEvidence] = field(default_factory=dict)
    race_tones: RaceTones | None = None
    impacts: tuple[Impacts, ...] = ()
    knocks: tuple[Impacts, ...] = ()
    is_irregular: bool = False
    roughness: float = 1.0
    lines: tuple[LineEvidence, ...] = ()
    plots: Plots | None = field(default=None, repr=False)

    @property
    def detected(self) -> list[FamilyEvidence]:
        """The damaged parts, with the verdict's first."""
        found = [family for family in self.families.values() if family.detected]
        return sorted(found, key=lambda family: (family.part != self.verdict, -family.score))
