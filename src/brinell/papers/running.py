"""Running fits side by side, one process a core: networks this small gain little from threads."""

import os
from collections.abc import Sequence
from functools import partial

from brinell.learn.examples import Progress
from brinell.papers.jobs import run_job
from brinell.papers.learners import guarding
from brinell.papers.planning import Cache, Job
from brinell.parallel import run_each


def run_jobs(
    jobs: Sequence[Job],
    cache: Cache,
    *,
    workers: int | None = None,
    progress: Progress = lambda share: None,
) -> None:
    """Fit and store each job. A worker lasts the whole run, and so do its compiled networks."""
    for done, _ in enumerate(run_each(partial(_work, jobs, cache), len(jobs), jobs=workers), 1):
        progress(done / len(jobs))


def _work(jobs: Sequence[Job], cache: Cache, number: int) -> None:
    # By default, one worker would claim a whole GPU.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    job = jobs[number]
    with guarding(job.training.learner):
        outcome = run_job(job.training, job.holdouts, job.seed)
    cache.write(job.training, job.seed, outcome)
