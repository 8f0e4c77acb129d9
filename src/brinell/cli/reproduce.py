"""`brinell reproduce`."""

import re
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from brinell.cli.console import emit_json, note, print_table, progress_bar
from brinell.errors import BrinellError, require_extra
from brinell.papers import cwru
from brinell.papers.dataset import make_dataset, read_recordings
from brinell.papers.experiments import find_experiments
from brinell.papers.planning import Cache, PlannedCell, pending_jobs, plan
from brinell.papers.running import run_jobs
from brinell.papers.tables import Cell, grids, tabulate

Count = Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=1000))]


def reproduce(
    experiment: str,
    /,
    *,
    data: list[Path] | None = None,
    output: Annotated[Path, Parameter(alias="-o")] = Path("results"),
    method: str | None = None,
    repeats: Count = None,
    window: Annotated[int | None, Parameter(validator=validators.Number(gte=512))] = None,
    jobs: Count = None,
    json: bool = False,
) -> None:
    """Measure the papers' results beside the published ones. Run it again to resume.

    Parameters
    ----------
    experiment
        all, or one of:
        scnn-same-load, scnn-cross-load, scnn-ablation,
        scnn-filters, scnn-depth, scnn-kernel, scnn-readings,
        scnn-two-loads, scnn-envelope, wfk-cross-load,
        wfk-batchnorm, wfk-noise, wfk-noise-methods, wfk-low-snr,
        wfk-load-and-noise, wfk-readings, unseen-bearings,
        cross-rig.
    data
        CWRU's folder, or your manifests. By default, what `brinell fetch cwru` downloaded.
    output
        The folder for the CSV file, the images, the HTML page and the finished fits.
    method
        Run just this method: a built-in one, or module:factory for an estimator of your own.
    repeats
        How many seeds. By default 30 for 1D-SCNN and 10 for WFK-CNN.
    window
        Samples in a window. By default 2048 at 12 kHz, and about as long at higher rates.
    jobs
        How many fits run at once. By default one a core.
    json
        Write one line of JSON for each cell.
    """
    experiments = find_experiments(experiment)
    stem = re.sub(r"[^\w-]", "-", f"{experiment}-{method}" if method else experiment).lower()
    needed = ("sklearn", "PyEMD", "platformdirs", "matplotlib")
    require_extra("papers", *needed, feature="brinell reproduce")
    from brinell.papers.figures import Results
    from brinell.papers.output import refuse_overwriting, write_results

    refuse_overwriting(output, stem)
    if not data and not cwru.default_folder().is_dir():
        raise BrinellError("There is no data yet. Run `brinell fetch cwru`, or give --data.")
    dataset = make_dataset(read_recordings(data or [cwru.default_folder()]), window=window)
    plans: dict[str, tuple[list[PlannedCell], int]] = {}
    for each in experiments:
        try:
            plans[each.name] = plan(each, dataset, method), repeats or each.repeats
        except BrinellError as error:
            if each is experiments[-1] and not plans:
                raise
            note(f"Left out: {error}")

    cache = Cache(output / "cache")
    pending = pending_jobs(plans.values(), dataset, cache)
    note(f"{len(pending)} fits to run. Finished ones are kept in {cache.folder}")
    with progress_bar("Fitting") as progress:
        run_jobs(pending, cache, workers=jobs, progress=progress)

    results = {}
    for name, (entries, count) in plans.items():
        cells = tabulate(name, entries, cache, count, is_papers=dataset.is_papers)
        results[name] = Results(dataset, entries, cells, cache, count)
        if json:
            for cell in cells:
                emit_json(cell.to_json())
        else:
            _print_tables(name, cells)
    note(f"Wrote {write_results(results, output, stem)}")


def _print_tables(name: str, cells: list[Cell]) -> None:
    """Methods stand side by side where there are more cases than methods."""
    published = " (published)" * any(cell.paper for cell in cells)
    print(f"\n{name}: percent, mean ± standard deviation{published}")
    for grid in grids(cells):
        rows = list(map(list, zip(*grid, strict=True))) if len(grid[0]) > len(grid) + 1 else grid
        print_table(rows)
