"""The typical features of each class, which every model file keeps, whatever its method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from brinell.arrays import Floats, Ints
from brinell.model.container import Arrays
from brinell.model.features import Features

# Templates are kept as recorded, and under white noise at each of these signal-to-noise ratios.
SNRS_DB = (np.inf, 20, 12, 6, 1, -3, -7, -11)
NEAR_SPEEDS = np.exp(np.linspace(-0.05, 0.05, 9))
_FAR_SPEEDS = np.exp(np.outer([-1, 1], np.arange(0.09, 0.9, 0.04))).ravel()
# Trying far speeds under every noise would make models three times as large.
_SNRS_AT_FAR_SPEEDS_DB = (np.inf, 12)
_BY_TEMPLATE = ("labels", "is_local", "claim_radii", "strictness")


@dataclass(frozen=True, eq=False)
class Reference:
    """A template is the mean of a class's recording, or of several that are alike.

    `means` is `(SNRS_DB, templates, features)`, and `variances` is that of single windows about
    their template, `(SNRS_DB, features)`. The other arrays have a value for each template:

    - `labels`: its class number.
    - `is_local`: it comes from a setting in which other classes were not seen. It would draw them
      all to itself, so it does not compete with the other templates.
    - `claim_radii`: a local template takes the windows within this mean square, in `variances`.
    - `strictness`: how many times a recording's difference from it counts towards novelty.
    """

    features: Features
    means: Floats
    variances: Floats
    labels: Ints
    is_local: NDArray[np.bool_]
    claim_radii: Floats
    strictness: Floats

    @classmethod
    def trained(cls, features: Features, means: Floats, variances: Floats, labels: Ints) -> Self:
        zeros = np.zeros(labels.size)
        return cls(features, means, variances, labels, zeros.astype(bool), zeros, zeros + 1)

    def variants(self) -> Iterator[tuple[Floats, Floats]]:
        """For each of `SNRS_DB`, yield speed ratios and `(ratios, templates, features)` means."""
        for snr_db, means in zip(SNRS_DB, self.means, strict=True):
            far = _FAR_SPEEDS if snr_db in _SNRS_AT_FAR_SPEEDS_DB else []
            ratios = np.concatenate([NEAR_SPEEDS, far])
            yield ratios, self.features.at_speeds(means, ratios)

    def select(self, chosen: NDArray[np.bool_]) -> Self:
        """Return the reference with only some of its templates."""
        each = {name: getattr(self, name)[chosen] for name in _BY_TEMPLATE}
        return replace(self, means=self.means[:, chosen], **each)

    def extended(self, other: Self) -> Self:
        """Return the reference with the templates of `other` too."""
        each: dict[str, Any] = {
            x: np.concatenate([getattr(self, x), getattr(other, x)]) for x in _BY_TEMPLATE
        }
        return replace(self, means=np.concatenate([self.means, other.means], axis=1), **each)

    def shifted(self, shift: Floats) -> Self:
        """Return the reference for a sensor that adds `shift` to the spectrum and the level."""
        bands, gain = self.features.spectrum, shift[self.features.level]
        # Added noise stays white, and follows the level.
        own = np.exp(np.minimum(self.means[0] - self.means, 0))[..., bands]
        means = self.means.copy()
        means[..., bands] += np.log(own * np.exp(shift[bands]) + (1 - own) * np.exp(gain))
        means[..., self.features.level] += gain
        return replace(self, means=means)

    def to_arrays(self, name: str = "reference") -> Arrays:
        return {
            f"{name}.features": np.array([self.features.window, self.features.hop]),
            f"{name}.means": self.means.astype(np.float32),
            f"{name}.variances": self.variances.astype(np.float32),
        } | {f"{name}.{each}": getattr(self, each) for each in _BY_TEMPLATE}

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str = "reference") -> Self:
        features = Features(*arrays[f"{name}.features"].tolist())
        stored = (arrays[f"{name}.{each}"] for each in ("means", "variances", *_BY_TEMPLATE))
        return cls(features, *stored)
