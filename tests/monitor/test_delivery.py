"""Delivering alarms to receivers on loopback."""

import json
import signal
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from benchmarks.live_rig import wait_until
from brinell.errors import BrinellError
from brinell.monitor.delivery.outbox import Courier
from brinell.monitor.delivery.senders import notify_senders, webhook_sender
from brinell.monitor.feeds.feed import NoFeed
from brinell.monitor.reading import Reading
from brinell.monitor.store import Editor, Journal, Store
from brinell.monitor.watch import watch

DAMAGED = Reading(
    time=datetime(2026, 1, 1, tzinfo=UTC), level=1, rate_hz=8e3, verdict="outer", outer=99
)


@pytest.fixture
def receiver(monkeypatch):
    """A server that notes each request's JSON, and answers with what `answer` makes of it."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    seen = SimpleNamespace(requests=[], answer=lambda _: 204)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(seen.answer(seen.requests[-1]))
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        seen.address = f"127.0.0.1:{server.server_port}/secret"
        yield seen
        server.shutdown()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "plant.db", writable=True) as opened:
        yield opened


def queue(store, *points, route="webhook"):
    with store.transaction():
        for point in points:
            Journal(store, routes=[route]).add(point, [DAMAGED])


def deliver(store, send, route="webhook"):
    with Courier(store.path, route, send) as courier:
        return courier.finish(store, threading.Event())


def test_a_refused_alarm_blocks_no_other_and_is_tried_again_at_the_next_start(store, receiver):
    receiver.answer = lambda alarm: 400 if alarm["point"] == "bad" else 204
    queue(store, "bad", "good")
    send = webhook_sender(f"http://{receiver.address}")
    assert deliver(store, send) == 1
    assert [(one.point, one.state) for one in store.deliveries()] == [
        ("good", "sent"),
        ("bad", "refused"),
    ]
    assert "400" in store.deliveries()[1].error
    receiver.answer = lambda _: 204
    assert deliver(store, send) == 0
    assert [alarm["point"] for alarm in receiver.requests] == ["bad", "good", "bad"]


@pytest.mark.parametrize(("status", "order"), [(429, "aab"), (500, "aba")])
def test_a_passing_failure_is_tried_again_under_the_same_id(store, receiver, status, order):
    receiver.answer = lambda _: status if len(receiver.requests) == 1 else 204
    queue(store, "a", "b")
    assert deliver(store, webhook_sender(f"http://{receiver.address}")) == 0
    assert "".join(alarm["point"] for alarm in receiver.requests) == order
    assert len({alarm["id"] for alarm in receiver.requests}) == 2


def test_apprise_gets_the_alarm_as_text_that_mentions_no_one(store, receiver):
    receiver.answer = lambda _: 200
    ((route, send),) = notify_senders([f"json://{receiver.address}"]).items()
    queue(store, "@everyone <!channel>", route=route)
    assert deliver(store, send, route) == 0
    (sent,) = receiver.requests
    assert (sent["type"], sent["title"]) == ("warning", "ALERT at @\u200beveryone (!channel)")
    assert "outer race" in sent["message"]
    assert "secret" not in route
    with pytest.raises(BrinellError, match="Address 1 to notify") as refusal:
        notify_senders(["nonsense://secret"])
    assert "secret" not in str(refusal.value)


def test_of_an_archives_alarms_people_get_those_that_stand_and_programs_all(store):
    def add(point, first, levels, start=DAMAGED.time, **cells):
        life = [
            Reading(time=start + timedelta(days=day), level=level, rate_hz=8e3, **cells)
            for day, level in enumerate(levels, first)
        ]
        with store.transaction():
            Journal(store, routes=["webhook", "Slack 1"]).add(point, life)

    def due(route):
        query = "SELECT body FROM deliveries WHERE route = ? AND state = 'waiting' AND retry_s = 0"
        return sorted(json.loads(body)["point"] for (body,) in store.db.execute(query, [route]))

    failing = [1] * 5 + [3] * 2
    for point in ("repaired", "settled", "worn"):
        add(point, 0, failing)
    add("unplugged", 0, [0], state="dead")
    add("lately", 0, failing + [1] * 8, start=datetime.now(UTC) - timedelta(days=15))
    assert due("Slack 1") == ["lately"]
    Editor(store).reset("repaired")
    add("settled", 7, [1] * 8)
    add("unplugged", 1, [1])
    list(watch(NoFeed(), store, routes=["webhook", "Slack 1"], until=bool))
    assert due("Slack 1") == ["lately", "worn"]
    assert due("webhook") == ["lately", "repaired", "settled", "unplugged", "worn"]
    add("settled", 15, [3])
    list(watch(NoFeed(), store, routes=["webhook", "Slack 1"], until=bool))
    assert due("Slack 1") == ["lately", "settled", "worn"]


def test_an_alarm_that_failed_at_a_mistyped_address_goes_to_the_corrected_one(store, receiver):
    receiver.answer = lambda _: 404
    urls = [f"json://{receiver.address}{ending}" for ending in ("-typo", "")]
    (wrong, fail), (right, send) = notify_senders(urls).items()
    list(watch(NoFeed(), store, routes=[wrong], until=bool))
    queue(store, "pump", route=wrong)
    with Courier(store.path, wrong, fail):
        wait_until(lambda: store.deliveries()[0].error)
    receiver.answer = lambda _: 200
    list(watch(NoFeed(), store, routes=[right], until=bool))
    assert deliver(store, send, right) == 0
    assert [(one.route, one.state) for one in store.deliveries()] == [(right, "sent")]


def test_a_watcher_that_sends_nothing_leaves_a_silence_to_the_one_that_does(store):
    list(watch(NoFeed(), store, routes=["webhook"], until=bool))
    times = [datetime.now(UTC) - timedelta(hours=hours) for hours in (9, 8)]
    with store.transaction():
        Journal(store).add("pump", [Reading(time=at, level=1, rate_hz=8e3) for at in times])
    list(watch(NoFeed(), store, until=bool))
    assert [(one.route, one.status) for one in store.deliveries()] == [("webhook", "sensor_fault")]


def test_the_addresses_that_chat_services_give_are_taken_as_they_are():
    """Nothing is sent: the addresses are only read."""
    routes = notify_senders(
        [
            "https://discord.com/api/webhooks/123456789/made-up_token",
            "https://hooks.slack.com/services/T00000000/B00000000/madeuptoken",
            "https://a.logic.azure.com:443/workflows/0a1b/triggers/manual/paths/invoke?sig=made-up",
        ]
    )
    assert [route.split()[0] for route in routes] == ["Discord", "Slack", "Power"]


def test_once_fails_while_an_alarm_is_undelivered(run, store, receiver, tmp_path):
    receiver.answer = lambda _: 400
    queue(store, "pump")
    arguments = (tmp_path, "--db", store.path, "--once", "--webhook", f"http://{receiver.address}")
    errors = run("watch", *arguments, status=1).stderr
    assert "1 alarm(s) were not delivered" in errors
    assert "secret" not in errors


def test_a_receiver_that_hangs_does_not_hold_up_ctrl_c(store, receiver, start_watcher, tmp_path):
    released = threading.Event()
    receiver.answer = lambda _: released.wait(60) and 204
    queue(store, "a", "b", "c")
    watcher = start_watcher(tmp_path, "--webhook", f"http://{receiver.address}")
    wait_until(lambda: receiver.requests)
    watcher.process.send_signal(signal.SIGINT)
    assert watcher.process.wait() == 0
    # Had it waited for the request to time out, it would have recorded that.
    assert [(one.state, one.error) for one in store.deliveries()] == [("waiting", None)] * 3
    released.set()
