"""What a published network is fed. It is written once, as the start of the model's graph."""

from dataclasses import dataclass

from brinell.arrays import Floats
from brinell.model.graph import GraphBuilder
from brinell.model.runtime import Runtime

# As a share of the training windows' variance. It keeps a flat window from being divided by 0.
_LEAST_VARIANCE = 1e-20
# This keeps the root from magnifying rounding errors in empty bins.
_LEAST_POWER = 1e-12


@dataclass(frozen=True)
class FrontEnd:
    """Each window loses its mean and is multiplied by `gain`, one number for the whole model.

    With `spectrum`, the window is standardized, and the network gets the square root of its
    one-sided amplitude spectrum. The papers leave both open: `brinell reproduce scnn-readings`
    and `wfk-readings` compare the choices.
    """

    window: int
    gain: float
    spectrum: bool = False

    @property
    def outputs(self) -> int:
        return self.window // 2 if self.spectrum else self.window

    def add_to(self, graph: GraphBuilder) -> tuple[str, float]:
        """Return the network's inputs, and a factor by which they are yet to be multiplied.

        A network's first kernel can take that factor, which saves a pass over every window.
        """
        if not self.spectrum:
            return graph.op("Sub", graph.input, graph.op("ReduceMean", graph.input, [1])), self.gain
        standard = graph.op(
            "InstanceNormalization",
            graph.op("Reshape", graph.input, [-1, 1, self.window]),
            [1 / self.outputs],
            [0.0],
            epsilon=_LEAST_VARIANCE / self.gain**2,
        )
        power = graph.op("Add", graph.power_spectrum(standard, self.outputs), _LEAST_POWER)
        return graph.op("Sqrt", graph.op("Sqrt", power)), 1.0

    def apply(self, windows: Floats) -> Floats:
        """Return `(n, outputs)` inputs for float32 `(n, window)` windows."""
        graph = GraphBuilder(self.window)
        inputs = graph.op("Mul", *self.add_to(graph))
        runtime = Runtime.of(graph.finish({"inputs": (inputs, self.outputs)}))
        return runtime.run(windows, "inputs")[0]
