"""Choosing among a file's columns: the ones to diagnose, and the one that the user names."""

from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.parse import column_names as names
from brinell.io.parse.text import key_of
from brinell.io.source import Source
from brinell.recording import Note

_AXES = ("time", "index", "frequency")
_NO_WAVEFORM = {
    "level": "it holds RMS or peak levels, not a waveform: {}. Export the time signal, or name the "
    "column if it is one.",
    "offset": "its columns {} lie far above zero, at unlike levels, so vibration cannot be told "
    "from speed or temperature. Name the vibration's channel, or give the columns a header.",
}
_MAY_BE_VIBRATION = {
    "offset": "it lies far above zero, as a speed or a temperature does",
    "short": "it is far shorter than the other channels",
}


def choose_channels(columns: list[Channel], source: Source) -> tuple[list[Channel], list[Note]]:
    """Return the columns to diagnose, and what the user should know of the choice."""
    if source.channel is None:
        tach = find_column(columns, source.tach, fact="tach") if source.tach else None
        others = [column for column in columns if column is not tach]
        return _vibration_in(others), [
            Note(
                f"Column {describe(found)} was left out, because {cause}. Name it as the channel "
                "if it is vibration, or say in its header what it holds.",
                is_omission=True,
            )
            for role, cause in _MAY_BE_VIBRATION.items()
            if (found := [column for column in others if column.role == role])
        ]
    wanted = source.channel
    channel = find_column(columns, wanted, fact="channel")
    if (channel.role in _AXES and len(columns) > 1) or len(channel) == 0:
        raise BrinellError(
            f"its channel {wanted} holds {channel.role if len(channel) else 'nothing'}, "
            f"not vibration. Choose one of: {describe(columns)}.",
            needs=("channel",),
        )
    return [channel], [
        Note(
            f"Channel {wanted} was taken as column {wanted}, '{channel.name}', not '{other.name}'."
        )
        for other in (columns if wanted == str(channel.number) else ())
        if other is not channel
        and other.words.endswith(f"_{wanted}")
        and names.CHANNEL.search(other.words)
    ][:1]


def find_column(columns: list[Channel], wanted: str, *, fact: str) -> Channel:
    """Return the column with this name or number, or the one that has it in its name."""
    key, is_number = key_of(wanted), wanted.isdecimal()
    signals = [column for column in columns if column.role not in _AXES]
    for found in (
        [c for c in columns if wanted == c.header and not is_number],
        # The header "2" is called CH2, and competes with the second column.
        [c for c in signals if is_number and wanted in (str(c.number), _own_name(c))],
        [c for c in columns if wanted == str(c.number)],
        [c for c in columns if key and key in (c.words, key_of(c.header or ""))],
        [c for c in columns if not is_number and f"_{key}_" in f"_{c.words}_"],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise BrinellError(
                f"channel {wanted} could be any of its columns {describe(found)}. "
                f"Say which is meant, by its {'name' if is_number else 'number'}.",
                needs=(fact,),
            )
    raise BrinellError(
        f"it has no channel {wanted!r}. Give a name or number from: {describe(columns)}.",
        needs=(fact,),
    )


def _own_name(column: Channel) -> str:
    return names.split_header(column.header or "")[0]


def name_of(column: Channel, columns: list[Channel]) -> str:
    """Return a column's name, or its number where the name would not find it again."""
    is_unique = [other.name for other in columns].count(column.name) == 1
    return column.name if is_unique else str(column.number)


def describe(columns: list[Channel]) -> str:
    """List columns for a message."""
    items = [
        (str(c.number) if c.header is None else f"{c.number} '{c.name}'")
        + ("" if c.role == "vibration" else f" ({c.role})")
        for c in columns[:20]
    ]
    return ", ".join(items) + (f" and {len(columns) - 20} more" if len(columns) > 20 else "")


def _vibration_in(columns: list[Channel]) -> list[Channel]:
    if wrapped := sum(column.role == "wrapped" for column in columns):
        raise BrinellError(
            f"its columns run on from row to row, like one signal written {wrapped} values to a "
            "row. Export one value a row. If they are channels, name one.",
            needs=("channel",),
        )
    for role in ("vibration", "sound", "spectrum"):
        if live := [column.number for column in columns if column.role == role]:
            # A flat line among the live ones, or in a sound file, is a dead sensor.
            return [
                column
                for column in columns
                if column.role == role
                or (
                    column.role == "steady"
                    and column.header is None
                    and (column.counts or live[0] < column.number < live[-1])
                )
            ]
    for role, cause in _NO_WAVEFORM.items():
        if found := [column for column in columns if column.role == role]:
            raise BrinellError(cause.format(describe(found)), needs=("channel",))
    # A dead or clipped sensor is the user's signal all the same, and the diagnosis will say so.
    doubtful = [column for column in columns if column.role in ("steady", "tachometer")]
    if found := [c for c in doubtful if not names.TACHOMETER.search(c.words)]:
        return found
    if not any(map(len, columns)):
        raise BrinellError("it holds no waveform: no array of numbers. Export the time signal.")
    raise BrinellError(
        f"it holds no vibration, only {describe(columns)}. If one of these is vibration, name it.",
        needs=("channel",),
    )
