"""A bireduct, and an ensemble of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from roughgpu.formatting import escape, format_fraction, pluralize
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult
from roughgpu.results.sections import Section
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import NO_ROW, HostArray

if TYPE_CHECKING:
    import pandas as pd


class RowPlaces(NamedTuple):
    """Where each row of a table has its bit. Equal rows share one, and all bireducts share this."""

    bits: HostArray
    """(n_rows,) int32, with ``NO_ROW`` for a row of weight 0."""
    input_rows: HostArray | None


@public
@dataclass(frozen=True, eq=False, repr=False)
class Bireduct:
    """Some attributes, and the rows on which they decide the class. :func:`bireducts` draws them.

    Attributes
    ----------
    attributes : tuple of str
        The attributes, in column order.
    coverage : float
        The fraction of the table's rows that the bireduct has, by weight.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0], [0], [0], [1]], ["no", "no", "yes", "yes"])
    >>> rg.bireducts(table)[0]
    Bireduct(attributes=('x0',), coverage=0.7500)
    """

    attributes: tuple[str, ...]
    coverage: float
    _bits: HostArray
    _places: RowPlaces

    @property
    def rows(self) -> HostArray:
        """The rows of the bireduct, which are kept as bits and listed at each call.

        Returns
        -------
        ndarray of int
            Rising positions in the input, from 0, as :meth:`DecisionTable.take` accepts them.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0], [0], [0], [1]], ["no", "no", "yes", "yes"])
        >>> rg.bireducts(table)[0].rows.tolist()
        [0, 1, 3]
        """
        places, input_rows = self._places
        rows = np.flatnonzero(np.unpackbits(self._bits)[places] & (places != NO_ROW))
        return rows if input_rows is None else input_rows[rows]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Bireduct):
            return NotImplemented
        return self.attributes == other.attributes and np.array_equal(self.rows, other.rows)

    def __hash__(self) -> int:
        return hash(self.attributes)

    def __repr__(self) -> str:
        return f"Bireduct(attributes={self.attributes}, coverage={format_fraction(self.coverage)})"


@public
@dataclass(frozen=True, repr=False)
class Bireducts(Sequence[Bireduct], PlottedResult):
    """An ensemble from :func:`bireducts`. It is a sequence of :class:`Bireduct`.

    It prints and plots the importance of the attributes. ``to_frame`` gives the ``attributes``,
    ``length`` and ``coverage`` of each bireduct.

    Attributes
    ----------
    decision : str
        The name of the decision.
    epsilon : float
        The fraction of the impurity at which a bireduct took no more attributes.
    candidates : int
        The fewest attributes of which each step took the best.
    backend : str
        The backend that found the repeated rows.

    References
    ----------
    Dominik Ślęzak and Andrzej Janusz, "Ensembles of Bireducts: Towards Robust Classification and
    Simple Representation".

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 7], [1, 7]] * 4, ["no", "yes"] * 4)
    >>> rg.bireducts(table, 2).to_frame()
      attributes  length  coverage
    0      (x0,)       1       1.0
    1      (x0,)       1       1.0
    """

    decision: str
    epsilon: float
    candidates: int
    backend: str
    _members: tuple[Bireduct, ...]
    _importance: dict[str, float]

    @property
    def importance(self) -> "pd.Series[float]":
        """The fraction of the table's Gini impurity that each attribute removes, beyond chance.

        It is the mean over the bireducts, each of which credits an attribute with what it added
        to those chosen before it. Attributes that say the same share their credit.

        Returns
        -------
        pandas.Series
            By attribute, the highest first. One that says nothing is near 0, or just below.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 7], [1, 7]] * 50, ["no", "yes"] * 50)
        >>> rg.bireducts(table).importance.round(2).to_dict()
        {'x0': 0.99, 'x1': 0.0}
        """
        import pandas as pd

        return pd.Series(self._importance, dtype=float, name="importance").rename_axis("attribute")

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: Any) -> Any:
        return self._members[index]

    def to_dict(self) -> dict[str, Any]:
        members = [{"attributes": list(b.attributes), "coverage": b.coverage} for b in self]
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {"importance": dict(self._importance), "bireducts": members, **fields}

    def _frame_data(self) -> dict[str, list[Any]]:
        return {
            "attributes": [bireduct.attributes for bireduct in self],
            "length": [len(bireduct.attributes) for bireduct in self],
            "coverage": [bireduct.coverage for bireduct in self],
        }

    def _sections(self, max_rows: int) -> list[Section]:
        data, counts = self._frame_data(), Counter(a for b in self for a in b.attributes)
        title = (
            f"{pluralize(len(self), 'bireduct')} for {self.decision!r}, with on average "
            f"{fmean(data['length']):.1f} attributes and {fmean(data['coverage']):.1%} of the rows"
        )
        rows = [("importance", "bireducts", "attribute")]
        for name, importance in list(self._importance.items())[:max_rows]:
            rows.append((f"{importance:z.4f}", f"{counts[name]:,}", escape(name)))
        heading = f"Importance of {pluralize(len(self._importance), 'attribute')}"
        meaning = "Importance is the fraction of the Gini impurity that an attribute removes."
        ranking = Section(heading, rows, ">><", len(self._importance), paragraphs=[meaning])
        return [Section(title), ranking._replace(draw=self._draw)]

    def _draw(self, ax: Any) -> None:
        plots.bars(ax, self._importance, "importance", "attribute")
