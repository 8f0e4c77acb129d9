"""What a published network is fed. It is written once, as the start of the model's graph."""

from dataclasses import dataclass

import numpy as np

from brinell.arrays import Floats
from brinell.model.graph import GraphBuilder
from brinell.model.runtime import Runtime
from brinell.model.tracing import power_spectrum, trace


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

    def of(self, windows: Floats) -> Floats:
        """The definition of `apply`, from which its graph is traced."""
        x: Floats = (windows - windows.mean(axis=-1, keepdims=True)) * self.gain
        if not self.spectrum:
            return x
        x = x / (np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-20) * self.outputs)
        # The floor keeps the root from magnifying rounding errors in empty bins.
        power: Floats = power_spectrum(x, self.outputs) + 1e-12
        return np.sqrt(np.sqrt(power))

    def apply(self, windows: Floats) -> Floats:
        graph = trace(lambda x: [self.of(x)], GraphBuilder(self.window), {"inputs": self.outputs})
        return Runtime.of(graph).run(windows, "inputs")[0]
