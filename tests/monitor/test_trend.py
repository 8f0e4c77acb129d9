import csv
import ntpath
import os
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from brinell.errors import BrinellError
from brinell.io.source import Source
from brinell.monitor.demo_plant import write_demo_plant
from brinell.monitor.history.follow import follow
from brinell.monitor.naming import series_name
from brinell.monitor.observing import observe
from brinell.monitor.status import worst_first
from brinell.monitor.store import Store
from brinell.monitor.trend import trend
from brinell.recording import Recording, Spectrum
from brinell.simulation.machine import simulate
from brinell.simulation.wav import write_wav

START = datetime(2026, 1, 1)


def snapshot(fault="healthy", **settings):
    return simulate(fault, rate_hz=12_800, duration_s=1, **settings)


def test_ims_bearing_1_is_caught_early_named_and_ranked_first(run, data):
    manifest = data / "ims" / "manifest.csv"
    with manifest.open() as rows:
        numbers = {row["time"]: int(row["snapshot"]) for row in csv.DictReader(rows)}
    first, *others = run("trend", manifest, "--json", "--jobs", 1).rows
    assert (first["point"], first["rank"], first["verdict"]) == ("bearing1", 1, "outer")
    assert 500 <= numbers[first["first_alarm"]] <= 552
    assert len(others) == 3
    assert all(numbers.get(row["first_alarm"], 999) >= 500 for row in others)
    assert {row["status"] for row in (first, *others)} == {"stopped"}


def test_femto_is_silent_while_young_and_warns_in_time(data):
    points = trend(data / "femto" / "manifest.csv", jobs=1)
    for point, latest in zip(points, (0.55, 0.85), strict=True):
        born, died = point.history[0].reading.time, point.history[-1].reading.time
        assert 0.3 < (point.first_alarm - born) / (died - born) < latest
        assert point.status == "danger"


def test_the_demo_plant_reads_the_same_from_manifest_register_and_database(run, tmp_path):
    def summary(points):
        return {p.point: (p.status, p.part, p.rank, p.first_alarm) for p in points}

    write_demo_plant(tmp_path)
    with Store(tmp_path / "plant.db") as store:
        stored = summary(store.points())
    assert {point: facts[:3] for point, facts in stored.items()} == {
        "blower": ("danger", "inner", 1),
        "pump-de": ("alert", "outer", 1),
        "pump-nde": ("alert", "outer", 2),
        "mixer": ("stopped", None, None),
        "fan": ("ok", None, None),
    }
    assert summary(trend(tmp_path / "plant" / "manifest.csv")) == stored
    arguments = ("plant/*/*.wav", "--register", "plant/register.csv", "--report", "plant.html")
    printed = run("trend", *arguments, cwd=tmp_path).stdout
    assert f"first alarm {stored['blower'][3]}, damaged part: inner" in printed
    assert "The likely source on Simulated pump" in printed
    assert "pump-nde" in (tmp_path / "plant.html").read_text(encoding="utf-8")


def test_a_monthly_route_at_differing_speeds(tmp_path):
    lines = ["path,point,time,rpm,bearing,unit"]
    for month, rpm in enumerate([1200, 1750, 950, 1480, 1790, 1100, 1600, 1000], start=1):
        for point, fault in (("sound", "healthy"), ("worn", "inner" if month >= 7 else "healthy")):
            write_wav(snapshot(fault, rpm=rpm, seed=month), tmp_path / f"{point}{month}.wav")
            lines.insert(1, f"{point}{month}.wav,{point},2026-{month:02}-15,{rpm},6205,g")
    (tmp_path / "route.csv").write_text("\n".join(lines))
    worn, sound = trend(tmp_path / "route.csv")
    assert (sound.status, sound.first_alarm) == ("ok", None)
    assert (worn.status, worn.verdict, worn.first_alarm) == (
        "alert",
        "inner",
        datetime(2026, 7, 15),
    )


def test_a_route_that_jumps_is_first_and_one_that_was_greased_says_so(tmp_path):
    time_s, lines = np.arange(12_800) / 12_800, ["path,point,time,rpm,unit,bearing,machine_class"]
    unbalance = 0.3 * np.sin(2 * np.pi * 1480 / 60 * time_s)
    friction = np.diff(np.random.default_rng(0).normal(0, 0.2, 12_801))
    for month in range(1, 9):
        sound = snapshot(seed=month)
        extras = {"greased": friction * (month in (5, 6)), "jump": unbalance * (month == 8)}
        for point, extra in extras.items():
            write_wav(
                replace(sound, samples=sound.samples + extra), tmp_path / f"{point}{month}.wav"
            )
            lines.append(f"{point}{month}.wav,{point},2026-{month:02}-15,1480,g,6205,medium-rigid")
    lines.append("lost.wav,lost,2026-01-15,1480,g,6205,")
    (tmp_path / "route.csv").write_text("\n".join(lines))
    jump, greased, lost = worst_first(trend(tmp_path / "route.csv", jobs=1))
    assert (jump.point, jump.status, jump.first_alarm.month) == ("jump", "danger", 8)
    assert (greased.signs_gone.month, " is " in greased.reason) == (6, False)
    assert (lost.status, len(lost.failures)) == ("check", 1)


def test_a_sensor_too_slow_to_clear_a_bearing_is_trended_and_alarms():
    def reading(day):
        full = simulate("outer" if day > 4 else "healthy", duration_s=1, severity=0.5, seed=day)
        slow = replace(full, samples=resample_poly(full.samples, 1, 5), rate_hz=5120)
        return observe(replace(slow, time=START + timedelta(days=day)), live=False).reading

    pump = follow("pump", map(reading, range(7)))
    assert (pump.history[4].status, pump.alarm, pump.part) == ("ok", "alert", "outer")


@pytest.mark.parametrize("mishap", ["a blow to the sensor", "a rough start"])
def test_one_mishap_on_a_route_is_checked_and_forgotten(mishap):
    time_s = np.arange(25_600) / 12_800
    since_s = np.maximum(time_s - 0.7, 0)
    swing = 5 * (np.exp(-since_s / 0.3) - np.exp(-since_s / 0.01))
    shake = 0.6 * np.exp(-(((time_s - 1) / 0.15) ** 2)) * np.sin(2 * np.pi * 20 * time_s)
    sound = replace(simulate(rate_hz=12_800, duration_s=2), machine_class="medium-rigid")
    odd = replace(sound, samples=sound.samples + (swing if "sensor" in mishap else shake))
    life = [
        observe(replace(one, time=START + timedelta(days=30 * month)), live=False).reading
        for month, one in enumerate([*[sound] * 4, odd, sound])
    ]
    assert [result.status for result in follow("pump", life).history][3:] == ["ok", "check", "ok"]
    assert life[4].zone == "D" or life[4].level > 4 * life[3].level


def test_bands_hold_the_rms_of_their_tones_in_a_waveform_or_a_spectrum():
    tones = {400: 0.1, 2000: 0.2, 5000: 0.3, 9000: 0.4}
    time_s, freqs_hz = np.arange(25_600) / 25_600, np.arange(1.0, 12_800)
    samples = sum(2**0.5 * rms * np.sin(2 * np.pi * hz * time_s) for hz, rms in tones.items())
    lines = np.array([tones.get(hz, 1e-6) for hz in freqs_hz])
    facts = {"unit": "g", "time": START}
    for one in (
        Recording(samples, 25_600, **facts),
        Spectrum(freqs_hz, lines, noise_bandwidth=1, **facts),
    ):
        reading = observe(one, live=False).reading
        assert reading.bands == pytest.approx([*tones.values()], rel=0.01)
        assert reading.level == pytest.approx(0.3**0.5, rel=0.01)


def test_bad_files_are_reported_and_the_rest_is_followed(run, tmp_path):
    for day in range(1, 6):
        pair = np.column_stack([snapshot(seed=day).samples, snapshot("outer", seed=day).samples])
        soundfile.write(tmp_path / f"pump_2026-01-0{day}.wav", pair, 12_800, "FLOAT")
    (tmp_path / "pump_2026-01-09.wav").write_bytes(b"RIFF")
    write_wav(snapshot(), tmp_path / "undated.wav")
    result = run("trend", tmp_path, "--rpm", 1480, "--bearing", 6205, "--json", status=1)
    assert [(row["point"], row["status"]) for row in result.rows] == [
        ("pump 2", "alert"),
        ("pump 1", "check"),
    ]
    assert "pump_2026-01-09.wav" in result.stderr
    assert "undated.wav: no time" in result.stderr


def alarms_without_facts(lives):
    """Follow samples of which nothing is known but their rate and time."""
    times = [START + timedelta(hours=hour) for hour in range(len(lives))]
    recordings = [Recording(x, 12_800, time=time) for x, time in zip(lives, times, strict=True)]
    readings = [observe(recording, live=False).reading for recording in recordings]
    return [times.index(alarm.time) for alarm in follow("pump", readings).alarms]


@pytest.mark.parametrize("hum_hz", [0, 50.05, 59.95])
@pytest.mark.parametrize("size", [1280, 12_800])
def test_a_start_up_with_no_speed_is_no_alarm_but_what_follows_is(hum_hz, size):
    hum = 0.002 * np.sin(2 * np.pi * hum_hz * np.arange(size) / 12_800) ** 3
    resting = [snapshot(rpm=0, seed=seed).samples[:size] + hum for seed in range(6)]
    running = [snapshot(seed=seed).samples[:size] + hum for seed in range(8)]
    louder = [2.5 * samples for samples in running[:2]]
    assert list(alarms_without_facts([*resting, *running, *louder])) == [15]


def test_noise_that_only_grows_is_no_start_up():
    noise = np.random.default_rng(0).normal(size=(8, 12_800))
    assert list(alarms_without_facts([*noise[:6], *3 * noise[6:]])) == [7]


def test_values_that_a_baseline_cannot_hold_are_refused():
    with pytest.raises(BrinellError, match="far too large"):
        observe(replace(snapshot(rpm=0), unit=None, rpm=1e39, time=START), live=False)


def test_a_file_on_another_drive_has_a_name(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "relpath", lambda *_: ntpath.relpath("D:/pump", "C:/site"))
        name = series_name(Source(path=Path("/pump/de_2026-03-01.wav")), Path("site"))
    assert name == "pump/de"


def test_a_knock_or_another_unit_does_not_move_the_level():
    def reading(samples, unit="g"):
        recording = replace(calm, samples=samples, unit=unit, time=START + timedelta(hours=1))
        return observe(recording, live=False).reading

    calm = snapshot()
    knocked = calm.samples.copy()
    knocked[5100:5200] += 20 * np.sin(np.arange(100))
    for other in (reading(knocked), reading(9.80665 * calm.samples, "m/s^2")):
        assert (other.level, other.unit) == (pytest.approx(calm.samples.std(), rel=0.03), "g")
        assert other.kurtosis == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("2004.02.12.10.32.39", "site"),
        ("P-101_2026-03-01T14-30-00.wav", "P-101"),
        ("pump/de/2026-03-01/20260301_143000.csv.gz", "pump/de"),
        ("Bearing1_1/acc_00015.csv", "Bearing1_1/acc"),
        ("fan/12.csv", "fan"),
        ("pump2.wav", "pump2"),
        ("motor_1_2_2030.wav", "motor_1_2_2030"),
        ("lathe copy.wav", "lathe copy"),
        ("fan 2026-03-01 - Copy.csv.gz", "fan"),
    ],
)
def test_unnamed_points_are_called_after_their_paths(path, name):
    assert series_name(Source(path=Path("site", path)), Path("site")) == name


def test_each_direction_of_a_point_has_its_own_history(tmp_path):
    quiet = snapshot("outer")
    write_wav(snapshot(), tmp_path / "sound.wav")
    write_wav(replace(quiet, samples=quiet.samples / 10), tmp_path / "damaged.wav")
    rows = ("sound.wav,DE,2026-03-01,H", "damaged.wav,DE,2026-03-01,A")
    (tmp_path / "round.csv").write_text("\n".join(("path,point,time,direction", *rows)))
    (tmp_path / "register.csv").write_text("point,rpm,bearing,repairs\nDE,1480,6205,2026-02-01")
    points = trend(tmp_path / "round.csv", register=tmp_path / "register.csv", jobs=1)
    assert [(one.point, one.machine, one.part, len(one.events)) for one in points] == [
        ("DE axial", "DE", "outer", 1),
        ("DE horizontal", "DE", None, 1),
    ]


def test_unchanged_spectra_say_what_they_cannot_show():
    freqs_hz = np.arange(1600) * 0.625
    lines = np.where(freqs_hz == 25, 1.0, 0.01)
    spectra = (
        Spectrum(freqs_hz, lines, unit="mm/s", rpm=1500, time=START + timedelta(days=day))
        for day in range(6)
    )
    point = follow("fan", [observe(one, live=False).reading for one in spectra])
    assert point.status == "ok"
    assert "cannot show early damage" in point.reason
