"""What decision rules, itemsets and association rules share: a sequence with measures."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self, TypeVar, overload

import numpy as np

from roughgpu.errors import InputError, unknown_name_error
from roughgpu.results.base import PlottedResult
from roughgpu_kernels.table import HostArray

T = TypeVar("T")


class MeasuredSequence(Sequence[T], PlottedResult):
    """Rules or itemsets. Any part of them, or another order, is of the same class."""

    _MAX_SHOWN = 10
    _MEASURES: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _take(self, index: Any) -> Self:
        """The members at a slice, at some positions, or where a mask is true."""

    @abstractmethod
    def _measure(self, name: str) -> HostArray:
        """One of ``_MEASURES``, or the ``length``, of each member."""

    def _member(self, position: int) -> T:
        return next(iter(self._take([position])))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice | Iterable[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            raise InputError(f"For a column, use .to_frame()[{index!r}] or .measure({index!r}).")
        if not isinstance(index, slice | Iterable):
            return self._member(index)
        if hasattr(index, "sort_index") and getattr(index, "dtype", None) == np.bool_:
            index = index.sort_index()  # a mask from a frame of the members that has been sorted
        return self._take(index)

    def filter(self, wanted: Callable[[T], Any]) -> Self:
        """The members for which a function is true, in their present order.

        Parameters
        ----------
        wanted : callable
            Takes one rule or itemset. For very many, a mask made by :meth:`measure` is quicker.

        Returns
        -------
        Self

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> list(rules.filter(lambda rule: rule.label == "yes"))
        [IF x0 = 1 THEN y = yes]
        """
        return self._take([bool(wanted(member)) for member in self])

    def measure(self, name: str) -> HostArray:
        """One measure of each member, without the cost of a frame.

        Parameters
        ----------
        name : str
            ``"length"``, or the name of one of the measures.

        Returns
        -------
        ndarray of shape (len(self),)

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rules = rg.induce_rules(table)
        >>> rules.measure("support").tolist()
        [0.5, 0.5]
        """
        self.check_order(name)
        return self._measure(name)

    def sort(self, by: str, descending: bool = True) -> Self:
        """The members in the order of a measure. Those that tie keep their order.

        Parameters
        ----------
        by : str
            ``"length"``, or the name of one of the measures.
        descending : bool, default True
            Whether the largest comes first.

        Returns
        -------
        Self

        Examples
        --------
        >>> import roughgpu as rg
        >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
        >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
        >>> rg.induce_rules(table, kind="possible").sort("confidence", False)[0].confidence
        0.5
        """
        keys = self.measure(by)
        return self._take(np.argsort(-keys if descending else keys, kind="stable"))

    @classmethod
    def check_order(cls, by: str) -> None:
        """Raise ``InputError`` unless :meth:`sort` takes a name, before any work is done.

        Parameters
        ----------
        by : str
            The name to check.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.RuleSet.check_order("lift")
        """
        if by not in (*cls._MEASURES, "length"):
            raise unknown_name_error("measure", by, (*cls._MEASURES, "length"))
