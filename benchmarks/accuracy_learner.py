"""The learners on bearings that they know: `python -m benchmarks.accuracy_learner [PART...]`.

Each part replaces the table of its name in docs/methods-learning.md.
All go through `brinell.train`, `evaluate` and `adapt`. Accuracies are means over three seeds; for
`unknown` and `adapt`, each training set has one seed of its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations, product

import numpy as np

import brinell
from benchmarks.harness import DATA
from benchmarks.tables import Table, write_tables
from brinell import Model, Recording
from brinell.io.inputs.sources import find_sources
from brinell.io.reading import read_one
from brinell.learn.networks.export import read_network
from brinell.papers.dataset import PAPER_WINDOW
from brinell.signal.noise import add_noise
from brinell.signal.resample import resample

SEEDS = (0, 1, 2)
METHODS = ("templates", "wfk-cnn", "scnn")
LOADS = [f"cwru/load{load}.csv" for load in range(4)]
SPEEDS = [f"hit/rpm{rpm}.csv" for rpm in (600, 900, 1200)]
Pairs = Sequence[tuple[str, str]]


def filtered(recording: Recording, gain) -> Recording:
    size = recording.samples.size
    response = gain(np.fft.rfftfreq(size, 1 / recording.rate_hz))
    return replace(recording, samples=np.fft.irfft(np.fft.rfft(recording.samples) * response, size))


def at_12_khz(recording: Recording) -> Recording:
    samples = resample(recording.samples, recording.rate_hz, 12_000)
    return replace(recording, samples=samples, rate_hz=12_000)


@cache
def recordings(name: str) -> list[Recording]:
    """A name is a manifest, or a rig of known_faults.csv, with what is done to it after a colon."""
    base, _, change = name.partition(":")
    if base == "1to3hp":
        part = {"stop_s": 7} if change == "early" else {"start_s": 7}
        return brinell.load(*(DATA / each for each in LOADS[1:]), **part)
    if not base.endswith(".csv"):
        rows = find_sources([DATA / "known_faults.csv"])
        return [read_one(x) for x in rows if x.extra["rig"] == base and change in x.condition]
    if not change:
        return brinell.load(DATA / base)
    rng = np.random.default_rng(0)
    changes = {
        "low": lambda each: filtered(each, lambda hz: hz <= 4800),
        "noisy": lambda each: replace(each, samples=add_noise(each.samples, -4, rng)),
        "sensor": lambda each: filtered(each, lambda hz: 3 / (1 + (hz / 2500) ** 2)),
    }
    return [changes[change](at_12_khz(each)) for each in recordings(base)]


@cache
def model(name: str, method: str, seed: int, window: int | None = None) -> Model:
    return brinell.train(recordings(name), method=method, seed=seed, window=window)


def seed_of(name: str) -> int:
    return (LOADS + SPEEDS).index(name)


def score(judged: Model, tests: Sequence[Recording], **options) -> float:
    return 100 * brinell.evaluate(judged, tests, **options).window_accuracy


def across(pairs: Pairs, method: str, snr_db: float | None = None, *window: int) -> np.ndarray:
    """Return each pair's mean over the seeds."""
    scores = [
        [
            score(model(a, method, s, *window), recordings(b), snr_db=snr_db, seed=s)
            for a, b in pairs
        ]
        for s in SEEDS
    ]
    return np.mean(scores, axis=0)


def accuracy() -> Table:
    yield "Test", "The papers' window", "The default window"
    loads, noise = list(permutations(LOADS, 2)), [("1to3hp:early", "1to3hp:late")]
    for title, pairs, snr_db in (
        ("CWRU, 12 load pairs", loads, None),
        ("The same, low-passed at 4.8 kHz", [(f"{a}:low", f"{b}:low") for a, b in loads], None),
        ("The same, unfiltered, tested at −4 dB", loads, -4),
        ("CWRU 1 to 3 hp: 7 s clean to train, the rest at −4 dB", noise, -4),
        ("The same at −10 dB", noise, -10),
    ):
        cells = (across(pairs, "templates", snr_db, *window) for window in ([PAPER_WINDOW], []))
        yield title, *map(with_worst, cells)
    yield (
        "CWRU, 12 load pairs, percent of recordings",
        *(by_recording(loads, *window) for window in ([PAPER_WINDOW], [])),
    )
    yield (
        "HIT-SM, 6 speed pairs",
        "",
        with_worst(across(list(permutations(SPEEDS, 2)), "templates")),
    )


def by_recording(pairs: Pairs, *window: int) -> str:
    scores = [
        brinell.evaluate(model(a, "templates", seed, *window), recordings(b)).recording_accuracy
        for (a, b), seed in product(pairs, SEEDS)
    ]
    return f"{100 * np.mean(scores):.2f}"


def with_worst(scores: np.ndarray) -> str:
    return f"{scores.mean():.2f}" + f" ({scores.min():.2f})" * (scores.size > 1)


def analog_devices() -> Table:
    """This rig chose no setting of any of these methods."""
    yield "Analog Devices, both directions", *(f"`{method}`" for method in METHODS)
    for title, sides in (
        ("1800 and 3000 rpm", ("1800rpm", "3000rpm")),
        ("0 and 11 lb of load", ("00lb", "11lb")),
    ):
        pairs = list(permutations([f"adi:{side}" for side in sides]))
        yield title, *(f"{across(pairs, method).mean():.1f}" for method in METHODS)


def novel_recordings() -> dict[str, list[Recording]]:
    rng, time_s = np.random.default_rng(0), np.arange(24_000) / 12_000
    rigs = [each for rig in ("hit", "mfpt", "adi") for each in recordings(rig)]
    tones = [np.sin(2 * np.pi * hz * time_s) for hz in np.geomspace(20, 5800, 20)]
    return {
        "other rigs": rigs + brinell.load(DATA / "ims" / "manifest.csv")[::16],
        "the fan end": recordings("cwru_fan"),
        "white noise": [Recording(rng.normal(0, 0.2, 4096 << n % 6), 12_000) for n in range(21)],
        "tones": [Recording(tone, 12_000) for tone in tones],
    }


def predicted(judged: Model, recording: Recording):
    return judged.judge_windows(judged.windows(recording), explain=False)


def refusals(cases: Iterable[tuple[Model, Recording]]) -> str:
    refused = [predicted(judged, each).verdict == "unknown" for judged, each in cases]
    return f"{sum(refused)} of {len(refused)}"


def unknown() -> Table:
    yield "A model of each CWRU load", *(f"`{method}`" for method in METHODS)
    models = [{name: model(name, method, seed_of(name)) for name in LOADS} for method in METHODS]
    for title, group in novel_recordings().items():
        yield f"`unknown` for {title}", *(refusals(product(x.values(), group)) for x in models)
    columns = []
    for own in models:
        said = [
            (predicted(own[a], each), each.label)
            for a, b in permutations(LOADS, 2)
            for each in recordings(b)
        ]
        named = [(each, label) for each, label in said if each.verdict != "unknown"]
        columns.append(
            (
                f"{len(said) - len(named)} of {len(said)}",
                f"{np.mean([each.confidence for each, _ in named]):.1%}",
                f"{np.mean([each.verdict == label for each, label in named]):.1%}",
            )
        )
    titles = ("`unknown` at other loads", "Mean confidence on the rest", "Right on the rest")
    yield from zip(titles, *columns, strict=True)


def left_out() -> Table:
    yield "`templates` says `unknown` for", "Recordings"
    for title, names in (("CWRU", (LOADS[0], LOADS[2])), ("HIT-SM", SPEEDS[1:2])):
        cases = (
            (brinell.train(x for x in recordings(name) if x is not out), out)
            for name in names
            for out in recordings(name)
        )
        yield f"A class of {title} that was left out of training", refusals(cases)
    speeds = (
        (model(a, "templates", seed_of(a)), each)
        for a, b in permutations(SPEEDS, 2)
        for each in recordings(b)
    )
    yield "A known class of HIT-SM at another speed", refusals(speeds)


def published_adabn(source: Model, target: Sequence[Recording]) -> float:
    from brinell.learn.networks.fit import FittedNetwork

    front_end, network, weights = read_network(source)
    windows = [source.windows(each) for each in target]
    inputs = front_end.apply(np.concatenate(windows))
    labels = [source.card.classes.index(each.label) for each in target]
    found = FittedNetwork(network, weights).with_statistics_of(inputs).probabilities(inputs)
    return 100 * np.mean(found.argmax(axis=1) == np.repeat(labels, list(map(len, windows))))


def adapted(source: Model, target: Sequence[Recording], seed: int) -> Model:
    return brinell.adapt(source, [replace(each, label=None) for each in target], seed=seed).model


def halves(recording: Recording) -> list[Recording]:
    return [replace(recording, samples=half) for half in np.array_split(recording.samples, 2)]


def before_and_after(scores: Sequence[Sequence[float]]) -> str:
    before, after, *_ = np.mean(scores, axis=0)
    return f"{before:.1f} → {after:.1f}"


def every_class() -> Table:
    """Adapt on the first half of each recording, and score on the second, which AdaBN is given."""
    yield "Percent of windows", "`templates`", "`wfk-cnn`", "`wfk-cnn` with AdaBN"
    for title, pairs in (
        ("CWRU, 12 load pairs", list(permutations(LOADS, 2))),
        ("CWRU, 3 hp to 1 hp at −4 dB", [(LOADS[3], f"{LOADS[1]}:noisy")]),
        ("HIT-SM, 6 speed pairs", list(permutations(SPEEDS, 2))),
    ):
        scores, adabn = {method: [] for method in METHODS[:2]}, []
        for (seed, (a, b)), method in product(enumerate(pairs), scores):
            source = model(a, method, seed_of(a))
            early, late = zip(*map(halves, recordings(b)), strict=True)
            scores[method].append([score(source, late), score(adapted(source, early, seed), late)])
            adabn += [published_adabn(source, late)] if method == "wfk-cnn" else []
        yield title, *map(before_and_after, scores.values()), f"{np.mean(adabn):.1f}"


def mixes() -> Table:
    """Adapt on each single recording and on random mixes; score on those, and on all classes."""
    yield "Percent of windows", "Method", "Mixes", "Mean", "Worst change"
    for (title, pairs), method in product(
        (
            ("CWRU, 0 hp to 3 hp and back", list(permutations(LOADS[::3]))),
            ("CWRU through a simulated other sensor", [(LOADS[2], f"{LOADS[1]}:sensor")]),
        ),
        METHODS[:2],
    ):
        changes, scores = [], []
        for seed, (a, b) in enumerate(pairs):
            source, target = model(a, method, seed_of(a)), recordings(b)
            rng = np.random.default_rng(seed)
            chosen = [[each] for each in target] + [rng.choice(target, n) for n in (3, 7, 20)]
            results = [(adapted(source, mix, seed), mix) for mix in chosen]
            results += [(brinell.adapt(source, [each], seed=seed).model, [each]) for each in target]
            before = score(source, target)
            for result, mix in results:
                after = before if result is source else score(result, target)
                own = 0 if result is source else score(result, mix) - score(source, mix)
                changes += [own, after - before]
                scores.append((before, after))
        yield (
            title,
            f"`{method}`",
            str(len(scores)),
            before_and_after(scores),
            f"{min(changes):+.1f}",
        )


if __name__ == "__main__":
    parts = (accuracy, analog_devices, unknown, left_out, every_class, mixes)
    write_tables("methods-learning.md", parts)
