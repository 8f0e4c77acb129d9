"""What a spectrum alone shows of a bearing: the tones at a damaged part's rate.

The machine's own lines are explained first. A part is then named only if the tones that are left
fit its harmonics and sidebands far better than so many tones would by chance.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from brinell.arrays import Ints
from brinell.machine.drivetrain import Mounting
from brinell.machine.geometry import PARTS, Bearing, Part
from brinell.physics.condition.levels import as_velocity
from brinell.physics.evidence import FamilyEvidence, Peak
from brinell.physics.peaks import expected_lines, explain, tuned_lines
from brinell.physics.sources.lines import Line, SpectrumPeak, Speeds
from brinell.physics.sources.shaft import STATED_DOUBT
from brinell.recording import Spectrum
from brinell.signal.velocity import LowSpectrum

_MOST_TONES = 200
_HARMONICS: dict[Part, int] = {"outer": 8, "inner": 6, "ball": 4, "cage": 4}
_SIDES = (-2, -1, 1, 2)
# Rolling elements slip, and an estimated geometry is this far out again.
_SLIP = 0.02
# A harmonic lies this near its multiple, as a share of its frequency, beside half a line's width.
_SHARPNESS = 0.0015
# Minus the logarithm of the chance that unrelated tones fit as well.
DAMAGE_SCORE = 3.0
# The waviness of sound races makes the same tones, so damage is told by their size: the RMS of the
# series in an ordinary spectrum, and the height of its tallest line over an envelope's floor.
_LEAST_MM_S, _LEAST_HEIGHT = 0.3, 10.0
# Any line of a series may be absent, which gives chance about this many more powers of ten.
_COST_OF_CHOICE = 0.5
# Shaft sidebands surround the tones of other sources too.
_SIDE_WEIGHT = 0.5
_LINES_PER_ORDER = 6


@dataclass(frozen=True)
class BearingTones:
    """The best fit for each part, and the `bearing` of the best of all.

    `shaft_hz` is the first shaft's speed, read from its own tone if `is_speed_seen`. `strays_hz`
    are the tall tones that no line of the machine explains, the tallest first. `is_fine` tells that
    the spectrum is wide and fine enough for three harmonics of every part.
    """

    shaft_hz: float | None = None
    is_speed_seen: bool = False
    families: tuple[FamilyEvidence, ...] = ()
    bearing: Bearing | None = None
    strays_hz: tuple[float, ...] = ()
    is_fine: bool = False


def low_spectrum_of(spectrum: Spectrum) -> LowSpectrum:
    """Return the power in each line. The two lowest hold the sensor's offset, and are left out."""
    step_hz = spectrum.step_hz
    kept = spectrum.freqs_hz > min(1.5 * step_hz, spectrum.freqs_hz[-1] / 2)
    freqs_hz, power = spectrum.freqs_hz[kept], spectrum.rms[kept] ** 2 / spectrum.noise_bandwidth
    # A collector rounds small lines to zero, and any line would stand out of a floor of zero.
    floor = power[power > 0].min() / 4 if power.any() else np.finfo(np.float32).tiny
    band_hz = float(freqs_hz[0] - step_hz / 2), float(freqs_hz[-1] + step_hz)
    return LowSpectrum(freqs_hz, np.maximum(power, floor), step_hz, band_hz)


def find_bearing_tones(spectrum: Spectrum, low: LowSpectrum) -> BearingTones:
    """Look for each part of each bearing among the tones of `low`, which is `spectrum`'s power."""
    slowest, fastest = (spectrum.rpm,) * 2 if spectrum.rpm else spectrum.rpm_range or (0, 0)
    if not slowest:
        return BearingTones()
    doubt = STATED_DOUBT if spectrum.rpm else (fastest - slowest) / (fastest + slowest)
    tones, step_hz = low.tones, low.step_hz
    lines, speeds = tuned_lines(spectrum, (slowest + fastest) / 120, tones, step_hz, doubt=doubt)
    largest = np.argsort(-tones.prominence)[:_MOST_TONES]

    def explained(lines: list[Line], speeds: Speeds) -> list[SpectrumPeak]:
        others = [line for line in lines if line.kind != "bearing"]
        sizes = np.sqrt(tones.power[largest])
        return explain(tones.freqs_hz[largest], sizes, others, speeds, step_hz)

    peaks = explained(lines, speeds)
    is_seen = any(peak.kind == "shaft" and peak.harmonic in (1, 2) for peak in peaks)
    if not (is_seen or spectrum.rpm):
        return BearingTones()
    if not is_seen and spectrum.rpm and not spectrum.machine_lines():
        # A lone tone near 3× may be an outer race's, so it does not give the speed.
        speeds = dict.fromkeys(speeds, spectrum.rpm / 60)
        peaks = explained(expected_lines(spectrum, spectrum.rpm / 60), speeds)
    shaft_hz = next(iter(speeds.values()))
    strays = largest[[peak.kind == "unexplained" for peak in peaks]] if peaks else largest
    unsure = 0 if is_seen else doubt
    fits = [
        (_fit(low, strays, *rates, reach=unsure + _SLIP * (1 + bearing.is_estimate)), bearing)
        for mounting in spectrum.mountings()
        for bearing in (mounting.bearing, *mounting.bearing.alternatives)
        for rates in _rates(
            replace(mounting, bearing=bearing), speeds.get(mounting.shaft or "", shaft_hz)
        )
    ]
    fits = [(replace(fit, detected=_is_damage(fit, spectrum, low)), one) for fit, one in fits]
    fits.sort(key=lambda fit: (not fit[0].detected, -fit[0].score))
    best = {family.part: family for family, _ in reversed(fits)}
    # One series of tones is one fault, though it may fit two parts or two bearings.
    claimed = {peak.frequency_hz for peak in _peaks(fits[0][0])} if fits else set()
    families = tuple(
        replace(family, detected=False)
        if family is not fits[0][0] and claimed & {peak.frequency_hz for peak in _peaks(family)}
        else family
        for family in (best[part] for part in PARTS if part in best)
    )
    highest_hz = 3 * max((family.expected_hz for family, _ in fits), default=math.inf)
    return BearingTones(
        shaft_hz=shaft_hz,
        is_speed_seen=is_seen,
        families=families,
        bearing=fits[0][1] if fits else None,
        strays_hz=tuple(
            tones.freqs_hz[strays[tones.prominence[strays] > _LEAST_HEIGHT**2]].tolist()
        ),
        is_fine=highest_hz <= low.band_hz[1] and _LINES_PER_ORDER * step_hz <= min(speeds.values()),
    )


def _is_damage(family: FamilyEvidence, spectrum: Spectrum, low: LowSpectrum) -> bool:
    if family.score < DAMAGE_SCORE:
        return False
    if spectrum.is_envelope:
        return max(peak.height for peak in family.harmonics) >= _LEAST_HEIGHT
    velocity = as_velocity(low.of_tones(), spectrum.unit)
    is_own = np.isin(low.tones.freqs_hz, [peak.frequency_hz for peak in _peaks(family)])
    return velocity is not None and math.sqrt(velocity.power[is_own].sum()) >= _LEAST_MM_S


def _peaks(family: FamilyEvidence) -> tuple[Peak, ...]:
    return family.harmonics + family.sidebands


def _rates(mounting: Mounting, turn_hz: float) -> Iterator[tuple[Part, float, float]]:
    """Yield each part with its rate, and the spacing of its sidebands or 0.

    A defect on the turning ring passes through the load once a turn, and one on a ball once in
    each turn of the cage.
    """
    cage_hz = turn_hz * mounting.bearing.cage_order(mounting.rotating)
    for part in PARTS:
        rate_hz = cage_hz if part == "cage" else turn_hz * mounting.bearing.impact_order(part)
        yield part, rate_hz, {mounting.rotating: turn_hz, "ball": cage_hz}.get(part, 0.0)


def _fit(
    low: LowSpectrum,
    strays: Ints,
    part: Part,
    expected_hz: float,
    spacing_hz: float,
    *,
    reach: float,
) -> FamilyEvidence:
    """Try each rate near `expected_hz` that has its first or second harmonic among `strays`."""
    rates_hz = np.outer(low.tones.freqs_hz[strays], (1, 0.5)).ravel()
    reach_hz = reach * expected_hz + low.step_hz / 2
    nothing = FamilyEvidence(
        part=part,
        detected=False,
        score=0.0,
        false_alarm_probability=1.0,
        depth=0.0,
        frequency_hz=expected_hz,
        expected_hz=expected_hz,
        band_hz=low.band_hz,
        sideband_spacing_hz=spacing_hz or None,
    )
    near = rates_hz[np.abs(rates_hz - expected_hz) <= reach_hz].tolist()
    fits = (_series(low, strays, replace(nothing, frequency_hz=hz), reach_hz) for hz in near)
    return max([nothing, *fits], key=lambda family: family.score)


def _series(
    low: LowSpectrum, strays: Ints, family: FamilyEvidence, reach_hz: float
) -> FamilyEvidence:
    """Score the harmonics of a family's rate, and the sidebands beside those that show.

    A tone counts by the chance that one as prominent would lie so near by accident. So the tallest
    lines of a crowded spectrum still tell, and its many small ones do not.
    """
    tones, rate_hz, count = low.tones, family.frequency_hz, _HARMONICS[family.part]
    top_hz = min(low.band_hz[1], (count + 0.5) * rate_hz)
    strays = strays[tones.freqs_hz[strays] <= top_hz]
    peaks: list[Peak] = []
    score = power = 0.0
    for harmonic in range(1, count + 1):
        for side in (0, *(_SIDES if family.sideband_spacing_hz else ())):
            wanted_hz = harmonic * rate_hz + side * (family.sideband_spacing_hz or 0)
            width_hz = _SHARPNESS * wanted_hz + low.step_hz / 2
            ranks = np.flatnonzero(np.abs(tones.freqs_hz[strays] - wanted_hz) <= width_hz)
            if not ranks.size:
                if side:
                    continue
                break
            # The first tone was free to lie anywhere near the expected rate.
            chance = 2 * (ranks[0] + 1) * (width_hz if peaks else harmonic * reach_hz) / top_hz
            at = strays[ranks[0]]
            height = math.sqrt(tones.prominence[at])
            peaks.append(Peak(float(tones.freqs_hz[at]), height, harmonic, side))
            score += max(0, -math.log10(chance) - _COST_OF_CHOICE) * (_SIDE_WEIGHT if side else 1)
            power += tones.power[at]
    carriers = tuple(peak for peak in peaks if not peak.sideband)
    orders = [peak.harmonic for peak in carriers]
    # Even harmonics alone are those of another rate, twice as high.
    if len(peaks) < 2 or math.gcd(*orders) > 1:
        return family
    depth = math.sqrt(power) / low.rms(rate_hz / 2, top_hz)
    return replace(
        family,
        score=score,
        false_alarm_probability=10**-score,
        depth=depth,
        plain_depth=depth,
        harmonics=carriers,
        sidebands=tuple(peak for peak in peaks if peak.sideband),
    )
