"""Adapting templates: the reference changes, and the graph follows from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from brinell.arrays import Floats
from brinell.learn.adaptation import Request, Revision, is_mistaken_by
from brinell.learn.examples import draw_examples, stretches_of
from brinell.learn.templates.averaging import average
from brinell.learn.templates.export import read_whitening, template_graph
from brinell.learn.transfer import transfer
from brinell.model.model import Model
from brinell.model.reference import Reference
from brinell.recording import Recording

# A window this many times as far from a template as its own windows are is no longer like them.
_CLAIM_RADIUS = 1.5
# An added template has been tested on nothing, so it makes known only what is very like it.
_STRICTNESS = 2.0
# A guess that was not confirmed makes nothing known.
_STRICTNESS_OF_DOUBTED = 1000.0


def adapt(model: Model, request: Request) -> Revision:
    return transfer(model, request, _TemplateReviser())


class _TemplateReviser:
    def guides(self, model: Model) -> list[Model]:
        return [model]

    def equalize(self, model: Model, shift: Floats) -> Model:
        return _rebuilt(model, model.matcher.reference.shifted(shift))

    def add_templates(self, model: Model, recordings: Sequence[Recording], seed: int) -> Model:
        return self.relearn(model, recordings, set(), seed)

    def would_mend(self, model: Model, recording: Recording) -> bool:
        return is_mistaken_by(model, recording)

    def relearn(
        self, model: Model, recordings: Sequence[Recording], doubted: set[str], seed: int
    ) -> Model:
        return _rebuilt(model, extended_reference(model, recordings, doubted, seed))


def extended_reference(
    model: Model, recordings: Sequence[Recording], doubted: set[str], seed: int
) -> Reference:
    """Return the reference with templates of `recordings`, local unless they hold every class."""
    card, old = model.card, model.matcher.reference
    stretches = stretches_of(recordings, card)
    new = average(draw_examples(stretches, card), seed=seed).reference
    is_doubted = np.isin(np.array(card.classes)[new.labels], list(doubted))
    new = replace(new, strictness=np.where(is_doubted, _STRICTNESS_OF_DOUBTED, _STRICTNESS))
    if np.unique(new.labels).size == len(card.classes):
        return old.extended(new)
    # A few windows lie nearer to their own mean than the next ones will.
    count = new.labels.size
    windows = sum(each.samples.size for each in stretches) / card.window / count
    spread = np.mean(new.variances[0] / (old.variances[0] + 1e-9)) * (1 + 2 / max(windows - 1, 1))
    radii = np.full(count, _CLAIM_RADIUS * max(spread, 1))
    return old.extended(replace(new, is_local=np.ones(count, bool), claim_radii=radii))


def _rebuilt(model: Model, reference: Reference) -> Model:
    graph = template_graph(reference, read_whitening(model.graph))
    return Model.of(graph, model.card, {**model.arrays, **reference.to_arrays()})
