"""One Arrow record batch of plain columns, with JSON in its schema's metadata."""

import io
import json
import mmap
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from roughgpu.columns.stored_domains import check
from roughgpu.readers.saved.marks import ARROW, MARK
from roughgpu_kernels.table import HostArray, padded

VERSION = 1
JSON_KEY, CRC_KEY, VERSION_KEY = MARK + b"json", MARK + b"crc32", MARK + b"version"


class NewerVersionError(Exception):
    """Its argument is the file's version."""


class StoredColumn(NamedTuple):
    name: str
    values: HostArray
    """Arrow writes any padding after the rows too, so the codes lie in the file as in memory."""
    validity: HostArray | None = None
    """A bit for each row, which is 0 for a missing cell."""


def write(file: IO[bytes], columns: Sequence[StoredColumn], n_rows: int, content: Any) -> None:
    text = json.dumps(content, allow_nan=False, default=np.generic.item).encode()
    metadata = {JSON_KEY: text, CRC_KEY: str(zlib.crc32(text)), VERSION_KEY: str(VERSION)}
    fields, arrays = [], []
    for name, values, validity in columns:
        kind = pa.from_numpy_dtype(values.dtype)
        buffers = [None if validity is None else pa.py_buffer(validity), pa.py_buffer(values)]
        fields.append(pa.field(name.encode(errors="replace"), kind))
        arrays.append(pa.Array.from_buffers(kind, n_rows, buffers))
    schema = pa.schema(fields, metadata)
    with pa.ipc.new_file(file, schema) as writer:
        writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=schema))


class Container:
    """A file that ``write`` wrote. Its arrays keep it mapped, even after it has been replaced.

    A damaged one raises one of Arrow's or Python's own errors. The JSON is checked here, and the
    columns are left to their readers.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._bytes = _mapped(file)
        check(self._bytes[: len(ARROW)] == ARROW, "it is no Arrow file")
        self._buffer = pa.py_buffer(self._bytes)
        reader = pa.ipc.open_file(self._buffer)
        metadata = reader.schema.metadata or {}
        check({JSON_KEY, CRC_KEY, VERSION_KEY} <= metadata.keys(), "it lacks roughgpu's metadata")
        if (version := int(metadata[VERSION_KEY])) > VERSION:
            raise NewerVersionError(version)
        first_schema = pa.ipc.open_stream(self._buffer[len(ARROW) :]).schema
        is_whole = first_schema.equals(reader.schema, check_metadata=True)
        is_whole &= zlib.crc32(metadata[JSON_KEY]) == int(metadata[CRC_KEY])
        check(is_whole and version > 0, "its metadata has changed")
        check(reader.num_record_batches == 1, "it is not in one batch")
        self.content = json.loads(metadata[JSON_KEY])
        self._batch = reader.get_batch(0)
        self.n_rows: int = self._batch.num_rows

    def column(self, position: int, dtype: Any) -> StoredColumn:
        validity, values = self._buffers(position, dtype)
        bits = None if validity is None else np.frombuffer(validity, np.uint8, -(-self.n_rows // 8))
        return StoredColumn("", np.frombuffer(values, dtype, self.n_rows), bits)

    def matrix(self, positions: range, dtype: Any) -> HostArray:
        """Columns as (len(positions), padded(n_rows)). They are copied only if they lie apart."""
        shape = len(positions), padded(self.n_rows)
        stride = shape[1] * np.dtype(dtype).itemsize
        starts = [self._buffers(j, dtype)[1].address - self._buffer.address for j in positions]
        if starts and starts == [*range(starts[0], starts[0] + len(starts) * stride, stride)]:
            is_padded = self._buffers(positions[-1], dtype)[1].size >= stride
            if is_padded and 0 <= starts[0] < len(self._bytes):
                values = np.frombuffer(self._bytes, dtype, shape[0] * shape[1], starts[0])
                return values.reshape(shape)
        columns = [self.column(j, dtype).values for j in positions]
        matrix = np.zeros(shape, dtype)
        for row, values in zip(matrix, columns, strict=True):
            row[: self.n_rows] = values
        return matrix

    def _buffers(self, position: int, dtype: Any) -> list[Any]:
        array = self._batch.column(position)
        check(array.type == pa.from_numpy_dtype(dtype), "a column has another type")
        return array.buffers()


def _mapped(file: IO[bytes]) -> mmap.mmap | bytes:
    """A pipe, or a file that is empty, cannot be mapped and is read."""
    with suppress(io.UnsupportedOperation, OSError, ValueError):
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return file.read()
