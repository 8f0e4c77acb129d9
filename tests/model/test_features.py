import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from brinell import BrinellError
from brinell.model.features import Features
from brinell.model.graph import GraphBuilder
from brinell.model.runtime import Runtime

RATE_HZ = 25_600
FEATURES = Features.choose(12_288, RATE_HZ)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def swelling(repeat_hz):
    time_s = np.arange(FEATURES.window) / RATE_HZ
    swell = 1 + 0.8 * np.cos(2 * np.pi * repeat_hz * time_s)
    return FEATURES.measure(noise(8, FEATURES.window) * swell.astype(np.float32)).mean(axis=0)


def strongest_modulation_hz(values):
    modulation = values[FEATURES.modulation].reshape(3, -1).mean(axis=0)
    return FEATURES.repetitions[modulation.argmax()] * RATE_HZ


@pytest.mark.parametrize("size", [128, 1000, 2048, 3072, 24_576])
def test_the_spectrum_in_the_graph_is_numpys(size):
    graph, windows = GraphBuilder(size), noise(3, size)
    power = graph.power_spectrum(graph.input, size // 2)
    (found,) = Runtime.of(graph.finish({"power": (power, size // 2)})).run(windows, "power")
    expected = np.abs(np.fft.rfft(windows.astype(float)))[:, :-1] ** 2
    np.testing.assert_allclose(found, expected, atol=1e-4 * size)


def test_bands_follow_a_filters_response():
    numerator, denominator = signal.butter(2, [2000, 5000], "bandpass", fs=RATE_HZ)
    windows = signal.lfilter(numerator, denominator, noise(200, FEATURES.window))
    measured = np.exp(FEATURES.measure(windows.astype(np.float32))).mean(axis=0)
    _, response = signal.freqz(numerator, denominator, FEATURES.frequencies, fs=1)
    heard = np.abs(response) > 0.03
    np.testing.assert_allclose(
        measured[FEATURES.spectrum][heard], np.abs(response[heard]) ** 2, rtol=0.12
    )
    assert measured[FEATURES.level] == pytest.approx(windows.var(), rel=0.02)


def test_the_modulation_is_found_and_moves_with_the_speed():
    slow = swelling(70)
    assert strongest_modulation_hz(slow) == pytest.approx(70, rel=0.04)
    faster = FEATURES.at_speeds(slow[None], np.array([1.5]))[0, 0]
    assert strongest_modulation_hz(faster) == pytest.approx(105, rel=0.04)


@given(st.floats(-7, 7), st.floats(-100, 100))
def test_a_gain_moves_only_the_spectrum_and_the_level(decades, offset):
    window = noise(1, FEATURES.window)
    change = FEATURES.measure((window + offset) * np.float32(10**decades)) - FEATURES.measure(
        window
    )
    expected = np.zeros(FEATURES.size)
    expected[FEATURES.spectrum] = expected[FEATURES.level] = 2 * np.log(10) * decades
    np.testing.assert_allclose(change[0], expected, atol=0.02)


def test_silence_and_a_lone_click_stay_finite():
    windows = np.zeros((2, FEATURES.window), np.float32)
    windows[1, 5000] = 1e6
    assert np.isfinite(FEATURES.measure(windows)).all()


def test_a_tiny_window_is_refused():
    with pytest.raises(BrinellError, match="128 or more"):
        Features.choose(40, None)
