"""How the learners do on what they never saw: `python -m benchmarks.accuracy_transfer [PART...]`.

Each part replaces the table of its name in docs/methods-learning.md.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations, product

import numpy as np
from sklearn.metrics import roc_auc_score

import brinell
from benchmarks.harness import DATA
from benchmarks.tables import Table, write_tables
from brinell import Recording
from brinell.io.inputs.sources import find_sources
from brinell.io.reading import read_one
from brinell.model.conform import conformed, lowest_rate_hz
from brinell.model.inputs import read_axes

METHODS = ("templates", "orders")
PARTS = ("outer", "inner", "ball")
OTHER_RIGS = ("cwru_fan", "mfpt", "hit", "adi")
SIZES = ("007", "014", "021")


@cache
def rig(name: str, channel: str | None = None) -> list:
    rows = [x for x in find_sources([DATA / "known_faults.csv"]) if x.extra["rig"] == name]
    return [read_axes(replace(x, channel=channel)) if channel else read_one(x) for x in rows]


def by_part(recordings: Sequence[Recording]) -> list[Recording]:
    """Shaft faults count as healthy, since their bearings are."""
    parts = (x.label.split("_")[0] for x in recordings)
    return [
        replace(each, label=part if part in PARTS else "healthy")
        for each, part in zip(recordings, parts, strict=True)
    ]


def at(recordings: Sequence, condition: str, *, wanted: bool = True) -> list:
    firsts = (each[0] if isinstance(each, tuple) else each for each in recordings)
    pairs = zip(recordings, firsts, strict=True)
    return [each for each, first in pairs if (condition in first.condition) == wanted]


def other_rigs() -> Table:
    yield "Trained on CWRU's drive end", "Right", "Wrong", "`unknown`"
    tests = [each for name in OTHER_RIGS for each in by_part(rig(name))]
    for method in METHODS:
        model = brinell.train(rig("cwru_drive"), method=method)
        results = brinell.evaluate(model, tests).predictions
        right = sum(each.verdict == each.label for each in results)
        unknown = sum(each.verdict == "unknown" for each in results)
        yield f"`{method}`", *map(str, (right, len(results) - right - unknown, unknown))


def certainty() -> Table:
    """With no bearing given to `templates`, so that no physics lowers its certainty."""
    yield "Method", "Bearings", "Recordings", "`unknown`", "Wrong", "`high`", "Wrong and `high`"
    every = by_part(brinell.load(*(DATA / "cwru" / f"load{hp}.csv" for hp in range(4))))
    for method in METHODS:
        given = every if method == "orders" else [replace(x, bearing=None) for x in every]
        unseen = [
            ([x for x in given if size not in x.specimen], [x for x in given if size in x.specimen])
            for size in SIZES
        ]
        seen = [(at(given, hp, wanted=False), at(given, hp)) for hp in ("0hp", "3hp")]
        for title, splits in (("never seen", unseen), ("seen at other loads", seen)):
            said = []
            for fit, held in splits:
                model = brinell.train(fit, method=method)
                said += [(brinell.diagnose(each, model=model), each.label) for each in held]
            unknown = np.array([each.verdict == "unknown" for each, _ in said])
            wrong = np.array([each.verdict != label for each, label in said]) & ~unknown
            high = np.array([each.certainty == "high" for each, _ in said])
            counts = (len(said), unknown.sum(), wrong.sum(), high.sum(), (wrong & high).sum())
            yield f"`{method}`", title, *map(str, counts)


def sound_only() -> Table:
    """Trained on the healthy recordings of one load or speed, and tested at all the others."""
    yield "Rig", "Method", "Area under the ROC curve", "Healthy accepted", "Damaged `unknown`"
    for (title, name, conditions), method in product(
        (
            ("CWRU, loads", "cwru_drive", ("0hp", "1hp", "2hp", "3hp")),
            ("HIT-SM, speeds", "hit", ("600rpm", "900rpm", "1200rpm")),
            ("Analog Devices, loads", "adi", ("00lb", "11lb")),
            ("Analog Devices, speeds", "adi", ("1800rpm", "3000rpm")),
        ),
        METHODS,
    ):
        every = [each for each in rig(name) if each.label in ("healthy", *PARTS)]
        areas, results = [], []
        for condition in conditions:
            sound = [each for each in at(every, condition) if each.label == "healthy"]
            tests = at(every, condition, wanted=False)
            model = brinell.train(sound, method=method)
            own = brinell.evaluate(model, tests).predictions
            areas.append(roc_auc_score([x.label in PARTS for x in own], [x.novelty for x in own]))
            results += own
        hits = ([x.is_right for x in results if (x.label in PARTS) == bad] for bad in (False, True))
        shares = (f"{sum(own)} of {len(own)}" for own in hits)
        yield title, f"`{method}`", f"{np.mean(areas):.3f}", *shares


def at_most(recording: Recording, others: Sequence[Recording]) -> Recording:
    """A model of several classes refuses a lower rate than its own."""
    rate_hz = min(recording.rate_hz, lowest_rate_hz(others))
    return conformed(recording, rate_hz=rate_hz, unit=recording.unit, window=1)


def shaft_faults() -> Table:
    """The seven classes of the Analog Devices rig, in both directions."""
    yield "Method", "Channels", "Across loads", "balanced", "Across speeds", "balanced"
    for method, (title, channel) in product(METHODS, (("Y", None), ("X, Y and Z", "2,3,4"))):
        every, cells = rig("adi", channel), []
        for sides in (("00lb", "11lb"), ("1800rpm", "3000rpm")):
            results = [
                brinell.evaluate(brinell.train(at(every, a), method=method), at(every, b))
                for a, b in permutations(sides)
            ]
            scores = np.mean([(x.recording_accuracy, x.balanced_accuracy) for x in results], axis=0)
            cells += [f"{100 * score:.1f}" for score in scores]
        yield f"`{method}`", title, *cells


def mixes_of(recordings: Sequence[Recording]) -> Iterator[list[Recording]]:
    """Yield one recording of each class: alone and together, with and without labels."""
    each_class = list({each.label: each for each in recordings}.values())
    for mix in (each_class, *([each] for each in each_class)):
        yield mix
        yield [replace(each, label=None) for each in mix]


def adapted_to_other_rigs() -> Table:
    """A model of one recording of each class, adapted to some of another rig, and judging more."""
    yield "Recordings shown", "Adaptations", "Were `unknown`", "Now right", "Now wrong"
    rigs = {
        name: [each for each in rig(name) if each.label in ("healthy", "inner", "outer")]
        for name in ("cwru_drive", "mfpt", "hit", "adi")
    }
    rigs["cwru_drive"] = at(rigs["cwru_drive"], "0hp")
    tallies = {title: np.zeros(4, int) for title in ("without labels", "with labels")}
    for source, target in permutations(rigs, 2):
        firsts = {each.label: each for each in reversed(rigs[source])}.values()
        model = brinell.train(at_most(each, rigs[target]) for each in firsts)
        tests = [(model.windows(each), each.label) for each in rigs[target]]
        tests = [
            each
            for each in tests
            if model.judge_windows(each[0], explain=False).verdict == "unknown"
        ]
        for mix in mixes_of(rigs[target]):
            result = brinell.adapt(model, mix)
            said = [
                (result.model.judge_windows(x, explain=False).verdict, y)
                for x, y in tests
                if result.changed
            ]
            right = sum(verdict == label for verdict, label in said)
            wrong = sum(verdict not in (label, "unknown") for verdict, label in said)
            title = "with labels" if mix[0].label else "without labels"
            tallies[title] += 1, len(tests), right, wrong
    yield from ((title, *map(str, counts)) for title, counts in tallies.items())


if __name__ == "__main__":
    write_tables(
        "methods-learning.md",
        (other_rigs, certainty, sound_only, shaft_faults, adapted_to_other_rigs),
    )
