"""No leak between training and test windows, and noise at the stated ratio."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brinell import BrinellError, Recording
from brinell.papers.dataset import make_dataset
from brinell.papers.design import SCNN_SAMPLING, WFK_SAMPLING
from brinell.papers.experiments import EXPERIMENTS
from brinell.papers.jobs import Holdout, draw_test, draw_windows
from brinell.papers.planning import plan
from brinell.papers.sampling import Sampling, SpectrumPieces


def ramps(size, **facts):
    """Each sample is its own position, so a window tells where it was cut."""
    return make_dataset([Recording(np.arange(size), 12_000, label=name, **facts) for name in "ab"])


@given(
    size=st.integers(4096, 130_000),
    sampling=st.sampled_from([SCNN_SAMPLING, WFK_SAMPLING, Sampling(3, 40, 0.8, window=700)]),
    seed=st.integers(0, 29),
)
def test_no_test_window_shares_a_sample_with_a_training_window(size, sampling, seed):
    item = ramps(size).items[0]
    train, test = (draw_windows(item, sampling, seed, test=side) for side in (False, True))
    trained = np.zeros(size, dtype=bool)
    trained[train.astype(int)] = True
    assert trained.any() and test.size
    assert not trained[test.astype(int)].any()


def test_every_row_is_split_by_time_or_says_that_it_leaks():
    recordings = [
        replace(
            Recording(np.arange(9000) + index, 12_000, label=label, specimen=label + load),
            condition=load,
            machine=load,
        )
        for index, (label, load) in enumerate(["a1", "a2", "b1", "b2"])
    ]
    data = make_dataset(recordings)
    for experiment in EXPERIMENTS.values():
        for entry in plan(experiment, data):
            expected = SpectrumPieces if "LEAKY" in entry.row.variant else Sampling
            assert {type(training.sampling) for training, _ in entry.tests} == {expected}


@pytest.mark.parametrize("size", [60_984, 121_265])
@pytest.mark.parametrize("sampling", [SCNN_SAMPLING, WFK_SAMPLING])
def test_records_of_five_and_ten_seconds_give_the_papers_counts(size, sampling):
    recording = ramps(size).items[0].recording
    draws = [sampling.starts(recording, np.random.default_rng(seed)) for seed in range(30)]
    counts = {(len(set(train)), len(set(test))) for train, test in draws}
    assert counts == {(sampling.train, sampling.test)}
    assert len({test[0] for _, test in draws}) > 15
    if sampling is WFK_SAMPLING and size > 120_000:
        assert min(np.diff(test).min() for _, test in draws) >= 2048


def test_no_window_spans_a_break_in_time():
    item = ramps(40_000, gaps=(9000, 30_000)).items[0]
    for seed, side in np.ndindex(10, 2):
        windows = draw_windows(item, SCNN_SAMPLING, seed, test=bool(side))
        assert len(windows)
        for gap in (9000, 30_000):
            assert not ((windows[:, 0] < gap) & (windows[:, -1] >= gap)).any()


def test_a_recording_too_short_to_split_is_named():
    with pytest.raises(BrinellError, match="too short for separate"):
        draw_windows(ramps(4095).items[0], SCNN_SAMPLING, 0, test=True)


@pytest.mark.parametrize("snr_db", [-10, -4, 0, 10])
def test_each_window_gets_noise_at_the_stated_ratio(snr_db):
    time = np.arange(120_000)
    swelling = np.sin(time) * (1 + time / 1000)
    data = make_dataset([Recording(swelling * n, 12_000, label=str(n)) for n in (1, 50)])
    holdout = Holdout(data.items, snr_db, adapted=False)
    clean, _ = draw_test(replace(holdout, snr_db=None), WFK_SAMPLING, 3)
    noisy, _ = draw_test(holdout, WFK_SAMPLING, 3)
    measured_db = 10 * np.log10((clean**2).sum(axis=1) / ((noisy - clean) ** 2).sum(axis=1))
    np.testing.assert_allclose(measured_db, snr_db, atol=0.5)
    assert measured_db.mean() == pytest.approx(snr_db, abs=0.06)
    np.testing.assert_array_equal(draw_test(holdout, WFK_SAMPLING, 3)[0], noisy)
