"""The two published networks as learners, with the settings of their papers."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from brinell.learn.examples import Examples, Fit, Progress, draw_examples, even_out, stretches_of
from brinell.learn.methods import find_method, long_window, room_in
from brinell.learn.networks.export import network_graph
from brinell.learn.networks.fit import fit_network
from brinell.learn.networks.front_end import FrontEnd
from brinell.learn.networks.network import Network, scnn, wfk_cnn
from brinell.learn.templates.averaging import average
from brinell.model.card import Card
from brinell.recording import Recording

_SCNN_BATCH, _WFK_BATCH = 100, 256
# 1D-SCNN's paper makes 200 passes over 70 windows a class. Few classes need as many steps as four.
_SCNN_STEPS_A_CLASS, _SCNN_FEWEST_CLASSES, _SCNN_FEWEST_EPOCHS = 140, 4, 10
# WFK-CNN's paper names no number of epochs.
_WFK_EPOCHS, _WFK_FEWEST_STEPS = 20, 200
_WINDOWS_FOR_GAIN = 500


def fit(recordings: Sequence[Recording], card: Card, progress: Progress) -> Fit:
    """Fit the card's network. Templates go with it, to tell what is unknown and to adapt it."""
    stretches = stretches_of(recordings, card)
    examples = draw_examples(even_out(stretches, window=card.window), card)
    fitted = find_method(card.method).fit_windows(examples, seed=card.seed, progress=progress)
    arrays = dict(average(draw_examples(stretches, card), seed=card.seed).reference.to_arrays())
    longer = long_window(card.rate_hz, room_in(recordings, card.rate_hz))
    if card.window < longer <= min(stretch.samples.size for stretch in stretches):
        # A network's window is too short to show modulation, by which `adapt` knows the classes.
        examples = draw_examples(stretches, replace(card, window=longer))
        arrays |= average(examples, seed=card.seed).reference.to_arrays("guide")
    return replace(fitted, arrays=arrays)


def fit_scnn(examples: Examples, *, seed: int, progress: Progress | None = None) -> Fit:
    """Make as many steps as the paper does, so that more windows get fewer passes."""
    front_end = _front_end(examples, spectrum=True)
    network = scnn(examples.classes, inputs=front_end.outputs)
    steps = _SCNN_STEPS_A_CLASS * max(examples.classes, _SCNN_FEWEST_CLASSES)
    epochs = max(_epochs_for(steps, examples, _SCNN_BATCH), _SCNN_FEWEST_EPOCHS)
    return _fit(front_end, network, examples, seed, progress, epochs=epochs, batch_size=_SCNN_BATCH)


def fit_wfk_cnn(examples: Examples, *, seed: int, progress: Progress | None = None) -> Fit:
    front_end = _front_end(examples, spectrum=False)
    network = wfk_cnn(examples.classes, inputs=front_end.outputs)
    epochs = max(_epochs_for(_WFK_FEWEST_STEPS, examples, _WFK_BATCH), _WFK_EPOCHS)
    return _fit(front_end, network, examples, seed, progress, epochs=epochs, batch_size=_WFK_BATCH)


def _epochs_for(steps: int, examples: Examples, batch_size: int) -> int:
    return round(steps / math.ceil(len(examples.labels) / batch_size))


def _front_end(examples: Examples, *, spectrum: bool) -> FrontEnd:
    """The gain brings the windows' mean standard deviation to 1."""
    sample = examples.windows[:: max(len(examples.windows) // _WINDOWS_FOR_GAIN, 1)]
    level = float(sample.std(axis=1, dtype=np.float64).mean())
    return FrontEnd(examples.windows.shape[1], 1 / (level or 1), spectrum)


def _fit(
    front_end: FrontEnd,
    network: Network,
    examples: Examples,
    seed: int,
    progress: Progress | None,
    *,
    epochs: int,
    batch_size: int,
) -> Fit:
    fitted = fit_network(
        network,
        front_end.apply(examples.windows),
        examples.labels,
        seed=seed,
        epochs=epochs,
        batch_size=batch_size,
        progress=progress,
    )
    details = {"front_end": asdict(front_end), "network": asdict(network), "epochs": epochs}
    return Fit(network_graph(front_end, network, fitted.weights), fitted.windows_seen, details)
