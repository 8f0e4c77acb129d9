"""Fitting `orders`: a logistic regression on the evidence, and the training recordings' levels."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from brinell.arrays import Floats, Ints
from brinell.learn.examples import Fit, Progress
from brinell.learn.orders.export import order_graph
from brinell.model.card import Card
from brinell.model.order_features import NAMES, measure_orders
from brinell.model.orders import OrderClassifier, evidence_of
from brinell.recording import Recording

# Against a mean loss. It does not fall with the number of recordings, since those repeat a few
# specimens, and it keeps any one piece of evidence from giving odds of much over 100 to 1.
_RIDGE = 0.01
# The file keeps about this many training recordings at most, and every class keeps some.
_MOST_KEPT = 2000


def fit(recordings: Sequence[Recording], card: Card, progress: Progress) -> Fit:
    needs = ["rpm", "bearing"] if any(each.mountings() for each in recordings) else ["rpm"]
    rows = []
    for done, recording in enumerate(recordings, 1):
        rows.append(measure_orders(recording, unit=card.unit, needs=needs))
        progress(done / len(recordings))
    labels = np.array([card.classes.index(str(each.label)) for each in recordings])
    classifier = fit_classifier(np.array(rows), labels)
    details = {"features": list(NAMES), "needs": needs}
    return Fit(order_graph(classifier), len(rows), details, classifier.to_arrays())


def fit_classifier(features: Floats, labels: Ints) -> OrderClassifier:
    """Each class counts equally, however many recordings it has."""
    counts = np.bincount(labels)
    wanted, shares = np.eye(counts.size)[labels], 1 / (counts.size * counts[labels, None])
    x = np.column_stack([evidence_of(features), np.ones(len(labels))])
    ridge = np.append(np.full(x.shape[1] - 1, _RIDGE), 0)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(counts.size, -1)
        logs = log_softmax(x @ weights.T, axis=1)
        loss = (ridge * weights**2).sum() / 2 - (shares * wanted * logs).sum()
        return loss, (((np.exp(logs) - wanted) * shares).T @ x + ridge * weights).ravel()

    start = np.zeros(counts.size * x.shape[1])
    weights = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    weights = weights.reshape(counts.size, -1)
    step = -(-len(labels) // _MOST_KEPT)
    kept = np.concatenate([np.flatnonzero(labels == at)[::step] for at in range(counts.size)])
    return OrderClassifier(features[kept], labels[kept], weights[:, :-1], weights[:, -1])
