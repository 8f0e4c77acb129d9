"""`brinell watch`."""

import logging
import math
import signal
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from brinell.cli.console import emit_json, fail, log_with_times, note
from brinell.cli.options import MachineOptions, ReadOptions, stated_by
from brinell.errors import BrinellError, require_extra
from brinell.monitor import watch as live
from brinell.monitor.delivery.outbox import Courier
from brinell.monitor.delivery.senders import notify_senders, webhook_sender
from brinell.monitor.feeds.broker_access import BrokerAccess, find_access
from brinell.monitor.feeds.feed import Feed, Workers
from brinell.monitor.feeds.folder import FolderFeed
from brinell.monitor.register import check_topic
from brinell.monitor.service import check_folder, describe
from brinell.monitor.store import Editor, Rejection, Store
from brinell.monitor.store.descriptions import keep_catalogue, stored_register
from brinell.parallel import keeping_helpers

if TYPE_CHECKING:
    from brinell.monitor.feeds.broker import Broker

log = logging.getLogger(__name__)


@Parameter(name="*", group="MQTT")
@dataclass(frozen=True, kw_only=True)
class MqttOptions:
    mqtt: str | None = None
    """The broker: mqtt://USER@HOST, or mqtts:// for TLS. Password: set BRINELL_MQTT_PASSWORD."""
    topic: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    """A topic to follow besides the register's, such as plant/#. Repeatable."""
    alarm_topic: str | None = None
    """Publish each alarm on this topic."""
    ca_file: Path | None = None
    """The authority that signed the broker's certificate, if the system does not know it."""
    cert_file: Path | None = None
    """A client certificate, if the broker asks for one."""
    key_file: Path | None = None
    """The key of the client certificate."""

    def access(self) -> BrokerAccess | None:
        if not self.mqtt:
            if any(vars(self).values()):
                raise BrinellError("Topics and certificates need a broker. Give it with --mqtt.")
            return None
        require_extra("monitor", "paho", "filelock", feature="--mqtt")
        if self.alarm_topic and {"+", "#"} & {*check_topic(self.alarm_topic)}:
            raise BrinellError("--alarm-topic takes one topic, without + or #.")
        return find_access(
            self.mqtt, ca_file=self.ca_file, cert_file=self.cert_file, key_file=self.key_file
        )


def watch(
    folder: Path | None = None,
    *,
    db: Path = Path("plant.db"),
    register: Path | None = None,
    reading: ReadOptions | None = None,
    machine: MachineOptions | None = None,
    mqtt: MqttOptions = MqttOptions(),
    webhook: Annotated[str | None, Parameter(env_var="BRINELL_WEBHOOK")] = None,
    notify: Annotated[
        tuple[str, ...], Parameter(env_var="BRINELL_NOTIFY", show_default=False)
    ] = (),
    keep_mb: Annotated[float | None, Parameter(validator=validators.Number(gte=1, lte=1e5))] = None,
    settle: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=3600))] = 2.0,
    once: bool = False,
    reset: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    rename: Annotated[tuple[str, str] | None, Parameter(show_default=False)] = None,
    retire: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    jobs: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    scheduler: str | None = None,
    json: bool = False,
) -> None:
    """Follow a folder or an MQTT feed, live. `brinell serve` shows the results.

    For example: brinell watch incoming --register register.csv --db plant.db

    Parameters
    ----------
    folder
        The folder in which snapshots appear. Leave it out to take them from --mqtt.
    db
        The database, which is made if it is missing.
    register
        A table that describes each point. It is read again whenever it is saved.
    webhook
        Post each alarm to this address, as JSON.
    notify
        Send each alarm to Teams, Slack, Discord, mail or any address that Apprise knows.
        Repeatable.
    keep_mb
        Megabytes of waveforms and spectra to keep for each point. The database remembers it.
        The default is 20.
    settle
        Seconds for which a file must stay unchanged before it is read.
    once
        Take what is waiting, then stop.
    reset
        Clear this point's alarm and baseline after a repair, then stop. Repeatable.
    rename
        A point's name and its new one. Rename it, then stop.
    retire
        Take this point off the worklist and keep its history, then stop. Repeatable.
    jobs
        How many snapshots to work on at once. The default is one for each core.
    scheduler
        The address of a Dask scheduler, whose workers see the files at the same paths.
    json
        Print each alarm as a line of JSON.
    """
    if reset or rename or retire:
        _edit(db, reset=reset, rename=rename, retire=retire)
        return
    stated = stated_by(reading, machine)
    catalogue = stated.get("catalogue", ())
    register_file = live.RegisterFile(register, catalogue=catalogue) if register else None
    access = mqtt.access()
    topics = [check_topic(topic) for topic in mqtt.topic]
    if folder:
        check_folder(folder)
    if folder and access and (topics or not mqtt.alarm_topic):
        raise BrinellError(
            "With a folder, --mqtt serves --alarm-topic alone. To follow topics too, run a second "
            "watcher with the same --db."
        )
    if not folder and not (access and (topics or _has_topics(register_file, db))):
        raise BrinellError(
            "Nothing to follow. Name a folder, or give --mqtt with --topic or a register that "
            "has a topic column."
        )
    senders = notify_senders(notify) | ({"webhook": webhook_sender(webhook)} if webhook else {})

    log_with_times()
    stopping = threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stopping.set())

    with ExitStack() as stack:
        store = stack.enter_context(Store(db, writable=True))
        stack.enter_context(keeping_helpers())
        keep_catalogue(store, catalogue)
        if keep_mb:
            with store.transaction():
                store.set_setting("keep_mb", keep_mb)
        broker, workers = None, Workers(jobs, scheduler)
        if access:
            broker = stack.enter_context(_broker(access, store, folder))
            if alarm_topic := mqtt.alarm_topic:
                senders["mqtt"] = lambda _, body: broker.publish(alarm_topic, body)
        feed: Feed
        if folder:
            feed = FolderFeed(folder, store, stated=stated, settle_s=settle, workers=workers)
        elif broker:
            from brinell.monitor.feeds.mqtt import MqttFeed

            feed = MqttFeed(
                broker, store, topics, alarm_topic=mqtt.alarm_topic, stated=stated, workers=workers
            )
        couriers = [stack.enter_context(Courier(db, *sender)) for sender in senders.items()]

        def finished(is_done: bool) -> bool:
            if broker:
                broker.check(patient=not once)
                is_done &= broker.connected_s < math.inf
            return stopping.is_set() or (once and is_done)

        note(f"Watching into {db}." + ("" if once else " Stop with Ctrl+C."))
        skipped = False
        for news in live.watch(
            feed, store, register_file=register_file, routes=[*senders], until=finished
        ):
            if isinstance(news, Rejection):
                log.warning("%s", describe(news))
                skipped = True
            elif json:
                emit_json(news.to_json())
            else:
                print(describe(news), flush=True)
        undelivered = sum(courier.finish(store, stopping) for courier in couriers) if once else 0
    if undelivered:
        fail(f"{undelivered} alarm(s) were not delivered. The next run tries them again.")
    if once and (skipped or undelivered):
        sys.exit(1)


def _has_topics(register_file: live.RegisterFile | None, db: Path) -> bool:
    if register_file and register_file.current.topics:
        return True
    if not db.is_file():
        return False
    with Store(db) as store:
        return bool(stored_register(store).topics)


@contextmanager
def _broker(access: BrokerAccess, store: Store, folder: Path | None) -> Iterator["Broker"]:
    from brinell.monitor.feeds.broker import Broker
    from brinell.monitor.feeds.mqtt import only_watcher, subscribed_topics

    # The broker knows a returning client by its name, and keeps its messages meanwhile. It drops
    # a client whose name another takes, so each folder's watcher has its own.
    if folder:
        name = f"brinell{zlib.crc32(bytes(folder.resolve())):08x}{store.identity[:8]}"
        with Broker(access, name) as broker:
            yield broker
        return
    name, held = f"brinellIn{store.identity[:12]}", subscribed_topics(store, access.name)
    with only_watcher(store.path), Broker(access, name, held=held) as broker:
        yield broker


def _edit(
    db: Path, *, reset: tuple[str, ...], rename: tuple[str, str] | None, retire: tuple[str, ...]
) -> None:
    with Store(db) as store:  # A mistyped path must not become a new database.
        for point in (*reset, *retire):
            store.require_point(point)
    with Store(db, writable=True) as store:
        editor = Editor(store)
        for point in reset:
            editor.reset(point)
            note(f"Reset {point}. The next readings make the new baseline.")
        for point in retire:
            editor.retire(point)
            note(f"Retired {point}.")
        if rename:
            editor.rename(*rename)
            note(f"{rename[0]} is now {rename[1]}.")
