"""Networks declared as data. Training, the model file and every sweep derive from these."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from brinell.arrays import Floats
from brinell.errors import BrinellError

Activation = Literal["relu", "selu", "sigmoid"]
# Kernels start uniform, with LeCun's or Glorot's variance or, for "small", a deviation of 0.01.
Initializer = Literal["lecun", "glorot", "small"]
# For each layer: kernel and bias; where it is normalized, scale, shift, mean and variance.
Weights = Sequence[dict[str, Floats]]
NORM_EPSILON = 1e-5
# SELU's slope above 0, and the value that it nears far below.
SELU_SCALE = 1.0507009873554805
SELU_FLOOR = -SELU_SCALE * 1.6732632423543772


@dataclass(frozen=True, kw_only=True)
class _Finish:
    """What follows a layer's weights: batch normalization, activation, pooling, dropout.

    Dropout after SELU is alpha dropout.
    """

    normalize: bool = False
    activation: Activation | None = "relu"
    dropout: float = 0.0


@dataclass(frozen=True)
class Conv(_Finish):
    """A convolution along time, with a max pool of `pool` after its activation."""

    filters: int
    width: int
    stride: int = 1
    padded: bool = True
    pool: int = 2

    def steps(self, length: int) -> int:
        """Return the number of outputs before pooling."""
        return ((length - 1) if self.padded else (length - self.width)) // self.stride + 1

    def padding(self, length: int) -> tuple[int, int]:
        """Return the zeros added before and after an input of `length`."""
        total = max((self.steps(length) - 1) * self.stride + self.width - length, 0)
        return total // 2, total - total // 2


@dataclass(frozen=True)
class Dense(_Finish):
    """A fully connected layer."""

    units: int


Layer = Conv | Dense


@dataclass(frozen=True)
class Network:
    """Layers over one channel of `inputs` numbers. The last layer gives the logits."""

    inputs: int
    layers: tuple[Layer, ...]
    initializer: Initializer = "glorot"

    def __post_init__(self) -> None:
        for number, (layer, length, _) in enumerate(self.shapes(), 1):
            if isinstance(layer, Conv) and layer.steps(length) < layer.pool:
                raise BrinellError(
                    f"An input of {self.inputs} samples leaves nothing after layer {number}. "
                    "Use longer windows, smaller strides or fewer layers."
                )

    def shapes(self) -> Iterator[tuple[Layer, int, int]]:
        """Yield each layer with the length and the channels of its input."""
        length, channels = self.inputs, 1
        for layer in self.layers:
            yield layer, length, channels
            if isinstance(layer, Conv):
                length, channels = layer.steps(length) // layer.pool, layer.filters
            else:
                length, channels = 1, layer.units

    def kernel_shapes(self) -> list[tuple[int, int]]:
        """Return each layer's weights as a matrix: inputs (by channel, then time) × outputs."""
        return [
            (layer.width * channels, layer.filters)
            if isinstance(layer, Conv)
            else (length * channels, layer.units)
            for layer, length, channels in self.shapes()
        ]

    def tensor_shapes(self) -> list[dict[str, tuple[int, ...]]]:
        """Return the shapes of what each layer learns."""
        return [
            {"kernel": shape, "bias": shape[1:]}
            | dict.fromkeys(("scale", "shift") if layer.normalize else (), shape[1:])
            for layer, shape in zip(self.layers, self.kernel_shapes(), strict=True)
        ]

    @property
    def parameter_count(self) -> int:
        return sum(math.prod(shape) for each in self.tensor_shapes() for shape in each.values())

    @property
    def receptive_field(self) -> int:
        """How many input samples one neuron sees after the last pool.

        >>> wfk_cnn(10).receptive_field
        1520
        """
        field = 1
        for layer in reversed(self.layers):
            if isinstance(layer, Conv):
                field = layer.stride * (layer.pool * field - 1) + layer.width
        return field


def meets_design_rule(network: Network, *, samples_per_turn: float) -> bool:
    """Say whether the last pooled neuron sees at least one shaft turn and at most the input.

    The rule also asks that the first stride divide the input.

    >>> [meets_design_rule(wfk_cnn(10, stride=s), samples_per_turn=400) for s in (2, 8, 12, 16)]
    [False, True, False, True]
    """
    first = network.layers[0]
    divides = isinstance(first, Conv) and network.inputs % first.stride == 0
    return divides and samples_per_turn <= network.receptive_field <= network.inputs


def scnn(
    classes: int,
    *,
    inputs: int = 1024,
    filters: int = 16,
    width: int = 32,
    stride: int = 8,
    depth: int = 1,
    activation: Activation = "selu",
    dropout: float = 0.5,
) -> Network:
    """Return 1D-SCNN, a self-normalizing network over a magnitude spectrum.

    >>> scnn(10).parameter_count
    66778
    """
    *early, last = [(width, stride)] + [(3, 1)] * (depth - 1)
    return Network(
        inputs,
        (
            *(Conv(filters, *size, activation=activation) for size in early),
            Conv(filters, *last, activation=activation, dropout=dropout),
            Dense(64, activation=activation, dropout=dropout),
            Dense(classes, activation=None),
        ),
        initializer="lecun",
    )


def wfk_cnn(
    classes: int, *, inputs: int = 2048, width: int = 64, stride: int = 16, normalize: bool = True
) -> Network:
    """Return WFK-CNN, known also as WDCNN (Zhang et al., Sensors 17(2):425, 2017).

    >>> wfk_cnn(10).parameter_count
    54510
    """
    return Network(
        inputs,
        (
            Conv(16, width, stride, normalize=normalize),
            *(Conv(filters, 3, normalize=normalize) for filters in (32, 64, 64)),
            Conv(64, 3, padded=False, normalize=normalize),
            Dense(100, normalize=normalize),
            Dense(classes, activation=None),
        ),
        # Without normalization, small kernels would let the signal die out.
        initializer="small" if normalize else "glorot",
    )
