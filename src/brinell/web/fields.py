"""The facts that a form or a request can state, and how an error names the ones that it needs."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, get_args

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from brinell.machine.drivetrain import MachineClass, Rotating
from brinell.monitor.reading import PLAUSIBLE_YEARS
from brinell.recording import Direction

LONGEST_TEXT = 500
# Fields are named as the command's options are, and facts as a manifest's columns.
_COLUMNS = {"rate": "rate_hz", "line": "lines"}
_FIELDS = {column: name for name, column in _COLUMNS.items()} | {"rpm_range": "rpm"}


def _moment(value: Any) -> Any:
    """An address turns the plus of a time zone into a space, unless its sender escaped it."""
    return (
        re.sub(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$", r"\1+\2", value)
        if isinstance(value, str)
        else value
    )


def _plausible(moment: datetime) -> datetime:
    if moment.year not in PLAUSIBLE_YEARS:
        raise ValueError("the year is not plausible. Write a time as 2026-03-01T14:30")
    return moment


Moment = Annotated[datetime, BeforeValidator(_moment), AfterValidator(_plausible)]


def _text(title: str, description: str, choices: Any = None) -> Any:
    examples = choices and list(get_args(choices))
    return Field(
        "", title=title, description=description, examples=examples, max_length=LONGEST_TEXT
    )


class Stated(BaseModel, extra="forbid"):
    """What is known of a measurement, as text."""

    rpm: str = _text("Speed", "In rpm: 1480, or a range, 900–1500.")
    bearing: str = _text("Bearing", "Its number, or several: 6309; 6205.")
    orders: str = _text("Fault orders", "BPFO, BPFI, BSF, FTF, in multiples of shaft speed.")
    geometry: str = _text("Geometry", "Balls, their diameter, pitch diameter (mm), contact angle.")
    unit: str = _text("Unit", "Such as g or mm/s, if the file does not say.")
    rate: str = _text("Sample rate", "In Hz, if the file does not say.")
    machine_class: str = _text("Machine class", "It sets the ISO zones.", MachineClass)
    limits_mm_s: str = _text(
        "Velocity limits", "Your own, in mm/s, at which zones B, C and D begin: 2, 4, 7."
    )
    direction: str = _text("Direction", "In which the sensor measures.", Direction)
    rotating: str = _text("Turning ring", "The inner one, if you choose none.", Rotating)
    channel: str = _text("Channel", "A name, or a column counted from 1. Otherwise all.")
    sensitivity: str = _text("Sensitivity", "Such as 100 mV/g, for a file in volts or counts.")
    line: str = _text("Machine lines", "In multiples of shaft speed: gear mesh=23; vane pass=7.")
    tach: str = _text("Tachometer", "The channel that holds its pulses.")
    pulses_per_turn: str = _text("Pulses a turn", "Of the tachometer, if not 1.")

    def cells(self, names: Iterable[str]) -> dict[str, str]:
        """Return the fields `names` as a manifest's or a register's cells."""
        return {column_of(name): getattr(self, name) for name in names}


class Upload(Stated):
    """A recording, and what is known of it, under the names of the diagnose command's options."""

    file: UploadFile = Field(title="Recording", description="WAV, CSV, MAT, UFF, TDMS and others.")
    machine_file: UploadFile | None = Field(
        None, title="Machine file", description="A TOML file with its shafts, gears and bearings."
    )
    force_unit: bool = Field(
        False, title="Overrule the file's unit", description="Only if the file is wrong."
    )
    force_rate: bool = Field(
        False, title="Overrule the file's sample rate", description="Only if the file is wrong."
    )


class PointCells(Stated):
    """A point's description. A field that is empty falls back to the register's file."""

    machine: str = _text("Machine", "Points of one machine are compared with each other.")
    pattern: str = _text("Files", "Which files are this point's, such as pump-de*.wav.")
    topic: str = _text("MQTT topic", "For a point that is measured live.")
    alert_level: str = _text("Alert level", "Your own limit, as RMS in the point's unit.")
    danger_level: str = _text("Danger level", "Your own limit, as RMS in the point's unit.")


def column_of(field: str) -> str:
    return _COLUMNS.get(field, field)


def fields_for(needs: Iterable[str]) -> list[str]:
    """Return the fields that give the facts `needs`. A fact that no form takes has none.

    >>> fields_for(["rate_hz", "catalogue", "rpm_range", "rpm"])
    ['rate', 'rpm']
    """
    names = dict.fromkeys(_FIELDS.get(fact, fact) for fact in needs)
    return [name for name in names if name in Upload.model_fields | PointCells.model_fields]


def for_people(text: str, needs: Iterable[str]) -> str:
    """Add the labels of the fields that `text` asks for.

    >>> for_people("Give the sample rate.", ["rate_hz"])
    'Give the sample rate. See “Sample rate” in the form.'
    """
    known = Upload.model_fields | PointCells.model_fields
    labels = [f"“{known[name].title}”" for name in fields_for(needs)]
    return f"{text} See {' or '.join(labels)} in the form." if labels else text


def for_programs(text: str, needs: Iterable[str]) -> str:
    """Add the names of the fields that `text` asks for.

    >>> for_programs("Give the sample rate.", ["rate_hz"])
    'Give the sample rate. Use the field rate.'
    """
    names = fields_for(needs)
    return f"{text} Use the field {' or '.join(names)}." if names else text
