"""What an experiment is: rows of methods against columns of trials."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from brinell.errors import BrinellError
from brinell.papers.dataset import PAPER_WINDOW, Dataset
from brinell.papers.protocols import Columns
from brinell.papers.recipes import DEFAULT, ORDERS, PHYSICS, RECIPES, Recipe, find_recipe
from brinell.papers.sampling import Sampling

SCNN_SAMPLING = Sampling(train=70, test=30, test_share=0.3)
# This share keeps the 25 test windows of a ten-second record apart from each other.
WFK_SAMPLING = Sampling(train=660, test=25, test_share=0.45)
SNRS_DB = range(-4, 11, 2)


@dataclass(frozen=True)
class Row:
    """A method, or a variant of it. `column` renames the only column, to lay a sweep out."""

    name: str
    recipe: Recipe
    variant: str = ""
    column: str = ""
    sampling: Sampling | None = None


@dataclass(frozen=True)
class Experiment:
    """`summary` gives the protocol in words. The default learner is a row of every one."""

    name: str
    summary: str
    columns: Callable[[Dataset], Columns]
    rows: tuple[Row, ...]
    figures: tuple[str, ...]
    sampling: Sampling = SCNN_SAMPLING
    repeats: int = 30
    by_recording: bool = False

    def rows_for(self, data: Dataset, method: str | None = None) -> list[Row]:
        """Return all rows, or one method's. Any method can stand in any experiment."""
        method = method and (method if ":" in method else method.casefold())
        rows = [*self.rows, *rows_of(DEFAULT)]
        if method:
            rows = [row for row in rows if row.name == method] or [Row(method, find_recipe(method))]
        elif not _suits_physics(data):
            rows = [row for row in rows if row.name not in (ORDERS, PHYSICS)]
        if method == PHYSICS and all(row.name != PHYSICS for row in self.rows):
            raise BrinellError(
                "The physics names parts, not classes: it runs in unseen-bearings and cross-rig."
            )
        if self.by_recording:
            rows = [replace(row, recipe=replace(row.recipe, by_recording=True)) for row in rows]
        samplings = [row.sampling or self.sampling for row in rows]
        return [
            replace(row, sampling=replace(own, window=own.window * data.window // PAPER_WINDOW))
            for row, own in zip(rows, samplings, strict=True)
        ]


def _suits_physics(data: Dataset) -> bool:
    return data.names_parts and not any(item.original.lacking() for item in data.items)


def rows_of(*names: str) -> tuple[Row, ...]:
    return tuple(Row(name, RECIPES[name]) for name in names)
