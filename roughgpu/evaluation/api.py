"""``evaluate``: cross-validation in which binning and selection see only the training rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from roughgpu.backends.config import BackendName, config_context
from roughgpu.columns.options import Names, names
from roughgpu.errors import InputError, check_choice, check_integer
from roughgpu.evaluation.folds import Folds
from roughgpu.evaluation.other_rows import OtherRows
from roughgpu.evaluation.results import Evaluation
from roughgpu.evaluation.room import check_room
from roughgpu.evaluation.rule_classifier import checked_rule_options
from roughgpu.evaluation.selections import selectors
from roughgpu.reducts.methods import DEFAULT_METHOD
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import check_has_decision, check_rng
from roughgpu.utils import limits

CLASSIFIERS = ("naive_bayes", "tree", "forest", "svm", "rules", "bireducts")
DEFAULT_CLASSIFIERS = CLASSIFIERS[:2]
DEFAULT_FOLDS = 5


def evaluate(
    table: DecisionTable,
    method: Any = DEFAULT_METHOD,
    *,
    attributes: Names = None,
    classifiers: str | Iterable[str] = DEFAULT_CLASSIFIERS,
    rules: Mapping[str, Any] | None = None,
    test: Any = None,
    test_options: Mapping[str, Any] | None = None,
    folds: int | None = None,
    split_weights: bool = False,
    rng: Any = 0,
    fidelity: bool | None = None,
    backend: BackendName | None = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate classifiers with all attributes, and with those that each method keeps.

    Bins are cut and attributes are chosen anew on each fold's training rows, so the test rows have
    no say in either. Two baselines stand beside the classifiers: always predicting the largest
    class, and a tree on the columns without their bins.

    Parameters
    ----------
    table : DecisionTable
        A table with a decision.
    method : str, list of str or dict, default "auto"
        A method of :func:`reduce` or :func:`rank_attributes`, or a list of them. A dict gives
        options by label, as ``{"few": {"method": "entropy", "tolerance": 0.05}}``, or lists of
        attributes, as ``{"cheap": ["age", "sex"]}``.
    attributes : str or list of str, optional
        A selection of your own to compare, which gets the label ``"given"``.
    classifiers : str or list of str, default ("naive_bayes", "tree")
        Any of ``"naive_bayes"``, ``"tree"``, ``"forest"``, ``"svm"``, ``"rules"`` and
        ``"bireducts"``.
    rules : dict, optional
        Options of :func:`induce_rules`, as ``{"max_length": 3}``. They add ``"rules"`` to the
        classifiers.
    test : frame, path-like or (X, y), optional
        Raw rows with their classes. The whole table is then learnt from, and these are scored.
    test_options : dict, optional
        For a ``test`` file, the options of its layout, as in :func:`read_table`; and
        ``date_order`` and ``missing``.
    folds : int, optional
        The number of folds, which are stratified by class; 5 unless there is a ``test``.
    split_weights : bool, default False
        Whether to spread a row of weight 3 over the folds as three rows. That is right only for a
        table of counts. By default, one fold tests a row with all its weight.
    rng : int or numpy.random.Generator, default 0
        The seed of the folds, the trees and the bireducts.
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
        For all attributes and for each method, what was kept and each classifier's scores.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]] * 5
    >>> table = rg.DecisionTable.from_arrays(X, ["no", "yes"] * 10)
    >>> selection = rg.evaluate(table, classifiers="tree").selections["auto"]
    >>> selection.method_taken, selection.attributes, selection.scores["tree"].accuracy
    ('resemblance', ('x1',), 1.0)
    >>> evaluation = rg.evaluate(table, attributes=["x0"], test=([[0, 1], [1, 1]], ["yes", "yes"]))
    >>> evaluation["auto"].scores["tree"].recall, evaluation.baselines["majority"].accuracy
    ({'yes': 1.0}, 0.0)
    """
    from roughgpu.evaluation.trials import Trials  # which imports scikit-learn

    check_has_decision(table, "evaluate")
    chosen, rng = selectors(method, attributes, options, test is None), check_rng(rng)
    classifiers = checked_classifiers(classifiers, rules)
    rule_options = checked_rule_options(rules)

    with config_context(backend=backend):
        parts: Folds | OtherRows
        if test is not None:
            if folds is not None or split_weights:
                raise InputError(
                    "With test= (--test) there are no folds. Leave out folds= (--folds) and "
                    "split_weights= (--split-weights)."
                )
            check_room(table, classifiers, table.n_rows)
            parts = OtherRows(table, test, test_options or {})
        elif test_options:
            raise InputError("test_options says how to read test=, which was not given.")
        else:
            parts = folds_for(table, classifiers, checked_folds(folds), rng, split_weights)
        trials = Trials(table, parts, classifiers, rule_options, seed_of_trees(rng), fidelity)
        return trials.run({label: trials.candidate(pick) for label, pick in chosen.items()})


def checked_classifiers(classifiers: str | Iterable[str], rules: object) -> list[str]:
    """The classifiers without repeats, and with ``"rules"`` if there are options for them."""
    asked = [*names(classifiers), *([] if rules is None else ["rules"])]
    return list(dict.fromkeys(check_choice("classifier", name, CLASSIFIERS) for name in asked))


def checked_folds(folds: object) -> int:
    return check_integer("folds", DEFAULT_FOLDS if folds is None else folds, 2, limits.MAX_FOLDS)


def folds_for(
    table: DecisionTable,
    classifiers: Sequence[str],
    n_folds: int,
    rng: np.random.Generator,
    split_weights: bool,
) -> Folds:
    """The folds, if the classifiers' models of their training rows fit in memory."""
    n_tested = 0 if split_weights else table.n_rows // n_folds
    check_room(table, classifiers, table.n_rows - n_tested)
    return Folds(table, n_folds, rng, split_weights)


def seed_of_trees(rng: np.random.Generator) -> int:
    """It is drawn after the folds."""
    return int(rng.integers(2**31))
