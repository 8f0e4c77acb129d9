"""`compare`, `features`, and what a notebook shows."""

import csv
import html
import json
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet
import pytest

import brinell
from brinell import BrinellError
from brinell.cli.compare import compare
from brinell.cli.features import features
from brinell.simulation.wav import write_wav

SPY = """
import numpy as np

class Spy:
    def fit(self, X, y):
        print("chatter")
        self.seen = X
    def predict(self, X):
        assert not np.isin(X[:, :3].sum(axis=1), self.seen[:, :3].sum(axis=1)).all()
        return np.zeros(len(X), int)
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two simulated rigs. Only the first has a sound bearing."""
    folder = tmp_path_factory.mktemp("rigs")
    rows = ["path,label,specimen,Test rig,rpm,bearing"]
    cases = [("healthy", 0), ("outer", 0), ("inner", 0), ("outer", 1), ("inner", 1)]
    for seed, (fault, rig) in enumerate(cases):
        made = brinell.simulate(fault, rate_hz=12_000, duration_s=2, machine_seed=rig, seed=seed)
        write_wav(made, folder / f"{seed}.wav")
        rows.append(f"{seed}.wav,{fault},s{seed},=<i>{rig},1480,6205")
    (folder / "all.csv").write_text("\n".join(rows))
    (folder / "spy.py").write_text(SPY)
    return folder


@pytest.fixture
def folder(made, monkeypatch):
    monkeypatch.chdir(made)
    monkeypatch.syspath_prepend(made)
    return made


def test_compare_holds_out_any_column_and_says_what_it_could_not_test(folder, capsys):
    methods = ["Orders, physics", "spy:Spy"]
    compare([Path("all.csv")], method=methods, by="Test rig", report=Path("c.html"), json=True)
    printed = capsys.readouterr()
    orders, physics, spy = map(json.loads, printed.out.splitlines())
    assert (orders["balanced_accuracy"], physics["balanced_accuracy"]) == (1, 1)
    # It always names the first class: inner on the first rig, healthy on the second.
    assert spy["balanced_accuracy"] == 0.25
    assert [fold["held_out"] for fold in spy["folds"]] == [["=<i>0"], ["=<i>1"]]
    assert [each["path"] for each in orders["predictions"]] == [f"{n}.wav" for n in range(1, 5)]
    assert "healthy (1)" in printed.err
    page = (folder / "c.html").read_text("utf-8")
    assert "<svg" in page and "&lt;i&gt;0" in page and "<i>0" not in page


def test_no_fold_shares_a_specimen_or_a_copy(folder):
    recordings = brinell.load("all.csv")
    copy = replace(recordings[1], specimen="other", path=Path("copy.wav"))
    result = brinell.compare([*recordings, copy], methods=["templates"])
    assert sorted(sum(result.folds, ())) == ["other", "s1", "s2", "s3", "s4"]
    assert any({"s1", "other"} <= set(fold) for fold in result.folds)
    assert "Methods compared" in result._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "condition"}, "has no condition"),
        ({"by": "colour"}, "has no colour"),
        ({"by": "rpm"}, "No rpm can be held out"),
        ({"method": ["resnet"]}, "Unknown method"),
    ],
)
def test_what_cannot_be_compared_gets_a_remedy(folder, options, message):
    with pytest.raises(BrinellError, match=message):
        compare([Path("all.csv")], **options)


def test_both_kinds_of_feature_table_hold_the_same(folder):
    for name in ("f.parquet", "f.csv", "f.csv"):
        features([Path("all.csv")], output=Path(name), jobs=1)
    typed = pyarrow.parquet.read_table("f.parquet").to_pylist()
    text = list(csv.DictReader(Path("f.csv").read_text("utf-8-sig").splitlines()))
    assert [row["rms"] for row in typed] == [float(row["rms"]) for row in text]
    assert typed[1]["rms"] == pytest.approx(brinell.read("1.wav").samples.std(), rel=1e-4)
    assert [row["outer_probability"] > 0.5 for row in typed] == [False, True, False, True, False]
    assert (typed[0]["test_rig"], text[0]["test_rig"]) == ("=<i>0", "'=<i>0")
    with pytest.raises(BrinellError, match="not a table of features"):
        features([Path("0.wav")], output=Path("all.csv"))


def test_features_that_need_an_unknown_fact_are_empty(folder):
    row = brinell.features(brinell.read("1.wav"))
    assert (row["shaft_hz"], row["order_1_db"], row["outer_modulation_depth"]) == (None,) * 3
    assert row["band_1250_hz_db"] < 0


def test_results_draw_themselves_in_a_notebook(folder):
    recordings = [replace(each, label=f"<b>{each.label}") for each in brinell.load("all.csv")[:2]]
    evaluation = brinell.evaluate(brinell.train(recordings), recordings)
    shown = (recordings[1], brinell.diagnose(recordings[1], plots=True), evaluation)
    pages = [html.unescape(each._repr_html_()) for each in shown]
    assert all("<svg" in page for page in pages[:2])
    assert "Outer-race damage" in pages[1]
    assert "taken for &lt;b&gt;outer" in pages[2]
