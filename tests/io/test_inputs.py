"""Manifests and folders."""

import pickle
from datetime import datetime

import numpy as np
import openpyxl
import pytest

from brinell.errors import BrinellError
from brinell.io.inputs.sources import find_sources
from brinell.io.reading import load, read, read_one
from tests.io.channels import read_channels

X = np.random.default_rng(0).normal(size=3000)
CLEAN = """path,label,rate_hz,rpm,point,time
runs/a.npy,healthy,12000,1772.5,Süd,2024-03-04T14:05:00
runs/b.npy,outer race,48000,1797,Süd,2024-03-25T14:05:00
runs/c.npy,healthy,48000,900,Süd,2024-03-26T09:00:00
"""


def summary(sources):
    return [(s.path, s.label, s.rate_hz, s.rpm, s.point, s.time, s.problem) for s in sources]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in "abc":
        np.save(tmp_path / "runs" / f"{name}.npy", X)
    return tmp_path


@pytest.fixture
def listed(folder):
    def find(text, encoding="utf-8", **stated):
        (folder / "list.dat").write_bytes(text.encode(encoding))
        return find_sources([folder / "list.dat"], stated=stated)

    return find


def expected(folder):
    return [
        (folder / "runs/a.npy", "healthy", 12000, 1772.5, "Süd", datetime(2024, 3, 4, 14, 5), None),
        (
            folder / "runs/b.npy",
            "outer race",
            48000,
            1797,
            "Süd",
            datetime(2024, 3, 25, 14, 5),
            None,
        ),
        (folder / "runs/c.npy", "healthy", 48000, 900, "Süd", datetime(2024, 3, 26, 9), None),
    ]


GERMAN = """Messungen 2024;;;;;;
;;;;;;
 Path ;LABEL;Sample Rate (Hz);RPM;Point;Date;Time
Runs\\A.npy;healthy;12.000;1.772,5;Süd;04.03.2024;14:05
;;;;;;
runs\\b.npy;outer  race;48 kHz;1.797;Süd;25.03.2024;14:05
runs\\c.npy; Healthy ;48000,0;900 U/min;SÜD;26.03.24;09:00
"""
AMERICAN = """"time","file","label","rate_hz","rpm","point","notes"
3/4/2024 2:05 PM,./runs/a.npy,healthy,"12,000","1,772.50",Süd,"loud,
""very"" loud"
3/25/2024 2:05 PM,runs/b.npy,outer race,4.80E+04,"1,797",Süd
"Mar 26, 2024 9:00 AM",runs/c.npy,healthy,48000,15 Hz,Süd,,,
,,,,,
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [CLEAN, CLEAN.replace(",", "\t"), GERMAN, AMERICAN], ids=range(4))
def test_a_manifest_as_people_save_it(folder, listed, text, encoding):
    assert summary(listed(text.replace("\n", "\r\n"), encoding)) == expected(folder)


def test_a_manifest_in_a_workbook(folder):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    sheet.append(["path", "label", "rate_hz", "rpm", "point", "time"])
    for path, *facts, _ in expected(folder):
        sheet.append([str(path), *facts])
    book.save(folder / "list.xlsx")
    assert summary(find_sources([folder / "list.xlsx"])) == expected(folder)


def test_dates_that_could_be_either_way_round_are_refused(listed):
    (source,) = listed("path,time\nruns/a.npy,04/03/2024 10:00\n")
    with pytest.raises(BrinellError, match=r"line 2.*04/03/2024.*day or the month"):
        read_one(source)


def test_a_bad_row_fails_alone_and_only_when_read(listed):
    good, bad, absent = listed("path,rate_hz\nruns/a.npy,8000\nruns/b.npy,fast\nnone.npy,8000\n")
    assert read_one(pickle.loads(pickle.dumps(good))).rate_hz == 8000
    with pytest.raises(BrinellError, match=r"list.dat, line 3.*rate_hz.*'fast'"):
        read_one(bad)
    with pytest.raises(BrinellError, match=r"none.npy: there is no such file"):
        read_one(absent)


def test_options_beat_the_manifest(listed):
    (source,) = listed(
        "path,rpm,bpfo,rig\nruns/a.npy,9,bad,A\n", rpm_range="900-1500", bearing=6205
    )
    assert (source.rpm, source.rpm_range, source.extra) == (None, (900, 1500), {"rig": "A"})
    assert source.bearing.bpfo == pytest.approx(3.585, abs=0.01)


def test_a_stretch_of_a_recording(listed):
    first, rest, beyond = listed(
        "path,start_s,stop_s\nruns/a.npy,,1\nruns/a.npy,1,99\nruns/a.npy,7,\n", rate_hz=1000
    )
    assert np.array_equal(np.r_[read_one(first).samples, read_one(rest).samples], X.astype("f4"))
    with pytest.raises(BrinellError, match="lasts 3 s"):
        read_one(beyond)


def test_a_manifest_may_name_the_users_own_bearings(folder, listed):
    (folder / "own.csv").write_text(
        "Bearing;Balls;Ball diameter (mm);Pitch diameter (mm)\nP7;10;8;40"
    )
    (source,) = listed("path,bearing\nruns/a.npy,p7\n", catalogue=folder / "own.csv")
    assert source.bearing.bpfo == pytest.approx(4)


def test_a_recording_with_a_path_among_its_titles_is_no_manifest(tmp_path):
    np.savetxt(
        tmp_path / "a.csv", np.c_[X, X], "%.3f", ",", header="Path,C:\\logs\nx,y", comments=""
    )
    assert read(tmp_path / "a.csv", rate_hz=8000, channel="y").samples.size == X.size


def test_clutter_in_a_folder_is_passed_over_but_a_broken_recording_is_not(folder):
    clutter = {
        ".DS_Store": "\0\0\0\1Bud1",
        "Thumbs.db": "\0",
        "README": "3 runs",
        "notes.txt": "Pump 3 was greased on day 2.\n",
        "report.html": "<html>",
        "~$list.xlsx": "",
        "results.csv": "path,verdict\nruns/a.npy,outer\nruns/a.npy,outer\n",
        "register.csv": "point,rpm\npump,1480\nfan,990\n",
        "runs/._a.npy": "\0",
    }
    for name, content in (clutter | {"failed.mat": "<html>404", "empty.csv": ""}).items():
        (folder / name).write_text(content)
    np.savetxt(folder / "2004.02.12.10.32.39", X)
    found = [source.path.name for source in find_sources([folder])]
    assert found == ["2004.02.12.10.32.39", "empty.csv", "failed.mat", "a.npy", "b.npy", "c.npy"]
    assert read(folder / found[0], rate_hz=20_480).time == datetime(2004, 2, 12, 10, 32, 39)


def test_a_folder_with_its_manifest_counts_nothing_twice(folder):
    for name in ("manifest.csv", "manifest - Copy.csv"):
        (folder / name).write_text(CLEAN, encoding="utf-8")
    assert summary(find_sources([folder])) == expected(folder)
    assert summary(find_sources([folder / "**" / "*.*"])) == expected(folder)


def test_subfolders_name_the_classes(tmp_path):
    for name in ("one/Outer/10.npy", "one/Outer/2.npy", "one/good/day1/1.npy", "two/outer/1.npy"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / name, X)
    found = load(tmp_path / "one", tmp_path / "two", rate_hz=8000)
    labels = [(one.label, one.path.stem) for one in found]
    assert labels == [("good", "1"), ("Outer", "2"), ("Outer", "10"), ("Outer", "1")]


def test_an_empty_folder_and_an_unknown_keyword_are_named(tmp_path):
    with pytest.raises(BrinellError, match="no recordings were found"):
        load(tmp_path)
    with pytest.raises(BrinellError, match="Unknown fact 'hertz'"):
        load(tmp_path, hertz=3)


@pytest.mark.parametrize(
    ("name", "rows"),
    [("known_faults.csv", 171), ("ims/manifest.csv", 504), ("femto/manifest.csv", 386)],
)
def test_the_public_manifests_load(data, name, rows):
    sources = find_sources([data / name])
    assert len(sources) == rows
    for source in sources[::7]:
        recording = read_one(source)
        assert (recording.rate_hz, recording.gaps) == (source.rate_hz, ())


@pytest.mark.parametrize(
    ("name", "stated", "channels", "rate_hz", "rpm", "first"),
    [
        ("femto/Bearing1_1/acc_00001.csv.gz", {}, "5 6", 25_600, None, 0.552),
        ("femto/Bearing1_4/acc_00001.csv.gz", {}, "5 6", 25_600, None, 0.065),
        ("adi/1800_GoB_BS_BaLo_WA_00lb.Wfm.csv.gz", {}, "2 3 4", 20_000, None, 0.8726638),
        ("ims/2004.02.12.10.32.39.gz", {"rate_hz": 20_480}, "1 2 3 4", 20_480, None, -0.049),
        ("mfpt/OuterRaceFault_vload_1.mat", {}, "bearing.gs", 48_828, 1500, None),
        ("cwru/106.mat", {"rate_hz": 12_000}, "X106_DE_time", 12_000, 1772, None),
    ],
)
def test_public_recordings_load_without_a_manifest(
    data, name, stated, channels, rate_hz, rpm, first
):
    found = read_channels(find_sources([data / name], stated=stated)[0])
    assert [(one.channel, one.rate_hz, one.rpm) for one in found] == [
        (channel, rate_hz, rpm) for channel in channels.split()
    ]
    assert first is None or found[0].samples[0] == pytest.approx(first)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("path", "recording"), "needs a 'path' column"),
        (CLEAN.replace("point", "RPM"), "two columns for 'rpm'"),
        (CLEAN.replace("runs/a.npy", ""), "line 2: The path is empty"),
        (CLEAN.partition("\n")[0], "lists no recordings"),
    ],
)
def test_a_faulty_manifest_is_told_so(listed, text, message):
    with pytest.raises(BrinellError, match=message):
        read_one(listed(text)[0])


def test_brackets_in_a_wildcard_are_part_of_the_name(folder):
    (folder / "runs").rename(folder / "Pump [3]")
    assert [one.path.stem for one in find_sources([folder / "Pump [3]" / "?.npy"])] == list("abc")


@pytest.mark.parametrize(
    "row", [f"a.wav,{'x' * 2000},6205,", "a.wav,outer,6205,0", "a.wav,outer,6205,3,585"]
)
def test_a_row_with_an_impossible_cell_fails_alone(tmp_path, row):
    (tmp_path / "m.csv").write_text(f"path,label,bearing,bpfo\n{row}\nb.wav,outer,6205,\n")
    assert [bool(one.problem) for one in find_sources([tmp_path / "m.csv"])] == [True, False]
