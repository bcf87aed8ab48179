"""Uploads in pieces. The software driver copies at once, so one test plays a bus that is late."""

import ctypes

import numpy as np
import pytest

from roughgpu_kernels.comparing import Shape
from roughgpu_kernels.reference import NumpyBackend

PIECE = 4096


@pytest.fixture
def transfer(cupy, monkeypatch):
    from roughgpu_kernels.cuda import memory, transfer

    monkeypatch.setattr(transfer, "PIECE_BYTES", PIECE)
    monkeypatch.setattr(memory, "STAGED_BYTES", 0)
    return transfer


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32, np.int64])
@pytest.mark.parametrize("n_rows", [0, 1, PIECE // 2, 3 * PIECE, 3 * PIECE + 1])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, 1:]])
def test_an_array_arrives_whole(transfer, dtype, n_rows, view):
    from roughgpu_kernels.cuda.memory import to_device

    array = np.random.default_rng(n_rows).integers(0, 200, (n_rows, 3)).astype(dtype)[view]
    for ordered in array, array.T:
        np.testing.assert_array_equal(to_device(ordered).get(), ordered, strict=True)


def test_each_piece_is_there_when_it_is_announced(transfer, cupy):
    array = np.random.default_rng(0).integers(1, 256, 3 * PIECE + 5, np.uint8)
    target, stops = cupy.zeros(len(array), np.uint8), [0]
    for start, stop in transfer.in_pieces(array, target):
        assert start == stops[-1]
        assert (target[start:stop].get() == array[start:stop]).all()
        stops.append(stop)
    assert stops == [0, PIECE, 2 * PIECE, 3 * PIECE, len(array)]


def test_two_buffers_serve_every_upload(transfer, cupy, driver):
    from roughgpu_kernels.cuda.memory import to_device

    transfer.PIECE_BYTES = piece = 1 << 18  # more than any buffer that a small upload has left
    cupy.get_default_pinned_memory_pool().free_all_blocks()
    pinned = driver.pinned
    for n_pieces in 3, 50, 7:
        to_device(np.ones(n_pieces * piece, np.uint8))
        assert driver.pinned - pinned == 2 * piece


@pytest.mark.parametrize(
    ("shape", "n_launches"),
    [
        (Shape("long", 3 * PIECE + 1, (2, 3, 4, 5), 3, weighted=True), 4),
        (Shape("wide", PIECE // 4, (3, 2) * 7, 2), 4),
        (Shape("too many counters", PIECE, (70_000, 2, 3), 100), 0),
    ],
)
def test_columns_are_counted_as_they_arrive(transfer, driver, shape, n_launches):
    from roughgpu_kernels.cuda.backend import CudaBackend

    table, attributes = shape.encoded(0), [2, 1]
    driver.restart_counts()
    backend = CudaBackend(table)
    assert driver.launches == n_launches
    for counts in backend.class_counts(attributes):
        counts.fill(0)  # which must not reach the next caller
    assert driver.launches == (n_launches or 1)
    expected = NumpyBackend(table).class_counts(attributes)
    np.testing.assert_equal(backend.class_counts(attributes), expected)
    np.testing.assert_array_equal(backend.table.codes.get(), table.codes)


class LateStream:
    """Makes each copy only when the host waits for it."""

    ptr = 0

    def __init__(self):
        self.copies, self.n_made, self.most_waiting = [], 0, 0

    def add(self, target, source, n_bytes, *_):
        self.copies.append((target, source, n_bytes))
        self.most_waiting = max(self.most_waiting, len(self.copies) - self.n_made)

    def synchronize(self, n_copies=None):
        for copy in self.copies[self.n_made : n_copies]:
            ctypes.memmove(*copy)
            self.n_made += 1

    def record(self):
        return LateEvent(self, len(self.copies))

    def wait_event(self, event):
        pass


class LateEvent:
    def __init__(self, stream, n_copies):
        self.synchronize = lambda: stream.synchronize(n_copies)


def test_a_buffer_is_filled_while_the_other_is_read_and_never_before(
    transfer, cupy, driver, monkeypatch
):
    array = np.random.default_rng(0).integers(0, 256, 9 * PIECE, np.uint8)
    target, bus = cupy.empty(len(array), np.uint8), LateStream()
    with monkeypatch.context() as patch:
        patch.setattr(cupy.cuda, "Stream", lambda non_blocking: bus)
        patch.setattr(cupy.cuda, "get_current_stream", LateStream)
        patch.setattr(cupy.cuda.runtime, "memcpyAsync", bus.add)
        list(transfer.in_pieces(array, target))
    assert (target.get() == array).all()
    assert bus.most_waiting == 2
