"""What each name of a method stands for in an experiment."""

import sys
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from brinell.errors import BrinellError
from brinell.learn.networks.network import Activation, Conv, Dense, Network, scnn, wfk_cnn
from brinell.papers.dataset import digest
from brinell.papers.learners import BuiltIn, Custom, Learner, Neural, Svm, WholeRecordings

DEFAULT, ORDERS, PHYSICS = "templates", "orders", "physics"

# The same inputs as the training methods scnn and wfk-cnn build into a model.
SCNN_STEPS = ("standardize", "FFT", "÷ length", "root")
WFK_STEPS = ("centre", "÷ training RMS")
_MAGNITUDES = ("centre", "FFT with Nyquist", "min-max")

SCNN = Neural(SCNN_STEPS, scnn(10), batch_size=100, epochs=200, updates=(1400, 2800))
WFK_CNN = Neural(WFK_STEPS, wfk_cnn(10), batch_size=256, epochs=20, updates=(200, 3200))


@dataclass(frozen=True)
class Recipe:
    """A learner, and how it is tested.

    With `adapted`, the fitted network first takes the statistics of the test windows. With
    `by_recording`, a recording takes the class that most of its test windows get.
    """

    learner: Learner | WholeRecordings
    adapted: bool = False
    by_recording: bool = False


def _dense(inputs: int, *hidden: int, activation: Activation = "relu") -> Network:
    layers = [Dense(units, activation=activation) for units in hidden]
    return Network(inputs, (*layers, Dense(10, activation=None)))


_LENET = Network(1024, (Conv(6, 25, 4), Conv(16, 5, pool=4), *_dense(1, 120, 84).layers))

RECIPES = {
    "scnn": Recipe(SCNN),
    "scnn-relu": Recipe(replace(SCNN, network=scnn(10, activation="relu", dropout=0.0))),
    "scnn-relu-dropout": Recipe(replace(SCNN, network=scnn(10, activation="relu"))),
    "scnn-selu": Recipe(replace(SCNN, network=scnn(10, dropout=0.0))),
    "emd-svm": Recipe(Svm(("first half", "EMD", "standardize bins"))),
    "1d-cnn": Recipe(replace(SCNN, steps=("first half", *WFK_STEPS), network=_LENET)),
    "fft-dnn-800": Recipe(replace(SCNN, network=_dense(1024, 800, 200, 200))),
    "fft-sdae": Recipe(
        replace(SCNN, network=_dense(1024, 800, 200, activation="sigmoid"), pretrained=True)
    ),
    "wfk-cnn": Recipe(WFK_CNN),
    "abn-cnn": Recipe(WFK_CNN, adapted=True),
    "fft-svm": Recipe(Svm(_MAGNITUDES)),
    "fft-mlp": Recipe(
        replace(WFK_CNN, steps=_MAGNITUDES, network=_dense(1025, 100, activation="sigmoid"))
    ),
    "fft-dnn-500": Recipe(replace(WFK_CNN, steps=_MAGNITUDES, network=_dense(1025, 500, 200, 100))),
    DEFAULT: Recipe(BuiltIn(DEFAULT)),
    ORDERS: Recipe(WholeRecordings(ORDERS)),
    PHYSICS: Recipe(WholeRecordings(PHYSICS)),
}


def find_recipe(name: str) -> Recipe:
    """Return a method by its name, or a researcher's own by `module:factory`."""
    if recipe := RECIPES.get(name.casefold()):
        return recipe
    if ":" not in name:
        raise BrinellError(
            f"Unknown method {name!r}. Choose one of {', '.join(RECIPES)}, or give module:factory."
        )
    # As with `python -m`, a module in the working folder is found. Workers inherit the path.
    sys.path.append(str(Path.cwd()))
    try:
        resolve_name(name)
    except Exception as error:  # Importing runs the researcher's code.
        raise BrinellError(
            f"Cannot load {name!r} ({type(error).__name__}: {error}). Give module:factory, such as "
            "my_net:make for the function make in my_net.py in this folder."
        ) from error
    file = import_module(name.partition(":")[0]).__file__
    return Recipe(Custom(name, digest(file and Path(file).read_bytes())))
