"""The decision table, and the ways to make one."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from roughgpu.backends.gpu import health
from roughgpu.backends.gpu.residence import release_with
from roughgpu.columns.domain import ColumnReading, Domain, ParseSettings, condition
from roughgpu.columns.options import Options, TableOptions
from roughgpu.columns.source import Source
from roughgpu.encoding.build import build
from roughgpu.errors import BackendError, require_extra, unknown_name_error
from roughgpu.formatting import pluralize
from roughgpu.readers import options as file_options
from roughgpu.readers.files import file_source, is_remote
from roughgpu.readers.options import ReadOptions
from roughgpu.utils.pickles import public
from roughgpu_kernels.table import EncodedTable, HostArray, to_host


class Origin(NamedTuple):
    """How to read a table's raw cells again, so that an evaluation can bin each fold by itself."""

    open: Callable[[], AbstractContextManager[Source]] | None
    """``None`` if they cannot be read twice."""
    options: Options
    attributes: tuple[str, ...]
    """Those whose cuts or fill values were worked out from the rows."""


@public
@dataclass(frozen=True, eq=False, repr=False)
class DecisionTable:
    """An immutable table of condition attributes and a decision, held as integer codes.

    Make one with :func:`read_table`, :meth:`from_frame`, :meth:`from_arrays` or :meth:`from_dask`.
    All take the options of :class:`~roughgpu.columns.options.TableOptions`.
    """

    attributes: tuple[str, ...]
    """The condition attributes in column order, constant ones included."""
    decision: str | None
    domains: Mapping[str, Domain]
    """What the codes of each attribute, and of the decision, stand for."""
    total_weight: int
    """The number of rows, each counted as often as its weight says."""
    columns: tuple[ColumnReading, ...]
    """Every column of the input, with its role and why it was read as it was."""
    habits: ParseSettings
    n_input_rows: int
    input_rows: HostArray | None
    """If rows were dropped, the position in the input of each that is left."""
    notes: tuple[str, ...]
    """Choices made in reading the table, which its user should check."""
    encoded: EncodedTable
    origin: Origin | None = None
    """``None`` if the code of no cell depends on the other rows."""

    @classmethod
    def from_frame(
        cls, frame: Any, decision: str | int | None = "auto", **options: Unpack[TableOptions]
    ) -> "DecisionTable":
        """A table from a pandas or polars frame, or from anything that gives an Arrow stream."""
        from roughgpu.readers.frames import frame_source

        checked = Options.checked(options)
        table = table_from(frame_source(frame), decision, checked)
        return with_origin(table, lambda: nullcontext(frame_source(frame)), checked)

    @classmethod
    def from_arrays(cls, X: Any, y: Any = None, **options: Unpack[TableOptions]) -> "DecisionTable":
        """A table with attributes x0, x1, … and decision y, from NumPy, CuPy or DLPack arrays.

        If ``X`` is on a GPU, the table is made there and stays there. If it is a frame, its
        columns keep their names. No column is taken for an identifier.
        """
        from roughgpu.readers.arrays import array_source

        checked = replace(Options.checked(options), identifiers="keep")
        source = array_source(X, y)
        table = table_from(source, None if y is None else source.names[-1], checked)
        return with_origin(table, lambda: nullcontext(source), checked)

    @classmethod
    def from_dask(
        cls, frame: Any, decision: str | int | None = "auto", **options: Unpack[TableOptions]
    ) -> "DecisionTable":
        """A table whose shards stay on the workers of a Dask frame, for ``reduce`` and ``core``."""
        require_extra("from_dask", "dask", ["dask", "distributed"])
        from roughgpu.distributed.build import from_dask

        return cls(**from_dask(frame, decision, Options.checked(options))._asdict())

    @property
    def n_rows(self) -> int:
        """The number of rows as given, whatever their weights."""
        return self.encoded.n_rows

    @property
    def classes(self) -> tuple[Any, ...]:
        """The values of the decision, sorted."""
        return () if self.decision is None else self.domains[self.decision].values

    @property
    def cuts(self) -> dict[str, tuple[Any, ...]]:
        """Where the bins of each binned attribute meet. As ``cuts=``, it cuts new rows alike."""
        return {a: cuts for a in self.attributes if (cuts := self.domains[a].cuts) is not None}

    def conditions(self, name: str) -> tuple[str, ...]:
        """What each code of a column says about a row, as ``age in [30, 45)``."""
        if name not in self.domains:
            raise unknown_name_error("column", name, self.domains)
        return tuple(condition(name, value) for value in self.domains[name].values)

    def __repr__(self) -> str:
        shape = f"{pluralize(self.n_rows, 'row')}, {pluralize(len(self.attributes), 'attribute')}"
        if self.decision is None:
            return f"DecisionTable({shape}, no decision)"
        return (
            f"DecisionTable({shape}, {pluralize(len(self.classes), 'class')} in {self.decision!r})"
        )

    def __getstate__(self) -> dict[str, Any]:
        """Pickles hold host data, so that they load without a GPU, and no raw cells."""
        origin = self.origin and self.origin._replace(open=None)
        return vars(replace(self, encoded=self.encoded.moved(to_host), origin=origin))


def read_table(
    path: str | os.PathLike[str],
    decision: str | int | None = "auto",
    **options: Unpack[ReadOptions],
) -> DecisionTable:
    """A table from a file, standard input (``"-"``), ``"uci:73"`` or ``"example:digits"``.

    It reads delimited text, Parquet, Feather, Excel, ARFF, and the formats of KEEL, Orange,
    Rseslib and UCI, packed or not.

    With ``decision="auto"``, the decision is the column that the file declares, or the one named
    class, target, label or decision, or else the last. It may also be a name, ``"first"``,
    ``"last"``, a position from 0, or ``None`` for a table without a decision.
    """
    of_file, of_table = file_options.checked(options)
    with file_source(path, of_file) as source:
        table = table_from(source, decision, of_table)
    if is_remote(str(path)):
        return with_origin(table, partial(file_source, path, of_file), of_table)
    whole = os.path.abspath(os.path.expanduser(path))
    is_stream = str(path) == "-" or (
        os.path.exists(whole) and not (os.path.isfile(whole) or os.path.isdir(whole))
    )
    return with_origin(table, None if is_stream else partial(file_source, whole, of_file), of_table)


def with_origin(
    table: DecisionTable,
    open: Callable[[], AbstractContextManager[Source]] | None,
    options: Options,
) -> DecisionTable:
    """The table with its origin, if it has a decision and an attribute that needs one."""
    derived = tuple(
        name
        for name in table.attributes
        if (domain := table.domains[name]).fill is not None
        or (domain.cuts is not None and name not in options.cuts)
    )
    if table.decision is None or not derived:
        return table
    return replace(table, origin=Origin(open, replace(options, weights=None), derived))


def weights_alone(n_rows: int, weights: Any) -> DecisionTable:
    """A table of some rows without columns."""
    return table_from(
        Source([], n_rows, [].__getitem__), None, Options.checked({"weights": weights})
    )


def table_from(source: Source, decision: str | int | None, options: Options) -> DecisionTable:
    matrix = source.matrix
    if matrix is None or isinstance(matrix, np.ndarray):
        return DecisionTable(**build(source, decision, options)._asdict())
    try:
        with health.using(matrix.device.id):
            table = DecisionTable(**build(source, decision, options)._asdict())
    except MemoryError:
        raise BackendError(
            "The GPU has too little memory left to encode the table. Free some, or pass X.get()."
        ) from None
    release_with(table.encoded, matrix.device.id)
    return table
