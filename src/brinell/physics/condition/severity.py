"""The evaluation zones of ISO 10816, or of the user's own limits."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal, get_args

from brinell.machine.drivetrain import MachineClass
from brinell.recording import Facts

Zone = Literal["A", "B", "C", "D"]
ZONES: tuple[Zone, ...] = get_args(Zone)

BAND_HZ = (10.0, 1000.0)
SLOW_BAND_HZ = (2.0, 1000.0)
# A shaft stated as 600 rpm may well turn just under 10 Hz, so the wider band starts a little above.
_SLOW_RPM = 630


@dataclass(frozen=True)
class Limits:
    """The RMS values at which zones B, C and D begin, and the `standard` that gives them."""

    standard: str
    velocity_mm_s: tuple[float, float, float]
    displacement_um: tuple[float, float, float] | None = None

    def zone(self, velocity_mm_s: float, displacement_um: float | None = None) -> Zone:
        """Return the worse of the two zones: A is as new, B fit for long running, and D harmful.

        >>> limits = LIMITS["medium-rigid"]
        >>> limits.zone(5.0), limits.zone(1.0), limits.zone(1.0, displacement_um=50)
        ('D', 'A', 'C')
        """
        by_displacement = bisect_right(self.displacement_um or (), displacement_um or 0)
        return ZONES[max(bisect_right(self.velocity_mm_s, velocity_mm_s), by_displacement)]


LIMITS: dict[MachineClass, Limits] = {
    "medium-rigid": Limits("ISO 10816-3", (1.4, 2.8, 4.5), (22, 45, 71)),
    "medium-flexible": Limits("ISO 10816-3", (2.3, 4.5, 7.1), (37, 71, 113)),
    "large-rigid": Limits("ISO 10816-3", (2.3, 4.5, 7.1), (29, 57, 90)),
    "large-flexible": Limits("ISO 10816-3", (3.5, 7.1, 11.0), (45, 90, 140)),
    "small": Limits("ISO 10816-1", (0.71, 1.8, 4.5)),
    "pump-critical": Limits("ISO 10816-7", (2.5, 4.0, 6.6)),
    "pump-critical-large": Limits("ISO 10816-7", (3.5, 5.0, 7.6)),
    "pump-general": Limits("ISO 10816-7", (3.2, 5.1, 8.5)),
    "pump-general-large": Limits("ISO 10816-7", (4.2, 6.1, 9.5)),
}
# Without a class, a level is judged against both ends of ISO 10816-3.
STRICTEST: MachineClass = "medium-rigid"
MOST_LENIENT: MachineClass = "large-flexible"


def limits_of(facts: Facts) -> Limits | None:
    """Return the user's own limits, or else those of the machine's class."""
    if facts.limits_mm_s:
        return Limits("your own limits", facts.limits_mm_s)
    return LIMITS[facts.machine_class] if facts.machine_class else None


def zone_c_mm_s(facts: Facts) -> float:
    """Return the velocity at which zone C begins. Without a class, it is the strictest one's."""
    return (limits_of(facts) or LIMITS[STRICTEST]).velocity_mm_s[1]


def slowest_hz(facts: Facts) -> float | None:
    """Return the lowest speed that any of the machine's shafts is stated to have."""
    rpm = facts.rpm or (facts.rpm_range or (None,))[0]
    machine = facts.drivetrain
    ratio = min(machine.speed_ratio(shaft.name) for shaft in machine.shafts) if machine else 1
    return rpm * ratio / 60 if rpm else None


def band_hz(facts: Facts) -> tuple[float, float]:
    """Return the band in which the standard measures this machine.

    >>> band_hz(Facts(rpm=1480)), band_hz(Facts(rpm=540))
    ((10.0, 1000.0), (2.0, 1000.0))
    """
    return SLOW_BAND_HZ if 0 < 60 * (slowest_hz(facts) or 0) < _SLOW_RPM else BAND_HZ
