"""Accuracy, recall and the area under the ROC curve, from the predictions of each fold."""

import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from roughgpu.evaluation.folds import Fold
from roughgpu.evaluation.scores import Score
from roughgpu_kernels.table import HostArray


class Predictions(NamedTuple):
    """What a classifier says of a fold's test rows, in the class numbers of its training rows."""

    classes: HostArray
    supports: HostArray | None
    """How much each class is favoured, as (n_test_rows, n_classes), unless all rows are alike."""
    n_rules: int | None = None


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
    if predictions.supports is not None:
        for supports, number in zip(predictions.supports.T, fold.classes, strict=True):
            if not np.isnan(areas[number]):
                areas[number] = area_under_curve(supports, classes == number, weights)
    return Tally(right, rows, areas, seconds, predictions.n_rules)


def area_under_curve(supports: HostArray, is_member: HostArray, weights: HostArray) -> float:
    """The chance that a row of a class has more support than another row. A tie counts a half."""
    levels, places = np.unique(supports, return_inverse=True)
    members, others = (
        np.bincount(places, weights * side, len(levels)) for side in (is_member, ~is_member)
    )
    wins = (members * (others.cumsum() - others / 2)).sum()
    return float(wins / (members.sum() * others.sum()))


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
