"""Watching a folder in the background of another program, such as the web server."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from brinell.errors import BrinellError
from brinell.machine.geometry import Bearing
from brinell.monitor.delivery.outbox import Courier
from brinell.monitor.delivery.senders import notify_senders
from brinell.monitor.feeds.feed import Feed, NoFeed, Workers
from brinell.monitor.feeds.folder import FolderFeed
from brinell.monitor.status import Alarm
from brinell.monitor.store import Rejection, Store
from brinell.monitor.store.descriptions import keep_catalogue
from brinell.monitor.watch import RegisterFile, watch
from brinell.parallel import keeping_helpers

log = logging.getLogger(__name__)

_RESTART_S = 10


@contextmanager
def watching(
    database: str | os.PathLike[str],
    folder: Path | None,
    *,
    register: Path | None = None,
    catalogue: Sequence[Bearing] = (),
    notify: Sequence[str] = (),
    settle_s: float = 2.0,
) -> Iterator[None]:
    """While the block runs, follow `folder` and `register` into `database`, and `notify` of alarms.

    The database exists, with the register's points, before the block begins.
    """
    if folder:
        check_folder(folder)
    register_file = RegisterFile(register, catalogue=catalogue) if register else None
    senders, stopping = notify_senders(notify), threading.Event()

    def follow() -> None:
        with Store(database, writable=True) as store, keeping_helpers():
            feed: Feed = NoFeed()
            if folder:
                feed = FolderFeed(folder, store, stated={}, settle_s=settle_s, workers=Workers())
            for news in watch(
                feed,
                store,
                register_file=register_file,
                routes=[*senders],
                until=lambda _: stopping.is_set(),
            ):
                log.warning("%s", describe(news))

    def keep_following() -> None:
        while not stopping.is_set():
            try:
                follow()
            except Exception:  # Were this thread to end, the pages would go stale unnoticed.
                log.exception("Watching failed, and starts again in %d s.", _RESTART_S)
                stopping.wait(_RESTART_S)

    with ExitStack() as stack:
        with Store(database, writable=True) as store:
            keep_catalogue(store, catalogue)
            if register_file:
                register_file.store_in(store)
        for route, send in senders.items():
            stack.enter_context(Courier(Path(database), route, send))
        thread = threading.Thread(target=keep_following, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(stopping.set)
        yield


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise BrinellError(f"{folder} is not a folder. Name the one in which snapshots appear.")


def describe(news: Alarm | Rejection) -> str:
    """Say in one line what a watcher has found."""
    if isinstance(news, Rejection):
        return f"Skipped {news.origin}: {news.error}"
    return f"{news.time:%Y-%m-%d %H:%M:%S} {news.headline}: {news.reason}"
