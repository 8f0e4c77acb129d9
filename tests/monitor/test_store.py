import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brinell.errors import BrinellError
from brinell.machine.catalogue import find_bearing
from brinell.machine.drivetrain import Machine, MachineLine, Motor, Shaft
from brinell.monitor.history.follow import follow
from brinell.monitor.observing import observe
from brinell.monitor.reading import Reading, TrendedFinding
from brinell.monitor.store import Editor, Journal, Store, UnknownError, replay
from brinell.monitor.store.descriptions import stored_register
from brinell.monitor.store.notices import report_silences
from brinell.monitor.watch import RegisterFile
from brinell.recording import Facts, Note, Spectrum
from brinell.simulation.machine import simulate

START = datetime(2026, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
CALM = {"level": 1.0, "unit": "g", "rate_hz": 25_600.0, "rpm": 1480.0}


def readings(levels, first=0, start=START):
    return [
        Reading(time=start + at * HOUR, **CALM | {"level": float(level)})
        for at, level in enumerate(levels, first)
    ]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "plant.db", writable=True) as opened:
        yield opened


def add(store, batch, point="pump", **options):
    with store.transaction():
        return Journal(store, routes=["webhook"]).add(point, batch, **options)


def put(store, recording, hours):
    seen = observe(replace(recording, time=START + hours * HOUR), live=True)
    with store.transaction():
        journal = Journal(store, routes=["webhook"])
        journal.put("pump", seen.reading, snapshot=seen.recording)
        return journal.settle()


def count(store, table):
    return store.value(f"SELECT count(*) FROM {table}")


def save_register(store, text):
    (path := store.path.with_name("register.csv")).write_text(text)
    RegisterFile(path).store_in(store)
    with store.transaction():
        while count(store, "points WHERE pending"):
            Journal(store, routes=["webhook"]).catch_up()


STEPS = st.sampled_from(
    [{}] * 6
    + [{"level": level} for level in (0.05, 1.7, 1.75, 2.5, 9.0)]
    + [
        {"verdict": "outer", "outer": 40.0, "outer_depth": 0.3, "stage": 2},
        {"verdict": "inner", "inner": 4.0},
        {"state": "dead", "level": 0.0},
        {"rpm": 2500.0, "level": 2.0, "turning": True},
        {"zone": "D", "velocity_mm_s": 9.0, "limits_mm_s": (1.4, 2.8, 4.5)},
        {"findings": (TrendedFinding("belt", "fan", "watch", "A worn belt", 2.0),)},
        {"bands": (0.2, 0.9, 0.3, 0.1), "condition": "loaded"},
    ]
)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    steps=st.lists(st.tuples(STEPS, st.integers(1, 3)), min_size=3, max_size=14),
    hours=st.sampled_from([1, 720]),
    rng=st.randoms(use_true_random=True),
)
def test_any_order_of_arrival_gives_what_trend_gives(tmp_path_factory, steps, hours, rng):
    """With restarts, repeats, rivals for one time, and events that are added and taken back."""
    runs = [step for step, times in steps for _ in range(times)]
    start = START - 1500 * 24 * HOUR
    life = [Reading(time=start + at * hours * HOUR, **CALM | run) for at, run in enumerate(runs)]
    life += [replace(rng.choice(life), level=3.0)]
    arrivals = [*life, *rng.choices(life, k=3), *["repair", "acknowledge", "undo", "restart"] * 2]
    rng.shuffle(arrivals)
    path, standing = tmp_path_factory.mktemp("any") / "plant.db", []
    store = Store(path, writable=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "_CHECKPOINT_EVERY", 4)
        for arrival in [life[0], *arrivals]:
            store.db.execute("PRAGMA synchronous = OFF")
            if arrival == "restart":
                store.db.close()
                store = Store(path, writable=True)
            elif arrival == "undo":
                if standing:
                    Editor(store).take_back(standing.pop(rng.randrange(len(standing))).id)
            elif isinstance(arrival, str):
                time = rng.choice(life).time + rng.choice([0, 0.5]) * HOUR
                standing.append(Editor(store).add_event("pump", arrival, time=time))
            else:
                try:
                    add(store, [arrival])
                except BrinellError as error:
                    assert "longer or louder" in str(error)
        with store:
            store.set_setting("archive", 1)
            found = store.trend("pump")
    assert replace(found, rank=None) == follow("pump", life, standing)


def test_an_interrupted_batch_leaves_nothing(store):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        assert Journal(store, routes=["mqtt"]).add("pump", readings([1] * 5 + [3] * 2))
        raise KeyboardInterrupt
    assert not any(count(store, table) for table in ("points", "results", "alarms", "deliveries"))


def test_an_alarm_that_moves_or_returns_is_not_sent_again_but_a_later_one_is(store):
    life = readings([1] * 5 + [3] * 4)
    assert len(add(store, [*life[:5], *life[7:]])) == 1
    store.db.execute("UPDATE deliveries SET state = 'sent'")
    assert add(store, life[5:7]) == []
    assert [alarm.time for alarm in store.alarms()] == [START + 6 * HOUR]
    slip = Editor(store).add_event("pump", "repair", time=START + 4.5 * HOUR)
    assert (store.alarms(), [one.state for one in store.deliveries()]) == ([], ["sent"])
    Editor(store).take_back(slip.id, by="Eva")
    assert (count(store, "alarms"), count(store, "deliveries")) == (1, 1)
    assert store.events(taken_back=True)[0].taken_back_by == "Eva"
    Editor(store).add_event("pump", "repair", time=START + 8.5 * HOUR)
    assert len(add(store, readings([1] * 5 + [3] * 2, first=9))) == 1


def test_a_false_extreme_is_withdrawn_and_does_not_hide_the_real_alarm(store):
    assert len(add(store, readings([1] * 6 + [9]))) == 1
    add(store, readings([1], first=7))
    assert (count(store, "alarms"), store.deliveries()[0].state) == (0, "withdrawn")
    assert len(add(store, readings([3, 3], first=8))) == 1


def test_events_take_effect_at_once_and_keep_the_past(store):
    add(store, readings([1] * 5 + [3] * 2))
    editor = Editor(store)
    editor.add_event("pump", "acknowledge", "Ordered a bearing", by="Eva")
    assert store.points()[0].acknowledged.by == "Eva"
    editor.reset("pump")
    found = store.trend("pump")
    assert (found.status, found.alarm, found.unit) == ("learning", None, "g")
    assert (len(found.history), len(found.alarms), len(found.events)) == (7, 1, 2)
    with pytest.raises(UnknownError, match="The database has: pump"):
        editor.reset("pmup")
    with pytest.raises(UnknownError):
        editor.take_back(2**70)
    for kind, time in (("note", None), ("greased", None), ("repair", datetime(2999, 1, 1))):
        with pytest.raises(BrinellError):
            editor.add_event("pump", kind, time=time)


def test_a_repair_date_entered_by_mistake_and_removed_changes_nothing(store):
    add(store, readings([1] * 5 + [3] * 8))
    before = store.trend("pump")
    save_register(store, "point,repairs\npump,2026-01-01T07:30Z")
    assert store.points()[0].status == "ok"
    save_register(store, "point,repairs\npump,")
    assert store.trend("pump") == before
    for planned in ("2999-01-01", f"{datetime.now(UTC) + 5 * HOUR:%Y-%m-%dT%H:%M}:01Z"):
        save_register(store, f"point,repairs\npump,{planned}")
        assert store.trend("pump") == before


def test_a_renamed_point_keeps_its_history_and_its_feed(store):
    save_register(store, "point,rpm\npump,1480\nfan,900")
    add(store, readings([1] * 5 + [3] * 2))
    editor = Editor(store)
    editor.rename("pump", "P-101")
    add(store, readings([3], first=7))
    save_register(store, "point,rpm\npump,1480\nfan,950")
    assert [point.point for point in store.points()] == ["P-101", "fan"]
    assert (len(store.trend("P-101").history), store.alarms()[0].point) == (8, "P-101")
    with pytest.raises(BrinellError, match="has, or had"):
        editor.rename("fan", "PUMP")
    editor.retire("P-101")
    add(store, readings([9, 9], first=8))
    assert ([point.point for point in store.points()], count(store, "deliveries")) == (["fan"], 1)
    assert store.points(unlisted=True)[-1].retired


def test_typed_cells_lie_over_the_register_until_its_own_cell_changes(store):
    def facts():
        return stored_register(store).find("pump").facts

    save_register(store, "point,rpm,bpfo,bpfi,machine\npump,900-1500,3.1,4.9,Pump 1")
    editor = Editor(store)
    editor.describe_point("pump", {"Bearing": "6205", "rpm": "1480"})
    assert store.description("pump").cells.keys() == {"point", "rpm", "bearing", "machine"}
    assert (facts()["bearing"], facts().get("rpm_range")) == (find_bearing("6205"), None)
    save_register(store, "point,rpm,bpfo,bpfi,machine\npump,990,3.1,4.9,Pump 1")
    assert (facts()["rpm"], facts()["bearing"].name) == (990, "6205")
    editor.describe_point("pump", {"bearing": ""})
    editor.describe_machine("Pump 1", "[[shaft]]\nrpm = 990\nvanes = 5")
    assert (facts()["bearing"].bpfo, facts()["drivetrain"].shafts[0].vanes) == (3.1, 5)
    for cells in ({"rpm": "fast"}, {"machine_file": "register.csv"}):
        with pytest.raises(BrinellError):
            editor.add_point("new", cells)
    editor.add_point("added", {})
    assert {point.point for point in store.points()} == {"pump", "added"}


def test_a_correction_judges_kept_waveforms_again_and_unchecks_the_rest(store):
    save_register(store, "point,rpm,bearing\npump,1480,6309")
    for hour in range(3):
        recording = simulate("outer", rate_hz=12_800, duration_s=1, seed=hour)
        put(store, replace(recording, bearing=find_bearing("6309")), hour)
    store.db.execute("DELETE FROM snapshots WHERE at_s = ?", [START.timestamp()])
    wrong = [result.reading for result in store.trend("pump").history]
    save_register(store, "point,rpm,bearing\npump,1480,6205")
    found = store.trend("pump")
    gone, *kept = (result.reading for result in found.history)
    assert (gone.verdict, gone.outer, gone.level) == ("inconclusive", None, wrong[0].level)
    assert [reading.verdict for reading in kept] == ["outer", "outer"]
    assert (found.part, found.evidence.facts.bearing.name) == ("outer", "6205")
    save_register(store, "point,rpm,bearing\npump,1480,6309")
    assert [result.reading for result in store.trend("pump").history] == wrong


def test_a_readings_own_speed_is_not_corrected_by_the_register(store):
    save_register(store, "point,rpm,bearing\npump,1000,6205")
    put(store, simulate("outer", rate_hz=12_800, duration_s=1), 0)
    save_register(store, "point,rpm,bearing\npump,900,6205")
    assert (store.recording("pump").rpm, store.points()[0].verdict) == (1480, "outer")


def test_every_fact_and_note_of_a_measurement_is_kept(store):
    shafts = [Shaft(name="a", bearings=["6209"]), Shaft(name="b", driven_by="a", gears=(23, 71))]
    facts = Facts(
        **dict.fromkeys(("channel", "label", "specimen", "condition", "point", "machine"), "x"),
        unit="g",
        rpm=1480,
        rpm_range=(900, 1500),
        bearing=["6309", "NU210"],
        rotating="outer",
        direction="axial",
        drivetrain=Machine(shafts=shafts, motor=Motor(poles=4, line_hz=50)),
        machine_class="medium-rigid",
        limits_mm_s=(2, 4, 7),
        lines=(MachineLine("vanes", 7),),
        time=START,
    ).known()
    assert facts.keys() == {fact.name for fact in fields(Facts)}
    notes = (Note("It is cut short.", is_omission=True),)
    recording = replace(simulate(duration_s=0.1), gaps=(100,), notes=notes, **facts)
    spectrum = Spectrum(np.arange(1.0, 9), np.ones(8), is_envelope=True, notes=notes, **facts)
    add(store, readings([1]), "waveform", snapshot=recording)
    add(store, readings([1]), "spectrum", snapshot=spectrum)
    waveform, envelope = store.recording("waveform"), store.recording("spectrum")
    assert waveform.known() == envelope.known() == facts
    assert (waveform.notes, waveform.gaps, envelope.is_envelope) == (notes, (100,), True)
    assert np.array_equal(waveform.samples, recording.samples)
    assert np.array_equal(envelope.freqs_hz, spectrum.freqs_hz)


def test_waveforms_thin_out_within_the_budget_and_stay_around_an_alarm(store):
    store.db.execute("PRAGMA synchronous = OFF")
    store.set_setting("keep_mb", 1)
    tone = simulate(duration_s=0.25, rate_hz=25_600, unbalance=20, rpm=1440)
    for reading in readings([1] * 150 + [3] * 150):
        add(store, [reading], snapshot=tone)
    assert 0.9e6 < store.value("SELECT sum(size) FROM snapshots") <= 1e6
    times = store.kept_times("pump")
    every = [(time - START) / HOUR for time in times]
    whole = [(at - START) / HOUR for at in times if store.recording("pump", at).time == at]
    assert {0, 151, 298, 299} <= {*whole} < {*every}
    assert min(abs(hour - 151) for hour in whole if hour != 151) <= 2
    assert max(np.diff(whole)) > 20
    thinned = START + next(hour for hour in every if hour not in whole) * HOUR
    (time, kept), (_, exact) = (store.spectrum("pump", at, "velocity") for at in (thinned, None))
    assert (time, kept.unit, kept.freqs_hz[kept.amplitudes.argmax()]) == (thinned, "mm/s", 24)
    assert kept.amplitudes.max() == pytest.approx(exact.amplitudes.max(), rel=0.01)
    assert store.baseline_recording("pump").time < START + 20 * HOUR
    history = store.trend("pump", most=60, evidence=False).history
    assert {*every} <= {(result.reading.time - START) / HOUR for result in history}
    assert len(history) <= 60


def test_the_evidence_is_of_the_latest_running_machine(store):
    for at, fault in enumerate(["healthy", "inner", None]):
        put(store, simulate(fault or "healthy", duration_s=1, rpm=1480 if fault else 0), at / 3600)
    evidence = store.trend("pump").evidence
    assert evidence.verdict == "inner"
    assert evidence.evidence.plots


def test_a_failed_or_silent_sensor_is_notified_once(store, monkeypatch):
    now = datetime.now(UTC)
    add(store, readings([1] * 3), "archive")
    add(store, readings([1] * 3, first=-2, start=now), "live")
    dead = [replace(one, state="dead", level=0.0) for one in readings([0] * 3)]
    news = [alarm.status for one in dead for alarm in add(store, [one], "dead")]
    assert (news, count(store, "alarms"), report_silences(store, [])) == (["sensor_fault"], 0, [])
    monkeypatch.setattr("time.time", lambda: (now + 4 * HOUR).timestamp())
    assert [alarm.point for alarm in report_silences(store, ["webhook"])] == ["live"]
    assert report_silences(store, ["webhook"]) == []
    assert [one.status for one in store.deliveries()] == ["sensor_fault"] * 2
    assert store.trend("live").sensor == "silent"
    add(store, readings([1], first=2, start=now), "live")  # It comes back, and fails again.
    for hours, expected in ((9, 0), (29, 1), (99, 0)):
        monkeypatch.setattr("time.time", (now + hours * HOUR).timestamp)
        assert len(report_silences(store, ["webhook"])) == expected


def test_a_reader_sees_one_moment(store):
    add(store, readings([1] * 5))
    with Store(store.path) as reader:
        add(store, readings([3, 3], first=5))
        assert (reader.points()[0].status, len(reader.trend("pump").history)) == ("ok", 5)
        assert reader.results_at(START + 2.5 * HOUR)["pump"].reading.time == START + 2 * HOUR


def test_a_restored_backup_gets_its_log_again(store, tmp_path):
    store.db.execute("VACUUM INTO ?", [str(tmp_path / "backup.db")])
    with Store(tmp_path / "backup.db", writable=True) as restored:
        assert [restored.value(f"PRAGMA {x}") for x in ("journal_mode", "fullfsync")] == ["wal", 1]


def test_a_folder_that_cannot_be_written_is_read_and_left_alone(tmp_path, monkeypatch):
    with Store(tmp_path / "plant.db", writable=True) as store:
        add(store, readings([1] * 5))
    monkeypatch.setattr(os, "access", lambda *_: False)  # The superuser may write anywhere.
    with Store(tmp_path / "plant.db") as reader:
        assert (reader.read_only, reader.points()[0].status) == (True, "ok")
        assert [path.name for path in tmp_path.iterdir()] == ["plant.db"]
    with pytest.raises(BrinellError, match="read-only"):
        Store(tmp_path / "plant.db", writable=True)


def test_several_watchers_may_make_one_database_at_once(tmp_path):
    def identity(_):
        with Store(tmp_path / "plant.db", writable=True) as store:
            return store.identity

    with ThreadPoolExecutor(6) as threads:
        assert len({*threads.map(identity, range(6))}) == 1


def test_a_damaged_database_is_explained(store):
    store.db.execute("DROP TABLE rejected")
    with pytest.raises(BrinellError, match="Cannot use the database"), Store(store.path) as reader:
        reader.rejections()


@pytest.mark.parametrize("writable", [False, True])
def test_foreign_and_newer_files_are_refused_untouched(tmp_path, store, writable):
    (tmp_path / "notes.db").write_text("path,rpm\n" * 50)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE people (name)")
    store.db.execute("PRAGMA user_version = 99")
    for name, message in (("notes", "not a database"), ("other", "not a brinell"), ("plant", "99")):
        before = (tmp_path / f"{name}.db").read_bytes()
        with pytest.raises(BrinellError, match=message):
            Store(tmp_path / f"{name}.db", writable=writable)
        assert (tmp_path / f"{name}.db").read_bytes() == before
