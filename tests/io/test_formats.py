"""One signal, saved by each format's own writer, and the public test files of the libraries."""

import gzip
import pickle
import struct
from pathlib import Path

import h5py
import nptdms
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
import pyuff
import scipy.io
import soundfile

from brinell.diagnosis.single import diagnose
from brinell.errors import BrinellError
from brinell.io.opening import open_table
from brinell.io.reading import read
from brinell.io.source import Source
from brinell.simulation.machine import simulate
from tests.io.channels import notes_on, read_channels

RATE = 12_000
SIGNAL = simulate("outer", rate_hz=RATE, duration_s=1).samples.astype(float)
SIGNAL /= 1.1 * np.abs(SIGNAL).max()
TIME = np.arange(SIGNAL.size) / RATE
NOISE = np.random.default_rng(0).normal(size=(3, 4000))


def save_hdf5(path):
    with h5py.File(path, "w") as file:
        file.attrs["sampling_rate"] = RATE
        file.create_dataset("run/accel", data=SIGNAL, compression="gzip").attrs["units"] = "g"


def save_mat73(path):
    """Laid out as MathWorks does: a 512-byte header, transposed arrays, text as 16-bit codes."""
    with h5py.File(path, "w", userblock_size=512) as file:
        unit = np.array([[ord("g")]], np.uint16)
        for name, value in {"gs": SIGNAL[None], "Fs": np.array([[RATE]]), "unit": unit}.items():
            stored = file.create_dataset(f"bearing/{name}", data=value)
            stored.attrs["MATLAB_class"] = np.bytes_("char" if name == "unit" else "double")
        inner = file.create_dataset("#refs#/a", data=np.ones((1, 3)))
        file.create_dataset("cell", data=[[inner.ref]], dtype=h5py.ref_dtype)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def uff_bytes(values, *, binary, step_s=1 / RATE, before_marker=b""):
    kind = f"    58b{1:6}{2:6}{11:12}{4 * len(values):12}" if binary else "    58"
    axes = [(17, "time", "s"), (12, "acc", "g"), (0, "NONE", "NONE"), (0, "NONE", "NONE")]
    header = [
        *("    -1", kind, "pump", "NONE", "18-Apr-16 13:49:58", "NONE", "NONE"),
        f"{1:5}{0:10}{0:5}{0:10} {'NONE':10}{0:10}{0:4} {'NONE':10}{0:10}{0:4}",
        f"{2:10}{len(values):10}{1:10}{0:13.5E}{step_s:13.5E}{0:13.5E}",
        *(f"{code:10}{0:5}{0:5}{0:5} {name:20} {unit:20}" for code, name, unit in axes),
    ]
    lines = ("".join(f"{v:13.5E}" for v in values[at : at + 6]) for at in range(0, len(values), 6))
    body = values.astype("<f4").tobytes() if binary else "\r\n".join([*lines, ""]).encode()
    return "\r\n".join([*header, ""]).encode() + body + before_marker + b"    -1\r\n"


def save_pyuff(path):
    function = pyuff.prepare_58(
        binary=0, func_type=1, rsp_node=1, rsp_dir=3, ref_node=0, ref_dir=0, data=SIGNAL, x=TIME,
        abscissa_spacing=1, abscissa_spec_data_type=17, ordinate_spec_data_type=12,
        orddenom_spec_data_type=0,
    )  # fmt: skip
    pyuff.UFF(str(path)).write_sets(function, "add")


def save_tdms(path, pieces=3):
    properties = {"wf_increment": 1 / RATE, "unit_string": "g"}
    with nptdms.TdmsWriter(path) as writer:
        for piece in np.split(SIGNAL, pieces):
            writer.write_segment([nptdms.ChannelObject("Log", "Dev1/ai0", piece, properties)])


def lvm_text(*, separator="\t", notes=(), segments=(("10:00:00", SIGNAL),)):
    name = {"\t": "Tab", ",": "Comma"}[separator]
    lines = ["LabVIEW Measurement|", f"Separator|{name}", "Decimal_Separator|.", "X_Columns|No"]
    lines += ["***End_of_Header***|"]
    for start, values in segments:
        lines += ["|", *notes, "Channels|1|", f"Samples|{len(values)}|", "Date|2024/03/01|"]
        lines += [f"Time|{start}|", "Y_Unit_Label|g|", "X_Dimension|Time|", "X0|0.0|"]
        lines += [f"Delta_X|{1 / RATE:.6E}|", "***End_of_Header***||", "X_Value|Accel|Comment"]
        lines += [f"|{value:.6f}" for value in values]
    return "\r\n".join([*lines, ""]).replace("|", separator)


def save_excel(path):
    book = openpyxl.Workbook()
    book.active.append(["Measured by", "J. Smith"])
    sheet = book.create_sheet("Data")
    for row in [["Pump 3"], [], ["Time", "Accel"], ["ms", "g"]]:
        sheet.append(row)
    for row in zip(TIME * 1000, SIGNAL, strict=True):
        sheet.append(row)
    book.save(path)


def save_parquet(path):
    stamps = np.datetime64("2024-03-01T10:00") + (TIME * 1e9).astype("m8[ns]")
    pyarrow.parquet.write_table(pa.table({"at": stamps, "accel_g": SIGNAL}), path)


def save_gzipped(save):
    def save_and_pack(path):
        save(path)
        path.write_bytes(gzip.compress(path.read_bytes(), 1))

    return save_and_pack


def save_sound(kind, subtype):
    return lambda path: soundfile.write(path, SIGNAL, RATE, subtype, format=kind)


def save_mat(**options):
    return lambda path: scipy.io.savemat(path, {"x": SIGNAL, "fs": float(RATE)}, **options)


def save_csv(path):
    np.savetxt(path, np.c_[TIME, SIGNAL], "%.6f", ",", header="time,x", comments="")


WRITERS = {
    "4.mat": save_mat(format="4"),
    "5.mat": save_mat(),
    "7.mat": save_mat(do_compression=True),
    "73.mat": save_mat73,
    "mat.gz": save_gzipped(save_mat()),
    "a.h5": save_hdf5,
    "a.npy": lambda path: np.save(path, np.c_[TIME, SIGNAL]),
    "a.npz": lambda path: np.savez_compressed(path, signal=SIGNAL, sample_rate=RATE),
    "16.wav": save_sound("WAV", "PCM_16"),
    "24.wav": save_sound("WAV", "PCM_24"),
    "float.wav": save_sound("WAV", "FLOAT"),
    "rf64.wav": save_sound("RF64", "PCM_32"),
    "a.flac": save_sound("FLAC", "PCM_24"),
    "sound.csv": save_sound("WAV", "PCM_16"),
    "a.uff": lambda path: path.write_bytes(uff_bytes(SIGNAL, binary=False)),
    "cr.uff": lambda path: path.write_bytes(uff_bytes(SIGNAL, binary=False).replace(b"\n", b"")),
    "spaces.uff": lambda p: p.write_bytes(uff_bytes(SIGNAL, binary=False).replace(b"\r", b"  ")),
    "a.unv": save_pyuff,
    "a.ufb": lambda path: path.write_bytes(uff_bytes(SIGNAL, binary=True)),
    "end.ufb": lambda path: path.write_bytes(uff_bytes(SIGNAL, binary=True, before_marker=b"\r\n")),
    "ends.ufb": lambda p: p.write_bytes(uff_bytes(SIGNAL, binary=True, before_marker=b"\r\n" * 3)),
    "a.tdms": save_tdms,
    "a.lvm": lambda path: path.write_text(lvm_text(), newline=""),
    "commas.lvm": lambda path: path.write_text(lvm_text(separator=","), newline=""),
    "notes.lvm": lambda path: path.write_text(lvm_text(notes=["Notes|Run 1,2|"]), newline=""),
    "edited.lvm": lambda path: path.write_text(lvm_text().replace("\r", " ").strip(), newline=""),
    "a.xlsx": save_excel,
    "a.parquet": save_parquet,
    "a.csv": save_csv,
    "no_extension": save_gzipped(save_csv),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rate_level_and_verdict(tmp_path, name):
    WRITERS[name](tmp_path / name)
    recording = read(tmp_path / name, rpm=1480, bearing="6205")
    assert recording.rate_hz == RATE
    assert recording.gaps == ()
    np.testing.assert_allclose(recording.samples, SIGNAL, atol=4e-5)
    assert recording.samples.std() == pytest.approx(SIGNAL.std(), rel=1e-4)
    assert diagnose(recording).verdict == "outer"


@pytest.mark.parametrize(
    "name", ["73.mat", "a.h5", "a.ufb", "a.tdms", "a.lvm", "a.xlsx", "a.parquet"]
)
def test_the_unit_comes_from_the_file(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert read(tmp_path / name).unit == "g"


@pytest.mark.parametrize(
    "name",
    ["5.mat", "7.mat", "73.mat", "mat.gz", "a.h5", "a.npy", "a.npz", "a.ufb", "a.uff", "a.parquet"],
)
def test_a_truncated_file_is_refused_as_such(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BrinellError, match=rf"{name}: .*cut short"):
        read(path)


@pytest.mark.parametrize("binary", [False, True])
def test_uff_sets_are_found_across_blocks(tmp_path, monkeypatch, binary):
    (tmp_path / "a.uff").write_bytes(b"".join(uff_bytes(x[:200], binary=binary) for x in NOISE))
    for block in range(90, 170):
        monkeypatch.setattr("brinell.io.formats.uff.BLOCK", block)
        found = [one.samples for one in channels_of(tmp_path / "a.uff").values()]
        np.testing.assert_allclose(found, NOISE[:, :200], rtol=1e-5)


def test_a_uff_may_give_the_time_of_each_value(tmp_path):
    pairs = uff_bytes(np.c_[TIME, SIGNAL].ravel(), binary=False)
    even, uneven = f"{2 * len(TIME):10}{1:10}", f"{len(TIME):10}{0:10}"
    (tmp_path / "a.uff").write_bytes(pairs.replace(even.encode(), uneven.encode()))
    recording = read(tmp_path / "a.uff")
    assert recording.rate_hz == RATE
    np.testing.assert_allclose(recording.samples, SIGNAL, rtol=1e-5)


def test_lvm_is_read_across_chunks_and_past_special_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("brinell.io.formats.text._CHUNK_BYTES", 211)
    special = ["***Start_Special***", "Channels|7", "1.5|2.5", "***End_Special***"]
    segments = [("10:00:00", SIGNAL[:500]), ("10:00:09", SIGNAL[500:900])]
    (tmp_path / "a.lvm").write_text(lvm_text(notes=special, segments=segments), newline="")
    recording = read(tmp_path / "a.lvm")
    assert recording.gaps == (500,)
    np.testing.assert_allclose(recording.samples, SIGNAL[:900], atol=1e-6)


def test_a_uff_with_values_missing_before_its_marker_is_refused(tmp_path):
    whole = uff_bytes(SIGNAL, binary=True)
    (tmp_path / "a.ufb").write_bytes(whole[:-408] + whole[-8:])
    with pytest.raises(BrinellError, match=r"cut short: 11\d+ of 12000"):
        read(tmp_path / "a.ufb")


def test_a_truncated_wav_gives_what_is_there_and_says_so(tmp_path):
    path = tmp_path / "a.wav"
    WRITERS["16.wav"](path)
    path.write_bytes(path.read_bytes()[: 44 + 2 * 6000])
    assert read(path).duration_s == 0.5
    assert "cut short" in notes_on(read(path), omissions=True)


def test_a_tdms_whose_logger_died_gives_what_was_written(tmp_path):
    path = tmp_path / "a.tdms"
    save_tdms(path)
    content = bytearray(path.read_bytes()[:-803])
    struct.pack_into("<q", content, content.rfind(b"TDSm") + 12, -1)  # The length was never set.
    path.write_bytes(content)
    np.testing.assert_allclose(read(path).samples, SIGNAL[:-101], atol=1e-7)
    assert "never closed" in notes_on(read(path), omissions=True)


@pytest.mark.parametrize(("second_start", "gaps"), [("10:00:00.5", ()), ("10:00:09", (6000,))])
def test_lvm_segments_are_joined_and_a_pause_is_a_gap(tmp_path, second_start, gaps):
    segments = [("10:00:00", SIGNAL[:6000]), (second_start, SIGNAL[6000:])]
    (tmp_path / "a.lvm").write_text(lvm_text(segments=segments), newline="")
    recording = read(tmp_path / "a.lvm")
    assert (recording.samples.size, recording.gaps) == (12_000, gaps)


@pytest.mark.parametrize("cut", [-3, -900, "in a header"])
def test_a_cut_lvm_says_so(tmp_path, cut):
    text = lvm_text(segments=[("10:00:00", SIGNAL[:600]), ("10:00:00.05", SIGNAL[600:1200])])
    (tmp_path / "a.lvm").write_text(text, newline="")
    assert not read(tmp_path / "a.lvm").notes
    cut = text.rindex("Delta_X") if cut == "in a header" else cut
    (tmp_path / "a.lvm").write_text(text[:cut], newline="")
    assert "cut short" in notes_on(read(tmp_path / "a.lvm"), omissions=True)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    trap = Trap(tmp_path / "sprung")
    (tmp_path / "a.lvm").write_text(lvm_text(), newline="")
    (tmp_path / "a.lvm.pkl").write_bytes(pickle.dumps(trap))
    np.save(tmp_path / "a.npy", np.array([trap]))
    np.savez(tmp_path / "a.npz", x=SIGNAL, fs=RATE, about=np.array([trap]))
    assert read(tmp_path / "a.lvm").rate_hz == read(tmp_path / "a.npz").rate_hz == RATE
    for name in ("a.npy", "a.lvm.pkl"):
        with pytest.raises(BrinellError, match="pickle"):
            read(tmp_path / name, rate_hz=RATE)
    assert not trap.path.exists()


def channels_of(path, **stated):
    return {one.channel: one for one in read_channels(Source(path=path, **stated))}


@pytest.mark.parametrize("matrix", [NOISE, NOISE.T])
def test_a_matrix_has_time_along_its_longer_side(tmp_path, matrix):
    scipy.io.savemat(tmp_path / "a.mat", {"gains": [1.0, 3, 2], "data": matrix, "Fs": RATE})
    assert list(channels_of(tmp_path / "a.mat")) == ["data.1", "data.2", "data.3"]
    np.testing.assert_allclose(read(tmp_path / "a.mat", channel=2).samples, NOISE[1], rtol=1e-6)


def test_unrelated_variables_before_the_signal_are_passed_over(tmp_path):
    unrelated = {"a": NOISE[0, :900], "b": np.eye(3), "c": "text", "d": np.array(["x", 1], object)}
    scipy.io.savemat(tmp_path / "a.mat", unrelated | {"z": SIGNAL, "header": {"dt": 1 / RATE}})
    recording = read(tmp_path / "a.mat")
    assert (recording.channel, recording.rate_hz) == ("z", RATE)


def test_pulse_times_are_no_vibration_and_give_the_speed_when_named(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"tach": np.arange(0, 1, 0.02), "v": SIGNAL, "fs": RATE})
    assert (read(tmp_path / "a.mat").channel, read(tmp_path / "a.mat").rpm) == ("v", None)
    recording = read(tmp_path / "a.mat", tach="tach", pulses_per_turn=2)
    assert recording.rpm == pytest.approx(1500)
    np.testing.assert_allclose(recording.turn_times_s, np.arange(25) / 25, atol=1e-9)


def test_a_shaft_rate_is_never_taken_for_the_sample_rate(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"bearing": {"rate": 25, "gs": SIGNAL, "sr": RATE}})
    recording = read(tmp_path / "a.mat")
    assert (recording.channel, recording.rate_hz, recording.rpm) == ("bearing.gs", RATE, 1500)
    scipy.io.savemat(tmp_path / "b.mat", {"bearing": {"rate": 25, "gs": SIGNAL}})
    with pytest.raises(BrinellError, match="sample rate"):
        read(tmp_path / "b.mat")


def test_each_record_in_a_file_gets_its_own_speed(tmp_path):
    records = {"X098_DE_time": NOISE[0], "X098RPM": 1772, "X099_DE_time": NOISE[1], "X099RPM": 1750}
    scipy.io.savemat(tmp_path / "a.mat", records)
    found = channels_of(tmp_path / "a.mat", rate_hz=RATE)
    assert {name: one.rpm for name, one in found.items()} == {
        "X098_DE_time": 1772,
        "X099_DE_time": 1750,
    }


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("is_transposed", [False, True])
def test_a_long_npy_is_read_in_pieces_to_the_same_values(tmp_path, order, is_transposed):
    values = np.random.default_rng(1).integers(-900, 900, (2, 2_200_000), np.int16)
    np.save(tmp_path / "a.npy", np.asarray(values.T if is_transposed else values, order=order))
    assert np.array_equal(read(tmp_path / "a.npy", rate_hz=RATE, channel=2).samples, values[1])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!DOCTYPE html>\n<html><title>404</title></html>", "web page"),
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (bytes(range(256)) * 9, "no format"),
        (b"Dear Ann,\nhere is the pump.\n", "no table of numbers"),
    ],
)
def test_a_file_that_is_no_recording_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(BrinellError, match=cause):
        read(tmp_path / "a.mat", rate_hz=RATE)


# The first channel's rate, length, unit and first value, as they stand in each file.
PUBLIC = {
    "lvm/long_single_header_multi_ch.lvm": (1024, 16_384, "g", 0.052530),
    "lvm/multi_time_column.lvm": (51_200, 3, "V", -0.035229),
    "lvm/no_decimal_separator.lvm": (4000, 4, "g", -0.008807),
    "lvm/short.lvm": (25_600, 10, "m/s²", 1.204792),
    "lvm/short_new_line_end.lvm": (25_600, 10, "m/s²", 1.204792),
    "lvm/with_comments.lvm": "no vibration",
    "lvm/with_empty_fields.lvm": (1000, 7, None, -0.011923),
    "tdms/Digital_Input.tdms": "digital lines",
    "tdms/big_endian.tdms": (1000, 3500, None, 0),
    "tdms/raw1.tdms": (50_000, 2000, "V", -0.18402661),
    "tdms/raw_timestamps.tdms": (1000, 128, None, 0),
    "uff/Sample_UFF58_ascii.uff": (65_536, 79_292, "Pa", -1.47553e-02),
    "uff/Sample_UFF58b_bin.uff": (65_536, 79_292, "Pa", -1.47553e-02),
    "uff/TestLab 161 164 18 15 82.uff": "geometry",
    "uff/binary8byte.uff": (100, 250, "g", 0),
    "uff/non_ascii_header.uff": "response functions",
    "uff/time-history-not-all-columns-filled.uff": (20_000, 13, "m/s²", -3.81956),
}


@pytest.mark.parametrize(("name", "expected"), PUBLIC.items())
def test_public_files_load_right_or_are_refused_with_their_cause(data, name, expected):
    source = Source(path=data / "formats" / name)
    if isinstance(expected, str):
        with pytest.raises(BrinellError, match=expected):
            read_channels(source)
    else:
        first = read_channels(source)[0]
        assert (first.rate_hz, first.samples.size, first.unit) == expected[:3]
        assert first.samples[0] == pytest.approx(expected[3], abs=1e-6)


def test_a_struct_array_names_its_channels_and_keeps_their_units_apart(tmp_path):
    channels = np.zeros(3, [("Name", "O"), ("Data", "O"), ("Unit", "O")])
    channels[:] = [("force", SIGNAL, ""), ("vib", SIGNAL, "g"), ("shaft", np.full(99, 900), "rpm")]
    scipy.io.savemat(tmp_path / "a.mat", {"Y": channels, "X": {"Data": TIME}})
    recording = read(tmp_path / "a.mat")
    assert (recording.channel, recording.unit, recording.rpm) == ("Y.vib.Data", "g", 900)


def test_groups_keep_their_own_time_and_a_stored_spectrum_is_passed_over(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"a/acc": SIGNAL, "a/time": TIME, "b/acc": SIGNAL, "b/time": 2e3 * TIME})
        file.update({"freq": np.arange(6001) / 2, "level": np.abs(np.fft.rfft(SIGNAL))})
        file["b/time"].attrs["units"] = "ms"
    rates_hz = {name: one.rate_hz for name, one in channels_of(tmp_path / "a.h5").items()}
    assert rates_hz == {"a.acc": RATE, "b.acc": RATE / 2}


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_long_mat_is_read_in_pieces_to_the_same_values(tmp_path, monkeypatch, is_compressed):
    monkeypatch.setattr("brinell.io.formats.variables.LONG", 5000)
    variables = {"rows": NOISE, "fs": RATE, "columns": NOISE.T.astype("f4"), "short": NOISE[2]}
    scipy.io.savemat(tmp_path / "a.mat", variables, do_compression=is_compressed)
    for channel in ("rows.3", "columns.3", "short", 7):
        np.testing.assert_allclose(
            read(tmp_path / "a.mat", channel=channel).samples, NOISE[2], 1e-6
        )


def vectors_in(value):
    if isinstance(value, dict | list) or getattr(value, "dtype", None) == np.dtype(object):
        items = value.values() if isinstance(value, dict) else value
        return [vector for item in items for vector in vectors_in(item)]
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf" or value.size < 2:
        return []
    return np.atleast_2d(value if value.shape[0] < value.shape[-1] else value.T).tolist()


def test_files_written_by_matlab_hold_what_scipy_finds_in_them():
    """Versions 5 to 7 in both byte orders, with cells and nested structs."""
    folder = Path(scipy.io.matlab.__file__).parent / "tests/data"
    kinds = ("double", "matrix", "multi", "cell", "cellnest", "structarr", "structnest", "string")
    samples = [path for kind in kinds for path in folder.glob(f"test{kind}_[5-7].*.mat")]
    if not samples:
        pytest.skip("this SciPy was built without its sample files")
    for path in samples:
        expected = scipy.io.loadmat(path, simplify_cells=True)
        with open_table(path) as table:
            assert [column.values[:].tolist() for column in table.columns] == vectors_in(expected)


def test_a_whole_lvm_file_needs_no_last_line_end(tmp_path):
    text = lvm_text(segments=[("10:00:00", SIGNAL[:300])])
    (tmp_path / "a.lvm").write_text(text.rstrip("\r\n"), newline="")
    recording = read(tmp_path / "a.lvm")
    assert (recording.samples.size, recording.notes) == (300, ())
