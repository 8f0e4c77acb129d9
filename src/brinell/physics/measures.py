"""What the spectra show of each hypothesis: its lines, how sure they are and how deep."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brinell.arrays import Bools, Floats, Ints
from brinell.physics.evidence import Peak
from brinell.physics.hypotheses import Hypothesis, made_by
from brinell.physics.spectra.combs import (
    FEWEST_REPEATS,
    HARMONICS,
    WEIGHTS_OF_TONES,
    Combs,
    surprise,
)
from brinell.physics.spectra.envelopes import PADDING

# Each line of a pattern, as its harmonic and its sideband.
PATTERN = np.array(
    [(harmonic, 0) for harmonic in range(1, HARMONICS + 1)]
    + [(harmonic, side) for harmonic in (1, 2) for side in (-2, -1, 1, 2)]
).T
_IS_HARMONIC = PATTERN[1] == 0
_SEARCHES = 6  # the patterns that share one false-alarm probability
_TRIALS_PER_RATE = 0.6  # the rates that are tried lie closer than independent ones would
_HUMP = 0.015  # half the width of a ball's line, when its spin wanders
_CLOSEST_SIDEBAND_BINS = 1.5
# A band's excess is how far its lines rise over noise. The deepest band is chosen among those with
# this share of the surest one's, and is shown if its excess is this many times the noise.
FAIR_SHARE, _ABOVE_NOISE = 0.3, 4
# The band with tones is shown only where it has this many times the excess of any other.
_ONLY_IN_TONES = 10


@dataclass(frozen=True, eq=False)
class Measures:
    """Arrays with a row for each hypothesis.

    `scores` is −log10 of the chance that noise fits as well. `band_totals` holds the gamma sum of
    the harmonics in each band, `bands` the band where it is highest and `deepest` the one that
    shows them most purely. `ratios` is the power of each line of `PATTERN` over the floor.
    """

    hypotheses: Sequence[Hypothesis]
    scores: Floats
    band_totals: Floats
    bands: Ints
    deepest: Ints
    ratios: Floats
    depths: Floats
    plain_depths: Floats

    def only(self, rows: Ints) -> "Measures":
        arrays = (values[rows] for values in list(vars(self).values())[1:])
        return Measures([self.hypotheses[row] for row in rows.tolist()], *arrays)

    def peaks(self, row: int, *, above: float, sidebands: bool) -> tuple[Peak, ...]:
        """Return a hypothesis' harmonics, or its sidebands, that stand out."""
        rate_hz, spacing_hz = self.hypotheses[row].rate_hz, self.hypotheses[row].spacing_hz
        return tuple(
            Peak(harmonic * rate_hz + side * spacing_hz, ratio**0.5, harmonic, side)
            for harmonic, side, ratio in zip(
                *PATTERN.tolist(), self.ratios[row].tolist(), strict=True
            )
            if ratio > above and bool(side) == sidebands
        )


def measure(
    combs: Combs, hypotheses: Sequence[Hypothesis], *, besides: Sequence[Hypothesis] = ()
) -> Measures:
    """Test each hypothesis' harmonics, alone and with their sidebands, in every band.

    The lines that the sources `besides` would make are left out.
    """
    spectra, rows = combs.spectra, np.arange(len(hypotheses))
    rates_hz, spacings_hz, views, trials = np.array(
        [(one.rate_hz, one.spacing_hz, one.view, one.trials) for one in hypotheses]
    ).T
    lines_hz = rates_hz[:, None] * PATTERN[0] + spacings_hz[:, None] * PATTERN[1]
    has_sidebands = spacings_hz * spectra.block_s > _CLOSEST_SIDEBAND_BINS
    is_seen = (lines_hz <= combs.top_hz) & (_IS_HARMONIC | has_sidebands[:, None])
    if besides:
        is_seen &= ~made_by(lines_hz.ravel(), besides, spectra.step_hz).any(axis=1).reshape(
            is_seen.shape
        )
    places = combs.places(lines_hz)
    # As (hypothesis, line, band).
    ratios = combs.ratios[views.astype(np.intp)[:, None], :, places] * is_seen[..., None]
    gammas = combs.gamma(ratios)
    gammas[..., -1] *= WEIGHTS_OF_TONES[views.astype(np.intp), None]
    totals = gammas[:, :HARMONICS].sum(axis=1)
    counts = combs.averages * is_seen[:, :HARMONICS].sum(axis=1)
    hump_scores, hump_depths = np.zeros((2, rows.size)) if besides else _humps(combs, hypotheses)
    scores = np.maximum.reduce(
        [
            surprise(totals.max(axis=1), counts),
            surprise(gammas.sum(axis=1).max(axis=1), combs.averages * is_seen.sum(axis=1)),
            hump_scores,
        ]
    )
    tried = (
        _SEARCHES * totals.shape[1] * np.maximum(_TRIALS_PER_RATE * trials, 1) * (1 + has_sidebands)
    )
    scores = np.maximum(scores - np.log10(tried), 0) * (
        rates_hz * spectra.block_s >= FEWEST_REPEATS
    )

    power = spectra.envelopes.T[places[:, :HARMONICS]]
    heights = ratios[:, :HARMONICS]
    depths = np.sqrt(
        (
            power
            * np.maximum(1 - 1 / np.maximum(heights, 1), 0)
            * heights
            / np.maximum(spectra.ratios.T[places[:, :HARMONICS]], 1e-6)
        ).sum(axis=1)
    )
    bands = totals[:, :-1].argmax(axis=1)
    excess = totals - counts[:, None]
    deepest = (depths * (excess >= FAIR_SHARE * excess[rows, bands, None]))[:, :-1].argmax(axis=1)
    # Where noise no longer matters, the band that shows the impacts most purely is the one to show.
    shown = np.where(excess[rows, deepest] > _ABOVE_NOISE * counts, deepest, bands)
    is_tonal = excess[:, -1] > _ONLY_IN_TONES * np.maximum(excess[rows, bands], counts)
    shown[is_tonal] = totals.shape[1] - 1
    return Measures(
        hypotheses,
        scores,
        totals,
        bands,
        shown,
        ratios[rows, :, shown],
        np.maximum(depths[rows, shown], hump_depths),
        np.maximum(depths[:, -2], WEIGHTS_OF_TONES[1] * depths[:, -1]),
    )


def _humps(combs: Combs, hypotheses: Sequence[Hypothesis]) -> Floats:
    """Return the score and the depth of a ball's lines as humps, which a wandering axis makes."""
    found = np.zeros((2, len(hypotheses)))
    is_ball: Bools = np.array([one.kind == "ball" for one in hypotheses])
    if not is_ball.any():
        return found
    lines_hz = np.outer([one.rate_hz for one in hypotheses if one.kind == "ball"], [1, 2, 3])
    low, high = (combs.places(lines_hz * (1 + side * _HUMP))[..., None] for side in (-1, 1))
    capped = np.minimum(combs.ratios[0, :-1, : high.max() + 2], combs.hump_ratio)
    edges = np.minimum(np.concatenate([low, high + 1], axis=-1).ravel(), capped.shape[1] - 1)
    sums = np.add.reduceat(capped, edges, axis=1)[:, ::2]
    means = sums.T.reshape(*lines_hz.shape, -1) / (high - low + 1)
    # In a wide line the floor's error is shared by all bins, and does not average out.
    counts = 1 / (PADDING / (high - low + 2) + 1 / combs.floor_bins)
    totals = (counts * combs.gamma(means)).sum(axis=1)
    powers = (
        np.maximum(means - 1, 0)
        * combs.spectra.floor[:-1].T[combs.places(lines_hz)]
        * (high - low + 1)
        / PADDING
    )
    found[0, is_ball] = surprise(totals.max(axis=1), combs.averages * counts.sum(axis=(1, 2)))
    found[1, is_ball] = np.sqrt(powers.sum(axis=1)[np.arange(len(totals)), totals.argmax(axis=1)])
    return found
