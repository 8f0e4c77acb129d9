"""Labelled recordings into a model, with an honest estimate of how good it is."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from brinell.errors import BrinellError
from brinell.evaluation.fingerprints import fingerprint, merge
from brinell.evaluation.splits import ties_of
from brinell.learn.examples import Progress
from brinell.learn.fitting import fit_model, labelled, plan_card, prepare, within
from brinell.learn.methods import DEFAULT_METHOD, ORDERS, find_method
from brinell.learn.validation import validate
from brinell.model.axes import Axes, Input
from brinell.model.card import Card, Validation
from brinell.model.container import Arrays, pack
from brinell.model.features import SHORTEST_WINDOW
from brinell.model.model import SLOWER, Model

# Below this rate, a recording holds too little of a bearing's ringing to compare.
_RATE_DIVISORS, _LOWEST_RATE_HZ = (2, 4), 5000


@dataclass(frozen=True)
class TrainingRun:
    """A model, and the cost of its final fit, compilation included."""

    model: Model
    windows_seen: int
    fit_s: float


def train(
    recordings: Iterable[Input],
    *,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    window: int | None = None,
) -> Model:
    """Learn to tell the recordings' labels apart. `model.card.validation` says how well.

    With one label, the model tells whether a recording is still like these. A tuple of recordings
    is one input of several axes. `window` is the number of samples in a window.
    """
    return run_training(recordings, method=method, seed=seed, window=window).model


def run_training(
    recordings: Iterable[Input],
    *,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    window: int | None = None,
    progress: Progress = lambda share: None,
) -> TrainingRun:
    """Fit everything for the model; then fit again without some of it, to score on that."""
    chosen, given = find_method(method), labelled(recordings)
    card = plan_card(chosen, given, seed=seed, window=window)
    prepared, marks = prepare(given, card), [fingerprint(*each) for each in given]
    started_s = time.perf_counter()
    model, windows_seen = fit_model(prepared, card, partial(within, progress, 0, 2))
    fit_s = time.perf_counter() - started_s
    card = validate(prepared, ties_of(given, marks), card, partial(within, progress, 1, 2))
    arrays = {**model.arrays, "fingerprints": merge(marks)}
    if len(card.classes) == 1 and card.takes == "windows" and window is None:
        arrays |= _for_lower_rates(prepared, card)
    content = pack(model.graph, replace(card, details=model.card.details), arrays)
    return TrainingRun(Model(content), windows_seen, fit_s)


def _for_lower_rates(recordings: Sequence[Axes], card: Card) -> Arrays:
    """Return the files of models for lower rates, as arrays.

    Later recordings are often made at a lower rate than a baseline was, and one class can be
    compared in whatever band there is.
    """
    arrays = {}
    for divisor in _RATE_DIVISORS:
        slower = replace(card, rate_hz=card.rate_hz / divisor, window=card.window // divisor)
        if slower.rate_hz >= _LOWEST_RATE_HZ and slower.window >= SHORTEST_WINDOW:
            model = train(prepare(recordings, slower), seed=card.seed, window=slower.window)
            arrays[f"{SLOWER}{divisor}"] = np.frombuffer(model.content, np.uint8)
    return arrays


def better_by_orders(recordings: Sequence[Input], card: Card) -> Validation | None:
    """Return the validation of `orders`, if it beats this card's on held-out specimens."""
    own = card.validation
    if not own or own.held_out != "specimens" or card.method == ORDERS.name:
        return None
    given = labelled(recordings)
    # Where a speed or a bearing is lacking, there is nothing to recommend.
    with suppress(BrinellError):
        other = plan_card(ORDERS, given, seed=card.seed)
        ties = ties_of(given, [fingerprint(*each) for each in given])
        theirs = validate(prepare(given, other), ties, other).validation
        if theirs and (theirs.recording_accuracy or 0) > (own.recording_accuracy or 0):
            return theirs
    return None
