"""Numbers as keys: unsigned integers in the same order, with one key for 0.0 and -0.0."""

from typing import Any, NamedTuple

import numpy as np

from roughgpu_kernels.table import HostArray

MAX_KEY = np.uint64(2**64 - 1)


class KeyRanges(NamedTuple):
    """The ranges of a column's keys that hold a row of some weight, in order."""

    lows: HostArray
    """(n_ranges,) uint64, the least key in each."""
    highs: HostArray
    """(n_ranges,) uint64, the greatest."""
    weights: HostArray
    """(n_ranges, n_classes) uint32."""
    missing: HostArray
    """(n_classes,) uint32, the weight of the missing cells."""


class KeyCodes(NamedTuple):
    """The code of every key of a column, as one byte."""

    starts: HostArray
    """(n_ranges,) uint64, rising from 0."""
    codes: HostArray
    """(n_ranges,), for the keys from each start up to the next."""
    missing: int


def sign_bit(dtype: np.dtype[Any]) -> int:
    return 1 << 8 * dtype.itemsize - 1 if dtype.kind in "if" else 0


def bits_of(values: HostArray) -> HostArray:
    return values.view(f"u{values.itemsize}").astype(np.uint64)


def to_keys(values: HostArray) -> HostArray:
    """The keys of numbers, none of which is NaN."""
    bits, sign = bits_of(values), np.uint64(sign_bit(values.dtype))
    if values.dtype.kind == "f":
        return np.where(bits & sign, sign - (bits ^ sign), bits ^ sign)
    return bits ^ sign


def from_keys(keys: HostArray, dtype: np.dtype[Any]) -> HostArray:
    sign = np.uint64(sign_bit(dtype))
    bits = (
        np.where(keys < sign, (sign - keys) ^ sign, keys ^ sign)
        if dtype.kind == "f"
        else keys ^ sign
    )
    return bits.astype(f"u{dtype.itemsize}").view(dtype)
