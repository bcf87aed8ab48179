"""Collects the codes of a table's attributes, in whatever order they are encoded."""

import bisect
from collections.abc import Sequence
from types import ModuleType

import numpy as np

from roughgpu.columns.domain import Domain
from roughgpu.encoding.column_encoder import Encoded
from roughgpu_kernels.table import Array, HostArray, code_type, is_on_device, padded, to_device_of


class CodeMatrix:
    """A row of codes for each of some rising positions in a source, in the narrowest type."""

    def __init__(self, xp: ModuleType, positions: Sequence[int], n_rows: int) -> None:
        self.positions, self._n_rows = positions, n_rows
        self.codes = xp.zeros((len(positions), padded(n_rows)), np.uint8)
        self.domains: dict[int, Domain] = {}
        """By position, for the columns whose codes are in place."""

    def put(self, position: int, column: Encoded) -> None:
        if (dtype := code_type(len(column.domain.values))).itemsize > self.codes.itemsize:
            self.codes = self.codes.astype(dtype)
        target = self.codes[self._row(position), : self._n_rows]
        codes = to_device_of(target, column.codes)
        # The codes may be in place already. NumPy sees that for itself.
        if not (is_on_device(target) and codes.data.ptr == target.data.ptr):
            target[:] = codes
        self.domains[position] = column.domain

    def put_many(self, positions: list[int], domains: Sequence[Domain], codes: HostArray) -> None:
        """Put in columns of bytes, given as (len(positions), n_rows)."""
        if positions:
            first, last = self._row(positions[0]), self._row(positions[-1])
            rows = np.searchsorted(self.positions[first : last + 1], positions) + first
            self.codes[rows, : self._n_rows] = codes
            self.domains.update(zip(positions, domains, strict=True))

    def free_bytes(self, position: int) -> HostArray | None:
        """A column's row, in which to index it in place, unless the codes are wider than bytes."""
        codes = self.codes
        return codes[self._row(position), : self._n_rows] if codes.itemsize == 1 else None

    def unsettled(self, positions: Sequence[int]) -> list[int]:
        return [position for position in positions if position not in self.domains]

    def finished(self, names: Sequence[str]) -> tuple[Array, dict[str, Domain]]:
        """The codes and the domains by name, without the columns that were never put in."""
        codes, kept = self.codes, sorted(self.domains)
        if len(kept) < len(codes):
            rows = [self._row(position) for position in kept]
            first = rows[0] if rows else 0
            for target, row in enumerate(rows, first):
                if target < row:
                    codes[target] = codes[row]
            codes = codes[first : first + len(kept)]
        return codes, {names[position]: self.domains[position] for position in kept}

    def _row(self, position: int) -> int:
        return bisect.bisect_left(self.positions, position)
