"""Counting bits gives the sums of agreement that counting rows gives."""

import itertools

import numpy as np
import pytest

import roughgpu as rg
from roughgpu_kernels.cpu import agreement, bit_scans
from roughgpu_kernels.cpu.backend import CpuBackend
from roughgpu_kernels.cpu.passes import Passes, Tuning
from roughgpu_kernels.reference import NumpyBackend


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize(("n_rows", "n_classes"), [(64, 2), (333, 3)])
def test_sums_are_those_of_the_reference(monkeypatch, size, n_rows, n_classes):
    rng = np.random.default_rng(n_rows)
    X = rng.integers(0, [2, 2, 1, 3, 2, 7, 2, 3], (n_rows, 8))
    table = rg.DecisionTable.from_arrays(X, rng.integers(0, n_classes, n_rows)).encoded
    tests, counted = np.array(list(itertools.combinations(range(8), size))), []

    def by_bits(passes, narrow, scale):
        counted.append(len(narrow))
        return bit_scans.by_bits(passes, narrow, scale)

    monkeypatch.setattr(bit_scans, "MIN_ROWS", 0)
    monkeypatch.setattr(bit_scans, "MIN_SHARING", 1)
    monkeypatch.setattr(agreement, "by_bits", by_bits)
    sums = CpuBackend(table, 2).agreement(tests, 1024.0)
    assert counted
    assert sums.tolist() == NumpyBackend(table).agreement(tests, 1024.0).tolist()


@pytest.mark.parametrize(("bytes_a_row", "has_room"), [(16, True), (15, False)])
def test_bits_are_made_only_if_they_have_room(bytes_a_row, has_room):
    X = np.random.default_rng(0).integers(0, 2, (4096, 130))
    table = rg.DecisionTable.from_arrays(X[:, 1:], X[:, 0]).encoded
    passes = Passes(table, 1, Tuning(spare_bytes=0, spare_bytes_a_row=bytes_a_row))
    tests = np.array(list(itertools.combinations(range(129), 2)))
    assert bit_scans.suit_bits(passes, tests).any() == has_room
