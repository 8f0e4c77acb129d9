"""A unit in a header reaches its column, or else the time column's unit is asked for."""

import numpy as np
import pytest

from brinell.errors import BrinellError
from brinell.io.reading import read
from brinell.io.source import Source
from tests.io.channels import notes_on, read_channels

RATE = 1_000_000  # In ms, read as seconds, this gives a likely 1000 Hz.
X = np.random.default_rng(0).normal(size=600).round(4)


@pytest.fixture
def headed(tmp_path):
    def save(header, style="{ms:.4f},{x}", rate_hz=RATE):
        rows = (style.format(n=n, ms=1e3 * n / rate_hz, x=x) for n, x in enumerate(X))
        (tmp_path / "a.csv").write_text("\n".join([header, *rows, ""]), newline="")
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize(
    ("header", "more"),
    [
        ('"Time\n(ms)","A\r\n(g)"', ""),
        ('Time,A\n"ms\n",g', ""),
        ('Time,A\n"ms\nsince the trigger",g', ""),
        ("Time,A,B\nms,g", ",0"),
        ("Time,A,B,C,D\nms,g,,,", ",0,0,0"),
        ("Time,A,Remarks\nms,g,checked", ",ok"),
        ("Time,A,Speed\nms,g,1/min", ",900"),
        ("Time (ms),A (g),Event,Remarks", ""),
        ("Unit,ms,g\nTime,A", ""),
        ("Time (ms),A (g)\nFs,1000000", ""),
        ("ms,g\nTime,A", ""),
        ("Logger,CR6\nTime,A\nms,g\nSmp,Smp", ""),
        ("Time,A\n(ms),(g)\n----,---", ""),
    ],
)
def test_units_reach_their_columns(headed, header, more):
    recording = read(headed(header, "{ms:.4f},{x}" + more), channel="A")
    assert (recording.rate_hz, recording.unit, recording.notes) == (RATE, "g", ())
    assert recording.rpm == (900 if "Speed" in header else None)
    np.testing.assert_allclose(recording.samples, X, atol=1e-6)


@pytest.mark.parametrize(
    "header",
    [f"Time,A\n{'ms,g'[:at]}\n{'ms,g'[at:]}" for at in range(4)]
    + ["Time,\nA\nms,g", "t\n(ms),A (g)", "t (ms)\n,A (g)", "t (ms),\nA (g)", "t (ms),A\n(g)"],
)
def test_no_line_break_in_a_header_changes_the_rate(headed, header):
    try:
        assert read(headed(header)).rate_hz == RATE
    except BrinellError as error:
        assert "fits no column" in str(error)
        assert "fits no column" in notes_on(read(headed(header), rate_hz=RATE))


@pytest.mark.parametrize("title", ["Pump 3,motor,DE,", "Contact us for help", "Logger MS-200"])
def test_names_and_titles_may_look_like_units(headed, title):
    path = headed(f"{title}\ntime,V,H,A", "{ms:.4f},{x},{x},{x}")
    found = [(one.channel, one.rate_hz, one.unit) for one in read_channels(Source(path=path))]
    assert found == [(name, 1000, None) for name in "VHA"]


@pytest.mark.parametrize(
    "titles", ["Fs,1000\nComment,", "Temperature,41\nFs,1000", "Fs,1000\nDelay,5,ms\nA,B"]
)
def test_an_unknown_setting_names_no_column(headed, titles):
    found = read_channels(Source(path=headed(titles, "{x},{x}")))
    assert [(one.rate_hz, one.notes) for one in found] == [(1000, ())] * 2


def test_a_clock_that_counts_steps_is_asked_about(headed):
    with pytest.raises(BrinellError, match="cannot be told"):
        read(headed("Time (x10 us),A", "{n}0,{x}"))


def test_numbers_among_the_settings_are_no_samples(headed):
    titles = '"TraceName","A"\n"Fs",1000.0\n"HOffset",-0.3\n"Gain",1.0\n"VUnit","g"\n"Size",600'
    recording = read(headed(titles, ",{x}"))
    assert (recording.rate_hz, recording.unit) == (1000, "g")
    np.testing.assert_allclose(recording.samples, X, atol=1e-6)


def test_a_rate_too_low_for_any_sensor_is_doubted(headed):
    recording = read(headed("Time (s),A", rate_hz=25_600))
    assert "only 25.6 Hz" in notes_on(recording)
    assert "state 25600 Hz" in notes_on(recording)


@pytest.mark.parametrize(
    "titles",
    [
        "Fs,25600,RPM,900",
        "Sample rate:,25.6,kS/s\nRPM,900,900",
        ";SampleRate, 25600,Hz\n;Speed, 900,rpm",
        "dt:\n0.000039\nDate: 14-Mar-24 10:05:00   RPM= 900.",
        "Sample Rate: 25600 Hz. Sample values on linear scale.\nrpm 900",
    ],
)
def test_settings_are_found_after_beside_and_below_their_names(headed, titles):
    recording = read(headed(f"{titles}\nA,B", "{x},0"), channel="A")
    assert (recording.rate_hz, recording.rpm) == (25_600, 900)


def test_a_remark_over_two_lines_costs_no_sample(headed):
    path = headed("t (ms),A,Remark", "{ms:.4f},{x},")
    text = path.read_text()
    for x in X[[0, 300]]:
        text = text.replace(f",{x},\n", f',{x},"belt\nslips"\n')
    path.write_text(text)
    np.testing.assert_allclose(read(path).samples, X, atol=1e-6)


@pytest.mark.parametrize("spoilt", ["", "#DIV/0!"])
def test_a_spoilt_first_row_costs_no_header(headed, spoilt):
    header = f"timestamp,sensor,value,unit\n10:04:59.999,DE,{spoilt},g"
    recording = read(headed(header, "10:05:00.{n:03},DE,{x},g"))
    assert (recording.channel, recording.unit, recording.samples.size) == ("value", "g", X.size)


def test_values_that_were_not_read_are_an_omission(headed):
    labelled = read(headed("", "10:05:00.{n:03} -> {x},{x}"), rate_hz=RATE)
    assert "Column 1 was left out" in notes_on(labelled, omissions=True)
    path = headed("t (ms),A")
    path.write_text(path.read_text() + "0.7,#REF!\n" * 200)
    assert "last 200 lines, from '0.7,#REF!' on" in notes_on(read(path), omissions=True)
