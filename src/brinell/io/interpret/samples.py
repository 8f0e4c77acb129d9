"""A channel's values as even samples in a known unit, with the missing ones put back."""

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.source import Source
from brinell.io.table import LONGEST_HOLE, Lazy, Values, take
from brinell.recording import Note
from brinell.signal.restoration import restore
from brinell.units import find_unit, plain

_OVER_RANGE = 9.8e37  # Instruments write 9.9e37 for a reading beyond their range.
_HARMLESS_SHARE = 0.05  # With more of the samples estimated, faint impacts may be among them.
_MOST_MISSING_SHARE = 0.4


def on_grid(values: Values, lost: Ints) -> Values:
    """Return `values` with room at the places `lost`, each of which repeats the value before."""

    def fetch(start: int, stop: int) -> Floats:
        places = np.arange(start, stop)
        return take(values, places - lost.searchsorted(places, "right"))

    return Lazy(len(values) + lost.size, fetch) if lost.size else values


def mend(samples: Floats, lost: Ints) -> tuple[slice, list[Note]]:
    """Fill in lost, empty and over-range `samples`. Return the part to keep, and what was done."""
    if not lost.size and -_OVER_RANGE < samples.min() <= samples.max() < _OVER_RANGE:
        return slice(0, samples.size), []
    samples[lost] = np.nan
    is_known, notes = np.abs(samples) < _OVER_RANGE, []
    if not is_known.any():
        return slice(0, samples.size), []
    if count := np.count_nonzero(is_over := np.abs(samples) >= _OVER_RANGE):
        samples.clip(samples[is_known].min(), samples[is_known].max(), out=samples)
        text = f"Over range: {count:,} of {samples.size:,} samples. They were read as clipped."
        notes.append(Note(text, is_omission=bool(count > _HARMLESS_SHARE * samples.size)))
    is_known |= is_over
    kept = slice(int(is_known.argmax()), samples.size - int(is_known[::-1].argmax()))
    holes, missing = np.flatnonzero(~is_known[kept]), np.count_nonzero(~is_known)
    is_long = np.any(holes[LONGEST_HOLE:] - holes[:-LONGEST_HOLE] == LONGEST_HOLE)
    if is_long or holes.size > _MOST_MISSING_SHARE * (kept.stop - kept.start):
        return kept, notes  # The recording refuses them, and says where they are.
    if missing:
        restore(samples[kept], holes)
        share = float(missing / samples.size)
        text = (
            f"Lost or missing: {missing:,} of {samples.size:,} samples ({plain(100 * share, 2)}%)."
        )
        text += " They were estimated from their neighbours." * bool(holes.size)
        notes.append(Note(text, is_omission=share > _HARMLESS_SHARE))
    return kept, notes


def calibrate(channel: Channel, source: Source) -> tuple[str | None, float, list[Note]]:
    """Return the unit of the recording, and the factor that brings the file's values to it."""
    own, stated, sensitivity = find_unit(channel.unit), find_unit(source.unit), source.sensitivity
    raw = next((u for u in (stated, own) if u and u.quantity in ("voltage", "counts")), None)
    notes = []
    # Beside a sensitivity, a stated unit may be that of the result.
    is_result = raw and sensitivity and stated is not raw
    if own and stated and own != stated and not is_result:
        clash = f"stated unit {stated.name} contradicts the file's own, {own.name}"
        if not source.force_unit:
            raise BrinellError(
                f"the {clash}. Leave the stated unit out, or force it if the file is wrong.",
                needs=("force_unit",),
            )
        notes.append(Note(f"The {clash}, and was forced. The values were not converted."))
    counts = channel.counts
    assumed = raw if sensitivity else stated  # The unit in which full scale would be 1.
    if (counts or 1) > 1 and assumed and assumed.quantity != "counts" and not own:
        text = (
            f"The sound file does not give its scale, so full scale was taken as 1 {assumed.name}. "
            "The levels may be far too low. State the sensitivity, such as 50 g/FS (full scale)."
        )
        notes.append(Note(text, is_omission=True))
    scale = counts if counts and raw and raw.quantity == "counts" else 1
    if sensitivity is None or (own and not raw):
        if sensitivity:
            notes.append(Note(f"The sensitivity was not used: the file is in {channel.unit}."))
        return (stated.name if stated else source.unit or channel.unit), scale, notes
    output = find_unit(sensitivity.output)
    if raw and output and raw.quantity == output.quantity:
        scale *= raw.in_si / output.in_si
    elif not raw and (output is None or output.quantity == "counts"):
        scale = (counts or 1) if output else 1
    else:
        raise BrinellError(
            f"a sensitivity in {sensitivity.output}/{sensitivity.unit} does not fit values in "
            f"{raw.name if raw else 'an unknown unit'}. Say whether the file holds V, mV or "
            "counts, or give a sound file's sensitivity as 50 g/FS (full scale).",
            needs=("unit", "sensitivity"),
        )
    return sensitivity.unit, scale / sensitivity.value, notes
