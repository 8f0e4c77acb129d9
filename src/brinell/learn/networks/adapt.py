"""Adapting a network: its first layer for another sensor, or all of it where every class is shown.

The templates that it keeps name the new recordings' classes, since it is the network that may be
misled there. They are adapted along with it, as they decide what is unknown.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import onnx

from brinell.arrays import Floats
from brinell.learn.adaptation import Request, Revision
from brinell.learn.examples import draw_examples, stretches_of
from brinell.learn.networks.export import network_graph, read_network
from brinell.learn.templates.adapt import extended_reference
from brinell.learn.templates.export import template_graph
from brinell.learn.transfer import transfer
from brinell.model.covariance import whitening_for
from brinell.model.model import Model
from brinell.model.reference import Reference
from brinell.recording import Recording

# Fine-tuning is short and gentle, so that the network keeps what it knew.
_TUNING_STEPS, _BATCH, _LEARNING_RATE = 120, 128, 3e-4
_FEWEST_EPOCHS = 4
# A kernel is padded to this many times its length, so that its filtered tail does not wrap round.
_PADDING = 4


def adapt(model: Model, request: Request) -> Revision:
    return transfer(model, request, _NetworkReviser())


class _NetworkReviser:
    def guides(self, model: Model) -> Iterator[Model]:
        for name in ("guide", "reference"):
            if f"{name}.means" in model.arrays:
                reference = Reference.from_arrays(model.arrays, name)
                card = replace(model.card, window=reference.features.window, details={})
                graph = template_graph(reference, whitening_for(reference))
                yield Model.of(graph, card, reference.to_arrays())

    def equalize(self, model: Model, shift: Floats) -> Model:
        reference = model.matcher.reference.shifted(shift)
        front_end, network, weights = read_network(model)
        if not front_end.spectrum:
            # Filtering the first layer's kernels does the same as filtering every window.
            features, kernel = reference.features, weights[0]["kernel"]
            size = _PADDING * len(kernel)
            freqs = np.fft.rfftfreq(size)
            response = np.interp(freqs, features.frequencies, shift[features.spectrum])
            filtered = np.fft.rfft(kernel, size, axis=0) * np.exp(-response / 2)[:, None]
            weights[0]["kernel"] = np.fft.irfft(filtered, axis=0)[: len(kernel)]
        return _rebuilt(model, network_graph(front_end, network, weights), reference)

    def add_templates(self, model: Model, recordings: Sequence[Recording], seed: int) -> Model:
        """The weights stay: tuned on some classes, they would forget the others."""
        return _rebuilt(model, model.graph, extended_reference(model, recordings, set(), seed))

    def would_mend(self, model: Model, recording: Recording) -> bool:
        return False

    def relearn(
        self, model: Model, recordings: Sequence[Recording], doubted: set[str], seed: int
    ) -> Model:
        from brinell.learn.networks.fit import fit_network

        front_end, network, weights = read_network(model)
        examples = draw_examples(stretches_of(recordings, model.card), model.card)
        epochs = _TUNING_STEPS * _BATCH // max(len(examples.labels), _BATCH)
        fitted = fit_network(
            network,
            front_end.apply(examples.windows),
            examples.labels,
            seed=seed,
            epochs=max(epochs, _FEWEST_EPOCHS),
            batch_size=_BATCH,
            learning_rate=_LEARNING_RATE,
            initial=weights,
        )
        graph = network_graph(front_end, network, fitted.weights)
        return _rebuilt(model, graph, extended_reference(model, recordings, doubted, seed))


def _rebuilt(model: Model, graph: onnx.GraphProto, reference: Reference) -> Model:
    return Model.of(graph, model.card, {**model.arrays, **reference.to_arrays()})
