"""The paper's quick algorithm: list the reducts of a few samples, and test them on the others.

A reduct of a fraction λ of the samples F is a reduct of one of any |F| − ⌈λ|F|⌉ + 1 of them. The
largest samples are listed, since they tend to have the fewest reducts. A witness found in one
sample serves each sample that holds its rows.
"""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.reducts.core import core_of, indispensable
from roughgpu.reducts.criteria import Criterion
from roughgpu.reducts.dynamic.sampling import Sample
from roughgpu.reducts.enumeration.search import Enumeration, check_count, collected
from roughgpu.reducts.witnesses import WitnessSearch
from roughgpu.utils import progress
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import ROW, HostArray

TOO_MANY = (
    "The samples have more than {} reducts. Narrow the search with max_length= (--max-length) or "
    "by ignoring columns."
)
N_CLOSEST = 5
POOL_WORDS = 1 << 20
BATCH_ENTRIES = 1 << 22


class StableSets(NamedTuple):
    sets: HostArray
    """The sets that are stable enough or, if none is, the most stable that were found."""
    counts: HostArray
    """The number of samples of which each set is a reduct."""
    is_ordinary: HostArray
    n_needed: int
    core_counts: Counter[int]
    core: list[int]
    """The core of the whole table."""


def stable_sets(
    samples: Sequence[Sample],
    threshold: Fraction,
    preserve: str,
    max_length: int | None,
    backend: Backend,
) -> StableSets:
    """The sets that are reducts of at least a fraction ``threshold`` of the samples."""
    family = _Family(backend, preserve)
    n_needed = math.ceil(threshold * len(samples))
    by_size = sorted(samples, key=lambda sample: -sample.size)
    listed, tested = by_size[: len(samples) - n_needed + 1], by_size[len(samples) - n_needed + 1 :]
    tally: Counter[bytes] = Counter()
    for done, sample in enumerate(listed):
        with progress.within(f"Sample {done + 1:,} of {len(listed):,}"):
            tally.update(bitsets.keys(family.reducts(sample, max_length)))
            check_count(len(tally), len(backend.sizes), TOO_MANY)
    sets = np.frombuffer(b"".join(tally), bitsets.WORD).reshape(-1, family.n_words)
    counts, n_tested = np.array(list(tally.values()), np.int64), np.zeros(len(sets), np.int64)

    def test(min_count: int) -> None:
        """Test each set on the samples in turn, for as long as it can still reach a count."""
        for done, sample in enumerate(tested[::-1]):  # the smallest drop the most
            progress.report("Testing on the other samples", done, len(tested))
            alive = np.flatnonzero((n_tested == done) & (counts + len(tested) - done >= min_count))
            if len(alive):
                counts[alive] += family.are_reducts(sample, sets[alive])
                n_tested[alive] += 1

    test(min_count := n_needed)
    if len(sets) and counts.max() < min_count:
        test(min_count := int(counts.max()))
    order = bitsets.reading_order(sets)
    order = order[np.argsort(-counts[order], kind="stable")]
    best = order[counts[order] >= min_count][: None if min_count == n_needed else N_CLOSEST]

    core = family.core(None)
    core_counts = Counter(a for sample in samples for a in family.core(sample, core))
    return StableSets(
        sets[best], counts[best], family.are_reducts(None, sets[best]), n_needed, core_counts, core
    )


class _Family:
    """Questions about samples of one table, or with ``None`` about all its rows."""

    def __init__(self, backend: Backend, preserve: str) -> None:
        self._backend, self._preserve = backend, preserve
        self._n_attributes = len(backend.sizes)
        self.n_words = bitsets.n_words(self._n_attributes)
        self._rows, self._sets = np.empty((0, 2), ROW), bitsets.empty(self._n_attributes)

    def reducts(self, sample: Sample, max_length: int | None) -> HostArray:
        enumeration = self._enumeration(sample)
        sets = collected(enumeration.reducts(max_length), self._n_attributes, TOO_MANY)
        self._pool(enumeration)
        return sets

    def are_reducts(self, sample: Sample | None, sets: HostArray) -> HostArray:
        enumeration, verdicts = self._enumeration(sample), np.zeros(len(sets), bool)
        step = BATCH_ENTRIES // (self._n_attributes**2 + 1) + 1
        for start in range(0, len(sets), step):
            verdicts[start : start + step] = self._test(enumeration, sets[start : start + step])
        return verdicts

    def core(self, sample: Sample | None, of_table: Sequence[int] = ()) -> list[int]:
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
        enumeration = Enumeration(criterion)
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
            self._rows = np.concatenate([self._rows, rows[is_minimal]])[latest]
            self._sets = np.concatenate([self._sets, sets[is_minimal]])[latest]
