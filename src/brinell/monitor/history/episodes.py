"""From signs to an alarm: which are confirmed, and how the alarm rises, holds or lapses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from brinell.machine.geometry import PARTS
from brinell.monitor.history.signs import Sign, Strength
from brinell.monitor.reading import Reading
from brinell.monitor.status import Event, Level

UNCONFIRMED = "A second reading has yet to confirm this."
_WINDOW = 6
# How many of the last six readings confirm a weak sign. Chance seldom repeats at a fault's rate,
# while a spell of heavy load can lift a level for some time.
_WEAK_PART_COUNT = 3
_WEAK_GROWTH_COUNT = 5
_SIGNS_TOLD = 3


@dataclass(frozen=True)
class Raised:
    """One step up of an alarm."""

    level: Level
    time: datetime
    part: str | None
    reason: str


@dataclass
class Episode:
    """An alarm that stands. `confirmed` is the level that no later reading can take back.

    `signs` are those that last bore out its level, at `shown`. `quiet` counts the running readings
    since `last_sign` in its `setup`. Any other may have learned the damage as usual.
    """

    steps: list[Raised]
    shown: datetime
    last_sign: datetime
    signs: list[Sign] = field(default_factory=list)
    confirmed: Level | None = None
    part: str | None = None
    finding: str | None = None
    setup: str = ""
    quiet: int = 0
    acknowledged: Event | None = None

    @property
    def level(self) -> Level:
        return self.steps[-1].level


def told(signs: Iterable[Sign], verb: str = "is") -> list[str]:
    """Return a sentence for each of the strongest few signs."""
    strongest = sorted(signs, key=lambda sign: -sign.strength)[:_SIGNS_TOLD]
    return [sign.says(verb) for sign in strongest]


def confirm(
    recent: list[dict[str, Strength]],
    signs: dict[str, Sign],
    *,
    in_alarm: bool,
    parts_at_once: bool,
) -> dict[str, Strength]:
    """Add `signs` to the `recent` ones, and return the strength of each that those bear out."""
    previous = recent[-1] if recent else {}
    recent.append({kind: sign.strength for kind, sign in signs.items()})
    del recent[:-_WINDOW]
    confirmed = {}
    for kind, sign in signs.items():
        twice = min(sign.strength, previous.get(kind, Strength.WEAK))
        if parts_at_once and kind in PARTS:
            twice = sign.strength
        # Naming the part of a bearing that is already in alarm takes one sighting fewer.
        needed = _WEAK_PART_COUNT - in_alarm if kind in PARTS else _WEAK_GROWTH_COUNT
        if twice >= Strength.STRONG or sum(kind in seen for seen in recent) >= needed:
            confirmed[kind] = twice
    return confirmed


def moved(
    episode: Episode | None,
    reading: Reading,
    signs: dict[str, Sign],
    confirmed: dict[str, Strength],
    *,
    is_alone: bool,
) -> Episode | None:
    """Return the alarm after a reading. `is_alone` says that no second reading is near."""
    # A sound machine may shake hard as it starts or stops, so one such reading proves nothing.
    heeded = {
        kind: sign for kind, sign in signs.items() if kind in confirmed or not reading.is_unsteady
    }
    severe = [kind for kind, sign in heeded.items() if sign.strength == Strength.SEVERE]
    grounds = {
        kind: sign
        for kind, sign in heeded.items()
        if kind in confirmed or kind in severe or sign.is_pressing
    }
    held = episode.confirmed if episode else None
    if confirmed:
        held = "danger" if Strength.SEVERE in confirmed.values() else held or "alert"
    level = held or ("alert" if grounds or (episode and signs) else None)
    if severe and (is_alone or (episode and episode.level == "danger")):
        level = "danger"
    if not level:
        return None

    episode = episode or Episode([], reading.time, reading.time)
    episode.confirmed = held
    if signs:
        episode.last_sign, episode.setup, episode.quiet = reading.time, reading.setup, 0
    elif reading.setup == episode.setup:
        episode.quiet += 1
    episode.part = next((kind for kind in grounds if kind in PARTS), episode.part)
    episode.finding = next((x.finding for x in grounds.values() if x.finding), episode.finding)
    # The reason for a danger is not replaced by a milder one.
    if severe or (grounds and level == "alert"):
        episode.signs, episode.shown = [*grounds.values()], reading.time
    if episode.steps and (episode.level, level) == ("danger", "alert"):
        lapsed = episode.steps.pop()
        episode.steps = episode.steps or [Raised(level, lapsed.time, lapsed.part, lapsed.reason)]
    elif not episode.steps or episode.level != level:
        words = told(grounds.values()) + [UNCONFIRMED] * (held != level)
        episode.steps.append(Raised(level, reading.time, episode.part, " ".join(words)))
        episode.acknowledged = None
    return episode
