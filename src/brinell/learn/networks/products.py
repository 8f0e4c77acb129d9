"""A layer's kernel applied as matrix products, to activations of `(channel, time, batch)`.

In that layout a shift in time is a run of plain copies, and a convolution and both its gradients
are products in the forms that XLA runs at full speed. On a CPU this is several times as fast as
XLA's own convolution.
"""

import math
from collections.abc import Sequence
from functools import cache, partial, reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from brinell.arrays import Floats
from brinell.learn.networks.network import Conv, Layer

# Winograd's method finds this many steps together. More would magnify rounding errors.
_TILE = 4
# The points at which it evaluates its polynomials, beside infinity. They serve up to four taps.
_POINTS = (0, 1, -1, 2, -2, 0.5)
# With fewer rows in each product, its transforms cost more than it saves.
_FEWEST_ROWS = 16
# Shifted copies of a kernel may widen it by about a quarter, and may number eight.
_TAPS_FOR_A_COPY, _MOST_COPIES = 4, 8


def apply_kernel(layer: Layer, kernel: Array, x: Array) -> Array:
    """Return a layer's outputs, without its bias. `kernel` is inputs × outputs."""
    if not isinstance(layer, Conv):
        return _product(kernel, x.reshape(-1, x.shape[2]))[:, None]
    taps, steps = layer.width / layer.stride, layer.steps(x.shape[1])
    suits_winograd = taps in (3, 4) and steps % _TILE == 0 and len(x) * layer.stride >= _FEWEST_ROWS
    # A GPU multiplies at a lower precision, whose errors the transforms would magnify.
    if suits_winograd and jax.default_backend() == "cpu":
        return _by_winograd(layer, kernel, x)
    copies = min(max(int(taps) // _TAPS_FOR_A_COPY, 1), _MOST_COPIES)
    return _by_unfolding(layer, kernel, x, group=math.gcd(steps, copies))


def _by_unfolding(layer: Conv, kernel: Array, x: Array, *, group: int) -> Array:
    """Copy out what the kernel sees at each `group` of steps, and multiply.

    Under a wide kernel, neighbouring steps see nearly the same samples. Copied once for a group,
    they meet shifted copies of the kernel, which takes far less memory and a few more sums.
    """
    channels, _, batch = x.shape
    reach, hop = (group - 1) * layer.stride, group * layer.stride
    width, groups = layer.width + reach, layer.steps(x.shape[1]) // group
    taps = -(-width // hop)
    x = _by_phase(layer, x, hop, groups + taps - 1)
    seen = [x[:, : width - tap * hop, tap : tap + groups] for tap in range(taps)]
    columns = jnp.concatenate(seen, axis=1).reshape(channels * width, -1)
    kernel = kernel.reshape(channels, layer.width, -1)
    shifts = range(0, reach + 1, layer.stride)
    copies = jnp.stack([jnp.pad(kernel, [(0, 0), (s, reach - s), (0, 0)]) for s in shifts], axis=3)
    y = _product(copies.reshape(len(columns), -1), columns).reshape(-1, group, groups, batch)
    return y.swapaxes(1, 2).reshape(layer.filters, -1, batch)


def _by_winograd(layer: Conv, kernel: Array, x: Array) -> Array:
    """Find four steps with six products in place of twelve, or seven in place of sixteen.

    This is Winograd's F(4, 3) or F(4, 4). Each phase of the stride counts as a channel.
    """
    channels, _, batch = x.shape
    taps, tiles = layer.width // layer.stride, layer.steps(x.shape[1]) // _TILE
    of_inputs, of_kernel, _ = _transforms(taps)
    points, rows = len(of_inputs), channels * layer.stride
    x = _by_phase(layer, x, layer.stride, (tiles + 1) * _TILE).reshape(rows, -1, _TILE, batch)
    seen = [x[:, at // _TILE : at // _TILE + tiles, at % _TILE] for at in range(points)]
    columns = _combine(of_inputs, seen).reshape(points, rows, -1)
    kernel = kernel.reshape(channels, taps, -1).swapaxes(0, 1).reshape(taps, -1)
    y = _product((of_kernel @ kernel).reshape(points, rows, -1), columns)
    y = _to_steps(taps, y.reshape(points, layer.filters, tiles, batch))
    return y.reshape(layer.filters, -1, batch)


def _by_phase(layer: Conv, x: Array, hop: int, hops: int) -> Array:
    """Pad `x`, and return `(channel, hop, hops, batch)`, in which every tap is a plain slice."""
    channels, length, batch = x.shape
    before = layer.padding(length)[0]
    x = jax.lax.pad(x, 0.0, [(0, 0, 0), (before, hop * hops - length - before, 0), (0, 0, 0)])
    return x.reshape(channels, hops, hop, batch).swapaxes(1, 2)


@cache
def _transforms(taps: int) -> tuple[Floats, Floats, Floats]:
    """Return the matrices that take inputs and a kernel to the points, and products to steps."""
    count = _TILE + taps - 1

    def evaluation(terms: int) -> Floats:
        finite = np.vander(np.array(_POINTS[: count - 1], float), terms, increasing=True)
        return np.vstack([finite, np.eye(terms)[-1]])

    of_inputs = np.linalg.inv(evaluation(count)).T.round(12)
    return of_inputs.astype("f4"), evaluation(taps).astype("f4"), evaluation(_TILE).T.astype("f4")


def _combine(matrix: Floats, parts: Sequence[Array]) -> Array:
    """Stack a weighted sum of `parts` for each row. XLA does this in one pass, unlike a product."""
    terms = ([w * part for w, part in zip(row, parts, strict=True) if w] for row in matrix)
    return jnp.stack([reduce(jnp.add, each) for each in terms])


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _to_steps(taps: int, y: Array) -> Array:
    """Turn `(point, filter, tile, batch)` products into `(filter, tile, step, batch)`."""
    pairs = zip(_transforms(taps)[2].T, y, strict=True)
    terms: list[Array] = [column[:, None] * part[:, :, None] for column, part in pairs]
    return reduce(jnp.add, terms)


def _from_steps(taps: int, _: None, gradient: Array) -> tuple[Array]:
    return (_combine(_transforms(taps)[2].T, jnp.unstack(gradient, axis=2)),)


_to_steps.defvjp(lambda taps, y: (_to_steps(taps, y), None), _from_steps)


@jax.custom_vjp
def _product(kernel: Array, columns: Array) -> Array:
    # The barrier keeps XLA from folding the transpose in, which would pick a slower routine.
    result: Array = jax.lax.optimization_barrier(kernel.mT) @ columns  # type: ignore[no-untyped-call]
    return result


def _product_backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    kernel, columns = saved
    return columns @ gradient.mT, kernel @ gradient


_product.defvjp(lambda *operands: (_product(*operands), operands), _product_backward)
