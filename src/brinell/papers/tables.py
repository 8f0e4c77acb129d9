"""Measured figures beside the published ones."""

import math
import statistics
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from brinell.papers.planning import Cache, PlannedCell


@dataclass(frozen=True)
class Cell:
    """Accuracy in percent: `scores` has one for each seed, from 0."""

    experiment: str
    method: str
    variant: str
    column: str
    scores: tuple[float, ...]
    paper: float | None

    @property
    def row(self) -> str:
        return f"{self.method}: {self.variant}" if self.variant else self.method

    @property
    def measured(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def std(self) -> float:
        """The standard deviation over repeats; 0 for a single one."""
        return statistics.stdev(self.scores) if len(self.scores) > 1 else 0.0

    @property
    def text(self) -> str:
        """Such as "98.31 ± 0.42 (98.64)", with the published figure in brackets."""
        spread = f" ± {self.std:.2f}" if len(self.scores) > 1 else ""
        return f"{self.measured:.2f}{spread}" + ("" if self.paper is None else f" ({self.paper:g})")

    def to_json(self) -> dict[str, Any]:
        return {
            "experiment": self.experiment,
            "method": self.method,
            "case": f"{self.variant}, {self.column}" if self.variant else self.column,
            "measured": round(self.measured, 4),
            "std": round(self.std, 4),
            "paper": self.paper,
            "repeats": len(self.scores),
        }


@cache
def _published() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("published.toml").read_text(encoding="utf-8"))


def published(experiment: str, method: str, variant: str, column: str) -> float | None:
    """Return a paper's figure, if it gave one.

    >>> published("wfk-noise", "abn-cnn", "width 64", "SNR -4 dB")
    92.56
    """
    table = _published().get(experiment, {})
    row = table.get(f"{method}: {variant}" if variant else method, [])
    figure = dict(zip(table.get("columns", []), row, strict=False)).get(column, math.nan)
    return None if math.isnan(figure) else float(figure)


def tabulate(
    experiment: str, entries: Sequence[PlannedCell], store: Cache, repeats: int, *, is_papers: bool
) -> list[Cell]:
    """Return a cell for each entry that has scores, and each method's mean."""

    def cell(method: str, variant: str, column: str, parts: Iterable[Sequence[float]]) -> Cell:
        scores = tuple(map(statistics.fmean, zip(*parts, strict=False)))
        paper = published(experiment, method, variant, column) if is_papers else None
        return Cell(experiment, method, variant, column, scores, paper)

    by_method = defaultdict(list)
    for entry in entries:
        parts = [
            [outcome.scores[holdout.key] for outcome in store.outcomes(training, holdout, repeats)]
            for training, holdout in entry.tests
        ]
        if all(parts):
            method = entry.row.name
            by_method[method].append(cell(method, entry.row.variant, entry.column, parts))
    cells = []
    for method, own in by_method.items():
        # Beside single loads, the cross-load figure is an extra and no part of their mean.
        counted = [each for each in own if each.column != "cross-load" or each.variant] or own
        cells += [*own, cell(method, "", "mean", (each.scores for each in counted))]
    return cells


def grids(cells: Sequence[Cell]) -> list[list[list[str]]]:
    """Lay cells out as tables of text, headers first. Rows share a table if they share a column.

    The mean is left out where it would mix variants, or only repeat a single column.
    """
    swept = any(cell.variant for cell in cells)
    single = len({cell.column for cell in cells}) == 2
    rows: dict[str, dict[str, Cell]] = defaultdict(dict)
    for cell in cells:
        if cell.column != "mean" or not (swept or single):
            rows[cell.row][cell.column] = cell
    tables: dict[str, list[str]] = defaultdict(list)
    for name, own in rows.items():
        tables[next(iter(own))].append(name)
    result = []
    for names in tables.values():
        columns = list(dict.fromkeys(column for name in names for column in rows[name]))
        body = [
            [
                name,
                *(rows[name][column].text if column in rows[name] else "" for column in columns),
                str(min(len(cell.scores) for cell in rows[name].values())),
            ]
            for name in names
        ]
        result.append([["method", *columns, "repeats"], *body])
    return result
