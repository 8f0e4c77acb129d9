"""The kinds of learner that experiments compare. Each is a small value that names its result.

Heavy libraries are imported by the worker that fits, never by the process that plans.
"""

import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.errors import BrinellError
from brinell.learn.examples import Examples
from brinell.learn.methods import find_method
from brinell.learn.networks.network import Dense, Network
from brinell.papers.preprocessing import Preprocessor, Steps

if TYPE_CHECKING:
    from brinell.learn.networks.fit import FittedNetwork
    from brinell.learn.networks.network import Weights

Predictor = Callable[[Floats], Ints]

_PRETRAINING_EPOCHS = 20
_MASKED_SHARE = 0.3


class Learner(Protocol):
    """Its `repr` is part of the key of its cached scores, so it holds all that decides them."""

    def fit(self, examples: Examples, seed: int) -> Predictor: ...


@dataclass(frozen=True)
class Neural:
    """A declared network, resized to the data.

    `updates` bounds the number of batches on data far smaller or larger than the paper's. With
    `pretrained`, each hidden layer first learns to restore its own partly masked input.
    """

    steps: Steps
    network: Network
    batch_size: int
    epochs: int
    updates: tuple[int, int]
    pretrained: bool = False

    def fit(self, examples: Examples, seed: int) -> "NeuralPredictor":
        from brinell.learn.networks.fit import fit_network

        preprocess = Preprocessor(self.steps)
        inputs = preprocess(examples.windows)
        layers = (*self.network.layers[:-1], Dense(examples.classes, activation=None))
        network = replace(self.network, inputs=inputs.shape[1], layers=layers)
        batches = -(-len(inputs) // self.batch_size)
        fitted = fit_network(
            network,
            inputs,
            examples.labels,
            seed=seed,
            epochs=-(-int(np.clip(self.epochs * batches, *self.updates)) // batches),
            batch_size=self.batch_size,
            initial=pretrain(network, inputs, seed, self.batch_size) if self.pretrained else None,
        )
        return NeuralPredictor(preprocess, fitted)


@dataclass(frozen=True)
class NeuralPredictor:
    preprocess: Preprocessor
    fitted: "FittedNetwork"

    def __call__(self, windows: Floats) -> Ints:
        return np.asarray(self.fitted.probabilities(self.preprocess(windows)).argmax(axis=1))

    def adapted_to(self, windows: Floats) -> "NeuralPredictor":
        """AdaBN as published: the statistics of unlabelled windows, and no change of weights."""
        return replace(self, fitted=self.fitted.with_statistics_of(self.preprocess(windows)))

    def embed(self, windows: Floats) -> Floats:
        return self.fitted.embed(self.preprocess(windows))


def pretrain(network: Network, inputs: Floats, seed: int, batch_size: int) -> "Weights":
    """Return starting weights from a stack of denoising autoencoders, fitted one by one."""
    from brinell.learn.networks.fit import fit_network
    from brinell.learn.networks.layers import initial_weights

    def mask(batch: Floats, rng: np.random.Generator) -> Floats:
        return batch * (rng.random(batch.shape, dtype=np.float32) >= _MASKED_SHARE)

    weights = initial_weights(network, np.random.default_rng(seed))
    for index, layer in enumerate(network.layers[:-1]):
        size = inputs.shape[1]
        autoencoder = fit_network(
            Network(size, (layer, Dense(size, activation=None))),
            inputs,
            inputs,
            seed=seed,
            epochs=_PRETRAINING_EPOCHS,
            batch_size=batch_size,
            corrupt=mask,
        )
        weights[index], inputs = autoencoder.weights[0], autoencoder.embed(inputs)
    return weights


@dataclass(frozen=True)
class Svm:
    """A support vector machine with a Gaussian kernel, on at most `most_windows` windows."""

    steps: Steps
    penalty: float = 10
    most_windows: int = 6600

    def fit(self, examples: Examples, seed: int) -> Predictor:
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        preprocess = Preprocessor(self.steps)
        chosen = slice(None, None, -(-len(examples.labels) // self.most_windows))
        inputs = preprocess(examples.windows[chosen])
        gamma = 1 / (inputs.shape[1] * float(inputs.var()) or 1)
        # One matrix product gives the kernel many times as fast as LIBSVM's own loop.
        machine = SVC(C=self.penalty, kernel="precomputed")
        machine.fit(rbf_kernel(inputs, gamma=gamma), examples.labels[chosen])
        return lambda windows: machine.predict(rbf_kernel(preprocess(windows), inputs, gamma=gamma))


@dataclass(frozen=True)
class BuiltIn:
    """A method of `brinell train`, on windows."""

    method: str

    def fit(self, examples: Examples, seed: int) -> Predictor:
        from brinell.model.runtime import Runtime

        runtime = Runtime.of(find_method(self.method).fit_windows(examples, seed=seed).graph)
        return lambda windows: runtime.run(windows, "probabilities")[0].argmax(axis=1)


@dataclass(frozen=True)
class WholeRecordings:
    """`orders` or `physics`, which take whole recordings. No seed changes them."""

    method: str


@dataclass(frozen=True)
class Custom:
    """A researcher's `module:factory`, which makes an estimator with `fit` and `predict`."""

    name: str
    source: str

    def fit(self, examples: Examples, seed: int) -> Predictor:
        factory = resolve_name(self.name)
        accepted = inspect.signature(factory).parameters
        estimator = factory(**{name: seed for name in ("seed", "random_state") if name in accepted})
        if not hasattr(estimator, "fit") or not hasattr(estimator, "predict"):
            raise BrinellError("it must return an object with fit(X, y) and predict(X)")
        rng = np.random.default_rng(seed)
        order = rng.permutation(len(examples.labels))
        estimator.fit(examples.windows[order], examples.labels[order])

        def predict(windows: Floats) -> Any:
            # Test windows come class by class, and their order must not give that away.
            order = rng.permutation(len(windows))
            answers = np.asarray(estimator.predict(windows[order]))
            if answers.shape != order.shape:
                raise BrinellError(
                    f"predict must return one class number a window, {order.shape}, "
                    f"not an array of shape {answers.shape}"
                )
            if not np.isin(answers, examples.labels).all():
                raise BrinellError("predict must return class numbers, as in the y that fit got")
            return answers[order.argsort()].astype(int)

        return predict


@contextmanager
def guarding(learner: object) -> Iterator[None]:
    """Keep what a researcher's estimator prints out of the results, and say where it failed."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        if not isinstance(learner, Custom):
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f" ({type(error).__name__} in {place.filename}, line {place.lineno})"
        raise BrinellError(
            f"{learner.name} failed: {error}{'' if isinstance(error, BrinellError) else where}"
        ) from error
