"""The alarm logic on made-up lives, given as plain numbers."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brinell.monitor.history import follow as history
from brinell.monitor.history.signs import LevelLimits
from brinell.monitor.history.states import State
from brinell.monitor.reading import Reading, TrendedFinding
from brinell.monitor.status import Event, PointStatus, rank_points, worst_first
from brinell.monitor.store.rows import to_json

START = datetime(2026, 1, 1, tzinfo=UTC)
HOUR, MONTH = timedelta(hours=1), timedelta(days=30)
CLEAR, FAINT = {"verdict": "outer", "outer": 40.0}, {"verdict": "outer", "outer": 3.5}
ZONE_D = {"zone": "D", "velocity_mm_s": 9.0}


def life(*steps, every=HOUR, unit="g"):
    """A step is a level, or the fields in which a reading differs from a calm one."""
    calm = {"level": 1.0, "unit": unit, "rate_hz": 25_600, "rpm": 1500, "verdict": "no_fault"}
    steps = [step if isinstance(step, dict) else {"level": float(step)} for step in steps]
    return [Reading(**calm | {"time": START + i * every} | step) for i, step in enumerate(steps)]


def follow(readings, events=(), point="pump", **options):
    now = history.follow(point, readings, events, **options)
    return [result.status for result in now.history], now


def event(kind, hours):
    return Event(point="pump", kind=kind, time=START + hours * HOUR)


def first_alarm(readings):
    statuses, _ = follow(readings)
    return next((i for i, status in enumerate(statuses) if status in ("alert", "danger")), None)


def scattered(levels, spread=0.05, seed=0):
    return np.asarray(levels) * np.random.default_rng(seed).lognormal(0, spread, len(levels))


@pytest.mark.parametrize("count", [30, 300, 2000])
@pytest.mark.parametrize(
    "shape",
    [
        lambda age: 1 + 1.5 * np.exp(-age / 0.05),
        lambda age: 1 - 0.3 * np.exp(-age / 0.03),
        lambda age: 1 + 0.2 * np.sin(25 * age),
        lambda age: 1 - 0.5 * np.exp(-(((age - 0.5) / 0.15) ** 2)),
    ],
    ids=["run-in", "warming up", "wandering", "a spell of light load"],
)
def test_healthy_lives_are_silent(shape, count):
    assert first_alarm(life(*scattered(shape(np.linspace(0, 1, count))))) is None


@pytest.mark.parametrize("count", [40, 300, 2000])
def test_slow_wear_does_not_become_the_baseline(count):
    age = np.linspace(0, 1, count)
    raised = first_alarm(life(*scattered(1 + 3 * np.clip(age - 0.3, 0, None))))
    assert 0.4 < raised / count < 0.7


def test_the_baseline_follows_run_in_down():
    run_in = 1 + 0.6 * np.exp(-np.arange(200) / 8)
    assert first_alarm(life(*run_in, 2.3, 2.3)) == 201


def test_a_sudden_failure_is_confirmed_by_its_second_snapshot():
    statuses, now = follow(life(*[1] * 10, 2.5, 3, 6, 8))
    assert statuses == ["learning"] * 3 + ["ok"] * 7 + ["check", "alert", "alert", "danger"]
    assert now.first_alarm == START + 11 * HOUR


@pytest.mark.parametrize("size", [1.6, 1.8])
def test_a_step_in_load_that_holds_is_no_alarm(size):
    shifts = [*[1] * 40, *[size] * 12, *[1] * 12, *[size] * 12]
    statuses, now = follow(life(*scattered(shifts, 0.02), 1.02 * size))
    assert statuses[4:].count("ok") >= len(statuses[4:]) - 2  # The step itself is checked.
    assert (now.status, now.alarms) == ("ok", ())
    assert "change of load" in now.reason
    assert now.level < now.limit <= 2.15


def test_a_step_in_load_excuses_no_growth_roughness_or_later_wear():
    calm = [1] * 60
    assert first_alarm(life(*calm, *[1.65] * 6, *[1.95] * 6)) == 70
    assert first_alarm(life(*calm, *[{"level": 1.7, "kurtosis": 4.5}] * 6)) == 64
    assert first_alarm(life(*calm, *[1.9] * 6, *[2.2] * 5)) == 70
    assert first_alarm(life(*calm, *[1.9] * 6, 2.7, 2.7)) == 67
    assert first_alarm(life(*calm, *[1.7] * 6, *[1] * 6, 1.2, 1.35, 1.5, *[1.65] * 6)) == 79


def test_a_step_that_climbs_on_alarms_though_single_readings_scatter_below_the_limit():
    climb = [1.6] * 6 + [1.8, 2.1] * 6
    assert first_alarm(life(*[1] * 60, *climb)) == 69
    assert first_alarm(life(*[1] * 60, *[1.6] * 6, *[1.5, 1.9] * 20)) is None


def test_wear_does_not_become_usual_at_speeds_that_were_not_seen_before():
    before = [{"rpm": rpm} for rpm in (1400, 1400, 1600, 1600) * 15]
    worn = [{"level": level} for level in np.linspace(1.4, 2.1, 20)]
    assert 60 < first_alarm(life(*before, *worn)) < 80


@pytest.mark.parametrize("rate", [1.002, 1.02, 1.07, 1.15, 1.3, 1.6])
def test_steady_growth_is_never_taken_for_load(rate):
    levels = np.r_[np.ones(600), rate ** np.arange(1, 300).clip(max=np.log(9) / np.log(rate))]
    weak, strong = (np.searchsorted(levels, limit) for limit in (1.6, 2))
    assert first_alarm(life(*levels)) <= min(weak + 4, strong + 2)


def test_single_outliers_are_no_alarm():
    statuses, now = follow(life(*[1] * 6, 9, 1, 3, 1, CLEAR, 1, ZONE_D, 1))
    assert statuses[6:] == ["alert", "ok", "check", "ok", "check", "ok", "alert", "ok"]
    assert (now.alarms, now.first_alarm) == ((), None)


@pytest.mark.parametrize("extreme", [13, ZONE_D])
@pytest.mark.parametrize(("every", "status"), [(HOUR, "alert"), (MONTH, "danger")])
def test_an_unconfirmed_extreme_is_never_green(extreme, every, status):
    _, now = follow(life(*[1] * 7, extreme, every=every))
    assert (now.status, [alarm.status for alarm in now.alarms]) == (status, [status])
    assert "yet to confirm" in now.reason
    assert now.alarms[0].reason == now.reason
    assert follow(life(*[1] * 7, extreme, 0.01, every=every))[1].alarm == status
    assert follow(life(1, 1, extreme, every=every))[1].alarm == status


def test_an_unconfirmed_danger_falls_back_to_what_the_next_reading_bears_out():
    _, now = follow(life(*[1] * 7, 9, 2.5, 1, every=MONTH))
    assert [(alarm.status, alarm.time) for alarm in now.alarms] == [("alert", START + 7 * MONTH)]


@pytest.mark.parametrize("turning", [False, True])
@pytest.mark.parametrize("odd_at", [0, 1])
def test_one_odd_early_snapshot_does_not_spoil_the_baseline(turning, odd_at):
    levels = [10 if at == odd_at else 1 for at in range(12)] + [5, 5]
    statuses, _ = follow(life(*({"level": level, "turning": turning} for level in levels)))
    assert statuses[6:] == ["ok"] * 6 + ["alert", "danger"]


def test_one_time_stamp_far_ahead_switches_nothing_off():
    readings = life(*[1] * 8, 3, 3)
    readings.insert(5, life({"time": START + 26 * HOUR})[0])
    assert follow(readings)[1].first_alarm == START + 9 * HOUR


def test_a_band_alarms_while_the_level_barely_moves():
    calm, grown = ({"bands": (size, 0.7, 0.6, 0.01)} for size in (0.2, 0.45))
    _, now = follow(life(*[calm] * 10, *[grown | {"level": 1.08}] * 5))
    assert (now.status, now.reason) == ("alert", "Vibration from 50 to 1000 Hz is 2.2 times usual.")
    assert first_alarm(life(*[calm] * 10, *[{"bands": (0.2, 0.7, 0.6, 0.04)}] * 9)) is None


def test_findings_alarm_when_they_are_grave_new_or_growing():
    def mesh(urgency="watch", size=1.0):
        return {"findings": (TrendedFinding("gear_mesh", "output", urgency, "Gear wear", size),)}

    _, steady = follow(life(*[mesh()] * 20))
    assert (steady.status, steady.alarm, steady.reason) == ("check", None, "Gear wear.")
    unsized = {"findings": (TrendedFinding("unbalance", None, "watch", "Unbalance", 1.0, True),)}
    assert follow(life(*[unsized] * 6))[1].status == "ok"
    assert first_alarm(life(*[mesh("plan")] * 3)) == 1
    assert first_alarm(life(*[1] * 8, *[mesh()] * 6)) == 12
    assert first_alarm(life(*[1] * 12, *[mesh() | {"level": 1.7}] * 12)) is None
    _, grown = follow(life(*[mesh()] * 8, *[mesh(size=2.5)] * 2))
    assert (grown.status, grown.finding, grown.part) == ("alert", "Gear wear", None)


def test_a_reading_that_could_not_be_judged_in_full_is_not_green():
    clipped = {"findings": (TrendedFinding("clipping", None, "check", "The signal is clipped"),)}
    _, now = follow(life(*[clipped] * 9))
    assert (now.status, now.alarm, now.reason) == ("check", None, "The signal is clipped.")


def test_own_limits_take_the_place_of_the_learned_ones():
    rising = life(*[1] * 6, 1.3, 1.3, 3, 3, 5, 5, 9, 9)
    statuses, now = follow(rising, limits=LevelLimits(alert_level=4, danger_level=8))
    assert statuses[6:] == ["ok"] * 4 + ["check", "alert", "alert", "danger"]
    assert (now.limit, now.reason) == (4, "The level is 9 g, past its limit of 8.")
    only_alert = follow(rising, limits=LevelLimits(alert_level=1.2))[1]
    assert [alarm.time for alarm in only_alert.alarms] == [START + 7 * HOUR, START + 9 * HOUR]


@pytest.mark.parametrize("state", ["dead", "humming"])
def test_a_failed_sensor_is_a_state_of_its_own_also_in_alarm(state):
    _, calm = follow(life(*[1] * 6, {"state": state, "level": 0.0}))
    assert (calm.standing, calm.sensor) == ("sensor_fault", state)
    _, alarmed = follow(life(*[1] * 6, 3, 3, {"state": state}))
    assert (alarmed.standing, alarmed.sensor) == ("alert", state)
    assert alarmed.reason.startswith("The sensor gives")
    assert alarmed.reason.endswith("On 2026-01-01: The level was 3.0 times usual.")


def test_an_alarm_whose_signs_have_gone_says_so_and_can_be_closed():
    readings = life(*[1] * 4, 6, 6, 1, 1, every=MONTH)
    _, now = follow(readings)
    assert (now.alarm, now.signs_gone) == ("danger", START + 5 * MONTH)
    assert now.reason == (
        "The signs have gone: the last 2 readings show none. "
        "On 2026-05-31: The level was 6.0 times usual."
    )
    assert follow(readings, [event("acknowledge", 5 * 720 + 1)])[1].alarm == "danger"
    _, closed = follow(readings, [event("acknowledge", 7 * 720 + 1)])
    assert (closed.status, closed.alarm, len(closed.alarms)) == ("ok", None, 1)


def test_signs_have_not_gone_when_another_set_up_has_learned_the_damage():
    faster = {"level": 6.0, "rate_hz": 51_200}
    _, now = follow(life(*[1] * 4, 6, 6, *[faster] * 6, every=MONTH))
    assert (now.alarm, now.signs_gone) == ("danger", None)


def test_an_acknowledgement_lasts_until_the_alarm_deepens():
    seen = event("acknowledge", 7.5)
    assert follow(life(*[1] * 6, 3, 3, 3), [seen])[1].acknowledged == seen
    assert follow(life(*[1] * 6, 3, 3, 9, 9), [seen])[1].acknowledged is None


@pytest.mark.parametrize("shape", [lambda day: 2 ** (day / 30), lambda day: 1 + day / 20])
def test_days_to_limit_holds_the_day_on_which_growth_reaches_danger(shape):
    days = np.arange(40)  # Both reach four times usual on day 60.
    readings = life(*scattered([*[1] * 60, *shape(days)], 0.02), every=24 * HOUR)
    soonest, latest = follow(readings)[1].days_to_limit
    assert 7 < soonest <= 21 <= latest < 80


@pytest.mark.parametrize("levels", [[1] * 80, [1] * 40 + [3] * 40, [1] * 40 + [1.7] * 5])
def test_without_a_trend_there_are_no_days_to_limit(levels):
    assert follow(life(*scattered(levels, 0.02)))[1].days_to_limit is None


def test_fault_evidence_is_confirmed_sooner_when_it_is_clear():
    assert first_alarm(life(*[1] * 8, CLEAR, CLEAR)) == 9
    assert first_alarm(life(*[1] * 8, FAINT, FAINT, 1, FAINT)) == 11
    assert first_alarm(life(*[1] * 5, CLEAR, every=MONTH)) == 5


@pytest.mark.parametrize(
    ("step", "raised", "status"),
    [
        (CLEAR, 0, "alert"),
        ({"zone": "C", "velocity_mm_s": 3.0}, 1, "alert"),
        ({"zone": "D", "velocity_mm_s": 9.0}, 0, "danger"),
    ],
)
def test_damage_from_the_start_is_not_learned(step, raised, status):
    assert follow(life(*[step] * 12))[0][raised:] == [status] * (12 - raised)


def test_first_stage_damage_alarms_at_once_only_where_its_line_has_deepened():
    early, trace = CLEAR | {"stage": 1, "outer_depth": 0.2}, {"outer": 1.0, "outer_depth": 0.04}
    assert follow(life(early, trace))[0] == ["check", "learning"]
    assert follow(life(*[trace] * 6, early, trace))[0][6:] == ["alert", "ok"]
    assert follow(life(*[trace] * 6, early, early, trace))[1].first_alarm == START + 6 * HOUR


def test_a_sound_bearings_line_counts_only_once_it_grows():
    trace, grown = ({"outer": 12.0, "outer_depth": depth} for depth in (0.07, 0.19))
    assert first_alarm(life(*[trace] * 30, grown, grown)) == 31
    assert first_alarm(life(*[grown] * 30)) is None


def test_an_alarm_outlasts_quiet_spells_and_stops():
    statuses, now = follow(life(*[1] * 5, CLEAR, CLEAR, *[1] * 20, CLEAR, 0.02))
    assert statuses[6:] == ["alert"] * 22 + ["stopped"]
    assert (now.alarm, now.part, now.verdict) == ("alert", "outer", "outer")


def test_stops_and_their_transients_are_no_alarm():
    statuses, _ = follow(life(*[1] * 6, 3, *[0.02] * 30, 3, *[1] * 6))
    assert statuses[6:] == ["check"] + ["stopped"] * 30 + ["check"] + ["ok"] * 6
    assert first_alarm(life(0.02, 0.02, 0.02, *[1] * 9)) is None
    assert first_alarm(life(*[{"level": 0.02, "state": "stopped"}] * 20, *[1] * 9)) is None


@pytest.mark.parametrize("resting", [3, 6, 100])
@pytest.mark.parametrize("level", [3.0, 50.0])
def test_a_start_up_after_readings_at_rest_is_learned_afresh(resting, level):
    running = {"level": level, "turning": True}
    worse = running | {"level": 2.5 * level}
    assert first_alarm(life(*[1] * resting, *[running] * 8, worse, worse, unit=None)) == resting + 9


def test_a_level_too_high_for_rest_is_not_forgotten_when_the_shaft_is_first_heard():
    assert first_alarm(life(*[1] * 8, *[{"level": 3.0, "turning": True}] * 2)) == 9


def test_a_start_up_whose_shaft_is_heard_one_reading_late_leaves_no_alarm():
    _, now = follow(life(*[1] * 8, 50, *[{"level": 50.0, "turning": True}] * 5, unit=None))
    assert (now.status, now.alarms) == ("ok", ())


@pytest.mark.parametrize(
    ("before", "after"),
    [({"turning": True}, {}), ({}, {"kurtosis": 9.0}), ({}, {"velocity_mm_s": 9.0}), ({}, FAINT)],
)
def test_a_sudden_failure_is_not_taken_for_a_start_up(before, after):
    assert (
        first_alarm(life(*[before] * 8, *[{"level": 9.0, "turning": True} | after] * 2, unit=None))
        == 8
    )


@pytest.mark.parametrize(
    ("every", "silence", "standing"),
    [
        (HOUR, 2 * HOUR, "ok"),
        (HOUR, 4 * HOUR, "overdue"),
        (MONTH, 2 * MONTH, "ok"),
        (timedelta(seconds=1), timedelta(minutes=5), "ok"),
        (timedelta(seconds=1), HOUR, "overdue"),
    ],
)
def test_a_silent_point_is_overdue_by_its_own_interval(every, silence, standing):
    _, now = follow(life(*[1] * 6, every=every))
    later = now.as_of((now.time + silence).timestamp())
    assert (later.status, later.standing) == ("ok", standing)


def test_a_point_that_is_ok_on_its_level_alone_says_so():
    assert "No part was checked" in follow(life(*[{"verdict": "inconclusive"}] * 5))[1].reason
    assert follow(life(*[1] * 5))[1].reason == "Nothing has changed."


def test_a_usual_night_is_not_overdue_and_silence_hides_no_alarm():
    shifts = [{"time": START + (24 * day + hour) * HOUR} for day in range(3) for hour in range(8)]
    _, now = follow(life(*shifts))
    assert not now.as_of((now.time + 17 * HOUR).timestamp()).overdue
    late = follow(life(CLEAR, CLEAR))[1].as_of((START + MONTH).timestamp())
    assert (late.overdue, late.standing) == (True, "alert")


@pytest.mark.parametrize("power", [0, 1, 2, 3])
def test_a_change_of_speed_is_no_alarm(power):
    speeds = [1500] * 20 + [3000] * 10 + [500] * 10 + [1500] * 5
    statuses, _ = follow(life(*({"rpm": rpm, "level": (rpm / 1500) ** power} for rpm in speeds)))
    assert set(statuses[4:]) == {"ok"}


@pytest.mark.parametrize("power", [1, 2])
def test_a_route_of_eight_readings_at_differing_speeds(power):
    def route(growth):
        speeds = [1200, 1750, 950, 1480, 1790, 1100, 1600, 1000]
        steps = zip(speeds, growth, strict=True)
        return life(*({"rpm": n, "level": g * n**power} for n, g in steps), every=MONTH)

    assert follow(route([1] * 8))[0][-1] == "ok"
    assert first_alarm(route([1] * 6 + [3, 3.5])) == 7


@pytest.mark.parametrize("change", [{"unit": "V"}, {"rate_hz": 51_200}, {"condition": "loaded"}])
def test_another_set_up_learns_its_own_baseline(change):
    statuses, _ = follow(life(*[1] * 6, *[change | {"level": 5.0}] * 6, 1, 3, 3))
    assert statuses[6:] == ["learning"] * 3 + ["ok"] * 4 + ["check", "alert"]


def test_lasting_impulsiveness_velocity_or_new_impacts_alarm():
    assert first_alarm(life(*[1] * 8, *[{"kurtosis": 9.0}] * 6)) == 12
    assert first_alarm(life(*[1] * 8, *[{"impacts": 20.0}] * 6)) == 12
    assert first_alarm(life(*[{"impacts": 20.0, "kurtosis": 9.0}] * 20)) is None
    assert first_alarm(life(*[{"velocity_mm_s": 2.0}] * 8, *[{"velocity_mm_s": 6.0}] * 2)) == 9
    assert first_alarm(life(*[{"velocity_mm_s": 0.2}] * 8, *[{"velocity_mm_s": 0.9}] * 9)) is None


def test_a_repair_starts_a_new_life():
    readings = life(*[CLEAR] * 5, *[3] * 6)
    statuses, now = follow([*readings, readings[2]], [event("repair", 4.5)])
    assert statuses == ["alert"] * 5 + ["learning"] * 3 + ["ok"] * 3
    assert (now.first_alarm, now.part, len(now.alarms)) == (None, None, 1)
    _, at_once = follow(readings[:5], [event("repair", 4.5)])
    assert (at_once.status, at_once.alarm, at_once.unit) == ("learning", None, "g")


def test_one_moment_counts_once_in_any_time_zone():
    moment = START + 20 * HOUR
    elsewhere = moment.astimezone(timezone(timedelta(hours=8)))
    twice = ({"level": 3.0, "time": moment}, {"level": 3.1, "time": elsewhere})
    assert first_alarm(life(*[1] * 8, *twice)) is None


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=40), st.sampled_from([2**-9, 2**7]))
def test_the_sensors_gain_does_not_matter(levels, gain):
    levels = scattered(levels, 0.1)  # Keeps clear of exact ties with a limit.
    assert follow(life(*levels, unit=None))[0] == follow(life(*gain * levels, unit=None))[0]


def test_memory_is_bounded():
    state, readings = State(), life(*({"condition": str(i // 3000 and i)} for i in range(3030)))
    sizes = [len(to_json(state)) for _ in history.advance(state, readings, (), LevelLimits())]
    assert max(sizes) < 15_000


def test_the_worklist_is_in_order_of_severity_and_growth():
    lives = {
        "a gone": life(*[1] * 6, 9, 9, *[1] * 30),
        "b mild": life(*[1] * 6, 2.3, 2.3),
        "c worse": life(*[1] * 6, 3.5, 3.5),
        "d sound": life(*[1] * 6),
        "e odd": life(*[1] * 6, 3),
    }
    points = rank_points(follow(readings, point=name)[1] for name, readings in lives.items())
    assert [point.point[0] for point in worst_first(points)] == list("cbaed")


def test_a_repaired_bearings_neighbour_does_not_become_the_top_fault():
    def order(*afterwards):
        points = [
            follow(life(*[1] * 6, *[9] * 6), [event("repair", 11.5)], "de", machine="pump")[1],
            follow(life(*[1] * 8, *[5] * 4, *afterwards), point="nde", machine="pump")[1],
            follow(life(*[1] * 6, 2.5, 2.5), point="fan")[1],
        ]
        return [(point.point, point.source) for point in worst_first(rank_points(points))]

    assert order() == order(1) == [("fan", None), ("nde", "de"), ("de", None)]
    assert order(5)[0] == ("nde", None)


def test_the_likely_source_leads_its_machine():
    def point(name, machine, alarm=None, hours=0, impact_level=0.0):
        return PointStatus(
            point=name,
            machine=machine,
            status=alarm or "ok",
            alarm=alarm,
            first_alarm=alarm and START + hours * HOUR,
            impact_level=impact_level,
        )

    ranked = rank_points(
        [
            point("sound", "pump"),
            point("fan", None, "alert"),
            point("later", "pump", "danger", hours=9),
            point("fainter", "pump", "alert", impact_level=0.1),
            point("source", "pump", "alert", impact_level=0.5),
        ]
    )
    assert [(p.point, p.rank) for p in ranked] == [
        ("source", 1), ("fainter", 2), ("later", 3), ("sound", None), ("fan", 1),
    ]  # fmt: skip
    assert [p.point for p in worst_first(ranked)] == ["source", "later", "fan", "fainter", "sound"]


def found(kind, urgency, source=None, size=0.0):
    return {"findings": (TrendedFinding(kind, source, urgency, kind, size),)}


@pytest.mark.parametrize("every", [HOUR, MONTH])
def test_one_rough_start_is_no_alarm_but_two_in_a_row_are(every):
    rough = ZONE_D | found("unsteady", "watch") | {"level": 5.0}
    statuses, _ = follow(life(*[1] * 5, rough, 1, rough, rough, every=every))
    assert statuses[4:] == ["ok", "check", "ok", "check", "danger"]


@pytest.mark.parametrize("before", [0, 5])
def test_a_drifting_sensor_raises_no_alarm_and_spoils_no_baseline(before):
    drifts = [found("ski_slope", "check") | {"level": x} for x in (20.0, 20.0, 20.0, 20.0, 99.0)]
    readings = life(*[1] * before, *drifts, *[1] * 5, 3, 3)
    for limits in (None, LevelLimits(alert_level=2)):
        statuses, _ = follow(readings, limits=limits)
        assert statuses[before : before + 5] == ["check"] * 5
        assert statuses[-3:] == ["ok", "check", "alert"]
    assert first_alarm(life(1, drifts[0] | CLEAR, drifts[0] | CLEAR)) == 2


def test_a_drifting_sensor_does_not_show_that_signs_have_gone():
    _, now = follow(life(*[1] * 5, 3, 3, *[found("ski_slope", "check")] * 30))
    assert (now.status, now.signs_gone) == ("alert", None)


def test_a_pumps_heavy_knock_alarms_only_if_it_is_new_or_grows():
    knock, harder = (found("impacts", "watch", "pump", size) for size in (1.0, 2.5))
    assert set(follow(life(*[knock] * 30))[0]) == {"check"}
    assert first_alarm(life(*[knock] * 8, harder, harder)) == 9
    assert first_alarm(life(*[1] * 12, *[knock] * 5)) == 16
