"""Steps of Adam, with each batch shared out among the cores in slices."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from brinell.arrays import Floats, Ints
from brinell.learn.networks import layers
from brinell.learn.networks.compiling import compiled, prepare_process, slices_at_once
from brinell.learn.networks.network import Network, Weights

_DECAYS, _EPSILON = (0.9, 0.999), 1e-8
# Tensors up to this size are joined into one vector, which is quicker to compile for and to pass
# between cores. Larger ones are not worth the copying.
_LARGEST_JOINED = 1 << 15
_THREADS = ThreadPoolExecutor()

_Packed = list[Any]
# The weights, and Adam's running means of their gradients and of the squares.
_State = tuple[_Packed, ...]


class Slice(NamedTuple):
    """Part of a batch: `(time, windows)` inputs, their targets, and what decides the dropout."""

    inputs: Floats
    targets: Ints | Floats
    random_bits: Sequence[Ints | None]


class Descent:
    """Each slice has a copy of the weights and updates it alike, so the cores meet once a step."""

    def __init__(self, network: Network, weights: Weights, *, slices: int) -> None:
        prepare_process()
        self._network, self._steps = network, 0
        self._cores = min(slices, slices_at_once())
        packed = _pack(weights, np.concatenate)
        zeros = [np.zeros_like(part) for part in packed]
        self._states = [
            jax.device_put((packed, zeros, zeros), may_alias=False) for _ in range(slices)
        ]
        self._gradients = [jax.device_put(zeros)] * slices

    @property
    def weights(self) -> Weights:
        return _unpack(self._network, [np.array(part) for part in self._states[0][0]])

    def step(self, slices: Sequence[Callable[[], Slice]], learning_rate: float) -> list[Array]:
        """Apply the gradients of the step before, then find those of `slices`.

        Return a vector for each slice: its loss, its accuracy, and each normalized layer's means
        and variances.
        """
        first, second = (1 - decay ** max(self._steps, 1) for decay in _DECAYS)
        # Adam's running means start at 0, and these two factors make up for that.
        rates = np.array([learning_rate / first, 1 / second], np.float32)
        before, after, reports = self._gradients, list(self._gradients), {}

        def work(core: int) -> None:
            for number in range(core, len(slices), self._cores):
                self._states[number], gradient, reports[number] = _advance(
                    self._network, self._states[number], before, rates, slices[number]()
                )
                after[number] = gradient

        handed = [_THREADS.submit(work, core) for core in range(1, self._cores)]
        work(0)
        for each in handed:
            each.result()
        self._gradients, self._steps = after, self._steps + 1
        return [reports[number] for number in range(len(slices))]


def _pack(weights: Sequence[dict[str, Any]], join: Callable[[list[Any]], Any]) -> _Packed:
    """Return one vector of all small tensors, and then each large tensor."""
    tensors = jax.tree.leaves(weights)
    small = [each.ravel() for each in tensors if each.size <= _LARGEST_JOINED]
    return [join(small), *(each for each in tensors if each.size > _LARGEST_JOINED)]


def _unpack(network: Network, packed: _Packed) -> list[dict[str, Any]]:
    start, large = 0, iter(packed[1:])

    def take(shape: tuple[int, ...]) -> Any:
        nonlocal start
        if (size := math.prod(shape)) > _LARGEST_JOINED:
            return next(large)
        start += size
        return packed[0][start - size : start].reshape(shape)

    return [
        {name: take(shapes[name]) for name in sorted(shapes)} for shapes in network.tensor_shapes()
    ]


@partial(compiled, static_argnums=0, donate_argnums=1)
def _advance(
    network: Network, state: _State, gradients: Sequence[_Packed], rates: Array, data: Slice
) -> tuple[_State, _Packed, Array]:
    def adam(weight: Array, mean: Array, square: Array, *parts: Array) -> tuple[Array, ...]:
        gradient = sum(parts) / len(parts)
        mean = _DECAYS[0] * mean + (1 - _DECAYS[0]) * gradient
        square = _DECAYS[1] * square + (1 - _DECAYS[1]) * gradient**2
        return weight - rates[0] * mean / (jnp.sqrt(square * rates[1]) + _EPSILON), mean, square

    def objective(weights: Sequence[layers.Tensors]) -> tuple[Array, Any]:
        inputs, targets, random_bits = data
        outputs, _, statistics = layers.forward(network, weights, inputs, random_bits=random_bits)
        if targets.ndim > 1:
            return jnp.square(outputs - targets).mean(), (0.0, statistics)
        wanted = jax.nn.one_hot(targets, outputs.shape[-1])
        loss = -(jax.nn.log_softmax(outputs) * wanted).sum() / len(targets)
        return loss, ((outputs.argmax(axis=-1) == targets).mean(), statistics)

    state = tuple(map(list, zip(*map(adam, *state, *gradients), strict=True)))
    report, gradient = jax.value_and_grad(objective, has_aux=True)(_unpack(network, state[0]))
    return state, _pack(gradient, jnp.concatenate), ravel_pytree(report)[0]
