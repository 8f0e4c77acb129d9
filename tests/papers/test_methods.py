"""The inputs and the baselines, against formulas and other libraries."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
from sklearn.svm import SVC

from brinell import simulate
from brinell.learn.examples import Examples
from brinell.learn.networks.front_end import FrontEnd
from brinell.learn.networks.layers import initial_weights
from brinell.learn.networks.network import Dense, Network
from brinell.papers.learners import pretrain
from brinell.papers.preprocessing import Preprocessor
from brinell.papers.recipes import RECIPES, SCNN_STEPS, WFK_STEPS
from brinell.signal.windows import cut_windows

WINDOWS = (0.9 + np.random.default_rng(0).standard_normal((40, 2048)) / 5).astype(np.float32)


def examples(seed):
    signals = [
        simulate(fault, rate_hz=12_000, severity=4, seed=seed).samples
        for fault in ("healthy", "outer")
    ]
    windows = np.concatenate([cut_windows(each, 2048, hop=101) for each in signals])
    labels = np.repeat([0, 1], len(windows) // 2)
    return Examples(windows, labels, labels, 12_000)


@pytest.mark.parametrize(("steps", "spectrum"), [(SCNN_STEPS, True), (WFK_STEPS, False)])
def test_the_tables_use_the_inputs_that_models_are_shipped_with(steps, spectrum):
    shipped = FrontEnd(2048, 1 / float(WINDOWS.std(axis=1).mean()), spectrum).apply(WINDOWS)
    np.testing.assert_allclose(Preprocessor(steps)(WINDOWS), shipped, atol=1.1e-3)


def test_the_squared_envelope_matches_scipy():
    centred = WINDOWS - WINDOWS.mean(axis=1, keepdims=True)
    expected = np.abs(scipy.signal.hilbert(centred)) ** 2
    np.testing.assert_allclose(Preprocessor(("squared envelope",))(WINDOWS), expected, atol=0.03)


def test_scales_come_from_the_training_set_alone():
    preprocess = Preprocessor(("standardize bins",))
    np.testing.assert_allclose(preprocess(WINDOWS + 1).mean(axis=0), 0, atol=1e-4)
    assert preprocess(WINDOWS).mean() == pytest.approx(-5, abs=0.2)


def test_emd_shares_out_the_energy_of_two_tones():
    time = np.arange(512, dtype=np.float32)
    (features,) = Preprocessor(("EMD",))((np.sin(time / 2) + 2 * np.sin(time / 15))[None])
    np.testing.assert_allclose(features[:2], [0.2, 0.8], atol=0.05)


def test_the_svm_answers_as_libsvms_own_kernel_does():
    learner, labels = RECIPES["fft-svm"].learner, np.arange(40) % 3
    preprocess, fresh = Preprocessor(learner.steps), WINDOWS + np.roll(WINDOWS, 1, axis=0)
    expected = SVC(C=learner.penalty).fit(preprocess(WINDOWS), labels).predict(preprocess(fresh))
    assert len(set(expected)) > 1
    assert learner.fit(Examples(WINDOWS, labels, labels), 0)(fresh).tolist() == expected.tolist()


def test_pretraining_fits_each_hidden_layer_to_its_input():
    rng = np.random.default_rng(0)
    direction = np.linspace(-1, 1, 12)
    inputs = np.outer(rng.standard_normal(3000), direction).astype(np.float32)
    hidden = Dense(12, activation="sigmoid")
    network = Network(12, (hidden, hidden, Dense(2, activation=None)))
    start, weights = (
        initial_weights(network, np.random.default_rng(0)),
        pretrain(network, inputs, 0, 50),
    )
    gains = [np.linalg.norm(direction @ each[0]["kernel"]) for each in (start, weights)]
    assert gains[1] > 1.3 * gains[0]
    assert weights[1]["bias"].any() and not weights[2]["bias"].any()


@pytest.mark.parametrize("name", ["1d-cnn", "fft-mlp", "fft-dnn-800"])
def test_baselines_tell_a_simulated_fault_from_health(name):
    predict = replace(RECIPES[name].learner, updates=(50, 50)).fit(examples(1), 0)
    test = examples(2)
    assert np.mean(predict(test.windows) == test.labels) > 0.85
