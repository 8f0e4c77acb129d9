from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from brinell import BrinellError, Recording
from brinell.evaluation.fingerprints import fingerprint, merge, overlaps
from brinell.evaluation.scores import Confusion
from brinell.evaluation.splits import crop, split_seen, split_specimens, ties_of

WINDOW = 500


def numbered(first, size=8000, **facts):
    """A recording in which every sample is its own serial number."""
    return Recording(np.arange(first, first + size), 1000, **facts)


def samples_of(side):
    return np.concatenate([each.samples for (each,) in side])


def split_of(recordings, seed=0):
    """Return what was held out of each class, and the splits by specimen."""
    axes = [(each,) for each in recordings]
    ties = ties_of(axes, [fingerprint(each) for each in recordings])
    seen, held_out = split_seen(axes, ties, window_s=WINDOW / 1000, seed=seed)
    unseen = split_specimens(axes, ties, most=4, seed=seed)
    labels = {each.label for each in recordings}
    assert {each.label for (each,) in seen.held} == labels
    for split in (seen, *unseen):
        assert not np.isin(samples_of(split.held), samples_of(split.fit)).any()
        assert {each.label for (each,) in split.fit} == labels
        assert min(each.samples.size for (each,) in split.fit + split.held) >= WINDOW
    return held_out, unseen


def held_specimens(splits):
    return sorted(each.specimen for split in splits for (each,) in split.held)


@given(
    rows=st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(0, 5), st.integers(2 * WINDOW, 9000)),
        min_size=1,
        max_size=12,
    ),
    seed=st.integers(0, 99),
)
def test_no_sample_or_specimen_is_on_both_sides(rows, seed):
    recordings = [
        numbered(10_000 * number, size, label=label, specimen=f"s{specimen}")
        for number, (label, specimen, size) in enumerate(rows)
    ]
    for split in split_of(recordings, seed)[1]:
        fit, held = ({each.specimen for (each,) in side} for side in (split.fit, split.held))
        assert not fit & held


@pytest.mark.parametrize(
    ("specimens", "expected"),
    [("1234", "1234"), ("1123", "23"), ("1212", "1122"), ("    ", ""), ("1 34", "34")],
)
def test_the_specimens_of_every_class_that_has_several_are_each_held_out(specimens, expected):
    recordings = [
        numbered(10_000 * number, label=label, specimen=specimen.strip() or None)
        for number, (label, specimen) in enumerate(zip("aabb", specimens, strict=True))
    ]
    held_out, unseen = split_of(recordings)
    assert held_out == {"a": "recordings", "b": "recordings"}
    assert held_specimens(unseen) == list(expected)


def test_a_renamed_copy_is_no_second_recording_or_specimen():
    originals = [numbered(0, label="a", specimen="1"), numbered(10_000, label="b", specimen="2")]
    copies = [
        replace(each, path=Path(f"{each.label}.csv"), specimen=each.label) for each in originals
    ]
    assert split_of(originals + copies) == ({"a": "time", "b": "time"}, [])


def test_overlapping_rows_of_one_file_are_cut_at_one_moment():
    path = Path("a.csv")
    rows = [
        numbered(start, 6000, label="a", path=path, start_s=start / 1000) for start in (0, 4000)
    ]
    assert split_of([*rows, numbered(50_000, label="b")])[0]["a"] == "time"


def test_a_class_of_one_window_is_refused():
    with pytest.raises(BrinellError, match="'b' is too short"):
        split_of([numbered(0, label="a"), numbered(50_000, WINDOW + 9, label="b")])


def test_a_cropped_recording_keeps_its_gaps_and_turns_in_place():
    whole = numbered(0, gaps=(1000, 5000), start_s=2, turn_times_s=np.arange(0.5, 8))
    part = crop(whole, 5, 9)
    assert (part.start_s, part.samples[0], part.samples[part.gaps[0]]) == (5, 3000, 5000)
    assert part.turn_times_s.tolist() == [0.5, 1.5, 2.5, 3.5]


@given(start=st.integers(0, 150_000))
def test_overlap_is_found_from_content_and_only_there(start):
    samples = np.random.default_rng(0).integers(-8, 8, 200_000)
    marks = merge([fingerprint(Recording(samples[:100_000], 1000))])
    found = overlaps([Recording(samples[start : start + 10_000], 1000)], marks)
    if not 97_000 < start < 100_000:
        assert found == (start < 100_000)


@pytest.mark.filterwarnings("ignore:y_pred contains", "ignore:A single label")
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_scores_match_scikit_learn(pairs):
    true, predicted = np.transpose(pairs)
    scores = Confusion.of(true, predicted, classes=5)
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(true, predicted))
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(true, predicted, average="macro"))
    assert scores.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(true, predicted)
    )
    expected = metrics.precision_recall_fscore_support(
        true, predicted, labels=range(5), zero_division=0
    )
    np.testing.assert_allclose(
        [scores.precision, scores.recall, scores.f1, scores.support], expected
    )
