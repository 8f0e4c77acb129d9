"""What a run leaves in its folder: a CSV file, images and one HTML page."""

import base64
import io
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import matplotlib

from brinell.errors import BrinellError
from brinell.files import write_atomically
from brinell.papers.experiments import EXPERIMENTS
from brinell.papers.figures import FIGURES, Results
from brinell.papers.tables import grids
from brinell.report.page import render
from brinell.report.spreadsheet import format_csv


def refuse_overwriting(folder: Path, stem: str) -> None:
    """A manifest may well be called all.csv, and lie in the output folder."""
    table = folder / f"{stem}.csv"
    if table.is_file() and b"experiment,method,case," not in table.read_bytes()[:40]:
        raise BrinellError(
            f"{table} is not a table of results, so it was left alone. Choose another folder.",
            needs=("output",),
        )


def write_results(results: Mapping[str, Results], folder: Path, stem: str) -> Path:
    """Write each experiment's results, and return the page. File names begin with `stem`."""
    cells = [cell for own in results.values() for cell in own.cells]
    seeds = range(max(len(cell.scores) for cell in cells))
    header = [*cells[0].to_json(), *(f"seed_{seed}" for seed in seeds)]
    rows = [
        [
            *cell.to_json().values(),
            *(round(cell.scores[seed], 4) if seed < len(cell.scores) else None for seed in seeds),
        ]
        for cell in cells
    ]
    write_atomically(folder / f"{stem}.csv", format_csv(header, rows))

    sections = []
    for name, own in results.items():
        experiment, images = EXPERIMENTS[name], []
        prefix = stem if len(results) == 1 else f"{stem}-{name}"
        # A label or a condition with dollar signs in it is text, not a formula.
        with matplotlib.rc_context({"text.parse_math": False}):
            drawn = chain.from_iterable(FIGURES[kind](own) for kind in experiment.figures)
            for number, (figure, caption) in enumerate(drawn, 1):
                figure.savefig(png := io.BytesIO(), format="png", dpi=144)
                write_atomically(folder / f"{prefix}-{number}.png", png.getvalue())
                source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
                images.append((source, caption))
        sections.append((experiment, grids(own.cells), images))
    page = folder / f"{stem}.html"
    is_papers = all(own.data.is_papers for own in results.values())
    write_atomically(
        page, render("papers/templates/results.html", sections=sections, is_papers=is_papers)
    )
    return page
