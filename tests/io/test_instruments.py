"""Simulated values in the layouts of instruments and apps, with their scales, times and cuts."""

import json
import struct
import zipfile
from datetime import UTC, datetime

import h5py
import nptdms
import numpy as np
import openpyxl
import pytest
import soundfile

from brinell.diagnosis.single import diagnose
from brinell.errors import BrinellError
from brinell.io.inputs.sources import find_sources
from brinell.io.reading import load, read
from brinell.io.source import Source
from brinell.simulation.machine import simulate
from tests.io.channels import notes_on, read_channels

RATE = 10_000
X, Y = np.random.default_rng(0).uniform(-0.9, 0.9, (2, 600)).round(4)
TIME = np.arange(X.size) / RATE


def assert_is_x(recording, unit, factor=1.0, rate_hz=RATE):
    assert (recording.rate_hz, recording.unit, recording.gaps) == (rate_hz, unit, ())
    np.testing.assert_allclose(recording.samples, factor * X, atol=factor * 1e-4)


def rows(style):
    return [
        style.format(n=n, t=t, x=x, y=y) for n, (t, x, y) in enumerate(zip(TIME, X, Y, strict=True))
    ]


def beside(settings, values):
    return [f"{(settings[n:] or [',,'])[0]},{row}" for n, row in enumerate(values)]


SIDE = ["Record Length,6.000000e+02,", "Sample Interval,1.000000e-04,", "Trigger Point,300,", ",,"]
SIDE += [
    ",,",
    ",,",
    "Source,CH1,",
    "Vertical Units,V,",
    "Vertical Scale,0.5,",
    "Horizontal Units,s,",
]
SCOPES = {
    "right of the names": [
        *("X,CH1,Start,Increment,", "Sequence,Volt,-3.0e-02,1.000000e-04"),
        *rows("{n},{x:.4e},"),
    ],
    "two channels": [
        *("X,CH1,CH2,Start,Increment,", "Sequence,VOLT,VOLT,0,1.0e-04,"),
        *rows("{n},{x},{y},"),
    ],
    "left of the values": beside(SIDE, rows("  {t:.9f},  {x:.5f},")),
    "left, with no time": beside(SIDE, rows("{x:.5f}")),
    "right of the values": [
        "CH1 (V),,",
        *(f"{x},,{(SIDE[n:] or [''])[0]}" for n, x in enumerate(X)),
    ],
    "above": [
        *("Model,MSO", "Horizontal Units,s", "Sample Interval,1e-04", "Record Length,600"),
        *("Vertical Units,V", ",", "TIME,CH1", *rows("{t:.4e},{x}")),
    ],
    "above, for each channel": [
        *("Record Length,Analog:600", "Sample Interval,CH1:0.0001 CH2:0.0001", "Source,CH1,CH2"),
        *("Second,Volt,Volt", *rows("{t:.7f},{x},{y}")),
    ],
    "above, in a row": ["Model,Sample rate,Unit", "DAQ,10000,V", "", "CH1", *rows("{x}")],
    "in the header": ["CH1(V),CH2(V),t0 = -0.15s, tInc = 1e-04,", *rows("{x},{y},,")],
    "a row for each setting": [
        *('"TraceName","CH1","CH2"', '"VUnit","V","V"', '"HResolution",1.0E-04,1.0E-04'),
        *('"HUnit","s","s"', *rows(",{x},{y}")),
    ],
    "numbered": ["Time,1", "s,V", *rows("{t:.4f},{x}")],
    "in units": ["in s,CH1 in V", *rows("{t:.5E},{x}")],
    "quoted": [
        *('"COMMENT","MEM DATA"', '"INTERVAL",1.000E-04', '"HORZ_UNITS","S"'),
        *('"Time","CH1"', '"S","V"', '"DATA"', *rows("{t:+.4E},{x:+.4E}")),
    ],
}


@pytest.mark.parametrize("marks", [",.", ";,", "\t."])
@pytest.mark.parametrize("layout", SCOPES)
def test_an_oscilloscopes_settings_may_stand_anywhere(tmp_path, layout, marks):
    text = "\r\n".join([*SCOPES[layout], ""]).translate(str.maketrans(",.", marks))
    (tmp_path / "a.csv").write_text(text, newline="")
    assert_is_x(read(tmp_path / "a.csv", channel="CH1"), "V")
    assert len(read_channels(Source(path=tmp_path / "a.csv"))) == 1 + ("CH2" in text)


@pytest.mark.parametrize(
    ("name", "first", "per_second"),
    [
        ("seconds_elapsed", 0.05, 1),
        ("time_ms_since_boot", 9, 1e3),
        ("elapsed us", 1.5e9, 1e6),
        ("time", 1.7e18, 1e9),
        ("timestamp", 1.7e12, 1e3),
        ("time", 3.8e9, 1),
        ("ticks", 6.384e17, 1e7),
    ],
)
def test_a_time_columns_name_or_size_tells_its_unit(tmp_path, name, first, per_second):
    table = np.c_[first + np.arange(X.size) / 200 * per_second, X]
    np.savetxt(tmp_path / "a.csv", table, "%.4f", ",", header=f"{name},x", comments="")
    assert_is_x(read(tmp_path / "a.csv"), None, rate_hz=200)


def wav(path, chunks, frames=np.c_[X, X]):
    soundfile.write(path, frames, RATE, "PCM_24")
    more = b"".join(name + struct.pack("<I", len(data)) + data for name, data in chunks.items())
    body = path.read_bytes()[8:] + more
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


@pytest.mark.parametrize(
    ("code", "unit", "counts"),
    [
        (b"333D01  000001    1" + b"000001" + b"33000" + b"65000", "m/s²", (33_000, 65_000)),
        (b"485B39 2" + b"000001" + b"0836000" + b"0839000", "V", (836_000, 839_000)),
        (b"485B39 3" + b"000001" + b"0041800" + b"0041950", "V", (836_000, 839_000)),
    ],
)
def test_a_usb_sensors_calibration_is_applied(tmp_path, code, unit, counts):
    path = wav(tmp_path / "a.wav", {b"CAL1": code + b"240101 \0"})
    for found, per_unit in zip(read_channels(Source(path=path)), counts, strict=True):
        assert_is_x(found, unit, 2**23 / per_unit)


def test_a_time_of_day_beats_a_bare_date(tmp_path):
    tag = {b"LIST": b"INFOICRD" + struct.pack("<I", 12) + b"2024-03-04\0\0"}
    broadcast = {b"bext": (bytes(320) + b"2024-03-0416:20:05").ljust(602, b"\0")}
    for name, chunks, time in [
        ("pump_2024-03-04_1405.wav", tag, datetime(2024, 3, 4, 14, 5)),
        ("pump.wav", tag, datetime(2024, 3, 4)),
        ("pump_2024-03-04.wav", tag | broadcast, datetime(2024, 3, 4, 16, 20, 5)),
    ]:
        assert read(wav(tmp_path / name, chunks, X)).time == time


@pytest.mark.parametrize("kind", ["WAV", "AIFF", "RF64", "W64"])
def test_a_cut_sound_file_says_so_and_is_never_ok(tmp_path, kind, capfd):
    path = tmp_path / "a"
    soundfile.write(path, simulate(duration_s=2).samples / 9, 25_600, "FLOAT", format=kind)
    whole = path.read_bytes()
    assert not read(path).notes
    path.write_bytes(whole[: len(whole) * 3 // 4])
    diagnosis = diagnose(read(path, rpm=1480, bearing="6205"))
    assert diagnosis.urgency == "check"
    assert "cut short" in diagnosis.notes[0]
    for size in range(12, 70, 3):
        path.write_bytes(whole[:size])
        with pytest.raises(BrinellError):
            read(path)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("shape", [(600,), (600, 1), (100, 1)])
def test_packed_hdf5_values_are_unpacked(tmp_path, shape):
    counts = np.round((X[: shape[0]] - 0.5) / 1e-4).astype("i2")
    counts[50] = -32768
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = counts.reshape(shape)
        file["x"].attrs.update(scale_factor=[1e-4], add_offset=0.5, _FillValue=-32768, units="g")
    recording = read(tmp_path / "a.h5", rate_hz=RATE)
    np.testing.assert_allclose(np.delete(recording.samples - X[: shape[0]], 50), 0, atol=1e-6)
    assert recording.unit == "g"
    assert "Lost or missing: 1 of" in notes_on(recording)


def tdms(path, **properties):
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment(
            [nptdms.ChannelObject("Log", "ai0", X, {"unit_string": "g"} | properties)]
        )
    return read(path)


def test_tdms_steps_and_offsets_are_in_their_own_unit(tmp_path):
    start = np.datetime64("2024-03-04T10:00:00")
    timing = {"wf_increment": 0.1, "wf_start_offset": 90_000.0, "wf_start_time": start}
    recording = tdms(tmp_path / "a", wf_xunit_string="ms", **timing)
    assert_is_x(recording, "g")
    assert recording.time == datetime(2024, 3, 4, 10, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(("kind", "unit", "factor"), [("Linear", "g", 10), ("MapRanges", None, 1)])
def test_a_tdms_scale_is_applied_or_the_unit_is_dropped(tmp_path, kind, unit, factor):
    scale = {"Scale_Type": kind, "Linear_Slope": 10.0, "Linear_Y_Intercept": 0.0}
    scale = {f"NI_Scale[0]_{name}": value for name, value in scale.items()}
    recording = tdms(tmp_path / "a", wf_increment=1e-4, NI_Number_Of_Scales=1, **scale)
    assert_is_x(recording, unit, factor)
    assert ("MapRanges scale" in notes_on(recording, omissions=True)) == (unit is None)


def uff(body, *, kind="    58", form=4, is_even=1, quantity=12, unit="g", encoding="utf-8"):
    axes = [(17, "s"), (quantity, unit), (0, "NONE"), (0, "NONE")]
    header = [
        *("    -1", kind, "Pumpe Süd", "NONE", "NONE", "NONE", "NONE"),
        f"{1:5}{0:10}{0:5}{0:10} {'NONE':10}{1:10}{3:4} {'NONE':10}{0:10}{0:4}",
        f"{form:10}{X.size:10}{is_even:10}  0.00000D+00  1.00000D-04  0.00000D+00",
        *(f"{code:10}{0:5}{0:5}{0:5} {'NONE':20} {label:20}" for code, label in axes),
    ]
    return "\n".join([*header, ""]).encode(encoding) + body + b"    -1\n"


def fields(values, style, per_line):
    lines = (
        "".join(map(style.format, values[at:][:per_line])) for at in range(0, len(values), per_line)
    )
    return "\n".join([*lines, ""]).encode()


def pairs(order, time_type):
    points = np.rec.fromarrays([TIME, X], formats=[order + time_type, order + "f8"]).tobytes()
    kind = f"    58b{'<>'.index(order) + 1:6}{2:6}{11:12}{len(points):12}"
    return uff(points, kind=kind, is_even=0)


PLAIN = fields(X, "{:20.12E}", 4)
UFFS = {
    "D exponents": uff(PLAIN.replace(b"E", b"D")),
    "wide": uff(fields(X, "{:25.15E}", 3), form=2),
    "touching": uff(fields(X, "{:13.7E}", 6), form=2),
    "wide pairs": uff(fields(np.c_[TIME, X].ravel(), "{:20.12E}", 4), is_even=0),
    "binary pairs": pairs("<", "f4"),
    "big-endian pairs": pairs(">", "f4"),
    "doubled pairs": pairs("<", "f8"),
}


@pytest.mark.parametrize("name", UFFS)
def test_uff_fields_of_any_width_or_precision(tmp_path, name):
    (tmp_path / "a").write_bytes(UFFS[name])
    assert_is_x(read(tmp_path / "a"), "g")


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_uff_names_and_units_in_either_encoding(tmp_path, encoding):
    (tmp_path / "a").write_bytes(uff(PLAIN, unit="m/s²", encoding=encoding))
    assert_is_x(read(tmp_path / "a", channel="Pumpe Süd"), "m/s²")


def test_uff_takes_the_unit_from_its_system_and_leaves_a_force_out(tmp_path):
    factors = fields([1000, 1000, 1, 273.15], "{:25.17E}", 3).replace(b"E", b"D")
    system = b"    -1\n   164\n         5mm (milli-newton)\n" + factors + b"    -1\n"
    functions = [uff(PLAIN, quantity=quantity, unit="NONE") for quantity in (13, 11)]
    (tmp_path / "a").write_bytes(b"".join([system, *functions]))
    assert_is_x(read(tmp_path / "a"), "m/s", 1e-3)


RECORDS = [{"time": t, "accel_g": x, "state": "ok"} for t, x in zip(TIME, X, strict=True)]
STAMPS = np.datetime64("2024-03-04T10:00") + (TIME * 1e6).round().astype("m8[us]")
SENSORS = [{"name": "accX", "units": "g"}, {"name": "gyrX", "units": "deg/s"}]
JSONS = {
    "samples": {"sampleRate": RATE, "unit": "g", "samples": [*X], "battery": 3.1},
    "nested": {"meta": {"fs": "10 kHz"}, "channels": [{"name": "DE", "unit": "g", "data": [*X]}]},
    "sensors": {
        "payload": {"interval_ms": 0.1, "sensors": SENSORS, "values": np.c_[X, Y].tolist()}
    },
    "records": RECORDS,
    "stamps": [{"t": f"{t}Z", "x": x, "unit": "g"} for t, x in zip(STAMPS, X, strict=True)],
    "columns": {"time": dict(enumerate(TIME)), "x (g)": dict(enumerate(X))},
    "split": {"columns": ["time", "x (g)"], "data": np.c_[TIME, X].tolist()},
    "lines": "\r\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("name", JSONS)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_recordings_are_read_and_found_in_a_folder(tmp_path, name, indent):
    text = JSONS[name] if name == "lines" else json.dumps(JSONS[name], indent=indent)
    (tmp_path / "a.json").write_text(text, newline="")
    (tmp_path / "settings.json").write_text(json.dumps({"gain": 2, "axes": [1, 2, 3]}))
    (recording,) = load(tmp_path)
    assert_is_x(recording, "g")


def test_long_sheets_of_text_do_not_hide_a_workbooks_samples(tmp_path):
    book = openpyxl.Workbook()
    for n in range(900):
        book.active.append([f"remark {n}", "null"])
    sheet, about = book.create_sheet("Data"), book.create_sheet("Device")
    for row in [("Time (s)", "x (g)"), *zip(TIME, X, strict=True)]:
        sheet.append(row)
    for n in range(150):
        about.append([f"{'abcdefghijklm'[n % 13] * (3 + n // 13)} range", 78.4 + n])
    book.save(tmp_path / "a.xlsx")
    recording = read(tmp_path / "a.xlsx")
    assert_is_x(recording, "g")
    assert (recording.channel, recording.notes) == ("x", ())


def ods(path, rows):
    table = f'<table:table table:name="a">{rows}</table:table>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    return path


def test_a_small_workbook_that_asks_for_gigabytes_is_refused(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'
    plain = ods(tmp_path / "plain.ods", "".join(row.format(1, cell.format(x)) for x in X))
    assert_is_x(read(plain, rate_hz=RATE), None)
    wide = '<table:table-cell table:number-columns-repeated="90"/>' + cell.format(1)
    far = [
        row.format(1, cell.format(1)),
        row.format(10**6, "<table:table-cell/>"),
        row.format(1, wide),
    ]
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["BK1000000"] = 1
    book.save(tmp_path / "a.xlsx")
    words = '<table:table-cell office:value-type="string" table:number-columns-repeated="99">'
    many = row.format(60, f"{words}<text:p>{'x' * 32_000}</text:p></table:table-cell>")
    for path in (
        tmp_path / "a.xlsx",
        ods(tmp_path / "b.ods", many),
        ods(tmp_path / "a.ods", "".join(far)),
    ):
        with pytest.raises(BrinellError, match="too many cells"):
            read_channels(Source(path=path))


def test_an_array_that_cannot_be_read_is_an_omission(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.tile(X, 40), fs=RATE, cube=np.ones((9, 20, 30)), acc=X)
    notes = notes_on(read(tmp_path / "a.npz"), omissions=True)
    assert "'cube' of 9 × 20 × 30" in notes
    assert "'acc' (short) was left out" in notes


def test_a_file_is_parsed_once_for_all_its_rows_and_not_after_a_change(tmp_path, monkeypatch):
    from brinell.io.formats import text

    parsed, read_text = [], text.read_text
    monkeypatch.setattr(text, "read_text", lambda stream: parsed.append(1) or read_text(stream))
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("\n".join(["t,x,y", *rows("{t},{x},{y}"), ""]))
    listed = [f"{name}.csv,{channel},{at}" for channel in "xy" for at in (0, 0.03) for name in "ab"]
    (tmp_path / "m.csv").write_text("\n".join(["path,channel,start_s", *listed]))
    np.testing.assert_allclose(load(tmp_path / "m.csv")[-1].samples, Y[300:], atol=1e-6)
    assert len(parsed) == 2
    first, *_, last, _ = find_sources([tmp_path / "m.csv"])
    read_channels(first)
    (tmp_path / "a.csv").write_text("\n".join(["t,x,y", *rows("{t},{x},{x}0"), ""]))
    np.testing.assert_allclose(read_channels(last)[0].samples, X[300:], atol=1e-6)


def test_a_word_among_json_values_is_a_missing_sample_or_is_quoted(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"fs": RATE, "x": [*X[:9], "n/a", *X[10:]], "y": [*Y]}))
    assert "Lost or missing: 1 of 600" in notes_on(read(path, channel="x"))
    path.write_text(path.read_text().replace("n/a", "loose"))
    with pytest.raises(BrinellError, match="loose"):
        read(path, channel="y")
