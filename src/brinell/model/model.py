"""A trained model: one ONNX file, run without JAX."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.files import write_atomically
from brinell.model.axes import Input, axes_of, in_order
from brinell.model.card import Card
from brinell.model.conform import conform, is_fast_enough
from brinell.model.container import Arrays, pack, unpack
from brinell.model.novelty import Matcher
from brinell.model.prediction import UNKNOWN, Check, Prediction, pool
from brinell.model.reference import Reference
from brinell.model.runtime import Runtime
from brinell.model.window_check import WindowCheck
from brinell.recording import Recording
from brinell.signal.windows import cut_windows

if TYPE_CHECKING:
    import onnx

MAX_MODEL_BYTES = 1 << 30
# Arrays whose names begin so are the files of the same model for lower sample rates.
SLOWER = "slower."


class Model:
    """The content of a model file. Its card says what rows it takes, which are called windows."""

    def __init__(self, content: bytes) -> None:
        self.card, self.arrays = unpack(content)
        self.content, self.runtime = content, Runtime(content)

    @classmethod
    def of(cls, graph: "onnx.GraphProto", card: Card, arrays: Arrays) -> Self:
        """Return a model that is packed into a file's content only when that is asked for."""
        model = cls.__new__(cls)
        model.graph, model.card, model.arrays = graph, card, arrays
        return model

    @classmethod
    def joined(cls, axes: Sequence["Model"], card: Card, arrays: Arrays) -> Self:
        """Return the model of all `axes`, under one card and with further `arrays`.

        Models for lower rates are dropped, since they no longer say what `axes` do.
        """
        from brinell.model import joining

        if not card.axes:
            (only,) = axes
            card = replace(card, details=only.card.details)
            own = {name: x for name, x in only.arrays.items() if not name.startswith(SLOWER)}
            return cls.of(only.graph, card, {**own, **arrays})
        card = replace(card, details={"axes": [axis.card.details for axis in axes]})
        arrays = {**joining.join_arrays([axis.arrays for axis in axes]), **arrays}
        return cls.of(joining.join_graphs([axis.graph for axis in axes]), card, arrays)

    @cached_property
    def content(self) -> bytes:
        return pack(self.graph, self.card, self.arrays)

    @cached_property
    def graph(self) -> "onnx.GraphProto":
        import onnx

        return onnx.ModelProto.FromString(self.content).graph

    @cached_property
    def runtime(self) -> Runtime:
        return Runtime.of(self.graph)

    @cached_property
    def matcher(self) -> Matcher:
        """The templates that a model of one axis's windows keeps, whatever its method."""
        return Matcher(Reference.from_arrays(self.arrays))

    @property
    def axes(self) -> Sequence["Model"]:
        """A model for each axis."""
        return self._separate_axes if self.card.axes else [self]

    @cached_property
    def _separate_axes(self) -> list["Model"]:
        from brinell.model import joining

        count = len(self.card.axes)
        return [
            Model.of(
                joining.graph_of_axis(self.graph, at, axes=count),
                replace(self.card, axes=(), details=self.card.details["axes"][at]),
                joining.arrays_of_axis(self.arrays, at),
            )
            for at in range(count)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.content,)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            if Path(path).stat().st_size > MAX_MODEL_BYTES:
                raise BrinellError("it is over 1 GB, which no brinell model is. Check the path.")
            return cls(Path(path).read_bytes())
        except OSError as error:
            raise BrinellError(
                f"Cannot open the model {path}: {error.strerror}. Check the path."
            ) from error
        except BrinellError as error:
            raise BrinellError(f"Cannot use the model {path}: {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.content)

    def windows(self, recording: Input) -> Floats:
        """Return the rows that the model takes: separate windows, or one row of features."""
        axes = in_order(axes_of(recording), self.card.axes)
        rows = [model._rows(axis) for model, axis in zip(self.axes, axes, strict=True)]
        count = min(map(len, rows))
        return rows[0] if len(rows) == 1 else np.hstack([each[:count] for each in rows])

    def probabilities(self, windows: ArrayLike) -> Floats:
        """Return `(n, classes)` probabilities for `n` windows, or for one window."""
        return self.runtime.run(self._batch(windows), "probabilities")[0]

    def predict(self, windows: ArrayLike) -> NDArray[np.str_]:
        """Return each window's most likely class."""
        names: NDArray[np.str_] = self._classes[self.probabilities(windows).argmax(axis=1)]
        return names

    def embed(self, windows: ArrayLike) -> Floats:
        """Return the features from which the classes are told."""
        return self.runtime.run(self._batch(windows), "embedding")[0]

    def judge(self, recording: Input) -> Prediction:
        """Pool a recording's windows into one verdict, which may be `unknown`."""
        if self.card.takes == "features" and axes_of(recording)[0].rpm == 0:
            return Prediction(UNKNOWN, 0.0, {}, novelty=1.0, reason="The shaft is at rest.")
        model = self.suited_to(recording)
        return model.judge_windows(model.windows(recording))

    def suited_to(self, recording: Input) -> "Model":
        """Return this model or, if the recording's rate is too low, one that it holds for that."""
        first = axes_of(recording)[0]
        if is_fast_enough(first, self.card.rate_hz):
            return self
        return next((x for x in self._slower if is_fast_enough(first, x.card.rate_hz)), self)

    @cached_property
    def _slower(self) -> list["Model"]:
        held = [Model(x.tobytes()) for name, x in self.arrays.items() if name.startswith(SLOWER)]
        return sorted(held, key=lambda model: -model.card.rate_hz)

    def judge_windows(self, windows: Floats, *, explain: bool = True) -> Prediction:
        """Without `explain`, the bands that drove the verdict are not looked for."""
        probabilities, features = self.measure(windows)
        label = int(probabilities.mean(axis=0).argmax())
        rows = np.hsplit(windows, len(self.axes))
        checks = [
            axis._check(own, mean, label, explain=explain)
            for axis, own, mean in zip(self.axes, rows, features, strict=True)
        ]
        return pool(probabilities, checks, self.card)

    def measure(self, windows: Floats) -> tuple[Floats, list[Floats]]:
        """Return the windows' probabilities, and each axis's mean features, which give novelty."""
        batch = self._batch(windows)
        probabilities, embedding = self.runtime.run(batch, "probabilities", "embedding")
        # The features are the input of `orders`, and the embedding of `templates`.
        parts = np.hsplit(embedding if self.card.method == "templates" else batch, len(self.axes))
        if self.card.method not in ("templates", "orders"):
            features = self.axes[0].matcher.features
            parts = [features.measure(np.ascontiguousarray(own)) for own in parts]
        return probabilities, [own.mean(axis=0) for own in parts]

    def _rows(self, recording: Recording) -> Floats:
        card = self.card
        if card.takes == "features":
            from brinell.model.order_features import measure_orders

            return measure_orders(recording, unit=card.unit, needs=card.details["needs"])[None]
        stretches = conform(recording, rate_hz=card.rate_hz, unit=card.unit, window=card.window)
        parts = [cut_windows(stretch, card.window) for stretch in stretches]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _check(self, rows: Floats, features: Floats, label: int, *, explain: bool) -> Check:
        if self.card.takes == "features":
            from brinell.model.orders import OrderClassifier

            return OrderClassifier.from_arrays(self.arrays).check(features[None], label, self.card)
        check = WindowCheck(self.matcher, self.card, self.probabilities)
        return check(rows, features, label, explain=explain)

    @cached_property
    def _classes(self) -> NDArray[np.str_]:
        return np.array(self.card.classes)

    def _batch(self, windows: ArrayLike) -> Floats:
        batch = np.asarray(windows, dtype=np.float32)
        if batch.ndim == 1:
            batch = batch[None]
        width = self.card.window * (len(self.card.axes) or 1)
        if batch.ndim != 2 or batch.shape[1] != width or not len(batch):
            raise BrinellError(
                f"The model takes windows of shape (n, {width}), not {batch.shape}. "
                "Cut them from a recording with model.windows(recording)."
            )
        return batch
