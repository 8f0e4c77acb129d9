"""Shafts: their harmonics, and the patterns of unbalance, misalignment and looseness.

One channel has no phase, so a pattern is a hint and never a proof.
"""

import math
from collections.abc import Iterator, Sequence

from brinell.machine.drivetrain import Machine
from brinell.physics.evidence import BearingEvidence
from brinell.physics.sources import thresholds
from brinell.physics.sources.lines import (
    UNDESCRIBED,
    Line,
    SpectrumPeak,
    Speeds,
    Symptom,
    families,
    rms_of,
)
from brinell.recording import Facts

HARMONICS = 10
# A shaft under load runs slower than its nameplate, and a stated speed is often rounded.
STATED_DOUBT = 0.07
# Of the largest harmonic.
_STRONG = 0.2
_FEWEST_LOOSE_HARMONICS, _FEWEST_LOOSE_HALVES = 5, 2
_MISALIGNED_2X_OVER_1X = 0.6
# Impellers and fans seldom have more vanes than this, and gears seldom fewer teeth.
MOST_VANES = 14
_WHIRL_ORDERS = (0.38, 0.495)


def known_shaft_hz(facts: Facts, evidence: BearingEvidence) -> float | None:
    """Return the speed, unless it is only the middle of a range that the signal did not narrow."""
    return None if evidence.speed_source == "stated" and not facts.rpm else evidence.shaft_hz


def lines(machine: Machine, speeds: Speeds) -> Iterator[Line]:
    """Yield one line for each speed. Shafts that are coupled directly share the driven one's."""
    for hz, name in {hz: name for name, hz in speeds.items()}.items():
        if machine is UNDESCRIBED:
            yield Line("shaft", "shaft", hz, None, HARMONICS)
        else:
            yield Line("shaft", f"{name.removesuffix(' shaft')} shaft", hz, name, HARMONICS)


def symptoms(
    peaks: Sequence[SpectrumPeak], *, limit_mm_s: float, overall_mm_s: float, is_axial: bool
) -> Iterator[Symptom]:
    """Yield each shaft's pattern, and the largest whole order that is no part of it."""
    for line, own in families(peaks, "shaft").items():
        sign, orders = _pattern(own, is_axial=is_axial)
        if pattern := tuple(peak for peak in own if peak.harmonic in orders):
            is_raised = rms_of(pattern) >= thresholds.ROTOR * limit_mm_s
            yield Symptom(sign=sign, is_raised=is_raised, source=line.source, peaks=pattern)
        others = [peak for peak in own if peak.harmonic not in (*orders, 1, 2)]
        if others:
            order = max(others, key=lambda peak: peak.amplitude).harmonic
            series = tuple(peak for peak in others if peak.harmonic % order == 0)
            dominant_mm_s = math.sqrt(thresholds.DOMINANT_SHARE) * overall_mm_s
            least_mm_s = max(thresholds.UNEXPLAINED * limit_mm_s, dominant_mm_s)
            yield Symptom(
                sign=_sign_of_order(order),
                is_raised=rms_of(series) >= min(least_mm_s, thresholds.NORMAL_LINE * limit_mm_s),
                source=line.source,
                peaks=series,
                size=order,
            )


def whirl(peaks: Sequence[SpectrumPeak], *, limit_mm_s: float) -> Iterator[Symptom]:
    """Yield a line just under half the first shaft's speed, where an oil film carries it round."""
    low, high = _WHIRL_ORDERS
    own = tuple(
        peak for peak in peaks if peak.kind == "unexplained" and low < (peak.order or 0) < high
    )
    if own:
        is_raised = rms_of(own) >= thresholds.FAULT_LINE * limit_mm_s
        yield Symptom(sign="whirl", is_raised=is_raised, peaks=own)


def _sign_of_order(order: float) -> str:
    if order % 1:
        return "half_order"
    return "vane_order" if order <= MOST_VANES else "mesh_order"


def _pattern(peaks: Sequence[SpectrumPeak], *, is_axial: bool) -> tuple[str, Sequence[float]]:
    """Return the textbook pattern that the harmonics follow, and the orders that make it."""
    sizes: dict[float, float] = {}
    for peak in peaks:
        if peak.harmonic <= HARMONICS:
            sizes[peak.harmonic] = math.hypot(sizes.get(peak.harmonic, 0), peak.amplitude)
    least = _STRONG * max(sizes.values(), default=0)
    strong = [order for order, size in sizes.items() if size >= least]
    halves = sum(order % 1 > 0 for order in strong)
    if len(strong) >= _FEWEST_LOOSE_HARMONICS or halves >= _FEWEST_LOOSE_HALVES:
        return "looseness", strong
    if 2 in strong and sizes[2] >= _MISALIGNED_2X_OVER_1X * sizes.get(1, 0):
        # A coupling makes 3× too, but one that towers over 2× is more likely from three vanes.
        return "misalignment", (1, 2, 3) if sizes.get(3, 0) < 2 * sizes[2] else (1, 2)
    # An unbalanced rotor pulls sideways, and hardly along its axis.
    return "axial_1x" if is_axial else "unbalance", (1,)
