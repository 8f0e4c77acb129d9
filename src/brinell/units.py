"""Units of vibration as people spell them, and amounts as people read them."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Quantity = Literal["acceleration", "velocity", "displacement", "voltage", "counts"]
STANDARD_GRAVITY = 9.80665
MM_S2_IN_G = 1000 * STANDARD_GRAVITY


@dataclass(frozen=True)
class Unit:
    """A known unit; `in_si` is its size in m/s², m/s, m, V or counts."""

    name: str
    quantity: Quantity
    in_si: float


_SPELLINGS: dict[Unit, tuple[str, ...]] = {
    Unit("g", "acceleration", STANDARD_GRAVITY): ("gs", "g's", "g-s", "gn"),
    Unit("mg", "acceleration", STANDARD_GRAVITY / 1000): (),
    Unit("m/s²", "acceleration", 1.0): ("ms-2", "m/s/s", "mps2"),
    Unit("mm/s²", "acceleration", 1e-3): ("mms-2", "mm/s/s"),
    Unit("in/s²", "acceleration", 0.0254): ("in/s/s",),
    Unit("cm/s²", "acceleration", 0.01): (),
    Unit("ft/s²", "acceleration", 0.3048): (),
    Unit("m/s", "velocity", 1.0): ("ms-1",),
    Unit("cm/s", "velocity", 0.01): (),
    Unit("µm/s", "velocity", 1e-6): ("um/s",),
    Unit("mm/s", "velocity", 1e-3): ("mms-1", "mmps"),
    Unit("in/s", "velocity", 0.0254): ("ips", "inch/s"),
    Unit("m", "displacement", 1.0): (),
    Unit("mm", "displacement", 1e-3): (),
    Unit("µm", "displacement", 1e-6): ("um", "micron", "microns"),
    Unit("mil", "displacement", 25.4e-6): ("mils",),
    Unit("V", "voltage", 1.0): ("volt", "volts"),
    Unit("mV", "voltage", 1e-3): (),
    Unit("counts", "counts", 1.0): ("count", "lsb"),
}
# Data collectors label a waveform with the unit of its spectrum. The samples are not rescaled.
_PEAK = r"(?:pk|peak)"
_AMPLITUDE = rf"(?:rms|eff\.?|(?:(?:0|{_PEAK})[-_ ]?(?:to[-_ ])?)?{_PEAK}|[0p]-p|pp|p2p)"
AMPLITUDE = re.compile(rf"^{_AMPLITUDE},? |[\s_,-]*[(\[]?{_AMPLITUDE}[)\]]?$", re.IGNORECASE)


def _key(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("−", "-").replace("sec", "s")
    return re.sub(r"[\s^*·.()\[\]]", "", folded)


_UNITS = {_key(text): unit for unit, others in _SPELLINGS.items() for text in (unit.name, *others)}


def find_unit(text: str | None) -> Unit | None:
    """Return the unit that `text` spells, or None for an unknown one.

    >>> find_unit("M/S^2").name
    'm/s²'
    >>> find_unit("mm/s RMS").name, find_unit("mils pk-pk").name
    ('mm/s', 'mil')
    """
    return _UNITS.get(_key(AMPLITUDE.sub("", (text or "").strip())))


def plain(value: float, digits: int = 3) -> str:
    """Round to significant `digits` for reading, keeping every whole digit.

    Only a size under a billionth, or of a million millions and more, takes an exponent.

    >>> [plain(value) for value in (1324.6, 999.7, 88.4271, -0.5, 0.00001234, 0, 1.234e-12)]
    ['1325', '1000', '88.4', '-0.5', '0.0000123', '0', '1.23e-12']
    """
    rounded = f"{value:.{digits}g}"
    if not 1e-9 <= abs(value) < 1e12:
        return rounded
    return f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{Decimal(rounded):f}"
