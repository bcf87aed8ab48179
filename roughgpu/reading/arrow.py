"""Arrays between Arrow and NumPy, and quick questions about Arrow's strings.

pyarrow's own conversions import pandas, which takes longer than reading and reducing a small
file. These go through buffers instead.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roughgpu_kernels.encoded import HostArray, code_type

FEW = 64
"""Up to this many strings, Python is done before Arrow has set up."""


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


def where(array: Any, mask: HostArray) -> Any:
    return array if mask.all() else array.filter(from_numpy(mask))


def distinct(texts: Any) -> tuple[Any, HostArray]:
    """The different strings, and the position of each string among them."""
    encoded = texts if pa.types.is_dictionary(texts.type) else texts.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices).astype(code_type(len(encoded.dictionary)))


def layout(texts: Any) -> tuple[HostArray, HostArray]:
    """The bytes that the strings are cut from, and where each starts and the last ends."""
    _, offsets, data = texts.buffers()
    kind = np.int64 if texts.type == pa.large_string() else np.int32
    bounds = np.frombuffer(offsets, kind)[texts.offset :][: len(texts) + 1]
    return np.frombuffer(data or b"", np.uint8), bounds


def starts_with(texts: Any, initials: bytes) -> HostArray:
    """Which strings open with one of some bytes. An empty one may count as doing so."""
    data, bounds = layout(texts)
    if not len(data):
        return np.zeros(len(texts), bool)
    table = np.zeros(256, bool)
    table[list(initials)] = True
    return table.take(data.take(bounds[:-1], mode="clip"))


def matches(texts: Any, pattern: str) -> HostArray:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def among(texts: Any, wanted: Collection[str]) -> HostArray:
    """Which strings are among some few."""
    if len(texts) <= FEW:
        return np.array([text in wanted for text in texts.to_pylist()], bool)
    found = starts_with(texts, b"".join(text.encode(errors="replace")[:1] for text in wanted))
    if "" in wanted:
        bounds = layout(texts)[1]
        found |= bounds[1:] == bounds[:-1]
    if found.any():
        found[found] = to_numpy(pc.is_in(where(texts, found), strings(list(wanted))))
    return found


def trimmed(texts: Any) -> Any:
    """The strings without white space at their ends."""
    data, bounds = layout(texts)
    is_bare = data[bounds[0] : bounds[-1]].view(np.int8).min(initial=127) > ord(" ")
    return texts if is_bare else pc.utf8_trim_whitespace(texts)
