"""Writing ONNX graphs, node by node."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from brinell.arrays import Floats

# Up to here the twiddle factors go into the second product, which needs a matrix for each row.
_LONGEST_FOLDED = 2048
# The first product's matrix has the square of this many numbers, which is 4 MB.
_MOST_ROWS = 1024


class GraphBuilder:
    """Collects nodes for one input of `(batch, width)`. Values are referred to by name.

    The constants in `named` keep their names in the graph, so that they can be read back.
    """

    def __init__(
        self, width: int, *, input: str = "windows", named: Mapping[str, Floats] | None = None
    ) -> None:
        self.width, self.input = width, input
        self._names = {id(array): name for name, array in (named or {}).items()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def constant(self, values: ArrayLike, name: str | None = None) -> str:
        """Store integers as int64, and other numbers as float32."""
        name = name or self._names.get(id(values), f"constant{len(self._constants)}")
        array = np.asarray(values)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add an operator, whose inputs are names or constants; return its output's name."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{kind.lower()}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def include(self, graph: onnx.GraphProto, x: str) -> None:
        """Add another graph, whose names differ from those here, with `x` as its input."""
        self._nodes += [helper.make_node("Identity", [x], [graph.input[0].name]), *graph.node]
        self._constants += graph.initializer

    def power_spectrum(self, x: str, bins: int) -> str:
        """Return the first `bins` squared DFT magnitudes of `(n, width)` samples.

        Two matrix products (Cooley–Tukey) are several times as fast as the DFT operator. Sample
        `columns * row + column` feeds bin `low + rows * high`.
        """
        size = self.width
        columns = max(each for each in range(1, int((size / 2) ** 0.5) + 1) if size % each == 0)
        rows = size // columns
        if rows > _MOST_ROWS:
            return self._power_by_operator(x, bins)
        # A real signal's other half of `low` mirrors this one.
        low, column = np.arange(rows // 2 + 1), np.arange(columns)
        first = np.exp(-2j * np.pi * np.outer(low, np.arange(rows)) / rows)
        first = np.stack([first.real, first.imag], axis=1).reshape(-1, rows)
        twiddle = np.exp(-2j * np.pi * np.outer(low, column) / size)[:, None]
        second = np.exp(-2j * np.pi * np.outer(column, column) / columns)

        x = self.op("MatMul", first, self.op("Reshape", x, [-1, rows, columns]))
        x = self.op("Transpose", self.op("Reshape", x, [-1, low.size, 2 * columns]), perm=[1, 0, 2])
        if size <= _LONGEST_FOLDED:
            second = twiddle.transpose(0, 2, 1) * second
        else:
            swapped = self.op("Gather", self.op("Reshape", x, [0, 0, 2, columns]), [1, 0], axis=2)
            swapped = self.op("Reshape", swapped, [0, 0, -1])
            x = self.op(
                "Add",
                self.op("Mul", x, np.block([twiddle.real, twiddle.real])),
                self.op("Mul", swapped, np.block([-twiddle.imag, twiddle.imag])),
            )
        second = np.block([[second.real, second.imag], [-second.imag, second.real]])
        x = self.op("MatMul", x, second)
        x = self.op("Mul", x, x)
        real, imaginary = (
            self.op("Slice", x, [start], [start + columns], [2]) for start in (0, columns)
        )
        x = self.op("Transpose", self.op("Add", real, imaginary), perm=[0, 2, 1])
        # The power is now (low, high, n). A bin whose `low` was left out is taken from its mirror.
        wanted = np.arange(bins)
        wanted = np.where(wanted % rows < low.size, wanted, size - wanted)
        x = self.op("Reshape", x, [low.size * columns, -1])
        return self.op("Transpose", self.op("Gather", x, wanted % rows * columns + wanted // rows))

    def _power_by_operator(self, x: str, bins: int) -> str:
        """For a length with a large prime factor. There the operator is exact only in float64."""
        x = self.op("Cast", self.op("Reshape", x, [-1, self.width, 1]), to=TensorProto.DOUBLE)
        x = self.op("Cast", self.op("DFT", x, onesided=1), to=TensorProto.FLOAT)
        return self.op("Slice", self.op("ReduceSumSquare", x, [2], keepdims=0), [0], [bins], [1])

    def finish(self, outputs: Mapping[str, tuple[str, int]]) -> onnx.GraphProto:
        """Return the graph, given each output's name with its value and its width."""

        def table(name: str, width: int) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])

        names = [
            helper.make_node("Identity", [value], [name]) for name, (value, _) in outputs.items()
        ]
        return helper.make_graph(
            self._nodes + names,
            "brinell",
            [table(self.input, self.width)],
            [table(name, width) for name, (_, width) in outputs.items()],
            self._constants,
        )


def constants_of(graph: onnx.GraphProto) -> dict[str, Floats]:
    """Return a graph's constants by name."""
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
