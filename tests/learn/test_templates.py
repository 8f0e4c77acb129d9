import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import signal

import brinell
from brinell import BrinellError, Recording
from brinell.learn.examples import Examples
from brinell.learn.templates.averaging import average
from brinell.learn.templates.export import read_whitening
from brinell.model.templates import TemplateClassifier


def machine(rpm=1480, seed=0, faults=("healthy", "outer", "inner"), **settings):
    settings = {"rate_hz": 12_000, "duration_s": 2} | settings
    return [brinell.simulate(fault, rpm=rpm, seed=seed, **settings) for fault in faults]


def accuracy(model, recordings, **options):
    return brinell.evaluate(model, recordings, **options).window_accuracy


def test_real_bearings_are_known_at_another_load_and_in_noise(data):
    trained = brinell.load(data / "cwru" / "load3.csv", stop_s=7)
    assert accuracy(brinell.train(trained), brinell.load(data / "cwru" / "load0.csv")) >= 0.98
    model = brinell.train(trained, window=2048)
    assert (model.card.method, model.card.window) == ("templates", 2048)
    assert accuracy(model, brinell.load(data / "cwru" / "load0.csv")) >= 0.99
    rest = brinell.load(data / "cwru" / "load3.csv", start_s=7)
    assert accuracy(model, rest, snr_db=-4) >= 0.99
    assert accuracy(model, rest, snr_db=-10) >= 0.9


def test_real_bearings_are_known_at_twice_the_speed(data):
    model = brinell.train(brinell.load(data / "hit" / "rpm600.csv"))
    assert model.card.window_s <= 0.5
    assert accuracy(model, brinell.load(data / "hit" / "rpm1200.csv")) >= 0.9


def test_modulation_alone_tells_classes_apart_at_another_speed():
    """Both are white noise. Only one has a second, faster swell."""
    rng, time_s = np.random.default_rng(0), np.arange(36_000) / 12_000

    def pair(shaft_hz):
        swells = {"once": (1,), "twice": (1, 3.3)}
        for label, orders in swells.items():
            swell = 1 + sum(0.45 * np.cos(2 * np.pi * shaft_hz * x * time_s) for x in orders)
            yield Recording(rng.normal(size=time_s.size) * swell / swell.std(), 12_000, label=label)

    assert accuracy(brinell.train(pair(30)), pair(48)) >= 0.85


def test_level_alone_tells_classes_apart_but_a_gain_does_not_outvote_the_spectrum():
    def sizes(seed):
        quiet, outer, _ = machine(seed=seed, duration_s=5)
        other = machine(seed=seed + 9, duration_s=5)[0]
        return [quiet, replace(other, samples=2 * other.samples, label="loud"), outer]

    model = brinell.train(sizes(0), window=2048)
    assert accuracy(model, sizes(1)) >= 0.9
    outer = sizes(1)[2]
    for gain in (0.01, 100):
        assert accuracy(model, [replace(outer, samples=gain * outer.samples)]) == 1


@pytest.mark.parametrize(("rate_hz", "duration_s"), [(2000, 4), (200_000, 0.1)])
def test_the_window_fits_the_rate_and_the_recordings(rate_hz, duration_s):
    def many(seeds):
        settings = {"rate_hz": rate_hz, "duration_s": duration_s, "severity": 3}
        return [
            x for seed in seeds for x in machine(seed=seed, faults=("healthy", "outer"), **settings)
        ]

    model = brinell.train(many(range(3)))
    assert model.card.window_s <= min(0.5, duration_s)
    assert accuracy(model, many(range(3, 6))) == 1


def test_fifty_classes():
    rng = np.random.default_rng(0)

    def resonances():
        for pair in list(combinations(np.geomspace(500, 5000, 11), 2))[:50]:
            excitation = rng.normal(size=4500)
            rings = (signal.lfilter(*signal.iirpeak(hz, 30, fs=12_000), excitation) for hz in pair)
            yield Recording(sum(rings) + 0.05 * excitation, 12_000, label=str(pair))

    assert accuracy(brinell.train(resonances()), resonances()) >= 0.98


def test_many_recordings_of_a_class_share_templates_with_their_like():
    """Twelve recordings at two levels: no template may average the two."""
    origins = np.repeat(np.arange(12), 4)
    windows = np.random.default_rng(0).standard_normal((48, 1024), dtype=np.float32)
    windows[origins % 2 == 1] *= 10
    reference = average(Examples(windows, np.zeros(48, int), origins), seed=0).reference
    levels = np.exp(reference.means[0, :, reference.features.level] / 2)
    assert len(levels) == 6
    assert set(np.round(np.log10(levels), 1)) == {0, 1}


def test_the_graph_gives_what_its_numpy_statement_gives():
    model = brinell.adapt(
        brinell.train(machine()), machine(seed=1, machine_seed=5, unbalance=60)[:1]
    ).model
    reference = model.matcher.reference
    assert reference.is_local.any()
    classifier = TemplateClassifier(reference, read_whitening(model.graph))
    windows = np.concatenate(
        [model.windows(x) for x in machine(seed=2) + machine(machine_seed=5, unbalance=60)]
    )
    features = reference.features.of(windows.astype(float))
    np.testing.assert_allclose(model.embed(windows), features, atol=2e-3)
    expected = classifier.probabilities(features)
    np.testing.assert_allclose(model.probabilities(windows), expected, atol=1e-3)


def test_unknown_is_no_class_name():
    healthy, outer, _ = machine()
    with pytest.raises(BrinellError, match="cannot be a class"):
        brinell.train([healthy, replace(outer, label="Unknown")])


def test_training_does_not_load_jax():
    script = (
        "import sys, brinell;"
        "brinell.train(brinell.simulate(x, duration_s=0.3) for x in ('healthy', 'outer'));"
        "sys.exit('jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
