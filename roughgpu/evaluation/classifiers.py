"""scikit-learn's classifiers, bireducts and baselines. Each predicts a fold's test rows."""

import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from roughgpu.backends.choice import cpu_threads
from roughgpu.backends.config import get_config
from roughgpu.encoding.new_rows import NewRows
from roughgpu.evaluation.folds import Fold
from roughgpu.evaluation.metrics import Predictions
from roughgpu.evaluation.room import TREES
from roughgpu.reducts.bireducts.api import EPSILON, draw
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import row_weights
from roughgpu_kernels.table import HostArray

N_BIREDUCTS = 100
QUICK_FOREST = 100_000
"""A forest on so many cells is grown in a second or two."""


def by_majority(fold: Fold) -> Predictions:
    """The largest class of the training rows, or the first of several, for every test row."""
    table = fold.training
    sizes = np.bincount(table.encoded.classes[: table.n_rows], row_weights(table))
    return Predictions(np.full(len(fold.test_classes), sizes.argmax()))


def by_codes(classifier: str, fold: Fold, attributes: Sequence[int], seed: int) -> Predictions:
    table, attributes = fold.training, list(attributes)
    test = fold.test_codes[attributes].T
    if classifier == "naive_bayes":
        return _most_favoured(fold, _naive_bayes(table, attributes).predict_proba, test)
    if classifier == "bireducts":
        return _most_favoured(fold, _bireducts(table, attributes, seed), test)
    training = table.encoded.codes[attributes, : table.n_rows].T
    if classifier == "svm":
        return _most_favoured(fold, _svm(fold, training), test)
    if classifier == "forest":
        return _most_favoured(fold, _forest(fold, training, seed).predict_proba, test)
    model = _fitted(DecisionTreeClassifier(random_state=seed), fold, training)
    return _most_favoured(fold, model.predict_proba, test)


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
    return _most_favoured(fold, model.predict_proba, test.T)


def _ranks(training: HostArray, test: HostArray) -> tuple[HostArray, HostArray]:
    """Positions among the training numbers, with missing cells last.

    A tree holds its numbers as float32, in which ranks stay apart where dates would not.
    """
    distinct, ranks = np.unique(training, return_inverse=True)
    known = distinct[~np.isnan(distinct)]
    return ranks, np.nan_to_num(np.interp(test, known, np.arange(len(known))), nan=len(known))


def _naive_bayes(table: DecisionTable, attributes: Sequence[int]) -> CategoricalNB:
    """The model that ``fit`` gives, which would take time and memory for rows times classes."""
    encoded, weights = table.encoded, row_weights(table)
    classes, n_classes = encoded.classes[: table.n_rows].astype(np.intp), len(table.classes)
    model, class_sizes = CategoricalNB(), np.bincount(classes, weights, n_classes).astype(float)
    model.classes_, model.n_features_in_ = np.arange(n_classes), len(attributes)
    model.class_count_ = class_sizes
    model.class_log_prior_ = np.log(class_sizes) - np.log(class_sizes.sum())
    model.feature_log_prob_ = []
    for a in attributes:
        keys = classes * encoded.sizes[a] + encoded.codes[a, : table.n_rows]
        counts = np.bincount(keys, weights, n_classes * encoded.sizes[a]).reshape(n_classes, -1)
        counts = counts + model.alpha
        logs = np.log(counts) - np.log(counts.sum(axis=1, keepdims=True))
        # A value that is not in the domain has the next code, and favours no class.
        model.feature_log_prob_.append(np.asfortranarray(np.pad(logs, [(0, 0), (0, 1)])))
    return model


def _bireducts(
    table: DecisionTable, attributes: Sequence[int], seed: int
) -> Callable[[HostArray], HostArray]:
    """A function from rows to their probabilities, by the vote of ``BireductClassifier``."""
    from roughgpu.reducts.bireducts.voting import voters  # which imports Numba

    names, config = [table.attributes[a] for a in attributes], get_config()
    kept, threads = table.select(names), cpu_threads(config)
    _, distinct, members = draw(kept, N_BIREDUCTS, seed, EPSILON, None, config)
    ensemble = voters(distinct, kept.attributes, members.chosen, threads)
    lookups = [_lookup(table.domains[name].values, kept.domains[name].values) for name in names]

    def probabilities(rows: HostArray) -> HostArray:
        columns = dict(zip(names, zip(lookups, rows.T, strict=True), strict=True))
        return ensemble.probabilities(NewRows(len(rows), columns, ()), threads)

    return probabilities


def _lookup(values: Sequence[Any], known: Sequence[Any]) -> HostArray:
    """Each value's position among the known ones or else -1, and then -1 for an unseen value."""
    positions = {value: position for position, value in enumerate(known)}
    return np.array([*(positions.get(value, -1) for value in values), -1])


def _svm(fold: Fold, training: HostArray) -> Callable[[HostArray], HostArray]:
    """A function from rows to the margin of each class."""
    coder = OneHotEncoder(handle_unknown="ignore")
    model = _fitted(LinearSVC(dual=False), fold, _interruptibly(coder.fit_transform, training))

    def margins(rows: HostArray) -> HostArray:
        result = model.decision_function(coder.transform(rows))
        return np.column_stack([-result, result] if result.ndim == 1 else [result])

    return margins


def _forest(fold: Fold, training: HostArray, seed: int) -> RandomForestClassifier:
    """On a large table it is grown tree by tree, so that no more are begun after a Ctrl-C."""
    model, rows = RandomForestClassifier(random_state=seed, warm_start=True), training.astype("f4")
    for n_trees in range(1 if rows.size > QUICK_FOREST else TREES, TREES + 1):
        _fitted(model.set_params(n_estimators=n_trees), fold, rows)
    return model


def _fitted(model: Any, fold: Fold, rows: Any) -> Any:
    table = fold.training
    classes = table.encoded.classes[: table.n_rows]
    return _interruptibly(model.fit, rows, classes, row_weights(table))


def _interruptibly(work: Callable[..., Any], *arguments: Any) -> Any:
    """Wait for work on another thread, since scikit-learn's compiled loops ignore Ctrl-C."""
    outcomes: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def run() -> None:
        try:
            outcomes.put(work(*arguments))
        except BaseException as error:
            outcomes.put(error)

    threading.Thread(target=run, name="roughgpu-fit", daemon=True).start()
    while True:
        with suppress(queue.Empty):  # without a timeout, Windows would not deliver the signal
            outcome = outcomes.get(timeout=0.1)
            break
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _most_favoured(
    fold: Fold, supports_of: Callable[[HostArray], HostArray], test: HostArray
) -> Predictions:
    def decide(rows: slice) -> tuple[HostArray, HostArray]:
        supports = supports_of(test[rows])
        return supports.argmax(axis=1), supports

    return Predictions.in_batches(fold, decide)
