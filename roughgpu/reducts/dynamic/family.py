"""Answers questions about samples. A witness found in one serves each that holds its rows."""

from collections.abc import Sequence

import numpy as np

from roughgpu.reducts.core import core_of, indispensable
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.dynamic.sampling import Sample
from roughgpu.reducts.enumeration.collector import Collector
from roughgpu.reducts.enumeration.search import Enumeration
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import ROW, HostArray

POOL_WORDS = 1 << 20
BATCH_ENTRIES, BATCH_ROWS = 1 << 22, 1 << 28
"""A batch of tests is bounded in its attributes and in its rows, so that Ctrl-C is heeded."""


class Family:
    """Questions about samples of one table, or with ``None`` about all its rows."""

    def __init__(self, backend: Backend, preserve: str, deadline: Deadline) -> None:
        self._backend, self._preserve, self.deadline = backend, preserve, deadline
        self._n_attributes = len(backend.sizes)
        self.n_words = bitsets.n_words(self._n_attributes)
        self._rows, self._sets = np.empty((0, 2), ROW), bitsets.empty(self._n_attributes)

    def list_reducts(self, sample: Sample, max_length: int | None, collector: Collector) -> None:
        enumeration = self._enumeration(sample)
        collector.gather(enumeration.reducts(max_length))
        self._pool(enumeration)

    def are_reducts(self, sample: Sample | None, sets: HostArray) -> HostArray:
        enumeration, verdicts = self._enumeration(sample), np.zeros(len(sets), bool)
        step = (
            min(BATCH_ENTRIES // (self._n_attributes**2 + 1), BATCH_ROWS // self._backend.n_rows)
            + 1
        )
        for start in range(0, len(sets), step):
            self.deadline.check()
            verdicts[start : start + step] = self._test(enumeration, sets[start : start + step])
        return verdicts

    def core(self, sample: Sample | None, of_table: Sequence[int] = ()) -> list[int]:
        self.deadline.check()
        criterion = self._criterion(sample)
        if sample is None or self._preserve != "discernibility":
            return core_of(criterion, WitnessSearch(criterion))
        # Two rows that only one attribute tells apart in a sample are such in the table too.
        alone = self._known(sample, criterion)
        alone = alone[bitsets.sizes(alone) == 1]
        sure = np.flatnonzero(bitsets.counts(alone, self._n_attributes)).tolist()
        return sure + indispensable(criterion, set(of_table).difference(sure))

    def _test(self, enumeration: Enumeration, sets: HostArray) -> HostArray:
        """The known clauses settle most sets, and most of their attributes, without the table."""
        criterion = enumeration.criterion
        passed, spare = enumeration.clauses.screen(sets)
        members = bitsets.unpacked(sets, self._n_attributes)
        passed[passed] = criterion.suffice(members[passed])
        in_doubt = bitsets.unpacked(spare, self._n_attributes) & passed[:, None]
        doubted, attributes = np.nonzero(in_doubt)
        without = members[doubted]
        without[np.arange(len(doubted)), attributes] = False
        passed[doubted[criterion.suffice(without)]] = False
        return passed

    def _criterion(self, sample: Sample | None) -> Criterion[Backend]:
        backend = self._backend if sample is None else sample.view(self._backend)
        return Criterion(backend, self._preserve)

    def _enumeration(self, sample: Sample | None) -> Enumeration:
        criterion = self._criterion(sample)
        enumeration = Enumeration(criterion, self.deadline)
        enumeration.clauses.add(self._known(sample, criterion))
        return enumeration

    def _known(self, sample: Sample | None, criterion: Criterion[Backend]) -> HostArray:
        """The clauses of the shared pairs that a sample holds, and must tell apart."""
        applies = criterion.must_tell_apart(self._rows)
        if sample is not None:
            applies &= sample.holds(self._rows).all(axis=1)
        return self._sets[applies]

    def _pool(self, enumeration: Enumeration) -> None:
        """Keep the pairs that gave minimal clauses, and the latest if there are too many."""
        if enumeration.witnesses:
            rows, sets = map(np.concatenate, zip(*enumeration.witnesses, strict=True))
            clauses = enumeration.clauses
            is_minimal = ~clauses.supersets(sets, clauses.sets, strictly=True)
            latest = slice(-(POOL_WORDS // self.n_words), None)
            rows = np.concatenate([self._rows, rows[is_minimal]])[latest]
            sets = np.concatenate([self._sets, sets[is_minimal]])[latest]
            self._rows, self._sets = rows, sets
