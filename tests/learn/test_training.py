from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import brinell
from brinell import BrinellError, Recording
from brinell.signal.windows import cut_windows

METHODS = pytest.mark.parametrize("method", ["templates", "scnn", "wfk-cnn"])


def noise(seed, duration_s, label=None, rate_hz=12_000):
    """White noise of one spectral density, whatever the rate."""
    samples = np.random.default_rng(seed).standard_normal(int(duration_s * rate_hz))
    return Recording(samples * np.sqrt(rate_hz / 12_000), rate_hz, label=label)


def machines(seed=0, duration_s=3, **settings):
    return [
        brinell.simulate(fault, rate_hz=12_000, duration_s=duration_s, seed=seed, **settings)
        for fault in ("healthy", "outer")
    ]


def share_given(model, label, recording):
    """By probability: a network that has rightly learned nothing breaks every tie one way."""
    return model.probabilities(model.windows(recording))[:, model.card.classes.index(label)].mean()


@METHODS
def test_noise_scores_chance_and_neither_length_nor_rate_is_a_cue(method):
    model = brinell.train([noise(1, 40, "long", 48_000), noise(2, 8, "short")], method=method)
    assert model.card.rate_hz == 12_000
    assert model.card.validation.held_out == "time"
    assert model.card.validation.accuracy == pytest.approx(0.5, abs=0.25)
    resampled, native = (
        share_given(model, "long", noise(3, 60, rate_hz=hz)) for hz in (48_000, 12_000)
    )
    assert resampled == pytest.approx(native, abs=0.12)
    assert 0.3 < native < 0.7


@pytest.mark.parametrize("method", ["templates", "scnn"])
def test_a_seed_gives_one_model(method):
    first, again = (brinell.train(machines(), method=method, seed=1).content for _ in range(2))
    assert first == again


def test_another_seed_gives_another_network():
    first, other = (brinell.train(machines(), method="scnn", seed=seed).graph for seed in (1, 2))
    assert first != other


@pytest.mark.parametrize("method", ["scnn", "wfk-cnn"])
def test_the_published_networks_learn_real_bearings(data, method):
    manifest = data / "cwru" / "load2.csv"
    model = brinell.train(brinell.load(manifest, stop_s=7), method=method)
    rest = brinell.evaluate(model, brinell.load(manifest, start_s=7))
    assert rest.window_accuracy >= 0.995
    assert not rest.overlapping
    assert len(brinell.evaluate(model, brinell.load(manifest, start_s=6)).overlapping) == 10
    other_load = brinell.evaluate(model, brinell.load(data / "cwru" / "load1.csv"))
    assert other_load.recording_accuracy >= 0.9


def test_known_units_are_converted_and_an_unknown_one_is_no_error():
    healthy, outer = machines()
    in_si = replace(outer, samples=outer.samples * 9.80665, unit="M/S^2")
    model = brinell.train([healthy, in_si])
    assert model.card.unit == "g"
    np.testing.assert_allclose(model.windows(in_si), model.windows(outer), rtol=1e-5)
    np.testing.assert_array_equal(model.windows(replace(outer, unit="?")), model.windows(outer))
    with pytest.raises(BrinellError, match="velocity"):
        model.windows(replace(outer, unit="mm/s"))


def test_labels_that_differ_by_case_are_one_class():
    again = [replace(each, label=f" {each.label.upper()}") for each in machines(seed=1)]
    model = brinell.train(machines() + again)
    assert model.card.classes == ("healthy", "outer")
    assert model.card.validation.held_out == "recordings"
    assert brinell.evaluate(model, again).untrained == ()


def test_a_loggers_marker_changes_neither_the_model_nor_its_score():
    def marked(recording):
        samples = recording.samples.copy()
        samples[5000] = -9999
        return replace(recording, samples=samples)

    tests = [*machines(seed=1), noise(0, 3, "healthy")]
    clean, soiled = (
        brinell.evaluate(brinell.train(map(change, machines())), map(change, tests)).predictions
        for change in (lambda recording: recording, marked)
    )
    assert [each.verdict for each in soiled] == ["healthy", "outer", "unknown"]
    assert [x.novelty for x in soiled] == pytest.approx([x.novelty for x in clean], abs=0.02)


def test_no_window_spans_a_gap():
    model = brinell.train(machines())
    windows = model.windows(Recording(np.arange(18_000), 12_000, gaps=(6000, 8000)))
    assert windows[:, 0].tolist() == [0, 8000, 12_096]


@pytest.mark.parametrize("method", ["templates", "scnn"])
def test_the_classifier_works_in_cross_val_score(method):
    windows = [cut_windows(each.samples, 2048) for each in machines()]
    labels = np.repeat(["healthy", "outer"], len(windows[0]))
    classifier = brinell.WindowClassifier(method)
    assert cross_val_score(classifier, np.concatenate(windows), labels, cv=2).min() > 0.9
