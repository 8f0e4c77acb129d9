"""Measure the tables of docs/results.md and docs/sweeps.md, and write them into those pages.

`python -m benchmarks.accuracy_papers FOLDER` keeps its fits in FOLDER, and resumes from there.
"""

import argparse
from functools import cache
from pathlib import Path

from benchmarks.harness import DATA
from benchmarks.tables import markdown, replace_table, table_in
from brinell.papers.dataset import Dataset, make_dataset, read_recordings
from brinell.papers.experiments import EXPERIMENTS
from brinell.papers.planning import Cache, PlannedCell, pending_jobs, plan
from brinell.papers.running import run_jobs
from brinell.papers.tables import grids, tabulate

# The tables of results.md, with their repeats. All others are sweeps.
MAIN = (
    dict.fromkeys(("scnn-same-load", "scnn-cross-load"), 30)
    | dict.fromkeys(("wfk-cross-load", "wfk-noise-methods", "wfk-low-snr"), 10)
    | {"wfk-load-and-noise": 10, "scnn-two-loads": 3, "unseen-bearings": 3, "cross-rig": 3}
)
SWEEP_REPEATS = 3
SWEEP_SNRS = ("SNR -4 dB", "SNR 0 dB", "SNR 4 dB", "SNR 10 dB")
MOST_COLUMNS = 10
Grid = list[list[str]]


def is_shown(experiment: str, cell: PlannedCell) -> bool:
    """A sweep leaves out the default method, which results.md has, and every other noise level."""
    is_wanted = not cell.column.startswith("SNR") or cell.column in SWEEP_SNRS
    return experiment in MAIN or (is_wanted and cell.row.name != "templates")


def transposed(grid: Grid) -> Grid:
    return list(map(list, zip(*grid, strict=True)))


def read_grid(text: str) -> Grid:
    """Undo `written`."""
    header, _, *body = (line[1:-1].split("|") for line in text.strip().splitlines())
    grid = [list(map(str.strip, row)) for row in (header, *body)]
    return transposed(grid) if grid[-1][0] == "repeats" else grid


def written(grid: Grid) -> str:
    return markdown(transposed(grid) if len(grid[0]) > MOST_COLUMNS else grid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="*", default=EXPERIMENTS, help="only these experiments")
    parser.add_argument("--fit", nargs="*", help="only these methods; other rows stay as they are")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    store = Cache(options.folder / "cache")
    for name in options.only:
        data = dataset("known_faults.csv" if name == "cross-rig" else "cwru")
        page, repeats = ("results.md", MAIN[name]) if name in MAIN else ("sweeps.md", SWEEP_REPEATS)
        wanted = [
            cell
            for cell in plan(EXPERIMENTS[name], data)
            if is_shown(name, cell) and (not options.fit or cell.row.name.split()[0] in options.fit)
        ]
        jobs = pending_jobs([(wanted, repeats)], data, store)
        print(f"{name}: {len(jobs)} fits to run", flush=True)
        run_jobs(jobs, store, workers=options.jobs)
        if cells := tabulate(name, wanted, store, repeats, is_papers=data.is_papers):
            (grid,) = grids(cells)
            kept = read_grid(table_in(page, name)) if options.fit else []
            text = written(list({row[0]: row for row in (*kept, *grid)}.values()))
            print(text, flush=True)
            replace_table(page, name, text)


@cache
def dataset(name: str) -> Dataset:
    return make_dataset(read_recordings([DATA / name]))


if __name__ == "__main__":
    main()
