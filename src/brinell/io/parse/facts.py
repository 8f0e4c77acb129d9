"""From text to facts: the one parser behind manifests, registers, options and web forms."""

import difflib
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from brinell.errors import BrinellError
from brinell.files import locate
from brinell.io.parse.dates import parse_time
from brinell.io.parse.numbers import (
    FASTEST_RPM,
    parse_number,
    parse_rate_hz,
    parse_rpm,
    parse_seconds,
    split_quantity,
)
from brinell.io.parse.text import as_name, key_of, tidy
from brinell.io.source import Sensitivity
from brinell.machine.drivetrain import Machine, MachineLine
from brinell.machine.geometry import Bearing
from brinell.machine.stated import DIMENSIONS, ORDERS, build_bearings
from brinell.units import find_unit

_LONGEST_CELL = 1000
_NOTHING = re.compile(r"[-–—?]*|#?n/?a|nan|null|none", re.IGNORECASE)
_OF_THE_BEARING = ("bearing", *ORDERS, *DIMENSIONS)
_MOTION_UNITS = ("g", "mg", "m/s2", "mm/s2", "in/s2", "mm/s", "m/s", "in/s", "ips", "mils")
_DIRECTIONS = {
    "horizontal": "h hor horiz",
    "vertical": "v ver vert",
    "radial": "r rad tangential",
    "axial": "a ax",
    **{axis: f"{axis}_axis" for axis in "xyz"},
}
_ALIASES = {
    "path": "file file_path filepath file_name filename",
    "rate_hz": "rate fs fs_hz sample_rate sample_rate_hz sampling_rate sampling_rate_hz "
    "samplerate sampling_frequency sampling_frequency_hz",
    "rpm": "speed_rpm shaft_rpm shaft_speed_rpm",
    "rpm_range": "speed_range speed_range_rpm",
    "unit": "units",
    "time": "timestamp datetime date_time",
    "lines": "named_lines machine_lines",
    "bearing": "bearings",
    "limits_mm_s": "zone_limits_mm_s velocity_limits_mm_s",
    "machine_file": "machine_toml_file machine_path",
    "rotating": "rotating_ring",
    "tach": "tacho tachometer",
    "pulses_per_turn": "ppr pulses_per_rev",
    "sensitivity": "sensitivity_mv_g",
    "elements": "balls rollers",
    "element_diameter_mm": "ball_diameter_mm roller_diameter_mm",
    "contact_angle_deg": "contact_angle",
}
_COLUMNS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}


@lru_cache(maxsize=1024)
def column_name(header: str) -> str:
    """Return the name under which a table's header is known.

    >>> column_name(" Sample Rate (Hz)"), column_name("Machine class")
    ('rate_hz', 'machine_class')
    """
    key = key_of(header)
    return _SQUEEZED.get(key.replace("_", ""), key)


def parse_facts(
    cells: Mapping[str, str], *, catalogue: Sequence[Bearing] = (), folder: Path | None = None
) -> dict[str, Any]:
    """Return the fields of `Source` that `cells` state. Empty and unknown cells are left out.

    A `machine_file` is sought from `folder`. Without one, as for cells that came over a network,
    no file is opened.

    >>> parse_facts({"Rate": "25,6 kHz", "rpm_range": "900-1500", "label": "", "note": "new"})
    {'rate_hz': 25600.0, 'rpm_range': (900.0, 1500.0)}
    """
    values: dict[str, Any] = {}
    for header, cell in cells.items():
        name, text = column_name(header), tidy(cell)
        if name not in PARSERS or not text or (name != "label" and _NOTHING.fullmatch(text)):
            continue
        if name == "machine" and text.casefold().endswith(".toml"):
            name = "machine_file"  # As the option of that name takes it.
        try:
            if len(cell) > _LONGEST_CELL:
                raise BrinellError(
                    f"it has over {_LONGEST_CELL} letters. Is a closing quote missing?"
                )
            value = PARSERS[name](cell.strip())
        except BrinellError as error:
            raise BrinellError(f"Cannot read {name}: {error}", needs=(name,)) from None
        if name == "rpm" and isinstance(value, tuple):
            name = "rpm_range"
        if value is not None:
            values |= value if isinstance(value, dict) else {name: value}
    if typed := values.pop("machine_file", None):
        if folder is None:
            raise BrinellError("A machine's file cannot be named here. Name it in the register.")
        values["drivetrain"] = Machine.load(locate(folder, typed), catalogue=catalogue)
    bearings = build_bearings(values, catalogue)
    facts = {name: value for name, value in values.items() if name not in _OF_THE_BEARING}
    if bearings:
        facts["bearing"] = bearings[0]
    return facts | {"other_bearings": bearings[1:]} if bearings[1:] else facts


_order = partial(parse_number, units={"multiples of shaft speed": 1, "x": 1, "×": 1})
_mm = partial(parse_number, units={"mm": 1, "in": 25.4})


def _channel(text: str) -> str:
    """A spreadsheet turns channel 3 into 3.0."""
    return re.sub(r"^'?(\d+)[.,]0*$", r"\1", as_name(text))


def _unit(text: str) -> str:
    """Units of other quantities, such as Pa, are kept. A slip would silently cost the ISO zone."""
    unit = as_name(text)
    if find_unit(unit):
        return unit
    if near := difflib.get_close_matches(unit.casefold(), _MOTION_UNITS, n=1, cutoff=0.65):
        raise BrinellError(f"{unit!r} is no known unit. Do you mean {near[0]}?")
    return unit


def _direction(text: str) -> str:
    word = key_of(text)
    for direction, short in _DIRECTIONS.items():
        if word in (direction, *short.split()):
            return direction
    raise BrinellError(f"{text!r} is not one of: {', '.join(_DIRECTIONS)}.")


def _split_list(text: str) -> list[str]:
    """Split at the strongest mark in `text`, so that commas can be decimal ones."""
    for mark in (r"[;/|]", r",\s", r"(?<=\d)\s+(?=\d)", ","):
        if re.search(mark, text):
            return [item.strip() for item in re.split(mark, text)]
    return [text]


def _listed(text: str, *, names: Sequence[str], needed: int) -> dict[str, Any]:
    items = _split_list(tidy(text).strip("()[]"))
    if not needed <= len(items) <= len(names):
        raise BrinellError(f"{text!r} holds {len(items)} values. Give {','.join(names)}.")
    return {name: PARSERS[name](item) for name, item in zip(names, items, strict=False) if item}


def _limits(text: str) -> tuple[float, ...]:
    numbers = re.sub(r"\s*mm/s", "", tidy(text)).strip("()[]")
    return tuple(parse_number(item) for item in _split_list(numbers))


def _rpm_range(text: str) -> tuple[float, float]:
    ends = re.split(r"(?<![eE])(?<!min)\s*(?:[-–—:~]|\.{2,3}|to)\s*", tidy(text))
    ends = ends if len(ends) == 2 else _split_list(ends[0])
    if len(ends) != 2:
        raise BrinellError(f"{text!r} is not a range. Write it as 900-1500.")
    unit = "" if split_quantity(ends[0])[1] else split_quantity(ends[1])[1]
    low = parse_rpm(ends[0] + unit)
    return low, parse_rpm(ends[1], plausible=(low, FASTEST_RPM))


def _rpm(text: str) -> float | tuple[float, float]:
    return _rpm_range(text) if re.search(r"\d\s*([-–—~]|\.\.|to)\s*\d", text) else parse_rpm(text)


def _lines(text: str) -> tuple[MachineLine, ...]:
    lines = []
    for item in filter(str.strip, re.split(r"[;\n]|,(?!\d)", text)):
        match = re.fullmatch(r"\s*(.*[^\s=:])[\s=:]+([\d.,]+\s*[x×]?)\s*", item)
        if not match or not (order := _order(match[2])) > 0:
            raise BrinellError(
                f"{item.strip()!r} is not a name and a multiple of shaft speed, "
                "as in 'gear mesh=23'."
            )
        lines.append(MachineLine(as_name(match[1]), order))
    return tuple(lines)


def _sensitivity(text: str) -> Sensitivity:
    value, ratio = split_quantity(text, plausible=(1e-9, 20_000) if "," in text else None)
    above, _, below = (part.strip() for part in (ratio or "mV/g").partition("/"))
    if _sensor_output(below.rpartition("/")[2]) and value > 0:
        above, _, below = ratio.rpartition("/")
        above, below, value = below, above, 1 / value
    output, unit = _sensor_output(above), find_unit(below)
    if not output or not unit or _sensor_output(below) or not 0 < value < math.inf:
        raise BrinellError(
            f"{text!r} is not a sensitivity. Write it as 100 mV/g, 4 mV/(mm/s), 2048 counts/g, "
            "or for a sound file 50 g/FS (full scale)."
        )
    return Sensitivity(value, output, unit.name)


def _sensor_output(text: str) -> str | None:
    unit = find_unit(text)
    if unit and unit.quantity in ("voltage", "counts"):
        return unit.name
    return "FS" if key_of(text) in ("fs", "full_scale") else None


PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("label", "specimen", "condition", "point", "machine"), as_name),
    "unit": _unit,
    **dict.fromkeys(("channel", "tach"), _channel),
    "bearing": lambda text: _channel(text.replace("\n", "; ")),
    "rotating": lambda text: re.sub("_(ring|race)$", "", key_of(text)),
    "direction": _direction,
    "machine_file": str,
    **dict.fromkeys(ORDERS, _order),
    "rate_hz": parse_rate_hz,
    "rpm": _rpm,
    "rpm_range": _rpm_range,
    "start_s": parse_seconds,
    "stop_s": parse_seconds,
    "time": parse_time,
    "sensitivity": _sensitivity,
    "pulses_per_turn": parse_number,
    "machine_class": lambda text: key_of(text).replace("_", "-"),
    "limits_mm_s": _limits,
    "lines": _lines,
    "orders": partial(_listed, names=ORDERS, needed=2),
    "geometry": partial(_listed, names=DIMENSIONS, needed=3),
    "elements": parse_number,
    "element_diameter_mm": _mm,
    "pitch_diameter_mm": _mm,
    "contact_angle_deg": partial(parse_number, units={"deg": 1, "°": 1}),
}
_SQUEEZED = {
    alias.replace("_", ""): name
    for alias, name in ({name: name for name in ("path", *PARSERS)} | _COLUMNS).items()
}
