"""``evaluate``: cross-validation in which binning and selection see only the training rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from roughgpu.backends.config import BackendName, config_context
from roughgpu.columns.options import names
from roughgpu.errors import check_choice, check_integer
from roughgpu.evaluation.fidelity import fidelity as measure_fidelity
from roughgpu.evaluation.fidelity import work_of
from roughgpu.evaluation.folds import Fold, Folds
from roughgpu.evaluation.results import Evaluation, Score, Selection
from roughgpu.evaluation.selections import EVERYTHING, Choice, selectors
from roughgpu.reducts.methods import DEFAULT_METHOD
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.tables.validation import check_has_decision, check_rng
from roughgpu.utils import limits, progress
from roughgpu_kernels.table import HostArray

R = TypeVar("R")
CLASSIFIERS = ("naive_bayes", "tree", "forest", "svm", "rules")
DEFAULT_CLASSIFIERS = CLASSIFIERS[:2]
QUICK_FIDELITY = 500_000_000
"""By default, fidelity is measured if it takes at most this much work."""


def evaluate(
    table: DecisionTable,
    method: Any = DEFAULT_METHOD,
    *,
    classifiers: str | Iterable[str] = DEFAULT_CLASSIFIERS,
    folds: int = 5,
    split_weights: bool = False,
    rng: Any = 0,
    fidelity: bool | None = None,
    backend: BackendName | None = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate classifiers with all attributes, and with those that each method keeps.

    Bins are cut and attributes are chosen anew on each fold's training rows, so the test rows have
    no say in either.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    method : str, list of str or dict, default "auto"
        A method of :func:`reduce` or :func:`rank_attributes`, or a list of them. A dict gives
        options by label, as ``{"few": {"method": "entropy", "tolerance": 0.05}}``.
    classifiers : str or list of str, default ("naive_bayes", "tree")
        Any of ``"naive_bayes"``, ``"tree"``, ``"forest"``, ``"svm"`` and ``"rules"``.
    folds : int, default 5
        The number of folds, which are stratified by class.
    split_weights : bool, default False
        Whether to spread a row of weight 3 over the folds as three rows. That is right only for a
        table of counts. By default, one fold tests a row with all its weight.
    rng : int or numpy.random.Generator, default 0
        The seed of the folds and the trees.
    fidelity : bool, optional
        Whether to measure :func:`fidelity`. By default, it is measured if that is quick.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.
    **options
        Options such as ``level``, ``max_attributes``, ``tolerance`` or ``neighbours``, each for the
        methods that take it. ``n_attributes`` is how many attributes to take from a ranking; by
        default, as many as the exact reduct of ``"resemblance"`` has.

    Returns
    -------
    Evaluation
        For all attributes and for each method, what was kept and each classifier's accuracy.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 5
    >>> table = rg.DecisionTable.from_arrays(X, ["no", "yes"] * 10)
    >>> selection = rg.evaluate(table, classifiers="tree").selections["auto"]
    >>> selection.method_taken, selection.attributes, selection.scores["tree"].accuracy
    ('resemblance', ('x1',), 1.0)
    """
    from roughgpu.evaluation.classifiers import predictions

    decision, chosen = check_has_decision(table, "evaluate"), selectors(method, options)
    classifiers, rng = list(dict.fromkeys(names(classifiers))), check_rng(rng)
    for name in classifiers:
        check_choice("classifier", name, CLASSIFIERS)
    n_folds = check_integer("folds", folds, 2, limits.MAX_FOLDS)

    with config_context(backend=backend):
        parts, seed = Folds(table, n_folds, rng, split_weights), int(rng.integers(2**31))
        of_all_rows = {label: select(table) for label, select in chosen.items()}
        kept: dict[str, list[tuple[Choice, float]]] = defaultdict(list)
        tallies = defaultdict(list)
        for number, fold in enumerate(parts):
            with progress.within(f"Fold {number + 1} of {n_folds}"):
                for label, select in chosen.items():
                    selected, seconds = _timed(partial(select, fold.training))
                    kept[label].append((selected, seconds))
                    attributes = sorted(positions_of(table, selected.attributes))
                    for name in classifiers:
                        progress.report(f"{name} on {label}")
                        labels, seconds = _timed(partial(predictions, name, fold, attributes, seed))
                        tally = _tally(fold, labels, len(table.classes))
                        tallies[label, name].append((tally, seconds))

        notes = parts.notes
        is_measured = work_of(table) <= QUICK_FIDELITY if fidelity is None else fidelity
        if fidelity is None and not is_measured:
            notes.append(
                "Fidelity compares every two rows. To measure it, pass fidelity=True (--fidelity)."
            )
        selections = {}
        for label, (in_table, taken) in of_all_rows.items():
            choices, times = zip(*kept[label], strict=True)
            by_fold, taken_by_fold = zip(*choices, strict=True)
            if n_empty := by_fold.count(()):
                notes.append(
                    f"{label!r} kept no attribute in {n_empty:,} of the {n_folds:,} folds. There, "
                    "each classifier predicts the largest class."
                )
            scores = {name: _score(tallies[label, name]) for name in classifiers}
            is_compared = is_measured and label != EVERYTHING
            figures = measure_fidelity(table, in_table) if is_compared else None
            methods, seconds = (chosen[label].method, taken, taken_by_fold), sum(times) / n_folds
            selections[label] = Selection(in_table, by_fold, seconds, scores, figures, *methods)
    return Evaluation(
        selections, decision, table.total_weight, n_folds, tuple(notes), parts.splits_rows
    )


def _timed(work: Callable[[], R]) -> tuple[R, float]:
    start = perf_counter()
    return work(), perf_counter() - start


def _tally(fold: Fold, predicted: HostArray, n_classes: int) -> HostArray:
    """The test rows of each class that were predicted rightly, and in all, as (2, n_classes)."""
    weights = fold.test_weights * (predicted == fold.test_classes), fold.test_weights
    return np.array([np.bincount(fold.test_classes, counts, n_classes) for counts in weights])


def _score(folds: Sequence[tuple[HostArray, float]]) -> Score:
    right, rows = np.array([tally for tally, _ in folds]).transpose(1, 0, 2)
    return Score(
        float(right.sum() / rows.sum()),
        float((right.sum(axis=0) / rows.sum(axis=0)).mean()),
        tuple((right.sum(axis=1) / rows.sum(axis=1)).tolist()),
        sum(seconds for _, seconds in folds) / len(folds),
    )
