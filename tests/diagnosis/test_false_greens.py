"""Machines in trouble whose averages, or whose velocity from 10 to 1000 Hz, look sound."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from benchmarks.accuracy_machines import raised
from brinell import Machine, Recording, Shaft, Spectrum, diagnose, judge_together, read
from brinell.machine.geometry import PARTS
from brinell.physics.condition.steadiness import find_surge
from tests.diagnosis.test_machine_findings import (
    HZ,
    MESH,
    OUTPUT_HZ,
    PUMP,
    RATE_HZ,
    TIME_S,
    judge,
    knocks,
    noise,
    tones,
)


def between(first_s, last_s):
    return np.clip(np.minimum(TIME_S - first_s, last_s - TIME_S) * 25, 0, 1)


@pytest.mark.parametrize(("first_s", "last_s"), [(-1, 0.5), (3.5, 5), (-1, 1), (3.1, 5)])
def test_a_surge_into_zone_d_at_either_end_is_found_with_its_size(first_s, last_s):
    extra = tones({HZ: 6.2}) * between(first_s, last_s)
    surge = find_surge(Recording(tones({HZ: 0.8}) + noise(0.06) + extra, RATE_HZ, unit="g"))
    assert first_s < surge.at_s < last_s
    assert surge.velocity_mm_s == pytest.approx(7, rel=0.05)
    assert judge(extra).urgency == "watch"


def test_a_loud_spell_is_not_ok_even_without_a_unit():
    diagnosis = judge(noise(0.5, 1000) * between(1, 1.5), unit=None, machine_class=None)
    assert diagnosis.urgency != "ok" and "unsteady" in raised(diagnosis)


@pytest.mark.parametrize(
    "extra",
    [tones({HZ + 0.4: 0.7}), noise(0.03, 8), 20 * np.exp(-TIME_S / 0.3), 1 + 0 * TIME_S],
    ids=["a beat", "turbulence", "settling", "gravity"],
)
def test_a_sound_machine_is_steady(extra):
    assert judge(extra).urgency == "ok"


@settings(derandomize=True, deadline=None)
@given(
    st.integers(2, 20_000),
    st.sampled_from([3, 20, 100, 2560, 12_000]),
    st.sampled_from([None, 30, 1480, 60_000]),
    st.sampled_from([None, "g", "mm/s", "um"]),
    st.lists(st.floats(0.01, 0.99), max_size=3),
)
def test_noise_with_any_gaps_and_rate_has_no_surge(size, rate_hz, rpm, unit, breaks):
    gaps = tuple(sorted({int(share * size) for share in breaks} - {0}))
    samples = 1e-5 * np.random.default_rng(size).normal(size=size)
    assert not find_surge(Recording(samples, rate_hz, rpm=rpm, unit=unit, gaps=gaps))


@pytest.mark.parametrize(("hz", "kind"), [(8.7, "tone"), (4.1, "tone"), (16.3 / 2, "looseness")])
def test_a_large_tone_below_the_standards_band_is_found(hz, kind):
    assert raised(judge(tones({hz: 8}), hz=16.3)) == [kind]


@pytest.mark.parametrize("rpm", [60, 110])
def test_a_shaft_slower_than_the_band_is_judged_and_gets_no_zone(rpm):
    time_s, hz = np.arange(25 * 6400) / 6400, rpm / 60
    one_mm_s = 2**0.5 * 2 * np.pi * hz / 9806.65 * np.sin(2 * np.pi * hz * time_s)
    hiss = 0.01 * np.random.default_rng(0).normal(size=time_s.size)
    facts = {"unit": "g", "rpm": rpm, "machine_class": "large-rigid"}
    sound, rough = (diagnose(Recording(hiss + size * one_mm_s, 6400, **facts)) for size in (1, 8))
    assert (raised(sound), raised(rough), rough.levels.zone) == ([], ["unbalance"], None)


def test_a_drifting_sensor_is_checked_and_condemns_no_machine():
    since_s = np.maximum(TIME_S - 1.5, 0)
    swing = 3 * (np.exp(-since_s / 0.3) - np.exp(-since_s / 0.01))
    diagnosis = judge(swing)
    assert (diagnosis.urgency, raised(diagnosis)) == ("check", ["ski_slope"])
    assert diagnosis.levels.velocity_mm_s is None
    rough = judge(swing + tones({HZ: 11.2}))
    assert (rough.urgency, rough.levels.velocity_mm_s) == ("urgent", pytest.approx(12, rel=0.05))


def rumble(g, band_hz, order=2):
    sos = signal.butter(order, band_hz, "band", fs=RATE_HZ, output="sos")
    wave = signal.sosfilt(sos, np.random.default_rng(0).normal(size=3 * TIME_S.size))
    return g * wave[-TIME_S.size :] / wave[-TIME_S.size :].std()


@pytest.mark.parametrize("band_hz", [(8, 25), (6, 10), (5, 12)])
def test_turbulence_is_no_drift_since_its_acceleration_ends_at_0_hz(band_hz):
    assert judge(rumble(0.15, band_hz)).urgency == "urgent"


def test_heavy_random_vibration_below_the_band_is_found():
    assert "sway" in raised(judge(rumble(0.04, (4, 8), order=4)))


def test_oil_whirl_is_named_beside_a_larger_1x():
    assert raised(judge(tones({0.43 * HZ: 1.3, HZ: 1}), bearing=None)) == ["oil_whirl"]


def test_a_gear_that_turns_too_few_times_is_not_cleared():
    def with_output(teeth):
        output = Shaft(name="output", driven_by="motor", gears=(23, teeth))
        return raised(judge(MESH, Machine(shafts=[Shaft(name="motor", rpm=1480), output])))

    assert (with_output(230), with_output(400)) == ([], ["too_short (output)"])


def test_a_sensors_title_names_the_damage_on_an_axis_that_is_not_the_worst():
    across = judge(tones({HZ: 7}), direction="horizontal", point="pump")
    along = judge(knocks(3.585 * HZ, 2), direction="axial", point="pump")
    overall = judge_together([across, along])[0].overall
    assert (overall.verdict, overall.urgency) == ("outer", "urgent")
    assert overall.title == "Vibration high enough to cause damage. Outer-race damage"
    assert along.advice in overall.advice


def test_an_envelope_line_near_3x_does_not_move_the_speed():
    freqs_hz, outer_hz = np.arange(1, 1601) * 0.625, 3.037 * 1480 / 60
    rms = 0.002 * np.random.default_rng(0).uniform(0.7, 1.3, freqs_hz.size)
    for harmonic in range(1, 6):
        rms += 0.2 / harmonic * np.exp(-(((freqs_hz - harmonic * outer_hz) / 0.7) ** 2))
    diagnosis = diagnose(Spectrum(freqs_hz, rms, is_envelope=True, rpm=1480, bearing="6309"))
    assert (diagnosis.verdict, diagnosis.rpm) == ("outer", pytest.approx(1480))


def test_tones_that_beat_are_no_impacts():
    for sides_hz in ((-50.5, 50.5), (-3 * HZ, 0, 3 * HZ), (-101, -50.5, 50.5, 101)):
        whine = sum(0.3 * np.sin(2 * np.pi * (4000 + hz) * TIME_S) for hz in sides_hz)
        assert judge(whine).urgency == "ok"


@pytest.mark.filterwarnings("error")
def test_a_knock_is_not_sought_in_a_stretch_of_zeros():
    samples = (noise(0.06) + knocks(HZ, 3)) * (TIME_S >= 3)
    recording = Recording(samples, RATE_HZ, rpm=1485, unit="g", gaps=(3 * RATE_HZ,))
    assert "dropout" in raised(diagnose(recording))


def test_several_loud_tones_count_together():
    whines = sum(3 * 2**0.5 * np.sin(2 * np.pi * hz * TIME_S) for hz in (4321, 5099, 5872))
    diagnosis = judge(whines)
    assert raised(diagnosis) == ["acceleration"] and "5.2 g" in diagnosis.findings[0].why


def test_heavy_impacts_are_not_excused_by_their_source():
    assert raised(judge(knocks(5 * HZ, 2), PUMP)) == []
    assert raised(judge(knocks(5 * HZ, 5), PUMP)) == ["impacts (pump)"]
    assert raised(judge(knocks(100, 5))) == ["electrical"]
    pistons = Machine(shafts=[Shaft(name="pump", rpm=1480, vanes=3)])
    assert raised(judge(knocks(3 * HZ, 8), pistons)) == ["impacts (pump)"]


@pytest.mark.parametrize("hz", [50, 60, 100, 120, 77.7, *(order * HZ for order in range(1, 10))])
def test_heavy_impacts_at_any_rate_are_at_least_watched(hz):
    assert judge(knocks(hz, 8)).urgency in ("watch", "plan", "urgent")


@pytest.mark.parametrize(("wheel", "hz", "count"), [("motor", HZ, 23), ("output", OUTPUT_HZ, 71)])
@pytest.mark.parametrize("apart", [(0.2,), (1 / 3,), (0.5,), (0.3, 0.62)])
def test_several_damaged_teeth_are_not_blamed_on_a_bearing(wheel, hz, count, apart):
    motor = Shaft(name="motor", rpm=1480, bearings=["6309"])
    output = Shaft(name="output", driven_by="motor", gears=(23, 71), bearings=["22220"])
    one, shares = knocks(hz, 8), np.rint(np.array(apart) * count) / count
    teeth = one + sum(np.roll(one, round(share / hz * RATE_HZ)) for share in shares)
    diagnosis = judge(MESH + teeth, Machine(shafts=[motor, output]), bearing=None)
    assert diagnosis.verdict not in PARTS and f"gear_tooth ({wheel})" in raised(diagnosis)


@pytest.fixture(scope="module")
def inner(data):
    facts = {"rate_hz": 12_000, "channel": "X105_DE_time", "rpm": 1797, "bearing": "6205"}
    return read(data / "cwru" / "105.mat", **facts)


@pytest.mark.parametrize("start", range(0, 80_000, 10_000))
def test_three_impacts_in_a_whole_number_of_samples_are_no_glitch(inner, start):
    samples = signal.resample_poly(inner.samples[start : start + 38_400], 32, 75)
    assert raised(diagnose(replace(inner, samples=samples, rate_hz=5120))) == ["inner (6205)"]


@pytest.mark.parametrize("rise", [0.04, 0.1])
@pytest.mark.parametrize("count", [9600, 12_000])
def test_drift_is_followed_in_under_a_second(inner, rise, count):
    dense = signal.resample_poly(inner.samples[:20_000], 8, 1)
    places = 8 * np.cumsum(1 + rise * np.linspace(-0.5, 0.5, count))
    diagnosis = diagnose(replace(inner, samples=np.interp(places, np.arange(dense.size), dense)))
    assert diagnosis.verdict == "inner"
    assert diagnosis.evidence.speed_drift == pytest.approx(rise, rel=0.45)


def test_a_recording_that_ends_below_the_ringing_clears_nothing():
    hiss = np.random.default_rng(0).normal(size=25_000)
    narrow, wide = (diagnose(Recording(hiss, rate_hz, rpm=1480)) for rate_hz in (5120, 6400))
    assert (narrow.evidence.obstacle, wide.verdict) == ("too_narrow", "no_fault")
