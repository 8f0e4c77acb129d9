"""One channel of vibration, and what is known about it."""

import math
import re
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.machine.catalogue import as_bearings
from brinell.machine.checks import check_choice, check_limits
from brinell.machine.drivetrain import Machine, MachineClass, MachineLine, Mounting, Rotating
from brinell.machine.geometry import Bearing
from brinell.notebook import Drawn

# A sensor's own x, y and z tell its axes apart, but not how they lie on the machine.
Direction = Literal["horizontal", "vertical", "radial", "axial", "x", "y", "z"]
_DIRECTION = re.compile(r"(?<![a-z])(?<!tri-)(horizontal|vertical|radial|axial)", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
    """Something that the reader noticed.

    `is_omission` tells that a possible vibration channel, or a part of the file, was left out
    without being asked. A result with such a note is never `ok`.
    """

    text: str
    is_omission: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Facts:
    """What is known about a measurement. None means unknown: nothing here is ever guessed.

    `machine` is the machine's name, and `drivetrain` describes it. `rpm` is the speed of its first
    shaft. Where several bearings are near the sensor, `other_bearings` follow `bearing`.
    `machine` may also be given as a `Machine`, and `bearing` as one or several designations.
    """

    channel: str | None = None
    unit: str | None = None
    rpm: float | None = None
    rpm_range: tuple[float, float] | None = None
    bearing: Bearing | None = None
    other_bearings: tuple[Bearing, ...] = ()
    rotating: Rotating | None = None
    direction: Direction | None = None
    drivetrain: Machine | None = None
    machine_class: MachineClass | None = None
    limits_mm_s: tuple[float, float, float] | None = None
    lines: tuple[MachineLine, ...] = ()
    label: str | None = None
    specimen: str | None = None
    condition: str | None = None
    point: str | None = None
    machine: str | None = None
    time: datetime | None = None

    def __post_init__(self) -> None:
        if isinstance(self.machine, Machine) or str(self.machine).endswith(".toml"):
            self._set(drivetrain=self.machine, machine=None)
        if not isinstance(self.drivetrain, Machine | None):
            raise BrinellError(
                f"{self.drivetrain!r} is not a Machine. Read its file with Machine.load first."
            )
        if not isinstance(self.bearing, Bearing | None):
            bearing, *others = (*as_bearings(self.bearing), *self.other_bearings) or (None,)
            self._set(bearing=bearing, other_bearings=tuple(others))
        self._set(
            rotating=check_choice("rotating", self.rotating, get_args(Rotating)),
            direction=check_choice("direction", self.direction, get_args(Direction)),
            limits_mm_s=check_limits(self.limits_mm_s),
        )
        if self.rpm is not None and not 0 <= self.rpm < math.inf:
            raise BrinellError(f"A speed of {self.rpm:g} rpm is not possible. Give 0 or more.")
        if self.rpm_range and not 0 < self.rpm_range[0] < self.rpm_range[1] < math.inf:
            low, high = self.rpm_range
            raise BrinellError(f"The speed range {low:g} to {high:g} rpm needs 0 < low < high.")
        if self.machine_class not in (None, *get_args(MachineClass)):
            raise BrinellError(
                f"Unknown machine class {self.machine_class!r}. "
                f"Choose one of: {', '.join(get_args(MachineClass))}."
            )

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def fill_blanks(self) -> None:
        """Take from the channel's name and the machine what neither user nor file gave."""
        if not self.direction and (named := _DIRECTION.search(self.channel or "")):
            self._set(direction=named[0].casefold())
        if machine := self.drivetrain:
            if not self.machine_class:  # Limits beat a class, but not one that was stated.
                self._set(limits_mm_s=self.limits_mm_s or machine.limits_mm_s)
            self._set(
                rpm=machine.rpm if self.rpm is None and not self.rpm_range else self.rpm,
                machine=self.machine or machine.name,
                machine_class=self.machine_class or machine.machine_class,
            )

    def mountings(self) -> tuple[Mounting, ...]:
        """Return every bearing that the sensor may hear, with those stated for it first.

        A stated bearing turns with the shafts on which the machine lists it, or else the first.
        """
        described = self.drivetrain.mountings() if self.drivetrain else ()
        stated = [bearing for bearing in (self.bearing, *self.other_bearings) if bearing]
        first = self.drivetrain and self.drivetrain.shafts[0]
        rotating: Rotating = first.rotating if first else "inner"
        shaft = first.name if first else None
        own = []
        for bearing in stated:
            places = [one for one in described if _is_same(one.bearing, bearing)]
            own += [
                replace(place, bearing=bearing, rotating=self.rotating or place.rotating)
                for place in places or [Mounting(bearing, 1.0, rotating, shaft)]
            ]
        others = (
            replace(one, rotating=self.rotating) if self.rotating and not stated else one
            for one in described
            if not any(_is_same(one.bearing, bearing) for bearing in stated)
        )
        return *own, *others

    def machine_lines(self) -> tuple[MachineLine, ...]:
        """Return the lines that the user named, and those of the machine's description."""
        return self.lines + (self.drivetrain.lines() if self.drivetrain else ())

    def lacking(self) -> list[str]:
        """Return which of `rpm` and `bearing`, which naming a damaged part needs, are unknown."""
        has = {"rpm": self.rpm is not None or self.rpm_range, "bearing": self.mountings()}
        return [name for name, is_known in has.items() if not is_known]

    def known(self) -> dict[str, Any]:
        """Return the facts that are set, as keyword arguments."""
        values = {fact.name: getattr(self, fact.name) for fact in fields(Facts)}
        lists = {name: values[name] or None for name in ("lines", "other_bearings")}
        return {name: value for name, value in (values | lists).items() if value is not None}


def _is_same(one: Bearing, other: Bearing) -> bool:
    return one == other or (one.name is not None and one.name == other.name)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Measured(Facts):
    """`why_missing` gives the cause and the remedy for a `label` or a `time` that was not read."""

    path: Path | None = None
    notes: tuple[Note, ...] = ()
    why_missing: dict[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.fill_blanks()

    @property
    def name(self) -> str:
        """How messages refer to it."""
        return str(self.path or f"The {type(self).__name__.lower()}")


@dataclass(frozen=True, eq=False)
class Recording(_Measured, Drawn):
    """Evenly spaced samples of one channel, kept as float32.

    `start_s` is where the samples begin in their file. `gaps` holds the index of the first
    sample after each break in time. `turn_times_s` holds the moment of each shaft turn, counted
    from the first sample, where a tachometer gave them.

    >>> Recording(np.sin(np.arange(6000)), 12_000, rpm=1480).duration_s
    0.5
    """

    samples: Floats = field(repr=False)
    rate_hz: float
    _: KW_ONLY
    start_s: float = 0.0
    gaps: tuple[int, ...] = ()
    turn_times_s: Floats | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.rate_hz < math.inf:
            raise BrinellError(f"{self.name}: the sample rate must be above 0, not {self.rate_hz}.")
        with np.errstate(over="ignore"):
            samples = np.ascontiguousarray(self.samples, dtype=np.float32)
        if samples.ndim != 1 or samples.size == 0:
            raise BrinellError(
                f"{self.name}: a recording is one channel of samples, not an array of shape "
                f"{samples.shape}. Pass one column, such as samples[:, 0]."
            )
        if not np.isfinite([samples.min(), samples.max()]).all():
            bad = np.flatnonzero(~np.isfinite(samples))
            raise BrinellError(
                f"{self.name}: {bad.size} of {samples.size} samples are NaN or infinite, the "
                f"first at {self.start_s + bad[0] / self.rate_hz:g} s. Export it again, or "
                "choose a clean stretch with start_s and stop_s in a manifest."
            )
        self._set(samples=samples)

    @property
    def duration_s(self) -> float:
        return self.samples.size / self.rate_hz

    @property
    def longest_stretch_s(self) -> float:
        return max(map(len, self.stretches())) / self.rate_hz

    def stretches(self) -> list[Floats]:
        """Return views of the unbroken runs of samples. No window or spectrum may span two."""
        return np.split(self.samples, self.gaps)


@dataclass(frozen=True, eq=False)
class Spectrum(_Measured):
    """One channel of which only the spectrum was kept, as by many wireless sensors.

    `rms` is the RMS, in `unit`, of a tone at each of the rising `freqs_hz`. A window spreads a
    tone over several lines, whose squares add up to `noise_bandwidth` times the tone's own: 1.5
    for Hann's. `is_envelope` marks the spectrum of a demodulated signal.

    >>> Spectrum(np.arange(1, 801) / 2, np.ones(800), unit="mm/s").step_hz
    0.5
    """

    freqs_hz: Floats = field(repr=False)
    rms: Floats = field(repr=False)
    _: KW_ONLY
    noise_bandwidth: float = 1.5
    is_envelope: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        freqs_hz, rms = (np.asarray(values, np.float64) for values in (self.freqs_hz, self.rms))
        if freqs_hz.ndim != 1 or freqs_hz.shape != rms.shape or rms.size < 2:
            raise BrinellError(f"{self.name}: a spectrum needs one amplitude for each frequency.")
        if not (np.isfinite([freqs_hz, rms]).all() and min(freqs_hz[0], rms.min()) >= 0):
            raise BrinellError(
                f"{self.name}: a spectrum cannot hold negative, infinite or missing values. "
                "Export its amplitudes again."
            )
        if np.diff(freqs_hz).min() <= 0:
            raise BrinellError(
                f"{self.name}: its frequencies do not rise from row to row. Export one spectrum."
            )
        self._set(freqs_hz=freqs_hz, rms=rms)

    @property
    def step_hz(self) -> float:
        return float(np.median(np.diff(self.freqs_hz)))


Measurement = Recording | Spectrum
