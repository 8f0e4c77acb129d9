"""`brinell evaluate`."""

from itertools import compress
from pathlib import Path

from brinell.cli.console import Seed, emit_json, note, print_table
from brinell.cli.models import load_for, load_model
from brinell.cli.options import MachineOptions, ReadOptions, stated_by
from brinell.evaluation import evaluate as scoring
from brinell.units import plain

_WIDEST_MATRIX = 20
_MOST_LISTED = 40


def evaluate(
    model: Path,
    inputs: list[Path],
    /,
    *,
    label: str | None = None,
    snr: float | None = None,
    seed: Seed = 0,
    reading: ReadOptions | None = None,
    machine: MachineOptions | None = None,
    json: bool = False,
) -> None:
    """Score a model on labelled recordings.

    Parameters
    ----------
    model
        A model file from `brinell train`.
    inputs
        Manifests with a `label` column, or folders whose subfolders name the classes.
    label
        One label for all the recordings, such as healthy.
    snr
        Add white noise to each window at this signal-to-noise ratio in dB, as in --snr=-4.
    seed
        The seed of that noise.
    json
        Write one line of JSON.
    """
    loaded = load_model(model, inputs, command="evaluate")
    recordings = load_for(loaded, inputs, stated_by(reading, machine) | {"label": label})
    result = scoring.evaluate(loaded, recordings, snr_db=snr, seed=seed)
    if json:
        emit_json(result.to_json())
    else:
        _show(result)
        _list_predictions(result)
    if result.untrained:
        note(
            f"The model was not trained on {', '.join(result.untrained)}, so those windows count "
            f"as wrong. It knows {', '.join(loaded.card.classes)}."
        )
    if result.overlapping:
        note(
            f"Warning: {len(result.overlapping)} of {result.recordings} recordings overlap the "
            f"model's training data, {result.overlapping[0]} among them. These scores are too "
            "good: test on recordings that it has not seen."
        )


def _list_predictions(result: scoring.Evaluation) -> None:
    """List every recording or, where they are many, the first of those that were mistaken."""
    listed, title = result.predictions, "Each recording"
    if len(listed) > _MOST_LISTED:
        listed = tuple(each for each in listed if not each.is_right)[:_MOST_LISTED]
        title = "The first mistakes; --json lists every recording"
    rows = [
        (each.label, each.predicted, each.verdict, f"{each.novelty:.2f}", str(each.path))
        for each in listed
    ]
    if rows:
        print(f"\n{title}")
        print_table([("Label", "Likeliest", "Verdict", "Novelty", "File"), *rows])


def _show(result: scoring.Evaluation) -> None:
    scores = result.confusion
    noise = "" if result.snr_db is None else f", with noise at {result.snr_db:g} dB SNR"
    length = f"of {plain(result.window_s)} s" if result.window_s else "that are whole recordings"
    print(
        f"Window accuracy     {result.window_accuracy:7.2%}  of {scores.counts.sum()} windows "
        f"{length}{noise}\n"
        f"Recording accuracy  {result.recording_accuracy:7.2%}  of {result.recordings} recordings\n"
        f"Balanced accuracy   {result.balanced_accuracy:7.2%}  by recording, each class alike\n"
        f"Macro F1            {result.macro_f1:7.2%}\n"
    )
    names = [f"{number} {name}" for number, name in enumerate(result.classes, 1)]
    shares = ([f"{x:.1%}" for x in own] for own in (scores.precision, scores.recall, scores.f1))
    rows = zip(names, map(str, scores.support), *shares, strict=True)
    print_table([("Class", "Windows", "Precision", "Recall", "F1"), *compress(rows, scores.occurs)])
    if len(names) > _WIDEST_MATRIX:
        print("\nThe confusion matrix is too wide to print; --json holds it.")
        return
    print("\nConfusion matrix: windows of each class, by the number of the class they were given")
    counts = ([str(count or ".") for count in row] for row in scores.counts)
    matrix = [(name, *row) for name, row in zip(names, counts, strict=True)]
    print_table([("", *(name.split()[0] for name in names)), *matrix])
