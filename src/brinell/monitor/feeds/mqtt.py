"""Snapshots that arrive from an MQTT broker. Each is acknowledged only once it is stored."""

import json
import queue
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from brinell.diagnosis.batch import explain
from brinell.diagnosis.result import Failure
from brinell.errors import BrinellError
from brinell.monitor.feeds.broker import Broker, Message
from brinell.monitor.feeds.feed import (
    BATCH_BYTES,
    BATCH_ITEMS,
    WAIT_S,
    Arrival,
    Workers,
    unless_ahead,
)
from brinell.monitor.feeds.payload import point_of, read_message
from brinell.monitor.observing import Observation, Unread, observe
from brinell.monitor.register import Register
from brinell.monitor.store import Store
from brinell.parallel import map_in_order
from brinell.recording import Recording

_QUIET_S = 2
_GATHER_S = 0.05  # Messages that come together share one write to the disk.
_LOCK_WAIT_S = 2  # A watcher that was just killed may take a moment to let go.


@contextmanager
def only_watcher(database: Path) -> Iterator[None]:
    """Refuse a second MQTT watcher, which would take the first one's session from it in turns."""
    try:
        lock = FileLock(f"{database.resolve()}-mqtt", timeout=_LOCK_WAIT_S).acquire()
    except Timeout:
        raise BrinellError(
            f"Another MQTT watcher is already using {database}. Stop it, or add these topics to it."
        ) from None
    with lock:
        yield


def subscribed_topics(store: Store, broker_name: str) -> list[str]:
    """Return the topics that this database's session at the broker was last known to have."""
    topics: list[str] = json.loads(store.setting(f"topics at {broker_name}", "[]"))
    return topics


class MqttFeed:
    """Follows `topics` and those of the register. `stated` holds facts about every message.

    Our own alarms, on `alarm_topic`, are no snapshots even where a wildcard brings them back.
    """

    def __init__(
        self,
        broker: Broker,
        store: Store,
        topics: Sequence[str],
        *,
        alarm_topic: str | None,
        stated: Mapping[str, Any],
        workers: Workers,
    ) -> None:
        self._broker, self._store, self._topics = broker, store, topics
        self._alarm_topic, self._stated, self._workers = alarm_topic, stated, workers
        self._register = Register()
        self._batch: list[Message] = []
        self._recorded = subscribed_topics(store, broker.name)
        self._heard_s = time.monotonic()

    def follow(self, register: Register) -> None:
        self._register = register
        self._broker.subscribe(list(dict.fromkeys([*self._topics, *register.topics])))

    def take(self) -> list[Arrival]:
        self._record_topics()
        if not self._batch:
            self._gather()
        messages = [message for message in self._batch if message.topic != self._alarm_topic]
        arrivals = [
            Arrival(self._broker.name, str(time.time()), [Failure(Path(), None, loss)])
            for loss in self._broker.take_losses()
        ]
        if not messages:
            self.confirm()
            return arrivals
        # Messages are read here, so that the register need not travel to the helpers.
        contents, jobs = [self._read(message) for message in messages], self._workers.jobs
        outcomes = self._workers.run(
            lambda scheduler: [*map_in_order(_observe, contents, jobs=jobs, scheduler=scheduler)]
        )
        for found, message, content in zip(outcomes, messages, contents, strict=True):
            if isinstance(found, Observation) and isinstance(content, Recording):
                found = unless_ahead(replace(found, recording=content), message.topic)
            arrivals.append(Arrival(message.topic, f"{zlib.crc32(message.payload):08x}", [found]))
        self._heard_s = time.monotonic()
        return arrivals

    def confirm(self) -> None:
        for message in self._batch:
            self._broker.acknowledge(message)
        self._batch = []

    def is_drained(self) -> bool:
        return time.monotonic() > max(self._heard_s, self._broker.connected_s) + _QUIET_S

    def _gather(self) -> None:
        if self._broker.inbox.empty():
            time.sleep(_GATHER_S)
        size = 0
        try:
            while len(self._batch) < BATCH_ITEMS and size < BATCH_BYTES:
                self._batch.append(self._broker.inbox.get(not self._batch, WAIT_S))
                size += len(self._batch[-1].payload)
        except queue.Empty:
            pass

    def _record_topics(self) -> None:
        """A later run must know them, to leave those that it no longer wants."""
        if (topics := self._broker.subscribed()) != self._recorded:
            with self._store.transaction():
                self._store.set_setting(f"topics at {self._broker.name}", json.dumps(topics))
            self._recorded = topics

    def _read(self, message: Message) -> Recording | Unread:
        try:
            return read_message(message.topic, message.payload, self._register, self._stated)
        except Exception as error:
            point = point_of(message.topic, message.payload, self._register)
            return Unread(Path(message.topic), None, explain(error, message.topic), point=point)


def _observe(content: Recording | Unread) -> Observation | Unread:
    if isinstance(content, Unread):
        return content
    try:
        return observe(content, live=False)
    except Exception as error:
        cause = explain(error, content.name)
        return Unread(Path(content.name), None, cause, point=content.point or "")
