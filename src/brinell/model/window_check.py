"""Holding a recording's windows against the training data, for templates and networks alike."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from brinell.arrays import Floats
from brinell.model import explanation
from brinell.model.card import Card
from brinell.model.explanation import Spectra
from brinell.model.novelty import CLOSE_DB, DB, MOST_GROWTH_DB, Match, Matcher
from brinell.model.prediction import Check

# The class given may differ by this many times the limit, if another class keeps the limit.
_LEEWAY = 1.6
# Noise and another gain mislead a network, and leave it confident.
_MISLEADING_SNR_DB, _MISLEADING_GAIN_DB = 6, 10
# So does a setting of which `adapt` showed only some classes, if one is this many times as near.
_CLEARLY_NEARER = 2
# With one class, growth is the mean over the share of the bands, and over the number of measures
# of impulsiveness, that grew most.
_GROWING_SHARE, _GROWING_IMPULSES = 0.1, 4
_MOST_IMPULSE_GROWTH_DB = 3.5


class WindowCheck:
    def __init__(
        self, matcher: Matcher, card: Card, probabilities: Callable[[Floats], Floats]
    ) -> None:
        self._matcher, self._card, self._probabilities = matcher, card, probabilities
        self._features = matcher.features

    def __call__(self, windows: Floats, measured: Floats, label: int, *, explain: bool) -> Check:
        """`measured` is the mean of the windows' features, and `label` the class given to them."""
        matcher, card = self._matcher, self._card
        nearest = matcher.match(measured, windows=len(windows))
        own = matcher.match(measured, windows=len(windows), label=label)
        novelty = nearest.excess_db / card.calibration.limit_db
        objection = matcher.objection(measured, nearest, card.calibration.limit_db)
        if len(card.classes) == 1:
            growth, cause = self._growth(measured, own)
            novelty, objection = max(novelty, growth), objection or (cause if growth > 1 else "")
            objection = objection and f"It is unlike '{card.classes[0]}': {objection}."
        elif objection:
            own = nearest
            objection = f"The nearest class is '{card.classes[own.label]}', but {objection}."
        elif self._is_misled(measured, own, nearest):
            objection = (
                f"The model picks '{card.classes[label]}', but the recording looks more like "
                f"'{card.classes[nearest.label]}'. It may be noisier than the training data, or "
                "from another sensor. If so, adapt the model."
            )
        check = Check(
            novelty=max(novelty, 1.0) if objection else novelty,
            is_known=not objection,
            is_close=own.excess_db < CLOSE_DB,
            reason=objection,
        )
        return self._explained(check, windows, measured, own) if explain else check

    def _growth(self, measured: Floats, match: Match) -> tuple[float, str]:
        """Return the greater of two growths, as a share of its limit, and in words."""
        change_db = DB * (measured - match.expected)
        bands_db = np.sort(change_db[self._features.spectrum])
        level_db = float(bands_db[-int(bands_db.size * _GROWING_SHARE) :].mean())
        impulses_db = float(np.sort(change_db[self._features.impulses])[-_GROWING_IMPULSES:].mean())
        return max(
            (level_db / MOST_GROWTH_DB, f"part of its spectrum has grown by {level_db:.0f} dB"),
            (impulses_db / _MOST_IMPULSE_GROWTH_DB, "it has become more impulsive"),
        )

    def _is_misled(self, measured: Floats, own: Match, nearest: Match) -> bool:
        """Say whether there is cause to doubt the class given, where another class is nearer."""
        gain_db = DB * (measured - nearest.expected)[self._features.level]
        is_adapted_to = self._matcher.reference.claim_radii[nearest.template] > 0
        return own.label != nearest.label and (
            own.excess_db > _LEEWAY * self._card.calibration.limit_db
            or nearest.snr_db <= _MISLEADING_SNR_DB
            or abs(gain_db) > _MISLEADING_GAIN_DB
            or (is_adapted_to and own.difference_db > _CLEARLY_NEARER * nearest.difference_db)
        )

    def _explained(self, check: Check, windows: Floats, measured: Floats, match: Match) -> Check:
        features, card, reference = self._features, self._card, self._matcher.reference
        spectrum, typical = measured[features.spectrum], match.expected[features.spectrum]
        has_one_class = len(card.classes) == 1
        # Against a single class, a change of level is part of what is to be shown.
        gain = 0.0 if has_one_class else np.median(spectrum - typical)
        if not check.is_known or has_one_class:
            weights = explanation.departure(spectrum, typical + gain, features=features)
            opening = f"{check.reason or 'It is like the training recordings.'} It departs most in"
        else:
            others = reference.means[0, reference.labels != match.label, features.spectrum]
            weights = explanation.support(
                self._probabilities,
                windows,
                match.label,
                features=features,
                others=others.mean(axis=0) + gain,
            )
            opening = "The strongest evidence lies in"
        bands = explanation.strongest(weights, explanation.regions(features) * card.rate_hz)
        per_hz = np.log(2 / card.rate_hz)
        return replace(
            check,
            reason=f"{opening} {explanation.where(bands)}.",
            bands=bands,
            spectra=Spectra(
                features.frequencies * card.rate_hz,
                DB * (spectrum + per_hz),
                DB * (typical + gain + per_hz),
                card.classes[match.label],
            ),
        )
