"""Labelled recordings into a model, by any method, for one axis or several."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from brinell.errors import BrinellError
from brinell.evaluation.labels import class_key, label_of
from brinell.evaluation.splits import class_of
from brinell.learn.examples import Progress
from brinell.learn.methods import Method, find_method, room_in
from brinell.model.axes import Axes, Input, axes_of, in_order
from brinell.model.card import Card
from brinell.model.conform import conformed, first_unit, lowest_rate_hz
from brinell.model.features import SHORTEST_WINDOW
from brinell.model.model import Model
from brinell.model.prediction import UNKNOWN

MAX_CLASSES = 1000
LONGEST_WINDOW = 1 << 17


def labelled(recordings: Iterable[Input]) -> list[Axes]:
    """Return each recording's axes, in one order, and labelled as its class was first spelled."""
    given = list(map(axes_of, recordings))
    if not given:
        raise BrinellError("There are no recordings to learn from. Give labelled ones.")
    spellings: dict[str, str] = {}
    labels = [label_of(each[0]) for each in given]
    labels = [spellings.setdefault(class_key(label), label) for label in labels]
    if UNKNOWN in spellings:
        raise BrinellError(
            f"{spellings[UNKNOWN]!r} cannot be a class: it is the verdict for what a model "
            "does not know. Leave those recordings out, or give them another label."
        )
    if len(spellings) > MAX_CLASSES:
        raise BrinellError(
            f"There are {len(spellings)} classes, past the limit of {MAX_CLASSES}. Check that the "
            "label column names conditions, not single recordings."
        )
    names = _axis_names(given[0])
    return [
        tuple(x if x.label == label else replace(x, label=label) for x in in_order(each, names))
        for each, label in zip(given, labels, strict=True)
    ]


def plan_card(
    method: Method, recordings: Sequence[Axes], *, seed: int, window: int | None = None
) -> Card:
    """Return the card of a model that is yet to be fitted: its classes, and what it takes."""
    if window is not None and not SHORTEST_WINDOW <= window <= LONGEST_WINDOW:
        raise BrinellError(
            f"A window of {window} samples is out of range. Choose {SHORTEST_WINDOW} to "
            f"{LONGEST_WINDOW}."
        )
    every = [axis for each in recordings for axis in each]
    rate_hz = lowest_rate_hz(every)
    card = Card(
        classes=tuple(sorted(set(map(class_of, recordings)))),
        rate_hz=rate_hz,
        window=0,
        unit=first_unit(every),
        method=method.name,
        seed=seed,
        axes=_axis_names(recordings[0]),
    )
    if len(card.classes) == 1 and not method.learns_one_class:
        raise BrinellError(
            f"A network needs at least two classes, and there is only {card.classes[0]!r}. Add "
            "recordings of another class, or use the default method, which can learn from one."
        )
    if method.window:
        room = room_in([each[0] for each in recordings], rate_hz)
        return replace(card, window=window or method.window(rate_hz, room))
    if window:
        raise BrinellError(f"The method {method.name!r} takes whole recordings, and no window.")
    from brinell.model.order_features import NAMES

    return replace(card, takes="features", window=len(NAMES))


def prepare(recordings: Sequence[Axes], card: Card) -> list[Axes]:
    """Do once what every fit of these recordings would have to do."""
    if card.takes == "features":
        from brinell.model.order_features import Analysed

        return [tuple(map(Analysed.of, each)) for each in recordings]
    return [
        tuple(conformed(x, rate_hz=card.rate_hz, unit=card.unit, window=card.window) for x in each)
        for each in recordings
    ]


def fit_model(
    recordings: Sequence[Axes], card: Card, progress: Progress = lambda share: None
) -> tuple[Model, int]:
    """Return a model that is not yet validated, and the number of windows that it saw."""
    method, count = find_method(card.method), len(recordings[0])
    fits = [
        method.fit([each[at] for each in recordings], card, partial(within, progress, at, count))
        for at in range(count)
    ]
    axes = [Model.of(x.graph, replace(card, axes=(), details=x.details), x.arrays) for x in fits]
    return Model.joined(axes, card, {}), sum(each.windows_seen for each in fits)


def within(progress: Progress, step: int, steps: int, share: float) -> None:
    """Report a share of one step as progress of the whole."""
    progress((step + share) / steps)


def _axis_names(axes: Axes) -> tuple[str, ...]:
    names = tuple(axis.channel or str(number) for number, axis in enumerate(axes, 1))
    return names if len(names) > 1 else ()
