"""The decision table, and the ways to make one of data in memory."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Unpack

from roughgpu.backends.gpu.residence import take_over
from roughgpu.columns.options import Options, TableOptions, documents_table_options
from roughgpu.columns.source import Source
from roughgpu.encoding import roles
from roughgpu.encoding.table_encoder import FittedTable, TableEncoder
from roughgpu.errors import require_extra
from roughgpu.formatting import pluralize
from roughgpu.tables.conventions import Conventions
from roughgpu.tables.operations import TableOperations
from roughgpu.tables.origin import Origin, Reopen, origin_of
from roughgpu.utils.pickles import public, upgrade_table
from roughgpu_kernels.table import to_host


@public
@dataclass(frozen=True, eq=False, repr=False)
class DecisionTable(TableOperations):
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
