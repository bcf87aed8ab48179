"""Families of samples. A sample is how many times it holds each row of the one table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import NormalDist
from typing import Any

import numpy as np

from roughgpu.errors import InputError
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.row_selection import chosen_rows, row_weights
from roughgpu.tables.validation import check_rng
from roughgpu.utils import limits, progress
from roughgpu_kernels.interface import Backend, RowOverrides
from roughgpu_kernels.table import COUNT, Array, HostArray, array_module, device_of, to_device_of

MAX_DRAWN_WEIGHT = 10**9 - 1  # NumPy's limit
ATTEMPTS = 100
"""How often in a row a draw may repeat a sample, before the table counts as having no other."""


@dataclass(frozen=True)
class Sample:
    size: int
    n_rows: int
    packed: bytes
    """A bit for each row, or, in a table with weights, a number."""
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, weights: HostArray) -> "Sample":
        max_weight = weights.max()
        dtype = np.dtype(bool) if max_weight <= 1 else np.min_scalar_type(max_weight)
        packed = np.packbits(weights) if dtype == np.bool_ else weights.astype(dtype)
        return cls(int(weights.sum(dtype=COUNT)), len(weights), packed.tobytes(), dtype)

    @property
    def weights(self) -> HostArray:
        return self._unpacked(self._stored)

    def view(self, backend: Backend) -> Backend:
        """The table with these weights. They are unpacked where the table is."""
        with device_of(classes := backend.table.classes):
            weights = self._unpacked(to_device_of(classes, self._stored))
        return backend.view(RowOverrides(weights=weights))

    def holds(self, rows: HostArray) -> HostArray:
        """Whether the sample holds each of some rows."""
        if self.dtype != np.bool_:
            return self._stored.take(rows) > 0
        return (self._stored.take(rows >> 3) & (128 >> (rows & 7))) > 0

    def __or__(self, other: "Sample") -> "Sample":
        return self._combined(other, np.bitwise_or, np.maximum)

    def __and__(self, other: "Sample") -> "Sample":
        return self._combined(other, np.bitwise_and, np.minimum)

    @property
    def _stored(self) -> HostArray:
        return np.frombuffer(self.packed, np.uint8 if self.dtype == np.bool_ else self.dtype)

    def _unpacked(self, stored: Array) -> Array:
        if self.dtype != np.bool_:
            return stored
        return array_module(stored).unpackbits(stored)[: self.n_rows]

    def _combined(self, other: "Sample", of_bits: np.ufunc, of_weights: np.ufunc) -> "Sample":
        if not self.dtype == other.dtype == np.bool_:
            return Sample.of(of_weights(self.weights, other.weights))
        bits = of_bits(self._stored, other._stored)
        return replace(self, size=int(np.bitwise_count(bits).sum()), packed=bits.tobytes())


class Sampler:
    """Draws rows without replacement. A row with a weight is that many rows."""

    def __init__(self, table: DecisionTable, rng: Any) -> None:
        self._table, self._weights = table, row_weights(table)
        self._rng = check_rng(rng)
        self._first_state = self._rng.bit_generator.state
        if self._weights is not None:
            cure = "Scale the weights down, or pass samples=."
            limits.check("rows by weight to sample", table.total_weight, MAX_DRAWN_WEIGHT, cure)

    def draw(self, size: int) -> Sample:
        if self._weights is not None:
            return Sample.of(self._rng.multivariate_hypergeometric(self._weights, size))
        chosen = np.zeros(self._table.n_rows, bool)
        chosen[self._rng.choice(len(chosen), size, replace=False, shuffle=False)] = True
        return Sample.of(chosen)

    def by_levels(self, levels: Sequence[Fraction], count: int) -> list[Sample]:
        """Some samples, whose fractions of the rows go round the levels."""
        sizes = [math.ceil(level * self._table.total_weight) for level in levels]
        return [self.draw(sizes[i % len(sizes)]) for i in _reported(count)]

    def until_stable(
        self, backend: Backend, alpha: Fraction, min_samples: int, max_samples: int
    ) -> tuple[list[Sample], str]:
        """The paper's Algorithm 1: samples of any size, and which condition stopped it.

        It draws the same samples if it is begun again on another backend.
        """
        self._rng.bit_generator.state = self._first_state
        family: dict[Sample, Fraction] = {}
        union = Sample.of(np.zeros(self._table.n_rows, bool))
        for _ in _reported(max_samples):
            sizes = self._rng.integers(1, self._table.total_weight + 1, ATTEMPTS).tolist()
            sample = next((s for s in map(self.draw, sizes) if s not in family), None)
            if sample is None:
                return list(family), "no other sample"
            family[sample] = _dependency(backend, sample)
            union |= sample
            if len(family) >= min_samples:
                threshold = _dependency(backend, union)
                n_reaching = sum(dependency >= threshold for dependency in family.values())
                if n_reaching > alpha * len(family):
                    return list(family), "stable"
        return list(family), "greatest size"


def bound_size(confidence: Fraction, error: Fraction) -> int:
    """The paper's equation 19: how many samples estimate a stability to within an error."""
    z = NormalDist().inv_cdf(float(1 + confidence) / 2)
    return max(math.ceil(Fraction(z) ** 2 / (4 * error**2)), 1)


def given_samples(table: DecisionTable, row_lists: Any) -> list[Sample]:
    """The user's samples: each has positions of rows in the input, or a truth value for each."""
    if isinstance(row_lists, str) or not np.iterable(row_lists):
        raise InputError(
            f"samples takes lists of row indices, not {row_lists!r}. For a scheme, use sampling=."
        )
    samples, weights = [], row_weights(table)
    for number, rows in enumerate(row_lists):
        limits.check_samples(number + 1)
        chosen = chosen_rows(table, rows, f"Sample {number}")
        samples.append(Sample.of(chosen if weights is None else chosen * weights))
        if not samples[-1].size:
            raise InputError(f"Sample {number} is empty: it has no row that counts. Give it one.")
    if not samples:
        raise InputError("samples is empty. Give at least one list of row indices.")
    return samples


def _dependency(backend: Backend, sample: Sample) -> Fraction:
    return Fraction(sample.view(backend).counts(backend.all_attributes).positive, sample.size)


def _reported(count: int) -> Iterator[int]:
    for done in range(count):
        progress.report("Drawing samples", done, count)
        yield done
