"""The state machine of one point. It sees one reading at a time, so it can only use the past.

    learning -> ok      four readings make a baseline
    ok <-> check        a sign shows, or the diagnosis has a finding
    any -> alert        a sign is confirmed, or is severe or pressing in a steady reading
    any -> danger       a severe sign is confirmed, or the next reading is weeks away
    alarm -> ok         it rested on one reading, and the next shows no sign;
                        or its signs have long gone, and someone acknowledges it
    any -> learning     a repair

A stopped machine or a failed sensor shows as the status, and leaves all of this as it was.
"""

import math
from dataclasses import dataclass, field
from datetime import datetime

from brinell.machine.geometry import PARTS
from brinell.monitor.history.baseline import LEARNING_READINGS, Baseline, Usual
from brinell.monitor.history.episodes import Episode, Raised, confirm, moved
from brinell.monitor.history.outlook import Course
from brinell.monitor.history.signs import (
    LevelLimits,
    Sign,
    Strength,
    findings_of,
    growth_signs,
    has_turned,
    is_rougher,
    is_start_up,
    level_limit,
    level_sign,
    stated_signs,
)
from brinell.monitor.reading import DAY_S, Reading
from brinell.monitor.status import Event, Result, Status

# No change of load lowers the level this far.
_STOPPED_BELOW = 1 / 8
# Even a cheap sensor hisses less. Above this a machine runs, though its shaft may not be heard.
_LOUDEST_AT_REST = {"g": 0.05, "mm/s": 0.5}
# One reading can be a mishap, so it takes two to say what is far from usual.
_FEWEST_TO_COMPARE = 2
# A route is walked weekly at most, so after a wait this long no second reading is near.
_LONG_WAIT_S = 6 * DAY_S
# Signs have long gone after this many running readings without one, or two over a long wait.
_GONE_READINGS = 24
_SETUPS_KEPT = 8
# The usual wait shrinks by this factor with each reading, so one outage is forgotten.
_INTERVAL_FADES = 0.95


@dataclass
class Life:
    """What is remembered since the last repair.

    `recent` holds each of the last readings' signs, as kind: strength. Each set-up has its
    baseline. `running` is the last reading of the running machine, and later fields describe it.
    """

    baselines: dict[str, Baseline] = field(default_factory=dict)
    recent: list[dict[str, Strength]] = field(default_factory=list)
    course: Course = field(default_factory=Course)
    episode: Episode | None = None
    impact_level: float = 0.0
    status: Status = "learning"
    running: Reading | None = None
    signs: list[Sign] = field(default_factory=list)
    learned_from: int = 0
    is_loaded: bool = False
    limit: float | None = None
    growth: float | None = None
    danger_share: float = 0.0

    def days_to_limit(self) -> tuple[float, float] | None:
        return None if self.is_loaded else self.course.days_to_limit()

    @property
    def signs_have_gone(self) -> bool:
        if not (self.episode and self.running):
            return False
        quiet, quiet_s = self.episode.quiet, self.running.at_s - self.episode.last_sign.timestamp()
        return quiet >= _GONE_READINGS or (quiet >= 2 and quiet_s > _LONG_WAIT_S)


@dataclass
class State:
    """All that is remembered about one point after `count` readings, the last taken at `time`.

    `past` holds the alarms that have ended, and `fresh_starts_s` the moments that ended them.
    `sensor` is the fault that the sensor has had since `sensor_since`.
    """

    life: Life = field(default_factory=Life)
    count: int = 0
    time: datetime | None = None
    at_s: float = 0.0
    unit: str | None = None
    interval_s: float | None = None
    sensor: str | None = None
    sensor_since: datetime | None = None
    past: list[Raised] = field(default_factory=list)
    fresh_starts_s: list[float] = field(default_factory=list)
    repaired: datetime | None = None
    repaired_alarm: tuple[datetime, datetime] | None = None


def take_event(state: State, event: Event) -> None:
    life, episode = state.life, state.life.episode
    if event.kind == "repair":
        state.life, state.repaired = Life(), event.time
        if episode or life.running:
            state.repaired_alarm = (episode.steps[0].time, event.time) if episode else None
    elif event.kind == "acknowledge" and episode:
        episode.acknowledged = event
        if not life.signs_have_gone:
            return
        life.episode = None
        if life.status in ("alert", "danger"):
            life.status = _calm_status(life)
    else:
        return
    state.past += episode.steps if episode else []
    state.fresh_starts_s.append(event.from_s)


def take_reading(state: State, reading: Reading, limits: LevelLimits) -> Result:
    """Move on by one reading, which is later than all before it."""
    at_s, life = reading.at_s, state.life
    waited_s = at_s - state.at_s if state.time else math.inf
    if state.time:
        # The longest recent wait, so that a night or a pause between bursts is usual.
        state.interval_s = max(waited_s, _INTERVAL_FADES * (state.interval_s or 0))
    state.count, state.time, state.at_s = state.count + 1, reading.time, at_s
    sensor = None if reading.state in ("running", "stopped") else reading.state
    state.sensor = sensor
    state.sensor_since = (state.sensor_since or reading.time) if sensor else None

    # The level of a drifting sensor is compared with nothing, not even with its own past.
    limits = LevelLimits() if reading.is_drifting else limits
    signs = stated_signs(reading, limits)
    baseline = _baseline_for(life, reading, afresh=reading.is_drifting)
    usual = baseline.usual(reading.rpm)
    if reading.state != "running" or (not signs and _is_at_rest(reading, baseline, usual)):
        life.status = "sensor_fault" if sensor else "stopped"
        if life.recent:
            # A rough coast-down and a rough start are not two readings in a row.
            last = life.recent[-1]
            life.recent[-1] = {key: last[key] if key in PARTS else Strength.WEAK for key in last}
        return Result(reading, life.status, life.limit)

    if not signs and _was_at_rest(reading, life, baseline, usual):
        baseline, usual, life.course = _baseline_for(life, reading, afresh=True), {}, Course()
    signs = _with_growth(life, reading, baseline, usual, signs, limits)
    is_strong = any(sign.strength >= Strength.STRONG for sign in signs.values())
    if not baseline.learned or not (life.episode or is_strong):
        baseline.learn(reading, findings_of(reading))
    is_alone = life.running is None or waited_s > _LONG_WAIT_S
    life.running, life.signs, life.learned_from = reading, [*signs.values()], baseline.offered
    state.unit = reading.unit
    for part in signs.keys() & PARTS:
        life.impact_level = max(life.impact_level, reading.depth(part) * reading.level)
    # No knock can imitate a fault's rhythm, but a sound bearing can look like its first stage.
    at_once = is_alone and reading.stage != 1
    confirmed = confirm(life.recent, signs, in_alarm=bool(life.episode), parts_at_once=at_once)
    life.episode = moved(life.episode, reading, signs, confirmed, is_alone=is_alone)
    life.status = life.episode.level if life.episode else _calm_status(life)
    return Result(reading, life.status, life.limit)


def _baseline_for(life: Life, reading: Reading, *, afresh: bool = False) -> Baseline:
    known = life.baselines.pop(reading.setup, None)
    life.baselines[reading.setup] = baseline = known if known and not afresh else Baseline()
    if len(life.baselines) > _SETUPS_KEPT:
        del life.baselines[next(iter(life.baselines))]
    return baseline


def _is_at_rest(reading: Reading, baseline: Baseline, usual: dict[str, Usual]) -> bool:
    """Without a unit, a stop shows only as a level far below the usual one."""
    return (
        "level" in usual
        and reading.level < _STOPPED_BELOW * usual["level"].low
        and (baseline.learned or (baseline.offered >= _FEWEST_TO_COMPARE and not reading.turning))
    )


def _was_at_rest(reading: Reading, life: Life, baseline: Baseline, usual: dict[str, Usual]) -> bool:
    """Tell whether the baseline so far was learned from the machine at rest."""
    if "level" not in usual or not life.running or (life.episode and life.episode.confirmed):
        return False
    typical = usual["level"].typical
    if typical > _LOUDEST_AT_REST.get(reading.unit or "", math.inf):
        return False
    if not (baseline.learned or has_turned(baseline)) and typical < _STOPPED_BELOW * reading.level:
        return True
    # The shaft's line may show only in the second reading after the leap.
    return is_start_up(reading, baseline, typical if life.episode else life.running.level)


def _with_growth(
    life: Life,
    reading: Reading,
    baseline: Baseline,
    usual: dict[str, Usual],
    stated: dict[str, Sign],
    limits: LevelLimits,
) -> dict[str, Sign]:
    """Return the `stated` signs with those of growth, and note how near the limits are."""
    signs, danger_level, level = dict(stated), limits.danger, usual.get("level")
    life.limit, life.growth, life.is_loaded = limits.alert_level, None, False
    if level and baseline.learned and reading.level:
        life.growth = reading.level / level.typical
        danger_level = danger_level or level_limit(level, Strength.SEVERE)
        baseline.load.follow(life.growth)
    if level and baseline.offered >= _FEWEST_TO_COMPARE:
        grown = growth_signs(reading, baseline, usual)
        if not limits.alert_level:
            may_be_load = not (stated or grown or is_rougher(reading, usual))
            load = baseline.load if may_be_load and baseline.load.has_stepped else None
            limit, sign = level_sign(reading, level, load)
            life.limit = limit if baseline.learned else None
            life.is_loaded = level_limit(level) <= reading.level < limit
            if sign:
                grown = {"level": sign.at_most(Strength.STRONG) if limits.danger else sign} | grown
        for kind, sign in grown.items():
            counts = baseline.learned or sign.strength == Strength.SEVERE
            if counts and (kind not in signs or sign.strength >= signs[kind].strength):
                signs[kind] = sign
    life.danger_share = max(
        reading.level / (danger_level or math.inf),
        (reading.velocity_mm_s or 0) / (reading.limits_mm_s or [math.inf])[-1],
    )
    if baseline.learned and life.danger_share:
        life.course.follow(reading.at_s, life.danger_share)
    return signs


def _calm_status(life: Life) -> Status:
    if life.signs or (life.running and not all(one.is_relative for one in life.running.findings)):
        return "check"
    return "ok" if life.learned_from >= LEARNING_READINGS else "learning"
