"""Between the monitor's dataclasses and rows of its database."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from sqlite3 import Row
from typing import Any, TypeVar, get_type_hints

import msgspec
import numpy as np

from brinell.io.source import Source
from brinell.monitor.reading import Reading
from brinell.monitor.register import Entry
from brinell.monitor.status import Alarm, Event, PointStatus, Result, with_iso_times

Kind = TypeVar("Kind")

STATUS_COLUMNS = (
    *("status", "alarm", "first_alarm", "part", "reason", "verdict", "time", "level", "limit"),
    *("unit", "velocity_mm_s", "zone", "impact_level"),
)
READING_COLUMNS = (
    *("time", "level", "unit", "rate_hz", "rpm", "condition", "state", "kurtosis"),
    *("velocity_mm_s", "zone", "verdict", "outer", "inner", "ball", "cage", "outer_depth"),
    *("inner_depth", "ball_depth", "cage_depth", "impacts"),
)
SELECT_RESULTS = (
    f"""SELECT "{'", "'.join(READING_COLUMNS)}", turning, details, at_s, status, "limit", """
    "point_id, assumption_id, original FROM results"
)
_DETAILS = [item for item in fields(Reading) if item.name not in (*READING_COLUMNS, "turning")]
_Details = msgspec.defstruct(
    "Details", [(item.name, item.type, item.default) for item in _DETAILS], omit_defaults=True
)
_decode_details = msgspec.json.Decoder(_Details).decode
_encode = msgspec.json.Encoder(enc_hook=lambda value: np.asarray(value).tolist()).encode


def to_json(value: object) -> str:
    return _encode(value).decode()


def from_json(text: str, kind: type[Kind]) -> Kind:
    return msgspec.json.decode(text, type=kind)


def now_text() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def reading_cells(reading: Reading) -> dict[str, Any]:
    values = vars(reading)
    details = {
        item.name: values[item.name] for item in _DETAILS if values[item.name] != item.default
    }
    return {name: values[name] for name in READING_COLUMNS} | {
        "at_s": reading.at_s,
        "time": reading.time.isoformat(),
        "turning": bool(reading.turning),
        "details": to_json(details),
    }


def reading_from(row: Sequence[Any] | Row) -> Reading:
    """Return the reading in a row of `SELECT_RESULTS`."""
    values = dict(zip(READING_COLUMNS, row, strict=False))
    turning, details = row[len(READING_COLUMNS) : len(READING_COLUMNS) + 2]
    values.update(time=datetime.fromisoformat(values["time"]), turning=bool(turning))
    return Reading(**values, **msgspec.structs.asdict(_decode_details(details)))


def result_from(row: Row) -> Result:
    return Result(reading_from(row), row["status"], row["limit"])


def status_cells(status: PointStatus) -> dict[str, Any]:
    values = {name: getattr(status, name) for name in STATUS_COLUMNS}
    return with_iso_times(values) | {"summary": to_json(status)}


def alarm_from(row: Row) -> Alarm:
    return msgspec.convert(dict(row), Alarm)


def event_from(row: Row) -> Event:
    return msgspec.convert(dict(row), Event)


def chat_text(text: str) -> str:
    """Keep users' text as text: chat services read <...> and @name as a link or a mention."""
    return text.replace("<", "(").replace(">", ")").replace("@", "@\u200b")


def delivery_body(alarm_id: str, alarm: Alarm) -> str:
    text = chat_text(f"{alarm.headline}: {alarm.reason}")
    return json.dumps({"id": alarm_id} | alarm.to_json() | {"text": text})


def facts_from(values: dict[str, Any]) -> dict[str, Any]:
    """Return fields of `Source`, or of `Facts`, from what `to_json` made of them."""
    return {name: msgspec.convert(value, _fact_types()[name]) for name, value in values.items()}


@lru_cache(maxsize=4096)
def entry_from(text: str) -> Entry:
    entry = from_json(text, Entry)
    return replace(entry, facts=facts_from(entry.facts))


@cache
def _fact_types() -> dict[str, Any]:
    return get_type_hints(Source)
