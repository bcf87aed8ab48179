"""The paper's quick algorithm: list the reducts of a few samples, and test them on the others.

A reduct of a fraction λ of the samples F is a reduct of one of any |F| − ⌈λ|F|⌉ + 1 of them. The
largest samples are listed, since they tend to have the fewest reducts.
"""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from roughgpu.reducts.dynamic.family import Family
from roughgpu.reducts.dynamic.sampling import Sample
from roughgpu.reducts.enumeration.api import ADVICE
from roughgpu.reducts.enumeration.collector import Collector
from roughgpu.utils import progress
from roughgpu.utils.deadline import Deadline
from roughgpu_kernels.common import bitsets
from roughgpu_kernels.interface import Backend
from roughgpu_kernels.table import HostArray

TOO_MANY = (
    "The samples have more than {} reducts. Narrow the search with max_length= (--max-length) or "
    "by ignoring columns."
)
N_CLOSEST = 5
GRACE_SECONDS, FIRST_CANDIDATES = 0.3, 64
"""A search that is stopped tests its candidates for so long, in batches that double."""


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
    deadline: Deadline,
    backend: Backend,
) -> StableSets:
    """The sets that are reducts of at least a fraction ``threshold`` of the samples."""
    family, n_needed = Family(backend, preserve, deadline), math.ceil(threshold * len(samples))
    by_size = sorted(samples, key=lambda sample: -sample.size)
    listed, tested = by_size[: len(samples) - n_needed + 1], by_size[len(samples) - n_needed + 1 :]
    collector, tally = Collector(len(backend.sizes), TOO_MANY, deadline), Counter[bytes]()
    stable = None
    with deadline.stopping():
        forecast = progress.Forecast("Listing the reducts of samples", len(listed), ADVICE)
        for done, sample in enumerate(listed):
            forecast.report(done)
            with progress.within(f"Sample {done + 1:,} of {len(listed):,}"):
                family.list_reducts(sample, max_length, collector)
            tally.update(bitsets.keys(collector.take()))
            collector.check_count(len(tally))
        sets, counts = _most_stable(family, *_candidates(tally, family), tested, n_needed)
        stable = StableSets(sets, counts, family.are_reducts(None, sets), n_needed, Counter(), [])
        with deadline.checking_reports():
            core = family.core(None)
            core_counts = Counter(a for sample in samples for a in family.core(sample, core))
    if stable is None:
        sets, counts = _candidates(tally, family)
        candidates = np.concatenate([sets[np.argsort(-counts)], bitsets.by_size(collector.take())])
        return _salvaged(family, candidates, by_size, n_needed)
    if deadline.is_complete:
        return stable._replace(core_counts=core_counts, core=core)
    return stable


def _candidates(tally: Counter[bytes], family: Family) -> tuple[HostArray, HostArray]:
    sets = np.frombuffer(b"".join(tally), bitsets.WORD).reshape(-1, family.n_words)
    return sets, np.fromiter(tally.values(), np.int64, len(tally))


def _most_stable(
    family: Family, sets: HostArray, counts: HostArray, samples: Sequence[Sample], n_needed: int
) -> tuple[HostArray, HostArray]:
    """Add some samples to the counts. Returns the sets that reach the need, or else the closest."""
    n_tested = np.zeros(len(sets), np.int64)

    def test(min_count: int) -> None:
        """Test each set on the samples in turn, for as long as it can still reach a count."""
        for done, sample in enumerate(samples[::-1]):  # the smallest drop the most
            progress.report("Testing on the other samples", done, len(samples))
            alive = np.flatnonzero((n_tested == done) & (counts + len(samples) - done >= min_count))
            if len(alive):
                counts[alive] += family.are_reducts(sample, sets[alive])
                n_tested[alive] += 1

    test(min_count := n_needed)
    if len(sets) and counts.max() < min_count:
        test(min_count := int(counts.max()))
    order = _ranking(sets, counts)
    best = order[counts[order] >= min_count][: None if min_count == n_needed else N_CLOSEST]
    return sets[best], counts[best]


def _salvaged(
    family: Family, candidates: HostArray, samples: Sequence[Sample], n_needed: int
) -> StableSets:
    """The stable sets among as many of the first candidates as a moment suffices to test."""
    pieces = [(candidates[:0], np.zeros(0, np.int64), np.zeros(0, bool))]
    family.deadline, start = Deadline(GRACE_SECONDS), 0
    with family.deadline.stopping():
        while len(sets := candidates[start : 2 * start + FIRST_CANDIDATES]):
            start, counts = start + len(sets), np.zeros(len(sets), np.int64)
            sets, counts = _most_stable(family, sets, counts, samples, n_needed)
            sets, counts = sets[counts >= n_needed], counts[counts >= n_needed]
            pieces.append((sets, counts, family.are_reducts(None, sets)))
    sets, counts, is_ordinary = map(np.concatenate, zip(*pieces, strict=True))
    once = np.unique(sets, axis=0, return_index=True)[1]
    order = once[_ranking(sets[once], counts[once])]
    return StableSets(sets[order], counts[order], is_ordinary[order], n_needed, Counter(), [])


def _ranking(sets: HostArray, counts: HostArray) -> HostArray:
    order = bitsets.reading_order(sets)
    return order[np.argsort(-counts[order], kind="stable")]
