"""How far a recording's features lie from the templates of the training data."""

from dataclasses import dataclass

import numpy as np

from brinell.arrays import Floats
from brinell.model.features import of_white_noise
from brinell.model.reference import SNRS_DB, Reference

DB = 10 / np.log(10)
# Within this, a recording is taken to be of a specimen that the model was trained on.
CLOSE_DB = 3.5
# With one class, growth in a few bands counts too. Another load raises them by less than this.
MOST_GROWTH_DB = 12
# Added noise is the explanation of last resort: a class may well be flat by itself.
_NOISE_COST_DB = 0.4
# The parts of the mean difference: spectrum, modulation and impulses.
_SHARES = (1, 0.5, 0.3)
# For each unit of log speed beyond the slip, this much more difference is to be expected.
_GROWTH_WITH_SPEED, _SLIP = 0.75, 0.05
# Enough noise makes anything resemble anything, so a match must clearly beat white noise.
_MOST_OF_WHITE_NOISE = 0.6
# One that does not is refused if its template needed this much noise, or keeps no narrower limit.
_MOSTLY_NOISE_SNR_DB = 1
_LIMIT_SHARE_IN_NOISE = 0.7


@dataclass(frozen=True, eq=False)
class Match:
    """The variant of a template that is nearest to a recording, and the features it `expected`.

    `difference_db` is their mean difference, apart from gain. `excess_db` is what is left of it
    after allowing for the recording's shortness and for a far speed.
    """

    label: int
    template: int
    difference_db: float
    excess_db: float
    snr_db: float
    speed_ratio: float
    expected: Floats


class Matcher:
    """Compares a recording's mean features with every template, at every speed and noise level."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        features = self.features = reference.features
        ratios, means = zip(*reference.variants(), strict=True)
        self._ratios, self._means = np.concatenate(ratios), np.concatenate(means)
        self._noises = np.repeat(np.arange(len(ratios)), [len(each) for each in ratios])
        self._shapes = self.shape(self._means)
        self._weights = np.zeros(features.size, dtype=np.float32)
        parts = (features.spectrum, features.modulation, features.impulses)
        for part, share in zip(parts, _SHARES, strict=True):
            self._weights[part] = DB * share / (part.stop - part.start)
        self._chances_db = np.sqrt(reference.variances * 2 / np.pi) @ self._weights

    def shape(self, values: Floats) -> Floats:
        """Return features without their gain."""
        shape = values.astype(np.float32)
        shape[..., self.features.spectrum] -= shape[..., self.features.spectrum].mean(-1)[..., None]
        shape[..., self.features.level] = 0
        return shape

    def match(self, measured: Floats, *, windows: int, label: int | None = None) -> Match:
        """Return the nearest variant, of one class or of any, to the mean of so many `windows`."""
        reference = self.reference
        own = np.flatnonzero((reference.labels == label) | (label is None))
        differences = np.abs(self._shapes[:, own] - self.shape(measured)) @ self._weights
        costs = differences + _NOISE_COST_DB * (self._noises > 0)[:, None]
        row, column = divmod(int((costs * reference.strictness[own]).argmin()), own.size)
        noise, ratio, template = self._noises[row], float(self._ratios[row]), int(own[column])
        difference_db = float(differences[row, column])
        beyond_db = max(difference_db**2 - self._chances_db[noise] ** 2 / windows, 0) ** 0.5
        allowance = 1 + _GROWTH_WITH_SPEED * max(abs(np.log(ratio)) - _SLIP, 0)
        return Match(
            label=int(reference.labels[template]),
            template=template,
            difference_db=difference_db,
            excess_db=float(beyond_db / allowance * reference.strictness[template]),
            snr_db=SNRS_DB[noise],
            speed_ratio=ratio,
            expected=self._means[row, template],
        )

    def objection(self, measured: Floats, match: Match, limit_db: float) -> str:
        """Say why a recording is not what its `match` makes it, or return ""."""
        if match.excess_db > limit_db:
            return (
                f"its spectrum and envelope differ by {match.excess_db:.1f} dB on average, and "
                f"the limit is {limit_db:.1f} dB"
            )
        white = self.shape(of_white_noise(self.features))
        structure_db = np.abs(white - self.shape(measured)) @ self._weights
        if match.difference_db <= _MOST_OF_WHITE_NOISE * structure_db:
            return ""
        if match.snr_db <= _MOSTLY_NOISE_SNR_DB:
            return "it is mostly noise, with too little of that class's pattern in it"
        share = 1 if match.snr_db == np.inf else _LIMIT_SHARE_IN_NOISE
        if match.difference_db > share * limit_db:
            return "that class explains little more of it than white noise would"
        return ""
