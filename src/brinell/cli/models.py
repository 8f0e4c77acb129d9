"""What the commands that take a model file share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from brinell.errors import BrinellError
from brinell.io.inputs.sources import find_sources
from brinell.model.axes import Axes
from brinell.model.card import Card
from brinell.model.inputs import read_for
from brinell.model.model import Model
from brinell.units import plain

_HELD_OUT = {"specimens": "specimens", "recordings": "recordings", "time": "stretches of time"}


def load_model(path: Path, inputs: Sequence[Path], *, command: str) -> Model:
    """Open the model that stands before the `inputs` of `command`."""
    named = [each for each in (path, *inputs) if each.suffix.lower() == ".onnx"]
    if path.is_dir() or (named and path not in named):
        example = f"brinell {command} {named[-1] if named else 'MODEL.onnx'} {path}"
        raise BrinellError(f"{path} is not a model file. The model comes first: {example}")
    return Model.load(path)


def load_for(model: Model, inputs: Sequence[Path], stated: Mapping[str, Any]) -> list[Axes]:
    """Read the channels that the model takes from each recording."""
    sources = find_sources(inputs, stated=stated, classes_from_folders=True)
    return [read_for(model.card.axes, source) for source in sources]


def validation_text(card: Card) -> str:
    if not (score := card.validation):
        return "Validation: none."
    count = f"{score.windows} {'windows' if card.takes == 'windows' else 'recordings'}"
    by_recording = ""
    if card.takes == "windows" and score.recording_accuracy is not None:
        by_recording = f", and {score.recording_accuracy:.1%} by recording"
    chance = f" (chance is {1 / len(card.classes):.0%})" if len(card.classes) > 1 else ""
    return (
        f"Validation: {score.accuracy:.1%} of {count} from held-out "
        f"{_HELD_OUT[score.held_out]}{by_recording}{chance}.\n{score.trust}"
    )


def input_text(card: Card) -> str:
    axes = f", of the channels {', '.join(card.axes)} together" if card.axes else ""
    if card.window_s is None:
        needs = (card.details["axes"][0] if card.axes else card.details)["needs"]
        facts = "speed and bearing" if "bearing" in needs else "speed"
        return f"whole recordings at any sample rate, with their {facts}{axes}"
    return (
        f"windows of {plain(card.window_s)} s ({card.window} samples at "
        f"{plain(card.rate_hz, 6)} Hz), in {card.unit or 'an unknown unit'}{axes}"
    )


def card_text(card: Card) -> str:
    lines = [
        f"Method: {card.method}, with seed {card.seed}.",
        f"Classes: {', '.join(card.classes)}.",
        f"Input: {input_text(card)}.",
        validation_text(card),
        *(f"Adapted since: {step}" for step in card.adaptations),
    ]
    return "\n".join(lines)
