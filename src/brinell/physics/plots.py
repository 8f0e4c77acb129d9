"""The small arrays from which a report draws the evidence."""

import numpy as np

from brinell.physics.evidence import EnvelopePlot, Plots
from brinell.physics.examination import Examination
from brinell.physics.spectra.blocks import plan_blocks
from brinell.recording import Recording
from brinell.signal.fourier import rfft
from brinell.signal.spectrum import power_of, taper

_MOST_POINTS = 4096
_MOST_BLOCKS = 64


def make_plots(recording: Recording, found: Examination, rows: list[int], named: int) -> Plots:
    """Return the spectrum, and the envelope spectra of the hypotheses in these `rows`.

    The first of them leads, and the first `named` are the damaged parts.
    """
    spectra, kept = found.combs.spectra, found.kept
    ratios = spectra.ratios
    leader = rows[0] if rows else int(kept.scores.argmax())
    totals = kept.band_totals[leader, :-1]
    scores = totals * (kept.scores[leader] / max(float(totals.max()), 1))
    damaged = {part: row for row in rows[:named][::-1] if (part := kept.hypotheses[row].part)}

    def envelope(band: int) -> EnvelopePlot:
        pooled = np.arange(0, ratios.shape[1], ratios.shape[1] // _MOST_POINTS + 1)
        heights = np.sqrt(np.maximum.reduceat(ratios[band], pooled))
        return EnvelopePlot(
            band_hz=spectra.band_hz(band), freqs_hz=pooled * spectra.step_hz, heights=heights
        )

    length, starts = plan_blocks(recording, 2 * _MOST_POINTS / recording.rate_hz / 1.5)
    starts = starts[:: len(starts) // _MOST_BLOCKS + 1]
    blocks = np.stack([recording.samples[start : start + length] for start in starts], dtype=float)
    window = taper(length, 0.5)
    power = power_of(rfft((blocks - blocks.mean(axis=1, keepdims=True)) * window))
    return Plots(
        spectrum_freqs_hz=np.fft.rfftfreq(length, 1 / recording.rate_hz),
        spectrum_rms=np.sqrt(2 * power.mean(axis=0)) / window.sum(),
        band_scores=tuple(
            (spectra.band_hz(band), float(score)) for band, score in enumerate(scores)
        ),
        envelope=envelope(int(kept.deepest[leader])),
        envelopes={part: envelope(int(kept.deepest[row])) for part, row in damaged.items()},
    )
