"""Fitting a declared network, and running a fitted one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import jax
import numpy as np
from jax import Array

from brinell.arrays import Floats, Ints
from brinell.learn.networks import layers
from brinell.learn.networks.compiling import compiled
from brinell.learn.networks.descent import Descent, Slice
from brinell.learn.networks.network import Network, Weights

# This many windows stay in a core's cache.
_SLICE = 128
# The means and variances of this many windows are as good as those of all.
_MOST_FOR_STATISTICS = 4096
# Now and then Adam throws a normalized network off for a while. One that ends at this many times
# its lowest loss trains on, for at most so many epochs.
_THROWN_OFF, _MOST_EXTRA_EPOCHS = 2, 4


@dataclass(frozen=True, eq=False)
class FittedNetwork:
    """A network with its tensors. `loss` and `accuracy` are each epoch's, on training batches."""

    network: Network
    weights: Weights
    windows_seen: int = 0
    loss: tuple[float, ...] = ()
    accuracy: tuple[float, ...] = ()

    def probabilities(self, inputs: Floats) -> Floats:
        return self._run(inputs)[0]

    def embed(self, inputs: Floats) -> Floats:
        """Return the last hidden layer."""
        return self._run(inputs)[1]

    def _run(self, inputs: Floats) -> list[Floats]:
        """Work in blocks of one size, so that one compilation serves any number of inputs."""
        blocks = np.split(inputs, range(_SLICE, len(inputs), _SLICE))
        blocks[-1] = np.pad(blocks[-1], [(0, _SLICE - len(blocks[-1])), (0, 0)])
        weights = jax.device_put(self.weights)
        parts = [_infer(self.network, weights, block.T)[:2] for block in blocks]
        return [np.concatenate(each)[: len(inputs)] for each in zip(*parts, strict=True)]

    def with_statistics_of(self, inputs: Floats) -> Self:
        """Give each normalized layer the mean and variance of `inputs`, or of 4096 of them.

        This is AdaBN as published, which is safe only if they hold every class in equal shares.
        """
        rows = np.random.default_rng(0).permutation(len(inputs))[:_MOST_FOR_STATISTICS]
        learned = _learned(self.weights)
        statistics = _infer(self.network, jax.device_put(learned), inputs[rows].T)[2]
        return replace(self, weights=_normalized(learned, np.asarray(statistics)))


def fit_network(
    network: Network,
    inputs: Floats,
    targets: Ints | Floats,
    *,
    seed: int,
    epochs: int,
    batch_size: int,
    learning_rate: float = 1e-3,
    initial: Weights | None = None,
    corrupt: Callable[[Floats, np.random.Generator], Floats] | None = None,
    progress: Callable[[float], None] | None = None,
) -> FittedNetwork:
    """Fit `(n, network.inputs)` inputs to class numbers, or to `(n, outputs)` by squared error.

    A batch of over 128 is cut into equal slices, and each is normalized by its own statistics, as
    it would be on several GPUs. The slices, and so the result, are the same on any number of cores.
    `corrupt` changes the inputs of each slice. The last batch of an epoch is filled from its first.
    """
    rng = np.random.default_rng(seed)
    inputs = np.asarray(inputs, dtype=np.float32)
    targets = targets.astype(np.int32) if targets.ndim == 1 else targets.astype(np.float32)
    batch_size = min(batch_size, len(inputs))
    slices = -(-batch_size // _SLICE)
    steps, size = -(-len(inputs) // batch_size), batch_size // slices
    start = layers.initial_weights(network, rng) if initial is None else _learned(initial)
    descent = Descent(network, start, slices=slices)

    def draw(rows: Ints) -> Callable[[], Slice]:
        """Chance is drawn here, in order. The copying is left to the slice's own core."""
        changed = corrupt(inputs[rows], rng) if corrupt else None
        bits = layers.draw_random_bits(network, size, rng)
        return lambda: Slice((inputs[rows] if changed is None else changed).T, targets[rows], bits)

    def run(steps: int, learning_rate: float) -> Floats:
        """Return a row for each slice: its loss, its accuracy, and then its statistics."""
        batches = np.resize(rng.permutation(len(inputs)), (steps, slices, size))
        reports = [descent.step(list(map(draw, batch)), learning_rate) for batch in batches]
        return np.concatenate([list(map(np.asarray, each)) for each in reports], dtype=np.float64)

    scores = []
    for epoch in range(epochs):
        scores.append(run(steps, learning_rate)[:, :2].mean(axis=0))
        if progress:
            progress((epoch + 1) / epochs)
    loss, accuracy = map(tuple, np.transpose(scores).tolist())
    for passes in range(epochs, epochs + _MOST_EXTRA_EPOCHS + 1):
        if passes > epochs:
            run(steps, learning_rate)
        # One more step applies the last gradients. Then the weights stand still, to be measured.
        run(1, learning_rate)
        weights = descent.weights
        if not any(layer.normalize for layer in network.layers):
            break
        measured = run(min(steps, _MOST_FOR_STATISTICS // batch_size), 0)
        weights = _normalized(weights, measured[:, 2:])
        if measured[:, 0].mean() < _THROWN_OFF * min(loss):
            break
    return FittedNetwork(network, weights, passes * steps * slices * size, loss, accuracy)


def _learned(weights: Weights) -> Weights:
    """Without its stored statistics, a layer takes those of the windows that it is given."""
    return [
        {name: each[name] for name in each if name not in ("mean", "variance")} for each in weights
    ]


def _normalized(weights: Weights, statistics: Floats) -> Weights:
    """Pool rows of `statistics`, each with every normalized layer's means and then variances."""
    rest, result = np.atleast_2d(statistics), []
    for tensors in weights:
        if "scale" in tensors:
            means, variances, rest = np.split(rest, np.cumsum([len(tensors["scale"])] * 2), axis=1)
            pooled = {"mean": means.mean(0), "variance": variances.mean(0) + means.var(0)}
            tensors = tensors | {name: each.astype(np.float32) for name, each in pooled.items()}
        result.append(tensors)
    return result


@partial(compiled, static_argnums=0)
def _infer(
    network: Network, weights: Sequence[layers.Tensors], inputs: Array
) -> tuple[Array, Array, Array]:
    """Return the probabilities, the last hidden layer, and the statistics of the inputs."""
    with jax.default_matmul_precision("float32"):
        logits, hidden, statistics = layers.forward(network, weights, inputs)
    return jax.nn.softmax(logits), hidden, statistics
