"""Makes tables of other tables, and saves them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from roughgpu.backends.gpu.residence import take_over
from roughgpu.columns.options import Names
from roughgpu.encoding.table_encoder import FittedTable
from roughgpu.tables import subtables
from roughgpu.tables.contents import TableContents
from roughgpu.tables.conventions import DEFAULT_CONVENTIONS, Conventions
from roughgpu.tables.origin import Origin


@dataclass(frozen=True, eq=False, repr=False)
class TableOperations(TableContents):
    """The part of ``DecisionTable`` that needs to know where the rows came from."""

    origin: Origin | None = None
    full_origin: Origin | None = None
    conventions: Conventions = DEFAULT_CONVENTIONS

    def select(self, attributes: Names) -> Self:
        """Make the table of chosen attributes and the decision, with the same rows and weights.

        Parameters
        ----------
        attributes : str, list of str or Reduct
            At least one name, or a reduct. The attributes keep the table's order, and an empty
            reduct leaves the decision alone.

        Returns
        -------
        DecisionTable
            It is on a GPU if this table is.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 0], [0, 1], [1, 1]], ["no", "yes", "yes"])
        >>> table.select(rg.reduce(table)).attributes
        ('x1',)
        """
        selected = subtables.select(self._in_one_piece("select"), attributes)
        return self._derived(selected, lambda origin: origin.select(selected.encoder.domains))

    def take(self, rows: Any) -> Self:
        """Make the table of chosen rows, with their weights and the same bins.

        It is the table that those rows of the input would give with these cuts. So its rows count
        from 0 again, a class or value that no longer occurs leaves its domain, and a row that was
        dropped in reading stays dropped. :func:`evaluate` still cuts bins anew in each fold.

        Parameters
        ----------
        rows : array-like of int, array-like of bool, or slice
            Positions in the input, as proofs and the index of :meth:`to_frame` give them. They may
            repeat and come in any order, and negative ones count from the end. A mask has one
            truth value for each row.

        Returns
        -------
        DecisionTable
            It is on a GPU if this table is.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[5], [6], [7]], ["a", "b", "c"])
        >>> table.take([2, 0, 0]).to_frame()
           x0  y
        0   7  c
        1   5  a
        2   5  a
        >>> table.take([False, True, True]).classes
        ('b', 'c')
        """
        taken, positions = subtables.take(self._in_one_piece("take"), rows)
        weights = self.encoded.host_weights()
        return self._derived(taken, lambda origin: origin.take(positions, weights))

    def append(self, rows: Any, y: Any = None, **options: Any) -> Self:
        """Make the table that has these rows too, after its own and under the same cuts.

        It is the table that all the rows would give with these cuts and roles. So new values and
        classes take their places in the sorted domains, and codes may change. Missing cells are
        kept, dropped or filled as they were. :func:`evaluate` still cuts bins anew in each fold.

        Parameters
        ----------
        rows : frame, array, path or DecisionTable
            Columns are found by name, or by position if they have none, and others are ignored.
        y : array-like of shape (n_rows,), optional
            The class of each row, if that is not among the columns.
        **options
            ``weights``, ``missing``, ``missing_class``, ``date_order`` and the options of a file's
            layout, as in :func:`read_table`. By default, the rows are read as the table's were.

        Returns
        -------
        DecisionTable
            It is on a GPU if this table is. Positions in the input go on from ``n_input_rows``.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([["b", 20]], ["yes"], cuts={"x1": [30]})
        >>> table.append([["a", 50]], ["no"]).to_frame()
          x0     x1    y
        0  b   < 30  yes
        1  a  >= 30   no
        """
        from roughgpu.tables.growth.added_rows import OtherTable, added_rows
        from roughgpu.tables.growth.appending import appended

        if isinstance(rows, TableOperations):
            rows = OtherTable(rows._in_one_piece("append"), rows._origin)
        raw_names = self._origin.attributes if self._origin and self._origin.read else ()
        table = self._in_one_piece("append")
        table.encoded.dense()  # which refuses a sparse table that is too large, before any work
        added = added_rows(table, self.conventions, rows, y, options, raw_names)
        longer = appended(table, added, fills=self.conventions.on_missing.startswith("fill"))
        return self._derived(longer, lambda origin: origin.extended(self.n_rows, added.raw))

    def save(self, path: str | os.PathLike[str], *, raw: bool = True) -> None:
        """Write the encoded table to an Arrow file, which :func:`read_table` maps into memory.

        The file is written whole or not at all, and replaces no file but a saved table.

        Parameters
        ----------
        path : str or path-like
            The file, whose name usually ends in ``.rgt``.
        raw : bool, default True
            Whether to keep the raw cells of binned and filled columns too, if they can still be
            had. With them, :func:`evaluate` cuts each fold anew, and rules find finer thresholds.
            Whoever gets the file can read them, so pass ``False`` to share only the bins.

        Examples
        --------
        >>> import os, tempfile
        >>> import roughgpu as rg
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     rg.read_table("example:digits").save(path := os.path.join(folder, "digits.rgt"))
        ...     rg.read_table(path)
        DecisionTable(1,797 rows, 64 attributes, 10 classes in 'digit')
        """
        from roughgpu.tables import saving

        with saving.claimed(path) as target:
            self._write(target, raw)

    @property
    def _origin(self) -> Origin | None:
        return self.full_origin or self.origin

    def _derived(self, fitted: FittedTable, change: Callable[[Origin], Origin | None]) -> Self:
        """The table of other rows or columns, with the same change made to its origins."""
        if fitted.encoded.on_device:
            take_over(fitted.encoded)
        origin, full_origin = (o and change(o) for o in (self.origin, self.full_origin))
        return replace(replace(self, **vars(fitted)), origin=origin, full_origin=full_origin)

    def _write(self, path: Path, raw: bool) -> dict[str, bool]:
        from roughgpu.tables import saving

        return saving.write(path, self._in_one_piece("save"), self._origin, self.conventions, raw)
