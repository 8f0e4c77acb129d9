"""The methods that can be trained. A method's code is imported only when it is used."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import numpy as np

from brinell.errors import BrinellError, explaining_absent_libraries
from brinell.learn.examples import Examples, Fit, Progress
from brinell.model.card import Card
from brinell.recording import Recording

if TYPE_CHECKING:
    from brinell.learn.adaptation import Request, Revision
    from brinell.model.model import Model

_NETWORK_WINDOW = 2048
# Half a second holds five turns of a shaft at 600 rpm, which resolves its sidebands.
_LONGEST_WINDOW_S = 0.5
# Validation holds out a quarter of a class, which must still be a whole window.
_WINDOWS_A_CLASS = 4
# A recording that is this much shorter than the median, and than so many seconds, is a scrap.
_SCRAP_SHARE, _SCRAP_S = 1 / 8, 0.1


@dataclass(frozen=True)
class Method:
    """`fitter` and `adapter` name the modules that hold its `fit` and its `adapt`.

    `window` gives the samples in a window, from the rate in Hz and the most that would fit, and
    `window_fitter` names the function that fits such windows. A method of whole recordings has
    neither. `most_trials` is how many trial fits its validation on specimens can afford.
    """

    name: str
    fitter: str
    adapter: str
    window: Callable[[float, int], int] | None = None
    window_fitter: str | None = None
    most_trials: int = 4
    learns_one_class: bool = True

    @explaining_absent_libraries()
    def fit(self, recordings: Sequence[Recording], card: Card, progress: Progress) -> Fit:
        fitted: Fit = resolve_name(f"brinell.learn.{self.fitter}:fit")(recordings, card, progress)
        return fitted

    @explaining_absent_libraries()
    def fit_windows(
        self, examples: Examples, *, seed: int, progress: Progress | None = None
    ) -> Fit:
        if not self.window_fitter:
            raise BrinellError(
                f"The method {self.name!r} needs whole recordings with their speed, not windows. "
                "Use train, or choose another method."
            )
        function = resolve_name(f"brinell.learn.{self.fitter}:{self.window_fitter}")
        fitted: Fit = function(examples, seed=seed, progress=progress)
        return fitted

    def adapt(self, model: "Model", request: "Request") -> "Revision":
        function = resolve_name(f"brinell.learn.{self.adapter}:adapt")
        revision: Revision = function(model, request)
        return revision


def long_window(rate_hz: float, room: int) -> int:
    """Return the longest window that fits, of a size whose transform is quick.

    >>> [long_window(rate_hz, 10**6) for rate_hz in (2000, 12_000, 25_600, 200_000)]
    [768, 4096, 12288, 98304]
    """
    quick = [size << power for size in (256, 384) for power in range(9)]
    most = min(rate_hz * _LONGEST_WINDOW_S, room)
    return max((size for size in quick if size <= most), default=quick[0])


def room_in(recordings: Sequence[Recording], rate_hz: float) -> int:
    """Return the longest window that each recording holds once, and each class four times.

    A scrap of a recording does not shorten every window: it is refused later, by name.
    """
    longest_s = [recording.longest_stretch_s for recording in recordings]
    totals_s: defaultdict[str | None, float] = defaultdict(float)
    for each, duration_s in zip(recordings, longest_s, strict=True):
        totals_s[each.label] += duration_s
    room_s = min(*longest_s, min(totals_s.values()) / _WINDOWS_A_CLASS)
    return int(max(room_s, min(np.median(longest_s) * _SCRAP_SHARE, _SCRAP_S)) * rate_hz + 1e-6)


def _network(name: str, window_fitter: str) -> Method:
    def window(rate_hz: float, room: int) -> int:
        return _NETWORK_WINDOW

    modules = "networks.published", "networks.adapt"
    return Method(name, *modules, window, window_fitter, most_trials=1, learns_one_class=False)


TEMPLATES = Method("templates", "templates.fit", "templates.adapt", long_window, "fit_templates")
ORDERS = Method("orders", "orders.fit", "orders.adapt")
METHODS = (TEMPLATES, ORDERS, _network("wfk-cnn", "fit_wfk_cnn"), _network("scnn", "fit_scnn"))
DEFAULT_METHOD = TEMPLATES.name


def find_method(name: str) -> Method:
    for method in METHODS:
        if method.name == name.strip().casefold():
            return method
    choices = ", ".join(method.name for method in METHODS)
    raise BrinellError(f"Unknown method {name!r}. Choose one of: {choices}.")
