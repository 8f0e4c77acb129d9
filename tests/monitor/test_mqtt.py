"""MQTT against mosquitto. A relay in front of it gives the answers that it never gives."""

import json
import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.live_rig import encode, wait_until
from brinell.errors import BrinellError
from brinell.monitor.feeds import mqtt
from brinell.monitor.feeds.broker import Broker
from brinell.monitor.feeds.broker_access import find_access
from brinell.monitor.feeds.feed import Workers
from brinell.monitor.store import Store
from brinell.monitor.watch import watch
from brinell.simulation.machine import simulate

START = datetime(2026, 1, 1, tzinfo=UTC)


@contextmanager
def listening(url, topics, **options):
    access = find_access(url, ca_file=None, cert_file=None, key_file=None)
    with Broker(access, "test", **options) as broker:
        broker.subscribe(topics)
        wait_until(lambda: broker.check(patient=False) or broker.connected_s < 1e99)
        wait_until(lambda: broker.subscribed() == sorted(topics))
        yield broker


def heard(broker, mosquitto, *topics):
    """Publish on each topic, and return those that arrive. The last one must."""
    with mosquitto.client() as sensor:
        for topic in topics:
            sensor.publish(topic, "x", qos=1).wait_for_publish()
    found = []
    while topics[-1] not in found:
        broker.acknowledge(message := broker.inbox.get(timeout=60))
        found.append(message.topic)
    return found


@contextmanager
def relay(port, answer):
    """Pass connections on to `port`, unless `answer` makes a reply of their first packet."""

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65_536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            if (reply := answer(first := self.request.recv(65_536))) is not None:
                self.request.sendall(reply)
                return
            with socket.create_connection(("127.0.0.1", port)) as onward:
                onward.sendall(first)
                threading.Thread(target=copy, args=(onward, self.request), daemon=True).start()
                copy(self.request, onward)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"mqtt://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_dropped_topics_are_left_also_across_a_restart(start_broker):
    mosquitto = start_broker()
    with listening(mosquitto.url, ["a", "b", "c"]) as broker:
        broker.subscribe(["b", "c"])
        wait_until(lambda: broker.subscribed() == ["b", "c"])
    with listening(mosquitto.url, ["c", "$share/plant/d/#"], held=["b", "c"]) as broker:
        assert heard(broker, mosquitto, "a", "b", "c", "d/1") == ["c", "d/1"]
        assert [*broker.take_losses()] == []


def test_topics_are_asked_for_in_small_groups(start_broker, tmp_path):
    log = tmp_path / "broker.log"
    mosquitto = start_broker(f"allow_anonymous true\nlog_type all\nlog_dest file {log}")
    with listening(mosquitto.url, [f"plant/{number}" for number in range(20)]):
        assert log.read_text().count("Received SUBSCRIBE") == 3


def test_a_lost_session_and_a_lower_qos_are_reported(start_broker):
    mosquitto = start_broker("allow_anonymous true\nmax_qos 0")
    with listening(mosquitto.url, ["a"], held=["b"]) as broker:
        broker.publish("alarms", "{}")
        lost, lowered = broker.take_losses()
    assert "lost this watcher's session" in lost
    assert "only QoS 0 on a" in lowered


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""], ids=["in words", "by hanging up"])
def test_a_broker_that_refuses_mqtt_5_is_used_with_3_1_1(start_broker, refusal):
    mosquitto = start_broker()
    with relay(mosquitto.port, lambda first: refusal if b"MQTT\x05" in first else None) as url:
        with listening(url, ["a"]):
            pass
        with mosquitto.client() as sensor:
            sensor.publish("a", "while away", qos=1).wait_for_publish()
        with listening(url, ["a"], held=["a"]) as broker:
            assert broker.inbox.get(timeout=60).payload == b"while away"
            broker.publish("alarms", "{}")


def test_a_connection_rate_exceeded_is_waited_out(start_broker):
    mosquitto, answers = start_broker(), [b"\x20\x03\x00\x9f\x00"]
    with (
        relay(mosquitto.port, lambda _: answers.pop() if answers else None) as url,
        listening(url, ["a"]) as broker,
    ):
        assert heard(broker, mosquitto, "a") == ["a"]


def test_a_second_watcher_on_one_database_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt, "_LOCK_WAIT_S", 0)
    with mqtt.only_watcher(tmp_path / "plant.db"), pytest.raises(BrinellError, match="Another"):
        mqtt.only_watcher(tmp_path / "plant.db").__enter__()


def test_large_messages_wait_at_the_broker(start_broker, monkeypatch):
    monkeypatch.setattr("brinell.monitor.feeds.broker._INBOX_BYTES", 2 * 2**20)
    mosquitto = start_broker()
    with listening(mosquitto.url, ["big"]) as broker, mosquitto.client() as sensor:
        for number in range(6):
            sensor.publish("big", bytes([number]) * 2**20, qos=1).wait_for_publish()
        wait_until(broker.inbox.full)
        assert len(broker.inbox.queue) == 2
        assert [broker.inbox.get(timeout=90).payload[0] for _ in range(6)] == [*range(6)]


def test_folder_watchers_that_share_a_database_keep_their_connections(
    start_broker, start_watcher, tmp_path
):
    broker = start_broker(f"allow_anonymous true\nlog_dest file {tmp_path}/broker.log")
    for name in ("north", "south"):
        (tmp_path / name).mkdir()
        start_watcher(tmp_path / name, "--mqtt", broker.url, "--alarm-topic", "alarms")
    log = tmp_path / "broker.log"
    wait_until(lambda: log.read_text().count(" as brinell") >= 2)
    assert len(set(re.findall(r" as (brinell\w+)", log.read_text()))) == 2


def test_a_point_whose_newest_message_fails_is_not_green(start_broker, tmp_path):
    def after(*messages):
        with mosquitto.client() as sensor:
            for topic, message in messages:
                sensor.publish(topic, message, qos=1).wait_for_publish()
        wait_until(lambda: len(broker.inbox.queue) == len(messages))
        list(watch(feed, store, until=lambda _: True))
        return {point.point: point.status for point in store.points()}

    def good(hour):
        return encode(simulate(duration_s=0.2), START + timedelta(hours=hour))

    mosquitto = start_broker()
    with (
        Store(tmp_path / "plant.db", writable=True) as store,
        listening(mosquitto.url, ["#"]) as broker,
    ):
        feed = mqtt.MqttFeed(broker, store, ["#"], alarm_topic=None, stated={}, workers=Workers(1))
        shown = after(("a", "{"), ("a", good(0)), ("b", good(0)), ("b", "{"), ("c", "{"))
        assert shown == {"a": "learning", "b": "check"}
        assert after(("b", good(0)), ("c", '{"point": "a"}')) == {"a": "check", "b": "check"}
        assert after(("a", good(1)), ("b", good(10**6))) == {"a": "learning", "b": "check"}
        assert after(("b", good(1))) == {"a": "learning", "b": "learning"}


def test_bad_messages_and_kills_of_watcher_and_broker_lose_nothing(
    start_broker, start_watcher, tmp_path
):
    broker = start_broker("allow_anonymous true\nautosave_interval 1\nautosave_on_changes true")
    alarms, register = [], tmp_path / "register.csv"
    register.write_text("point,topic,rpm,bearing\npump,plant/pump,1480,6205")
    arguments = ("--mqtt", broker.url, "--register", register, "--alarm-topic", "plant/alarms")
    messages = [
        encode(simulate(fault, duration_s=0.5, seed=at), START + timedelta(hours=at))
        for at, fault in enumerate(["healthy"] * 6 + ["outer"] * 3)
    ]
    far_ahead = encode(simulate(duration_s=0.5), datetime.now(UTC) + timedelta(days=9))
    watcher = start_watcher(*arguments)
    watcher.wait_to_say("Listening")
    with broker.client() as sensor:
        for message in (*messages[:2], "{broken", far_ahead, messages[0], messages[3], messages[2]):
            sensor.publish("plant/pump", message, qos=1).wait_for_publish()
        watcher.wait_to_store("results", 4)
        watcher.process.kill()
        watcher.process.wait()
        for message in (*messages[4:6], messages[0]):
            sensor.publish("plant/pump", message, qos=1).wait_for_publish()
    broker.process.kill()
    broker.process.wait()
    with broker:
        watcher = start_watcher(*arguments, "--topic", "plant/#")
        watcher.wait_to_store("results", 6)
    watcher.wait_to_say("Lost the broker")
    with broker, broker.client() as sensor:
        sensor.on_message = lambda _, __, message: alarms.append(json.loads(message.payload))
        sensor.subscribe("plant/alarms", qos=1)
        for message in messages[6:]:
            sensor.publish("plant/pump", message, qos=1)
        watcher.wait_for(lambda: alarms and watcher.count("results") == 9)
        wait_until(lambda: watcher.count("deliveries WHERE state = 'sent'"))
    assert [(alarm["point"], alarm["part"]) for alarm in alarms] == [("pump", "outer")]
    broken, ahead = (error for (error,) in watcher.query("SELECT error FROM rejected ORDER BY id"))
    assert "not a JSON object" in broken
    assert "in the future" in ahead
