"""Running a graph over windows with ONNX Runtime."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import onnxruntime

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.model.container import serialize
from brinell.parallel import core_count

if TYPE_CHECKING:
    import onnx

# What a graph makes of this many samples stays in a core's cache.
_BLOCK_SAMPLES = 1 << 16
_THREADS = ThreadPoolExecutor()


class Runtime:
    """Runs blocks small enough to stay in a core's cache, one thread a core."""

    def __init__(self, content: bytes) -> None:
        """`content` is that of an ONNX file with one input."""
        self._content = content

    @classmethod
    def of(cls, graph: "onnx.GraphProto") -> Self:
        return cls(serialize(graph))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._content,)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The arena costs a single window a tenth of its time, and saves nothing on small blocks.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self._content, options, ["CPUExecutionProvider"])

    @cached_property
    def _input(self) -> str:
        return str(self._session.get_inputs()[0].name)

    def run(self, windows: Floats, *outputs: str) -> list[Floats]:
        """Return the named outputs for float32 `(n, window)` windows."""
        step = max(_BLOCK_SAMPLES // windows.shape[1], 1)
        if len(windows) <= step:
            return self._run_block(windows, outputs)
        widths = {output.name: output.shape[1:] for output in self._session.get_outputs()}
        whole = [np.empty((len(windows), *widths[name]), np.float32) for name in outputs]
        starts = iter(range(0, len(windows), step))  # Each thread takes the next free block.

        def fill() -> None:
            for start in starts:
                block = slice(start, start + step)
                for target, part in zip(
                    whole, self._run_block(windows[block], outputs), strict=True
                ):
                    target[block] = part

        cores = min(core_count(), round(len(windows) / step))
        others = [_THREADS.submit(fill) for _ in range(cores - 1)]
        fill()
        for other in others:  # One that has not begun has nothing left to do.
            if not other.cancel():
                other.result()
        return whole

    def _run_block(self, windows: Floats, outputs: tuple[str, ...]) -> list[Floats]:
        # ReLU turns NaN into 0, so a bad window would otherwise get a confident answer.
        if not math.isfinite(np.vdot(windows, windows)):
            raise BrinellError(
                "A window holds NaN, infinite or impossibly large values. Leave such windows out."
            )
        results: list[Floats] = self._session.run(outputs, {self._input: windows})
        return results
