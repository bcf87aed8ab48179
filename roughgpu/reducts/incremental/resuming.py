"""Lets a search reuse the work of an earlier one, and keeps its own work for the next.

Two things carry over. Witnesses are read again from the table, so they are sound whatever has
changed. Sums over rows are trusted only if ``append`` made the table from the one that they are of.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from roughgpu.backends import dispatch
from roughgpu.backends.config import Config
from roughgpu.reducts.criteria import Pair
from roughgpu.reducts.incremental.earlier import Earlier, Groundwork
from roughgpu.reducts.incremental.sums import SummedCounts, Sums
from roughgpu.reducts.search import Search
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.growth.lineage import stage_of
from roughgpu_kernels.common.pairing import Witnesses, unequal
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import CLASS, ROW, WEIGHT, EncodedTable, HostArray, pad, padded, to_host

MIN_ROWS = 1 << 17
"""A shorter table is searched afresh, which takes about as long."""
MAX_BYTES = 1 << 24
SUMS_A_BYTE = 1 / 8
"""The most bytes of sums that a result keeps: in all, and for each byte of the table."""


class Resumption:
    """The work that the searches of one call of ``reduce`` take over, and that they leave."""

    def __init__(self, table: DecisionTable, earlier: Earlier | None, config: Config) -> None:
        encoded = table.encoded
        self._table, self._earlier = table, earlier
        self._is_worthwhile = type(encoded) is EncodedTable and encoded.n_rows >= MIN_ROWS
        self._stage, self._pairs = stage_of(encoded), list[Pair]()
        groundwork = earlier and earlier.groundwork
        if not (groundwork and self._stage.continues(groundwork.stage)):
            groundwork = Groundwork(self._stage, {}, [])
        new_rows = cache(partial(_counts_from, encoded, groundwork.stage.n_rows, config))
        max_bytes = min(MAX_BYTES, int(SUMS_A_BYTE * encoded.nbytes))
        self._sums = Sums(max_bytes, groundwork.sums, new_rows)

    def prepare(self, search: Search[Counts]) -> None:
        """Give a search the earlier witnesses and sums."""
        if not self._is_worthwhile:
            return
        search.witnesses = witnesses = _ResumedWitnesses(search, self._pairs)
        if self._earlier:
            witnesses.recall(self._earlier.pairs_in(self._table))
        if self._table.weights_are_counts:
            search.summed = partial(SummedCounts, sums=self._sums)

    def groundwork(self) -> Groundwork | None:
        if not self._is_worthwhile:
            return None
        return Groundwork(self._stage, self._sums.stored, self._pairs)


class _ResumedWitnesses(WitnessSearch):
    """A search that may begin with some witnesses, and lists those that decide it."""

    def __init__(self, search: Search[Counts], decisive: list[Pair]) -> None:
        super().__init__(search.criterion)
        self._counts, self._decisive, self._is_confident = search.counts, decisive, False

    def recall(self, pairs: HostArray) -> None:
        """Learn those of some (n_pairs, 2) pairs of rows that are witnesses in this table."""
        criterion, table = self._criterion, self._criterion.backend.table
        if len(pairs) and table.weights is not None:
            pairs = pairs[table.host_weights()[pairs].all(axis=1)]
        if len(pairs) and len(pairs := pairs[criterion.must_tell_apart(pairs)]) and table.sizes:
            codes = np.array([table.entries(pairs, a) for a in range(len(table.sizes))])
            self._learn(unequal(pairs.astype(ROW), codes[..., 0] != codes[..., 1]), in_use=())
            self._is_confident = True

    def needed(self, order: Sequence[int], fixed: Collection[int] = ()) -> dict[int, Pair]:
        needed = super().needed(order, fixed)
        self._decisive += needed.values()
        return needed

    def _check(self, attributes: Collection[int], n_rows: int) -> Witnesses:
        """A guess that is likely to hold is checked by its counts, which the result needs too."""
        criterion = self._criterion
        is_likely = self._is_confident and n_rows == criterion.backend.n_rows
        if is_likely and not self._counts(sorted(attributes)).conflicts:
            return Witnesses(np.empty((0, 2), ROW), np.empty((criterion.n_attributes, 0), bool))
        witnesses = super()._check(attributes, n_rows)
        self._is_confident &= not len(witnesses.rows)
        return witnesses


def _counts_from(table: EncodedTable, start: int, config: Config) -> Counts:
    """The counts of a table's rows from one on. They are few, so they are counted on the host."""
    rows, n_rows = slice(start, table.n_rows), table.n_rows - start
    codes = np.zeros((len(table.sizes), padded(n_rows)), table.codes.dtype)
    codes[:, :n_rows] = to_host(table.codes[:, rows])
    classes = pad(to_host(table.classes[rows]), CLASS)
    weights = None if table.weights is None else pad(to_host(table.weights[rows]), WEIGHT)
    new_rows = replace(table, n_rows=n_rows, codes=codes, classes=classes, weights=weights)
    is_plain = config.backend == "numpy" or dispatch.why_unavailable("cpu")
    return dispatch.load("numpy" if is_plain else "cpu", new_rows, config)
