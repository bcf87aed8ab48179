"""The result of checking new rows against a reduct."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from roughgpu.formatting import escape, json_value, pluralize
from roughgpu.results.base import Result
from roughgpu.results.sections import Section, wrapped
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import HostArray


@public
@dataclass(frozen=True, eq=False, repr=False)
class ReductCheck(Result):
    """The new rows that break a reduct, from :meth:`Reduct.check`. It is true if there is none.

    ``to_frame`` gives each such ``row``, the ``other_row`` that agrees with it on the reduct, and,
    if the table has a decision, their ``class`` and ``other_class``.

    Attributes
    ----------
    attributes : tuple of str
        The attributes of the reduct.
    exact : bool
        Whether the reduct was exact, which decides what breaks it.
    n_new : int
        The number of new rows.
    n_unseen : int
        How many of them have values that no earlier row has together, on these attributes.
    pairs : ndarray of shape (n_breaking, 2)
        Each new row that breaks the reduct and its other row, as positions in the input.
    class_codes : ndarray of shape (n_breaking, 2)
        The classes of those rows, as positions in ``class_values``.
    class_values : tuple
        The classes of the table.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
    >>> rg.reduce(table).check(table.append([[0, "b"]], ["yes"])).to_frame()
       row class  other_row other_class
    0    2   yes          0          no
    """

    attributes: tuple[str, ...]
    exact: bool
    n_new: int
    n_unseen: int
    pairs: HostArray
    class_codes: HostArray
    class_values: tuple[Any, ...]

    @property
    def rows(self) -> list[int]:
        """The new rows that break the reduct, as positions in the input of the whole table.

        Returns
        -------
        list of int

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> rg.reduce(table).check(table.append([[1, "b"], [0, "b"]], ["yes", "yes"])).rows
        [3]
        """
        rows: list[int] = self.pairs[:, 0].tolist()
        return rows

    def __bool__(self) -> bool:
        return not len(self.pairs)

    def to_dict(self) -> dict[str, Any]:
        columns = self._frame_data()
        return {
            "holds": bool(self),
            "attributes": list(self.attributes),
            "exact": self.exact,
            "n_new": self.n_new,
            "n_unseen": self.n_unseen,
            "breaking": [
                dict(zip(columns, map(json_value, row), strict=True))
                for row in zip(*columns.values(), strict=True)
            ],
        }

    def _frame_data(self, max_rows: int | None = None) -> dict[str, list[Any]]:
        columns = {}
        for side, prefix in enumerate(["", "other_"]):
            columns[f"{prefix}row"] = self.pairs[:max_rows, side].tolist()
            if self.class_values:
                codes = self.class_codes[:max_rows, side].tolist()
                columns[f"{prefix}class"] = [self.class_values[code] for code in codes]
        return columns

    def _sections(self, max_rows: int) -> Iterator[Section]:
        if not self.n_new:
            yield Section("The table has no new rows to check")
            return
        columns, n_breaking = self._frame_data(max_rows), len(self.pairs)
        header = [name.replace("_", " ") for name in columns]
        rows = [list(map(escape, row)) for row in zip(*columns.values(), strict=True)]
        count = f"{n_breaking:,}" if n_breaking else "None"
        yield Section(
            f"{count} of {pluralize(self.n_new, 'new row')} "
            f"{'break' if n_breaking > 1 else 'breaks'} the reduct",
            [header, *rows],
            "".join("<" if name.endswith("class") else ">" for name in columns),
            n_breaking,
            paragraphs=[wrapped(" ".join(self._explanation()))],
        )

    def _explanation(self) -> Iterator[str]:
        if len(self.pairs):
            yield "Rows count from 0. Each agrees with the other row on the reduct,"
            if self.exact:
                yield "which should tell the two apart."
            else:
                rate = len(self.pairs) / (self.n_new - self.n_unseen)
                yield (
                    "and more earlier rows with those values have the other class. That is so for "
                    f"{rate:.1%} of the new rows whose values were known; noise alone gives some."
                )
        if self.n_unseen:
            yield (
                f"{self.n_unseen:,} of the new rows {'has' if self.n_unseen == 1 else 'have'} a "
                "combination of the reduct's values that no earlier row has."
            )
