"""Accuracy, recall and the area under the ROC curve, from the predictions of each fold."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from roughgpu.evaluation.folds import Fold
from roughgpu.evaluation.scores import Score
from roughgpu_kernels.runtime.threads import chunks
from roughgpu_kernels.table import HostArray

BATCH_SUPPORTS, BATCH_ROWS = 1 << 21, 1 << 16
KEPT_SUPPORTS = 1 << 25
"""If the test rows times the classes are more, the supports are worked out twice and not kept."""


class Predictions(NamedTuple):
    """What a classifier says of a fold's test rows, in the class numbers of its training rows."""

    classes: HostArray
    true_supports: HostArray | None = None
    """How much each row's true class is favoured, unless all rows are alike."""
    batches: Iterable[tuple[slice, HostArray]] = ()
    """Runs of rows, and how much each class is favoured, as (n_run, n_classes). Read them once."""
    n_rules: int | None = None

    @classmethod
    def in_batches(
        cls, fold: Fold, decide: Callable[[slice], tuple[HostArray, HostArray]]
    ) -> "Predictions":
        """``decide`` gives the classes and the supports of a run of the test rows."""
        n_rows, n_classes = len(fold.test_classes), len(fold.classes)
        runs = [slice(*run) for run in chunks(n_rows, min(BATCH_SUPPORTS // n_classes, BATCH_ROWS))]
        # A row of a class that no training row had gets any support, which is never read.
        truths = fold.classes.searchsorted(fold.test_classes).clip(max=n_classes - 1)
        classes, true_supports, kept = np.empty(n_rows, np.intp), np.empty(n_rows), []
        for run in runs:
            classes[run], supports = decide(run)
            true_supports[run] = supports[np.arange(len(supports)), truths[run]]
            if n_rows * n_classes <= KEPT_SUPPORTS:
                kept.append((run, supports))
        return cls(classes, true_supports, kept or ((run, decide(run)[1]) for run in runs))


class Tally(NamedTuple):
    """How a classifier did in one fold. The arrays have an entry for each class."""

    right: HostArray
    rows: HostArray
    areas: HostArray
    """The area under each class's ROC curve, or NaN if the fold tests none or only rows of it."""
    seconds: float
    n_rules: int | None


def tally(fold: Fold, predictions: Predictions, n_classes: int, seconds: float) -> Tally:
    classes, weights = fold.test_classes, fold.test_weights
    is_right = fold.classes[predictions.classes] == classes
    right, rows = (np.bincount(classes, w, n_classes) for w in (weights * is_right, weights))
    # A class that no training row had is favoured alike in all rows, which gives a half.
    areas = np.where((rows > 0) & (rows < rows.sum()), 0.5, np.nan)
    if predictions.true_supports is not None:
        by_class = np.argsort(classes, kind="stable")
        members = np.split(by_class, np.bincount(classes).cumsum())
        curves = {
            column: _Curve(predictions.true_supports[members[number]], weights[members[number]])
            for column, number in enumerate(fold.classes)
            if not np.isnan(areas[number])
        }
        for run, supports in predictions.batches:
            by_column = np.ascontiguousarray(supports.T)
            for column, curve in curves.items():
                curve.add(by_column[column], weights[run])
        areas[fold.classes[list(curves)]] = [curve.area(rows.sum()) for curve in curves.values()]
    return Tally(right, rows, areas, seconds, predictions.n_rules)


class _Curve:
    """Counts the pairs of a row of one class and any row, in which the first has more support."""

    def __init__(self, supports: HostArray, weights: HostArray) -> None:
        levels, places = np.unique(supports, return_inverse=True)
        self._levels, at_level = np.append(levels, np.inf), np.bincount(places, weights)
        self._ties = np.append(at_level, 0) / 2
        self._at_least = np.append(at_level[::-1].cumsum()[::-1], 0)
        self._wins = 0.0

    def add(self, supports: HostArray, weights: HostArray) -> None:
        places = self._levels.searchsorted(supports)
        ties = self._ties[places] * (self._levels[places] == supports)
        self._wins += ((self._at_least[places] - ties) * weights).sum()

    def area(self, n_rows: float) -> float:
        """The chance that a row of the class has more support than another. A tie counts a half."""
        n_members = self._at_least[0]  # among themselves, they win half of their pairs
        return float((self._wins - n_members**2 / 2) / (n_members * (n_rows - n_members)))


def score(tallies: Sequence[Tally], classes: Sequence[Any]) -> Score:
    """The score over all folds."""
    right, rows, areas = np.array([fold[:3] for fold in tallies]).transpose(1, 0, 2)
    tested = np.flatnonzero(rows.sum(axis=0)).tolist()
    recall = right.sum(axis=0)[tested] / rows.sum(axis=0)[tested]
    areas = areas[:, ~np.isnan(areas).all(axis=0)]
    n_rules = [fold.n_rules for fold in tallies if fold.n_rules is not None]
    return Score(
        accuracy=float(right.sum() / rows.sum()),
        balanced_accuracy=float(recall.mean()),
        by_fold=tuple((right.sum(axis=1) / rows.sum(axis=1)).tolist()),
        seconds=statistics.fmean(fold.seconds for fold in tallies),
        recall={classes[q]: part for q, part in zip(tested, recall.tolist(), strict=True)},
        auc=float(np.nanmean(areas, axis=0).mean()) if areas.size else None,
        n_rules=statistics.fmean(n_rules) if n_rules else None,
    )
