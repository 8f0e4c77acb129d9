import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import brinell
from brinell import Recording
from brinell.model.calibration import Calibration, fit_sharpness
from brinell.model.window_check import WindowCheck

RATE_HZ = 12_000
TIME_S = np.arange(3 * RATE_HZ) / RATE_HZ


def pump(label, seed):
    """A resonance at 1 kHz; "whistle" has one more, at 4 kHz."""
    rng = np.random.default_rng(seed)
    rings = [
        signal.lfilter(*signal.iirpeak(hz, 20, fs=RATE_HZ), rng.normal(size=TIME_S.size))
        for hz in (1000, 4000)
    ]
    samples = rings[0] + 0.3 * rings[1] * (label == "whistle") + rng.normal(0, 0.02, TIME_S.size)
    return Recording(samples, RATE_HZ, label=label)


@pytest.fixture(scope="module", params=["templates", "scnn"])
def model(request):
    return brinell.train([pump("calm", 0), pump("whistle", 1)], method=request.param)


def test_the_evidence_is_the_band_that_sets_the_class_apart(model):
    prediction = model.judge(pump("whistle", 2))
    assert prediction.verdict == "whistle"
    assert 0.7 < prediction.confidence < 1
    assert sum(prediction.probabilities.values()) == pytest.approx(1)
    strongest = json.loads(json.dumps(prediction.to_json()))["bands"][0]
    assert strongest["low_hz"] < 4000 < strongest["high_hz"]


def test_the_spectra_are_densities_as_scipy_gives_them(model):
    recording = pump("whistle", 2)
    spectra = model.judge(recording).spectra
    freqs_hz, density = signal.welch(recording.samples, RATE_HZ, nperseg=512)
    expected_db = 10 * np.log10(np.interp(spectra.freqs_hz, freqs_hz, density))
    assert spectra.typical_of == "whistle"
    assert np.median(np.abs(spectra.measured_db - expected_db)) < 0.6
    assert np.median(np.abs(spectra.typical_db - expected_db)) < 0.8


def test_noise_tones_and_another_machine_are_unknown(model):
    for samples in (
        np.random.default_rng(0).normal(0, 0.1, TIME_S.size),
        np.random.default_rng(1).normal(0, 0.1, model.card.window),
        np.sin(2 * np.pi * 1000 * TIME_S),
        brinell.simulate("outer", rate_hz=RATE_HZ).samples,
    ):
        prediction = model.judge(Recording(samples, RATE_HZ))
        assert (prediction.verdict, prediction.confidence) == ("unknown", 0)
        assert "nearest class" in prediction.reason


def test_unknown_says_where_the_recording_departs(model):
    calm = pump("calm", 3)
    hiss = signal.lfilter(
        *signal.butter(4, [2000, 3000], "bandpass", fs=RATE_HZ), calm.samples[::-1]
    )
    prediction = model.judge(replace(calm, samples=calm.samples + 100 * hiss))
    assert prediction.verdict == "unknown"
    assert 1600 < prediction.bands[0].low_hz < 3000


@pytest.mark.parametrize(("gain", "verdict"), [(1, "calm"), (8, "unknown")])
def test_at_another_gain_a_class_stands_only_if_it_is_the_nearest(gain, verdict):
    def faint(seed, gain=1):
        calm, whistle = pump("calm", seed), pump("whistle", seed)
        return replace(whistle, samples=gain * (0.6 * calm.samples + 0.4 * whistle.samples))

    model = brinell.train([pump("calm", 0), faint(1)])
    windows = model.windows(faint(2, gain))
    check = WindowCheck(model.matcher, model.card, model.probabilities)
    found = check(windows, model.measure(windows)[1][0], 0, explain=False)
    assert found.is_known == (verdict == "calm")
    assert ("looks more like 'whistle'" in found.reason) == (verdict == "unknown")


def test_a_class_that_is_white_noise_is_not_unknown():
    def pair(seed):
        noise = np.random.default_rng(seed).normal(size=(2, TIME_S.size))
        hum = noise[1] + np.sin(2 * np.pi * 700 * TIME_S)
        return [Recording(noise[0], RATE_HZ, label="hiss"), Recording(hum, RATE_HZ, label="hum")]

    model = brinell.train(pair(0))
    assert [model.judge(each).verdict for each in pair(1)] == ["hiss", "hum"]


def test_real_loads_are_known_and_other_rigs_and_classes_are_not(data):
    recordings = brinell.load(data / "cwru" / "load0.csv")
    model = brinell.train(each for each in recordings if each.label != "outer_021")
    for each in brinell.load(data / "cwru" / "load2.csv"):
        assert model.judge(each).verdict == each.label.replace("outer_021", "unknown")
    others = brinell.load(data / "hit" / "rpm900.csv")
    assert {model.judge(each).verdict for each in others} == {"unknown"}


@pytest.mark.parametrize(("right", "expected"), [(200, 201 / 202), (140, 0.7), (50, 0.25)])
def test_confidence_becomes_the_share_that_was_right(right, expected):
    labels = np.arange(200) % 4
    picks = np.where(np.arange(200) < right, labels, (labels + 1) % 4)
    pooled = np.eye(4)[picks] * 0.96 + 0.01
    confidence = Calibration(fit_sharpness(pooled, labels)).apply(pooled).max(axis=1)
    np.testing.assert_allclose(confidence, expected, atol=0.02)
