"""Which columns are vibration, and what the others contribute."""

import numpy as np
import pytest
import soundfile

from brinell.errors import BrinellError
from brinell.io.inputs.sources import find_sources
from brinell.io.reading import each_channel, read
from brinell.recording import Spectrum
from tests.io.channels import notes_on, read_channels

RATE = 8000
RNG = np.random.default_rng(0)
TIME = np.arange(4000) / RATE
X, Y = RNG.normal(size=(2, TIME.size))
PULSES = 5.0 * (TIME * 24.5 % 1 > 0.9) + RNG.normal(0, 0.03, TIME.size)


@pytest.fixture
def table(tmp_path):
    def save(columns, *, named=True):
        values = np.column_stack([np.resize(column, TIME.size) for column in columns.values()])
        header = ";".join(columns) if named else ""
        np.savetxt(
            tmp_path / "a.csv", values, "%.7g", ";", header=header, comments="", encoding="utf-8"
        )
        return tmp_path / "a.csv"

    return save


def channels_of(path, **stated):
    return [one.channel for one in read_channels(find_sources([path], stated=stated)[0])]


LOGGER = {
    "Sample": np.arange(TIME.size),
    "Time": TIME,
    "Drive end": X,
    "Tacho": PULSES,
    "Fan end": Y,
    "Label": 2,
}


def test_only_vibration_is_read_with_or_without_a_header(table):
    more = {"Motor speed [rpm]": 1470 + X, "Temp": 40 + Y, "I (A)": 9 * X, "gyro_x": Y}
    path = table(LOGGER | more)
    assert channels_of(path) == ["Drive end", "Fan end"]
    assert read(path, channel="fan").rpm == pytest.approx(1470, abs=0.1)
    assert channels_of(table(LOGGER, named=False)) == ["3", "5"]


@pytest.mark.parametrize(
    "name",
    ["X097_DE_time", "no_load", "outer_fault", "1800rpm", "High speed shaft", "s1", "V", "a"],
)
def test_a_signal_may_have_a_misleading_name(table, name):
    assert channels_of(table({"t": TIME, name: X, "Accel": Y})) == [name, "Accel"]


def test_an_unclear_or_wrong_choice_lists_the_channels(table):
    path = table(LOGGER)
    with pytest.raises(BrinellError, match=r"3 'Drive end', 5 'Fan end'.*Choose one"):
        read(path)
    with pytest.raises(BrinellError, match=r"no channel 'Z'.*2 'Time' \(time\), 3 'Drive end'"):
        read(path, channel="Z")
    with pytest.raises(BrinellError, match="holds time, not vibration"):
        read(path, channel=2)
    for spelling in (5, "5", "5.0", "Fan end", " FAN END ", "fan_end"):
        np.testing.assert_allclose(read(path, channel=spelling).samples, Y, rtol=1e-6)


def test_a_dead_sensor_is_still_a_channel(table):
    assert channels_of(table({"t": TIME, "Ch1": X, "Ch2": 0})) == ["Ch1", "Ch2"]
    assert channels_of(table({"t": TIME, "value": 0})) == ["value"]


def test_a_tachometer_gives_the_speed_and_the_turns(table):
    path = table(LOGGER)
    recording = read(path, channel=3, tach="Tacho", rpm=1500, start_s=0.1)
    assert recording.rpm == pytest.approx(1470, rel=1e-3)
    np.testing.assert_allclose(
        recording.turn_times_s, (np.arange(2, 12) + 0.9) / 24.5 - 0.1, atol=2e-4
    )
    for rpm in (None, 735):
        with pytest.raises(BrinellError, match=r"1470 pulses a minute.*one turn"):
            read(path, channel=3, tach="Tacho", rpm=rpm)
    assert read(path, channel=3, pulses_per_turn=2).rpm == pytest.approx(735, rel=1e-3)
    with pytest.raises(BrinellError, match="no steady pulses"):
        read(path, channel=3, tach="Fan end")


@pytest.mark.parametrize(
    ("header", "stated", "unit", "scale"),
    [
        ("x (V)", {"sensitivity": "100 mV/g"}, "g", 10),
        ("x (mV)", {"sensitivity": 100}, "g", 0.01),
        ("x (V)", {"sensitivity": "10,2 mV/(m/s²)"}, "m/s²", 1 / 0.0102),
        ("x", {"unit": "V", "sensitivity": "4mV/mm/s"}, "mm/s", 250),
        ("x", {"sensitivity": "2048 LSB/g"}, "g", 1 / 2048),
        ("x", {"sensitivity": "3.9 mg/LSB"}, "mg", 3.9),
        ("x (g)", {"sensitivity": "100 mV/g"}, "g", 1),
        ("x (V)", {"unit": "G", "force_unit": True}, "g", 1),
        ("x (V)", {"unit": "g", "sensitivity": "100 mV/g"}, "g", 10),
        ("x", {"unit": "furlongs"}, "furlongs", 1),
        ("vel_mm_s", {}, "mm/s", 1),
        ("x 100 mV/g", {}, None, 1),
    ],
)
def test_units_and_sensitivities(table, header, stated, unit, scale):
    recording = read(table({"t": TIME, header: X}), **stated)
    assert recording.unit == unit
    np.testing.assert_allclose(recording.samples, X * scale, rtol=1e-5)


def test_a_sound_file_is_not_in_volts_unless_stated(tmp_path):
    counts = (X * 3000).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", counts, RATE)
    with pytest.raises(BrinellError, match="g/FS"):
        read(tmp_path / "a.wav", sensitivity="100 mV/g")
    for sensitivity in ("2048 counts/g", "16 g/FS"):
        samples = read(tmp_path / "a.wav", sensitivity=sensitivity).samples
        np.testing.assert_allclose(samples, counts / 2048, rtol=1e-6)


@pytest.mark.parametrize(
    ("subtype", "stated", "is_known"),
    [
        ("PCM_16", {"unit": "g"}, False),
        ("PCM_24", {"unit": "V", "sensitivity": "100 mV/g"}, False),
        ("PCM_16", {"unit": "g", "sensitivity": "1 g/FS"}, True),
        ("PCM_16", {"unit": "counts", "sensitivity": "2048 counts/g"}, True),
        ("FLOAT", {"unit": "g"}, True),
    ],
)
def test_a_unit_alone_does_not_give_a_sound_files_scale(tmp_path, subtype, stated, is_known):
    soundfile.write(tmp_path / "a.wav", X / 9, RATE, subtype)
    omissions = notes_on(read(tmp_path / "a.wav", **stated), omissions=True)
    assert ("full scale was taken as 1" in omissions) != is_known


@pytest.mark.parametrize("own", ["m/s²", "mV", "mm/s"])
def test_a_stated_unit_that_contradicts_the_file_needs_force(table, own):
    path = table({"t": TIME, f"x ({own})": X})
    with pytest.raises(BrinellError, match=f"g contradicts the file's own, {own}") as error:
        read(path, unit="g")
    assert error.value.needs == ("force_unit",)
    forced = read(path, unit="g", force_unit=True)
    assert forced.unit == "g"
    assert "was forced" in notes_on(forced)


@pytest.mark.parametrize("drift", [0, 3, -3])
def test_a_smooth_or_drifting_signal_is_no_clock(table, drift):
    signal = np.sin(2 * np.pi * 10.5 * TIME) + drift * TIME
    assert channels_of(table({"t": TIME, "value": signal}, named=False)) == ["2"]


def test_counters_and_magnitudes_are_no_vibration(table):
    path = table({"seq": np.arange(16), "x": X, "Absolute acceleration (m/s^2)": np.hypot(X, Y)})
    recording = read(path, rate_hz=RATE)
    assert (recording.channel, recording.gaps) == ("x", ())


@pytest.mark.parametrize(
    "others",
    [
        {"rpm": 1480 + 2 * Y},
        {"rpm": (1000 + 2 * Y).round(), "temp": 41 + Y[::-1] / 10},
        {"rpm": 600 + 2000 * TIME + 9 * Y},
        {"temp": (40 + TIME * 0.4 + Y / 30).round(1)},
    ],
)
@pytest.mark.parametrize("signal", [X, 0.9 + X / 99, (300 * X).round()], ids=["g", "V", "counts"])
def test_a_nameless_speed_or_temperature_is_left_out(table, signal, others):
    path = table({"t": TIME, "x": signal} | others, named=False)
    assert channels_of(path) == ["2"]
    assert "was left out" in notes_on(read(path), omissions=True)
    assert not read(path, channel=2).notes


def test_a_nameless_speed_can_be_named(table):
    path = table({"t": TIME, "x": X, "rpm": 1480 + Y}, named=False)
    assert (read(path).rpm, round(read(path, tach=3).rpm)) == (None, 1480)
    assert read(path, channel=3).samples.min() > 1400


@pytest.mark.parametrize(
    ("offsets", "size", "places"),
    [
        ((0, 0, 9.81), 0.05, 4),
        ((12, -20, 1003), 15, 1),
        ((300, 500, 810), 15, 1),
        ((120, -300, 16_384), 90, 0),
        ((2048, 2040, 2460), 20, 0),
        ((2, -3, 128), 0.6, 0),
        ((1, 0, 64), 4, 0),
        ((70, 40, 100), 3, 0),
        ((32_768, 32_700, 32_790), 300, 0),
    ],
)
def test_gravity_and_bias_are_no_speed(table, offsets, size, places):
    axes = (np.c_[X, Y / 2, 2 * X[::-1]] * size + offsets).round(places)
    path = table({"t": TIME} | dict(zip("xyz", axes.T, strict=True)), named=False)
    assert channels_of(path) == ["2", "3", "4"]


@pytest.mark.parametrize("named", [True, False])
def test_the_axis_that_carries_gravity_is_read_however_much_livelier(table, named):
    axes = {"ch1": X.round(), "ch2": Y.round(), "ch3": (128 + 25 * X[::-1]).round()}
    assert len(channels_of(table({"time": TIME} | axes, named=named))) == 3


def test_channels_named_by_numbers_are_not_taken_for_positions(table):
    path = table({"time": TIME, "1": X, "2": Y})
    assert channels_of(path) == ["CH1", "CH2"]
    with pytest.raises(BrinellError, match=r"channel 2 could be any of .*2 'CH1', 3 'CH2'"):
        read(path, channel=2)
    for wanted, values in [(1, X), ("CH1", X), ("ch2", Y), (3, Y)]:
        np.testing.assert_allclose(read(path, channel=wanted).samples, values, rtol=1e-6)
    path = table({"time": TIME, "CH1": X, "CH2": Y})
    assert "column 2, 'CH1', not 'CH2'" in notes_on(read(path, channel=2))


def test_biased_counts_beside_a_temperature_are_asked_about(table):
    with pytest.raises(BrinellError, match=r"cannot be told from speed or temperature.*Name"):
        read(table({"t": TIME, "x": (2048 + 3 * X).round(), "temp": 40 + Y}, named=False))


@pytest.mark.parametrize(
    "style",
    [
        *[
            "g{}",
            "G{}",
            "m{}",
            "M{} (mG)",
            "w{}",
            "B{}",
            "g_{}",
            "imu1_g{}",
            "Gy{}",
            "gyr{}",
            "gyro.{}",
        ],
        *["mag{}", "{} (deg/s)", "{} [°/s]", "{} (µT)", "{}_dps", "{}_rad_s", "rotationRate{}"],
        *["angular_velocity.{}", "orientation.{}", "gravity_{}"],
        *["Quaternions {}()", "AngVel{}1", "Ang{}1", "Euler {}", "Winkel {}"],
    ],
)
def test_gyroscopes_and_magnetometers_are_no_vibration(table, style):
    axes = {"t": TIME, "ax": X, "ay": Y, "az": 9.8 + X}
    others = {style.format(axis): Y[::-1] for axis in "xyz"} | {"Roll": X, "yaw": Y, "q0": X}
    assert channels_of(table(axes | others)) == ["ax", "ay", "az"]


@pytest.mark.parametrize(
    "names",
    [
        ["Gx", "Gy", "Gz"],
        ["Roll 3", "Pitch bearing", "accel"],
        ["Ax", "Ay", "Bx", "By"],
        ["P_x", "M_x", "G_x"],
    ],
)
def test_vibration_may_be_named_like_a_rotation(table, names):
    assert channels_of(table({"t": TIME} | dict.fromkeys(names, X))) == names


def test_a_motor_and_a_gearbox_in_the_same_unit_are_no_inertial_sensor(table):
    assert channels_of(table({"t": TIME, "ax (g)": X, "mx (g)": Y, "gx (g)": Y})) == [
        "ax",
        "mx",
        "gx",
    ]


def test_merged_cells_above_the_header_tell_its_names_apart(table):
    path = table({"t": TIME, "X": X, "Y": Y, "X ": Y, "Y ": X})
    path.write_text(";Accelerometer;;Gyroscope;\n" + path.read_text())
    assert channels_of(path) == ["Accelerometer.X", "Accelerometer.Y"]


def test_a_unit_in_a_title_makes_no_temperature_vibration(table):
    path = table({"t": TIME, "DE": X, "temp": 40 + Y, "T2": 60 + Y})
    path.write_text("Units: G-s\nRPM = 1480.0 (24.67 Hz)\n" + path.read_text())
    recording = read(path)
    assert (recording.channel, recording.unit, recording.rpm) == ("DE", "g", 1480)


AMPLITUDES = {
    "Vel [mm/s RMS]": "mm/s",
    "Vel (mm/s) rms": "mm/s",
    "vel_mm_s_rms": "mm/s",
    "v [mm/s eff.]": "mm/s",
    "Vel (RMS, in/s)": "in/s",
    "Accel g pk": "g",
    "Accel (g-Peak)": "g",
    "Accel [g (0-pk)]": "g",
    "Ch1 (gRMS)": "g",
    "Ch1 (m/s^2, peak)": "m/s²",
    "Probe (mils pk-pk)": "mil",
    "Probe [µm p-p]": "µm",
}


@pytest.mark.parametrize(("header", "unit"), AMPLITUDES.items())
def test_a_waveform_keeps_a_unit_that_names_an_amplitude(table, header, unit):
    recording = read(table({"t": TIME, header: X}))
    assert recording.unit == unit
    np.testing.assert_allclose(recording.samples, X, rtol=1e-6)


@pytest.mark.parametrize("header", [*AMPLITUDES, "Overall", "aRMS"])
def test_levels_are_no_waveform(table, header):
    with pytest.raises(BrinellError, match="levels, not a waveform"):
        read(table({"t": TIME, header: 2 + X / 9}))
    assert channels_of(table({"t": TIME, header: 2 + X / 9, "raw": Y})) == ["raw"]
    assert isinstance(read(table({"Hz": TIME, header: 2 + X / 9})), Spectrum)


@pytest.mark.parametrize("order", ["t1 a t2 b", "a t1 b t2"])
def test_each_channel_keeps_its_own_clock(table, order):
    columns = {"t1": TIME, "a": X, "t2": 2 * TIME, "b": Y}
    path = table({name: columns[name] for name in order.split()})
    assert [read(path, channel=name).rate_hz for name in "ab"] == [RATE, RATE / 2]


def test_a_silent_side_of_a_sound_file_is_reported_but_needs_no_choice(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[X / 9, 0 * X], RATE)
    assert channels_of(tmp_path / "a.wav") == ["1", "2"]
    assert read(tmp_path / "a.wav").channel == "1"


def test_a_bad_channel_does_not_hide_the_others(table):
    path = table({"t": TIME, "x": np.where(abs(TIME - 0.25) < 0.01, np.nan, X), "y": Y})
    outcomes = dict(each_channel(find_sources([path])[0]))
    assert "NaN" in str(outcomes["x"])
    assert outcomes["y"].samples.size == TIME.size


@pytest.mark.parametrize(
    ("header", "value", "rpm"),
    [
        ("Speed", 1480, 1480),
        ("Speed (1/min)", 120, 120),
        ("Drehzahl [U/min]", 120, 120),
        ("speed_hz", 24.5, 1470),
        ("Speed", 80, None),
        ("Line speed (m/min)", 900, None),
        ("Speed (rad/s)", 310, None),
    ],
)
def test_a_speed_column_counts_only_in_turns(table, header, value, rpm):
    assert read(table({"t": TIME, "x": X, header: value})).rpm == rpm


@pytest.mark.parametrize("name", ["I", "Strom", "Current", "BattV", "vbat"])
def test_a_current_or_a_battery_needs_no_unit(table, name):
    assert channels_of(table({"t": TIME, "x": X, name: Y})) == ["x"]
