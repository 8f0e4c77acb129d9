"""What one reading says against a point. No single sign is an alarm yet."""

from dataclasses import dataclass
from enum import IntEnum
from statistics import median
from typing import NamedTuple

from brinell.machine.geometry import PART_NAMES, PARTS, Part
from brinell.monitor.history.baseline import BAND_MEASURES, Baseline, Usual
from brinell.monitor.history.load import Load
from brinell.monitor.reading import BAND_NAMES, Reading
from brinell.physics.condition.severity import LIMITS, STRICTEST
from brinell.units import plain


class Strength(IntEnum):
    WEAK = 1
    STRONG = 2
    SEVERE = 3


class Sign(NamedTuple):
    """A sign reads as its `subject`, then "is" or "was", then the `rest`.

    `finding` is the title of the finding on which it rests, if any. A sign that `is_pressing`
    raises an alert before it is confirmed, as a severe one does.
    """

    strength: Strength
    subject: str
    rest: str
    finding: str | None = None
    is_pressing: bool = False

    def says(self, verb: str = "is") -> str:
        return f"{self.subject} {verb} {self.rest}."

    def at_most(self, strength: Strength) -> "Sign":
        return self._replace(strength=min(self.strength, strength))


@dataclass(frozen=True, kw_only=True)
class LevelLimits:
    """A user's own limits for one point's level, which take the place of the learned ones."""

    alert_level: float | None = None
    danger_level: float | None = None

    @property
    def danger(self) -> float | None:
        """The level of danger. Where only an alert was set, it lies a doubling above that."""
        return self.danger_level or (self.alert_level and 2 * self.alert_level)


# Scores are minus the logarithm of the chance that noise fits as well.
_TRACE_SCORE = 3.0
_CLEAR_SCORE = 6.0
_OVERWHELMING_SCORE = 30.0
# A sound bearing also modulates its noise as each element rolls by, but not this deeply.
_SOUND_DEPTH = 0.15
_CLEAR_DEPTH = 0.2
_RACES: tuple[Part, ...] = ("outer", "inner")
# Growth over the baseline: 4, 6 and 12 dB, the steps that analysts commonly go by.
GROWTH = {Strength.SEVERE: 4.0, Strength.STRONG: 2.0, Strength.WEAK: 1.6}
# One band scatters more than the whole, and the highest climbs by half as a bearing warms up.
_BAND_GROWTH = {Strength.STRONG: 3.0, Strength.WEAK: 2.0}
# A band with less of the level than this holds little but the converter's own noise.
_LEAST_BAND_SHARE = 0.05
# The lowest limit stays this far above what the young bearing often reached.
_ABOVE_YOUNG_HIGH = 1.25
# A step in load excuses no more growth than this: a doubling, as scatter may make it look.
_GROWTH_UNDER_LOAD = {Strength.STRONG: 2.25, Strength.WEAK: 2.15}
# A kurtosis this far above usual shows new impacts, which no load explains.
_ROUGHER = 1.25
# Load scales all of the vibration, so no measure outgrows the level by this much.
_OUTGROWS = 1.35
_ROUGH_MM_S = LIMITS[STRICTEST].velocity_mm_s[-1]
_IMPULSIVE_KURTOSIS = 6.0
# Noise alone looks like a turning shaft in up to this share of the readings.
_CHANCE_TURNING = 0.1
_BY_URGENCY = {"plan": Strength.STRONG, "urgent": Strength.SEVERE}


def stated_signs(reading: Reading, limits: LevelLimits) -> dict[str, Sign]:
    """Return the signs that need no baseline, by kind: a fault, a bad zone or a limit passed."""
    signs: dict[str, Sign] = {}
    for finding in reading.findings:
        strength = _BY_URGENCY.get(finding.urgency)
        is_zone = finding.kind == "severity" and reading.zone
        if strength and finding.kind not in PARTS and not is_zone:
            signs[finding.key] = _found(strength, finding.title, "present")
    if part := reading.part:
        needed = _CLEAR_SCORE if reading.depth(part) >= _CLEAR_DEPTH else _OVERWHELMING_SCORE
        strengths = [Strength.STRONG if reading.score(part) >= needed else Strength.WEAK]
        urgencies = (one.urgency for one in reading.findings if one.kind == part)
        strengths += [_BY_URGENCY[urgency] for urgency in urgencies if urgency in _BY_URGENCY]
        signs[part] = _damage(max(strengths), part)
    if reading.zone in ("C", "D") and reading.velocity_mm_s is not None:
        strength = Strength.SEVERE if reading.zone == "D" else Strength.STRONG
        rest = f"{plain(reading.velocity_mm_s)} mm/s, in zone {reading.zone}"
        signs["zone"] = Sign(strength, "Velocity", rest)
    own = {Strength.STRONG: limits.alert_level, Strength.SEVERE: limits.danger}
    for strength, limit in own.items():
        if limit and reading.level >= limit:
            amount = f"{plain(reading.level)} {reading.unit or ''}".strip()
            signs["limit"] = Sign(
                strength, "The level", f"{amount}, past its limit of {plain(limit)}"
            )
    return signs


def level_limit(usual: Usual, strength: Strength = Strength.WEAK) -> float:
    """Return the value from which growth is a sign of `strength`."""
    return GROWTH[strength] * _reference(usual)


def findings_of(reading: Reading) -> dict[str, float]:
    """Return the size of each finding that is compared with the point's past."""
    # Impacts with no source are followed by their score.
    sizes = {
        finding.key: finding.size
        for finding in reading.findings
        if finding.urgency != "check"
        and finding.kind not in (*PARTS, "severity")
        and finding.key != "impacts"
    }
    return sizes | {"impacts": 0.0} if reading.impacts >= _CLEAR_SCORE else sizes


def growth_signs(reading: Reading, baseline: Baseline, usual: dict[str, Usual]) -> dict[str, Sign]:
    """Return the signs of a change from the baseline, by kind, but for that of the level.

    A measure that only grows along with the level gives no sign of its own.
    """
    signs: dict[str, Sign | None] = {}
    along = _OUTGROWS * reading.level / usual["level"].typical
    for measure, name, value in zip(BAND_MEASURES, BAND_NAMES, reading.bands, strict=False):
        band = usual.get(measure)
        if band and value > max(along * band.typical, _LEAST_BAND_SHARE * reading.level):
            signs[measure] = _growth(f"Vibration {name}", value, band, steps=_BAND_GROWTH)

    # The lowest frequencies wander, so their growth counts only once the machine runs rough.
    velocity_mm_s, velocity = reading.velocity_mm_s or 0.0, usual.get("velocity_mm_s")
    is_rough = reading.zone != "A" if reading.zone else velocity_mm_s > _ROUGH_MM_S
    if velocity and is_rough and velocity_mm_s > along * velocity.typical:
        most = Strength.STRONG if reading.zone else Strength.SEVERE
        signs["velocity"] = _growth("Velocity", velocity_mm_s, velocity, most=most)

    if (kurtosis := reading.kurtosis or 0) > _IMPULSIVE_KURTOSIS and "kurtosis" in usual:
        signs["kurtosis"] = _growth("Kurtosis", kurtosis, usual["kurtosis"], most=Strength.WEAK)

    # Against its own past, a race's line shows before one snapshot could prove it.
    part = reading.part or max(_RACES, key=reading.depth)
    is_deep = reading.depth(part) >= _SOUND_DEPTH
    if (reading.part or is_deep) and reading.score(part) >= _TRACE_SCORE:
        depth = usual.get(f"{part}_depth")
        if depth and reading.depth(part) >= level_limit(depth, Strength.STRONG):
            # The snapshot alone and the point's past are two witnesses already.
            is_pressing = bool(reading.part) and is_deep
            signs[part] = _damage(Strength.STRONG, part)._replace(is_pressing=is_pressing)

    # Pistons strike and gears whine all their lives: such a finding counts if it is new, or grows.
    for key, size in findings_of(reading).items():
        title = next((one.title for one in reading.findings if one.key == key), "Repeating impacts")
        growth = size / median(baseline.sizes[key]) if key in baseline.sizes else 0
        if growth >= max(along, GROWTH[Strength.STRONG]):
            signs[key] = _found(Strength.STRONG, title, f"{growth:.1f} times its first size")
        # A step in load lifts a tone that was always there past the size at which it is reported.
        elif baseline.is_new(key) and (key == "impacts" or not baseline.load.has_stepped):
            signs[key] = _found(Strength.WEAK, title, "new")
    return {kind: sign for kind, sign in signs.items() if sign}


def level_sign(reading: Reading, usual: Usual, load: Load | None) -> tuple[float, Sign | None]:
    """Return the level's limit and its sign. The step of a `load` raises the lower limits.

    A step that climbs on shows sooner in the mean of the last readings than in any one of them.
    """
    limits = {strength: level_limit(usual, strength) for strength in GROWTH}
    if load:
        for margins, strength in enumerate((Strength.WEAK, Strength.STRONG), start=1):
            settled = usual.typical * load.size * load.margin**margins
            most = _GROWTH_UNDER_LOAD[strength] * _reference(usual)
            limits[strength] = max(limits[strength], min(settled, most))
    sign, limit = _past("The level", reading.level, usual, limits), limits[Strength.WEAK]
    if sign and load and load.mean_growth * usual.typical >= limit:
        sign = sign._replace(strength=max(sign.strength, Strength.STRONG), is_pressing=True)
    return limit, sign


def is_rougher(reading: Reading, usual: dict[str, Usual]) -> bool:
    """Load scales the vibration, while damage also roughens it."""
    return "kurtosis" in usual and (reading.kurtosis or 0) >= _ROUGHER * usual["kurtosis"].typical


def is_start_up(reading: Reading, baseline: Baseline, last_level: float) -> bool:
    """Tell a machine that starts, after readings that were all of it at rest, from one that fails.

    The level leaps as the shaft is first heard, and the machine then runs smoothly.
    """
    return (
        reading.turning
        and not has_turned(baseline)
        and reading.level >= GROWTH[Strength.STRONG] * last_level
        and (reading.kurtosis or 0) <= _IMPULSIVE_KURTOSIS
        and (reading.velocity_mm_s or 0) <= _ROUGH_MM_S
        and not reading.impacts
    )


def has_turned(baseline: Baseline) -> bool:
    return baseline.seen_turning >= _CHANCE_TURNING * baseline.offered


def _reference(usual: Usual) -> float:
    return max(usual.typical, usual.high * _ABOVE_YOUNG_HIGH / GROWTH[Strength.WEAK])


def _found(strength: Strength, title: str, rest: str) -> Sign:
    return Sign(strength, f"The finding '{title}'", rest, title)


def _damage(strength: Strength, part: Part) -> Sign:
    return Sign(strength, "The vibration", f"repeating at the rate of {PART_NAMES[part]} damage")


def _growth(
    name: str,
    value: float,
    usual: Usual,
    *,
    steps: dict[Strength, float] = GROWTH,
    most: Strength = Strength.SEVERE,
) -> Sign | None:
    limits = {strength: step * _reference(usual) for strength, step in steps.items()}
    sign = _past(name, value, usual, limits)
    return sign and sign.at_most(most)


def _past(name: str, value: float, usual: Usual, limits: dict[Strength, float]) -> Sign | None:
    passed = [strength for strength, limit in limits.items() if value >= limit]
    return Sign(max(passed), name, f"{value / usual.typical:.1f} times usual") if passed else None
