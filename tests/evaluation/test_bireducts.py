"""The classifier ``"bireducts"`` of ``evaluate`` is ``BireductClassifier``."""

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg


def rows(n_rows, n_values, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.choice([*"pqrs"[:n_values]], (n_rows, 4)), columns=[*"abcd"])
    X["e"] = rng.normal(size=n_rows)
    return X, np.where(rng.random(n_rows) < 0.2, 2, (X.a == "p") ^ (X.e > 0))


@pytest.mark.parametrize("names", ["abcde", "ea"])
def test_it_scores_as_the_estimator_does_also_on_unseen_words(names, monkeypatch):
    monkeypatch.setattr("roughgpu.evaluation.api.seed_of_trees", lambda _: 0)
    (X, y), (test_X, test_y), kept = rows(150, 3, 0), rows(300, 4, 1), sorted(names)
    table, test = rg.DecisionTable.from_frame(X.assign(y=y)), test_X.assign(y=test_y)
    result = rg.evaluate(table, {"some": [*names]}, classifiers="bireducts", test=test)
    expected = rg.BireductClassifier().fit(X[kept], y).score(test_X[kept], test_y)
    assert result["some"].scores["bireducts"].accuracy == pytest.approx(expected)
