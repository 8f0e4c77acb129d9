"""A described machine in simulation: its shafts, gears, belts, vanes and motor, sound or faulty."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy import fft

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.machine.drivetrain import Machine, Shaft
from brinell.machine.geometry import PARTS, Part
from brinell.recording import Recording
from brinell.simulation.bearing import Rolling, add_traces, defect_force
from brinell.simulation.housing import Housing, impulses, log_uniform, wander
from brinell.simulation.machine import check_settings
from brinell.units import MM_S2_IN_G

MachineFault = Literal[
    "unbalance",
    "misalignment",
    "looseness",
    "gear_tooth",
    "gear_mesh",
    "belt",
    "vane_pass",
    "electrical",
    "rotor_bars",
    "friction",
]
MACHINE_FAULTS: tuple[MachineFault, ...] = get_args(MachineFault)

# At a severity of 1, a fault's largest line has this velocity, which is zone C for most machines.
_FAULT_MM_S = 3.5
_FRICTION_G = 2.0
_TOOTH_PEAK_OVER_NOISE = 15.0
_BEARING_SNR = 3.0  # power over the noise in the best band


def shafts_for(machine: Machine, fault: MachineFault | Part) -> list[str]:
    """Return the shafts that can have this fault. A mesh or a belt belongs to the driven one."""
    shafts = machine.shafts
    if fault in ("gear_tooth", "gear_mesh"):
        wheels = {name for one in shafts if one.gears for name in (one.name, one.driven_by)}
        return [one.name for one in shafts if one.name in wheels]
    if fault in ("electrical", "rotor_bars"):
        return [shafts[0].name] if machine.motor else []
    needed = {"belt": "belt_mm", "vane_pass": "vanes"} | dict.fromkeys(PARTS, "bearings")
    return [one.name for one in shafts if getattr(one, needed.get(fault, "name"))]


def simulate_machine(
    machine: Machine,
    fault: MachineFault | Part | None = None,
    *,
    shaft: str | None = None,
    severity: float = 1.0,
    rate_hz: float = 25_600,
    duration_s: float = 4.0,
    drift: float = 0.0,
    seed: int = 0,
) -> Recording:
    """Return simulated acceleration in g, with a `fault` on `shaft` or the first that fits.

    `severity` scales the fault: 1 is plain to see. `drift` is the share by which the speed rises
    from start to end. The `seed` picks the housing, the noise and the sizes of the normal lines,
    whatever the fault.

    >>> pump = Machine(shafts=[Shaft(name="pump", rpm=1485, vanes=5)])
    >>> recording = simulate_machine(pump, "vane_pass", duration_s=1)
    >>> recording.samples.shape, recording.unit, recording.label
    ((25600,), 'g', 'vane_pass')
    """
    if not machine.rpm:
        raise BrinellError("Cannot simulate a machine whose first shaft has no rpm.")
    check_settings(
        rpm=machine.rpm,
        rate_hz=rate_hz,
        duration_s=duration_s,
        severity=severity,
        drift=drift,
        seed=seed,
    )
    if fault not in (None, *MACHINE_FAULTS, *PARTS):
        choices = ", ".join((*MACHINE_FAULTS, *PARTS))
        raise BrinellError(f"Unknown fault {fault!r}. Choose one of: {choices}.")
    possible = shafts_for(machine, fault) if fault else []
    shaft = shaft or next(iter(possible), None)
    if fault and shaft not in possible:
        raise BrinellError(
            f"Cannot simulate {fault} on {shaft or 'this machine'}, which lacks the part. "
            f"Shafts that have it: {', '.join(possible) or 'none'}."
        )

    rng = np.random.default_rng(seed)
    length = round(rate_hz * duration_s)
    time_s = np.arange(fft.next_fast_len(length, real=True)) / rate_hz
    speeds = 1 + 1e-4 * wander(rng, time_s, 1.0) + drift * (time_s / duration_s - 0.5)
    housing = Housing(rng, rate_hz, np.cumsum(speeds) * (machine.rpm / 60 / rate_hz))
    noise_g = log_uniform(rng, 0.03, 0.25) * (machine.rpm / 1500) ** 0.5
    gain = noise_g / _without_rumble(housing.samples(), rate_hz).std()
    run = _Run(machine, housing, np.zeros(housing.size, np.float32), fault, shaft, severity)
    for one in machine.shafts:
        run.add_shaft(one)
    run.add_motor()
    run.add_bearings()
    run.add_knocks_and_friction(noise_g)
    samples = run.tones + gain * _without_rumble(housing.samples(), rate_hz)
    return Recording(
        samples[:length], rate_hz, unit="g", drivetrain=machine, label=fault or "healthy"
    )


def _without_rumble(noise: Floats, rate_hz: float) -> Floats:
    """Fade the noise below 200 Hz, where a housing is stiff and hardly accelerates."""
    ratio = fft.rfftfreq(noise.size, 1 / rate_hz).astype(np.float32) / 200
    faded: Floats = fft.irfft(fft.rfft(noise) * (ratio / np.hypot(1, ratio)), noise.size)
    return faded


@dataclass
class _Run:
    """The `tones` of one machine, in g, as they build up beside the noise in its `housing`."""

    machine: Machine
    housing: Housing
    tones: Floats
    fault: MachineFault | Part | None
    shaft: str | None
    severity: float

    def size(self, fault: MachineFault, shaft: str | None) -> float:
        """Return the severity if this is the fault and its place, and else 0."""
        return self.severity if (fault, shaft) == (self.fault, self.shaft) else 0.0

    def add(self, cycles: Floats, mm_s: Floats | float, swell: Floats | float = 1.0) -> None:
        """Add harmonics of this count of `cycles`, with these RMS velocities."""
        hz = float(cycles[-1] - cycles[0]) * self.housing.rate_hz / cycles.size
        angle = (2 * np.pi * (cycles % 1)).astype(np.float32)
        for harmonic, size in enumerate(np.atleast_1d(mm_s).tolist(), start=1):
            phase = self.housing.rng.uniform(0, 2 * np.pi)
            if size and harmonic * hz < 0.45 * self.housing.rate_hz:
                peak_g = size * 2**0.5 * 2 * np.pi * harmonic * hz / MM_S2_IN_G
                self.tones += peak_g * swell * np.sin(harmonic * angle + phase)

    def swell(self, cycles: Floats, depth: float) -> Floats:
        angle = 2 * np.pi * ((cycles + self.housing.rng.random()) % 1)
        return 1 + np.float32(depth) * np.cos(angle.astype(np.float32))

    def turns(self, name: str) -> Floats:
        return self.machine.speed_ratio(name) * self.housing.turns

    def add_shaft(self, one: Shaft) -> None:
        rng, name, turns = self.housing.rng, one.name, self.turns(one.name)
        if one.driven_by and not (one.gears or one.pulleys_mm):
            share = 0.2  # Its lines add to its driver's.
        else:
            # A slow shaft moves its housing about as far as a fast one, so its velocity is less.
            share = min(1.0, (self.machine.rpm or 0) * self.machine.speed_ratio(name) / 900)
        falls = np.array([1, 0.3, 0.12, 0.05, 0.03, 0.02, 0.02, 0.01])
        sizes = share * log_uniform(rng, 0.2, 1.1) * falls * rng.lognormal(0, 0.3, 8) ** (falls < 1)
        loose = rng.uniform(0.3, 0.8, 8) * np.arange(1, 9) ** -0.3
        sizes += _FAULT_MM_S * (
            self.size("unbalance", name) * np.eye(8)[0]
            + self.size("misalignment", name)
            * np.r_[rng.uniform(0.3, 0.9), 1, rng.uniform(0, 0.5), np.zeros(5)]
            + self.size("looseness", name) * loose
        )
        swell: Floats | float = 1.0
        if bars := self.size("rotor_bars", name):
            poles = self.machine.motor.poles if self.machine.motor else 0
            slip_cycles = 2 * self.line_cycles() - poles * turns
            sizes, swell = sizes + bars * 1.5 * falls, self.swell(slip_cycles, min(0.5 * bars, 0.9))
        self.add(turns, sizes, swell)

        if one.vanes:
            size = log_uniform(rng, 0.1, 1.0) + _FAULT_MM_S * self.size("vane_pass", name)
            self.add(one.vanes * turns, size * falls[:3], self.swell(turns, rng.uniform(0, 0.2)))
        if one.gears and one.driven_by:
            size, swell = log_uniform(rng, 0.2, 1.0), 1.0
            for wheel in (one.driven_by, name):
                eccentric = self.size("gear_mesh", wheel)
                depth = rng.uniform(0.02, 0.25) + min(0.65 * eccentric, 0.9)
                size, swell = size + 0.8 * eccentric, swell * self.swell(self.turns(wheel), depth)
            self.add(one.gears[1] * turns, size * falls[:3], swell)
        if one.pulleys_mm and one.belt_mm:
            size = log_uniform(rng, 0.03, 0.3) + _FAULT_MM_S / 2 * self.size("belt", name)
            laps = np.pi * one.pulleys_mm[1] / one.belt_mm * turns
            self.add(laps, size * np.array([0.5, 1, 0.5, 0.3]) * rng.uniform(0.6, 1.2, 4))

    def line_cycles(self) -> Floats:
        """Return the supply's cycles. A drive keeps a little ahead of the rotor."""
        motor = self.machine.motor
        if motor and not motor.line_hz:
            return motor.poles / 2 * self.housing.turns / (1 - 0.02)
        return ((motor and motor.line_hz) or 50) * self.housing.time_s

    def add_motor(self) -> None:
        rng, motor = self.housing.rng, self.machine.motor
        size = log_uniform(rng, 0.03, 0.7)
        if motor:
            size += _FAULT_MM_S * self.size("electrical", self.machine.shafts[0].name)
            self.add(2 * self.line_cycles(), size * np.array([1, 0.1, 0.05]))
        if motor and motor.rotor_bars:
            swell = self.swell(2 * self.line_cycles(), 0.6)
            self.add(motor.rotor_bars * self.housing.turns, log_uniform(rng, 0.02, 0.3), swell)

    def add_bearings(self) -> None:
        rollings = [Rolling.random(one, self.housing.rng) for one in self.machine.mountings()]
        for rolling in rollings[:2]:
            add_traces(self.housing, rolling)
        for part in PARTS:
            if part == self.fault:
                rolling = next(one for one in rollings if one.mounting.shaft == self.shaft)
                force = defect_force(self.housing, rolling, part)
                self.housing.add(force, _BEARING_SNR * self.severity**2)

    def add_knocks_and_friction(self, noise_g: float) -> None:
        housing, rng = self.housing, self.housing.rng
        if self.fault == "gear_tooth" and self.shaft:
            turns = self.turns(self.shaft)
            at = np.arange(int(turns[-1])) + rng.uniform(0.1, 0.9)
            force = impulses(at, rng.lognormal(0, 0.2, at.size), turns)
            ring = fft.irfft(fft.rfft(force) * housing.path(), housing.size)
            self.tones += (
                _TOOTH_PEAK_OVER_NOISE * self.severity * noise_g / np.abs(ring).max() * ring
            )
        if self.fault == "friction":
            share = fft.rfftfreq(housing.size, 1 / housing.rate_hz) / min(housing.rate_hz / 2, 12e3)
            hump = np.exp(-(((share - rng.uniform(0.4, 0.7)) / 0.2) ** 2))
            hiss = fft.irfft(fft.rfft(housing.noise()) * hump, housing.size)
            self.tones += (_FRICTION_G * self.severity / hiss.std() * hiss).astype(np.float32)
