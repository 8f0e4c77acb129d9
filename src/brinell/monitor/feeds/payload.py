"""The MQTT message: one snapshot as a JSON object."""

import binascii
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.parse.facts import parse_facts
from brinell.io.reading import recording_of
from brinell.io.source import Source
from brinell.monitor.register import Register
from brinell.recording import Recording

MAX_BYTES = 32 * 2**20
_ENCODINGS = {"float32": "<f4", "int16": "<i2", "int32": "<i4"}
_FACTS = ("time", "rate_hz", "rpm", "unit", "point", "condition")
_LONGEST_FACT = 200
_EXAMPLE = '{"time": "2026-03-01T14:30:00Z", "rate_hz": 25600, "samples": [0.01, -0.02, ...]}'


def read_message(
    topic: str, payload: bytes | bytearray, register: Register, stated: Mapping[str, Any]
) -> Recording:
    """Return the recording in a message. What it states beats `stated`, and that the register.

    >>> payload = b'{"time": "2026-03-01T14:30:00Z", "rate_hz": 8000, "samples": [0, 1, 0, -1]}'
    >>> recording = read_message("plant/pump", payload, Register(), {})
    >>> recording.point, recording.samples.size
    ('plant/pump', 4)
    """
    message = _parsed(payload)
    source = Source(path=Path(topic), **{**stated, **_facts(message)})
    if entry := register.for_topic(topic, source.point):
        source = entry.fill(source)
    if (rate_hz := source.rate_hz) is None or source.time is None:
        missing = "time" if source.time is None else "rate_hz"
        raise BrinellError(f"the message has no {missing}. Send {_EXAMPLE}.")
    source = replace(source, point=source.point or topic, tach=None, pulses_per_turn=None)
    return recording_of(_samples(message), rate_hz, source)


def point_of(topic: str, payload: bytes | bytearray, register: Register) -> str:
    """Return the point that a message is meant for, however little of it can be read."""
    point, entry = None, None
    with suppress(BrinellError):
        point = _facts({"point": _parsed(payload).get("point")}).get("point")
    with suppress(BrinellError):
        entry = register.for_topic(topic, point)
    return entry.point if entry else point or topic


def _parsed(payload: bytes | bytearray) -> dict[str, Any]:
    if len(payload) > MAX_BYTES:
        raise BrinellError(f"the message is over {MAX_BYTES >> 20} MB. Send shorter snapshots.")
    try:
        message = json.loads(payload)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise BrinellError(f"the message is not a JSON object. Send {_EXAMPLE}.")
    return message


def _facts(message: dict[str, Any]) -> dict[str, Any]:
    cells = {}
    for name in _FACTS:
        if (value := message.get(name)) is None:
            continue
        if type(value) not in (str, int, float) or len(text := str(value)) > _LONGEST_FACT:
            raise BrinellError(f"its {name} must be a number or a short text.")
        if not text.isprintable():
            raise BrinellError(
                f"its {name} holds characters that cannot be shown. Send plain text."
            )
        # Written so, a number's point cannot be taken for a thousands separator.
        cells[name] = f"{value:.9e}" if type(value) is float and name != "time" else text
    return parse_facts(cells)


def _samples(message: dict[str, Any]) -> Floats:
    samples, encoding = message.get("samples"), str(message.get("encoding", "float32"))
    try:
        if isinstance(samples, str):
            raw = binascii.a2b_base64(samples, strict_mode=True)
            values = np.frombuffer(raw, _ENCODINGS[encoding])
        else:
            values = np.fromiter(samples, np.float64) if isinstance(samples, list) else np.empty(0)
    except (ValueError, TypeError, KeyError, OverflowError):
        values = np.empty(0)
    if not values.size:
        raise BrinellError(
            "its samples must be a list of numbers, or base64 of little-endian values whose "
            f"encoding is one of: {', '.join(_ENCODINGS)}."
        )
    return values
