"""An ensemble of bireducts as a classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from roughgpu.backends.choice import cpu_threads
from roughgpu.backends.config import BackendName, config_context, get_config
from roughgpu.columns.options import Discretize, Identifiers
from roughgpu.estimators.base import TableEstimator, whole_weights
from roughgpu.reducts.bireducts.api import EPSILON, draw
from roughgpu.reducts.bireducts.voting import voters
from roughgpu.rules.predictor import class_array
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray


@public
class BireductClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that predicts by the vote of an ensemble of bireducts.

    Each bireduct votes with the class fractions of the training rows that match a new row on its
    attributes. If few or none do, it leans on those that match on the attributes it chose first.

    Parameters
    ----------
    n_bireducts : int, default 100
        How many bireducts vote.
    epsilon : float, default 0.1
        The fraction of the impurity at which a bireduct is complete, as in :func:`bireducts`.
    candidates : int, optional
        Of how many random attributes each step takes the best, as in :func:`bireducts`.
    random_state : int, numpy.random.Generator or None, default 0
        The seed. With ``None``, each fit draws another ensemble.
    discretize : {"auto", "quantile", "width", "mdl", "discernibility", "none"}, default "auto"
        How to bin columns of over 20 numbers or dates, as in :func:`read_table`.
    bins : int, default 10
        How many bins to aim for.
    nominal : column or list of columns, optional
        Columns whose values are categories, however many numbers they hold.
    identifiers : {"drop", "keep"}, default "drop"
        What to do with the columns of a frame that only tell rows apart.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to encode the rows and find those that repeat. By default, as configured.

    Attributes
    ----------
    bireducts_ : Bireducts
        The ensemble.
    feature_importances_ : ndarray of shape (n_columns,)
        The ensemble's ``importance`` in column order, with 0 for a column that was dropped.
    classes_ : ndarray of shape (n_classes,)
        The classes, in the order of ``predict_proba``.
    notes_ : tuple of str
        Choices made in reading ``X``, which its user should check.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
    >>> rg.BireductClassifier().fit(X, y).score(X, y)
    1.0
    """

    def __init__(
        self,
        n_bireducts: int = 100,
        *,
        epsilon: float = EPSILON,
        candidates: int | None = None,
        random_state: Any = 0,
        discretize: Discretize = "auto",
        bins: int = 10,
        nominal: Any = None,
        identifiers: Identifiers = "drop",
        backend: BackendName | None = None,
    ) -> None:
        self.n_bireducts, self.epsilon, self.candidates = n_bireducts, epsilon, candidates
        self.random_state, self.discretize, self.bins = random_state, discretize, bins
        self.nominal, self.identifiers, self.backend = nominal, identifiers, backend

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Draw the bireducts, and count the classes in their blocks.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            The rows, which may hold text, categories and missing cells.
        y : array-like of shape (n_rows,)
            The class of each row.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts. A whole number counts as so many equal rows.

        Returns
        -------
        self

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
        >>> rg.BireductClassifier().fit(X, y).bireducts_[0].attributes
        ('x1',)
        """
        with config_context(backend=self.backend):
            table = self._table(X, y, whole_weights(sample_weight), self.identifiers)
            options = self.n_bireducts, self.random_state, self.epsilon, self.candidates
            self.bireducts_, distinct, members = draw(table, *options, config := get_config())
        self._voters = voters(distinct, table.attributes, members.chosen, cpu_threads(config))
        self._encoder = replace(table.encoder, attributes=self._voters.attributes)
        importance = self.bireducts_._importance
        self.feature_importances_ = np.array([importance.get(name, 0.0) for name in self._names])
        self.classes_ = class_array(table.classes)
        return self

    def predict(self, X: Any) -> HostArray:
        """Predict the most probable class.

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
        >>> rg.BireductClassifier().fit(X, y).predict([[5, 1]]).tolist()
        ['yes']
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> HostArray:
        """Give each class's probability: the geometric mean of its votes, scaled to add up to 1.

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
        >>> rg.BireductClassifier().fit(X, y).predict_proba([[0, 1]]).round(2).tolist()
        [[0.1, 0.9]]
        """
        rows = self._named(self._new_rows(X))
        return self._voters.probabilities(self._encoder.transform(rows), cpu_threads(get_config()))
