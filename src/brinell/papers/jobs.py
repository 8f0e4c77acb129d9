"""One fit, scored on every test that any table asks of it."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.evaluation.scores import balanced_accuracy
from brinell.evaluation.splits import Split, crop
from brinell.learn.examples import Examples
from brinell.papers.dataset import Item, digest
from brinell.papers.learners import Learner, NeuralPredictor, WholeRecordings
from brinell.papers.recipes import PHYSICS
from brinell.papers.sampling import Sampling, thin
from brinell.recording import Recording
from brinell.signal.noise import add_noise

# A large manifest gives fewer windows from each recording, so that memory stays bounded.
_MOST_TRAINING_SAMPLES = 1 << 26


@cache
def _code() -> str:
    """Name brinell's source and weights, so that a table never mixes the fits of two versions."""
    found = map(Path(__file__).parents[1].rglob, ("*.py", "*.npz"))
    return digest([path.read_bytes() for paths in found for path in sorted(paths)])


def _names(items: tuple[Item, ...]) -> list[object]:
    """The speed and the bearing count too, since `orders` and `physics` read them."""
    return [
        (item.digest, item.label, own.rpm, own.rpm_range, own.mountings(), own.machine_lines())
        for item, own in ((item, item.original) for item in items)
    ]


@dataclass(frozen=True)
class Holdout:
    """The recordings on which a fit is scored, and how."""

    items: tuple[Item, ...]
    snr_db: float | None
    adapted: bool
    by_recording: bool = False

    @cached_property
    def key(self) -> str:
        return digest(_names(self.items), self.snr_db, self.adapted, self.by_recording)


@dataclass(frozen=True)
class Training:
    """All that decides a fit, but for its seed."""

    learner: Learner | WholeRecordings
    sampling: Sampling
    items: tuple[Item, ...]

    @cached_property
    def key(self) -> str:
        return digest(_code(), self.learner, self.sampling, _names(self.items))


@dataclass(frozen=True)
class Outcome:
    """Percent right by holdout. Networks add their curves and, for seed 0, their features."""

    scores: dict[str, float]
    loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    components: dict[str, list[list[float]]] = field(default_factory=dict)


def draw_windows(item: Item, sampling: Sampling, seed: int, *, test: bool) -> Floats:
    """The split depends on the samples and the seed alone, so every method meets the same one."""
    rng = np.random.default_rng([seed, int(item.digest, 16)])
    return sampling.draw(item.recording, rng, test=test)


def draw_test(holdout: Holdout, sampling: Sampling, seed: int) -> tuple[Floats, Ints]:
    """Return a holdout's windows, noise included, and the position of each one's item."""
    parts = [draw_windows(item, sampling, seed, test=True) for item in holdout.items]
    if holdout.snr_db is not None:
        parts = [
            add_noise(part, holdout.snr_db, np.random.default_rng([seed, int(item.digest, 16), 1]))
            for item, part in zip(holdout.items, parts, strict=True)
        ]
    return _stack(parts)


def _stack(parts: list[Floats]) -> tuple[Floats, Ints]:
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def principal_components(points: Floats) -> Floats:
    """Return each row's first three principal components."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    return np.asarray((left * sizes)[:, :3])


def run_job(training: Training, holdouts: list[Holdout], seed: int) -> Outcome:
    if isinstance(training.learner, WholeRecordings):
        return Outcome(
            {
                holdout.key: _score_whole(training.learner.method, training, holdout)
                for holdout in holdouts
            }
        )

    items, sampling = training.items, training.sampling
    most = max(_MOST_TRAINING_SAMPLES // (len(items) * sampling.window), 1)
    windows, origins = _stack(
        [thin(draw_windows(item, sampling, seed, test=False), most) for item in items]
    )
    classes, labels = np.unique([item.label for item in items], return_inverse=True)
    examples = Examples(windows, labels[origins], origins, items[0].recording.rate_hz)
    predictor = training.learner.fit(examples, seed)

    outcome = Outcome({})
    for holdout in holdouts:
        windows, origins = draw_test(holdout, sampling, seed)
        true = np.searchsorted(classes, [item.label for item in holdout.items])[origins]
        predict = predictor
        if isinstance(predictor, NeuralPredictor):
            if holdout.adapted:
                predict = predictor.adapted_to(windows)
            elif seed == 0 and holdout.snr_db is None:
                points = principal_components(predictor.embed(windows))
                outcome.components[holdout.key] = points.round(3).tolist()
        answers = predict(windows)
        share = float(np.mean(answers == true))
        if holdout.by_recording:
            votes = [
                np.bincount(answers[origins == at]).argmax() for at in range(len(holdout.items))
            ]
            share = _balanced(holdout, classes[votes].tolist())
        outcome.scores[holdout.key] = 100 * share
    if isinstance(predictor, NeuralPredictor):
        outcome.loss.extend(predictor.fitted.loss)
        outcome.accuracy.extend(predictor.fitted.accuracy)
    return outcome


def _score_whole(method: str, training: Training, holdout: Holdout) -> float:
    """A recording that is on both sides is cut in two, unless nothing is learned from it."""
    from brinell.papers.classifiers import find_classifier

    trained = training.items if method != PHYSICS else ()
    shared = {item.digest for item in trained} & {item.digest for item in holdout.items}

    def side(item: Item, *, test: bool) -> tuple[Recording]:
        whole = replace(item.original, label=item.label)
        if item.digest in shared:
            middle_s = whole.start_s + whole.duration_s / 2
            whole = crop(whole, *((middle_s, np.inf) if test else (0, middle_s)))
        if test and holdout.snr_db is not None:
            rng = np.random.default_rng(int(item.digest, 16))
            whole = replace(whole, samples=add_noise(whole.samples, holdout.snr_db, rng))
        return (whole,)

    classifier = find_classifier(method, seed=0)
    both = classifier.prepare(
        [side(x, test=False) for x in trained] + [side(x, test=True) for x in holdout.items]
    )
    split = Split(both[: len(trained)], both[len(trained) :])
    return 100 * _balanced(holdout, classifier.predict(split))


def _balanced(holdout: Holdout, predicted: list[str]) -> float:
    labels = [item.label for item in holdout.items]
    return balanced_accuracy(labels, (a == b for a, b in zip(labels, predicted, strict=True)))
