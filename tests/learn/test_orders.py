import json
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from sklearn.linear_model import LogisticRegression

import brinell
from brinell import BrinellError, Model
from brinell.learn.orders.fit import fit_classifier
from brinell.model.order_features import NAMES
from brinell.model.orders import OrderClassifier, evidence_of

FAULTS = ("healthy", "outer", "inner")


def rig(faults=FAULTS, seed=0, **settings):
    settings = {"rate_hz": 12_000, "duration_s": 2} | settings
    return [brinell.simulate(fault, seed=seed, **settings) for fault in faults]


@pytest.fixture(scope="module")
def model():
    return Model(brinell.train(rig() + rig(seed=1), method="orders").content)


def test_it_carries_over_to_another_machine_speed_bearing_and_rate(model):
    other = rig(
        rpm=2900, bearing=brinell.Bearing(3.05, 4.95, 1.99, 0.381), machine_seed=7, rate_hz=20_000
    )
    said = [model.judge(replace(each, samples=50 * each.samples, unit="V")) for each in other]
    assert tuple(each.verdict for each in said) == FAULTS
    assert max(each.confidence for each in said) <= 0.8
    assert "outer race" in said[1].reason


def test_a_part_that_it_never_saw_damaged_is_unknown(model):
    (ball,) = rig(["ball"])
    prediction = model.judge(ball)
    assert (prediction.verdict, prediction.confidence) == ("unknown", 0)
    assert prediction.novelty > 1
    assert "rolling element" in prediction.reason


def test_shaft_faults_are_told_by_their_levels_with_no_bearing():
    def rotors(seed, **settings):
        return [
            replace(rig(["healthy"], seed, unbalance=size, **settings)[0], bearing=None, label=name)
            for name, size in (("smooth", 1), ("unbalance", 10))
        ]

    model = brinell.train(rotors(0), method="orders")
    assert model.card.details["needs"] == ["rpm"]
    assert brinell.evaluate(model, rotors(1, rpm=1300)).recording_accuracy == 1


def test_a_diagnosis_analyses_once_and_predicts_what_evaluate_does(model, monkeypatch):
    (outer,) = rig(["outer"], seed=7)
    (expected,) = brinell.evaluate(model, [outer]).predictions
    monkeypatch.delattr("brinell.model.order_features.analyse")
    found = brinell.diagnose(outer, model=model).prediction
    assert (found.confidence, found.novelty) == (expected.confidence, expected.novelty)


def test_a_missing_fact_is_named(model):
    with pytest.raises(BrinellError, match="speed and the bearing") as refusal:
        model.judge(replace(rig()[0], rpm=None, bearing=None))
    assert refusal.value.needs == ("rpm", "bearing")


def test_bare_onnx_runtime_takes_the_feature_table_and_agrees_with_numpy(model):
    session = onnxruntime.InferenceSession(model.content)
    card = json.loads(session.get_modelmeta().custom_metadata_map["brinell.card"])
    rows = [brinell.features(each) for each in rig(seed=5)]
    table = np.float32([[row[name] for name in card["details"]["features"]] for row in rows])
    (found,) = session.run(["probabilities"], {card["takes"]: table})
    assert tuple(card["classes"][at] for at in found.argmax(axis=1)) == FAULTS
    expected = OrderClassifier.from_arrays(model.arrays).probabilities(table.astype(float))
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [5, 10, 25])
    features = rng.uniform(0.1, 1, (40, len(NAMES))) + np.eye(3, len(NAMES))[labels]
    oracle = LogisticRegression(C=1 / (0.01 * 40), class_weight="balanced", tol=1e-9)
    oracle.fit(evidence_of(features), labels)
    np.testing.assert_allclose(fit_classifier(features, labels).weights, oracle.coef_, atol=5e-3)


def test_adapt_learns_from_labels_alone(model):
    shown = rig(seed=3, machine_seed=4)
    assert not brinell.adapt(model, [replace(each, label=None) for each in shown]).changed
    adapted = brinell.adapt(model, shown).model
    fresh = rig(seed=4, machine_seed=4)[1]
    assert adapted.judge(fresh).verdict == "outer"
    assert adapted.judge(fresh).confidence > model.judge(fresh).confidence


def test_trained_on_cwru_it_names_the_parts_of_two_other_rigs(data):
    rows = brinell.load(data / "known_faults.csv", stop_s=4)
    model = brinell.train(
        (x for x in rows if x.specimen.startswith("de_") and x.condition == "1hp"), method="orders"
    )
    others = [each for each in rows if each.specimen.startswith(("mfpt", "mfs"))]
    assert np.mean([model.judge(each).verdict == each.label for each in others]) >= 0.9
