"""What a server shows: a plant's database, which may not exist yet, and the latest uploads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from anyio import CapacityLimiter
from fastapi import Depends, HTTPException, Request

from brinell.machine.geometry import Bearing
from brinell.monitor.status import PointStatus, PointTrend
from brinell.monitor.store import Editor, Rejection, Store
from brinell.web.guard import Access
from brinell.web.responses import refusing_bad_input
from brinell.web.shelf import Shelf

if TYPE_CHECKING:
    from brinell.model.model import Model
    from brinell.report.viewer.subject import Subject
    from brinell.web.upload import Diagnosed

_DIAGNOSES_AT_ONCE = 2
_UPLOADS_BYTES = 500_000_000
_READINGS_BYTES = 100_000_000


@dataclass(frozen=True)
class Site:
    """The database is opened afresh for each request, so `watch` may make it, or be writing it.

    `folder` is where a route's files go, if this server watches one. Uploads wait for one of the
    `turns`, which bounds memory and keeps the pages answering.
    """

    database: Path
    access: Access = field(default_factory=Access)
    model: "Model | None" = None
    folder: Path | None = None
    catalogue: Sequence[Bearing] = ()
    turns: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(_DIAGNOSES_AT_ONCE))
    uploads: "Shelf[Diagnosed]" = field(default_factory=lambda: Shelf(_UPLOADS_BYTES))
    readings: "Shelf[Subject]" = field(default_factory=lambda: Shelf(_READINGS_BYTES))

    @contextmanager
    def reading(self) -> Iterator[Store]:
        """Yield one moment of the database, for a request that makes no sense without one."""
        if not self.database.exists():
            raise HTTPException(404, "There are no measuring points yet.")
        with Store(self.database) as store:
            yield store

    @contextmanager
    def editing(self) -> Iterator[Editor]:
        with Store(self.database, writable=True) as store, refusing_bad_input():
            yield Editor(store)

    def points(self) -> list[PointStatus]:
        if not self.database.exists():
            return []
        with self.reading() as store:
            return store.points()

    def rejections(self) -> list[Rejection]:
        if not self.database.exists():
            return []
        with self.reading() as store:
            return store.rejections()


def trend_of(store: Store, point: str, *, evidence: bool = False) -> PointTrend:
    if trend := store.trend(point, evidence=evidence):
        return trend
    raise HTTPException(404, f"There is no point {point!r}. The plant page lists them all.")


async def _site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site_of)]
