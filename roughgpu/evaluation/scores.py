"""The parts of an evaluation: how one classifier did, and how one selection did."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from roughgpu.evaluation.fidelity_results import Fidelity
from roughgpu.utils.pickles import public


@public
class Score(NamedTuple):
    """How one classifier did, on rows that it had not seen.

    Attributes
    ----------
    accuracy : float
        The fraction of rows that were right.
    balanced_accuracy : float
        The mean over the classes of the fraction of their rows that were right.
    by_fold : tuple of float
        The accuracy in each fold.
    seconds : float
        The mean time of a fold to learn and predict.
    recall : dict
        For each class that has test rows, the fraction of them that were right.
    auc : float or None
        The area under the ROC curve of each class against the rest, averaged over the folds that
        test both, and then over the classes. It is ``None`` if no fold tests two classes.
    n_rules : float or None
        For ``"rules"``, the mean number of rules in a fold.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
    >>> [score.accuracy for score in selection.scores.values()]
    [1.0, 1.0]
    """

    accuracy: float
    balanced_accuracy: float
    by_fold: tuple[float, ...]
    seconds: float
    recall: Mapping[Any, float] = {}
    auc: float | None = None
    n_rules: float | None = None

    @property
    def deviation(self) -> float:
        """The sample standard deviation of the accuracy among the folds, or NaN for one fold.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> round(rg.Score(0.8, 0.8, by_fold=(0.7, 0.8, 0.9), seconds=0).deviation, 2)
        0.1
        """
        return statistics.stdev(self.by_fold) if len(self.by_fold) > 1 else math.nan

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain data for JSON, with each class as its text.

        Returns
        -------
        dict

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> rg.evaluate(table, folds=2).baselines["majority"].to_dict()["recall"]
        {'no': 1.0, 'yes': 0.0}
        """
        fields = self._asdict()
        if not self.recall:  # the last three fields are unknown in a pickle of 0.3.0
            return {name: fields[name] for name in fields if name not in self._field_defaults}
        return fields | {"recall": {str(label): part for label, part in self.recall.items()}}


@public
class Selection(NamedTuple):
    """How one way of selecting attributes did in an :class:`Evaluation`.

    Attributes
    ----------
    attributes : tuple of str
        What it keeps of the whole table. The scores are of what it kept in each fold.
    by_fold : tuple of tuple of str
        What it kept in each fold.
    seconds : float
        The mean time of a fold to select.
    scores : dict of str to Score
        The score of each classifier.
    fidelity : Fidelity or None
        The fidelity of ``attributes``, if it was measured.
    method : str or None
        The method that was asked for.
    method_taken : str or None
        The method that gave ``attributes``. It differs from ``method`` only for ``"auto"``.
    taken_by_fold : tuple of str
        The method that each fold took.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
    >>> selection.by_fold
    (('x0',), ('x0',))
    """

    attributes: tuple[str, ...]
    by_fold: tuple[tuple[str, ...], ...]
    seconds: float
    scores: Mapping[str, Score]
    fidelity: Fidelity | None
    method: str | None = None
    method_taken: str | None = None
    taken_by_fold: tuple[str, ...] = ()

    @property
    def n_attributes(self) -> float:
        """The mean number of attributes that a fold kept.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.n_attributes
        1.0
        """
        return statistics.fmean(map(len, self.by_fold))

    @property
    def stability(self) -> float:
        """The mean Jaccard index of what two folds kept, which is 1 if all kept the same.

        Returns
        -------
        float
            It is NaN if there is only one fold, as with ``test=``.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.stability
        1.0
        """
        if len(self.by_fold) == 1:
            return math.nan
        pairs = itertools.combinations(map(set, self.by_fold), 2)
        return statistics.fmean(len(a & b) / len(a | b) if a | b else 1 for a, b in pairs)

    @property
    def frequency(self) -> dict[str, int]:
        """The number of folds that kept each attribute, if any did; the commonest first.

        Returns
        -------
        dict of str to int

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.frequency
        {'x0': 2}
        """
        return dict(Counter(itertools.chain(*self.by_fold)).most_common())

    def to_dict(self) -> dict[str, Any]:
        """The fields, ``n_attributes`` and ``stability`` as plain data for JSON.

        Returns
        -------
        dict

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.to_dict()["stability"]
        1.0
        """
        fields = self._asdict()
        if self.method is None:  # the three fields of the methods are unknown in a pickle of 0.3.0
            fields = {name: fields[name] for name in fields if name not in self._field_defaults}
        return fields | {
            "n_attributes": self.n_attributes,
            "stability": None if math.isnan(self.stability) else self.stability,
            "scores": {name: score.to_dict() for name, score in self.scores.items()},
            "fidelity": self.fidelity and self.fidelity.to_dict(),
        }
