"""Finding the papers' records, and the protocols on them and on other data."""

import csv
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import brinell
from brinell import BrinellError, Recording
from brinell.papers import cwru, protocols
from brinell.papers.dataset import make_dataset, read_recordings
from brinell.papers.experiments import EXPERIMENTS
from brinell.papers.figures import Results
from brinell.papers.jobs import Outcome, Training
from brinell.papers.output import write_results
from brinell.papers.planning import Cache, pending_jobs, plan
from brinell.papers.tables import _published, grids, published, tabulate


@pytest.fixture(scope="module")
def papers(data):
    return make_dataset(read_recordings([data / "cwru"]))


def noise(seed, **facts):
    return Recording(np.random.default_rng(seed).standard_normal(9000), 12_000, **facts)


def test_the_catalogue_matches_the_published_list(data):
    with (data / "cwru" / "official_files.csv").open(encoding="utf-8") as table:
        expected = {(row["url"], row["sha256"], row["rate_hz"]) for row in csv.DictReader(table)}
    records = cwru.official_records()
    assert {(cwru.URL + each.file, each.sha256, each.rate_hz) for each in records} == expected


def test_official_files_need_no_manifest(data, papers, tmp_path):
    folder = tmp_path / "12k drive end"
    folder.mkdir()
    for item in papers.items:
        shutil.copyfile(item.original.path, folder / item.original.path.name)
    with pytest.raises(BrinellError, match=r"lacks 1 of the papers' 40 CWRU files: 100\.mat"):
        read_recordings([tmp_path])
    signal = scipy.io.loadmat(data / "cwru" / "99.mat")["X099_DE_time"]
    scipy.io.savemat(folder / "99.mat", {"X098_DE_time": -signal, "X099_DE_time": signal})
    scipy.io.savemat(tmp_path / "100.MAT", {"X100_DE_time": 2 * signal})
    found = make_dataset(read_recordings([tmp_path]))
    assert found.is_papers
    differing = [a for a, b in zip(found.items, papers.items, strict=True) if a.digest != b.digest]
    assert [item.original.path.name for item in differing] == ["100.MAT"]


def test_a_file_with_two_other_records_is_refused(tmp_path):
    scipy.io.savemat(tmp_path / "97.mat", {"X001_DE_time": [1.0], "X002_DE_time": [2.0]})
    with pytest.raises(BrinellError, match="should hold X097_DE_time"):
        cwru.official_records()[0].variable(tmp_path / "97.mat")


def test_each_paper_letters_its_own_loads(papers):
    def loads(name):
        (trial,) = EXPERIMENTS[name].columns(papers)["A→C"]
        return [{item.original.condition for item in side} for side in (trial.train, trial.test)]

    assert loads("scnn-cross-load") == [{"0hp"}, {"2hp"}]
    assert loads("wfk-cross-load") == [{"1hp"}, {"3hp"}]
    assert {item.recording.rate_hz for item in papers.items} == {12_000}


def test_no_faulty_test_bearing_is_trained_on(papers):
    columns = protocols.unseen_bearings(papers)
    assert list(columns) == ["0.007 in", "0.014 in", "0.021 in"]
    for name, (trial,) in columns.items():
        trained, tested = (
            {i.original.specimen for i in side} for side in (trial.train, trial.test)
        )
        assert trained & tested == {"de_healthy"}
        assert tested - trained == {f"de_{part}_{name[2:5]}" for part in ("ball", "inner", "outer")}
        assert {item.label for item in trial.train} == {"healthy", "ball", "inner", "outer"}


def test_every_published_figure_has_its_cell(papers):
    for name, table in _published().items():
        cells = {(e.row.name, e.row.variant, e.column) for e in plan(EXPERIMENTS[name], papers)}
        cells |= {(method, "", "mean") for method, _, _ in cells}
        placed = [figure for cell in cells if (figure := published(name, *cell))]
        listed = [x for key, row in table.items() if key != "columns" for x in row if x > 0]
        assert sorted(placed) == sorted(listed), name


def test_fits_run_again_once_the_code_that_scores_them_has_changed(tmp_path):
    copy = shutil.copytree(Path(brinell.__file__).parent, tmp_path / "brinell")
    script = "from brinell.papers.jobs import Training; print(Training(None, None, ()).key)"

    def key_after_changing(module):
        with (copy / module).open("a") as source:
            source.write("# changed\n")
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    modules = ("papers/jobs.py", "evaluation/splits.py", "physics/scorer.npz")
    assert len(set(map(key_after_changing, modules))) == 3


def test_fits_run_again_once_a_speed_is_corrected():
    def key(rpm):
        data = make_dataset([noise(n, label=label, rpm=rpm) for n, label in enumerate("ab")])
        return Training(None, None, data.items).key

    assert key(1480) == key(1480) != key(2960)


def test_experiments_share_their_fits(papers, tmp_path):
    def count(method, *names):
        wanted = [(plan(EXPERIMENTS[name], papers, method), 1) for name in names]
        return len(pending_jobs(wanted, papers, Cache(tmp_path)))

    assert count("scnn", "scnn-same-load", "scnn-cross-load", "scnn-ablation") == 4
    assert count("scnn", "scnn-filters", "scnn-depth", "scnn-kernel") == 4 * (4 + 5 + 27 - 2)
    assert count("abn-cnn", "wfk-noise", "wfk-noise-methods", "wfk-low-snr") == 15


def test_cells_average_pairs_within_a_seed_and_spread_over_seeds(papers, tmp_path):
    cache, results = Cache(tmp_path), {}
    plans = {name: plan(EXPERIMENTS[name], papers) for name in ("scnn-ablation", "scnn-kernel")}
    for job in pending_jobs([(entries, 2) for entries in plans.values()], papers, cache):
        scores = {
            p.key: (90 if p.items == job.training.items else 60) + job.seed for p in job.holdouts
        }
        cache.write(job.training, job.seed, Outcome(scores))
    for name, entries in plans.items():
        cells = tabulate(name, entries, cache, 2, is_papers=True)
        results[name] = Results(papers, entries, cells, cache, 2)
    page = write_results(results, tmp_path, "all").read_text("utf-8")
    texts = {(cell.row, cell.column): cell.text for cell in results["scnn-ablation"].cells}
    assert texts["scnn", "mean"] == "90.50 ± 0.71 (99.95)"
    assert texts["scnn", "cross-load"] == "60.50 ± 0.71 (98.64)"
    assert [len(grid) - 1 for grid in grids(results["scnn-kernel"].cells)] == [7, 1]
    assert page.count("<img") == 2


def test_a_class_missing_from_training_is_not_scored():
    rows = [("a", "slow"), ("b", "slow"), ("A", "fast"), ("b", "fast"), ("c", "fast")]
    data = make_dataset([noise(n, label=row[0], condition=row[1]) for n, row in enumerate(rows)])
    (trial,) = protocols.cross_load(data.conditions)["slow→fast"]
    assert [item.label for item in trial.test] == ["a", "b"]
    assert not data.is_papers
    with pytest.raises(BrinellError, match="specimen column"):
        plan(EXPERIMENTS["unseen-bearings"], data)


def test_rows_over_the_same_moment_are_refused():
    first = noise(0, label="a", path=Path("x.wav"))
    make_dataset([first, replace(first, label="b", start_s=0.75)])
    with pytest.raises(BrinellError, match="listed twice"):
        make_dataset([first, replace(first, label="b", start_s=0.7)])
