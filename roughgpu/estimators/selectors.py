"""Selectors of columns, by a reduct or by a ranking."""

from typing import Any, Self

from roughgpu.backends.config import BackendName, config_context
from roughgpu.columns.options import Discretize, Identifiers
from roughgpu.errors import InputError
from roughgpu.estimators.base import whole_weights
from roughgpu.estimators.selector_base import TableSelector
from roughgpu.evaluation.selections import how_many, rank_at_least
from roughgpu.ranking.api import RankerName
from roughgpu.reducts.api import reduce
from roughgpu.reducts.methods import DEFAULT_METHOD, MethodName
from roughgpu.utils.pickles import public, upgrade_selector


@public
class ReductSelector(TableSelector):
    """A scikit-learn selector that keeps the columns of a reduct.

    Parameters
    ----------
    method : str, default "auto"
        A method of :func:`reduce`. ``reduct_.method`` names the one that was taken.
    level : float, optional
        For ``"auto"`` and ``"significant"``, the most that the chance of keeping pure noise may
        be; 0.05 by default.
    max_attributes : int, optional
        For ``"auto"`` and ``"significant"``, the most columns to keep.
    tolerance : float, default 0
        For an exact reduct, the further fraction of rows that may be misclassified.
    keep : str or list of str, optional
        Attributes that are never deleted.
    lam : float, optional
        For ``"rrcb"``, the weight λ of resemblance between classes.
    options : dict, optional
        Any further keywords of :func:`reduce`, as ``{"preserve": "positive"}``.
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
    reduct_ : Reduct
        The reduct, with its evidence or its proof.
    support_ : ndarray of bool
        For each column, whether it is kept. If nothing is significant, none is.
    notes_ : tuple of str
        Choices made in reading ``X``, which its user should check.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
    >>> rg.ReductSelector().fit(X, y).support_.tolist()
    [False, True]
    """

    def __init__(
        self,
        method: MethodName = DEFAULT_METHOD,
        *,
        level: float | None = None,
        max_attributes: int | None = None,
        tolerance: float = 0,
        keep: Any = None,
        lam: float | None = None,
        options: dict[str, Any] | None = None,
        discretize: Discretize = "auto",
        bins: int = 10,
        nominal: Any = None,
        identifiers: Identifiers = "drop",
        backend: BackendName | None = None,
    ) -> None:
        self.method, self.tolerance, self.keep, self.lam = method, tolerance, keep, lam
        self.level, self.max_attributes = level, max_attributes
        self.discretize, self.bins, self.nominal = discretize, bins, nominal
        self.options, self.identifiers, self.backend = options, identifiers, backend

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgrade_selector(state))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find a reduct.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            The rows, which may hold text, categories and missing cells.
        y : array-like of shape (n_rows,)
            The class of each row, or a measurement, which is binned.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts.

        Returns
        -------
        self

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
        >>> rg.ReductSelector().fit(X, y).reduct_.attributes
        ('x1',)
        """
        with config_context(backend=self.backend):
            table = self._table(X, y, whole_weights(sample_weight), self.identifiers)
            named = {"tolerance": self.tolerance, "keep": self.keep, "lam": self.lam}
            named |= {"level": self.level, "max_attributes": self.max_attributes}
            self.reduct_ = reduce(table, self.method, **named | (self.options or {}))
        return self._keep({*self.reduct_.attributes})


@public
class RankSelector(TableSelector):
    """A scikit-learn selector that keeps the columns that rank best.

    Parameters
    ----------
    method : str, default "association"
        A method of :func:`rank_attributes`.
    n_attributes : int, optional
        How many columns to keep. By default, as many as the exact reduct of ``"resemblance"`` has.
    neighbours : int, optional
        For ``"relieff"``, how many neighbours to take in each class; 10 by default.
    sample : int, optional
        For ``"relieff"``, how many rows to draw and seek the neighbours of; by default all.
    random_state : int or numpy.random.Generator, default 0
        The seed for that sample.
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
    ranking_ : pandas.Series
        The scores by name, the best first.
    scores_ : ndarray of float
        The score of each column, which is NaN for an identifier. ``"cmim"`` stops when it has
        ranked the columns to keep, and gives the others NaN too.
    support_ : ndarray of bool
        For each column, whether it is kept.
    notes_ : tuple of str
        Choices made in reading ``X``, which its user should check.

    Examples
    --------
    >>> import roughgpu as rg
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
    >>> rg.RankSelector("info_gain", 1).fit(X, y).support_.tolist()
    [False, True]
    """

    def __init__(
        self,
        method: RankerName = "association",
        n_attributes: int | None = None,
        *,
        neighbours: int | None = None,
        sample: int | None = None,
        random_state: Any = 0,
        discretize: Discretize = "auto",
        bins: int = 10,
        nominal: Any = None,
        identifiers: Identifiers = "drop",
        backend: BackendName | None = None,
    ) -> None:
        self.method, self.n_attributes = method, n_attributes
        self.neighbours, self.sample, self.random_state = neighbours, sample, random_state
        self.discretize, self.bins, self.nominal = discretize, bins, nominal
        self.identifiers, self.backend = identifiers, backend

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rank the columns.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_rows, n_columns)
            The rows, which may hold text, categories and missing cells.
        y : array-like of shape (n_rows,)
            The class of each row, or a measurement, which is binned.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts.

        Returns
        -------
        self

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "no", "yes"]
        >>> rg.RankSelector("info_gain").fit(X, y).scores_.tolist()
        [0.0, 1.0]
        """
        weights = whole_weights(sample_weight)
        if weights.scale != 1 and self.method == "relieff":
            raise InputError("ReliefF counts a row's copies as neighbours. Give it whole weights.")
        with config_context(backend=self.backend):
            table = self._table(X, y, weights, self.identifiers)
            count = how_many(table, self.n_attributes)
            options: Any = {"neighbours": self.neighbours, "sample": self.sample}
            self.ranking_ = rank_at_least(
                table, self.method, count, rng=self.random_state, **options
            )
        self.scores_ = self.ranking_.reindex(self._names).to_numpy()
        return self._keep({*self.ranking_.index[:count]})
