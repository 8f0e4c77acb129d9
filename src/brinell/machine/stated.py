"""A bearing from whatever is known of it: its name, some or all of its orders, its geometry."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from brinell.errors import BrinellError
from brinell.machine.catalogue import as_bearings, find_bearing
from brinell.machine.geometry import Bearing, Geometry

ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
DIMENSIONS = ("elements", "element_diameter_mm", "pitch_diameter_mm", "contact_angle_deg")
# Makers who fit as many rolling elements differ by less than this share of BPFO.
_SAME_BEARING = 0.05
# BPFI − BPFO is at most the rolling elements' diameters, summed, over the pitch diameter. That is
# under π for a row, and a few makers count two rows.
_WIDEST_GAP = 2 * math.pi
# Twice the spin, over the fastest spin: at a contact angle of 45°, and at 0° with rounding.
_DOUBLED_SPIN = (1.4, 2.2)


def build_bearings(values: Mapping[str, Any], catalogue: Sequence[Bearing]) -> tuple[Bearing, ...]:
    """Return the bearings that `values` describe. Orders beat geometry, which beats the name."""
    name = values.get("bearing")
    if not values.keys() & {*ORDERS, *DIMENSIONS}:
        return as_bearings(name, catalogue=catalogue) if name else ()
    if name and ";" in name:
        raise BrinellError(
            f"Orders or a geometry describe one bearing, but {name!r} names several. "
            "Give each its figures in a catalogue of your own, or in a machine's file."
        )
    bearing = _as_stated(values, catalogue)
    if bearing.bpfi - bearing.bpfo > _WIDEST_GAP:
        raise BrinellError(
            f"BPFO {bearing.bpfo:g} and BPFI {bearing.bpfi:g} lie too far apart for any bearing. "
            "Give them as multiples of shaft speed, not in Hz: a 6205 has 3.585 and 5.415."
        )
    if name:
        given = "orders" if values.keys() & set(ORDERS) else "geometry"
        bearing = replace(bearing, source=f"{given} as given{_against_catalogue(bearing, name)}")
    if bearing.ftf > 0.5:  # Makers list both of the cage's orders, which add up to 1.
        remark = f"FTF is 1 minus the {bearing.ftf:g} given, which is for a turning outer ring"
        bearing = _corrected(bearing, remark, ftf=1 - bearing.ftf)
    return (_with_ball_spin(bearing) if "bsf" in values else bearing,)


def _corrected(bearing: Bearing, remark: str, **orders: Any) -> Bearing:
    return replace(bearing, **orders, source="; ".join(filter(None, (bearing.source, remark))))


def _against_catalogue(stated: Bearing, name: str) -> str:
    """Point out figures that look like another bearing's than the one named."""
    try:
        usual = find_bearing(name)
    except BrinellError:
        return ""
    if any(abs(stated.bpfo / one.bpfo - 1) < _SAME_BEARING for one in (usual, *usual.alternatives)):
        return ""
    return f", though a {usual.name} usually has BPFO {usual.bpfo:.2f} and BPFI {usual.bpfi:.2f}"


def _with_ball_spin(bearing: Bearing) -> Bearing:
    """Halve a BSF that is the rate of a ball's defect, which many makers list under that name.

    BPFO and BPFI fix the fastest that a ball can spin, which it does at a contact angle of 0.
    """
    ratio = (bearing.bpfi - bearing.bpfo) / (bearing.bpfi + bearing.bpfo)
    least, most = _DOUBLED_SPIN
    if not least < bearing.bsf * 2 * ratio / (1 - ratio**2) < most:
        return bearing
    remark = f"BSF is half of the {bearing.bsf:g} given, which is the ball's defect frequency"
    return _corrected(bearing, remark, bsf=bearing.bsf / 2)


def _as_stated(values: Mapping[str, Any], catalogue: Sequence[Bearing]) -> Bearing:
    name = values.get("bearing")
    orders = {order: values[order] for order in ORDERS if order in values}
    if len(orders) == len(ORDERS):
        return Bearing(**orders, name=name)
    try:
        base = _from_dimensions(values) or (
            find_bearing(name, catalogue=catalogue) if name else None
        )
    except BrinellError:
        if len(orders) < 2:
            raise
        base = None
    if base is None or (base.is_estimate and {"bpfo", "bpfi"} <= orders.keys()):
        return Bearing(**_complete(orders), name=name)
    # Of the geometries that the name may have, the stated orders pick one.
    nearest = min(
        (base, *base.alternatives),
        key=lambda one: sum(abs(value / getattr(one, key) - 1) for key, value in orders.items()),
    )
    return replace(nearest, **orders, alternatives=())


def _from_dimensions(values: Mapping[str, Any]) -> Bearing | None:
    given = {dimension: values[dimension] for dimension in DIMENSIONS if dimension in values}
    if not given:
        return None
    if missing := [dimension for dimension in DIMENSIONS[:3] if dimension not in given]:
        raise BrinellError(f"The bearing's geometry also needs {' and '.join(missing)}.")
    count = given.pop("elements")  # A fraction is left for Geometry to refuse.
    geometry = Geometry(count if count % 1 else int(count), **given)
    return Bearing.from_geometry(geometry, name=values.get("bearing"))


def _complete(orders: Mapping[str, float]) -> dict[str, Any]:
    """Derive the missing orders from BPFO + BPFI = elements and BPFO = elements × FTF.

    The ball's spin is tied to them only at a contact angle of 0, which is assumed.
    """
    bpfo, bpfi, bsf, ftf = (orders.get(order, 0.0) for order in ORDERS)
    if bpfo and bpfi:
        ftf = ftf or bpfo / (bpfo + bpfi)
    elif bsf:
        ftf = ftf or (1 + bsf - math.hypot(1, bsf)) / 2
    if not (bpfo or bpfi) or not 0 < ftf < 0.5:
        given = ", ".join(f"{order} {value:g}" for order, value in orders.items())
        raise BrinellError(
            f"The other fault orders do not follow from {given}. Give at least bpfo and the "
            "larger bpfi, as multiples of shaft speed, or name the bearing."
        )
    elements = bpfo / ftf if bpfo else bpfi / (1 - ftf)
    ratio = 1 - 2 * ftf
    derived = (elements * ftf, elements * (1 - ftf), (1 - ratio**2) / (2 * ratio), ftf)
    return dict(zip(ORDERS, derived, strict=True)) | dict(orders)
