"""A point's statuses and alarms, as a function of its readings and events."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

from brinell.monitor.history.baseline import LEARNING_READINGS
from brinell.monitor.history.episodes import UNCONFIRMED, Episode, told
from brinell.monitor.history.signs import LevelLimits
from brinell.monitor.history.states import Life, State, take_event, take_reading
from brinell.monitor.reading import Reading
from brinell.monitor.status import NOT_RUNNING, Alarm, Event, PointStatus, PointTrend, Result

# Raise this with any change to the rules or to `State`: stored states are then made anew.
RULES_VERSION = 3

_LOADED = "The level stepped up and holds, with no new impacts, as after a change of load."
_UNCHECKED = "No part was checked, which takes the bearing and its speed."
_ONLY_A_SPECTRUM = "A spectrum alone cannot show early damage to the bearing."
_STILL = "The machine is still. If it is running, check the sensor."
_SENSOR_FAULTS = {
    "dead": "The sensor gives no signal: check it and its cable.",
    "humming": "The sensor gives only the hum of the mains: check its cable.",
}


def follow(
    point: str,
    readings: Iterable[Reading],
    events: Sequence[Event] = (),
    *,
    machine: str | None = None,
    limits: LevelLimits | None = None,
) -> PointTrend:
    """Return what a point's readings and events give, in whatever order they are listed.

    >>> from datetime import datetime
    >>> levels = enumerate([1, 1, 1, 1, 1, 3, 3], start=1)
    >>> life = [Reading(time=datetime(2026, 1, day), level=x, rate_hz=8e3) for day, x in levels]
    >>> [result.status for result in follow("pump", life).history][3:]
    ['ok', 'ok', 'check', 'alert']
    """
    ordered = sorted(readings, key=lambda reading: (reading.at_s, reading.precedence))
    state, limits = State(), limits or LevelLimits()
    history = tuple(advance(state, {one.at_s: one for one in ordered}.values(), events, limits))
    state = after_events(state, events)
    return PointTrend(
        **vars(status_of(state, point, machine)),
        history=history,
        alarms=tuple(alarms_of(state, point, machine)),
        events=tuple(sorted(events, key=lambda event: event.time.timestamp())),
    )


def advance(
    state: State, readings: Iterable[Reading], events: Sequence[Event], limits: LevelLimits
) -> Iterator[Result]:
    """Move `state` through later `readings`, in time order, and the events that lie between.

    After each result the state is a checkpoint, from which the rest can be replayed.
    """
    waiting = _still_to_come(state, events)
    for reading in readings:
        while waiting and waiting[0].from_s <= reading.at_s:
            take_event(state, waiting.popleft())
        yield take_reading(state, reading, limits)


def after_events(state: State, events: Sequence[Event]) -> State:
    """Return the state after the events that no reading has followed yet."""
    if waiting := _still_to_come(state, events):
        state = deepcopy(state)
        for event in waiting:
            take_event(state, event)
    return state


def _still_to_come(state: State, events: Sequence[Event]) -> deque[Event]:
    later = (event for event in events if event.kind != "note" and event.from_s > state.at_s)
    return deque(sorted(later, key=lambda event: (event.from_s, event.id or 0)))


def alarms_of(state: State, point: str, machine: str | None) -> list[Alarm]:
    episode = state.life.episode
    return [
        Alarm(
            point=point,
            machine=machine,
            status=step.level,
            time=step.time,
            part=step.part,
            reason=step.reason,
        )
        for step in (*state.past, *(episode.steps if episode else ()))
    ]


def sensor_fault(state: State) -> str:
    return _SENSOR_FAULTS.get(state.sensor or "", "")


def status_of(state: State, point: str, machine: str | None) -> PointStatus:
    life, running, episode = state.life, state.life.running, state.life.episode
    status = PointStatus(
        point=point,
        machine=machine,
        status=life.status,
        reason=_reason(state),
        verdict=running.verdict if running else None,
        time=state.time,
        level=running.level if running else None,
        limit=life.limit,
        unit=state.unit,
        velocity_mm_s=running.velocity_mm_s if running else None,
        zone=running.zone if running else None,
        impact_level=life.impact_level,
        interval_s=state.interval_s,
        stage=running.stage if running else None,
        growth=life.growth,
        danger_share=life.danger_share,
        days_to_limit=life.days_to_limit(),
        sensor=state.sensor if life.status == "sensor_fault" else None,
        repaired_alarm=state.repaired_alarm,
    )
    if not episode:
        return status
    return replace(
        status,
        alarm=episode.level,
        first_alarm=episode.steps[0].time,
        part=episode.part,
        finding=episode.finding,
        acknowledged=episode.acknowledged and replace(episode.acknowledged, point=point),
        last_sign=episode.last_sign,
        signs_gone=episode.last_sign if life.signs_have_gone else None,
    )


def _reason(state: State) -> str:
    life = state.life
    now = {"sensor_fault": sensor_fault(state), "stopped": _STILL}.get(life.status, "")
    if life.episode:
        return f"{now if state.sensor else ''} {_alarm_reason(life, life.episode)}".strip()
    if now:
        return now
    if not (running := life.running):
        return "No readings since the repair." if state.repaired else "No readings yet."
    if life.signs:
        words = ["Not confirmed yet:", *told(life.signs)]
    elif life.status == "check":
        words = [f"{finding.title}." for finding in running.findings]
    elif life.status == "learning":
        words = [f"Learning the baseline: {life.learned_from} of {LEARNING_READINGS} readings."]
    else:
        words = [_LOADED if life.is_loaded else "Nothing has changed."]
    if running.verdict == "inconclusive" and running.form == "spectrum":
        words.append(_ONLY_A_SPECTRUM)
    elif running.verdict == "inconclusive":
        words.append(_UNCHECKED if running.outer is None else "The bearing has no verdict.")
    return " ".join(words)


def _alarm_reason(life: Life, episode: Episode) -> str:
    """Say in the present tense only what the latest reading shows."""
    is_running = life.status not in NOT_RUNNING
    words = told(life.signs) if is_running else []
    if not (is_running and life.running and episode.shown == life.running.time):
        words += [f"On {episode.shown:%Y-%m-%d}:", *told(episode.signs, "was")]
    if life.signs_have_gone:
        words.insert(0, f"The signs have gone: the last {episode.quiet} readings show none.")
    elif episode.quiet:
        words.insert(0, "The latest reading shows no sign.")
    if episode.confirmed != episode.level:
        words.append(UNCONFIRMED)
    return " ".join(words)
