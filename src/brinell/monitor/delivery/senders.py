"""The receivers of alarms. Their addresses may hold secrets, so those are never shown or stored."""

import hashlib
import logging
from collections.abc import Sequence
from http import HTTPStatus

from brinell.errors import BrinellError, require_extra
from brinell.monitor.delivery.outbox import RefusedError, Send, UnreachableError
from brinell.monitor.status import Alarm
from brinell.monitor.store.rows import chat_text, from_json

_WEBHOOK_TIMEOUT_S = 10
_ASKS_FOR_A_PAUSE = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_NOTIFY_TYPES = {"danger": "failure", "alert": "warning", "sensor_fault": "info"}


def webhook_sender(url: str) -> Send:
    """Return a function that posts an alarm's JSON."""
    require_extra("monitor", "httpx", feature="A webhook")
    import httpx

    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise BrinellError("The webhook must be a web address, such as https://HOST/PATH.")

    def send(alarm_id: str, body: str) -> None:
        headers = {"Content-Type": "application/json", "Idempotency-Key": alarm_id}
        try:
            reply = httpx.post(address, content=body, headers=headers, timeout=_WEBHOOK_TIMEOUT_S)
        except httpx.HTTPError as error:
            raise UnreachableError(
                f"{address.host} gave no answer ({type(error).__name__})"
            ) from None
        answer = f"{address.host} answered {reply.status_code} {reply.reason_phrase}"
        if reply.status_code in _ASKS_FOR_A_PAUSE:
            raise UnreachableError(answer)
        if not reply.is_success:
            raise OSError(answer) if reply.is_server_error else RefusedError(answer)

    return send


def notify_senders(urls: Sequence[str]) -> dict[str, Send]:
    """Return a function for each address that Apprise knows, by the name of its route."""
    if urls:
        require_extra("monitor", "apprise", feature="Notifying")
    return dict(_notify_sender(url, number) for number, url in enumerate(urls, start=1))


def _notify_sender(url: str, number: int) -> tuple[str, Send]:
    import apprise

    logging.getLogger("apprise").disabled = True  # Some of its messages quote the address.
    asset = apprise.AppriseAsset(
        app_id="brinell", app_desc="brinell", image_url_mask="", image_url_logo=""
    )
    services = apprise.Apprise(asset=asset)
    if not services.add(url):
        raise BrinellError(
            f"Address {number} to notify is none that Apprise knows. Paste the webhook address "
            "that Teams, Slack or Discord gave you, or write one such as mailto://USER:PASSWORD@HOST."
        )
    name = str(services[0].service_name)

    def send(_: str, body: str) -> None:
        alarm = from_json(body, Alarm)
        where = f", {alarm.machine}" if alarm.machine else ""
        if not services.notify(
            body=chat_text(f"{alarm.reason}\n{alarm.time:%Y-%m-%d %H:%M %Z}".rstrip() + where),
            title=chat_text(alarm.headline),
            notify_type=_NOTIFY_TYPES[alarm.status],
            body_format="text",
        ):
            raise OSError(f"{name} did not take it; check the address and the network")

    return f"{name} {hashlib.sha256(url.encode()).hexdigest()[:6]}", send
