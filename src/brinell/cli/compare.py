"""`brinell compare`."""

from pathlib import Path

from brinell.cli.console import Seed, emit_json, note, print_table, progress_bar
from brinell.cli.options import MachineOptions, ReadOptions, stated_by
from brinell.files import check_report, write_atomically
from brinell.io.inputs.sources import find_sources
from brinell.io.parse.facts import column_name
from brinell.learn.methods import DEFAULT_METHOD, ORDERS
from brinell.model.inputs import read_axes
from brinell.papers import comparison


def compare(
    inputs: list[Path],
    /,
    *,
    method: list[str] | None = None,
    by: str = "specimen",
    report: Path | None = None,
    seed: Seed = 0,
    reading: ReadOptions | None = None,
    machine: MachineOptions | None = None,
    json: bool = False,
) -> None:
    """Compare methods on your recordings, on folds that share no specimen, condition or rig.

    Parameters
    ----------
    inputs
        Manifests with a `label` column, or folders whose subfolders name the classes.
    method
        A method of `brinell train` or `brinell reproduce`, or module:factory for an estimator of
        your own. Give several with commas. By default templates and, where every speed is known,
        orders.
    by
        What to hold out: specimen, condition, recording, or any other column of the manifest.
    report
        Also write the table and its plots to this HTML file.
    seed
        The same seed and recordings give the same folds and fits.
    json
        Write one line of JSON for each method, with each recording's prediction.
    """
    if report:
        check_report(report, inputs=inputs)
    sources = find_sources(inputs, stated=stated_by(reading, machine), classes_from_folders=True)
    recordings, by = list(map(read_axes, sources)), column_name(by)
    groups = None
    if by not in (*comparison.FACTS, "recording"):
        cells = (
            source.extra.get(by) or getattr(first, by, None)
            for source, (first, *_) in zip(sources, recordings, strict=True)
        )
        groups = [None if cell is None else str(cell) for cell in cells]
    has_speeds = not any("rpm" in each[0].lacking() for each in recordings)
    named = [name.strip() for each in method or () for name in each.split(",")]
    methods = named or [DEFAULT_METHOD, *[ORDERS.name] * has_speeds]
    with progress_bar("Comparing") as progress:
        result = comparison.compare(
            recordings, methods=methods, by=by, groups=groups, seed=seed, progress=progress
        )
    if json:
        for line in result.to_json():
            emit_json(line)
    else:
        print(f"Balanced accuracy by recording, with each {by} held out from training")
        rows = [
            [each.method, *(f"{x:.1%}" for x in (each.balanced_accuracy, *each.by_fold))]
            for each in result.scores
        ]
        print_table([["Method", "All folds", *result.fold_names], *rows])
    if result.caveat:
        note(result.caveat)
    if report:
        write_atomically(report, result.to_html())
        note(f"Report: {report}")
