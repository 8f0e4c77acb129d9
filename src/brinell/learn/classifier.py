"""Any of brinell's methods as a scikit-learn classifier over arrays of windows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brinell.arrays import Floats
from brinell.errors import require_extra
from brinell.learn.examples import Examples
from brinell.learn.methods import DEFAULT_METHOD, find_method
from brinell.model.runtime import Runtime

require_extra("papers", "sklearn", feature="WindowClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class WindowClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify the rows of an `(n, window)` array of samples.

    Windows of one recording resemble each other: score with `GroupKFold`, grouped by recording.
    """

    def __init__(self, method: str = DEFAULT_METHOD, *, seed: int = 0) -> None:
        self.method = method
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        windows, targets = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        examples = Examples(windows, labels, origins=labels)
        fitted = find_method(self.method).fit_windows(examples, seed=self.seed)
        self.runtime_ = Runtime.of(fitted.graph)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        windows = validate_data(self, X, dtype=np.float32, reset=False)
        return self.runtime_.run(windows, "probabilities")[0]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
