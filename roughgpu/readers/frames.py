"""Reads pandas and cuDF frames, and polars and Arrow ones through the Arrow stream."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from roughgpu.columns.identifiers import may_have_enough_values
from roughgpu.columns.objects import Levels
from roughgpu.columns.source import Column, Numbers, Slab, Source
from roughgpu.errors import InputError
from roughgpu.readers.array_columns import array_column, in_use
from roughgpu.readers.arrow_columns import arrow_column, as_type, data_columns, with_pandas_types
from roughgpu.readers.cudf_frames import cudf_column, cudf_device, is_cudf
from roughgpu.readers.sparse import SparseSource


def frame_source(frame: Any) -> Source:
    if isinstance(frame, pd.DataFrame):
        return _pandas_source(frame)
    if is_cudf(frame) and hasattr(frame, "columns"):
        names, device = [str(name) for name in frame.columns], cudf_device()
        return Source(
            names,
            len(frame),
            lambda j: series_column(frame.iloc[:, j], names[j], device),
            device=device,
        )
    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(
            f"A {type(frame).__name__} is not a frame. Give a pandas, polars or cuDF DataFrame "
            "or an Arrow table, or use from_arrays or read_table."
        )
    try:
        is_table = isinstance(frame, pa.Table)
        table = frame if is_table else pa.RecordBatchReader.from_stream(frame).read_all()
    except pa.ArrowException as error:
        raise InputError(
            f"Arrow cannot take the frame: {error}. Cast or drop that column."
        ) from None
    table = table.select(data_columns(table.schema))
    names, kinds = table.column_names, with_pandas_types(table.schema).types
    # Arrow gets the addresses of a polars column of objects, so those are taken from the frame.
    objects = {j for j, kind in enumerate(getattr(frame, "dtypes", ())) if str(kind) == "Object"}

    def column(j: int) -> Column:
        cells = frame[:, j] if j in objects else as_type(table.column(j), kinds[j])
        return series_column(cells, names[j])

    def slabs(positions: list[int]) -> list[Slab]:
        numeric = [j for j in positions if j not in objects]
        return [_arrow_slab(table, alike) for alike in _by_type(numeric, kinds, _is_arrow_number)]

    return Source(names, table.num_rows, column, slabs=slabs)


def series_column(series: Any, name: str, device: int | None = None) -> Column:
    """A column from a series, an Arrow array, or a frame of one column.

    If it is on a GPU, it stays there only if that is the given one.
    """
    if is_cudf(series):
        series = series.iloc[:, 0] if hasattr(series, "columns") else series
        stays = device is not None and device == cudf_device() and hasattr(series, "iloc")
        if stays and (column := cudf_column(series)):
            return column
        # Through Arrow, since pandas would turn integers beside a gap into floats.
        is_number = getattr(series.dtype, "kind", "O") in "biuf"
        series = series.to_arrow() if is_number else series.to_pandas()
    if hasattr(series, "columns"):
        return frame_source(series).column(0)
    if isinstance(series, pd.Series | pd.Index | pd.Categorical):
        return _pandas_column(pd.Series(series), name)
    if str(getattr(series, "dtype", None)) == "Object":
        return array_column(np.fromiter(series, object), name)
    is_array = hasattr(series, "__arrow_c_array__")
    return _arrow_column(pa.chunked_array([pa.array(series)] if is_array else series), name)


def _pandas_source(frame: pd.DataFrame) -> Source:
    names, kinds = list(map(str, frame.columns.tolist())), frame.dtypes.tolist()

    def slabs(positions: list[int]) -> list[Slab]:
        groups = _by_type(positions, kinds, _is_numpy_number)
        return [Slab(alike, Numbers(frame.take(alike, axis=1).to_numpy())) for alike in groups]

    def column(j: int) -> Column:
        return _pandas_column(frame.iloc[:, j], names[j])

    source = Source(names, len(frame), column, slabs=slabs)
    is_sparse = 2 * sum(isinstance(kind, pd.SparseDtype) for kind in kinds) > len(kinds)
    return _with_entries(source, frame) if is_sparse else source


def _with_entries(source: Source, frame: pd.DataFrame) -> Source:
    """The source with the stored cells of the commonest type among its columns of mostly zeros.

    The others, and any that is full enough to be an identifier, are read as dense ones if they fit.
    """
    from scipy.sparse import csc_array

    by_type: dict[Any, dict[int, Any]] = {}
    for j, cells in enumerate(series.array for _, series in frame.items()):
        if _is_mostly_zeros(cells):
            by_type.setdefault(cells.sp_values.dtype, {})[j] = cells
    columns = max(by_type.values(), key=len, default={})
    entries, dense = csc_array(frame.shape), {*range(frame.shape[1])} - {*columns}
    if columns:
        lengths = np.zeros(len(source.names) + 1, int)
        lengths[1:][[*columns]] = [cells.npoints for cells in columns.values()]
        values = np.concatenate([cells.sp_values for cells in columns.values()])
        rows = [cells.sp_index.to_int_index().indices for cells in columns.values()]
        entries = csc_array((values, np.concatenate(rows), lengths.cumsum()), frame.shape)
    return SparseSource(**vars(source), entries=entries, dense=dense)


def _is_mostly_zeros(cells: Any) -> bool:
    if not (isinstance(cells.dtype, pd.SparseDtype) and _is_numpy_number(cells.dtype.subtype)):
        return False
    is_zero = pd.notna(cells.fill_value) and cells.fill_value == 0
    return bool(is_zero and not may_have_enough_values(cells.npoints + 1, len(cells)))


def _by_type(
    positions: list[int], kinds: Sequence[Any], is_wanted: Callable[[Any], bool]
) -> list[list[int]]:
    """The positions of the columns of each wanted type."""
    groups: dict[Any, list[int]] = {}
    for kind, run in itertools.groupby(positions, kinds.__getitem__):
        if is_wanted(kind):
            groups.setdefault(kind, []).extend(run)
    return list(groups.values())


def _is_numpy_number(kind: Any) -> bool:
    return isinstance(kind, np.dtype) and kind.kind in "biuf"


def _is_arrow_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    )


def _arrow_slab(table: pa.Table, positions: list[int]) -> Slab:
    """Columns of one type, which are read as one long column."""
    chunks = [chunk for column in table.select(positions).columns for chunk in column.chunks]
    cells = arrow_column(pa.chunked_array([pa.concat_arrays(chunks)]), "")
    assert isinstance(cells, Numbers)
    missing = None if cells.missing is None else cells.missing.reshape(len(positions), -1).T
    return Slab(positions, Numbers(cells.values.reshape(len(positions), -1).T, None, missing))


def _pandas_column(series: pd.Series, name: str) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return Levels(*in_use(dtype.categories.tolist(), series.cat.codes.to_numpy()))
    is_extension = isinstance(dtype, pd.ArrowDtype | pd.StringDtype | pd.DatetimeTZDtype)
    if is_extension or hasattr(dtype, "numpy_dtype"):
        # Through Arrow, since to_numpy() would turn large integers beside a gap into floats.
        return _arrow_column(pa.table([series.array], [name]).column(0), name)
    return array_column(series.to_numpy(), name)


def _arrow_column(cells: pa.ChunkedArray, name: str) -> Column:
    column: Any = arrow_column(cells, name)
    return Levels(*column) if pa.types.is_dictionary(cells.type) else column
