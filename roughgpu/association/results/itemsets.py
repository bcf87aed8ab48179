"""Frequent itemsets."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from roughgpu.association.collection import Collection, joined_counts, spelled
from roughgpu.association.search import Level
from roughgpu.association.sets import MiningTask
from roughgpu.formatting import format_fraction, pluralize
from roughgpu.results import plots
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import COUNT, HostArray


@public
class Itemset(NamedTuple):
    """One frequent itemset.

    Attributes
    ----------
    items : frozenset
        The items.
    rows : int
        The number of rows that hold them all, by weight.
    support : float
        The fraction of all rows that hold them.

    Examples
    --------
    >>> import roughgpu as rg
    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
    >>> rg.frequent_itemsets(baskets, 0.5)[0]
    Itemset(items=frozenset({'tea'}), rows=3, support=0.75)
    """

    items: frozenset[Any]
    rows: int
    support: float


@public
class Itemsets(Collection[Itemset]):
    """The itemsets that :func:`frequent_itemsets` found, by falling support and then by length.

    It is a sequence of :class:`Itemset`, with the measures ``support`` and ``count``. A slice, some
    positions or a mask gives a collection of the same class, as do ``filter`` and ``sort``.
    ``to_frame`` has mlxtend's column names.

    Attributes
    ----------
    n_rows : int
        The number of rows *by weight*, of which a support is a fraction.
    kind : {"all", "closed", "maximal"}
        The kind of itemsets that were sought.
    min_count : int
        The fewest rows that an itemset needed, by weight.
    backend : str
        The backend that did the work.
    complete : bool
        False if a time limit or Ctrl-C stopped the search, so that some are missing.

    Examples
    --------
    >>> import roughgpu as rg
    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
    >>> rg.frequent_itemsets(baskets, 0.5).measure("count").tolist()
    [3, 2, 2]
    """

    NOUN, _MEASURES = "itemset", ("support", "count")

    def __init__(
        self, task: MiningTask, levels: Sequence[Level], backend: str, complete: bool
    ) -> None:
        sets = {"itemsets": task.sets([level.sets for level in levels])}
        super().__init__(
            task, sets, joined_counts(level.counts for level in levels), backend, complete
        )
        self._mined: MiningTask | None = task

    def __copy__(self) -> Self:
        vars(twin := object.__new__(type(self))).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the itemsets, and not the rows that they came from."""
        return vars(self) | {"_mined": None}

    def _frame_data(self) -> dict[str, HostArray]:
        columns = super()._frame_data()
        return {name: columns[name] for name in ("support", "itemsets", "count")}

    def _levels(self) -> list[Level]:
        sets, positions = self._sets["itemsets"], np.sort(self._order)
        return [
            Level(sets.blocks[matrix][rows], self._counts[positions[places]])
            for matrix, places, rows in sets.by_matrix(positions)
        ]

    def _first_order(self) -> HostArray:
        return np.argsort(-self._counts, kind="stable")

    def _formula(self, name: str) -> HostArray:
        counts = self._counts[self._order].astype(COUNT)
        return counts if name == "count" else counts / self.n_rows

    def _objects(self) -> Iterable[Itemset]:
        named = self._columns(frozenset)
        return map(Itemset, *(named[name].tolist() for name in ("itemsets", "count", "support")))

    def _display_rows(self) -> list[tuple[str, ...]]:
        members = zip(*self._columns(spelled).values(), strict=True)
        rows = [(f"{n:,}", format_fraction(support), items) for items, support, n in members]
        return [("rows", "support", "items"), *rows]

    def _title(self) -> str:
        kind = "" if self.kind == "all" else f", {self.kind} ones only"
        where = f"in at least {self.min_count:,} of {pluralize(self.n_rows, 'row')}"
        return f"{pluralize(len(self), 'itemset')} {where}{kind}"

    def _draw(self, ax: Any) -> None:
        ax.bar(*np.unique(self.measure("length"), return_counts=True), color=plots.MAIN)
        ax.set(xlabel="items", ylabel="itemsets")
        ax.locator_params(integer=True)
