"""The decision table."""

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from roughgpu.backends.gpu.residence import take_over
from roughgpu.columns.domain import Domain, condition
from roughgpu.columns.options import Names, Options, TableOptions, documents_table_options
from roughgpu.columns.source import Source
from roughgpu.distributed.table import ShardedTable
from roughgpu.encoding import roles
from roughgpu.encoding.table_encoder import FittedTable, TableEncoder
from roughgpu.errors import InputError, require_extra, unknown_name_error
from roughgpu.formatting import pluralize
from roughgpu.results.base import Result
from roughgpu.results.sections import Section, note_sections
from roughgpu.tables import subtables
from roughgpu.tables.conventions import DEFAULT_CONVENTIONS, Conventions
from roughgpu.tables.description import columns_section, table_facts
from roughgpu.tables.origin import Origin, Reopen, origin_of
from roughgpu.utils.pickles import public, upgrade_table
from roughgpu_kernels.table import to_host

if TYPE_CHECKING:
    import pandas as pd


@public
@dataclass(frozen=True, eq=False, repr=False)
class DecisionTable(FittedTable, Result):
    """An immutable table of condition attributes and a decision, held as integer codes.

    Make one with :func:`read_table`, :meth:`from_frame`, :meth:`from_arrays` or :meth:`from_dask`.

    Attributes
    ----------
    encoder : TableEncoder
        What was learnt from the rows. Its ``transform`` gives new rows the table's codes.
    encoded : EncodedTable
        The integer codes, classes and weights, on which the backends work.
    total_weight : int
        The number of rows, each counted as often as its weight says.
    columns : tuple of ColumnReading
        Every column of the input, with its ``name``, its ``role`` and ``why`` it was read so.
    notes : tuple of str
        Choices made in reading the input, which its user should check.
    n_input_rows : int
        The number of rows of the input, with any that were dropped.
    input_rows : ndarray of int or None
        If rows were dropped, the position in the input of each row that is left.
    weights_are_counts : bool
        It is false only inside an estimator that has scaled fractional weights to whole numbers.
    origin : Origin or None
        How :func:`evaluate` reads the raw cells again, to cut bins in each fold.
    full_origin : Origin or None
        The same for every binned or filled column, whose raw cells :meth:`save` keeps.
    conventions : Conventions
        The choices in reading that :meth:`append` makes again for further rows.

    References
    ----------
    Z. Pawlak, "Rough Sets: Theoretical Aspects of Reasoning about Data".

    Examples
    --------
    >>> import roughgpu as rg
    >>> rg.DecisionTable.from_arrays([[0, "a"], [1, "a"], [1, "b"]], ["no", "yes", "yes"])
    DecisionTable(3 rows, 2 attributes, 2 classes in 'y')
    """

    origin: Origin | None = None
    full_origin: Origin | None = None
    conventions: Conventions = DEFAULT_CONVENTIONS

    @classmethod
    @documents_table_options
    def from_frame(
        cls, frame: Any, decision: str | int | None = "auto", **options: Unpack[TableOptions]
    ) -> "DecisionTable":
        """Make a table from a data frame.

        Parameters
        ----------
        frame : DataFrame
            A pandas, polars or cuDF frame, or anything that gives an Arrow stream. The table of a
            cuDF frame is made on its GPU and stays there.
        decision : str, int or None, default "auto"
            The column that holds the classes, as in :func:`read_table`.
        **options
            The other parameters below.

        Returns
        -------
        DecisionTable

        Other Parameters
        ----------------
        {table_options}

        Examples
        --------
        >>> import pandas as pd
        >>> import roughgpu as rg
        >>> frame = pd.DataFrame({"sky": ["sun", "rain"], "play": [True, False]})
        >>> rg.DecisionTable.from_frame(frame, "play")
        DecisionTable(2 rows, 1 attribute, 2 classes in 'play')
        """
        from roughgpu.readers.frames import frame_source

        checked, source = Options.checked(options), frame_source(frame)
        return table_from(source, decision, checked, lambda: nullcontext(frame_source(frame)))

    @classmethod
    @documents_table_options
    def from_arrays(cls, X: Any, y: Any = None, **options: Unpack[TableOptions]) -> "DecisionTable":
        """Make a table with the attributes x0, x1, … and the decision y.

        No column is taken for an identifier, whatever ``identifiers`` says.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_attributes)
            A NumPy or CuPy array, a SciPy sparse matrix, a tensor, or a list of rows. If it is on a
            GPU, the table is made there and stays there. If it is a frame, its columns keep their
            names.
        y : array-like of shape (n_rows,), optional
            The class of each row. Without it, the table has no decision.
        **options
            The other parameters below.

        Returns
        -------
        DecisionTable

        Other Parameters
        ----------------
        {table_options}

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0], [1]], ["no", "yes"], weights=[3, 2]).total_weight
        5
        """
        from roughgpu.readers.arrays import array_source

        checked = replace(Options.checked(options), identifiers="keep")
        source = array_source(X, y)
        decision = None if y is None else source.names[-1]
        return table_from(source, decision, checked, lambda: nullcontext(source))

    @classmethod
    @documents_table_options
    def from_dask(
        cls, frame: Any, decision: str | int | None = "auto", **options: Unpack[TableOptions]
    ) -> "DecisionTable":
        """Make a table whose shards stay on Dask's workers, for :func:`reduce` and :func:`core`.

        Parameters
        ----------
        frame : dask.dataframe.DataFrame
            The rows. Any weights must be one of its columns.
        decision : str, int or None, default "auto"
            The column that holds the classes, as in :func:`read_table`.
        **options
            The other parameters below.

        Returns
        -------
        DecisionTable

        Other Parameters
        ----------------
        {table_options}

        Examples
        --------
        >>> import dask.dataframe as dd
        >>> import roughgpu as rg
        >>> frame = dd.from_dict({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "class": [0, 0, 1, 1]}, 2)
        >>> rg.reduce(rg.DecisionTable.from_dask(frame)).attributes
        ('a',)
        """
        require_extra("from_dask", "dask", ["dask", "distributed"])
        from roughgpu.distributed.build import from_dask

        return cls(**vars(from_dask(frame, decision, Options.checked(options))))

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names of the condition attributes in column order, constant ones included.

        Returns
        -------
        tuple of str

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0, 1]], ["yes"]).attributes
        ('x0', 'x1')
        """
        return self.encoder.attributes

    @property
    def decision(self) -> str | None:
        """The name of the decision.

        Returns
        -------
        str or None
            ``None`` if the table has no decision.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0, 1]], ["yes"]).decision
        'y'
        """
        return self.encoder.decision

    @property
    def domains(self) -> Mapping[str, Domain]:
        """What the codes of each attribute, and of the decision, stand for.

        Returns
        -------
        mapping of str to Domain

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([["b"], ["a"]]).domains["x0"].values
        ('a', 'b')
        """
        return self.encoder.domains

    @property
    def n_rows(self) -> int:
        """The number of rows, whatever their weights.

        Returns
        -------
        int

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0], [1]], weights=[3, 2]).n_rows
        2
        """
        return self.encoded.n_rows

    @property
    def classes(self) -> tuple[Any, ...]:
        """The decision classes: the values of the decision, sorted.

        Returns
        -------
        tuple
            It is empty if the table has no decision.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[0], [1]], ["yes", "no"]).classes
        ('no', 'yes')
        """
        return () if self.decision is None else self.domains[self.decision].values

    @property
    def cuts(self) -> dict[str, tuple[Any, ...]]:
        """Where the bins of each discretized attribute meet.

        Returns
        -------
        dict of str to tuple
            Given as ``cuts=``, it cuts another table alike.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[n] for n in range(40)], bins=2).cuts
        {'x0': (19.5,)}
        """
        cut = ((a, domain.cuts) for a, domain in self.domains.items() if domain.cuts is not None)
        return {a: cuts for a, cuts in cut if a != self.decision}

    def conditions(self, name: str) -> tuple[str, ...]:
        """Say in words what each code of a column means.

        Parameters
        ----------
        name : str
            An attribute or the decision.

        Returns
        -------
        tuple of str
            One condition for each code.

        Examples
        --------
        >>> import roughgpu as rg
        >>> rg.DecisionTable.from_arrays([[20], [None]], cuts={"x0": [30, 45]}).conditions("x0")
        ('x0 < 30', 'x0 in [30, 45)', 'x0 >= 45', 'x0 is missing')
        """
        if name not in self.domains:
            raise unknown_name_error("column", name, self.domains)
        return tuple(condition(name, value) for value in self.domains[name].values)

    def select(self, attributes: Names) -> "DecisionTable":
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

    def take(self, rows: Any) -> "DecisionTable":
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

    def append(self, rows: Any, y: Any = None, **options: Any) -> "DecisionTable":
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

        if isinstance(rows, DecisionTable):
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

    def to_frame(self) -> "pd.DataFrame":
        """Give the table's values as a pandas frame.

        Returns
        -------
        pandas.DataFrame
            The attributes, any weights, and last the decision. Bins are ordered categories of
            ``Interval``, and missing cells are missing. The weights have the name of their column,
            or else ``weight``, and rows of weight 0 are left out. The index has each row's
            position in the input.

        Examples
        --------
        >>> import roughgpu as rg
        >>> X, y = [[20], [50], [None]], ["no", "yes", "no"]
        >>> rg.DecisionTable.from_arrays(X, y, cuts={"x0": [30]}, weights=[1, 1, 4]).to_frame()
              x0  weight    y
        0   < 30       1   no
        1  >= 30       1  yes
        2    NaN       4   no
        """
        return self._frame_data()

    def to_dict(self) -> dict[str, Any]:
        """The table's shape and how each column was read, as ``roughgpu info --json`` gives them.

        Returns
        -------
        dict
            Plain data for JSON, without the rows. For shards, missing cells are not counted.

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, "a"], [1, "a"]], ["no", "yes"])
        >>> table.to_dict()["classes"]
        ['no', 'yes']
        """
        return table_facts(self)

    @property
    def _origin(self) -> Origin | None:
        return self.full_origin or self.origin

    def _derived(
        self, fitted: FittedTable, change: Callable[[Origin], Origin | None]
    ) -> "DecisionTable":
        origin, full_origin = (o and change(o) for o in (self.origin, self.full_origin))
        return replace(table_of(fitted, full_origin, self.conventions), origin=origin)

    def _write(self, path: Path, raw: bool) -> dict[str, bool]:
        from roughgpu.tables import saving

        return saving.write(path, self._in_one_piece("save"), self._origin, self.conventions, raw)

    def _frame_data(self) -> "pd.DataFrame":
        from roughgpu.tables.decoding import to_frame

        return to_frame(self._in_one_piece("to_frame"))

    def _sections(self, max_rows: int) -> list[Section]:
        return [columns_section(self.to_dict(), max_rows), *note_sections(self.notes)]

    def _in_one_piece(self, method: str) -> "DecisionTable":
        if isinstance(self.encoded, ShardedTable):
            raise InputError(
                f"{method} needs the table in one piece, and this one is in shards. Work on the "
                "Dask frame itself, or use from_frame or read_table."
            )
        return self

    def __repr__(self) -> str:
        shape = f"{pluralize(self.n_rows, 'row')}, {pluralize(len(self.attributes), 'attribute')}"
        if self.decision is None:
            return f"DecisionTable({shape}, no decision)"
        classes = pluralize(len(self.classes), "class")
        return f"DecisionTable({shape}, {classes} in {self.decision!r})"

    def __getstate__(self) -> dict[str, Any]:
        """Pickles hold host data, so that they load without a GPU, and no raw cells."""
        origin, full = (o and o._replace(read=None) for o in (self.origin, self.full_origin))
        encoded = self.encoded.moved(to_host)
        return vars(replace(self, encoded=encoded, origin=origin, full_origin=full))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_table(state, TableEncoder))


def weights_alone(n_rows: int, weights: Any) -> DecisionTable:
    """A table that has rows and their weights, but no columns."""
    return table_from(Source([], n_rows, [].__getitem__), None, Options(weights=weights))


def table_from(
    source: Source,
    decision: str | int | None,
    options: Options,
    reopen: Reopen | None = None,
    layout: Mapping[str, Any] | None = None,
) -> DecisionTable:
    fitted = TableEncoder.fit(source, decision, options)
    origin = reopen and origin_of(fitted, reopen, roles.resolved(source, options))
    is_guessed = decision == "auto" and not roles.states_decision(source, options)
    conventions = Conventions.of(options, layout or {})._replace(guessed_decision=is_guessed)
    return table_of(fitted, origin, conventions)


def table_of(fitted: FittedTable, origin: Origin | None, conventions: Conventions) -> DecisionTable:
    if fitted.encoded.on_device:
        take_over(fitted.encoded)
    table, learnt = DecisionTable(**vars(fitted)), origin and origin.learnt(fitted.encoder)
    return replace(table, origin=learnt, full_origin=origin, conventions=conventions)
