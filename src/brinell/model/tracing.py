"""Turning a NumPy function into an ONNX graph, by calling it on a `Tensor` that takes notes.

What a model computes is written once, as NumPy. Called on an array, the function gives the answer.
Called by `trace`, it gives the graph that the model file holds.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import singledispatch
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from brinell.arrays import Floats, Ints

if TYPE_CHECKING:
    import onnx

    from brinell.model.graph import GraphBuilder

_OPERATORS: dict[np.ufunc, str] = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.true_divide: "Div",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.sqrt: "Sqrt",
    np.log: "Log",
    np.tanh: "Tanh",
    np.absolute: "Abs",
}


class Tensor(NDArrayOperatorsMixin):
    """A value in a graph. It has as much of an array's interface as brinell's models use."""

    def __init__(self, graph: "GraphBuilder", name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> "Tensor":
        names = (each.name if isinstance(each, Tensor) else each for each in inputs)
        return Tensor(self.graph, self.graph.op(kind, *names, **attributes))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **_: Any) -> "Tensor":
        numbers = (float(each) if isinstance(each, int) else each for each in inputs)
        return self.op(_OPERATORS[ufunc], *numbers)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any, options: Any
    ) -> "Tensor":
        if function is not np.concatenate:
            raise TypeError(f"{function.__name__} cannot be traced.")
        return self.op("Concat", *arguments[0], **options)

    def __getitem__(self, index: tuple[slice, slice]) -> "Tensor":
        """Take a run of columns, as in `x[:, 3:7]`."""
        return self.op("Slice", self, [index[1].start], [index[1].stop], [1])

    def take(self, indices: Sequence[Any], axis: int) -> "Tensor":
        return self.op("Gather", self, indices, axis=axis)

    def reshape(self, *shape: int) -> "Tensor":
        return self.op("Reshape", self, shape)

    def transpose(self) -> "Tensor":
        return self.op("Transpose", self)

    def mean(self, axis: int, *, keepdims: bool = False) -> "Tensor":
        return self.op("ReduceMean", self, [axis], keepdims=int(keepdims))

    def sum(self, axis: int, *, keepdims: bool = False) -> "Tensor":
        return self.op("ReduceSum", self, [axis], keepdims=int(keepdims))

    def max(self, axis: int, *, keepdims: bool = False) -> "Tensor":
        return self.op("ReduceMax", self, [axis], keepdims=int(keepdims))


def trace(
    function: Callable[[Floats], Sequence[Floats]],
    graph: "GraphBuilder",
    widths: Mapping[str, int],
) -> "onnx.GraphProto":
    """Return the graph of a function of `(n, width)` rows. `widths` names its results, in order."""
    results = function(cast(Floats, Tensor(graph, graph.input)))
    values = (cast(Tensor, result).name for result in results)
    return graph.finish(dict(zip(widths, zip(values, widths.values(), strict=True), strict=True)))


def best_of_each_class(scores: Floats, labels: Ints) -> Floats:
    """Return `(n, classes)` maxima of `(n, members)` scores, given each member's class number."""
    counts = np.bincount(labels)
    # A graph's arrays are rectangular, so a class with few members repeats them.
    members = [np.resize(np.flatnonzero(labels == at), counts.max()) for at in range(counts.size)]
    best: Floats = scores.take(members, axis=1).max(axis=2)
    return best


# ONNX Runtime has quicker forms of the following than their definitions would give.


@singledispatch
def sum_of_squares(x: Any, *, keepdims: bool = False) -> Any:
    """Sum along the last axis."""
    return np.square(x).sum(axis=-1, keepdims=keepdims)


@sum_of_squares.register
def _(x: Tensor, *, keepdims: bool = False) -> Tensor:
    return x.op("ReduceSumSquare", x, [-1], keepdims=int(keepdims))


@singledispatch
def softmax(x: Any) -> Any:
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


@softmax.register
def _(x: Tensor) -> Tensor:
    return x.op("Softmax", x)


@singledispatch
def affine(x: Any, rows: Floats, biases: Floats) -> Any:
    """Return the product of `(n, size)` values with each of `rows`, plus its bias."""
    return x @ rows.T + biases


@affine.register
def _(x: Tensor, rows: Floats, biases: Floats) -> Tensor:
    return x.op("Gemm", x, rows, biases, transB=1)


@singledispatch
def power_spectrum(x: Any, bins: int) -> Any:
    """Return the first `bins` squared DFT magnitudes of whole windows."""
    return np.square(np.abs(np.fft.rfft(x)[:, :bins]))


@power_spectrum.register
def _(x: Tensor, bins: int) -> Tensor:
    return Tensor(x.graph, x.graph.power_spectrum(x.name, bins))


@singledispatch
def filter_bank(x: Any, kernels: Floats, hop: int) -> Any:
    """Return `(n, kernels, steps)`: each kernel's product with whole windows, `hop` apart."""
    frames = np.lib.stride_tricks.sliding_window_view(x, kernels.shape[1], axis=1)[:, ::hop]
    return kernels @ frames.mT


@filter_bank.register
def _(x: Tensor, kernels: Floats, hop: int) -> Tensor:
    # A convolution in two dimensions, with a height of 1, is the one that runs fastest.
    y = x.op("Conv", x.reshape(-1, 1, 1, x.graph.width), kernels[:, None, None], strides=[1, hop])
    return y.reshape(0, len(kernels), -1)
