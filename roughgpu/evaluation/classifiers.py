"""The classifiers of an evaluation. Each learns from a fold's codes, and predicts its test rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from roughgpu.encoding.new_rows import NewRows
from roughgpu.evaluation.folds import Fold
from roughgpu.rules.api import induce_rules
from roughgpu.rules.voting import votes
from roughgpu.tables.row_selection import row_weights
from roughgpu.tables.validation import names_at
from roughgpu.utils import limits
from roughgpu_kernels.table import HostArray

TREES = 30


def predictions(classifier: str, fold: Fold, attributes: Sequence[int], seed: int) -> HostArray:
    """The class of each test row, as the whole table numbers them."""
    table, attributes = fold.training, list(attributes)
    classes, weights = table.encoded.classes[: table.n_rows], row_weights(table)
    if not attributes or len(fold.classes) == 1:
        return np.full(len(fold.test_classes), fold.classes[np.bincount(classes, weights).argmax()])
    if classifier == "rules":
        return fold.classes[_by_rules(fold, attributes)]
    sizes = [table.encoded.sizes[a] for a in attributes]
    training = table.encoded.codes[attributes, : table.n_rows].T
    test = fold.test_codes[attributes].T
    if classifier == "forest":  # each of up to two nodes a row holds a count for every class
        size = TREES * 2 * table.n_rows * len(fold.classes)
        limits.check("nodes times classes in a forest", size, limits.MAX_FOREST, "Use the tree.")
    if classifier == "svm":
        coder = OneHotEncoder(handle_unknown="ignore")
        training, test = coder.fit_transform(training), coder.transform(test)
    model = _model(classifier, sizes, seed).fit(training, classes, sample_weight=weights)
    return fold.classes[model.predict(test)]


def _model(classifier: str, sizes: list[int], seed: int) -> Any:
    return {
        "naive_bayes": CategoricalNB(min_categories=sizes),
        "tree": DecisionTreeClassifier(random_state=seed),
        "forest": RandomForestClassifier(TREES, random_state=seed),
        "svm": LinearSVC(dual=False),
    }[classifier]


def _by_rules(fold: Fold, attributes: list[int]) -> HostArray:
    table = fold.training
    rules = induce_rules(table, attributes=names_at(table, attributes))
    columns = {
        name: (np.arange(table.encoded.sizes[a]), fold.test_codes[a])
        for a, name in enumerate(table.attributes)
        if name in rules.schema.domains
    }
    rows = NewRows(len(fold.test_classes), columns, ())
    return votes(rules.schema, rules.rules, rows).winners
