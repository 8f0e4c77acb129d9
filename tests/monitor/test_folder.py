"""`watch` on a folder gives what `trend` gives, whatever happens to files and register."""

import os
import random
import sys
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchmarks.live_rig import free_port, wait_until
from brinell.monitor.feeds import listing
from brinell.monitor.feeds.feed import Workers
from brinell.monitor.feeds.folder import FolderFeed
from brinell.monitor.service import watching
from brinell.monitor.store import Editor, Rejection, Store
from brinell.monitor.trend import trend
from brinell.monitor.watch import RegisterFile, watch
from brinell.report.period import Period
from brinell.simulation.machine import simulate
from brinell.simulation.wav import write_wav

START = datetime(2026, 1, 1, tzinfo=UTC)
HEADER = "point,pattern,rpm,bearing,unit\n"
REGISTER = HEADER + "pump,de_*.wav,1480,6205,g"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "incoming").mkdir()
    return tmp_path / "incoming"


@pytest.fixture
def register(tmp_path):
    (tmp_path / "register.csv").write_text(REGISTER)
    return tmp_path / "register.csv"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "plant.db", writable=True) as opened:
        opened.db.execute("PRAGMA synchronous = OFF")
        yield opened


def write(folder, hour):
    recording = simulate(
        "healthy" if hour < 5 else "outer", rate_hz=12_800, duration_s=1, seed=hour
    )
    write_wav(recording, path := folder / f"de_{START + timedelta(hours=hour):%Y%m%dT%H%M%S}Z.wav")
    return path


def feed_of(folder, store, settle_s=0, scheduler=None, **stated):
    return FolderFeed(
        folder, store, stated=stated, settle_s=settle_s, workers=Workers(1, scheduler)
    )


def once(folder, store, register=None, **options):
    feed, register_file = feed_of(folder, store, **options), register and RegisterFile(register)
    return list(watch(feed, store, register_file=register_file, routes=["webhook"], until=bool))


def assert_as_trend(store, folder, register):
    def story(point):
        return point.point, point.status, point.history, point.alarms

    stored = [store.trend(point.point, evidence=False) for point in store.points()]
    assert [*map(story, stored)] == [*map(story, trend(folder, register=register, jobs=1))]


def test_files_copied_in_any_order_over_many_runs(folder, store, register):
    for hour in random.Random(1).sample(range(8), 8):
        write(folder, hour)
        once(folder, store, register)
    assert_as_trend(store, folder, register)
    assert [one.status for one in store.deliveries() if one.state == "waiting"] == ["alert"]


def test_a_row_that_is_added_or_corrected_reaches_the_files_already_read(folder, store, register):
    path, *_ = [write(folder, hour) for hour in (5, 6)]
    once(folder, store)
    assert store.fate(path) == (["de"], [])
    for rows in ("pmup,de_*.wav,1480,6309,g", "fan,fan/*,,,", REGISTER.removeprefix(HEADER)):
        register.write_text(HEADER + rows)
        once(folder, store, register)
    assert_as_trend(store, folder, register)
    assert (store.points()[0].part, store.fate(path)) == ("outer", (["pump"], []))


def test_a_half_saved_or_renamed_row_moves_no_history_and_repeats_no_alarm(folder, store, register):
    write(folder, 5)
    assert len(once(folder, store, register)) == 1
    Editor(store).add_event("pump", "note", "Greased")
    for text in (HEADER + "fan,fan/*,,,", REGISTER[:-7], REGISTER, REGISTER.replace("pump", "P-1")):
        register.write_text(text)
        assert once(folder, store, register) == []
    assert_as_trend(store, folder, register)
    assert [event.point for event in store.events()] == ["P-1"]


def test_a_file_that_format_1_gave_to_an_unnamed_point_leaves_it(folder, store, register):
    write(folder, 0)
    once(folder, store)
    store.db.execute("UPDATE files SET readings = NULL")
    once(folder, store, register)
    assert_as_trend(store, folder, register)


def test_a_running_watcher_follows_the_page_and_the_register(folder, register, tmp_path):
    def shown():
        with Store(tmp_path / "plant.db") as store:
            return {point.point: point.verdict for point in store.points()}

    def skipped():
        with Store(tmp_path / "plant.db") as store:
            return " ".join(one.error for one in store.rejections())

    register.write_text(HEADER + "fan,fan/*,,,")
    with watching(tmp_path / "plant.db", folder, register=register, settle_s=0):
        write(folder, 7)
        wait_until(lambda: "de" in shown())
        with Store(tmp_path / "plant.db", writable=True) as store:
            cells = {"pattern": "de_*", "rpm": "1480", "bearing": "6205"}
            Editor(store).add_point("pump", cells)
        wait_until(lambda: shown() == {"pump": "outer", "fan": None})
        register.write_text(HEADER + "fan,fan/*,fast,,")
        wait_until(lambda: "line 2: Cannot read rpm" in skipped())
        register.write_text(HEADER + "blower,fan/*,,,")
        wait_until(lambda: shown() == {"pump": "outer", "blower": None})
        assert not skipped()


def test_a_half_written_file_with_no_time_leaves_one_reading(folder, store):
    whole = (path := write(folder, 0).rename(folder / "pump.wav")).read_bytes()
    for size, saved in ((len(whole) // 2, START), (len(whole), START + timedelta(seconds=9))):
        path.write_bytes(whole[:size])
        os.utime(path, (saved.timestamp(),) * 2)
        once(folder, store)
    (result,) = store.trend("pump", evidence=False).history
    assert (result.reading.time, result.reading.duration_s) == (saved, 1)


def test_a_logger_that_saves_each_recording_over_the_last_keeps_its_history(folder, store):
    for hour in range(7):
        path = write(folder, hour).replace(folder / "pump.wav")
        os.utime(path, ((START + timedelta(hours=hour)).timestamp(),) * 2)
        once(folder, store, rpm=1480)
    found = store.trend("pump", evidence=False)
    assert (len(found.history), found.alarm) == (7, "alert")


def test_each_channel_of_a_rows_files_has_its_limits_and_repairs(folder, store, register):
    def save(day):
        axes = np.c_[tuple(simulate(duration_s=0.2, seed=day + seed).samples for seed in (0, 9))]
        path = folder / f"de_2026-01-0{day}.csv"
        np.savetxt(path, axes, delimiter=",", header="x,y", comments="")
        once(folder, store, register)

    def shown():
        return {point.point: point.status for point in store.points()}

    header = "point,pattern,rate,alert_level,repairs\n"
    register.write_text(header + "pump,de_*,25600,0.001,")
    save(1)
    save(2)
    assert shown() == {"pump x": "danger", "pump y": "danger"}
    assert {one.point: one.status for one in trend(folder, register=register, jobs=1)} == shown()
    register.write_text(header + "P-1,de_*,25600,5,2026-01-02")
    save(3)
    assert shown() == {"pump x": "learning", "pump y": "learning"}


def statuses(store, folder, register=None, **stated):
    """Return each point's status and reason after a run of `watch`, if `trend` agrees."""
    once(folder, store, register, **stated)
    store.set_setting("archive", 1)
    shown = {point.point: (point.status, point.reason) for point in store.points()}
    followed = trend(folder, register=register, jobs=1, **stated)
    assert shown == {one.point: (one.status, one.reason) for one in followed if one.history}
    assert {*map(tuple, store.db.execute("SELECT point, status, reason FROM points"))} == {
        (point, *status) for point, status in shown.items()
    }
    return shown


@pytest.mark.parametrize("remedy", ["mended", "removed", "a newer reading"])
def test_a_point_whose_newest_file_fails_is_not_green(folder, store, register, remedy):
    *_, bad = [write(folder, hour) for hour in range(5)]
    bad.write_bytes(b"RIFF")
    status, reason = statuses(store, folder, register)["pump"]
    assert (status, reason.count(bad.name), str(folder) in reason) == ("check", 1, False)
    (doubt,) = Period(store, date(2025, 1, 1), date(2027, 1, 1)).sections["doubtful"].entries
    assert doubt.text == reason
    if remedy == "removed":
        bad.unlink()
    else:
        mended = bad if remedy == "mended" else folder / "de_2026-01-03.wav"
        write(folder.parent, 4).replace(mended)
    assert statuses(store, folder, register)["pump"][0] == "ok"


@pytest.mark.parametrize("restart", [False, True])
def test_a_loggers_file_with_no_samples_fails_but_a_note_does_not(folder, store, restart):
    np.savetxt(folder / "pump_2026-01-01.csv", simulate(duration_s=0.1).samples)
    if restart:
        once(folder, store, rate_hz=25_600)
    (folder / "pump_2026-01-02.csv").write_text("time,x\n")
    (folder / "pump_2026-01-03.txt").write_text("Greased today.")
    status, reason = statuses(store, folder, rate_hz=25_600)["pump"]
    assert (status, "pump_2026-01-02.csv" in reason) == ("check", True)


def test_a_failed_file_lowers_no_alarm(folder, store, register):
    write(folder, 5)
    write(folder, 6).write_bytes(b"")
    status, reason = statuses(store, folder, register)["pump"]
    assert (status, "outer race" in reason, "could not be used" in reason) == ("alert", True, True)


def test_a_running_watcher_sees_that_a_failed_file_was_removed(folder, store):
    write(folder, 0)
    (bad := write(folder, 1)).write_bytes(b"")
    feed = feed_of(folder, store)
    list(watch(feed, store, until=bool))
    assert store.points()[0].status == "check"
    bad.unlink()
    wait_until(lambda: [*watch(feed, store, until=bool)] or store.points()[0].status == "learning")


@pytest.mark.parametrize("row", ["pump,de_*", "fan,none"])
def test_a_failure_concerns_the_channels_that_it_hides(folder, store, register, row):
    def shown(day, axes):
        path = folder / f"de_2026-01-0{day}.csv"
        np.savetxt(path, axes, delimiter=",", header="x,y", comments="")
        once(folder, store, register, rate_hz=25_600)
        stored = [point for point in store.points() if point.time]
        followed = trend(folder, register=register, jobs=1, rate_hz=25_600)
        (story,) = {tuple(sorted((p.point, p.status) for p in one)) for one in (stored, followed)}
        return [status for _, status in story]

    register.write_text(f"point,pattern\n{row}")
    axes = np.c_[tuple(simulate(duration_s=0.2, seed=seed).samples for seed in (0, 9))]
    assert shown(1, axes) == ["learning", "learning"]
    assert shown(2, axes * [1, 1e35]) == ["learning", "check"]
    assert shown(3, axes * 1e35) == ["check", "check"]
    assert shown(4, axes) == ["learning", "learning"]
    (folder / "de_2026-01-05.wav").touch()
    assert shown(4, axes) == ["check", "check"]


@pytest.mark.parametrize("day", ["03-04-2026", "3.4.2026 14-30", "03042026", "03_04_2026"])
def test_a_save_time_counts_only_if_it_fits_the_date_in_the_name(folder, store, day):
    write(folder, 0)
    path = write(folder, 1).rename(folder / f"de_{day}.wav")
    (skipped,) = once(folder, store)
    assert "the day or the month first" in skipped.error
    assert [(point.point, point.status) for point in store.points()] == [("de", "check")]
    os.utime(path, ((saved := datetime(2026, 4, 3, 14, 31, tzinfo=UTC)).timestamp(),) * 2)
    assert once(folder, store) == []
    assert [(point.time, point.status) for point in store.points()] == [(saved, "learning")]


def test_a_save_time_must_also_fit_a_date_in_the_header(folder, store):
    samples = "\n".join(map(str, simulate(duration_s=0.1).samples))
    (folder / "pump.csv").write_text(f"Date,03/04/2026\nSample rate,25600\n{samples}")
    (skipped,) = once(folder, store)
    assert "03/04/2026" in skipped.error


def test_a_copy_is_a_repeat_but_a_numbered_sensor_is_a_point(folder, store):
    first = write(folder, 0).rename(folder / "pump 2026-03-01.wav")
    for mark in (" - Copy", " - Kopie (2)", " copy 2", " (1)"):
        first.with_stem(first.stem + mark).write_bytes(first.read_bytes())
    write(folder, 1).rename(first.with_stem(first.stem + " (2)"))
    assert statuses(store, folder).keys() == {"pump", "pump  (2)"}
    assert len(store.trend("pump", evidence=False).history) == 1


def test_trend_says_when_a_pattern_fits_no_file(folder, register, caplog):
    write(folder, 0)
    register.write_text(REGISTER.replace("de_", "ed_"))
    trend(folder, register=register, jobs=1)
    assert "These rows take no file: pump" in caplog.text


def test_a_file_dated_ahead_is_read_when_its_time_has_come(folder, store, monkeypatch):
    write(folder, 0)
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: (START - timedelta(days=3)).timestamp())
        (skipped,) = once(folder, store)
    assert ("in the future" in skipped.error, store.points()) == (True, [])
    once(folder, store)
    assert (len(store.points()), store.rejections()) == (1, [])


def test_a_file_is_not_read_while_it_grows_and_is_read_again_if_it_resumes(
    folder, store, monkeypatch
):
    def drain():
        assert not list(watch(feed, store, until=bool))
        return [result.reading.level for result in store.trend("pump", evidence=False).history]

    clock_s = [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock_s[0])
    monkeypatch.setattr(time, "sleep", lambda _: clock_s.append(clock_s.pop() + 1))
    path, samples = folder / "pump_2026-01-01.csv", simulate(duration_s=0.2).samples
    with path.open("w") as writer:
        feed = feed_of(folder, store, settle_s=2, rate_hz=25_600)
        for piece in samples.reshape(5, -1):
            print(*piece, sep="\n", file=writer, flush=True)
            assert feed.take() == []
        assert drain() == [pytest.approx(samples.std(), rel=0.1)]
        print(*10 * samples, *10 * samples, sep="\n", file=writer, flush=True)
        assert drain() == [pytest.approx(10 * samples.std(), rel=0.1)]


def test_only_a_changed_folder_is_listed_at_once_and_the_sweep_finds_the_rest(folder, monkeypatch):
    for name in ("a", "b"):
        (folder / name).mkdir()
        (folder / name / "old").touch()
        os.utime(folder / name, (1e9, 1e9))
    (folder / "a" / "loop").symlink_to(folder)
    monkeypatch.setattr(listing, "_COARSEST_CLOCK_S", 0)
    files = listing.Listing(folder, [])
    assert len([*files.sweep(9)]) == 2
    assert files.new_files() == []
    for name in ("a/new", "b/new", "b/old"):
        (folder / name).write_text("changed")
    os.utime(folder / "a", (2e9, 2e9))
    os.utime(folder / "b", (1e9, 1e9))
    assert files.new_files() == [str(folder / "a" / "new")]
    assert len([*files.sweep(9)]) == 3


def test_a_locked_file_of_any_name_is_tried_again(folder, store, monkeypatch):
    def locked(path, *arguments, **options):
        raise PermissionError

    (folder / "pump.txt").write_text("\n".join(map(str, simulate(duration_s=0.1).samples)))
    with monkeypatch.context() as windows:
        windows.setattr(Path, "open", locked)
        (skipped,) = once(folder, store, rate_hz=8e3)
    assert "Close any program" in skipped.error
    assert not once(folder, store, rate_hz=8e3)
    assert len(store.trend("pump", evidence=False).history) == 1


def test_work_goes_on_here_while_the_cluster_is_down(folder, store, monkeypatch, caplog):
    monkeypatch.setattr("brinell.parallel._CONNECT_TIMEOUT_S", 0.2)
    write(folder, 0)
    news = once(folder, store, scheduler=f"tcp://127.0.0.1:{free_port()}")
    assert not any(isinstance(one, Rejection) for one in news)
    assert len(store.points()) == 1
    assert "does the work meanwhile" in caplog.text


def test_the_command_outlives_odd_files_and_no_helper_outlives_it(run, start_watcher, folder):
    latin_1 = os.fsdecode(b"s\xfcd_2026-01-01.wav") if sys.platform == "linux" else "süd.wav"
    write_wav(simulate(duration_s=0.5), folder / latin_1)
    (folder / "empty.wav").touch()
    (folder / "manifest.csv").write_text("path,rpm\n" + "pump.wav,1480\n" * 200)
    for hour in range(9):
        write(folder, hour)
    watcher = start_watcher(folder, "--settle", 0, "--jobs", 2)
    watcher.wait_to_store("results", 10)
    assert watcher.query("SELECT origin FROM rejected") == [(str(folder / "empty.wav"),)]
    helpers = psutil.Process(watcher.process.pid).children(recursive=True)
    watcher.process.kill()
    assert helpers
    wait_until(lambda: not any(map(is_alive, helpers)), timeout_s=20)
    run("watch", "--db", watcher.database, "--reset", "de", "--rename", "de", "pump")
    assert ("pump", "learning") in watcher.query("SELECT point, status FROM points")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Nothing to follow"),
        (("--mqtt", "mqtt://eva:secret@127.0.0.1:1", "--topic", "a"), "BRINELL_MQTT_PASSWORD"),
        ((".", "--webhook", "ftp://127.0.0.1/secret"), "web address"),
    ],
)
def test_mistakes_get_a_remedy_and_leave_no_database(run, tmp_path, arguments, message):
    result = run("watch", *arguments, status=1, cwd=tmp_path)
    assert message in result.stderr
    assert "secret" not in result.stderr
    assert not list(tmp_path.iterdir())
