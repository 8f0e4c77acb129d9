"""How an analyst has chosen to look at a measurement, and the scales that follow from it."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from brinell.errors import BrinellError
from brinell.monitor.reading import COMMON_UNITS
from brinell.report.viewer.subject import Kind
from brinell.units import find_unit

_FARTHEST = 1e12
_SHOWN_IN = {
    "metric": COMMON_UNITS,
    "imperial": {"acceleration": "g", "velocity": "in/s", "displacement": "mil"},
}


class Scale(NamedTuple):
    """Values are multiplied by `factor` to be shown in `unit`."""

    factor: float
    unit: str


@dataclass(frozen=True, kw_only=True)
class View:
    """Places along the x axis are in Hz, or for a waveform in seconds, whatever unit is shown.

    What is None is chosen to suit the measurement. `low` and `high` are the ends of the view. The
    cursor is `at` a place, and its sidebands are `spacing` apart. `near` asks for the cursor to
    snap to the peak there, and `second` for its first sideband to; either may miss by `reach`, as a
    share of the view's width. `step` moves the cursor to the next peak on either side. `lines`
    names the overlays, and `finding` counts from 0 the finding whose evidence is marked.
    """

    kind: Kind | None = None
    axis: Literal["hz", "cpm", "orders"] = "hz"
    scale: Literal["linear", "log"] = "linear"
    units: Literal["metric", "imperial"] = "metric"
    amplitude: Literal["rms", "peak"] = "rms"
    low: float | None = None
    high: float | None = None
    band_low: float | None = None
    band_high: float | None = None
    cursor: Literal["harmonics", "sidebands", "single"] = "harmonics"
    at: float | None = None
    spacing: float | None = None
    near: float | None = None
    second: float | None = None
    reach: float = 0.01
    step: int = 0
    lines: tuple[str, ...] = ()
    finding: int | None = None

    def __post_init__(self) -> None:
        if any(isinstance(one, float) and not abs(one) < _FARTHEST for one in vars(self).values()):
            raise BrinellError("A frequency or a time lies far outside any recording.")

    def x_scale(self, shaft_hz: float | None) -> Scale:
        """Orders need a speed. Without one, the axis stays in Hz."""
        if self.kind == "waveform":
            return Scale(1, "s")
        if self.axis == "orders" and shaft_hz:
            return Scale(1 / shaft_hz, "×")
        return Scale(60, "CPM") if self.axis == "cpm" else Scale(1, "Hz")

    def y_scale(self, unit_text: str | None) -> Scale:
        """Return the scale of a waveform's samples, or of a spectrum's RMS amplitudes.

        >>> factor, unit = View(kind="velocity", units="imperial", amplitude="peak").y_scale("mm/s")
        >>> print(f"4.5 mm/s RMS is {4.5 * factor:.2f} {unit}")
        4.5 mm/s RMS is 0.25 in/s peak
        """
        own = find_unit(unit_text)
        shown = own and find_unit(_SHOWN_IN[self.units].get(own.quantity))
        factor, unit = (own.in_si / shown.in_si, shown.name) if own and shown else (1, unit_text)
        if self.kind == "waveform":
            return Scale(factor, unit or "")
        if self.amplitude == "peak":
            return Scale(factor * math.sqrt(2), f"{unit or ''} peak".strip())
        return Scale(factor, f"{unit or ''} RMS".strip())
