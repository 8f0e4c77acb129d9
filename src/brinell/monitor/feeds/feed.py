"""What `watch` asks of a source of live snapshots."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from brinell.diagnosis.result import Failure
from brinell.errors import BrinellError
from brinell.monitor.observing import Observation, Unread
from brinell.monitor.reading import is_ahead
from brinell.monitor.register import Register

log = logging.getLogger(__name__)

Result = TypeVar("Result")

BATCH_ITEMS = 128
BATCH_BYTES = 64 * 2**20
WAIT_S = 0.2
_CLUSTER_RETRY_S = 120


@dataclass(frozen=True)
class Arrival:
    """What one file or message held. `version` tells one content of `origin` from another.

    A file has a `series`: the name that its point gets where no register gives one. One that
    failed and was then removed arrives once more, with no version and nothing `found`.
    """

    origin: str
    version: str
    found: Sequence[Observation | Failure]
    series: str | None = None


class Feed(Protocol):
    def follow(self, register: Register) -> None:
        """Take points and their facts from `register` from now on."""

    def take(self) -> list[Arrival]:
        """Return the next batch, diagnosed, after a short wait at most. It may be empty."""

    def confirm(self) -> None:
        """Learn that the last batch is stored. Until then, it comes again."""

    def is_drained(self) -> bool:
        """Say whether all that was waiting has been taken."""


class NoFeed:
    """A feed that brings nothing, for following a register alone."""

    def follow(self, register: Register) -> None:
        pass

    def take(self) -> list[Arrival]:
        time.sleep(WAIT_S)
        return []

    def confirm(self) -> None:
        pass

    def is_drained(self) -> bool:
        return True


@dataclass
class Workers:
    """Where snapshots are diagnosed. While a Dask cluster is down, this computer stands in."""

    jobs: int | None = None
    scheduler: str | None = None
    _retry_s: float = 0.0

    def run(self, work: Callable[[str | None], Result]) -> Result:
        """Return what `work` gives when it is called with the scheduler's address, or None."""
        if self.scheduler and time.monotonic() >= self._retry_s:
            try:
                return work(self.scheduler)
            except BrinellError as error:
                log.warning("%s This computer does the work meanwhile.", error)
                self._retry_s = time.monotonic() + _CLUSTER_RETRY_S
        return work(None)


def unless_ahead(
    found: Observation | Unread, origin: str, saved_s: float | None = None
) -> Observation | Unread:
    """Refuse a reading from the future, which would stay its point's latest until then."""
    if isinstance(found, Unread) or not is_ahead(found.reading.time):
        return found
    error = f"{origin}: its time, {found.reading.time}, lies in the future. "
    error += "Check the sender's clock."
    return Unread(Path(origin), found.channel, error, point=found.point, at_s=saved_s)
