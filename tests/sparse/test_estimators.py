"""The estimators take sparse matrices, and the transformers hand them back."""

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from tests.sparse.conftest import random_cells

sparse = pytest.importorskip("scipy.sparse")
pytest.importorskip("sklearn")


@pytest.mark.parametrize("kind", ["floats", "gaps"])
@pytest.mark.parametrize("name", ["ReductSelector", "RankSelector", "Discretizer"])
def test_a_transformer_gives_the_dense_result_as_a_sparse_one(name, kind):
    (X, y), (new, _) = random_cells(0, kind), random_cells(1, kind)
    expected = getattr(rg, name)().fit(X, y).transform(new)
    for form in sparse.csr_matrix, sparse.csc_array:
        result = getattr(rg, name)().fit(form(X), y).transform(form(new))
        assert type(result) is form
        np.testing.assert_array_equal(result.toarray(), expected)


@pytest.mark.parametrize("options", [{}, {"reduct": True}, {"method": "lem2"}])
def test_rules_predict_alike(options):
    (X, y), (new, _) = random_cells(0, "gaps"), random_cells(1, "gaps")
    ours, theirs = (rg.RuleClassifier(**options).fit(rows, y) for rows in (sparse.coo_array(X), X))
    assert ours.rules_.to_text() == theirs.rules_.to_text()
    assert (ours.predict_proba(sparse.lil_matrix(new)) == theirs.predict_proba(new)).all()


@pytest.mark.parametrize("name", ["RuleClassifier", "BireductClassifier"])
def test_a_classifier_that_was_fitted_to_a_frame_takes_a_sparse_matrix(name):
    X, y = random_cells(0, "floats")
    frame = pd.DataFrame(X).add_prefix("word")
    classifier = getattr(rg, name)().fit(frame, y)
    with pytest.warns(UserWarning, match="feature names"):
        probabilities = classifier.predict_proba(sparse.csr_array(X))
    assert (probabilities == classifier.predict_proba(frame)).all()


@pytest.mark.parametrize("kind", ["flags", "gaps"])
def test_fractional_weights_choose_the_same_rows(kind):
    X, y = random_cells(1, kind, rows=600)
    weights = np.array([0.3, 0.9, 1.4, 0.5, 0.1])[y]
    ours, theirs = (
        rg.ReductSelector("significant").fit(rows, y, weights).reduct_
        for rows in (sparse.csr_array(X), X)
    )
    assert ours.evidence == theirs.evidence != ()


def test_one_hot_columns_are_selected_in_a_pipeline():
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    X = np.random.default_rng(0).choice([*"abcd"], (400, 5))
    y = (X[:, 1] == "a") | (X[:, 3] == "c")
    pipeline = make_pipeline(OneHotEncoder(), rg.ReductSelector(), LogisticRegression()).fit(X, y)
    assert [*pipeline[:2].get_feature_names_out()] == ["x1_a", "x3_c"]
    assert pipeline.score(X, y) == 1
