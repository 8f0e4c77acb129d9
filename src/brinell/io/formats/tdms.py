"""National Instruments' TDMS files."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager
from nptdms.scaling import get_scaling

from brinell.errors import BrinellError
from brinell.io.formats.collecting import Store, collect
from brinell.io.limits import MAX_VARIABLES, check_limit
from brinell.io.parse.numbers import parse_seconds
from brinell.io.parse.settings import nearest_first
from brinell.io.table import Column, Table, Values, cut_short, seconds_of
from brinell.recording import Note

log_manager.set_level("CRITICAL")  # Its warnings of a cut file and of a scale become notes.


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    file = stack.enter_context(TdmsFile.open(stream))
    found = [
        (group, channel)
        for group in file.groups()
        for channel in group.channels()
        # SignalExpress adds thinned copies, for drawing.
        if len(channel)
        and channel.dtype.kind in "iufM"
        and not channel.properties.get("DecimationLevel")
    ]
    check_limit(len(found), MAX_VARIABLES, "channels")
    analogue = [pair for pair in found if "LineNumber" not in pair[1].properties]
    if found and not analogue:
        raise BrinellError("it holds digital lines, not a waveform. Log the analogue input.")
    firsts = {channel.path: channel[0] for _, channel in analogue if channel.dtype.kind == "M"}

    def numbers(chunk: Any) -> Iterator[Any]:
        for group, channel in analogue:
            values, first = chunk[group.name][channel.name][:], firsts.get(channel.path)
            yield values if first is None else seconds_of(values, since=first)

    has_groups = len({group.name for group, _ in analogue}) > 1
    collected = collect(map(numbers, file.data_chunks()), len(analogue), Store())
    columns = tuple(
        column
        for (group, channel), values in zip(analogue, collected, strict=True)
        for column in _columns(
            f"{group.name}.{channel.name}" if has_groups else channel.name,
            values,
            [owner.properties for owner in (channel, group, file)],
            is_time=channel.path in firsts,
        )
    )
    is_cut = file.file_status.incomplete_final_segment
    return Table("TDMS", columns, cut_short("its last segment was never closed") if is_cut else ())


def _columns(
    name: str, values: Values, properties: list[dict[str, Any]], *, is_time: bool
) -> Iterator[Column]:
    """Yield a channel, after its frequencies if it is a spectrum. TDMS keeps its times in UTC."""
    settings, notes = dict(nearest_first(*properties)), []
    scales = [v for k, v in settings.items() if re.fullmatch(r"NI_Scale\[\d+\]_Scale_Type", k)]
    if scales and settings.get("NI_Scaling_Status") != "scaled" and not get_scaling(*properties):
        settings = {key: value for key, value in settings.items() if "unit" not in key[:4].lower()}
        text = (
            f"The file's {scales[-1]} scale cannot be applied, so the values are raw, with no unit."
        )
        notes.append(Note(text, is_omission=True))
    unit = str(settings.get("wf_xunit_string") or "")
    step, offset = settings.pop("wf_increment", 1.0), settings.get("wf_start_offset", 0.0)
    if re.match(r"(?i)k?hz|cpm|order|freq", unit or str(settings.get("wf_xname"))):
        freqs = offset + step * np.arange(len(values))
        yield Column("frequency", freqs, unit or None, group=name, known_role="frequency")
    elif step != 1 or unit:
        with suppress(BrinellError):  # A step in samples, say, gives no rate.
            unit_s = parse_seconds(f"1 {re.sub('(?i)^(seconds?|time)$', 's', unit)}")
            settings = {"dt": step * unit_s, **settings}
            if isinstance(start := settings.get("wf_start_time"), np.datetime64):
                settings["wf_start_time"] = start + np.timedelta64(
                    round(offset * unit_s * 1e6), "us"
                )
    settings = {k: f"{v}Z" if isinstance(v, np.datetime64) else v for k, v in settings.items()}
    yield Column(
        name, values, "s" if is_time else None, group=name, settings=settings, notes=(*notes,)
    )
