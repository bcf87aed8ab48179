"""The columns of a source as Arrow arrays, before bins, merged spellings and filling."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.columns.domain import Domain
from roughgpu.columns.indices import take
from roughgpu.columns.inference import Interpreter
from roughgpu.columns.options import Options
from roughgpu.columns.source import Categories, Numbers, Source, Text, missing_values
from roughgpu.encoding import roles
from roughgpu.tables.decision_table import DecisionTable
from roughgpu_kernels.table import HostArray

BATCH_CELLS = 1 << 22


class Original(NamedTuple):
    """A column to write, with the values that it had in the input."""

    name: str
    values: Any
    """Null where a cell is missing."""
    indices: Any | None
    """Each row's position in ``values``; ``None`` if they are the rows."""
    is_nominal: bool = True
    is_weight: bool = False
    written: Any | None = None
    """``values`` as they were written, if they were, and other programs read them so."""

    @property
    def n_rows(self) -> int:
        return len(self.values if self.indices is None else self.indices)


def originals(
    source: Source, table: DecisionTable, options: Options, names: Sequence[str]
) -> list[Original]:
    """The named columns, in the rows that count in the table."""
    present = _present(source, table)
    options = roles.resolved(source, options)
    marks = {name: options.marks(name) for name in table.domains}  # and none among weights
    options = replace(options, missing=(), missing_by_column=marks, letter_case="keep")
    positions = {name: position for position, name in enumerate(source.names)}

    def original(name: str) -> Original:
        j, domain, written, indices = positions[name], table.domains.get(name), None, None
        interpreter = Interpreter(source, j, options, present)
        values = source.stored and _stored(source.stored(j))
        if values is None or _was_read_anew(values.type, domain):
            read, _, finding, _ = interpreter.interpret(raw := source.column(j))
            assert read is not None
            values, indices = _array(read), read.indices
            if isinstance(raw, Text) and raw.indices is indices and not finding.is_respelled:
                unusual = raw.missing & (pc.binary_length(raw.values).to_numpy() > 0)
                written = pc.if_else(unusual, "?", raw.values)
        elif options.marks(name):
            read = interpreter.interpret(source.column(j)).column
            if read and (missing := missing_values(read)) is not None:
                gaps = take(missing, read.indices)
                values = values.take(pa.array(np.arange(len(values)), mask=gaps))
        if present is not None:
            indices = np.flatnonzero(present) if indices is None else indices[present]
        is_nominal = bool(
            domain and not domain.cuts and (name == table.decision or not domain.numeric)
        )
        positions_of_rows = None if indices is None else pa.array(indices)
        return Original(name, values, positions_of_rows, is_nominal, domain is None, written)

    return list(map(original, names))


def batches(columns: Sequence[Original]) -> Iterator[list[Any]]:
    """The cells of a few rows at a time, by column."""
    step = BATCH_CELLS // len(columns) + 1
    for start in range(0, columns[0].n_rows, step):
        rows = slice(start, start + step)
        yield [
            c.values[rows] if c.indices is None else c.values.take(c.indices[rows]) for c in columns
        ]


def as_text(values: Any) -> Any:
    kinds = pa.types.is_string, pa.types.is_large_string, pa.types.is_integer, pa.types.is_floating
    if values.type == pa.time64("ns") or any(is_kind(values.type) for is_kind in kinds):
        return values.cast(pa.large_string())
    return pa.array([None if v is None else str(v) for v in values.to_pylist()], pa.large_string())


def _present(source: Source, table: DecisionTable) -> HostArray | None:
    """Which rows count. The source of a saved table already lacks those that were dropped."""
    is_whole = table.input_rows is None or source.n_rows == table.n_rows
    rows: Any = np.arange(source.n_rows) if is_whole else table.input_rows
    if (weights := table.encoded.weights) is not None:
        rows = rows[weights[: table.n_rows] > 0]
    return None if len(rows) == source.n_rows else np.bincount(rows, minlength=source.n_rows) > 0


def _was_read_anew(kind: Any, domain: Domain | None) -> bool:
    """Whether a stored column's text was read as numbers, or its bytes as text."""
    if kind in (pa.string(), pa.large_string()):
        return domain is not None and domain.numeric
    is_binary = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    return is_binary and domain is not None and not any(type(v) is bytes for v in domain.values)


def _stored(column: Any) -> Any:
    def plain(array: Any) -> Any:
        return array.cast(pa.large_string()) if array.type == pa.string_view() else array

    is_encoded = pa.types.is_dictionary(column.type)
    chunks = [
        plain(c.dictionary).take(c.indices) if is_encoded else plain(c) for c in column.chunks
    ]
    values = pa.concat_arrays(chunks)
    if pa.types.is_floating(values.type):
        return pa.array(values.to_numpy(zero_copy_only=False), from_pandas=True)  # NaN is missing
    return values


def _array(column: Numbers | Categories) -> Any:
    if isinstance(column, Categories):
        return pa.array([None if v is None else str(v) for v in column.values], pa.large_string())
    values, missing = column.values, missing_values(column)
    if values.dtype == object:  # too long for any type of number
        return pa.array(list(map(str, values)), pa.large_string(), mask=missing)
    array = pa.array(values.astype(np.int64) if values.dtype == np.int32 else values, mask=missing)
    return array.cast(pa.timestamp(array.type.unit, "UTC")) if column.utc else array
