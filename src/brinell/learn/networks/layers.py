"""A declared network's forward pass in JAX.

Activations are laid out as (channel, time, batch), so pooling compares whole rows. With their
gradients written out, pooling and normalization are several times as fast on a CPU as XLA's own.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from brinell.arrays import Floats, Ints
from brinell.learn.networks.network import (
    NORM_EPSILON,
    SELU_FLOOR,
    SELU_SCALE,
    Conv,
    Layer,
    Network,
)
from brinell.learn.networks.products import apply_kernel

Tensors = dict[str, Array]


def initial_weights(network: Network, rng: np.random.Generator) -> list[dict[str, Floats]]:
    """Draw uniform kernels by the network's rule; biases start at 0."""
    weights = []
    for layer, shapes in zip(network.layers, network.tensor_shapes(), strict=True):
        inputs, outputs = shapes["kernel"]
        fan_out = outputs * (layer.width if isinstance(layer, Conv) else 1)
        variance = {"lecun": 1 / inputs, "glorot": 2 / (inputs + fan_out), "small": 1e-4}
        kernel = rng.uniform(-1, 1, (inputs, outputs)) * np.sqrt(3 * variance[network.initializer])
        starts = {"kernel": kernel, "bias": 0, "scale": 1, "shift": 0}
        weights.append({name: np.full(shapes[name], starts[name], np.float32) for name in shapes})
    return weights


def forward(
    network: Network,
    weights: Sequence[Tensors],
    inputs: Array | Floats,
    *,
    random_bits: Sequence[Ints | None] | None = None,
) -> tuple[Array, Array, Array]:
    """Return logits and the last hidden layer, one row a window, for `(time, batch)` inputs.

    A normalized layer uses its `mean` and `variance` where `weights` holds them, else the
    batch's: those are returned third, end to end. With `random_bits`, from `draw_random_bits`,
    units are dropped.
    """
    hidden = x = jnp.asarray(inputs)[None]
    statistics = [jnp.zeros(0)]
    for index, (layer, tensors) in enumerate(zip(network.layers, weights, strict=True)):
        hidden, y = x, apply_kernel(layer, tensors["kernel"], x)
        pool = layer.pool if isinstance(layer, Conv) else 1
        each = {name: tensor[:, None, None] for name, tensor in tensors.items() if name != "kernel"}
        # Every activation rises, so pooling goes first.
        if not layer.normalize:
            y = _pool(y, pool) + each["bias"]
        elif "mean" in each:
            gain = each["scale"] * jax.lax.rsqrt(each["variance"] + NORM_EPSILON)
            y = _pool(y * gain, pool) + (each["bias"] - each["mean"]) * gain + each["shift"]
        else:
            y, mean, variance = _normalize_and_pool(y, each["scale"], each["shift"], pool)
            statistics += [(mean + each["bias"]).ravel(), variance.ravel()]
        x = _ACTIVATIONS[layer.activation](y)
        if random_bits is not None and (bits := random_bits[index]) is not None:
            x = _drop(layer, x, jnp.asarray(bits))
    return x[:, 0].T, hidden.reshape(-1, x.shape[2]).T, jnp.concatenate(statistics)


def draw_random_bits(network: Network, batch: int, rng: np.random.Generator) -> list[Ints | None]:
    """Draw what `forward` needs to drop units: a bit for each at a rate of 0.5, else a word."""
    draws: list[Ints | None] = []
    for layer, length, _ in network.shapes():
        if isinstance(layer, Conv):
            channels, steps = layer.filters, layer.steps(length) // layer.pool
        else:
            channels, steps = layer.units, 1
        shape = (-(-channels // 16) if layer.dropout == 0.5 else channels, steps, batch)
        draws.append(rng.integers(1 << 16, size=shape, dtype=np.uint16) if layer.dropout else None)
    return draws


def _drop(layer: Layer, x: Array, bits: Array) -> Array:
    rate = layer.dropout
    if rate == 0.5:
        masks = (1 << np.arange(16, dtype=np.uint16))[:, None, None]
        kept = (bits[:, None] & masks).reshape(-1, *x.shape[1:])[: len(x)] != 0
    else:
        kept = bits >= np.uint16(rate * (1 << 16))
    if layer.activation != "selu":
        return jnp.where(kept, x / (1 - rate), 0)
    # Alpha dropout: dropped units go to SELU's floor, then mean 0 and variance 1 are restored.
    gain = ((1 - rate) * (1 + rate * SELU_FLOOR**2)) ** -0.5
    dropped: Array = gain * (jnp.where(kept, x, SELU_FLOOR) - rate * SELU_FLOOR)
    return dropped


@jax.custom_jvp
def _selu(x: Array) -> Array:
    return jnp.where(x > 0, SELU_SCALE * x, SELU_FLOOR * (1 - jnp.exp(x)))


_selu.defjvps(lambda change, y, _: change * jnp.where(y > 0, SELU_SCALE, y - SELU_FLOOR))

_ACTIVATIONS: dict[str | None, Callable[[Array], Array]] = {
    "relu": jax.nn.relu,
    "selu": _selu,
    "sigmoid": jax.nn.sigmoid,
    None: lambda x: x,
}


def _channel_mean(x: Array, count: int) -> Array:
    return x.sum(axis=(1, 2), keepdims=True) / count


def _members(y: Array, pool: int) -> list[Array]:
    """Return the first of each pooled group of steps, then the second, and so on."""
    groups = y[:, : y.shape[1] // pool * pool].reshape(len(y), -1, pool, y.shape[2])
    return [groups[:, :, member] for member in range(pool)]


def _interleave(members: Sequence[Array]) -> Array:
    return jnp.stack(members, axis=2).reshape(len(members[0]), -1, members[0].shape[2])


@partial(jax.custom_vjp, nondiff_argnums=(1,))
def _pool(y: Array, pool: int) -> Array:
    return reduce(jnp.maximum, _members(y, pool))


def _spread(members: Sequence[Array], gradient: Array) -> list[Array]:
    """Send each gradient to the first largest member of its group."""
    if len(members) == 1:
        return [gradient]
    wins = members[0] >= reduce(jnp.maximum, members[1:])
    return [jnp.where(wins, gradient, 0), *_spread(members[1:], jnp.where(wins, 0, gradient))]


def _unpool(pool: int, y: Array, gradient: Array) -> tuple[Array]:
    spread = _interleave(_spread(_members(y, pool), gradient))
    return (jnp.pad(spread, [(0, 0), (0, y.shape[1] % pool), (0, 0)]),)


_pool.defvjp(lambda y, pool: (_pool(y, pool), y), _unpool)


def _normalize_forward(
    y: Array, scale: Array, shift: Array, pool: int
) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    count = y[0].size
    mean = _channel_mean(y, count)
    variance = jnp.maximum(_channel_mean(y * y, count) - mean**2, 0)
    inverse = jax.lax.rsqrt(variance + NORM_EPSILON)
    # Where the scale is negative, the largest output comes from the smallest input.
    sign = jnp.where(scale < 0, -1.0, 1.0)
    standard = (sign * _pool(y * sign, pool) - mean) * inverse
    return (standard * scale + shift, mean, variance), (y, standard, mean, inverse, scale, sign)


def _normalize_backward(
    pool: int, saved: tuple[Array, ...], gradients: tuple[Array, ...]
) -> tuple[Array, ...]:
    y, standard, mean, inverse, scale, sign = saved
    count, gradient = y[0].size, gradients[0]
    offset, slope = _channel_mean(gradient, count), _channel_mean(gradient * standard, count)

    def through_statistics(part: Array, spread: Array | float) -> Array:
        return (spread - offset - (part - mean) * (inverse * slope)) * (scale * inverse)

    members = _members(y, pool)
    spread = _spread([member * sign for member in members], gradient)
    pooled = _interleave(list(map(through_statistics, members, spread)))
    left_over = through_statistics(y[:, pooled.shape[1] :], 0.0)
    return jnp.concatenate([pooled, left_over], axis=1), slope * count, offset * count


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def _normalize_and_pool(y: Array, scale: Array, shift: Array, pool: int) -> tuple[Array, ...]:
    """Normalize by the batch's own statistics, which cancel the bias, and pool.

    The mean and the variance are returned too, and pass no gradient back.
    """
    return _normalize_forward(y, scale, shift, pool)[0]


_normalize_and_pool.defvjp(_normalize_forward, _normalize_backward)
