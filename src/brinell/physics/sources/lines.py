"""What the sources of vibration share: lines that are expected, peaks that are found, symptoms."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from brinell.machine.drivetrain import Machine, Shaft
from brinell.physics.amplitudes import SpectrumKind
from brinell.units import MM_S2_IN_G

PeakKind = Literal[
    "shaft",
    "gear_mesh",
    "sideband",
    "belt",
    "vane_pass",
    "rotor_bars",
    "mains",
    "twice_line",
    "named",
    "bearing",
    "unexplained",
]
# The turns a second of each shaft, by its name.
Speeds = Mapping[str, float]

UNDESCRIBED = Machine(shafts=[Shaft(name="shaft")])


@dataclass(frozen=True)
class Line:
    """A tone that a machine is expected to make, up to a number of `harmonics`.

    `source` is a shaft's name or a bearing's designation. `doubt` is how far the frequency may be
    out, as a fraction of it. `sidebands` holds the name and the spacing of each series of
    sidebands that it may carry.
    """

    kind: PeakKind
    name: str
    frequency_hz: float
    source: str | None = None
    harmonics: int = 1
    doubt: float = 0.0
    sidebands: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class SpectrumPeak:
    """A peak and what it is: `harmonic` × its `line`, or a sideband of that.

    `order` is in multiples of the first shaft's speed. `rival` is another line that lies
    too close to be told from it.
    """

    frequency_hz: float
    amplitude: float
    order: float | None
    kind: PeakKind
    label: str
    source: str | None = None
    line: Line | None = field(default=None, repr=False)
    harmonic: float = 0
    rival: "Line | None" = field(default=None, repr=False)

    @property
    def in_g(self) -> float:
        """The acceleration of a peak whose `amplitude` is in mm/s."""
        return self.amplitude * 2 * math.pi * self.frequency_hz / MM_S2_IN_G


@dataclass(frozen=True, kw_only=True)
class Symptom:
    """Something that a source does, which is a fault if it `is_raised`.

    `sign` names it. `peaks` are its lines in the velocity spectrum, in mm/s, and `lines_hz` any
    others of its `spectrum` that matter. `size` is in the terms that its source documents.
    """

    sign: str
    is_raised: bool
    source: str | None = None
    peaks: tuple[SpectrumPeak, ...] = ()
    spectrum: SpectrumKind = "velocity"
    lines_hz: tuple[float, ...] = ()
    size: float = 0.0


def rms_of(peaks: Iterable[SpectrumPeak]) -> float:
    return math.hypot(*(peak.amplitude for peak in peaks))


def families(peaks: Iterable[SpectrumPeak], kind: PeakKind) -> dict[Line, tuple[SpectrumPeak, ...]]:
    """Return the harmonics and sidebands of each line of this kind."""
    found: dict[Line, tuple[SpectrumPeak, ...]] = {}
    for peak in peaks:
        if peak.line and peak.line.kind == kind:
            found[peak.line] = (*found.get(peak.line, ()), peak)
    return found
