"""Numbers and their units, as people type them."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import partial

from brinell.errors import AmbiguousError, BrinellError
from brinell.io.parse.text import tidy

FASTEST_RPM = 60_000
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
# A speed of 1,480 is everyday English; a shaft that slow, to three decimals, is hardly ever meant.
_SLOWEST_WITH_COMMA = 6
_FRACTION = re.compile(r"[+-]?\d+([.,])\d+(?:[eE][+-]?\d+)?")
_QUANTITY = re.compile(r"([+-]?(?:\d[\d.,' ]*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(.*)", re.DOTALL)


def as_text(value: object) -> str:
    """Return `value` as text. An exponent keeps a stored 12.345 from being read as thousands."""
    return f"{value}e0" if isinstance(value, float) and "e" not in str(value) else str(value)


def parse_number(
    text: str,
    *,
    units: Mapping[str, float] | None = None,
    plausible: tuple[float, float] | None = None,
) -> float:
    """Return the number in `text`, which may end in one of `units`, given with their sizes."""
    value, unit = split_quantity(text)
    size = (units or {}).get(re.sub(r"[\s.]", "", unit.casefold())) if unit else 1
    if size is None or not math.isfinite(value):
        raise BrinellError(
            f"{text!r} is not a number{f' in {next(iter(units))}' if units else ''}."
        )
    # Thousands are grouped only in the smallest unit: not in kHz, nor in a shaft's Hz.
    if plausible and size == 1:
        return split_quantity(text, plausible=plausible)[0]
    return value * size


parse_rate_hz = partial(
    parse_number,
    units=dict.fromkeys(("hz", "s/s", "sa/s", "sps", "samples/s", "samples/sec"), 1)
    | dict.fromkeys(("khz", "k", "ks/s", "ksa/s", "ksps"), 1e3)
    | dict.fromkeys(("mhz", "ms/s", "msa/s"), 1e6),
    plausible=(200, 1e6),
)
parse_rpm = partial(
    parse_number,
    units=dict.fromkeys(("rpm", "r/min", "rev/min", "1/min", "/min", "u/min", "min-1", "cpm"), 1)
    | {"hz": 60, "rps": 60},
    plausible=(0, FASTEST_RPM),
)
parse_seconds = partial(parse_number, units={"s": 1, "sec": 1, "ms": 1e-3, "us": 1e-6, "μs": 1e-6})


def split_quantity(text: str, *, plausible: tuple[float, float] | None = None) -> tuple[float, str]:
    """Return the number that `text` starts with, and the unit after it.

    In 1,480 or 12.000 the mark may group thousands; the `plausible` range of values settles it.

    >>> split_quantity("25,6 kHz"), split_quantity("25,600 Hz", plausible=(200, 1e6))
    ((25.6, 'kHz'), (25600.0, 'Hz'))
    """
    match = _QUANTITY.fullmatch(tidy(text).lstrip("'"))
    if not match:
        raise BrinellError(f"{text!r} is not a number.")
    digits, unit = re.sub("[' ]", "", match[1]), match[2]
    try:
        if GROUPED.fullmatch(digits) and _groups_thousands(digits, plausible):
            return float(re.sub("[.,]", "", digits)), unit
        if "," in digits and "." in digits:
            digits = digits.replace("," if digits.rfind(",") < digits.rfind(".") else ".", "")
        return float(digits.replace(",", ".")), unit
    except BrinellError:
        raise
    except ValueError:
        raise BrinellError(f"{text!r} is not a number.") from None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that the numbers among `cells` agree on, if any of them shows it.

    >>> decimal_mark(["1.480", "0,5", "run 1.2"]), decimal_mark(["1.480", "980"])
    (',', None)
    """
    numbers = (_FRACTION.fullmatch(cell) for cell in cells if not GROUPED.fullmatch(cell))
    marks = {number[1] for number in numbers if number}
    return marks.pop() if len(marks) == 1 else None


def settle_speed(text: str, decimal: str | None) -> str:
    """Respell a speed from a table with this `decimal` mark, so that it can be read only one way.

    >>> settle_speed("2.125 rpm", "."), settle_speed("1.200-1.500", ",")
    ('2.1250 rpm', '1200-1500')
    """
    if decimal is None:
        return text
    return re.sub(
        r"(?<![\d.,])([1-9]\d?)([.,])(\d{3})(?i:(?![\d.,e]|[^(]*(?:hz|rps)))",
        lambda number: f"{number[0]}0" if number[2] == decimal else number[1] + number[3],
        text,
    )


def _groups_thousands(digits: str, plausible: tuple[float, float] | None) -> bool:
    if len(re.findall("[.,]", digits)) > 1:
        return True
    if plausible is None:
        return False
    small = float(digits.replace(",", "."))
    as_decimal, as_thousands = (plausible[0] <= v <= plausible[1] for v in (small, 1000 * small))
    if "," in digits and small < _SLOWEST_WITH_COMMA:
        return as_thousands
    # Nobody samples at 833,333 Hz, but some sensors do at 833.333.
    is_fraction = small >= 100 and "." in digits and not digits.endswith("00")
    if as_decimal and as_thousands and not is_fraction:
        spelled = f"{small:.4f}" if digits[-1] != "0" else f"{small:g}"
        raise AmbiguousError(
            f"the mark in {digits} could be a decimal one or group thousands. "
            f"Write {spelled} or {1000 * small:.0f}."
        )
    return as_thousands and not as_decimal
