"""Planning the fits behind some tables, and finding which of them are not yet on disk."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path

from brinell.errors import BrinellError
from brinell.files import write_atomically
from brinell.papers.dataset import Dataset
from brinell.papers.design import Experiment, Row
from brinell.papers.experiments import EXPERIMENTS
from brinell.papers.jobs import Holdout, Outcome, Training
from brinell.papers.learners import WholeRecordings


@dataclass(frozen=True)
class PlannedCell:
    """One cell of a table, yet to be measured: the mean over its tests."""

    row: Row
    column: str
    tests: list[tuple[Training, Holdout]]


def plan(experiment: Experiment, data: Dataset, method: str | None = None) -> list[PlannedCell]:
    rows = experiment.rows_for(data, method)
    try:
        columns = experiment.columns(data)
    except BrinellError as error:
        raise BrinellError(f"{experiment.name} cannot run on this data. {error}") from error
    return [
        PlannedCell(
            row,
            row.column or column,
            [
                (
                    Training(row.recipe.learner, row.sampling or experiment.sampling, trial.train),
                    Holdout(trial.test, trial.snr_db, row.recipe.adapted, row.recipe.by_recording),
                )
                for trial in trials
            ],
        )
        for row in rows
        for column, trials in columns.items()
    ]


@dataclass(frozen=True)
class Cache:
    """One small file a fit, named by all that decides it. An interruption loses no finished fit."""

    folder: Path

    def path(self, training: Training, seed: int) -> Path:
        seed = 0 if isinstance(training.learner, WholeRecordings) else seed
        return self.folder / f"{training.key}-{seed}.json"

    def read(self, training: Training, seed: int) -> Outcome:
        """A missing or damaged file is an outcome with no scores."""
        with suppress(OSError, ValueError, TypeError):
            return Outcome(**json.loads(self.path(training, seed).read_bytes()))
        return Outcome({})

    def write(self, training: Training, seed: int, outcome: Outcome) -> None:
        scores = self.read(training, seed).scores | outcome.scores
        write_atomically(
            self.path(training, seed), json.dumps(asdict(outcome) | {"scores": scores})
        )

    def outcomes(self, training: Training, holdout: Holdout, repeats: int) -> list[Outcome]:
        """Return the outcomes of seeds 0, 1..., as far as they are finished."""
        stored = (self.read(training, seed) for seed in range(repeats))
        return list(takewhile(lambda outcome: holdout.key in outcome.scores, stored))


@dataclass(frozen=True)
class Job:
    training: Training
    holdouts: list[Holdout]
    seed: int


def pending_jobs(
    wanted: Iterable[tuple[list[PlannedCell], int]], data: Dataset, cache: Cache
) -> list[Job]:
    """Return the fits that these entries, each with its repeats, still need.

    A fit is also scored on what other experiments ask of it, so they will find it done.
    """
    holdouts: dict[str, dict[str, Holdout]] = defaultdict(dict)
    needed: dict[Path, tuple[Training, int, set[str]]] = {}
    for entries, repeats in wanted:
        for training, holdout in (test for entry in entries for test in entry.tests):
            holdouts[training.key][holdout.key] = holdout
            for seed in range(repeats):
                keys = needed.setdefault(cache.path(training, seed), (training, seed, set()))[2]
                keys.add(holdout.key)
    for experiment in EXPERIMENTS.values():
        with suppress(BrinellError):
            for entry in plan(experiment, data):
                for training, holdout in entry.tests:
                    if training.key in holdouts:
                        holdouts[training.key][holdout.key] = holdout
    jobs = [
        Job(training, list(holdouts[training.key].values()), seed)
        for training, seed, keys in needed.values()
        if not keys <= cache.read(training, seed).scores.keys()
    ]
    # Whole tables with few repeats are of more use, after an interruption, than the reverse.
    return sorted(jobs, key=lambda job: job.seed)
