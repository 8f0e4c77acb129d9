"""The settings that files carry beside their samples, under the names that loggers give them."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

from brinell.errors import AmbiguousError, BrinellError
from brinell.io.parse.dates import parse_time
from brinell.io.parse.numbers import (
    as_text,
    decimal_mark,
    parse_number,
    parse_rate_hz,
    parse_rpm,
    parse_seconds,
    settle_speed,
)
from brinell.io.parse.rates import Rate, rate_from_step
from brinell.io.parse.text import key_of, tidy

Settings = Mapping[str, Any]
T = TypeVar("T")

SLOWEST_BARE_RPM = 300  # A lower speed without a unit may be in Hz, or in percent.
_FASTEST_SHAFT_HZ = 1000
_KEYS = {
    "rate": r"(fs|sr|sf|odr|fsamp(le)?|(data|scan|acq(uisition)?|frame|update)rate|采样(频?率)"
    r"|abtast(rate|frequenz)|samp(le|les|ling)?(rate|freq(uency)?)|samplespersec(ond)?)"
    r"(?P<unit>k?hz|sps|k?ss)?|rate(?P<other>k?hz)",
    "bare_rate": "rate",
    "step": r"(dt|delta[tx]|(wf)?increment|(time|t|x|h|horizontal)(step|inc|increment|interval)"
    r"|sampl(e|ing)(interval|period|time)|interval|hresolution|abtastintervall)(?P<unit>[mu]?s)?",
    "line_spacing": r"(df|deltaf|(freq(uency)?|line|bin)(resolution|spacing|step|width|size)"
    r"|resolution(?=hz))(?P<unit>hz)?",
    "axis_unit": r"(x|xaxis|h|horz|horizontal|time|freq(uency)?)units?",
    "scaling": r"(amplitude|spectrum|signal|measurement)?(type|scaling|detection|detector)|title",
    "window": r"(fft)?window(ing|type|function)?|fenster",
    "source": r"source|(channel|trace|signal)name",
    "rpm": r"(?!max|min|rated|nominal).*rpm|((shaft|motor|running|rotation(al)?|rotating|actual)"
    r"(speed|rate|freq(uency)?)|speed|drehzahl|转速)(?P<unit>hz|rmin|1min|umin)?",
    "unit": r"(y|yaxis|v|vert|vertical|eng(ineering)?|signal|data|amplitude)?units?"
    r"(string|label)?|einheit|单位",
    "pulses": r"(tach)?(ppr|pulsesper(rev(olution)?|turn))",
    "time": r"(wfstart|start|recording|acquisition|measurement|trig(ger)?)?(date)?time(stamp)?"
    r"|(recorded|measured|acquired|started|created)(at|on)?|start",
    "date": r"(start|recording|acquisition|measurement)?date|datum",
}


def nearest_first(*layers: Settings) -> Settings:
    """Merge the settings of a channel, its group and its file. The first to be given counts."""
    merged: dict[str, Any] = {}
    for layer in layers:
        merged |= {name: value for name, value in layer.items() if name not in merged}
    return merged


def settings_in_text(text: str) -> dict[str, str]:
    """Return the `name: value` pairs of a title or a comment.

    >>> settings_in_text("# Pump 3; fs = 25.6 kHz, Speed (rpm): 1480")
    {'fs': '25.6 kHz', 'Speed (rpm)': '1480'}
    """
    items = re.split(
        r"[;\t\n|]|,(?!\d)|\s(?=\w+\s?=)", re.sub(r"([:=])[\s;,]+", r"\1", text[:4096])
    )
    pairs = (re.fullmatch(r"[\s#%/*\"]*([^\W\d][^:=]*)[:=](.+)", item) for item in items)
    return {pair[1].strip(): pair[2].strip(' "') for pair in pairs if pair}


def meaning_of(name: str) -> str:
    """Return which setting `name` stands for, or "" for none."""
    return _meaning_and_unit(name[:100])[0]


@lru_cache(maxsize=4096)
def _meaning_and_unit(name: str) -> tuple[str, str]:
    squeezed = key_of(name).replace("_", "")
    for meaning, pattern in _KEYS.items():
        if match := re.fullmatch(pattern, squeezed):
            return meaning, next(filter(None, match.groupdict().values()), "")
    return "", ""


def is_column_setting(name: str) -> bool:
    """Tell a setting that a table may repeat down a column of this name."""
    return meaning_of(name) in ("rate", "unit", "pulses")


def settle_speeds(settings: Settings, cells: Iterable[str]) -> Settings:
    """Return the titles of a table, with their speeds read by the decimal mark of its `cells`."""
    speeds = [key for key in settings if meaning_of(key) == "rpm" and "hz" not in key.lower()]
    decimal = decimal_mark(cells) if speeds else None
    return {**settings, **{name: settle_speed(settings[name], decimal) for name in speeds}}


def values_of(settings: Settings, meaning: str, parse: Callable[[str], T]) -> Iterator[T]:
    """Yield each readable value of a setting, as parsed from its text with its unit."""
    for name, value in settings.items():
        found, unit = _meaning_and_unit(name[:100])
        if found == meaning:
            text = as_text(value)
            if meaning in ("rate", "rpm"):  # A remark may follow, as in "1480 (24.67 Hz)".
                text = re.sub(r"( \(\d|\. \D).*", "", text)
            unit = {"khz": "k", "kss": "k"}.get(unit, unit)
            if unit in ("k", "hz", "ms", "us") and text[-1:].isdigit():
                text = f"{text} {unit}"
            with suppress(BrinellError):
                yield parse(text)


def rate_in(settings: Settings) -> Rate | None:
    """Return the sample rate. A bare `rate` counts only if it is too high to be a shaft's."""
    for rate_hz in values_of(settings, "rate", parse_rate_hz):
        if rate_hz > 0:
            return Rate(rate_hz)
    for step_s in values_of(settings, "step", parse_seconds):
        if 1e-12 < step_s < 1:  # LabVIEW writes 1 where it knows no step.
            return rate_from_step(step_s)
    bare = values_of(settings, "bare_rate", parse_rate_hz)
    return next((Rate(hz) for hz in bare if hz >= _FASTEST_SHAFT_HZ), None)


def rpm_in(settings: Settings) -> float | None:
    """Return the shaft speed, unless its unit is in doubt or the file holds 0 in its place."""
    for name, value in settings.items():
        for rpm in values_of({name: value}, "rpm", parse_rpm):
            has_unit = re.search("rpm|hz|min", f"{name} {value}", re.IGNORECASE)
            if rpm > (0 if has_unit else SLOWEST_BARE_RPM):
                return rpm
    # In the MFPT layout, `sr` is the sample rate and `rate` the shaft's in Hz.
    bare = values_of(settings, "bare_rate", parse_number) if "sr" in settings else ()
    return next((60 * hz for hz in bare if 0 < hz < _FASTEST_SHAFT_HZ), None)


def unit_of(settings: Settings, meaning: str = "unit") -> str | None:
    texts = (
        text for text in values_of(settings, meaning, str.strip) if re.search(r"[^\d\s.e+-]", text)
    )
    return next((text for text in texts if tidy(text).casefold() != "none"), None)


def pulses_per_turn_in(settings: Settings) -> float | None:
    return next((n for n in values_of(settings, "pulses", parse_number) if 0 < n < math.inf), None)


def time_in(settings: Settings) -> datetime | None:
    """Return when the recording was made, from one setting or from a date and a time of day."""
    # A small number is a duration, and an unset clock reads 1904 or 1970.
    times = [text.removesuffix("e0") for text in values_of(settings, "time", str)]
    times = [text for text in times if not re.fullmatch(r"[\d.,]{,7}|\d{5}[.,]\d*", text)]
    dates = list(values_of(settings, "date", str))
    for text in (*times, *(f"{date} {time}" for date in dates[:1] for time in times), *dates):
        with suppress(BrinellError):
            if (time := parse_time(text)).year > 1980:
                return time
    return None


def ambiguity(settings: Settings, *meanings: str, parse: Callable[[str], object]) -> str | None:
    """Return the cause and the remedy, if one of these settings can be read in two ways."""
    for text in (text for meaning in meanings for text in values_of(settings, meaning, str)):
        with suppress(BrinellError):
            try:
                parse(text)
            except AmbiguousError as error:
                return str(error)
    return None
