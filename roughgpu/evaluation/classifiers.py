"""scikit-learn's classifiers, and the baselines. Each predicts a fold's test rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from roughgpu.evaluation.folds import Fold
from roughgpu.evaluation.metrics import Predictions
from roughgpu.tables.row_selection import row_weights
from roughgpu.utils import limits
from roughgpu_kernels.table import HostArray

TREES = 30


def by_majority(fold: Fold) -> Predictions:
    """The largest class of the training rows, or the first of several, for every test row."""
    table = fold.training
    sizes = np.bincount(table.encoded.classes[: table.n_rows], row_weights(table))
    return Predictions(np.full(len(fold.test_classes), sizes.argmax()), None)


def by_codes(classifier: str, fold: Fold, attributes: Sequence[int], seed: int) -> Predictions:
    table, attributes = fold.training, list(attributes)
    training = table.encoded.codes[attributes, : table.n_rows].T
    test = fold.test_codes[attributes].T
    if classifier == "svm":
        coder = OneHotEncoder(handle_unknown="ignore")
        model = _fitted(LinearSVC(dual=False), fold, coder.fit_transform(training))
        margins = model.decision_function(coder.transform(test))
        return _most_favoured(np.c_[-margins, margins] if margins.ndim == 1 else margins)
    if classifier == "naive_bayes":
        sizes = [table.encoded.sizes[a] for a in attributes]
        model = _fitted(CategoricalNB(min_categories=sizes), fold, training)
        # A value that is not in the domain has the next code, and favours no class.
        model.feature_log_prob_ = [np.pad(p, [(0, 0), (0, 1)]) for p in model.feature_log_prob_]
    elif classifier == "forest":  # each of up to two nodes a row holds a count for every class
        size = TREES * 2 * table.n_rows * len(fold.classes)
        limits.check("nodes times classes in a forest", size, limits.MAX_FOREST, "Use the tree.")
        model = _fitted(RandomForestClassifier(TREES, random_state=seed), fold, training)
    else:
        model = _fitted(DecisionTreeClassifier(random_state=seed), fold, training)
    return _most_favoured(model.predict_proba(test))


def by_raw_tree(fold: Fold, seed: int) -> Predictions:
    """The tree on all attributes, with the ranks of the raw numbers in place of learnt bins."""
    table = fold.training
    training = table.encoded.codes[:, : table.n_rows].astype(np.float32)
    test = fold.test_codes.astype(np.float32)
    for a, name in enumerate(table.attributes):
        if name in fold.training_cells.columns and table.domains[name].cuts is not None:
            numbers = fold.training_cells.numbers(name), fold.test_cells.numbers(name)
            training[a], test[a] = _ranks(*numbers)
    model = _fitted(DecisionTreeClassifier(random_state=seed), fold, training.T)
    return _most_favoured(model.predict_proba(test.T))


def _ranks(training: HostArray, test: HostArray) -> tuple[HostArray, HostArray]:
    """Positions among the training numbers, with missing cells last.

    A tree holds its numbers as float32, in which ranks stay apart where dates would not.
    """
    distinct, ranks = np.unique(training, return_inverse=True)
    known = distinct[~np.isnan(distinct)]
    return ranks, np.nan_to_num(np.interp(test, known, np.arange(len(known))), nan=len(known))


def _fitted(model: Any, fold: Fold, rows: Any) -> Any:
    table = fold.training
    return model.fit(rows, table.encoded.classes[: table.n_rows], sample_weight=row_weights(table))


def _most_favoured(supports: HostArray) -> Predictions:
    return Predictions(supports.argmax(axis=1), supports)
