"""Every experiment, declared as data."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from brinell.errors import BrinellError
from brinell.learn.networks.network import scnn, wfk_cnn
from brinell.papers import protocols as on
from brinell.papers.dataset import PAPER_WINDOW, Dataset
from brinell.papers.design import SCNN_SAMPLING, SNRS_DB, WFK_SAMPLING, Experiment, Row, rows_of
from brinell.papers.preprocessing import Steps
from brinell.papers.protocols import Columns
from brinell.papers.recipes import DEFAULT, ORDERS, PHYSICS, RECIPES, SCNN, WFK_CNN, Recipe
from brinell.papers.sampling import Sampling, SpectrumPieces


def _by_recording(*names: str) -> tuple[Row, ...]:
    """Return rows that share their fits with those scored by window."""
    return tuple(Row(f"{x} by recording", replace(RECIPES[x], by_recording=True)) for x in names)


def _scnn(variant: str, column: str = "", **layout: Any) -> Row:
    return Row("scnn", Recipe(replace(SCNN, network=scnn(10, **layout))), variant, column)


def _scnn_fed(*steps: str, note: str = "", sampling: Sampling | None = None) -> Row:
    variant = note + ", ".join(steps)
    return Row("scnn", Recipe(replace(SCNN, steps=steps)), variant, sampling=sampling)


def _wfk(variants: dict[str, dict[str, Any]]) -> tuple[Row, ...]:
    """Return rows without and with adaptation, which share their fits."""
    return tuple(
        Row(name, Recipe(replace(WFK_CNN, **changes), adapted=name == "abn-cnn"), variant)
        for name in ("wfk-cnn", "abn-cnn")
        for variant, changes in variants.items()
    )


def _same(data: Dataset) -> Columns:
    return on.same_load(on.named_sets(data))


def _cross(data: Dataset) -> Columns:
    return on.cross_load(on.named_sets(data))


def _cross_pooled(data: Dataset) -> Columns:
    return {"cross-load": on.pooled(_cross(data))}


def _both_pooled(data: Dataset) -> Columns:
    return {"same load": on.pooled(_same(data))} | _cross_pooled(data)


def _wfk_cross(data: Dataset) -> Columns:
    return on.cross_load(on.named_sets(data, first_hp=1))


def _wfk_noise(snrs_db: Iterable[int]) -> Callable[[Dataset], Columns]:
    return lambda data: on.in_noise(on.all_loads(on.named_sets(data, first_hp=1)), snrs_db)


_SCNN_RIVALS = rows_of("emd-svm", "1d-cnn", "fft-dnn-800", "fft-sdae", "scnn")
_WFK_BASELINES = rows_of("fft-svm", "fft-mlp", "fft-dnn-500")
_WFK_RIVALS = _WFK_BASELINES + rows_of("wfk-cnn", "abn-cnn")
_LEARNERS = ("fft-svm", "scnn", "wfk-cnn", "abn-cnn")
_GLOROT = replace(WFK_CNN.network, initializer="glorot")
_SCNN_ALTERNATIVES: tuple[Steps, ...] = (
    ("first half", "two-sided FFT"),
    ("first half", "two-sided FFT", "÷ training maximum"),
    ("first half", "two-sided FFT", "standardize"),
    ("first half", "standardize", "two-sided FFT", "÷ length", "root"),
    ("FFT",),
    ("FFT", "÷ length"),
    ("FFT", "÷ training maximum"),
    ("FFT", "min-max"),
    ("FFT", "standardize"),
    ("FFT", "min-max bins"),
    ("FFT", "standardize bins"),
    ("FFT", "log", "centre"),
    ("FFT", "log", "min-max"),
    ("FFT", "log", "standardize bins"),
    ("FFT", "÷ training maximum", "root"),
    ("standardize", "FFT", "÷ length"),
)

_ALL = (
    Experiment(
        "scnn-same-load",
        "Train and test at one load, on 70 and 30 windows a class.",
        _same,
        _SCNN_RIVALS,
        ("bars", "components", "curves"),
    ),
    Experiment(
        "scnn-cross-load",
        "Train at one load and test at each other one.",
        _cross,
        _SCNN_RIVALS,
        ("bars", "components", "loads"),
    ),
    Experiment(
        "scnn-ablation",
        "1D-SCNN without its SELU, its dropout, or both: at each load, and over all load pairs.",
        lambda data: _same(data) | _cross_pooled(data),
        rows_of("scnn-relu", "scnn-relu-dropout", "scnn-selu", "scnn"),
        ("bars", "curves"),
    ),
    Experiment(
        "scnn-filters",
        "The number of kernels in 1D-SCNN's convolution, over all load pairs.",
        _cross_pooled,
        tuple(_scnn(f"{filters} filters", filters=filters) for filters in (8, 16, 32, 64)),
        ("ranking",),
    ),
    Experiment(
        "scnn-depth",
        "The number of 1D-SCNN's convolutions, over all load pairs. Further ones have width 3.",
        _cross_pooled,
        tuple(_scnn(f"depth {depth}", depth=depth) for depth in range(1, 6)),
        ("ranking",),
    ),
    Experiment(
        "scnn-kernel",
        "The width and stride of 1D-SCNN's kernels, over all load pairs.",
        _cross_pooled,
        tuple(
            _scnn(f"width {width}", f"stride {stride}", width=width, stride=stride)
            for width in (8, 16, 32, 64, 128, 256, 512)
            for stride in (2, 4, 8, 16)
            if stride <= width
        ),
        ("heat",),
    ),
    Experiment(
        "scnn-readings",
        "Ways to read the paper's description of 1D-SCNN's input, as steps applied to a window. "
        "The first row is the default, chosen by these same scores.",
        _both_pooled,
        (
            _scnn_fed(*SCNN.steps),
            *(_scnn_fed(*steps) for steps in _SCNN_ALTERNATIVES),
            _scnn_fed(
                *SCNN.steps,
                "first half",
                note="twice the window, ",
                sampling=replace(SCNN_SAMPLING, window=2 * PAPER_WINDOW),
            ),
            _scnn_fed(
                "÷ training maximum",
                "root",
                note="LEAKY: pieces of the whole record's FFT, ",
                sampling=SpectrumPieces(train=70, test=30, test_share=0.3),
            ),
        ),
        ("ranking",),
        repeats=3,
    ),
    Experiment(
        "scnn-two-loads",
        "Train at two loads together and test at the other two.",
        lambda data: on.alternate_loads(on.named_sets(data)),
        _SCNN_RIVALS,
        ("bars",),
    ),
    Experiment(
        "scnn-envelope",
        "1D-SCNN fed the squared envelope, or its spectrum, in place of the spectrum.",
        _both_pooled,
        (
            replace(_scnn_fed(*SCNN.steps), variant="spectrum"),
            replace(
                _scnn_fed("squared envelope", "first half", "standardize"),
                variant="squared envelope",
            ),
            replace(_scnn_fed("squared envelope", *SCNN.steps), variant="envelope spectrum"),
        ),
        ("ranking",),
    ),
    Experiment(
        "wfk-cross-load",
        "Train on 660 windows a class at one load, and test on 25 at another.",
        _wfk_cross,
        _WFK_RIVALS,
        ("bars", "loads"),
        WFK_SAMPLING,
        10,
    ),
    Experiment(
        "wfk-batchnorm",
        "WFK-CNN with and without batch normalization, trained and tested on all loads together.",
        lambda data: on.all_loads(on.named_sets(data, first_hp=1)),
        _wfk({"normalized": {}, "not normalized": {"network": wfk_cnn(10, normalize=False)}})[:2],
        ("curves",),
        WFK_SAMPLING,
        10,
    ),
    Experiment(
        "wfk-noise",
        "The first kernel's width, trained clean on all loads and tested in white noise.",
        _wfk_noise(SNRS_DB),
        _wfk({f"width {w}": {"network": wfk_cnn(10, width=w)} for w in range(16, 129, 8)}),
        ("heat", "noisy"),
        WFK_SAMPLING,
        10,
    ),
    Experiment(
        "wfk-noise-methods",
        "All methods, trained clean on all loads and tested in white noise. Kernels are 112 wide.",
        _wfk_noise(SNRS_DB),
        _WFK_BASELINES + _wfk({"": {"network": wfk_cnn(10, width=112)}}),
        ("lines", "noisy"),
        WFK_SAMPLING,
        10,
    ),
    Experiment(
        "wfk-low-snr",
        "All methods in noise down to −10 dB, trained clean on all loads. The kernel is 64 wide.",
        _wfk_noise(range(-10, -3, 2)),
        _WFK_RIVALS,
        ("lines", "noisy"),
        WFK_SAMPLING,
        10,
    ),
    Experiment(
        "wfk-load-and-noise",
        "Train clean at one load and test in white noise at another, over all load pairs.",
        lambda data: on.in_noise(_wfk_cross(data), SNRS_DB),
        _WFK_RIVALS,
        ("lines",),
        WFK_SAMPLING,
        10,
    ),
    Experiment(
        "wfk-readings",
        "What the papers leave open about WFK-CNN, in white noise. The first row is the default, "
        "chosen by these same scores.",
        _wfk_noise((-4, 0, 10)),
        _wfk(
            {
                "one gain, small kernels, 20 epochs": {},
                "5 epochs": {"epochs": 5},
                "each window standardized": {"steps": ("standardize",)},
                "each window min-max": {"steps": ("min-max",)},
                "Glorot kernels": {"network": _GLOROT},
                "Glorot kernels, 5 epochs": {"network": _GLOROT, "epochs": 5},
                "Glorot kernels, 40 epochs": {"network": _GLOROT, "epochs": 40},
            }
        ),
        ("heat",),
        WFK_SAMPLING,
        3,
    ),
    Experiment(
        "unseen-bearings",
        "The damaged part, with each bearing held out in turn and all loads together. The physics "
        "and orders are scored on whole recordings, and the other methods both by recording and by "
        "window. The physics learns nothing, and inconclusive counts as wrong.",
        on.unseen_bearings,
        rows_of(ORDERS, PHYSICS) + _by_recording(*_LEARNERS, DEFAULT) + rows_of(*_LEARNERS),
        ("bars",),
        replace(SCNN_SAMPLING, train=140),
        10,
    ),
    Experiment(
        "cross-rig",
        "The damaged part, trained on the first rig and tested on each of the others. The figure "
        "is the balanced accuracy by recording.",
        on.cross_rig,
        rows_of(ORDERS, PHYSICS, "scnn", "wfk-cnn", "abn-cnn"),
        ("bars",),
        replace(SCNN_SAMPLING, train=140),
        3,
        by_recording=True,
    ),
)
EXPERIMENTS = {experiment.name: experiment for experiment in _ALL}


def find_experiments(name: str) -> list[Experiment]:
    name = name.strip().casefold()
    if name == "all":
        return list(_ALL)
    if name not in EXPERIMENTS:
        raise BrinellError(
            f"Unknown experiment {name!r}. Choose all, or one of: {', '.join(EXPERIMENTS)}."
        )
    return [EXPERIMENTS[name]]
