"""A bearing's fault orders, from its geometry or as stated."""

import math
from dataclasses import astuple, dataclass, field
from typing import Literal, Self

from brinell.errors import BrinellError

Part = Literal["outer", "inner", "ball", "cage"]
PARTS: tuple[Part, ...] = ("outer", "inner", "ball", "cage")
PART_NAMES: dict[Part, str] = {
    "outer": "outer race",
    "inner": "inner race",
    "ball": "rolling element",
    "cage": "cage",
}


@dataclass(frozen=True)
class Geometry:
    """The inner dimensions that fix a rolling bearing's fault orders."""

    elements: int
    element_diameter_mm: float
    pitch_diameter_mm: float
    contact_angle_deg: float = 0.0

    def __post_init__(self) -> None:
        count, element_mm, pitch_mm, angle_deg = astuple(self)
        fits = count >= 3 and 0 < count * element_mm <= math.pi * pitch_mm < math.inf
        if not fits or count % 1 or element_mm >= pitch_mm or not 0 <= angle_deg <= 90:
            raise BrinellError(
                f"A bearing cannot have {self}. Give the number of balls or rollers in one row, "
                "their diameter, the pitch diameter and a contact angle from 0 to 90°, in that "
                "order: a 6205 has 9, 7.94, 39.04, 0."
            )

    def __str__(self) -> str:
        angle = f" at {self.contact_angle_deg:g}°" if self.contact_angle_deg else ""
        return (
            f"{self.elements:g} rolling elements of {self.element_diameter_mm:g} mm "
            f"on a {self.pitch_diameter_mm:g} mm pitch circle{angle}"
        )


@dataclass(frozen=True)
class Bearing:
    """Fault orders in multiples of shaft speed, for a turning inner ring.

    `bsf` is the ball's spin, so a ball defect strikes at twice that. `source` says where a
    catalogue's figures come from, and `is_estimate` that they follow from the outer dimensions
    alone. `alternatives` are other geometries that a bearing of this name may have, likeliest
    first, among which the signal chooses.
    """

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float
    name: str | None = None
    geometry: Geometry | None = None
    source: str | None = None
    is_estimate: bool = False
    alternatives: tuple["Bearing", ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        orders = (self.bpfo, self.bpfi, self.bsf, self.ftf)
        if not all(0 < order < math.inf for order in orders) or self.ftf >= 1:
            raise BrinellError(
                f"Fault orders {', '.join(f'{order:g}' for order in orders)} cannot be a "
                "bearing's. Give BPFO, BPFI, BSF and FTF as multiples of shaft speed, not in Hz: "
                "a 6205 has 3.585, 5.415, 2.357, 0.398."
            )
        if self.bpfo > self.bpfi:
            raise BrinellError(
                f"BPFO {self.bpfo:g} is above BPFI {self.bpfi:g}, which no bearing has: they look "
                "swapped. Give the orders as BPFO, BPFI, BSF, FTF."
            )

    @classmethod
    def from_geometry(cls, geometry: Geometry, *, name: str | None = None) -> Self:
        """Return the orders of pure rolling.

        >>> round(Bearing.from_geometry(Geometry(9, 7.94, 39.04)).bpfo, 3)
        3.585
        """
        size = geometry.element_diameter_mm / geometry.pitch_diameter_mm
        ratio = size * math.cos(math.radians(geometry.contact_angle_deg))
        ftf = (1 - ratio) / 2
        bsf = (1 - ratio**2) / (2 * size)
        return cls(geometry.elements * ftf, geometry.elements * (1 - ftf), bsf, ftf, name, geometry)

    @property
    def elements(self) -> int:
        """The number of rolling elements in one row."""
        return round(self.bpfo + self.bpfi)

    def impact_order(self, part: Part) -> float:
        """Return how often a defect on `part` strikes in one shaft turn."""
        orders = {"outer": self.bpfo, "inner": self.bpfi, "ball": 2 * self.bsf, "cage": self.ftf}
        return orders[part]

    def cage_order(self, rotating: Literal["inner", "outer"]) -> float:
        """Return the cage's turns in one turn of the ring that is `rotating`.

        >>> Bearing(3.6, 5.4, 2.4, 0.4).cage_order("outer")
        0.6
        """
        return self.ftf if rotating == "inner" else 1 - self.ftf

    def describe(self) -> str:
        """Say what is assumed of this bearing, since makers' internals differ.

        >>> Bearing(3.037, 4.963, 1.955, 0.38, "6309").describe()
        '6309: 8 rolling elements; BPFO 3.037, BPFI 4.963, BSF 1.955, FTF 0.380'
        """
        name = f"{self.name}: " if self.name else ""
        inside = self.geometry or f"{self.elements} rolling elements"
        source = f" ({self.source})" if self.source else ""
        return (
            f"{name}{inside}; BPFO {self.bpfo:.3f}, BPFI {self.bpfi:.3f}, BSF {self.bsf:.3f}, "
            f"FTF {self.ftf:.3f}{source}"
        )
