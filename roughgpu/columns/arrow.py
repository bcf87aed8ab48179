"""Arrays between Arrow and NumPy, and quick questions about Arrow's strings.

pyarrow's own conversions import pandas, which takes longer than reading and reducing a small
file. These go through buffers instead.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu.backends import choice
from roughgpu.backends.config import get_config
from roughgpu.columns.indices import SLICE, take
from roughgpu_kernels.runtime.threads import parallel_map
from roughgpu_kernels.table import HostArray, code_type

FEW = 64
"""Up to this many strings, Python is done before Arrow has set up."""
LONG = 2_500_000
"""Shorter columns are read several at a time, each on one thread."""


def to_numpy(array: Any) -> HostArray:
    """An Arrow array of numbers or truth values, with no nulls."""
    if array.type == pa.bool_():
        bits = np.frombuffer(array.buffers()[1] or b"", np.uint8)
        return np.unpackbits(bits, bitorder="little")[array.offset :][: len(array)].view(bool)
    return np.from_dlpack(array)


def from_numpy(array: HostArray) -> Any:
    data = np.packbits(array, bitorder="little") if array.dtype == bool else array
    buffers = [None, pa.py_buffer(np.ascontiguousarray(data))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), buffers)


def strings(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def cast(texts: Any, kind: Any) -> HostArray:
    """Strings as numbers of an Arrow type, or dates as their counts. Raises ``ArrowInvalid``."""
    texts[:FEW].cast(kind)  # Arrow goes on after a failure, and slowly
    stored = kind if pa.types.is_floating(kind) else getattr(pa, f"int{kind.bit_width}")()
    numbers = np.empty(len(texts), str(stored))

    def cast_from(start: int) -> None:
        numbers[start : start + SLICE] = to_numpy(texts.slice(start, SLICE).cast(kind).view(stored))

    parallel_map(cast_from, range(0, len(texts), SLICE), threads_for(len(texts)))
    return numbers


def threads_for(n_cells: int) -> int:
    """The number of threads that share the work on one column."""
    return choice.cpu_threads(get_config()) if n_cells > LONG else 1


def where(array: Any, mask: HostArray) -> Any:
    return array if mask.all() else array.filter(from_numpy(mask))


def distinct(texts: Any) -> tuple[Any, HostArray]:
    """The different strings, and the position of each string among them."""
    encoded = texts if pa.types.is_dictionary(texts.type) else texts.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices).astype(code_type(len(encoded.dictionary)))


def layout(texts: Any) -> tuple[HostArray, HostArray]:
    """The bytes of the strings, and where each starts and the last ends."""
    _, offsets, data = texts.buffers()
    kind = np.int64 if texts.type == pa.large_string() else np.int32
    bounds = np.frombuffer(offsets, kind)[texts.offset :][: len(texts) + 1]
    start, stop = bounds[0], bounds[-1]
    return np.frombuffer(data or b"", np.uint8)[start:stop], bounds - start if start else bounds


def starts_with(texts: Any, initials: bytes) -> HostArray:
    """Which strings open with one of the given bytes. An empty one may count as doing so."""
    data, bounds = layout(texts)
    min_byte, max_byte = data.min(initial=255), data.max(initial=0)
    if not any(min_byte <= initial <= max_byte for initial in initials):
        return np.zeros(len(texts), bool)
    table = np.zeros(256, bool)
    table[list(initials)] = True
    starts = bounds[:-1]
    slices = (starts[start : start + SLICE] for start in range(0, len(starts), SLICE))
    return np.concatenate([take(table, data.take(part, mode="clip")) for part in slices])


def has_byte(texts: Any, byte: bytes) -> bool:
    data = layout(texts)[0]
    return any(byte in data[i : i + SLICE].tobytes() for i in range(0, len(data), SLICE))


def matches(texts: Any, pattern: str) -> HostArray:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def among(texts: Any, wanted: Collection[str]) -> HostArray:
    """Which strings are among a few wanted ones."""
    if len(texts) <= FEW:
        return np.array([text in wanted for text in texts.to_pylist()], bool)
    matches = starts_with(texts, b"".join(text.encode(errors="replace")[:1] for text in wanted))
    if "" in wanted:
        bounds = layout(texts)[1]
        matches |= bounds[1:] == bounds[:-1]
    if matches.any():
        matches[matches] = to_numpy(pc.is_in(where(texts, matches), strings(list(wanted))))
    return matches


def trimmed(texts: Any) -> Any:
    """The strings without white space at their ends."""
    is_bare = layout(texts)[0].view(np.int8).min(initial=127) > ord(" ")
    return texts if is_bare else pc.utf8_trim_whitespace(texts)
