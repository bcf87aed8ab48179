"""Rules as a classifier."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any, Literal, Self

from sklearn.base import ClassifierMixin

from roughgpu.backends.config import BackendName, config_context
from roughgpu.columns.options import Discretize, Identifiers
from roughgpu.errors import InputError
from roughgpu.estimators.base import TableEstimator, whole_weights
from roughgpu.rules.api import QualityName, RuleKind, induce_rules
from roughgpu.rules.options import RuleMethod
from roughgpu.rules.over_reduct import reduct_for_rules
from roughgpu.rules.predictor import class_array
from roughgpu.utils.pickles import public, upgrade_classifier
from roughgpu_kernels.table import HostArray


@public
class RuleClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that predicts by decision rules.

    Parameters
    ----------
    method : {"auto", "pruned", "covering", "lem2", "local"}, default "auto"
        A method of :func:`induce_rules`. ``"auto"`` takes the one whose options are given, or else
        ``"covering"`` for under 50 rows, and otherwise ``"pruned"``.
    max_rules : int, optional
        For ``"pruned"``, the most rules beside the default.
    min_confidence : float, optional
        For ``"pruned"``, the least fraction of the rows that a rule decides which it gets right.
    class_weight : "balanced" or dict, optional
        For ``"pruned"``, what an error on a row of each class costs.
    classes : class or list of classes, optional
        For ``"pruned"``, the only classes that rules may give. The default rule gives another.
    kind : {"certain", "possible"}, optional
        For ``"covering"`` and ``"lem2"``, whether the rules cover each decision class's lower
        approximation, which is the default, or its upper.
    quality : {"coverage", "precision", "laplace"}, optional
        For ``"covering"``, what makes a condition the best.
    beta : float, optional
        The variable precision, as 0.9, or the admissible error, as 0.1. By default it is exact.
    exhaustive : bool, default False
        For ``"local"``, whether to make every minimal rule, and not only one for each row.
    min_support : int or float, default 0
        The rows that a rule must get right. An ``int`` is a number of rows and a ``float`` a
        fraction of them, so ``1`` means one row and ``1.0`` means all rows.
    max_length : int, optional
        The most attributes that a rule asks about.
    reduct : bool, default False
        Whether the rules use only the attributes of the default reduct. If it is empty, or keeps
        under half of some class's lower approximation, ``"covering"`` and ``"lem2"`` use an exact
        reduct that contains it, and ``notes_`` says so.
    discretize : {"auto", "quantile", "width", "mdl", "discernibility", "none"}, default "auto"
        How to bin columns of over 20 numbers or dates, as in :func:`read_table`.
    bins : int, default 10
        How many bins to aim for.
    nominal : column or list of columns, optional
        Columns whose values are categories, however many numbers they hold.
    identifiers : {"drop", "keep"}, default "drop"
        What to do with the columns of a frame that only tell rows apart.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.

    Attributes
    ----------
    rules_ : RuleSet
        The rules. They have no ``held_out`` accuracy, which is left to cross-validation.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of ``predict_proba``.
    notes_ : tuple of str
        Choices made in reading ``X``, which its user should check.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
    >>> rg.RuleClassifier().fit(X, y).rules_[0]
    IF x1 = 0 THEN y = no
    """

    def __init__(
        self,
        method: RuleMethod = "auto",
        *,
        max_rules: int | None = None,
        min_confidence: float | None = None,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = None,
        classes: Any = None,
        kind: RuleKind | None = None,
        quality: QualityName | None = None,
        beta: float | None = None,
        exhaustive: bool = False,
        min_support: float = 0,
        max_length: int | None = None,
        reduct: bool = False,
        discretize: Discretize = "auto",
        bins: int = 10,
        nominal: Any = None,
        identifiers: Identifiers = "drop",
        backend: BackendName | None = None,
    ) -> None:
        self.method, self.kind, self.quality, self.beta = method, kind, quality, beta
        self.max_rules, self.min_confidence = max_rules, min_confidence
        self.class_weight, self.classes, self.exhaustive = class_weight, classes, exhaustive
        self.min_support, self.max_length, self.reduct = min_support, max_length, reduct
        self.discretize, self.bins, self.nominal = discretize, bins, nominal
        self.identifiers, self.backend = identifiers, backend

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade_classifier(state))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Induce the rules.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            The rows, which may hold text, categories and missing cells.
        y : array-like of shape (n_rows,)
            The class of each row.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts.

        Returns
        -------
        self

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
        >>> len(rg.RuleClassifier().fit(X, y).rules_)
        2
        """
        weights, min_support = whole_weights(sample_weight), self.min_support
        if isinstance(min_support, Integral) and weights.scale != 1:
            min_support = math.ceil(min_support * weights.scale)
            if min_support > weights.counts.sum():
                raise InputError(
                    f"min_support={self.min_support} is more than all the weights add up to. "
                    "Give it as a fraction, as 0.01."
                )
        options: dict[str, Any] = {
            "max_rules": self.max_rules,
            "max_length": self.max_length,
            "min_confidence": self.min_confidence,
            "min_support": min_support,
            "class_weight": self.class_weight,
            "classes": self.classes,
            "kind": self.kind,
            "quality": self.quality,
            "beta": self.beta,
            "exhaustive": self.exhaustive,
        }
        with config_context(backend=self.backend):
            table = self._table(X, y, weights, self.identifiers)
            if self.reduct:
                options["attributes"], notes = reduct_for_rules(table, self.method, options)
                self.notes_ += tuple(notes)
            self.rules_ = induce_rules(table, self.method, held_out=False, **options)
        self.classes_ = class_array(table.classes)
        return self

    def predict(self, X: Any) -> HostArray:
        """Predict classes by the rules.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_rows,)
            The class of each row.

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
        >>> rg.RuleClassifier().fit(X, y).predict([[0, 1]]).tolist()
        ['yes']
        """
        rows = self._named(self._new_rows(X))
        return self.rules_.predict(rows)

    def predict_proba(self, X: Any) -> HostArray:
        """Give each class's probability, as :meth:`RuleSet.predict_proba` does.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns are in the order of ``classes_``.

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
        >>> rg.RuleClassifier().fit(X, y).predict_proba([[0, 1]]).round(2).tolist()
        [[0.17, 0.83]]
        """
        rows = self._named(self._new_rows(X))
        return self.rules_.predict_proba(rows)
