"""The tables of docs/monitoring.md: alarms on real lives, and on simulated ones.

python -m benchmarks.accuracy_trend [real_alarms] [simulated_alarms] [days_to_limit]
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial

import numpy as np

from benchmarks.harness import DATA
from benchmarks.tables import Table, write_tables
from brinell.machine.geometry import PARTS, Bearing, Geometry
from brinell.monitor.history.follow import advance, follow
from brinell.monitor.history.signs import LevelLimits
from brinell.monitor.history.states import State
from brinell.monitor.observing import observe
from brinell.monitor.status import NOT_RUNNING
from brinell.monitor.trend import trend
from brinell.recording import Recording
from brinell.simulation.machine import simulate

START = datetime(2020, 1, 1, tzinfo=UTC)
MANIFESTS = {
    "femto/manifest.csv": "FEMTO",
    "femto/more_lives.csv": "FEMTO",
    "xjtu/manifest.csv": "XJTU-SY",
    "ims/manifest.csv": "IMS test 2",
}
IMS_LAST_SNAPSHOT = 983
HEALTHY_LENGTHS = (8, 40, 150, 600)
HEALTHY_LIVES = 160
FAILING_LIVES = 64
ONSET = 0.6
CHANGED_LIVES = [seed for seed in range(HEALTHY_LIVES) if seed % 4 in (1, 2)]
# No setting was chosen with these lives in view.
FRESH_LIVES = [1000 + seed for seed in CHANGED_LIVES]
START_UPS = 80


def raised_at(readings) -> int | None:
    """Return the first reading that showed an alarm, even one that the next took back."""
    history = follow("point", readings).history
    return next((at for at, one in enumerate(history) if one.status in ("alert", "danger")), None)


@cache
def real_lives():
    return {
        f"{rig} {point.point}": point
        for manifest, rig in MANIFESTS.items()
        for point in sorted(trend(DATA / manifest), key=lambda point: point.point)
    }


def real_alarms() -> Table:
    yield "Life", "First alarm", "Last running snapshot", "Part", "Rank"
    for name, point in sorted(real_lives().items()):
        readings = [result.reading for result in point.history]
        when = "none"
        if (at := raised_at(readings)) is not None:
            share = (readings[at].time - readings[0].time) / (readings[-1].time - readings[0].time)
            snapshot = f" (snapshot {share * IMS_LAST_SNAPSHOT:.0f})" * name.startswith("IMS")
            when = f"{share:.0%}{snapshot}"
        last = [result.status for result in point.history if result.status not in NOT_RUNNING][-1]
        yield name, when, last, point.part or "", str(point.rank or "")


def simulated_life(seed: int, length: int, fault="healthy", severities=None, *, first=0, factor=1):
    """Yield the readings of a random machine: run-in, wander, speeds, loads, stops and knocks.

    They begin at step `first`, and their samples are multiplied by `factor`.
    """
    rng = np.random.default_rng(seed)
    geometry = Geometry(int(rng.integers(7, 17)), rng.uniform(6, 9), rng.uniform(48, 70))
    rate_hz, duration_s = [(12_800, 1.0), (25_600, 0.1), (20_480, 0.5), (12_000, 0.5)][
        seed // 4 % 4
    ]
    top_rpm, speed_spread = rng.uniform(1400, 3000), rng.choice([0, 0.1, 0.5])
    run_in, wander = rng.uniform(-0.25, 1.0), rng.uniform(0, 0.15)
    waves, phase = rng.uniform(1, 6), rng.uniform(0, 2 * np.pi)
    every = timedelta(days=30) if length < 10 else timedelta(minutes=10)
    for step in range(length):
        age, rpm = step / length, top_rpm * (1 - speed_spread * rng.uniform())
        stopped = severities is None and rng.uniform() < 0.03
        recording = simulate(
            fault,
            severity=0 if severities is None else severities[step],
            rpm=0 if stopped else rpm,
            load=rng.uniform(0.5, 1.5),
            bearing=Bearing.from_geometry(geometry),
            rate_hz=rate_hz,
            duration_s=duration_s,
            machine_seed=seed,
            seed=step,
        )
        gain = (1 + run_in * np.exp(-age / 0.05)) * rng.lognormal(0, 0.05)
        samples = recording.samples * gain * (1 + wander * np.sin(2 * np.pi * waves * age + phase))
        if rng.uniform() < 0.03:
            at, ring = rng.integers(samples.size - 200), np.arange(200)
            samples[at : at + 200] += 5 * np.exp(-ring / 30) * np.sin(ring)
        # The stated speed is a little off, and is stated even while the machine stands.
        stated = {"rpm": float(rpm * rng.uniform(0.99, 1.01)), "time": START + step * every}
        if step >= first:
            yield observe(
                replace(recording, samples=factor * samples, **stated), live=False
            ).reading


@cache
def healthy_life(seed: int):
    return list(simulated_life(seed, HEALTHY_LENGTHS[seed % 4]))


def failing_life(seed: int) -> tuple[bool, int | None, bool]:
    """Return whether it failed suddenly, snapshots from onset to alarm, and if it was named."""
    part, sudden, length = PARTS[seed % 4], seed // 16 % 2 == 1, 50
    onset = round(ONSET * length)
    since = np.clip(np.arange(length) - onset + 1, 0, None)
    severities = 2.0 * (since > 0) if sudden else since / since[-1]
    now = follow("point", simulated_life(10_000 + seed, length, part, severities))
    delay = now.first_alarm and round((now.first_alarm - START) / timedelta(minutes=10)) - onset + 1
    return sudden, delay, now.part == part


def failures():
    outcomes = [failing_life(seed) for seed in range(FAILING_LIVES)]
    for sudden, name in ((True, "fail suddenly"), (False, "wear over 20 snapshots")):
        kind = [outcome for outcome in outcomes if outcome[0] == sudden]
        delays = [delay for _, delay, _ in kind if delay is not None]
        named = sum(right for *_, right in kind)
        when = f"damaged snapshot {np.median(delays):.0f}, at most {max(delays)}"
        yield (
            f"bearings that {name}",
            f"{len(delays)} of {len(kind)}",
            f"{when}; right part in {named}",
        )


def scaled(life, gains):
    """Return `life` as if the samples of its last readings had been multiplied by `gains`."""
    return life[: -len(gains)] + [
        replace(
            reading,
            level=gain * reading.level,
            velocity_mm_s=reading.velocity_mm_s and gain * reading.velocity_mm_s,
            bands=tuple(gain * band for band in reading.bands),
            findings=tuple(replace(one, size=gain * one.size) for one in reading.findings),
        )
        for reading, gain in zip(life[-len(gains) :], map(float, gains), strict=True)
    ]


def loaded_life(seed: int, factor: float):
    """Diagnose the louder half anew, since a finding may show only at the greater size."""
    half = len(life := healthy_life(seed)) // 2
    return [*life[:half], *simulated_life(seed, len(life), first=half, factor=factor)]


def changed_levels():
    """Scale the second half of healthy lives: by a step, as load does, and by growth alone."""

    def row(name: str, life_of, when: str | None = None) -> tuple[str, ...]:
        lives = [[*map(life_of, seeds)] for seeds in (CHANGED_LIVES, FRESH_LIVES)]
        ages, fresh = ([at / len(x) for x in some if (at := raised_at(x))] for some in lives)
        when = when or f"{np.median(ages):.0%} of the life"
        return name, f"{len(ages)} of {len(lives[0])}", when, f"{len(fresh)} of {len(lives[1])}"

    for factor in (1.6, 1.75):
        name = f"load steps to {factor} times at half life"
        yield row(name, partial(loaded_life, factor=factor), "a false alarm")
    for name, first, last in (
        ("level steps to 2.5 times", 2.5, 2.5),
        ("level grows to 2.5 times from half life", 1, 2.5),
        ("level steps to 1.6 times, then grows to 2.5", 1.6, 2.5),
    ):
        yield row(name, partial(grown_life, first=first, last=last))


def grown_life(seed: int, first: float, last: float):
    return scaled(life := healthy_life(seed), np.linspace(first, last, len(life) // 2))


def start_up_alarms(seed: int, duration_s: float) -> bool:
    """Follow a machine that rests and then runs, with neither speed nor unit stated."""
    rpm, readings = np.random.default_rng(seed).uniform(900, 3600), []
    for step in range(12):
        settings = {"rate_hz": 12_800, "duration_s": duration_s, "machine_seed": seed, "seed": step}
        samples = simulate(rpm=rpm * (step >= 8), **settings).samples
        recording = Recording(samples, 12_800, time=START + timedelta(hours=step))
        readings.append(observe(recording, live=False).reading)
    return bool(follow("point", readings).alarms)


def false_alarms():
    lives = [*map(healthy_life, range(HEALTHY_LIVES))]
    alarms = sum(raised_at(life) is not None for life in lives)
    yield (
        f"healthy, {sum(map(len, lives)):,} snapshots",
        f"{alarms} of {len(lives)}",
        "a false alarm",
    )
    for duration_s in (1, 0.1):
        alarms = sum(start_up_alarms(seed, duration_s) for seed in range(START_UPS))
        name = f"start-up with no speed or unit, snapshots of {duration_s} s"
        yield name, f"{alarms} of {START_UPS}", "a false alarm"


def outlooks(readings) -> list[tuple[float, float, float]]:
    """Return each range given before the level first reached its limit, with the days it took."""
    state, given = State(), []
    for result in advance(state, readings, (), LevelLimits()):
        if state.life.danger_share >= 1:
            return [(*days, (state.at_s - at_s) / 86_400) for at_s, days in given]
        if result.status not in NOT_RUNNING and (days := state.life.days_to_limit()):
            given.append((state.at_s, days))
    return []


def outlook_row(name: str, lives) -> tuple:
    each = [found for life in lives if (found := outlooks(life))]
    soonest, latest, true = np.concatenate(each).T
    shares = (
        np.mean((soonest <= true) & (true <= latest)),
        np.mean(true < soonest),
        np.mean(true > latest),
    )
    width = np.median(latest / np.maximum(soonest, 1e-9))
    return name, f"{true.size} in {len(each)} lives", *(f"{x:.0%}" for x in shares), f"{width:.0f}"


def days_to_limit() -> Table:
    yield "Lives", "Ranges", "Held", "Danger came sooner", "Later", "Latest ÷ soonest"
    real = [[result.reading for result in point.history] for point in real_lives().values()]
    yield outlook_row("real lives", real)
    for name, growth in (("in a straight line", np.linspace), ("at a constant rate", np.geomspace)):
        lives = [scaled(x, growth(1, 6, len(x) // 2)) for x in map(healthy_life, CHANGED_LIVES)]
        yield outlook_row(f"simulated growth {name}", lives)


def simulated_alarms() -> Table:
    yield "Simulated lives", "Alarmed", "When (median)", "Alarmed, of fresh lives"
    yield from ((*row, "") for row in false_alarms())
    yield from changed_levels()
    yield from ((*row, "") for row in failures())


if __name__ == "__main__":
    write_tables("monitoring.md", [real_alarms, simulated_alarms, days_to_limit])
