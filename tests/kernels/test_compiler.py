"""The short cuts of compiling give what Numba's own way gives."""

import numpy as np
import pytest

from roughgpu_kernels.runtime.jit import kernel
from roughgpu_kernels.runtime.subroutines import subroutine


@subroutine
def _copied(source, target, start):
    for number in source.flat:
        target[start] = number
        start += 1
    return start


@subroutine
def _made(length):
    return np.full((2, length), -7, np.int16)


def _allocate(length, target):
    end = _copied(np.zeros(np.uint32(length), np.float64), target, 0)
    end = _copied(np.ones((1, length, 2), np.bool_), target, end)
    return _copied(_made(length)[1], target, end)


def test_arrays_are_those_of_numpy():
    compiled = kernel(_allocate)
    for length in 0, 1, 9:
        target, expected = np.full((2, 4 * length), 99.0)
        assert compiled(length, target) == _allocate(length, expected) == 4 * length
        assert target.tolist() == expected.tolist()


def _length(length):
    return len(np.empty(length, np.uint8))


def test_an_impossible_array_is_an_error():
    compiled = kernel(_length)
    with pytest.raises(ValueError, match="negative"):
        compiled(-1)
    with pytest.raises(MemoryError):
        compiled(1 << 62)
